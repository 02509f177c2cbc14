use std::collections::BTreeMap;

use super::*;

fn mesh(domain: Primitive, spacing: Spacing, outer: [f32; 4], inner: [f32; 2]) -> Mesh {
    let layout = PrimitiveLayout {
        input: Some(domain),
        spacing: Some(spacing),
        ..PrimitiveLayout::default()
    };
    Mesh::new(&layout, Levels { outer, inner })
}

/// Twice the area of a triangle, in the square of the fixed-point unit.
fn area(mesh: &Mesh, triangle: &[u32]) -> i64 {
    let [a, b, c] = [0, 1, 2].map(|corner| mesh.points[triangle[corner] as usize].map(i64::from));
    (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
}

#[test]
fn triangles_cover_the_domain_once_and_share_their_edges() {
    let levels = [1.0, 1.3, 2.0, 3.0, 4.5, 5.0, 8.0, 13.7, 32.0, 63.0, 64.0];
    for (domain, halves) in [(Primitive::Triangles, 1), (Primitive::Quads, 2)] {
        for (&spacing, seed) in Spacing::ALL
            .iter()
            .flat_map(|own| (0..121).map(move |seed| (own, seed)))
        {
            let pick = |index: usize| levels[index % levels.len()];
            let (outer, inner) = (
                [1, 3, 5, 7].map(|step| pick(step * seed + seed / 11)),
                [pick(seed), pick(seed / 11)],
            );
            let mesh = mesh(domain, spacing, outer, inner);
            let case = format!("{domain} {spacing} {outer:?} {inner:?}");
            let areas: Vec<i64> = mesh.corners.chunks(3).map(|own| area(&mesh, own)).collect();
            assert_eq!(areas.iter().sum::<i64>(), halves << 32, "{case}");
            // Rounding may turn a triangle over, but only one that has next to no area.
            assert!(areas.iter().all(|&own| own > -(1 << 17)), "{case}");
            let mut edges = BTreeMap::new();
            for own in mesh.corners.chunks(3) {
                for (from, to) in [(own[0], own[1]), (own[1], own[2]), (own[2], own[0])] {
                    assert!(edges.insert((from, to), ()).is_none(), "{case}");
                }
            }
            let open = edges
                .keys()
                .filter(|(from, to)| !edges.contains_key(&(*to, *from)))
                .count();
            let sides = outer[..2 + halves as usize].iter();
            assert_eq!(
                open,
                sides
                    .map(|&own| Edge::outer(level(own, spacing), spacing).segments())
                    .sum::<usize>(),
                "{case}"
            );
        }
    }
}

#[test]
fn a_fractional_edge_has_two_short_segments() {
    let lengths = |given, spacing| {
        let edge = Edge::outer(level(given, spacing), spacing);
        edge.0
            .windows(2)
            .map(|pair| (pair[1] - pair[0]) >> 8)
            .collect::<Vec<_>>()
    };
    assert_eq!(lengths(3.0, Spacing::FractionalEven), [96, 32, 32, 96]);
    assert_eq!(lengths(2.0, Spacing::FractionalOdd), [42, 170, 42]);
    assert_eq!(lengths(3.2, Spacing::Equal), [64; 4]);
}

#[test]
fn an_outer_level_that_is_not_positive_discards_the_patch() {
    for bad in [0.0, -1.0, f32::NAN] {
        assert!(
            mesh(
                Primitive::Quads,
                Spacing::Equal,
                [2.0, 2.0, 2.0, bad],
                [2.0; 2]
            )
            .points
            .is_empty()
        );
        assert_eq!(
            mesh(
                Primitive::Triangles,
                Spacing::Equal,
                [1.0, 1.0, 1.0, bad],
                [bad; 2]
            )
            .corners
            .len(),
            3
        );
    }
}

#[test]
fn isolines_leave_out_the_line_at_the_top() {
    let mesh = mesh(
        Primitive::Isolines,
        Spacing::Equal,
        [2.0, 1.0, 0.0, 0.0],
        [0.0; 2],
    );
    assert_eq!(
        mesh.points,
        [[0, 0], [ONE, 0], [0, ONE / 2], [ONE, ONE / 2]]
    );
    assert_eq!(mesh.corners, [0, 1, 2, 3]);
}
