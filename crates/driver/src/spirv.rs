//! SPIR-V as a source.

use nir_core::Stage;

use crate::{Compiler, Error, ShaderObject};

impl Compiler {
    /// Translates one entry point of a binary module, which is a whole stage. Each specialization
    /// is a constant's `SpecId` and its bits.
    pub fn compile_spirv(
        &self,
        stage: Stage,
        module: &[u8],
        entry: &str,
        specializations: &[(u32, u64)],
    ) -> Result<ShaderObject, Error> {
        let _mode = nir_core::FloatMode::standard();
        let way = (&self.options().profile.target, self.options().annotate);
        let (shader, annotations) =
            nir_spirv::translate_for(way, stage, module, entry, specializations)?;
        ShaderObject::from_annotated_ir(shader, annotations, nir_float_check::Dialect::Spirv)
    }
}
