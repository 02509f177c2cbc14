//! Commands that record vertices by transform feedback, and check them.

use gl_stack::Kind;
use gl_stack::gl::{
    PRIMITIVES_GENERATED, QUERY_RESULT, TRANSFORM_FEEDBACK_BUFFER as FEEDBACK,
    TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN,
};
use nir_core::{Base, float};

use super::{Arguments, Form, buffers, draw};
use crate::Layout;
use crate::run::{Runner, Step, failed, wrong};

pub(super) const FORMS: &[Form] = &[
    ("xfb buffer object %2i", |r, a| {
        buffers::make(r, FEEDBACK, a.uint(0), a.numbers[1])
    }),
    ("xfb draw arrays %e %2i", record),
    ("probe xfb buffer float %2i %f", |r, a| {
        let bytes = buffers::read(r, FEEDBACK, a.uint(0), 4.0 * a.numbers[1])?;
        check(
            f32::from_le_bytes(bytes).into(),
            a.numbers[2],
            r.tolerance[0].into(),
        )
    }),
    ("probe xfb buffer double %2i %d", |r, a| {
        let bytes = buffers::read(r, FEEDBACK, a.uint(0), 8.0 * a.numbers[1])?;
        check(
            f64::from_le_bytes(bytes),
            a.numbers[2],
            r.tolerance[0].into(),
        )
    }),
    ("verify query_object %e %i", |r, a| {
        let query = r
            .queries
            .get(&a.uint(0))
            .ok_or_else(|| wrong("no `xfb draw arrays` has made this query"))?;
        check(
            r.gl.query_parameter(*query, QUERY_RESULT)? as f64,
            a.numbers[1],
            0.0,
        )
    }),
    ("probe feedback %w %i %2d", output),
];

fn check(observed: f64, expected: f64, tolerance: f64) -> Step {
    match observed == expected || (observed - expected).abs() <= tolerance {
        true => Ok(()),
        false => Err(failed(format!(
            "expected {expected:?}, observed {observed:?}"
        ))),
    }
}

/// `xfb draw arrays MODE FIRST COUNT`, into the buffers that the shader's layout qualifiers name.
fn record(runner: &mut Runner, arguments: &Arguments) -> Step {
    runner.program()?;
    let targets = [PRIMITIVES_GENERATED, TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN];
    runner
        .gl
        .begin_transform_feedback(runner.feedback_mode(arguments.uint(0)).0)?;
    for target in targets {
        let query = *runner
            .queries
            .entry(target)
            .or_insert_with(|| runner.gl.generate(Kind::Query));
        runner.gl.begin_query(target, query)?;
    }
    let drawn = draw::arrays(runner, arguments.uint(0), arguments.ints(1), 1);
    targets
        .into_iter()
        .try_for_each(|target| runner.gl.end_query(target))?;
    runner.gl.end_transform_feedback()?;
    drawn
}

/// `probe feedback NAME INDEX VALUE TOLERANCE`: one scalar of an output of the last draw's first vertex.
fn output(runner: &mut Runner, arguments: &Arguments) -> Step {
    let (name, [index, expected, tolerance]) = (&arguments.words[0], arguments.doubles(0));
    let recorded = runner
        .vertices
        .last()
        .and_then(|output| match &output.layout {
            Layout::Vertices(scalars) => Some((scalars, &output.bytes)),
            _ => None,
        });
    let (scalars, bytes) = recorded.ok_or_else(|| wrong("no draw has recorded vertex outputs"))?;
    let mut rest = &bytes[..];
    let values = scalars.iter().map_while(|(own, scalar)| {
        let raw = rest.split_off(..scalar.packed_size() as usize)?.iter();
        Some((
            own,
            scalar,
            raw.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        ))
    });
    let found = values.filter(|(own, ..)| *own == name).nth(index as usize);
    let (_, scalar, bits) =
        found.ok_or_else(|| wrong(format!("scalar {index} of `{name}` was not recorded")))?;
    let observed = match scalar.base {
        Base::Float => float::decode(bits, scalar.bits),
        Base::Int => float::sign_extend(bits, scalar.bits) as f64,
        _ => bits as f64,
    };
    check(observed, expected, tolerance)
}
