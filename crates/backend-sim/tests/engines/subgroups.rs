//! Subgroup operations at every size, against results that are worked out by hand.

use backend_sim::Profile;
use nir_core::{Reduction, SUBGROUP_SIZES, float};
use sim_runtime::Bindings;

use crate::harness::{Engines, outputs, parse, run, wave};

/// The lanes that skip the operation. The second group of four has only helpers left.
const SKIPPING: u64 = 0x9000_0f01_8421_0031;
const HELPERS: u64 = 0x0000_0000_0000_01c0;

fn input(lane: usize) -> u32 {
    (lane as u32 + 3).wrapping_mul(0x9e37_79b9) >> 7
}

/// The two output words of each lane. `code` makes the 64-bit `%r` from the word `%x`.
fn results(size: u8, code: &str) -> Vec<u64> {
    let body = format!(
        "%x: 32 = load_input.0  %skips: 32 = load_input.1  %zero: 64 = const 0
         store_output.0 %zero
         if %skips {{ }} else {{ {code} store_output.0 %r }}"
    );
    let engines = Engines::new(
        parse(&format!("fragment {{\"subgroup_size\":{size}}}"), &body),
        &Profile::default(),
    );
    let mut wave = wave(2, 2, |word, lane| {
        [input(lane), (SKIPPING >> lane & 1) as u32][word]
    });
    wave.helpers = HELPERS;
    let context = format!("{code} at size {size}");
    let lanes = engines.agree(&context, |engine| {
        outputs(&run(engine, &[wave.clone()], &Bindings::default()))
    });
    lanes
        .iter()
        .map(|words| u64::from(words[0]) | u64::from(words[1]) << 32)
        .collect()
}

/// `expected` is given a lane, the participants of its subgroup, and the size.
fn check(code: &str, expected: impl Fn(usize, &[usize], usize) -> u64) {
    for size in SUBGROUP_SIZES {
        let (found, size) = (results(size, code), usize::from(size));
        let executes = |lane: &usize| SKIPPING >> lane & 1 == 0;
        for lane in (0..64).filter(executes) {
            let mut peers: Vec<usize> =
                (lane / size * size..).take(size).filter(executes).collect();
            if peers.iter().any(|peer| HELPERS >> peer & 1 == 0) {
                peers.retain(|peer| HELPERS >> peer & 1 == 0);
            }
            assert_eq!(
                found[lane],
                expected(lane, &peers, size),
                "{code}: lane {lane} at size {size}"
            );
        }
    }
}

#[test]
fn lanes_know_their_place_and_vote() {
    check(
        "%n: 32 = subgroup.invocation  %s: 32 = subgroup.size  %r: 64 = pack_64 %n, %s",
        |lane, _, size| (lane % size + (size << 32)) as u64,
    );
    check(
        "%e: 1 = subgroup.elect  %r: 64 = b2i %e",
        |lane, peers, _| (lane == peers[0]).into(),
    );
    check("%h: 1 = is_helper  %r: 64 = b2i %h", |lane, _, _| {
        HELPERS >> lane & 1
    });
    check(
        "%k: 32 = const 0x1000000  %c: 1 = ult %x, %k  %r: 64 = subgroup.ballot %c",
        |_, peers, size| {
            peers
                .iter()
                .filter(|&&peer| input(peer) < 0x100_0000)
                .map(|peer| 1 << (peer % size))
                .sum()
        },
    );
}

#[test]
fn values_move_between_lanes() {
    let twice = |lane| u64::from(input(lane)) * 0x1_0000_0001;
    check(
        "%w: 64 = pack_64 %x, %x  %r: 64 = subgroup.read_first %w",
        |_, peers, _| twice(peers[0]),
    );
    check(
        "%w: 64 = pack_64 %x, %x  %r: 64 = subgroup.shuffle %w, %x",
        |lane, _, size| {
            let source = lane / size * size + input(lane) as usize % size;
            if SKIPPING >> source & 1 == 0 {
                twice(source)
            } else {
                0
            }
        },
    );
}

#[test]
fn reductions_and_scans_take_in_the_participants() {
    let sum = |peers: &[usize], counts: &dyn Fn(usize) -> bool| -> u64 {
        peers
            .iter()
            .filter(|&&peer| counts(peer))
            .map(|&peer| u64::from(input(peer)))
            .sum()
    };
    let code = |op| format!("%w: 64 = u2u %x  %r: 64 = subgroup.{op} %w");
    check(&code("reduce.iadd"), |_, peers, _| sum(peers, &|_| true));
    check(&code("reduce.iadd.8"), |lane, peers, _| {
        sum(peers, &|peer| peer / 8 == lane / 8)
    });
    check(&code("inclusive_scan.iadd"), |lane, peers, _| {
        sum(peers, &|peer| peer <= lane)
    });
    check(&code("exclusive_scan.iadd"), |lane, peers, _| {
        sum(peers, &|peer| peer < lane)
    });
}

#[test]
fn every_reduction_agrees_at_every_size_and_starts_from_its_identity() {
    for &op in Reduction::ALL {
        for &bits in op.alu().result().sizes() {
            let (narrow, widen) = match (bits, op.alu().is_float()) {
                (1, _) => (
                    "%k: 32 = const 0x1000000  %v: 1 = ult %x, %k".to_owned(),
                    "b2i",
                ),
                (_, true) => (
                    format!("%b: 8 = u2u %x  %f: {bits} = u2f %b  %v: {bits} = frcp %f"),
                    "u2u",
                ),
                _ => (format!("%v: {bits} = u2u %x"), "u2u"),
            };
            let found = results(
                32,
                &format!(
                    "{narrow}  %s: {bits} = subgroup.exclusive_scan.{op} %v  %r: 64 = {widen} %s"
                ),
            );
            assert_eq!(
                found[1],
                op.identity(bits) & float::mask(bits),
                "{op} at {bits} bits"
            );
        }
    }
}
