//! The tools that all rewrites use.

use std::cell::{RefCell, RefMut};

use nir_builtins::{Marked, Term};
use nir_core::{
    AluOp, Base, Cursor, Editor, Freedoms, Inst, IntoSource, Intrinsic, Position, Scalar, Shape,
    Space, Swizzled, Value, Variable,
};

use super::Job;
use crate::Rule;
use crate::mailbox::{self, Note, Spelling};
use crate::plan::{Fill, Place, Site, Way};

/// An editor on which terms can be computed. A borrow from [`Rewriter::b`] must end before the next
/// operation on a term.
pub(super) struct Rewriter<'a, 'e> {
    editor: RefCell<&'a mut Editor<'e>>,
    pub job: &'a Job<'a>,
}

/// What to show of an operation.
pub(super) struct Shown<'s, 'm> {
    pub rule: Rule,
    pub spelling: &'s Spelling,
    pub operands: &'s [Term<'m>],
}

pub(super) fn is_nan(x: Term) -> Term {
    x.differs(x)
}

pub(super) fn is_finite(x: Term) -> Term {
    x.abs().less(x.like(f64::INFINITY))
}

pub(super) fn any(condition: Term) -> Term {
    condition.reduce(|a, b| a | b)
}

/// A scalar of a term's type that stands for an undefined value.
pub(super) fn filled(model: Term, fill: Fill) -> Term {
    model.like(match model.scalar.base {
        Base::Float => fill.float(),
        Base::Bool => f64::from(fill != Fill::Zero),
        Base::Int | Base::Uint => fill.integer(),
    })
}

impl<'a, 'e> Rewriter<'a, 'e> {
    pub fn new(editor: &'a mut Editor<'e>, job: &'a Job<'a>) -> Self {
        Self {
            editor: RefCell::new(editor),
            job,
        }
    }

    pub fn b(&self) -> RefMut<'_, Editor<'e>> {
        RefMut::map(self.editor.borrow_mut(), |editor| &mut **editor)
    }

    pub fn term(&self, source: impl IntoSource, scalar: Scalar) -> Term<'_> {
        let source = source.into_source(&self.b());
        Term::new(&self.editor, source, scalar)
    }

    /// A view, read as floats, integers or booleans of its own size.
    pub fn read_as(&self, source: impl IntoSource, base: Base) -> Term<'_> {
        let bits = self.b().bits_of(source);
        self.term(source, Scalar { base, bits })
    }

    pub fn marked(&self, Marked { value, scalar }: Marked) -> Term<'_> {
        self.term(value, scalar)
    }

    pub fn word(&self, value: u32) -> Term<'_> {
        Term::constant(&self.editor, Scalar::U32, &[value.into()])
    }

    pub fn value(&self, term: Term) -> Value {
        self.b().materialize(term.source)
    }

    /// Emits from here on at a cursor, and counts all as a part of the line at a position.
    pub fn move_to(&self, cursor: Cursor, position: Position) {
        let mut b = self.b();
        (b.cursor, b.position, b.freedoms) = (cursor, position, Freedoms::empty());
    }

    pub fn before(&self, inst: Inst) {
        let position = self.b()[inst].position;
        self.move_to(Cursor::Before(inst), position);
    }

    pub fn is_silenced(&self, inst: Inst) -> bool {
        let position = self.b()[inst].position;
        self.job.plan.silences(Place::new(self.job.stage, position))
    }

    fn site(&self, rule: Rule, position: Position) -> Site {
        let place = Place::new(self.job.stage, position);
        Site { place, rule }
    }

    /// How the GPU uses a rule at a position, if not as the reference does.
    pub fn way_at(&self, rule: Rule, position: Position) -> Option<Way> {
        if self.job.is_census() {
            (self.job.log.borrow_mut().sites).insert(self.site(rule, position));
            return None;
        }
        let is_varied = self.job.plan.ways().any(|way| way.varies(rule));
        is_varied.then(|| self.job.plan.way_at(&self.site(rule, position)))?
    }

    pub fn way(&self, rule: Rule, inst: Inst) -> Option<Way> {
        let position = self.b()[inst].position;
        self.way_at(rule, position)
    }

    pub fn fill(&self, rule: Rule, inst: Inst) -> Option<Fill> {
        match self.way(rule, inst)? {
            Way::Fill(fill) => Some(fill),
            _ => None,
        }
    }

    /// Lets the uses of a whole value read what `vary` makes of it. The new code follows the value,
    /// and belongs to the line at `position`.
    pub fn substitute_at<'m>(
        &'m self,
        (old, position): (Term<'m>, Position),
        shown: Shown<'_, 'm>,
        vary: impl FnOnce(Term<'m>) -> Term<'m>,
    ) {
        let value = old.source.value;
        let uses: Vec<_> = self.b().uses(value).collect();
        let cursor = self.b().after_definition(value);
        self.move_to(cursor, position);
        let new = vary(old).broadcast(old.count());
        let replacement = self.value(new);
        self.show(shown, [old, new], None);
        for operand in uses {
            self.b().set_value(operand, replacement);
        }
    }

    pub fn substitute<'m>(
        &'m self,
        old: Term<'m>,
        shown: Shown<'_, 'm>,
        vary: impl FnOnce(Term<'m>) -> Term<'m>,
    ) {
        let position = self.b()[old.source.value].position;
        self.substitute_at((old, position), shown, vary);
    }

    /// Gives an instruction another operand, which has been computed before it.
    pub fn set_operand(&self, inst: Inst, index: usize, term: Term) {
        let (value, mut b) = (self.value(term), self.b());
        let operand = b.operand(inst, index);
        b.set_value(operand, value);
    }

    pub fn when(&self, condition: Term, then: impl FnOnce()) {
        let test = self.b().begin_if(condition.source);
        then();
        self.b().end(test);
    }

    pub fn load(&self, variable: Variable) -> Term<'_> {
        let mut b = self.b();
        let (scalar, _) = (b.variables()[variable].ty.as_vector()).expect("it is a vector");
        let deref = b.deref(variable);
        let value = b.load(deref);
        drop(b);
        self.term(value, scalar)
    }

    pub fn store(&self, variable: Variable, term: Term) {
        let deref = self.b().deref(variable);
        self.b().store(deref, term.source);
    }

    pub fn effect(&self, intrinsic: Intrinsic, operands: &[Term]) {
        let operands: Vec<Value> = operands.iter().map(|&term| self.value(term)).collect();
        self.b().intrinsic(intrinsic, &operands, Shape::NONE);
    }

    /// Reads the word of the mailbox with this number.
    pub fn receive<'m>(&'m self, word: Term<'m>) -> Term<'m> {
        let address = [self.word(mailbox::SLOT), word * 4.0].map(|term| self.value(term));
        let load = Intrinsic::Load {
            space: Space::Storage,
            reorder: false,
        };
        let value = self.b().intrinsic(load, &address, Shape::WORD);
        self.term(value, Scalar::U32)
    }

    /// Writes a scalar to the mailbox.
    pub fn send(&self, word: u32, scalar: Term) {
        let address = [self.word(mailbox::SLOT), self.word(4 * word), scalar];
        self.effect(Intrinsic::Store(Space::Storage), &address);
    }

    fn is_at_pixel(&self, ([x, y], height): ([u32; 2], u32)) -> Option<Term<'_>> {
        let position = self.load(self.job.frag_coord?).floor();
        let is_flipped = self.b().info().origin_upper_left;
        let y = if is_flipped {
            height.saturating_sub(y + 1)
        } else {
            y
        };
        let is_at = |axis, wanted: u32| position.at(axis).equals(position.like(wanted.into()));
        Some(is_at(0, x) & is_at(1, y))
    }

    /// If the probe asks for this site, records the operands and both results where `condition`
    /// holds, or else where the results differ.
    pub fn show<'m>(
        &'m self,
        shown: Shown<'_, 'm>,
        results: [Term<'m>; 2],
        condition: Option<Term<'m>>,
    ) {
        let position = self.b().position;
        let is_wanted = |site: &Site| *site == self.site(shown.rule, position);
        let Some(probe) = self.job.probe.filter(|probe| is_wanted(&probe.site)) else {
            return;
        };
        let terms: Vec<Term> = shown.operands.iter().chain(&results).copied().collect();
        let notes = &mut self.job.log.borrow_mut().notes;
        notes.push(Note {
            spelling: shown.spelling.clone(),
            types: terms.iter().map(|own| (own.scalar, own.count())).collect(),
        });
        let differ = || results[0].apply_to(AluOp::INe, &results[1..], Scalar::BOOL);
        let condition = any(condition.unwrap_or_else(differ));
        let at_pixel = probe.pixel.and_then(|pixel| self.is_at_pixel(pixel));
        let conditions = [at_pixel.map(|here| here & condition), Some(condition)];
        for (start, condition) in mailbox::RECORDS.into_iter().zip(conditions) {
            let Some(condition) = condition else { continue };
            // Lanes store in order, so all words of a record are those of the last lane.
            let is_free = self.receive(self.word(start)).equals(self.word(0));
            self.when(condition & is_free, || {
                let mut word = start + 1;
                for scalar in terms.iter().flat_map(|term| term.components()) {
                    let is_truth = scalar.scalar == Scalar::BOOL;
                    self.send(
                        word,
                        if is_truth {
                            scalar.convert(Scalar::U32)
                        } else {
                            scalar
                        },
                    );
                    word += scalar.scalar.packed_size() / 4;
                }
                self.send(start, self.word(notes.len() as u32));
            });
        }
    }

    /// The operands that an instruction has now.
    pub fn sources(&self, inst: Inst) -> Vec<Swizzled> {
        let b = self.b();
        b.operands(inst).map(|operand| b.source(operand)).collect()
    }
}
