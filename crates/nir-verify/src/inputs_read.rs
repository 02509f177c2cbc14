//! Names the inputs that one invocation of a sample has read.

use std::collections::BTreeSet;

use nir_core::{Op, Scalar, Shader, Space, Target};
use nir_float_check::Sample;
use nir_interp::{Executed, Origin, Tracer};
use sim_runtime::LANES;

use crate::interface::{Class, Port, Ports};
use crate::report::{Input, literal};

/// How many lookups are shown.
const MAX_LOOKUPS: usize = 8;

struct Reads {
    lane: usize,
    origins: BTreeSet<Origin>,
    lookups: Vec<Input>,
}

impl Tracer for Reads {
    fn review(&mut self, executed: &mut Executed) {
        let (data, lane) = (&executed.function[executed.inst], self.lane);
        let components = (0..data.shape.components).filter(|_| executed.has_run(lane));
        match data.op {
            Op::Texture(texture) if data.shape.components == 4 && executed.has_run(lane) => {
                let scalar = Scalar {
                    base: texture.kind.texel,
                    bits: 32,
                };
                let channel =
                    |channel| literal(scalar, executed.word(executed.inst, channel, lane).bits);
                if self.lookups.len() < MAX_LOOKUPS {
                    self.lookups.push(Input {
                        name: format!("the lookup at line {}", data.position.line),
                        value: components.map(channel).collect::<Vec<_>>().join(" "),
                    });
                }
            }
            _ => self
                .origins
                .extend(components.filter_map(|component| executed.origin(component, lane))),
        }
    }
}

/// Each vector or matrix that a lane reads, be it in a block or undeclared, and its first lookups.
pub fn inputs_read(shader: &Shader, target: &Target, sample: &Sample, lane: usize) -> Vec<Input> {
    let mut reads = Reads {
        lane,
        origins: BTreeSet::new(),
        lookups: Vec::new(),
    };
    // If it does not end, what it has read so far is of use all the same.
    _ = sample.trace(shader, target, &mut reads);
    let value = |port: &Port| {
        let (slot, offset) = port.place?;
        let size = if port.scalar.bits == 1 {
            32
        } else {
            port.scalar.bits
        };
        let word = |index: u32| {
            let row = sample.waves[lane / LANES].inputs.get(index as usize);
            row.map_or(0, |row| u64::from(row.0[lane % LANES]))
        };
        let (origin, bits) = match port.class {
            Class::Input => (
                Origin::Input(offset),
                word(offset / 4) | word(offset / 4 + 1) << 32,
            ),
            Class::Uniform => (
                Origin::Uniform(slot, offset),
                sample
                    .bindings
                    .buffer(Space::Uniform, slot)
                    .load(offset, size),
            ),
            Class::Storage => (
                Origin::Storage(slot, offset),
                sample
                    .bindings
                    .buffer(Space::Storage, slot)
                    .load(offset, size),
            ),
            Class::Output => return None,
        };
        let text = literal(port.scalar, bits & nir_core::float::mask(size));
        port.handle
            .is_none()
            .then(|| (reads.origins.contains(&origin), text))
    };
    let ports = Ports::of(shader).all;
    let describe = |parts: &[Port]| {
        let (are_read, texts): (Vec<bool>, Vec<String>) = parts.iter().filter_map(value).unzip();
        are_read.contains(&true).then(|| Input {
            name: parts[0].vector_name(),
            value: texts.join(" "),
        })
    };
    let vectors = ports.chunk_by(|a, b| a.variable == b.variable && a.part < b.part);
    let mut inputs: Vec<Input> = vectors.filter_map(describe).collect();
    inputs.append(&mut reads.lookups);
    inputs
}
