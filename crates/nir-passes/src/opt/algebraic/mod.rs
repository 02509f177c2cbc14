//! Rewrites scalar arithmetic by the rules in this crate's `rules` folder.

mod build;
mod condition;
mod file;
mod matcher;
mod outline;
mod parse;
mod rule;

use std::sync::LazyLock;

use nir_core::methods::{InverseRoot, Rewrites};
use nir_core::{AluOp, Editor, Freedoms, Inst, Op, Target};

use super::constant_folding::fold;
use crate::Context;
pub use build::replacement;
pub use condition::{BitTest, Condition};
pub use file::{RuleEntry, RuleFile};
pub use matcher::find;
use outline::Outline;
pub use parse::rule as parse_rule;
pub use rule::{Kind, Rule};

/// How often one run rewrites what it has itself just emitted. The rest is left to the next run,
/// so that rules that undo each other cannot hang the pass.
const GENERATIONS: u32 = 8;

macro_rules! files {
    ($($file:literal),*) => {
        &[$(include_str!(concat!("../../../rules/", $file, ".rules"))),*]
    };
}

const GENERAL_FILES: &[&str] = files!(
    "float_arithmetic",
    "float_functions",
    "float_bounds",
    "flrp",
    "compare",
    "logic",
    "select",
    "integer",
    "convert"
);

/// What holds at any point of the pipeline.
pub static GENERAL: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(GENERAL_FILES));

/// What finds a written-out mix.
pub static FIND_FLRP: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(files!("find_flrp")));

/// What leaves the normal form of the others.
pub static LATE: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(files!("late")));

static NVIDIA: LazyLock<RuleSet> =
    LazyLock::new(|| RuleSet::new(&[GENERAL_FILES, files!("drivers/nvidia")].concat()));

static MESA_LATE: LazyLock<RuleSet> =
    LazyLock::new(|| RuleSet::new(files!("late", "drivers/mesa_late")));

/// What stands for [`LATE`] on a GPU.
pub fn late(target: &Target) -> &'static RuleSet {
    match target.optimizer.rewrites {
        Rewrites::Mesa22 | Rewrites::Mesa26 => &MESA_LATE,
        _ => &LATE,
    }
}

/// What stands for [`GENERAL`] on a GPU.
pub fn general(target: &Target) -> &'static RuleSet {
    macro_rules! of_driver {
        ($($file:literal),*) => {{
            static SET: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::of_driver(files!($($file),*)));
            &SET
        }};
    }
    match target.optimizer.rewrites {
        Rewrites::Standard => &GENERAL,
        Rewrites::Nvidia => &NVIDIA,
        Rewrites::None => of_driver!(),
        Rewrites::Mesa22 | Rewrites::Mesa22Vector => of_driver!("drivers/mesa"),
        Rewrites::Mesa26 => of_driver!("drivers/mesa", "drivers/mesa_26"),
        Rewrites::SpirvOpt => of_driver!("drivers/spirv_opt"),
    }
}

/// Makes an flrp of each mix that was written out, if the GPU's compiler does.
pub fn opt_find_flrp(editor: &mut Editor, context: &mut Context) {
    let rewrites = context.target.optimizer.rewrites;
    if matches!(
        rewrites,
        Rewrites::Standard | Rewrites::Nvidia | Rewrites::Mesa22Vector
    ) {
        opt_algebraic(editor, context, &FIND_FLRP);
    }
}

fn lines(files: &[&'static str]) -> impl Iterator<Item = &'static str> {
    let all = files.iter().flat_map(|file| file.lines());
    all.filter(|line| !line.is_empty() && !line.starts_with("//"))
}

fn parsed(line: &'static str) -> Rule {
    parse::rule(line).unwrap_or_else(|error| panic!("{error} in the rule `{line}`"))
}

/// Rules by the operation at the root of their patterns, and their outlines likewise. The first
/// that matches is applied.
pub struct RuleSet(Vec<Vec<Rule>>, Vec<Vec<Outline>>);

impl RuleSet {
    pub fn new(files: &[&'static str]) -> Self {
        Self::of(lines(files).map(parsed))
    }

    /// The general rules that keep each rounding or that a `keep` line names, and the driver's own.
    fn of_driver(files: &[&'static str]) -> Self {
        let (lists, own): (Vec<_>, Vec<_>) =
            lines(files).partition(|line| line.starts_with("keep "));
        let mut kept: Vec<_> = lists
            .iter()
            .flat_map(|list| list.split(' ').skip(1))
            .collect();
        let general = lines(GENERAL_FILES).map(parsed).filter(|rule| {
            let is_named = kept.extract_if(.., |name| *name == rule.name).count() > 0;
            is_named || rule.needs.is_exact()
        });
        let set = Self::of(general.chain(own.into_iter().map(parsed)));
        assert!(kept.is_empty(), "there are no rules named {kept:?}");
        set
    }

    /// Every rule.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().flatten()
    }

    /// The rules for one operation, in the order in which they are tried.
    pub fn rooted_at(&self, op: AluOp) -> &[Rule] {
        &self.0[op as usize]
    }

    pub fn of(all: impl Iterator<Item = Rule>) -> Self {
        let mut rules: Vec<Vec<Rule>> = AluOp::ALL.iter().map(|_| Vec::new()).collect();
        for rule in all {
            rules[rule.root() as usize].push(rule);
        }
        let outlines = rules
            .iter()
            .map(|rules| {
                rules
                    .iter()
                    .map(|rule| Outline::of_pattern(&rule.pattern))
                    .collect()
            })
            .collect();
        Self(rules, outlines)
    }
}

/// Applies the user's rules, and then the GPU's general ones.
pub fn opt_general(editor: &mut Editor, context: &mut Context) {
    for file in context.rules.clone() {
        let mut fired = Vec::new();
        sweep(editor, context, &file.set, &mut |rule| {
            fired.push(rule.name)
        });
        // A run with a bound only replays an earlier one.
        if context.bound.is_none() {
            fired.iter().for_each(|name| file.count(name));
            context.fired_rules.append(&mut fired);
        }
    }
    opt_algebraic(editor, context, general(&context.target));
}

/// Applies a set of rules to every scalar instruction.
pub fn opt_algebraic(editor: &mut Editor, context: &mut Context, rules: &RuleSet) {
    sweep(editor, context, rules, &mut |_| {});
}

fn sweep(
    editor: &mut Editor,
    context: &mut Context,
    rules: &RuleSet,
    fired: &mut dyn FnMut(&Rule),
) {
    editor
        .for_each_inst(|editor, inst| simplify(editor, context, (rules, fired), inst, GENERATIONS));
}

fn simplify(
    editor: &mut Editor,
    context: &mut Context,
    (rules, fired): (&RuleSet, &mut dyn FnMut(&Rule)),
    inst: Inst,
    generations: u32,
) {
    let Op::Alu(op) = editor[inst].op else { return };
    if editor[inst].shape.components != 1 || editor.is_unused(inst) {
        return;
    }
    if editor
        .arguments(inst)
        .all(|value| editor.constant(value).is_some())
    {
        // What rounds is left to `opt_constant_folding`: the float check must see a rewrite
        // before its constants are rounded.
        if !op.is_float() || matches!(op, AluOp::FNeg | AluOp::FAbs) {
            editor.stand_in_for(inst);
            fold(editor, inst, &context.target);
        }
        return;
    }
    let first_new = editor.inst_capacity() as u32;
    let outline = Outline::of_inst(editor, inst);
    let mut candidates = rules.0[op as usize].iter().zip(&rules.1[op as usize]);
    let applied = candidates
        .find(|&(rule, &needed)| outline.covers(needed) && apply(editor, context, rule, inst));
    let Some((rule, _)) = applied else { return };
    fired(rule);
    for new in (first_new..editor.inst_capacity() as u32).map(Inst::from_u32) {
        if generations > 0 && editor.is_live(new) {
            simplify(editor, context, (rules, fired), new, generations - 1);
        }
    }
}

/// Says whether the rule has replaced the instruction.
fn apply(editor: &mut Editor, context: &mut Context, rule: &Rule, inst: Inst) -> bool {
    let Some(found) = matcher::find(editor, rule, inst) else {
        return false;
    };
    let mut needs = rule.needs;
    if rule.skips_flush
        && found
            .float_sizes(editor, rule)
            .any(|bits| context.target.float(bits).flush_subnormals)
    {
        needs |= Freedoms::REWRITE;
    }
    if rule.makes_root && context.target.functions.inversesqrt != InverseRoot::Standard {
        needs |= Freedoms::REWRITE;
    }
    let freedoms = found.freedoms(editor, rule);
    if !freedoms.contains(needs)
        || !(needs.is_empty() || context.permit(editor[inst].position, rule.name, rule.text))
    {
        return false;
    }
    log::trace!("rule {} at line {}", rule.name, editor[inst].position.line);
    editor.stand_in_for(inst);
    editor.freedoms = freedoms;
    let replacement = build::replacement(editor, rule, &found, editor[inst].shape.bits);
    let replacement = replacement.expect("the rule has been checked at every size");
    let operands: smallvec::SmallVec<[Inst; 3]> = editor.arguments(inst).collect();
    editor.replace(inst, replacement);
    operands
        .into_iter()
        .for_each(|operand| editor.remove_if_unused(operand));
    true
}
