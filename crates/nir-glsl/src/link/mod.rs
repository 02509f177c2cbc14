//! Joins the units of one stage: which globals are one variable, and what each call means.

mod calls;
mod globals;

use nir_core::{Diagnostic, Mode, Position, PrimitiveLayout, Severity, ShaderInfo, Stage};

use crate::Unit;
use crate::builtin::variables::is_per_vertex;
use crate::error::{Error, Result, bail, ensure};
use crate::tree::Variable;
pub(crate) use calls::{Calls, Definition, check_recursion};
pub(crate) use globals::Globals;

pub(crate) struct Linked<'u> {
    pub units: &'u [&'u Unit],
    pub stage: Stage,
    pub info: ShaderInfo,
    pub globals: Globals,
    pub calls: Calls<'u>,
    /// The functions that can run, `main` first.
    pub reachable: Vec<Definition>,
}

/// The files of a stage: each unit's own source, and then the includes of each unit in turn. Each
/// is given by its unit's number and its index there.
fn files(units: &[&Unit]) -> impl Iterator<Item = (usize, usize)> {
    let includes = (units.iter().enumerate())
        .flat_map(|(number, unit)| (1..unit.files.sources.len()).map(move |file| (number, file)));
    (0..units.len()).map(|number| (number, 0)).chain(includes)
}

/// A position in the unit with this number, as one among the stage's [`files`].
pub(crate) fn in_unit(units: &[&Unit], unit: usize, at: Position) -> Position {
    let file = match at.file {
        0 => unit,
        own => files(units)
            .take_while(|&file| file != (unit, own.into()))
            .count(),
    };
    Position {
        file: file as u16,
        ..at
    }
}

/// Quotes the line of an error whose position comes from [`in_unit`].
pub(crate) fn locate(units: &[&Unit], mut error: Error) -> Diagnostic {
    let Some((unit, file)) = files(units).nth(error.at.file.into()) else {
        return Diagnostic::error(error.message);
    };
    error.at.file = file as u16;
    units[unit].files.locate(error, Severity::Error)
}

pub(crate) fn link<'u>(units: &'u [&'u Unit]) -> Result<Linked<'u>> {
    let nowhere = Position::default();
    let Some(first) = units.first() else {
        bail!(nowhere, "a stage needs a shader")
    };
    ensure!(
        files(units).count() <= u16::MAX.into(),
        nowhere,
        "a stage passes the limit of {} shaders",
        u16::MAX
    );
    let stage = first.stage();
    ensure!(
        units.iter().all(|unit| unit.stage() == stage),
        nowhere,
        "the shaders are of different stages"
    );
    ensure!(
        units
            .iter()
            .all(|unit| unit.language.es == first.language.es),
        nowhere,
        "GLSL ES cannot be linked with desktop GLSL"
    );
    let calls = Calls::new(units)?;
    let main = calls
        .main()
        .ok_or_else(|| Error::new(nowhere, format!("the {stage} stage has no function `main`")))?;
    let reachable = calls.reachable(main)?;
    let info = ShaderInfo {
        subroutines: calls.subroutine_names(),
        ..stage_info(units)?
    };
    Ok(Linked {
        units,
        stage,
        globals: Globals::new(units, &info.primitives)?,
        info,
        calls,
        reachable,
    })
}

/// The setting of those units that have one, which must agree.
fn agreed<'u, T: PartialEq>(
    units: &[&'u Unit],
    what: &str,
    setting: impl Fn(&'u Unit) -> Option<T>,
) -> Result<Option<T>> {
    let mut given = units.iter().filter_map(|unit| setting(unit));
    let first = given.next();
    ensure!(
        given.all(|other| Some(other) == first),
        Position::default(),
        "the shaders of one stage declare {what} differently"
    );
    Ok(first)
}

fn stage_info(units: &[&Unit]) -> Result<ShaderInfo> {
    let frag_coord = agreed(units, "`gl_FragCoord`", |unit| {
        let used = unit
            .tree
            .variables
            .values()
            .any(|variable| variable.name == "gl_FragCoord" && variable.used);
        Some(unit.tree.settings.frag_coord).filter(|declared| declared.is_some() || used)
    })?;
    let [origin_upper_left, pixel_center_integer] = frag_coord.flatten().unwrap_or_default();
    for mode in [Mode::Input, Mode::Output] {
        agreed(units, "`gl_PerVertex`", |unit| {
            let is_used = |variable: &Variable| {
                is_per_vertex(&variable.name) && variable.mode == mode && variable.used
            };
            let used = unit.stage() != Stage::Fragment && unit.tree.variables.values().any(is_used);
            let settings = &unit.tree.settings;
            let members = if mode == Mode::Input {
                &settings.per_vertex_in
            } else {
                &settings.per_vertex
            };
            Some(members).filter(|declared| declared.is_some() || used)
        })?;
    }
    let mut primitives = PrimitiveLayout::default();
    for unit in units {
        if let Err(what) = primitives.merge(&unit.tree.settings.primitives) {
            bail!(
                Position::default(),
                "the shaders of one stage declare the {what} differently"
            );
        }
    }
    Ok(ShaderInfo {
        files: files(units)
            .map(|(unit, file)| units[unit].files.sources[file].name.clone())
            .collect(),
        version: units
            .iter()
            .map(|unit| unit.language.version.into())
            .max()
            .unwrap_or(0),
        es: units[0].language.es,
        primitives,
        workgroup_size: agreed(units, "the local size", |unit| {
            unit.tree.settings.local_size
        })?
        .or((units[0].language.is_vulkan()
            && units[0].stage() == nir_core::Stage::Compute)
            .then_some([1; 3])),
        origin_upper_left: origin_upper_left
            || (units[0].language.is_vulkan() && units[0].stage() == nir_core::Stage::Fragment),
        pixel_center_integer,
        early_fragment_tests: units
            .iter()
            .any(|unit| unit.tree.settings.early_fragment_tests),
        blend_support: (nir_core::AdvancedBlend::ALL.iter().copied())
            .filter(|own| {
                units
                    .iter()
                    .any(|unit| unit.tree.settings.blend_support.contains(own))
            })
            .collect(),
        ..ShaderInfo::default()
    })
}
