//! Ray queries, against a search of every triangle by another method.

use nir_core::{RayField, RayQuery};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use sim_runtime::{
    Bindings, Buffer, Geometry, Instance, InstanceFlags, Primitives, RayFlags, RayQueryState, Scene,
};

type Vector = [f32; 3];

struct Query {
    scene: Buffer,
    state: RayQueryState,
}

impl Query {
    fn new(words: &[u32], flags: RayFlags, mask: u32, origin: Vector, direction: Vector) -> Self {
        let mut query = Self {
            scene: Buffer::from_words(words),
            state: RayQueryState::load(|_| 0),
        };
        let floats = [&origin[..], &[0.0], &direction, &[100.0]].concat();
        let operands: Vec<u32> = [0, flags.bits(), mask]
            .into_iter()
            .chain(floats.into_iter().map(f32::to_bits))
            .collect();
        query.run(RayQuery::Initialize, &operands);
        query
    }

    fn run(&mut self, op: RayQuery, operands: &[u32]) -> u32 {
        let bindings = Bindings {
            storage_buffers: &[self.scene.all()],
            ..Bindings::default()
        };
        self.state.execute(op, |index| operands[index], &bindings)[0]
    }

    fn proceed(&mut self) -> bool {
        self.run(RayQuery::Proceed, &[]) == 1
    }

    fn read(&mut self, field: RayField, committed: bool) -> u32 {
        self.run(RayQuery::Read { field, committed }, &[])
    }

    /// The instance and the primitive of each candidate, none of which is confirmed.
    fn candidates(mut self) -> Vec<[u32; 2]> {
        let mut all = Vec::new();
        while self.proceed() {
            all.push(
                [RayField::Instance, RayField::Primitive].map(|field| self.read(field, false)),
            );
        }
        all.sort_unstable();
        all
    }
}

fn triangles(all: Vec<[Vector; 3]>, opaque: bool) -> Geometry {
    Geometry {
        primitives: Primitives::Triangles(all),
        opaque,
    }
}

/// Cramer's rule, in the world's space.
fn distance(origin: Vector, direction: Vector, [a, b, c]: [[f64; 3]; 3]) -> Option<f64> {
    let minus = |p: [f64; 3], q: [f64; 3]| [0, 1, 2].map(|axis| p[axis] - q[axis]);
    let determinant = |[p, q, r]: [[f64; 3]; 3]| -> f64 {
        (0..3)
            .map(|i| p[i] * (q[(i + 1) % 3] * r[(i + 2) % 3] - q[(i + 2) % 3] * r[(i + 1) % 3]))
            .sum()
    };
    let columns = [direction.map(f64::from), minus(a, b), minus(a, c)];
    let [t, u, v] = [0, 1, 2].map(|unknown| {
        let mut replaced = columns;
        replaced[unknown] = minus(a, origin.map(f64::from));
        determinant(replaced) / determinant(columns)
    });
    (u > 0.0 && v > 0.0 && u + v < 1.0 && t > 0.0 && t < 100.0).then_some(t)
}

#[test]
fn the_tree_finds_what_brute_force_finds() {
    let mut random = SmallRng::seed_from_u64(1);
    let mut point = |size: f32| -> Vector { [0; 3].map(|_| random.random_range(-size..size)) };
    let soup: Vec<[Vector; 3]> = (0..150)
        .map(|_| {
            let centre = point(2.0);
            [0; 3]
                .map(|_| point(0.8))
                .map(|offset| [0, 1, 2].map(|axis| centre[axis] + offset[axis]))
        })
        .collect();
    let instances = (0..9).map(|index| Instance {
        transform: [point(1.0), point(1.0), point(1.0), point(3.0)],
        mask: 1 << (index % 3),
        ..Instance::of(0)
    });
    let scene = Scene {
        models: vec![vec![triangles(soup.clone(), true)]],
        instances: instances.collect(),
    };
    let words = scene.build().unwrap();
    assert_eq!(words, scene.build().unwrap());
    let mut hits = 0;
    for _ in 0..200 {
        let (origin, direction) = (point(3.0), point(1.0));
        let mut expected = Vec::new();
        for (number, Instance { transform, .. }) in (0..)
            .zip(&scene.instances)
            .filter(|(_, own)| own.mask & 5 != 0)
        {
            let place = |[x, y, z]: Vector| {
                [0, 1, 2].map(|axis| {
                    (transform.iter().zip([x, y, z, 1.0]))
                        .map(|(column, weight)| f64::from(column[axis]) * f64::from(weight))
                        .sum()
                })
            };
            expected.extend((0..).zip(&soup).filter_map(|(index, own)| {
                Some((
                    [number, index],
                    distance(origin, direction, own.map(place))?,
                ))
            }));
        }
        let all = Query::new(&words, RayFlags::NO_OPAQUE, 5, origin, direction).candidates();
        assert_eq!(all, expected.iter().map(|hit| hit.0).collect::<Vec<_>>());
        let mut query = Query::new(&words, RayFlags::empty(), 5, origin, direction);
        assert!(!query.proceed(), "opaque triangles are no candidates");
        let nearest = expected.iter().min_by(|a, b| a.1.total_cmp(&b.1));
        assert_eq!(
            query.read(RayField::Kind, true),
            u32::from(nearest.is_some())
        );
        if let Some(&(which, t)) = nearest {
            assert_eq!(
                [RayField::Instance, RayField::Primitive].map(|field| query.read(field, true)),
                which
            );
            assert!((f64::from(f32::from_bits(query.read(RayField::T, true))) - t).abs() < 1e-3);
            hits += 1;
        }
    }
    assert!(hits > 50, "only {hits} rays hit anything");
}

#[test]
fn a_ray_through_a_shared_edge_or_vertex_hits_one_triangle() {
    let rim = [
        [1.0, 0.0, 1.0],
        [0.0, 1.0, 1.0],
        [-1.0, 0.0, 1.0],
        [0.0, -1.0, 1.0],
    ];
    let fan = (0..4)
        .map(|index| [[0.0, 0.0, 1.0], rim[index], rim[(index + 1) % 4]])
        .collect();
    let words = Scene {
        models: vec![vec![triangles(fan, false)]],
        instances: vec![Instance::of(0)],
    }
    .build()
    .unwrap();
    for [x, y] in [
        [0.0, 0.0],
        [0.5, 0.0],
        [0.0, 0.5],
        [-0.25, 0.0],
        [0.0, -0.5],
    ] {
        let found =
            Query::new(&words, RayFlags::empty(), 1, [x, y, 0.0], [0.0, 0.0, 1.0]).candidates();
        assert_eq!(found.len(), 1, "at {x}, {y}");
    }
}

#[test]
fn flags_cull_and_override() {
    let front = vec![[[0.0, -1.0, 1.0], [-1.0, 1.0, 1.0], [1.0, 1.0, 1.0]]];
    let boxes = Geometry {
        primitives: Primitives::Boxes(vec![[[-1.0, -1.0, 4.0], [1.0, 1.0, 5.0]]]),
        opaque: true,
    };
    let (no_ray, no_instance) = (RayFlags::empty(), InstanceFlags::empty());
    // The candidates' kinds, and then the committed kind.
    let cases: [(_, _, &[u32], _); 11] = [
        (no_ray, no_instance, &[0, 1], 0),
        (RayFlags::CULL_FRONT_FACING, no_instance, &[1], 0),
        (RayFlags::CULL_BACK_FACING, no_instance, &[0, 1], 0),
        (
            RayFlags::CULL_BACK_FACING,
            InstanceFlags::FLIP_FACING,
            &[1],
            0,
        ),
        (
            RayFlags::CULL_FRONT_FACING,
            InstanceFlags::FACING_CULL_DISABLE,
            &[0, 1],
            0,
        ),
        (RayFlags::CULL_OPAQUE, no_instance, &[0], 0),
        (RayFlags::CULL_NO_OPAQUE, no_instance, &[1], 0),
        (RayFlags::SKIP_TRIANGLES, no_instance, &[1], 0),
        (RayFlags::SKIP_BOXES, InstanceFlags::FORCE_OPAQUE, &[], 1),
        (
            RayFlags::SKIP_BOXES | RayFlags::OPAQUE,
            InstanceFlags::FORCE_NO_OPAQUE,
            &[],
            1,
        ),
        (RayFlags::NO_OPAQUE, InstanceFlags::FORCE_OPAQUE, &[0, 1], 0),
    ];
    for (ray, flags, expected, committed) in cases {
        let scene = Scene {
            models: vec![vec![triangles(front.clone(), false), boxes.clone()]],
            instances: vec![Instance {
                flags,
                ..Instance::of(0)
            }],
        };
        let mut query = Query::new(&scene.build().unwrap(), ray, 1, [0.0; 3], [0.0, 0.0, 1.0]);
        let mut kinds = Vec::new();
        while query.proceed() {
            kinds.push(query.read(RayField::Kind, false));
        }
        kinds.sort_unstable();
        assert_eq!(
            (&kinds[..], query.read(RayField::Kind, true)),
            (expected, committed),
            "{ray:?}, {flags:?}"
        );
    }
}

#[test]
fn a_search_of_any_words_ends() {
    let mut random = SmallRng::seed_from_u64(2);
    for _ in 0..200 {
        let mut word = || {
            [random.random_range(0..64), random.random(), 1f32.to_bits()][random.random_range(0..3)]
        };
        let words: Vec<u32> = (0..128).map(|_| word()).collect();
        let found = Query::new(&words, RayFlags::NO_OPAQUE, !0, [0.0; 3], [1.0; 3]).candidates();
        assert!(found.len() < words.len() * words.len());
    }
}
