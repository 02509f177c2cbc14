//! A thread that waits to help its queue.
//!
//! A frame has many short commands, and waking a thread takes as long as some of them. So a helper
//! polls for a moment before it sleeps, and the caller never waits for one that has not begun. That
//! also makes a forked child safe, in which the helpers do not exist.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::device::lock;

/// How long a thread polls before it lets others run, and before it sleeps.
const SPINNING: Duration = Duration::from_micros(50);
const POLLING: Duration = Duration::from_micros(200);

const IDLE: u8 = 0;
const OFFERED: u8 = 1;
const RUNNING: u8 = 2;
const DISMISSED: u8 = 3;

/// It gets the number of its thread, which is 0 for the caller's.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Mailbox {
    state: AtomicU8,
    /// The address of a [`Job`], while one is offered or running.
    job: AtomicPtr<()>,
}

pub(super) struct Helper {
    mailbox: Arc<Mailbox>,
    thread: Thread,
}

/// Polls until `is_done`. Once that has taken a while, it calls `sleep` between the polls.
fn wait(is_done: impl Fn() -> bool, sleep: impl Fn()) {
    let (start, mut next_yield) = (Instant::now(), SPINNING);
    loop {
        for _ in 0..64 {
            if is_done() {
                return;
            }
            std::hint::spin_loop();
        }
        match start.elapsed() {
            time if time >= POLLING => sleep(),
            time if time >= next_yield => {
                thread::yield_now();
                next_yield += SPINNING;
            }
            _ => {}
        }
    }
}

impl Mailbox {
    fn serve(&self, number: usize) {
        let _mode = nir_core::FloatMode::standard();
        loop {
            wait(|| self.state.load(Relaxed) != IDLE, thread::park);
            match (self.state).compare_exchange(OFFERED, RUNNING, Acquire, Relaxed) {
                Ok(_) => {
                    // SAFETY: `share` keeps the job alive for as long as the state is `RUNNING`.
                    let job = unsafe { *self.job.load(Relaxed).cast::<Job>() };
                    job(number);
                    self.state.store(IDLE, Release);
                }
                Err(DISMISSED) => return,
                Err(_) => {}
            }
        }
    }
}

impl Helper {
    /// `None` if the host refuses a thread.
    pub fn start(number: usize) -> Option<Self> {
        let mailbox = Arc::<Mailbox>::default();
        let (own, builder) = (mailbox.clone(), thread::Builder::new());
        let handle = builder
            .name("nirsim".into())
            .spawn(move || own.serve(number));
        let thread = handle.ok()?.thread().clone();
        Some(Self { mailbox, thread })
    }

    /// Takes the offer back, or waits until the job has ended.
    fn recall(&self) {
        let state = &self.mailbox.state;
        if (state.compare_exchange(OFFERED, IDLE, Relaxed, Relaxed)).is_err() {
            wait(
                || state.load(Acquire) == IDLE,
                || thread::sleep(POLLING / 4),
            );
        }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.mailbox.state.store(DISMISSED, Relaxed);
        self.thread.unpark();
    }
}

/// Runs `job` on this thread, and on each helper that is ready before that has ended.
pub(super) fn share(helpers: &mut [Helper], job: Job) {
    let panic: Mutex<Option<Box<dyn Any + Send>>> = Mutex::default();
    let guarded: Job = &|number| {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| job(number))) {
            *lock(&panic) = Some(payload);
        }
    };
    let address = std::ptr::from_ref(&guarded).cast_mut().cast();
    for Helper { mailbox, thread } in &*helpers {
        mailbox.job.store(address, Relaxed);
        mailbox.state.store(OFFERED, Release);
        thread.unpark();
    }
    guarded(0);
    helpers.iter().for_each(Helper::recall);
    if let Some(payload) = lock(&panic).take() {
        resume_unwind(payload);
    }
}
