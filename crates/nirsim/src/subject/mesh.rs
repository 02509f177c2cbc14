//! The vertices that a bare vertex shader gets: a gently curved grid that fills the picture.

use nir_core::Base;
use nir_link::{Attribute, AttributeSource};

use super::invent::{Words, rounded};

/// The squares along each side of the grid.
const SQUARES: u32 = 4;

/// What an attribute holds.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Position,
    Normal,
    Tangent,
    Bitangent,
    Color,
    Weights,
    Indices,
    Coordinates,
}

fn role(attribute: &Attribute) -> Role {
    let words = Words::of(&attribute.name);
    match attribute.source {
        AttributeSource::Position => Role::Position,
        _ if attribute.vector.0.base != Base::Float => Role::Indices,
        _ if words.contains(&["bitangent", "binormal"]) => Role::Bitangent,
        _ if words.contains(&["tangent"]) => Role::Tangent,
        _ if words.contains(&["norm", "nrm"]) => Role::Normal,
        _ if words.contains(&["color", "colour"]) || words.has(&["col"]) => Role::Color,
        _ if words.contains(&["weight"]) => Role::Weights,
        _ if words.contains(&["index", "indices", "joint", "bone"]) => Role::Indices,
        _ if words.contains(&["tex", "uv", "instance"]) => Role::Coordinates,
        _ if words.contains(&["pos", "vert"]) => Role::Position,
        _ => Role::Coordinates,
    }
}

/// The value at a point of the grid, whose coordinates run from 0 to 1.
fn value(role: Role, [u, v]: [f64; 2]) -> [f64; 4] {
    let [x, y] = [2.0 * u - 1.0, 2.0 * v - 1.0];
    let unit = |[x, y, z]: [f64; 3]| {
        let length = (x * x + y * y + z * z).sqrt();
        [x / length, y / length, z / length, 1.0]
    };
    match role {
        Role::Position => [x, y, -0.2 - 0.1 * (x * x + y * y), 1.0],
        Role::Normal => unit([0.2 * x, 0.2 * y, 1.0]),
        Role::Tangent => unit([1.0, 0.0, -0.2 * x]),
        Role::Bitangent => unit([0.0, 1.0, -0.2 * y]),
        Role::Color => [0.2 + 0.7 * u, 0.2 + 0.7 * v, 0.6, 1.0],
        Role::Weights => [0.4, 0.3, 0.2, 0.1],
        Role::Indices => [0.0; 4],
        Role::Coordinates => [u, v, 0.5, 1.0],
    }
}

/// The body of a `[vertex data]` section, and the number of its vertices.
pub(super) fn vertex_data(attributes: &[Attribute]) -> (String, u32) {
    if attributes.is_empty() {
        // Such a shader makes one large triangle from `gl_VertexID`.
        return (String::new(), 3);
    }
    let mut roles: Vec<Role> = attributes.iter().map(role).collect();
    if !roles.contains(&Role::Position) {
        let candidates = (0..roles.len()).filter(|&index| roles[index] == Role::Coordinates);
        let location = |&index: &usize| match attributes[index].source {
            AttributeSource::Generic(location) => location,
            _ => u32::MAX,
        };
        if let Some(first) = candidates.min_by_key(location) {
            roles[first] = Role::Position;
        }
    }
    let columns = || {
        let all = attributes.iter().zip(&roles);
        all.flat_map(|(attribute, role)| {
            (0..attribute.locations).map(move |column| (attribute, *role, column))
        })
    };
    let header = |(attribute, _, column): (&Attribute, Role, u32)| {
        let name = match attribute.source {
            AttributeSource::Generic(location) => (location + column).to_string(),
            _ => attribute.name.clone(),
        };
        let ty = match (attribute.vector.0.base, attribute.vector.0.bits) {
            (Base::Float, 64) => "double",
            (Base::Float, _) => "float",
            (Base::Uint, _) => "uint",
            _ => "int",
        };
        format!(
            "{name}/{ty}/{}",
            attribute.component + u32::from(attribute.vector.1)
        )
    };
    let mut rows = vec![columns().map(header).collect::<Vec<_>>().join(" ")];
    for square in 0..SQUARES * SQUARES {
        for [right, up] in [[0, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]] {
            let point = [square % SQUARES + right, square / SQUARES + up]
                .map(|own| f64::from(own) / f64::from(SQUARES));
            let numbers = columns().flat_map(|(attribute, role, column)| {
                let identity = [0, 1, 2, 3].map(|row| f64::from(row == column));
                let vector = if attribute.locations > 1 {
                    identity
                } else {
                    value(role, point)
                };
                let count = attribute.component as usize + usize::from(attribute.vector.1);
                vector
                    .into_iter()
                    .take(count)
                    .map(|number| (rounded(number, 4) + 0.0).to_string())
            });
            rows.push(numbers.collect::<Vec<_>>().join(" "));
        }
    }
    (rows.join("\n") + "\n", 6 * SQUARES * SQUARES)
}
