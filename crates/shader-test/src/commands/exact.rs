//! Commands with which a test gives every texel of a texture, and checks a vertex's outputs.

use base64::Engine;
use gl_stack::Object;
use gl_stack::gl::*;
use nir_core::{Base, float};

use super::texture::{make, target};
use super::{Arguments, Form};
use crate::Layout;
use crate::run::{Runner, Step, failed, wrong};

pub(super) const FORMS: &[Form] = &[
    ("texture texels %i %w %e %4i %w", texels),
    ("probe feedback %w %i %2d", feedback),
];

/// `texture texels UNIT TARGET FORMAT (LEVELS W H D) BASE64`. A texel is four words, or one of depth.
fn texels(runner: &mut Runner, arguments: &Arguments) -> Step {
    let (unit, target, format) = (arguments.uint(0), target(arguments)?, arguments.uint(1));
    let (levels, mut size) = (arguments.int(2), arguments.ints::<3>(3));
    // The axes that storage has, those that an upload has, and those that shrink from level to level.
    let (stored, uploaded, shrinking) = match target {
        TEXTURE_1D => (1, 1, 1),
        TEXTURE_1D_ARRAY => (2, 2, 1),
        TEXTURE_2D | TEXTURE_RECTANGLE => (2, 2, 2),
        TEXTURE_CUBE_MAP => (2, 3, 2),
        TEXTURE_2D_ARRAY | TEXTURE_CUBE_MAP_ARRAY => (3, 3, 2),
        TEXTURE_3D => (3, 3, 3),
        _ => {
            return Err(wrong(
                "a buffer or multisample texture cannot be given by its texels",
            ));
        }
    };
    make(runner, unit, target, &size[..stored])?;
    let texture = Object::Named(runner.texture(unit)?.0);
    runner
        .gl
        .tex_storage(texture, levels, format, &size[..stored])?;
    let (layout, texel_bytes) = match name_of(format).to_string() {
        name if name.ends_with("UI") => ((RGBA_INTEGER, UNSIGNED_INT), 16),
        name if name.ends_with('I') => ((RGBA_INTEGER, INT), 16),
        name if name.contains("DEPTH") => ((DEPTH_COMPONENT, FLOAT), 4),
        _ => ((RGBA, FLOAT), 16),
    };
    let decoded = base64::prelude::BASE64_STANDARD.decode(&arguments.words[1]);
    let bytes = decoded.map_err(|error| wrong(format!("the texels are not Base64: {error}")))?;
    let mut rest = &bytes[..];
    for level in 0..levels {
        let sides = size[..uploaded].iter().map(|&side| side.max(0) as usize);
        let own = rest.split_off(..sides.fold(texel_bytes, usize::saturating_mul));
        let own = own.ok_or_else(|| wrong(format!("the texels end within level {level}")))?;
        let corner = &[0; 3][..uploaded];
        runner.gl.tex_sub_image(
            texture,
            level,
            corner,
            &size[..uploaded],
            layout,
            &own.to_vec(),
        )?;
        (size[..shrinking].iter_mut()).for_each(|side| *side = (*side / 2).max(1));
    }
    match rest.len() {
        0 => Ok(()),
        more => Err(wrong(format!("the texels have {more} bytes too many"))),
    }
}

/// `probe feedback NAME INDEX VALUE TOLERANCE`: one scalar of an output of the last draw's first vertex.
fn feedback(runner: &mut Runner, arguments: &Arguments) -> Step {
    let (name, [index, expected, tolerance]) = (&arguments.words[0], arguments.doubles(0));
    let recorded = runner
        .vertices
        .last()
        .and_then(|output| match &output.layout {
            Layout::Vertices(scalars) => Some((scalars, &output.bytes)),
            _ => None,
        });
    let (scalars, bytes) = recorded.ok_or_else(|| wrong("no draw has recorded vertex outputs"))?;
    let mut rest = &bytes[..];
    let values = scalars.iter().map_while(|(own, scalar)| {
        let raw = rest.split_off(..scalar.packed_size() as usize)?.iter();
        Some((
            own,
            scalar,
            raw.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        ))
    });
    let found = values.filter(|(own, ..)| *own == name).nth(index as usize);
    let (_, scalar, bits) =
        found.ok_or_else(|| wrong(format!("scalar {index} of `{name}` was not recorded")))?;
    let observed = match scalar.base {
        Base::Float => float::decode(bits, scalar.bits),
        Base::Int => float::sign_extend(bits, scalar.bits) as f64,
        _ => bits as f64,
    };
    match observed == expected || (observed - expected).abs() <= tolerance {
        true => Ok(()),
        false => Err(failed(format!(
            "expected {expected:?}, observed {observed:?}"
        ))),
    }
}
