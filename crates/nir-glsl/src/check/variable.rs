//! Declarations of variables, and their initializers.

use nir_core::{Mode, Position, Qualifiers, Stage, Type};

use super::Checker;
use super::qualifier::{Class, Declared};
use super::scope::Symbol;
use super::specifier::{Contents, check_size};
use crate::error::{Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::language::{feature, since};
use crate::parse::syntax::{self, Declarator, ExpressionKind, Variables};
use crate::tree::*;
use crate::types::{self, Name, UINT, VOID};

/// The declared type, with the lengths that it leaves open taken from the initializer's.
fn sized_like(declared: &Type, given: &Type) -> Type {
    let mut given = types::dimensions(given);
    let lengths = types::dimensions(declared).map(|length| length.or(given.next().flatten()));
    types::with_dimensions(types::innermost(declared).clone(), lengths)
}

impl<'a> Checker<'a> {
    pub(super) fn mode(&self, declared: &Declared, at: Position) -> Result<Mode> {
        let Some(word) = declared.find(Class::STORAGE) else {
            return Ok(Mode::Private);
        };
        ensure!(
            self.scopes.is_global(),
            word.at,
            "{word} is not allowed on a local variable"
        );
        declared.forbid(Class::CONST, format_args!("a variable that is {word}"))?;
        let stage = self.language.stage;
        if matches!(word.text, "in" | "out") {
            let feature = feature::V130
                .or(X::ATTRIB_LOCATION)
                .or(X::COORD_CONVENTIONS)
                .or(X::SEPARATE_OBJECTS);
            self.language
                .require(feature, word.at, format_args!("{word} variables"))?;
        }
        if matches!(word.text, "attribute" | "varying")
            && !self
                .language
                .extensions
                .intersects(X::COORD_CONVENTIONS | X::ES_SEPARATE_OBJECTS)
        {
            declared.forbid(Class::LAYOUT, format_args!("a variable that is {word}"))?;
        }
        Ok(match (word.text, stage) {
            ("uniform", _) => Mode::Uniform,
            ("shared", Stage::Compute) => Mode::Shared,
            ("attribute", Stage::Vertex) | ("varying", Stage::Fragment) => Mode::Input,
            ("varying", Stage::Vertex | Stage::Geometry) => Mode::Output,
            ("in", _) if stage != Stage::Compute => Mode::Input,
            ("out", _) if stage != Stage::Compute => Mode::Output,
            ("buffer", _) => bail!(at, "a `buffer` variable must be in a block"),
            ("inout", Stage::Fragment)
                if self.language.extensions.contains(X::FRAMEBUFFER_FETCH) =>
            {
                self.language
                    .require(feature::V130, word.at, "`inout` variables")?;
                Mode::Output
            }
            ("inout", _) => bail!(word.at, "`inout` is only for parameters"),
            _ => bail!(
                word.at,
                "a {} shader cannot declare {word} variables",
                stage.title()
            ),
        })
    }

    pub(super) fn variables(
        &mut self,
        variables: &Variables<'a>,
        statements: &mut Vec<StatementId>,
    ) -> Result<()> {
        let (declared, type_name) = (self.qualifiers(variables.qualifiers)?, variables.ty.name);
        let mode = self.mode(&declared, type_name.at)?;
        let mut prototype = Variable::new("", type_name.at, mode, VOID);
        if let Some(&Symbol::SubroutineType(function)) = self.scopes.get(type_name.text) {
            let fits = mode == Mode::Uniform && declared.has(Class::SUBROUTINE);
            ensure!(
                fits,
                type_name.at,
                "a variable of a subroutine type must be a `subroutine uniform`"
            );
            prototype.role = Role::Selector(function);
            prototype.ty = self.array_of(UINT, variables.ty.dimensions, type_name.at)?;
        } else {
            declared.forbid(
                Class::SUBROUTINE,
                format_args!("a variable of the type {type_name}"),
            )?;
            prototype.ty = self.specifier(&variables.ty)?;
        }
        if variables.declarators.is_empty() {
            return self.empty_declaration(&declared, &prototype.ty, variables);
        }
        prototype.qualifiers = Qualifiers {
            precision: self.precision(&declared, &prototype.ty, type_name)?,
            stream: self.stream(&declared, mode),
            fetched: declared.storage == "inout",
            ..declared.facts.clone()
        };
        prototype.global = self.scopes.is_global();
        prototype.constant = declared.has(Class::CONST);
        for declarator in variables.declarators {
            let name = declarator.name;
            ensure!(prototype.ty != VOID, name.at, "a variable cannot be `void`");
            let ty = self.array_of(prototype.ty.clone(), declarator.dimensions, name.at)?;
            let variable = Variable {
                name: name.text.to_owned(),
                at: name.at,
                ty,
                ..prototype.clone()
            };
            self.variable(variable, &declared, declarator, statements)?;
        }
        Ok(())
    }

    fn empty_declaration(
        &mut self,
        declared: &Declared,
        ty: &Type,
        variables: &Variables,
    ) -> Result<()> {
        let at = variables.ty.name.at;
        if let (Type::AtomicCounter, Some(binding), Some(offset)) =
            (ty, declared.facts.binding, declared.facts.offset)
        {
            self.counter_offsets.insert(binding, offset);
        }
        ensure!(
            !(self.language.es && types::is_unsized(ty)),
            at,
            "an array needs a size or an initializer"
        );
        if variables.ty.members.is_some() {
            declared.forbid(
                Class::PRECISION | Class::MATRIX_ORDER | Class::PACKING,
                "a struct",
            )?;
        }
        Ok(())
    }

    fn variable(
        &mut self,
        mut variable: Variable,
        declared: &Declared,
        declarator: &Declarator<'a>,
        statements: &mut Vec<StatementId>,
    ) -> Result<()> {
        let name = declarator.name;
        let initializer = match &declarator.initializer {
            // Shared memory is zero at first, so this only makes that a promise.
            Some(syntax::Expression {
                kind: ExpressionKind::List([]),
                ..
            }) if variable.mode == Mode::Shared => {
                variable.qualifiers.initializer = Some(Vec::new());
                None
            }
            Some(initializer) => {
                let value = self.variable_initializer(&mut variable, initializer)?;
                Some(self.specialize(&mut variable, declared, value)?)
            }
            None => None,
        };
        ensure!(
            initializer.is_some() || !variable.constant,
            name.at,
            "the constant {name} needs an initializer"
        );
        if variable.mode == Mode::Output {
            let (facts, ty) = (&mut variable.qualifiers, &variable.ty);
            self.place_for_feedback(facts, ty, &mut Default::default(), name.at)?;
        }
        if variable.global && variable.is_builtin() {
            return self.redeclare_builtin(variable, declared, name);
        }
        self.size_for_vertices(&mut variable)?;
        let inner_unsized = types::dimensions(&variable.ty)
            .skip(1)
            .any(|length| length.is_none());
        let open = inner_unsized
            || (self.language.es
                && !self.language.is_vulkan()
                && variable.least_vertices.is_none()
                && types::is_unsized(&variable.ty));
        ensure!(
            !open,
            name.at,
            "the array {name} needs a size or an initializer"
        );
        check_size(&variable.ty, name.at)?;
        self.check_storage(&mut variable, declared)?;
        let id = match self.scopes.get_here(name.text) {
            Some(&Symbol::Variable(earlier))
                if types::is_unsized(&self.tree.variables[earlier].ty) =>
            {
                self.resize(earlier, &variable)?;
                self.tree.variables[earlier].initializer = variable.initializer;
                self.tree.variables[earlier].written |= initializer.is_some();
                earlier
            }
            _ => {
                let id = self.tree.variables.push(variable);
                self.scopes.declare(name, Symbol::Variable(id))?;
                id
            }
        };
        if !self.scopes.is_global() {
            statements.push(
                self.tree
                    .statements
                    .push(Statement::Declare(id, initializer)),
            );
        }
        Ok(())
    }

    /// Gives a size to an array that was declared without one.
    pub(super) fn resize(&mut self, earlier: VariableId, again: &Variable) -> Result<()> {
        let (earlier, name) = (&mut self.tree.variables[earlier], &again.name);
        let same_elements = types::is_array(&again.ty)
            && types::same(&types::part(&earlier.ty, 0), &types::part(&again.ty, 0));
        ensure!(
            same_elements,
            again.at,
            "`{name}` is already declared as `{}`",
            Name(&earlier.ty)
        );
        ensure!(
            earlier.mode == again.mode,
            again.at,
            "`{name}` is already declared with other storage"
        );
        let least = earlier.least_vertices.unwrap_or(earlier.least_length);
        let fits = again.ty.length().is_none_or(|length| length >= least);
        ensure!(
            fits,
            again.at,
            "`{name}` needs {least} elements for the indices that it has been given"
        );
        earlier.ty = again.ty.clone();
        Ok(())
    }

    fn variable_initializer(
        &mut self,
        variable: &mut Variable,
        initializer: &syntax::Expression<'a>,
    ) -> Result<ExpressionId> {
        let (language, at) = (self.language, initializer.at);
        match variable.mode {
            _ if self.holds(&variable.ty, Contents::OPAQUE) => {
                bail!(at, "`{}` cannot be initialized", Name(&variable.ty))
            }
            Mode::Private => {}
            Mode::Uniform => language.require(since(120, 0), at, "initializers of uniforms")?,
            mode => bail!(at, "{mode} variables cannot be initialized"),
        }
        if types::is_array(&variable.ty) {
            language.require(feature::V120, at, "initializers of arrays")?;
        }
        let id = self.initializer(&variable.ty, initializer)?;
        if variable.mode == Mode::Uniform {
            self.spend(self.type_of(id).scalar_count() as usize, at)?;
        }
        let node = self.node(id);
        variable.ty = node.ty.clone();
        let is_constant =
            node.value.is_some() && !(node.has_sequence && language.has(since(430, 300)));
        let must_be_constant = match variable.constant {
            true => variable.global || !language.has(feature::PACK_420),
            false => variable.mode == Mode::Uniform || (variable.global && language.es),
        };
        ensure!(
            is_constant || !must_be_constant,
            at,
            "the initializer of `{}` must be a constant expression",
            variable.name
        );
        if variable.mode == Mode::Uniform {
            variable.qualifiers.initializer = node.value.as_deref().map(<[u64]>::to_vec);
        } else if variable.global || (variable.constant && is_constant) {
            variable.initializer = Some(id);
        }
        Ok(id)
    }

    /// An initializer, converted to `ty`. It fills in the array lengths that `ty` lacks.
    fn initializer(
        &mut self,
        ty: &Type,
        initializer: &syntax::Expression<'a>,
    ) -> Result<ExpressionId> {
        let at = initializer.at;
        let ExpressionKind::List(items) = initializer.kind else {
            let value = self.value(initializer)?;
            return self.convert(
                value,
                &sized_like(ty, self.type_of(value)),
                "the initializer",
            );
        };
        if items.is_empty() {
            ensure!(
                !types::is_unsized(ty),
                at,
                "`{{}}` cannot give an array its size"
            );
            check_size(ty, at)?;
            self.spend(ty.scalar_count() as usize, at)?;
            return Ok(self.constant(ty.clone(), vec![0; ty.scalar_count() as usize].into(), at));
        }
        let count = if types::is_array(ty) {
            ty.length().unwrap_or(items.len() as u32)
        } else {
            types::part_count(ty)
        };
        ensure!(
            count > 0,
            at,
            "`{}` cannot be initialized with braces",
            Name(ty)
        );
        ensure!(
            count as usize == items.len(),
            at,
            "`{}` takes {count} initializers, not {}",
            Name(ty),
            items.len()
        );
        let mut operands = Operands::new();
        for (index, item) in (0..).zip(items) {
            let first = operands.first().filter(|_| types::is_array(ty));
            let part = first.map_or_else(
                || types::part(ty, index),
                |&first| self.type_of(first).clone(),
            );
            operands.push(nir_core::limits::recurse(|| self.initializer(&part, item))?);
        }
        let ty = if types::is_array(ty) {
            Type::array(self.type_of(operands[0]).clone(), Some(count), None)
        } else {
            ty.clone()
        };
        self.pure(Operation::Construct, operands, ty, at)
    }
}
