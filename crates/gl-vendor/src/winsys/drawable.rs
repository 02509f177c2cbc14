//! A default framebuffer, and the way of its pixels to a window.

use std::sync::{Arc, Mutex};

use gl_stack::{Surface, gl};

use super::x11::Window;
use super::{Format, MAX_SIZE};
use crate::boundary::lock;
use crate::client::{self, Client};
use crate::messages;

pub struct Drawable {
    pub format: Format,
    /// A pbuffer has none.
    pub window: Option<Window>,
    /// It has no effect, as nothing waits for the screen's refresh.
    pub swap_interval: i32,
    images: Surface,
}

/// A thread that locks both a context and a drawable locks the context first.
pub type SharedDrawable = Arc<Mutex<Drawable>>;

impl Drawable {
    /// `None` means that there is no memory for it.
    pub fn pbuffer(format: Format, size: [i32; 2]) -> Option<SharedDrawable> {
        Some(Arc::new(Mutex::new(Self {
            format,
            window: None,
            swap_interval: 1,
            images: format.new_images(super::device()?, size).ok()?,
        })))
    }

    pub fn for_window(format: Format, window: Window) -> Option<SharedDrawable> {
        let size = window.size()?.map(|side| side.min(MAX_SIZE));
        Self::pbuffer(format, size).inspect(|new| lock(new).window = Some(window))
    }

    /// The size that it has, or will have when its images next follow the window.
    pub fn size(&self) -> [i32; 2] {
        let outer = self.window.as_ref().and_then(Window::size);
        outer.map_or(self.images.size(), |size| size.map(|n| n.min(MAX_SIZE)))
    }

    /// A window that has changed its size gets new images.
    fn follow_window(&mut self) -> Surface {
        let size = self.size();
        if size != self.images.size() {
            match self.format.new_images(self.images.device(), size) {
                Ok(images) => self.images = images,
                Err(error) => messages::print_error("resizing a window", &error),
            }
        }
        self.images.clone()
    }

    /// Ends a frame, and copies its front buffer to the window. False means that the window is gone.
    fn show(&self) -> bool {
        let shown = self.images.present();
        let Some(window) = &self.window else {
            return true;
        };
        let image = self.images.device().image(shown.id());
        let image = image.expect("the surface keeps it alive");
        let (bytes, has_alpha) = (image.buffer().to_vec(), self.format.alpha_bits > 0);
        let texels = bytes.chunks_exact(image.format().bytes.into());
        let pixel = |at: &[u8]| [at[0], at[1], at[2], if has_alpha { at[3] } else { 255 }];
        window.put(self.images.size(), &Vec::from_iter(texels.map(pixel)))
    }
}

/// Gives a context the images of its drawables, at their windows' present sizes.
pub fn follow_windows(client: &mut Client) {
    let Some([draw, read]) = client.drawables.clone() else {
        return;
    };
    let draw_images = lock(&draw).follow_window();
    let read_images = match Arc::ptr_eq(&draw, &read) {
        true => draw_images.clone(),
        false => lock(&read).follow_window(),
    };
    client.set_surfaces(Some(&draw_images), Some(&read_images));
}

/// Whether the draw buffer's name stands for a front buffer.
pub fn draws_to_front(client: &Client) -> bool {
    let buffer = client.get(gl::DRAW_BUFFER).ok();
    let front = [gl::FRONT, gl::FRONT_LEFT, gl::LEFT, gl::FRONT_AND_BACK];
    front.iter().any(|&name| buffer == Some(name.into()))
}

/// Shows what has been drawn to a window's front buffer, as `glFlush` must.
pub fn flush(client: &Client) {
    let Some([draw, _]) = &client.drawables else {
        return;
    };
    let draw = lock(draw);
    if draw.window.is_some() && (!draw.format.is_double_buffered || draws_to_front(client)) {
        draw.show();
    }
}

/// Shows a finished frame. False means that the window is gone.
pub fn swap(drawable: &SharedDrawable) -> bool {
    let own = lock(drawable);
    own.images.swap();
    let is_shown = own.show();
    drop(own);
    if let Some(context) = client::current() {
        follow_windows(&mut lock(&context));
    }
    is_shown
}
