//! The pairs of conforming GPUs that are compared, and the bisection that finds the line.

use crate::Study;
use crate::plan::{Fill, Form, Narrow, Order, Plan, Push, Site, Sites, Way};
use crate::rule::{Family, Rule};
use crate::visible::Effect;

/// Two GPUs that differ in the way that they take at some sites.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    /// What both have in common.
    pub context: Plan,
    /// `None` is the way of the reference.
    pub first: Option<Way>,
    pub second: Way,
    /// The sites that are in question.
    pub sites: Vec<Site>,
}

/// A site that is needed for a visible difference.
#[derive(Clone, Debug)]
pub(crate) struct Culprit {
    pub site: Site,
    /// The other sites that it needs.
    pub accomplices: Vec<Site>,
    pub effect: Effect,
}

impl Trial {
    /// All that are worth running. Only `suspects` are in question; `noise` is silenced where
    /// permitted error is.
    pub fn all(suspects: &Sites, others: &Sites, noise: &Sites) -> Vec<Self> {
        let (plain, quiet) = (Plan::default(), Plan::silencing(noise));
        let trial = |context: &Plan, first, second: Way| Self {
            context: context.clone(),
            first,
            second,
            sites: (suspects
                .iter()
                .filter(|site| second.varies(site.rule))
                .copied())
            .collect(),
        };
        let [up, down, one, two] =
            [Push::Up, Push::Down, Push::Seeded(1), Push::Seeded(2)].map(Way::Push);
        let orders = [Order::Backward, Order::Forward].map(Way::Order);
        let narrows = [Narrow::Ieee, Narrow::Saturating].map(Way::Narrow);
        let mut trials = Vec::new();
        let certain = Fill::ALL.map(Way::Fill).into_iter().chain(orders);
        trials.extend(certain.map(|way| trial(&plain, None, way)));
        // Checking every float for a NaN is costly, so two fills must do for that.
        for own in &mut trials {
            let tries_nan = matches!(own.second, Way::Fill(Fill::Zero | Fill::Large));
            own.sites.retain(|site| tries_nan || site.rule != Rule::Nan);
        }
        let pushes = [
            (None, up),
            (None, down),
            (Some(up), down),
            (None, one),
            (Some(one), two),
        ];
        trials.extend(pushes.map(|(first, second)| trial(&quiet, first, second)));
        let rounded = narrows
            .into_iter()
            .chain(Form::ALL.map(Way::Form))
            .chain([Way::Flush]);
        trials.extend(rounded.map(|way| trial(&quiet, None, way)));
        // Permitted error can take an operand over the edge of a domain, as in `acos(dot(n, n))`.
        for error in [up, down, Way::Form(Form::FuseFirst), narrows[0]] {
            let context = plain.with(error, suspects.iter().chain(others));
            let mut edge = trial(&context, None, Way::Fill(Fill::One));
            edge.sites.retain(|site| site.rule.has_edge());
            trials.extend((!context.is_reference()).then_some(edge));
        }
        trials.retain(|trial| !trial.sites.is_empty());
        trials
    }

    /// Whether it is about permitted error, which may flip a few pixels on an edge.
    pub fn is_about_error(&self) -> bool {
        !matches!(self.second, Way::Fill(_) | Way::Order(_) | Way::Poison)
    }

    pub fn narrows(&self) -> bool {
        matches!(self.second, Way::Narrow(_))
    }

    pub fn is_about_order(&self) -> bool {
        (self.sites.first()).is_some_and(|site| site.rule.family() == Family::Order)
    }

    pub fn plans<'a>(&self, sites: impl IntoIterator<Item = &'a Site> + Clone) -> [Plan; 2] {
        [self.first, Some(self.second)].map(|way| match way {
            Some(way) => self.context.with(way, sites.clone()),
            None => self.context.clone(),
        })
    }

    pub fn effect_of<'a>(
        &self,
        study: &Study,
        sites: impl IntoIterator<Item = &'a Site> + Clone,
    ) -> Effect {
        study.compare(&self.plans(sites), self.is_about_error())
    }

    pub fn effect(&self, study: &Study) -> Effect {
        self.effect_of(study, &self.sites)
    }

    /// Halves the sites, whose `effect` is visible, towards the one that does most. Where neither
    /// half shows alone, the lesser one stays varied.
    pub fn bisect(&self, study: &Study, mut effect: Effect) -> Culprit {
        let (mut sites, mut accomplices) = (&self.sites[..], Vec::new());
        while sites.len() > 1 {
            let halves = <[_; 2]>::from(sites.split_at(sites.len() / 2));
            study.prepare(
                halves
                    .iter()
                    .flat_map(|half| self.plans(half.iter().chain(&accomplices))),
            );
            let [first, second] =
                halves.map(|half| self.effect_of(study, half.iter().chain(&accomplices)));
            // A value is rounded to 16 bits where it is stored, and again at each later use.
            let is_source = self.narrows() && first.is_visible() && first.is_about(&second);
            let (index, own) = if second.rank() > first.rank() && !is_source {
                (1, second)
            } else {
                (0, first)
            };
            sites = halves[index];
            match own.is_visible() {
                true => effect = own,
                false => accomplices.extend_from_slice(halves[1 - index]),
            }
        }
        Culprit {
            site: sites[0],
            accomplices,
            effect,
        }
    }
}
