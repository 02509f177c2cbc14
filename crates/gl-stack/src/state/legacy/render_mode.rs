//! Selection and feedback, in which draws write no pixels (OpenGL 2.1, sections 5.2 and 5.3).

use super::raster_position::RasterPosition;
use crate::draw::HostVertex;
use crate::error::{bad_enum, ensure, error, not_negative, one_of};
use crate::gl::*;
use crate::{Context, Result};

const MAX_NAMES: usize = 64;
/// `GL_2D` to `GL_4D_COLOR_TEXTURE`, whose names are no identifiers without their prefix.
const LAYOUTS: std::ops::RangeInclusive<u32> = 0x600..=0x604;

#[derive(Default)]
pub(crate) struct RenderMode {
    /// `GL_SELECT` or `GL_FEEDBACK`, and the words for the client's buffer, of which one may overflow.
    active: Option<(u32, Vec<u32>)>,
    selection_size: Option<usize>,
    /// The size of the buffer, and the layout of its vertices.
    feedback: Option<(usize, u32)>,
    names: Vec<u32>,
    /// The least and the greatest depth since the names last changed.
    hit: Option<[f64; 2]>,
    hits: usize,
    /// The one vertex that is drawn is the new raster position.
    pub(super) sets_raster_position: bool,
}

impl RenderMode {
    /// Whether draws go to the host.
    pub fn intercepts(&self) -> bool {
        self.active.is_some() || self.sets_raster_position
    }

    fn mode(&self) -> u32 {
        self.active.as_ref().map_or(RENDER, |own| own.0)
    }

    fn room(&self) -> usize {
        match self.mode() {
            SELECT => self.selection_size.unwrap_or(0),
            _ => self.feedback.map_or(0, |own| own.0),
        }
    }

    fn write(&mut self, words: impl IntoIterator<Item = u32>) {
        let room = self.room();
        if let Some((_, written)) = &mut self.active {
            written.extend(words.into_iter().take(room + 1 - written.len()));
        }
    }

    fn record_hit(&mut self) {
        if let Some(depths) = self.hit.take() {
            let depths = depths.map(|depth| (depth * f64::from(u32::MAX)).round() as u32);
            self.write([&[self.names.len() as u32][..], &depths, &self.names].concat());
            self.hits += 1;
        }
    }

    /// Reports a primitive, which feedback writes after some tokens.
    pub(crate) fn report(&mut self, tokens: &[u32], vertices: &[RasterPosition]) {
        if self.mode() == SELECT {
            for depth in vertices.iter().map(|vertex| vertex.window[2]) {
                let [least, most] = self.hit.unwrap_or([depth; 2]);
                self.hit = Some([least.min(depth), most.max(depth)]);
            }
            return;
        }
        let layout = self.feedback.map_or(0, |own| own.1 - LAYOUTS.start()) as usize;
        let values = vertices.iter().flat_map(|own| {
            let position = &own.window[..[2, 3, 3, 3, 4][layout]];
            let rest = [own.colors[0], own.texture_coordinates[0]].concat();
            [position, &rest[..[0, 0, 4, 8, 8][layout]]].concat()
        });
        let all = tokens.iter().map(|&token| token.into()).chain(values);
        self.write(all.map(|value: f64| (value as f32).to_bits()));
    }

    pub(super) fn state(&self, name: u32) -> Option<u32> {
        Some(match name {
            RENDER_MODE => self.mode(),
            NAME_STACK_DEPTH => self.names.len() as u32,
            MAX_NAME_STACK_DEPTH => MAX_NAMES as u32,
            SELECTION_BUFFER_SIZE => self.selection_size.unwrap_or(0) as u32,
            FEEDBACK_BUFFER_SIZE => self.feedback.map_or(0, |own| own.0 as u32),
            FEEDBACK_BUFFER_TYPE => self.feedback.map_or(*LAYOUTS.start(), |own| own.1),
            _ => return None,
        })
    }
}

impl Context {
    fn report_polygon(&mut self, corners: &[RasterPosition]) {
        let edges = || corners.iter().zip(corners.iter().cycle().skip(1));
        let area: f64 = edges()
            .map(|(a, b)| a.window[0] * b.window[1] - b.window[0] * a.window[1])
            .sum();
        let state = &self.state;
        let is_front =
            ((area > 0.0) == (state.front_face == CCW)) == (state.clip_origin == LOWER_LEFT);
        if state.is_on(CULL_FACE) && state.cull_face != if is_front { BACK } else { FRONT } {
            return;
        }
        let own = &mut self.legacy.render_mode;
        match state.polygon_modes[usize::from(!is_front)] {
            POINT => corners
                .iter()
                .for_each(|&corner| own.report(&[POINT_TOKEN], &[corner])),
            LINE => edges().for_each(|(&a, &b)| own.report(&[LINE_TOKEN], &[a, b])),
            _ => own.report(&[POLYGON_TOKEN, corners.len() as u32], corners),
        }
    }

    /// Takes the primitives of a draw. Lines that form a strip restart the stipple only once.
    pub(crate) fn intercept(&mut self, primitives: &[Vec<HostVertex>], is_strip: bool) {
        if self.legacy.render_mode.sets_raster_position {
            let raster = &mut self.legacy.attributes.raster_position;
            raster.is_valid = false;
            primitives
                .first()
                .inspect(|own| *raster = RasterPosition::of(&own[0]));
            return;
        }
        for (index, primitive) in primitives.iter().enumerate() {
            let corners: Vec<_> = primitive.iter().map(RasterPosition::of).collect();
            let token = match corners.len() {
                1 => POINT_TOKEN,
                2 if is_strip && index > 0 => LINE_TOKEN,
                2 => LINE_RESET_TOKEN,
                _ => POLYGON_TOKEN,
            };
            match token {
                POLYGON_TOKEN => self.report_polygon(&corners),
                _ => self.legacy.render_mode.report(&[token], &corners),
            }
        }
    }

    pub(super) fn report_raster_position(&mut self) {
        let (raster, own) = (
            self.legacy.attributes.raster_position,
            &mut self.legacy.render_mode,
        );
        if raster.is_valid && own.mode() == SELECT {
            own.report(&[], &[raster]);
        }
    }

    /// Whether a rectangle of pixels is only reported, with this token.
    pub(crate) fn intercepts_rectangle(&mut self, token: u32) -> bool {
        let (raster, own) = (
            self.legacy.attributes.raster_position,
            &mut self.legacy.render_mode,
        );
        if raster.is_valid && own.mode() == FEEDBACK {
            own.report(&[token], &[raster]);
        }
        own.intercepts()
    }

    /// `glFeedbackBuffer` with a layout, or `glSelectBuffer` without. The caller keeps the pointer.
    pub fn set_result_buffer(&mut self, size: i32, layout: Option<u32>) -> Result {
        self.check_legacy()?;
        let (size, own) = (not_negative("size", size)?, &mut self.legacy.render_mode);
        let is_in_use = own.mode() == layout.map_or(SELECT, |_| FEEDBACK);
        ensure!(!is_in_use, INVALID_OPERATION, "the buffer is in use");
        match layout {
            Some(layout) if !LAYOUTS.contains(&layout) => return Err(bad_enum("a layout", layout)),
            Some(layout) => own.feedback = Some((size, layout)),
            None => own.selection_size = Some(size),
        }
        Ok(())
    }

    /// `glRenderMode`. It gives the call's result, the mode that ends, and the words for its buffer.
    pub fn render_mode(&mut self, mode: u32) -> Result<(i32, u32, Vec<u32>)> {
        self.check_legacy()?;
        let own = &mut self.legacy.render_mode;
        let has_buffer = match one_of("a render mode", mode, &[RENDER, SELECT, FEEDBACK])? {
            SELECT => own.selection_size.is_some(),
            FEEDBACK => own.feedback.is_some(),
            _ => true,
        };
        ensure!(has_buffer, INVALID_OPERATION, "the mode has no buffer");
        own.record_hit();
        let (room, next) = (own.room(), (mode != RENDER).then(|| (mode, Vec::new())));
        let (ended, mut words) =
            std::mem::replace(&mut own.active, next).unwrap_or((RENDER, Vec::new()));
        let count = if ended == SELECT {
            own.hits
        } else {
            words.len()
        };
        let result = if words.len() > room { -1 } else { count as i32 };
        words.truncate(room);
        (own.hits, own.names) = (0, Vec::new());
        Ok((result, ended, words))
    }

    /// `glPassThrough`.
    pub fn pass_through(&mut self, value: f32) -> Result {
        self.check_legacy()?;
        if self.legacy.render_mode.mode() == FEEDBACK {
            (self.legacy.render_mode).write([PASS_THROUGH_TOKEN as f32, value].map(f32::to_bits));
        }
        Ok(())
    }

    /// Outside selection, the calls on the stack of names are ignored.
    fn change_names(&mut self, change: impl FnOnce(&mut Vec<u32>) -> Result) -> Result {
        self.check_legacy()?;
        let own = &mut self.legacy.render_mode;
        if own.mode() != SELECT {
            return Ok(());
        }
        own.record_hit();
        change(&mut own.names)
    }

    /// `glInitNames`.
    pub fn clear_names(&mut self) -> Result {
        self.change_names(|names| {
            names.clear();
            Ok(())
        })
    }

    /// `glPushName`.
    pub fn push_name(&mut self, name: u32) -> Result {
        self.change_names(|names| {
            ensure!(
                names.len() < MAX_NAMES,
                STACK_OVERFLOW,
                "the stack of names is full"
            );
            names.push(name);
            Ok(())
        })
    }

    /// `glPopName`.
    pub fn pop_name(&mut self) -> Result {
        self.change_names(|names| {
            names
                .pop()
                .map(drop)
                .ok_or_else(|| error!(STACK_UNDERFLOW, "no name was pushed"))
        })
    }

    /// `glLoadName`.
    pub fn load_name(&mut self, name: u32) -> Result {
        self.change_names(|names| {
            *names
                .last_mut()
                .ok_or_else(|| error!(INVALID_OPERATION, "no name was pushed"))? = name;
            Ok(())
        })
    }
}
