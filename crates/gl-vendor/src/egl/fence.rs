//! Fence syncs. Every GL call is complete when it returns, so each is signalled from the start.

use super::enums::*;
use super::{Handle, Result, act, answer, attributes, call, display, require};
use crate::client;
use crate::memory::{In, Out};

fn check(display: Handle, fence: Handle) -> Result {
    display::with(display, |display| {
        require(display.fences.contains(&fence), BAD_PARAMETER)
    })
}

pub extern "C" fn create(display: Handle, kind: i32, list: In<isize>) -> Handle {
    call(|| {
        display::with(display, |display| {
            require(kind == SYNC_FENCE, BAD_PARAMETER)?;
            require(attributes(list).next().is_none(), BAD_ATTRIBUTE)?;
            require(client::current().is_some(), BAD_MATCH)?;
            let handle = display::new_handle();
            display.fences.insert(handle);
            Ok(handle)
        })
    })
}

pub extern "C" fn destroy(display: Handle, fence: Handle) -> u32 {
    act(|| {
        display::with(display, |display| {
            require(display.fences.remove(&fence), BAD_PARAMETER)
        })
    })
}

pub extern "C" fn client_wait(display: Handle, fence: Handle, _flags: i32, _timeout: u64) -> i32 {
    call(|| check(display, fence).map(|()| CONDITION_SATISFIED))
}

pub extern "C" fn wait(display: Handle, fence: Handle, flags: i32) -> u32 {
    act(|| {
        check(display, fence)?;
        require(client::current().is_some(), BAD_MATCH)?;
        require(flags == 0, BAD_PARAMETER)
    })
}

pub extern "C" fn query(display: Handle, fence: Handle, name: i32, value: Out<isize>) -> u32 {
    act(|| {
        check(display, fence)?;
        let found = match name {
            SYNC_TYPE => SYNC_FENCE,
            SYNC_STATUS => SIGNALED,
            SYNC_CONDITION => SYNC_PRIOR_COMMANDS_COMPLETE,
            _ => return Err(BAD_ATTRIBUTE),
        };
        answer(value, found as isize)
    })
}
