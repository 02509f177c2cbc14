//! The glyphs of the server's fonts, for `glXUseXFont`.

use std::ptr::null_mut;

use x11_dl::xlib::{self, XChar2b, XCharStruct};

use super::{Connection, Id};

/// A character as `glBitmap` takes it.
pub struct Glyph {
    pub size: [i32; 2],
    pub origin: [f32; 2],
    pub advance: f32,
    /// Rows of whole bytes from the bottom, with the leftmost pixel in the highest bit.
    pub bits: Vec<u8>,
}

impl Connection {
    fn metrics(&self, font: Id, character: &XChar2b) -> Option<XCharStruct> {
        let [mut direction, mut ascent, mut descent] = [0; 3];
        // SAFETY: the display is open, and the string has one character.
        self.trapping(font, |x, display| unsafe {
            let mut metrics: XCharStruct = std::mem::zeroed();
            let status = (x.XQueryTextExtents16)(
                display,
                font,
                character,
                1,
                &mut direction,
                &mut ascent,
                &mut descent,
                &mut metrics,
            );
            (status != 0).then_some(metrics)
        })
    }

    /// Has the server draw a character. `None` means that there is no such font.
    pub fn glyph(&self, font: Id, code: u16) -> Option<Glyph> {
        let [byte1, byte2] = code.to_be_bytes();
        let character = XChar2b { byte1, byte2 };
        let own = self.metrics(font, &character)?;
        let [left, right, up, down] =
            [own.lbearing, own.rbearing, own.ascent, own.descent].map(i32::from);
        let [width, height] = [right - left, up + down].map(|side| side.max(0) as u32);
        let row_bytes = width.div_ceil(8) as usize;
        let mut bits = vec![0; row_bytes * height as usize];
        // SAFETY: the display is open, the font exists, and each pixel is within the image.
        let draw = |x: &xlib::Xlib, display| unsafe {
            let root = (x.XDefaultRootWindow)(display);
            let pixmap = (x.XCreatePixmap)(display, root, width, height, 1);
            // A new graphics context draws zeros.
            let gc = (x.XCreateGC)(display, pixmap, 0, null_mut());
            (x.XFillRectangle)(display, pixmap, gc, 0, 0, width, height);
            (x.XSetForeground)(display, gc, 1);
            (x.XSetFont)(display, gc, font);
            (x.XDrawString16)(display, pixmap, gc, -left, up, &character, 1);
            let image = (x.XGetImage)(display, pixmap, 0, 0, width, height, 1, xlib::XYPixmap);
            (x.XFreeGC)(display, gc);
            (x.XFreePixmap)(display, pixmap);
            image.as_ref()?;
            for (y, row) in (0..).zip(bits.chunks_mut(row_bytes).rev()) {
                for column in 0..width as usize {
                    let is_set = (x.XGetPixel)(image, column as i32, y) != 0;
                    row[column / 8] |= u8::from(is_set) << (7 - column % 8);
                }
            }
            Some((x.XDestroyImage)(image))
        };
        if width.min(height) > 0 {
            self.with(draw)?;
        }
        Some(Glyph {
            size: [width as i32, height as i32],
            // GLX puts the baseline one row up from where X has it.
            origin: [-left as f32, (down - 1) as f32],
            advance: own.width.into(),
            bits,
        })
    }
}
