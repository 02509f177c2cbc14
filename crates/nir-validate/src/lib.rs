//! The validator: it proves that a shader is well formed, and says where it is not.
//!
//! It trusts nothing that it has not checked. Links come first, so that later checks can walk
//! freely, and it works out edges and dominance by methods of its own.

mod calls;
mod convergence;
mod dominance;
mod flow;
mod structure;
mod types;
mod uses;
mod violation;

use nir_core::{FunctionId, Shader};

pub use convergence::Convergence;
pub use violation::Violation;
use violation::{Checked, Flaw};

/// Checks a whole shader, and reports its first flaw.
///
/// ```
/// use nir_core::{Shader, Source};
///
/// let text = "nir 1 compute  function @main() { break }";
/// let shader = Shader::parse(&Source::new("example.nir", text))?;
/// let violation = nir_validate::validate(&shader).unwrap_err();
/// assert_eq!(violation.message, "`break` stands outside any loop");
/// # Ok::<(), nir_core::Diagnostic>(())
/// ```
pub fn validate(shader: &Shader) -> Result<(), Violation> {
    let mut layouts = Vec::new();
    for (id, function) in shader.functions() {
        layouts.push(
            structure::check(function).map_err(|flaw| Violation::unprintable(shader, id, flaw))?,
        );
    }
    let located = |id: FunctionId| move |flaw: Flaw| Violation::new(shader, id, flaw);
    for (id, layout) in shader.functions().keys().zip(&layouts) {
        check_function(shader, id, layout).map_err(located(id))?;
    }
    calls::check(shader).map_err(|(id, flaw)| located(id)(flaw))
}

fn check_function(shader: &Shader, id: FunctionId, layout: &structure::Layout) -> Checked {
    let function = &shader.functions()[id];
    uses::check(function, layout)?;
    let edges = flow::check(function, layout)?;
    dominance::check(function, layout, &edges)?;
    types::check(shader, function, layout)
}
