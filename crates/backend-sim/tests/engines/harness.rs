//! Turns IR text into engines.

use backend_sim::{MachineCode, Profile, compile_validated};
use nir_core::{Shader, Source};
use nir_interp::Interpreter;
use sim_runtime::{Bindings, Executable, Row, Simd, Wave, Workspace};

/// `header` is the stage and its facts.
pub fn parse(header: &str, body: &str) -> Shader {
    let text = format!("nir 1 {header}\nfunction @main() {{\n{body}\n}}");
    let shader = Shader::parse(&Source::new("test.nir", &*text))
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    nir_validate::validate(&shader).unwrap_or_else(|violation| panic!("{violation}\n{text}"));
    shader
}

pub struct Engines {
    pub code: MachineCode,
    pub reference: Interpreter,
    pub others: Vec<(String, Box<dyn Executable>)>,
}

impl Engines {
    pub fn new(shader: Shader, profile: &Profile) -> Self {
        let code =
            compile_validated(&shader, profile).unwrap_or_else(|error| panic!("{error}\n{shader}"));
        let mut others = vec![("portable".to_owned(), code.portable())];
        others.extend(
            Simd::available().map(|simd| (format!("jit at {}", simd.name()), code.jit_with(simd))),
        );
        Self {
            code,
            reference: Interpreter::new(shader, profile.target),
            others,
        }
    }

    /// Checks that `observe` sees the same of every engine, and gives that.
    pub fn agree<T: PartialEq + std::fmt::Debug>(
        &self,
        context: &str,
        observe: impl Fn(&dyn Executable) -> Vec<T>,
    ) -> Vec<T> {
        let expected = observe(&self.reference);
        for (name, engine) in &self.others {
            let found = observe(&**engine);
            assert_eq!(found.len(), expected.len(), "{name}, {context}");
            for (index, (found, expected)) in found.iter().zip(&expected).enumerate() {
                assert!(
                    found == expected,
                    "{name} gives {found:x?}, not {expected:x?}, at {index}: {context}\n{}",
                    self.code
                );
            }
        }
        expected
    }
}

/// A full wave in which `input(word, lane)` gives the inputs.
pub fn wave(inputs: usize, outputs: usize, mut input: impl FnMut(usize, usize) -> u32) -> Wave {
    Wave {
        inputs: (0..inputs)
            .map(|word| Row(std::array::from_fn(|lane| input(word, lane))))
            .collect(),
        outputs: vec![Row([0xdead_beef; 64]); outputs],
        active: u64::MAX,
        helpers: 0,
    }
}

pub fn run(engine: &dyn Executable, waves: &[Wave], bindings: &Bindings) -> Vec<Wave> {
    let mut waves = waves.to_vec();
    engine
        .run(&mut waves, bindings, &mut Workspace::default())
        .unwrap();
    waves
}

/// The output words of each active lane, with whether it has become a helper after them.
pub fn outputs(waves: &[Wave]) -> Vec<Vec<u32>> {
    let lane = |wave: &Wave, lane: usize| {
        wave.outputs
            .iter()
            .map(|row| row.0[lane])
            .chain([(wave.helpers >> lane & 1) as u32])
            .collect()
    };
    waves
        .iter()
        .flat_map(|wave| sim_runtime::lanes(wave.active).map(move |index| lane(wave, index)))
        .collect()
}
