//! Finds the hazards of a test, and ranks them.

use rayon::prelude::*;

use crate::plan::{Fill, Plan, Site, Sites, Way};
use crate::race::Conflict;
use crate::rule::Family;
use crate::trial::{Culprit, Trial};
use crate::{Findings, Hazard, Kind, Remainder, Rule, Study, Witness};

/// The most hazards that are named.
const MAX_HAZARDS: usize = 12;

/// The most lines that one trial of permitted error names. In a chaotic shader, any line shows.
const MAX_LINES_OF_ERROR: usize = 3;

/// After this many runs, a search that has found a hazard names no more.
const MAX_RUNS: usize = 120;

/// A shader with more sites than this is slow to compile, and gets a third of those runs.
const MANY_SITES: usize = 800;

struct Found {
    trial: Trial,
    culprit: Culprit,
    /// The other access of a race.
    rival: Option<Site>,
    /// It goes away with the hazards before it.
    follows: bool,
}

impl Found {
    fn covers(&self, site: &Site) -> bool {
        let own = &self.culprit.site;
        (own.place, own.rule.kind()) == (site.place, site.rule.kind())
    }

    fn sites(&self) -> impl Iterator<Item = &Site> + Clone {
        self.culprit.accomplices.iter().chain([&self.culprit.site])
    }

    /// A barrier that fails makes races, and a race makes any value wrong.
    fn precedence(&self) -> u8 {
        match self.culprit.site.rule {
            Rule::Barrier => 0,
            Rule::Race => 1,
            _ => 2 + u8::from(self.follows),
        }
    }
}

struct Search<'a> {
    study: &'a Study<'a>,
    /// It looks for the hazards that comments accept, and not for the others.
    wants_accepted: bool,
    found: Vec<Found>,
    first_run: usize,
    is_cut: bool,
}

impl Search<'_> {
    fn is_spent(&mut self) -> bool {
        let runs = match self.study.sites.len() > MANY_SITES {
            true => MAX_RUNS / 3,
            false => MAX_RUNS,
        };
        let is_long = self.study.runs() - self.first_run > runs && !self.found.is_empty();
        self.is_cut |= is_long || self.found.len() >= MAX_HAZARDS;
        self.is_cut
    }

    fn add(&mut self, trial: &Trial, culprit: Culprit, rival: Option<Site>) {
        self.found.push(Found {
            trial: trial.clone(),
            culprit,
            rival,
            follows: false,
        });
    }

    fn name_lines(&mut self, mut trial: Trial) {
        let limit = if trial.is_about_error() {
            MAX_LINES_OF_ERROR
        } else {
            MAX_HAZARDS
        };
        for _ in 0..limit {
            trial.sites = self.open_sites(&trial).into_iter().copied().collect();
            if trial.sites.is_empty() || self.is_spent() {
                return;
            }
            let effect = trial.effect(self.study);
            if !effect.is_visible() {
                return;
            }
            let culprit = trial.bisect(self.study, effect);
            self.add(&trial, culprit, None);
        }
        self.is_cut |= !trial.is_about_error();
    }

    /// Whether what a line reads of common memory can reach an output.
    fn reaches_output(&self, conflict: &Conflict) -> bool {
        let is_on_line = |site: &&Site| site.place == conflict.site.place;
        let poisoned =
            Plan::default().with(Way::Poison, self.study.sites.iter().filter(is_on_line));
        self.study
            .compare(&[Plan::default(), poisoned], false)
            .is_visible()
    }

    /// An order holds for a whole dispatch, so the lines come from shadow memory.
    fn name_races(&mut self, trial: &Trial) {
        let is_known = |found: &Found| found.trial.is_about_order();
        if self.found.iter().any(is_known) {
            return;
        }
        let effect = trial.effect(self.study);
        if !effect.is_visible() {
            return;
        }
        let mut conflicts = self.study.conflicts();
        conflicts.truncate(MAX_HAZARDS);
        let reaching = |own: &&Conflict| !own.reads || self.reaches_output(own);
        let reaching: Vec<Conflict> = conflicts.iter().filter(reaching).copied().collect();
        let conflicts = if reaching.is_empty() {
            conflicts
        } else {
            reaching
        };
        let mut pairs: Vec<_> = conflicts
            .into_iter()
            .map(|own| (own.site, Some(own.other)))
            .collect();
        pairs.extend(pairs.is_empty().then(|| (trial.sites[0], None)));
        for (site, rival) in pairs {
            let is_accepted = [&site]
                .into_iter()
                .chain(&rival)
                .any(|site| self.study.is_accepted(site));
            let is_named =
                |found: &Found| found.covers(&site) || found.rival.as_ref() == Some(&site);
            if is_accepted == self.wants_accepted && !self.found.iter().any(is_named) {
                let culprit = Culprit {
                    site,
                    accomplices: Vec::new(),
                    effect: effect.clone(),
                };
                self.add(trial, culprit, rival);
            }
        }
    }

    /// A line that only rounds to 16 bits what an earlier hazard has rounded is the same hazard.
    fn drop_second_roundings(&mut self) {
        let repeats = |own: &Found, earlier: &Found| {
            let is_candidate = own.trial.narrows()
                && earlier.trial.narrows()
                && earlier.culprit.site.place < own.culprit.site.place
                && earlier.culprit.effect.is_about(&own.culprit.effect);
            let after = || Trial {
                context: (own.trial.context).with(own.trial.second, earlier.sites()),
                ..own.trial.clone()
            };
            is_candidate && !after().effect_of(self.study, own.sites()).is_visible()
        };
        let is_new = |own: &Found| !self.found.iter().any(|earlier| repeats(own, earlier));
        let mut kept = Vec::from_iter(self.found.iter().map(is_new)).into_iter();
        self.found.retain(|_| kept.next() == Some(true));
    }

    /// An unwritten variable reads as 0, and dividing by it is then no hazard of its own. So each
    /// hazard is tried again with the other undefined values filled in.
    fn find_consequences(&mut self) {
        let has_race = self.found.iter().any(|found| found.precedence() < 2);
        for index in 0..self.found.len() {
            let others = self
                .found
                .iter()
                .enumerate()
                .filter(|&(other, _)| other != index);
            let others = others.map(|(_, found)| &found.culprit.site);
            let others: Vec<&Site> = others
                .filter(|site| site.rule.family() == Family::Fill)
                .collect();
            let own = &self.found[index];
            if has_race && own.culprit.site.rule == Rule::Shared {
                self.found[index].follows = true;
                continue;
            } else if others.is_empty() || own.trial.is_about_order() {
                continue;
            }
            let fills = [Fill::One, Fill::Large].map(Way::Fill).into_iter();
            let follows = fills.filter(|&fill| fill != own.trial.second).all(|fill| {
                let trial = Trial {
                    context: own.trial.context.with(fill, others.iter().copied()),
                    ..own.trial.clone()
                };
                !trial.effect_of(self.study, own.sites()).is_visible()
            });
            self.found[index].follows = follows;
        }
    }

    fn hazard(&self, found: &Found) -> Hazard {
        let Found { trial, culprit, .. } = found;
        let (site, rule) = (&culprit.site, culprit.site.rule);
        let plans = trial.plans(found.sites());
        let context = trial
            .context
            .ways()
            .map(|way| way.describe(Rule::Fusion))
            .next();
        let behaviours = [trial.first, Some(trial.second)].map(|way| match (way, &context) {
            (Some(way), None) => way.describe(rule),
            (Some(way), Some(context)) => format!("{context} and {}", way.describe(rule)),
            (None, Some(context)) => context.clone(),
            (None, None) => "as written".to_owned(),
        });
        let mut others: Vec<_> = culprit.accomplices.iter().map(|own| own.place).collect();
        others.retain(|&other| other != site.place);
        others.sort_unstable();
        others.dedup();
        let witness = Witness {
            behaviours,
            sighting: culprit.effect.sighting.clone(),
            other_lines: others.len(),
        };
        Hazard {
            rival: found.rival.as_ref().map(|site| self.study.line(site)),
            follows: found.follows,
            plans: Some(plans),
            score: culprit.effect.score,
            ..Hazard::new(rule, site.place.0, self.study.line(site), witness)
        }
    }

    /// Finds the draw at which each hazard begins, and the operands there.
    fn add_details(&self, hazards: &mut [Hazard], found: &[Found]) {
        let pixel = |own: &Hazard| self.study.pixel_of(own.witness.sighting.as_ref()?);
        let (pixels, bench): (Vec<_>, _) = (hazards.iter().map(pixel).collect(), &self.study.bench);
        let is_shown = |own: &Found| {
            let rule = own.culprit.site.rule;
            rule.kind() != Kind::Uninitialized
                && !own.trial.is_about_order()
                && rule != Rule::Rewrite
        };
        self.study
            .count_runs(found.iter().filter(|own| is_shown(own)).count());
        (hazards, found, pixels)
            .into_par_iter()
            .for_each(|(hazard, found, pixel)| {
                let (plans, site) = (found.trial.plans(found.sites()), &found.culprit.site);
                hazard.origin = bench.origin(&plans, site, hazard.witness.sighting.as_ref());
                if is_shown(found) {
                    hazard.evaluation = bench.evaluate(&plans, site, pixel, hazard.origin.as_ref());
                }
            });
    }

    /// Those of a trial's sites that no hazard has been found at.
    fn open_sites<'t>(&self, trial: &'t Trial) -> Vec<&'t Site> {
        let is_open = |site: &&Site| !self.found.iter().any(|found| found.covers(site));
        trial.sites.iter().filter(is_open).collect()
    }

    fn run(mut self, trials: Vec<Trial>) -> (Vec<Hazard>, bool) {
        for (index, trial) in trials.iter().enumerate() {
            if !self.is_cut {
                let rest = trials[index..]
                    .iter()
                    .map(|own| own.plans(self.open_sites(own)));
                self.study.prepare(rest.flatten());
            }
            match trial.is_about_order() {
                true => self.name_races(trial),
                false => self.name_lines(trial.clone()),
            }
        }
        self.drop_second_roundings();
        self.find_consequences();
        let mut found = std::mem::take(&mut self.found);
        found.sort_by(|a, b| {
            let by_view = b.culprit.effect.score.total_cmp(&a.culprit.effect.score);
            a.precedence().cmp(&b.precedence()).then(by_view)
        });
        let mut hazards: Vec<Hazard> = found.iter().map(|found| self.hazard(found)).collect();
        self.add_details(&mut hazards, &found);
        (hazards, self.is_cut)
    }
}

impl Study<'_> {
    fn is_accepted(&self, site: &Site) -> bool {
        self.line(site).accepts(site.rule.kind())
    }

    /// The trials for those of the wanted sites that are accepted, or for the others.
    pub(crate) fn trials(
        &self,
        wants_accepted: bool,
        is_wanted: &dyn Fn(&Site) -> bool,
    ) -> Vec<Trial> {
        let accepted: Sites = (self
            .sites
            .iter()
            .filter(|site| self.is_accepted(site))
            .copied())
        .collect();
        // Either access of a race may have the comment, so those sites are sorted out later.
        let is_suspect = |site: &Site| {
            let is_order = site.rule.family() == Family::Order && !accepted.is_empty();
            is_wanted(site) && (is_order || accepted.contains(site) == wants_accepted)
        };
        let (suspects, others): (Sites, Sites) = self.sites.iter().copied().partition(is_suspect);
        let noise = accepted
            .iter()
            .filter(|site| site.rule.kind() == Kind::Precision && !wants_accepted);
        Trial::all(&suspects, &others, &noise.copied().collect())
    }

    /// Finds the hazards of the wanted rules.
    pub fn search(&self, is_wanted: &dyn Fn(Rule) -> bool) -> Findings {
        let [(hazards, is_cut), (accepted, _)] = [false, true].map(|wants_accepted| {
            let search = Search {
                study: self,
                wants_accepted,
                found: Vec::new(),
                first_run: self.runs(),
                is_cut: false,
            };
            search.run(self.trials(wants_accepted, &|site| is_wanted(site.rule)))
        });
        Findings {
            hazards,
            accepted,
            is_cut,
        }
    }

    /// Whether one of the wanted rules has a hazard. It names no line, and so is far quicker than
    /// a search.
    pub fn has_hazard(&self, is_wanted: &dyn Fn(Rule) -> bool) -> bool {
        let mut trials = self.trials(false, &|site| is_wanted(site.rule)).into_iter();
        trials.any(|trial| trial.effect(self).is_visible())
    }

    /// What is left of one of this test's hazards in the study of a fixed one. It is `None` if the
    /// fix has changed what the test is meant to draw, as `flat` does to a gradient.
    pub fn remainder(&self, hazard: &Hazard, fixed: &Study) -> Option<Remainder> {
        if hazard.rule == Rule::Interpolation {
            let is_like = |plan| {
                let results = self.results(plan);
                results.is_some_and(|own| self.sighting([&own, fixed.reference()], true).is_none())
            };
            hazard.plans.iter().flatten().any(is_like).then_some(())?;
        }
        // A qualifier works on many lines, and an `#extension` for it moves them.
        let is_wanted = |site: &Site| match hazard.rule.family() {
            family @ (Family::Form | Family::Narrow | Family::Order) => {
                site.rule.family() == family
            }
            _ => site.rule == hazard.rule && fixed.line(site).number == hazard.line.number,
        };
        let effects = fixed
            .trials(false, &is_wanted)
            .into_iter()
            .map(|trial| trial.effect(fixed));
        let (difference, is_visible) = effects.fold((0.0, false), |(largest, shows), effect| {
            (effect.largest.max(largest), shows || effect.is_visible())
        });
        Some(Remainder {
            difference,
            is_visible,
        })
    }
}
