//! The shaders of a capture as one long listing.
//!
//! Each distinct shader is compiled as if it began at a line of its own, so the position of an
//! instruction alone tells which shader it is from. Programs that share a text share its lines.

use std::collections::HashMap;

use sim_device::{Code, ShaderSource};

/// The lines below this are left to SPIR-V, whose positions count in files of its own.
const FIRST_LINE: u32 = 1 << 24;

/// The lines that an edit may add to a shader.
const SPARE_LINES: u32 = 16;

/// One distinct shader of a capture.
#[derive(Clone, Debug)]
pub struct Shader {
    /// Such as `program 3 (fragment)`. No two have the same.
    pub name: String,
    /// What it is compiled from.
    pub source: ShaderSource,
    pub(crate) first_line: u32,
    lines: u32,
}

impl Shader {
    /// Its GLSL, or nothing.
    pub fn text(&self) -> &str {
        match &self.source.code {
            Code::Glsl { text, .. } | Code::VulkanGlsl { text, .. } => text,
            Code::Spirv { .. } => "",
        }
    }

    /// The line of its own text that a line of the listing is, if it is one of those.
    pub fn own_line(&self, line: u32) -> Option<u32> {
        match self.source.code {
            Code::Glsl { .. } | Code::VulkanGlsl { .. } => (line.checked_sub(self.first_line))
                .filter(|&index| index < self.lines)
                .map(|index| index + 1),
            Code::Spirv { .. } => Some(line).filter(|&line| line < FIRST_LINE),
        }
    }
}

#[derive(Default)]
pub(crate) struct Listing {
    pub shaders: Vec<Shader>,
    indices: HashMap<ShaderSource, usize>,
    /// How often each name has been taken.
    names: HashMap<String, u32>,
}

impl Listing {
    /// The index of a shader, which is added unless it is there.
    pub fn add(&mut self, source: &ShaderSource, program: &str) -> usize {
        if let Some(&index) = self.indices.get(source) {
            return index;
        }
        let name = format!("{program} ({})", source.stage).replace(char::is_control, " ");
        let count = self.names.entry(name.clone()).or_default();
        *count += 1;
        let mut shader = Shader {
            name: match *count {
                1 => name,
                count => format!("{name} #{count}"),
            },
            source: source.clone(),
            first_line: (self.shaders.last())
                .map_or(FIRST_LINE, |last| last.first_line + last.lines),
            lines: 0,
        };
        shader.lines = shader.text().matches(['\n', '\r']).count() as u32 + SPARE_LINES;
        self.shaders.push(shader);
        self.indices.insert(source.clone(), self.shaders.len() - 1);
        self.shaders.len() - 1
    }
}
