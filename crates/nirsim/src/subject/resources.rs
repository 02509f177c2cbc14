//! The commands that give a bare shader its uniforms, buffers and textures.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, ensure};
use nir_core::{Base, Dimension, Scalar, Type};
use nir_link::{Member, Opaque, Resources, split_subscript, type_name};

/// An array of no fixed length gets an element for each invocation, and at least this many.
const MIN_ELEMENTS: u64 = 64;

pub fn commands(
    resources: &Resources,
    uniforms: &[String],
    invocations: u64,
) -> anyhow::Result<String> {
    let mut script = String::new();
    for block in &resources.storage_blocks {
        let strides = resources.buffer_variables[block.members.clone()]
            .iter()
            .map(open_stride);
        let stride = u64::from(strides.max().unwrap_or(0));
        let more = stride.saturating_mul(invocations.max(MIN_ELEMENTS) - 1);
        _ = writeln!(
            script,
            "ssbo {} {}",
            block.binding,
            more.saturating_add(block.size.into())
        );
    }
    for block in &resources.counter_buffers {
        _ = writeln!(
            script,
            "atomic counter buffer {} {}",
            block.binding,
            block.size / 4
        );
    }
    let mut units = BTreeSet::new();
    for image in resources
        .images
        .iter()
        .filter(|image| units.insert(image.unit))
    {
        let unit = image.unit;
        _ = writeln!(
            script,
            "texture rgbw {unit} (256, 256) GL_RGBA32F\nimage texture {unit} GL_RGBA32F"
        );
    }
    script.extend(
        resources
            .samplers
            .iter()
            .filter_map(texture)
            .collect::<BTreeSet<_>>(),
    );
    for setting in uniforms {
        set_uniform(&mut script, resources, setting)
            .with_context(|| format!("--uniform {setting}"))?;
    }
    Ok(script)
}

/// The stride of the array of no fixed length that a buffer variable is or lies in, or 0.
fn open_stride(member: &Member) -> u32 {
    match (member.array_length, member.top_level_array) {
        (_, (0, stride)) if stride > 0 => stride,
        (Some(0), _) => member.array_stride,
        _ => 0,
    }
}

/// Red, green, blue and white quarters for the kinds of sampler that a test has them for.
fn texture(&Opaque { kind, unit, .. }: &Opaque) -> Option<String> {
    let command = match (kind.dimension, kind.array, kind.shadow, kind.texel) {
        (Dimension::D2, false, false, Base::Float) => format!("rgbw {unit} (64, 64)"),
        (Dimension::D2, true, false, Base::Float) => format!("rgbw 2DArray {unit} (64, 64, 4)"),
        (Dimension::D2, false, true, _) => format!("shadow2D {unit} (64, 64)"),
        (Dimension::D1, false, false, Base::Float) => format!("rgbw 1D {unit}"),
        (Dimension::D3, false, false, Base::Float) => format!("rgbw 3D {unit}"),
        _ => return None,
    };
    Some(format!("texture {command}\n"))
}

/// One number fills a vector, and a long list goes on into the next elements of an array.
fn set_uniform(script: &mut String, resources: &Resources, setting: &str) -> anyhow::Result<()> {
    let (name, values) = setting.split_once('=').context("expected NAME=VALUE")?;
    let name = name.trim();
    let (index, first) = resources.find_uniform(name).with_context(|| {
        let names: Vec<&str> = resources
            .uniforms
            .iter()
            .map(|member| &*member.name)
            .collect();
        match names.join(", ").as_str() {
            "" => "the shader uses no uniform".to_owned(),
            names => format!("the shader uses no uniform `{name}`; it uses {names}"),
        }
    })?;
    let member = &resources.uniforms[index];
    let (ty, base) = match &member.ty {
        Type::Vector(scalar, count) if scalar.base == Base::Bool => {
            (Type::Vector(Scalar::I32, *count), Base::Bool)
        }
        Type::Vector(scalar, _) => (member.ty.clone(), scalar.base),
        Type::Matrix(_) => (member.ty.clone(), Base::Float),
        _ => (Type::Vector(Scalar::I32, 1), Base::Int),
    };
    // A constructor's name, as in `vec2(1, 2)`, says nothing new.
    let values = values.split_once('(').map_or(values, |(_, inside)| inside);
    let words = values
        .split([',', ' ', ')'])
        .filter(|word| !word.is_empty());
    let mut numbers: Vec<String> = words
        .map(|word| number(word, base))
        .collect::<Result<_, _>>()?;
    let count = ty.scalar_count() as usize;
    if numbers.len() == 1 && ty.as_vector().is_some() {
        numbers = vec![numbers[0].clone(); count];
    }
    let room = (member.array_length.unwrap_or(1).saturating_sub(first)) as usize;
    ensure!(
        !numbers.is_empty() && numbers.len().is_multiple_of(count) && numbers.len() <= room * count,
        "`{name}` is {}a {}, and {} numbers do not fit it",
        if room > 1 {
            "an array, each element "
        } else {
            ""
        },
        type_name(&member.ty),
        numbers.len()
    );
    let stem = split_subscript(name)
        .filter(|_| member.array_length.is_some())
        .map_or(name, |(stem, _)| stem);
    for (element, numbers) in (first..).zip(numbers.chunks(count)) {
        let subscript = member
            .array_length
            .map(|_| format!("[{element}]"))
            .unwrap_or_default();
        _ = writeln!(
            script,
            "uniform {} {stem}{subscript} {}",
            type_name(&ty),
            numbers.join(" ")
        );
    }
    Ok(())
}

/// A value as a test writes it. A float may be given as its bits, in hexadecimal.
fn number(word: &str, base: Base) -> anyhow::Result<String> {
    let is_bits = word
        .strip_prefix("0x")
        .is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok());
    let (text, kind) = match base {
        _ if is_bits => (Some(word), ""),
        Base::Bool if word == "true" => (Some("1"), ""),
        Base::Bool if word == "false" => (Some("0"), ""),
        Base::Float => {
            let spellings = [word, word.trim_end_matches(['f', 'F'])];
            (
                spellings
                    .into_iter()
                    .find(|text| text.parse::<f64>().is_ok()),
                "a number",
            )
        }
        Base::Uint => (
            Some(word.trim_end_matches(['u', 'U'])).filter(|text| text.parse::<u32>().is_ok()),
            "an unsigned integer",
        ),
        _ => (word.parse::<i32>().is_ok().then_some(word), "an integer"),
    };
    Ok(text
        .with_context(|| format!("`{word}` is not {kind}"))?
        .to_owned())
}
