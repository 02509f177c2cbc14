//! A context as its client sees it, and the way of a GL call into it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use gl_stack::{Api, Context, Draw, Error, Result, gl};

use crate::boundary::{guard, lock};
use crate::debug::{Debug, Message};
use crate::es::Vocabulary;
use crate::lists::{self, Lists};
use crate::memory::Out;
use crate::messages;
use crate::winsys::SharedDrawable;

pub struct Client {
    context: Context,
    /// `GL_CONTEXT_FLAGS`.
    pub flags: u32,
    /// `GL_RESET_NOTIFICATION_STRATEGY`. No reset ever happens.
    pub reset_strategy: u32,
    /// What it draws to and reads from while it is current.
    pub drawables: Option<[SharedDrawable; 2]>,
    /// The first error since `glGetError`.
    pub error: Option<u32>,
    pub debug: Debug,
    pub lists: Lists,
    /// Where the results of `GL_SELECT` and `GL_FEEDBACK` go.
    pub result_buffers: BTreeMap<u32, Out<u32>>,
    /// What it may call, if it is a context of OpenGL ES.
    pub es: Option<Vocabulary>,
    /// The strings that the client has pointers to.
    strings: BTreeSet<CString>,
}

impl Deref for Client {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl DerefMut for Client {
    fn deref_mut(&mut self) -> &mut Context {
        &mut self.context
    }
}

impl Client {
    pub fn new(mut context: Context, flags: u32) -> Result<Self> {
        let is_debug = flags & gl::CONTEXT_FLAG_DEBUG_BIT != 0;
        context.enable(gl::DEBUG_OUTPUT, None, is_debug)?;
        Ok(Self {
            es: (context.api() == Api::Es).then(|| Vocabulary::of(&context)),
            context,
            flags,
            reset_strategy: gl::NO_RESET_NOTIFICATION,
            drawables: None,
            error: None,
            debug: Debug::default(),
            lists: Lists::default(),
            result_buffers: BTreeMap::new(),
            strings: BTreeSet::new(),
        })
    }

    /// Gives vertices now, or to the display list that is open.
    pub fn give(&mut self, call: &'static str, vertices: gl_stack::Vertices) -> Result {
        lists::compile(
            self,
            call,
            Box::new(move |own| own.give_vertices(&vertices)),
        )
    }

    pub fn draw(&mut self, draw: &Draw) -> Result {
        if self.lists.is_open() {
            let call = draw.indices.map_or("glDrawArrays", |_| "glDrawElements");
            return self.give(call, self.dereference(draw)?);
        }
        self.context.draw(draw)
    }

    /// The address of a copy of a string, which lasts as long as the context.
    pub fn keep(&mut self, text: &str) -> usize {
        let text = CString::new(text).unwrap_or_default();
        self.strings.insert(text.clone());
        let kept = self.strings.get(&text);
        kept.map_or(0, |kept| kept.as_ptr().expose_provenance())
    }

    /// Sends a message through `KHR_debug`, if that is switched on.
    pub fn report(&mut self, message: Message) {
        if self.is_enabled(gl::DEBUG_OUTPUT, None) == Ok(true) {
            self.debug.send(message);
        }
    }

    pub fn fail(&mut self, name: &str, error: &Error) {
        let text = format!("{name}: {error}");
        messages::print_error(name, error);
        if messages::drops_work(name, error) {
            self.device().report_refusal(&text);
        }
        self.error.get_or_insert(error.code);
        self.report(Message {
            source: gl::DEBUG_SOURCE_API,
            kind: gl::DEBUG_TYPE_ERROR,
            id: error.code,
            severity: gl::DEBUG_SEVERITY_HIGH,
            text,
        });
    }
}

pub type SharedClient = Arc<Mutex<Client>>;

thread_local! {
    /// It has no destructor, since clients call GL from `atexit` and from their own destructors.
    static CURRENT: RefCell<ManuallyDrop<Option<SharedClient>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
}

/// Changes this thread's context, and returns the one that it had.
pub fn replace_current(client: Option<SharedClient>) -> Option<SharedClient> {
    CURRENT.with_borrow_mut(|current| std::mem::replace(&mut **current, client))
}

pub fn current() -> Option<SharedClient> {
    CURRENT.with_borrow(|current| Option::clone(current))
}

/// Runs the body of a GL call on this thread's context, and records its error.
pub fn call(name: &str, body: &mut dyn FnMut(&mut Client) -> Result) {
    let Some(shared) = current() else { return };
    let mut client = lock(&shared);
    let mut run = |body: &mut dyn FnMut(&mut Client) -> Result| {
        guard(|| body(&mut client).unwrap_or_else(|error| client.fail(name, &error)))
    };
    if run(body).is_none() {
        // After this error alone, GL leaves the state undefined.
        run(&mut |_| refuse(gl::OUT_OF_MEMORY, "nirsim has met an internal fault"));
    }
    // The callback may call GL, so it runs when the context is free again.
    let delivery = client.debug.take_delivery();
    drop(client);
    if let Some(delivery) = delivery {
        delivery.make();
    }
}

pub fn refuse<T>(code: u32, message: impl Into<String>) -> Result<T> {
    let message = message.into();
    Err(Error { code, message })
}

/// The error for an enumerant that is not one of `what`.
pub fn bad_enum<T>(what: &str, value: u32) -> Result<T> {
    let name = gl::name_of(value);
    refuse(gl::INVALID_ENUM, format!("{name} is not {what}"))
}

/// Checks that an enumerant is among the allowed ones.
pub fn one_of(what: &str, value: u32, allowed: &[u32]) -> Result {
    match allowed.contains(&value) {
        true => Ok(()),
        false => bad_enum(what, value),
    }
}

/// Checks a number of things.
pub fn count(number: i32) -> Result<usize> {
    usize::try_from(number).or_else(|_| refuse(gl::INVALID_VALUE, "a count or size is negative"))
}
