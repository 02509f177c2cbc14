//! Expressions without effects.
//!
//! In a template, `$T` is an operand of the result's type and `t` a scalar of it. `B` and `I` have
//! as many booleans and integers, and `b` is one boolean. `K` is a literal of the result's type,
//! and `N` and `M` are numbers up to 16. `X` is of one other type, and `x`, `k` and `V` a scalar, a literal and a
//! vector of that. A doubled letter repeats the last such operand. The first operand of each
//! template is no constant, so that no front end folds the whole.

use nir_core::float;

use super::Writer;
use super::types::{Access, Kind, Type, Vector};

const NUMBERS: &[&str] = &[
    "($T + $T)",
    "($T - $T)",
    "($T * $T)",
    "($T / $T)",
    "($T + $K)",
    "($K - $T)",
    "($T * $K)",
    "($T / $K)",
    "($T * $t)",
    "($T * $T + $T)",
    "($T - $TT)",
    "(-$T)",
    "min($T, $T)",
    "max($T, $K)",
    "clamp($T, $K, $K)",
    "($b ? $T : $T)",
    "($b ? $K : $K)",
    "mix($T, $T, $B)",
];
const INTEGERS: &[&str] = &[
    "($T & $T)",
    "($T | $T)",
    "($T ^ $T)",
    "($T & $K)",
    "($T | $K)",
    "($T ^ $K)",
    "(~$T)",
    "($T << $N)",
    "($T >> $N)",
    "($T << ($I & 31))",
    "($T >> ($I & 31))",
];
const BITFIELDS: &[&str] = &[
    "bitfieldExtract($T, $N, $M)",
    "bitfieldInsert($T, $T, $N, $M)",
    "bitfieldReverse($T)",
];
const SIGNED: &[&str] = &[
    "abs($T)",
    "sign($T)",
    "bitCount($T)",
    "findLSB($T)",
    "findMSB($T)",
    "(($T & 4095) % (($T & 7) + 1))",
];
const UNSIGNED: &[&str] = &["($T % $T)", "($T % $K)"];
const ACROSS_LANES: &[&str] = &[
    "subgroupBroadcastFirst($T)",
    "subgroupShuffle($T, a.y)",
    "subgroupShuffleXor($T, 1u)",
    "subgroupShuffleUp($T, 2u)",
    "subgroupShuffleDown($T, a.z & 3u)",
    "subgroupQuadSwapDiagonal($T)",
    "subgroupQuadBroadcast($T, 2u)",
    "($b ? subgroupShuffleXor($T, 2u) : $T)",
    "mix(subgroupShuffle($T, a.y), subgroupShuffleDown($TT, 1u), $B)",
];
const SCANS: &[&str] = &[
    "subgroupAdd($T)",
    "subgroupMul($T)",
    "subgroupMin($T)",
    "subgroupInclusiveAdd($T)",
    "subgroupInclusiveMax($T)",
    "subgroupExclusiveAdd($T)",
    "subgroupExclusiveMin($T)",
    "subgroupClusteredMax($T, 4u)",
];
const BIT_SCANS: &[&str] = &[
    "subgroupXor($T)",
    "subgroupInclusiveOr($T)",
    "subgroupExclusiveAnd($T)",
];
const VOTES: &[&str] = &[
    "subgroupElect()",
    "subgroupAll($T)",
    "subgroupAny($T)",
    "subgroupAllEqual($V)",
    "subgroupInverseBallot(subgroupBallot($T))",
    "subgroupBallotBitExtract(gl_SubgroupGeMask, a.y & 3u)",
];
const COUNTS: &[&str] = &[
    "(gl_SubgroupInvocationID + gl_SubgroupSize)",
    "subgroupBallot($b).y",
    "subgroupBallotBitCount(subgroupBallot($b))",
    "subgroupBallotExclusiveBitCount(subgroupBallot($b))",
    "subgroupBallotFindLSB(subgroupBallot($b))",
    "subgroupBallotFindMSB(subgroupBallot($b))",
];
const FLOATS: &[&str] = &[
    "abs($T)",
    "sign($T)",
    "floor($T)",
    "ceil($T)",
    "trunc($T)",
    "roundEven($T)",
    "fract($T)",
    "sqrt($T)",
    "inversesqrt($T)",
    "mix($T, $T, $T)",
    "mix($K, $T, $t)",
    "mix($T, $K, $K)",
    "fma($T, $T, $T)",
    "fma($T, $K, $K)",
    "step($T, $T)",
    "mod($T, $T)",
    "smoothstep($T, $T, $T)",
    "ldexp($T, $I)",
    "($T * dot($T, $T))",
    "normalize($T)",
    "reflect($T, $T)",
    "($T * $TT)",
];
const NARROW: &[&str] = &[
    "sin($T)",
    "cos($T)",
    "exp2($T)",
    "log2($T)",
    "pow($T, $T)",
    "pow($T, $K)",
    "exp($T)",
    "atan($T, $T)",
];
const TRUTHS: &[&str] = &[
    "($x < $x)",
    "($x >= $x)",
    "($x > $k)",
    "($x <= $k)",
    "($x == $k)",
    "($x < $xx)",
    "($V == $V)",
    "($x != $x)",
    "(!$T)",
    "($T && $T)",
    "($T || $T)",
    "($T ^^ $T)",
    "any(lessThan($V, $V))",
    "all(notEqual($V, $V))",
    "($T ? $T : $T)",
    "((a.x & 4u) != 0u)",
    "(d.x < d.y)",
];
const TRUTH_VECTORS: &[&str] = &[
    "lessThan($X, $X)",
    "greaterThanEqual($X, $X)",
    "equal($X, $X)",
    "not($T)",
    "notEqual($T, $T)",
];

impl Writer {
    pub(super) fn literal(&mut self, vector: Vector) -> String {
        let count = if self.dice.one_in(2) { 1 } else { vector.count };
        let scalars: Vec<_> = (0..count)
            .map(|_| self.scalar_literal(vector.kind))
            .collect();
        format!("{vector}({})", scalars.join(", "))
    }

    fn scalar_literal(&mut self, kind: Kind) -> String {
        match (kind, kind.float_bits()) {
            (_, Some(bits)) => {
                let value = float::decode(self.dice.float(bits), bits);
                // Compilers read subnormal literals in different ways.
                let is_plain = value == 0.0 || (1e-4..1e30).contains(&value.abs());
                let suffix = ["hf", "", "lf"][usize::from(bits / 32)];
                format!("{:?}{suffix}", if is_plain { value } else { 3.0 })
            }
            (Kind::Bool, _) => self.dice.one_in(2).to_string(),
            (Kind::Int64 | Kind::Uint64, _) => format!("{}ul", self.dice.integer(64)),
            _ => format!("{}u", self.dice.integer(32)),
        }
    }

    /// An access with its indices, which are in range.
    pub(super) fn index(&mut self, access: &Access, may_be_constant: bool) -> String {
        let mut text = access.path.clone();
        for &length in &access.lengths {
            let index = match self.dice.among(
                self.variables
                    .iter()
                    .filter(|variable| variable.0.starts_with('i')),
            ) {
                _ if may_be_constant && self.dice.one_in(2) => self.dice.below(length).to_string(),
                Some((counter, ..)) if self.dice.one_in(2) => {
                    format!("uint({counter}) % {length}u")
                }
                _ => format!(
                    "{} % {length}u",
                    self.dice
                        .pick(&["a.x", "a.y", "uint(b.z)", "uint(d.y)", "results[0].x"])
                ),
            };
            text += &format!("[{index}]");
        }
        text
    }

    fn variable(&mut self, wanted: Vector) -> String {
        let (all, converts) = (self.accesses(false), self.dice.one_in(8));
        let access = self
            .dice
            .among(
                all.iter()
                    .filter(|own| own.vector.kind == wanted.kind && !converts),
            )
            .cloned();
        let access = access.unwrap_or_else(|| self.dice.pick(&all));
        let mut text = self.index(&access, !access.path.starts_with('g'));
        if access.vector.count > 1 && wanted.count == 1 && self.dice.one_in(6) {
            text += &format!("[a.w % {}u]", access.vector.count);
        } else if access.vector.count != wanted.count || self.dice.one_in(4) {
            text.push('.');
            text.extend(
                (0..wanted.count)
                    .map(|_| ['x', 'y', 'z', 'w'][self.dice.below(access.vector.count)]),
            );
        }
        if access.vector.kind == wanted.kind {
            text
        } else {
            format!("{wanted}({text})")
        }
    }

    /// An expression that is not constant.
    pub(super) fn expression(&mut self, ty: Vector, depth: usize) -> String {
        if depth == 0 || self.dice.one_in(5) {
            return self.variable(ty);
        }
        let tables: &[&[&str]] = match (ty.kind, self.dice.below(13)) {
            (Kind::Bool, 12) if ty.count == 1 => &[VOTES, BIT_SCANS, &ACROSS_LANES[..2]],
            (Kind::Bool, 12) => &[ACROSS_LANES, BIT_SCANS],
            (Kind::Uint, 12) if ty.count == 1 => &[COUNTS, SCANS],
            (Kind::Half | Kind::Float | Kind::Double, 12) => &[ACROSS_LANES, SCANS],
            (_, 12) => &[ACROSS_LANES, SCANS, BIT_SCANS],
            (_, 0) => {
                return format!("{ty}({})", {
                    let other = Kind::random(&mut self.dice).times(ty.count);
                    self.expression(other, depth - 1)
                });
            }
            (_, 1) if ty.count > 1 => {
                return format!(
                    "{ty}({}, {})",
                    self.expression(ty.kind.times(ty.count - 1), depth - 1),
                    self.variable(ty.kind.times(1))
                );
            }
            (Kind::Float, 2)
                if let Some(name) = self.whole_variable(Type::Matrix(ty.count), false) =>
            {
                return format!("({name} * {})", self.expression(ty, depth - 1));
            }
            (Kind::Bool, _) if ty.count == 1 => &[TRUTHS],
            (Kind::Bool, _) => &[TRUTH_VECTORS],
            (Kind::Int, _) => &[NUMBERS, INTEGERS, BITFIELDS, SIGNED],
            (Kind::Uint, _) => &[NUMBERS, INTEGERS, BITFIELDS, UNSIGNED],
            (Kind::Int8 | Kind::Int16 | Kind::Int64, _) => {
                &[NUMBERS, INTEGERS, &["abs($T)", "sign($T)"]]
            }
            (Kind::Uint8 | Kind::Uint16 | Kind::Uint64, _) => &[NUMBERS, INTEGERS, UNSIGNED],
            (Kind::Double, _) => &[NUMBERS, FLOATS],
            (Kind::Half | Kind::Float, _) => &[NUMBERS, NUMBERS, FLOATS, NARROW],
        };
        let template = self.dice.pick(&tables.concat());
        self.fill(template, ty, depth - 1)
    }

    fn fill(&mut self, template: &str, ty: Vector, depth: usize) -> String {
        let other = self.dice.pick(&[
            Kind::Int64,
            Kind::Uint8,
            Kind::Int,
            Kind::Uint,
            Kind::Half,
            Kind::Float,
            Kind::Float,
            Kind::Double,
        ]);
        let mut pieces = template.split('$');
        let (mut text, mut operand, width) = (
            pieces.next().unwrap_or("").to_owned(),
            String::new(),
            2 + self.dice.below(3),
        );
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            operand = match letter {
                _ if rest.starts_with(letter) => operand,
                "K" => self.literal(ty),
                "k" => self.literal(other.times(1)),
                "N" | "M" => self.dice.below(17).to_string(),
                "T" => self.expression(ty, depth),
                "t" => self.expression(ty.kind.times(1), depth),
                "B" => self.expression(Kind::Bool.times(ty.count), depth),
                "b" => self.expression(Kind::Bool.times(1), depth),
                "I" => self.expression(Kind::Int.times(ty.count), depth),
                "X" => self.expression(other.times(ty.count), depth),
                "x" => self.expression(other.times(1), depth),
                _ => self.expression(other.times(width), depth),
            };
            text.extend([&operand, rest.trim_start_matches(letter)]);
        }
        text
    }

    pub(super) fn whole_variable(&mut self, ty: Type, writable: bool) -> Option<String> {
        let fitting = self
            .variables
            .iter()
            .filter(|(_, own, may_change)| *own == ty && (*may_change || !writable));
        self.dice.among(fitting).map(|(name, ..)| name.clone())
    }

    /// A value of any type.
    pub(super) fn value(&mut self, ty: Type) -> String {
        let (depth, constants) = (
            if matches!(ty, Type::Vector(_)) { 3 } else { 0 },
            self.dice.one_in(4),
        );
        match self.whole_variable(ty, false) {
            Some(name) if self.dice.one_in(3) => name,
            _ => ty.construct(&mut |vector| {
                if constants {
                    self.literal(vector)
                } else {
                    self.expression(vector, depth)
                }
            }),
        }
    }
}
