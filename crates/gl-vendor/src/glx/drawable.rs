//! GLX's calls on windows, pixmaps and pbuffers.

use std::sync::Mutex;

use x11_dl::xlib::XVisualInfo;

use super::config::Config;
use super::enums::*;
use super::{Error, Handle, Opcode, Result, attributes, call, require};
use crate::boundary::lock;
use crate::client;
use crate::memory::{In, Out};
use crate::winsys::x11::{Connection, Id, NativeDisplay, Window};
use crate::winsys::{self, Drawable, MAX_SIZE, SharedDrawable};

const MAX_SWAP_INTERVAL: i32 = 1000;

/// A `GLXWindow` or `GLXPixmap` has the id of its X drawable, so a client may use either.
struct Entry {
    connection: Connection,
    id: Id,
    config: Config,
    drawable: SharedDrawable,
    /// No event is ever sent, as the contents of a drawable are never lost.
    event_mask: Id,
}

static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

impl Entry {
    /// Each connection has its own images for a window. A pbuffer belongs to the whole server.
    fn is(&self, connection: &Connection, id: Id) -> bool {
        let is_shared =
            || lock(&self.drawable).window.is_none() && self.connection.has_server_of(connection);
        self.id == id && (self.connection == *connection || is_shared())
    }
}

fn with<R>(connection: &Connection, id: Id, work: impl FnOnce(&mut Entry) -> R) -> Option<R> {
    let mut entries = lock(&ENTRIES);
    let entry = entries.iter_mut().find(|entry| entry.is(connection, id));
    entry.map(work)
}

fn find(connection: &Connection, id: Id) -> Option<SharedDrawable> {
    with(connection, id, |entry| entry.drawable.clone())
}

fn add(connection: &Connection, id: Id, config: Config, drawable: SharedDrawable) {
    let mut entries = lock(&ENTRIES);
    // A client does not tell GLX when it destroys a plain X window, so this is where we notice.
    entries.retain(|entry| match &lock(&entry.drawable).window {
        Some(window) if entry.connection == *connection => {
            entry.id != id && (window.is_pixmap || window.size().is_some())
        }
        _ => entry.connection.is_open(),
    });
    entries.push(Entry {
        connection: connection.clone(),
        id,
        config,
        drawable,
        event_mask: 0,
    });
}

fn adopt(connection: &Connection, id: Id, config: Config, absent: Error) -> Result<SharedDrawable> {
    let window = Window::find(connection, id).ok_or(absent)?;
    let drawable = Drawable::for_window(config.format(), window).ok_or(Error::Alloc)?;
    add(connection, id, config, drawable.clone());
    Ok(drawable)
}

/// A plain X window gets the configuration of the first context that draws to it.
pub fn find_or_adopt(connection: &Connection, id: Id, config: Config) -> Result<SharedDrawable> {
    find(connection, id).map_or_else(|| adopt(connection, id, config, Error::Drawable), Ok)
}

/// For a call that has nothing to do for a window that no context has drawn to yet.
fn plain_window(connection: &Connection, id: Id) -> Result<Window> {
    Window::find(connection, id).ok_or(Error::Drawable)
}

pub extern "C" fn create_window(display: NativeDisplay, config: Handle, id: Id, _: In<i32>) -> Id {
    call(display, Opcode::CreateWindow, |connection| {
        adopt(connection, id, Config::new(config)?, Error::Window).map(|_| id)
    })
}

pub extern "C" fn create_pbuffer(display: NativeDisplay, config: Handle, list: In<i32>) -> Id {
    call(display, Opcode::CreatePbuffer, |connection| {
        let (config, mut size, mut largest) = (Config::new(config)?, [0; 2], false);
        for (name, value) in attributes(list) {
            match name {
                PBUFFER_WIDTH => size[0] = value,
                PBUFFER_HEIGHT => size[1] = value,
                LARGEST_PBUFFER => largest = value != 0,
                // The contents are always preserved.
                PRESERVED_CONTENTS => {}
                _ => return Err(Error::Value),
            }
        }
        require(size[0].min(size[1]) >= 0, Error::Value)?;
        require(largest || size[0].max(size[1]) <= MAX_SIZE, Error::Alloc)?;
        let size = size.map(|side| side.min(MAX_SIZE));
        let drawable = Drawable::pbuffer(config.format(), size).ok_or(Error::Alloc)?;
        let id = connection.new_id().ok_or(Error::Alloc)?;
        add(connection, id, config, drawable);
        Ok(id)
    })
}

/// A context that draws to it keeps its images.
fn remove(connection: &Connection, id: Id, is_window: bool) -> Option<()> {
    let is_it = |entry: &Entry| {
        entry.is(connection, id) && lock(&entry.drawable).window.is_some() == is_window
    };
    let mut entries = lock(&ENTRIES);
    let position = entries.iter().position(is_it)?;
    entries.swap_remove(position);
    Some(())
}

pub extern "C" fn destroy_window(display: NativeDisplay, id: Id) {
    call(display, Opcode::DestroyWindow, |connection| {
        // It has no entry any more if the X window was destroyed first.
        remove(connection, id, true);
        require(find(connection, id).is_none(), Error::GlxWindow)
    })
}

pub extern "C" fn destroy_pbuffer(display: NativeDisplay, id: Id) {
    call(display, Opcode::DestroyPbuffer, |connection| {
        remove(connection, id, false).ok_or(Error::Pbuffer)?;
        connection.free_id(id);
        Ok(())
    })
}

fn is_pixmap(drawable: &SharedDrawable) -> bool {
    (lock(drawable).window.as_ref()).is_some_and(|own| own.is_pixmap)
}

fn adopt_pixmap(connection: &Connection, id: Id, config: Config) -> Result<Id> {
    let visual = config.visual(&connection.visuals(config.screen));
    let pixmap = visual.and_then(|visual| Window::pixmap(connection, id, &visual));
    let drawable = Drawable::for_window(config.format(), pixmap.ok_or(Error::Match)?);
    add(connection, id, config, drawable.ok_or(Error::Alloc)?);
    Ok(id)
}

pub extern "C" fn create_pixmap(display: NativeDisplay, config: Handle, id: Id, _: In<i32>) -> Id {
    call(display, Opcode::CreatePixmap, |connection| {
        adopt_pixmap(connection, id, Config::new(config)?)
    })
}

pub extern "C" fn create_visual_pixmap(
    display: NativeDisplay,
    visual: In<XVisualInfo>,
    id: Id,
) -> Id {
    call(display, Opcode::CreatePixmap, |connection| {
        let config = Config::of_visual(connection, visual).ok_or(Error::Value)?;
        adopt_pixmap(connection, id, config)
    })
}

pub extern "C" fn destroy_pixmap(display: NativeDisplay, id: Id) {
    call(display, Opcode::DestroyPixmap, |connection| {
        let pixmap = find(connection, id).filter(is_pixmap);
        (pixmap.and_then(|_| remove(connection, id, true))).ok_or(Error::Pixmap)
    })
}

pub extern "C" fn swap(display: NativeDisplay, id: Id) {
    call(display, Opcode::SwapBuffers, |connection| {
        match find(connection, id) {
            Some(drawable) if is_pixmap(&drawable) => Ok(()),
            Some(drawable) => require(winsys::swap(&drawable), Error::Drawable),
            None => plain_window(connection, id).map(drop),
        }
    })
}

pub extern "C" fn query(display: NativeDisplay, id: Id, name: i32, value: Out<i32>) {
    call(display, Opcode::GetDrawableAttributes, |connection| {
        let known = with(connection, id, |entry| {
            let drawable = lock(&entry.drawable);
            (drawable.size(), drawable.swap_interval, entry.config.id())
        });
        let plain = || Some((Window::find(connection, id)?.size()?, 1, 0));
        let ([width, height], interval, config) = known.or_else(plain).ok_or(Error::Drawable)?;
        value.store(match name {
            WIDTH => width,
            HEIGHT => height,
            FBCONFIG_ID => config,
            PRESERVED_CONTENTS => 1,
            SWAP_INTERVAL_EXT => interval,
            MAX_SWAP_INTERVAL_EXT => MAX_SWAP_INTERVAL,
            // GLX names no error for an unknown attribute.
            _ => 0,
        });
        Ok(())
    })
}

pub extern "C" fn select_events(display: NativeDisplay, id: Id, mask: Id) {
    call(display, Opcode::ChangeDrawableAttributes, |connection| {
        with(connection, id, |entry| entry.event_mask = mask).ok_or(Error::Drawable)
    })
}

pub extern "C" fn selected_events(display: NativeDisplay, id: Id, mask: Out<Id>) {
    call(display, Opcode::GetDrawableAttributes, |connection| {
        with(connection, id, |entry| mask.store(entry.event_mask)).ok_or(Error::Drawable)
    })
}

pub extern "C" fn set_swap_interval(display: NativeDisplay, id: Id, interval: i32) {
    call(display, Opcode::VendorPrivate, |connection| {
        require(interval >= 0, Error::Value)?;
        match find(connection, id) {
            Some(drawable) => lock(&drawable).swap_interval = interval.min(MAX_SWAP_INTERVAL),
            None => drop(plain_window(connection, id)?),
        }
        Ok(())
    })
}

fn current() -> Option<SharedDrawable> {
    let context = client::current()?;
    let [draw, _] = lock(&context).drawables.clone()?;
    Some(draw)
}

pub extern "C" fn set_current_interval<const LEAST: i32>(interval: i32) -> i32 {
    match current() {
        None => BAD_CONTEXT,
        Some(_) if interval < LEAST => BAD_VALUE,
        Some(drawable) => {
            lock(&drawable).swap_interval = interval.min(MAX_SWAP_INTERVAL);
            0
        }
    }
}

pub extern "C" fn current_interval() -> i32 {
    current().map_or(0, |drawable| lock(&drawable).swap_interval)
}
