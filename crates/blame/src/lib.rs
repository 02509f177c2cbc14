//! Finds the pass, the rule and the source line that changed a float.
//!
//! One result of one invocation is followed along a chain of versions, each of which is executed:
//!
//! 1. the source without rounding,
//! 2. the source as written, with each operation rounded as IEEE 754 says,
//! 3. the same with the GPU's `mediump` and its own arithmetic,
//! 4. the IR after each pass.
//!
//! Where two neighbours disagree, hybrids of them are executed, in which the later version holds
//! only up to some place in the source. Bisection over that place finds each [`Cause`].
//!
//! ```
//! use driver::{Options, Source};
//!
//! let text = include_str!("../tests/mix.shader_test");
//! let test = shader_test::Test::parse(&Source::new("mix.shader_test", text))?;
//! let explanation = blame::explain(&test, &Options::default(), &blame::Selection::Worst, None).unwrap();
//! let cause = &explanation.findings[0].causes[0];
//! assert_eq!((cause.culprit, cause.choice, cause.line), (blame::Culprit::Mix, Some("fast"), 9));
//! # Ok::<(), driver::Diagnostic>(())
//! ```

mod advice;
mod bisect;
mod cause;
mod chain;
mod change;
mod compare;
#[doc(hidden)]
pub mod declarations;
mod diff;
mod events;
mod explain;
mod hybrid;
mod lines;
mod method;
mod pixel;
mod place;
mod scan;
mod tiles;
#[doc(hidden)]
pub mod tokens;
mod value;
mod watch;

pub use advice::{Advice, advise};
pub use cause::{Cause, Culprit};
pub use change::{Change, Spot, for_each_change};
pub use compare::{Distance, Results};
pub use diff::{Difference, differences};
pub use events::{Event, EventKind};
pub use explain::{Explanation, Finding, explain};
pub use lines::{Invocation, LineValue};
pub use nir_float_check::Verdict;
pub use pixel::{Action, History, Touch, history};
pub use place::{Pixels, Place, Selection, member_name};
pub use tiles::{Tile, measure_tiles, visit_pixel};
pub use value::Value;
