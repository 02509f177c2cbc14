//! Shader objects.

use driver::{GlslOptions, ShaderObject};
use nir_core::{Source, Stage};
use sim_device::{Code, ShaderSource};

use super::{Entry, STAGES, reported_length, stage_named};
use crate::error::{bad_enum, ensure, error};
use crate::gl::*;
use crate::objects::{Handle, enumerant};
use crate::{Api, Context, Result};

pub(super) struct Shader {
    pub stage: Stage,
    source: String,
    spirv: Option<Vec<u8>>,
    /// With what it was made from.
    pub compiled: Option<(ShaderObject, ShaderSource)>,
    log: String,
}

impl Shader {
    fn finish(&mut self, result: std::result::Result<ShaderObject, driver::Error>, code: Code) {
        self.log = match &result {
            Ok(object) => object
                .warnings()
                .iter()
                .map(|warning| format!("{warning}\n"))
                .collect(),
            Err(error) => super::link::log_of(error),
        };
        let source = ShaderSource {
            stage: self.stage,
            code,
            is_generated: false,
        };
        self.compiled = result.ok().map(|object| (object, source));
    }
}

impl Context {
    /// `glCreateShader`.
    pub fn create_shader(&mut self, ty: u32) -> Result<u32> {
        let shader = Shader {
            stage: stage_named(ty)?,
            source: String::new(),
            spirv: None,
            compiled: None,
            log: String::new(),
        };
        Ok(self
            .shared
            .programs
            .insert(|name| Entry::Shader(Handle::new(name, shader))))
    }

    /// `glShaderSource`, with the strings joined.
    pub fn set_shader_source(&mut self, name: u32, source: String) -> Result {
        let shader = self.shared.programs.shader(name)?;
        let mut shader = shader.lock();
        (shader.source, shader.spirv) = (source, None);
        Ok(())
    }

    /// `glGetShaderSource`.
    pub fn shader_source(&self, name: u32) -> Result<String> {
        Ok(self.shared.programs.shader(name)?.lock().source.clone())
    }

    /// `glCompileShader`.
    pub fn compile_shader(&mut self, name: u32) -> Result {
        let shader = self.shared.programs.shader(name)?;
        let mut shader = shader.lock();
        ensure!(
            shader.spirv.is_none(),
            INVALID_OPERATION,
            "shader {name} holds SPIR-V"
        );
        let source = Source::new(
            format!("{} shader {name}", shader.stage.title()),
            shader.source.clone(),
        );
        let mut options = GlslOptions::default();
        options.api = self.api;
        let result = self.compiler().compile(shader.stage, &source, &options);
        let (text, is_es) = (source.text, self.api == Api::Es);
        shader.finish(result, Code::Glsl { text, is_es });
        Ok(())
    }

    /// `glShaderBinary`, for SPIR-V.
    pub fn set_shader_binary(&mut self, name: u32, binary: &[u8]) -> Result {
        let shader = self.shared.programs.shader(name)?;
        let mut shader = shader.lock();
        (shader.spirv, shader.compiled) = (Some(binary.to_vec()), None);
        Ok(())
    }

    /// `glSpecializeShader`, with the number and the bits of each constant.
    pub fn specialize_shader(
        &mut self,
        name: u32,
        entry: &str,
        constants: &[(u32, u64)],
    ) -> Result {
        let shader = self.shared.programs.shader(name)?;
        let mut shader = shader.lock();
        let binary =
            (shader.spirv.as_ref().filter(|_| shader.compiled.is_none())).ok_or_else(|| {
                error!(
                    INVALID_OPERATION,
                    "shader {name} holds no SPIR-V to specialize"
                )
            })?;
        let result = self
            .compiler()
            .compile_spirv(shader.stage, binary, entry, constants);
        let code = Code::Spirv {
            module: binary.clone(),
            entry: entry.to_owned(),
            specializations: constants.to_vec(),
        };
        shader.finish(result, code);
        Ok(())
    }

    /// `glGetShaderInfoLog`.
    pub fn shader_log(&self, name: u32) -> Result<String> {
        Ok(self.shared.programs.shader(name)?.lock().log.clone())
    }

    /// `glGetShaderiv`.
    pub fn shader_parameter(&self, shader: u32, name: u32) -> Result<u32> {
        let deleted = self.shared.programs.is_deleted(shader);
        let shader = self.shared.programs.shader(shader)?;
        let shader = shader.lock();
        Ok(match name {
            SHADER_TYPE => enumerant(&STAGES, shader.stage),
            DELETE_STATUS => deleted.into(),
            COMPILE_STATUS => shader.compiled.is_some().into(),
            SPIR_V_BINARY => shader.spirv.is_some().into(),
            INFO_LOG_LENGTH => reported_length(&shader.log),
            SHADER_SOURCE_LENGTH => reported_length(&shader.source),
            _ => return Err(bad_enum("a shader parameter", name)),
        })
    }
}
