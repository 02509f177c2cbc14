//! The state of `KHR_debug`: filters, groups, labels, and the log or callback for messages.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use gl_stack::Result;
use gl_stack::gl::*;

use crate::boundary::lock;
use crate::client::refuse;

/// With the zero at its end.
pub const MAX_LENGTH: usize = 4096;
const MAX_LOGGED: usize = 128;
const MAX_GROUPS: usize = 64;

/// Takes a source, a type, an id, a severity, a text after its length, and the client's pointer.
pub type Callback = extern "C" fn(u32, u32, u32, u32, i32, *const u8, usize);

#[derive(Clone)]
pub struct Message {
    pub source: u32,
    pub kind: u32,
    pub id: u32,
    pub severity: u32,
    pub text: String,
}

/// The messages that a `glDebugMessageControl` selects. `GL_DONT_CARE` matches anything.
#[derive(Clone, PartialEq)]
pub struct Filter {
    pub source: u32,
    pub kind: u32,
    pub severity: u32,
    /// With none, any id matches.
    pub ids: Vec<u32>,
}

impl Filter {
    fn matches(&self, message: &Message) -> bool {
        let fits = |wanted, given| wanted == DONT_CARE || wanted == given;
        fits(self.source, message.source)
            && fits(self.kind, message.kind)
            && fits(self.severity, message.severity)
            && (self.ids.is_empty() || self.ids.contains(&message.id))
    }
}

/// By the kind of object and its name.
type Labels = BTreeMap<(u32, u32), String>;

#[derive(Default)]
pub struct Debug {
    pub callback: Option<Callback>,
    pub user_pointer: usize,
    pub log: VecDeque<Message>,
    own_labels: Mutex<Labels>,
    /// Those of the objects that contexts share.
    shared_labels: Arc<Mutex<Labels>>,
    /// The last filter that matches says whether a message is sent.
    filters: Vec<(Filter, bool)>,
    /// The message that began each group, and the filters outside it.
    groups: Vec<(Message, Vec<(Filter, bool)>)>,
    for_callback: Vec<Message>,
}

/// Messages on their way to the client's callback.
pub struct Delivery(Callback, usize, Vec<Message>);

impl Delivery {
    pub fn make(self) {
        let Self(callback, user_pointer, messages) = self;
        for message in messages {
            let length = message.text.len() as i32;
            let text = message.text + "\0";
            callback(
                message.source,
                message.kind,
                message.id,
                message.severity,
                length,
                text.as_ptr(),
                user_pointer,
            );
        }
    }
}

impl Debug {
    pub fn share_labels_of(&mut self, other: &Self) {
        self.shared_labels = other.shared_labels.clone();
    }

    /// The labels among which those of one kind of object are.
    pub fn labels(&self, kind: u32) -> MutexGuard<'_, Labels> {
        match kind {
            FRAMEBUFFER | VERTEX_ARRAY | QUERY | PROGRAM_PIPELINE | TRANSFORM_FEEDBACK => {
                lock(&self.own_labels)
            }
            _ => lock(&self.shared_labels),
        }
    }

    pub fn send(&mut self, mut message: Message) {
        let last = self.filters.iter().rfind(|rule| rule.0.matches(&message));
        if !last.map_or(message.severity != DEBUG_SEVERITY_LOW, |rule| rule.1) {
            return;
        }
        let end = message.text.floor_char_boundary(MAX_LENGTH - 1);
        message.text.truncate(end);
        if self.callback.is_some() {
            self.for_callback.push(message);
        } else if self.log.len() < MAX_LOGGED {
            self.log.push_back(message);
        }
    }

    pub fn take_delivery(&mut self) -> Option<Delivery> {
        let messages = std::mem::take(&mut self.for_callback);
        Some(Delivery(self.callback?, self.user_pointer, messages))
    }

    pub fn control(&mut self, filter: Filter, enabled: bool) {
        self.filters.retain(|rule| rule.0 != filter);
        self.filters.push((filter, enabled));
    }

    pub fn push_group(&mut self, message: Message) -> Result {
        if self.groups.len() + 1 == MAX_GROUPS {
            return refuse(STACK_OVERFLOW, "the stack of debug groups is full");
        }
        self.groups.push((message, self.filters.clone()));
        Ok(())
    }

    /// Returns the message that began the group.
    pub fn pop_group(&mut self) -> Result<Message> {
        let Some((message, filters)) = self.groups.pop() else {
            return refuse(STACK_UNDERFLOW, "no debug group was pushed");
        };
        self.filters = filters;
        Ok(message)
    }

    /// Its part of `glGet*`.
    pub fn get(&self, name: u32) -> Option<u32> {
        let next = self.log.front();
        let number = match name {
            MAX_DEBUG_MESSAGE_LENGTH | MAX_LABEL_LENGTH => MAX_LENGTH,
            MAX_DEBUG_LOGGED_MESSAGES => MAX_LOGGED,
            MAX_DEBUG_GROUP_STACK_DEPTH => MAX_GROUPS,
            DEBUG_LOGGED_MESSAGES => self.log.len(),
            DEBUG_NEXT_LOGGED_MESSAGE_LENGTH => next.map_or(0, |next| next.text.len() + 1),
            DEBUG_GROUP_STACK_DEPTH => self.groups.len() + 1,
            _ => return None,
        };
        Some(number as u32)
    }
}
