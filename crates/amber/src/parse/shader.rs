//! `SHADER` and `VIRTUAL_FILE`.

use driver::{Source, Stage};

use super::{Kind, Parsed, Parser, Stop};
use crate::model::Shader;

const PASSTHROUGH: &str = "#version 450
layout(location = 0) in vec4 position;
void main() { gl_Position = position; }";

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Glsl,
    Assembly,
    Hexadecimal,
    Binary,
}

impl Parser<'_> {
    pub(super) fn virtual_file(&mut self) -> Parsed {
        let path = self.words.word("a path")?.trim_matches('"');
        let text = self.words.text()?;
        self.virtual_files.insert(path, text);
        Ok(())
    }

    /// A stage, or none for `multi`.
    pub(super) fn stage(&mut self) -> Parsed<Option<Stage>> {
        match self.words.word("a stage")? {
            "multi" => Ok(None),
            word @ ("geometry"
            | "tessellation_control"
            | "tessellation_evaluation"
            | "ray_generation"
            | "any_hit"
            | "closest_hit"
            | "miss"
            | "intersection"
            | "callable"
            | "mesh"
            | "task") => self.words.unsupported(format!("the stage `{word}`")),
            word => Stage::from_name(word).map_or_else(
                || self.words.invalid(format!("there is no stage `{word}`")),
                |stage| Ok(Some(stage)),
            ),
        }
    }

    pub(super) fn shader(&mut self) -> Parsed {
        let stage = self.stage()?;
        let name = self
            .declare(Kind::Shader, self.model.shaders.len())?
            .to_owned();
        let mut shader = Shader {
            name,
            stage,
            glsl: None,
            spirv: Vec::new(),
            is_generated: false,
        };
        match self.words.word("a language")? {
            "PASSTHROUGH" if stage == Some(Stage::Vertex) => {
                (shader.glsl, shader.is_generated) =
                    (Some(Source::new("passthrough", PASSTHROUGH)), true);
            }
            "GLSL" if stage.is_some() => self.code(Language::Glsl, &mut shader)?,
            "SPIRV-ASM" => self.code(Language::Assembly, &mut shader)?,
            "SPIRV-HEX" => self.code(Language::Hexadecimal, &mut shader)?,
            "SPIRV-BIN" => self.code(Language::Binary, &mut shader)?,
            word @ ("HLSL" | "OPENCL-C") => return self.words.unsupported(word),
            word => {
                return self
                    .words
                    .invalid(format!("this shader cannot be `{word}`"));
            }
        }
        self.model.shaders.push(shader);
        Ok(())
    }

    fn code(&mut self, language: Language, shader: &mut Shader) -> Parsed {
        // Every version of SPIR-V is taken.
        self.words
            .optional("TARGET_ENV", |words| words.word("an environment"))?;
        let text = if self.words.eat("FILE") {
            let (path, bytes) = self.file()?;
            if language == Language::Binary {
                shader.spirv = bytes;
                return Ok(());
            }
            Source::new(path, String::from_utf8_lossy(&bytes))
        } else if self.words.eat("VIRTUAL_FILE") {
            let find = |path: &str| self.virtual_files.get(path.trim_matches('"')).cloned();
            self.words.read("the path of a virtual file", find)?
        } else {
            self.words.text()?
        };
        match language {
            Language::Glsl => shader.glsl = Some(text),
            Language::Assembly => {
                shader.spirv = driver::assemble_spirv(&text).map_err(Stop::Invalid)?
            }
            Language::Hexadecimal => {
                let byte = |word: &str| u8::from_str_radix(word.trim_start_matches("0x"), 16).ok();
                let Some(bytes) = text.text.split_whitespace().map(byte).collect() else {
                    return self.words.invalid("`SPIRV-HEX` takes bytes in hexadecimal");
                };
                shader.spirv = bytes;
            }
            Language::Binary => return self.words.invalid("`SPIRV-BIN` needs a `FILE`"),
        }
        Ok(())
    }
}
