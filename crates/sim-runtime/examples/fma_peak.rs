//! Prints the most 32-bit float operations that one core does in a nanosecond, for each set of
//! vector instructions that the JIT can use here. Build it with `--release`.

use std::hint::black_box;
use std::time::Instant;

use sim_runtime::Simd;

const STEPS: usize = 100_000;

/// `LANES` is that of twelve vectors, which is enough to hide the latency.
fn peak<const LANES: usize>(simd: Simd) -> f64 {
    let attempt = |_| {
        let start = Instant::now();
        simd.run(
            #[inline(always)]
            || {
                let (mut sums, factor) = black_box(([1f32; LANES], 0.5f32));
                for _ in 0..STEPS {
                    for sum in &mut sums {
                        *sum = sum.mul_add(factor, factor);
                    }
                }
                black_box(sums);
            },
        );
        (2 * LANES * STEPS) as f64 / start.elapsed().as_nanos() as f64
    };
    (0..200).map(attempt).fold(0.0, f64::max)
}

fn main() {
    for simd in Simd::available().filter(|simd| simd.has_avx2()) {
        let peak = if simd.has_avx512() {
            peak::<192>(simd)
        } else {
            peak::<96>(simd)
        };
        println!("{} {peak:.1}", simd.name());
    }
}
