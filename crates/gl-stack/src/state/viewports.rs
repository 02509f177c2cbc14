//! The viewports, each with its depth range and scissor box.

use std::ops::Range;

use sim_device::Rect;

use super::RenderState;
use super::set::fraction;
use crate::error::{below, ensure, not_negative};
use crate::gl::*;
use crate::limits::{MAX_TEXTURE_SIZE, MAX_VIEWPORTS};
use crate::{Context, Result, State};

pub(crate) const VIEWPORTS: usize = MAX_VIEWPORTS as usize;

#[derive(Clone, Copy)]
pub(crate) struct Viewport {
    /// A corner and a size.
    pub area: [f32; 4],
    pub depth_range: [f64; 2],
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            area: [0.0; 4],
            depth_range: [0.0, 1.0],
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Scissor {
    pub area: [i32; 4],
    pub enabled: bool,
}

impl RenderState {
    /// Lets every viewport and scissor box cover a window.
    pub fn cover(&mut self, [width, height]: [i32; 2]) {
        for (viewport, scissor) in self.viewports.iter_mut().zip(&mut self.scissors) {
            scissor.area = [0, 0, width, height];
            viewport.area = scissor.area.map(|own| own as f32);
        }
    }

    /// The pixels of a framebuffer that a clear or a blit may write.
    pub fn writable(&self, size: [u32; 2]) -> Rect {
        self.device_viewport(0, size).scissor
    }

    /// The device's viewports lie on whole pixels, as `GL_VIEWPORT_SUBPIXEL_BITS` of 0 allows.
    pub fn device_viewport(&self, index: usize, size: [u32; 2]) -> sim_device::Viewport {
        let (Viewport { area, depth_range }, scissor) =
            (self.viewports[index], self.scissors[index]);
        let all = Rect::of_size(size);
        sim_device::Viewport {
            viewport: area.map(|own| own as i32),
            depth_range,
            scissor: if scissor.enabled {
                all.intersect(Rect::from_box(scissor.area))
            } else {
                all
            },
        }
    }

    /// `GL_VIEWPORT`, `GL_SCISSOR_BOX` or `GL_DEPTH_RANGE`.
    pub(super) fn viewport_state(&self, name: u32, index: usize) -> State {
        match name {
            VIEWPORT => self.viewports[index].area.into(),
            SCISSOR_BOX => self.scissors[index].area.into(),
            _ => State::fractions(self.viewports[index].depth_range),
        }
    }
}

/// One viewport, or all.
pub(super) fn viewports(index: Option<u32>) -> Result<Range<usize>> {
    index.map_or(Ok(0..VIEWPORTS), |index| {
        below("viewport", index, MAX_VIEWPORTS).map(|own| own..own + 1)
    })
}

/// Checks that so many viewports exist from `first` on.
fn run_of(first: u32, count: usize) -> Result<usize> {
    ensure!(
        (first as usize).saturating_add(count) <= VIEWPORTS,
        INVALID_VALUE,
        "there are {VIEWPORTS} viewports"
    );
    Ok(first as usize)
}

impl Context {
    /// Checks the number of viewports that a call is about to set.
    pub fn check_viewport_count(&self, count: i32) -> Result {
        run_of(0, not_negative("count", count)?).map(drop)
    }

    /// `glViewport`.
    pub fn viewport(&mut self, area: [i32; 4]) -> Result {
        self.viewport_array(0, &[area.map(|own| own as f32); VIEWPORTS])
    }

    /// `glViewportArrayv`.
    pub fn viewport_array(&mut self, first: u32, areas: &[[f32; 4]]) -> Result {
        let first = run_of(first, areas.len())?;
        let is_negative = |&[_, _, width, height]: &[f32; 4]| width < 0.0 || height < 0.0;
        ensure!(
            !areas.iter().any(is_negative),
            INVALID_VALUE,
            "the width or the height is negative"
        );
        let most = MAX_TEXTURE_SIZE as f32;
        let corner = |at: f32| at.clamp(-2.0 * most, 2.0 * most - 1.0);
        for (viewport, &[x, y, width, height]) in
            self.state.viewports[first..].iter_mut().zip(areas)
        {
            viewport.area = [corner(x), corner(y), width.min(most), height.min(most)];
        }
        Ok(())
    }

    /// `glScissor`.
    pub fn scissor(&mut self, area: [i32; 4]) -> Result {
        self.scissor_array(0, &[area; VIEWPORTS])
    }

    /// `glScissorArrayv`.
    pub fn scissor_array(&mut self, first: u32, areas: &[[i32; 4]]) -> Result {
        let first = run_of(first, areas.len())?;
        for &[_, _, width, height] in areas {
            not_negative("width", width).and(not_negative("height", height))?;
        }
        self.state.scissors[first..]
            .iter_mut()
            .zip(areas)
            .for_each(|(scissor, &area)| scissor.area = area);
        Ok(())
    }

    /// `glDepthRange`.
    pub fn depth_range(&mut self, near: f64, far: f64) {
        let range = [near, far].map(fraction);
        self.state
            .viewports
            .iter_mut()
            .for_each(|own| own.depth_range = range);
    }

    /// `glDepthRangeArrayv`.
    pub fn depth_range_array(&mut self, first: u32, ranges: &[[f64; 2]]) -> Result {
        let viewports = self.state.viewports[run_of(first, ranges.len())?..].iter_mut();
        viewports
            .zip(ranges)
            .for_each(|(own, range)| own.depth_range = range.map(fraction));
        Ok(())
    }
}
