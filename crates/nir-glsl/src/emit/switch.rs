//! Turns a `switch` into one `if` for each case, side by side, so that its depth does not grow.

use nir_core::limits::recurse;
use nir_core::{Jump, Swizzled, Value};

use super::Emitter;
use super::statement::Enclosure;
use crate::error::Result;
use crate::tree::{Case, ExpressionId, Statement, StatementId};
use crate::types::BOOL;

impl Emitter<'_, '_> {
    pub(super) fn switch(&mut self, selector: ExpressionId, cases: &[Case]) -> Result<()> {
        let (at, selector) = (self.node(selector).at, self.value(selector)?[0].source);
        self.locate(at)?;
        if !cases.iter().any(|case| self.breaks_early(&case.body, true)) {
            return self.cases(selector, cases, Enclosure::FlatSwitch);
        }
        let continues = self.temporary("continues", BOOL);
        self.set_flag(continues, false);
        let once = self.b.begin_loop();
        self.cases(selector, cases, Enclosure::WrappedSwitch(continues))?;
        self.b.jump(Jump::Break);
        self.b.end(once);
        if self
            .enclosures
            .iter()
            .any(|enclosure| matches!(enclosure, Enclosure::Loop(_)))
        {
            let continues = self.b.deref(continues);
            let continues = self.b.load(continues);
            let test = self.b.begin_if(continues);
            self.next_iteration()?;
            self.b.end(test);
        }
        Ok(())
    }

    fn cases(&mut self, selector: Swizzled, cases: &[Case], enclosure: Enclosure) -> Result<()> {
        self.enclosures.push(enclosure);
        let mut awaits_default = cases.iter().any(|case| case.is_default);
        let (mut any_label, mut falling) = (None, None);
        for (index, case) in cases.iter().enumerate() {
            let mut runs = self.matches(selector, case.values.iter());
            if case.is_default {
                let later = self.matches(
                    selector,
                    cases[index + 1..].iter().flat_map(|later| &later.values),
                );
                runs = Some(match self.either(any_label, later) {
                    Some(other) => self.b.inot(other),
                    None => self.b.boolean(true),
                });
                awaits_default = false;
            } else if awaits_default {
                any_label = self.either(any_label, runs);
            }
            let runs = self.either(runs, falling).expect("a case has a label");
            let test = self.b.begin_if(runs);
            self.statements(&case.body)?;
            self.b.end(test);
            falling = (!self.ends_with_jump(&case.body)).then_some(runs);
        }
        self.enclosures.pop();
        Ok(())
    }

    fn either(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        a.into_iter().chain(b).reduce(|a, b| self.b.ior(a, b))
    }

    fn matches<'v>(
        &mut self,
        selector: Swizzled,
        labels: impl Iterator<Item = &'v u32>,
    ) -> Option<Value> {
        labels.fold(None, |any, &label| {
            let label = self.b.word(label);
            let equal = self.b.ieq(selector, label);
            self.either(any, Some(equal))
        })
    }

    fn ends_with_jump(&self, statements: &[StatementId]) -> bool {
        match statements.last().map(|&last| &self.tree.statements[last]) {
            Some(Statement::Compound(inner)) => recurse(|| self.ends_with_jump(inner)),
            last => matches!(
                last,
                Some(Statement::Break(_) | Statement::Continue(_) | Statement::Return(..))
            ),
        }
    }

    /// Whether a `break` of the switch stands anywhere but at the very end of a case.
    fn breaks_early(&self, statements: &[StatementId], ends_case: bool) -> bool {
        statements.iter().enumerate().any(|(index, &statement)| {
            let is_last = ends_case && index + 1 == statements.len();
            recurse(|| match &self.tree.statements[statement] {
                Statement::Break(_) => !is_last,
                Statement::Compound(inner) => self.breaks_early(inner, is_last),
                Statement::If(_, then, otherwise) => {
                    self.breaks_early(&[*then], false)
                        || self.breaks_early(otherwise.as_slice(), false)
                }
                _ => false,
            })
        })
    }
}
