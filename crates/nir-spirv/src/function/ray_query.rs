//! The instructions of `SPV_KHR_ray_query`.

use nir_core::{RayField, RayQuery, Value};
use rspirv::spirv::Op;

use super::Translator;
use crate::error::{Result, bail};
use crate::read::Instruction;

/// The fields that an instruction reads.
fn fields(op: Op) -> Option<&'static [RayField]> {
    use RayField::*;
    Some(match op {
        Op::RayQueryGetRayTMinKHR => &[TMin],
        Op::RayQueryGetRayFlagsKHR => &[Flags],
        Op::RayQueryGetWorldRayOriginKHR => &[WorldOrigin],
        Op::RayQueryGetWorldRayDirectionKHR => &[WorldDirection],
        Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => &[Opaque],
        Op::RayQueryGetIntersectionTypeKHR => &[Kind],
        Op::RayQueryGetIntersectionTKHR => &[T],
        Op::RayQueryGetIntersectionInstanceCustomIndexKHR => &[CustomIndex],
        Op::RayQueryGetIntersectionInstanceIdKHR => &[Instance],
        Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => &[RecordOffset],
        Op::RayQueryGetIntersectionGeometryIndexKHR => &[Geometry],
        Op::RayQueryGetIntersectionPrimitiveIndexKHR => &[Primitive],
        Op::RayQueryGetIntersectionBarycentricsKHR => &[Barycentrics],
        Op::RayQueryGetIntersectionFrontFaceKHR => &[FrontFace],
        Op::RayQueryGetIntersectionObjectRayOriginKHR => &[ObjectOrigin],
        Op::RayQueryGetIntersectionObjectRayDirectionKHR => &[ObjectDirection],
        Op::RayQueryGetIntersectionObjectToWorldKHR => &RayField::OBJECT_TO_WORLD,
        Op::RayQueryGetIntersectionWorldToObjectKHR => &RayField::WORLD_TO_OBJECT,
        _ => return None,
    })
}

impl Translator<'_, '_> {
    /// Gives the vectors of the result. The validator checks the operands' shapes.
    pub(super) fn ray_query(&mut self, instruction: &Instruction) -> Result<Vec<Value>> {
        let query = self.deref(&self.pointer(instruction.id(0)?)?)?;
        let op = match instruction.op() {
            Op::RayQueryInitializeKHR => RayQuery::Initialize,
            Op::RayQueryProceedKHR => RayQuery::Proceed,
            Op::RayQueryTerminateKHR => RayQuery::Terminate,
            Op::RayQueryConfirmIntersectionKHR => RayQuery::Confirm,
            Op::RayQueryGenerateIntersectionKHR => RayQuery::Generate,
            op if let Some(fields) = fields(op) => {
                let which = instruction
                    .ids()
                    .nth(1)
                    .map(|id| self.module.constant_word(id));
                let committed = which.transpose()? == Some(1);
                let read = |&field| {
                    self.b
                        .ray_query(RayQuery::Read { field, committed }, &[query])
                };
                return Ok(fields.iter().map(read).collect());
            }
            _ => bail!("this instruction is not supported"),
        };
        let mut operands = vec![query];
        for id in instruction.ids().skip(1) {
            operands.push(self.whole(id)?);
        }
        Ok(vec![self.b.ray_query(op, &operands)])
    }
}
