//! The loops that most passes are made of.

use crate::{Alu, Editor, Inst, IntoSource};

impl Editor<'_> {
    /// Visits, in program order, each instruction that is there now and has not been removed by
    /// its turn. The editor [stands in for](Editor::stand_in_for) the one being visited.
    pub fn for_each_inst(&mut self, mut visit: impl FnMut(&mut Self, Inst)) {
        let mut insts = Vec::with_capacity(self.inst_capacity());
        for block in self.blocks() {
            insts.extend(self.insts(block));
        }
        for inst in insts {
            if self.is_live(inst) {
                self.stand_in_for(inst);
                visit(self, inst);
            }
        }
    }

    /// Replaces each ALU instruction for which `lower` gives a value.
    pub fn replace_alu<S: IntoSource>(
        &mut self,
        mut lower: impl FnMut(&mut Self, &Alu) -> Option<S>,
    ) {
        self.for_each_inst(|editor, inst| {
            if let Some(alu) = editor.as_alu(inst)
                && let Some(replacement) = lower(editor, &alu)
            {
                editor.replace(inst, replacement);
            }
        });
    }
}
