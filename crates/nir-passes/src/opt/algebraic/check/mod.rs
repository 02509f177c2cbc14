//! The rule checker. It builds each pattern as IR at every size that fits, lets the real matcher
//! and builder rewrite it, and compares what the two versions compute.

mod circuit;
mod inputs;
mod instance;
mod verdict;

use nir_core::AluOp;

use super::rule::{Kind, Rule};
use super::{FIND_FLRP, GENERAL, LATE, RuleSet, parse};
use instance::Instance;

/// Checks a rule among the others of its set, of which the earlier ones come first.
fn check(rule: &Rule, set: &RuleSet) -> Result<(), String> {
    let instances = Instance::all(rule, set)?;
    if !instances.iter().any(|instance| instance.is_reached) {
        return Err("it can never fire".to_owned());
    }
    instances
        .iter()
        .try_for_each(|instance| verdict::compare(rule, instance))
}

fn check_all(set: &RuleSet, wanted: impl Fn(&Rule) -> bool) {
    let rules = set.0.iter().flatten().filter(|rule| wanted(rule));
    let faults: Vec<String> = rules
        .filter_map(|rule| Some(format!("{}: {}", rule.name, check(rule, set).err()?)))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn float_rules_hold() {
    check_all(&GENERAL, |rule| rule.root().is_float());
}

#[test]
fn integer_and_select_rules_hold() {
    check_all(&GENERAL, |rule| !rule.root().is_float());
}

#[test]
fn flrp_finding_and_late_rules_hold() {
    check_all(&FIND_FLRP, |_| true);
    check_all(&LATE, |_| true);
}

#[test]
fn the_rules_of_other_drivers_hold() {
    for &rewrites in nir_core::methods::Rewrites::ALL {
        let mut target = nir_core::Target::IEEE;
        target.optimizer.rewrites = rewrites;
        let general = || GENERAL.0.iter().chain(&LATE.0).flatten();
        let rules = super::general(&target)
            .0
            .iter()
            .chain(&super::late(&target).0)
            .flatten();
        for rule in rules.filter(|rule| general().all(|other| other.name != rule.name)) {
            // How an operand is made only says where the driver applies the rule.
            let mut rule = rule.clone();
            rule.conditions.retain(|(condition, _)| {
                !matches!(condition, super::condition::Condition::Place(_))
            });
            check_all(&RuleSet::of([rule].into_iter()), |_| true);
        }
    }
}

#[test]
fn names_are_unique() {
    let mut names: Vec<&str> = [&GENERAL, &FIND_FLRP, &LATE]
        .iter()
        .flat_map(|set| set.0.iter().flatten())
        .map(|rule| rule.name)
        .collect();
    names.sort_unstable();
    let twins: Vec<_> = names.windows(2).filter(|pair| pair[0] == pair[1]).collect();
    assert_eq!(twins, Vec::<&[&str]>::new());
}

#[test]
fn mutated_rules_are_caught() {
    let mutants = [
        ("m: fadd(a, 0.0) => a needs flush", "bits differ"),
        ("m: fmul(a, 1.0) => a", "bits differ"),
        (
            "m: fmul(a, 0.0) => 0.0 needs signed_zero infinity",
            "bits differ",
        ),
        ("m: inot(flt(a, b)) => fge(a, b)", "bits differ"),
        ("m: fmax(fmin(a, 1.0), 0.0) => fsat(a)", "bits differ"),
        ("m: fadd(fmul(a, b), c) => ffma(a, b, c)", "bits differ"),
        (
            "m: fmul(fmul(a, #b), #c) => fmul(a, fmul(b, c))",
            "bits differ",
        ),
        (
            "m: fdiv(a, #b) => fmul(a, frcp(b)) if moderate(b)",
            "bits differ",
        ),
        (
            "m: fmax(a, 0.0) => a if not_negative(a) needs flush",
            "bits differ",
        ),
        ("m: f2f:32(f2f:16(a:32)) => a", "bits differ"),
        ("m: f2i:32(i2f:32(a:32)) => a", "bits differ"),
        ("m: ilt(iadd(a, ineg(b)), 0) => ilt(a, b)", "bits differ"),
        (
            "m: idiv:32(a, #b) => ishr(a, find_lsb(b)) if power_of_two(b)",
            "bits differ",
        ),
        (
            "m: ishl:32(ishl(a, #b), #c) => ishl(a, iadd(b, c))",
            "bits differ",
        ),
        ("m: iabs:8(a) => imax(a, imin(ineg(a), 126))", "bits differ"),
        (
            "m: fadd:32(a, a) => fmul(a, 2.0000002) needs rewrite",
            "no identity",
        ),
        (
            "m: flrp(a, b, t) => flrp(b, a, t) needs rewrite signed_zero infinity nan",
            "no identity",
        ),
        (
            "m: flog2:32(fsqrt(a)) => fmul(flog2(a), 0.50000006) needs rewrite",
            "no identity",
        ),
        (
            "m: fsqrt(fmul(a, a)) => a needs rewrite signed_zero infinity",
            "no identity",
        ),
        ("m: flt(a, b) => a", "not valid"),
        ("m: fadd(a:16, b:32) => a", "never fire"),
        (
            "m: iadd(a, #b) => a if power_of_two(b) below(b, b)",
            "never fire",
        ),
        (
            "first: iadd(a, 0) => a\nm: iadd(ineg(a), 0) => ineg(a)",
            "never fire",
        ),
        (
            "first: isub(a, b) => iadd(a, ineg(b))\nm: ineg(isub(a, b)) => isub(b, a)",
            "never fire",
        ),
    ];
    for (text, expected) in mutants {
        let set = RuleSet::new(&[text]);
        let mutant = set
            .0
            .iter()
            .flatten()
            .find(|rule| rule.name == "m")
            .unwrap();
        let fault = check(mutant, &set).expect_err(text);
        assert!(fault.contains(expected), "{text}: {fault}");
    }
}

#[test]
fn swapping_the_operands_of_any_replacement_is_caught() {
    let mut mutants = 0;
    for rule in GENERAL.0.iter().flatten() {
        let mut mutant = rule.clone();
        if let Kind::Operation {
            op: AluOp::FLt | AluOp::FGe | AluOp::ULt | AluOp::UGe | AluOp::FDiv | AluOp::FLrp,
            operands,
            ..
        } = &mut mutant.replacement[0].kind
        {
            operands.swap(0, 1);
            assert!(check(&mutant, &GENERAL).is_err(), "{}", rule.name);
            mutants += 1;
        }
    }
    assert!(mutants >= 20);
}

#[test]
fn a_malformed_rule_says_what_is_wrong() {
    for (text, expected) in [
        ("m: fadd(a) => a", "expected `,`"),
        ("m: fad(a, b) => a", "unknown operation `fad`"),
        ("m: fneg(a) => b", "no variable `b`"),
        ("m: fneg(a) => a needs luck", "unknown freedom `luck`"),
        ("m: fneg(a) => a if lucky(a)", "unknown condition `lucky`"),
        ("m: a => a", "not an operation"),
    ] {
        assert!(parse::rule(text).unwrap_err().contains(expected), "{text}");
    }
}
