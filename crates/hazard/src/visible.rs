//! Which differences between two runs can be seen.

use std::fmt;
use std::str::FromStr;

use blame::{Change, Results, Spot, Tile, Value};
use nir_core::Base;
use serde::Serialize;
use sim_capture::{Layout, Output, Read, Role};

/// A few pixels on an edge always flip, so permitted error must change more than this share.
const EDGE_SHARE: f64 = 0.01;

/// How far two results may be apart. Above a magnitude of 1 it is relative. Integers have none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    color: f64,
    float: f64,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self {
            color: 2.0 / 255.0,
            float: 0.001,
        }
    }
}

impl FromStr for Tolerance {
    type Err = &'static str;

    /// Reads `0.01`, `1%` or `4/255`, for colours and other floats alike.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fraction = text.strip_suffix('%').map(|share| (share, "100"));
        let (top, bottom) = fraction.or(text.split_once('/')).unwrap_or((text, "1"));
        let numbers = top
            .trim()
            .parse::<f64>()
            .ok()
            .zip(bottom.trim().parse::<f64>().ok());
        let value = numbers.map(|(top, bottom)| top / bottom);
        let value = value.filter(|value| (0.0..1.0).contains(value));
        let value = value.ok_or("expected a number from 0 to below 1, as in 0.01, 1% or 4/255")?;
        Ok(Self {
            color: value,
            float: value,
        })
    }
}

/// How far apart two floats are, from 0 to 1. A window shows only what lies from 0 to 1.
#[inline(always)]
fn gap(is_window: bool, x: f64, y: f64) -> f64 {
    let shown = |number: f64| if number > 0.0 { number.min(1.0) } else { 0.0 };
    match is_window {
        true => (shown(x) - shown(y)).abs(),
        false => ((x - y).abs() / x.abs().max(y.abs()).max(1.0)).min(1.0),
    }
}

/// The gaps of some pixels or words.
#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f64,
    largest: f64,
    /// How many can be seen, and the first of the widest of those, with its number.
    count: u64,
    worst: Option<(f64, usize)>,
}

impl Tally {
    /// Tells whether this is the worst so far.
    #[inline(always)]
    fn add(&mut self, gap: f64, shows: bool, number: usize) -> bool {
        self.merge(Self {
            sum: gap,
            largest: gap,
            count: shows.into(),
            worst: shows.then_some((gap, number)),
        })
    }

    /// Tells whether the later ones have the worst.
    #[inline(always)]
    fn merge(&mut self, later: Self) -> bool {
        (self.sum, self.count) = (self.sum + later.sum, self.count + later.count);
        if later.largest > self.largest {
            self.largest = later.largest;
        }
        let is_worse = later
            .worst
            .is_some_and(|(gap, _)| self.worst.is_none_or(|own| gap > own.0));
        if is_worse {
            self.worst = later.worst;
        }
        is_worse
    }
}

impl Tolerance {
    /// Whether any changed bit counts.
    pub fn is_exact(self) -> bool {
        self.float == 0.0
    }

    /// How far apart two values are, from 0 to 1, and whether that is too far.
    fn judge(self, role: Option<Role>, [a, b]: [Value; 2]) -> (f64, bool) {
        if a.is_same(b) {
            return (0.0, false);
        } else if a.scalar.base != Base::Float {
            return (1.0, true);
        }
        let gap = gap(role == Some(Role::Window), a.number(), b.number());
        (gap, gap > self.limit(role))
    }

    /// The greatest gap that cannot be seen.
    fn limit(self, role: Option<Role>) -> f64 {
        let is_color = role.is_some_and(|role| role != Role::Depth);
        // The slack keeps a step of exactly 2/255 between two rounded bytes inside.
        match (self.is_exact(), is_color) {
            (true, _) => -1.0,
            (_, true) => self.color * 1.0001,
            (_, false) => self.float * 1.0001,
        }
    }

    /// What [`Self::worst`] gives for the pixels of a tile.
    #[inline(always)]
    fn tally(self, role: Option<Role>, Tile { start, colors }: Tile) -> Tally {
        let [first, second] = colors.map(<[_]>::as_flattened);
        let (mut gaps, is_window) = (vec![0.0; first.len()], role == Some(Role::Window));
        for ((own, &a), &b) in gaps.iter_mut().zip(first).zip(second) {
            let is_same = (a.to_bits() == b.to_bits()) | (a.is_nan() & b.is_nan());
            *own = if is_same {
                -1.0
            } else {
                gap(is_window, a.into(), b.into())
            };
        }
        let (mut tally, limit) = (Tally::default(), self.limit(role));
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        for (pixel, &[a, b, c, d]) in (start..).zip(gaps.as_chunks().0) {
            let gap = greater(greater(a, b), greater(c, d));
            tally.add(greater(gap, 0.0), gap > limit, pixel);
        }
        tally
    }

    /// The worst pair of a change, how far apart it is, and whether that can be seen.
    pub(crate) fn worst(self, output: &Output, change: Change) -> (usize, f64, bool) {
        let role = output.role();
        let judged = change.values.iter().map(|&pair| self.judge(role, pair));
        let judged = judged
            .enumerate()
            .map(|(index, (gap, shows))| (index, gap, shows));
        judged.fold((0, 0.0, false), |best, own| {
            match (own.2, own.1) > (best.2, best.1) {
                true => own,
                false => best,
            }
        })
    }

    /// The pixels of an output that differ visibly.
    pub(crate) fn marks(self, [first, second]: [&Results; 2], output: usize) -> Vec<[u32; 2]> {
        let mut marks = Vec::new();
        first.for_each_change(second, output, &mut |change| {
            if let Spot::Texel([x, y, _]) = change.spot
                && self.worst(&first.outputs[output], change).2
            {
                marks.push([x, y]);
            }
        });
        marks
    }
}

/// The largest visible difference between two runs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Sighting {
    /// The picture or buffer, such as `the window` or `ssbo 0`.
    pub output: String,
    /// The line of the test at which it was read, if it is not the state at the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<u32>,
    /// In a capture, the frame in which it was read or shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<u32>,
    /// The channel, buffer variable or vertex output.
    pub part: String,
    /// In a picture, x and y from the bottom left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel: Option<[u32; 2]>,
    /// In a storage buffer, its binding and the offset in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<[u32; 2]>,
    /// What the two runs have there.
    pub values: [Value; 2],
    /// How far apart those are, from 0 to 1: absolute below a magnitude of 1, and relative above.
    pub difference: f64,
    /// How many pixels or words of this output differ visibly.
    pub count: u64,
    /// How many there are. Of a picture, only those that were drawn count.
    pub total: u64,
    #[serde(skip)]
    pub(crate) index: usize,
    #[serde(skip)]
    pub(crate) spot: Spot,
    #[serde(skip)]
    pub(crate) read: Option<Read>,
}

impl fmt::Display for Sighting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.part)?;
        if let Some([x, y]) = self.pixel {
            write!(f, " at pixel {x},{y}")?;
        }
        write!(f, " of {}", self.output)?;
        (self.frame).map_or(Ok(()), |frame| write!(f, " in frame {frame}"))?;
        self.probe
            .map_or(Ok(()), |line| write!(f, ", after line {line},"))
    }
}

/// How two runs differ.
#[derive(Clone, Debug, Default)]
pub(crate) struct Effect {
    /// The mean difference in the output where that is largest, visible or not.
    pub score: f64,
    /// The largest difference in that output, visible or not.
    pub largest: f64,
    pub sighting: Option<Sighting>,
    /// One run has a loop that does not end.
    pub hangs: bool,
}

impl Effect {
    /// Whether both are of about the same size.
    pub fn is_about(&self, other: &Self) -> bool {
        self.score.min(other.score) >= 0.75 * self.score.max(other.score)
    }

    pub fn is_visible(&self) -> bool {
        self.sighting.is_some() || self.hangs
    }

    /// Orders effects by what a viewer would see.
    pub fn rank(&self) -> (bool, f64) {
        (self.is_visible(), self.score)
    }
}

fn describe(output: &Output, spot: Spot, channel: usize) -> (String, Option<[u32; 2]>) {
    match (spot, &output.layout) {
        (
            Spot::Texel(_),
            &Layout::Texels {
                role: Role::Depth, ..
            },
        ) => (["depth", "stencil"][channel % 2].to_owned(), None),
        (Spot::Texel(_), Layout::Texels { format, .. }) => {
            let present = ["red", "green", "blue", "alpha"]
                .into_iter()
                .zip(format.channels);
            let names = present
                .filter(|(_, own)| own.bits > 0)
                .map(|(name, _)| name);
            (
                names.cycle().nth(channel).unwrap_or_default().to_owned(),
                None,
            )
        }
        (Spot::Word(offset), Layout::Words { block, .. }) => {
            let block = block.as_ref();
            let member = block.and_then(|block| blame::member_name(block, offset));
            let name = member.unwrap_or_else(|| format!("byte {offset}"));
            (name, block.map(|block| [block.binding, offset]))
        }
        (Spot::Vertex(vertex, index), Layout::Vertices(scalars)) => {
            (format!("{} of vertex {vertex}", scalars[index].0), None)
        }
        _ => unreachable!("a spot fits its output"),
    }
}

/// Judges the differences between runs of one test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewer {
    pub tolerance: Tolerance,
    /// The pixels that were drawn, or the invocations that may have written images.
    pub drawn: u64,
    /// The shaders read memory that they write, so what the test overwrites may be a step to the result.
    pub builds_on_results: bool,
}

impl Viewer {
    /// Compares two versions of the output with an index.
    pub fn look_at(&self, both: [&Output; 2], index: usize, ignores_edges: bool) -> Effect {
        let output = both[0];
        let (role, mut tally) = (output.role(), Tally::default());
        let mut worst = None::<(f64, Spot, usize, [Value; 2])>;
        let mut judge = |change: Change| {
            let (channel, gap, shows) = self.tolerance.worst(output, change);
            if tally.add(gap, shows, 0) {
                worst = Some((gap, change.spot, channel, change.values[channel]));
            }
        };
        match blame::measure_tiles(
            both,
            #[inline(always)]
            |tile| self.tolerance.tally(role, tile),
        ) {
            Some(tiles) => {
                let mut all = Tally::default();
                tiles.into_iter().for_each(|tile| _ = all.merge(tile));
                (all.worst).inspect(|&(_, pixel)| blame::visit_pixel(both, pixel, &mut judge));
                tally = all;
            }
            None => blame::for_each_change(both, &mut judge),
        }
        let Tally {
            sum,
            largest,
            count,
            ..
        } = tally;
        let is_picture = matches!(output.layout, Layout::Texels { .. });
        let total = match output.element_count() {
            all if is_picture && self.drawn > 0 => all.min(self.drawn),
            all => all,
        };
        let ignores_edges = ignores_edges && is_picture && !self.tolerance.is_exact();
        let worst = worst.filter(|_| !ignores_edges || count as f64 > EDGE_SHARE * total as f64);
        let sighting = worst.map(|(difference, spot, channel, values)| {
            let (part, word) = describe(output, spot, channel);
            Sighting {
                output: output.name.clone(),
                probe: output.probe,
                frame: output.read.map(|read| read.frame),
                spot,
                read: output.read,
                part,
                pixel: if let Spot::Texel([x, y, _]) = spot {
                    Some([x, y])
                } else {
                    None
                },
                word,
                values,
                difference,
                count,
                total: total.max(count),
                index,
            }
        });
        Effect {
            score: (sum / total.max(1) as f64).min(1.0),
            largest,
            sighting,
            hangs: false,
        }
    }

    /// What a probe has read counts only if the state at the end shows nothing.
    pub fn compare(&self, runs: [&Results; 2], ignores_edges: bool) -> Effect {
        let mut best = Effect::default();
        for (index, (output, other)) in runs[0].outputs.iter().zip(&runs[1].outputs).enumerate() {
            let is_settled =
                |sighting: &Sighting| sighting.probe.is_none() && output.probe.is_some();
            if best.sighting.as_ref().is_some_and(is_settled) {
                break;
            } else if output.is_overwritten && self.builds_on_results {
                continue;
            }
            let effect = self.look_at([output, other], index, ignores_edges);
            if effect.rank() > best.rank() {
                best = effect;
            }
        }
        best
    }
}
