//! `lower_frexp` and `opt_idiv_const` against the definitions of what they replace.

use driver::Pass;
use nir_core::{Target, float};
use nir_float_check::edge_values;
use nir_passes::Context;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Halves or doubles a number until it lies in [0.5, 1).
fn split_by_hand(value: f64) -> (f64, i32) {
    let (mut significand, mut exponent) = (value, 0);
    while significand != 0.0 && significand.is_finite() && !(0.5..1.0).contains(&significand.abs())
    {
        let is_large = significand.abs() >= 1.0;
        significand *= if is_large { 0.5 } else { 2.0 };
        exponent += if is_large { 1 } else { -1 };
    }
    (significand, exponent)
}

fn check_frexp(bits: u8, values: &[u64]) {
    let text = format!(
        "%x: {bits} = load_input.0  %s: {bits} = frexp_sig %x  %e: 32 = frexp_exp %x  store_output.0 %s  store_output.2 %e"
    );
    let rows: Vec<Vec<u64>> = values.iter().map(|&raw| vec![raw]).collect();
    for flushes in [false, true] {
        let mut target = Target::IEEE;
        for traits in [
            &mut target.float16,
            &mut target.float32,
            &mut target.float64,
        ] {
            traits.flush_subnormals = flushes;
        }
        let stage = tests::compiler_for(target)
            .compile_linked(tests::parse(&text))
            .unwrap();
        assert!(!stage.ir().to_string().contains("frexp"));
        for (&raw, results) in values.iter().zip(tests::execute(&stage, &rows, 2)) {
            let value = float::decode(
                if flushes {
                    float::flush(raw, bits)
                } else {
                    raw
                },
                bits,
            );
            let (significand, exponent) = split_by_hand(value);
            let significand = if value.is_nan() {
                raw
            } else {
                float::encode(significand, bits)
            };
            assert_eq!(
                (results[0], results[1] as i32),
                (significand, exponent),
                "{raw:#x} at {bits} bits, flushing: {flushes}"
            );
        }
    }
}

#[test]
fn frexp_is_right_for_every_16_bit_value() {
    check_frexp(16, &(0..=0xffff).collect::<Vec<_>>());
}

#[test]
fn frexp_is_right_at_32_and_64_bits() {
    let mut random = SmallRng::seed_from_u64(3);
    for bits in [32, 64] {
        let mut values = edge_values(bits);
        values.extend((0..bits).flat_map(|bit| [1 << bit, float::mask(bits) >> bit]));
        values.extend((0..2000).map(|_| random.random::<u64>() & float::mask(bits)));
        check_frexp(bits, &values);
    }
}

#[test]
fn passes_that_leave_control_flow_alone_keep_the_analyses() {
    let text = "%x: 32 = load_input.0  %c: 1 = flt %x, %x  if %x { if %c { %s: 32 = frexp_sig %x  %r: 32 = flrp %s, %x, %x  store_output.0 %r } }";
    for name in ["lower_frexp", "lower_flrp", "opt_rematerialize_compares"] {
        let mut shader = tests::parse(text);
        shader.entry().dominance();
        for has_work in [true, false] {
            assert_eq!(
                Pass::named(name)
                    .unwrap()
                    .run(&mut shader, &mut Context::new(Target::IEEE)),
                Ok(has_work)
            );
            assert!(
                shader.entry().cached_graph().is_some()
                    && shader.entry().cached_dominance().is_some(),
                "{name}"
            );
            nir_validate::validate(&shader).unwrap();
        }
    }
}

#[test]
fn division_by_a_constant_is_exact() {
    let mut random = SmallRng::seed_from_u64(4);
    let mut divisors: Vec<u32> = (2..=70)
        .chain([
            641,
            1000,
            0x7fff_ffff,
            0x8000_0000,
            0x8000_0001,
            u32::MAX - 6,
            u32::MAX - 1,
        ])
        .collect();
    divisors.extend((0..60).map(|_| (random.random::<u32>() >> random.random_range(0..24)).max(2)));
    for divisor in divisors {
        let operations = ["udiv", "umod", "idiv", "irem"]
            .iter()
            .enumerate()
            .map(|(index, op)| {
                format!("%{op}: 32 = {op} %n, %d store_output.{} %{op} ", 2 * index)
            });
        let text = format!(
            "%n: 32 = load_input.0 %d: 32 = const {divisor} {}",
            operations.collect::<String>()
        );
        let stage = tests::compiler_for(Target::IEEE)
            .compile_linked(tests::parse(&text))
            .unwrap();
        assert!(
            !["div", "mod", "rem"]
                .iter()
                .any(|op| stage.ir().to_string().contains(op))
        );
        // An error in the factor shows first next to the greatest multiples.
        let near = [
            0,
            divisor,
            u32::MAX / divisor * divisor,
            (1 << 31) / divisor * divisor,
            1 << 31,
        ]
        .into_iter()
        .flat_map(|n| [n.wrapping_sub(1), n, n.wrapping_add(1), n.wrapping_neg()]);
        let dividends: Vec<u32> = near.chain((0..44).map(|_| random.random())).collect();
        let rows: Vec<Vec<u64>> = dividends.iter().map(|&n| vec![n.into()]).collect();
        for (&n, results) in dividends.iter().zip(tests::execute(&stage, &rows, 4)) {
            let (signed, by) = (n as i32, divisor as i32);
            assert_eq!(
                results,
                [
                    n / divisor,
                    n % divisor,
                    signed.wrapping_div(by) as u32,
                    signed.wrapping_rem(by) as u32
                ]
                .map(u64::from),
                "{n} by {divisor}"
            );
        }
    }
}
