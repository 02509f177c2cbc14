//! One shader of a test.

use std::borrow::Cow;
use std::sync::Arc;

use driver::{Compiler, Diagnostic, GlslOptions, ShaderObject, Source, Stage};

/// One shader section, or a shader in a file of its own.
#[derive(Clone, Debug)]
pub struct ShaderSource {
    /// Its stage.
    pub stage: Stage,
    /// Its text, whose lines count in the file. It is empty for a binary module.
    pub source: Source,
    /// How its GLSL is read.
    pub options: GlslOptions,
    pub(crate) spirv: Option<Spirv>,
    pub(crate) is_ir: bool,
}

/// The number and the bits of each specialization constant.
type Specializations = Vec<(u32, u64)>;

#[derive(Clone, Debug)]
pub(crate) struct Spirv {
    /// `None` if the text is its assembly.
    module: Option<Arc<[u8]>>,
    entry: String,
    pub specializations: Specializations,
}

impl Default for Spirv {
    fn default() -> Self {
        Self {
            module: None,
            entry: "main".to_owned(),
            specializations: Vec::new(),
        }
    }
}

impl ShaderSource {
    /// A shader in GLSL.
    pub fn glsl(stage: Stage, source: Source, options: GlslOptions) -> Self {
        Self {
            stage,
            source,
            options,
            spirv: None,
            is_ir: false,
        }
    }

    /// A shader in the text form of the IR.
    pub fn ir(stage: Stage, source: Source) -> Self {
        Self {
            is_ir: true,
            ..Self::glsl(stage, source, GlslOptions::default())
        }
    }

    /// Whether its text is IR.
    pub fn is_ir(&self) -> bool {
        self.is_ir
    }

    /// For SPIR-V, its assembly with `main` as the entry point, and its specialization constants.
    pub fn spirv_assembly(&self) -> Result<Option<(String, Specializations)>, Diagnostic> {
        let Some(spirv) = &self.spirv else {
            return Ok(None);
        };
        let rename = |line: &str| match line.starts_with("OpEntryPoint") {
            true => line.replace(&format!("{:?}", spirv.entry), "\"main\""),
            false => line.to_owned(),
        };
        let text = driver::disassemble_spirv(&self.module(spirv)?)?;
        let lines: Vec<String> = text.lines().map(rename).collect();
        Ok(Some((lines.join("\n"), spirv.specializations.clone())))
    }

    /// An entry point of a binary module, with the bits of its specialization constants.
    pub fn spirv(
        stage: Stage,
        name: &str,
        module: Vec<u8>,
        entry: &str,
        specializations: Vec<(u32, u64)>,
    ) -> Self {
        let (module, entry) = (Some(module.into()), entry.to_owned());
        Self {
            spirv: Some(Spirv {
                module,
                entry,
                specializations,
            }),
            ..Self::glsl(stage, Source::new(name, ""), GlslOptions::default())
        }
    }

    /// Whether it is SPIR-V, as assembly or as a binary module.
    pub fn is_spirv(&self) -> bool {
        self.spirv.is_some()
    }

    fn module<'a>(&self, spirv: &'a Spirv) -> Result<Cow<'a, [u8]>, Diagnostic> {
        match &spirv.module {
            Some(module) => Ok(Cow::Borrowed(module)),
            None => driver::assemble_spirv(&self.source).map(Cow::Owned),
        }
    }

    /// For SPIR-V, the files that its positions count in: those that its debug lines name.
    pub fn debug_files(&self) -> Option<Vec<Source>> {
        let module = self.module(self.spirv.as_ref()?);
        Some(
            module
                .and_then(|module| driver::spirv_debug_files(&module))
                .unwrap_or_default(),
        )
    }

    /// Checks it, ready to be linked.
    pub fn compile(&self, compiler: &Compiler) -> Result<ShaderObject, driver::Error> {
        match &self.spirv {
            Some(spirv) => compiler.compile_spirv(
                self.stage,
                &self.module(spirv)?,
                &spirv.entry,
                &spirv.specializations,
            ),
            None if self.is_ir => match driver::Shader::parse(&self.source)? {
                shader if shader.stage == self.stage => ShaderObject::from_ir(shader),
                shader => Err(self
                    .source
                    .error_at(0, format!("this is a {} shader", shader.stage))
                    .into()),
            },
            None => compiler.compile(self.stage, &self.source, &self.options),
        }
    }
}
