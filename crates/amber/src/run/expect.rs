//! `EXPECT`, with Amber's rules for tolerances.

use nir_core::{Base, Scalar};
use sim_capture::{Outcome, Status};
use sim_runtime::Comparison;

use super::{Done, Runner, error};
use crate::element::{Element, Number};
use crate::model::{Buffer, Expectation, Tolerance};

/// How far `EQ` lets floats differ.
const FLOAT_TOLERANCE: Tolerance = Tolerance::Percent(1e-6);
/// How far a colour's channels may differ, unless the script says.
const COLOR_TOLERANCE: Tolerance = Tolerance::Absolute(0.002);

impl Tolerance {
    fn admits(self, found: f64, expected: f64) -> bool {
        let most = match self {
            Self::Absolute(most) => most,
            Self::Percent(share) => share / 100.0 * expected.abs(),
        };
        found == expected
            || (found.is_nan() && expected.is_nan())
            || (expected.is_finite() && (found - expected).abs() <= most)
    }
}

/// One tolerance serves all components.
fn for_component(tolerances: &[Tolerance], component: usize) -> Option<Tolerance> {
    tolerances.get(component).or(tolerances.first()).copied()
}

/// What is wrong, if anything.
type Mismatch = Option<String>;

fn numbers(
    element: &Element,
    bytes: &[u8],
    (comparison, tolerances): (Comparison, &[Tolerance]),
    expected: &[Number],
) -> Done<Mismatch> {
    // A script's 16-bit floats are compared at 32 bits.
    let scalar = if element.scalar == Scalar::F16 {
        Scalar::F32
    } else {
        element.scalar
    };
    for (index, &written) in expected.iter().enumerate() {
        let (Some(found), Some(bits)) = (element.number(bytes, index), written.encode(scalar))
        else {
            return error(format!(
                "{written} lies past the end of the buffer, or is not of its type"
            ));
        };
        let holds = match (
            found,
            Number::decode(bits, scalar),
            for_component(tolerances, index % element.offsets.len()),
        ) {
            (Number::Integer(found), Number::Integer(wanted), None) => {
                comparison.passes(found, wanted)
            }
            (found, wanted, tolerance) => {
                let is_equal = tolerance
                    .unwrap_or(FLOAT_TOLERANCE)
                    .admits(found.as_float(), wanted.as_float());
                match comparison {
                    Comparison::Equal => is_equal,
                    Comparison::NotEqual => !is_equal,
                    _ => comparison.passes(found.as_float(), wanted.as_float()),
                }
            }
        };
        if !holds {
            let relation = [
                "",
                "below ",
                "",
                "at most ",
                "above ",
                "anything but ",
                "at least ",
                "",
            ][comparison as usize];
            return Ok(Some(format!(
                "value {index} is {found}, expected {relation}{written}"
            )));
        }
    }
    Ok(None)
}

fn colors(
    buffer: &Buffer,
    bytes: &[u8],
    [x, y, width, height]: [u32; 4],
    (color, tolerances): (&[f64], &[Tolerance]),
) -> Done<Mismatch> {
    let (Some(format), Some(size)) = (buffer.element.format, buffer.size) else {
        return error(format!("`{}` is not an image", buffer.name));
    };
    let (right, bottom) = (x.saturating_add(width), y.saturating_add(height));
    if right > size[0] || bottom > size[1] {
        return error(format!(
            "the area reaches outside `{}`, which is {} by {}",
            buffer.name, size[0], size[1]
        ));
    }
    // The stored numbers are compared, without the sRGB curve.
    let (format, stride) = (
        format.linear(),
        buffer.element.bytes * buffer.samples as usize,
    );
    let value = |bits: u32| match format.base() {
        Base::Float => f32::from_bits(bits).into(),
        base => Number::decode(bits.into(), Scalar::new(base, 32)).as_float(),
    };
    let mut wrong = (y..bottom)
        .flat_map(|y| (x..right).map(move |x| (x, y)))
        .filter_map(|(x, y)| {
            let found = format
                .decode(&bytes[(y as usize * size[0] as usize + x as usize) * stride..])
                .map(value);
            let holds = |channel: usize| {
                format.channels[channel].bits == 0
                    || for_component(tolerances, channel)
                        .unwrap_or(COLOR_TOLERANCE)
                        .admits(found[channel], color[channel])
            };
            (!(0..color.len()).all(holds)).then_some((x, y, found))
        });
    let in_bytes = |color: &[f64]| {
        Vec::from_iter(
            color
                .iter()
                .map(|channel| format!("{}", (channel * 2550.0).round() / 10.0)),
        )
        .join(" ")
    };
    Ok(wrong.next().map(|(x, y, found)| {
        let (found, others) = (in_bytes(&found[..color.len()]), wrong.count());
        format!(
            "pixel ({x}, {y}) is {found}, expected {}; {others} more differ",
            in_bytes(color)
        )
    }))
}

impl Runner<'_> {
    pub(super) fn expect(&mut self, at: usize, index: usize, expectation: &Expectation) -> Done {
        let (buffer, bytes) = (&self.model.buffers[index], self.memory.read(index)?);
        let mismatch = match *expectation {
            Expectation::Numbers {
                offset,
                comparison,
                ref tolerances,
                numbers: ref expected,
            } => numbers(
                &buffer.element,
                bytes.get(offset..).unwrap_or_default(),
                (comparison, tolerances),
                expected,
            )?,
            Expectation::Color {
                area,
                ref color,
                ref tolerances,
            } => colors(buffer, &bytes, area, (color, tolerances))?,
            Expectation::SameAs(other) => self.compare(buffer, &bytes, other, None)?,
            Expectation::CloseTo(other, most) => self.compare(buffer, &bytes, other, Some(most))?,
        };
        let source = &self.script.source;
        if let Some(mismatch) = mismatch.filter(|_| self.report.outcome.status == Status::Pass) {
            self.report.outcome = Outcome::new(
                Status::Fail,
                source.error_at(at, format!("`{}`: {mismatch}", buffer.name)),
            );
        }
        // A second check of what no shader has touched since shows nothing new.
        if self.options.outputs
            && self.probed.insert(index)
            && let Some(mut output) = self.memory.output(index)?
        {
            output.probe = Some(source.first_line + source.text[..at].matches('\n').count() as u32);
            self.report.outputs.push(output);
        }
        Ok(())
    }

    /// Without a tolerance, the bytes must be the same.
    fn compare(
        &mut self,
        buffer: &Buffer,
        bytes: &[u8],
        other: usize,
        tolerance: Option<f64>,
    ) -> Done<Mismatch> {
        let (theirs, Buffer { name, element, .. }) =
            (self.memory.read(other)?, &self.model.buffers[other]);
        if theirs.len() != bytes.len() || *element != buffer.element {
            return Ok(Some(format!("it differs from `{name}` in type or size")));
        }
        let count = bytes.len() / element.bytes * element.offsets.len();
        let pair = |index| {
            element
                .number(bytes, index)
                .zip(element.number(&theirs, index))
        };
        if let Some(most) = tolerance {
            let squares = (0..count)
                .filter_map(pair)
                .map(|(a, b)| (a.as_float() - b.as_float()).powi(2));
            let error = (squares.sum::<f64>() / count.max(1) as f64).sqrt();
            return Ok((error > most || error.is_nan())
                .then(|| format!("its root mean square difference from `{name}` is {error}")));
        }
        let first =
            (0..count).find(|&index| bytes[element.place(index)] != theirs[element.place(index)]);
        Ok(first.and_then(|index| {
            pair(index).map(|(found, wanted)| {
                format!("value {index} is {found}, and in `{name}` {wanted}")
            })
        }))
    }
}
