//! Resolves type specifiers: structs, array sizes and precisions.

use std::sync::Arc;

use hashbrown::HashSet;
use nir_core::limits::{MAX_NESTING, MAX_VARIABLE_BYTES, recurse};
use nir_core::{Base, Dimension, Field, Position, Precision, Qualifiers, Stage, Type};

use super::Checker;
use super::qualifier::{Class, Declared};
use super::scope::{Symbol, check_name};
use crate::error::{Error, Result, bail, ensure};
use crate::language::{feature, since};
use crate::parse::feature_of;
use crate::parse::syntax::{Expression, TypeSpecifier, Variables, Word};
use crate::types::{self, Name, VOID};

bitflags::bitflags! {
    /// What a type holds, at any depth.
    #[derive(Clone, Copy)]
    pub(super) struct Contents: u8 {
        const BOOL = 1;
        const INTEGER = 1 << 1;
        const DOUBLE = 1 << 2;
        const OPAQUE = 1 << 3;
        const COUNTER = 1 << 4;
        const ARRAY = 1 << 5;
        const STRUCT = 1 << 6;
    }
}

/// What is known of a type without walking through its structs.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    contents: Contents,
    depth: usize,
    /// The arrays and structs that a walk over a whole value passes through.
    aggregates: u64,
}

pub(super) fn check_size(ty: &Type, at: Position) -> Result<()> {
    let fits = ty.packed_size() <= MAX_VARIABLE_BYTES;
    ensure!(
        fits,
        at,
        "`{}` is larger than the limit of {MAX_VARIABLE_BYTES} bytes",
        Name(ty)
    );
    Ok(())
}

/// The keyword under which a type's default precision is kept, if the type has a precision.
fn precision_key<'a>(ty: &Type, name: &'a str) -> Option<&'a str> {
    match types::innermost(ty) {
        Type::Sampler(_)
        | Type::Image(_)
        | Type::AtomicCounter
        | Type::Texture(_)
        | Type::SamplerState { .. } => Some(name),
        element => match types::scalar(element)? {
            scalar if scalar.bits != 32 => None,
            scalar if scalar.base == Base::Float => Some("float"),
            _ => Some("int"),
        },
    }
}

impl<'a> Checker<'a> {
    fn facts(&self, ty: &Type) -> Facts {
        let plain = |contents| Facts {
            contents,
            depth: 0,
            aggregates: 0,
        };
        let mut facts = match types::innermost(ty) {
            Type::Struct(members) => self
                .structs
                .get(&Arc::as_ptr(members))
                .map_or(plain(Contents::STRUCT), |known| known.0),
            Type::AtomicCounter => plain(Contents::OPAQUE | Contents::COUNTER),
            element if element.is_handle() || *element == Type::RayQuery => plain(Contents::OPAQUE),
            element => plain(
                match types::scalar(element).map(|scalar| (scalar.base, scalar.bits)) {
                    Some((Base::Bool, _)) => Contents::BOOL,
                    Some((Base::Int | Base::Uint, 64)) => Contents::INTEGER | Contents::DOUBLE,
                    Some((Base::Int | Base::Uint, _)) => Contents::INTEGER,
                    Some((_, 64)) => Contents::DOUBLE,
                    _ => Contents::empty(),
                },
            ),
        };
        let (mut arrays, mut elements) = (0_u64, 1_u64);
        for length in types::dimensions(ty) {
            (arrays, elements) = (
                arrays.saturating_add(elements),
                elements.saturating_mul(length.unwrap_or(1).into()),
            );
            (facts.contents, facts.depth) = (facts.contents | Contents::ARRAY, facts.depth + 1);
        }
        Facts {
            aggregates: facts
                .aggregates
                .saturating_mul(elements)
                .saturating_add(arrays),
            ..facts
        }
    }

    pub(super) fn holds(&self, ty: &Type, contents: Contents) -> bool {
        self.facts(ty).contents.intersects(contents)
    }

    /// Refuses a type that is too deep, or that is mostly wrapping around few scalars.
    fn check_shape(&self, ty: &Type, at: Position) -> Result<()> {
        let Facts {
            depth, aggregates, ..
        } = self.facts(ty);
        ensure!(
            depth <= MAX_NESTING,
            at,
            "types are nested deeper than the limit of {MAX_NESTING}"
        );
        let limit = (1 << 20) + 4 * u64::from(ty.scalar_count());
        ensure!(
            aggregates <= limit || ty.scalar_count() == u32::MAX,
            at,
            "this type holds more than the limit of {limit} arrays and structs"
        );
        Ok(())
    }

    pub(super) fn make_struct(&mut self, name: Word, fields: Vec<Field>) -> Result<Type> {
        let mut facts = Facts {
            contents: Contents::STRUCT,
            depth: 1,
            aggregates: 1,
        };
        for field in fields.iter().map(|field| self.facts(&field.ty)) {
            facts = Facts {
                contents: facts.contents | field.contents,
                depth: facts.depth.max(field.depth + 1),
                aggregates: facts.aggregates.saturating_add(field.aggregates),
            };
        }
        let ty = Type::structure(name.text, fields);
        if let Type::Struct(members) = &ty {
            self.structs
                .insert(Arc::as_ptr(members), (facts, ty.clone()));
        }
        self.check_shape(&ty, name.at).map(|()| ty)
    }

    pub(super) fn named_type(&mut self, name: Word) -> Result<Type> {
        match (self.scopes.get(name.text), feature_of(name.text)) {
            (Some(Symbol::Struct(ty)), _) => Ok(ty.clone()),
            (Some(Symbol::Poisoned), _) => Err(Error::consequence()),
            (None | Some(Symbol::Precision(_)), Some(feature))
                if let Some(ty) = types::from_name(name.text) =>
            {
                self.language.require(feature, name.at, name)?;
                Ok(ty)
            }
            _ => match self.builtin_struct(name.text) {
                Some(ty) => Ok(ty),
                None => bail!(name.at, "{name} is not a type"),
            },
        }
    }

    pub(super) fn specifier(&mut self, specifier: &TypeSpecifier<'a>) -> Result<Type> {
        let element = match specifier.members {
            Some(members) => recurse(|| self.structure(specifier.name, members))?,
            None => self.named_type(specifier.name)?,
        };
        self.array_of(element, specifier.dimensions, specifier.name.at)
    }

    pub(super) fn array_of(
        &mut self,
        element: Type,
        dimensions: &[Option<Expression<'a>>],
        at: Position,
    ) -> Result<Type> {
        if dimensions.is_empty() {
            return Ok(element);
        }
        ensure!(element != VOID, at, "there are no arrays of `void`");
        if dimensions.len() > 1 || types::is_array(&element) {
            self.language
                .require(feature::ARRAYS_OF_ARRAYS, at, "arrays of arrays")?;
        }

        let lengths = dimensions.iter().map(|size| {
            size.as_ref()
                .map(|size| self.array_length(size))
                .transpose()
        });
        let ty = types::with_dimensions(element, lengths.collect::<Result<Vec<_>>>()?);
        self.check_shape(&ty, at).map(|()| ty)
    }

    fn array_length(&mut self, size: &Expression<'a>) -> Result<u32> {
        let length = self.constant_integer(size, "an array's size")?;
        ensure!(
            length > 0,
            size.at,
            "an array's size must be greater than 0"
        );
        Ok(length.min(u32::MAX.into()) as u32)
    }

    fn structure(&mut self, name: Word<'a>, members: &[Variables<'a>]) -> Result<Type> {
        let (mut fields, mut names) = (Vec::new(), HashSet::new());
        for member in members {
            let declared = self.qualifiers(member.qualifiers)?;
            declared.allow_only(Class::PRECISION | Class::PRECISE, "a member of a struct")?;
            let embeds = member.ty.members.is_some() && self.language.version != 110;
            ensure!(
                !embeds,
                member.ty.name.at,
                "a struct cannot be defined inside another"
            );
            let element = self.specifier(&member.ty)?;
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
                ensure!(ty != VOID, name.at, "a member cannot be `void`");
                ensure!(
                    !types::is_unsized(&ty),
                    name.at,
                    "an array in a struct needs a size"
                );
                ensure!(
                    !self.holds(&ty, Contents::COUNTER),
                    name.at,
                    "a struct cannot hold an atomic counter"
                );
                ensure!(
                    *types::innermost(&ty) != Type::RayQuery,
                    name.at,
                    "a struct cannot hold a ray query"
                );
                let qualifiers = Qualifiers {
                    precision,
                    ..declared.facts.clone()
                };
                fields.push(Field {
                    name: name.text.to_owned(),
                    ty,
                    qualifiers,
                });
            }
        }
        let ty = self.make_struct(name, fields)?;
        check_size(&ty, name.at)?;
        let names_function = self.scopes.is_global() && self.overloads.contains_key(name.text);
        ensure!(!names_function, name.at, "{name} is already a function");
        if !name.text.is_empty() {
            self.scopes.declare(name, Symbol::Struct(ty.clone()))?;
        }
        Ok(ty)
    }

    /// The precision that a declaration has, by its qualifier or by default.
    pub(super) fn precision(
        &self,
        declared: &Declared,
        ty: &Type,
        type_name: Word,
    ) -> Result<Option<Precision>> {
        let Some(key) = precision_key(ty, type_name.text) else {
            if types::base(types::innermost(ty)) != Some(Base::Float) {
                declared.forbid(Class::PRECISION, format_args!("`{}`", Name(ty)))?;
            }
            return Ok(None);
        };
        let fragment = self.language.stage == Stage::Fragment;
        Ok(Some(
            match (
                declared.facts.precision,
                self.scopes.get(key),
                types::innermost(ty),
            ) {
                _ if !self.language.es => return Ok(None),
                (Some(Precision::Low | Precision::Medium), _, Type::AtomicCounter) => {
                    bail!(type_name.at, "an atomic counter is always `highp`")
                }
                (Some(precision), ..) | (_, Some(&Symbol::Precision(precision)), _) => precision,
                (.., Type::AtomicCounter | Type::SamplerState { .. }) => Precision::High,
                (.., Type::Sampler(kind) | Type::Texture(kind))
                    if matches!(kind.dimension, Dimension::D2 | Dimension::Cube)
                        && !kind.array
                        && !kind.shadow
                        && kind.texel == Base::Float =>
                {
                    Precision::Low
                }
                _ if key == "int" && fragment => Precision::Medium,
                _ if matches!(key, "int" | "float") && !fragment => Precision::High,
                _ => bail!(
                    type_name.at,
                    "{type_name} has no precision here; give it one, or declare `precision mediump {key};`"
                ),
            },
        ))
    }

    pub(super) fn default_precision(
        &mut self,
        precision: Word,
        specifier: &TypeSpecifier<'a>,
    ) -> Result<()> {
        self.language
            .require(since(130, 100), precision.at, "precision qualifiers")?;
        let (ty, name) = (self.specifier(specifier)?, specifier.name);
        let fits = !types::is_array(&ty) && precision_key(&ty, name.text) == Some(name.text);
        ensure!(
            fits,
            name.at,
            "only `float`, `int` and opaque types have a default precision"
        );
        let is_lowered = self.language.es && ty == Type::AtomicCounter && precision.text != "highp";
        ensure!(!is_lowered, name.at, "an atomic counter is always `highp`");
        if let Some(precision) = Precision::from_name(precision.text) {
            self.scopes.set(name.text, Symbol::Precision(precision));
        }
        Ok(())
    }
}
