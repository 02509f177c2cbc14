//! Evaluators, which make vertices from Bézier curves and surfaces (OpenGL 2.1, section 5.1).

use std::array::from_fn;
use std::borrow::Cow;

use crate::error::{bad_enum, ensure, one_of};
use crate::gl::*;
use crate::state::uniforms::normalized;
use crate::{Context, Result, State, VertexArraySlot};

const MAX_ORDER: i32 = 30;

/// Each kind of map in the order of the enumerants: its slot, its components and its initial value.
const KINDS: [(VertexArraySlot, usize, [f64; 4]); 9] = {
    use VertexArraySlot::*;
    const ORIGIN: [f64; 4] = [0.0, 0.0, 0.0, 1.0];
    [
        (Color, 4, [1.0; 4]),
        (ColorIndex, 1, [1.0, 0.0, 0.0, 1.0]),
        (Normal, 3, [0.0, 0.0, 1.0, 1.0]),
        (TexCoord(0), 1, ORIGIN),
        (TexCoord(0), 2, ORIGIN),
        (TexCoord(0), 3, ORIGIN),
        (TexCoord(0), 4, ORIGIN),
        (Position, 3, ORIGIN),
        (Position, 4, ORIGIN),
    ]
};
/// The first target of curves, and of surfaces.
const FIRST_TARGETS: [u32; 2] = [MAP1_COLOR_4, MAP2_COLOR_4];

/// One direction of a map or of a grid.
#[derive(Clone, Copy)]
pub struct MapAxis {
    /// The parameter at each end.
    pub domain: [f64; 2],
    /// The control points of a map, or the steps of a grid.
    pub count: i32,
}

impl Default for MapAxis {
    fn default() -> Self {
        Self {
            domain: [0.0, 1.0],
            count: 1,
        }
    }
}

impl MapAxis {
    /// The parameter at a line of a grid, which is exact at both ends.
    fn at(self, step: i32) -> f64 {
        let [start, end] = self.domain;
        match step == self.count {
            true => end,
            false => start + f64::from(step) * (end - start) / f64::from(self.count),
        }
    }
}

/// The grid of curves, and that of surfaces.
pub(super) type Grids = [[MapAxis; 2]; 2];

/// A curve is a surface with one point along v.
#[derive(Clone)]
pub(super) struct Map {
    axes: [MapAxis; 2],
    /// v runs fastest.
    points: Vec<[f64; 4]>,
}

/// How many directions a target has, and its place in [`KINDS`].
fn kind_of(target: u32) -> Result<(usize, usize)> {
    let found = (1..).zip(FIRST_TARGETS).find_map(|(axes, first)| {
        let index = target.checked_sub(first)? as usize;
        (index < KINDS.len()).then_some((axes, index))
    });
    found.ok_or_else(|| bad_enum("an evaluator", target))
}

/// The numbers in a control point of a map with these axes, once they have been checked.
pub fn map_components(target: u32, axes: &[MapAxis]) -> Result<usize> {
    let (directions, index) = kind_of(target)?;
    if directions != axes.len() {
        return Err(bad_enum("an evaluator of this call", target));
    }
    ensure!(
        (axes.iter())
            .all(|own| (1..=MAX_ORDER).contains(&own.count) && own.domain[0] != own.domain[1]),
        INVALID_VALUE,
        "a map needs a domain, and an order from 1 to {MAX_ORDER}"
    );
    Ok(KINDS[index].1)
}

/// A curve's point and its derivative, by de Casteljau's method.
fn curve(points: impl Iterator<Item = [f64; 4]>, t: f64) -> [[f64; 4]; 2] {
    let mut points: Vec<_> = points.collect();
    let (degree, mut slope) = (points.len() - 1, [0.0; 4]);
    for length in (1..=degree).rev() {
        slope = from_fn(|c| degree as f64 * (points[1][c] - points[0][c]));
        for at in 0..length {
            points[at] = from_fn(|c| (1.0 - t) * points[at][c] + t * points[at + 1][c]);
        }
    }
    [points[0], slope]
}

impl Map {
    /// The point, and its derivatives along u and v.
    fn evaluate(&self, at: [f64; 2]) -> [[f64; 4]; 3] {
        let span = self.axes.map(|axis| axis.domain[1] - axis.domain[0]);
        let [u, v] = from_fn(|axis| (at[axis] - self.axes[axis].domain[0]) / span[axis]);
        let rows = self.points.chunks(self.axes[1].count as usize);
        let rows: Vec<_> = rows.map(|row| curve(row.iter().copied(), v)).collect();
        let [point, along_u] = curve(rows.iter().map(|row| row[0]), u);
        let [along_v, _] = curve(rows.iter().map(|row| row[1]), u);
        [
            point,
            along_u.map(|c| c / span[0]),
            along_v.map(|c| c / span[1]),
        ]
    }
}

/// The normal of a surface in homogeneous coordinates.
fn surface_normal([point, along_u, along_v]: [[f64; 4]; 3]) -> [f64; 4] {
    let [a, b] =
        [along_u, along_v].map(|own| from_fn::<_, 3, _>(|c| own[c] * point[3] - own[3] * point[c]));
    let [x, y, z] = normalized(from_fn(|c| {
        a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3]
    }));
    [x, y, z, 1.0]
}

impl Context {
    fn map(&self, target: u32, kind: usize) -> Cow<'_, Map> {
        let initial = || Map {
            axes: Default::default(),
            points: vec![KINDS[kind].2],
        };
        (self.legacy.maps.get(&target)).map_or_else(|| Cow::Owned(initial()), Cow::Borrowed)
    }

    /// `glMap1*` and `glMap2*`, with the control points tightly packed and v running fastest.
    pub fn set_map(&mut self, target: u32, axes: &[MapAxis], numbers: &[f64]) -> Result {
        self.check_legacy()?;
        let components = map_components(target, axes)?;
        ensure!(
            self.textures.active_unit == 0,
            INVALID_OPERATION,
            "the active texture unit is not 0"
        );
        let padded = |own: &[f64]| from_fn(|c| own.get(c).copied().unwrap_or(f64::from(c == 3)));
        let map = Map {
            axes: from_fn(|axis| axes.get(axis).copied().unwrap_or_default()),
            points: numbers.chunks(components).map(padded).collect(),
        };
        self.legacy.maps.insert(target, map);
        Ok(())
    }

    /// `glGetMap*`.
    pub fn map_state(&self, target: u32, name: u32) -> Result<State> {
        self.check_legacy()?;
        let (directions, kind) = kind_of(target)?;
        let map = self.map(target, kind);
        let axes = map.axes.iter().take(directions);
        Ok(
            match one_of("a part of a map", name, &[COEFF, ORDER, DOMAIN])? {
                ORDER => axes.map(|axis| axis.count).collect(),
                DOMAIN => axes.flat_map(|axis| axis.domain).collect(),
                _ => (map.points.iter().flat_map(|point| &point[..KINDS[kind].1]))
                    .copied()
                    .collect(),
            },
        )
    }

    /// `glMapGrid1*` and `glMapGrid2*`.
    pub fn set_grid(&mut self, axes: &[MapAxis]) -> Result {
        self.check_legacy()?;
        ensure!(
            axes.iter().all(|axis| axis.count > 0),
            INVALID_VALUE,
            "a grid needs a step"
        );
        self.legacy.attributes.grids[axes.len() - 1][..axes.len()].copy_from_slice(axes);
        Ok(())
    }

    pub(super) fn evaluator_state(&self, name: u32) -> Option<State> {
        let [[curve, _], surface] = self.legacy.attributes.grids;
        Some(match name {
            MAX_EVAL_ORDER => MAX_ORDER.into(),
            MAP1_GRID_DOMAIN => curve.domain.into(),
            MAP1_GRID_SEGMENTS => curve.count.into(),
            MAP2_GRID_DOMAIN => surface.iter().flat_map(|axis| axis.domain).collect(),
            MAP2_GRID_SEGMENTS => surface.map(|axis| axis.count).into(),
            _ => return None,
        })
    }

    /// `glEvalCoord1*` and `glEvalCoord2*`. They leave the current values as they are.
    pub fn evaluate(&mut self, parameters: &[f64]) -> Result {
        self.check_legacy()?;
        let at = from_fn(|axis| parameters.get(axis).copied().unwrap_or(0.0));
        let mut values = Vec::new();
        // Of two maps for one slot, the later has more components, and wins.
        for (kind, target) in (0..KINDS.len()).zip(FIRST_TARGETS[parameters.len() - 1]..) {
            if self.state.is_on(target) {
                values.push((KINDS[kind].0, self.map(target, kind).evaluate(at)));
            }
        }
        let Some((_, position)) = values.pop_if(|own| own.0 == VertexArraySlot::Position) else {
            return Ok(());
        };
        let others = values
            .into_iter()
            .filter(|own| own.0 != VertexArraySlot::Position);
        let mut others: Vec<_> = others.map(|(slot, value)| (slot, value[0])).collect();
        if parameters.len() == 2 && self.state.is_on(AUTO_NORMAL) {
            others.push((VertexArraySlot::Normal, surface_normal(position)));
        }
        let before = others
            .iter()
            .map(|own| (own.0, self.current_value(own.0)))
            .collect();
        let all = [
            others,
            vec![(VertexArraySlot::Position, position[0])],
            before,
        ]
        .concat();
        (all.into_iter()).try_for_each(|(slot, value)| self.set_current_attribute(slot, value))
    }

    /// `glEvalPoint1` and `glEvalPoint2`.
    pub fn evaluate_grid_point(&mut self, steps: &[i32]) -> Result {
        let grid = self.legacy.attributes.grids[steps.len() - 1];
        let parameters: Vec<_> = grid
            .iter()
            .zip(steps)
            .map(|(axis, &step)| axis.at(step))
            .collect();
        self.evaluate(&parameters)
    }

    fn evaluate_run<const N: usize>(
        &mut self,
        mode: u32,
        mut steps: impl Iterator<Item = [i32; N]>,
    ) -> Result {
        self.begin(mode)?;
        let result = steps.try_for_each(|step| self.evaluate_grid_point(&step));
        self.end().and(result)
    }

    /// `glEvalMesh1` and `glEvalMesh2`, with the first and the last step along each axis.
    pub fn evaluate_mesh(&mut self, mode: u32, ranges: &[[i32; 2]]) -> Result {
        one_of(
            "a mode of this mesh",
            mode,
            &[POINT, LINE, FILL][..=ranges.len()],
        )?;
        let lengths = ranges
            .iter()
            .map(|&[first, last]| (i64::from(last) - i64::from(first) + 1).max(1));
        let limit = crate::limits::MAX_DRAW_VERTICES;
        ensure!(
            lengths.fold(1, i64::saturating_mul) as u64 <= limit,
            OUT_OF_MEMORY,
            "the mesh is past the limit of {limit} vertices"
        );
        let primitive = if mode == POINT { POINTS } else { LINE_STRIP };
        let columns = || ranges[0][0]..=ranges[0][1];
        let Some(&[first, last]) = ranges.get(1) else {
            return self.evaluate_run(primitive, columns().map(|u| [u]));
        };
        if mode == FILL {
            let strip = |v: i32| columns().flat_map(move |u| [[u, v], [u, v + 1]]);
            return (first..last).try_for_each(|v| self.evaluate_run(QUAD_STRIP, strip(v)));
        }
        (first..=last).try_for_each(|v| self.evaluate_run(primitive, columns().map(|u| [u, v])))?;
        let mut crossing = columns().take_while(|_| mode == LINE);
        crossing.try_for_each(|u| self.evaluate_run(primitive, (first..=last).map(|v| [u, v])))
    }
}
