//! The simulated GPU: its profiles, its compiler back end, and the engines that run its code.

mod profile;

pub use profile::Profile;
