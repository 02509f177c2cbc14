//! Stands in for a child process, so that a caller sees the child's signals and status.

#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

use nix::libc::{SI_KERNEL, signalfd_siginfo};
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{self, SigHandler, SigSet, SigmaskHow, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;

const FORWARDED: [Signal; 7] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
    Signal::SIGALRM,
];

/// The signal to send on, if any. The terminal sends Ctrl-C and Ctrl-\ to the child itself.
fn to_forward(received: &signalfd_siginfo) -> Option<Signal> {
    let signal = Signal::try_from(received.ssi_signo as i32).ok()?;
    let is_key = matches!(signal, Signal::SIGINT | Signal::SIGQUIT);
    (FORWARDED.contains(&signal) && !(is_key && received.ssi_code == SI_KERNEL)).then_some(signal)
}

fn restore_default(signal: Signal) -> nix::Result<()> {
    // SAFETY: the default action runs none of our code.
    unsafe { signal::signal(signal, SigHandler::SigDfl) }.map(drop)
}

/// Runs a command to its end. It must be called before this process starts other threads.
pub fn supervise(mut command: Command) -> io::Result<ExitStatus> {
    // If it were ignored, the kernel would discard the child's status.
    restore_default(Signal::SIGCHLD)?;
    let watched: SigSet = FORWARDED.into_iter().chain([Signal::SIGCHLD]).collect();
    let signals = SignalFd::with_flags(&watched, SfdFlags::SFD_CLOEXEC)?;
    let own_mask = watched.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let prepare = move || {
        // `SIGKILL` cannot be forwarded, so the child asks to die with us.
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        Ok(own_mask.thread_set_mask()?)
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor locks.
    let started = unsafe { command.pre_exec(prepare) }.spawn();
    let status = started.and_then(|mut child| {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if let Some(signal) = signals.read_signal()?.as_ref().and_then(to_forward) {
                // It fails only if the child has become another user's.
                _ = signal::kill(Pid::from_raw(child.id() as i32), signal);
            }
        }
    });
    own_mask.thread_set_mask()?;
    status
}

/// The child's exit code. If a signal ended the child, the same signal ends this process.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(number) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or_default() as u8);
    };
    if let Ok(signal) = Signal::try_from(number) {
        // Our core dump would replace the child's.
        _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
        _ = restore_default(signal);
        _ = signal::raise(signal);
    }
    ExitCode::from(128 + number as u8)
}
