//! Operations as SMT-LIB terms. Every value is a bit vector, even a truth of one bit.

use std::fmt::Write;

use hashbrown::{HashMap, HashSet};
use nir_core::{AluOp, Class, float};

pub fn constant(bits: u64, size: u8) -> String {
    format!("(_ bv{} {size})", bits & float::mask(size))
}

fn sort(size: u8) -> String {
    format!("(_ BitVec {size})")
}

/// The size of each operand of an operation whose main size is `size`.
pub fn operand_sizes(op: AluOp, size: u8) -> impl Iterator<Item = u8> {
    op.operands().iter().map(move |class| match class {
        Class::Word => 32,
        Class::Long => 64,
        Class::Truth => 1,
        _ => size,
    })
}

fn resized(term: &str, from: u8, to: u8, extension: &str) -> String {
    match to.checked_sub(from) {
        Some(0) => term.to_owned(),
        Some(more) => format!("((_ {extension} {more}) {term})"),
        None => format!("((_ extract {} 0) {term})", to - 1),
    }
}

/// The term of an operation, or `None` for float arithmetic.
fn exact(op: AluOp, (size, result): (u8, u8), [a, b, c]: [&str; 3]) -> Option<String> {
    use AluOp::*;
    let (zero, sign) = (constant(0, size), constant(float::sign_bit(size), size));
    let truth = |holds: String| {
        format!(
            "(ite {holds} {} {})",
            constant(u64::MAX, result),
            constant(0, result)
        )
    };
    let float = |term: &str| {
        let precision = float::mantissa_bits(size) + 1;
        format!(
            "((_ to_fp {} {precision}) {term})",
            u32::from(size).saturating_sub(precision)
        )
    };
    let count = || {
        resized(
            &format!("(bvand {b} {})", constant(u64::from(size) - 1, 32)),
            32,
            size,
            "zero_extend",
        )
    };
    let choose = |order: &str| format!("(ite ({order} {a} {b}) {a} {b})");
    let high = |extension: &str| {
        let wide = |term| format!("((_ {extension} {size}) {term})");
        format!(
            "((_ extract {} {size}) (bvmul {} {}))",
            2 * u32::from(size) - 1,
            wide(a),
            wide(b)
        )
    };
    let bit = |term: &str, index: u32| format!("((_ extract {index} {index}) {term})");
    // The last of these bits that is set decides.
    let find = |term: &str, indices: &mut dyn Iterator<Item = u32>| {
        let found = indices.fold(constant(u64::MAX, 32), |rest, index| {
            format!(
                "(ite (= {} #b1) {} {rest})",
                bit("searched", index),
                constant(index.into(), 32)
            )
        });
        format!("(let ((searched {term})) {found})")
    };
    let each_bit = |each: &dyn Fn(String) -> String| {
        (0..32)
            .map(|index| each(bit(a, index)))
            .collect::<Vec<_>>()
            .join(" ")
    };
    Some(match op {
        Mov => a.to_owned(),
        Bcsel => format!("(ite (= {a} #b1) {b} {c})"),
        FNeg => format!("(bvxor {a} {sign})"),
        FAbs => format!("(bvand {a} (bvnot {sign}))"),
        FLt => truth(format!("(fp.lt {} {})", float(a), float(b))),
        FGe => truth(format!("(fp.geq {} {})", float(a), float(b))),
        FEq => truth(format!("(fp.eq {} {})", float(a), float(b))),
        FNeu => truth(format!("(not (fp.eq {} {}))", float(a), float(b))),
        ILt => truth(format!("(bvslt {a} {b})")),
        IGe => truth(format!("(bvsge {a} {b})")),
        ULt => truth(format!("(bvult {a} {b})")),
        UGe => truth(format!("(bvuge {a} {b})")),
        IEq => truth(format!("(= {a} {b})")),
        INe => truth(format!("(distinct {a} {b})")),
        INeg => format!("(bvneg {a})"),
        IAbs => format!("(ite (bvslt {a} {zero}) (bvneg {a}) {a})"),
        IAdd => format!("(bvadd {a} {b})"),
        ISub => format!("(bvsub {a} {b})"),
        IMul => format!("(bvmul {a} {b})"),
        IMulHigh => high("sign_extend"),
        UMulHigh => high("zero_extend"),
        IDiv => format!("(ite (= {b} {zero}) (bvnot {zero}) (bvsdiv {a} {b}))"),
        UDiv => format!("(ite (= {b} {zero}) (bvnot {zero}) (bvudiv {a} {b}))"),
        IRem => format!("(ite (= {b} {zero}) {a} (bvsrem {a} {b}))"),
        UMod => format!("(ite (= {b} {zero}) {a} (bvurem {a} {b}))"),
        IMin => choose("bvslt"),
        IMax => choose("bvsgt"),
        UMin => choose("bvult"),
        UMax => choose("bvugt"),
        INot => format!("(bvnot {a})"),
        IAnd => format!("(bvand {a} {b})"),
        IOr => format!("(bvor {a} {b})"),
        IXor => format!("(bvxor {a} {b})"),
        IShl => format!("(bvshl {a} {})", count()),
        IShr => format!("(bvashr {a} {})", count()),
        UShr => format!("(bvlshr {a} {})", count()),
        BitCount => format!(
            "(bvadd {})",
            each_bit(&|bit| format!("((_ zero_extend 31) {bit})"))
        ),
        BitfieldReverse => format!("(concat {})", each_bit(&|bit| bit)),
        FindLsb => find(a, &mut (0..32).rev()),
        UFindMsb => find(a, &mut (0..32)),
        IFindMsb => find(
            &format!("(bvxor {a} (bvashr {a} {}))", constant(31, 32)),
            &mut (0..32),
        ),
        I2I => resized(a, size, result, "sign_extend"),
        U2U => resized(a, size, result, "zero_extend"),
        B2I => resized(a, 1, result, "zero_extend"),
        B2F => format!(
            "(ite (= {a} #b1) {} {})",
            constant(float::encode(1.0, result), result),
            constant(0, result)
        ),
        Pack64 => format!("(concat {b} {a})"),
        Unpack64Low => format!("((_ extract 31 0) {a})"),
        Unpack64High => format!("((_ extract 63 32) {a})"),
        _ => return None,
    })
}

/// Whether the term of an operation says what it computes.
pub fn is_exact(op: AluOp) -> bool {
    exact(op, (32, 32), [""; 3]).is_some()
}

/// The condition that `nir_float_check::is_outside_domain` tests, for integer operations.
pub fn outside_domain(op: AluOp, size: u8, [a, b]: [&str; 2]) -> String {
    let (zero, lowest) = (constant(0, size), constant(float::sign_bit(size), size));
    match op {
        AluOp::UDiv | AluOp::UMod => format!("(= {b} {zero})"),
        AluOp::IDiv => format!("(or (= {b} {zero}) (and (= {a} {lowest}) (= {b} (bvnot {zero}))))"),
        AluOp::IRem => format!("(or (bvsle {b} {zero}) (bvslt {a} {zero}))"),
        _ => format!("(bvuge {b} {})", constant(size.into(), 32)),
    }
}

/// Declarations and definitions, in which equal terms have one name.
#[derive(Clone, Default)]
pub struct Script {
    pub text: String,
    names: HashMap<String, String>,
    declared: HashSet<String>,
}

impl Script {
    /// Declares a variable, and says whether it is new.
    pub fn declare(&mut self, name: &str, size: u8) -> bool {
        let is_new = self.declared.insert(name.to_owned());
        if is_new {
            _ = writeln!(self.text, "(declare-const {name} {})", sort(size));
        }
        is_new
    }

    pub fn assert(&mut self, condition: &str) {
        _ = writeln!(self.text, "(assert {condition})");
    }

    /// The name of an operation's result. Float arithmetic is a function of which nothing is known,
    /// so what is proved about it holds on any GPU.
    pub fn operation(
        &mut self,
        op: AluOp,
        (size, result): (u8, u8),
        mut operands: [&str; 3],
    ) -> String {
        if op.is_commutative() {
            operands[..2].sort_unstable();
        }
        let term = exact(op, (size, result), operands).unwrap_or_else(|| {
            let name = format!("{op}_{size}_{result}");
            if self.declared.insert(name.clone()) {
                let sorts: Vec<String> = operand_sizes(op, size).map(sort).collect();
                _ = writeln!(
                    self.text,
                    "(declare-fun {name} ({}) {})",
                    sorts.join(" "),
                    sort(result)
                );
            }
            format!("({name} {})", operands[..op.operands().len()].join(" "))
        });
        let next = format!("t{}", self.names.len());
        let name = self.names.entry(term).or_insert_with_key(|term| {
            _ = writeln!(self.text, "(define-fun {next} () {} {term})", sort(result));
            next
        });
        name.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use nir_core::{Evaluation, Target};

    use super::*;
    use crate::proof::{Answer, Solver};

    /// A proof is worth no more than this translation.
    #[test]
    fn each_term_gives_what_the_opcode_table_does() {
        let Some(solver) = Solver::find() else {
            return eprintln!("z3 is not installed, so the terms are not checked");
        };
        let values = [
            0,
            1,
            5,
            33,
            0x3f80_0000,
            0x7fc0_0000,
            0x8000_0000,
            0xc000_0105,
            u64::MAX,
        ];
        let (mut script, mut wrong) = (Script::default(), Vec::new());
        for &op in AluOp::ALL.iter().filter(|&&op| is_exact(op)) {
            let sizing = op.operands()[op.sizing_operand()];
            let size = if sizing == Class::Truth {
                1
            } else {
                *sizing
                    .sizes()
                    .iter()
                    .rfind(|&&own| own <= 32)
                    .unwrap_or(&64)
            };
            let result = match op.result() {
                Class::Truth => 1,
                Class::Long | Class::NewInt => 64,
                _ => 32,
            };
            for (&a, &b) in values
                .iter()
                .flat_map(|a| values.iter().map(move |b| (a, b)))
            {
                let (mut bits, mut terms) = ([0; 3], [const { String::new() }; 3]);
                for (index, own) in operand_sizes(op, size).enumerate() {
                    bits[index] = [a, b, 7][index] & float::mask(own);
                    terms[index] = constant(bits[index], own);
                }
                let evaluation = Evaluation {
                    target: &Target::IEEE,
                    bits: size,
                    result_bits: result,
                };
                let terms = terms.each_ref().map(String::as_str);
                let name = script.operation(op, (size, result), terms);
                wrong.push(format!(
                    "(distinct {name} {})",
                    constant(op.evaluate(&evaluation, bits), result)
                ));
                if matches!(op, AluOp::UDiv | AluOp::IDiv | AluOp::IRem | AluOp::IShl) {
                    let is_outside = nir_float_check::is_outside_domain(op, &evaluation, bits);
                    wrong.push(format!(
                        "(distinct {is_outside} {})",
                        outside_domain(op, size, [terms[0], terms[1]])
                    ));
                }
            }
        }
        script.assert(&format!("(or {})", wrong.join(" ")));
        let answer = solver.check(&script.text, &[], Duration::from_secs(60));
        assert!(matches!(answer, Answer::Unsatisfiable));
    }
}
