//! Finds where a shader's result depends on what the specifications leave to the GPU.
//!
//! A test runs on a reference GPU, and then on other conforming ones, which are made by rewriting
//! its shaders: undefined values are filled in, results are pushed within their permitted error,
//! and invocations run in other orders. Where two runs differ visibly, bisection finds the line.
//! So each [`Hazard`] has a [`Witness`] that was executed.
//!
//! ```
//! use driver::{Options, Source};
//! use hazard::{Rule, Study};
//!
//! let text = "[require]\nGLSL >= 1.10\n[vertex shader passthrough]\n[fragment shader]
//! uniform float x;
//! void main() { gl_FragColor = vec4(pow(x, 2.0)); }
//! [test]\nuniform float x -0.5\ndraw rect -1 -1 2 2";
//! let source = Source::new("square.shader_test", text);
//! let test = shader_test::Test::parse(&source)?;
//! let study = Study::new(&test, &test, &Options::default(), Default::default()).unwrap();
//! let hazard = &study.search(&|_| true).hazards[0];
//! assert_eq!((hazard.rule, hazard.line.number), (Rule::PowNegative, 6));
//! # Ok::<(), driver::Diagnostic>(())
//! ```

mod accept;
mod bench;
mod fix;
mod gpu;
mod mailbox;
mod origin;
mod plan;
mod race;
mod report;
mod rewrite;
mod rule;
mod search;
mod study;
mod survey;
mod trial;
mod visible;

pub use fix::Fix;
pub use mailbox::Evaluation;
pub use origin::Origin;
pub use report::{Findings, Hazard, Line, Lines, Remainder, Witness};
pub use rule::{Kind, Rule};
pub use study::{Pictures, Study};
pub use survey::Survey;
pub use visible::{Sighting, Tolerance};
