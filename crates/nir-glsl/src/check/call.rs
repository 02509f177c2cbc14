//! Calls: finds the function that is meant, and checks the arguments against it.

use nir_core::limits::gl;
use nir_core::{Mode, Position, Precision, Qualifiers, TextureOp, Type};
use smallvec::{SmallVec, smallvec};

use super::Checker;
use super::conversion::Choice;
use super::scope::Symbol;
use crate::builtin::{self, Action, Offsets, Parameter, Signature};
use crate::error::{Error, Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::language::{feature, since};
use crate::operator::Binary;
use crate::parse::feature_of;
use crate::parse::syntax::{self, ExpressionKind as Syntax, Word};
use crate::tree::*;
use crate::types::{self, Name};

/// A lookup is dear enough to be worth a branch around it.
const TEXTURE_COST: u8 = 100;

fn describe<'t>(name: &str, types: impl Iterator<Item = &'t Type>) -> String {
    format!(
        "`{name}({})`",
        types
            .map(|ty| Name(ty).to_string())
            .collect::<Vec<_>>()
            .join(", ")
    )
}

impl<'a> Checker<'a> {
    pub(super) fn call(
        &mut self,
        callee: &syntax::Expression<'a>,
        arguments: &[syntax::Expression<'a>],
        at: Position,
    ) -> Result<ExpressionId> {
        if let Syntax::Field(base, method) = callee.kind {
            ensure!(
                method == "length" && arguments.is_empty(),
                at,
                "the only method is `length()`"
            );
            let base = self.place(base)?;
            return self.length(base, at);
        }
        let (mut head, mut sizes) = (callee, Vec::new());
        while let Syntax::Index(inner, size) = head.kind {
            sizes.push(size.copied());
            head = inner;
        }
        sizes.reverse();
        let (Syntax::Name(text) | Syntax::TypeName(text)) = head.kind else {
            bail!(at, "this expression cannot be called")
        };
        let name = Word { text, at: head.at };
        let operands: Operands = arguments
            .iter()
            .map(|argument| self.expression(argument))
            .collect::<Result<_>>()?;
        match self.scopes.get(text) {
            Some(Symbol::Poisoned) => Err(Error::consequence()),
            Some(&Symbol::Variable(variable))
                if let Role::Selector(prototype) = self.tree.variables[variable].role =>
            {
                let selector = self.place(callee)?;
                ensure!(
                    !types::is_array(self.type_of(selector)),
                    at,
                    "an array of subroutines must be indexed"
                );
                self.call_function(
                    Callee::Subroutine(prototype, selector),
                    prototype,
                    &operands,
                    at,
                )
            }
            Some(Symbol::Variable(_) | Symbol::Member(..)) if self.language.version != 110 => {
                bail!(at, "{name} is a variable here, and cannot be called")
            }
            symbol
                if matches!(head.kind, Syntax::TypeName(_))
                    || matches!(symbol, Some(Symbol::Struct(_)))
                    || !sizes.is_empty()
                    || text.starts_with("gl_") =>
            {
                operands
                    .iter()
                    .try_for_each(|&operand| self.check_readable(operand))?;
                let element = self.named_type(name)?;
                let ty = self.array_of(element, &sizes, at)?;
                self.construct(ty, operands, at)
            }
            _ => self.resolve(name, &operands),
        }
    }

    fn parameters(&self, function: FunctionId) -> SmallVec<[Parameter; 4]> {
        let parameters = self.tree.functions[function].parameters.iter();
        parameters
            .map(|&(id, direction)| (self.tree.variables[id].ty.clone(), direction))
            .collect()
    }

    pub(super) fn spend_on_overloads(&mut self, name: Word) -> Result<()> {
        let own = self.overloads.get(name.text).into_iter().flatten();
        let steps = own
            .take_while(|_| self.work <= super::MAX_WORK)
            .map(|&id| 1 + self.tree.functions[id].parameters.len() / 4);
        self.spend(steps.sum(), name.at)
    }

    /// An exact match wins over one with conversions, and then the shader's own function wins.
    fn resolve(&mut self, name: Word, operands: &[ExpressionId]) -> Result<ExpressionId> {
        let types: SmallVec<[Type; 4]> = operands
            .iter()
            .map(|&id| self.type_of(id).clone())
            .collect();
        self.spend_on_overloads(name)?;
        let own = self.overloads.get(name.text).map_or(&[][..], Vec::as_slice);
        let own_parameters: Vec<_> = own.iter().map(|&id| self.parameters(id)).collect();
        let own_choice = self.choose(
            own_parameters.iter().map(|list| &list[..]),
            &types,
            self.language.has(feature::INT_TO_UINT),
        );
        // In GLSL 1.10 a shader's function hides all built-in ones of its name.
        let hidden = self.language.version == 110 && !own.is_empty();
        let mut builtins = if hidden || matches!(own_choice, Choice::Exact(_)) {
            Vec::new()
        } else {
            builtin::signatures(name.text, &types, &self.language)
        };
        let builtin_choice = self.choose(
            builtins.iter().map(|builtin| &builtin.parameters[..]),
            &types,
            true,
        );
        let wanted = || describe(name.text, types.iter());
        match (own_choice, builtin_choice) {
            (_, Choice::Exact(index)) | (Choice::None, Choice::Converted(index)) => {
                self.call_builtin(builtins.swap_remove(index), operands, name)
            }
            (Choice::Exact(index) | Choice::Converted(index), _) => {
                self.call_function(Callee::Function(own[index]), own[index], operands, name.at)
            }
            (Choice::Ambiguous, _) | (_, Choice::Ambiguous) => {
                bail!(name.at, "the call {} is ambiguous", wanted())
            }
            _ if own.is_empty() && !builtin::exists(name.text, &self.language) => {
                if let Some(feature) =
                    builtin::feature_of(name.text).or_else(|| feature_of(name.text))
                {
                    self.language.require(feature, name.at, name)?;
                }
                bail!(
                    name.at,
                    "there is no function {name} in this {} shader",
                    self.language.stage.title()
                )
            }
            _ => {
                let lists = own_parameters
                    .iter()
                    .chain(builtins.iter().map(|builtin| &builtin.parameters));
                let near: Vec<_> = lists
                    .take(6)
                    .map(|list| describe(name.text, list.iter().map(|parameter| &parameter.0)))
                    .collect();
                bail!(
                    name.at,
                    "there is no function {}{}{}",
                    wanted(),
                    if near.is_empty() { "" } else { "; there is " },
                    near.join(", ")
                )
            }
        }
    }

    fn arguments(
        &mut self,
        parameters: &[Parameter],
        operands: &[ExpressionId],
    ) -> Result<Box<[Argument]>> {
        let argument = |((ty, direction), &operand): (&Parameter, &ExpressionId)| {
            if *direction != Direction::Out {
                self.check_readable(operand)?;
            }
            let expression = match direction {
                Direction::In => self.convert(operand, ty, "this argument")?,
                _ => self.mark_written(operand).map(|()| operand)?,
            };
            Ok(Argument {
                expression,
                direction: *direction,
                ty: ty.clone(),
            })
        };
        parameters.iter().zip(operands).map(argument).collect()
    }

    /// The qualifiers of the variable or member that holds an image.
    fn image_qualifiers(&self, image: ExpressionId) -> Option<&Qualifiers> {
        let (root, _) = self
            .root(image)
            .filter(|_| matches!(types::innermost(self.type_of(image)), Type::Image(_)))?;
        Some(&self.tree.variables[root].qualifiers)
    }

    fn call_function(
        &mut self,
        callee: Callee,
        function: FunctionId,
        operands: &[ExpressionId],
        at: Position,
    ) -> Result<ExpressionId> {
        let parameters = self.parameters(function);
        let types: SmallVec<[Type; 4]> = operands
            .iter()
            .map(|&id| self.type_of(id).clone())
            .collect();
        let fits = !matches!(
            self.choose([&parameters[..]].into_iter(), &types, false),
            Choice::None
        );
        ensure!(
            fits,
            at,
            "the arguments do not fit {}",
            describe(
                &self.tree.functions[function].name,
                parameters.iter().map(|parameter| &parameter.0)
            )
        );
        for (&operand, &(parameter, _)) in operands
            .iter()
            .zip(&self.tree.functions[function].parameters)
        {
            let memory = |facts: &Qualifiers| {
                [
                    facts.readonly,
                    facts.writeonly,
                    facts.coherent,
                    facts.volatile,
                    facts.restrict,
                ]
            };
            let (given, kept) = (
                self.image_qualifiers(operand)
                    .map(memory)
                    .unwrap_or_default(),
                memory(&self.tree.variables[parameter].qualifiers),
            );
            ensure!(
                given.iter().zip(kept).all(|(&given, kept)| kept || !given),
                self.node(operand).at,
                "the parameter lacks a memory qualifier of this image"
            );
        }
        let arguments = self.arguments(&parameters, operands)?;
        let site = CallSite {
            function,
            at,
            is_dead: self.context.is_dead,
        };
        match self.context.function {
            Some(caller) => self.tree.functions[caller].calls.push(site),
            None => self.tree.initializer_calls.push(site),
        }
        let Function {
            result, precision, ..
        } = &self.tree.functions[function];
        let (ty, precision) = (result.clone(), *precision);
        let id = self.push(Kind::Call(callee, arguments), ty, at, operands);
        self.tree.expressions[id].has_effects = true;
        self.tree.expressions[id].is_convergent |= self
            .language
            .has(feature::SUBGROUPS.or(X::BALLOT).or(X::GROUP_VOTE));
        Ok(self.with_precision(id, precision))
    }

    fn call_builtin(
        &mut self,
        signature: Signature,
        operands: &[ExpressionId],
        name: Word,
    ) -> Result<ExpressionId> {
        let (
            Signature {
                result,
                parameters,
                action,
                highp,
            },
            at,
        ) = (signature, name.at);
        self.check_builtin_arguments(action, &parameters, operands, name)?;
        let arguments = self.arguments(&parameters, operands)?;
        let converted: Operands = arguments
            .iter()
            .map(|argument| argument.expression)
            .collect();
        let has_outputs = parameters
            .iter()
            .any(|parameter| parameter.1 != Direction::In);
        let id = match action {
            Action::Formula(formula) if !has_outputs => {
                self.pure(Operation::Formula(formula), converted, result, at)?
            }
            Action::Transform => {
                let operands = smallvec![
                    self.name(Word {
                        text: "gl_ModelViewProjectionMatrix",
                        at
                    })?,
                    self.name(Word {
                        text: "gl_Vertex",
                        at
                    })?
                ];
                let product = self.pure(
                    Operation::Binary(Binary::Multiply),
                    operands,
                    result.clone(),
                    at,
                )?;
                let arguments = self.arguments(&[(result.clone(), Direction::In)], &[product])?;
                self.push(
                    Kind::Call(Callee::Builtin(action), arguments),
                    result,
                    at,
                    &[product],
                )
            }
            Action::Derivative(_)
            | Action::FreeDerivative(_)
            | Action::Width(..)
            | Action::FreeWidth => {
                let id = self.push(
                    Kind::Call(Callee::Builtin(action), arguments),
                    result,
                    at,
                    &converted,
                );
                self.fold(id, &converted, true, |ty, _| {
                    vec![0; ty.scalar_count() as usize].into()
                })?
            }
            _ => self.push(
                Kind::Call(Callee::Builtin(action), arguments),
                result,
                at,
                &converted,
            ),
        };
        let handle_precision = operands
            .first()
            .and_then(|&handle| self.node(handle).precision);
        let node = &mut self.tree.expressions[id];
        node.has_effects |= has_outputs || action.has_effects();
        node.is_convergent |= action.is_convergent();
        if matches!(action, Action::Texture(_) | Action::Image(_)) {
            (node.cost, node.precision) =
                (node.cost.saturating_add(TEXTURE_COST), handle_precision);
        }
        if highp && self.language.es {
            node.precision = Some(Precision::High);
        }
        if !self.language.has(since(120, 100)) && !matches!(node.kind, Kind::Constant) {
            node.value = None;
        }
        Ok(id)
    }

    fn check_builtin_arguments(
        &mut self,
        action: Action,
        parameters: &[Parameter],
        operands: &[ExpressionId],
        name: Word,
    ) -> Result<()> {
        let at = operands
            .first()
            .map_or(name.at, |&first| self.node(first).at);
        match action {
            Action::Atomic(_) => {
                let in_memory = matches!(
                    self.root_mode(operands[0]),
                    Some(Mode::StorageBlock | Mode::Shared)
                );
                ensure!(
                    in_memory,
                    at,
                    "{name} needs a `buffer` or `shared` variable"
                );
            }
            Action::EmitVertex | Action::EndPrimitive if let Some(&stream) = operands.first() => {
                let (stream, limit) = (
                    self.integer_value(stream, "a stream")?,
                    gl::MAX_VERTEX_STREAMS,
                );
                ensure!(
                    (0..limit.into()).contains(&stream),
                    at,
                    "a stream must be from 0 to {}",
                    limit - 1
                );
            }
            Action::Barrier => self.check_barrier(at)?,
            Action::Clustered(_) => {
                let size =
                    self.integer_value(operands[operands.len() - 1], "the size of a cluster")?;
                ensure!(
                    size > 0 && size.count_ones() == 1,
                    name.at,
                    "the size of a cluster must be a power of 2"
                );
            }
            Action::ControlBarrier => {
                _ = self.integer_value(operands[0], "the scope of a barrier")?
            }
            Action::RayRead(_) => ensure!(
                operands
                    .get(1)
                    .is_none_or(|&committed| self.node(committed).value.is_some()),
                name.at,
                "the second argument of {name} must be a constant expression"
            ),
            Action::Interpolate => {
                let swizzled = matches!(self.node(operands[0]).kind, Kind::Swizzle(..))
                    && !self.language.has(since(440, 0));
                ensure!(
                    self.root_mode(operands[0]) == Some(Mode::Input) && !swizzled,
                    at,
                    "{name} needs an input variable"
                );
                let is_member = self.is_member_of_struct(operands[0]);
                ensure!(
                    !(is_member && self.language.es),
                    at,
                    "in GLSL ES, {name} takes no member of a struct"
                );
            }
            Action::Image(op) => {
                let (readonly, writeonly) = self
                    .image_qualifiers(operands[0])
                    .map(|facts| (facts.readonly, facts.writeonly))
                    .unwrap_or_default();
                let is_query = matches!(op, TextureOp::ImageSize | TextureOp::ImageSamples);
                ensure!(
                    !readonly || is_query || op == TextureOp::ImageLoad,
                    at,
                    "{name} cannot write a `readonly` image"
                );
                ensure!(
                    !writeonly || is_query || op == TextureOp::ImageStore,
                    at,
                    "{name} cannot read a `writeonly` image"
                );
            }
            Action::Texture(lookup) => {
                let gathers = matches!(lookup.op, TextureOp::Gather(_));
                if lookup.offsets != Offsets::None {
                    let dynamic = gathers
                        && lookup.offsets == Offsets::One
                        && self.language.has(feature::PRECISE);
                    self.check_offset(
                        operands[parameters.len() - 1 - usize::from(lookup.trailing)],
                        dynamic,
                    )?;
                }
                if gathers && lookup.trailing {
                    let component = self
                        .integer_value(operands[operands.len() - 1], "the component to gather")?;
                    ensure!(
                        (0..4).contains(&component),
                        name.at,
                        "the component to gather must be from 0 to 3"
                    );
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check_offset(&self, offset: ExpressionId, may_vary: bool) -> Result<()> {
        let Expression { value, at, .. } = self.node(offset);
        ensure!(
            value.is_some() || may_vary,
            *at,
            "a texel offset must be a constant expression"
        );
        let range = gl::MIN_PROGRAM_TEXEL_OFFSET..=gl::MAX_PROGRAM_TEXEL_OFFSET;
        let fits = may_vary
            || value
                .iter()
                .flat_map(|scalars| scalars.iter())
                .all(|&bits| range.contains(&(bits as i32)));
        ensure!(
            fits,
            *at,
            "a texel offset must be from {} to {}",
            range.start(),
            range.end()
        );
        Ok(())
    }
}
