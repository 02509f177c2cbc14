//! The calls that make and run display lists.

use gl_stack::gl::*;
use gl_stack::{Owner, Result, Values};

use crate::client::{Client, bad_enum};
use crate::lists;
use crate::memory::In;
use crate::table::Table;

/// `GL_2_BYTES` and its like, whose names are no identifiers without their prefix.
const TWO_BYTES: u32 = 0x1407;
const THREE_BYTES: u32 = 0x1408;
const FOUR_BYTES: u32 = 0x1409;

/// The numbers that `glCallLists` adds to the base. Negative ones wrap around.
fn offsets(number: i32, ty: u32, data: In<u8>) -> Result<Vec<u32>> {
    fn each<const N: usize>(
        data: In<u8>,
        number: i32,
        read: fn([u8; N]) -> u32,
    ) -> Result<Vec<u32>> {
        let bytes = data.elements(number, N)?;
        Ok(bytes.as_chunks().0.iter().copied().map(read).collect())
    }
    match ty {
        BYTE => each(data, number, |bytes| i8::from_ne_bytes(bytes) as u32),
        UNSIGNED_BYTE => each(data, number, |[byte]| byte.into()),
        SHORT => each(data, number, |bytes| i16::from_ne_bytes(bytes) as u32),
        UNSIGNED_SHORT => each(data, number, |bytes| u16::from_ne_bytes(bytes).into()),
        INT | UNSIGNED_INT => each(data, number, u32::from_ne_bytes),
        FLOAT => each(data, number, |bytes| {
            f32::from_ne_bytes(bytes) as i32 as u32
        }),
        TWO_BYTES => each(data, number, |bytes| u16::from_be_bytes(bytes).into()),
        THREE_BYTES => each(data, number, |[a, b, c]| u32::from_be_bytes([0, a, b, c])),
        FOUR_BYTES => each(data, number, u32::from_be_bytes),
        _ => bad_enum("a type of list name", ty),
    }
}

fn call_several(client: &mut Client, number: i32, ty: u32, data: In<u8>) -> Result {
    let offsets = offsets(number, ty, data)?;
    let body = move |client: &mut Client| {
        let base = client
            .legacy_parameter(Owner::ListBase, LIST_BASE)?
            .numbers()[0] as u32;
        (offsets.iter()).try_for_each(|&offset| lists::execute(client, base.wrapping_add(offset)))
    };
    lists::compile(client, "glCallLists", Box::new(body))
}

pub fn add(table: &mut Table) {
    table.glGenLists(lists::generate);
    table.glDeleteLists(lists::delete);
    table.glIsList(|c, name| c.check_outside_begin().map(|()| c.lists.has(name)));
    table.glNewList(lists::open);
    table.glEndList(lists::close);
    table.glCallList(lists::execute);
    table.glCallLists(call_several);
    table.glListBase(|c, base| {
        c.set_legacy_parameter(Owner::ListBase, LIST_BASE, Values::Uints(&[base]))
    });
    table.glArrayElement(|c, index| {
        let vertex = c.dereference_element(index)?;
        c.give("glArrayElement", vertex)
    });
}
