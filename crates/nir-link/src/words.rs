//! Hands out the input and output words of a stage.

use nir_core::{Mode, Placement, Shader, VariableData};

use crate::{Checked, ErrorKind, SystemValue, WaveLayout};

/// The variables of one mode that the source uses.
pub(crate) fn used(shader: &mut Shader, mode: Mode) -> impl Iterator<Item = &mut VariableData> {
    let variables = shader.variables.values_mut();
    variables.filter(move |variable| variable.mode == mode && !variable.qualifiers.unused)
}

/// Places a variable after the `words` that are taken, and gives its first word.
pub(crate) fn place(variable: &mut VariableData, words: &mut u16) -> Checked<u16> {
    place_sized(variable, variable.ty.packed_size() / 4, words)
}

/// Likewise, with room for `size` words.
pub(crate) fn place_sized(variable: &mut VariableData, size: u32, words: &mut u16) -> Checked<u16> {
    let first = *words;
    *words = u16::try_from(size)
        .ok()
        .and_then(|size| first.checked_add(size))
        .ok_or_else(|| {
            ErrorKind::Limit.of(
                &variable.name,
                format!("`{}` is too large for an {}", variable.name, variable.mode),
            )
        })?;
    variable.qualifiers.placement = Some(Placement {
        slot: 0,
        offset: 4 * u32::from(first),
    });
    Ok(first)
}

/// Starts a stage's layout with its system values.
pub(crate) fn place_system_values(shader: &mut Shader) -> Checked<WaveLayout> {
    let stage = shader.stage;
    let mut layout = WaveLayout::default();
    for variable in used(shader, Mode::Input) {
        if let Some(value) = variable
            .built_in()
            .and_then(|own| SystemValue::of(stage, own))
        {
            if value == SystemValue::TessCoord && variable.ty.packed_size() != 12 {
                return Err(ErrorKind::Declaration.says("`gl_TessCoord` must have 3 components"));
            }
            let word = place(variable, &mut layout.input_words)?;
            layout.system_values.push((value, word));
        }
    }
    Ok(layout)
}
