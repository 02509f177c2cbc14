//! The variables that put a program on the GL library, and carry the flags to it.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use driver::Profile;

use super::vendor;
use crate::flags::GpuFlags;

type Variables = BTreeMap<&'static str, OsString>;

/// What makes GTK, Qt and SDL choose X11.
const TOOLKITS_ON_X11: [(&str, &str); 3] = [
    ("GDK_BACKEND", "x11"),
    ("QT_QPA_PLATFORM", "xcb"),
    ("SDL_VIDEODRIVER", "x11"),
];

fn inherited(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn select_library(variables: &mut Variables) -> anyhow::Result<()> {
    let vendor = vendor::register()?;
    let mut search_path = vendor.folder.into_os_string();
    if let Some(rest) = inherited("LD_LIBRARY_PATH") {
        search_path.extend([":".into(), rest]);
    }
    variables.extend([
        ("__EGL_VENDOR_LIBRARY_FILENAMES", vendor.manifest.into()),
        ("__GLX_VENDOR_LIBRARY_NAME", "nirsim".into()),
        ("LD_LIBRARY_PATH", search_path),
    ]);
    Ok(())
}

/// The library has no Wayland platform, so on such a desktop windows go through Xwayland.
fn prefer_x11(variables: &mut Variables) {
    if inherited("WAYLAND_DISPLAY").is_none() || inherited("DISPLAY").is_none() {
        return;
    }
    // GLFW goes by this one.
    variables.insert("XDG_SESSION_TYPE", "x11".into());
    for (name, value) in TOOLKITS_ON_X11 {
        if inherited(name).is_none_or(|own| own.to_string_lossy().starts_with("wayland")) {
            variables.insert(name, value.into());
        }
    }
}

/// The words that a variable lists already, and these.
fn extended<'a>(name: &str, words: impl Iterator<Item = &'a str>) -> Option<String> {
    let own = env::var(name).into_iter();
    let all: Vec<String> = own.chain(words.map(str::to_owned)).collect();
    (!all.is_empty()).then(|| all.join(","))
}

/// Sets the variables that `Options::from_env` reads.
fn pass_flags(variables: &mut Variables, flags: &GpuFlags) -> anyhow::Result<()> {
    let gpu = flags.gpu.clone().or_else(|| env::var("NIRSIM_GPU").ok());
    if let Some(gpu) = gpu.filter(|gpu| !gpu.is_empty()) {
        let value = match Profile::builtin(&gpu) {
            Some(_) => gpu.into(),
            // The program may change its folder before it reads the file.
            None => std::path::absolute(gpu)?.into(),
        };
        variables.insert("NIRSIM_GPU", value);
    }
    let flags = &flags.compiler;
    if !flags.rules.is_empty() {
        let own = env::var_os("NIRSIM_RULES").unwrap_or_default();
        let files: Vec<_> = flags
            .rules
            .iter()
            .map(std::path::absolute)
            .collect::<Result<_, _>>()?;
        let all = env::split_paths(&own)
            .filter(|path| !path.as_os_str().is_empty())
            .chain(files);
        variables.insert("NIRSIM_RULES", env::join_paths(all)?);
    }
    let modes = [
        (flags.validate, "validate"),
        (flags.check_floats, "check-floats"),
        (flags.print_passes, "print"),
    ];
    let modes = modes.iter().filter_map(|&(on, mode)| on.then_some(mode));
    let skipped = flags.skip_pass.iter().map(String::as_str);
    let engine = flags.engine.map(|engine| format!("{engine:?}"));
    let printed = flags.print_only.iter().map(String::as_str);
    let steps = flags.step_budget;
    let values = [
        ("NIRSIM_DEBUG", extended("NIRSIM_DEBUG", modes)),
        ("NIRSIM_PRINT_ONLY", extended("NIRSIM_PRINT_ONLY", printed)),
        ("NIRSIM_SKIP", extended("NIRSIM_SKIP", skipped)),
        ("NIRSIM_FFMA", flags.ffma.clone()),
        ("NIRSIM_ENGINE", engine.map(|name| name.to_lowercase())),
        ("NIRSIM_JOBS", flags.jobs.map(|jobs| jobs.to_string())),
        ("NIRSIM_STEP_BUDGET", steps.map(|steps| steps.to_string())),
    ];
    for (name, value) in values {
        variables.extend(value.map(|value| (name, value.into())));
    }
    Ok(())
}

/// The variables to add to this process's own.
pub fn environment(flags: &GpuFlags) -> anyhow::Result<Variables> {
    // Bad flags are refused here, where the message is not lost in the program's.
    flags.options()?;
    let mut variables = Variables::new();
    select_library(&mut variables)?;
    prefer_x11(&mut variables);
    pass_flags(&mut variables, flags)?;
    Ok(variables)
}
