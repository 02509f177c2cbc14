//! An image's texels, and the sampled textures that share them between draws.

use std::sync::{Arc, Mutex};

use sim_runtime::Image;

use crate::sampled::Lease;

/// A draw shares the images that it reads, and locks those that it writes.
pub(crate) type ImageCell = Arc<Mutex<Stored>>;

/// An image keeps so many leases, as it may be read with several samplers in turn.
const LEASES: usize = 4;

pub(crate) struct Stored {
    image: Arc<Image>,
    /// The latest last.
    leases: Vec<Arc<Lease>>,
}

impl Stored {
    pub fn new(image: Image) -> Self {
        Self {
            image: Arc::new(image),
            leases: Vec::new(),
        }
    }

    pub fn shared(&self) -> &Arc<Image> {
        &self.image
    }

    /// The texels as plain bytes, unless a running draw or dispatch uses them.
    #[inline]
    pub fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        if !self.leases.is_empty() {
            self.end_leases(0);
        }
        Arc::get_mut(&mut self.image).map(Image::bytes_mut)
    }

    /// Whether [`Self::bytes_mut`] has them.
    #[inline]
    pub fn is_free(&mut self) -> bool {
        if !self.leases.is_empty() {
            self.end_leases(0);
        }
        Arc::strong_count(&self.image) == 1
    }

    pub fn leases(&self) -> &[Arc<Lease>] {
        &self.leases
    }

    /// The lease ends when the image is written or destroyed.
    pub fn add_lease(&mut self, lease: Arc<Lease>) {
        self.end_leases(LEASES - 1);
        self.leases.push(lease);
    }

    /// Keeps only so many of the latest.
    fn end_leases(&mut self, kept: usize) {
        let older = ..self.leases.len().saturating_sub(kept);
        self.leases.drain(older).for_each(|lease| lease.end());
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        self.end_leases(0);
    }
}
