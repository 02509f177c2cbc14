//! The state of one ray query, and what each operation does to it. The rules are those of Vulkan's
//! chapter "Ray Traversal".

use nir_core::{RAY_QUERY_BYTES, RayField, RayQuery, Space};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes};

use super::InstanceFlags;
use super::intersect::Ray;
use super::layout::{InstanceRecord, Node, PrimitiveRecord, TOP_TREE, Vector, read, words_of};
use crate::{Bindings, BufferRange};

const WORDS: usize = RAY_QUERY_BYTES as usize / 4;

bitflags::bitflags! {
    /// SPIR-V's ray flags.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct RayFlags: u32 {
        /// Every primitive is opaque.
        const OPAQUE = 1;
        /// None is.
        const NO_OPAQUE = 2;
        /// The first committed hit ends the search.
        const TERMINATE_ON_FIRST_HIT = 4;
        /// Triangles that are hit from behind do not count.
        const CULL_BACK_FACING = 0x10;
        /// Those that are hit from the front do not.
        const CULL_FRONT_FACING = 0x20;
        /// Opaque primitives do not count.
        const CULL_OPAQUE = 0x40;
        /// The others do not.
        const CULL_NO_OPAQUE = 0x80;
        /// Triangles do not count.
        const SKIP_TRIANGLES = 0x100;
        /// Boxes do not.
        const SKIP_BOXES = 0x200;
    }
}

/// The values of [`Hit::kind`], which are those of a committed hit in SPIR-V.
const NONE: u32 = 0;
const TRIANGLE: u32 = 1;
const BOX: u32 = 2;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Hit {
    kind: u32,
    t: f32,
    barycentrics: [f32; 2],
    /// Of a triangle, whether its front was hit; of a box, whether it is opaque.
    flag: u32,
    /// Where the records lie in the acceleration structure.
    instance: u32,
    primitive: u32,
}

/// One query, as it lies in scratch memory. All zeros is a search that has ended without a hit.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct RayQueryState {
    scene: u32,
    flags: u32,
    mask: u32,
    origin: Vector,
    t_min: f32,
    direction: Vector,
    /// The next word of the top tree, and its end.
    top: [u32; 2],
    /// Likewise, in the tree of `instance`.
    bottom: [u32; 2],
    instance: u32,
    candidate: Hit,
    /// Until there is a hit, its `t` is the ray's greatest.
    committed: Hit,
}

/// Moves a cursor on to the next leaf that the ray touches, and gives where its record lies.
fn next_leaf(
    scene: BufferRange,
    [next, end]: &mut [u32; 2],
    ray: &Ray,
    range: [f32; 2],
) -> Option<u32> {
    while *next < (*end).min(scene.size() / 4) {
        let (node, body): (Node, _) = (read(scene, *next), *next + words_of::<Node>());
        let is_touched = ray.touches(node.low, node.high, range);
        *next = if is_touched && node.is_leaf == 0 {
            body
        } else {
            node.skip.max(body)
        };
        if is_touched && node.is_leaf != 0 {
            return Some(body);
        }
    }
    None
}

impl RayQueryState {
    /// The state in these words of memory.
    pub fn load(word: impl FnMut(usize) -> u32) -> Self {
        zerocopy::transmute!(std::array::from_fn::<_, WORDS, _>(word))
    }

    /// Its words.
    pub fn words(self) -> [u32; WORDS] {
        zerocopy::transmute!(self)
    }

    /// Runs an operation, given each word of the operands after the query. A truth is 0 or 1.
    pub fn execute(
        &mut self,
        op: RayQuery,
        operand: impl Fn(usize) -> u32,
        bindings: &Bindings,
    ) -> [u32; 3] {
        let float = |index| f32::from_bits(operand(index));
        let scene = |slot| bindings.buffer(Space::Storage, slot);
        match op {
            RayQuery::Initialize => {
                *self = Self {
                    scene: operand(0),
                    flags: operand(1),
                    mask: operand(2),
                    origin: [3, 4, 5].map(float),
                    t_min: float(6),
                    direction: [7, 8, 9].map(float),
                    top: [TOP_TREE, scene(operand(0)).word(0)],
                    committed: Hit {
                        t: float(10),
                        ..Hit::new_zeroed()
                    },
                    ..Self::new_zeroed()
                };
            }
            RayQuery::Proceed => return [self.proceed(scene(self.scene)).into(), 0, 0],
            RayQuery::Terminate => self.terminate(),
            RayQuery::Confirm if self.candidate.kind == TRIANGLE => self.commit(self.candidate),
            RayQuery::Generate if self.candidate.kind == BOX => self.commit(Hit {
                t: float(0),
                ..self.candidate
            }),
            RayQuery::Confirm | RayQuery::Generate => {}
            RayQuery::Read { field, committed } => {
                return self.read(scene(self.scene), field, committed);
            }
        }
        [0; 3]
    }

    fn has(&self, flag: RayFlags) -> bool {
        self.flags & flag.bits() != 0
    }

    fn ray(&self) -> Ray {
        Ray {
            origin: self.origin,
            direction: self.direction,
        }
    }

    fn range(&self) -> [f32; 2] {
        [self.t_min, self.committed.t]
    }

    fn terminate(&mut self) {
        (self.top, self.bottom) = ([0; 2], [0; 2]);
    }

    /// A hit outside the ray's present range is ignored.
    fn commit(&mut self, hit: Hit) {
        if (self.t_min..=self.committed.t).contains(&hit.t) {
            self.committed = hit;
            if self.has(RayFlags::TERMINATE_ON_FIRST_HIT) {
                self.terminate();
            }
        }
    }

    fn proceed(&mut self, scene: BufferRange) -> bool {
        self.candidate = Hit::new_zeroed();
        while !self.search_instance(scene) {
            let (ray, range) = (self.ray(), self.range());
            let Some(record) = next_leaf(scene, &mut self.top, &ray, range) else {
                return false;
            };
            let instance: InstanceRecord = read(scene, record);
            if instance.mask & self.mask != 0 {
                (self.instance, self.bottom) = (record, instance.tree);
            }
        }
        true
    }

    /// Goes on through the present instance, and tells whether it has stopped at a candidate.
    fn search_instance(&mut self, scene: BufferRange) -> bool {
        if self.bottom[0] >= self.bottom[1] {
            return false;
        }
        let instance: InstanceRecord = read(scene, self.instance);
        let flags = InstanceFlags::from_bits_truncate(instance.flags);
        let ray = self.ray().transformed(&instance.world_to_object);
        while let Some(record) = {
            let range = self.range();
            next_leaf(scene, &mut self.bottom, &ray, range)
        } {
            let primitive: PrimitiveRecord = read(scene, record);
            let is_opaque = self.is_opaque(flags, &primitive);
            let Some(hit) = self.intersect(&ray, flags, &primitive, is_opaque) else {
                continue;
            };
            let hit = Hit {
                instance: self.instance,
                primitive: record,
                ..hit
            };
            if hit.kind == TRIANGLE && is_opaque {
                self.commit(hit);
            } else {
                self.candidate = hit;
                return true;
            }
        }
        false
    }

    fn is_opaque(&self, instance: InstanceFlags, primitive: &PrimitiveRecord) -> bool {
        if self.has(RayFlags::OPAQUE | RayFlags::NO_OPAQUE) {
            self.has(RayFlags::OPAQUE)
        } else if instance.intersects(InstanceFlags::FORCE_OPAQUE | InstanceFlags::FORCE_NO_OPAQUE)
        {
            instance.contains(InstanceFlags::FORCE_OPAQUE)
        } else {
            primitive.is_opaque != 0
        }
    }

    /// The hit on a primitive whose bounds the ray touches, unless it misses or is culled.
    fn intersect(
        &self,
        ray: &Ray,
        instance: InstanceFlags,
        primitive: &PrimitiveRecord,
        is_opaque: bool,
    ) -> Option<Hit> {
        let is_box = primitive.is_box != 0;
        let by_opacity = if is_opaque {
            RayFlags::CULL_OPAQUE
        } else {
            RayFlags::CULL_NO_OPAQUE
        };
        let by_kind = if is_box {
            RayFlags::SKIP_BOXES
        } else {
            RayFlags::SKIP_TRIANGLES
        };
        if self.has(by_opacity | by_kind) {
            return None;
        } else if is_box {
            return Some(Hit {
                kind: BOX,
                flag: is_opaque.into(),
                ..Hit::new_zeroed()
            });
        }
        let hit = ray.hit(&primitive.vertices)?;
        let is_front = hit.is_front != instance.contains(InstanceFlags::FLIP_FACING);
        let by_face = if is_front {
            RayFlags::CULL_FRONT_FACING
        } else {
            RayFlags::CULL_BACK_FACING
        };
        let is_culled = self.has(by_face) && !instance.contains(InstanceFlags::FACING_CULL_DISABLE);
        (!is_culled && self.t_min < hit.t && hit.t < self.committed.t).then(|| Hit {
            kind: TRIANGLE,
            t: hit.t,
            barycentrics: hit.barycentrics,
            flag: is_front.into(),
            ..Hit::new_zeroed()
        })
    }

    /// Where there is no hit, its facts are 0, except for the committed `t`.
    fn read(&self, scene: BufferRange, field: RayField, committed: bool) -> [u32; 3] {
        use RayField::*;
        let hit = if committed {
            &self.committed
        } else {
            &self.candidate
        };
        let scene = if hit.kind == NONE {
            BufferRange::default()
        } else {
            scene
        };
        let instance = || read::<InstanceRecord>(scene, hit.instance);
        let primitive = || read::<PrimitiveRecord>(scene, hit.primitive);
        let (word, floats) = (
            |word| [word, 0, 0],
            |vector: Vector| vector.map(f32::to_bits),
        );
        match field {
            Flags => word(self.flags),
            TMin => word(self.t_min.to_bits()),
            WorldOrigin => floats(self.origin),
            WorldDirection => floats(self.direction),
            Kind if committed => word(hit.kind),
            Kind => word((hit.kind == BOX).into()),
            T => word(hit.t.to_bits()),
            CustomIndex => word(instance().custom_index),
            Instance => word(instance().index),
            RecordOffset => word(instance().record_offset),
            Geometry => word(primitive().geometry),
            Primitive => word(primitive().index),
            Barycentrics => floats([hit.barycentrics[0], hit.barycentrics[1], 0.0]),
            FrontFace => word((hit.kind == TRIANGLE && hit.flag != 0).into()),
            Opaque => word((hit.kind == BOX && hit.flag != 0).into()),
            ObjectOrigin => floats(self.ray().transformed(&instance().world_to_object).origin),
            ObjectDirection => floats(
                self.ray()
                    .transformed(&instance().world_to_object)
                    .direction,
            ),
            ObjectToWorld0 | ObjectToWorld1 | ObjectToWorld2 | ObjectToWorld3 => {
                floats(instance().object_to_world[field as usize - ObjectToWorld0 as usize])
            }
            WorldToObject0 | WorldToObject1 | WorldToObject2 | WorldToObject3 => {
                floats(instance().world_to_object[field as usize - WorldToObject0 as usize])
            }
        }
    }
}
