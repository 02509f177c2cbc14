//! A folder to run the program in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const GPUS: [&str; 12] = [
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
    "swiftshader",
];

pub const GREEN: &str = "[require]
GLSL >= 1.10
[vertex shader passthrough]
[fragment shader]
void main() { gl_FragColor = vec4(0, 1, 0, 1); }
[test]
draw rect -1 -1 2 2
probe all rgba 0 1 0 1
";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

/// A compute shader of one invocation, in which `body` starts at line 5.
pub fn compute(uniforms: &str, body: &str) -> String {
    format!(
        "#version 430\nlayout(local_size_x = 1) in;\nlayout(std430) buffer B {{ float r[4]; }}; uniform {uniforms};\nvoid main() {{\n{body}\n}}\n"
    )
}

/// It holds copies of `examples` and `tests/cases`.
pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let walk = |path| walkdir::WalkDir::new(repository().join(path));
        for entry in walk("examples")
            .into_iter()
            .chain(walk("tests/cases"))
            .map(Result::unwrap)
        {
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(repository()).unwrap();
                folder.write(name.to_str().unwrap(), fs::read(entry.path()).unwrap());
            }
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a line of `sh`, with the program on its path and none of its variables set.
    pub fn shell(&self, line: &str) -> Ran {
        let program = Path::new(env!("CARGO_BIN_EXE_nirsim"));
        let path = format!("{}:/usr/bin:/bin", program.parent().unwrap().display());
        let mut command = Command::new("sh");
        command
            .args(["-c", line])
            .current_dir(self.0.path())
            .env_clear()
            .env("PATH", path);
        let output = command.output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!errors.contains("panicked"), "{line}\n{errors}");
        Ran {
            status: output.status.code().unwrap(),
            out,
            errors,
        }
    }

    pub fn nirsim(&self, arguments: &str) -> Ran {
        self.shell(&format!("nirsim {arguments}"))
    }

    pub fn records(&self, arguments: &str) -> Vec<Value> {
        let ran = self.nirsim(&format!("{arguments} --json"));
        assert!(!ran.out.is_empty(), "{}", ran.errors);
        ran.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    pub fn record(&self, arguments: &str) -> Value {
        let [record] = self.records(arguments).try_into().unwrap();
        record
    }
}

impl Ran {
    /// Checks the exit status, and that each part is printed somewhere.
    #[track_caller]
    pub fn expect(&self, status: i32, parts: &[&str]) -> &Self {
        let all = format!("{}{}", self.out, self.errors);
        assert_eq!(self.status, status, "{all}");
        parts
            .iter()
            .for_each(|part| assert!(all.contains(part), "no `{part}` in\n{all}"));
        self
    }
}

/// The pass and the line of each cause in a record.
pub fn causes(record: &Value) -> Vec<(&str, u64)> {
    let causes = record["causes"]
        .as_array()
        .unwrap_or_else(|| panic!("{record}"));
    causes
        .iter()
        .map(|cause| {
            (
                cause["pass"].as_str().unwrap(),
                cause["line"].as_u64().unwrap(),
            )
        })
        .collect()
}
