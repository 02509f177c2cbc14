//! The calls of the compatibility profile that change no result.

use gl_stack::Object::Named;
use gl_stack::gl::*;
use gl_stack::{Kind, Result, State, Values};

use crate::client::{Client, refuse};
use crate::table::Table;

fn legacy(client: &mut Client, name: u32, value: impl Into<State>) -> Result {
    client.check_legacy()?;
    client.set_unused_state(name, value.into())
}

/// These calls belong to OpenGL 4.5, but read state that only `GL_ARB_imaging` has.
fn without_imaging() -> Result {
    refuse(INVALID_OPERATION, "the context has no GL_ARB_imaging")
}

pub fn add(table: &mut Table) {
    table.glIndexMask(|c, mask| legacy(c, INDEX_WRITEMASK, mask as i32));
    table.glClearIndex(|c, index| legacy(c, INDEX_CLEAR_VALUE, index));
    table.glAreTexturesResident(|c, number, names, _| {
        c.check_legacy()?;
        match names
            .slice(number)?
            .iter()
            .find(|&&name| !c.is(Kind::Texture, name))
        {
            Some(name) => refuse(INVALID_VALUE, format!("{name} is not a texture")),
            None => Ok(true),
        }
    });
    table.glPrioritizeTextures(|c, number, names, priorities| {
        c.check_legacy()?;
        for (&name, &priority) in names.slice(number)?.iter().zip(&*priorities.slice(number)?) {
            if c.is(Kind::Texture, name) {
                c.set_tex_parameter(Named(name), TEXTURE_PRIORITY, Values::Floats(&[priority]))?;
            }
        }
        Ok(())
    });
    table.glGetnColorTable(|_, _, _, _, _, _| without_imaging());
    table.glGetnConvolutionFilter(|_, _, _, _, _, _| without_imaging());
    table.glGetnSeparableFilter(|_, _, _, _, _, _, _, _, _| without_imaging());
    table.glGetnHistogram(|_, _, _, _, _, _, _| without_imaging());
    table.glGetnMinmax(|_, _, _, _, _, _, _| without_imaging());
}
