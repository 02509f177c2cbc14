//! Where a GPU's method departs from the default one.

use nir_core::Target;

use crate::{Term, Terms};

/// What a formula may give.
pub(crate) trait Outcome<'m> {
    fn into_terms(self) -> Terms<'m>;
}

impl<'m> Outcome<'m> for Term<'m> {
    fn into_terms(self) -> Terms<'m> {
        Terms::from_slice(&[self])
    }
}

impl<'m> Outcome<'m> for [Term<'m>; 2] {
    fn into_terms(self) -> Terms<'m> {
        Terms::from_slice(&self)
    }
}

impl<'m> Outcome<'m> for Terms<'m> {
    fn into_terms(self) -> Terms<'m> {
        self
    }
}

/// `by_method!(term, group.key, |method| formula)` gives the formula's term for the method that the
/// term's machine has under that key of its [`Target`].
#[macro_export]
macro_rules! by_method {
    (all $term:expr, $group:ident.$key:ident, $formula:expr) => {
        $term.by_method(concat!(stringify!($group), ".", stringify!($key)), |target| target.$group.$key, $formula)
    };
    ($term:expr, $group:ident.$key:ident, |$method:ident| $formula:expr) => {
        $crate::by_method!(all $term, $group.$key, |$method| $crate::Terms::from_slice(&[$formula]))[0]
    };
}

impl<'m> Term<'m> {
    /// What [`by_method!`] expands to. It honours [`Target::marks_departures`].
    #[doc(hidden)]
    pub fn by_method<T: Copy + PartialEq>(
        self,
        path: &str,
        method: impl Fn(&Target) -> T,
        formula: impl Fn(T) -> Terms<'m>,
    ) -> Terms<'m> {
        let (own, standard) = (method(self.target()), method(&Target::IEEE));
        if own == standard || !self.target().marks_departures {
            return formula(own);
        }
        let pairs = formula(standard).into_iter().zip(formula(own));
        pairs
            .map(|(standard, own)| standard.or_departure(path, own))
            .collect()
    }

    /// This term, marked as the default GPU's counterpart of `own`.
    pub fn or_departure(self, path: &str, own: Self) -> Self {
        let marker = self.words(&[Target::marker(path).into()]);
        marker.select(self, own.convert(self.scalar))
    }
}
