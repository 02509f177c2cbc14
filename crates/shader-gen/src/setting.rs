//! All that a seed decides beside the program.

use driver::{Options, PASSES, Pass, Profile};
use nir_passes::{
    INLINE_FUNCTIONS, LOWER_FDIV, LOWER_FLRP, LOWER_FREXP, LOWER_RETURNS, PROPAGATE_PRECISE,
    SCALARIZE, SPLIT_FFMA,
};
use sim_runtime::{Bindings, Buffer, Executable, Fault, LANES, Row, Wave, Workspace, lanes};

use crate::dice::Dice;

/// A program has no more input words than this, and no more output words.
pub(crate) const WORDS: u16 = 16;
/// The input word that holds each lane's number.
pub(crate) const LANE_WORD: u16 = 0;
/// The words of the storage buffer that each lane has to itself.
pub(crate) const STORAGE_WORDS: u32 = 4;
/// The words after those, which all lanes share.
pub(crate) const COMMON_WORDS: std::ops::Range<u32> =
    LANES as u32 * STORAGE_WORDS..LANES as u32 * STORAGE_WORDS + 4;
/// Each program runs at these subgroup sizes.
pub(crate) const SUBGROUP_SIZES: [u8; 3] = [4, 32, 64];
/// Far more than any generated program needs.
const STEP_BUDGET: u64 = 1 << 18;

pub(crate) struct Setting {
    pub options: Options,
    /// These run before the usual pipeline.
    pub shuffled: Vec<&'static Pass>,
    wave: Wave,
    uniforms: Buffer,
    storage: Vec<u32>,
}

/// Each word that a run has left, with a name for it.
pub(crate) type Outcome = Vec<((&'static str, usize, usize), u32)>;

impl Setting {
    pub fn new(seed: u64, subgroup_size: u8) -> Self {
        let mut dice = Dice::new(!seed);
        let mut options = Options::default();
        (options.validate, options.jobs, options.profile) =
            (true, 1, dice.pick(&Profile::builtins()));
        if dice.one_in(4) {
            (options.profile.registers, options.profile.flags) = (
                Profile::MIN_REGISTERS + dice.below(8) as u32,
                1 + dice.below(2) as u32,
            );
        }
        options.profile.target.subgroup_size = subgroup_size;
        let mut movable: Vec<_> = PASSES
            .iter()
            .copied()
            .filter(|pass| pass.is_optional)
            .collect();
        if dice.one_in(4) {
            options
                .skip
                .extend(movable.iter().filter(|_| dice.one_in(4)));
        }
        movable.extend([
            &SCALARIZE,
            &LOWER_FLRP,
            &LOWER_FREXP,
            &LOWER_FDIV,
            &SPLIT_FFMA,
        ]);
        let mut shuffled = Vec::new();
        if dice.one_in(2) {
            // Until these have run, no float operation is known to be exact.
            shuffled.extend([&LOWER_RETURNS, &INLINE_FUNCTIONS, &PROPAGATE_PRECISE]);
            shuffled.extend((0..dice.below(40)).map(|_| dice.pick(&movable)));
        }
        let mut row = |word| match word {
            LANE_WORD => Row(std::array::from_fn(|lane| lane as u32)),
            _ if dice.one_in(6) => Row([dice.word(); LANES]),
            _ => Row(std::array::from_fn(|_| dice.word())),
        };
        let inputs = (0..WORDS).map(&mut row).collect();
        let active = if dice.one_in(2) {
            u64::MAX
        } else {
            dice.integer(64) | 1
        };
        let wave = Wave {
            inputs,
            outputs: vec![Row::ZERO; WORDS.into()],
            active,
            helpers: 0,
        };
        let mut words = |count| (0..count).map(|_| dice.word()).collect::<Vec<_>>();
        Self {
            options,
            shuffled,
            wave,
            uniforms: Buffer::from_words(&words(64)),
            storage: words(COMMON_WORDS.end as usize),
        }
    }

    pub fn run(&self, executable: &dyn Executable) -> Result<Outcome, Fault> {
        let (mut waves, mut storage) = ([self.wave.clone()], Buffer::from_words(&self.storage));
        let bindings = Bindings {
            uniform_buffers: &[self.uniforms.all()],
            storage_buffers: &[storage.all()],
            step_budget: STEP_BUDGET,
            ..Bindings::default()
        };
        executable.run(&mut waves, &bindings, &mut Workspace::default())?;
        let rows = waves[0].outputs.iter().enumerate();
        let outputs = rows.flat_map(|(word, row)| {
            lanes(self.wave.active).map(move |lane| (("output", word, lane), row.0[lane]))
        });
        let each = STORAGE_WORDS as usize;
        let stored = storage
            .words_mut()
            .iter()
            .enumerate()
            .map(|(index, &word)| (("storage", index % each, index / each), word));
        Ok(outputs.chain(stored).collect())
    }
}
