//! The table of resources, and the handles that keep them alive.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use driver::Compiler;
use hashbrown::HashMap;

use crate::error::ensure;
use crate::texels::{ImageCell, Stored};
use crate::{
    BufferId, Command, Error, ImageId, ImageShape, ProgramId, ProgramSource, Resource, Result,
    Span, limits,
};

/// Locks a mutex. A panic in an earlier call must not make an object unusable.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sees all that happens on a device, one thing at a time. It may look at resources, but must
/// neither submit commands nor drop handles.
#[allow(unused_variables)]
pub trait Listener: Send + Sync {
    /// A program has been made.
    fn program_created(&self, device: &Device, program: ProgramId) {}

    /// A command is about to run. `given` is what the host hands in.
    fn before(&self, device: &Device, command: &Command, given: &[u8]) {}

    /// It has run, or was stopped by an error. `read` is what the host gets.
    fn after(&self, device: &Device, command: &Command, read: Result<&[u8]>) {}

    /// The program has asked for work that never became a command.
    fn refused(&self, reason: &str) {}

    /// The last handle of a resource is being dropped.
    fn destroyed(&self, device: &Device, resource: Resource) {}
}

enum Contents {
    Buffer(Arc<sim_runtime::Buffer>),
    Image(ImageCell, ImageShape),
    Program(Arc<driver::Program>, Option<Arc<ProgramSource>>),
}

#[derive(Default)]
struct Table {
    entries: HashMap<Resource, (Contents, String)>,
    last_id: u64,
}

struct Shared {
    compiler: Compiler,
    table: Mutex<Table>,
    listeners: Vec<Arc<dyn Listener>>,
    /// Held while listeners are at work, so that they see the commands of all queues in order.
    turn: Mutex<()>,
}

/// One simulated GPU. Cloning is cheap, and threads may share one.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

/// Removes a resource when the last handle is dropped.
struct Owner(Device, Resource);

impl Drop for Owner {
    fn drop(&mut self) {
        let Self(device, resource) = self;
        device.tell(|listener| listener.destroyed(device, *resource));
        lock(&device.0.table).entries.remove(resource);
    }
}

/// Keeps a buffer alive. The default has no bytes.
#[derive(Clone, Default)]
pub struct Buffer {
    id: BufferId,
    memory: Arc<sim_runtime::Buffer>,
    _owner: Option<Arc<Owner>>,
}

impl Buffer {
    /// Some of its bytes.
    pub fn span(&self, offset: usize, size: usize) -> Span {
        Span {
            buffer: self.id,
            offset,
            size,
        }
    }

    /// All its bytes.
    pub fn all(&self) -> Span {
        self.span(0, self.memory.len())
    }

    /// Its memory, which never moves. The host may write it only within a [`Command::Map`].
    pub fn memory(&self) -> &sim_runtime::Buffer {
        &self.memory
    }
}

/// Keeps an image alive.
#[derive(Clone)]
pub struct Image {
    id: ImageId,
    shape: ImageShape,
    _owner: Arc<Owner>,
}

impl Image {
    /// What commands call it.
    pub fn id(&self) -> ImageId {
        self.id
    }

    /// Its format, size and samples.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }

    /// Width, height and depth.
    pub fn size(&self) -> [u32; 3] {
        self.shape.size
    }
}

/// Keeps a program alive.
#[derive(Clone)]
pub struct Program {
    id: ProgramId,
    _owner: Arc<Owner>,
}

impl Program {
    /// What commands call it.
    pub fn id(&self) -> ProgramId {
        self.id
    }
}

fn check_allocation(what: &str, bytes: u64) -> Result {
    let limit = limits::MAX_ALLOCATION;
    ensure!(
        bytes <= limit,
        Limit,
        "{bytes} bytes are past {what}'s limit of {limit}"
    );
    Ok(())
}

pub(crate) fn missing(resource: Resource) -> Error {
    Error::Invalid(format!("{resource:?} does not exist"))
}

impl Device {
    /// A device that runs what a compiler makes.
    pub fn new(compiler: Compiler) -> Self {
        Self::with_listeners(compiler, Vec::new())
    }

    /// Likewise. With listeners, only one command runs at a time.
    pub fn with_listeners(compiler: Compiler, listeners: Vec<Arc<dyn Listener>>) -> Self {
        let mut table = Table::default();
        let empty = (Contents::Buffer(Arc::default()), String::new());
        (table.entries).insert(Resource::Buffer(BufferId::default()), empty);
        Self(Arc::new(Shared {
            compiler,
            table: Mutex::new(table),
            listeners,
            turn: Mutex::default(),
        }))
    }

    /// Its compiler, whose options have the GPU's profile.
    pub fn compiler(&self) -> &Compiler {
        &self.0.compiler
    }

    /// Waits until no other thread has the listeners' attention.
    pub(crate) fn listeners(&self) -> (&[Arc<dyn Listener>], Option<MutexGuard<'_, ()>>) {
        let listeners = &self.0.listeners;
        (
            listeners,
            (!listeners.is_empty()).then(|| lock(&self.0.turn)),
        )
    }

    /// Tells the listeners that the layer above has dropped some of the program's work.
    pub fn report_refusal(&self, reason: &str) {
        self.tell(|listener| listener.refused(reason));
    }

    fn tell(&self, tell: impl Fn(&dyn Listener)) {
        let (listeners, _turn) = self.listeners();
        listeners.iter().for_each(|listener| tell(&**listener));
    }

    fn new_id(&self) -> u64 {
        let mut table = lock(&self.0.table);
        table.last_id += 1;
        table.last_id
    }

    fn insert(&self, resource: Resource, contents: Contents, name: &str) -> Arc<Owner> {
        let entry = (contents, name.to_owned());
        lock(&self.0.table).entries.insert(resource, entry);
        Arc::new(Owner(self.clone(), resource))
    }

    /// A buffer of zeros. The name is for reports, as in `buffer 3`.
    pub fn create_buffer(&self, size: usize, name: &str) -> Result<Buffer> {
        self.restore_buffer(BufferId(self.new_id()), size, name)
    }

    /// An image of zero bytes.
    pub fn create_image(&self, shape: ImageShape, name: &str) -> Result<Image> {
        self.restore_image(ImageId(self.new_id()), shape, name)
    }

    /// A program of code that has been compiled already. Without a source it cannot be captured.
    pub fn create_program(
        &self,
        code: Arc<driver::Program>,
        source: Option<Arc<ProgramSource>>,
        name: &str,
    ) -> Program {
        self.restore_program(ProgramId(self.new_id()), code, source, name)
    }

    /// Like [`Self::create_buffer`], under the id that another device has given.
    pub fn restore_buffer(&self, id: BufferId, size: usize, name: &str) -> Result<Buffer> {
        check_allocation("a buffer", size as u64)?;
        let memory = Arc::new(sim_runtime::Buffer::zeroed(size)?);
        let owner = self.insert(Resource::Buffer(id), Contents::Buffer(memory.clone()), name);
        Ok(Buffer {
            id,
            memory,
            _owner: Some(owner),
        })
    }

    /// Like [`Self::create_image`], under the id that another device has given.
    pub fn restore_image(&self, id: ImageId, shape: ImageShape, name: &str) -> Result<Image> {
        let is_possible = (1..=16).contains(&shape.format.bytes) && matches!(shape.samples, 1 | 4);
        ensure!(is_possible, Invalid, "no image has {shape:?}");
        let bytes = shape.whole().count().saturating_mul(shape.texel_bytes());
        check_allocation("an image", bytes as u64)?;
        let image = sim_runtime::Image::multisampled(shape.format, shape.size, shape.samples)?;
        let contents = Contents::Image(Arc::new(Mutex::new(Stored::new(image))), shape);
        Ok(Image {
            id,
            shape,
            _owner: self.insert(Resource::Image(id), contents, name),
        })
    }

    /// Like [`Self::create_program`], under the id that another device has given.
    pub fn restore_program(
        &self,
        id: ProgramId,
        code: Arc<driver::Program>,
        source: Option<Arc<ProgramSource>>,
        name: &str,
    ) -> Program {
        let owner = self.insert(Resource::Program(id), Contents::Program(code, source), name);
        self.tell(|listener| listener.program_created(self, id));
        Program { id, _owner: owner }
    }

    /// What `pick` takes from a resource's contents.
    #[inline(always)]
    fn find<T>(&self, resource: Resource, pick: impl FnOnce(&Contents) -> Option<T>) -> Result<T> {
        let table = lock(&self.0.table);
        let found = table
            .entries
            .get(&resource)
            .and_then(|entry| pick(&entry.0));
        found.ok_or_else(|| missing(resource))
    }

    /// What reports call a resource.
    pub fn name(&self, resource: Resource) -> String {
        let table = lock(&self.0.table);
        (table.entries.get(&resource)).map_or_else(String::new, |entry| entry.1.clone())
    }

    pub(crate) fn rename(&self, resource: Resource, name: &str) {
        if let Some(entry) = lock(&self.0.table).entries.get_mut(&resource) {
            name.clone_into(&mut entry.1);
        }
    }

    /// A buffer's memory.
    pub fn buffer(&self, id: BufferId) -> Result<Arc<sim_runtime::Buffer>> {
        self.find(Resource::Buffer(id), |contents| match contents {
            Contents::Buffer(memory) => Some(memory.clone()),
            _ => None,
        })
    }

    /// The memory of a span's buffer, which must hold it.
    pub(crate) fn holding(&self, span: Span) -> Result<Arc<sim_runtime::Buffer>> {
        let memory = self.buffer(span.buffer)?;
        ensure!(
            span.range().end <= memory.len(),
            Invalid,
            "{span:?} does not fit in {} bytes",
            memory.len()
        );
        Ok(memory)
    }

    /// A copy of some bytes. No listener hears of it, so it is for tools and for validation.
    pub fn peek(&self, span: Span) -> Result<Vec<u8>> {
        let (memory, mut bytes) = (self.holding(span)?, crate::memory::zeroed(span.size)?);
        memory.all().read(span.offset, &mut bytes);
        Ok(bytes)
    }

    #[inline]
    pub(crate) fn image_cell(&self, id: ImageId) -> Result<(ImageCell, ImageShape)> {
        self.find(Resource::Image(id), |contents| match contents {
            Contents::Image(cell, shape) => Some((cell.clone(), *shape)),
            _ => None,
        })
    }

    /// An image's format, size and samples.
    pub fn shape(&self, id: ImageId) -> Result<ImageShape> {
        self.find(Resource::Image(id), |contents| match contents {
            Contents::Image(_, shape) => Some(*shape),
            _ => None,
        })
    }

    /// An image's texels. Drawing to it is slow while they are held.
    pub fn image(&self, id: ImageId) -> Result<Arc<sim_runtime::Image>> {
        Ok(lock(&self.image_cell(id)?.0).shared().clone())
    }

    /// A program's code.
    pub fn program(&self, id: ProgramId) -> Result<Arc<driver::Program>> {
        self.find(Resource::Program(id), |contents| match contents {
            Contents::Program(code, _) => Some(code.clone()),
            _ => None,
        })
    }

    /// What a program was made from, if that was given.
    pub fn source(&self, id: ProgramId) -> Option<Arc<ProgramSource>> {
        let found = self.find(Resource::Program(id), |contents| match contents {
            Contents::Program(_, source) => source.clone(),
            _ => None,
        });
        found.ok()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.0.compiler.options().profile.name)
    }
}
