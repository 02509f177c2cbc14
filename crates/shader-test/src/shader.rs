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
}

#[derive(Clone, Debug)]
pub(crate) struct Spirv {
    /// `None` if the text is its assembly.
    module: Option<Arc<[u8]>>,
    entry: String,
    /// The number and the bits of each specialization constant.
    pub specializations: Vec<(u32, u64)>,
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
        }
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
            None => compiler.compile(self.stage, &self.source, &self.options),
        }
    }
}
