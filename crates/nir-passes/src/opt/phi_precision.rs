//! Lets a phi carry fewer bits where the others are lost just after it, or made just before it.

use nir_core::{AluOp, Editor, Evaluation, Function, Op, Shape, Target, User, Value};

/// A change of size that keeps a float a float, or an integer an integer.
#[derive(Clone, Copy, PartialEq)]
struct Conversion {
    op: AluOp,
    from: u8,
    to: u8,
}

impl Conversion {
    fn of(function: &Function, value: Value) -> Option<Self> {
        let Op::Alu(op @ (AluOp::F2F | AluOp::I2I | AluOp::U2U)) = function[value].op else {
            return None;
        };
        let (from, to) = (
            function[function.argument(value, 0)].shape,
            function[value].shape,
        );
        // Both integer conversions narrow in the same way.
        let op = if op == AluOp::I2I && to.bits < from.bits {
            AluOp::U2U
        } else {
            op
        };
        (from.components == 1 && to.components == 1).then_some(Self {
            op,
            from: from.bits,
            to: to.bits,
        })
    }

    fn reversed(self) -> Self {
        Self {
            op: self.op,
            from: self.to,
            to: self.from,
        }
    }

    fn apply(self, target: &Target, raw: u64) -> u64 {
        let evaluation = Evaluation {
            target,
            bits: self.from,
            result_bits: self.to,
        };
        self.op.evaluate(&evaluation, [raw, 0, 0])
    }
}

/// Both changes keep every bit, and free a register or half of one.
pub fn opt_phi_precision(editor: &mut Editor, target: &Target) {
    let phis: Vec<Value> = (editor.blocks())
        .flat_map(|block| editor.phis(block))
        .filter(|&phi| editor[phi].shape.components == 1 && editor[phi].shape.bits > 8)
        .collect();
    for phi in phis {
        editor.position = editor[phi].position;
        if let Some(narrowing) = narrowing_after(editor, phi) {
            let narrow = narrow_phi(editor, phi, narrowing);
            for (user, _) in editor.inst_uses(phi).collect::<Vec<_>>() {
                editor.replace(user, narrow);
            }
            editor.remove(phi);
        } else if let Some(widening) = widening_before(editor, phi, target) {
            let narrow = narrow_phi(editor, phi, widening.reversed());
            let wide = editor.at(editor.after_definition(phi), |b| {
                b.alu_sized(widening.op, &[narrow], widening.to)
            });
            editor.replace(phi, wide);
        }
    }
}

/// The conversion that every use is.
fn narrowing_after(function: &Function, phi: Value) -> Option<Conversion> {
    let mut conversions = function
        .uses(phi)
        .map(|operand| match function.user(operand) {
            User::Inst(user) => Conversion::of(function, user),
            User::If(_) => None,
        });
    let first = conversions.next()??;
    (first.to < first.from && conversions.all(|other| other == Some(first))).then_some(first)
}

/// The conversion that every source is, unless it is a constant that the conversion could give.
fn widening_before(function: &Function, phi: Value, target: &Target) -> Option<Conversion> {
    let first = (function.arguments(phi)).find_map(|value| Conversion::of(function, value))?;
    let flushes = first.op == AluOp::F2F && target.float(first.from).flush_subnormals;
    let fits = |raw| first.apply(target, first.reversed().apply(target, raw)) == raw;
    let is_widened = |value| {
        Conversion::of(function, value) == Some(first)
            || function.splat_constant(value).is_some_and(fits)
    };
    (first.from < first.to && !flushes && function.arguments(phi).all(is_widened)).then_some(first)
}

/// A phi of the narrowed sources. Folding then takes the conversions of constants away.
fn narrow_phi(editor: &mut Editor, phi: Value, narrowing: Conversion) -> Value {
    let mut sources: Vec<_> = editor.phi_sources(phi).collect();
    for (block, value) in &mut sources {
        *value = match Conversion::of(editor, *value) {
            Some(own) if own.op != AluOp::F2F && own.from == narrowing.to => {
                editor.argument(*value, 0)
            }
            _ => editor.at(editor.before_jump(*block), |b| {
                b.alu_sized(narrowing.op, &[*value], narrowing.to)
            }),
        };
    }
    editor.phi(editor.block_of(phi), Shape::new(narrowing.to, 1), &sources)
}
