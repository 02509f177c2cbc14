//! SPIR-V's float controls, against an independent implementation of IEEE 754.

use std::fmt::Write;

use driver::{Compiler, Engine, Options, Profile, Source};
use nir_core::float;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use shader_test::{RunOptions, Status, Test, noise};

/// A module that computes `%r` of the type `result` from `%a` and `%b` of the type `operand`.
struct Module<'a> {
    /// Capabilities, execution modes and decorations.
    head: &'a str,
    operand: &'a str,
    result: &'a str,
    body: &'a str,
}

impl Module<'_> {
    fn test(&self, cases: &[[u64; 2]]) -> Test {
        let Self {
            head,
            operand,
            result,
            body,
        } = self;
        let mut text = format!(
            "[require]\n[compute shader spirv]\n%glsl = OpExtInstImport \"GLSL.std.450\"
            OpEntryPoint GLCompute %main \"main\" %id\nOpExecutionMode %main LocalSize {} 1 1\n{head}
            OpDecorate %id BuiltIn LocalInvocationIndex\nOpDecorate %all ArrayStride 24\nOpDecorate %Data BufferBlock
            OpMemberDecorate %Data 0 Offset 0\nOpDecorate %data Binding 0\nOpMemberDecorate %Case 0 Offset 0
            OpMemberDecorate %Case 1 Offset 8\nOpMemberDecorate %Case 2 Offset 16
            %void = OpTypeVoid\n%function = OpTypeFunction %void\n%u32 = OpTypeInt 32 0\n%i64 = OpTypeInt 64 1
            %u32x2 = OpTypeVector %u32 2\n%f16 = OpTypeFloat 16\n%f32 = OpTypeFloat 32\n%f64 = OpTypeFloat 64
            %Case = OpTypeStruct %{operand} %{operand} %{result}\n%all = OpTypeRuntimeArray %Case\n%Data = OpTypeStruct %all
            %to_data = OpTypePointer Uniform %Data\n%data = OpVariable %to_data Uniform\n%to_id = OpTypePointer Input %u32
            %id = OpVariable %to_id Input\n%in = OpTypePointer Uniform %{operand}\n%out = OpTypePointer Uniform %{result}
            %i0 = OpConstant %u32 0\n%i1 = OpConstant %u32 1\n%i2 = OpConstant %u32 2\n%zero = OpConstant %f32 0\n%one = OpConstant %f32 1
            %main = OpFunction %void None %function\n%entry = OpLabel\n%n = OpLoad %u32 %id
            %pa = OpAccessChain %in %data %i0 %n %i0\n%pb = OpAccessChain %in %data %i0 %n %i1\n%pr = OpAccessChain %out %data %i0 %n %i2
            %a = OpLoad %{operand} %pa\n%b = OpLoad %{operand} %pb\n{body}\nOpStore %pr %r\nOpReturn\nOpFunctionEnd
[test]\nssbo 0 {}\n",
            cases.len(),
            24 * cases.len()
        );
        for (offset, [a, b]) in (0..).step_by(24).zip(cases) {
            _ = writeln!(
                text,
                "ssbo 0 subdata double {offset} {a:#x}\nssbo 0 subdata double {} {b:#x}",
                offset + 8
            );
        }
        Test::parse(&Source::new("case", text + "compute 1 1 1\n")).unwrap()
    }

    /// The bits of each result, which all engines must agree on but for NaN's payload.
    fn run(&self, gpu: &str, cases: &[[u64; 2]]) -> Vec<u64> {
        let (test, size) = (self.test(cases), self.result[1..].parse().unwrap());
        let results = [Engine::Jit, Engine::Portable, Engine::Reference].map(|engine| {
            let mut options = Options::default();
            (options.profile, options.engine) = (Profile::builtin(gpu).unwrap(), engine);
            let report = test.run(
                &Compiler::new(options),
                &RunOptions {
                    buffers: true,
                    ..RunOptions::default()
                },
            );
            assert_eq!(
                report.outcome.status,
                Status::Pass,
                "{}",
                report.outcome.message
            );
            let words = report.buffers[0].1.as_chunks().0.iter().skip(2).step_by(3);
            Vec::from_iter(words.map(|&word| canonical(u64::from_le_bytes(word), size)))
        });
        assert!(
            results.iter().all(|own| *own == results[0]),
            "{}",
            self.body
        );
        results[0].clone()
    }

    fn check(&self, gpu: &str, cases: &[[u64; 2]], expected: impl Fn([u64; 2]) -> u64) {
        let size = self.result[1..].parse().unwrap();
        for (&case, found) in cases.iter().zip(self.run(gpu, cases)) {
            let wanted = canonical(expected(case), size);
            assert!(
                found == wanted,
                "{} {} on {gpu}: {case:x?} gives {found:x}, not {wanted:x}",
                self.head,
                self.body
            );
        }
    }
}

fn canonical(bits: u64, size: u8) -> u64 {
    if float::decode(bits, size).is_nan() {
        float::encode(f64::NAN, size)
    } else {
        bits
    }
}

/// All pairs of edge values, and seeded pairs that are near each other or anywhere.
fn pairs(size: u8) -> Vec<[u64; 2]> {
    let (infinity, normal, one) = (
        float::exponent_mask(size),
        1 << float::mantissa_bits(size),
        float::encode(1.0, size),
    );
    let edges = [
        0,
        1,
        3,
        normal - 1,
        normal,
        one - 1,
        one,
        one + 1,
        infinity - 1,
        infinity,
        infinity + normal / 2,
    ];
    let edges = Vec::from_iter(
        edges
            .into_iter()
            .flat_map(|own| [own, own | float::sign_bit(size)]),
    );
    let random = |seed, index| {
        (noise(seed, index) * 2f64.powi(53)) as u64 ^ ((noise(!seed, index) * 2048.0) as u64) << 53
    };
    let seeded = (0..500).map(|index| {
        let [a, b] = [1, 2].map(|seed| random(seed, index) & float::mask(size));
        let near = |own: u64| own & !(infinity & !(3 * normal)) | one & !(3 * normal);
        if index % 2 == 0 {
            [a, b]
        } else {
            [near(a), near(b)]
        }
    });
    edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| [a, b]))
        .chain(seeded)
        .collect()
}

fn check_arithmetic<F: Float>(gpu: &str, rounding: Round) {
    let (size, mode) = (
        F::BITS as u8,
        if rounding == Round::TowardZero {
            "RTZ"
        } else {
            "RTE"
        },
    );
    let head = [
        "DenormPreserve",
        "SignedZeroInfNanPreserve",
        &format!("RoundingMode{mode}"),
    ];
    let (head, ty) = (
        head.map(|mode| format!("OpExecutionMode %main {mode} {size}\n"))
            .concat(),
        format!("f{size}"),
    );
    let divides_exactly =
        Profile::builtin(gpu).unwrap().target.division == nir_core::Division::Ieee;
    for op in ["FAdd", "FSub", "FMul", "FDiv"]
        .into_iter()
        .filter(|&op| op != "FDiv" || divides_exactly)
    {
        let module = Module {
            head: &head,
            operand: &ty,
            result: &ty,
            body: &format!("%r = Op{op} %{ty} %a %b"),
        };
        module.check(gpu, &pairs(size), |case| {
            let [a, b] = case.map(|bits| F::from_bits(bits.into()));
            let result = match op {
                "FAdd" => a.add_r(b, rounding),
                "FSub" => a.sub_r(b, rounding),
                "FMul" => a.mul_r(b, rounding),
                _ => a.div_r(b, rounding),
            };
            result.value.to_bits() as u64
        });
    }
}

#[test]
fn arithmetic_rounds_as_its_mode_says_on_every_gpu() {
    for gpu in Profile::builtins().into_iter().map(|profile| profile.name) {
        for rounding in [Round::TowardZero, Round::NearestTiesToEven] {
            check_arithmetic::<Half>(&gpu, rounding);
            check_arithmetic::<Single>(&gpu, rounding);
            check_arithmetic::<Double>(&gpu, rounding);
        }
    }
}

fn check_conversions<Wide: Float + FloatConvert<F>, F: Float>() {
    let (operand, result) = (format!("f{}", Wide::BITS), format!("f{}", F::BITS));
    for (mode, rounding) in [
        ("RTE", Round::NearestTiesToEven),
        ("RTZ", Round::TowardZero),
        ("RTP", Round::TowardPositive),
        ("RTN", Round::TowardNegative),
    ] {
        let head = &format!(
            "OpExecutionMode %main RoundingModeRTZ {}\nOpDecorate %r FPRoundingMode {mode}",
            F::BITS
        );
        let module = Module {
            head,
            operand: &operand,
            result: &result,
            body: &format!("%r = OpFConvert %{result} %a"),
        };
        module.check("ffma-all", &pairs(Wide::BITS as u8), |[a, _]| {
            Wide::from_bits(a.into())
                .convert_r(rounding, &mut false)
                .value
                .to_bits() as u64
        });
        let integers = Vec::from_iter(
            pairs(64)
                .into_iter()
                .map(|[a, b]| [((a as i64) >> (b % 64)) as u64, 0]),
        );
        Module {
            operand: "i64",
            body: &format!("%r = OpConvertSToF %{result} %a"),
            ..module
        }
        .check("ffma-all", &integers, |[a, _]| {
            F::from_i128_r((a as i64).into(), rounding).value.to_bits() as u64
        });
        Module {
            operand: "i64",
            body: &format!("%r = OpConvertUToF %{result} %a"),
            ..module
        }
        .check("ffma-all", &integers, |[a, _]| {
            F::from_u128_r(a.into(), rounding).value.to_bits() as u64
        });
    }
}

#[test]
fn a_conversion_rounds_as_its_decoration_says() {
    check_conversions::<Single, Half>();
    check_conversions::<Double, Half>();
    check_conversions::<Double, Single>();
}

/// The result of a body on two 32-bit floats.
fn result(gpu: &str, head: &str, body: &str, operands: [f32; 2]) -> u32 {
    let case = operands.map(|own| own.to_bits().into());
    Module {
        head,
        operand: "f32",
        result: "f32",
        body,
    }
    .run(gpu, &[case])[0] as u32
}

#[test]
fn single_instructions_follow_their_text() {
    let (flush, keep) = (
        "OpExecutionMode %main DenormFlushToZero 32",
        "OpExecutionMode %main DenormPreserve 32",
    );
    let specials = "OpExecutionMode %main SignedZeroInfNanPreserve 32";
    let (quantize, nan) = ("%r = OpQuantizeToF16 %f32 %a", f32::NAN);
    let fused = "%p = OpFMul %f32 %a %a\n%r = OpFSub %f32 %p %b";
    let modf = "%r = OpExtInst %f32 %glsl Modf %a %pb";
    let cases: &[(&str, &str, [f32; 2], f32)] = &[
        (flush, "%r = OpFNegate %f32 %a", [1e-40, 0.0], -0.0),
        (flush, "%r = OpFMul %f32 %a %one", [-1e-40, 0.0], -0.0),
        (flush, "%r = OpFMul %f32 %a %b", [1e-40, 1e30], 0.0),
        (
            flush,
            "%r = OpExtInst %f32 %glsl FAbs %a",
            [-1e-40, 0.0],
            0.0,
        ),
        (flush, "%r = OpCopyObject %f32 %a", [1e-40, 0.0], 1e-40),
        (
            keep,
            "%r = OpExtInst %f32 %glsl Ldexp %a %i1",
            [f32::from_bits(3), 0.0],
            f32::from_bits(6),
        ),
        (
            specials,
            "%r = OpFSub %f32 %a %a",
            [f32::INFINITY, 0.0],
            nan,
        ),
        (
            specials,
            "%r = OpExtInst %f32 %glsl Step %b %a",
            [nan, 0.0],
            1.0,
        ),
        (
            "OpDecorate %r FPFastMathMode NotNaN|NotInf",
            "%r = OpFMul %f32 %a %zero",
            [-2.0, 0.0],
            -0.0,
        ),
        (
            "OpDecorate %r FPFastMathMode NSZ",
            fused,
            [4097.0, 16785408.0],
            0.0,
        ),
        (
            "OpExecutionModeId %main FPFastMathDefault %f32 %i0",
            fused,
            [4097.0, 16785408.0],
            0.0,
        ),
        (
            "",
            "%r = OpExtInst %f32 %glsl NClamp %a %zero %one",
            [nan, 0.0],
            0.0,
        ),
        (
            "",
            "%m = OpExtInst %f32 %glsl FAbs %a\n%r = OpExtInst %f32 %glsl NClamp %m %zero %b",
            [nan, 2.0],
            0.0,
        ),
        ("", quantize, [1.0004883, 0.0], 1.0),
        ("", quantize, [-3e-5, 0.0], -0.0),
        ("", quantize, [-7e4, 0.0], f32::NEG_INFINITY),
        ("", quantize, [nan, 0.0], nan),
        ("", modf, [-3.0, 0.0], -0.0),
        ("", modf, [-3.25, 0.0], -0.25),
        (specials, modf, [f32::NEG_INFINITY, 0.0], -0.0),
    ];
    for gpu in Profile::builtins().into_iter().map(|profile| profile.name) {
        for &(head, body, operands, wanted) in cases {
            assert_eq!(
                result(&gpu, head, body, operands),
                wanted.to_bits(),
                "{head} {body} on {gpu}"
            );
        }
    }
    let repack = "%words = OpExtInst %u32x2 %glsl UnpackDouble2x32 %a\n%r = OpExtInst %f64 %glsl PackDouble2x32 %words";
    Module {
        head: "OpExecutionMode %main DenormFlushToZero 64",
        operand: "f64",
        result: "f64",
        body: repack,
    }
    .check("ffma-all", &pairs(64), |[a, _]| a);
    let allowed =
        "OpDecorate %p FPFastMathMode AllowContract\nOpDecorate %r FPFastMathMode AllowContract";
    assert_eq!(
        result("ffma-all", allowed, fused, [4097.0, 16785408.0]),
        1f32.to_bits()
    );
    let sum = |gpu| {
        result(
            gpu,
            "OpDecorate %r RelaxedPrecision",
            "%r = OpFAdd %f32 %a %b",
            [2048.0, 1.0],
        )
    };
    assert_eq!(
        [sum("mobile"), sum("ffma-all")],
        [2048f32, 2049.0].map(f32::to_bits)
    );
}

#[test]
fn what_is_not_honoured_is_refused_by_name() {
    for (head, words) in [
        ("OpCapability SparseResidency", "capability SparseResidency"),
        (
            "OpExecutionMode %main ContractionOff",
            "mode ContractionOff",
        ),
        (
            "OpDecorate %r SaturatedConversion",
            "decoration SaturatedConversion",
        ),
        ("OpMemberDecorate %Data 0 CPacked", "decoration CPacked"),
        ("OpDecorate %r FPRoundingMode RTP", "only on conversions"),
        ("OpExecutionMode %main DenormPreserve 8", "width 8"),
        (
            "OpExecutionMode %main DenormPreserve 32\nOpExecutionMode %main DenormFlushToZero 32",
            "same width",
        ),
    ] {
        let module = Module {
            head,
            operand: "f32",
            result: "f32",
            body: "%r = OpFAdd %f32 %a %b",
        };
        let outcome = module
            .test(&[[0; 2]])
            .link(&Compiler::new(Options::default()))
            .unwrap_err();
        assert!(outcome.message.contains(words), "{}", outcome.message);
    }
}
