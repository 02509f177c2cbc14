//! Interpolates the varyings that are taken where the shader runs.
//!
//! A value is `first + s * (second - first) + t * (third - first)`, with the weights `s` and `t` of
//! the second and third vertex. One that is the same at all vertices is copied, bit for bit.

use nir_core::Interpolation;
use sim_runtime::{Isa, Wave};

use super::input::Input;
use super::primitive::Primitive;
use super::run::{Run, lanes, store};
use crate::geometry::Vertices;
use crate::texels::HALF;
use crate::texels::codec::narrow_halves;

pub(super) struct Varyings {
    pub all: Vec<Input>,
    /// Those that need nothing but the formula: their words, and the output words that feed them.
    plain: Vec<(u16, u16)>,
    others: Vec<Input>,
}

/// What one primitive does to an input word.
#[derive(Clone, Copy)]
enum Step {
    Repeat(u32),
    /// With the value at the first vertex, and how much greater the others are.
    Blend([f32; 3]),
    /// The same without perspective, and with the w of the second and third vertex.
    BlendInWindow([f32; 3], [f32; 2]),
    /// Rounds what has been blended to 16 bits.
    Narrow,
}

/// The steps of the primitive whose blocks are being filled, each with its word.
#[derive(Default)]
pub(crate) struct BlockSteps {
    /// Its address.
    primitive: Option<usize>,
    blends: Vec<(usize, [f32; 3])>,
    others: Vec<(usize, Step)>,
}

impl BlockSteps {
    /// It must be called before another set of primitives, which may have the same addresses.
    pub fn forget(&mut self) {
        self.primitive = None;
    }
}

impl Step {
    #[inline(always)]
    fn apply<const N: usize>(self, run: &Run<N>, [s, t]: &[[f32; N]; 2], target: &mut [u32]) {
        match self {
            Self::Repeat(bits) => target.fill(bits),
            Self::Blend([first, to_second, to_third]) => store::<N>(target, |lane| {
                s[lane].mul_add(to_second, t[lane].mul_add(to_third, first))
            }),
            Self::BlendInWindow([first, to_second, to_third], w) => store::<N>(target, |lane| {
                // In the window, a vertex's weight is its weight over w, times its own w.
                let weight =
                    |vertex: usize| run.at(run.first.primitive.weights[vertex], lane) * w[vertex];
                weight(0).mul_add(to_second, weight(1).mul_add(to_third, first))
            }),
            Self::Narrow => narrow_halves(target),
        }
    }
}

impl Varyings {
    pub fn new(all: Vec<Input>) -> Self {
        let as_plain = |input: &Input| match input.sources {
            [Some(front), Some(back)] if front == back && !input.clamped && !input.is_half => {
                (input.interpolation == Interpolation::Smooth).then_some((input.word as u16, front))
            }
            _ => None,
        };
        Self {
            plain: all.iter().filter_map(as_plain).collect(),
            others: (all.iter().filter(|own| as_plain(own).is_none()).copied()).collect(),
            all,
        }
    }

    /// Fills the lanes of a run.
    #[inline(always)]
    pub fn fill_run<const N: usize>(&self, run: &Run<N>, vertices: &Vertices, wave: &mut Wave) {
        let weights = run.weights();
        self.for_each_step(
            (run.first.primitive, vertices),
            #[inline(always)]
            |word, step| step.apply(run, &weights, lanes::<N>(&mut wave.inputs[word], run.start)),
        );
    }

    /// Fills a wave that is a block. The blocks of a primitive share the work on its vertices.
    #[inline(always)]
    pub fn fill_block<const AVX2: bool>(
        &self,
        isa: Isa<AVX2>,
        (run, vertices): (&Run<{ sim_runtime::LANES }>, &Vertices),
        wave: &mut Wave,
        steps: &mut BlockSteps,
    ) {
        let primitive = run.first.primitive;
        if steps.primitive != Some(std::ptr::from_ref(primitive).addr()) {
            self.list_steps((primitive, vertices), steps);
        }
        let rows = &mut wave.inputs[..];
        // The weights of half a block stay in registers.
        for half in 0..2 {
            let weights = run.weights_of_half(isa, half);
            for &(word, [first, to_second, to_third]) in &steps.blends {
                let (row, first) = (&mut rows[word], isa.fsplat(first));
                let (to_second, to_third) = (isa.fsplat(to_second), isa.fsplat(to_third));
                for (index, [s, t]) in weights.iter().enumerate() {
                    (s.fma(to_second, t.fma(to_third, first))).store(row, 4 * half + index);
                }
            }
        }
        for &(word, step) in &steps.others {
            // None of these reads the weights.
            step.apply(run, &[[0.0; _]; 2], &mut rows[word].0);
        }
    }

    #[inline(never)]
    fn list_steps(&self, source: (&Primitive, &Vertices), steps: &mut BlockSteps) {
        steps.primitive = Some(std::ptr::from_ref(source.0).addr());
        steps.blends.clear();
        steps.others.clear();
        self.for_each_step(
            source,
            #[inline(always)]
            |word, step| match step {
                Step::Blend(terms) => steps.blends.push((word, terms)),
                _ => steps.others.push((word, step)),
            },
        );
    }

    #[inline(always)]
    fn for_each_step(
        &self,
        (primitive, vertices): (&Primitive, &Vertices),
        mut take: impl FnMut(usize, Step),
    ) {
        let [a, b, c] = primitive.source.vertices;
        let corners = [vertices.get(a), vertices.get(b), vertices.get(c)];
        for &(word, source) in &self.plain {
            let source = usize::from(source);
            let bits @ [a, b, c] = [corners[0][source], corners[1][source], corners[2][source]];
            match (a ^ b) | (a ^ c) {
                0 => take(word.into(), Step::Repeat(a)),
                _ => take(word.into(), Step::Blend(differences(bits))),
            }
        }
        for input in &self.others {
            let Some(source) = input.sources[usize::from(!primitive.front)] else {
                take(input.word, Step::Repeat(0));
                continue;
            };
            let mut bits = match input.interpolation {
                Interpolation::Flat => {
                    [input.at(vertices.get(primitive.source.provoking), source); 3]
                }
                _ => [
                    input.at(corners[0], source),
                    input.at(corners[1], source),
                    input.at(corners[2], source),
                ],
            };
            if bits[0] == bits[1] && bits[0] == bits[2] {
                take(input.word, Step::Repeat(bits[0]));
                continue;
            } else if input.is_half {
                bits = bits.map(|half| HALF.decode(half.into()));
            }
            match primitive.perspective {
                Some(w) if input.interpolation == Interpolation::NoPerspective => {
                    take(input.word, Step::BlendInWindow(differences(bits), w))
                }
                _ => take(input.word, Step::Blend(differences(bits))),
            }
            if input.is_half {
                take(input.word, Step::Narrow);
            }
        }
    }
}

/// The first of three floats, and how much greater the others are.
#[inline(always)]
fn differences([a, b, c]: [u32; 3]) -> [f32; 3] {
    let first = f32::from_bits(a);
    [first, f32::from_bits(b) - first, f32::from_bits(c) - first]
}
