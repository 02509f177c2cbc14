//! Shows pixels in a window or a pixmap.

use std::ffi::c_ulong;
use std::ptr::null_mut;

use x11_dl::xlib;

use super::{Connection, Id};

/// A TrueColor window of the client's, or a pixmap.
#[derive(Clone, PartialEq)]
pub struct Window {
    connection: Connection,
    id: Id,
    depth: i32,
    /// The bits of red, green, blue and alpha in a pixel.
    masks: [u32; 4],
    pub is_pixmap: bool,
}

/// An 8-bit channel in the bits of a mask, which may be fewer or more.
fn in_mask(channel: u8, mask: u32) -> u32 {
    let repeated = u32::from(channel) * 0x0101_0101;
    repeated.unbounded_shr(mask.leading_zeros()) & mask
}

impl Window {
    /// `None` means that there is no such window, or that it has a palette.
    pub fn find(connection: &Connection, id: Id) -> Option<Self> {
        // SAFETY: the display is open, and owns the visual.
        let (depth, visual) = connection.trapping(id, |x, display| unsafe {
            let mut found: xlib::XWindowAttributes = std::mem::zeroed();
            ((x.XGetWindowAttributes)(display, id, &mut found) != 0).then_some(())?;
            Some((found.depth, *found.visual.as_ref()?))
        })?;
        let masks = [visual.red_mask, visual.green_mask, visual.blue_mask];
        matches!(visual.class, xlib::TrueColor | xlib::DirectColor)
            .then(|| Self::new(connection, id, depth, masks))
    }

    fn new(connection: &Connection, id: Id, depth: i32, masks: [c_ulong; 3]) -> Self {
        let [red, green, blue] = masks.map(|mask| mask as u32);
        let alpha = u32::MAX.unbounded_shr(32 - depth as u32) & !(red | green | blue);
        Self {
            connection: connection.clone(),
            id,
            depth,
            masks: [red, green, blue, alpha],
            is_pixmap: false,
        }
    }

    /// `None` means that there is no such pixmap, or that it lacks the visual's depth.
    pub fn pixmap(connection: &Connection, id: Id, visual: &xlib::XVisualInfo) -> Option<Self> {
        let masks = [visual.red_mask, visual.green_mask, visual.blue_mask];
        let pixmap = Self {
            is_pixmap: true,
            ..Self::new(connection, id, visual.depth, masks)
        };
        (pixmap.geometry()?.1 == visual.depth).then_some(pixmap)
    }

    /// Its width and height, unless it is gone.
    pub fn size(&self) -> Option<[i32; 2]> {
        Some(self.geometry()?.0)
    }

    /// Its size and depth.
    fn geometry(&self) -> Option<([i32; 2], i32)> {
        let (mut root, [mut x0, mut y0]) = (0, [0; 2]);
        let [mut width, mut height, mut border, mut depth] = [0; 4];
        // SAFETY: the display is open.
        self.connection.trapping(self.id, |x, display| unsafe {
            let status = (x.XGetGeometry)(
                display,
                self.id,
                &mut root,
                &mut x0,
                &mut y0,
                &mut width,
                &mut height,
                &mut border,
                &mut depth,
            );
            (status != 0).then_some(([width as i32, height as i32], depth as i32))
        })
    }

    /// Shows RGBA pixels whose bottom row comes first. False means that the window is gone.
    pub fn put(&self, [width, height]: [i32; 2], pixels: &[[u8; 4]]) -> bool {
        assert_eq!(pixels.len(), width as usize * height as usize);
        if self.size().is_none() {
            return false;
        }
        let [red, green, blue, alpha] = self.masks;
        let pack = |&[r, g, b, a]: &[u8; 4]| {
            (in_mask(r, red) | in_mask(g, green) | in_mask(b, blue) | in_mask(a, alpha)).to_le()
        };
        let rows = pixels.chunks(width.max(1) as usize).rev();
        let mut words: Vec<u32> = rows.flatten().map(pack).collect();
        // SAFETY: the display is open, and the image describes `words`, which outlives it.
        let put = self.connection.trapping(self.id, |x, display| unsafe {
            let mut image = xlib::XImage {
                width,
                height,
                format: xlib::ZPixmap,
                data: words.as_mut_ptr().cast(),
                byte_order: xlib::LSBFirst,
                bitmap_unit: 32,
                bitmap_pad: 32,
                depth: self.depth,
                bytes_per_line: 4 * width,
                bits_per_pixel: 32,
                ..std::mem::zeroed()
            };
            ((x.XInitImage)(&mut image) != 0).then_some(())?;
            let gc = (x.XCreateGC)(display, self.id, 0, null_mut());
            let [width, height] = [width, height].map(|side| side as u32);
            (x.XPutImage)(display, self.id, gc, &mut image, 0, 0, 0, 0, width, height);
            (x.XFreeGC)(display, gc);
            Some((x.XSync)(display, xlib::False))
        });
        put.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::in_mask;

    #[test]
    fn a_channel_fills_a_mask_of_any_width() {
        assert_eq!(in_mask(0x80, 0xff00), 0x8000);
        assert_eq!(in_mask(0xff, 0xf800), 0xf800);
        assert_eq!(in_mask(0x80, 0x3ff), 0x202);
        assert_eq!(in_mask(0xff, 0), 0);
    }
}
