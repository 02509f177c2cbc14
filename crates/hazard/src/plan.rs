//! A conforming GPU as data: the way in which it uses each rule at each line.

use std::collections::BTreeSet;

use nir_core::{Position, Stage};

use crate::Rule;
use crate::rule::Family;

/// A line of one stage's source. Its position has the column 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Place(pub Stage, pub Position);

impl Place {
    pub fn new(stage: Stage, position: Position) -> Self {
        Self(
            stage,
            Position {
                column: 0,
                ..position
            },
        )
    }
}

/// A line at which a rule gives the GPU latitude.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Site {
    pub place: Place,
    pub rule: Rule,
}

pub(crate) type Sites = BTreeSet<Site>;

/// What stands in for an undefined value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    One,
    Zero,
    Large,
    Negative,
    Nan,
}

impl Fill {
    pub const ALL: [Self; 5] = [
        Self::One,
        Self::Zero,
        Self::Large,
        Self::Negative,
        Self::Nan,
    ];

    pub fn float(self) -> f64 {
        match self {
            Self::One => 1.0,
            Self::Zero => 0.0,
            Self::Large => 4096.0,
            Self::Negative => -4096.0,
            Self::Nan => f64::NAN,
        }
    }

    /// The size of subgroups on the GPU that has this fill.
    pub fn subgroup_size(self) -> u8 {
        match self {
            Self::One => 4,
            Self::Zero => 64,
            Self::Large => 16,
            Self::Negative => 8,
            Self::Nan => 32,
        }
    }

    pub fn integer(self) -> f64 {
        match self {
            Self::One => 1.0,
            Self::Zero => 0.0,
            Self::Large => 78.0,
            Self::Negative => -3.0,
            Self::Nan => f64::from(0x2aaa_5555),
        }
    }
}

/// Which way results are moved within their permitted error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Push {
    Up,
    Down,
    /// By a hash of the operands, so that the GPU stays repeatable.
    Seeded(u32),
}

/// Another formula for an expression. Each also stands for a few of the rarer choices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// The first product of a sum is fused.
    FuseFirst,
    /// The second is.
    FuseSecond,
    /// `(a + b) + c` becomes `a + (b + c)`.
    Nest,
    /// `(a + b) + c` becomes `(a + c) + b`.
    Swap,
    /// Whatever the optimizer makes of it.
    Optimize,
}

impl Form {
    pub const ALL: [Self; 5] = [
        Self::FuseFirst,
        Self::FuseSecond,
        Self::Nest,
        Self::Swap,
        Self::Optimize,
    ];

    fn varies(self, rule: Rule) -> bool {
        match self {
            Self::FuseFirst => matches!(rule, Rule::Fusion | Rule::Coarse | Rule::HalfRounding),
            Self::FuseSecond => matches!(rule, Rule::Fusion | Rule::Mix),
            Self::Nest => matches!(rule, Rule::Regrouping | Rule::Reciprocal | Rule::Fma),
            Self::Swap => matches!(rule, Rule::Regrouping | Rule::Mix),
            Self::Optimize => rule == Rule::Rewrite,
        }
    }
}

/// What 16-bit floats do outside their normal range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Narrow {
    /// Infinities and subnormals.
    Ieee,
    /// They saturate and flush.
    Saturating,
}

/// An order in which invocations run, each alone from one barrier to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Forward,
    Backward,
}

/// How a GPU uses the rules of one family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Fill(Fill),
    Push(Push),
    Form(Form),
    Narrow(Narrow),
    Flush,
    Order(Order),
    /// No GPU: reads of common memory give a wrong value, which shows whether they reach an output.
    Poison,
}

impl Way {
    pub fn varies(self, rule: Rule) -> bool {
        match (self, rule.family()) {
            (Self::Fill(fill), Family::Fill) => rule != Rule::Infinity || fill == Fill::Large,
            (Self::Form(form), Family::Form) => form.varies(rule),
            (Self::Narrow(narrow), Family::Narrow) => {
                narrow == Narrow::Ieee || rule == Rule::MediumFloat
            }
            (Self::Push(_), Family::Push)
            | (Self::Flush, Family::Flush)
            | (Self::Order(_) | Self::Poison, Family::Order) => true,
            _ => false,
        }
    }

    /// What a GPU does that takes this way with a rule.
    pub fn describe(self, rule: Rule) -> String {
        let words = match (self, rule) {
            (Self::Fill(_), Rule::Infinity) => "the largest finite number",
            (Self::Fill(fill), Rule::SubgroupSize) => {
                return format!("with subgroups of {}", fill.subgroup_size());
            }
            (Self::Fill(_), Rule::Barrier) => "the invocations stopped there",
            (Self::Fill(_), Rule::DivergentIndex) => "one index for all invocations",
            (Self::Fill(_), Rule::Index) => "another element or value",
            (Self::Fill(_), Rule::DivergentDerivative | Rule::DiscardedDerivative) => {
                "another derivative"
            }
            (Self::Fill(Fill::One), _) => "1 as the undefined value",
            (Self::Fill(Fill::Zero), _) => "0 as the undefined value",
            (Self::Fill(Fill::Large), _) => "a large undefined value",
            (Self::Fill(Fill::Negative), _) => "a negative undefined value",
            (Self::Fill(Fill::Nan), _) => "stray bits as the undefined value",
            (Self::Push(Push::Up), _) => "errors upwards",
            (Self::Push(Push::Down), _) => "errors downwards",
            (Self::Push(Push::Seeded(seed)), _) => {
                return format!("with mixed errors (seed {seed})");
            }
            (_, Rule::Fusion) => "fusion",
            (_, Rule::Fma) => "two roundings",
            (_, Rule::Regrouping) => "regrouping",
            (_, Rule::Reciprocal) => "a reciprocal",
            (_, Rule::Coarse) => "coarse derivatives",
            (_, Rule::HalfRounding) => "rounding towards zero",
            (_, Rule::Mix) => "another formula",
            (Self::Form(_), _) => "optimization",
            (Self::Narrow(Narrow::Ieee), _) => "16 bits",
            (Self::Narrow(Narrow::Saturating), _) => "16 bits that saturate and flush",
            (Self::Flush, _) => "subnormals flushed",
            (Self::Order(Order::Forward), _) => "one invocation at a time",
            (Self::Order(Order::Backward), _) => "the last invocation first",
            (Self::Poison, _) => unreachable!("no witness has it"),
        };
        format!("with {words}")
    }
}

/// One way, at some sites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layer {
    pub way: Way,
    pub sites: Sites,
}

/// A conforming GPU. With no layers it is the reference, which computes each operation as written,
/// in IEEE 754 arithmetic.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Plan {
    layers: Vec<Layer>,
    /// The lines on which `fract` and `mod` give a constant. That keeps noise which the user has
    /// accepted from magnifying the errors of other lines.
    silenced: BTreeSet<Place>,
}

impl Plan {
    /// The reference, with the noise on the lines of these sites silenced.
    pub fn silencing(sites: &Sites) -> Self {
        Self {
            layers: Vec::new(),
            silenced: sites.iter().map(|own| own.place).collect(),
        }
    }

    pub fn is_reference(&self) -> bool {
        self.layers.is_empty() && self.silenced.is_empty()
    }

    pub fn silences(&self, place: Place) -> bool {
        self.silenced.contains(&place)
    }

    /// This plan, and a way at those of the sites that it varies.
    pub fn with<'a>(&self, way: Way, sites: impl IntoIterator<Item = &'a Site>) -> Self {
        let varied = sites.into_iter().filter(|site| way.varies(site.rule));
        let (mut plan, sites): (_, Sites) = (self.clone(), varied.copied().collect());
        plan.layers
            .extend((!sites.is_empty()).then_some(Layer { way, sites }));
        plan
    }

    /// The last layer wins.
    pub fn way_at(&self, site: &Site) -> Option<Way> {
        let layer = self.layers.iter().rfind(|layer| layer.sites.contains(site));
        layer.map(|layer| layer.way)
    }

    pub fn ways(&self) -> impl Iterator<Item = Way> {
        self.layers.iter().map(|layer| layer.way)
    }

    pub fn order(&self) -> Option<Order> {
        self.ways().find_map(|way| match way {
            Way::Order(order) => Some(order),
            _ => None,
        })
    }
}
