//! The vertex data of a draw, and the command that draws it.

use nir_core::Type;
use nir_link::{Attribute, AttributeSource, SystemValue};
use sim_device::{Device, Draw, Extent, Result, Topology, VertexInput};

use super::script::{Script, scalar_names, shape, type_name, words};

/// A shader that reads `gl_VertexID` needs a row for each number up to the greatest.
const MAX_UNUSED_ROWS: u32 = 1 << 16;

/// The index that ends a strip in `draw elements`.
const RESTART: u32 = u32::MAX;

fn mode_name(topology: Topology) -> String {
    let mut name = "GL".to_owned();
    for letter in format!("{topology:?}").chars() {
        name.extend(letter.is_uppercase().then_some('_'));
        name.push(letter.to_ascii_uppercase());
    }
    name
}

/// The header of the column for one location of an attribute.
fn header(attribute: &Attribute, column: u32) -> String {
    let ((scalar, count), name) = (attribute.vector, &attribute.name);
    let (name, within) = match (&attribute.ty, attribute.source) {
        (Type::Array(array), AttributeSource::Generic(_)) => {
            let columns = shape(&array.element).map_or(1, |shape| shape.1.into());
            (format!("{name}[{}]", column / columns), column % columns)
        }
        _ => (name.clone(), column),
    };
    let suffix = if within > 0 {
        format!("/{within}")
    } else {
        String::new()
    };
    format!(
        "{name}/{}/{}{suffix}",
        scalar_names(scalar).0,
        type_name(scalar, 1, count)
    )
}

/// The number of each vertex that a draw takes, in order.
fn numbers(device: &Device, draw: &Draw, extent: Extent) -> Result<Vec<u32>> {
    extent.check_limit()?;
    let Some(indices) = draw.indices else {
        return Ok((0..extent.count)
            .map(|own| own.wrapping_add(extent.first))
            .collect());
    };
    let number = |index: u32| match Some(index) == indices.restart {
        true => RESTART,
        false => index.wrapping_add(extent.base_vertex),
    };
    Ok(indices
        .read(device, extent)?
        .into_iter()
        .map(number)
        .collect())
}

pub(super) fn add(device: &Device, draw: &Draw, script: &mut Script) -> Result {
    let (code, extent) = (
        device.program(draw.programs[0].program)?,
        draw.resolved_extent(device)?,
    );
    let Some(interface) = code.interface().vertex() else {
        return Ok(());
    };
    let reads = |value| {
        interface
            .layout
            .system_values
            .iter()
            .any(|own| own.0 == value)
    };
    let numbers = numbers(device, draw, extent)?;
    let mut rows: Vec<u32> = numbers
        .iter()
        .copied()
        .filter(|&own| own != RESTART)
        .collect();
    rows.sort_unstable();
    rows.dedup();
    match rows.last().filter(|_| reads(SystemValue::VertexId)) {
        Some(&last) if last - (rows.len() as u32 - 1) <= MAX_UNUSED_ROWS => {
            rows = (0..=last).collect()
        }
        Some(_) => script.lacks("the vertices are renumbered, which changes gl_VertexID"),
        None => {}
    }
    let bases = [
        (SystemValue::BaseVertex, extent.base_vertex),
        (SystemValue::BaseInstance, extent.base_instance),
        (SystemValue::InstanceIndex, extent.base_instance),
        (SystemValue::DrawId, draw.number),
    ];
    if bases
        .into_iter()
        .any(|(value, base)| base != 0 && reads(value))
    {
        script.lacks("the base vertex, the base instance and the draw's index are 0");
    }

    let (mut headers, mut table) = (Vec::new(), vec![String::new(); rows.len()]);
    let attributes = interface.attributes.iter();
    let columns = attributes.flat_map(|own| (0..own.locations).map(move |column| (own, column)));
    for ((attribute, column), input) in columns.zip(&draw.inputs) {
        let ((scalar, count), first) = (attribute.vector, attribute.component as usize);
        let text = |value: [f64; 4]| words(scalar, &value[first..][..count.into()]);
        let header = header(attribute, column);
        let array = match *input {
            VertexInput::Array(array) => array,
            // A legacy array has no divisor.
            VertexInput::Constant(value) if attribute.name.starts_with("gl_") => {
                headers.push(header);
                table.iter_mut().for_each(|row| *row += &text(value));
                continue;
            }
            VertexInput::Constant(value) => {
                script.add(format_args!(
                    "instance data {header} {}{}",
                    i32::MAX,
                    text(value)
                ));
                continue;
            }
        };
        let memory = device.buffer(array.buffer)?;
        let element = |index| text(array.element(&memory, index));
        if array.divisor == 0 {
            headers.push(header);
            (table.iter_mut().zip(&rows)).for_each(|(row, &number)| *row += &element(number));
        } else if let Some([first, last]) = array.bounds(extent, None) {
            let elements: String = (first..=last).map(element).collect();
            script.add(format_args!(
                "instance data {header} {}{elements}",
                array.divisor
            ));
        }
    }
    if !headers.is_empty() {
        script.vertex_data = format!(
            "[vertex data]\n{}\n{}\n\n",
            headers.join(" "),
            table.join("\n")
        );
    }

    let row = |number: &u32| rows.binary_search(number).map_or(RESTART, |row| row as u32);
    let (indices, mode, instances) = (
        Vec::from_iter(numbers.iter().map(row)),
        mode_name(draw.topology),
        extent.instances,
    );
    let (first, count) = (indices.first().copied().unwrap_or(0), indices.len());
    if indices.contains(&RESTART) {
        script.add("enable GL_PRIMITIVE_RESTART_FIXED_INDEX");
    }
    let is_range = first != RESTART && indices.iter().copied().eq((first..).take(count));
    script.add(match (is_range, instances) {
        (true, 1) => format!("draw arrays {mode} {first} {count}"),
        (true, _) => format!("draw arrays instanced {mode} {first} {count} {instances}"),
        (false, _) => {
            let indices: Vec<String> = indices.iter().map(u32::to_string).collect();
            format!("draw elements {mode} {instances} {}", indices.join(" "))
        }
    });
    Ok(())
}
