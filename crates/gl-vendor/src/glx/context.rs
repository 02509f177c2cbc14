//! GLX's calls on contexts.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use gl_stack::{KeptPixels, gl};
use x11_dl::xlib::XVisualInfo;

use super::config::Config;
use super::enums::*;
use super::{Error, Handle, Opcode, Result, answer, attributes, call, drawable, require};
use crate::boundary::{guard, lock};
use crate::client::{self, Client, SharedClient};
use crate::lists;
use crate::memory::{In, Out};
use crate::winsys::x11::{Connection, Id, NativeDisplay};
use crate::winsys::{self, Request};

struct Context {
    client: SharedClient,
    config: Config,
}

static CONTEXTS: Mutex<BTreeMap<Handle, Context>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// What this thread's context was made current through. Like that, it has no destructor.
    static CURRENT: RefCell<ManuallyDrop<Option<(Connection, Config)>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
}

fn current() -> Option<(Connection, Config)> {
    CURRENT.with_borrow(|current| Option::clone(current))
}

fn handle_of(client: &SharedClient) -> Handle {
    Arc::as_ptr(client).addr()
}

/// Runs `work` on a context. One that was destroyed lives on while it is current.
fn with<R>(handle: Handle, work: impl FnOnce(&Context) -> Result<R>) -> Result<R> {
    if let Some(context) = lock(&CONTEXTS).get(&handle) {
        return work(context);
    }
    let client = client::current().filter(|own| handle_of(own) == handle);
    let (client, (_, config)) = client.zip(current()).ok_or(Error::Context)?;
    work(&Context { client, config })
}

fn request(list: In<i32>) -> Result<Request> {
    let mut request = Request::default();
    for (name, value) in attributes(list) {
        match name {
            CONTEXT_MAJOR_VERSION_ARB => request.version[0] = value,
            CONTEXT_MINOR_VERSION_ARB => request.version[1] = value,
            CONTEXT_FLAGS_ARB if value & !Request::FLAGS == 0 => request.flags = value,
            CONTEXT_PROFILE_MASK_ARB => request.profile = value,
            CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB => {
                request.reset_strategy = match value {
                    NO_RESET_NOTIFICATION_ARB => gl::NO_RESET_NOTIFICATION,
                    LOSE_CONTEXT_ON_RESET_ARB => gl::LOSE_CONTEXT_ON_RESET,
                    _ => return Err(Error::Value),
                }
            }
            RENDER_TYPE if value == COLOR_INDEX_TYPE => return Err(Error::Match),
            RENDER_TYPE => require(value == RGBA_TYPE, Error::Value)?,
            // The configuration has a screen already.
            SCREEN => {}
            _ => return Err(Error::Value),
        }
    }
    request.is_es = request.profile == CONTEXT_ES_PROFILE_BIT_EXT;
    let is_desktop = matches!(request.profile, Request::CORE | Request::COMPATIBILITY);
    require(
        is_desktop || (request.is_es && request.api().is_some()),
        Error::Profile,
    )
    .map(|()| request)
}

fn create(config: Config, share: Handle, request: Request) -> Result<Handle> {
    let device = winsys::device().ok_or(Error::Alloc)?;
    let create = |partner: Option<&_>| request.create(device, partner).ok_or(Error::Match);
    let client = match share {
        0 => create(None)?,
        _ => with(share, |partner| create(Some(&partner.client)))?,
    };
    let handle = handle_of(&client);
    lock(&CONTEXTS).insert(handle, Context { client, config });
    Ok(handle)
}

pub extern "C" fn create_for_visual(
    display: NativeDisplay,
    visual: In<XVisualInfo>,
    share: Handle,
    _direct: i32,
) -> Handle {
    call(display, Opcode::CreateContext, |connection| {
        let config = Config::of_visual(connection, visual).ok_or(Error::Value)?;
        create(config, share, Request::default())
    })
}

pub extern "C" fn create_for_config(
    display: NativeDisplay,
    config: Handle,
    render_type: i32,
    share: Handle,
    _direct: i32,
) -> Handle {
    call(display, Opcode::CreateNewContext, |_| {
        require(render_type == RGBA_TYPE, Error::Value)?;
        create(Config::new(config)?, share, Request::default())
    })
}

pub extern "C" fn create_with_attributes(
    display: NativeDisplay,
    config: Handle,
    share: Handle,
    _direct: i32,
    list: In<i32>,
) -> Handle {
    call(display, Opcode::CreateContextAttribs, |_| {
        create(Config::new(config)?, share, request(list)?)
    })
}

pub extern "C" fn destroy(display: NativeDisplay, context: Handle) {
    // libglvnd has checked the handle. It passes null after a context could not be made.
    call(display, Opcode::DestroyContext, |_| {
        lock(&CONTEXTS).remove(&context);
        Ok(())
    })
}

pub extern "C" fn make_current_for_two(
    display: NativeDisplay,
    draw: Id,
    read: Id,
    context: Handle,
) -> i32 {
    // libglvnd releases a context even after its display has been closed.
    if context == 0 {
        CURRENT.with_borrow_mut(|current| **current = None);
        return guard(winsys::release).is_some().into();
    }
    call(display, Opcode::MakeCurrent, |connection| {
        require((draw == 0) == (read == 0), Error::Match)?;
        with(context, |&Context { ref client, config }| {
            require(winsys::can_be_current(client), Error::Access)?;
            let find = |id| drawable::find_or_adopt(connection, id, config);
            let drawables = match draw {
                0 => None,
                _ => Some([find(draw)?, find(read)?]),
            };
            winsys::make_current(client, drawables);
            CURRENT.with_borrow_mut(|current| **current = Some((connection.clone(), config)));
            Ok(1)
        })
    })
}

pub extern "C" fn make_current(display: NativeDisplay, drawable: Id, context: Handle) -> i32 {
    make_current_for_two(display, drawable, drawable, context)
}

pub extern "C" fn query(
    display: NativeDisplay,
    context: Handle,
    name: i32,
    value: Out<i32>,
) -> i32 {
    call(display, Opcode::QueryContext, |_| {
        let config = with(context, |context| Ok(context.config))?;
        let found = match name {
            FBCONFIG_ID => Some(config.id()),
            RENDER_TYPE => Some(RGBA_TYPE),
            SCREEN => Some(config.screen),
            _ => None,
        };
        Ok(answer(value, found))
    })
}

pub extern "C" fn is_direct(_: NativeDisplay, _: Handle) -> i32 {
    1
}

pub extern "C" fn copy(display: NativeDisplay, from: Handle, to: Handle, groups: Id) {
    call(display, Opcode::CopyContext, |_| {
        let client = |handle| with(handle, |own| Ok(own.client.clone()));
        let (from, to) = (client(from)?, client(to)?);
        let saved = lock(&from).save_attributes(groups as u32);
        lock(&to).adopt_attributes(saved).map_err(|_| Error::Match)
    })
}

/// Makes a display list that draws each character.
pub extern "C" fn use_font(font: Id, first: i32, count: i32, first_list: i32) {
    let Some((connection, _)) = current() else {
        return;
    };
    client::call("glXUseXFont", &mut |client| {
        for index in 0..count {
            let glyph = connection.glyph(font, first.wrapping_add(index) as u16);
            let Some(glyph) = glyph else {
                return client::refuse(gl::INVALID_VALUE, format!("{font:#x} is not a font"));
            };
            let (bits, places) = (
                KeptPixels::tight(glyph.bits),
                [glyph.origin, [glyph.advance, 0.0]],
            );
            let draw = move |client: &mut Client| {
                bits.unpacking(client, |own| {
                    own.bitmap(glyph.size, places, &In::of_copy(bits.bytes()))
                })
            };
            lists::open(client, first_list.wrapping_add(index) as u32, gl::COMPILE)?;
            lists::compile(client, "glBitmap", Box::new(draw))?;
            lists::close(client)?;
        }
        Ok(())
    });
}

pub extern "C" fn wait_for_gl() {
    client::call("glXWaitGL", &mut |client| {
        winsys::flush(client);
        Ok(())
    });
}

pub extern "C" fn wait_for_x() {
    if let Some((connection, _)) = current() {
        connection.sync();
    }
    client::call("glXWaitX", &mut |client| {
        winsys::follow_windows(client);
        Ok(())
    });
}
