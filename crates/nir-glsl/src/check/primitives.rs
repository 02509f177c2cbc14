//! What geometry and tessellation shaders add: their layouts, per-vertex arrays, `gl_in` and `gl_out`.

use nir_core::limits::gl;
use nir_core::{
    BuiltIn, Field, Membership, Mode, Position, Primitive, PrimitiveLayout, Qualifiers, Stage, Type,
};

use super::Checker;
use super::qualifier::{Class, Declared};
use crate::builtin::variables;
use crate::error::{Error, Result, bail, ensure};
use crate::language::feature;
use crate::parse::syntax::Word;
use crate::tree::*;
use crate::{types, vertices};

/// The array of `gl_PerVertex` blocks that a stage has for its inputs or its outputs.
pub(super) fn vertex_array_name(stage: Stage, mode: Mode) -> Option<&'static str> {
    match mode {
        Mode::Input if stage.sees_primitives() => Some("gl_in"),
        Mode::Output if stage == Stage::TessControl => Some("gl_out"),
        _ => None,
    }
}

impl Checker<'_> {
    /// Whether the language has the shader's stage at all.
    pub(super) fn check_stage(&self) -> Result<()> {
        let (stage, nowhere) = (self.language.stage, Position::default());
        let needed = match stage {
            Stage::Geometry => feature::GEOMETRY,
            Stage::TessControl | Stage::TessEvaluation => feature::TESSELLATION,
            _ => return Ok(()),
        };
        self.language
            .require(needed, nowhere, format_args!("{} shaders", stage.title()))
    }

    /// A declaration such as `layout(triangles) in;`.
    pub(super) fn primitive_layout(&mut self, declared: &Declared, at: Position) -> Result<()> {
        let (stage, given) = (self.language.stage, &declared.primitives);
        let (classes, primitive) = match (stage, declared.storage) {
            (Stage::Geometry, "in") => (
                Class::INVOCATIONS,
                given.input.filter(|own| own.input_vertices().is_some()),
            ),
            (Stage::Geometry, _) => (
                Class::MAX_VERTICES | Class::STREAM | Class::FEEDBACK,
                given.input.filter(|own| own.is_output()),
            ),
            (Stage::TessEvaluation, "in") => (
                Class::TESSELLATION,
                given.input.filter(|own| own.is_domain()),
            ),
            (Stage::TessControl, "out") => (Class::VERTICES | Class::FEEDBACK, None),
            (_, "out") => (Class::FEEDBACK, None),
            _ => (Class::empty(), None),
        };
        let classes = classes | primitive.map_or(Class::empty(), |_| Class::PRIMITIVE);
        declared.allow_only(
            Class::STORAGE | classes,
            format_args!("a {} shader's `{}`", stage.title(), declared.storage),
        )?;
        let is_input = declared.storage == "in";
        let layout = PrimitiveLayout {
            input: primitive.filter(|_| is_input),
            output: primitive.filter(|_| !is_input),
            ..given.clone()
        };
        check_counts(stage, &layout, at)?;
        if declared.has(Class::STREAM) {
            self.default_stream = declared.facts.stream;
        }
        let settings = &mut self.tree.settings.primitives;
        settings.merge(&layout).map_err(|what| {
            Error::new(at, format!("the {what} was declared differently before"))
        })?;
        self.tree
            .variables
            .values_mut()
            .try_for_each(|variable| vertices::fit(variable, stage, settings))
    }

    /// Whether a variable or block must be an array with an element for each vertex.
    pub(super) fn is_per_vertex(&self, mode: Mode, facts: &Qualifiers) -> bool {
        !facts.patch && vertex_array_name(self.language.stage, mode).is_some()
    }

    /// Checks the outermost size of a new input or output, and fills it in if it is known.
    pub(super) fn size_for_vertices(&mut self, variable: &mut Variable) -> Result<()> {
        if !self.is_per_vertex(variable.mode, &variable.qualifiers) {
            return Ok(());
        }
        let (name, at) = (&variable.name, variable.at);
        ensure!(
            types::is_array(&variable.ty),
            at,
            "`{name}` must be an array, with an element for each vertex"
        );
        let like_it =
            |other: &&Variable| other.mode == variable.mode && other.least_vertices.is_some();
        let earlier = self
            .tree
            .variables
            .values()
            .filter(like_it)
            .find_map(|other| other.ty.length());
        if let Some((earlier, own)) = earlier.zip(variable.ty.length()) {
            ensure!(
                earlier == own,
                at,
                "`{name}` must have {earlier} elements, one for each vertex"
            );
        }
        variable.least_vertices = Some(0);
        vertices::fit(
            variable,
            self.language.stage,
            &self.tree.settings.primitives,
        )
    }

    /// The stream of an output or an output block.
    pub(super) fn stream(&self, declared: &Declared, mode: Mode) -> u32 {
        match mode {
            Mode::Output if !declared.has(Class::STREAM) => self.default_stream,
            _ => declared.facts.stream,
        }
    }

    /// One member of `gl_in` or `gl_out`, as the language declares it.
    pub(super) fn vertex_member(&self, name: Word) -> Result<Field> {
        let row = variables::member(name, &self.language)?;
        let element = types::from_name(row.ty).expect("the table names types");
        Ok(Field {
            name: row.name.to_owned(),
            ty: types::with_dimensions(element, row.length),
            qualifiers: Qualifiers {
                precision: row.precision(&self.language),
                ..Qualifiers::default()
            },
        })
    }

    /// Declares `gl_in` or `gl_out`, with these members if the shader redeclares it.
    pub(super) fn declare_vertex_array(
        &mut self,
        (name, mode): (Word, Mode),
        length: Option<u32>,
        redeclared: Option<Vec<Field>>,
    ) -> Result<VariableId> {
        let is_redeclared = redeclared.is_some();
        let fields = redeclared.unwrap_or_else(|| {
            let names = BuiltIn::PER_VERTEX.map(|own| Word {
                text: own.name(),
                ..name
            });
            names
                .into_iter()
                .flat_map(|name| self.vertex_member(name))
                .collect()
        });
        let block = self.make_struct(
            Word {
                text: "gl_PerVertex",
                ..name
            },
            fields.clone(),
        )?;
        let mut array = Variable::new(name.text, name.at, mode, Type::array(block, length, None));
        array.global = true;
        self.size_for_vertices(&mut array)?;
        let length = array.ty.length();
        let members = (0..).zip(fields).map(|(index, field)| {
            let member_of = is_redeclared.then(|| Membership {
                block: "gl_PerVertex".to_owned(),
                index,
                dimensions: vec![length.unwrap_or(0)],
            });
            self.tree.variables.push(Variable {
                name: field.name,
                ty: Type::array(field.ty, length, None),
                qualifiers: Qualifiers {
                    member_of,
                    ..field.qualifiers
                },
                ..array.clone()
            })
        });
        array.role = Role::Instance(members.collect());
        let id = self.tree.variables.push(array);
        self.builtins.insert(name.text.to_owned(), id);
        Ok(id)
    }

    /// An invocation of a control shader writes only its own vertex (GLSL 4.50, section 4.3.6).
    pub(super) fn check_own_vertex(&self, index: Option<ExpressionId>, at: Position) -> Result<()> {
        let number = self.builtins.get(BuiltIn::InvocationId.name());
        match index.map(|index| &self.node(index).kind) {
            Some(Kind::Variable(variable)) if Some(variable) == number => Ok(()),
            _ => bail!(
                at,
                "a per-vertex output can be written only at the index `gl_InvocationID`"
            ),
        }
    }

    /// All the invocations of a patch must reach a barrier (GLSL 4.50, section 8.16).
    pub(super) fn check_barrier(&self, at: Position) -> Result<()> {
        let context = &self.context;
        let in_main = context
            .function
            .is_some_and(|own| self.tree.functions[own].name == "main");
        let is_plain = in_main && context.branches == 0 && !context.has_return;
        ensure!(
            is_plain || self.language.stage != Stage::TessControl,
            at,
            "`barrier` must be in `main`, outside control flow and before any `return`"
        );
        Ok(())
    }
}

fn check_counts(stage: Stage, layout: &PrimitiveLayout, at: Position) -> Result<()> {
    let vertices = match stage {
        Stage::Geometry => (
            "max_vertices",
            layout.vertices,
            0..=gl::MAX_GEOMETRY_OUTPUT_VERTICES,
        ),
        _ => ("vertices", layout.vertices, 1..=gl::MAX_PATCH_VERTICES),
    };
    let invocations = (
        "invocations",
        layout.invocations,
        1..=gl::MAX_GEOMETRY_SHADER_INVOCATIONS,
    );
    for (name, count, range) in [vertices, invocations] {
        let (least, most) = (range.start(), range.end());
        ensure!(
            count.is_none_or(|count| range.contains(&count)),
            at,
            "`{name}` must be from {least} to {most}"
        );
    }
    Ok(())
}

impl Declared<'_> {
    /// Records a layout qualifier of these stages that has no value. Until the storage is known,
    /// any primitive counts as the input.
    pub(super) fn primitive_flag(&mut self, word: Word, name: &str) -> Result<Option<Class>> {
        let layout = PrimitiveLayout {
            input: Primitive::from_name(name),
            spacing: nir_core::Spacing::from_name(name),
            winding: nir_core::Winding::from_name(name),
            point_mode: name == "point_mode",
            ..PrimitiveLayout::default()
        };
        if self.primitives.merge(&layout).is_err() {
            bail!(word.at, "{word} contradicts an earlier layout qualifier");
        }
        Ok(match layout.input {
            Some(_) => Some(Class::PRIMITIVE),
            None => (layout != PrimitiveLayout::default()).then_some(Class::TESSELLATION),
        })
    }
}
