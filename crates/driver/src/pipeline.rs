//! The order of the passes.

use nir_passes::*;

use crate::Error;
use crate::runner::Runner;

/// What runs until nothing changes any more.
static OPTIMIZE: &[&Pass] = &[
    &OPT_COPY_PROP,
    &OPT_REMOVE_PHIS,
    &OPT_CONSTANT_FOLDING,
    &OPT_DEAD_CF,
    &VARS_TO_SSA,
    &SCALARIZE,
    &OPT_CSE,
    &OPT_DCE,
];

static CLEAN_UP: &[&Pass] = &[&OPT_COPY_PROP, &OPT_CONSTANT_FOLDING, &OPT_CSE, &OPT_DCE];

/// Takes a linked shader to what the back end accepts.
pub fn run(runner: &mut Runner) -> Result<(), Error> {
    runner.once(&[
        &LOWER_RETURNS,
        &INLINE_FUNCTIONS,
        // It follows variables, so it must see them before they become values.
        &PROPAGATE_PRECISE,
        &LOWER_IO_TO_TEMPORARIES,
        &REGISTERS_TO_SSA,
        &VARS_TO_SSA,
        &LOWER_IO,
        &SCALARIZE,
        &LOWER_FDIV,
        &LOWER_FREXP,
    ])?;
    runner.repeat(OPTIMIZE)?;

    // Unrolling and folding have now made constants of all the indices that they can.
    runner.once(&[
        &LOWER_INDIRECT_DEREFS,
        &VARS_TO_SSA,
        &LOWER_SCRATCH,
        &SCALARIZE,
    ])?;
    runner.repeat(OPTIMIZE)?;

    // Only after CSE can `lower_flrp` see which flrps share operands.
    runner.once(&[&LOWER_FLRP, &SPLIT_FFMA])?;
    runner.repeat(OPTIMIZE)?;

    runner.once(&[&OPT_FUSE_FFMA])?;
    runner.once(CLEAN_UP)?;
    // No CSE may follow, as it would merge the copies again.
    runner.once(&[&OPT_REMATERIALIZE_COMPARES])
}
