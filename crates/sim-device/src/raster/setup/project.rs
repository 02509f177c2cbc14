//! Takes vertices to the window, and finds the planes that they lie outside of.

use sim_runtime::{VECTORS, Wave};

use super::*;

/// The x, y, z and w of eight positions.
#[inline(always)]
pub(super) fn side_by_side<const AVX2: bool>(
    isa: Isa<AVX2>,
    position: impl Fn(usize) -> [f32; 4],
) -> [Vector<AVX2>; 4] {
    let mut pairs = [isa.splat(0); 4];
    for (index, pair) in pairs.iter_mut().enumerate() {
        *pair = isa.floats(zerocopy::transmute!([position(index), position(index + 4)]));
    }
    Vector::transpose_quads(pairs)
}

impl Setup {
    /// For the vertex stage, while the positions are still in rows.
    pub fn project_waves(
        &self,
        waves: &[Wave],
        words: (&[u32], usize),
        projected: &mut [Projected],
    ) {
        let Some(position) = self.position else {
            return;
        };
        with_isa!(|isa| {
            let projector = self.projector(isa);
            for (wave, projected) in waves.iter().zip(projected.chunks_mut(VECTORS)) {
                let [x, y, z, w] = wave.outputs[position..]
                    .first_chunk()
                    .expect("they are four");
                for (at, eight) in (0..VECTORS).zip(projected) {
                    *eight = projector.project([
                        isa.load(x, at),
                        isa.load(y, at),
                        isa.load(z, at),
                        isa.load(w, at),
                    ]);
                }
            }
        });
        self.add_user_planes(words, projected);
    }

    pub(super) fn project_all(
        &self,
        vertices: &Vertices,
        position: usize,
        projected: &mut Vec<Projected>,
        workers: &mut Workers,
    ) -> Result<u64, Fault> {
        let (stride, count) = (vertices.stride, vertices.words.len() / vertices.stride);
        projected.resize(count.div_ceil(8), Projected::default());
        let parts = (projected.chunks_mut(PART / 8)).zip(vertices.words.chunks(PART * stride));
        workers.run(
            (count as u64 * 10 * HOST_CYCLE, 0),
            parts,
            |_, (projected, words)| {
                with_isa!(|isa| for (eight, words) in
                    projected.iter_mut().zip(words.chunks(8 * stride))
                {
                    let own = |index: usize| {
                        position_in(words, (words.len() - stride).min(index * stride) + position)
                    };
                    *eight = self.projector(isa).project(side_by_side(isa, own));
                });
                self.add_user_planes((words, stride), projected);
                Ok(0)
            },
        )
    }

    fn add_user_planes(&self, (words, stride): (&[u32], usize), projected: &mut [Projected]) {
        for plane in 0..self.distances.len() {
            let outcodes = projected.iter_mut().flat_map(|own| &mut own.outcodes);
            for (outcode, words) in outcodes.zip(words.chunks(stride)) {
                let inside = self.distance(plane, words) >= 0.0;
                *outcode |= u32::from(!inside) << FIRST_USER_PLANE << plane;
            }
        }
    }

    pub(super) fn distance(&self, plane: usize, words: &[u32]) -> f64 {
        match self.distances[plane] {
            Distance::Output(index) => word(words, index).into(),
            Distance::Plane(plane, first) => (0..4)
                .map(|axis| plane[axis] * f64::from(word(words, first + axis)))
                .sum(),
        }
    }

    #[inline(always)]
    pub(super) fn projector<const AVX2: bool>(&self, isa: Isa<AVX2>) -> Projector<AVX2> {
        let splat = |[x, y, z]: [f32; 3]| [isa.fsplat(x), isa.fsplat(y), isa.fsplat(z)];
        Projector {
            isa,
            scale: splat(self.scale),
            offset: splat(self.offset),
            near: isa.fsplat(-self.near_plane),
            steps: isa.fsplat((PIXEL >> self.coarseness) as f32),
            coarseness: isa.splat(self.coarseness),
            planes: isa.splat(if self.clips_depth {
                SIDES | NEAR_AND_FAR
            } else {
                SIDES
            }),
        }
    }
}

/// The numbers of a [`Setup`] as vectors, which a loop need not load again.
pub(super) struct Projector<const AVX2: bool> {
    isa: Isa<AVX2>,
    scale: [Vector<AVX2>; 3],
    offset: [Vector<AVX2>; 3],
    near: Vector<AVX2>,
    /// The positions that the GPU has in a pixel.
    steps: Vector<AVX2>,
    coarseness: Vector<AVX2>,
    planes: Vector<AVX2>,
}

impl<const AVX2: bool> Projector<AVX2> {
    /// Takes eight clip positions to the window. User planes are left out of the outcodes.
    #[inline(always)]
    pub fn project(&self, clip: [Vector<AVX2>; 4]) -> Projected {
        let (isa, w) = (self.isa, clip[3]);
        let reciprocal = isa.fsplat(1.0).fdiv(w);
        let (mut outcodes, mut within) = (isa.splat(0), isa.splat(0).fless(reciprocal));
        let mut corners = [reciprocal.to_array(); 4];
        for axis in 0..3 {
            let mut own = (clip[axis].fdiv(w).fmul(self.scale[axis])).fadd(self.offset[axis]);
            let (limit, low) = match axis {
                2 => (f32::MAX, w.fmul(self.near)),
                _ => (GUARD_BAND, w ^ isa.fsplat(-0.0)),
            };
            within = within & (own & isa.splat(u32::MAX >> 1)).fat_most(isa.fsplat(limit));
            outcodes = outcodes
                | clip[axis].fless(low) & isa.splat(1 << axis)
                | w.fless(clip[axis]) & isa.splat(8 << axis);
            if axis < 2 {
                let bounded = own.fmax(isa.fsplat(-limit)).fmin(isa.fsplat(limit));
                own = bounded.fmul(self.steps).round() << self.coarseness;
            }
            corners[axis] = own.to_array();
        }
        let outcodes = outcodes & self.planes | !within & isa.splat(OUTSIDE_GUARD_BAND);
        Projected {
            corners,
            outcodes: outcodes.to_array(),
        }
    }
}

/// The planes that all vertices lie beyond, as an outcode.
pub(super) fn common_outcode(projected: &[Projected]) -> u32 {
    let mut common = !OUTSIDE_GUARD_BAND;
    for eight in projected {
        common = eight.outcodes.iter().fold(common, |all, own| all & own);
        if common == 0 {
            break;
        }
    }
    common
}
