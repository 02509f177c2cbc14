//! Says which output word of a stage feeds each input word of the next.

use hashbrown::HashMap;
use nir_core::BuiltIn;
use nir_core::{Base, Interpolation, Scalar};

use crate::types::for_each_vector;
use crate::{FragmentInterface, Port, Sampling, VertexInterface};

/// One input word of the fragment stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Varying {
    /// The input word.
    pub input: u16,
    /// The output word that feeds it, if any does.
    pub output: Option<u16>,
    /// The output word that feeds it on back faces, when colours are two-sided.
    pub back_output: Option<u16>,
    /// `None` for a built-in colour that follows the shade model.
    pub interpolation: Option<Interpolation>,
    /// Where in the pixel.
    pub sampling: Sampling,
    /// It is part of a built-in colour, which GL may clamp.
    pub is_color: bool,
    /// It holds a 16-bit float.
    pub is_half: bool,
}

/// The front and back outputs that feed a built-in colour input.
pub(crate) fn color_outputs(input: &str) -> Option<[&'static str; 2]> {
    match BuiltIn::named(input)? {
        BuiltIn::Color => Some([BuiltIn::FrontColor, BuiltIn::BackColor].map(BuiltIn::name)),
        BuiltIn::SecondaryColor => {
            Some([BuiltIn::FrontSecondaryColor, BuiltIn::BackSecondaryColor].map(BuiltIn::name))
        }
        _ => None,
    }
}

/// For each word of a port with a location, `4 * location + component`.
pub(crate) fn located_words(port: &Port) -> Vec<u64> {
    let mut slots = Vec::new();
    let Some(mut location) = port.location.map(u64::from) else {
        return slots;
    };
    for_each_vector(&port.ty, &mut |scalar, count| {
        let words = u64::from(scalar.packed_size() / 4) * u64::from(count);
        let first = 4 * location + u64::from(port.component);
        slots.extend(first..first + words);
        location += words.div_ceil(4);
    });
    slots
}

/// Joins two stages, of one program or of two: by location where the input has one, otherwise by
/// name.
pub fn connect(vertex: &VertexInterface, fragment: &FragmentInterface) -> Vec<Varying> {
    let located: HashMap<u64, u16> = (vertex.outputs.iter())
        .flat_map(|port| located_words(port).into_iter().zip(port.word..))
        .collect();
    let mut varyings = Vec::new();
    for input in fragment.inputs.iter().chain(&fragment.interpolants) {
        let colors = color_outputs(&input.name);
        let [front, back] = (colors.unwrap_or([&input.name; 2])).map(|name| vertex.output(name));
        let slots = located_words(input);
        for (index, scalar) in (0u16..).zip(word_scalars(input)) {
            let source = |port: Option<&Port>| match slots.get(usize::from(index)) {
                Some(slot) => located.get(slot).copied(),
                None => port
                    .filter(|port| u32::from(index) < port.ty.packed_size() / 4)
                    .map(|port| port.word + index),
            };
            let interpolation = if scalar.base != Base::Float || scalar.bits == 64 {
                Some(Interpolation::Flat)
            } else {
                (input.interpolation).or(colors.is_none().then_some(Interpolation::Smooth))
            };
            varyings.push(Varying {
                input: input.word + index,
                output: source(front),
                back_output: source(back),
                interpolation,
                sampling: input.sampling,
                is_color: colors.is_some(),
                is_half: scalar == Scalar::F16,
            });
        }
    }
    varyings
}

/// One word of an input of a geometry or tessellation stage. Each place is a word of a wave and the
/// distance from there to the next vertex, as [`Port::rows`] gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feed {
    /// Where it goes.
    pub input: (u16, u16),
    /// The vertices that the input has room for.
    pub vertices: u16,
    /// Where the earlier stage writes it, if it does.
    pub output: Option<(u16, u16)>,
}

/// Like [`connect`], for two stages before the rasteriser.
pub fn feed(from: &VertexInterface, to: &VertexInterface) -> Vec<Feed> {
    let slots = |port: &Port| {
        let patch = port.patch;
        located_words(port)
            .into_iter()
            .map(move |slot| (patch, slot))
    };
    let located: HashMap<_, _> = from
        .outputs
        .iter()
        .flat_map(|port| slots(port).zip(port.rows()))
        .collect();
    let mut feeds = Vec::new();
    for input in &to.inputs {
        let mut slots = slots(input);
        let mut named = from.output(&input.name).into_iter().flat_map(Port::rows);
        feeds.extend(input.rows().map(|place| {
            Feed {
                input: place,
                vertices: input.vertices.unwrap_or(1),
                output: slots
                    .next()
                    .map_or_else(|| named.next(), |slot| located.get(&slot).copied()),
            }
        }));
    }
    feeds
}

/// The scalar that each word of a port belongs to.
fn word_scalars(port: &Port) -> Vec<Scalar> {
    let mut scalars = Vec::new();
    for_each_vector(&port.ty, &mut |scalar, count| {
        let words = scalar.packed_size() as usize / 4 * usize::from(count);
        scalars.extend(std::iter::repeat_n(scalar, words));
    });
    scalars
}
