//! The rules that each kind of storage sets for a variable's type and qualifiers.

use nir_core::limits::gl;
use nir_core::{BuiltIn, Interpolation, Mode, Stage, Type};

use super::Checker;

use super::qualifier::{Class, Declared};
use super::specifier::Contents;
use crate::error::{Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::language::{Feature, feature, since};
use crate::tree::Variable;
use crate::types::{self, Name};

const COMMON: Class = Class::STORAGE.union(Class::PRECISION).union(Class::PRECISE);
pub(super) const VARYING: Class = Class::INTERPOLATION
    .union(Class::AUXILIARY)
    .union(Class::INVARIANT);
const PLACED: Class = Class::LOCATION.union(Class::COMPONENT);
const EXPLICIT_LOCATIONS: Feature = since(330, 300)
    .or(X::ATTRIB_LOCATION)
    .or(X::ES_SEPARATE_OBJECTS)
    .or(X::VULKAN);

impl Checker<'_> {
    /// Checks that the bindings of a variable or block, which may be an array, all exist. Vulkan's may be any.
    pub(super) fn check_binding(&self, variable: &Variable, limit: u32) -> Result<()> {
        let count = types::dimensions(&variable.ty).fold(1, |count: u32, length| {
            count.saturating_mul(length.unwrap_or(1))
        });
        let fits = (variable.qualifiers.binding)
            .is_none_or(|binding| binding.saturating_add(count) <= limit);
        ensure!(
            fits || self.language.is_vulkan(),
            variable.at,
            "the binding of `{}` passes the limit of {limit}",
            variable.name
        );
        Ok(())
    }

    pub(super) fn check_storage(
        &mut self,
        variable: &mut Variable,
        declared: &Declared,
    ) -> Result<()> {
        let is_query = *types::innermost(&variable.ty) == Type::RayQuery;
        ensure!(
            !is_query || variable.mode == Mode::Private,
            variable.at,
            "a ray query has no storage qualifier"
        );
        let opaque = self.holds(&variable.ty, Contents::OPAQUE) && !is_query;
        ensure!(
            !opaque || variable.mode == Mode::Uniform,
            variable.at,
            "a variable of the type `{}` must be a uniform",
            Name(&variable.ty)
        );
        match (variable.mode, self.language.stage) {
            (Mode::Uniform, _) => self.check_uniform(variable, declared),
            (Mode::Input, Stage::Vertex) => self.check_attribute(variable, declared),
            (Mode::Output, Stage::Fragment) => self.check_fragment_output(variable, declared),
            (Mode::Input | Mode::Output, _) => self.check_varying(variable, declared),
            _ => declared.allow_only(
                COMMON | Class::CONST | Class::CONSTANT_ID,
                format_args!("`{}`", variable.name),
            ),
        }
    }

    fn check_location(
        &self,
        variable: &Variable,
        declared: &Declared,
        feature: Feature,
    ) -> Result<()> {
        if let Some(word) = declared.find(Class::LOCATION) {
            self.language
                .require(feature, word.at, "a location for this kind of variable")?;
        } else if variable.qualifiers.location.is_none() {
            declared.forbid(
                Class::COMPONENT | Class::INDEX,
                "a variable without a location",
            )?;
        }
        if let Some(component) = variable.qualifiers.component {
            let fits = match types::innermost(&variable.ty) {
                Type::Vector(scalar, count) => {
                    let words = scalar.packed_size() / 4;
                    component.is_multiple_of(words) && component + u32::from(*count) * words <= 4
                }
                _ => false,
            };
            ensure!(
                fits,
                variable.at,
                "`{}` cannot begin at component {component}",
                Name(&variable.ty)
            );
        }
        Ok(())
    }

    /// Demands a feature if the variable holds any of `contents`.
    fn require_for(
        &self,
        variable: &Variable,
        contents: Contents,
        feature: Feature,
        role: &str,
    ) -> Result<()> {
        if !self.holds(&variable.ty, contents) {
            return Ok(());
        }
        self.language.require(
            feature,
            variable.at,
            format_args!("{role} of the type `{}`", Name(&variable.ty)),
        )
    }

    fn check_attribute(&self, variable: &Variable, declared: &Declared) -> Result<()> {
        let role = "vertex inputs";
        declared.allow_only(COMMON | PLACED, role)?;
        self.require_for(
            variable,
            Contents::BOOL | Contents::STRUCT,
            feature::NEVER,
            role,
        )?;
        self.require_for(variable, Contents::INTEGER, feature::V130, role)?;
        self.require_for(
            variable,
            Contents::DOUBLE,
            since(410, 0).or(X::ATTRIB_64BIT),
            role,
        )?;
        self.require_for(variable, Contents::ARRAY, since(150, 0), role)?;
        self.check_location(variable, declared, EXPLICIT_LOCATIONS)
    }

    fn check_fragment_output(&self, variable: &Variable, declared: &Declared) -> Result<()> {
        let role = "fragment outputs";
        let fetch = if variable.qualifiers.fetched {
            Class::FETCH
        } else {
            Class::empty()
        };
        declared.allow_only(
            COMMON | PLACED | Class::INDEX | Class::INVARIANT | fetch,
            role,
        )?;
        self.require_for(
            variable,
            Contents::BOOL | Contents::STRUCT | Contents::DOUBLE,
            feature::NEVER,
            role,
        )?;
        let nested = self.language.es && types::dimensions(&variable.ty).count() > 1;
        let fits = !nested && matches!(types::innermost(&variable.ty), Type::Vector(..));
        ensure!(
            fits,
            variable.at,
            "a fragment output cannot have the type `{}`",
            Name(&variable.ty)
        );
        ensure!(
            variable.qualifiers.index.is_none_or(|index| index <= 1),
            variable.at,
            "`index` must be 0 or 1"
        );
        self.check_location(variable, declared, EXPLICIT_LOCATIONS)
    }

    /// The qualifiers that only some stages' inputs or outputs may have.
    pub(super) fn stage_classes(&self, mode: Mode) -> Class {
        match (self.language.stage, mode) {
            (Stage::TessControl, Mode::Output) => Class::FEEDBACK | Class::PATCH,
            (Stage::TessEvaluation, Mode::Input) => Class::PATCH,
            (Stage::Geometry, Mode::Output) => Class::FEEDBACK | Class::STREAM,
            (Stage::Vertex | Stage::TessEvaluation, Mode::Output) => Class::FEEDBACK,
            _ => Class::empty(),
        }
    }

    /// A variable between two stages.
    pub(super) fn check_varying(&self, variable: &Variable, declared: &Declared) -> Result<()> {
        let (language, role) = (self.language, "varyings");
        declared.allow_only(
            COMMON | PLACED | VARYING | self.stage_classes(variable.mode),
            role,
        )?;
        if declared.storage == "varying" {
            declared.forbid(Class::INTERPOLATION, "a variable that is `varying`")?;
        }
        if variable.mode == Mode::Input && language.has(since(0, 300)) {
            declared.forbid(
                Class::INVARIANT,
                format_args!("{} inputs", language.stage.title()),
            )?;
        }
        let input = language.stage == Stage::Fragment;
        self.require_for(variable, Contents::BOOL, feature::NEVER, role)?;
        self.require_for(variable, Contents::INTEGER, feature::V130, role)?;
        self.require_for(variable, Contents::STRUCT, since(150, 300), role)?;
        if language.es && variable.qualifiers.member_of.is_none() {
            let aggregate = |ty: &Type| self.holds(ty, Contents::ARRAY | Contents::STRUCT);
            let in_one_vertex = variable.least_vertices.and(variable.ty.element());
            let nested = match in_one_vertex.as_ref().unwrap_or(&variable.ty) {
                Type::Array(array) => aggregate(&array.element),
                Type::Struct(members) => members.fields.iter().any(|field| aggregate(&field.ty)),
                _ => false,
            };
            ensure!(
                !nested,
                variable.at,
                "a varying of GLSL ES cannot nest arrays and structs"
            );
        }
        let flat = variable.qualifiers.interpolation == Some(Interpolation::Flat);
        let must_be_flat = (input || (language.es && language.version == 300))
            && self.holds(&variable.ty, Contents::INTEGER | Contents::DOUBLE);
        ensure!(
            flat || !must_be_flat,
            variable.at,
            "`{}` cannot be interpolated, and must be `flat`",
            Name(&variable.ty)
        );
        self.check_location(variable, declared, feature::VARYING_LOCATIONS)
    }

    fn check_uniform(&mut self, variable: &mut Variable, declared: &Declared) -> Result<()> {
        if self.language.is_vulkan() {
            self.place_descriptor(variable)?;
        }
        let own = match types::innermost(&variable.ty) {
            Type::Texture(_) | Type::SamplerState { .. } | Type::AccelerationStructure => {
                Class::BINDING
            }
            Type::Sampler(_) => {
                self.check_binding(variable, gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS)?;
                Class::BINDING | Class::LOCATION
            }
            Type::Image(_) => {
                self.check_image(variable)?;
                Class::BINDING | Class::LOCATION | Class::FORMAT | Class::MEMORY
            }
            Type::AtomicCounter => {
                self.place_counter(variable)?;
                Class::BINDING | Class::OFFSET
            }
            _ => Class::LOCATION | Class::SUBROUTINE,
        };
        declared.allow_only(
            COMMON | own,
            format_args!("a uniform of the type `{}`", Name(&variable.ty)),
        )?;
        self.check_location(variable, declared, since(430, 310).or(X::UNIFORM_LOCATION))
    }

    fn check_image(&self, variable: &Variable) -> Result<()> {
        let (facts, at) = (&variable.qualifiers, variable.at);
        match (facts.format, types::innermost(&variable.ty)) {
            (Some(format), Type::Image(kind)) => {
                ensure!(
                    format.base() == kind.texel,
                    at,
                    "`{format}` is no format of `{}`",
                    Name(&variable.ty)
                );
                let one_way = facts.readonly || facts.writeonly || format.is_one_word();
                ensure!(
                    one_way || !self.language.es,
                    at,
                    "an `{format}` image must be `readonly` or `writeonly`"
                );
            }
            _ if self.language.es => bail!(at, "an image needs a format"),
            _ => ensure!(
                facts.writeonly || self.language.extensions.contains(X::LOAD_FORMATTED),
                at,
                "an image needs a format, unless it is `writeonly`"
            ),
        }
        self.check_binding(variable, gl::MAX_IMAGE_UNITS)
    }

    /// Gives an atomic counter the next offset of its binding, if it names none.
    fn place_counter(&mut self, variable: &mut Variable) -> Result<()> {
        let at = variable.at;
        let Some(binding) = variable.qualifiers.binding else {
            bail!(at, "an atomic counter needs a binding")
        };
        let limit = gl::MAX_ATOMIC_COUNTER_BINDINGS;
        ensure!(
            binding < limit,
            at,
            "the binding passes the limit of {limit}"
        );
        let next = self.counter_offsets.entry(binding).or_default();
        let offset = *variable.qualifiers.offset.get_or_insert(*next);
        ensure!(
            offset.is_multiple_of(4),
            at,
            "an atomic counter's offset must be a multiple of 4"
        );
        *next = offset.saturating_add(variable.ty.packed_size());
        Ok(())
    }

    /// A shader writes its colours in only one of three ways.
    pub(super) fn check_fragment_outputs(&self) -> Result<()> {
        if self.language.stage != Stage::Fragment {
            return Ok(());
        }
        let written = self
            .tree
            .variables
            .values()
            .filter(|variable| variable.mode == Mode::Output && variable.written);
        let mut colours = written.filter(|output| {
            matches!(
                BuiltIn::from_name(&output.name),
                Some(BuiltIn::FragColor | BuiltIn::FragData)
            ) || !output.is_builtin()
        });
        if let Some(first) = colours.next()
            && let Some(other) = colours.find(|other| first.is_builtin() || other.is_builtin())
        {
            bail!(
                other.at,
                "a shader cannot write both `{}` and `{}`",
                first.name,
                other.name
            );
        }
        Ok(())
    }
}
