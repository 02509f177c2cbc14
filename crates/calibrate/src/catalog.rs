//! Builds the probes from the lists in this crate's `probes` folder.
//!
//! An entry is a line `NAME | FIELDS | OPTIONS`, and then indented statements that set `o`.
//! `probes/inputs.glsl` declares what they may read.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{Output, Probe, Texture};

const LISTS: [&str; 2] = [
    include_str!("../probes/fits.txt"),
    include_str!("../probes/checks.txt"),
];
const INPUTS: &str = include_str!("../probes/inputs.glsl");
const TRIANGLES: &str = include_str!("../probes/triangles.vert");
const FULL_SCREEN: &str = "void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}";

const SIZE: u8 = 32;

/// Every probe: first those that fields are fitted to, in the order of fitting, and then the checks.
pub fn probes() -> Vec<Probe> {
    let mut entries: Vec<(&str, String)> = Vec::new();
    let lines = LISTS.iter().flat_map(|list| list.lines());
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with("//")) {
        match entries.last_mut() {
            Some((_, body)) if line.starts_with(' ') => body.extend([line, "\n"]),
            _ => entries.push((line, String::new())),
        }
    }
    let probe = |(heading, body): (&str, String)| {
        let mut parts = heading.split('|').map(str::trim);
        let [name, fits, options] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        let options: Vec<&str> = options.split_whitespace().collect();
        build(
            name,
            fits.split_whitespace().map(str::to_owned).collect(),
            &options,
            &body,
        )
    };
    entries.into_iter().map(probe).collect()
}

fn build(name: &str, fits: Vec<String>, options: &[&str], body: &str) -> Probe {
    let (mut output, mut version, mut qualifier) = (Output::Floats, "300 es", "invariant ");
    let (mut vertex, mut varyings, mut texture) = (Some(FULL_SCREEN), "highp", None);
    // Each probe has inputs of its own.
    let seed = crc32fast::hash(body.as_bytes());
    for &option in options {
        match option {
            "free" => qualifier = "",
            "400" => version = "400",
            "compute" => (version, vertex) = ("310 es", None),
            "integers" => output = Output::Integers,
            "bytes" => output = Output::Bytes,
            "blended" => output = Output::Blended,
            "triangles" => vertex = Some(TRIANGLES),
            "mediump" => varyings = "mediump",
            "repeat" => texture = Some(noise(seed, [32, 16], glow::REPEAT, false)),
            "mipmaps" => texture = Some(noise(seed, [32, 32], glow::REPEAT, true)),
            "odd-size" => texture = Some(noise(seed, [21, 13], glow::REPEAT, false)),
            "clamp" => texture = Some(noise(seed, [21, 16], glow::CLAMP_TO_EDGE, false)),
            "mirror" => texture = Some(noise(seed, [16, 16], glow::MIRRORED_REPEAT, false)),
            _ => panic!("the probe `{name}` has the unknown option `{option}`"),
        }
    }
    let header = format!(
        "#version {version}\nprecision highp float;\nprecision highp int;\nconst uint SEED = {seed}u;\n"
    );
    let (own, stored, result) = match output {
        Output::Floats => ("vec4", "uvec4", "floatBitsToUint(o)"),
        Output::Integers => ("ivec4", "uvec4", "uvec4(o)"),
        Output::Bytes | Output::Blended => ("vec4", "vec4", "o"),
    };
    let (interface, pixel, place) = match vertex {
        Some(_) => (
            format!("{qualifier}out {stored} result;"),
            "gl_FragCoord",
            "result".to_owned(),
        ),
        None => (
            format!(
                "layout(local_size_x = 1) in;\nlayout(std430, binding = 0) buffer Frame {{ {stored} frame[]; }};"
            ),
            "gl_WorkGroupID",
            format!("frame[pixel.y * {SIZE}u + pixel.x]"),
        ),
    };
    let has_triangles = vertex == Some(TRIANGLES);
    let varying = |way| match has_triangles {
        true => format!("{way} {varyings} vec4 v;\nflat {way} {varyings} vec4 f;\n"),
        false => String::new(),
    };
    let (functions, values) = INPUTS
        .split_once("// In main:\n")
        .expect("it has both parts");
    Probe {
        name: name.to_owned(),
        fits,
        vertex: vertex.map(|main| format!("{header}{}{functions}{main}", varying("out"))),
        shader: format!(
            "{header}{}{interface}\n{functions}void main() {{\nuvec2 pixel = uvec2({pixel}.xy);\n{values}{own} o;\n{body}{place} = {result};\n}}\n",
            varying("in")
        ),
        vertices: if has_triangles { 24 } else { 3 },
        size: SIZE,
        output,
        texture,
    }
}

fn noise(seed: u32, size: [u8; 2], wrap: u32, mipmaps: bool) -> Texture {
    let mut texels = vec![0; usize::from(size[0]) * usize::from(size[1]) * 4];
    SmallRng::seed_from_u64(seed.into()).fill(&mut texels[..]);
    Texture {
        size,
        texels,
        mipmaps,
        wrap,
    }
}
