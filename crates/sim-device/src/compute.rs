//! Dispatches of a compute shader.

use nir_core::Stage;
use nir_link::{ComputeInterface, SystemValue};
use sim_runtime::{LANES, Row, Wave};

use crate::bindings::Held;
use crate::error::ensure;
use crate::threads::{Workers, prepare};
use crate::{Counts, Device, Dispatch, Result, limits};

/// About how many waves a thread takes at a time.
const WAVES_IN_A_PART: u64 = 64;

/// The x, y and z of the item with this number, where x runs fastest.
fn position(number: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    [
        number % width,
        number / width % height,
        number / width / height,
    ]
    .map(|at| at as u32)
}

struct Grid<'a> {
    interface: &'a ComputeInterface,
    groups: [u32; 3],
    /// The system values that the shader reads: each one's axis and word.
    inputs: Vec<(SystemValue, usize, usize)>,
    /// For each wave of a workgroup, its lanes' local x, y and z.
    local: Vec<[Row; 3]>,
}

impl Grid<'_> {
    /// Fills the waves of a workgroup. Only the `first` of a part needs what all groups share.
    fn fill(&self, waves: &mut [Wave], group: [u32; 3], first: bool) {
        let size = self.interface.workgroup_size;
        let invocations = size.iter().product::<u32>() as usize;
        for (number, (wave, local)) in waves.iter_mut().zip(&self.local).enumerate() {
            (wave.active, wave.helpers) = (
                u64::MAX >> (LANES - (invocations - number * LANES).min(LANES)),
                0,
            );
            for &(value, axis, word) in &self.inputs {
                let row = &mut wave.inputs[word];
                match value {
                    SystemValue::WorkGroupId => row.0.fill(group[axis]),
                    SystemValue::GlobalInvocationId => {
                        let start = group[axis] * size[axis];
                        row.0
                            .iter_mut()
                            .zip(&local[axis].0)
                            .for_each(|(global, local)| *global = start.wrapping_add(*local));
                    }
                    _ if !first => {}
                    SystemValue::NumWorkGroups => row.0.fill(self.groups[axis]),
                    SystemValue::WorkGroupSize => row.0.fill(size[axis]),
                    SystemValue::LocalInvocationId => *row = local[axis],
                    _ => row.0 = std::array::from_fn(|lane| (number * LANES + lane) as u32),
                }
            }
        }
    }
}

impl Dispatch {
    /// Its workgroups along each axis, which may lie in a buffer.
    pub fn resolved_groups(&self, device: &Device) -> Result<[u32; 3]> {
        match self.groups {
            Counts::Direct(groups) => Ok(groups),
            Counts::Indirect(span) => device.words(span),
        }
    }
}

pub(crate) fn execute(device: &Device, dispatch: &Dispatch, workers: &mut Workers) -> Result {
    let (groups, held) = (
        dispatch.resolved_groups(device)?,
        Held::new(device, &dispatch.program)?,
    );
    let (shader, interface) = held.stage(Stage::Compute, |own| own.compute.as_ref())?;
    let size = interface.workgroup_size;
    let waves = (size.iter().product::<u32>() as usize).div_ceil(LANES);
    let (count, limit) = (
        groups
            .into_iter()
            .map(u64::from)
            .fold(1, u64::saturating_mul),
        limits::MAX_DISPATCH_WAVES,
    );
    let total = count.saturating_mul(waves as u64);
    ensure!(
        total <= limit,
        Limit,
        "{count} workgroups are {total} waves of {LANES} invocations, past a dispatch's limit of {limit}"
    );
    let rows = |wave: usize| {
        std::array::from_fn(|axis| {
            Row(std::array::from_fn(|lane| {
                position((wave * LANES + lane) as u64, size)[axis]
            }))
        })
    };
    let components = |&(value, first): &(SystemValue, u16)| {
        let axes = if value == SystemValue::LocalInvocationIndex {
            1
        } else {
            3
        };
        let read = (0..axes).filter(move |axis| shader.reads_input(first + axis));
        read.map(move |axis| (value, axis.into(), (first + axis).into()))
    };
    let grid = Grid {
        interface,
        groups,
        inputs: interface
            .layout
            .system_values
            .iter()
            .flat_map(components)
            .collect(),
        local: (0..waves).map(rows).collect(),
    };
    let views = held.views();
    let bindings = views.bindings();
    let reversed = (shader.options().instrument.as_ref()).is_some_and(|instrument| {
        instrument.begin(driver::Launch::default());
        instrument.reverses_workgroups()
    });
    let step = (WAVES_IN_A_PART / waves as u64).min(count / 64).max(1);
    let work = total * LANES as u64 * (shader.stats().cycles + 8);
    workers.run_in_order(work, (0..count).step_by(step as usize), |worker, start| {
        prepare(&mut worker.waves, waves, &interface.layout);
        for number in start..count.min(start + step) {
            let group = if reversed { count - 1 - number } else { number };
            grid.fill(&mut worker.waves, position(group, groups), number == start);
            shader.run_waves(&mut worker.waves[..waves], &bindings, &mut worker.workspace)?;
        }
        Ok(0)
    })?;
    Ok(())
}
