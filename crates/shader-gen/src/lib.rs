//! Random programs, on which the optimizer and the engines must agree with the reference
//! interpreter, bit for bit.
//!
//! One seed decides everything: the program, its inputs, the GPU and the order of the passes.
//!
//! ```
//! let case = shader_gen::Case::generate(7);
//! assert_eq!(case.check(), Ok(()));
//! ```

mod check;
mod dice;
mod glsl;
mod ir;
mod reduce;
mod setting;

pub use check::Finding;

/// What a program is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// A vertex shader.
    Glsl,
    /// The IR's text form.
    Ir,
}

/// A program, and the seed of all that it is tried with.
#[derive(Clone, Debug)]
pub struct Case {
    /// It decides the inputs, the GPU and the order of the passes.
    pub seed: u64,
    /// What `text` is written in.
    pub language: Language,
    /// The program.
    pub text: String,
}

impl Case {
    /// An even seed gives GLSL, and an odd one IR.
    pub fn generate(seed: u64) -> Self {
        Self::shrunk(seed, 1)
    }

    /// Like [`Case::generate`], with about a quarter of the statements.
    pub fn generate_small(seed: u64) -> Self {
        Self::shrunk(seed, 4)
    }

    fn shrunk(seed: u64, divisor: usize) -> Self {
        let (language, text) = match seed % 2 {
            0 => (Language::Glsl, glsl::generate(seed, divisor)),
            _ => (Language::Ir, ir::generate(seed, divisor).to_string()),
        };
        Self {
            seed,
            language,
            text,
        }
    }

    /// The name to save it under.
    pub fn file_name(&self) -> String {
        format!(
            "{}.{}",
            self.seed,
            if self.language == Language::Glsl {
                "vert"
            } else {
                "nir"
            }
        )
    }

    /// A saved case. Its file's name is `SEED.vert` or `SEED.nir`, perhaps after words and a `-`.
    pub fn from_file(name: &str, text: String) -> Option<Self> {
        let (seed, language) = match name.rsplit('-').next()?.split_once('.')? {
            (seed, "vert") => (seed, Language::Glsl),
            (seed, "nir") => (seed, Language::Ir),
            _ => return None,
        };
        Some(Self {
            seed: seed.parse().ok()?,
            language,
            text,
        })
    }
}
