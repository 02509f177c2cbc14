//! Fills the strip between two rows of points with triangles.
//!
//! Both rows run the same way, with the inner one on the left. Each triangle takes one step along
//! one of them, and turns counter-clockwise.

/// The row along which a triangle steps.
#[derive(Clone, Copy)]
enum Step {
    Outer,
    Inner,
}

fn walk(outer: &[u32], inner: &[u32], steps: impl Iterator<Item = Step>, corners: &mut Vec<u32>) {
    let (mut outside, mut inside) = (0, 0);
    for step in steps {
        match step {
            Step::Outer => {
                corners.extend([outer[outside], outer[outside + 1], inner[inside]]);
                outside += 1;
            }
            Step::Inner => {
                corners.extend([inner[inside], outer[outside], inner[inside + 1]]);
                inside += 1;
            }
        }
    }
}

/// A half edge has the segment at this place, of 33, once it has more segments than this returns.
/// After the first, they appear in the order of the marks of a ruler.
fn rank(place: usize) -> usize {
    match place {
        0 => 0,
        1 => 32,
        _ => {
            let depth = (place - 1).trailing_zeros();
            (16 >> depth) + ((place - 1) >> (depth + 1))
        }
    }
}

/// Joins an outer edge to the first inner ring, which may have any other level. The two halves
/// mirror each other, and stay as they are while the levels change within their fractions.
pub fn transition(outer: &[u32], inner: &[u32], corners: &mut Vec<u32>) {
    // The inner row lacks the first and the last segment of its level.
    let (outer_segments, inner_segments) = (outer.len() - 1, inner.len() + 1);
    let half = (0..=32).flat_map(|place| {
        let inner = (place > 0 && rank(place) < inner_segments / 2).then_some(Step::Inner);
        inner
            .into_iter()
            .chain((rank(place) < outer_segments / 2).then_some(Step::Outer))
    });
    let middle = [(inner_segments, Step::Inner), (outer_segments, Step::Outer)];
    let middle = middle
        .into_iter()
        .filter(|own| own.0 % 2 == 1)
        .map(|own| own.1);
    walk(
        outer,
        inner,
        half.clone().chain(middle).chain(half.rev()),
        corners,
    );
}

/// Joins two inner rings, of which the outer has one more segment at each end.
pub fn regular(outer: &[u32], inner: &[u32], corners: &mut Vec<u32>) {
    let cells = (0..inner.len() - 1).flat_map(|cell| match cell < inner.len() / 2 {
        true => [Step::Inner, Step::Outer],
        false => [Step::Outer, Step::Inner],
    });
    let end = || std::iter::once(Step::Outer);
    walk(outer, inner, end().chain(cells).chain(end()), corners);
}

/// Fills the row of cells that is left in the middle of a quad.
pub fn strip(outer: &[u32], inner: &[u32], flipped: Option<usize>, corners: &mut Vec<u32>) {
    let cells = (0..inner.len() - 1).flat_map(|cell| match Some(cell) == flipped {
        true => [Step::Inner, Step::Outer],
        false => [Step::Outer, Step::Inner],
    });
    walk(outer, inner, cells, corners);
}
