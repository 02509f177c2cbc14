//! The float controls: execution modes for each width, and decorations of single instructions.

use nir_core::{Freedoms, ShaderInfo, Type};
use rspirv::dr::Operand;
use rspirv::spirv::{ExecutionMode, FPFastMathMode, FPRoundingMode};

use super::Module;
use crate::compute::{Controls, Data, float_sizes};
use crate::error::{Result, ensure};
use crate::read::{Id, Instruction};

/// The widths that each execution mode of the entry point names.
#[derive(Default)]
pub(crate) struct Modes {
    keep_subnormals: Vec<u8>,
    flush_subnormals: Vec<u8>,
    toward_zero: Vec<u8>,
    keep_specials: Vec<u8>,
    /// `FPFastMathDefault`: the ids of a type and of its flags.
    defaults: Vec<[Id; 2]>,
}

impl Modes {
    pub fn new(declarations: &[Instruction], entry: Id, info: &mut ShaderInfo) -> Result<Self> {
        let (mut modes, mut nearest) = (Self::default(), Vec::new());
        for instruction in declarations {
            let (mode, width) = match *instruction.operands() {
                [Operand::IdRef(own), ..] if own != entry => continue,
                [
                    _,
                    Operand::ExecutionMode(ExecutionMode::FPFastMathDefault),
                    Operand::IdRef(ty),
                    Operand::IdRef(flags),
                ] => {
                    modes.defaults.push([ty, flags]);
                    continue;
                }
                [
                    _,
                    Operand::ExecutionMode(mode),
                    Operand::LiteralBit32(width),
                ] => (mode, width),
                _ => continue,
            };
            let widths = match mode {
                ExecutionMode::DenormPreserve => &mut modes.keep_subnormals,
                ExecutionMode::DenormFlushToZero => &mut modes.flush_subnormals,
                ExecutionMode::RoundingModeRTZ => &mut modes.toward_zero,
                ExecutionMode::RoundingModeRTE => &mut nearest,
                ExecutionMode::SignedZeroInfNanPreserve => &mut modes.keep_specials,
                _ => continue,
            };
            ensure!(
                matches!(width, 16 | 32 | 64),
                "{mode:?} names the width {width}, which no float has"
            );
            widths.retain(|&own| own != width as u8);
            widths.push(width as u8);
        }
        let overlap = |a: &[u8], b: &[u8]| a.iter().any(|width| b.contains(width));
        ensure!(
            !overlap(&modes.keep_subnormals, &modes.flush_subnormals),
            "DenormPreserve and DenormFlushToZero name the same width"
        );
        ensure!(
            !overlap(&nearest, &modes.toward_zero),
            "RoundingModeRTE and RoundingModeRTZ name the same width"
        );
        ensure!(
            modes.defaults.len() <= 3,
            "FPFastMathDefault is given twice for one type"
        );
        info.keep_subnormals.clone_from(&modes.keep_subnormals);
        info.flush_subnormals.clone_from(&modes.flush_subnormals);
        Ok(modes)
    }
}

/// `rewrite` covers both reciprocals and other identities, so it needs both flags.
fn freedoms_of(flags: FPFastMathMode) -> Freedoms {
    let table = [
        (FPFastMathMode::FAST, Freedoms::all()),
        (FPFastMathMode::NOT_NAN, Freedoms::NAN),
        (FPFastMathMode::NOT_INF, Freedoms::INFINITY),
        (FPFastMathMode::NSZ, Freedoms::SIGNED_ZERO),
        (FPFastMathMode::ALLOW_CONTRACT, Freedoms::CONTRACT),
        (FPFastMathMode::ALLOW_REASSOC, Freedoms::REASSOCIATE),
        (
            FPFastMathMode::ALLOW_TRANSFORM | FPFastMathMode::ALLOW_RECIP,
            Freedoms::REWRITE,
        ),
    ];
    let granted = table
        .into_iter()
        .filter(|(needed, _)| flags.contains(*needed));
    granted.map(|(_, freedoms)| freedoms).collect()
}

impl Module<'_> {
    /// What the execution modes allow for floats of one width.
    fn default_freedoms(&self, size: u8) -> Result<Freedoms> {
        for &[ty, flags] in &self.modes.defaults {
            if float_sizes(self.value_type(ty)?).any(|own| own == size) {
                return Ok(freedoms_of(FPFastMathMode::from_bits_truncate(
                    self.constant_word(flags)?,
                )));
            }
        }
        Ok(match () {
            () if !self.modes.defaults.is_empty() => Freedoms::empty(),
            () if self.modes.keep_specials.contains(&size) => Freedoms::INEXACT,
            () => Freedoms::all(),
        })
    }

    /// The controls of a constant's instruction, for which no pass needs freedoms.
    pub(super) fn constant_controls(&self, id: Id, ty: &Type) -> Controls {
        let (modes, size) = (&self.modes, float_sizes(ty).next());
        let has = |widths: &[u8]| size.is_some_and(|size| widths.contains(&size));
        let default = if has(&modes.toward_zero) {
            FPRoundingMode::RTZ
        } else {
            FPRoundingMode::RTE
        };
        Controls {
            freedoms: Freedoms::empty(),
            rounding: self.annotations.of(id).rounding.unwrap_or(default),
            keeps_subnormals: has(&modes.keep_subnormals),
            flushes_subnormals: has(&modes.flush_subnormals),
            is_16_bit: false,
        }
    }

    /// The controls of the instruction with this result and type.
    pub fn controls(&self, id: Id, ty: &Type, operands: &[Data]) -> Result<Controls> {
        let (facts, mut controls) = (self.annotations.of(id), self.constant_controls(id, ty));
        let mut defaults = Freedoms::all();
        for size in operands
            .iter()
            .map(|own| &own.ty)
            .chain([ty])
            .flat_map(float_sizes)
        {
            defaults &= self.default_freedoms(size)?;
        }
        // Passes know only rounding to nearest.
        if !facts.no_contraction && controls.rounding == FPRoundingMode::RTE {
            controls.freedoms = facts.fast_math.map_or(defaults, freedoms_of);
        }
        controls.is_16_bit = facts.is_relaxed && self.target.mediump_is_16_bit;
        Ok(controls)
    }
}
