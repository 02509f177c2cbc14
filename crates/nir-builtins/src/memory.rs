//! Explicit layouts, and pointers that are values.
//!
//! A pointer is 64 bits: a byte offset in the low word, and in the high one a storage slot counted
//! from [`FIRST_ADDRESSED_SLOT`]. It is followed through a *view*, whose array has a stride of one byte.

use nir_core::limits::recurse;
use nir_core::{
    Editor, FIRST_ADDRESSED_SLOT, Field, IntoSource, Intrinsic, Mode, Place, Qualifiers, Shape,
    Type, Value, Variable, VariableData,
};

/// The storage slots that a pointer can name. A greater number means the last.
const SLOTS: u32 = 4096;

/// A struct of one member, at this offset.
pub fn at_offset(ty: Type, offset: u32) -> Type {
    let qualifiers = Qualifiers {
        offset: Some(offset),
        ..Qualifiers::default()
    };
    Type::structure(
        "",
        vec![Field {
            name: "at".to_owned(),
            ty,
            qualifiers,
        }],
    )
}

/// The view for pointers to an explicit type, in storage blocks or in shared memory.
pub fn view(name: &str, mode: Mode, pointee: Type) -> VariableData {
    let bytes = at_offset(Type::array(pointee, None, Some(1)), 0);
    let ty = if mode == Mode::Shared {
        bytes
    } else {
        Type::array(bytes, Some(SLOTS), None)
    };
    let mut view = VariableData::new(name, mode, ty);
    view.qualifiers.view = true;
    view
}

/// A deref of what a pointer points at.
pub fn follow_pointer(b: &mut Editor, view: Variable, pointer: impl IntoSource) -> Value {
    let mut deref = b.deref(view);
    if b.variables()[view].mode != Mode::Shared {
        let (high, first) = (b.unpack_64_high(pointer), b.word(FIRST_ADDRESSED_SLOT));
        let slot = b.iadd(high, first);
        deref = b.deref_index(deref, slot);
    }
    let (bytes, offset) = (b.deref_field(deref, 0), b.unpack_64_low(pointer));
    b.deref_index(bytes, offset)
}

/// The pointer to a part of a storage block or of a view. It is never null.
pub fn pointer_to(b: &mut Editor, deref: Value) -> Value {
    let place = b.intrinsic(Intrinsic::AddressOf, &[deref], Shape::new(32, 2));
    let first = b.word(FIRST_ADDRESSED_SLOT);
    let high = b.isub(place.component(0), first);
    b.pack_64(place.component(1), high)
}

/// The byte offset and the size of each scalar of a struct with an explicit layout, in packed order.
pub fn scalar_places(ty: &Type) -> Vec<(u32, u32)> {
    fn walk(place: &Place, start: u32, all: &mut Vec<(u32, u32)>) {
        if let Some((scalar, count)) = place.ty.as_vector() {
            let bytes = if scalar.bits == 1 {
                4
            } else {
                u32::from(scalar.bits / 8)
            };
            let offset = |component: u32| {
                start.saturating_add(component.saturating_mul(place.component_stride()))
            };
            return all.extend((0..count.into()).map(|component| (offset(component), bytes)));
        }
        let fields = if let Type::Struct(members) = &place.ty {
            Some(members.fields.len() as u32)
        } else {
            None
        };
        for index in 0..fields.or(place.ty.length()).unwrap_or(0) {
            let mut part = place.clone();
            let offset = match fields {
                Some(_) => part.enter_field(index),
                None => part.enter_element().stride.saturating_mul(index),
            };
            recurse(|| walk(&part, start.saturating_add(offset), all));
        }
    }
    let mut all = Vec::new();
    walk(
        &Place::of(&VariableData::new("", Mode::UniformBlock, ty.clone())),
        0,
        &mut all,
    );
    all
}

/// The bytes up to the end of a struct with an explicit layout.
pub fn extent(ty: &Type) -> u32 {
    let ends = scalar_places(ty)
        .into_iter()
        .map(|(offset, bytes)| offset.saturating_add(bytes));
    ends.max().unwrap_or(0)
}

/// What [`Qualifiers::push_offsets`] holds for a block, unless that is past the limit.
pub fn push_offsets(ty: &Type) -> Option<Vec<u32>> {
    const LIMIT: u32 = nir_core::limits::MAX_PUSH_CONSTANT_BYTES;
    let fits = ty.scalar_count() <= LIMIT && extent(ty) <= LIMIT;
    fits.then(|| {
        scalar_places(ty)
            .into_iter()
            .map(|(offset, _)| offset)
            .collect()
    })
}
