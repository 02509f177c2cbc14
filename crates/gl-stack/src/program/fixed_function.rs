//! Writes shaders for the stages that a compatibility context's program leaves out.

use std::collections::BTreeMap;
use std::sync::Arc;

use driver::LinkOptions;
use nir_core::{Base, Dimension, Stage, TextureKind};
use nir_link::FragmentInterface;
use sim_device::{Code, ProgramSource, ShaderSource};

use super::{Capture, Linked};
use crate::error::{ensure, error};
use crate::gl::*;
use crate::{Context, Result, limits};

/// The stages made so far, by their source.
#[derive(Default)]
pub(crate) struct FixedFunction(BTreeMap<String, Arc<Linked>>);

/// Each target that a unit can enable, the strongest first, with its sampler type and its lookup.
const LOOKUPS: [(u32, Dimension, &str, &str, &str); 5] = [
    (
        TEXTURE_CUBE_MAP,
        Dimension::Cube,
        "samplerCube",
        "texture",
        ".stp",
    ),
    (TEXTURE_3D, Dimension::D3, "sampler3D", "textureProj", ""),
    (
        TEXTURE_RECTANGLE,
        Dimension::Rect,
        "sampler2DRect",
        "textureProj",
        "",
    ),
    (TEXTURE_2D, Dimension::D2, "sampler2D", "textureProj", ""),
    (TEXTURE_1D, Dimension::D1, "sampler1D", "textureProj", ""),
];

impl Context {
    /// Transforms vertices, and hands on what a fragment stage reads.
    pub(crate) fn fixed_vertex_stage(
        &mut self,
        fragment: Option<&FragmentInterface>,
    ) -> Result<Arc<Linked>> {
        ensure!(
            !self.state.is_on(LIGHTING),
            INVALID_OPERATION,
            "fixed-function lighting is not implemented"
        );
        let mut body = "gl_Position = ftransform();\n".to_owned();
        if (CLIP_DISTANCE0..=CLIP_DISTANCE7).any(|plane| self.state.is_on(plane)) {
            body += "gl_ClipVertex = gl_ModelViewMatrix * gl_Vertex;\n";
        }
        for input in fragment.iter().flat_map(|fragment| &fragment.inputs) {
            match input.name.as_str() {
                "gl_Color" => body += "gl_FrontColor = gl_BackColor = gl_Color;\n",
                "gl_SecondaryColor" => {
                    body += "gl_FrontSecondaryColor = gl_BackSecondaryColor = gl_SecondaryColor;\n"
                }
                "gl_FogFragCoord" => {
                    body += "gl_FogFragCoord = abs((gl_ModelViewMatrix * gl_Vertex).z);\n"
                }
                "gl_TexCoord" => {
                    for set in 0..input.ty.length().unwrap_or(0) {
                        body += &format!(
                            "gl_TexCoord[{set}] = gl_TextureMatrix[{set}] * gl_MultiTexCoord{set};\n"
                        );
                    }
                }
                _ => {}
            }
        }
        self.fixed_stage(Stage::Vertex, format!("void main() {{\n{body}}}\n"))
    }

    /// The base format of a unit's texture. An incomplete one has none, and disables the unit.
    fn base_format(&self, unit: u32, target: u32, dimension: Dimension) -> Option<u32> {
        let kind = TextureKind {
            dimension,
            array: false,
            shadow: false,
            texel: Base::Float,
        };
        let is_complete = self.is_texture_complete(kind, unit);
        let texture = self.textures.at(unit, target).lock();
        let level = texture.level(texture.effective_parameters(self.api, false).base_level)?;
        is_complete.then_some(level.format.base)
    }

    /// Modulates or replaces the colour by each enabled texture, in the channels that it has.
    pub(crate) fn fixed_fragment_stage(&mut self) -> Result<Arc<Linked>> {
        ensure!(
            !self.state.is_on(FOG),
            INVALID_OPERATION,
            "fixed-function fog is not implemented"
        );
        let (mut declarations, mut steps) = (String::new(), String::new());
        for unit in 0..limits::MAX_TEXTURE_COORDS {
            let enabled = LOOKUPS
                .iter()
                .find(|lookup| self.state.is_on(lookup.0 | unit << 16));
            if let Some(&(target, dimension, sampler, lookup, swizzle)) = enabled
                && let Some(base) = self.base_format(unit, target, dimension)
            {
                declarations +=
                    &format!("layout(binding = {unit}) uniform {sampler} unit{unit};\n");
                let channels = match base {
                    ALPHA => "a",
                    RED | RG | RGB | LUMINANCE => "rgb",
                    _ => "rgba",
                };
                let operator = if self.legacy.replacing_units.contains(&unit) {
                    "="
                } else {
                    "*="
                };
                let texel = format!("{lookup}(unit{unit}, gl_TexCoord[{unit}]{swizzle})");
                steps += &format!("color.{channels} {operator} {texel}.{channels};\n");
            }
        }
        self.fixed_stage(
            Stage::Fragment,
            format!("{declarations}void main() {{\nvec4 color = gl_Color;\n{steps}gl_FragColor = color;\n}}\n"),
        )
    }

    fn fixed_stage(&mut self, stage: Stage, text: String) -> Result<Arc<Linked>> {
        if let Some(linked) = self.fixed_function.0.get(&text) {
            return Ok(linked.clone());
        }
        let source = ShaderSource {
            stage,
            code: Code::Glsl {
                text: format!("#version 420 compatibility\n{text}"),
                is_es: false,
            },
            is_generated: true,
        };
        let (name, options) = (
            format!("the fixed-function {stage} stage"),
            LinkOptions::default(),
        );
        let code = (source.compile(self.compiler(), (&name, 1)))
            .and_then(|object| self.compiler().link(&[&object], &options))
            .map_err(|cause| error!(INVALID_OPERATION, "{cause}"))?;
        let made = (
            Arc::new(code),
            Some(ProgramSource::new(vec![source], &options)),
        );
        let linked = Linked::new(self.device(), made, &name, Capture::default());
        Ok(self.fixed_function.0.entry(text).or_insert(linked).clone())
    }
}
