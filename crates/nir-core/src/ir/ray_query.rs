//! Operations on ray queries.

use crate::Shape;
use crate::keyword::keyword_enum;

/// The bytes of scratch memory that one query takes.
pub const RAY_QUERY_BYTES: u32 = 4 * 29;

keyword_enum! {
    /// What can be read from a query. The first four are the ray's, and the rest a hit's.
    RayField {
        Flags = "flags",
        TMin = "t_min",
        WorldOrigin = "world_origin",
        WorldDirection = "world_direction",
        /// Of a candidate, 0 for a triangle and 1 for a box. Of the committed hit, 0 for none,
        /// 1 for a triangle and 2 for one that the shader has generated.
        Kind = "kind",
        T = "t",
        CustomIndex = "custom_index",
        Instance = "instance",
        /// The instance's offset into the shader binding table.
        RecordOffset = "record_offset",
        Geometry = "geometry",
        Primitive = "primitive",
        Barycentrics = "barycentrics",
        FrontFace = "front_face",
        /// Whether a candidate box is opaque.
        Opaque = "opaque",
        ObjectOrigin = "object_origin",
        ObjectDirection = "object_direction",
        /// This and the next three are the columns of the instance's transform.
        ObjectToWorld0 = "object_to_world_0",
        ObjectToWorld1 = "object_to_world_1",
        ObjectToWorld2 = "object_to_world_2",
        ObjectToWorld3 = "object_to_world_3",
        /// This and the next three are the columns of its inverse.
        WorldToObject0 = "world_to_object_0",
        WorldToObject1 = "world_to_object_1",
        WorldToObject2 = "world_to_object_2",
        WorldToObject3 = "world_to_object_3",
    }
}

impl RayField {
    /// The columns of an instance's transform.
    pub const OBJECT_TO_WORLD: [Self; 4] = [
        Self::ObjectToWorld0,
        Self::ObjectToWorld1,
        Self::ObjectToWorld2,
        Self::ObjectToWorld3,
    ];
    /// The columns of its inverse.
    pub const WORLD_TO_OBJECT: [Self; 4] = [
        Self::WorldToObject0,
        Self::WorldToObject1,
        Self::WorldToObject2,
        Self::WorldToObject3,
    ];

    /// The shape of its value.
    pub fn shape(self) -> Shape {
        use RayField::*;
        match self {
            FrontFace | Opaque => Shape::BOOL,
            Flags | TMin | Kind | T | CustomIndex | Instance | RecordOffset | Geometry
            | Primitive => Shape::WORD,
            Barycentrics => Shape::new(32, 2),
            _ => Shape::new(32, 3),
        }
    }
}

/// An operation on a ray query. Its first operand is a deref of the query, or after
/// `lower_scratch` the query's offset in scratch memory. The comments list the other operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RayQuery {
    /// `(scene, flags, mask, origin, t_min, direction, t_max)`: starts a search. The scene is the
    /// slot of the storage buffer that holds the acceleration structure.
    Initialize,
    /// `()`: searches on, and tells whether it has stopped at a candidate for the shader to judge.
    Proceed,
    /// `()`: ends the search.
    Terminate,
    /// `()`: commits the candidate triangle.
    Confirm,
    /// `(t)`: commits a hit in the candidate box.
    Generate,
    /// `()`: one fact.
    Read {
        /// Which fact.
        field: RayField,
        /// It is about the committed hit, not the candidate.
        committed: bool,
    },
}

impl RayQuery {
    /// The components of each operand after the query. They have 32 bits.
    pub fn operands(self) -> &'static [u8] {
        match self {
            Self::Initialize => &[1, 1, 1, 3, 1, 3, 1],
            Self::Generate => &[1],
            _ => &[],
        }
    }

    /// The shape of the result.
    pub fn result(self) -> Shape {
        match self {
            Self::Proceed => Shape::BOOL,
            Self::Read { field, .. } => field.shape(),
            _ => Shape::NONE,
        }
    }
}
