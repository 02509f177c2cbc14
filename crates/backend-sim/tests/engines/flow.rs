//! Control flow, under pressure on registers and flags.

use backend_sim::Profile;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use sim_runtime::{Bindings, Buffer, Workspace};

use crate::generator::{HEADER, INPUTS, OUTPUTS, program};
use crate::harness::{Engines, outputs, parse, run, wave};

#[test]
fn random_programs() {
    let count = std::env::var("NIRSIM_TEST_PROGRAMS").map_or(600, |count| count.parse().unwrap());
    let mut spilling = 0;
    for seed in 0..count {
        let mut random = SmallRng::seed_from_u64(seed);
        let mut profile = Profile::default();
        (profile.registers, profile.flags) = [(8, 1), (16, 2), (128, 4)][seed as usize % 3];
        let engines = Engines::new(parse(HEADER, &program(seed)), &profile);
        spilling += u64::from(engines.code.stats().spills > 0);
        // In the last wave the lanes agree, so that whole branches are skipped.
        let mut waves = [0, 1]
            .map(|_| wave(INPUTS, OUTPUTS, |_, _| random.random()))
            .to_vec();
        waves.push(wave(INPUTS, OUTPUTS, |word, _| waves[0].inputs[word].0[0]));
        waves[1].active = random.random::<u64>() & random.random::<u64>();
        waves[1].helpers = waves[1].active & random.random::<u64>();
        let uniforms = Buffer::from_words(&random.random::<[u32; 8]>());
        let bindings = Bindings {
            uniform_buffers: &[uniforms.all()],
            step_budget: 100_000,
            ..Bindings::default()
        };
        engines.agree(&format!("seed {seed}"), |engine| {
            outputs(&run(engine, &waves, &bindings))
        });
    }
    assert!(spilling > count / 4, "only {spilling} programs spill");
}

#[test]
fn a_counter_that_is_read_after_its_loop_has_the_last_value_of_each_lane() {
    // With the second ending, the counter's register gets a value that differs between lanes anyway.
    for (ending, result) in [
        (
            "store_output.0 %count",
            (|count, _| count) as fn(u32, u32) -> u32,
        ),
        (
            "%odd: 32 = iand %limit, %one  %is_odd: 1 = ieq %odd, %one
            if %is_odd { other: %twice: 32 = iadd %limit, %limit } else { same: }
            %last: 32 = phi other: %twice, same: %count  store_output.0 %last",
            |count, limit| if limit % 2 == 1 { 2 * limit } else { count },
        ),
    ] {
        let body = format!(
            "entry: %limit: 32 = load_input.0  %zero: 32 = const 0  %one: 32 = const 1  %most: 32 = const 40
            loop {{
                %count: 32 = phi entry: %zero, bottom: %next
                %is_last: 1 = uge %count, %most
                if %is_last {{ break }}
                %done: 1 = uge %count, %limit
                if %done {{ break }}
                bottom: %next: 32 = iadd %count, %one
            }}
            {ending}"
        );
        let engines = Engines::new(parse("vertex", &body), &Profile::default());
        let waves = [wave(1, 1, |_, lane| lane as u32)];
        let seen = engines.agree(ending, |engine| {
            outputs(&run(engine, &waves, &Bindings::default()))
        });
        for (limit, words) in (0..).zip(seen) {
            assert_eq!(words[0], result(limit.min(40), limit));
        }
    }
}

#[test]
fn the_step_budget_stops_a_loop_and_names_it() {
    let body = "
        entry: %limit: 32 = load_input.0  %zero: 32 = const 0  %one: 32 = const 1
        loop at 7:3 {
            %count: 32 = phi entry: %zero, bottom: %next
            %done: 1 = uge %count, %limit
            if %done { break }
            bottom: %next: 32 = iadd %count, %one
        }";
    let engines = Engines::new(parse("vertex", body), &Profile::default());
    let lines = engines.agree("", |engine| {
        let attempt = |step_budget| {
            let bindings = Bindings {
                step_budget,
                ..Bindings::default()
            };
            let outcome = engine.run(
                &mut [wave(1, 0, |_, lane| lane as u32)],
                &bindings,
                &mut Workspace::default(),
            );
            outcome.err().map(|fault| fault.to_string())
        };
        [0, 62, 63].map(attempt).to_vec()
    });
    let message = |budget| {
        Some(format!(
            "the loop at line 7 was still running after the step budget of {budget} steps"
        ))
    };
    assert_eq!(lines, [message(0), message(62), None]);
}

#[test]
fn a_long_body_and_a_barrier_cost_more_steps() {
    // The least budget with which machine code goes round 10 times.
    let needed = |head: &str, sines: usize, barrier: &str| {
        let chain: String = (0..sines)
            .map(|n| format!("%s{}: 32 = fsin %s{n}  ", n + 1))
            .collect();
        let body = format!(
            "entry: %zero: 32 = const 0  %one: 32 = const 1  %ten: 32 = const 10
            loop {{
                %s0: 32 = phi entry: %zero, bottom: %next
                %done: 1 = uge %s0, %ten
                if %done {{ break }}
                bottom: {chain} {barrier}
                store.shared %zero, %s{sines}
                %next: 32 = iadd %s0, %one
            }}"
        );
        let code = backend_sim::compile(&parse(head, &body), &Profile::default()).unwrap();
        let budgets: Vec<_> = (0..10_000).collect();
        let [portable, jit] = [code.portable(), code.jit()].map(|engine| {
            budgets.partition_point(|&step_budget| {
                let bindings = Bindings {
                    step_budget,
                    ..Bindings::default()
                };
                engine
                    .run(
                        &mut [wave(0, 0, |_, _| 0)],
                        &bindings,
                        &mut Workspace::default(),
                    )
                    .is_err()
            })
        });
        assert_eq!(portable, jit);
        jit
    };
    let head = r#"compute {"shared_bytes": 4, "workgroup_size": [1024, 1, 1]}"#;
    assert_eq!(needed(head, 1, ""), 10);
    // A sine takes 4 cycles.
    assert_eq!(needed(head, 320, ""), 11 * 10);
    assert!(needed(head, 320, "barrier") > 16 * 10 * 10);
}

#[test]
fn a_lane_that_discards_ends_its_endless_loop() {
    let engines = Engines::new(parse("fragment", "loop { discard }"), &Profile::default());
    let lanes = engines.agree("", |engine| {
        outputs(&run(engine, &[wave(0, 0, |_, _| 0)], &Bindings::default()))
    });
    assert_eq!(lanes, vec![[1]; 64]);
}
