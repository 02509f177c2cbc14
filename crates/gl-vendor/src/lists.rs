//! Display lists: calls that are kept with copies of their arguments, to be made later.
//!
//! The build script knows which calls a list takes, and how much their pointers point at. Their C
//! functions call [`compile`] while a list is open.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use gl_stack::{Result, gl};

use crate::boundary::lock;
use crate::client::{Client, count, one_of, refuse};

/// `GL_MAX_LIST_NESTING`. A deeper call does nothing.
const MAX_NESTING: u32 = 64;
/// The names that one `glGenLists` can take.
const MAX_RANGE: usize = 1 << 20;

type Body = dyn Fn(&mut Client) -> Result + Send + Sync;

/// A GL call's name, and its body with its arguments.
type Call = (&'static str, Box<Body>);

/// The list between `glNewList` and `glEndList`.
struct Open {
    name: u32,
    mode: u32,
    calls: Vec<Call>,
}

#[derive(Default)]
pub struct Lists {
    shared: Arc<Mutex<BTreeMap<u32, Arc<[Call]>>>>,
    open: Option<Open>,
    nesting: u32,
}

impl Lists {
    pub fn share_with(&mut self, other: &Self) {
        self.shared = other.shared.clone();
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn has(&self, name: u32) -> bool {
        lock(&self.shared).contains_key(&name)
    }

    /// The answer to `glGet*`, if the question is about lists.
    pub fn get(&self, name: u32) -> Option<u32> {
        match name {
            gl::LIST_INDEX => Some(self.open.as_ref().map_or(0, |open| open.name)),
            gl::LIST_MODE => Some(self.open.as_ref().map_or(0, |open| open.mode)),
            gl::MAX_LIST_NESTING => Some(MAX_NESTING),
            _ => None,
        }
    }
}

/// `glGenLists`. It gives 0 if there are not so many free names in a row.
pub fn generate(client: &mut Client, range: i32) -> Result<u32> {
    client.check_outside_begin()?;
    if count(range)? > MAX_RANGE {
        return refuse(gl::OUT_OF_MEMORY, format!("the limit is {MAX_RANGE} lists"));
    }
    let (mut lists, range) = (lock(&client.lists.shared), range as u64);
    let mut first = 1;
    for taken in lists.keys().map(|&name| u64::from(name)) {
        if taken >= first + range {
            break;
        }
        first = taken + 1;
    }
    if range == 0 || first + range > 1 << 32 {
        return Ok(0);
    }
    let empty: Arc<[Call]> = Arc::new([]);
    lists.extend((first..first + range).map(|name| (name as u32, empty.clone())));
    Ok(first as u32)
}

/// `glDeleteLists`.
pub fn delete(client: &mut Client, first: u32, range: i32) -> Result {
    client.check_outside_begin()?;
    if let Some(others) = (count(range)? as u32).checked_sub(1) {
        let names = first..=first.saturating_add(others);
        let mut lists = lock(&client.lists.shared);
        for (name, _) in lists.extract_if(names, |_, _| true) {
            client
                .debug
                .labels(gl::DISPLAY_LIST)
                .remove(&(gl::DISPLAY_LIST, name));
        }
    }
    Ok(())
}

/// `glNewList`.
pub fn open(client: &mut Client, name: u32, mode: u32) -> Result {
    client.check_outside_begin()?;
    one_of("a list mode", mode, &[gl::COMPILE, gl::COMPILE_AND_EXECUTE])?;
    if name == 0 {
        return refuse(gl::INVALID_VALUE, "no list can have the name 0");
    } else if client.lists.is_open() {
        return refuse(gl::INVALID_OPERATION, "glEndList has not been called");
    }
    let calls = Vec::new();
    client.lists.open = Some(Open { name, mode, calls });
    Ok(())
}

/// `glEndList`. Only now does the list replace an earlier one of its name.
pub fn close(client: &mut Client) -> Result {
    client.check_outside_begin()?;
    let Some(Open { name, calls, .. }) = client.lists.open.take() else {
        return refuse(gl::INVALID_OPERATION, "glNewList has not been called");
    };
    lock(&client.lists.shared).insert(name, calls.into());
    Ok(())
}

/// Adds a call to the open list. It is made now if no list is open, or the list's mode asks for that.
pub fn compile(client: &mut Client, name: &'static str, body: Box<Body>) -> Result {
    let Some(mut open) = client.lists.open.take() else {
        return body(client);
    };
    let result = match open.mode {
        gl::COMPILE => Ok(()),
        _ => body(client),
    };
    open.calls.push((name, body));
    client.lists.open = Some(open);
    result
}

/// `glCallList`. An error is that of the call in the list, and the later calls are still made.
pub fn execute(client: &mut Client, name: u32) -> Result {
    client.check_legacy()?;
    let list = lock(&client.lists.shared).get(&name).cloned();
    let Some(list) = list.filter(|_| client.lists.nesting < MAX_NESTING) else {
        return Ok(());
    };
    client.lists.nesting += 1;
    for (name, body) in list.iter() {
        body(client).unwrap_or_else(|error| client.fail(name, &error));
    }
    client.lists.nesting -= 1;
    Ok(())
}
