//! The vertex shader that feeds a bare fragment shader.

use std::collections::BTreeMap;
use std::fmt::Write;

use nir_core::{Base, Membership, Mode, Qualifiers, Shader, ShaderInfo, Type};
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
    let ramp = |ty: &Type, _| {
        let is_float = ty
            .as_vector()
            .is_some_and(|(scalar, _)| scalar.base == Base::Float);
        format!(
            "{}({})",
            type_name(ty),
            if is_float { "piglit_place" } else { "0" }
        )
    };
    vertex_shader_with(version, fragment, inputs, &ramp, "piglit_vertex")
}

/// The expression for the vector of this type that starts at this input word.
type Value<'a> = &'a dyn Fn(&Type, u32) -> String;

/// Likewise, with other expressions for the inputs and for `gl_Position`. They may use `piglit_place`.
pub fn vertex_shader_with(
    version: Version,
    fragment: &Shader,
    inputs: &[Port],
    value: Value,
    position: &str,
) -> String {
    let (input, output) = if version.number < 130 {
        ("attribute", "varying")
    } else {
        ("in", "out")
    };
    let (mut declarations, mut body, mut structs) = (String::new(), String::new(), Vec::new());
    let is_spirv = fragment.info.version == 0;
    let declared = || {
        fragment
            .variables
            .values()
            .filter(|data| data.mode == Mode::Input)
    };
    for (index, port) in inputs.iter().enumerate() {
        let name = match port.name.as_str() {
            "gl_Color" => "gl_FrontColor".to_owned(),
            "gl_SecondaryColor" => "gl_FrontSecondaryColor".to_owned(),
            // SPIR-V matches by location, and its names may be anything.
            name if is_spirv && !name.starts_with("gl_") => format!("input{index}"),
            name if name.contains('.') => continue,
            name => name.to_owned(),
        };
        assign(&mut body, &name, &port.ty, (value, &mut port.word.into()));
        if name.starts_with("gl_") {
            continue;
        }
        // Older versions have no locations here, and match by name.
        let has_locations = version.number >= if version.is_es { 310 } else { 410 };
        if let Some(location) = port.location.filter(|_| has_locations) {
            let component =
                (port.component > 0).then(|| format!(", component = {}", port.component));
            _ = write!(
                declarations,
                "layout(location = {location}{}) ",
                component.unwrap_or_default()
            );
        }
        let own = declared().find(|data| data.name == name && data.qualifiers.member_of.is_none());
        let qualifiers = Qualifiers {
            interpolation: port.interpolation.filter(|_| version.number >= 130),
            ..own.map(|data| data.qualifiers.clone()).unwrap_or_default()
        };
        declare_structs(&port.ty, &mut structs);
        _ = writeln!(
            declarations,
            "{}{output} {} {name}{};",
            words(&qualifiers),
            base_name(&port.ty),
            lengths(&port.ty)
        );
    }
    // Both stages must declare the whole of a block, with the members that are not used.
    let mut blocks = BTreeMap::<_, BTreeMap<u32, String>>::new();
    for data in declared().filter(|data| !is_spirv && !data.name.starts_with("gl_")) {
        let Some(Membership {
            block,
            index,
            dimensions,
        }) = &data.qualifiers.member_of
        else {
            continue;
        };
        let (mut ty, mut instances) = (data.ty.clone(), vec![format!("to_{block}")]);
        for &length in dimensions {
            ty = ty
                .element()
                .expect("a member has the dimensions of its block");
            let elements = |name: String| (0..length).map(move |index| format!("{name}[{index}]"));
            instances = instances.into_iter().flat_map(elements).collect();
        }
        // A member that is never read has no words, and gets any value.
        let mut word = data
            .qualifiers
            .placement
            .map_or(1 << 20, |own| own.offset / 4);
        for instance in instances {
            assign(
                &mut body,
                &format!("{instance}.{}", data.name),
                &ty,
                (value, &mut word),
            );
        }
        declare_structs(&ty, &mut structs);
        let member = format!(
            " {}{} {}{};",
            words(&data.qualifiers),
            base_name(&ty),
            data.name,
            lengths(&ty)
        );
        blocks
            .entry((block, dimensions))
            .or_default()
            .insert(*index, member);
    }
    for ((block, dimensions), members) in blocks {
        let members: String = members.into_values().collect();
        let lengths: String = dimensions
            .iter()
            .map(|length| format!("[{length}]"))
            .collect();
        _ = writeln!(
            declarations,
            "out {block} {{{members} }} to_{block}{lengths};"
        );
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
         gl_Position = {position};\n}}\n",
        version.number
    )
}

/// The qualifiers that some version of GLSL wants to match between the stages.
fn words(qualifiers: &Qualifiers) -> String {
    let interpolation = qualifiers.interpolation.map(|own| format!("{own} "));
    let invariant = if qualifiers.invariant {
        "invariant "
    } else {
        ""
    };
    let centroid = if qualifiers.centroid { "centroid " } else { "" };
    format!("{invariant}{}{centroid}", interpolation.unwrap_or_default())
}

/// A type's name without its array lengths, which older versions take only after a variable's name.
fn base_name(ty: &Type) -> String {
    type_name(ty)
        .chars()
        .take_while(|&letter| letter != '[')
        .collect()
}

fn lengths(ty: &Type) -> String {
    type_name(ty).split_off(base_name(ty).len())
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

fn assign(body: &mut String, name: &str, ty: &Type, (value, word): (Value, &mut u32)) {
    if ty.as_vector().is_some() {
        _ = writeln!(body, "    {name} = {};", value(ty, *word));
        *word += ty.packed_size() / 4;
    } else if let Type::Struct(members) = ty {
        for field in &members.fields {
            assign(
                body,
                &format!("{name}.{}", field.name),
                &field.ty,
                (value, word),
            );
        }
    } else if let Some((element, length)) = ty.element().zip(ty.length()) {
        (0..length)
            .for_each(|index| assign(body, &format!("{name}[{index}]"), &element, (value, word)));
    }
}
