//! Descriptions of GPUs.

mod evidence;
mod file;

use nir_core::{Source, Stage, Target};

pub use evidence::{Comparison, Evidence, Origin};

macro_rules! builtins {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../profiles/", $name, ".json")))),*]
    };
}

/// Each name, with its JSON.
const BUILTINS: &[(&str, &str)] = builtins!(
    "ffma-all",
    "ffma-none",
    "ffma32",
    "mobile",
    "llvmpipe",
    "nvidia",
    "amd",
    "intel",
    "apple",
    "mali",
    "adreno",
    "swiftshader"
);

/// One model of the simulated GPU. The default is `ffma-all`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// What users call it.
    pub name: String,
    /// One line on what sets it apart.
    pub description: String,
    /// Its arithmetic.
    pub target: Target,
    /// Compute shaders keep subnormals, whatever [`Profile::target`] says of the other stages.
    pub compute_keeps_subnormals: bool,
    /// Each lane's 32-bit registers, from [`Profile::MIN_REGISTERS`] to [`Profile::MAX_REGISTERS`].
    pub registers: u32,
    /// Each lane's flag registers, from 1 to [`Profile::MAX_FLAGS`].
    pub flags: u32,
    /// What all this rests on.
    pub evidence: Evidence,
}

impl Profile {
    /// The fewest registers: room to reload three 64-bit operands, and one more value.
    pub const MIN_REGISTERS: u32 = 8;
    /// The most registers.
    pub const MAX_REGISTERS: u32 = 256;
    /// The most flag registers.
    pub const MAX_FLAGS: u32 = 16;

    /// Every built-in profile, the default first.
    pub fn builtins() -> Vec<Self> {
        BUILTINS
            .iter()
            .map(|(_, text)| Self::from_builtin(text))
            .collect()
    }

    /// The built-in profile with this name.
    pub fn builtin(name: &str) -> Option<Self> {
        let (_, text) = BUILTINS.iter().find(|(own, _)| *own == name)?;
        Some(Self::from_builtin(text))
    }

    fn from_builtin(text: &str) -> Self {
        Self::parse(&Source::new("built-in profile", text)).expect("built-in profiles are valid")
    }

    /// The profile that a stage is compiled and run with, if that is not this one.
    #[doc(hidden)]
    pub fn variant_for(&self, stage: Stage) -> Option<Self> {
        (stage == Stage::Compute && self.compute_keeps_subnormals).then(|| {
            let mut variant = self.clone();
            let Target {
                float16,
                float32,
                float64,
                ..
            } = &mut variant.target;
            for traits in [float16, float32, float64] {
                traits.flush_subnormals = false;
            }
            variant
        })
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::from_builtin(BUILTINS[0].1)
    }
}

#[cfg(test)]
mod tests {
    use nir_core::Diagnostic;

    use super::*;

    fn parse(text: &str) -> Result<Profile, Diagnostic> {
        Profile::parse(&Source::new("gpu.json", text))
    }

    #[test]
    fn builtins_are_found_by_name() {
        for profile in Profile::builtins() {
            assert_eq!(Profile::builtin(&profile.name), Some(profile));
        }
        assert_eq!(Profile::default().target, Target::IEEE);
        assert_eq!(Profile::builtin("other"), None);
    }

    #[test]
    fn what_is_written_reads_back() {
        for profile in Profile::builtins() {
            assert_eq!(parse(&profile.to_json()), Ok(profile));
        }
    }

    #[test]
    fn a_mark_and_carriage_returns_change_nothing() {
        let saved = format!("\u{feff}{}", BUILTINS[0].1.replace('\n', "\r\n"));
        assert_eq!(parse(&saved), Ok(Profile::default()));
    }

    #[test]
    fn errors_name_the_line() {
        let cases = [
            ("\"version\": 1", "\"version\": 3", 2, "format version 3"),
            (
                "\"float32\": { \"ffma\"",
                "\"float32\": { \"fma\"",
                6,
                "unknown field `fma`",
            ),
            ("\"ieee\"", "\"fast\"", 8, "unknown variant `fast`"),
            (
                "\"flags\": 4",
                "\"flags\": 4, \"sources\": { \"functions.sine\": \"manual\" }",
                11,
                "`functions.sine`, which is not a field",
            ),
            ("128", "3", 10, "from 8 to 256"),
            ("\"flags\": 4", "\"flags\": 4,", 12, "trailing comma"),
        ];
        for (old, new, line, message) in cases {
            let error = parse(&BUILTINS[0].1.replace(old, new)).unwrap_err();
            assert!(error.message.contains(message), "{error}");
            assert_eq!(error.location.unwrap().line, line);
        }
        assert!(parse("").unwrap_err().location.is_some());
    }
}
