//! What a program was made from, so that it can be compiled again for another GPU.

use std::collections::BTreeMap;

use driver::outline::Declared;
use driver::{Api, Compiler, GlslOptions, LinkOptions, ShaderObject, Source, Stage};
use serde::{Deserialize, Serialize};

/// The shaders of a program, and how they were linked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProgramSource {
    /// In the order in which they were linked.
    pub shaders: Vec<ShaderSource>,
    /// As in [`LinkOptions`].
    pub attribute_locations: BTreeMap<String, u32>,
    /// As in [`LinkOptions`].
    pub output_locations: BTreeMap<String, (u32, u32)>,
    /// As in [`LinkOptions`].
    pub kept_outputs: Vec<String>,
    /// As in [`LinkOptions`].
    pub separable: bool,
    /// As in [`LinkOptions`].
    #[serde(default)]
    pub descriptor_counts: Vec<((u32, u32), u32)>,
    /// As in [`LinkOptions`].
    #[serde(default)]
    pub subgroup_size: Option<u8>,
}

/// One shader of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ShaderSource {
    /// Its stage.
    pub stage: Stage,
    /// Its code.
    pub code: Code,
    /// The front end wrote it, not the user.
    pub is_generated: bool,
}

/// A shader as the client gave it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    /// GLSL.
    Glsl {
        /// The text.
        text: String,
        /// A text without `#version` is GLSL ES 1.00, not GLSL 1.10.
        is_es: bool,
    },
    /// SPIR-V.
    Spirv {
        /// The binary module.
        module: Vec<u8>,
        /// The entry point.
        entry: String,
        /// The number and the bits of each specialization constant.
        specializations: Vec<(u32, u64)>,
    },
    /// Vulkan's GLSL.
    VulkanGlsl {
        /// The text.
        text: String,
        /// The number and the bits of each specialization constant.
        specializations: Vec<(u32, u64)>,
    },
}

impl ShaderSource {
    /// Checks it. The lines of its GLSL count from `first_line` in a file called `name`.
    pub fn compile(
        &self,
        compiler: &Compiler,
        (name, first_line): (&str, u32),
    ) -> Result<ShaderObject, driver::Error> {
        match &self.code {
            Code::Spirv {
                module,
                entry,
                specializations,
            } => compiler.compile_spirv(self.stage, module, entry, specializations),
            _ => {
                let (mut source, options) = self.glsl(name);
                source.first_line = first_line;
                compiler.compile(self.stage, &source, &options)
            }
        }
    }

    /// What its GLSL declares, in a file called `name`.
    pub fn declarations(&self, name: &str) -> Vec<Declared> {
        let (source, options) = self.glsl(name);
        driver::declarations(self.stage, &source, &options)
    }

    /// The text is empty for SPIR-V.
    fn glsl(&self, name: &str) -> (Source, GlslOptions) {
        let mut options = GlslOptions::default();
        let text = match &self.code {
            Code::Glsl { text, is_es } => {
                options.api = if *is_es { Api::Es } else { Api::Compatibility };
                text
            }
            Code::VulkanGlsl {
                text,
                specializations,
            } => {
                (options.api, options.specializations) = (Api::Vulkan, specializations.clone());
                text
            }
            Code::Spirv { .. } => "",
        };
        (Source::new(name, text), options)
    }
}

impl ProgramSource {
    /// Shaders that were linked with these options.
    pub fn new(shaders: Vec<ShaderSource>, options: &LinkOptions) -> Self {
        Self {
            shaders,
            attribute_locations: options.attribute_locations.clone(),
            output_locations: options.output_locations.clone(),
            kept_outputs: options.kept_outputs.clone(),
            separable: options.separable,
            descriptor_counts: options.descriptor_counts.clone().into_iter().collect(),
            subgroup_size: options.subgroup_size,
        }
    }

    /// The options to link its shaders with.
    pub fn link_options(&self) -> LinkOptions {
        let mut options = LinkOptions::default();
        options.attribute_locations = self.attribute_locations.clone();
        options.output_locations = self.output_locations.clone();
        options.kept_outputs = self.kept_outputs.clone();
        options.separable = self.separable;
        options.descriptor_counts = self.descriptor_counts.iter().copied().collect();
        options.subgroup_size = self.subgroup_size;
        options
    }
}
