//! Records the process's work in the file that `NIRSIM_CAPTURE` names.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

use sim_capture::{Destination, Frames, Recorder, process_path};

use crate::messages::print_always;

pub struct Target(pub PathBuf);

/// Takes a file unless it has contents, or another process is about to give it some.
fn claim(path: &Path) -> io::Result<Option<File>> {
    let file = (File::options().write(true).create(true).truncate(false)).open(path)?;
    let is_free = file.try_lock().is_ok() && file.metadata()?.len() == 0;
    Ok(is_free.then_some(file))
}

impl Destination for Target {
    /// Of several processes, the second gets `app.2.capture` in place of `app.capture`, and so on.
    fn open(&self) -> io::Result<File> {
        let (mut path, mut number) = (self.0.clone(), 1);
        let file = loop {
            if let Some(file) = claim(&path)? {
                break file;
            }
            number += 1;
            path = process_path(&self.0, number);
        };
        if number > 1 {
            let (taken, own) = (self.0.display(), path.display());
            print_always(&format!(
                "{taken} is taken, so this process is captured in {own}"
            ));
        }
        Ok(file)
    }

    fn fail(&self, cause: &io::Error) {
        let path = self.0.display();
        print_always(&format!(
            "the capture stops here, as {path} cannot be written: {cause}"
        ));
    }
}

/// The recorder that the environment asks for, if any.
pub fn recorder() -> Result<Option<Arc<Recorder>>, String> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let Some(path) = variable("NIRSIM_CAPTURE") else {
        return Ok(None);
    };
    let frames = variable("NIRSIM_FRAMES").map_or(Ok(Frames::ALL), |text| {
        let text = text.to_string_lossy();
        (text.parse()).map_err(|cause| format!("NIRSIM_FRAMES={text}: {cause}"))
    })?;
    // The program may change its folder before its first draw.
    let path = std::path::absolute(path).map_err(|cause| format!("NIRSIM_CAPTURE: {cause}"))?;
    Ok(Some(Arc::new(Recorder::new(
        Box::new(Target(path)),
        frames,
    ))))
}
