//! The inputs of a draw or dispatch, in the words of a `.shader_test`.

use gl_stack::gl::*;
use gl_stack::{Context, Draw, Object, Result};
use nir_core::{Base, Dimension, Scalar, TextureKind, Type};
use nir_link::{AttributeSource, Block, Member, Resources, SystemValue};

use super::Script;

/// With these a file stays within the limit on sources.
const MAX_BUFFER_BYTES: usize = 256 << 10;
const MAX_VERTICES: i32 = 30_000;

pub fn number(context: &Context, name: u32) -> Result<u32> {
    Ok(context.get(name)?.numbers()[0] as u32)
}

/// The type that commands have for a scalar, and the prefix of its vectors.
fn scalar_names(scalar: Scalar) -> (&'static str, &'static str) {
    match scalar.base {
        Base::Float if scalar.bits == 64 => ("double", "d"),
        Base::Float => ("float", ""),
        Base::Uint => ("uint", "u"),
        Base::Int | Base::Bool => ("int", "i"),
    }
}

fn type_name(scalar: Scalar, columns: u8, rows: u8) -> String {
    match (scalar_names(scalar), columns, rows) {
        ((name, _), 1, 1) => name.to_owned(),
        ((_, prefix), 1, _) => format!("{prefix}vec{rows}"),
        ((_, prefix), ..) => format!("{prefix}mat{columns}x{rows}"),
    }
}

/// Each number after a space, with just the digits that give its bits back.
fn words(scalar: Scalar, numbers: &[f64]) -> String {
    let word = |&number: &f64| match scalar_names(scalar).0 {
        "double" if number.is_finite() => format!(" {number:?}"),
        "double" => format!(" {:#x}", number.to_bits()),
        "float" if number.is_finite() => format!(" {:?}", number as f32),
        "float" => format!(" {:#x}", (number as f32).to_bits()),
        _ => format!(" {number}"),
    };
    numbers.iter().map(word).collect()
}

fn shape(ty: &Type) -> Option<(Scalar, u8, u8)> {
    match *ty {
        Type::Vector(scalar, rows) => Some((scalar, 1, rows)),
        Type::Matrix(matrix) => Some((matrix.scalar, matrix.columns, matrix.rows)),
        _ => None,
    }
}

fn element_name(member: &Member, element: u32) -> String {
    match member.array_length {
        Some(_) => format!("{}[{element}]", member.name),
        None => member.name.clone(),
    }
}

/// The size of what is bound to an indexed target, and its first bytes. `queries` ask for the
/// buffer, the offset and the size.
fn bound_bytes(context: &Context, queries: [u32; 3], binding: u32) -> Result<(usize, Vec<u8>)> {
    let ask = |index: usize| -> Result<isize> {
        Ok(context.get_indexed(queries[index], binding)?.numbers()[0] as isize)
    };
    let (buffer, start) = (Object::Named(ask(0)? as u32), ask(1)?);
    let rest = (context.buffer_parameter(buffer, BUFFER_SIZE).unwrap_or(0) as isize - start).max(0);
    let size = Some(ask(2)?)
        .filter(|&size| size > 0)
        .unwrap_or(rest)
        .min(rest) as usize;
    let mut bytes = vec![0; size.min(MAX_BUFFER_BYTES)];
    if size > 0 {
        context.get_buffer_sub_data(buffer, start, bytes.len() as isize, &mut bytes)?;
    }
    Ok((size, bytes))
}

/// The numbers of one element of a block's member, column by column.
fn numbers_in_block(bytes: &[u8], member: &Member, element: u32) -> Option<Vec<f64>> {
    let (scalar, columns, rows) = shape(&member.ty)?;
    let size = scalar.packed_size();
    let (column_step, row_step) = match member.ty {
        Type::Matrix(matrix) if matrix.row_major => (size, matrix.stride?),
        Type::Matrix(matrix) => (matrix.stride?, size),
        _ => (0, size),
    };
    let number = |index: u8| {
        let within = u32::from(index / rows) * column_step + u32::from(index % rows) * row_step;
        let bytes =
            bytes.get((member.offset + element * member.array_stride + within) as usize..)?;
        Some(match (scalar.base, size) {
            (Base::Float, 8) => f64::from_le_bytes(*bytes.first_chunk()?),
            (Base::Float, 4) => f32::from_le_bytes(*bytes.first_chunk()?).into(),
            (Base::Uint, 4) => u32::from_le_bytes(*bytes.first_chunk()?).into(),
            (_, 4) => i32::from_le_bytes(*bytes.first_chunk()?).into(),
            _ => return None,
        })
    };
    (0..columns * rows).map(number).collect()
}

fn uniform(member: &Member, element: u32, numbers: &[f64]) -> Option<String> {
    let (scalar, columns, rows) = shape(&member.ty)?;
    let (ty, name) = (
        type_name(scalar, columns, rows),
        element_name(member, element),
    );
    Some(format!("uniform {ty} {name}{}\n", words(scalar, numbers)))
}

/// The format has no way to give a texture's texels, so one of its standard textures stands in.
fn texture(kind: TextureKind, unit: u32) -> String {
    match (kind.dimension, kind.array, kind.shadow, kind.texel) {
        (Dimension::D2, false, false, Base::Int) => {
            format!("texture integer {unit} (8, 8) (0, 0) GL_RGBA32I\n")
        }
        (Dimension::D2, false, false, Base::Uint) => {
            format!("texture integer {unit} (8, 8) (0, 0) GL_RGBA32UI\n")
        }
        (Dimension::D2, false, false, _) => format!("texture rgbw {unit} (8, 8)\n"),
        (Dimension::D2, false, true, _) => format!("texture shadow2D {unit} (8, 8)\n"),
        (Dimension::D2, true, false, Base::Float) => {
            format!("texture rgbw 2DArray {unit} (8, 8, 4)\n")
        }
        (Dimension::D1, false, false, Base::Float) => format!("texture rgbw 1D {unit}\n"),
        (Dimension::D3, _, _, Base::Float) => format!("texture rgbw 3D {unit}\n"),
        _ => String::new(),
    }
}

fn default_block(context: &Context, program: u32, resources: &Resources) -> Result<String> {
    let (mut text, mut units) = (String::new(), 0..);
    for member in &resources.uniforms {
        for (element, location) in (0..member.array_length.unwrap_or(1))
            .zip(member.location.into_iter().flat_map(|first| first..))
        {
            let values = context.uniform(program, location as i32)?;
            text.extend(uniform(member, element, values.numbers()));
            let name = element_name(member, element);
            if let Type::Sampler(kind) = member.ty
                && let Some(unit) = units.next()
            {
                text += &format!("uniform int {name} {unit}\n{}", texture(kind, unit));
            }
        }
    }
    Ok(text)
}

/// The binding point that a block has now.
fn binding(context: &Context, program: u32, interface: u32, index: u32) -> Result<u32> {
    let block = context.resource(program, interface, index)?;
    Ok(block.property(BUFFER_BINDING)?[0] as u32)
}

fn uniform_blocks(context: &Context, program: u32, resources: &Resources) -> Result<String> {
    let queries = [
        UNIFORM_BUFFER_BINDING,
        UNIFORM_BUFFER_START,
        UNIFORM_BUFFER_SIZE,
    ];
    let (mut text, mut selected) = (String::new(), 0);
    for (index, block) in (0..).zip(&resources.uniform_blocks) {
        let (_, bytes) = bound_bytes(
            context,
            queries,
            binding(context, program, UNIFORM_BLOCK, index)?,
        )?;
        for member in &resources.uniforms[block.members.clone()] {
            let within_array = index - member.block.unwrap_or(index);
            if std::mem::replace(&mut selected, within_array) != within_array {
                text += &format!("ubo array index {within_array}\n");
            }
            text.extend((0..member.array_length.unwrap_or(1)).filter_map(|element| {
                uniform(member, element, &numbers_in_block(&bytes, member, element)?)
            }));
        }
    }
    Ok(text)
}

/// The words of a buffer that are not zero, with their numbers.
fn set_words(bytes: &[u8]) -> impl Iterator<Item = (usize, u32)> {
    let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    words.enumerate().filter(|&(_, word)| word != 0)
}

/// Notes the uniforms whose values no command restores.
fn note_lost_uniforms(context: &Context, resources: &Resources, script: &mut Script) -> Result {
    let depth_range_is_initial = context.get(DEPTH_RANGE)?.numbers() == [0.0, 1.0];
    for Member { name, ty, .. } in &resources.uniforms {
        match ty {
            Type::Sampler(_) => {
                script.lacks(format!("the texels of {name} are replaced by a stand-in"))
            }
            Type::Image(_) => script.lacks(format!("the image {name} is unbound")),
            _ if name.starts_with("gl_DepthRange") && depth_range_is_initial => {}
            _ if name.starts_with("gl_") => {
                script.lacks("built-in uniforms have their initial values")
            }
            _ => {}
        }
    }
    if !resources.subroutine_uniforms.is_empty() {
        script.lacks("subroutine uniforms have their initial values");
    }
    Ok(())
}

/// Adds the commands that set a program's uniforms and buffers to what they hold now.
pub fn resources(
    context: &Context,
    program: u32,
    resources: &Resources,
    script: &mut Script,
) -> Result {
    note_lost_uniforms(context, resources, script)?;
    let mut text =
        default_block(context, program, resources)? + &uniform_blocks(context, program, resources)?;
    let queries = [
        SHADER_STORAGE_BUFFER_BINDING,
        SHADER_STORAGE_BUFFER_START,
        SHADER_STORAGE_BUFFER_SIZE,
    ];
    for (
        index,
        Block {
            binding: declared, ..
        },
    ) in (0..).zip(&resources.storage_blocks)
    {
        let (size, bytes) = bound_bytes(
            context,
            queries,
            binding(context, program, SHADER_STORAGE_BLOCK, index)?,
        )?;
        text += &format!("ssbo {declared} {}\n", size.max(4));
        if size > bytes.len() {
            script.lacks(format!(
                "storage buffer {declared} is cut to its first {} bytes",
                bytes.len()
            ));
        }
        text.extend(set_words(&bytes).map(|(index, word)| {
            format!(
                "ssbo {declared} subdata int {} {}\n",
                4 * index,
                word as i32
            )
        }));
    }
    let queries = [
        ATOMIC_COUNTER_BUFFER_BINDING,
        ATOMIC_COUNTER_BUFFER_START,
        ATOMIC_COUNTER_BUFFER_SIZE,
    ];
    for &Block { binding, size, .. } in &resources.counter_buffers {
        let (_, mut bytes) = bound_bytes(context, queries, binding)?;
        bytes.truncate(size as usize);
        text += &format!("atomic counter buffer {binding} {}\n", size / 4);
        text.extend(
            set_words(&bytes)
                .map(|(index, word)| format!("atomic counter {binding} {index} {word}\n")),
        );
    }
    script.commands += &text;
    Ok(())
}

/// The `[vertex data]` of a draw and its number of rows, unless the program has built-in inputs.
fn vertex_data(context: &Context, draw: &Draw) -> Result<Option<(String, usize)>> {
    let code = context.program_code(number(context, CURRENT_PROGRAM)?)?;
    let (mut headers, mut rows) = (Vec::new(), Vec::<String>::new());
    for attribute in code
        .interface()
        .vertex
        .iter()
        .flat_map(|vertex| &vertex.attributes)
    {
        let AttributeSource::Generic(_) = attribute.source else {
            return Ok(None);
        };
        let ((scalar, count), first) = (attribute.vector, attribute.component as usize);
        for column in 0..attribute.locations {
            let (name, ty) = (&attribute.name, type_name(scalar, 1, count));
            let (name, column_in_element) = match &attribute.ty {
                Type::Array(array) => {
                    let columns = shape(&array.element).map_or(1, |shape| shape.1.into());
                    (format!("{name}[{}]", column / columns), column % columns)
                }
                _ => (name.clone(), column),
            };
            let suffix = match column_in_element {
                0 => String::new(),
                later => format!("/{later}"),
            };
            headers.push(format!("{name}/{}/{ty}{suffix}", scalar_names(scalar).0));
            let values = context.attribute_values(headers.len() - 1, draw)?;
            rows.resize(values.len(), String::new());
            for (row, value) in rows.iter_mut().zip(values) {
                *row += &words(scalar, &value[first..][..count.into()]);
            }
        }
    }
    Ok(Some(match headers.is_empty() {
        true => (String::new(), draw.count as usize),
        false => (
            format!(
                "[vertex data]\n{}\n{}\n\n",
                headers.join(" "),
                rows.join("\n")
            ),
            rows.len(),
        ),
    }))
}

/// Adds a draw's first instance to a script. Indices are replaced by their vertices.
pub fn draw(context: &Context, draw: &Draw, script: &mut Script) -> Result {
    let viewport = context.get(VIEWPORT)?;
    let [width, height] = [2, 3].map(|index| viewport.numbers()[index].max(1.0));
    script.settings = format!("SIZE {width} {height}\n");
    if context.is_enabled(DEPTH_TEST, None)? {
        script.settings += "depthbuffer\n";
        script.commands += "enable GL_DEPTH_TEST\nclear depth 1\n";
    }
    script.commands += "clear color 0 0 0 0\nclear\n";
    if draw.count > MAX_VERTICES {
        script.lacks(format!(
            "the draw is cut to its first {MAX_VERTICES} vertices"
        ));
    }
    if draw.instances != 1 {
        script.lacks(format!("one instance is drawn, not {}", draw.instances));
    }
    if draw.mode > POLYGON {
        script.lacks("primitives with adjacency are drawn as points");
    }
    if number(context, TRANSFORM_FEEDBACK_ACTIVE)? != 0 {
        script.lacks("transform feedback is not recorded");
    }
    let draw = Draw {
        count: draw.count.min(MAX_VERTICES),
        ..*draw
    };
    let Some((data, rows)) = vertex_data(context, &draw)? else {
        script.lacks("the legacy vertex arrays are replaced by a rectangle");
        script.commands += "draw rect tex -1 -1 2 2 0 0 1 1\n";
        return Ok(());
    };
    let first = if data.is_empty() {
        draw.first.max(0)
    } else {
        0
    };
    script.commands += &format!("draw arrays {} {first} {rows}\n", mode_name(draw.mode));
    if rows < draw.count as usize {
        script.lacks("the draw is cut at its first primitive restart");
    }
    let code = context.program_code(number(context, CURRENT_PROGRAM)?)?;
    let mut system_values = code
        .interface()
        .vertex
        .iter()
        .flat_map(|vertex| &vertex.layout.system_values);
    if (draw.indices.is_some() || first != draw.first)
        && system_values.any(|entry| entry.0 == SystemValue::VertexId)
    {
        script.lacks("the vertices are renumbered, which changes gl_VertexID");
    }
    script.vertex_data = data;
    Ok(())
}

fn mode_name(mode: u32) -> &'static str {
    let names = [
        "GL_POINTS",
        "GL_LINES",
        "GL_LINE_LOOP",
        "GL_LINE_STRIP",
        "GL_TRIANGLES",
        "GL_TRIANGLE_STRIP",
        "GL_TRIANGLE_FAN",
        "GL_QUADS",
        "GL_QUAD_STRIP",
        "GL_POLYGON",
    ];
    names.get(mode as usize).unwrap_or(&names[0])
}
