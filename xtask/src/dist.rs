//! `cargo xtask dist`: an archive that works wherever it is unpacked.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::process::Command;

use anyhow::{Context, ensure};

use crate::workspace::{self, root, target};

const LIBRARY: &str = "libEGL_nirsim.so";

/// Each shell, and where it looks under a prefix.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/nirsim"),
    ("zsh", "share/zsh/site-functions/_nirsim"),
    ("fish", "share/fish/vendor_completions.d/nirsim.fish"),
];

pub fn run() -> anyhow::Result<()> {
    let build = [
        "build",
        "--release",
        "--package",
        "nirsim",
        "--package",
        "gl-vendor",
    ];
    workspace::run(workspace::cargo().args(build))?;
    let (release, staging) = (target().join("release"), tempfile::tempdir_in(target())?);
    let name = format!("nirsim-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let place = |path: &str| {
        let path = staging.path().join(&name).join(path);
        fs::create_dir_all(path.parent().expect("it is in a folder")).map(|()| path)
    };
    for (file, folder) in [("nirsim", "bin"), (LIBRARY, "lib")] {
        let to = place(&format!("{folder}/{file}"))?;
        fs::copy(release.join(file), to).with_context(|| format!("cannot copy {file}"))?;
    }
    for (shell, path) in COMPLETIONS {
        let script = Command::new(release.join("nirsim"))
            .args(["completions", shell])
            .output()?;
        ensure!(
            script.status.success(),
            "nirsim gives no completions for {shell}"
        );
        fs::write(place(path)?, script.stdout)?;
    }
    let mut copy = Command::new("cp");
    copy.current_dir(root())
        .args(["-R", "README.md", "LICENSE", "docs", "examples"]);
    workspace::run(copy.arg(staging.path().join(&name)))?;

    let archive = format!("{name}.tar.gz");
    workspace::run(
        Command::new("tar")
            .current_dir(&staging)
            .args(["-czf", &archive, &name]),
    )?;
    let path = target().join("dist").join(&archive);
    fs::create_dir_all(target().join("dist"))?;
    fs::rename(staging.path().join(&archive), &path)?;
    println!("{}", path.display());
    Ok(())
}
