//! Replaces phis with registers.
//!
//! Each phi gets a register, which its predecessors write as they end and its block reads as it
//! begins. A source is an SSA value that no such store can change, so the stores of one edge need
//! no order. A block with two successors precedes only the starts of branches, which have no phis.

use nir_core::{Editor, Op};

/// Replaces every phi.
pub fn out_of_ssa(editor: &mut Editor) {
    editor.for_each_inst(|b, phi| {
        if b[phi].op != Op::Phi {
            return;
        }
        let register = b.register(b[phi].shape);
        for (block, value) in b.phi_sources(phi).collect::<Vec<_>>() {
            b.at(b.before_jump(block), |b| b.store_register(register, value));
        }
        let value = b.load_register(register);
        b.replace(phi, value);
    });
}
