//! Making contexts, and making them current.

use std::sync::{Arc, Mutex};

use gl_stack::{Api, gl};

use super::config::Config;
use super::dispatch::EXPORTS;
use super::display::{self, Display};
use super::enums::*;
use super::surface::Pbuffer;
use super::{Handle, Result, act, answer, attributes, call, require};
use crate::boundary::lock;
use crate::client::{self, Client, SharedClient};
use crate::memory::{In, Out};

pub struct Context {
    /// The only other reference is that of the thread that it is current to.
    pub client: SharedClient,
    config: Option<Config>,
    request: Request,
    has_surface: bool,
}

/// What the attributes of `eglCreateContext` ask for.
#[derive(Clone, Copy)]
struct Request {
    api: Api,
    version: [i32; 2],
    /// `GL_CONTEXT_FLAGS`.
    flags: u32,
    reset_strategy: u32,
}

impl Request {
    fn new(client_api: i32, list: In<i32>) -> Result<Self> {
        let (mut version, mut profile, mut flags) = ([1, 0], CONTEXT_OPENGL_CORE_PROFILE_BIT, 0);
        let (debug, forward) = (
            CONTEXT_OPENGL_DEBUG_BIT_KHR,
            CONTEXT_OPENGL_FORWARD_COMPATIBLE_BIT_KHR,
        );
        // No access outside a buffer does harm, so every context is robust.
        let (robust, mut reset_strategy) = (
            CONTEXT_OPENGL_ROBUST_ACCESS_BIT_KHR,
            gl::NO_RESET_NOTIFICATION,
        );
        for (name, value) in attributes(list) {
            match name {
                CONTEXT_MAJOR_VERSION => version[0] = value,
                CONTEXT_MINOR_VERSION => version[1] = value,
                CONTEXT_OPENGL_PROFILE_MASK if client_api == OPENGL_API => profile = value,
                CONTEXT_FLAGS_KHR => flags = value,
                CONTEXT_OPENGL_DEBUG => flags |= debug * i32::from(value != 0),
                CONTEXT_OPENGL_FORWARD_COMPATIBLE => flags |= forward * i32::from(value != 0),
                CONTEXT_OPENGL_ROBUST_ACCESS => flags |= robust * i32::from(value != 0),
                CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY => {
                    reset_strategy = match value {
                        NO_RESET_NOTIFICATION => gl::NO_RESET_NOTIFICATION,
                        LOSE_CONTEXT_ON_RESET => gl::LOSE_CONTEXT_ON_RESET,
                        _ => return Err(BAD_ATTRIBUTE),
                    };
                }
                _ => return Err(BAD_ATTRIBUTE),
            }
        }
        require(flags & !(debug | forward | robust) == 0, BAD_MATCH)?;
        let api = match (client_api, version, profile) {
            (OPENGL_ES_API, [2, 0] | [3, 0..=2], _) if flags & forward == 0 => Api::Es,
            (OPENGL_API, [3, 0..=1], _) if flags & forward != 0 => Api::Core,
            (OPENGL_API, [1, 0..=5] | [2..=3, 0..=1], _) if flags & forward == 0 => {
                Api::Compatibility
            }
            (OPENGL_API, [3, 2..=3] | [4, 0..=6], CONTEXT_OPENGL_CORE_PROFILE_BIT) => Api::Core,
            (OPENGL_API, [3, 2..=3] | [4, 0..=6], CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT) => {
                Api::Compatibility
            }
            _ => return Err(BAD_MATCH),
        };
        let flags = (gl::CONTEXT_FLAG_DEBUG_BIT * u32::from(flags & debug != 0))
            | (gl::CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT * u32::from(flags & forward != 0))
            | (gl::CONTEXT_FLAG_ROBUST_ACCESS_BIT * u32::from(flags & robust != 0));
        Ok(Self {
            api,
            version,
            flags,
            reset_strategy,
        })
    }
}

impl Display {
    pub fn context(&mut self, context: Handle) -> Result<&mut Context> {
        self.contexts.get_mut(&context).ok_or(BAD_CONTEXT)
    }

    fn create_context(&mut self, config: Handle, share: Handle, list: In<i32>) -> Result<Handle> {
        let config = (config != 0).then(|| Config::new(config)).transpose()?;
        let client_api = (EXPORTS.wait().current_api)();
        let request = Request::new(client_api, list)?;
        let context = match share {
            0 => gl_stack::Context::new(self.compiler.clone(), request.api),
            _ => lock(&self.context(share)?.client).new_sharing(request.api),
        };
        let ([major, minor], [own_major, own_minor]) = (request.version, context.version());
        if [major as u32, minor as u32] > [own_major, own_minor] {
            log::info!(target: "nirsim", "version {major}.{minor} is past {own_major}.{own_minor}");
            return Err(BAD_MATCH);
        }
        let mut client = Client::new(context, request.flags).or(Err(BAD_ALLOC))?;
        client.reset_strategy = request.reset_strategy;
        if share != 0 {
            let partner = lock(&self.context(share)?.client);
            require(partner.reset_strategy == request.reset_strategy, BAD_MATCH)?;
            client.debug.share_labels_of(&partner.debug);
        }
        let context = Context {
            client: Arc::new(Mutex::new(client)),
            config,
            request,
            has_surface: false,
        };
        let handle = display::new_handle();
        self.contexts.insert(handle, context);
        Ok(handle)
    }

    fn make_current(&mut self, draw: Handle, read: Handle, context: Handle) -> Result {
        require((draw == 0) == (read == 0), BAD_MATCH)?;
        let own_lease = client::current().map(|own| Arc::downgrade(&lock(&own).surface_lease));
        let images = |handle| {
            if handle == 0 {
                return Ok(None);
            }
            let Pbuffer { images, lease, .. } = self.surface(handle)?;
            let is_free = lease.strong_count() == 0
                || own_lease.as_ref().is_some_and(|own| own.ptr_eq(lease));
            require(is_free, BAD_ACCESS).map(|()| Some(images.clone()))
        };
        let handles = [draw, read];
        let (draw, read) = (images(draw)?, images(read)?);
        let context = self.context(context)?;
        let is_ours = client::current().is_some_and(|own| Arc::ptr_eq(&own, &context.client));
        require(
            is_ours || Arc::strong_count(&context.client) == 1,
            BAD_ACCESS,
        )?;
        release();
        context.has_surface = draw.is_some();
        lock(&context.client).set_surfaces(draw.as_ref(), read.as_ref());
        client::replace_current(Some(context.client.clone()));
        let lease = Arc::downgrade(&lock(&context.client).surface_lease);
        for handle in handles {
            self.surfaces
                .entry(handle)
                .and_modify(|surface| surface.lease = lease.clone());
        }
        Ok(())
    }
}

fn release() {
    if let Some(client) = client::replace_current(None) {
        let mut client = lock(&client);
        client.set_surfaces(None, None);
        client.surface_lease = Arc::default();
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

/// Every GL call is complete when it returns.
pub extern "C" fn wait() -> u32 {
    act(|| Ok(()))
}

pub extern "C" fn query(display: Handle, context: Handle, name: i32, value: Out<i32>) -> u32 {
    let find = |display: &mut Display| {
        let context = display.context(context)?;
        let is_bound = context.has_surface && Arc::strong_count(&context.client) > 1;
        Ok(match name {
            CONFIG_ID => context.config.map_or(0, Config::id),
            CONTEXT_CLIENT_TYPE if context.request.api == Api::Es => OPENGL_ES_API,
            CONTEXT_CLIENT_TYPE => OPENGL_API,
            CONTEXT_CLIENT_VERSION => context.request.version[0],
            RENDER_BUFFER if is_bound => BACK_BUFFER,
            RENDER_BUFFER => NONE,
            _ => return Err(BAD_ATTRIBUTE),
        })
    };
    act(|| answer(value, display::with(display, find)?))
}
