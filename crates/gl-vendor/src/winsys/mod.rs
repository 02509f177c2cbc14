//! What EGL and GLX have in common: formats, contexts, drawables and X11 windows.

mod context;
mod device;
mod drawable;
mod format;
pub mod x11;

pub use context::{Request, can_be_current, make_current, release};
pub use device::{device, has_device};
pub use drawable::{Drawable, SharedDrawable, draws_to_front, flush, follow_windows, swap};
pub use format::{Format, MAX_SIZE};

use crate::memory::In;

/// The names and values of an attribute list, up to the name `end`.
pub fn attributes<T: Copy + PartialEq>(list: In<T>, end: T) -> impl Iterator<Item = (T, T)> {
    (0..).step_by(2).map_while(move |index| {
        let name = list.get(index).filter(|&name| name != end)?;
        Some((name, list.get(index + 1)?))
    })
}
