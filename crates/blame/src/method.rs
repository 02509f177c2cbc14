//! The causes that are methods in a GPU's profile. Each is named by its field's path.

use driver::{Evidence, Origin, Profile};
use nir_core::{AluOp, Choice, Target};

use crate::cause::{Culprit, Kind};

pub fn kind(choice: &Choice) -> Kind {
    let reason = match choice.path.split_once('.').unwrap_or_default() {
        ("functions", _) => "the GPU approximates the function by this method",
        ("expansions", _) => "the GPU's compiler expands the built-in function in this way",
        ("undefined", _) => "the result is undefined for these operands, and this is the GPU's",
        ("optimizer", _) => "the GPU's compiler evaluates constant expressions in this way",
        ("mediump", _) => "the GPU keeps only 16 bits of a mediump integer",
        _ => "the GPU's texture unit works by this method",
    };
    Kind {
        culprit: Culprit::Field(choice.path),
        choice: Some(choice.chosen),
        reason,
    }
}

/// The fields that decide an opcode's result, or with none a lookup's. The likeliest comes first.
fn fields(op: Option<AluOp>) -> &'static [&'static str] {
    match op {
        Some(AluOp::FSin | AluOp::FCos) => &["functions.sin", "functions.float16"],
        Some(AluOp::FExp2) => &["functions.exp2", "functions.float16"],
        Some(AluOp::FLog2) => &["functions.log2", "functions.float16"],
        Some(AluOp::FPow) => &[
            "functions.pow",
            "functions.exp2",
            "functions.log2",
            "functions.float16",
        ],
        Some(_) => &["functions.inversesqrt"],
        None => &[
            "sampling.filter",
            "sampling.level_of_detail",
            "sampling.unorm",
            "sampling.fetch_outside",
            "sampling.mipmaps",
        ],
    }
}

fn choice(target: &Target, path: &str) -> Option<Choice> {
    (target.choices().into_iter()).find(|choice| choice.path == path)
}

/// Why a GPU's opcode, or with none its lookup, gives other bits than the default GPU's.
pub fn departure(target: &Target, op: Option<AluOp>) -> Kind {
    let paths = fields(op);
    let departs = |path: &&&str| choice(target, path) != choice(&Target::IEEE, path);
    let path = paths.iter().find(departs).unwrap_or(&paths[0]);
    kind(&choice(target, path).expect("the field exists"))
}

/// The source of the field behind a cause, if the profile gives any sources.
pub fn origin(profile: &Profile, culprit: Culprit) -> Option<Origin> {
    let path = match culprit {
        Culprit::Division => "division",
        Culprit::Mediump => "mediump_is_16_bit",
        Culprit::Pass("opt_library_folding") => "optimizer.constants",
        Culprit::Pass("opt_algebraic" | "opt_algebraic_late" | "opt_reverse_dots") => {
            "optimizer.rewrites"
        }
        Culprit::Field(path) => path,
        _ => return None,
    };
    (profile.evidence != Evidence::default()).then(|| profile.origin(path))
}

/// Whether two GPUs compute alike what a field stands for.
pub fn is_shared(path: &str, [first, second]: [&Target; 2]) -> bool {
    let same = choice(first, path) == choice(second, path);
    match path.split_once('.').unwrap_or_default() {
        ("functions", "pow") => first.functions == second.functions,
        ("functions", _) => same && first.functions.steps == second.functions.steps,
        ("sampling", _) => first.sampling == second.sampling,
        _ => same,
    }
}
