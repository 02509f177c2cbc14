//! What the back end makes of IR: refusals, modifiers, coalescing, scheduling, flags and spills.

use backend_sim::{Error, Profile, compile, compile_validated};
use nir_passes::{Context, OPT_DCE, OPT_REMATERIALIZE_COMPARES};
use sim_runtime::Bindings;

use crate::harness::{Engines, outputs, parse, run, wave};

fn gpu(name: &str) -> Profile {
    Profile::builtin(name).unwrap()
}

fn listing(body: &str) -> Vec<String> {
    let code = compile_validated(&parse("vertex", body), &Profile::default()).unwrap();
    code.to_string()
        .lines()
        .map(|line| line.trim().to_owned())
        .collect()
}

#[test]
fn a_gpu_refuses_what_it_lacks() {
    let cases = [
        ("ffma-none", 32, "ffma %a, %a, %a", "32-bit ffma"),
        ("ffma32", 64, "ffma %a, %a, %a", "64-bit ffma"),
        ("ffma32", 16, "flrp %a, %a, %a", "16-bit flrp"),
        ("ffma-all", 32, "flrp %a, %a, %a", "32-bit flrp"),
        ("ffma-all", 32, "frexp_sig %a", "32-bit frexp_sig"),
        ("mobile", 32, "fdiv %a, %a", "32-bit fdiv"),
    ];
    for (name, bits, operation, what) in cases {
        let shader = parse(
            "vertex",
            &format!("%a: {bits} = load_input.0  %b: {bits} = {operation} at 9:1"),
        );
        let message = compile(&shader, &gpu(name)).unwrap_err().to_string();
        assert_eq!(
            message,
            format!("the GPU `{name}` has no {what}, so it must be lowered first (line 9)")
        );
    }
    assert!(matches!(
        compile(&parse("vertex", "return"), &gpu("ffma-all")),
        Err(Error::Unsupported { .. })
    ));
}

#[test]
fn huge_local_arrays_are_refused() {
    let shader = parse(r#"vertex {"scratch_bytes": 100000000}"#, "");
    assert_eq!(
        compile(&shader, &Profile::default()).unwrap_err(),
        Error::TooLarge {
            bytes: 6_400_000_000
        }
    );
}

#[test]
fn signs_and_saturation_cost_nothing() {
    let body = "%a: 32 = load_input.0  %b: 32 = fabs %a  %c: 32 = fneg %b  %d: 32 = fmul %c, %a  %e: 32 = fsat %d  store_output.0 %e";
    assert_eq!(
        listing(body),
        ["r0 = input.0", "r0 = fmul.sat -|r0|, r0", "output.0 r0"]
    );
}

#[test]
fn phis_share_registers_with_their_sources() {
    let body = "
        entry: %start: 32 = load_input.0  %one: 32 = const 1
        loop {
            %x: 32 = phi entry: %start, bottom: %y
            %done: 1 = ilt %x, %one
            if %done { break }
            %odd: 1 = ult %x, %one
            if %odd { left: %p: 32 = isub %x, %one } else { right: %q: 32 = ishr %x, %one }
            bottom: %y: 32 = phi left: %p, right: %q
        }
        store_output.0 %x";
    assert!(
        listing(body)
            .iter()
            .all(|line| !line.contains("move") && !line.contains("r1"))
    );
}

/// Forty inputs are loaded, and then summed in a chain. `between` stands before the sums.
fn wide_sum(between: &str) -> String {
    let loads: String = (0..40)
        .map(|word| format!("%a{word}: 32 = load_input.{word}\n"))
        .collect();
    let sums: String = (1..40)
        .map(|word| format!("%s{word}: 32 = iadd %s{}, %a{word}\n", word - 1))
        .collect();
    format!("{loads} %s0: 32 = mov %a0 {between} {sums} store_output.0 %s39")
}

#[test]
fn scheduling_lowers_the_pressure_within_a_block() {
    let stats = compile_validated(&parse("vertex", &wide_sum("")), &gpu("mobile"))
        .unwrap()
        .stats();
    assert_eq!((stats.registers, stats.spills), (2, 0));
}

#[test]
fn what_does_not_fit_is_spilled() {
    let engines = Engines::new(parse("vertex", &wide_sum("loop { break }")), &gpu("mobile"));
    let stats = engines.code.stats();
    assert!(
        stats.registers <= 24 && (16..=19).contains(&stats.spills),
        "{stats:?}"
    );
    let waves = [wave(40, 1, |word, lane| (word * lane) as u32)];
    let lanes = engines.agree("", |engine| {
        outputs(&run(engine, &waves, &Bindings::default()))
    });
    assert!((0..).zip(lanes).all(|(lane, words)| words[0] == 780 * lane));
}

#[test]
fn rematerializing_a_comparison_pays_with_one_flag() {
    let body = "
        %a: 32 = load_input.0  %b: 32 = load_input.1  %zero: 32 = const 0
        %positive: 1 = flt %zero, %a  %less: 1 = flt %a, %b
        if %less { %c: 32 = bcsel %positive, %a, %b  store_output.0 %c }
        store_output.1 %a  store_output.2 %b";
    let (mut shader, profile) = (parse("vertex", body), gpu("ffma32"));
    let before = compile_validated(&shader, &profile).unwrap().stats();
    for pass in [&OPT_REMATERIALIZE_COMPARES, &OPT_DCE] {
        pass.run(&mut shader, &mut Context::new(profile.target))
            .unwrap();
    }
    let after = compile_validated(&shader, &profile).unwrap().stats();
    // The boolean no longer goes to a register and back.
    assert_eq!(after.instructions + 2, before.instructions);
    assert!(after.cycles < before.cycles);
}
