//! Finds the GL library, and registers it with libglvnd.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, ensure};

/// Where the library is from the program's folder: after an install, and as packagers name it.
const PLACES: [&str; 3] = ["libnirsim", "../lib/libEGL_nirsim.so", "libEGL_nirsim.so"];

/// The files through which libglvnd finds the library.
pub struct Vendor {
    /// Names the library to libEGL.
    pub manifest: PathBuf,
    /// Holds the link `libGLX_nirsim.so.0`, which libGLX looks for on the library path.
    pub folder: PathBuf,
}

fn find_library() -> anyhow::Result<PathBuf> {
    let program = env::current_exe().context("cannot find the nirsim program")?;
    let folder = program.parent().unwrap_or(&program);
    let mut places = PLACES.iter().map(|place| folder.join(place));
    places.find(|place| place.is_file()).with_context(|| {
        format!(
            "the GL library is missing: {} has none of {}. Install nirsim again, and if you \
             move the program, move the library with it",
            folder.display(),
            PLACES.join(", ")
        )
    })
}

/// A folder for this user and library. It stays, as a program may leave processes running.
fn private_folder(library: &Path) -> anyhow::Result<PathBuf> {
    let user = nix::unistd::geteuid().as_raw();
    let mut hasher = DefaultHasher::new();
    (library, user).hash(&mut hasher);
    let name = format!("nirsim-{:016x}", hasher.finish());
    let folder = std::path::absolute(env::temp_dir().join(name))?;
    ensure!(
        !folder.to_string_lossy().contains([':', ';']),
        "libglvnd takes no path with a colon or a semicolon; set TMPDIR"
    );
    match fs::DirBuilder::new().mode(0o700).create(&folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
        _ => {}
    }
    // Whoever can write to a folder on the library path can run code in the program.
    let found = fs::symlink_metadata(&folder)?;
    ensure!(
        found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0,
        "{} is not a folder that only you can write to; remove it, or set TMPDIR",
        folder.display()
    );
    Ok(folder)
}

/// Both files are replaced atomically, as other runs may be reading them.
fn write_files(library: &Path) -> anyhow::Result<Vendor> {
    let folder = private_folder(library)?;
    let link = tempfile::Builder::new().make_in(&folder, |name| symlink(library, name))?;
    link.persist(folder.join("libGLX_nirsim.so.0"))?;

    let library = library.to_str();
    let library = library.context("the library's path is not UTF-8")?;
    let text =
        serde_json::json!({"file_format_version": "1.0.0", "ICD": {"library_path": library}});
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(text.to_string().as_bytes())?;
    let manifest = folder.join("egl_vendor.json");
    file.persist(&manifest)?;
    Ok(Vendor { manifest, folder })
}

pub fn register() -> anyhow::Result<Vendor> {
    write_files(&find_library()?).with_context(|| {
        let folder = env::temp_dir();
        format!("cannot register the GL library in {}", folder.display())
    })
}
