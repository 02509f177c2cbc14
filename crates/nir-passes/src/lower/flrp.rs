//! Lowers `flrp(x, y, t)`, choosing for each between an accurate form and a cheap one.
//!
//! `x * (1 - t) + y * t` gives `y` at `t = 1` however far apart the ends are. `x + t * (y - x)` is
//! an instruction shorter, but loses a small `y` in the subtraction: `flrp(1e38, 1, 1)` becomes 0.
//! Flrps that share operands can share parts of an accurate form, which then costs no more.

use hashbrown::HashMap;
use nir_core::{Alu, AluOp, Editor, Op, Swizzled, Value, float};

use crate::Context;

/// What an `flrp` becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    /// n flrps that share x and t cost n + 1.
    StrictFfma,
    /// n flrps that share y and t cost n + 2.
    SingleFfma,
    /// n flrps that share t and one end cost 2n + 2.
    Strict,
    Fast,
    /// The product `x * t` is `t` or `-t`.
    Expanded {
        x_is_negative: bool,
    },
}

impl Form {
    fn name(self) -> &'static str {
        match self {
            Self::StrictFfma => "strict-ffma",
            Self::SingleFfma => "single-ffma",
            Self::Strict => "strict",
            Self::Fast => "fast",
            Self::Expanded { .. } => "expanded",
        }
    }
}

/// How many flrps have each pair of an end and a weight.
#[derive(Default)]
struct Sharing {
    x_and_t: HashMap<(Swizzled, Swizzled), u32>,
    y_and_t: HashMap<(Swizzled, Swizzled), u32>,
}

/// Lowers the flrps of each size at which the target has no instruction for them.
pub(crate) fn lower_flrp_for_target(editor: &mut Editor, context: &mut Context) {
    let target = context.target;
    for always_precise in [false, true] {
        let mut sizes = vec![16, 32, 64];
        sizes.retain(|&bits| {
            let traits = target.float(bits);
            traits.native_flrp.is_none() && traits.always_precise_flrp == always_precise
        });
        if !sizes.is_empty() {
            lower_flrp(editor, context, &sizes, always_precise);
        }
    }
}

/// Lowers the flrps of these bit sizes. With `always_precise`, the fast form is used only where
/// the ends are constants that are known to be close.
pub fn lower_flrp(editor: &mut Editor, context: &mut Context, sizes: &[u8], always_precise: bool) {
    let all = editor
        .all_insts()
        .filter(|&inst| editor[inst].op == Op::Alu(AluOp::FLrp))
        .filter_map(|inst| editor.as_alu(inst));
    let flrps: Vec<Alu> = all.filter(|alu| sizes.contains(&alu.bits)).collect();
    let mut sharing = Sharing::default();
    for flrp in &flrps {
        let [x, y, t] = operands(flrp);
        *sharing.x_and_t.entry((x, t)).or_default() += 1;
        *sharing.y_and_t.entry((y, t)).or_default() += 1;
    }
    // One flrp may be another's operand, so all are judged before any is replaced.
    let judge = |flrp: &Alu| {
        choose_form(
            editor,
            flrp,
            context.target.contracts(flrp.bits),
            always_precise,
            &sharing,
        )
    };
    let choices: Vec<_> = flrps.iter().map(judge).collect();
    for (flrp, (form, reason)) in flrps.iter().zip(choices) {
        editor.stand_in_for(flrp.inst);
        if !context.permit(editor.position, form.name(), reason) {
            continue;
        }
        let current = editor.as_alu(flrp.inst).expect("it is arithmetic");
        let value = emit(editor, form, operands(&current));
        editor.replace(flrp.inst, value);
    }
}

fn operands(flrp: &Alu) -> [Swizzled; 3] {
    flrp.operands().try_into().expect("flrp has three operands")
}

fn choose_form(
    editor: &Editor,
    flrp: &Alu,
    has_ffma: bool,
    always_precise: bool,
    sharing: &Sharing,
) -> (Form, &'static str) {
    let [x, y, t] = operands(flrp);
    let with_ffma = |form| if has_ffma { form } else { Form::Strict };
    let unit = |end| {
        editor
            .splat_constant(end)
            .map(|raw| float::decode(raw, flrp.bits))
            .filter(|value| value.abs() == 1.0)
    };
    if flrp.freedoms.is_exact() {
        (with_ffma(Form::StrictFfma), "it is exact")
    } else if ends_are_close(editor, x, y, flrp.bits) {
        (Form::Fast, "x and y are constants of like magnitude")
    } else if let Some(x) = unit(x) {
        (
            Form::Expanded {
                x_is_negative: x < 0.0,
            },
            "x is 1 or -1",
        )
    } else if unit(y).is_some() {
        (Form::Strict, "y is 1 or -1")
    } else if always_precise {
        (
            with_ffma(Form::StrictFfma),
            "the GPU always wants a precise flrp",
        )
    } else if sharing.x_and_t[&(x, t)] > 1 {
        (
            with_ffma(Form::StrictFfma),
            "another flrp has the same x and t",
        )
    } else if sharing.y_and_t[&(y, t)] > 1 {
        (
            with_ffma(Form::SingleFfma),
            "another flrp has the same y and t",
        )
    } else if editor.constant(t.value).is_some() {
        (Form::Strict, "t is a constant")
    } else {
        (Form::Fast, "nothing calls for a longer form")
    }
}

/// Whether `y - x` is a constant that keeps at least half of the smaller end's mantissa.
fn ends_are_close(editor: &Editor, x: Swizzled, y: Swizzled, bits: u8) -> bool {
    let (Some(x), Some(y)) = (editor.constant_components(x), editor.constant_components(y)) else {
        return false;
    };
    // As C's frexp counts them, so that 0 is close to the numbers near 1.
    let exponent = |raw| float::frexp(float::decode(raw, bits)).1;
    let is_finite = |raw| float::decode(raw, bits).is_finite();
    x.into_iter().zip(y).all(|(x, y)| {
        is_finite(x)
            && is_finite(y)
            && exponent(x).abs_diff(exponent(y)) <= float::mantissa_bits(bits) / 2
    })
}

fn emit(b: &mut Editor, form: Form, [x, y, t]: [Swizzled; 3]) -> Value {
    let complement = |b: &mut Editor| {
        let one = b.float_like(t, 1.0);
        b.fsub(one, t)
    };
    match form {
        // ffma(y, t, ffma(-x, t, x))
        Form::StrictFfma => {
            let negated = b.fneg(x);
            let from_x = b.ffma(negated, t, x);
            b.ffma(y, t, from_x)
        }
        // ffma(x, 1 - t, y * t)
        Form::SingleFfma => {
            let (weight, from_y) = (complement(b), b.fmul(y, t));
            b.ffma(x, weight, from_y)
        }
        // x * (1 - t) + y * t
        Form::Strict => {
            let weight = complement(b);
            let (from_x, from_y) = (b.fmul(x, weight), b.fmul(y, t));
            b.fadd(from_x, from_y)
        }
        // x + t * (y - x)
        Form::Fast => {
            let span = b.fsub(y, x);
            let travelled = b.fmul(t, span);
            b.fadd(x, travelled)
        }
        // (x - t) + y * t for x = 1, and (x + t) + y * t for x = -1
        Form::Expanded { x_is_negative } => {
            let from_x = if x_is_negative {
                b.fadd(x, t)
            } else {
                b.fsub(x, t)
            };
            let from_y = b.fmul(y, t);
            b.fadd(from_x, from_y)
        }
    }
}
