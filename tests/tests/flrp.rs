//! Executes each form of `flrp` on every engine, and compares it with software floats.

use driver::{CompiledStage, Compiler, Engine};
use nir_core::{AluOp, Op, Target, float};
use nir_float_check::edge_values;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Half, Single};

/// What an instruction `%r` is to be lowered to, with ffma and without.
struct Case {
    /// `%x`, `%y` and `%t` are the inputs, and `B` stands for the size.
    code: &'static str,
    constants: [Option<f64>; 3],
    forms: [&'static str; 2],
}

const PLAIN: &str = "%r: B = flrp %x, %y, %t";

const CASES: &[Case] = &[
    Case {
        code: "%r: B = flrp %x, %y, %t exact",
        constants: [None; 3],
        forms: ["strict-ffma", "strict"],
    },
    Case {
        code: PLAIN,
        constants: [Some(0.7), Some(3.3), None],
        forms: ["fast", "fast"],
    },
    Case {
        code: PLAIN,
        constants: [Some(1.0), None, None],
        forms: ["expanded", "expanded"],
    },
    Case {
        code: PLAIN,
        constants: [Some(-1.0), None, None],
        forms: ["expanded", "expanded"],
    },
    Case {
        code: PLAIN,
        constants: [None, Some(-1.0), None],
        forms: ["strict", "strict"],
    },
    Case {
        code: "%r: B = flrp %x, %y, %t  %s: B = flrp %x, %z, %t  store_output.2 %s",
        constants: [None; 3],
        forms: ["strict-ffma", "strict"],
    },
    Case {
        code: "%r: B = flrp %x, %y, %t  %s: B = flrp %z, %y, %t  store_output.2 %s",
        constants: [None; 3],
        forms: ["single-ffma", "strict"],
    },
    Case {
        code: PLAIN,
        constants: [None, None, Some(0.3)],
        forms: ["strict", "strict"],
    },
    Case {
        code: PLAIN,
        constants: [None; 3],
        forms: ["fast", "fast"],
    },
];

fn by_formula<F: Float>(form: &str, operands: &[u64]) -> u64 {
    let [x, y, t] = [0, 1, 2].map(|index| F::from_bits(operands[index].into()));
    let one = F::from_u128(1).value;
    let (add, mul, fma) = (
        |a: F, b: F| (a + b).value,
        |a: F, b: F| (a * b).value,
        |a: F, b: F, c: F| a.mul_add(b, c).value,
    );
    let result = match form {
        "strict-ffma" => fma(y, t, fma(-x, t, x)),
        "single-ffma" => fma(x, add(one, -t), mul(y, t)),
        "strict" => add(mul(x, add(one, -t)), mul(y, t)),
        "fast" => add(x, mul(t, add(y, -x))),
        "fused fast" => fma(t, add(y, -x), x),
        "expanded" => add(add(x, if x.is_negative() { t } else { -t }), mul(y, t)),
        _ => panic!("no form is called {form}"),
    };
    result.to_bits() as u64
}

fn expected(form: &str, bits: u8, operands: &[u64]) -> u64 {
    match bits {
        16 => by_formula::<Half>(form, operands),
        32 => by_formula::<Single>(form, operands),
        _ => by_formula::<Double>(form, operands),
    }
}

fn compile(case: &Case, bits: u8, target: Target, engine: Engine, fuse: bool) -> CompiledStage {
    let operand = |(index, name): (usize, &str)| match case.constants.get(index).copied().flatten()
    {
        Some(value) => format!("%{name}: B = const {:#x} ", float::encode(value, bits)),
        None => format!("%{name}: B = load_input.{} ", 2 * index),
    };
    let operands: String = ["x", "y", "t", "z"]
        .into_iter()
        .enumerate()
        .map(operand)
        .collect();
    let text = format!("{operands}{} store_output.0 %r", case.code).replace('B', &bits.to_string());
    let mut options = tests::compiler_for(target).options().clone();
    options.engine = engine;
    if !fuse {
        options.skip_pass("opt_fuse_ffma").unwrap();
    }
    Compiler::new(options)
        .compile_linked(tests::parse(&text))
        .unwrap()
}

fn inputs(case: &Case, bits: u8) -> Vec<Vec<u64>> {
    let (mut random, edges) = (SmallRng::seed_from_u64(bits.into()), edge_values(bits));
    let mut operand = |index: usize| match case.constants.get(index).copied().flatten() {
        Some(value) => float::encode(value, bits),
        None if random.random_ratio(1, 5) => *edges.choose(&mut random).unwrap(),
        None => float::encode(
            float::ldexp(random.random_range(-1.0..1.0), random.random_range(-6..6)),
            bits,
        ),
    };
    (0..512)
        .map(|_| (0..4).map(&mut operand).collect())
        .collect()
}

fn assert_computes(stage: &CompiledStage, form: &str, bits: u8, rows: &[Vec<u64>]) {
    for (row, results) in rows.iter().zip(tests::execute(stage, rows, 2)) {
        let [found, wanted] = [results[0], expected(form, bits, row)];
        let both_nan = [found, wanted]
            .iter()
            .all(|&raw| float::decode(raw, bits).is_nan());
        assert!(
            found == wanted || both_nan,
            "{form} at {bits} bits of {row:x?} is {found:#x}, not {wanted:#x}"
        );
    }
}

fn form_chosen(stage: &CompiledStage) -> &'static str {
    let steps = &stage.history().unwrap().steps;
    steps
        .iter()
        .find(|step| step.pass.name == "lower_flrp")
        .unwrap()
        .notes[0]
        .choice
}

#[test]
fn every_form_gives_the_bits_of_its_formula_under_every_choice_of_ffma() {
    for choice in 0..8 {
        let sizes: Vec<u8> = (0..3)
            .filter(|bit| choice >> bit & 1 == 1)
            .map(|bit| 16 << bit)
            .collect();
        let target = Target::IEEE.with_ffma(&sizes);
        for (bits, engine) in [16, 32, 64].into_iter().flat_map(|bits| {
            [Engine::Jit, Engine::Portable, Engine::Reference].map(|engine| (bits, engine))
        }) {
            let has_ffma = sizes.contains(&bits);
            for case in CASES {
                let (stage, form) = (
                    compile(case, bits, target, engine, false),
                    case.forms[usize::from(!has_ffma)],
                );
                assert_eq!(form_chosen(&stage), form, "{}", case.code);
                assert_computes(&stage, form, bits, &inputs(case, bits));
            }
            let plain = CASES.last().unwrap();
            assert_computes(
                &compile(plain, bits, target, engine, true),
                if has_ffma { "fused fast" } else { "fast" },
                bits,
                &inputs(plain, bits),
            );
        }
    }
}

#[test]
fn only_the_fast_form_loses_a_small_end() {
    let row = vec![
        [1e38, 1.0, 1.0, 0.0]
            .map(|value| float::encode(value, 32))
            .to_vec(),
    ];
    for (case, sizes, result) in [
        (0, &[32][..], 1.0),
        (0, &[], 1.0),
        (6, &[32], 1.0),
        (8, &[32], 0.0),
        (8, &[], 0.0),
    ] {
        let stage = compile(
            &CASES[case],
            32,
            Target::IEEE.with_ffma(sizes),
            Engine::Jit,
            true,
        );
        assert_eq!(
            float::decode(tests::execute(&stage, &row, 2)[0][0], 32),
            result,
            "{}",
            form_chosen(&stage)
        );
    }
}

#[test]
fn flrps_that_share_operands_share_instructions() {
    for bits in [16, 32, 64] {
        for n in [2, 3, 10] {
            for (operands, sizes, form, cost) in [
                ("%end, %own", &[bits][..], "strict-ffma", n + 1),
                ("%own, %end", &[bits], "single-ffma", n + 2),
                ("%end, %own", &[], "strict", 2 * n + 2),
                ("%own, %end", &[], "strict", 2 * n + 2),
            ] {
                let flrp = |index: usize| {
                    let operands = operands.replace("own", &format!("own{index}"));
                    format!(
                        "%own{index}: {bits} = load_input.{} %r{index}: {bits} = flrp {operands}, %t store_output.{} %r{index} ",
                        2 * index + 4,
                        2 * index
                    )
                };
                let text = format!(
                    "%end: {bits} = load_input.0 %t: {bits} = load_input.2 {}",
                    (0..n).map(flrp).collect::<String>()
                );
                let stage = tests::compiler_for(Target::IEEE.with_ffma(sizes))
                    .compile_linked(tests::parse(&text))
                    .unwrap();
                let code = stage.ir().entry();
                let arithmetic = code
                    .all_insts()
                    .filter(|&inst| matches!(code[inst].op, Op::Alu(op) if op != AluOp::FNeg))
                    .count();
                assert_eq!((form_chosen(&stage), arithmetic), (form, cost));
                // Beside those, the machine loads n + 2 inputs and stores n outputs.
                assert_eq!(stage.stats().instructions as usize, cost + 2 * n + 2);
            }
        }
    }
}

#[test]
fn only_the_sizes_asked_for_are_lowered() {
    let mut shader = tests::parse(
        "%h: 16 = undef  %s: 32 = undef  %a: 16 = flrp %h, %h, %h  %b: 32 = flrp %s, %s, %s",
    );
    let mut context = nir_passes::Context::new(Target::IEEE);
    shader.edit_each(|editor| nir_passes::lower_flrp(editor, &mut context, &[16, 64], false));
    let text = shader.to_string();
    assert!(
        text.contains(": 32 = flrp") && !text.contains(": 16 = flrp"),
        "{text}"
    );
}
