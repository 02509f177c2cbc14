//! The vertex shader that feeds a bare fragment shader.

use std::collections::BTreeMap;
use std::fmt::Write;

use nir_core::{Base, Type};
use nir_link::{Port, type_name};

/// What a shader's `#version` says.
#[derive(Clone, Copy)]
pub struct Version {
    number: u32,
    is_es: bool,
}

impl Version {
    /// That of a shader which has compiled.
    pub fn of(code: &str) -> Self {
        let directive = code.lines().find_map(|line| {
            let (_, rest) = line
                .split_once('#')
                .filter(|(before, _)| !before.contains("//"))?;
            let rest = rest.trim_start().strip_prefix("version")?.trim_start();
            rest.get(..3)?.parse().ok()
        });
        let number = directive.unwrap_or(110);
        let is_es = matches!(number, 100 | 300 | 310 | 320);
        Self { number, is_es }
    }

    /// The lines of a `[require]` section.
    pub fn requirement(self) -> String {
        match (self.is_es, self.number) {
            (true, 100) => "GL ES >= 2.0\nGLSL ES >= 1.00".to_owned(),
            (true, 300) => "GL ES >= 3.0\nGLSL ES >= 3.00".to_owned(),
            (true, _) => "GL ES >= 3.1\nGLSL ES >= 3.10".to_owned(),
            (false, number) => format!("GLSL >= {:.2}", f64::from(number.min(430)) / 100.0),
        }
    }
}

/// A shader for `draw rect`. Each float input that it feeds runs from (0, 0, 0.5, 1) at the bottom
/// left to (1, 1, 0.5, 1) at the top right. Integers are 0.
pub fn vertex_shader(version: Version, inputs: &[Port]) -> String {
    let (input, output) = if version.number < 130 {
        ("attribute", "varying")
    } else {
        ("in", "out")
    };
    let (mut declarations, mut body) = (String::new(), String::new());
    let mut blocks = BTreeMap::<&str, String>::new();
    for port in inputs {
        let own_name = match port.name.as_str() {
            "gl_Color" => "gl_FrontColor",
            "gl_SecondaryColor" => "gl_FrontSecondaryColor",
            name => name,
        };
        let (block, name) = own_name.split_once('.').unwrap_or(("", own_name));
        let mut qualifiers = String::new();
        // Older versions have no locations here, and match by name.
        let has_locations =
            block.is_empty() && version.number >= if version.is_es { 310 } else { 410 };
        if let Some(location) = port.location.filter(|_| has_locations) {
            _ = write!(qualifiers, "layout(location = {location}) ");
        }
        if let Some(interpolation) = port.interpolation.filter(|_| version.number >= 130) {
            _ = write!(qualifiers, "{interpolation} ");
        }
        let ty = type_name(&port.ty);
        let (ty, lengths) = ty.split_at(ty.find('[').unwrap_or(ty.len()));
        if !block.is_empty() {
            _ = write!(
                blocks.entry(block).or_default(),
                " {qualifiers}{ty} {name}{lengths};"
            );
            assign(&mut body, &format!("to_{block}.{name}"), &port.ty);
            continue;
        } else if !name.starts_with("gl_") {
            _ = writeln!(declarations, "{qualifiers}{output} {ty} {name}{lengths};");
        }
        assign(&mut body, name, &port.ty);
    }
    for (block, members) in blocks {
        _ = writeln!(declarations, "out {block} {{{members} }} to_{block};");
    }
    let profile = match version.number {
        300.. if version.is_es => " es",
        150.. => " compatibility",
        _ => "",
    };
    format!(
        "#version {}{profile}\n{input} vec4 piglit_vertex;\n{declarations}void main()\n{{\n    \
         vec4 piglit_place = vec4(piglit_vertex.xy * 0.5 + 0.5, 0.5, 1.0);\n{body}    \
         gl_Position = piglit_vertex;\n}}\n",
        version.number
    )
}

fn assign(body: &mut String, name: &str, ty: &Type) {
    if let Some((scalar, _)) = ty.as_vector() {
        let value = if scalar.base == Base::Float {
            "piglit_place"
        } else {
            "0"
        };
        _ = writeln!(body, "    {name} = {}({value});", type_name(ty));
    } else if let Some((element, length)) = ty.element().zip(ty.length()) {
        (0..length).for_each(|index| assign(body, &format!("{name}[{index}]"), &element));
    }
}
