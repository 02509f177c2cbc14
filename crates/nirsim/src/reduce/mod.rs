//! Shrinks a test while it keeps its symptom.
//!
//! The edits work on text, and know of GLSL only its tokens and brackets. So they apply to every
//! dialect, and the result keeps the user's names. One that breaks the shader costs little, as the
//! front end refuses it at once.

mod candidate;
mod capture;
mod edits;
mod layout;
mod symptom;

use blame::tokens;
pub use candidate::Candidate;
pub use capture::isolate;
use edits::{Edit, FINDERS, Finder};
pub use symptom::{Gpus, Symptom};

struct Shrinker<F> {
    text: String,
    persists: F,
}

impl<F: FnMut(&str) -> bool> Shrinker<F> {
    fn attempt(&mut self, candidate: String) -> bool {
        let is_better = candidate != self.text && (self.persists)(&candidate);
        if is_better {
            self.text = candidate;
        }
        is_better
    }

    /// Goes through a kind of edit from the end, since uses follow declarations. It takes twice as
    /// many at once after a success, and half as many after a failure.
    fn sweep(&mut self, finder: Finder) {
        let (mut edits, mut count) = (finder(&self.text), 1);
        while let Some(last) = edits.last() {
            let (place, batch) = (last.place, &edits[edits.len().saturating_sub(count)..]);
            let candidate = layout::without_idle_uniforms(&Edit::apply(batch, &self.text));
            if weight(&candidate) < weight(&self.text) && self.attempt(candidate) {
                edits = finder(&self.text);
                edits.retain(|edit| edit.place <= place);
                count *= 2;
            } else if count > 1 {
                count = count.min(edits.len()).div_ceil(2).min(count - 1);
            } else {
                edits.pop();
            }
        }
    }
}

/// What every edit must lessen, so that the work ends: statements first, then tokens, then bytes.
fn weight(text: &str) -> (usize, usize, usize) {
    (
        text.matches(';').count(),
        tokens::split(text, 0..text.len()).len(),
        text.len(),
    )
}

/// The smallest text that was found for which `persists` holds.
pub fn shrink(text: &str, persists: impl FnMut(&str) -> bool) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut shrinker = Shrinker { text, persists };
    shrinker.attempt(layout::tidy(&shrinker.text));
    loop {
        let before = weight(&shrinker.text);
        // A small window makes every later attempt cheap.
        for size in [1, 2, 4, 16, 64] {
            if layout::with_smaller_window(&shrinker.text, size)
                .is_some_and(|text| shrinker.attempt(text))
            {
                break;
            }
        }
        FINDERS
            .into_iter()
            .for_each(|finder| shrinker.sweep(finder));
        shrinker.attempt(layout::with_passthrough(&shrinker.text));
        shrinker.attempt(layout::tidy(&shrinker.text));
        if weight(&shrinker.text) >= before {
            return shrinker.text;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_needed_goes() {
        let text = "[compute shader]\n// note\nfloat g(float p) { return p; }\nvoid main() {\n\
                    if (a) { b = g(1.0 + needle(c, d) * 2.0); } else { e(); }\n}\n[test]\nclear\n";
        let small = shrink(text, |text| {
            text.contains("main() {") && text.contains("needle(c")
        });
        assert_eq!(
            small,
            "[compute shader]\nvoid main() {\n    b = needle(c);\n}\n"
        );
    }
}
