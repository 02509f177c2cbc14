//! What a comparison has found, in the user's names.

use std::collections::BTreeMap;

use nir_core::{Base, Scalar, Stage, float};
use nir_float_check::{Correspondence, Difference, Output, Remarks, Verdict};
use serde::Serialize;

use crate::interface::{Handle, Interface, NOISE, Port, QUAD, Role, Slot, Trial};
use crate::search::Outcome;

/// One way of an `if`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Branch {
    /// The line of the `if`, or 0 if the source has no lines.
    pub line: u32,
    /// The value that its condition never had.
    pub condition: bool,
}

/// The value of one input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// Its name in the first shader, or else in the second.
    pub name: String,
    /// Its scalars, with spaces between. If a quad's fragments differ, `|` stands between them.
    pub value: String,
}

/// Inputs on which two shaders differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// The inputs that either shader has read.
    pub inputs: Vec<Input>,
    /// The name of a result that differs. It is empty if no single one does.
    pub output: String,
    /// That result of the first shader, and of the second.
    pub values: [String; 2],
    /// The line at which it was written, or 0.
    pub line: u32,
    /// The inputs, in full.
    #[doc(hidden)]
    pub trial: Trial,
    /// The result, as bits.
    #[doc(hidden)]
    pub difference: Option<Difference>,
    /// All results of the first shader.
    #[doc(hidden)]
    pub results: BTreeMap<Output, u64>,
}

/// The verdict on two shaders.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The verdict.
    pub verdict: Verdict,
    /// Why.
    pub reason: String,
    /// The verdict holds for all inputs, not just for those that were tried.
    pub is_proved: bool,
    /// How many sets of inputs were run.
    pub trials: u32,
    /// For a miscompile, unless the declarations alone make it one.
    pub counterexample: Option<Counterexample>,
    /// For each shader, the branches that no input has reached. It is empty after a miscompile.
    pub unreached: [Vec<Branch>; 2],
    /// The trials that reached something new, the short ones with most new branches first.
    #[doc(hidden)]
    pub corpus: Vec<Trial>,
    /// Some trials on which a result changed and could not be judged.
    #[doc(hidden)]
    pub suspects: Vec<Trial>,
}

/// A scalar as GLSL would write it.
pub fn literal(scalar: Scalar, bits: u64) -> String {
    match scalar.base {
        Base::Bool => (bits != 0).to_string(),
        Base::Int => float::sign_extend(bits, scalar.bits).to_string(),
        Base::Uint => bits.to_string(),
        Base::Float if scalar.bits == 64 => format!("{:?}", f64::from_bits(bits)),
        Base::Float => format!("{:?}", float::decode(bits, scalar.bits) as f32),
    }
}

/// The name of one of the first shader's results.
pub(crate) fn result_name(interface: &Interface, output: Output) -> String {
    match (output, interface.result_port(output)) {
        (Output::Discard { .. }, _) => "whether the fragment is discarded".to_owned(),
        (
            Output::Texel {
                at: [x, y, z, _],
                channel,
                ..
            },
            Some(port),
        ) => {
            format!(
                "channel {channel} of texel ({x}, {y}, {z}) of {}",
                port.name
            )
        }
        (_, Some(port)) => port.scalar_name(),
        (Output::Storage { offset, .. }, None) => format!("byte {offset} of a storage buffer"),
        _ => "an undeclared output".to_owned(),
    }
}

fn result_values(interface: &Interface, difference: Difference) -> [String; 2] {
    let port = interface.result_port(difference.output);
    let base = match (difference.output, port.and_then(|port| port.handle)) {
        (Output::Discard { .. }, _) => Base::Bool,
        (_, Some(Handle::Image(kind, _))) => kind.texel,
        _ if interface.is_float(difference.output) => Base::Float,
        _ => port.map_or(Base::Uint, |port| port.scalar.base),
    };
    let bits = difference.size;
    let [before, after] =
        [difference.before, difference.after].map(|own| literal(Scalar { base, bits }, own));
    [
        before,
        if difference.is_unwritten {
            "unwritten".to_owned()
        } else {
            after
        },
    ]
}

fn describe_texture(interface: &Interface, trial: &Trial, slot: &Slot) -> String {
    let texels = &interface.texels(trial)[slot.handle as usize];
    let scalar = Scalar {
        base: texels.kind.texel,
        bits: 32,
    };
    let channels = &trial.cells[slot.cells()][1..if texels.kind.shadow { 2 } else { 5 }];
    let channel = |&bits: &u64| {
        if bits == NOISE {
            "noise".to_owned()
        } else {
            literal(scalar, bits)
        }
    };
    let contents = match channels.iter().all(|&bits| bits == NOISE) {
        true => "noise".to_owned(),
        false => format!(
            "({})",
            channels.iter().map(channel).collect::<Vec<_>>().join(", ")
        ),
    };
    let size = texels.levels[0].size();
    let sides = size[..texels.kind.size_components().into()]
        .iter()
        .map(u32::to_string);
    format!(
        "{} texels of {contents}",
        sides.collect::<Vec<_>>().join("x")
    )
}

impl Interface {
    /// The vectors, matrices and textures of which `cells` has some part, with their values in a lane.
    fn inputs(&self, trial: &Trial, cells: &[u32], lane: usize) -> Vec<Input> {
        let named: Vec<(&Slot, &Port)> = (self.slots.iter())
            .filter_map(|slot| Some((slot, self.port_of(slot)?)))
            .collect();
        let mut inputs = Vec::new();
        for parts in named.chunk_by(|(_, a), (_, b)| a.variable == b.variable && a.part < b.part) {
            let (slot, port) = parts[0];
            let is_read = |(slot, _): &(&Slot, &Port)| match slot.role {
                Role::System(_) => true,
                Role::Fixed(_) => false,
                _ => cells.binary_search(&(slot.first as u32)).is_ok(),
            };
            if !parts.iter().any(is_read) {
                continue;
            }
            let in_lane = |lane| {
                let scalar = |(slot, _): &(&Slot, &Port)| {
                    literal(slot.scalar, self.slot_value(trial, slot, 0, lane))
                };
                parts.iter().map(scalar).collect::<Vec<_>>().join(" ")
            };
            let varies = self.has_quads
                && slot.is_per_lane
                && (1..QUAD).any(|other| in_lane(other) != in_lane(0));
            let value = match slot.role {
                Role::Texture(..) => describe_texture(self, trial, slot),
                Role::Free if varies => (0..QUAD).map(in_lane).collect::<Vec<_>>().join(" | "),
                _ => in_lane(lane),
            };
            let name = port.vector_name();
            inputs.push(Input { name, value });
        }
        inputs
    }

    /// Every input of a trial, with its value in the first lane.
    pub fn all_inputs(&self, trial: &Trial) -> Vec<Input> {
        let cells: Vec<u32> = (0..self.cell_count() as u32).collect();
        self.inputs(trial, &cells, 0)
    }
}

impl Report {
    pub(crate) fn refute(&mut self, interface: &Interface, outcome: Outcome) {
        let difference = outcome.judgement.witness;
        let lane = difference.map_or(0, |difference| difference.lane);
        let is_alone = interface.stage != Stage::Compute && !interface.has_quads;
        let cells = outcome.cells_read(interface, is_alone.then_some(lane));
        let results = outcome
            .runs
            .iter()
            .flat_map(|[(_, run), _]| &run.outcome.outputs);
        self.verdict = Verdict::Miscompile;
        self.reason = outcome.judgement.reason.to_owned();
        self.counterexample = Some(Counterexample {
            inputs: interface.inputs(&outcome.trial, &cells, lane),
            output: difference.map_or(String::new(), |own| result_name(interface, own.output)),
            values: difference.map_or(Default::default(), |own| result_values(interface, own)),
            line: difference.map_or(0, |own| Remarks::strip(own.position).line),
            results: results
                .map(|(&output, written)| (output, written.word.bits))
                .collect(),
            trial: outcome.trial,
            difference,
        });
    }

    /// Takes into account what matching the declarations has shown.
    pub(crate) fn weigh_interface(&mut self, interface: &Interface) {
        let guesses: Vec<String> = (interface.guesses.iter())
            .map(|[first, second]| format!("`{first}` with `{second}`"))
            .collect();
        if let Some(conflict) = &interface.conflict {
            (self.verdict, self.reason, self.is_proved) =
                (Verdict::Miscompile, conflict.clone(), false);
        } else if !guesses.is_empty() {
            // With several guesses, a difference may come from a wrong one.
            if self.verdict == Verdict::Miscompile && guesses.len() > 1 {
                self.verdict = Verdict::Inconclusive;
            }
            self.reason += &format!("; only type and order pair {}", guesses.join(", "));
        }
    }
}
