//! `cargo xtask agreement`: fitted profiles beside their drivers, through `floats/agreement.py`.

use crate::script::{Arguments, python};
use crate::workspace::{self, target};

pub fn run(Arguments { arguments }: &Arguments) -> anyhow::Result<()> {
    let packages = ["--package=nirsim", "--package=gl-vendor"];
    workspace::run(
        workspace::cargo()
            .args(["build", "--release"])
            .args(packages),
    )?;
    workspace::run(
        python("floats/agreement.py")
            .args(["--nirsim".into(), target().join("release/nirsim")])
            .args(["--folder".into(), target().join("agreement")])
            .args(arguments),
    )
}
