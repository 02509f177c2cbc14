//! The vertex shader that feeds a bare fragment shader.

use std::collections::BTreeMap;
use std::fmt::Write;

use nir_core::{Base, Mode, Shader, ShaderInfo, Type};
use nir_link::{Port, type_name};

/// What a shader's `#version` says.
#[derive(Clone, Copy)]
pub struct Version {
    number: u32,
    is_es: bool,
}

impl Version {
    /// SPIR-V has no version of GLSL, and is fed by the newest.
    pub fn of(info: &ShaderInfo) -> Self {
        let number = if info.version == 0 { 450 } else { info.version };
        Self {
            number,
            is_es: info.es,
        }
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
pub fn vertex_shader(version: Version, fragment: &Shader, inputs: &[Port]) -> String {
    let (input, output) = if version.number < 130 {
        ("attribute", "varying")
    } else {
        ("in", "out")
    };
    let (mut declarations, mut body) = (String::new(), String::new());
    let mut blocks = BTreeMap::<String, String>::new();
    let mut structs = Vec::new();
    for (index, port) in inputs.iter().enumerate() {
        // SPIR-V matches by location, and its names may be anything.
        let numbered = format!("input{index}");
        let own_name = match port.name.as_str() {
            "gl_Color" => "gl_FrontColor",
            "gl_SecondaryColor" => "gl_FrontSecondaryColor",
            name if fragment.info.version == 0 && !name.starts_with("gl_") => &numbered,
            name => name,
        };
        let (block, name) = own_name.split_once('.').unwrap_or(("", own_name));
        let mut qualifiers = String::new();
        // Older versions have no locations here, and match by name.
        let has_locations =
            block.is_empty() && version.number >= if version.is_es { 310 } else { 410 };
        if let Some(location) = port.location.filter(|_| has_locations) {
            let component =
                (port.component > 0).then(|| format!(", component = {}", port.component));
            _ = write!(
                qualifiers,
                "layout(location = {location}{}) ",
                component.unwrap_or_default()
            );
        }
        let mut variables = fragment
            .variables
            .values()
            .filter(|data| data.mode == Mode::Input);
        let declared = variables
            .find(|data| data.name == name)
            .map(|data| &data.qualifiers);
        qualifiers.extend(declared.filter(|own| own.invariant).map(|_| "invariant "));
        if let Some(interpolation) = port.interpolation.filter(|_| version.number >= 130) {
            _ = write!(qualifiers, "{interpolation} ");
        }
        qualifiers.extend(declared.filter(|own| own.centroid).map(|_| "centroid "));
        declare_structs(&port.ty, &mut structs);
        let ty = type_name(&port.ty);
        let (ty, lengths) = ty.split_at(ty.find('[').unwrap_or(ty.len()));
        if !block.is_empty() {
            _ = write!(
                blocks.entry(block.to_owned()).or_default(),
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
    let extension = match version.number {
        310 if declarations.contains('{') => "#extension GL_EXT_shader_io_blocks : enable\n",
        _ => "",
    };
    let structs = structs.concat();
    format!(
        "#version {}{profile}\n{extension}{input} vec4 piglit_vertex;\n{structs}{declarations}void main()\n{{\n    \
         vec4 piglit_place = vec4(piglit_vertex.xy * 0.5 + 0.5, 0.5, 1.0);\n{body}    \
         gl_Position = piglit_vertex;\n}}\n",
        version.number
    )
}

/// Adds the declaration of each struct in a type, the inner ones first.
fn declare_structs(ty: &Type, declarations: &mut Vec<String>) {
    match ty {
        Type::Array(array) => declare_structs(&array.element, declarations),
        Type::Struct(members) => {
            let mut text = format!("struct {} {{", members.name);
            for field in &members.fields {
                declare_structs(&field.ty, declarations);
                _ = write!(text, " {} {};", type_name(&field.ty), field.name);
            }
            text += " };\n";
            if !declarations.contains(&text) {
                declarations.push(text);
            }
        }
        _ => {}
    }
}

fn assign(body: &mut String, name: &str, ty: &Type) {
    if let Some((scalar, _)) = ty.as_vector() {
        let value = if scalar.base == Base::Float {
            "piglit_place"
        } else {
            "0"
        };
        _ = writeln!(body, "    {name} = {}({value});", type_name(ty));
    } else if let Type::Struct(members) = ty {
        for field in &members.fields {
            assign(body, &format!("{name}.{}", field.name), &field.ty);
        }
    } else if let Some((element, length)) = ty.element().zip(ty.length()) {
        (0..length).for_each(|index| assign(body, &format!("{name}[{index}]"), &element));
    }
}
