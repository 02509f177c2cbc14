//! Making contexts, and making them current.

use std::io::Write;
use std::sync::{Arc, Mutex, Once};

use gl_stack::{Api, Context, gl};

use super::{SharedDrawable, drawable};
use crate::boundary::lock;
use crate::client::{self, Client, SharedClient};

/// Tells `nirsim exec` that the program uses this driver.
fn log_first_context() {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| {
        if let Some(path) = std::env::var_os("NIRSIM_CONTEXT_LOG") {
            // The file is gone if this process has outlived `nirsim`.
            let file = std::fs::File::options().append(true).open(path);
            _ = file.and_then(|mut file| file.write_all(b"."));
        }
    });
}

/// The context that a client asks for. EGL and GLX number the bits of both masks alike.
#[derive(Clone, Copy)]
pub struct Request {
    pub is_es: bool,
    pub version: [i32; 2],
    pub profile: i32,
    pub flags: i32,
    /// `GL_RESET_NOTIFICATION_STRATEGY`.
    pub reset_strategy: u32,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            is_es: false,
            version: [1, 0],
            profile: Self::CORE,
            flags: 0,
            reset_strategy: gl::NO_RESET_NOTIFICATION,
        }
    }
}

impl Request {
    pub const CORE: i32 = 1;
    pub const COMPATIBILITY: i32 = 2;

    pub const DEBUG: i32 = 1;
    pub const FORWARD_COMPATIBLE: i32 = 2;
    /// No access outside a buffer does harm, so every context is robust.
    pub const ROBUST: i32 = 4;
    pub const FLAGS: i32 = Self::DEBUG | Self::FORWARD_COMPATIBLE | Self::ROBUST;

    /// The dialect that it asks for, unless there never was such a version.
    pub fn api(&self) -> Option<Api> {
        let is_forward = self.flags & Self::FORWARD_COMPATIBLE != 0;
        Some(match (self.is_es, self.version, self.profile) {
            (true, [2, 0] | [3, 0..=2], _) if !is_forward => Api::Es,
            (false, [3, 0..=1], _) if is_forward => Api::Core,
            (false, [1, 0..=5] | [2..=3, 0..=1], _) if !is_forward => Api::Compatibility,
            (false, [3, 2..=3] | [4, 0..=6], Self::CORE) => Api::Core,
            (false, [3, 2..=3] | [4, 0..=6], Self::COMPATIBILITY) => Api::Compatibility,
            _ => return None,
        })
    }

    /// `GL_CONTEXT_FLAGS`, unless a flag is unknown.
    fn context_flags(&self) -> Option<u32> {
        let known = [
            (Self::DEBUG, gl::CONTEXT_FLAG_DEBUG_BIT),
            (
                Self::FORWARD_COMPATIBLE,
                gl::CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT,
            ),
            (Self::ROBUST, gl::CONTEXT_FLAG_ROBUST_ACCESS_BIT),
        ];
        let set = known.iter().filter(|(bit, _)| self.flags & bit != 0);
        (self.flags & !Self::FLAGS == 0).then(|| set.map(|(_, flag)| flag).sum())
    }

    /// A new context, unless this driver has no such context or `partner` cannot share with it.
    pub fn create(
        &self,
        device: &gl_stack::Device,
        partner: Option<&SharedClient>,
    ) -> Option<SharedClient> {
        let (api, partner) = (self.api()?, partner.map(|partner| lock(partner)));
        let context = match &partner {
            Some(partner) if partner.reset_strategy != self.reset_strategy => return None,
            Some(partner) => partner.new_sharing(api),
            None => Context::new(device, api),
        };
        let ([major, minor], [own_major, own_minor]) = (self.version, context.version());
        if [major as u32, minor as u32] > [own_major, own_minor] {
            log::info!(target: "nirsim", "version {major}.{minor} is past {own_major}.{own_minor}");
            return None;
        }
        let mut client = Client::new(context, self.context_flags()?).ok()?;
        client.reset_strategy = self.reset_strategy;
        if let Some(partner) = &partner {
            client.debug.share_labels_of(&partner.debug);
            client.lists.share_with(&partner.lists);
        }
        log_first_context();
        Some(Arc::new(Mutex::new(client)))
    }
}

/// Whether no other thread has the context current. Only its display and that thread refer to it.
pub fn can_be_current(context: &SharedClient) -> bool {
    client::current().is_some_and(|own| Arc::ptr_eq(&own, context))
        || Arc::strong_count(context) == 1
}

/// Makes a context this thread's, with what it draws to and what it reads from.
pub fn make_current(context: &SharedClient, drawables: Option<[SharedDrawable; 2]>) {
    release();
    let mut client = lock(context);
    client.drawables = drawables;
    drawable::follow_windows(&mut client);
    client::replace_current(Some(context.clone()));
}

/// Leaves this thread without a context. That implies a flush.
pub fn release() {
    if let Some(context) = client::replace_current(None) {
        let mut client = lock(&context);
        drawable::flush(&client);
        client.drawables = None;
        client.set_surfaces(None, None);
    }
}
