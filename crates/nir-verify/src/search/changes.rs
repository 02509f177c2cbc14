//! Finds the instructions that only one of two shaders has.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::HashMap;
use nir_core::{Inst, Op, Shader};

/// How an instruction relates to the other shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    None,
    /// The other shader has fewer like it, and has what it reads, apart from constants.
    Root,
    /// It comes shortly after a root.
    Consequence,
}

/// For each instruction, a hash of it and of three generations of its operands.
fn signatures(shader: &Shader) -> Vec<u64> {
    let function = shader.entry();
    let mut hashes = vec![0; function.inst_capacity()];
    for _ in 0..4 {
        let earlier = hashes.clone();
        for inst in function.all_insts() {
            let mut hasher = DefaultHasher::new();
            match function[inst].op {
                Op::Const(_) => function.constant(inst).hash(&mut hasher),
                Op::DerefVariable(variable) => shader.variables[variable].name.hash(&mut hasher),
                op => op.hash(&mut hasher),
            }
            for source in function
                .operands(inst)
                .map(|operand| function.source(operand))
            {
                (earlier[source.value.as_u32() as usize], source.components()).hash(&mut hasher);
            }
            hashes[inst.as_u32() as usize] = hasher.finish();
        }
    }
    hashes
}

/// For each shader, the change of each instruction by its number.
pub fn changes(shaders: [&Shader; 2]) -> [Vec<Change>; 2] {
    let hashes = shaders.map(signatures);
    let mut surplus = HashMap::<u64, i64>::new();
    for (hashes, step) in hashes.iter().zip([1, -1]) {
        (hashes.iter()).for_each(|&hash| *surplus.entry(hash).or_default() += step);
    }
    [0, 1].map(|side| {
        let (function, hashes) = (shaders[side].entry(), &hashes[side]);
        let is_changed = |inst: Inst| surplus[&hashes[inst.as_u32() as usize]] * [1, -1][side] > 0;
        let is_changed_code = |inst| function.constant(inst).is_none() && is_changed(inst);
        let mut changes = vec![Change::None; hashes.len()];
        for inst in function.all_insts().filter(|&inst| is_changed_code(inst)) {
            changes[inst.as_u32() as usize] = match function.arguments(inst).any(is_changed_code) {
                true => Change::Consequence,
                false => Change::Root,
            };
        }
        changes
    })
}
