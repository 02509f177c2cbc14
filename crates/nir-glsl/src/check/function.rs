//! Prototypes and definitions of functions and subroutines.

use nir_core::limits::gl;
use nir_core::{Mode, Qualifiers, Type};

use super::qualifier::{Class, Declared};
use super::scope::{Symbol, check_name};
use super::specifier::{Contents, check_size};
use super::{Checker, Context};
use crate::builtin;
use crate::error::{Result, bail, ensure};
use crate::language::{feature, since};
use crate::parse::syntax::{self, Variables, Word};
use crate::tree::*;
use crate::types::{self, Name, VOID};

impl<'a> Checker<'a> {
    pub(super) fn function(&mut self, syntax: &syntax::Function<'a>) -> Result<()> {
        let name = syntax.name;
        let local_prototype = syntax.body.is_none() && self.language.version == 110;
        ensure!(
            self.scopes.is_global() || local_prototype,
            name.at,
            "a function must be at global scope"
        );
        check_name(name)?;
        let declared = self.qualifiers(syntax.qualifiers)?;
        let function = self.prototype(syntax, &declared)?;
        if function.is_subroutine_type {
            ensure!(
                syntax.body.is_none(),
                name.at,
                "a subroutine type has no body"
            );
            let id = self.tree.functions.push(function);
            return self.scopes.declare(name, Symbol::SubroutineType(id));
        }
        ensure!(
            syntax.body.is_some() || function.implements.is_empty(),
            name.at,
            "a subroutine needs a body"
        );
        let id = self.overload(function, name, syntax.body.is_some())?;
        let Some(body) = syntax.body else {
            return Ok(());
        };
        if let Some(unnamed) = syntax
            .parameters
            .iter()
            .find(|parameter| parameter.declarators.is_empty())
        {
            bail!(unnamed.ty.name.at, "a definition must name its parameters");
        }
        self.context = Context {
            function: Some(id),
            ..Context::default()
        };
        let body = self.scoped(|this| {
            let parameters = this.tree.functions[id].parameters.clone();
            for (parameter, (variable, _)) in syntax.parameters.iter().zip(parameters) {
                let result = parameter.declarators.iter().try_for_each(|named| {
                    this.scopes.declare(named.name, Symbol::Variable(variable))
                });
                this.recover(result);
            }
            this.statements(body)
        });
        let function = &mut self.tree.functions[id];
        function.body = Some(body);
        let has_return = std::mem::take(&mut self.context).has_return;
        ensure!(
            has_return || function.result == VOID,
            name.at,
            "{name} has no `return` statement"
        );
        Ok(())
    }

    fn prototype(
        &mut self,
        syntax: &syntax::Function<'a>,
        declared: &Declared<'a>,
    ) -> Result<Function> {
        let (name, at) = (syntax.name, syntax.result.name.at);
        let index = if declared.subroutine_types.is_empty() {
            Class::empty()
        } else {
            Class::INDEX
        };
        declared.allow_only(
            Class::PRECISION | Class::PRECISE | Class::SUBROUTINE | index,
            "a function's result",
        )?;
        ensure!(
            declared
                .facts
                .index
                .is_none_or(|index| index < gl::MAX_SUBROUTINES),
            at,
            "`index` passes the limit of {}",
            gl::MAX_SUBROUTINES
        );
        ensure!(
            !(self.language.es && syntax.result.members.is_some()),
            at,
            "a struct cannot be defined in a prototype"
        );
        let result = self.specifier(&syntax.result)?;
        let returnable = !types::is_unsized(&result) && !self.holds(&result, Contents::OPAQUE);
        ensure!(
            returnable,
            at,
            "a function cannot return `{}`",
            Name(&result)
        );
        if types::is_array(&result) || (self.language.es && self.holds(&result, Contents::ARRAY)) {
            self.language
                .require(feature::V120, at, "functions that return arrays")?;
        }
        check_size(&result, at)?;
        let parameters = syntax
            .parameters
            .iter()
            .map(|parameter| self.parameter(parameter))
            .collect::<Result<Vec<_>>>()?;
        let plain = result == VOID && parameters.is_empty();
        ensure!(
            plain || name.text != "main",
            name.at,
            "`main` must be `void main()`"
        );
        let mut function = Function {
            name: name.text.to_owned(),
            at: name.at,
            precision: self.precision(declared, &result, syntax.result.name)?,
            precise: declared.facts.precise,
            result,
            parameters,
            body: None,
            calls: Vec::new(),
            is_subroutine_type: declared.has(Class::SUBROUTINE)
                && declared.subroutine_types.is_empty(),
            implements: Vec::new(),
            index: declared.facts.index,
        };
        for &type_name in &declared.subroutine_types {
            let Some(&Symbol::SubroutineType(prototype)) = self.scopes.get(type_name.text) else {
                bail!(type_name.at, "{type_name} is not a subroutine type");
            };
            let prototype = &self.tree.functions[prototype];
            let fits = self.same_parameters(prototype, &function)
                && self.same_qualifiers(prototype, &function)
                && types::same(&prototype.result, &function.result);
            ensure!(
                fits,
                name.at,
                "{name} does not match the subroutine type {type_name}"
            );
            function.implements.push(type_name.text.to_owned());
        }
        Ok(function)
    }

    fn parameter(&mut self, parameter: &Variables<'a>) -> Result<(VariableId, Direction)> {
        let (declared, type_name) = (self.qualifiers(parameter.qualifiers)?, parameter.ty.name);
        ensure!(
            parameter.ty.members.is_none() || !self.language.es,
            type_name.at,
            "a struct cannot be defined in a prototype"
        );
        let mut ty = self.specifier(&parameter.ty)?;
        let mut name = Word {
            text: "",
            at: type_name.at,
        };
        if let [declarator] = parameter.declarators {
            name = declarator.name;
            ty = self.array_of(ty, declarator.dimensions, name.at)?;
        }
        ensure!(
            ty != VOID && !types::is_unsized(&ty),
            name.at,
            "a parameter cannot have the type `{}`",
            Name(&ty)
        );
        check_size(&ty, name.at)?;
        let memory = if matches!(types::innermost(&ty), Type::Image(_)) {
            Class::MEMORY | Class::FORMAT
        } else {
            Class::empty()
        };
        declared.allow_only(
            Class::CONST | Class::STORAGE | Class::PRECISION | Class::PRECISE | memory,
            "this parameter",
        )?;
        let direction = match declared.storage {
            "" | "in" => Direction::In,
            "out" => Direction::Out,
            "inout" => Direction::InOut,
            other => bail!(
                declared.position(Class::STORAGE, name.at),
                "`{other}` is not allowed on a parameter"
            ),
        };
        if direction != Direction::In {
            declared.forbid(Class::CONST, "an output parameter")?;
            ensure!(
                !self.holds(&ty, Contents::OPAQUE)
                    || *types::innermost(&ty) == nir_core::Type::RayQuery,
                name.at,
                "an output parameter cannot have the type `{}`",
                Name(&ty)
            );
            if types::is_array(&ty) {
                self.language
                    .require(since(120, 100), name.at, "arrays as output parameters")?;
            }
        }
        let qualifiers = Qualifiers {
            precision: self.precision(&declared, &ty, type_name)?,
            ..declared.facts.clone()
        };
        let variable = Variable {
            qualifiers,
            constant: declared.has(Class::CONST),
            ..Variable::new(name.text, name.at, Mode::Parameter, ty)
        };
        Ok((self.tree.variables.push(variable), direction))
    }

    fn same_parameters(&self, a: &Function, b: &Function) -> bool {
        let ty = |parameter: &(VariableId, Direction)| &self.tree.variables[parameter.0].ty;
        a.parameters.len() == b.parameters.len()
            && a.parameters
                .iter()
                .zip(&b.parameters)
                .all(|(a, b)| types::same(ty(a), ty(b)))
    }

    fn same_qualifiers(&self, a: &Function, b: &Function) -> bool {
        let facts = |&(id, direction): &(VariableId, Direction)| {
            let variable = &self.tree.variables[id];
            (
                direction,
                variable.constant,
                Qualifiers {
                    precise: false,
                    ..variable.qualifiers.clone()
                },
            )
        };
        a.precision == b.precision
            && a.parameters
                .iter()
                .map(facts)
                .eq(b.parameters.iter().map(facts))
    }

    /// Adds a function to those of its name, or finds its earlier prototype.
    fn overload(
        &mut self,
        function: Function,
        name: Word<'a>,
        defines: bool,
    ) -> Result<FunctionId> {
        if self.language.es {
            let types: Vec<_> = function
                .parameters
                .iter()
                .map(|&(id, _)| self.tree.variables[id].ty.clone())
                .collect();
            let mut builtins = builtin::signatures(name.text, &types, &self.language).into_iter();
            let redefines = builtins.any(|builtin| {
                builtin
                    .parameters
                    .iter()
                    .map(|parameter| &parameter.0)
                    .eq(&types)
            });
            let overloads =
                self.language.version >= 300 && builtin::exists(name.text, &self.language);
            ensure!(
                !redefines && !overloads,
                name.at,
                "{} does not let a shader declare the built-in function {name}",
                self.language.name()
            );
        }
        // GLSL 1.10 keeps the names of functions apart from those of variables.
        let apart = self.language.version == 110
            && !matches!(self.scopes.get_here(name.text), Some(Symbol::Struct(_)));
        if !apart && !matches!(self.scopes.get(name.text), Some(Symbol::Function)) {
            self.scopes.declare(name, Symbol::Function)?;
        }
        self.spend_on_overloads(name)?;
        let mut known = self.overloads.get(name.text).into_iter().flatten().copied();
        let Some(id) = known.find(|&id| self.same_parameters(&self.tree.functions[id], &function))
        else {
            let id = self.tree.functions.push(function);
            self.overloads.entry(name.text).or_default().push(id);
            return Ok(id);
        };
        let earlier = &self.tree.functions[id];
        ensure!(
            types::same(&earlier.result, &function.result),
            name.at,
            "{name} was declared to return `{}`",
            Name(&earlier.result)
        );
        ensure!(
            self.same_qualifiers(earlier, &function),
            name.at,
            "{name} was declared with other qualifiers"
        );
        ensure!(
            !defines || earlier.body.is_none(),
            name.at,
            "{name} is already defined"
        );
        ensure!(
            defines || earlier.body.is_some() || !self.language.is_es_100(),
            name.at,
            "{name} is already declared"
        );
        if defines {
            self.tree.functions[id] = function;
        }
        Ok(id)
    }
}
