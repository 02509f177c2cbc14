//! Rewrites scalar arithmetic by the rules in this crate's `rules` folder.

mod build;
#[cfg(test)]
mod check;
mod condition;
mod matcher;
mod outline;
mod parse;
mod rule;

use std::sync::LazyLock;

use nir_core::{AluOp, Editor, Freedoms, Inst, Op};

use super::constant_folding::fold;
use crate::Context;
use outline::Outline;
use rule::Rule;

/// How often one run rewrites what it has itself just emitted. The rest is left to the next run,
/// so that rules that undo each other cannot hang the pass.
const GENERATIONS: u32 = 8;

macro_rules! rule_set {
    ($($file:literal),*) => {
        LazyLock::new(|| RuleSet::new(&[$(include_str!(concat!("../../../rules/", $file, ".rules"))),*]))
    };
}

/// What holds at any point of the pipeline.
pub static GENERAL: LazyLock<RuleSet> = rule_set!(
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

/// What finds a written-out mix.
pub static FIND_FLRP: LazyLock<RuleSet> = rule_set!("find_flrp");

/// What leaves the normal form of the others.
pub static LATE: LazyLock<RuleSet> = rule_set!("late");

/// Rules by the operation at the root of their patterns, and their outlines likewise. The first
/// that matches is applied.
pub struct RuleSet(Vec<Vec<Rule>>, Vec<Vec<Outline>>);

impl RuleSet {
    fn new(files: &[&'static str]) -> Self {
        let mut rules: Vec<Vec<Rule>> = AluOp::ALL.iter().map(|_| Vec::new()).collect();
        for line in files.iter().flat_map(|file| file.lines()) {
            if !line.is_empty() && !line.starts_with("//") {
                let rule = parse::rule(line)
                    .unwrap_or_else(|error| panic!("{error} in the rule `{line}`"));
                rules[rule.root() as usize].push(rule);
            }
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

/// Applies a set of rules to every scalar instruction.
pub fn opt_algebraic(editor: &mut Editor, context: &mut Context, rules: &RuleSet) {
    editor.for_each_inst(|editor, inst| simplify(editor, context, rules, inst, GENERATIONS));
}

fn simplify(
    editor: &mut Editor,
    context: &mut Context,
    rules: &RuleSet,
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
    if rules.0[op as usize]
        .iter()
        .zip(&rules.1[op as usize])
        .any(|(rule, &needed)| outline.covers(needed) && apply(editor, context, rule, inst))
        && generations > 0
    {
        for new in (first_new..editor.inst_capacity() as u32).map(Inst::from_u32) {
            if editor.is_live(new) {
                simplify(editor, context, rules, new, generations - 1);
            }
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
    let operands: smallvec::SmallVec<[Inst; 3]> = editor.arguments(inst).collect();
    editor.replace(inst, replacement);
    operands
        .into_iter()
        .for_each(|operand| editor.remove_if_unused(operand));
    true
}
