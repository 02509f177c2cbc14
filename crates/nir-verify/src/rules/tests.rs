//! Checks the built-in rules, and the checker.

use nir_core::{AluOp, Function, Shader, Source, Target, Value};
use nir_passes::rules::{self, Condition, FIND_FLRP, GENERAL, Kind, LATE, Rule, RuleFile, RuleSet};
use nir_passes::{Context, OPT_CONSTANT_FOLDING};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::{Instance, RuleStanding, Standard, check_rules};
use crate::Solver;

fn check(rule: &Rule, set: &RuleSet) -> Result<RuleStanding, String> {
    super::check(rule, set, Standard::Identity, None)
}

fn check_all(set: &RuleSet, wanted: impl Fn(&Rule) -> bool) {
    let solver = Solver::find();
    let rules = set.rules().filter(|rule| wanted(rule));
    let standings = rules.map(|rule| {
        (
            rule.name,
            super::check(rule, set, Standard::Identity, solver.as_ref()),
        )
    });
    let (mut faults, mut tested, mut proved) = (Vec::new(), Vec::new(), 0);
    for (name, standing) in standings {
        match standing {
            Ok(RuleStanding::Proved) => proved += 1,
            Ok(_) => tested.push(name),
            Err(fault) => faults.push(format!("{name}: {fault}")),
        }
    }
    println!(
        "{proved} rules are proved, and {} tested: {}",
        tested.len(),
        tested.join(" ")
    );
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
        let general = || GENERAL.rules().chain(LATE.rules());
        let rules = rules::general(&target)
            .rules()
            .chain(rules::late(&target).rules());
        for rule in rules.filter(|rule| general().all(|other| other.name != rule.name)) {
            // How an operand is made only says where the driver applies the rule.
            let mut rule = rule.clone();
            rule.conditions
                .retain(|(condition, _)| !matches!(condition, Condition::Place(_)));
            check_all(&RuleSet::of([rule].into_iter()), |_| true);
        }
    }
}

#[test]
fn names_are_unique() {
    let mut names: Vec<&str> = [&GENERAL, &FIND_FLRP, &LATE]
        .iter()
        .flat_map(|set| set.rules())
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
        (
            "m: fsqrt(a) => fmul(a, frsq(a)) needs rewrite signed_zero infinity nan",
            "becomes NaN",
        ),
        ("m: flt(a, b) => flt(1.0, 2.0)", "is open"),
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
        let mutant = set.rules().find(|rule| rule.name == "m").unwrap();
        let fault = check(mutant, &set).expect_err(text);
        assert!(fault.contains(expected), "{text}: {fault}");
    }
}

#[test]
fn swapping_the_operands_of_any_replacement_is_caught() {
    let mut mutants = 0;
    for rule in GENERAL.rules() {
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
        ("m: fneg:7(a) => a", "no value has 7 bits"),
        ("m: fadd(, a) => a", "expected an operand"),
        ("m: fadd(1.0f, a) => a", "`1.0f` is no number"),
        (": fneg(a) => a", "starts with its name"),
    ] {
        assert!(
            rules::parse_rule(text).unwrap_err().contains(expected),
            "{text}"
        );
    }
}

fn standings(text: &str, solver: Option<&Solver>) -> Result<Vec<RuleStanding>, String> {
    let checked = RuleFile::parse(&Source::new("own.rules", text))
        .and_then(|file| check_rules(&file, solver));
    checked.map_err(|errors| errors[0].to_string())
}

#[test]
fn a_rule_of_the_user_may_spend_the_permitted_error() {
    let rule = |factor| format!("m: fdiv:32(a, 63.0) => fmul(a, {factor}) needs rewrite");
    assert_eq!(
        standings(&rule("0.015873017"), None),
        Ok(vec![RuleStanding::Tested])
    );
    assert!(
        standings(&rule("0.015873"), None)
            .unwrap_err()
            .contains("no identity")
    );
}

#[test]
fn the_solver_finds_what_samples_miss() {
    let Some(solver) = Solver::find() else {
        return eprintln!("z3 is not installed, so no rule is proved");
    };
    let needle = "m: ieq(imul:32(a, 0x9e3779b1), 0x12345678) => false";
    assert_eq!(standings(needle, None), Ok(vec![RuleStanding::Tested]));
    assert!(
        standings(needle, Some(&solver))
            .unwrap_err()
            .contains("the bits differ")
    );
    let right = "m: iadd(iand(a, b), ior(a, b)) => iadd(a, b)";
    assert_eq!(
        standings(right, Some(&solver)),
        Ok(vec![RuleStanding::Proved])
    );
}

fn expression(function: &Function, value: Value) -> String {
    let Some(alu) = function.as_alu(value) else {
        return function
            .constant(value)
            .map_or(value.to_string(), |bits| format!("{bits:?}"));
    };
    let mut operands: Vec<String> = function
        .arguments(value)
        .map(|own| expression(function, own))
        .collect();
    if alu.op.is_commutative() {
        operands[..2].sort();
    }
    format!("{}({})", alu.op, operands.join(", "))
}

/// A rule is needed if some expression comes out otherwise without it.
#[test]
fn no_rule_is_subsumed_by_the_others() {
    let simplified = |(shader, user): &(Shader, Value), set: &RuleSet| {
        let (mut shader, mut context) = (shader.clone(), Context::new(Target::IEEE));
        for _ in 0..6 {
            rules::opt_algebraic(&mut shader.edit(Shader::ENTRY), &mut context, set);
            OPT_CONSTANT_FOLDING.run(&mut shader, &mut context).unwrap();
        }
        shader
            .entry()
            .is_live(*user)
            .then(|| expression(shader.entry(), *user))
    };
    let is_subsumed = |rule: &&Rule| {
        let others = RuleSet::of(
            GENERAL
                .rules()
                .filter(|other| other.name != rule.name)
                .cloned(),
        );
        let mut random = SmallRng::seed_from_u64(4);
        let (instances, mut count) = (Instance::all(rule, &GENERAL).unwrap(), 0);
        let drawn = instances
            .iter()
            .cycle()
            .take(4000)
            .filter_map(|instance| instance.redraw(rule, &mut random));
        let is_same = drawn.take(60).all(|pattern| {
            count += 1;
            let with = simplified(&pattern, &GENERAL);
            with.is_some() && with == simplified(&pattern, &others)
        });
        is_same && count > 0
    };
    let subsumed: Vec<&str> = GENERAL
        .rules()
        .filter(is_subsumed)
        .map(|rule| rule.name)
        .collect();
    assert_eq!(subsumed, Vec::<&str>::new());
}
