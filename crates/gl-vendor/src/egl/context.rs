//! EGL's calls on contexts.

use std::sync::Arc;

use gl_stack::gl;

use super::config::Config;
use super::dispatch::EXPORTS;
use super::display::{self, Display};
use super::enums::*;
use super::{Handle, Result, act, answer, attributes, call, require};
use crate::boundary::lock;
use crate::client::{self, SharedClient};
use crate::memory::{In, Out};
use crate::winsys::{self, Request, SharedDrawable, release};

pub struct Context {
    pub client: SharedClient,
    config: Option<Config>,
    request: Request,
}

/// What the attributes of `eglCreateContext` ask for.
fn request(client_api: i32, list: In<i32>) -> Result<Request> {
    let mut request = Request {
        is_es: client_api == OPENGL_ES_API,
        ..Request::default()
    };
    for (name, value) in attributes(list) {
        let is_set = i32::from(value != 0);
        match name {
            CONTEXT_MAJOR_VERSION => request.version[0] = value,
            CONTEXT_MINOR_VERSION => request.version[1] = value,
            CONTEXT_OPENGL_PROFILE_MASK if !request.is_es => request.profile = value,
            CONTEXT_FLAGS_KHR => request.flags |= value,
            CONTEXT_OPENGL_DEBUG => request.flags |= Request::DEBUG * is_set,
            CONTEXT_OPENGL_FORWARD_COMPATIBLE => {
                request.flags |= Request::FORWARD_COMPATIBLE * is_set
            }
            CONTEXT_OPENGL_ROBUST_ACCESS | CONTEXT_OPENGL_ROBUST_ACCESS_EXT => {
                request.flags |= Request::ROBUST * is_set
            }
            CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY
            | CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT => {
                request.reset_strategy = match value {
                    NO_RESET_NOTIFICATION => gl::NO_RESET_NOTIFICATION,
                    LOSE_CONTEXT_ON_RESET => gl::LOSE_CONTEXT_ON_RESET,
                    _ => return Err(BAD_ATTRIBUTE),
                };
            }
            _ => return Err(BAD_ATTRIBUTE),
        }
    }
    Ok(request)
}

/// Whether no other thread has a surface current. Only its display and that thread refer to it.
fn is_free(drawable: &SharedDrawable) -> bool {
    let is_alone = Arc::strong_count(drawable) == 1;
    let own = client::current().and_then(|own| lock(&own).drawables.clone());
    is_alone || own.iter().flatten().any(|own| Arc::ptr_eq(own, drawable))
}

impl Display {
    pub fn context(&self, context: Handle) -> Result<&Context> {
        self.contexts.get(&context).ok_or(BAD_CONTEXT)
    }

    fn create_context(&mut self, config: Handle, share: Handle, list: In<i32>) -> Result<Handle> {
        let config = (config != 0).then(|| Config::new(config)).transpose()?;
        let client_api = (EXPORTS.wait().current_api)();
        require(matches!(client_api, OPENGL_API | OPENGL_ES_API), BAD_MATCH)?;
        let request = request(client_api, list)?;
        let partner = (share != 0).then(|| self.context(share)).transpose()?;
        let client = request.create(self.device, partner.map(|partner| &partner.client));
        let context = Context {
            client: client.ok_or(BAD_MATCH)?,
            config,
            request,
        };
        let handle = display::new_handle();
        self.contexts.insert(handle, context);
        Ok(handle)
    }

    fn make_current(&self, draw: Handle, read: Handle, context: Handle) -> Result {
        require((draw == 0) == (read == 0), BAD_MATCH)?;
        let drawables = match draw {
            0 => None,
            _ => Some([&self.surface(draw)?.drawable, &self.surface(read)?.drawable]),
        };
        let client = &self.context(context)?.client;
        let are_free = drawables.into_iter().flatten().all(is_free);
        require(are_free && winsys::can_be_current(client), BAD_ACCESS)?;
        winsys::make_current(client, drawables.map(|both| both.map(Arc::clone)));
        Ok(())
    }
}

pub extern "C" fn create(display: Handle, config: Handle, share: Handle, list: In<i32>) -> Handle {
    call(|| {
        display::with(display, |display| {
            display.create_context(config, share, list)
        })
    })
}

pub extern "C" fn destroy(display: Handle, context: Handle) -> u32 {
    let remove = |display: &mut Display| display.contexts.remove(&context).ok_or(BAD_CONTEXT);
    act(|| display::with(display, remove).map(drop))
}

/// A context can be released even after its display has been terminated.
pub extern "C" fn make_current(
    display: Handle,
    draw: Handle,
    read: Handle,
    context: Handle,
) -> u32 {
    act(|| match (draw, read, context) {
        (0, 0, 0) => display::check(display).map(|()| release()),
        (_, _, 0) => Err(BAD_MATCH),
        _ => display::with(display, |display| display.make_current(draw, read, context)),
    })
}

pub extern "C" fn release_thread() -> u32 {
    act(|| {
        release();
        Ok(())
    })
}

pub extern "C" fn wait() -> u32 {
    act(|| {
        if let Some(context) = client::current() {
            winsys::flush(&lock(&context));
        }
        Ok(())
    })
}

pub extern "C" fn query(display: Handle, context: Handle, name: i32, value: Out<i32>) -> u32 {
    let find = |display: &mut Display| {
        let context = display.context(context)?;
        let is_bound = lock(&context.client).drawables.is_some();
        Ok(match name {
            CONFIG_ID => context.config.map_or(0, Config::id),
            CONTEXT_CLIENT_TYPE if context.request.is_es => OPENGL_ES_API,
            CONTEXT_CLIENT_TYPE => OPENGL_API,
            CONTEXT_CLIENT_VERSION => context.request.version[0],
            RENDER_BUFFER if is_bound => BACK_BUFFER,
            RENDER_BUFFER => NONE,
            _ => return Err(BAD_ATTRIBUTE),
        })
    };
    act(|| answer(value, display::with(display, find)?))
}
