//! Every opcode at every size, on crossed edge values.

use backend_sim::Profile;
use nir_core::{AluOp, Class, FlrpFormula, float};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use sim_runtime::{Bindings, LANES};

use crate::harness::{Engines, outputs, parse, run, wave};

fn float_edges(bits: u8) -> Vec<u64> {
    let (infinity, smallest_normal) = (float::exponent_mask(bits), 1 << float::mantissa_bits(bits));
    let numbers = [
        0.5,
        1.0,
        1.5,
        2.5,
        3.0,
        0.1,
        100.7,
        65504.0,
        2_147_483_648.0,
        3e9,
        4_294_967_296.0,
    ];
    let one = float::encode(1.0, bits);
    let patterns = [
        0,
        1,
        smallest_normal - 1,
        smallest_normal,
        one - 1,
        one + 1,
        infinity - 1,
        infinity,
        infinity + 1,
        infinity | smallest_normal >> 1,
    ];
    let magnitudes = numbers
        .into_iter()
        .map(|number| float::encode(number, bits))
        .chain(patterns);
    magnitudes
        .flat_map(|raw| [raw, raw | float::sign_bit(bits)])
        .collect()
}

fn edges(class: Class, bits: u8) -> Vec<u64> {
    if class.is_float() {
        return float_edges(bits);
    }
    let half = float::sign_bit(bits);
    let magnitudes = [
        0,
        1,
        2,
        3,
        7,
        31,
        32,
        33,
        149,
        1074,
        0xff_ffff,
        0x100_0001,
        0x7fff_ffbf,
        1 << 32,
        half - 1,
        half,
    ];
    let mut values: Vec<u64> = magnitudes
        .into_iter()
        .flat_map(|raw| [raw, raw.wrapping_neg()])
        .map(|raw| raw & float::mask(bits))
        .collect();
    values.sort_unstable();
    values.dedup();
    values
}

/// Each combination of operand sizes and result size that an operation has.
fn signatures(op: AluOp) -> Vec<(Vec<u8>, u8)> {
    let main = op
        .operands()
        .iter()
        .find(|class| class.has_main_size())
        .map_or(&[32][..], |class| class.sizes());
    let mut signatures = Vec::new();
    for &bits in main {
        let sizes = |class: Class| {
            if class.has_main_size() {
                vec![bits]
            } else {
                class.sizes().to_vec()
            }
        };
        for first in sizes(op.operands()[0]) {
            let rest = op.operands()[1..].iter().map(|&class| sizes(class)[0]);
            let operands: Vec<u8> = [first].into_iter().chain(rest).collect();
            signatures.extend(
                sizes(op.result())
                    .into_iter()
                    .map(|result| (operands.clone(), result)),
            );
        }
    }
    signatures
}

/// What stands around the operation.
#[derive(Clone, Copy, Debug)]
enum Setting {
    Plain,
    /// The operands whose bits are set are negated, and a float result is saturated.
    Modifiers(u8),
    /// One operand is this constant.
    Constant(usize, u64),
}

fn body(op: AluOp, sizes: &[u8], result: u8, setting: Setting) -> String {
    let mut text = "%zero: 32 = const 0\n".to_owned();
    for (index, (&bits, class)) in sizes.iter().zip(op.operands()).enumerate() {
        let word = 2 * index;
        text += &match (setting, bits) {
            (Setting::Constant(which, raw), 1) if which == index => {
                format!("%a{index}: 1 = const {}\n", raw != 0)
            }
            (Setting::Constant(which, raw), _) if which == index => {
                format!("%a{index}: {bits} = const {raw}\n")
            }
            (Setting::Modifiers(negated), _) if class.is_float() && negated >> index & 1 == 1 => {
                let inner = if negated & 8 == 0 { "mov" } else { "fabs" };
                format!(
                    "%i{index}: {bits} = load_input.{word} %m{index}: {bits} = {inner} %i{index} %a{index}: {bits} = fneg %m{index}\n"
                )
            }
            (_, 1) => {
                format!("%i{index}: 32 = load_input.{word} %a{index}: 1 = ine %i{index}, %zero\n")
            }
            (_, 8) => format!("%i{index}: 32 = load_input.{word} %a{index}: 8 = u2u %i{index}\n"),
            _ => format!("%a{index}: {bits} = load_input.{word}\n"),
        };
    }
    let operands: Vec<_> = (0..sizes.len()).map(|index| format!("%a{index}")).collect();
    text += &format!("%r: {result} = {op} {}\n", operands.join(", "));
    text + &match (setting, result) {
        (Setting::Modifiers(1), _) if op.result().is_float() => {
            format!("%o: {result} = fsat %r store_output.0 %o")
        }
        (_, 1) => "%o: 32 = b2i %r store_output.0 %o".into(),
        (_, 8) => "%o: 32 = u2u %r store_output.0 %o".into(),
        _ => "store_output.0 %r".into(),
    }
}

fn check(op: AluOp, sizes: &[u8], result: u8, setting: Setting, profile: &Profile) {
    let mut random = SmallRng::seed_from_u64(op as u64);
    let values: Vec<_> = sizes
        .iter()
        .zip(op.operands())
        .map(|(&bits, &class)| edges(class, bits))
        .collect();
    let crossed = match setting {
        Setting::Plain => values.iter().take(2).map(Vec::len).product(),
        _ => 0,
    };
    // The first two operands are crossed. Then come random edges, and then random bits.
    let case = |number: usize| -> Vec<u64> {
        let operand = |index: usize| match index {
            0 if number < crossed => values[0][number % values[0].len()],
            1 if number < crossed => values[1][number / values[0].len()],
            _ if number < crossed + 256 => {
                values[index][random.random_range(..values[index].len())]
            }
            _ => random.random::<u64>() & float::mask(sizes[index]),
        };
        (0..sizes.len()).map(operand).collect()
    };
    let cases: Vec<_> = (0..(crossed + 512).next_multiple_of(LANES))
        .map(case)
        .collect();
    let waves: Vec<_> = (cases.chunks(LANES))
        .map(|cases| {
            wave(2 * sizes.len(), 2, |word, lane| {
                (cases[lane][word / 2] >> (word % 2 * 32)) as u32
            })
        })
        .collect();
    let engines = Engines::new(parse("vertex", &body(op, sizes, result, setting)), profile);
    engines.agree(&format!("{setting:x?} on {:?}", profile.target), |engine| {
        let results = outputs(&run(engine, &waves, &Bindings::default()))
            .into_iter()
            .map(|words| {
                let raw =
                    (u64::from(words[1]) << 32 | u64::from(words[0])) & float::mask(result.max(32));
                (!(op.result().is_float() && float::decode(raw, result).is_nan())).then_some(raw)
            });
        results.zip(&cases).collect()
    });
}

/// A GPU that has every operation.
fn complete(flush: bool, flrp: FlrpFormula) -> Profile {
    let mut profile = Profile::default();
    for traits in [
        &mut profile.target.float16,
        &mut profile.target.float32,
        &mut profile.target.float64,
    ] {
        (
            traits.native_flrp,
            traits.native_frexp,
            traits.flush_subnormals,
        ) = (Some(flrp), true, flush);
    }
    profile
}

fn each_signature(mut visit: impl FnMut(AluOp, &[u8], u8, &Profile)) {
    for &op in AluOp::ALL {
        for (sizes, result) in signatures(op) {
            for &flush in &[false, true][..1 + usize::from(op.is_float())] {
                for &flrp in if op == AluOp::FLrp {
                    FlrpFormula::ALL
                } else {
                    &[FlrpFormula::Strict]
                } {
                    visit(op, &sizes, result, &complete(flush, flrp));
                }
            }
        }
    }
}

#[test]
fn every_opcode_at_every_size() {
    each_signature(|op, sizes, result, profile| check(op, sizes, result, Setting::Plain, profile));
}

#[test]
fn every_method_of_every_function() {
    use AluOp::*;
    let choices = nir_core::Target::IEEE.choices().into_iter();
    let methods = choices
        .filter(|choice| choice.path.starts_with("functions."))
        .flat_map(|choice| {
            (choice.methods.into_iter().skip(1)).map(move |method| (choice.path, method))
        });
    let bases = [Profile::default(), Profile::builtin("llvmpipe").unwrap()];
    for (path, method) in methods.chain([("division", "interpolated")]) {
        for profile in bases
            .iter()
            .map(|base| base.with_field(path, method.into()).unwrap())
        {
            for op in [FRcp, FRsq, FSin, FCos, FExp2, FLog2, FPow] {
                for (sizes, result) in signatures(op) {
                    check(op, &sizes, result, Setting::Plain, &profile);
                }
            }
        }
    }
}

#[test]
fn modifiers() {
    each_signature(|op, sizes, result, profile| {
        for negated in (1..1 << sizes.len()).chain([15]).filter(|_| op.is_float()) {
            check(op, sizes, result, Setting::Modifiers(negated), profile);
        }
    });
}

#[test]
fn constant_operands() {
    use AluOp::*;
    let mut random = SmallRng::seed_from_u64(1);
    each_signature(|op, sizes, result, profile| {
        for (index, (&bits, &class)) in sizes.iter().zip(op.operands()).enumerate() {
            // The JIT looks at the constants of these.
            let special = matches!(
                op,
                FMin | FMax | Bcsel | IShl | IShr | UShr | IMul | UDiv | UMod | IDiv | IRem
            );
            for raw in edges(class, bits)
                .into_iter()
                .filter(|_| special || random.random_ratio(1, 16))
            {
                check(op, sizes, result, Setting::Constant(index, raw), profile);
            }
        }
    });
}

/// The JIT shortens a minimum or maximum when it can tell that an operand is not -0.
#[test]
fn extremes_of_results() {
    let values = float_edges(32);
    let operand = |word: usize, number: usize| {
        values[[number, number / values.len()][word] % values.len()] as u32
    };
    let waves: Vec<_> = (0..(values.len() * values.len()).div_ceil(LANES))
        .map(|index| wave(2, 4, |word, lane| operand(word, index * LANES + lane)))
        .collect();
    let steps = [
        "fabs %a",
        "fmul %a, %a",
        "fmul %a, %b",
        "ffma %a, %a, %b",
        "ffma %a, %b, %one",
        "fsub %a, %one",
        "fsub %zero, %a",
        "fadd %a, %b",
        "fsqrt %a",
        "fmin %a, %one",
        "fmax %a, %zero",
        "i2f %a",
    ];
    for step in steps {
        let body = format!(
            "%a: 32 = load_input.0  %b: 32 = load_input.1  %zero: 32 = const 0  %one: 32 = const 1.0  %c: 32 = {step}
             %p: 32 = fmin %c, %b  %q: 32 = fmax %c, %b  %r: 32 = fmin %c, %zero  %s: 32 = fmin %q, %a
             store_output.0 %p  store_output.1 %q  store_output.2 %r  store_output.3 %s"
        );
        Engines::new(parse("vertex", &body), &Profile::default()).agree(step, |engine| {
            let words = outputs(&run(engine, &waves, &Bindings::default()))
                .into_iter()
                .flatten();
            words
                .map(|word| (!f32::from_bits(word).is_nan()).then_some(word))
                .collect()
        });
    }
}
