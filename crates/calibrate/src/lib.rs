//! Records a real GPU, and fits a profile to the recording.
//!
//! A [`Probe`] is one small draw. A [`Device`] or the [`page`] runs all [`probes`], and the
//! [`Recording`] holds each with its pixels. [`fit`] then draws the same probes on the simulated GPU
//! with each value that a field can have, and keeps the one that gives the recorded bits.
//!
//! ```
//! use calibrate::{Recording, Simulated};
//! use driver::{Origin, Profile};
//!
//! let mut probes = calibrate::probes();
//! probes.retain(|probe| probe.fits == ["division"]);
//! let mut device = Simulated(Profile::builtin("mobile").expect("it is built in"));
//! let recording = Recording::of(&mut device, probes, &mut |_, _| {});
//! let profile = calibrate::fit(&recording, &mut |_, _| {})?.profile;
//! assert_eq!(profile.target.division, device.0.target.division);
//! assert_eq!(profile.origin("division"), Origin::Recorded);
//! # Ok::<(), calibrate::Error>(())
//! ```

mod catalog;
mod fit;
mod page;
mod probe;
mod recording;
mod simulated;
mod system;

pub use catalog::probes;
pub use fit::{Check, Field, Finding, Fit, Tally, fit};
pub use page::page;
pub use probe::{Device, Output, Probe, Texture};
pub use recording::Recording;
pub use simulated::{Simulated, draw_with};
pub use system::System;

/// Is told how many steps are done, and how many there are.
pub type Progress<'a> = &'a mut dyn FnMut(usize, usize);

/// Why there is no recording, or no fit.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system has no driver that can be used.
    #[error("cannot use the system's EGL driver: {0}")]
    NoDriver(String),
    /// The file is something else.
    #[error("it is not a recording from `nirsim calibrate` or its page")]
    Foreign,
    /// A later release has made the file.
    #[error("the recording has format version {0}, but this program reads version 1")]
    Version(u64),
    /// The file has been cut short or changed.
    #[error("the recording is damaged: {0}")]
    Damaged(String),
    /// There is nothing to fit to.
    #[error("the device has run none of the probes: {0}")]
    Empty(String),
    /// The simulated GPU cannot do what the device has done.
    #[error("the probe `{0}` cannot be simulated: {1}")]
    Unsupported(String, String),
}
