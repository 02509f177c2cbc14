//! Lets a fragment shader do without the varyings that are constant or repeat another.

use std::collections::BTreeMap;

use nir_core::Shader;
use nir_core::methods::{Interpolator, Rewrites};
use nir_link::{Interface, Port, Varying};
use nir_passes::REMOVE_DEAD_VARYINGS;
use nir_passes::known_varyings::{KnownInput, Stored, replace_known_inputs, stored_outputs};

use crate::Options;

/// Whether the GPU's compiler does this. Only the barycentric interpolator hands a constant on bit
/// for bit, and an instrument must find the varyings as they were written.
fn is_wanted(options: &Options) -> bool {
    let target = &options.profile.target;
    target.optimizer.rewrites == Rewrites::Standard
        && target.raster.interpolation == Interpolator::Barycentric
        && options.instrument.is_none()
        && !options.skip.contains(&&REMOVE_DEAD_VARYINGS)
}

/// Rewrites the fragment shader of a program that has just that and a vertex shader. Gives the output
/// words of the vertex shader that it may no longer read for that reason.
pub(crate) fn simplify_varyings(
    shaders: &mut [Shader],
    interface: &Interface,
    options: &Options,
) -> Vec<u16> {
    let ([vertex, fragment], Some(from), Some(to)) =
        (shaders, interface.vertex(), &interface.fragment)
    else {
        return Vec::new();
    };
    // The GL may clamp or replace a built-in varying.
    let is_plain = |varying: &Varying| {
        let mut own = to
            .inputs
            .iter()
            .filter(|port| !port.name.starts_with("gl_"));
        let words = |port: &Port| port.word..port.word + (port.ty.packed_size() / 4) as u16;
        !varying.is_half && own.any(|port| words(port).contains(&varying.input))
    };
    let mut varyings = nir_link::connect(from, to);
    varyings.retain(is_plain);
    if varyings.is_empty() || !is_wanted(options) {
        return Vec::new();
    }
    let stores = stored_outputs(vertex, options.profile.target);
    let (mut known, mut freed) = (BTreeMap::new(), Vec::new());
    let mut firsts = BTreeMap::<Stored, Vec<Varying>>::new();
    for varying in varyings {
        let Some((&output, &stored)) = varying.output.and_then(|word| stores.get_key_value(&word))
        else {
            continue;
        };
        let earlier = firsts.entry(stored).or_default();
        let is_alike = |other: &&Varying| {
            (other.interpolation, other.sampling) == (varying.interpolation, varying.sampling)
        };
        let stand_in = match (stored, earlier.iter().find(is_alike)) {
            (Stored::Constant(bits), _) => KnownInput::Constant(bits),
            (_, Some(twin)) => KnownInput::Copy(twin.input),
            (_, None) => {
                earlier.push(varying);
                continue;
            }
        };
        known.insert(varying.input, stand_in);
        freed.push(output);
    }
    if !known.is_empty() {
        replace_known_inputs(fragment, &known);
    }
    freed
}
