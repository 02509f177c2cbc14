//! Expressions: the walk over their syntax, names and literals.

use nir_core::limits::recurse;
use nir_core::{Position, Precision, Scalar, Type};

use super::Checker;
use super::scope::Symbol;
use crate::error::{Error, Result, bail, ensure};
use crate::language::{feature, since};
use crate::parse::syntax::{self, ExpressionKind as Syntax, Word};
use crate::parse::{feature_of, integer_value};
use crate::tree::*;
use crate::types::{self, BOOL, VOID};

impl<'a> Checker<'a> {
    /// Adds a node whose facts follow from its operands'. It is not a constant expression.
    pub(super) fn push(
        &mut self,
        kind: Kind,
        ty: Type,
        at: Position,
        operands: &[ExpressionId],
    ) -> ExpressionId {
        let cost = u8::from(matches!(
            kind,
            Kind::Pure(..) | Kind::Select(_) | Kind::Call(..)
        ));
        let has_effects = matches!(kind, Kind::Assign(_));
        let has_sequence = matches!(kind, Kind::Sequence(_));
        let mut node = Expression {
            kind,
            ty,
            at,
            precision: None,
            value: None,
            has_sequence,
            has_effects,
            is_convergent: false,
            cost,
        };
        for operand in operands.iter().map(|&id| self.node(id)) {
            node.has_sequence |= operand.has_sequence;
            node.has_effects |= operand.has_effects;
            node.is_convergent |= operand.is_convergent;
            node.cost = node.cost.saturating_add(operand.cost);
            if types::scalar(&operand.ty) != Some(Scalar::BOOL) {
                node.precision = node.precision.max(operand.precision);
            }
        }
        self.tree.expressions.push(node)
    }

    pub(super) fn with_precision(
        &mut self,
        id: ExpressionId,
        precision: Option<Precision>,
    ) -> ExpressionId {
        self.tree.expressions[id].precision = precision;
        id
    }

    /// An expression that is read, and so must be a whole value.
    pub(super) fn value(&mut self, expression: &syntax::Expression<'a>) -> Result<ExpressionId> {
        let id = self.expression(expression)?;
        self.check_readable(id)?;
        Ok(id)
    }

    pub(super) fn expression(
        &mut self,
        expression: &syntax::Expression<'a>,
    ) -> Result<ExpressionId> {
        let id = self.place(expression)?;
        if let Some((root, _)) = self.root(id) {
            let root = &self.tree.variables[root];
            let whole_block = matches!(root.role, Role::Instance(_))
                || (matches!(root.role, Role::Buffer(_)) && self.member(id).is_none());
            ensure!(
                !whole_block,
                expression.at,
                "a block is no value; name one of its members"
            );
            ensure!(
                !matches!(root.role, Role::Selector(_)),
                expression.at,
                "a subroutine uniform can only be called"
            );
        }
        Ok(id)
    }

    /// Like [`Self::expression`], for what is about to be indexed, selected from or called.
    pub(super) fn place(&mut self, expression: &syntax::Expression<'a>) -> Result<ExpressionId> {
        let at = expression.at;
        recurse(|| match expression.kind {
            Syntax::Name(text) => self.name(Word { text, at }),
            Syntax::Number(text) => self.number(text, at),
            Syntax::Bool(value) => Ok(self.constant(BOOL, [u64::from(value)].into(), at)),
            Syntax::Unary(operator, operand) => self.unary(operator, operand, at),
            Syntax::Step {
                operator,
                postfix,
                target,
            } => self.step(operator, postfix, target, at),
            Syntax::Binary(..) | Syntax::Sequence(_) => self.operator_chain(expression),
            Syntax::Assign(operator, operands) => self.assign(operator, operands, at),
            Syntax::Select(operands) => self.select(operands, at),
            Syntax::Index(base, Some(index)) => {
                let (base, index) = (self.place(base)?, self.value(index)?);
                self.index(base, index, at)
            }
            Syntax::Field(base, text) => {
                let base = self.place(base)?;
                self.field(base, Word { text, at })
            }
            Syntax::Call(callee, arguments) => self.call(callee, arguments, at),
            Syntax::TypeName(name) => bail!(at, "expected an expression, found the type `{name}`"),
            Syntax::Index(_, None) | Syntax::List(_) => bail!(at, "expected an expression"),
        })
    }

    /// A chain such as `a + b + c` is as deep as it is long, so it is walked without recursion.
    fn operator_chain(&mut self, mut first: &syntax::Expression<'a>) -> Result<ExpressionId> {
        let mut links = smallvec::SmallVec::<[_; 8]>::new();
        while let Syntax::Binary(_, [left, right]) | Syntax::Sequence([left, right]) = first.kind {
            links.push((first, right));
            first = left;
        }
        let mut left = self.expression(first)?;
        for (link, right) in links.into_iter().rev() {
            let operands = [left, self.expression(right)?];
            left = match link.kind {
                Syntax::Binary(operator, _) => self.binary(operator, operands, link.at)?,
                _ => self.sequence(operands, link.at),
            };
        }
        Ok(left)
    }

    fn sequence(&mut self, operands: [ExpressionId; 2], at: Position) -> ExpressionId {
        let last = self.node(operands[1]).clone();
        let id = self.push(
            Kind::Sequence(Operands::from_slice(&operands)),
            last.ty,
            at,
            &operands,
        );
        self.tree.expressions[id].value = self.node(operands[0]).value.as_ref().and(last.value);
        self.with_precision(id, last.precision)
    }

    pub(super) fn name(&mut self, name: Word) -> Result<ExpressionId> {
        match self.scopes.get(name.text) {
            Some(&Symbol::Variable(id)) => Ok(self.reference(id, name.at)),
            Some(&Symbol::Member(block, index)) => {
                let block = self.reference(block, name.at);
                self.member_of(block, index, name.at)
            }
            Some(Symbol::Poisoned) => Err(Error::consequence()),
            Some(_) => bail!(name.at, "{name} is not a variable"),
            None if name.text.starts_with("gl_") => match self.builtin_constant(name)? {
                Some(constant) => Ok(constant),
                None => self
                    .builtin_variable(name)
                    .map(|id| self.reference(id, name.at)),
            },
            None => {
                feature_of(name.text).map_or(Ok(()), |feature| {
                    self.language.require(feature, name.at, name)
                })?;
                bail!(name.at, "{name} is not declared")
            }
        }
    }

    pub(super) fn reference(&mut self, id: VariableId, at: Position) -> ExpressionId {
        let variable = &mut self.tree.variables[id];
        variable.used = true;
        let (ty, precision) = (variable.ty.clone(), variable.qualifiers.precision);
        let initializer = variable
            .initializer
            .filter(|_| variable.constant)
            .map(|initializer| self.node(initializer));
        let value = initializer.and_then(|initializer| initializer.value.clone());
        // An integer that may size an array must keep that value when the shader runs.
        // So does an array, which then is one read-only table.
        let is_settled = |node: &Expression| {
            matches!(node.kind, Kind::Constant)
                || types::is_array(&ty)
                || types::base(&ty).is_some_and(|base| base != nir_core::Base::Float)
        };
        let settled = initializer.is_some_and(is_settled);
        self.tree.variables[id].needs_storage |= !settled;
        let node = self.push(
            if settled {
                Kind::Constant
            } else {
                Kind::Variable(id)
            },
            ty,
            at,
            &[],
        );
        self.tree.expressions[node].value = value;
        self.with_precision(node, precision)
    }

    fn number(&mut self, text: &str, at: Position) -> Result<ExpressionId> {
        let hexadecimal = text.starts_with("0x") || text.starts_with("0X");
        let is_float = !hexadecimal && text.contains(['.', 'e', 'E']);
        let (scalar, bits) = if is_float {
            self.float_literal(text, at)?
        } else {
            self.integer_literal(text, at)?
        };
        Ok(self.constant(Type::Vector(scalar, 1), [bits].into(), at))
    }

    fn integer_literal(&self, text: &str, at: Position) -> Result<(Scalar, u64)> {
        let number = text.trim_end_matches(['u', 'U', 'l', 'L', 's', 'S']);
        let sized = match &text[number.len()..] {
            "l" | "L" => Some((Scalar::I64, feature::LONGS)),
            "ul" | "UL" => Some((Scalar::U64, feature::LONGS)),
            "s" | "S" => Some((Scalar::new(nir_core::Base::Int, 16), feature::SHORTS)),
            "us" | "US" => Some((Scalar::new(nir_core::Base::Uint, 16), feature::SHORTS)),
            _ => None,
        };
        if let Some((scalar, needed)) = sized {
            self.language
                .require(needed, at, format_args!("literals like `{text}`"))?;
            return match integer_value(number) {
                Some(value) if value <= nir_core::float::mask(scalar.bits) => Ok((scalar, value)),
                _ => bail!(at, "`{text}` is not a number of {} bits", scalar.bits),
            };
        }
        let digits = text.strip_suffix(['u', 'U']);
        if digits.is_some() {
            self.language
                .require(feature::V130, at, "unsigned integers")?;
        }
        let Some(value) = integer_value(digits.unwrap_or(text)) else {
            bail!(at, "`{text}` is not a valid number")
        };
        // Before GLSL 1.30 integers have no fixed width, and a literal that is too long is undefined.
        ensure!(
            value <= u32::MAX.into() || !self.language.has(feature::V130),
            at,
            "`{text}` does not fit in 32 bits"
        );
        Ok((
            if digits.is_some() {
                Scalar::U32
            } else {
                Scalar::I32
            },
            u64::from(value as u32),
        ))
    }

    fn float_literal(&self, text: &str, at: Position) -> Result<(Scalar, u64)> {
        let digits = text.trim_end_matches(['f', 'F', 'l', 'L', 'h', 'H']);
        let (scalar, needed) = match &text[digits.len()..] {
            "" => (Scalar::F32, feature::ALWAYS),
            "f" | "F" => (Scalar::F32, since(110, 300)),
            "lf" | "LF" => (Scalar::F64, feature::DOUBLES),
            "hf" | "HF" => (Scalar::F16, feature::HALVES),
            _ => bail!(at, "`{text}` is not a valid number"),
        };
        self.language
            .require(needed, at, format_args!("literals like `{text}`"))?;
        // Going through 64 bits would round twice.
        let value = if scalar == Scalar::F32 {
            digits.parse::<f32>().map(f64::from)
        } else {
            digits.parse()
        };
        let Ok(value) = value else {
            bail!(at, "`{text}` is not a valid number")
        };
        Ok((scalar, nir_core::float::encode(value, scalar.bits)))
    }

    pub(super) fn check_readable(&self, id: ExpressionId) -> Result<()> {
        let Expression { ty, at, .. } = self.node(id);
        ensure!(*ty != VOID, *at, "this expression has no value");
        ensure!(
            !types::is_unsized(ty),
            *at,
            "an array without a size can only be indexed"
        );
        super::specifier::check_size(ty, *at)?;
        let writeonly = self
            .member(id)
            .is_some_and(|member| member.qualifiers.writeonly);
        ensure!(!writeonly, *at, "a `writeonly` member cannot be read");
        Ok(())
    }
}
