//! The commands that run: `RUN`, `CLEAR`, `COPY`, `EXPECT` and `REPEAT`.

use sim_device::Topology;
use sim_runtime::Comparison;

use super::words::Words;
use super::{Kind, Parsed, Parser};
use crate::element::Number;
use crate::model::{Command, Drawing, Expectation, Step, Tolerance};

/// The most times that `REPEAT` runs its commands, and the most cells of a grid.
const MAX_COUNT: u32 = 1 << 20;

const TOPOLOGIES: [(&str, Topology); 10] = [
    ("POINT_LIST", Topology::Points),
    ("LINE_LIST", Topology::Lines),
    ("LINE_STRIP", Topology::LineStrip),
    ("TRIANGLE_LIST", Topology::Triangles),
    ("TRIANGLE_STRIP", Topology::TriangleStrip),
    ("TRIANGLE_FAN", Topology::TriangleFan),
    ("LINE_LIST_WITH_ADJACENCY", Topology::LinesAdjacency),
    ("LINE_STRIP_WITH_ADJACENCY", Topology::LineStripAdjacency),
    ("TRIANGLE_LIST_WITH_ADJACENCY", Topology::TrianglesAdjacency),
    (
        "TRIANGLE_STRIP_WITH_ADJACENCY",
        Topology::TriangleStripAdjacency,
    ),
];

impl Parser<'_> {
    pub(super) fn command(&mut self, word: &str, may_repeat: bool) -> Parsed<Step> {
        let at = self.words.at;
        let command = match word {
            "RUN" => self.run()?,
            "CLEAR" => Command::Clear(self.graphics_pipeline()?),
            "CLEAR_COLOR" => Command::ClearColor(
                self.graphics_pipeline()?,
                self.words.several(Words::float)?.map(|byte| byte / 255.0),
            ),
            "CLEAR_DEPTH" => Command::ClearDepth(self.graphics_pipeline()?, self.words.float()?),
            "CLEAR_STENCIL" => {
                Command::ClearStencil(self.graphics_pipeline()?, self.words.count()?)
            }
            "COPY" => self.copy()?,
            "EXPECT" => Command::Expect(self.known(Kind::Buffer)?, self.expectation()?),
            "REPEAT" if may_repeat => {
                let (count, mut steps) = (self.words.count()?, Vec::new());
                if count > MAX_COUNT {
                    return self
                        .words
                        .invalid(format!("the count passes the limit of {MAX_COUNT}"));
                }
                while !self.words.eat("END") {
                    let word = self.words.word("`END`")?;
                    steps.push(self.command(word, false)?);
                }
                Command::Repeat(count, steps)
            }
            _ => {
                return self
                    .words
                    .invalid(format!("`{word}` is not a command that can stand here"));
            }
        };
        Ok(Step { at, command })
    }

    fn graphics_pipeline(&mut self) -> Parsed<usize> {
        let pipeline = self.known(Kind::Pipeline)?;
        match self.model.pipelines[pipeline].is_compute {
            true => self.words.invalid("this command needs a graphics pipeline"),
            false => Ok(pipeline),
        }
    }

    /// A destination without a size takes the source's.
    fn copy(&mut self) -> Parsed<Command> {
        let from = self.known(Kind::Buffer)?;
        self.words.expect("TO")?;
        let (to, buffers) = (self.known(Kind::Buffer)?, &mut self.model.buffers);
        if buffers[to].len() == 0 {
            (buffers[to].size, buffers[to].bytes) =
                (buffers[from].size, vec![0; buffers[from].bytes.len()]);
        }
        if buffers[from].len() != buffers[to].len() {
            return self.words.invalid("the two buffers differ in size");
        }
        self.check_room(0).map(|()| Command::Copy { from, to })
    }

    fn run(&mut self) -> Parsed<Command> {
        self.words.eat("TIMED_EXECUTION");
        let (pipeline, words) = (self.known(Kind::Pipeline)?, &mut self.words);
        if self.model.pipelines[pipeline].is_compute {
            return Ok(Command::Dispatch(pipeline, words.several(Words::count)?));
        }
        let Some(has_cells) = words.choice(&[
            ("DRAW_RECT", Some(false)),
            ("DRAW_GRID", Some(true)),
            ("DRAW_ARRAY", None),
        ])?
        else {
            return Ok(Command::Draw(pipeline, array(words)?));
        };
        let [x, y] = words.after("POS", |words| words.several(Words::float))?;
        let [width, height] = words.after("SIZE", |words| words.several(Words::float))?;
        let cells = if has_cells {
            words.after("CELLS", |words| words.several(Words::count))?
        } else {
            [1; 2]
        };
        if cells[0].max(1).saturating_mul(cells[1].max(1)) > MAX_COUNT {
            return words.invalid(format!("the grid passes the limit of {MAX_COUNT} cells"));
        }
        Ok(Command::Draw(
            pipeline,
            Drawing::Grid([x, y, width, height], cells),
        ))
    }

    fn expectation(&mut self) -> Parsed<Expectation> {
        if self.words.eat("EQ_BUFFER") {
            return Ok(Expectation::SameAs(self.known(Kind::Buffer)?));
        } else if self.words.eat("RMSE_BUFFER") {
            return Ok(Expectation::CloseTo(
                self.known(Kind::Buffer)?,
                self.words.after("TOLERANCE", Words::number)?.as_float(),
            ));
        } else if self.words.eat("EQ_HISTOGRAM_EMD_BUFFER") {
            return self.words.unsupported("`EQ_HISTOGRAM_EMD_BUFFER`");
        }
        let words = &mut self.words;
        let x = words.after("IDX", Words::count)?;
        if let Some(y) = words.take(|word| word.parse().ok()) {
            let [width, height] = words.after("SIZE", |words| words.several(Words::count))?;
            let channels = words.choice(&[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
            let color = (0..channels)
                .map(|_| Ok(words.number()?.as_float() / 255.0))
                .collect::<Parsed<_>>()?;
            return Ok(Expectation::Color {
                area: [x, y, width, height],
                color,
                tolerances: tolerances(words)?,
            });
        }
        let tolerances = tolerances(words)?;
        let comparison = words.choice(&[
            ("EQ", Comparison::Equal),
            ("NE", Comparison::NotEqual),
            ("LT", Comparison::Less),
            ("LE", Comparison::LessOrEqual),
            ("GT", Comparison::Greater),
            ("GE", Comparison::GreaterOrEqual),
        ])?;
        let numbers = [vec![words.number()?], words.numbers()].concat();
        Ok(Expectation::Numbers {
            offset: x as usize,
            comparison,
            tolerances,
            numbers,
        })
    }
}

fn array(words: &mut Words) -> Parsed<Drawing> {
    words.expect("AS")?;
    if words.eat("PATCH_LIST") {
        return words.unsupported("tessellation");
    }
    Ok(Drawing::Array {
        topology: words.choice(&TOPOLOGIES)?,
        is_indexed: words.eat("INDEXED"),
        first: words.optional("START_IDX", Words::count)?.unwrap_or(0),
        count: words.optional("COUNT", Words::count)?,
        first_instance: words.optional("START_INSTANCE", Words::count)?.unwrap_or(0),
        instances: words.optional("INSTANCE_COUNT", Words::count)?.unwrap_or(1),
    })
}

fn tolerances(words: &mut Words) -> Parsed<Vec<Tolerance>> {
    let tolerance = |word: &str| match word.trim_end_matches(',').strip_suffix('%') {
        Some(share) => Some(Tolerance::Percent(Number::parse(share)?.as_float())),
        None => Some(Tolerance::Absolute(
            Number::parse(word.trim_end_matches(','))?.as_float(),
        )),
    };
    let first = words.optional("TOLERANCE", |words| words.read("a tolerance", tolerance))?;
    Ok(first
        .into_iter()
        .chain(std::iter::from_fn(|| {
            first.and_then(|_| words.take(tolerance))
        }))
        .collect())
}
