//! Interface blocks.

use hashbrown::HashSet;
use nir_core::limits::gl;
use nir_core::{Field, Membership, Mode, Packing, Qualifiers, Stage, Type};

use super::Checker;
use super::interface::VARYING;
use super::qualifier::{Class, Declared};
use super::scope::{Symbol, check_name};
use super::specifier::{Contents, check_size};
use crate::error::{Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::language::{feature, since};
use crate::parse::syntax::{Block, Word};
use crate::tree::*;
use crate::types::{self, VOID};

struct Member<'a> {
    name: Word<'a>,
    declared: Declared<'a>,
    field: Field,
}

/// How many locations a varying takes.
fn location_count(ty: &Type) -> u32 {
    let mut count = 0;
    types::for_each_vector(ty, &mut |scalar, components| {
        count += 1 + u32::from(scalar.bits == 64 && components > 2)
    });
    count
}

/// A member's qualifiers, with those that it takes from its block.
fn inherit(own: &Qualifiers, block: &Qualifiers) -> Qualifiers {
    Qualifiers {
        interpolation: own.interpolation.or(block.interpolation),
        centroid: own.centroid || block.centroid,
        sample: own.sample || block.sample,
        patch: own.patch || block.patch,
        invariant: own.invariant || block.invariant,
        precise: own.precise || block.precise,
        readonly: own.readonly || block.readonly,
        writeonly: own.writeonly || block.writeonly,
        coherent: own.coherent || block.coherent,
        volatile: own.volatile || block.volatile,
        restrict: own.restrict || block.restrict,
        ..own.clone()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, block: &Block<'a>) -> Result<()> {
        let (declared, name) = (self.qualifiers(block.qualifiers)?, block.name);
        ensure!(
            self.scopes.is_global(),
            name.at,
            "a block must be at global scope"
        );

        let (mode, needed) = match (declared.storage, self.language.stage) {
            ("uniform", _) => (Mode::UniformBlock, feature::UNIFORM_BLOCKS),
            ("buffer", _) => (Mode::StorageBlock, feature::STORAGE_BLOCKS),
            ("in", stage) if !matches!(stage, Stage::Vertex | Stage::Compute) => {
                (Mode::Input, feature::IO_BLOCKS)
            }
            ("out", stage) if stage.processes_vertices() => (Mode::Output, feature::IO_BLOCKS),
            (_, stage) => bail!(
                name.at,
                "a {} shader cannot have a block with this storage",
                stage.title()
            ),
        };
        self.language.require(
            needed,
            name.at,
            format_args!("`{}` blocks", declared.storage),
        )?;
        if name.text.starts_with("gl_") {
            return self.redeclare_block(block, mode);
        }
        let is_reference = declared.has(Class::REFERENCE) && mode == Mode::StorageBlock;
        let reference = is_reference
            .then(|| self.declare_reference(name))
            .transpose()?;
        if block.members.is_empty() {
            ensure!(is_reference, name.at, "a block needs a member");
            return Ok(());
        }
        match self.scopes.get(name.text) {
            _ if is_reference => {}
            Some(Symbol::Block(modes)) if !modes.contains(&mode) => self
                .scopes
                .set(name.text, Symbol::Block([modes, &[mode][..]].concat())),
            _ => self.scopes.declare(name, Symbol::Block(vec![mode]))?,
        }
        let members = self.block_members(block, &declared)?;
        let mut ty = self.make_struct(
            name,
            members.iter().map(|member| member.field.clone()).collect(),
        )?;
        if let Some(instance) = block.instance {
            self.language.require(
                since(150, 300).or(X::STORAGE_BUFFER),
                instance.name.at,
                "instance names",
            )?;
            ty = self.array_of(ty, instance.dimensions, instance.name.at)?;
            let may_be_open = !self.language.es
                || self.language.is_vulkan()
                || self.is_per_vertex(mode, &declared.facts);
            let open = types::dimensions(&ty)
                .skip(may_be_open.into())
                .any(|length| length.is_none());
            ensure!(!open, instance.name.at, "an array of blocks needs a size");
            if matches!(mode, Mode::UniformBlock | Mode::StorageBlock)
                && types::dimensions(&ty).count() > 1
            {
                self.language.require(
                    since(110, 0).or(X::VULKAN),
                    instance.name.at,
                    "arrays of arrays of blocks",
                )?;
            }
        }
        let mut variable = Variable::new(name.text, name.at, mode, ty);
        variable.global = true;
        variable.qualifiers = Qualifiers {
            instanced: block.instance.is_some(),
            stream: self.stream(&declared, mode),
            ..declared.facts.clone()
        };
        if declared.has(Class::PUSH_CONSTANT) {
            variable.pushed_as = Some(
                block
                    .instance
                    .map_or(name, |instance| instance.name)
                    .text
                    .to_owned(),
            );
        }
        let symbols = match mode {
            Mode::Input | Mode::Output => self.split_block(&mut variable, &declared, &members)?,
            _ => self.buffer_block(&mut variable, &declared, &members)?,
        };
        if let Some(index) = reference {
            return self.define_reference(index, &variable, &declared);
        } else if variable.pushed_as.is_some() {
            self.check_push_constants(&variable)?;
        } else if self.language.is_vulkan() && matches!(variable.role, Role::Buffer(_)) {
            self.place_descriptor(&mut variable)?;
        }
        let id = self.tree.variables.push(variable);
        match block.instance {
            Some(instance) => self.scopes.declare(instance.name, Symbol::Variable(id)),
            None => members
                .iter()
                .zip(symbols)
                .try_for_each(|(member, symbol)| self.scopes.declare(member.name, symbol)),
        }
    }

    fn block_members(&mut self, block: &Block<'a>, outer: &Declared) -> Result<Vec<Member<'a>>> {
        let (mut members, mut names) = (Vec::new(), HashSet::new());
        for member in block.members {
            let (declared, at) = (self.qualifiers(member.qualifiers)?, member.ty.name.at);
            if declared.storage != outer.storage {
                declared.forbid(
                    Class::STORAGE,
                    format_args!("a member of a `{}` block", outer.storage),
                )?;
            }
            ensure!(
                member.ty.members.is_none(),
                at,
                "a struct cannot be defined inside a block"
            );
            let element = self.specifier(&member.ty)?;
            ensure!(
                element != VOID && !self.holds(&element, Contents::OPAQUE),
                at,
                "a block cannot hold {}",
                member.ty.name
            );
            let precision = self.precision(&declared, &element, member.ty.name)?;
            for declarator in member.declarators {
                let name = declarator.name;
                check_name(name)?;
                ensure!(
                    names.insert(name.text),
                    name.at,
                    "there is already a member {name}"
                );
                let ty = self.array_of(element.clone(), declarator.dimensions, name.at)?;
                ensure!(
                    types::dimensions(&ty)
                        .skip(1)
                        .all(|length| length.is_some()),
                    name.at,
                    "only the first size of {name} may be left out"
                );
                let qualifiers = Qualifiers {
                    precision,
                    ..inherit(&declared.facts, &outer.facts)
                };
                members.push(Member {
                    name,
                    declared: declared.clone(),
                    field: Field {
                        name: name.text.to_owned(),
                        ty,
                        qualifiers,
                    },
                });
            }
        }
        Ok(members)
    }

    /// Makes a variable of each member of an input or output block.
    fn split_block(
        &mut self,
        block: &mut Variable,
        declared: &Declared,
        members: &[Member],
    ) -> Result<Vec<Symbol>> {
        declared.allow_only(
            Class::STORAGE
                | Class::LOCATION
                | Class::PRECISE
                | VARYING
                | self.stage_classes(block.mode),
            "an input or output block",
        )?;
        self.size_for_vertices(block)?;
        let is_per_vertex = block.least_vertices.is_some();
        ensure!(
            is_per_vertex || !types::is_unsized(&block.ty),
            block.at,
            "an array of input or output blocks needs a size"
        );
        check_size(&block.ty, block.at)?;
        self.spend(
            block.ty.scalar_count() as usize + members.len() * (block.name.len() / 32),
            block.at,
        )?;
        let dimensions: Vec<_> = types::dimensions(&block.ty)
            .map(|own| own.unwrap_or(0))
            .collect();
        let in_one_vertex = || types::dimensions(&block.ty).skip(is_per_vertex.into());
        let mut next_location = block.qualifiers.location;
        let mut feedback = self.block_feedback(&block.qualifiers, block.at)?;
        let mut variables = Vec::new();
        for (
            index,
            Member {
                name,
                declared,
                field,
            },
        ) in (0..).zip(members)
        {
            ensure!(
                !(self.language.es && types::is_unsized(&field.ty)),
                name.at,
                "the array {name} needs a size"
            );
            ensure!(
                declared
                    .stream
                    .is_none_or(|own| own == block.qualifiers.stream),
                name.at,
                "a member must have the `stream` of its block"
            );
            ensure!(
                !(is_per_vertex && field.qualifiers.patch),
                name.at,
                "only a `patch` block can have a `patch` member"
            );
            let mut variable = Variable::new(name.text, name.at, block.mode, field.ty.clone());
            let location = field.qualifiers.location.or(next_location);
            let member_of = Some(Membership {
                block: block.name.clone(),
                index,
                dimensions: dimensions.clone(),
            });
            variable.global = true;
            variable.qualifiers = Qualifiers {
                location,
                member_of,
                instanced: block.qualifiers.instanced,
                stream: block.qualifiers.stream,
                ..field.qualifiers.clone()
            };
            self.check_varying(&variable, declared)?;
            self.place_for_feedback(&mut variable.qualifiers, &field.ty, &mut feedback, name.at)?;

            variable.ty = types::with_dimensions(variable.ty, types::dimensions(&block.ty));
            variable.least_vertices = block.least_vertices;
            let locations =
                location_count(&types::with_dimensions(field.ty.clone(), in_one_vertex()));
            next_location = location.map(|first| first.saturating_add(locations));
            variables.push(self.tree.variables.push(variable));
        }
        block.role = Role::Instance(variables.clone());
        Ok(variables.into_iter().map(Symbol::Variable).collect())
    }

    fn buffer_block(
        &mut self,
        block: &mut Variable,
        declared: &Declared,
        members: &[Member],
    ) -> Result<Vec<Symbol>> {
        let storage = block.mode == Mode::StorageBlock;
        let shared = Class::STORAGE
            | Class::MATRIX_ORDER
            | Class::ALIGN
            // glslang lets a uniform block be `readonly`.
| if storage || self.language.is_vulkan() {
Class::MEMORY
            } else {
                Class::empty()
            };
        let is_pushed = block.pushed_as.is_some();
        let own = match (is_pushed, storage) {
            (true, _) => Class::PUSH_CONSTANT,
            (_, true) => Class::BINDING | Class::REFERENCE,
            _ => Class::BINDING,
        };
        declared.allow_only(
            shared | Class::PACKING | own,
            format_args!("a `{}` block", declared.storage),
        )?;
        let defaults = self.block_defaults[usize::from(storage)];
        let packing = *block.qualifiers.packing.get_or_insert(if is_pushed {
            Packing::Std430
        } else {
            defaults.packing
        });
        ensure!(
            storage || is_pushed || self.allows_tight_uniforms() || packing != Packing::Std430,
            declared.position(Class::PACKING, block.at),
            "`std430` is only for storage blocks"
        );
        self.check_binding(
            block,
            if storage {
                gl::MAX_SHADER_STORAGE_BUFFER_BINDINGS
            } else {
                gl::MAX_UNIFORM_BUFFER_BINDINGS
            },
        )?;
        let mut layouts = Vec::new();
        for (
            index,
            Member {
                name,
                declared: own,
                field,
            },
        ) in members.iter().enumerate()
        {
            own.allow_only(
                shared | Class::PRECISION | Class::PRECISE | Class::OFFSET,
                "a member of this block",
            )?;
            if let Some(word) = own
                .find(Class::OFFSET | Class::ALIGN)
                .or(declared.find(Class::ALIGN))
            {
                self.language.require(
                    feature::ENHANCED_LAYOUTS.or(X::VULKAN),
                    word.at,
                    format_args!("{word} in blocks"),
                )?;
                ensure!(
                    matches!(packing, Packing::Std140 | Packing::Std430 | Packing::Scalar),
                    word.at,
                    "{word} needs `std140` or `std430`"
                );
            }
            let align = own.align.or(declared.align);
            ensure!(
                align.is_none_or(u32::is_power_of_two),
                name.at,
                "`align` must be a power of 2"
            );
            let may_be_open = !self.language.es || (storage && index + 1 == members.len());
            ensure!(
                may_be_open || !types::is_unsized(&field.ty),
                name.at,
                "the array {name} needs a size"
            );
            let row_major = own
                .row_major
                .or(declared.row_major)
                .unwrap_or(defaults.row_major);
            layouts.push(MemberLayout {
                row_major,
                align,
                least_length: 0,
                precise: false,
            });
        }
        block.role = Role::Buffer(layouts);
        self.layouts.explicit_type(block)?;
        let id = self.tree.variables.next_key();
        Ok((0..members.len() as u32)
            .map(|index| Symbol::Member(id, index))
            .collect())
    }
}
