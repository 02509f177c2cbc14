//! The commands that make a bare shader's storage and counter buffers.

use std::fmt::Write;

use nir_core::{Base, Intrinsic, Op, Space, Type};
use nir_link::{Block, DescriptorUse, Member};

use super::invent::{Inventor, seed_of};
use super::script::Script;

/// An array of no fixed length gets an element for each invocation, and at least this many.
const MIN_ELEMENTS: u64 = 64;

/// The stride of the array of no fixed length that a buffer variable is or lies in, or 0.
fn open_stride(member: &Member) -> u32 {
    match (member.array_length, member.top_level_array) {
        (_, (0, stride)) if stride > 0 => stride,
        (Some(0), _) => member.array_stride,
        _ => 0,
    }
}

impl Script<'_> {
    pub fn add_buffers(&mut self) {
        let (resources, elements) = (self.resources(), self.invocations().max(MIN_ELEMENTS));
        for block in &resources.storage_blocks {
            let scene = DescriptorUse::AccelerationStructure(block.slot);
            if resources.descriptors.iter().any(|(_, used)| *used == scene) {
                self.add_scene(block);
                continue;
            }
            let members = &resources.buffer_variables[block.members.clone()];
            let stride = u64::from(members.iter().map(open_stride).max().unwrap_or(0));
            let size = stride
                .saturating_mul(elements - 1)
                .saturating_add(block.size.into());
            _ = writeln!(self.commands, "ssbo {} {size}", block.binding);
            if let Some(seed) = self.bare.seed.filter(|_| self.is_loaded(block)) {
                members
                    .iter()
                    .for_each(|member| self.fill(block, member, elements, seed));
                let name = if block.name.is_empty() {
                    format!("ssbo {}", block.binding)
                } else {
                    block.name.clone()
                };
                self.note(
                    &name,
                    format_args!("{size} bytes of small positive numbers"),
                );
            }
        }
        for Block { binding, size, .. } in &resources.counter_buffers {
            _ = writeln!(
                self.commands,
                "atomic counter buffer {binding} {}",
                size / 4
            );
        }
    }

    /// A buffer that is only written, or only counted in with atomics, starts at zero.
    fn is_loaded(&self, block: &Block) -> bool {
        self.program.stages().iter().any(|stage| {
            let function = stage.ir().entry();
            function.all_insts().any(|inst| {
                let is_load = matches!(
                    function[inst].op,
                    Op::Intrinsic(Intrinsic::Load {
                        space: Space::Storage,
                        ..
                    })
                );
                let slot =
                    || function.constant_components(function.source(function.operand(inst, 0)));
                is_load && slot().is_none_or(|slot| slot[0] == u64::from(block.slot))
            })
        })
    }

    /// Each scalar of a member gets a command that runs along the longer of the arrays around it.
    fn fill(&mut self, block: &Block, member: &Member, elements: u64, seed: u64) {
        let inventor = Inventor::new(&member.name, seed, self.extent);
        let (scalar, vectors, stride) = match member.ty {
            Type::Vector(scalar, count) => (scalar, [1, count], 0),
            Type::Matrix(own) if own.row_major => {
                (own.scalar, [own.rows, own.columns], own.stride.unwrap_or(0))
            }
            Type::Matrix(own) => (own.scalar, [own.columns, own.rows], own.stride.unwrap_or(0)),
            _ => return,
        };
        let ty = match (scalar.base, scalar.bits) {
            (Base::Float, 16) => "half",
            (Base::Float, 32) => "float",
            (Base::Float, _) => "double",
            (_, 8) => "int8",
            (_, 16) => "int16",
            (_, 64) => "int64",
            _ => "int",
        };
        let arrays = [
            member.top_level_array,
            (member.array_length.unwrap_or(1), member.array_stride),
        ];
        let mut arrays = arrays.map(|(length, stride)| {
            (
                if length == 0 { elements } else { length.into() },
                u64::from(stride),
            )
        });
        arrays.sort_unstable();
        let [(outer, outer_stride), (count, step)] = arrays;
        for index in 0..outer * u64::from(vectors[0] * vectors[1]) {
            let (rest, component) = (index / u64::from(vectors[1]), index % u64::from(vectors[1]));
            let (element, vector) = (rest / u64::from(vectors[0]), rest % u64::from(vectors[0]));
            let [low, high] = match member.ty {
                Type::Matrix(_) if vector == component => [0.9, 0.98],
                Type::Matrix(_) => [-0.03, 0.03],
                // They are often indices, and any array has this many elements.
                _ if scalar.base != Base::Float && count > 1 => [0.0, 3.0],
                _ => inventor.range(scalar.base),
            };
            let offset = u64::from(member.offset)
                + element * outer_stride
                + vector * u64::from(stride)
                + component
                    * u64::from(if scalar.base == Base::Bool {
                        4
                    } else {
                        scalar.bits / 8
                    });
            let seed = seed_of(&member.name, seed ^ index) >> 40;
            _ = writeln!(
                self.commands,
                "ssbo {} random {ty} {offset} {step} {count} {low} {high} {seed}",
                block.binding
            );
        }
    }
}
