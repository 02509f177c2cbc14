//! Gives bodies to the calls that differ only in size and type, such as `glColor3ub` and `glColor4fv`.

use std::fmt::{self, Write};

use gl_generator::Cmd;

/// How each family's names begin, and its function in `calls/vertices.rs`.
const FAMILIES: [(&str, &str); 11] = [
    ("Index", "color_index"),
    ("EvalCoord", "eval_coord"),
    ("Vertex", "vertex"),
    ("Color", "color"),
    ("SecondaryColor", "secondary_color"),
    ("Normal", "normal"),
    ("FogCoord", "fog_coord"),
    ("TexCoord", "tex_coord"),
    ("MultiTexCoord", "multi_tex_coord"),
    ("RasterPos", "raster_pos"),
    ("WindowPos", "window_pos"),
];
const TYPES: [&str; 8] = ["b", "s", "i", "f", "d", "ub", "us", "ui"];

/// The function of a call's family, and how many values the call gives.
fn family_of(name: &str) -> Option<(&'static str, usize)> {
    FAMILIES.into_iter().find_map(|(start, function)| {
        let rest = name.strip_prefix(start)?;
        let rest = rest.strip_prefix('P').unwrap_or(rest);
        let ty = rest.trim_start_matches(['1', '2', '3', '4']);
        let size = rest[..rest.len() - ty.len()].parse().unwrap_or(1);
        TYPES
            .contains(&ty.trim_end_matches('v'))
            .then_some((function, size))
    })
}

/// Whether a call is allowed between `glBegin` and `glEnd` (OpenGL 4.5 compatibility, section 10.7.5).
pub fn is_for_vertices(name: &str) -> bool {
    let others = ["End", "EdgeFlag", "EdgeFlagv", "ArrayElement"];
    let is_attribute = name.strip_prefix("VertexAttrib").is_some_and(|rest| {
        rest.trim_start_matches(['I', 'L', 'P'])
            .starts_with(['1', '2', '3', '4'])
    });
    family_of(name).is_some_and(|own| !own.0.ends_with("_pos"))
        || is_attribute
        || others.contains(&name)
        || ["Material", "EvalPoint", "CallList"]
            .iter()
            .any(|start| name.starts_with(start))
}

pub fn write<'a>(calls: impl Iterator<Item = &'a Cmd>) -> Result<String, fmt::Error> {
    let mut text = "fn add_families(table: &mut Table) {\n".to_owned();
    for name in calls.map(|call| &call.proto.ident) {
        let Some((function, size)) = family_of(name) else {
            continue;
        };
        let unit = if name.starts_with("Multi") {
            "unit, "
        } else {
            ""
        };
        let parts = ["x", "y", "z", "w"][..size].join(", ");
        let is_packed = name.contains(&format!("P{size}ui"));
        let is_fraction = function.ends_with("color") || function == "normal";
        let unpacked = |word| format!("unpacked::<{size}>(ty, {is_fraction}, {word})?");
        let (parameters, values) = match name.ends_with('v') {
            true if is_packed => ("ty, at".to_owned(), unpacked("at.array::<1>()?[0]")),
            false if is_packed => ("ty, word".to_owned(), unpacked("word")),
            true => ("at".to_owned(), format!("at.array::<{size}>()?")),
            false => (parts.clone(), format!("[{parts}]")),
        };
        writeln!(
            text,
            "table.gl{name}(|c, {unit}{parameters}| {function}(c, {unit}{values}));"
        )?;
    }
    Ok(text + "}\n")
}
