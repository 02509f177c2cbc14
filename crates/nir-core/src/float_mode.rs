//! The host's floating-point control register.

use std::marker::PhantomData;

/// Puts the thread into IEEE arithmetic, and restores its own mode on drop.
///
/// A host program may flush subnormals (loading a library built with `-ffast-math` does that to the
/// whole process), round another way, or trap. Every entry into nirsim and every worker thread
/// holds one of these, so that none of it reaches a result.
#[must_use = "the mode is restored when this is dropped"]
pub struct FloatMode {
    saved: u64,
    /// The register belongs to one thread.
    thread: PhantomData<*const ()>,
}

impl FloatMode {
    /// Rounding to nearest, subnormals kept, and no traps.
    pub fn standard() -> Self {
        Self::enter(register::STANDARD)
    }

    /// Rounding toward zero, and subnormals flushed. Tests use it to stand for such a host.
    pub fn hostile() -> Self {
        Self::enter(register::HOSTILE)
    }

    fn enter(mode: u64) -> Self {
        let saved = register::read();
        // Writing is slow, and the flags of past exceptions change no result.
        if saved & !register::FLAGS != mode {
            register::write(mode);
        }
        Self {
            saved,
            thread: PhantomData,
        }
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        if register::read() != self.saved {
            register::write(self.saved);
        }
    }
}

/// MXCSR.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod register {
    pub const STANDARD: u64 = 0x1f80;
    pub const HOSTILE: u64 = STANDARD | 0xe040;
    pub const FLAGS: u64 = 0x3f;

    pub fn read() -> u64 {
        let mut value = 0u64;
        // SAFETY: it stores four bytes in a local.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut value) };
        value
    }

    pub fn write(value: u64) {
        // SAFETY: the value is one of the constants or was read from the register, so no reserved bit is set.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &value) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod register {
    pub const STANDARD: u64 = 0;
    pub const HOSTILE: u64 = 0x01c0_0000;
    pub const FLAGS: u64 = 0;

    pub fn read() -> u64 {
        let value;
        // SAFETY: every program may read this register.
        unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) value) };
        value
    }

    pub fn write(value: u64) {
        // SAFETY: the value is one of the constants or was read from the register.
        unsafe { std::arch::asm!("msr fpcr, {}", in(reg) value) };
    }
}

/// Elsewhere the mode stays as the host has set it.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub const STANDARD: u64 = 0;
    pub const HOSTILE: u64 = 0;
    pub const FLAGS: u64 = 0;

    pub fn read() -> u64 {
        0
    }

    pub fn write(_: u64) {}
}
