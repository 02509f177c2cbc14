//! Indexing, fields, swizzles and `length()`, and which of them can be assigned to.

use nir_core::{Field, Mode, Position, Scalar, Type};

use super::Checker;
use super::specifier::check_size;
use crate::builtin::variables;
use crate::error::{Result, bail, ensure};
use crate::language::{feature, since};
use crate::parse::syntax::Word;
use crate::tree::*;
use crate::types::{self, INT, Name, UINT};

fn components(name: &str, available: u8) -> Option<Components> {
    let set = ["xyzw", "rgba", "stpq"]
        .into_iter()
        .find(|set| set.contains(&name[..1]))?;
    let component = |letter| {
        set.find(letter)
            .map(|index| index as u8)
            .filter(|&index| index < available)
    };
    if name.len() > 4 {
        None
    } else {
        name.chars().map(component).collect()
    }
}

impl Checker<'_> {
    /// An access and the accesses that it is made on, from the outermost inwards.
    fn chain(&self, id: ExpressionId) -> impl Iterator<Item = &Expression> {
        std::iter::successors(Some(self.node(id)), |node| match node.kind {
            Kind::Index(base, _) | Kind::Field(base, _) | Kind::Swizzle(base, _) => {
                Some(self.node(base))
            }
            _ => None,
        })
    }

    /// The variable that an access leads into, and where it is named.
    pub(super) fn root(&self, id: ExpressionId) -> Option<(VariableId, Position)> {
        match self.chain(id).last()? {
            &Expression {
                kind: Kind::Variable(variable),
                at,
                ..
            } => Some((variable, at)),
            _ => None,
        }
    }

    /// The outermost struct's field that an access leads into: in a block, the block's member.
    pub(super) fn member(&self, id: ExpressionId) -> Option<&Field> {
        let fields = self.chain(id).filter_map(|node| match node.kind {
            Kind::Field(base, index) if let Type::Struct(members) = self.type_of(base) => {
                members.fields.get(index as usize)
            }
            _ => None,
        });
        fields.last()
    }

    pub(super) fn root_mode(&self, id: ExpressionId) -> Option<Mode> {
        let declared = self
            .root(id)
            .map(|(variable, _)| self.tree.variables[variable].mode);
        declared.or(self.is_referenced(id).then_some(Mode::StorageBlock))
    }

    /// Whether an access selects a field of a variable that is no block.
    pub(super) fn is_member_of_struct(&self, id: ExpressionId) -> bool {
        let variable = self
            .root(id)
            .map(|(variable, _)| &self.tree.variables[variable]);
        variable.is_some_and(|own| !matches!(own.role, Role::Instance(_)))
            && self
                .chain(id)
                .any(|node| matches!(node.kind, Kind::Field(..)))
    }

    /// Whether an access goes through a buffer reference.
    fn is_referenced(&self, id: ExpressionId) -> bool {
        self.chain(id)
            .any(|node| matches!(node.kind, Kind::Dereference(..)))
    }

    pub(super) fn mark_written(&mut self, id: ExpressionId) -> Result<()> {
        let root = self.root(id);
        let at = root.map_or(self.node(id).at, |(_, at)| at);
        ensure!(
            root.is_some() || self.is_referenced(id),
            at,
            "this is not a variable that can be assigned to"
        );
        for node in self.chain(id) {
            if let Kind::Swizzle(_, picked) = &node.kind {
                let repeats =
                    (1..picked.len()).any(|index| picked[..index].contains(&picked[index]));
                ensure!(
                    !repeats,
                    node.at,
                    "a swizzle that repeats a component cannot be assigned to"
                );
            }
        }
        ensure!(
            !types::is_unsized(self.type_of(id)),
            at,
            "an array without a size can only be indexed"
        );
        check_size(self.type_of(id), at)?;
        if let Some(member) = self.member(id) {
            ensure!(
                !member.qualifiers.readonly,
                at,
                "`{}` is `readonly`",
                member.name
            );
        }
        let Some((root, _)) = root else { return Ok(()) };
        let variable = &self.tree.variables[root];
        if variable.mode == Mode::Output && variable.least_vertices.is_some() {
            let indices = self.chain(id).filter_map(|node| match node.kind {
                Kind::Index(_, index) => Some(index),
                _ => None,
            });
            self.check_own_vertex(indices.last(), at)?;
        }
        let variable = &mut self.tree.variables[root];
        let read_only = variable.constant
            || matches!(
                variable.mode,
                Mode::Input | Mode::Uniform | Mode::UniformBlock
            );
        ensure!(!read_only, at, "`{}` is read-only", variable.name);
        variable.written = true;
        Ok(())
    }

    pub(super) fn index(
        &mut self,
        base: ExpressionId,
        index: ExpressionId,
        at: Position,
    ) -> Result<ExpressionId> {
        if types::is_reference(self.type_of(base)) {
            return self.advance_reference(crate::operator::Binary::Add, [base, index], at);
        }
        let index = self.as_word(index)?;
        let (ty, index_type) = (self.type_of(base).clone(), self.type_of(index));
        let Some(element) = ty.element() else {
            bail!(at, "`{}` cannot be indexed", Name(&ty))
        };
        ensure!(
            *index_type == INT || *index_type == UINT,
            at,
            "an index must be an integer, not `{}`",
            Name(index_type)
        );
        match self.node(index).value.as_deref() {
            Some(&[bits]) => {
                let (number, at) = (
                    if *index_type == INT {
                        (bits as i32).into()
                    } else {
                        bits as i64
                    },
                    self.node(index).at,
                );
                let length = ty.length().unwrap_or(i32::MAX as u32);
                ensure!(
                    (0..length.into()).contains(&number),
                    at,
                    "the index {number} is out of range for `{}`",
                    Name(&ty)
                );
                if ty.length().is_none() {
                    self.demand_length(base, number as u32 + 1, at)?;
                }
                let node = &mut self.tree.expressions[index];
                node.kind = Kind::Constant;
            }
            _ => self.check_dynamic_index(base, at)?,
        }
        let id = self.push(Kind::Index(base, index), element, at, &[base, index]);
        self.with_precision(id, self.node(base).precision);
        self.fold(id, &[base, index], true, |element, values| {
            let size = element.scalar_count() as usize;
            values[0].1[values[1].1[0] as usize * size..][..size].into()
        })
    }

    fn demand_length(&mut self, array: ExpressionId, length: u32, at: Position) -> Result<()> {
        let Some((root, _)) = self.root(array) else {
            return Ok(());
        };
        let (node, variable) = (
            &self.tree.expressions[array],
            &mut self.tree.variables[root],
        );
        if let (Kind::Variable(_), Some(least)) = (&node.kind, &mut variable.least_vertices) {
            *least = length.max(*least);
            return Ok(());
        }
        if variable.mode != Mode::StorageBlock || matches!(node.kind, Kind::Variable(_)) {
            check_size(
                &Type::array(types::part(&node.ty, 0), Some(length), None),
                at,
            )?;
        }
        variables::check_length(&variable.name, length, at)?;
        let least = match (&node.kind, &mut variable.role) {
            (Kind::Field(_, index), Role::Buffer(members)) => {
                &mut members[*index as usize].least_length
            }
            _ => &mut variable.least_length,
        };
        *least = length.max(*least);
        Ok(())
    }

    /// Whether an expression is a whole array with an element for each vertex.
    fn is_vertex_array(&self, id: ExpressionId) -> bool {
        matches!(self.node(id).kind, Kind::Variable(own) if self.tree.variables[own].least_vertices.is_some())
    }

    fn is_sample_mask(&self, id: ExpressionId) -> bool {
        self.root(id)
            .is_some_and(|(root, _)| self.tree.variables[root].name == "gl_SampleMask")
    }

    fn check_dynamic_index(&self, base: ExpressionId, at: Position) -> Result<()> {
        let (ty, mode, language) = (self.type_of(base), self.root_mode(base), &self.language);
        let in_block = self.member(base).is_some();
        let is_runtime_sized = self
            .root(base)
            .is_some_and(|(root, _)| self.tree.variables[root].qualifiers.runtime_sized);
        let is_patch = mode == Some(Mode::Output) && self.is_vertex_array(base);
        let sized = is_patch
            || is_runtime_sized
            || ty.length().is_some()
            || (mode == Some(Mode::StorageBlock) && in_block);
        ensure!(
            sized,
            at,
            "an array without a size takes only constant indices"
        );
        let (needed, what) = match (types::innermost(ty), mode) {
            _ if language.is_vulkan() => return Ok(()),
            (_, Some(Mode::UniformBlock)) if !in_block => (feature::PRECISE, "uniform blocks"),
            (_, Some(Mode::StorageBlock)) if !in_block => (feature::GPU_SHADER5, "storage blocks"),
            (Type::Sampler(_), _) if language.has(feature::V130) => (feature::PRECISE, "samplers"),
            (Type::Image(_), _) => (feature::DESKTOP, "images"),
            (_, Some(Mode::Output))
                if language.stage == nir_core::Stage::Fragment
                    && language.version >= 300
                    && types::is_array(ty)
                    && !self.is_sample_mask(base) =>
            {
                (feature::DESKTOP, "fragment outputs")
            }
            _ => return Ok(()),
        };
        language.require(
            needed,
            at,
            format_args!("variable indices into arrays of {what}"),
        )
    }

    pub(super) fn field(&mut self, mut base: ExpressionId, name: Word) -> Result<ExpressionId> {
        if types::is_reference(self.type_of(base)) {
            base = self.dereference(base, name.at)?;
        }
        self.spend(
            types::part_count(self.type_of(base)).min(1 << 20) as usize / 64,
            name.at,
        )?;
        match self.type_of(base) {
            Type::Struct(members)
                if let Some(index) = members
                    .fields
                    .iter()
                    .position(|field| field.name == name.text) =>
            {
                self.member_of(base, index as u32, name.at)
            }
            &Type::Vector(scalar, count @ 1..)
                if let Some(picked) = components(name.text, count) =>
            {
                if count == 1 {
                    self.language
                        .require(feature::PACK_420, name.at, "swizzles of scalars")?;
                }
                self.swizzle(base, scalar, picked, name.at)
            }
            ty => bail!(name.at, "`{}` has no member {name}", Name(ty)),
        }
    }

    /// A swizzle of a swizzle becomes one.
    fn swizzle(
        &mut self,
        mut base: ExpressionId,
        scalar: Scalar,
        mut picked: Components,
        at: Position,
    ) -> Result<ExpressionId> {
        if let Kind::Swizzle(inner, first) = &self.node(base).kind {
            (base, picked) = (
                *inner,
                picked
                    .iter()
                    .map(|&component| first[usize::from(component)])
                    .collect(),
            );
        }
        let id = self.push(
            Kind::Swizzle(base, picked.clone()),
            Type::Vector(scalar, picked.len() as u8),
            at,
            &[base],
        );
        self.fold(id, &[base], true, |_, values| {
            picked
                .iter()
                .map(|&component| values[0].1[usize::from(component)])
                .collect()
        })
    }

    pub(super) fn member_of(
        &mut self,
        base: ExpressionId,
        index: u32,
        at: Position,
    ) -> Result<ExpressionId> {
        if let Some((root, _)) = self.root(base)
            && let Role::Instance(members) = &self.tree.variables[root].role
        {
            return Ok(self.split_member(base, members[index as usize], at));
        }
        let Type::Struct(members) = self.type_of(base).clone() else {
            unreachable!("only structs have members")
        };
        let field = &members.fields[index as usize];
        let id = self.push(Kind::Field(base, index), field.ty.clone(), at, &[base]);
        self.with_precision(id, field.qualifiers.precision);
        let start = members.scalars_before(index as usize) as usize;
        self.fold(id, &[base], true, |ty, values| {
            values[0].1[start..][..ty.scalar_count() as usize].into()
        })
    }

    /// Turns `instance[i].member` into `member[i]`.
    fn split_member(
        &mut self,
        instance: ExpressionId,
        member: VariableId,
        at: Position,
    ) -> ExpressionId {
        let indices: Vec<_> = self
            .chain(instance)
            .filter_map(|node| {
                if let Kind::Index(_, index) = node.kind {
                    Some(index)
                } else {
                    None
                }
            })
            .collect();
        let whole = self.reference(member, at);
        indices.into_iter().rfold(whole, |base, index| {
            let id = self.push(
                Kind::Index(base, index),
                types::part(self.type_of(base), 0),
                at,
                &[base, index],
            );
            self.with_precision(id, self.node(base).precision)
        })
    }

    pub(super) fn length(&mut self, base: ExpressionId, at: Position) -> Result<ExpressionId> {
        let ty = self.type_of(base).clone();
        ensure!(
            ty.element().is_some(),
            at,
            "`{}` has no `length()`",
            Name(&ty)
        );
        let needed = if types::is_array(&ty) {
            feature::V120
        } else {
            since(420, 310).or(crate::extension::Extensions::PACK_420)
        };
        self.language
            .require(needed, at, format_args!("`length()` of `{}`", Name(&ty)))?;
        let Some(length) = ty.length() else {
            ensure!(
                !self.is_vertex_array(base),
                at,
                "this array has no `length()` before the layout gives the number of vertices"
            );
            ensure!(
                !self.is_referenced(base),
                at,
                "an open array in a buffer reference has no `length()`"
            );
            self.language.require(
                feature::STORAGE_BLOCKS,
                at,
                "`length()` of an array without a size",
            )?;
            return Ok(self.push(Kind::Length(base), INT, at, &[base]));
        };
        let length = self.constant(INT, [u64::from(length)].into(), at);
        if !self.node(base).has_effects {
            return Ok(length);
        }
        Ok(self.push(
            Kind::Sequence(Operands::from_slice(&[base, length])),
            INT,
            at,
            &[base],
        ))
    }
}
