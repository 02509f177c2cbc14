//! Variables: storage that derefs point into.

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};

use crate::keyword::{is_default, keyword_enum};
use crate::{BuiltIn, ImageFormat, Stage, Type};

/// A variable of a [`Shader`](crate::Shader).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

keyword_enum! {
    /// Where a variable lives.
    Mode {
        /// One copy for each invocation, zero at first. No function is recursive, so this serves
        /// both for globals and for a function's locals.
        Private = "private",
        /// Stands for the deref that the caller passes.
        Parameter = "parameter",
        /// A read-only table, whose contents are its initializer.
        Constant = "constant",
        /// An attribute, a varying, or a system value such as `gl_FragCoord`.
        Input = "input",
        /// What the stage hands on. It can be read back.
        Output = "output",
        /// A member of the default uniform block, opaque handles included.
        Uniform = "uniform",
        /// A struct with an explicit layout, or an array of them in consecutive slots.
        UniformBlock = "uniform_block",
        /// Likewise, in a buffer that shaders can write.
        StorageBlock = "storage_block",
        /// One copy for each workgroup, zero at first.
        Shared = "shared",
    }
}

impl Mode {
    /// Whether nothing can write it while the shader runs.
    pub fn is_read_only(self) -> bool {
        matches!(
            self,
            Self::Constant | Self::Input | Self::Uniform | Self::UniformBlock
        )
    }
}

keyword_enum! {
    /// How a fragment input varies over a primitive.
    Interpolation {
        Smooth = "smooth",
        Flat = "flat",
        NoPerspective = "noperspective",
    }
}

keyword_enum! {
    /// A GLSL ES precision qualifier.
    Precision {
        Low = "lowp",
        Medium = "mediump",
        High = "highp",
    }
}

keyword_enum! {
    /// The layout rule that a block was declared with.
    Packing {
        Shared = "shared",
        Packed = "packed",
        Std140 = "std140",
        Std430 = "std430",
        Scalar = "scalar",
    }
}

/// Where the linker has put a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Placement {
    /// For a block, its buffer's slot. The default uniform block is uniform slot 0.
    #[serde(skip_serializing_if = "is_default")]
    pub slot: u32,
    /// Bytes into the default uniform block, or into the stage's input or output words.
    pub offset: u32,
}

/// The input or output block that a variable was a member of. Front ends make a variable of each
/// member; in an array of blocks, the variable has the block's dimensions outermost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Membership {
    /// The block's name, not the instance's.
    pub block: String,
    /// The member's index in the block.
    pub index: u32,
    /// The block's array dimensions, outermost first.
    pub dimensions: Vec<u32>,
}

/// Declares a struct of optional facts, which the text form writes only where they are set.
macro_rules! facts {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$doc])* #[serde(skip_serializing_if = "crate::keyword::is_default")] pub $field: $ty,)*
        }
    };
}
pub(crate) use facts;

facts! {
    /// What a declaration says beyond the name, the mode and the type.
    Qualifiers {
        /// `layout(location)`.
        location: Option<u32>,
        /// `layout(component)`.
        component: Option<u32>,
        /// `layout(index)` of a fragment output.
        index: Option<u32>,
        /// `layout(binding)`.
        binding: Option<u32>,
        /// Vulkan's descriptor set. A whole array then has one binding, and its elements count within that.
        set: Option<u32>,
        /// An array of descriptors that the source gives no length. The linker may change its length.
        runtime_sized: bool,
        /// For a uniform that is Vulkan's push constants, each scalar's byte offset among them, in packed order.
        push_offsets: Vec<u32>,
        /// Its 64-bit integers are buffer addresses; see [`FIRST_ADDRESSED_SLOT`](crate::FIRST_ADDRESSED_SLOT).
        address: bool,
        /// It owns no memory, and lays its explicit type over that of others. A storage block is
        /// then an array over all storage slots, and a shared variable starts at byte 0 of the
        /// workgroup's [`shared_bytes`](crate::ShaderInfo::shared_bytes). Pointers go through views.
        view: bool,
        /// The byte offset of an atomic counter, or of a field in an explicit layout.
        offset: Option<u32>,
        /// As written: `None` is not the same as `smooth` to the linker or the shade model.
        interpolation: Option<Interpolation>,
        /// `centroid`.
        centroid: bool,
        /// `sample`.
        sample: bool,
        /// `patch`: all the vertices of a patch share it.
        patch: bool,
        /// The vertex stream of a geometry shader's output.
        stream: u32,
        /// This input is an array of the [`interpolant`](crate::interpolant)s of the input with the
        /// same name and location.
        interpolants: bool,
        /// This input of a fragment shader is what the framebuffer holds, at the output with the same
        /// name or, for `gl_LastFragData`, in each draw buffer.
        fetched: bool,
        /// The transform feedback buffer that an output is captured in.
        xfb_buffer: Option<u32>,
        /// The byte offset at which it is captured.
        xfb_offset: Option<u32>,
        /// The declared stride of that buffer.
        xfb_stride: Option<u32>,
        /// `invariant`: all that feeds it is exact.
        invariant: bool,
        /// `precise`: all that feeds it is exact.
        precise: bool,
        /// The precision, in GLSL ES.
        precision: Option<Precision>,
        /// `readonly`.
        readonly: bool,
        /// `writeonly`.
        writeonly: bool,
        /// `coherent`.
        coherent: bool,
        /// `volatile`.
        volatile: bool,
        /// `restrict`.
        restrict: bool,
        /// An image's format.
        format: Option<ImageFormat>,
        /// A block's layout rule.
        packing: Option<Packing>,
        /// A block has an instance name, so the API knows its members as `Block.member`.
        instanced: bool,
        /// The input or output block that it belongs to.
        member_of: Option<Membership>,
        /// For a subroutine uniform, the names of the functions that it may select.
        subroutines: Vec<String>,
        /// The source declares it but never names it again.
        unused: bool,
        /// The outermost array size was not declared, but follows from the indices used.
        implicit_size: bool,
        /// The scalars of a constant, or a uniform's first value, as bits in packed order.
        initializer: Option<Vec<u64>>,
        /// Set by the linker. An input or uniform without one reads as zero; nobody reads an
        /// output without one.
        placement: Option<Placement>,
    }
}

/// A variable's declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableData {
    /// Its name in the source. Built-in variables have their GLSL names, and blocks their block
    /// names. It need not be unique.
    pub name: String,
    /// Where it lives.
    pub mode: Mode,
    /// Its type.
    pub ty: Type,
    /// All else.
    pub qualifiers: Qualifiers,
}

impl VariableData {
    /// A declaration with no qualifiers.
    pub fn new(name: impl Into<String>, mode: Mode, ty: Type) -> Self {
        Self {
            name: name.into(),
            mode,
            ty,
            qualifiers: Qualifiers::default(),
        }
    }

    /// Which built-in input or output it is, if any.
    pub fn built_in(&self) -> Option<BuiltIn> {
        BuiltIn::named(&self.name).filter(|_| matches!(self.mode, Mode::Input | Mode::Output))
    }

    /// Whether its outermost array has an element for each vertex of a primitive, as the source declares it.
    pub fn is_per_vertex(&self, stage: Stage) -> bool {
        let is_arrayed = match self.mode {
            Mode::Input => stage.sees_primitives(),
            Mode::Output => stage == Stage::TessControl,
            _ => false,
        };
        is_arrayed
            && !self.qualifiers.patch
            && self
                .built_in()
                .is_none_or(|own| BuiltIn::PER_VERTEX.contains(&own))
    }

    /// The initializer in the packed layout. What it does not give is zero.
    pub fn initial_words(&self) -> Vec<u32> {
        let mut given = self.qualifiers.initializer.iter().flatten();
        let mut words = Vec::new();
        self.ty.for_each_scalar(&mut |scalar| {
            let bits = given.next().copied().unwrap_or(0);
            words.push(bits as u32);
            words.extend((scalar.bits == 64).then_some((bits >> 32) as u32));
        });
        words
    }
}
