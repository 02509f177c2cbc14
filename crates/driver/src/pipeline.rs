//! The order of the passes.

use nir_core::methods::Constants;
use nir_passes::*;

use crate::Error;
use crate::runner::Runner;

/// What runs on values until nothing changes any more.
static SIMPLIFY: &[&Pass] = &[
    &OPT_COPY_PROP,
    &OPT_REMOVE_PHIS,
    &OPT_CONSTANT_FOLDING,
    &OPT_DEAD_CF,
    &OPT_CSE,
    // The rules count uses, so dead ones must be gone.
    &OPT_DCE,
    &OPT_ALGEBRAIC,
    &OPT_UNDEF,
    &OPT_IF,
    &OPT_PEEPHOLE_SELECT,
    &OPT_PHI_PRECISION,
    &OPT_LOOP_UNROLL,
];

/// What joins in while there are variables, as unrolling and folding make constants of indices.
static SIMPLIFY_VARIABLES: &[&Pass] = &[
    &OPT_DEREF,
    &VARS_TO_SSA,
    &SPLIT_VARS,
    &OPT_COPY_PROP_VARS,
    &OPT_CONSTANT_TABLES,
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
        &REMOVE_DEAD_VARYINGS,
        &OPT_REVERSE_DOTS,
        &OPT_DCE,
        &SCALARIZE,
        &LOWER_FDIV,
        &LOWER_FREXP,
    ])?;
    let mut simplify = SIMPLIFY.to_vec();
    match runner.target().optimizer.constants {
        Constants::Device => {}
        // It unrolls no loop, so it finds no constants in one.
        Constants::Angle => {
            runner.repeat(&[&OPT_COPY_PROP, &OPT_CONSTANT_FOLDING, &OPT_LIBRARY_FOLDING])?
        }
        Constants::Mesa22 | Constants::Mesa26 => simplify.push(&OPT_LIBRARY_FOLDING),
    }
    runner.repeat(&[&simplify, SIMPLIFY_VARIABLES].concat())?;

    runner.once(&[
        &LOWER_INDIRECT_DEREFS,
        &VARS_TO_SSA,
        &LOWER_SCRATCH,
        &SCALARIZE,
        &OPT_IDIV_CONST,
        &OPT_FIND_FLRP,
    ])?;
    runner.repeat(&simplify)?;

    // Only after CSE can `lower_flrp` see which flrps share operands.
    runner.once(&[&LOWER_FLRP, &SPLIT_FFMA])?;
    runner.repeat(&simplify)?;

    runner.once(&[&OPT_FUSE_FFMA, &OPT_ALGEBRAIC_LATE])?;
    runner.once(CLEAN_UP)?;
    // No CSE may follow the last, as it would merge the copies again.
    runner.once(&[&OPT_LICM, &OPT_SINK, &OPT_REMATERIALIZE_COMPARES])
}
