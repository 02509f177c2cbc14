//! Vertex array objects, and the current values of attributes.

use std::sync::Arc;

use nir_core::Scalar;
use nir_link::AttributeSource;

use super::{Buffer, Handle, Names, Object};
use crate::draw::texel_format;
use crate::error::{bad_enum, below, ensure, error, not_negative, one_of};
use crate::gl::*;
use crate::{Api, Context, Pointer, Result, State, limits};
use sim_device::texels::decode_scalar;

const GENERIC: usize = limits::MAX_VERTEX_ATTRIBS as usize;
const SLOTS: usize = GENERIC + 7 + limits::MAX_TEXTURE_COORDS as usize;

/// One of the arrays of a vertex array object: a generic one, or one that feeds a built-in input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum VertexArraySlot {
    Generic(u32),
    Position,
    Normal,
    Color,
    SecondaryColor,
    FogCoord,
    TexCoord(u32),
    /// No shader reads it. It says whether the edge that starts at a vertex is drawn.
    EdgeFlag,
    /// Nothing reads it, as no framebuffer holds colour indices.
    ColorIndex,
}

impl VertexArraySlot {
    /// The slot that feeds one location of an attribute, counted from its first.
    pub(crate) fn of(source: AttributeSource, location: u32) -> Self {
        match source {
            AttributeSource::Generic(first) => Self::Generic(first + location),
            AttributeSource::Position => Self::Position,
            AttributeSource::Normal => Self::Normal,
            AttributeSource::Color => Self::Color,
            AttributeSource::SecondaryColor => Self::SecondaryColor,
            AttributeSource::FogCoord => Self::FogCoord,
            AttributeSource::TexCoord(set) => Self::TexCoord(set),
        }
    }
}

/// Where a slot's state is kept. The legacy arrays follow the generic ones.
pub(crate) fn slot_index(slot: VertexArraySlot) -> Result<usize> {
    Ok(match slot {
        VertexArraySlot::Generic(index) => below("attribute", index, limits::MAX_VERTEX_ATTRIBS)?,
        VertexArraySlot::Position => GENERIC,
        VertexArraySlot::Normal => GENERIC + 1,
        VertexArraySlot::Color => GENERIC + 2,
        VertexArraySlot::SecondaryColor => GENERIC + 3,
        VertexArraySlot::FogCoord => GENERIC + 4,
        VertexArraySlot::EdgeFlag => GENERIC + 5,
        VertexArraySlot::ColorIndex => GENERIC + 6,
        VertexArraySlot::TexCoord(set) => {
            GENERIC + 7 + below("texture coordinate set", set, limits::MAX_TEXTURE_COORDS)?
        }
    })
}

/// What an array's numbers become in the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeClass {
    /// Floats of the same value.
    Float,
    /// Floats; integers are scaled to the range 0 to 1, or -1 to 1.
    Normalized,
    /// Integers.
    Integer,
    /// Doubles.
    Double,
}

/// How one element of an array is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttributeFormat {
    /// One to four components, or `GL_BGRA`.
    pub size: i32,
    /// The type of each, as in `GL_FLOAT`.
    pub ty: u32,
    /// What they become.
    pub class: AttributeClass,
}

impl AttributeFormat {
    pub(crate) fn components(self) -> usize {
        self.size.min(4) as usize
    }

    pub(crate) fn bytes(self) -> usize {
        match self.ty {
            BYTE | UNSIGNED_BYTE => self.components(),
            SHORT | UNSIGNED_SHORT | HALF_FLOAT | HALF_FLOAT_OES => 2 * self.components(),
            INT | UNSIGNED_INT | FLOAT | FIXED => 4 * self.components(),
            DOUBLE => 8 * self.components(),
            _ => 4,
        }
    }

    /// The value of a packed word, of which the first `size` components count.
    pub fn unpack(self, word: u32) -> Result<[f64; 4]> {
        let packed = [
            INT_2_10_10_10_REV,
            UNSIGNED_INT_2_10_10_10_REV,
            UNSIGNED_INT_10F_11F_11F_REV,
        ];
        one_of("a packed type", self.ty, &packed)?;
        let texels = texel_format(self).expect("packed types are those of texels");
        let (base, texel) = (texels.base(), texels.unpack(word.into()));
        Ok(std::array::from_fn(|component| {
            match component < self.components() {
                true => decode_scalar(Scalar { base, bits: 32 }, texel[component].into()),
                false => f64::from(component == 3),
            }
        }))
    }

    fn check(self) -> Result {
        let Self { size, ty, class } = self;
        let is_float = matches!(class, AttributeClass::Float | AttributeClass::Normalized);
        let bgra = size == BGRA as i32 && is_float;
        ensure!(
            bgra || (1..=4).contains(&size),
            INVALID_VALUE,
            "an attribute cannot have {size} components"
        );
        let fits = match ty {
            UNSIGNED_BYTE if class != AttributeClass::Double => true,
            BYTE..=UNSIGNED_INT if class != AttributeClass::Double => !bgra,
            DOUBLE if class != AttributeClass::Integer => !bgra,
            FLOAT | HALF_FLOAT | HALF_FLOAT_OES | FIXED if is_float => !bgra,
            INT_2_10_10_10_REV | UNSIGNED_INT_2_10_10_10_REV if is_float => size >= 4,
            UNSIGNED_INT_10F_11F_11F_REV if is_float => size == 3,
            _ => return Err(bad_enum("a type for this kind of attribute", ty)),
        };
        let fits = fits && (!bgra || class == AttributeClass::Normalized);
        ensure!(
            fits,
            INVALID_OPERATION,
            "the size does not go with {}",
            name_of(ty)
        );
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Attribute {
    pub enabled: bool,
    pub format: AttributeFormat,
    pub relative_offset: u32,
    pub binding: usize,
    /// The stride as it was given, where 0 means tightly packed.
    pub given_stride: i32,
}

#[derive(Clone)]
pub(crate) enum Source {
    Buffer(Handle<Buffer>),
    Client(Arc<dyn Pointer + Send + Sync>),
}

#[derive(Clone, Default)]
pub(crate) struct VertexBinding {
    pub source: Option<Source>,
    pub offset: usize,
    pub stride: usize,
    pub divisor: u32,
}

#[derive(Clone)]
pub(crate) struct VertexArray {
    pub attributes: [Attribute; SLOTS],
    pub bindings: [VertexBinding; SLOTS],
    pub elements: Option<Handle<Buffer>>,
}

impl Default for VertexArray {
    fn default() -> Self {
        let format = AttributeFormat {
            size: 4,
            ty: FLOAT,
            class: AttributeClass::Float,
        };
        let attribute = |binding| Attribute {
            enabled: false,
            format,
            relative_offset: 0,
            binding,
            given_stride: 0,
        };
        Self {
            attributes: std::array::from_fn(attribute),
            bindings: std::array::from_fn(|_| VertexBinding {
                stride: 16,
                ..Default::default()
            }),
            elements: None,
        }
    }
}

impl VertexArray {
    /// The enabled array that feeds a slot. Generic attribute 0 and the position are one input.
    pub fn feeding(&self, slot: usize) -> Option<&Attribute> {
        let candidates = if slot == 0 || slot == GENERIC {
            [0, GENERIC]
        } else {
            [slot; 2]
        };
        candidates
            .into_iter()
            .map(|slot| &self.attributes[slot])
            .find(|array| array.enabled)
    }
}

pub(crate) struct VertexArrayBindings {
    pub names: Names<VertexArray>,
    pub bound: Handle<VertexArray>,
    default: Handle<VertexArray>,
    /// What a slot gives when its array is disabled. A double holds any float or 32-bit integer.
    pub current: [[f64; 4]; SLOTS],
}

impl Default for VertexArrayBindings {
    fn default() -> Self {
        let mut current = [[0.0, 0.0, 0.0, 1.0]; SLOTS];
        current[GENERIC + 1] = [0.0, 0.0, 1.0, 1.0];
        current[GENERIC + 2] = [1.0; 4];
        current[GENERIC + 5..GENERIC + 7].fill([1.0, 0.0, 0.0, 1.0]);
        let default = Handle::default();
        Self {
            names: Names::default(),
            bound: Handle::clone(&default),
            default,
            current,
        }
    }
}

fn checked_stride(stride: i32) -> Result<usize> {
    below("stride", stride as u32, limits::MAX_VERTEX_STRIDE + 1)
}

impl Context {
    /// A vertex array object has only one target, so any [`Object::Bound`] means the bound one.
    pub(crate) fn vertex_array(&self, array: Object) -> Result<Handle<VertexArray>> {
        if let Object::Named(name) = array {
            return self.arrays.names.get("vertex array", name);
        }
        self.check_bound_array()?;
        Ok(self.arrays.bound.clone())
    }

    pub(crate) fn check_bound_array(&self) -> Result {
        ensure!(
            self.api != Api::Core || self.arrays.bound.name() != 0,
            INVALID_OPERATION,
            "a core context needs a vertex array object"
        );
        Ok(())
    }

    /// Likewise for the calls that set formats and bindings apart, which ES allows only on an object.
    fn array_with_bindings(&self, array: Object) -> Result<Handle<VertexArray>> {
        let array = self.vertex_array(array)?;
        ensure!(
            self.rules != Api::Es || array.name() != 0,
            INVALID_OPERATION,
            "no vertex array object is bound"
        );
        Ok(array)
    }

    /// `glBindVertexArray`.
    pub fn bind_vertex_array(&mut self, name: u32) -> Result {
        let array = self
            .arrays
            .names
            .for_binding(name, true, VertexArray::default)?;
        self.arrays.bound = array.unwrap_or_else(|| self.arrays.default.clone());
        Ok(())
    }

    /// `glEnableVertexAttribArray`, `glEnableClientState` and their opposites.
    pub fn enable_array(&mut self, array: Object, slot: VertexArraySlot, enabled: bool) -> Result {
        self.vertex_array(array)?.lock().attributes[slot_index(slot)?].enabled = enabled;
        Ok(())
    }

    /// `glVertexAttrib*Pointer`, `glVertexPointer` and their like.
    pub fn attribute_pointer(
        &mut self,
        slot: VertexArraySlot,
        format: AttributeFormat,
        stride: i32,
        pointer: impl Pointer + Send + Sync + 'static,
    ) -> Result {
        let (slot, array) = (slot_index(slot)?, self.vertex_array(Object::Bound(0))?);
        format.check()?;
        let given = checked_stride(stride)?;
        let (source, offset) = match self.bound_buffer(ARRAY_BUFFER) {
            Some(buffer) => (Some(Source::Buffer(buffer)), pointer.offset()),
            None if pointer.bytes(0).is_none() => (None, 0),
            None if array.name() == 0 || self.api == Api::Compatibility => {
                (Some(Source::Client(Arc::new(pointer))), 0)
            }
            None => return Err(error!(INVALID_OPERATION, "no array buffer is bound")),
        };
        let mut array = array.lock();
        let enabled = array.attributes[slot].enabled;
        array.attributes[slot] = Attribute {
            enabled,
            format,
            relative_offset: 0,
            binding: slot,
            given_stride: stride,
        };
        let binding = &mut array.bindings[slot];
        (binding.source, binding.offset) = (source, offset);
        binding.stride = if given == 0 { format.bytes() } else { given };
        Ok(())
    }

    /// `glVertexAttrib*Format`.
    pub fn attribute_format(
        &mut self,
        array: Object,
        index: u32,
        format: AttributeFormat,
        offset: u32,
    ) -> Result {
        let slot = slot_index(VertexArraySlot::Generic(index))?;
        format.check()?;
        below("relative offset", offset, limits::MAX_VERTEX_STRIDE)?;
        let array = self.array_with_bindings(array)?;
        let attribute = &mut array.lock().attributes[slot];
        (attribute.format, attribute.relative_offset) = (format, offset);
        Ok(())
    }

    /// `glVertexAttribBinding`.
    pub fn attribute_binding(&mut self, array: Object, index: u32, binding: u32) -> Result {
        let slot = slot_index(VertexArraySlot::Generic(index))?;
        let binding = below("binding", binding, limits::MAX_VERTEX_ATTRIBS)?;
        self.array_with_bindings(array)?.lock().attributes[slot].binding = binding;
        Ok(())
    }

    /// `glBindVertexBuffer`.
    pub fn bind_vertex_buffer(
        &mut self,
        array: Object,
        binding: u32,
        buffer: u32,
        offset: isize,
        stride: i32,
    ) -> Result {
        let index = below("binding", binding, limits::MAX_VERTEX_ATTRIBS)?;
        let (offset, stride) = (not_negative("offset", offset)?, checked_stride(stride)?);
        let array = self.array_with_bindings(array)?;
        let named = self.api != Api::Compatibility;
        let source = self
            .shared
            .buffers
            .for_binding(buffer, named, Default::default)?
            .map(Source::Buffer);
        let binding = &mut array.lock().bindings[index];
        (binding.source, binding.offset, binding.stride) = (source, offset, stride);
        Ok(())
    }

    /// `glVertexBindingDivisor`.
    pub fn binding_divisor(&mut self, array: Object, binding: u32, divisor: u32) -> Result {
        let index = below("binding", binding, limits::MAX_VERTEX_ATTRIBS)?;
        self.array_with_bindings(array)?.lock().bindings[index].divisor = divisor;
        Ok(())
    }

    /// `glVertexAttribDivisor`, which also gives the attribute the binding of its own number.
    pub fn attribute_divisor(&mut self, index: u32, divisor: u32) -> Result {
        let (slot, array) = (
            slot_index(VertexArraySlot::Generic(index))?,
            self.vertex_array(Object::Bound(0))?,
        );
        let mut array = array.lock();
        (array.attributes[slot].binding, array.bindings[slot].divisor) = (slot, divisor);
        Ok(())
    }

    /// `glVertexArrayElementBuffer`.
    pub fn element_buffer(&mut self, array: Object, buffer: u32) -> Result {
        let array = self.vertex_array(array)?;
        array.lock().elements = self.buffer_for_binding(buffer)?;
        Ok(())
    }

    /// `glGetVertexAttrib*` and `glGetVertexArray*`, and `glGetVertexAttribPointerv` as a number.
    pub fn attribute_parameter(&self, array: Object, index: u32, name: u32) -> Result<State> {
        let slot = slot_index(VertexArraySlot::Generic(index))?;
        let array = match array {
            Object::Bound(_) => self.arrays.bound.clone(),
            _ => self.vertex_array(array)?,
        };
        let array = array.lock();
        let attribute = &array.attributes[slot];
        let (format, binding) = (attribute.format, &array.bindings[attribute.binding]);
        Ok(match (name, &binding.source) {
            (CURRENT_VERTEX_ATTRIB, _) => self.arrays.current[slot].into(),
            (ELEMENT_ARRAY_BUFFER_BINDING, _) => super::bound_name(&array.elements).into(),
            (VERTEX_BINDING_OFFSET, _) => (array.bindings[slot].offset as f64).into(),
            (VERTEX_BINDING_STRIDE, _) => (array.bindings[slot].stride as f64).into(),
            (VERTEX_BINDING_DIVISOR, _) => array.bindings[slot].divisor.into(),
            (VERTEX_BINDING_BUFFER, _) => match &array.bindings[slot].source {
                Some(Source::Buffer(buffer)) => buffer.name().into(),
                _ => 0.into(),
            },
            (VERTEX_ATTRIB_ARRAY_ENABLED, _) => attribute.enabled.into(),
            (VERTEX_ATTRIB_ARRAY_SIZE, _) => format.size.into(),
            (VERTEX_ATTRIB_ARRAY_TYPE, _) => format.ty.into(),
            (VERTEX_ATTRIB_ARRAY_STRIDE, _) => attribute.given_stride.into(),
            (VERTEX_ATTRIB_ARRAY_NORMALIZED, _) => {
                (format.class == AttributeClass::Normalized).into()
            }
            (VERTEX_ATTRIB_ARRAY_INTEGER, _) => (format.class == AttributeClass::Integer).into(),
            (VERTEX_ATTRIB_ARRAY_LONG, _) => (format.class == AttributeClass::Double).into(),
            (VERTEX_ATTRIB_ARRAY_DIVISOR, _) => binding.divisor.into(),
            (VERTEX_ATTRIB_BINDING, _) => (attribute.binding as u32).into(),
            (VERTEX_ATTRIB_RELATIVE_OFFSET, _) => attribute.relative_offset.into(),
            (VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, Some(Source::Buffer(buffer))) => {
                buffer.name().into()
            }
            (VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, _) => 0.into(),
            (VERTEX_ATTRIB_ARRAY_POINTER, Some(Source::Client(pointer))) => {
                (pointer.offset() as f64).into()
            }
            (VERTEX_ATTRIB_ARRAY_POINTER, _) => (binding.offset as f64).into(),
            _ => return Err(bad_enum("an attribute parameter", name)),
        })
    }
}
