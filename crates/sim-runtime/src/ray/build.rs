//! Scenes, and how one becomes an acceleration structure.

use std::mem::offset_of;

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree, RTreeNode, RTreeObject};
use zerocopy::{Immutable, IntoBytes};

use super::intersect::transform;
use super::layout::{InstanceRecord, Node, PrimitiveRecord, TOP_TREE, Transform, Vector};

/// The shapes of one geometry. One with a coordinate that is not finite is never hit.
#[derive(Clone, Debug, PartialEq)]
pub enum Primitives {
    /// Three vertices each.
    Triangles(Vec<[[f32; 3]; 3]>),
    /// The lowest and the highest corner of each.
    Boxes(Vec<[[f32; 3]; 2]>),
}

/// A part of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    /// Its shapes.
    pub primitives: Primitives,
    /// Its triangles are committed without asking the shader.
    pub opaque: bool,
}

bitflags::bitflags! {
    /// Vulkan's `VkGeometryInstanceFlagsKHR`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstanceFlags: u32 {
        /// A ray's flags cull neither face.
        const FACING_CULL_DISABLE = 1;
        /// The front and the back change places.
        const FLIP_FACING = 2;
        /// All its geometries are opaque, unless the ray's flags say otherwise.
        const FORCE_OPAQUE = 4;
        /// None is, likewise.
        const FORCE_NO_OPAQUE = 8;
    }
}

/// A model at a place in the world.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// An index into [`Scene::models`].
    pub model: usize,
    /// From the model's space to the world's: four columns, of which the last is the translation.
    /// An instance whose transform has no inverse is never hit.
    pub transform: [[f32; 3]; 4],
    /// A number for the shader.
    pub custom_index: u32,
    /// Its offset into the shader binding table.
    pub record_offset: u32,
    /// A ray sees it only if their masks have a bit in common.
    pub mask: u8,
    /// What it overrides.
    pub flags: InstanceFlags,
}

impl Instance {
    /// A model as it is, visible to all rays.
    pub fn of(model: usize) -> Self {
        Self {
            model,
            transform: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]],
            custom_index: 0,
            record_offset: 0,
            mask: 0xff,
            flags: InstanceFlags::empty(),
        }
    }
}

/// What a ray query searches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// Vulkan's bottom-level acceleration structures.
    pub models: Vec<Vec<Geometry>>,
    /// The top level.
    pub instances: Vec<Instance>,
}

/// A scene's acceleration structure would not fit in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the acceleration structure passes the limit of 2 GiB")]
pub struct SceneTooLarge;

/// The tree is built in `f64`, where no box's area or centre overflows.
type Leaf<T> = GeomWithData<Rectangle<[f64; 3]>, T>;

fn leaf<T>(points: &[Vector], record: T) -> Option<Leaf<T>> {
    let points: Vec<[f64; 3]> = points.iter().map(|point| point.map(f64::from)).collect();
    let is_finite = points
        .as_flattened()
        .iter()
        .all(|number| number.is_finite());
    is_finite.then(|| Leaf::new(AABB::from_points(&points).into(), record))
}

fn primitives(model: &[Geometry]) -> Vec<Leaf<PrimitiveRecord>> {
    let mut leaves = Vec::new();
    for (geometry, Geometry { primitives, opaque }) in (0..).zip(model) {
        let record = |index, is_box, vertices| PrimitiveRecord {
            geometry,
            index,
            is_opaque: (*opaque).into(),
            is_box,
            vertices,
        };
        match primitives {
            Primitives::Triangles(all) => leaves.extend(
                (0..)
                    .zip(all)
                    .filter_map(|(index, own)| leaf(own, record(index, 0, *own))),
            ),
            Primitives::Boxes(all) => leaves.extend(
                (0..)
                    .zip(all)
                    .filter_map(|(index, own)| leaf(own, record(index, 1, [[0.0; 3]; 3]))),
            ),
        }
    }
    leaves
}

fn inverse(columns: &Transform) -> Option<Transform> {
    let m = columns.map(|column| column.map(f64::from));
    let cofactor = |column: usize, row: usize| {
        let (a, b, i, j) = (
            m[(column + 1) % 3],
            m[(column + 2) % 3],
            (row + 1) % 3,
            (row + 2) % 3,
        );
        a[i] * b[j] - a[j] * b[i]
    };
    let determinant: f64 = (0..3).map(|row| m[0][row] * cofactor(0, row)).sum();
    let element = |column: usize, row: usize| match column {
        3 => {
            -(0..3)
                .map(|axis| cofactor(row, axis) * m[3][axis])
                .sum::<f64>()
                / determinant
        }
        _ => cofactor(row, column) / determinant,
    };
    // Adding 0 turns -0 into +0.
    let inverse: Transform =
        std::array::from_fn(|column| std::array::from_fn(|row| element(column, row) as f32 + 0.0));
    inverse
        .as_flattened()
        .iter()
        .all(|number| number.is_finite())
        .then_some(inverse)
}

/// The corners of a model's bounds in the world, moved apart by more than a ray's origin and
/// direction are rounded on their way into the model's space.
fn world_bounds(bounds: AABB<[f64; 3]>, columns: &Transform) -> Vec<Vector> {
    let sides = [bounds.lower(), bounds.upper()];
    let corners: [Vector; 8] = std::array::from_fn(|corner| {
        transform(
            columns,
            std::array::from_fn(|axis| sides[corner >> axis & 1][axis] as f32),
            1.0,
        )
    });
    let margin = corners
        .as_flattened()
        .iter()
        .fold(0.0, |most, number| number.abs().max(most))
        / 65536.0;
    (corners.iter())
        .flat_map(|corner| [-margin, margin].map(|shift| corner.map(|number| number + shift)))
        .collect()
}

fn push(words: &mut Vec<u32>, record: &(impl IntoBytes + Immutable)) {
    let (whole, _) = record.as_bytes().as_chunks();
    words.extend(whole.iter().copied().map(u32::from_le_bytes));
}

/// Appends nodes and all below them. `on_record` is told where each record starts.
fn push_nodes<T: IntoBytes + Immutable>(
    words: &mut Vec<u32>,
    nodes: &[RTreeNode<Leaf<T>>],
    on_record: &mut impl FnMut(usize),
) {
    for node in nodes {
        let (start, bounds) = (words.len(), node.envelope());
        let [low, high] =
            [bounds.lower(), bounds.upper()].map(|corner| corner.map(|number| number as f32));
        push(
            words,
            &Node {
                low,
                high,
                skip: 0,
                is_leaf: matches!(node, RTreeNode::Leaf(_)).into(),
            },
        );
        match node {
            RTreeNode::Leaf(leaf) => {
                on_record(words.len());
                push(words, &leaf.data);
            }
            RTreeNode::Parent(parent) => push_nodes(words, parent.children(), on_record),
        }
        words[start + offset_of!(Node, skip) / 4] = words.len() as u32;
    }
}

impl Scene {
    /// The words of the storage buffer that a shader searches. Equal scenes give equal words.
    ///
    /// # Panics
    /// Each instance must name one of the models.
    pub fn build(&self) -> Result<Vec<u32>, SceneTooLarge> {
        let models: Vec<_> = self
            .models
            .iter()
            .map(|model| RTree::bulk_load(primitives(model)))
            .collect();
        let place = |(index, instance): (u32, &Instance)| {
            let model = Some(&models[instance.model]).filter(|model| model.size() > 0)?;
            let record = InstanceRecord {
                object_to_world: instance.transform,
                world_to_object: inverse(&instance.transform)?,
                index,
                custom_index: instance.custom_index,
                record_offset: instance.record_offset,
                mask: instance.mask.into(),
                flags: instance.flags.bits(),
                // The model's number stands here until its tree has a place.
                tree: [instance.model as u32, 0],
            };
            leaf(
                &world_bounds(model.root().envelope(), &instance.transform),
                record,
            )
        };
        let top = RTree::bulk_load((0..).zip(&self.instances).filter_map(place).collect());
        let (mut words, mut records) = (vec![0; TOP_TREE as usize], Vec::new());
        push_nodes(&mut words, top.root().children(), &mut |start| {
            records.push(start)
        });
        let mut ends = vec![words.len() as u32];
        for model in &models {
            push_nodes(&mut words, model.root().children(), &mut |_| {});
            ends.push(words.len() as u32);
        }
        words[0] = ends[0];
        for record in records {
            let tree = &mut words[record + offset_of!(InstanceRecord, tree) / 4..][..2];
            tree.copy_from_slice(&ends[tree[0] as usize..][..2]);
        }
        if words.len() < 1 << 29 {
            Ok(words)
        } else {
            Err(SceneTooLarge)
        }
    }
}
