//! Says which port of the second shader stands for which of the first.

use std::collections::VecDeque;
use std::hash::Hash;

use hashbrown::HashMap;
use nir_core::{Stage, Type};
use nir_float_check::{Dialect, Version};

use super::ports::{Class, Handle, Number, Port};

pub struct Matching<'a> {
    ports: [&'a [Port]; 2],
    /// For each port of each side, its partner on the other.
    pub partners: [Vec<Option<usize>>; 2],
    /// The names that were paired for want of anything better.
    pub guesses: Vec<[String; 2]>,
}

/// Whether two ports can hold the same thing.
fn fit(a: &Port, b: &Port) -> bool {
    let shape = |port: &Port| {
        port.handle.map(|handle| match handle {
            // SPIR-V need not say in the type whether lookups compare.
            Handle::Sampler(kind) => (0, Some((kind.dimension, kind.array, kind.texel))),
            Handle::Image(kind, _) => (1, Some((kind.dimension, kind.array, kind.texel))),
            Handle::Fixed(_) => (2, None),
        })
    };
    // In memory a boolean is a word, and SPIR-V declares it as one.
    let size = |port: &Port| {
        if port.scalar.bits == 1 {
            32
        } else {
            port.scalar.bits
        }
    };
    a.class == b.class && size(a) == size(b) && shape(a) == shape(b)
}

/// Whether the API would tell two ports apart, whatever they are called.
fn are_apart(a: &Port, b: &Port) -> bool {
    let same_block = a.block.is_some() && a.block == b.block;
    let moved = a.has_fixed_layout && b.has_fixed_layout && a.offset != b.offset;
    match (a.number, b.number) {
        (Some(Number::Member(first, _)), Some(Number::Member(second, _))) => {
            first != second || moved
        }
        (Some(first), Some(second)) => {
            std::mem::discriminant(&first) == std::mem::discriminant(&second) && first != second
        }
        _ => same_block && moved,
    }
}

fn is_built_in(port: &Port) -> bool {
    port.name.starts_with("gl_")
}

/// The draw buffer that a fragment output goes to if nothing says otherwise.
fn draw_buffer(port: &Port) -> Option<Number> {
    let is_color = !is_built_in(port)
        || port.name.starts_with("gl_FragColor")
        || port.name.starts_with("gl_FragData");
    let element = port.offset / port.ty.packed_size().max(1);
    let implied = Number::Location(element, port.part.into());
    (port.class == Class::Output && is_color && port.place.is_some())
        .then(|| port.number.unwrap_or(implied))
}

impl<'a> Matching<'a> {
    /// Explicit locations and bindings decide where both sides have them, and otherwise names.
    pub fn new(versions: [Version; 2], ports: [&'a [Port]; 2]) -> Self {
        let mut matching = Self {
            ports,
            partners: ports.map(|ports| vec![None; ports.len()]),
            guesses: Vec::new(),
        };
        let named = |port: &'a Port| (!port.name.is_empty()).then_some((&*port.name, port.part));
        let in_block = |port: &'a Port| Some((port.block.as_deref(), named(port)?));
        let numbered = |port: &Port| match port.number? {
            Number::Member(..) if !port.has_fixed_layout => None,
            _ if port.name.starts_with("interpolants of") => None,
            number => Some(number),
        };
        matching.pair_by(|port| Some((in_block(port)?, numbered(port)?)), fit);
        // The locations of plain uniforms in SPIR-V are nearly always a tool's choice.
        if versions.iter().any(|own| own.dialect == Dialect::Spirv) {
            let is_plain = |port: &&Port| {
                port.class == Class::Uniform && port.block.is_none() && port.handle.is_none()
            };
            matching.pair_by(|port| named(Some(port).filter(is_plain)?), fit);
        }
        matching.pair_by(numbered, fit);
        let may_pair = |a: &Port, b: &Port| fit(a, b) && !are_apart(a, b);
        let laid_out = |port: &'a Port| {
            Some((
                port.block.as_deref().filter(|_| port.has_fixed_layout)?,
                port.offset,
            ))
        };
        matching.pair_by(laid_out, may_pair);
        matching.pair_by(in_block, may_pair);
        matching.pair_by(named, may_pair);
        // A tool may rename the members of a block and fix its layout.
        matching.pair_by(|port| port.number, may_pair);
        if versions[0].shader.stage == Stage::Fragment {
            matching.pair_by(draw_buffer, may_pair);
        }
        matching.guess();
        matching
    }

    /// The ports of one side that have no partner yet.
    fn single(&self, side: usize) -> impl Iterator<Item = (usize, &'a Port)> {
        let all = self.ports[side].iter().enumerate();
        all.filter(move |&(index, _)| self.partners[side][index].is_none())
    }

    fn pair(&mut self, first: usize, second: usize) {
        self.partners[0][first] = Some(second);
        self.partners[1][second] = Some(first);
    }

    fn pair_by<K: Hash + Eq>(
        &mut self,
        key: impl Fn(&'a Port) -> Option<K>,
        may_pair: impl Fn(&Port, &Port) -> bool,
    ) {
        let mut waiting = HashMap::<_, VecDeque<usize>>::new();
        for (index, port) in self.single(0) {
            if let Some(key) = key(port) {
                waiting
                    .entry((port.class, key))
                    .or_default()
                    .push_back(index);
            }
        }
        for (index, port) in self.single(1).collect::<Vec<_>>() {
            if let Some(queue) = key(port).and_then(|key| waiting.get_mut(&(port.class, key)))
                && let Some(at) = queue
                    .iter()
                    .position(|&first| may_pair(&self.ports[0][first], port))
            {
                self.pair(queue.remove(at).expect("it has been found"), index);
            }
        }
    }

    /// Pairs what a minifier has renamed, or a stripped module leaves nameless: the variables that
    /// are left over on both sides, by their types and in order.
    fn guess(&mut self) {
        let [mut first, second] = [0, 1].map(|side| {
            let is_candidate =
                |(_, port): &(usize, &Port)| port.place.is_some() && !is_built_in(port);
            let left: Vec<(usize, &Port)> = self.single(side).filter(is_candidate).collect();
            let variables =
                left.chunk_by(|(_, a), (_, b)| a.variable == b.variable && a.class == b.class);
            let mut variables: Vec<_> = variables.map(<[_]>::to_vec).collect();
            variables.sort_by_key(|ports| ports[0].1.number);
            variables
        });
        for ports in second {
            let is_alike = |candidate: &Vec<(usize, &Port)>| {
                candidate.len() == ports.len()
                    && candidate.iter().zip(&ports).all(|((_, a), (_, b))| {
                        let shape = |port: &Port| {
                            (
                                port.part,
                                port.scalar.base,
                                matches!(port.ty, Type::Matrix(_)),
                            )
                        };
                        fit(a, b) && !are_apart(a, b) && shape(a) == shape(b)
                    })
            };
            if let Some(at) = first.iter().position(is_alike) {
                let partner = first.remove(at);
                self.guesses
                    .push([partner[0].1, ports[0].1].map(Port::vector_name));
                for (&(a, _), &(b, _)) in partner.iter().zip(&ports) {
                    self.pair(a, b);
                }
            }
        }
    }
}
