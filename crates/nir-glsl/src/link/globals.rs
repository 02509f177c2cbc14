//! Merges the declarations that several units make of one global variable.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use nir_core::{Mode, PrimitiveLayout, Qualifiers, Type};

use super::in_unit;
use crate::Unit;
use crate::error::{Result, bail, ensure};
use crate::tree::{Role, Variable, VariableId};
use crate::types::{self, Name};

pub(crate) struct Globals {
    /// Each with the unit that its initializer and its role belong to.
    pub merged: Vec<(usize, Variable)>,
    /// For each unit, where its globals are in `merged`.
    pub indices: Vec<SecondaryMap<VariableId, usize>>,
}

impl Globals {
    pub fn new(units: &[&Unit], primitives: &PrimitiveLayout) -> Result<Self> {
        let (mut merged, mut indices) = (Vec::new(), Vec::new());
        let mut known = HashMap::new();
        for (number, unit) in units.iter().enumerate() {
            let mut own = SecondaryMap::new();
            for (id, variable) in unit
                .tree
                .variables
                .iter()
                .filter(|(_, variable)| variable.global)
            {
                // Each interface has its own names of blocks and of their members.
                let is_block = matches!(variable.role, Role::Buffer(_) | Role::Instance(_));
                let interface =
                    (is_block || variable.is_builtin() || variable.qualifiers.instanced)
                        .then_some(variable.mode);
                let block = variable
                    .qualifiers
                    .member_of
                    .as_ref()
                    .filter(|_| variable.qualifiers.instanced)
                    .map(|member| &member.block);
                let index = *known
                    .entry((interface, block, &variable.name))
                    .or_insert(merged.len());
                let mut variable = Variable {
                    at: in_unit(units, number, variable.at),
                    ..variable.clone()
                };
                crate::vertices::fit(&mut variable, unit.stage(), primitives)?;
                match merged.get_mut(index) {
                    Some(earlier) => merge(units, earlier, (number, variable))?,
                    None => merged.push((number, variable)),
                }
                own[id] = index;
            }
            indices.push(own);
        }
        merged
            .iter()
            .try_for_each(|(_, variable)| check_implicit_sizes(variable))?;
        Ok(Self { merged, indices })
    }
}

/// Before a storage block's last member, an array without a size must get one from its indices.
fn check_implicit_sizes(block: &Variable) -> Result<()> {
    if let (Mode::StorageBlock, Role::Buffer(layouts), Type::Struct(members)) =
        (block.mode, &block.role, types::innermost(&block.ty))
    {
        for (field, layout) in members.fields.iter().zip(layouts).rev().skip(1) {
            let sized = layout.least_length > 0 || !types::is_unsized(&field.ty);
            ensure!(
                sized,
                block.at,
                "`{}` needs a size, since it is not the last member",
                field.name
            );
        }
    }
    Ok(())
}

fn merge(
    units: &[&Unit],
    (owner, earlier): &mut (usize, Variable),
    (unit, again): (usize, Variable),
) -> Result<()> {
    let (name, at) = (&again.name, again.at);
    ensure!(
        earlier.mode == again.mode && earlier.constant == again.constant,
        at,
        "another shader declares `{name}` with other storage"
    );
    let same_offsets = offsets(&earlier.ty) == offsets(&again.ty);
    merge_types(earlier, &again)?;
    if let Err(qualifier) = merge_qualifiers(
        &mut earlier.qualifiers,
        &again.qualifiers,
        again.is_builtin(),
    ) {
        bail!(
            at,
            "another shader declares `{name}` with another {qualifier}"
        );
    }
    if let (Role::Buffer(members), Role::Buffer(others)) = (&mut earlier.role, &again.role) {
        ensure!(
            same_offsets,
            at,
            "another shader gives the members of `{name}` other offsets"
        );
        for (member, other) in members.iter_mut().zip(others) {
            ensure!(
                (member.row_major, member.align) == (other.row_major, other.align),
                at,
                "another shader lays `{name}` out differently"
            );
            member.least_length = member.least_length.max(other.least_length);
        }
    }
    let value = |unit: usize, initializer| units[unit].tree.expressions[initializer].value.as_ref();
    match (earlier.initializer, again.initializer) {
        (Some(a), Some(b)) => ensure!(
            value(unit, b).is_some() && value(*owner, a) == value(unit, b),
            at,
            "another shader initializes `{name}` differently"
        ),
        (None, Some(_)) => (*owner, earlier.initializer) = (unit, again.initializer),
        (_, None) => {}
    }
    earlier.used |= again.used;
    earlier.written |= again.written;
    Ok(())
}

/// The offsets that a block's members declare.
fn offsets(block: &Type) -> Vec<Option<u32>> {
    match types::innermost(block) {
        Type::Struct(members) => members
            .fields
            .iter()
            .map(|field| field.qualifiers.offset)
            .collect(),
        _ => Vec::new(),
    }
}

/// An array takes its size from the unit that gives one.
fn merge_types(earlier: &mut Variable, again: &Variable) -> Result<()> {
    let (a, b, name) = (&earlier.ty, &again.ty, &again.name);
    let lengths = || types::dimensions(a).zip(types::dimensions(b));
    // The members of `gl_in` and `gl_out` depend on each unit's version, and are compared by themselves.
    let is_built_in_block = again.is_builtin() && matches!(again.role, Role::Instance(_));
    let fits = (is_built_in_block || types::matches(types::innermost(a), types::innermost(b)))
        && types::dimensions(a).count() == types::dimensions(b).count()
        && lengths().all(|(a, b)| a.is_none() || b.is_none() || a == b);
    let is_block = matches!(again.role, Role::Buffer(_) | Role::Instance(_));
    ensure!(
        fits || !is_block,
        again.at,
        "another shader declares the block `{name}` differently"
    );
    ensure!(
        fits,
        again.at,
        "another shader declares `{name}` as `{}`",
        Name(a)
    );
    let least = earlier.least_length.max(again.least_length);
    let in_range = lengths()
        .filter_map(|(a, b)| a.xor(b))
        .all(|length| length >= least);
    ensure!(
        in_range,
        again.at,
        "one shader indexes `{name}` past the size that another gives it"
    );
    earlier.ty =
        types::with_dimensions(types::innermost(a).clone(), lengths().map(|(a, b)| a.or(b)));
    earlier.least_length = least;
    Ok(())
}

/// Gives the name of the qualifier that differs, if one does.
fn merge_qualifiers(
    own: &mut Qualifiers,
    other: &Qualifiers,
    builtin: bool,
) -> std::result::Result<(), &'static str> {
    fn either<T: PartialEq + Clone>(own: &mut Option<T>, other: &Option<T>) -> bool {
        other
            .as_ref()
            .is_none_or(|other| own.get_or_insert_with(|| other.clone()) == other)
    }
    let sampling = |facts: &Qualifiers| (facts.centroid, facts.sample);
    let memory = |facts: &Qualifiers| {
        [
            facts.readonly,
            facts.writeonly,
            facts.coherent,
            facts.volatile,
            facts.restrict,
        ]
    };
    let agreements = [
        ("location", either(&mut own.location, &other.location)),
        ("component", either(&mut own.component, &other.component)),
        ("index", either(&mut own.index, &other.index)),
        ("binding", either(&mut own.binding, &other.binding)),
        ("offset", either(&mut own.offset, &other.offset)),
        (
            "`xfb_buffer`",
            either(&mut own.xfb_buffer, &other.xfb_buffer),
        ),
        (
            "`xfb_offset`",
            either(&mut own.xfb_offset, &other.xfb_offset),
        ),
        (
            "initializer",
            either(&mut own.initializer, &other.initializer),
        ),
        (
            "interpolation",
            either(&mut own.interpolation, &other.interpolation)
                && (builtin || sampling(own) == sampling(other)),
        ),
        ("invariance", builtin || own.invariant == other.invariant),
        ("`patch` qualifier", own.patch == other.patch),
        ("stream", own.stream == other.stream),
        ("format", own.format == other.format),
        ("memory qualifier", memory(own) == memory(other)),
        ("layout", own.packing == other.packing),
        ("block", builtin || own.member_of == other.member_of),
        ("instance name", own.instanced == other.instanced),
    ];
    own.invariant |= other.invariant;
    own.precise |= other.precise;
    agreements
        .into_iter()
        .find(|(_, agrees)| !agrees)
        .map_or(Ok(()), |(name, _)| Err(name))
}
