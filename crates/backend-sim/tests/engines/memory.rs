//! Buffers, shared and scratch memory, barriers and derivatives.

use backend_sim::Profile;
use nir_core::float;
use sim_runtime::{Bindings, Buffer, Wave};

use crate::harness::{Engines, outputs, parse, run, wave};

const FACTS: &str =
    r#"{"scratch_bytes": 100, "shared_bytes": 1024, "constant_words": [1, 2, 3, 4, 5]}"#;

/// Runs with fresh buffers, and gives the outputs and then the storage buffer's words.
fn check(stage: &str, body: &str, waves: &[Wave]) -> Vec<Vec<u32>> {
    let engines = Engines::new(
        parse(&format!("{stage}\n{FACTS}"), body),
        &Profile::default(),
    );
    engines.agree(body, |engine| {
        let words: Vec<u32> = (1..101u32)
            .map(|index| index.wrapping_mul(0x9e37_79b1))
            .collect();
        let (uniforms, mut storage) = (Buffer::from_words(&words[7..]), Buffer::from_words(&words));
        let bindings = Bindings {
            uniform_buffers: &[uniforms.all()],
            storage_buffers: &[storage.all()],
            ..Bindings::default()
        };
        let mut seen = outputs(&run(engine, waves, &bindings));
        seen.push(storage.words_mut().to_vec());
        seen
    })
}

#[test]
fn loads_and_stores_of_every_size_in_and_out_of_range() {
    let offset = |lane: u32| {
        if lane < 60 {
            8 * lane + lane % 4 + 4
        } else {
            (4 * (lane - 59)).wrapping_neg()
        }
    };
    let mut waves = [wave(3, 2, |word, lane| {
        [
            offset(lane as u32),
            lane as u32 % 2,
            0x0101_0101 * lane as u32,
        ][word]
    })];
    (waves[0].active, waves[0].helpers) = (!0x1f0, 0x5000);
    for bits in [8, 16, 32, 64] {
        for space in ["uniform", "storage", "constant", "shared", "scratch"] {
            for slot in ["const 0", "const 1", "load_input.1"] {
                for offset in [
                    "load_input.0",
                    "const 18",
                    "const 96",
                    "const 4000",
                    "buffer_size %slot",
                ] {
                    let address = if matches!(space, "uniform" | "storage") {
                        "%slot, %offset"
                    } else {
                        "%offset"
                    };
                    // Lanes that share an address in common memory store the same.
                    let data = if offset == "load_input.0" || space == "scratch" {
                        "load_input.2"
                    } else {
                        "const 77"
                    };
                    let store = if matches!(space, "uniform" | "constant") {
                        String::new()
                    } else {
                        format!("store.{space} {address}, %value")
                    };
                    let body = format!(
                        "%slot: 32 = {slot}  %offset: 32 = {offset}  %word: 32 = {data}  %value: {bits} = i2i %word
                         {store}  %loaded: {bits} = load.{space} {address}  %wide: 64 = u2u %loaded  store_output.0 %wide"
                    );
                    check("fragment", &body, &waves);
                }
            }
        }
    }
}

#[test]
fn runs_of_words_and_of_lanes_at_the_ends_of_memory() {
    for (space, slot) in [("storage", "%slot,"), ("shared", "")] {
        for words in 1..=5 {
            let mut body = "%slot: 32 = const 0  %at0: 32 = load_input.0\n".to_owned();
            for word in 1..words {
                body += &format!(
                    "%skip{word}: 32 = const {}  %at{word}: 32 = iadd %at0, %skip{word}\n",
                    4 * word
                );
            }
            for word in 0..words {
                body += &format!("store.{space} {slot} %at{word}, %at{word}\n");
            }
            body += &format!(
                "barrier  %near: 32 = load_input.1  %word: 32 = load.{space} {slot} %near  store_output.0 %word"
            );
            for first in [-3, -1, 0, 5, 33, 90, 199i32] {
                let offset = |word: usize, lane: usize| match word {
                    0 => first + words * lane as i32,
                    _ => first + (lane as i32 ^ first & 2) / words,
                };
                let mut waves = [wave(2, 1, |word, lane| (4 * offset(word, lane)) as u32)];
                waves[0].active = if first == 5 { !0x100 } else { u64::MAX };
                check("compute", &body, &waves);
            }
        }
    }
}

#[test]
fn atomics_skip_helpers_and_lanes_that_have_discarded() {
    let body = "
        %zero: 32 = const 0  %one: 32 = const 1  %eight: 32 = const 8  %lane: 32 = load_input.0
        %low: 1 = ult %lane, %eight
        if %low { discard }
        %old: 32 = atomic.storage.add %zero, %zero, %one";
    let mut waves = [wave(1, 0, |_, lane| lane as u32)];
    waves[0].helpers = 7 << 40;
    assert_eq!(
        check("fragment", body, &waves).last().unwrap()[0],
        0x9e37_79b1 + 64 - 8 - 3
    );
}

#[test]
fn an_atomic_sum_gives_each_lane_the_old_word_or_zero_out_of_range() {
    // The offsets pass the end of both memories.
    let body = "
        %zero: 32 = const 0  %step: 32 = const 20  %lane: 32 = load_input.0  %at: 32 = imul %lane, %step
        %first: 32 = atomic.storage.add %zero, %at, %lane  %second: 32 = atomic.storage.add %zero, %at, %step
        %grown: 32 = isub %second, %first  store_output.0 %grown
        %none: 32 = atomic.shared.add %at, %lane  %own: 32 = atomic.shared.add %at, %step
        %sum: 32 = load.shared %at  store_output.1 %own  store_output.2 %sum";
    let seen = check("compute", body, &[wave(1, 3, |_, lane| lane as u32)]);
    for (lane, words) in (0..64).zip(seen) {
        let (in_buffer, in_shared) = (u32::from(lane < 20), u32::from(lane < 52));
        assert_eq!(
            words[..3],
            [lane * in_buffer, lane * in_shared, (lane + 20) * in_shared]
        );
    }
}

#[test]
fn barriers_hold_a_workgroup_together() {
    // Each of 200 invocations takes its neighbour's word, three times over.
    let body = "
        entry: %zero: 32 = const 0  %one: 32 = const 1  %three: 32 = const 3  %four: 32 = const 4  %size: 32 = const 200
        %id: 32 = load_input.0  %after: 32 = iadd %id, %one  %neighbour: 32 = umod %after, %size
        %own: 32 = imul %id, %four  %other: 32 = imul %neighbour, %four
        store.scratch %zero, %id
        loop {
            %round: 32 = phi entry: %zero, bottom: %next
            %word: 32 = phi entry: %id, bottom: %taken
            %done: 1 = uge %round, %three
            if %done { break }
            bottom: store.shared %own, %word  barrier
            %taken: 32 = load.shared %other  barrier
            %next: 32 = iadd %round, %one
        }
        %kept: 32 = load.scratch %zero
        store_output.0 %word  store_output.1 %kept";
    let mut waves = [0, 64, 128, 192].map(|first| wave(1, 2, |_, lane| first + lane as u32));
    waves[3].active = 0xff;
    for (id, words) in (0..200).zip(check("compute", body, &waves)) {
        assert_eq!(words[..2], [(id + 3) % 200, id]);
    }
}

#[test]
fn derivatives_at_every_size() {
    for bits in [16, 32, 64] {
        let number = |lane: usize| float::encode((lane * lane) as f64 / 3.0, bits);
        let mut waves = [wave(2, 2, |word, lane| {
            (number(lane) >> (32 * word)) as u32
        })];
        waves[0].active = !0x8421_0300;
        for way in ["x_fine", "y_fine", "x_coarse", "y_coarse"] {
            check(
                "fragment",
                &format!(
                    "%a: {bits} = load_input.0  %d: {bits} = derivative.{way} %a  store_output.0 %d"
                ),
                &waves,
            );
        }
    }
}
