//! Built-in variables, which are declared when first named, and declarations that amend others.

use nir_core::{BuiltIn, Field, Membership, Mode, Position, Qualifiers, Scalar, Stage, Type};

use super::Checker;
use super::interface::VARYING;
use super::primitives::vertex_array_name;
use super::qualifier::{Class, Declared};
use super::scope::{Symbol, check_name};
use crate::builtin::variables::{self, Row};
use crate::error::{Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::language::{feature, since};
use crate::parse::syntax::{Block, Declarator, Qualifier, Word};
use crate::tree::*;
use crate::types::{self, Name};

/// A redeclaration keeps a member's type, but may give an array its size.
fn check_member_type(earlier: &Type, again: &Variable) -> Result<()> {
    let fits = match (earlier, &again.ty) {
        (Type::Array(open), Type::Array(sized)) if open.length.is_none() => {
            types::same(&open.element, &sized.element)
        }
        (earlier, again) => types::same(earlier, again),
    };
    ensure!(
        fits,
        again.at,
        "`{}` has the type `{}`",
        again.name,
        Name(earlier)
    );
    variables::check_length(&again.name, again.ty.length().unwrap_or(0), again.at)
}

impl<'a> Checker<'a> {
    pub(super) fn builtin_struct(&mut self, name: &str) -> Option<Type> {
        if let Some(known) = self.builtin_structs.get(name) {
            return Some(known.clone());
        }
        let (name, members) = variables::structure(name, &self.language)?;
        let precision = self.language.es.then_some(nir_core::Precision::High);
        let field = |(name, ty): (&str, Type)| Field {
            name: name.to_owned(),
            ty,
            qualifiers: Qualifiers {
                precision,
                ..Qualifiers::default()
            },
        };
        let ty = Type::structure(name, members.map(field).collect());
        self.builtin_structs.insert(name, ty.clone());
        Some(ty)
    }

    fn declare_builtin(&mut self, row: Row, at: Position) -> VariableId {
        let element = types::from_name(row.ty)
            .or_else(|| self.builtin_struct(row.ty))
            .expect("the table names types");
        let mut variable = Variable::new(
            row.name,
            at,
            row.mode,
            types::with_dimensions(element, row.length),
        );
        variable.global = true;
        variable.qualifiers.precision = row.precision(&self.language);
        variable.qualifiers.fetched = row.name == BuiltIn::LastFragData.name();
        variable.qualifiers.patch = matches!(
            BuiltIn::from_name(row.name),
            Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner | BuiltIn::BoundingBox)
        );
        let id = self.tree.variables.push(variable);
        self.builtins.insert(row.name.to_owned(), id);
        id
    }

    pub(super) fn builtin_variable(&mut self, name: Word) -> Result<VariableId> {
        if let Some(&known) = self.builtins.get(name.text) {
            return Ok(known);
        }
        for mode in [Mode::Input, Mode::Output] {
            if vertex_array_name(self.language.stage, mode) == Some(name.text) {
                return self.declare_vertex_array((name, mode), None, None);
            }
        }
        let row = variables::find(name, &self.language)?;
        let withheld = row.is_per_vertex() && self.tree.settings.per_vertex.is_some();
        ensure!(
            !withheld,
            name.at,
            "{name} is not in the redeclaration of `gl_PerVertex`"
        );
        Ok(self
            .builtins
            .get(row.name)
            .copied()
            .unwrap_or_else(|| self.declare_builtin(row, name.at)))
    }

    pub(super) fn builtin_constant(&mut self, name: Word) -> Result<Option<ExpressionId>> {
        let (ty, value): (_, Scalars) = if name.text == "gl_WorkGroupSize"
            && self.language.stage == Stage::Compute
        {
            let Some(size) = self.tree.settings.local_size else {
                bail!(name.at, "{name} is used before the local size is declared")
            };
            (Type::Vector(Scalar::U32, 3), size.map(u64::from).into())
        } else if let Some((scalar, value)) =
            crate::builtin::constants::enumerant(name.text, &self.language)
        {
            (Type::Vector(scalar, 1), [u64::from(value)].into())
        } else {
            let Some(values) = crate::builtin::constants::find(name.text, &self.language) else {
                return Ok(None);
            };
            (
                Type::Vector(Scalar::I32, values.len() as u8),
                values.iter().map(|&value| u64::from(value)).collect(),
            )
        };
        Ok(Some(self.constant(ty, value, name.at)))
    }

    pub(super) fn redeclare_builtin(
        &mut self,
        again: Variable,
        declared: &Declared,
        name: Word,
    ) -> Result<()> {
        let id = self
            .builtin_variable(name)
            .or_else(|error| check_name(name).and(Err(error)))?;
        let (language, earlier) = (self.language, &self.tree.variables[id]);
        let (used, was_unsized) = (earlier.used, types::is_unsized(&earlier.ty));
        ensure!(
            earlier.qualifiers.member_of.is_none(),
            name.at,
            "{name} is already redeclared in `gl_PerVertex`"
        );
        // `gl_FragDepth` and system values may leave out their storage.
        let same_mode = earlier.mode == again.mode
            || (again.mode == Mode::Private
                && (name.text == "gl_FragDepth" || earlier.qualifiers.fetched));
        ensure!(
            same_mode,
            name.at,
            "{name} is redeclared with other storage"
        );
        if was_unsized {
            self.resize(id, &again)?;
            variables::check_length(name.text, again.ty.length().unwrap_or(0), name.at)?;
        } else {
            ensure!(
                types::same(&earlier.ty, &again.ty),
                name.at,
                "{name} has the type `{}`",
                Name(&earlier.ty)
            );
        }
        let (needed, classes) = match name.text {
            _ if was_unsized => (feature::ALWAYS, VARYING | self.stage_classes(again.mode)),
            "gl_FragCoord" => (since(150, 0).or(X::COORD_CONVENTIONS), Class::FRAG_COORD),
            "gl_LastFragData" => {
                let own = &mut self.tree.variables[id].qualifiers.precision;
                *own = again.qualifiers.precision.or(*own);
                (feature::ALWAYS, Class::FETCH)
            }
            "gl_FragDepth" => (since(420, 0).or(X::CONSERVATIVE_DEPTH), Class::DEPTH),
            "gl_Position" | "gl_PointSize" => (
                feature::VARYING_LOCATIONS,
                Class::INVARIANT | Class::FEEDBACK | Class::STREAM,
            ),
            "gl_Layer" | "gl_ViewportIndex" | "gl_PrimitiveID" => {
                (feature::DESKTOP, VARYING | self.stage_classes(again.mode))
            }
            "gl_Color" | "gl_SecondaryColor" if language.stage == Stage::Fragment => {
                (since(130, 0), VARYING)
            }
            "gl_FrontColor"
            | "gl_BackColor"
            | "gl_FrontSecondaryColor"
            | "gl_BackSecondaryColor" => (since(130, 0), VARYING),
            _ => bail!(name.at, "{name} cannot be redeclared"),
        };
        language.require(needed, name.at, format_args!("redeclarations of {name}"))?;
        declared.allow_only(
            Class::STORAGE | Class::PRECISION | Class::PRECISE | classes,
            name,
        )?;
        if name.text == "gl_FragCoord" {
            let earlier = self.tree.settings.frag_coord.replace(declared.frag_coord);
            ensure!(
                earlier.is_some() || !used,
                name.at,
                "{name} is redeclared after it was used"
            );
            ensure!(
                earlier.is_none_or(|earlier| earlier == declared.frag_coord),
                name.at,
                "{name} was redeclared with another layout"
            );
        }
        self.amend(id, &again.qualifiers);
        Ok(())
    }

    fn amend(&mut self, id: VariableId, more: &Qualifiers) {
        let facts = &mut self.tree.variables[id].qualifiers;
        facts.interpolation = more.interpolation.or(facts.interpolation);
        facts.centroid |= more.centroid;
        facts.sample |= more.sample;
        facts.invariant |= more.invariant;
        facts.precise |= more.precise;
        facts.stream = facts.stream.max(more.stream);
        facts.xfb_buffer = more.xfb_buffer.or(facts.xfb_buffer);
        facts.xfb_offset = more.xfb_offset.or(facts.xfb_offset);
    }

    /// `out gl_PerVertex { ... };`, `in gl_PerVertex { ... } gl_in[];` and their like.
    pub(super) fn redeclare_block(&mut self, block: &Block<'a>, mode: Mode) -> Result<()> {
        let (name, stage) = (block.name, self.language.stage);
        let expected = match stage {
            Stage::Fragment => "gl_PerFragment",
            _ => "gl_PerVertex",
        };
        ensure!(
            name.text == expected,
            name.at,
            "a {} shader has no {mode} block {name}",
            stage.title()
        );
        let array = vertex_array_name(stage, mode);
        match (array, block.instance.map(|own| own.name.text)) {
            (None, Some(_)) => bail!(name.at, "{name} has no instance name"),
            (Some(array), own) if own != Some(array) => {
                bail!(name.at, "{name} must be redeclared as `{array}[]`")
            }
            _ => {}
        }
        ensure!(
            self.redeclared_members(mode).is_none(),
            name.at,
            "{name} is already redeclared"
        );
        let is_used = |variable: &Variable| {
            variable.mode == mode
                && variable.used
                && (variables::is_per_vertex(&variable.name) || array == Some(&variable.name))
        };
        ensure!(
            stage == Stage::Fragment || !self.tree.variables.values().any(is_used),
            name.at,
            "{name} is redeclared after one of its members was used"
        );
        let outer = self.qualifiers(block.qualifiers)?;
        let (mut feedback, mut fields) = (self.block_feedback(&outer.facts, name.at)?, Vec::new());
        for member in block.members {
            let (declared, element) = (
                self.qualifiers(member.qualifiers)?,
                self.specifier(&member.ty)?,
            );
            declared.allow_only(
                Class::STORAGE
                    | Class::PRECISION
                    | Class::PRECISE
                    | VARYING
                    | self.stage_classes(mode),
                "a built-in variable",
            )?;
            for &Declarator {
                name: word,
                dimensions,
                ..
            } in member.declarators
            {
                let ty = self.array_of(element.clone(), dimensions, word.at)?;
                let mut again = Variable::new(word.text, word.at, mode, ty);
                again.qualifiers = Qualifiers {
                    stream: self.stream(&outer, mode),
                    ..declared.facts.clone()
                };
                self.place_for_feedback(&mut again.qualifiers, &again.ty, &mut feedback, word.at)?;
                match array {
                    Some(_) => check_member_type(&self.vertex_member(word)?.ty, &again)?,
                    None => self.redeclare_member(&again, name, fields.len() as u32)?,
                }
                again.qualifiers.precision = self.language.es.then_some(nir_core::Precision::High);
                fields.push(Field {
                    name: again.name,
                    ty: again.ty,
                    qualifiers: again.qualifiers,
                });
            }
        }
        *self.redeclared_members(mode) = Some(fields.iter().map(|own| own.name.clone()).collect());
        if let Some(instance) = block.instance {
            let ty = self.array_of(types::INT, instance.dimensions, name.at)?;
            ensure!(
                types::dimensions(&ty).count() == 1,
                name.at,
                "{} must be an array, with an element for each vertex",
                instance.name
            );
            self.declare_vertex_array((instance.name, mode), ty.length(), Some(fields))?;
        }
        Ok(())
    }

    fn redeclared_members(&mut self, mode: Mode) -> &mut Option<Vec<String>> {
        match mode {
            Mode::Output => &mut self.tree.settings.per_vertex,
            _ => &mut self.tree.settings.per_vertex_in,
        }
    }

    /// A member of a built-in block that has no instance name.
    fn redeclare_member(&mut self, again: &Variable, block: Word, index: u32) -> Result<()> {
        let word = Word {
            text: &again.name,
            at: again.at,
        };
        let id = self.builtin_variable(word)?;
        let earlier = &self.tree.variables[id];
        let is_member = earlier.mode == again.mode
            && (again.mode == Mode::Input || variables::is_per_vertex(word.text));
        ensure!(is_member, word.at, "{word} is not a member of {block}");
        check_member_type(&earlier.ty, again)?;
        if types::is_unsized(&earlier.ty) {
            self.resize(id, again)?;
        }
        self.amend(id, &again.qualifiers);
        self.tree.variables[id].qualifiers.member_of =
            (again.mode == Mode::Output).then(|| Membership {
                block: block.text.to_owned(),
                index,
                dimensions: Vec::new(),
            });
        Ok(())
    }

    /// `invariant a;` or `precise a;`
    pub(super) fn requalify(
        &mut self,
        qualifiers: &[Qualifier<'a>],
        names: &[Word<'a>],
    ) -> Result<()> {
        let declared = self.qualifiers(qualifiers)?;
        declared.allow_only(
            Class::INVARIANT | Class::PRECISE,
            "a variable that is already declared",
        )?;
        for &name in names {
            let id = match self.scopes.get_here(name.text) {
                Some(&Symbol::Variable(id)) => id,
                Some(&Symbol::Member(block, index)) => {
                    declared.forbid(Class::INVARIANT, name)?;
                    if let crate::tree::Role::Buffer(members) = &mut self.tree.variables[block].role
                    {
                        members[index as usize].precise = true;
                    }
                    continue;
                }
                None if name.text.starts_with("gl_") && self.scopes.is_global() => {
                    self.builtin_variable(name)?
                }
                _ => bail!(name.at, "{name} is not a variable of this scope"),
            };
            let variable = &self.tree.variables[id];
            ensure!(
                !variable.used,
                name.at,
                "{name} is given a qualifier after it was used"
            );
            let may_be_invariant = match (variable.mode, self.language.stage) {
                (Mode::Output, stage) if stage.processes_vertices() => true,
                (Mode::Output, _) => self.language.has(since(130, 100)),
                (Mode::Input, stage) if !matches!(stage, Stage::Vertex | Stage::Compute) => {
                    !self.language.has(since(0, 300)) && name.text != "gl_FrontFacing"
                }
                _ => false,
            };
            if !may_be_invariant {
                declared.forbid(Class::INVARIANT, name)?;
            }
            self.amend(id, &declared.facts);
        }
        Ok(())
    }
}
