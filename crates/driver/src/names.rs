//! What the user calls the words that a shader reads and writes.

use nir_core::{Mode, Op, Scalar, Shader, Space, Type, VariableData, float};
use nir_float_check::Output;
pub use nir_verify::literal;
use sim_runtime::{Bindings, Wave};

/// The most scalars of one variable that are shown.
const MAX_SHOWN: usize = 16;

/// The variable that holds an output word, and the bytes into it.
fn output_variable(shader: &Shader, word: u16) -> Option<(&VariableData, u32)> {
    shader
        .variables
        .values()
        .filter(|data| data.mode == Mode::Output)
        .find_map(|data| {
            let offset = (4 * u32::from(word)).checked_sub(data.qualifiers.placement?.offset)?;
            (offset < data.ty.packed_size()).then_some((data, offset))
        })
}

/// The name of the scalar at a byte of a packed type, as a suffix, and its type.
fn part(mut ty: Type, mut offset: u32) -> (String, Scalar) {
    let mut path = String::new();
    loop {
        if let Some((scalar, count)) = ty.as_vector() {
            if count > 1 {
                path.extend([
                    '.',
                    ['x', 'y', 'z', 'w'][(offset / scalar.packed_size()) as usize],
                ]);
            }
            return (path, scalar);
        }
        ty = if let Type::Struct(members) = &ty {
            let index = (0..members.fields.len())
                .rfind(|&index| members.field_offset(index) <= offset)
                .unwrap_or(0);
            offset -= members.field_offset(index);
            path += &format!(".{}", members.fields[index].name);
            members.fields[index].ty.clone()
        } else {
            let element = ty.element().expect("it is an array or a matrix");
            path += &format!("[{}]", offset / element.packed_size());
            offset %= element.packed_size();
            element
        };
    }
}

/// The name of a result of a linked shader, such as `color.x`.
pub fn output(shader: &Shader, output: Output) -> String {
    match output {
        Output::Word { word, .. } => output_variable(shader, word)
            .map_or(format!("output word {word}"), |(data, offset)| {
                data.name.clone() + &part(data.ty.clone(), offset).0
            }),
        Output::Storage { slot, offset } => {
            let is_there = |data: &&VariableData| {
                data.mode == Mode::StorageBlock
                    && data
                        .qualifiers
                        .placement
                        .is_some_and(|placement| placement.slot == slot)
            };
            let block = shader
                .variables
                .values()
                .find(is_there)
                .map_or(format!("storage slot {slot}"), |data| data.name.clone());
            format!("byte {offset} of {block}")
        }
        Output::Texel {
            unit,
            at: [x, y, z, _],
            channel,
        } => format!("channel {channel} of texel ({x}, {y}, {z}) in image unit {unit}"),
        Output::Discard { .. } => "whether the fragment is discarded".to_owned(),
    }
}

/// The declared type of an output word.
pub fn output_type(shader: &Shader, word: u16) -> Option<Scalar> {
    output_variable(shader, word).map(|(data, offset)| part(data.ty.clone(), offset).1)
}

/// Each input and plain uniform that a linked shader names, with its value in one lane.
pub fn inputs(
    shader: &Shader,
    wave: &Wave,
    lane: usize,
    bindings: &Bindings,
) -> Vec<(String, String)> {
    let mut is_named = vec![false; shader.variables.len()];
    for function in shader.functions().values() {
        for inst in function.all_insts() {
            if let Op::DerefVariable(variable) = function[inst].op {
                is_named[variable.as_u32() as usize] = true;
            }
        }
    }
    let describe = |data: &VariableData| {
        let word = |index: u32| match data.mode {
            Mode::Input => wave.inputs.get(index as usize).map_or(0, |row| row.0[lane]),
            _ => bindings.buffer(Space::Uniform, 0).word(index as usize),
        };
        let (mut index, mut values) = (data.qualifiers.placement?.offset / 4, Vec::new());
        data.ty.for_each_scalar(&mut |scalar| {
            if values.len() <= MAX_SHOWN {
                let bits = u64::from(word(index)) | u64::from(word(index + 1)) << 32;
                values.push(if values.len() < MAX_SHOWN {
                    literal(scalar, bits & float::mask(scalar.bits))
                } else {
                    "...".to_owned()
                });
                index += scalar.packed_size() / 4;
            }
        });
        Some((data.name.clone(), values.join(" ")))
    };
    let named = shader
        .variables
        .values()
        .zip(is_named)
        .filter(|&(data, is_named)| is_named && matches!(data.mode, Mode::Input | Mode::Uniform));
    named.filter_map(|(data, _)| describe(data)).collect()
}
