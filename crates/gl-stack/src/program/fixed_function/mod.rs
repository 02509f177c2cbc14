//! Writes shaders for the stages that a compatibility context's program leaves out.
//!
//! The choices among the state, such as which lights are on, decide a shader's text. The numbers
//! reach it as GLSL's built-in uniforms, so they can change without a compile.

mod fragment;
mod vertex;

use std::collections::BTreeMap;
use std::sync::Arc;

use driver::LinkOptions;
use nir_core::Stage;
use sim_device::{Code, ProgramSource, ShaderSource};

use super::{Capture, Linked};
use crate::error::error;
use crate::{Context, Result};

/// The stages made so far, by their source.
#[derive(Default)]
pub(crate) struct FixedFunction(BTreeMap<String, Arc<Linked>>);

/// A shader as it is being written.
#[derive(Default)]
struct Text {
    declarations: String,
    body: String,
}

/// Appends a line to a string.
macro_rules! emit {
    ($text:expr, $($line:tt)*) => {{
        let line = format!($($line)*);
        $text.extend([line.as_str(), "\n"]);
    }};
}
use emit;

impl Context {
    fn fixed_stage(&mut self, stage: Stage, text: Text) -> Result<Arc<Linked>> {
        let text = format!("{}void main() {{\n{}}}\n", text.declarations, text.body);
        if let Some(linked) = self.fixed_function.0.get(&text) {
            return Ok(linked.clone());
        }
        let source = ShaderSource {
            stage,
            code: Code::Glsl {
                text: format!("#version 420 compatibility\n{text}"),
                is_es: false,
            },
            is_generated: true,
        };
        let (name, options) = (
            format!("the fixed-function {stage} stage"),
            LinkOptions::default(),
        );
        let code = (source.compile(self.compiler(), (&name, 1)))
            .and_then(|object| self.compiler().link(&[&object], &options))
            .map_err(|cause| error!(INVALID_OPERATION, "{cause}"))?;
        let made = (
            Arc::new(code),
            Some(ProgramSource::new(vec![source], &options)),
        );
        let linked = Linked::new(self.device(), made, &name, Capture::default());
        Ok(self.fixed_function.0.entry(text).or_insert(linked).clone())
    }
}
