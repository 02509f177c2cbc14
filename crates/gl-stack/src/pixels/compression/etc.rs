//! Decodes the 4x4 blocks of ETC2 and EAC (OpenGL ES 3.0, appendix C). The decoders in other crates
//! round EAC's 11 bits to 8.

/// What eight bytes of a block hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Etc2,
    /// ETC2 with one bit of alpha.
    PunchThrough,
    EacAlpha,
    /// One channel, with its number and whether it is signed.
    Eac(usize, bool),
}

/// The texel at a column and a row of a block.
pub fn texel(parts: &[Part], block: &[u8], at: [u32; 2]) -> [f32; 4] {
    let mut texel = [0.0, 0.0, 0.0, 1.0];
    let fraction = |level: i32| level.clamp(0, 255) as f32 / 255.0;
    for (&part, &bytes) in parts.iter().zip(block.as_chunks().0) {
        let bits = Bits(u64::from_be_bytes(bytes));
        match part {
            Part::Etc2 | Part::PunchThrough => match etc2(bits, part == Part::PunchThrough, at) {
                Some(color) => texel[..3].copy_from_slice(&color.map(fraction)),
                None => texel = [0.0; 4],
            },
            Part::EacAlpha => {
                texel[3] = fraction(bits.field(56, 8) + eac_modifier(bits, at) * bits.field(52, 4));
            }
            Part::Eac(channel, signed) => texel[channel] = eac11(bits, signed, at),
        }
    }
    texel
}

#[derive(Clone, Copy)]
struct Bits(u64);

impl Bits {
    fn field(self, lowest: u32, count: u32) -> i32 {
        (self.0 >> lowest & ((1 << count) - 1)) as i32
    }

    /// A number whose bits lie in several fields, the highest first, widened to 8 bits.
    fn level(self, fields: &[(u32, u32)]) -> i32 {
        let join =
            |value, &(lowest, count): &(u32, u32)| value << count | self.field(lowest, count);
        widen(
            fields.iter().fold(0, join),
            fields.iter().map(|field| field.1).sum(),
        )
    }
}

/// Repeats the highest of 4 to 7 bits until there are 8.
fn widen(value: i32, bits: u32) -> i32 {
    value << (8 - bits) | value >> (2 * bits - 8)
}

const MODIFIERS: [[i32; 2]; 8] = [
    [2, 8],
    [5, 17],
    [9, 29],
    [13, 42],
    [18, 60],
    [24, 80],
    [33, 106],
    [47, 183],
];
const DISTANCES: [i32; 8] = [3, 6, 11, 16, 23, 32, 41, 64];

/// The colour before clamping, or `None` if the texel is transparent.
fn etc2(bits: Bits, punch_through: bool, [x, y]: [u32; 2]) -> Option<[i32; 3]> {
    let index = (2 * bits.field(16 + 4 * x + y, 1) + bits.field(4 * x + y, 1)) as usize;
    let flag = bits.field(33, 1) == 1;
    let (differential, has_holes) = (flag || punch_through, punch_through && !flag);
    let first = [59, 51, 43].map(|lowest| bits.field(lowest, 5));
    let second =
        [59, 51, 43].map(|lowest| bits.field(lowest, 5) + (bits.field(lowest - 3, 3) ^ 4) - 4);
    // A sum that is out of range selects one of the modes that ETC1 lacks.
    let overflow = second
        .iter()
        .position(|sum| differential && !(0..32).contains(sum));
    let nibbles = |lowest: [u32; 3]| lowest.map(|lowest| bits.level(&[(lowest, 4)]));
    let (base, change) = match overflow {
        Some(2) => return Some(planar(bits, [x as i32, y as i32])),
        _ if has_holes && index == 2 => return None,
        Some(0) => {
            let lone = [
                bits.level(&[(59, 2), (56, 2)]),
                bits.level(&[(52, 4)]),
                bits.level(&[(48, 4)]),
            ];
            let distance = DISTANCES[(2 * bits.field(34, 2) + bits.field(32, 1)) as usize];
            (
                if index == 0 {
                    lone
                } else {
                    nibbles([44, 40, 36])
                },
                [0, distance, 0, -distance][index],
            )
        }
        Some(_) => {
            let bases = [
                [
                    bits.level(&[(59, 4)]),
                    bits.level(&[(56, 3), (52, 1)]),
                    bits.level(&[(51, 1), (47, 3)]),
                ],
                nibbles([43, 39, 35]),
            ];
            let choice =
                4 * bits.field(34, 1) + 2 * bits.field(32, 1) + i32::from(bases[0] >= bases[1]);
            (
                bases[index / 2],
                [1, -1][index % 2] * DISTANCES[choice as usize],
            )
        }
        None => {
            let half = if bits.field(32, 1) == 1 { y / 2 } else { x / 2 };
            let base = match differential {
                true => [first, second][half as usize].map(|level| widen(level, 5)),
                false => nibbles([60, 52, 44].map(|lowest| lowest - 4 * half)),
            };
            let [small, large] = MODIFIERS[bits.field(37 - 3 * half, 3) as usize];
            (
                base,
                [if has_holes { 0 } else { small }, large, -small, -large][index],
            )
        }
    };
    Some(base.map(|level| level + change))
}

/// A gradient between the colours at the origin, four columns on and four rows on.
fn planar(bits: Bits, [x, y]: [i32; 2]) -> [i32; 3] {
    let channels: [[&[(u32, u32)]; 3]; 3] = [
        [&[(57, 6)], &[(34, 5), (32, 1)], &[(13, 6)]],
        [&[(56, 1), (49, 6)], &[(25, 7)], &[(6, 7)]],
        [&[(48, 1), (43, 2), (39, 3)], &[(19, 6)], &[(0, 6)]],
    ];
    channels.map(|corners| {
        let [origin, across, up] = corners.map(|fields| bits.level(fields));
        (x * (across - origin) + y * (up - origin) + 4 * origin + 2) >> 2
    })
}

/// Indices 0 to 3 subtract these, and 4 to 7 add one less.
const EAC_STEPS: [[i32; 4]; 16] = [
    [3, 6, 9, 15],
    [3, 7, 10, 13],
    [2, 5, 8, 13],
    [2, 4, 6, 13],
    [3, 6, 8, 12],
    [3, 7, 9, 11],
    [4, 7, 8, 11],
    [3, 5, 8, 11],
    [2, 6, 8, 10],
    [2, 5, 8, 10],
    [2, 4, 8, 10],
    [2, 5, 7, 10],
    [3, 4, 7, 10],
    [1, 2, 3, 10],
    [4, 6, 8, 9],
    [3, 5, 7, 9],
];

fn eac_modifier(bits: Bits, [x, y]: [u32; 2]) -> i32 {
    let index = bits.field(45 - 3 * (4 * x + y), 3) as usize;
    let step = EAC_STEPS[bits.field(48, 4) as usize][index % 4];
    if index < 4 { -step } else { step - 1 }
}

fn eac11(bits: Bits, signed: bool, at: [u32; 2]) -> f32 {
    let (base, change) = (
        bits.field(56, 8),
        eac_modifier(bits, at) * (8 * bits.field(52, 4)).max(1),
    );
    match signed {
        true => (8 * i32::from(base as i8).max(-127) + change).clamp(-1023, 1023) as f32 / 1023.0,
        false => (8 * base + 4 + change).clamp(0, 2047) as f32 / 2047.0,
    }
}
