//! Subroutine uniforms, whose values are state of a context and not of a program.

use std::sync::{Arc, Weak};

use nir_core::Stage;
use sim_runtime::BufferRange;

use super::{Linked, stage_named};
use crate::error::{ensure, error};
use crate::{Context, Result};

/// What `glUniformSubroutinesuiv` has chosen for one stage.
#[derive(Default)]
pub(crate) struct SubroutineChoice {
    /// The choice lapses when the stage runs other code.
    linked: Weak<Linked>,
    functions: Vec<u32>,
}

/// For each subroutine location of a stage: its byte offset, and the functions that it may select.
fn slots(linked: &Linked, stage: Stage) -> Vec<Option<(u32, &[u32])>> {
    let mut slots = Vec::new();
    let uniforms = linked.resources().subroutine_uniforms.iter();
    for uniform in uniforms.filter(|uniform| uniform.stage == stage) {
        let member = &uniform.member;
        for element in 0..member.array_length.unwrap_or(1) {
            let location = (member.location.unwrap_or(0) + element) as usize;
            slots.resize(slots.len().max(location + 1), None);
            slots[location] = Some((member.offset + 4 * element, &uniform.compatible[..]));
        }
    }
    slots
}

impl Context {
    fn stage_in_use(&self, ty: u32) -> Result<(Stage, Arc<Linked>)> {
        let stage = stage_named(ty)?;
        let linked = self.stage_program(stage);
        Ok((
            stage,
            linked.ok_or_else(|| error!(INVALID_OPERATION, "no {stage} shader is in use"))?,
        ))
    }

    fn chosen_subroutines(&self, linked: &Linked, stage: Stage) -> Option<&[u32]> {
        let choice = &self.subroutines[stage as usize];
        std::ptr::eq(choice.linked.as_ptr(), linked).then_some(&choice.functions)
    }

    /// Writes this context's choices into a copy of a program's default uniform block.
    pub(crate) fn fill_subroutine_uniforms(&self, linked: &Linked, words: BufferRange) {
        for stage in linked.code.stages().iter().map(|code| code.stage()) {
            let Some(functions) = self.chosen_subroutines(linked, stage) else {
                continue;
            };
            for (slot, &function) in slots(linked, stage).into_iter().zip(functions) {
                if let Some((offset, _)) = slot {
                    words.store(offset, 32, function.into());
                }
            }
        }
    }

    /// `glUniformSubroutinesuiv`.
    pub fn set_subroutines(&mut self, ty: u32, functions: &[u32]) -> Result {
        let (stage, linked) = self.stage_in_use(ty)?;
        let slots = slots(&linked, stage);
        ensure!(
            functions.len() == slots.len(),
            INVALID_VALUE,
            "the stage has {} subroutine locations",
            slots.len()
        );
        let compatible = (slots.iter().zip(functions))
            .all(|(slot, function)| slot.is_none_or(|(_, allowed)| allowed.contains(function)));
        ensure!(
            compatible,
            INVALID_VALUE,
            "a subroutine does not have its uniform's type"
        );
        self.subroutines[stage as usize] = SubroutineChoice {
            linked: Arc::downgrade(&linked),
            functions: functions.to_vec(),
        };
        Ok(())
    }

    /// `glGetUniformSubroutineuiv`, for all locations.
    pub fn subroutines(&self, ty: u32) -> Result<Vec<u32>> {
        let (stage, linked) = self.stage_in_use(ty)?;
        let initial = |slot: Option<(u32, _)>| {
            slot.map_or(0, |(offset, _)| linked.words.all().load(offset, 32) as u32)
        };
        Ok(match self.chosen_subroutines(&linked, stage) {
            Some(functions) => functions.to_vec(),
            None => slots(&linked, stage).into_iter().map(initial).collect(),
        })
    }
}
