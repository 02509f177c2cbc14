//! The bytes of instructions.

use super::opcodes::{Form, Opcode};

/// The general registers, by their numbers.
pub mod general {
    pub const RAX: u8 = 0;
    pub const RCX: u8 = 1;
    pub const RDX: u8 = 2;
    pub const RBX: u8 = 3;
    pub const RBP: u8 = 5;
    pub const RSI: u8 = 6;
    pub const RDI: u8 = 7;
    pub const R12: u8 = 12;
    pub const R13: u8 = 13;
    pub const R14: u8 = 14;
    pub const R15: u8 = 15;
}

/// The operand that may be in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Register(u8),
    /// A base register and a displacement.
    At(u8, i32),
    /// Likewise, and a register that counts words.
    Indexed(u8, i32, u8),
    /// An offset in the assembler's own bytes.
    Pool(u32),
}

impl Rm {
    /// The address some bytes further on.
    pub fn after(self, bytes: usize) -> Self {
        match self {
            Self::At(base, displacement) => Self::At(base, displacement + bytes as i32),
            Self::Indexed(base, displacement, index) => {
                Self::Indexed(base, displacement + bytes as i32, index)
            }
            Self::Pool(offset) => Self::Pool(offset + bytes as u32),
            Self::Register(_) => unreachable!("a register has no address"),
        }
    }
}

/// The condition of a jump.
#[derive(Clone, Copy)]
pub enum When {
    Always,
    Borrow,
    Zero,
    NotZero,
}

/// An instruction on general registers: whether it has 64 bits, and its opcode.
#[derive(Clone, Copy)]
pub struct Scalar(bool, &'static [u8]);

impl Scalar {
    pub const LOAD: Self = Self(true, &[0x8b]);
    pub const STORE: Self = Self(true, &[0x89]);
    pub const LOAD_WORD: Self = Self(false, &[0x8b]);
    pub const STORE_WORD: Self = Self(false, &[0x89]);
    pub const ADDRESS: Self = Self(true, &[0x8d]);
    /// Into the second operand.
    pub const OR: Self = Self(true, &[0x09]);
    /// Into the second operand.
    pub const AND: Self = Self(true, &[0x21]);
    /// Adds a word to the second operand, and takes what that held.
    pub const EXCHANGE_ADD: Self = Self(false, &[0x0f, 0xc1]);
    pub const TEST: Self = Self(true, &[0x85]);
    pub const LOWEST_BIT: Self = Self(true, &[0xf3, 0x0f, 0xbc]);
}

pub struct Assembler {
    pub bytes: Vec<u8>,
    /// Vectors have 512 bits and the EVEX encoding, and not 256 bits and VEX.
    pub evex: bool,
}

impl Assembler {
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// How many groups of four lanes a vector has.
    pub fn quads(&self) -> u8 {
        if self.evex { 4 } else { 2 }
    }

    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// An instruction on whole vectors. `second` is the register in `vvvv`, or 0.
    #[inline]
    pub fn vector(&mut self, opcode: Opcode, register: u8, second: u8, rm: Rm, immediate: u8) {
        self.encode(
            opcode,
            register,
            second,
            rm,
            immediate,
            if self.evex { 0x40 } else { 4 },
        );
    }

    /// An EVEX instruction on whole vectors, under a mask register.
    pub fn masked(&mut self, opcode: Opcode, register: u8, second: u8, rm: Rm, mask: u8) {
        self.encode(opcode, register, second, rm, 0, 0x40 | mask);
    }

    /// An instruction on 128 bits.
    pub fn short_vector(
        &mut self,
        opcode: Opcode,
        register: u8,
        second: u8,
        rm: Rm,
        immediate: u8,
    ) {
        self.encode(opcode, register, second, rm, immediate, 0);
    }

    /// `length` holds the prefix's bits for the vector length, and for a mask.
    #[inline]
    fn encode(
        &mut self,
        opcode: Opcode,
        register: u8,
        second: u8,
        rm: Rm,
        immediate: u8,
        length: u8,
    ) {
        let (index, base) = extensions(rm);
        let high = !((register >> 3 & 1) << 7 | index << 6 | base << 5) & 0xe0;
        let middle = u8::from(opcode.wide) << 7 | (!second & 15) << 3 | opcode.prefix;
        if self.evex {
            self.put(&[
                0x62,
                high | !register & 16 | opcode.map,
                middle | 4,
                length | (!second & 16) >> 1,
                opcode.byte,
            ]);
        } else if opcode.map == 1 && !opcode.wide && index | base == 0 {
            self.put(&[0xc5, high & 0x80 | middle & 0x7f | length, opcode.byte]);
        } else {
            self.put(&[0xc4, high | opcode.map, middle | length, opcode.byte]);
        }
        // EVEX scales a short displacement by the size of the operand.
        let scale = match (self.evex, opcode.form) {
            (false, _) => Some(1),
            (true, Form::Widening) => None,
            (true, _) => Some(64),
        };
        self.operand(register, rm, scale, opcode.has_immediate.into());
        if opcode.has_immediate {
            self.bytes.push(immediate);
        }
    }

    #[inline]
    fn operand(&mut self, register: u8, rm: Rm, scale: Option<i32>, immediate_bytes: u32) {
        let field = (register & 7) << 3;
        let (base, displacement, index) = match rm {
            Rm::Register(number) => return self.bytes.push(0xc0 | field | number & 7),
            Rm::Pool(offset) => {
                self.bytes.push(field | 5);
                let next = self.offset() + 4 + immediate_bytes;
                return self.put(&offset.wrapping_sub(next).to_le_bytes());
            }
            Rm::At(base, displacement) => (base & 7, displacement, None),
            Rm::Indexed(base, displacement, index) => (base & 7, displacement, Some(index & 7)),
        };
        let short = scale
            .filter(|scale| displacement % scale == 0)
            .and_then(|scale| i8::try_from(displacement / scale).ok());
        let mode = match short {
            _ if displacement == 0 && base != 5 => 0,
            Some(_) => 0x40,
            None => 0x80,
        };
        match index {
            Some(index) => self.put(&[mode | field | 4, 0x80 | index << 3 | base]),
            None if base == 4 => self.put(&[mode | field | 4, 0x24]),
            None => self.bytes.push(mode | field | base),
        }
        match short {
            _ if mode == 0 => {}
            Some(byte) => self.bytes.push(byte as u8),
            None => self.put(&displacement.to_le_bytes()),
        }
    }

    pub fn scalar(&mut self, Scalar(wide, opcode): Scalar, register: u8, rm: Rm) {
        let (prefix, opcode) = opcode.split_at(usize::from(opcode[0] == 0xf3));
        self.put(prefix);
        let (index, base) = extensions(rm);
        let rex = u8::from(wide) << 3 | (register >> 3) << 2 | index << 1 | base;
        if rex != 0 {
            self.bytes.push(0x40 | rex);
        }
        self.put(opcode);
        self.operand(register, rm, Some(1), 0);
    }

    /// Makes the next instruction atomic.
    pub fn lock(&mut self) {
        self.bytes.push(0xf0);
    }

    pub fn shift_left(&mut self, register: u8, count: u8) {
        self.scalar(Scalar(true, &[0xc1]), 4, Rm::Register(register));
        self.bytes.push(count);
    }

    pub fn shift_right(&mut self, register: u8, count: u8) {
        self.move_bits_down(Rm::Register(register), count, false);
    }

    /// Shifts or rotates 64 bits to the right. A shift sets the zero flag.
    pub fn move_bits_down(&mut self, rm: Rm, count: u8, rotates: bool) {
        self.scalar(Scalar(true, &[0xc1]), if rotates { 1 } else { 5 }, rm);
        self.bytes.push(count);
    }

    /// Subtracts a number below 2^31, and sets the borrow flag if that wraps.
    pub fn count_down(&mut self, register: u8, by: u32) {
        self.scalar(Scalar(true, &[0x81]), 5, Rm::Register(register));
        self.put(&by.to_le_bytes());
    }

    pub fn set(&mut self, register: u8, value: u64) {
        let wide = value > u32::MAX.into();
        self.put(&[
            0x40 | u8::from(wide) << 3 | register >> 3,
            0xb8 | register & 7,
        ]);
        self.put(&value.to_le_bytes()[..if wide { 8 } else { 4 }]);
    }

    pub fn push(&mut self, register: u8) {
        self.put(&[0x40 | register >> 3, 0x50 | register & 7]);
    }

    pub fn pop(&mut self, register: u8) {
        self.put(&[0x40 | register >> 3, 0x58 | register & 7]);
    }

    pub fn call(&mut self, target: Rm) {
        self.scalar(Scalar(false, &[0xff]), 2, target);
    }

    pub fn jump_through(&mut self, target: Rm) {
        self.scalar(Scalar(false, &[0xff]), 4, target);
    }

    pub fn ret(&mut self) {
        self.bytes.push(0xc3);
    }

    /// Spares SSE code the cost of dirty upper halves.
    pub fn zero_upper_halves(&mut self) {
        self.put(&[0xc5, 0xf8, 0x77]);
    }

    /// Copies mask register 1 to one of the first eight general registers.
    pub fn read_mask(&mut self, register: u8) {
        self.put(&[0xc5, 0xf8, 0x93, 0xc1 | register << 3]); // kmovw
    }

    /// Sets every bit of mask register 1.
    pub fn fill_mask(&mut self) {
        self.put(&[0xc5, 0xfc, 0x46, 0xc8]); // kxnorw
    }

    /// Sets the zero flag if mask register 1 is empty.
    pub fn test_mask(&mut self) {
        self.put(&[0xc5, 0xf8, 0x98, 0xc9]); // kortestw
    }

    /// Gives the offset of the jump's end, for [`Assembler::aim`].
    pub fn jump(&mut self, when: When) -> u32 {
        match when {
            When::Always => self.put(&[0xe9]),
            When::Borrow => self.put(&[0x0f, 0x82]),
            When::Zero => self.put(&[0x0f, 0x84]),
            When::NotZero => self.put(&[0x0f, 0x85]),
        }
        self.put(&[0; 4]);
        self.offset()
    }

    /// Points the instruction that ends at `end` with a relative address at `target`.
    pub fn aim(&mut self, end: u32, target: u32) {
        self.bytes[end as usize - 4..end as usize]
            .copy_from_slice(&target.wrapping_sub(end).to_le_bytes());
    }
}

/// The X and B bits of a prefix. Under EVEX, X is also the fifth bit of a register.
#[inline]
fn extensions(rm: Rm) -> (u8, u8) {
    match rm {
        Rm::Register(number) => (number >> 4, number >> 3 & 1),
        Rm::At(base, _) => (0, base >> 3),
        Rm::Indexed(base, _, index) => (index >> 3, base >> 3),
        Rm::Pool(_) => (0, 0),
    }
}
