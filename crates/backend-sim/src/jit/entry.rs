//! The boundary between Rust and the generated code.
//!
//! The code is sound to run because of what it is made from. It reaches its frame, the invariants
//! and the wave's rows only at offsets that were fixed when it was generated, for which `run` checks
//! the sizes. It indexes other memory only after clamping to a length that comes from the same
//! bindings as the address.
#![allow(unsafe_code)]

use std::convert::identity;
use std::mem::{MaybeUninit, offset_of};

use memmap2::{Mmap, MmapMut};
use sim_runtime::{Bindings, Fault, LANES, Row, Wave, Workspace};
use smallvec::SmallVec;

use super::catalogue::{Addresses, Catalogue, slot_table};
use super::lower::{Assumption, Lowered};
use super::supply::{Region, Supply, Texels};
use super::vector::Width;
use super::x86::HostCode;
use crate::isa::Program;
use crate::units::{MAX_RESULT_ROWS, MAX_SOURCE_ROWS, Resources, Scratch, Unit};

/// What the generated functions return.
pub struct Status;

impl Status {
    pub const FINISHED: u32 = 0;
    pub const AT_BARRIER: u32 = 1;
    /// The step budget is spent. The index of the loop's last instruction is added to this.
    pub const FIRST_LOOP: u32 = 2;
}

/// The one argument of the generated functions. Bit 0 of its masks is the pass's first lane.
#[repr(C)]
pub struct Pass<'a> {
    pub frame: *mut u32,
    pub inputs: *const u32,
    pub outputs: *mut u32,
    pub invariants: *mut u32,
    pub addresses: *const *const u32,
    pub chosen: *const u32,
    pub active: u64,
    pub helpers: u64,
    pub discarded: u64,
    pub steps: u64,
    /// The address after the barrier at which it waits, or 0.
    pub resume: usize,
    pub run_unit: unsafe extern "sysv64" fn(&mut Pass, u32, u64),
    function: &'a Function,
    resources: &'a Resources<'a>,
    /// They are given if there is scratch memory to index.
    pub lane_numbers: MaybeUninit<Row>,
    /// They are given zeros if there is a unit to see them.
    rows: MaybeUninit<UnitRows>,
}

impl Pass<'_> {
    pub const ARGUMENTS: usize = offset_of!(Pass, rows) + offset_of!(UnitRows, arguments);
    pub const RESULTS: usize = offset_of!(Pass, rows) + offset_of!(UnitRows, results);
}

#[repr(C)]
struct UnitRows {
    arguments: [Row; MAX_SOURCE_ROWS],
    results: [Row; MAX_RESULT_ROWS],
}

/// # Safety
/// The pass's frame must be valid, with its scratch memory, and its rows initialized.
unsafe extern "sysv64" fn run_unit(pass: &mut Pass, unit: u32, executing: u64) {
    let function = pass.function;
    // SAFETY: the scratch memory follows the frame, and the waiting code holds no reference to it.
    let words = unsafe {
        std::slice::from_raw_parts_mut(pass.frame.add(function.frame_words), function.scratch_words)
    };
    let scratch = Scratch {
        words,
        lanes: function.width.lanes(),
    };
    // SAFETY: the caller has seen to it.
    let rows = unsafe { pass.rows.assume_init_mut() };
    function.units[unit as usize].execute(
        pass.resources,
        &rows.arguments,
        &mut rows.results,
        scratch,
        executing,
        pass.helpers,
    );
}

/// A program as code for the host.
pub struct Function {
    memory: Mmap,
    prologue: Option<u32>,
    body: u32,
    /// One call makes all the passes of a wave.
    repeats: bool,
    width: Width,
    /// The words of one pass's frame, and of the scratch memory after it.
    frame_words: usize,
    scratch_words: usize,
    invariant_rows: usize,
    units: Vec<Unit>,
    supplies: Vec<(u32, Supply)>,
    regions: Vec<Region>,
    has_tables: bool,
    assumptions: Vec<Assumption>,
    catalogues: Vec<Catalogue>,
}

/// A pass that waits at a barrier.
struct Waiting {
    wave: usize,
    first_lane: usize,
    steps: u64,
    resume: usize,
}

#[cold]
fn spent_budget(program: &Program, status: u32, bindings: &Bindings) -> Fault {
    Fault::StepBudget {
        position: program
            .code
            .get((status - Status::FIRST_LOOP) as usize)
            .position,
        budget: bindings.step_budget,
    }
}

impl Function {
    /// It fails if the host allows no executable memory.
    pub fn new(program: &Program, lowered: Lowered, host: &HostCode) -> std::io::Result<Self> {
        let mut memory = MmapMut::map_anon(host.bytes.len())?;
        memory.copy_from_slice(&host.bytes);
        let width = lowered.code.width;
        Ok(Self {
            memory: memory.make_exec()?,
            prologue: host.prologue,
            body: host.body,
            repeats: lowered.code.repeats,
            width,
            frame_words: host.frame_bytes / 4,
            scratch_words: program.scratch_words * width.lanes(),
            invariant_rows: (lowered.code.invariants as usize * width.vector).div_ceil(LANES),
            units: lowered.units,
            supplies: lowered.supplies,
            has_tables: !lowered.catalogues.is_empty()
                || (lowered.regions.iter()).any(|own| matches!(own, Region::Slots(_))),
            regions: lowered.regions,
            assumptions: lowered.assumptions,
            catalogues: lowered.catalogues,
        })
    }

    /// # Safety
    /// `offset` must be that of a function, and each pointer in `pass` valid for what that reaches.
    #[inline(always)]
    unsafe fn enter(&self, offset: u32, pass: &mut Pass) -> u32 {
        // SAFETY: the bytes there are a function of this type, for instructions that the host has.
        unsafe {
            let function: unsafe extern "sysv64" fn(&mut Pass) -> u32 =
                std::mem::transmute(self.memory.as_ptr().add(offset as usize));
            function(pass)
        }
    }

    /// Lists the textures that the code samples by itself, and tells whether all are as it assumes.
    #[inline(always)]
    fn find_textures<'a>(
        &self,
        resources: &Resources<'a>,
        textures: &mut SmallVec<[Texels<'a>; 8]>,
    ) -> bool {
        for &(binding, plan) in &self.assumptions {
            let (texels, found) = binding.find(resources).unzip();
            if found != plan {
                return false;
            }
            textures.extend(texels);
        }
        true
    }

    /// Makes the tables that some regions stand for, and tells whether the code has all their cases.
    #[inline(never)]
    fn fill_tables(
        &self,
        resources: &Resources,
        addresses: &mut Addresses,
        tables: &mut Vec<Vec<u32>>,
    ) -> bool {
        for catalogue in &self.catalogues {
            let Some(table) = catalogue.table(resources, addresses) else {
                return false;
            };
            tables.push(table.into_flattened());
        }
        for (index, &region) in self.regions.iter().enumerate() {
            addresses[index] = match region {
                Region::Table(number) => tables[number].as_ptr(),
                Region::Slots(space) => {
                    let table = slot_table(space, resources, addresses);
                    tables.push_mut(table.into_flattened()).as_ptr()
                }
                Region::Buffer(..) | Region::Level(..) | Region::Srgb => continue,
            };
        }
        true
    }

    /// Tells whether it has run, which it does if the textures are as the code assumes.
    /// `program` is the one that the function was made from.
    pub fn run(
        &self,
        program: &Program,
        waves: &mut [Wave],
        bindings: &Bindings,
        workspace: &mut Workspace,
    ) -> Result<bool, Fault> {
        let lanes = self.width.lanes();
        // Without barriers each pass ends before the next begins, so they share one frame.
        let frames = if program.has_barrier {
            waves.len().max(1) * (LANES / lanes)
        } else {
            1
        };
        let stride = (self.frame_words + self.scratch_words).next_multiple_of(16);
        let (rows, shared) = workspace.borrow(
            self.invariant_rows + (frames * stride).div_ceil(LANES),
            program.shared_bytes,
        );
        let words: &mut [u32] = zerocopy::transmute_mut!(rows);
        let (invariants, frames) = words.split_at_mut(self.invariant_rows * LANES);
        let resources = Resources {
            program,
            bindings,
            shared,
        };
        let mut textures = SmallVec::new();
        if !self.find_textures(&resources, &mut textures) {
            return Ok(false);
        }
        let eights = invariants.as_chunks_mut::<8>().0;
        for &(number, supply) in &self.supplies {
            let words = [supply.word(&resources, &textures); 8];
            match self.width.vector {
                8 => eights[number as usize] = words,
                _ => eights.as_chunks_mut().0[number as usize] = [words; 2],
            }
        }
        let (mut addresses, mut tables) = (Addresses::new(), Vec::new());
        for region in &self.regions {
            addresses.push(region.address(&resources, &textures));
        }
        if self.has_tables && !self.fill_tables(&resources, &mut addresses, &mut tables) {
            return Ok(false);
        }
        let mut pass = Pass {
            frame: frames.as_mut_ptr(),
            inputs: std::ptr::null(),
            outputs: std::ptr::null_mut(),
            invariants: invariants.as_mut_ptr(),
            addresses: addresses.as_ptr(),
            chosen: std::ptr::null(),
            active: 0,
            helpers: 0,
            discarded: 0,
            steps: 0,
            resume: 0,
            run_unit,
            function: self,
            resources: &resources,
            lane_numbers: MaybeUninit::uninit(),
            rows: MaybeUninit::uninit(),
        };
        if !self.units.is_empty() {
            pass.rows = MaybeUninit::zeroed();
        }
        if self.scratch_words > 0 {
            pass.lane_numbers
                .write(Row(std::array::from_fn(|lane| lane as u32)));
        }
        if let Some(prologue) = self.prologue {
            // SAFETY: the prologue reaches only the invariants, the addresses and the first frame.
            unsafe { self.enter(prologue, &mut pass) };
        }
        if self.repeats {
            pass.steps = bindings.step_budget;
            for wave in waves.iter_mut().filter(|wave| wave.active != 0) {
                program.check_rows(wave);
                (pass.inputs, pass.outputs) = (
                    wave.inputs.as_ptr().cast(),
                    wave.outputs.as_mut_ptr().cast(),
                );
                (pass.active, pass.helpers, pass.discarded) = (wave.active, wave.helpers, 0);
                // SAFETY: the frame has its full size, and `check_rows` has passed this wave.
                let status = unsafe { self.enter(self.body, &mut pass) };
                if status != Status::FINISHED {
                    return Err(spent_budget(program, status, bindings));
                } else if pass.discarded != 0 {
                    // Each pass has rotated them by its lanes.
                    let passed = (wave.active.ilog2() + 1).next_multiple_of(lanes as u32);
                    wave.helpers |= pass.discarded.rotate_left(passed);
                }
            }
            return Ok(true);
        }
        let mut advance = identity(
            #[inline(always)]
            |wave: &mut Wave, at: Waiting, waiting: &mut Vec<Waiting>| {
                let number = if program.has_barrier {
                    (at.wave * LANES + at.first_lane) >> lanes.ilog2()
                } else {
                    0
                };
                let frame = &mut frames[number * stride..][..stride];
                if at.resume == 0 && self.scratch_words > 0 {
                    frame[self.frame_words..].fill(0);
                }
                pass.frame = frame.as_mut_ptr();
                pass.inputs = wave
                    .inputs
                    .as_ptr()
                    .cast::<u32>()
                    .wrapping_add(at.first_lane);
                pass.outputs = wave
                    .outputs
                    .as_mut_ptr()
                    .cast::<u32>()
                    .wrapping_add(at.first_lane);
                (pass.active, pass.helpers) =
                    (wave.active >> at.first_lane, wave.helpers >> at.first_lane);
                (pass.discarded, pass.steps, pass.resume) = (0, at.steps, at.resume);
                // SAFETY: the frame has its full size, and `check_rows` has passed this wave.
                let status = unsafe { self.enter(self.body, &mut pass) };
                wave.helpers |= pass.discarded << at.first_lane;
                match status {
                    Status::FINISHED => {}
                    Status::AT_BARRIER => waiting.push(Waiting {
                        steps: pass.steps,
                        resume: pass.resume,
                        ..at
                    }),
                    _ => return Err(spent_budget(program, status, bindings)),
                }
                Ok(())
            },
        );
        let mut waiting = Vec::new();
        for (index, wave) in waves.iter_mut().enumerate() {
            program.check_rows(wave);
            let mut first_lane = 0;
            while first_lane < LANES {
                if wave.active >> first_lane << (LANES - lanes) != 0 {
                    advance(
                        wave,
                        Waiting {
                            wave: index,
                            first_lane,
                            steps: bindings.step_budget,
                            resume: 0,
                        },
                        &mut waiting,
                    )?;
                }
                first_lane += lanes;
            }
        }
        let mut resuming = Vec::new();
        while !waiting.is_empty() {
            std::mem::swap(&mut waiting, &mut resuming);
            for at in resuming.drain(..) {
                advance(&mut waves[at.wave], at, &mut waiting)?;
            }
        }
        Ok(true)
    }
}
