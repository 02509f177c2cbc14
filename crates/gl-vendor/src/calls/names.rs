//! `glGen*`, `glCreate*`, `glDelete*` and `glIs*`.

use gl_stack::Kind::{self, *};
use gl_stack::Result;
use gl_stack::gl::OUT_OF_MEMORY;

use crate::client::{Client, count, refuse};
use crate::memory::{In, Out};
use crate::table::Table;

/// Checks the number of objects that one call makes, each of which takes some kilobytes at most.
fn new_objects(number: i32) -> Result<usize> {
    const LIMIT: i32 = 1 << 18;
    match number <= LIMIT {
        true => count(number),
        false => refuse(
            OUT_OF_MEMORY,
            format!("{number} objects are past a call's limit of {LIMIT}"),
        ),
    }
}

fn generate(client: &mut Client, kind: Kind, number: i32, names: Out<u32>) -> Result {
    names.put((0..new_objects(number)?).map(|_| client.generate(kind)))
}

fn create(client: &mut Client, kind: Kind, number: i32, names: Out<u32>) -> Result {
    names.put((0..new_objects(number)?).map(|_| client.create(kind)))
}

fn delete(client: &mut Client, kind: Kind, number: i32, names: In<u32>) -> Result {
    let names = names.slice(number)?;
    names.iter().try_for_each(|&name| client.delete(kind, name))
}

pub fn add(table: &mut Table) {
    table.glGenBuffers(|c, number, names| generate(c, Buffer, number, names));
    table.glCreateBuffers(|c, number, names| create(c, Buffer, number, names));
    table.glDeleteBuffers(|c, number, names| delete(c, Buffer, number, names));
    table.glIsBuffer(|c, name| Ok(c.is(Buffer, name)));

    table.glGenTextures(|c, number, names| generate(c, Texture, number, names));
    table.glCreateTextures(|c, target, number, names| {
        let made = (0..new_objects(number)?).map(|_| c.create_texture(target));
        names.put(made.collect::<Result<Vec<_>>>()?)
    });
    table.glDeleteTextures(|c, number, names| delete(c, Texture, number, names));
    table.glIsTexture(|c, name| Ok(c.is(Texture, name)));

    table.glGenRenderbuffers(|c, number, names| generate(c, Renderbuffer, number, names));
    table.glCreateRenderbuffers(|c, number, names| create(c, Renderbuffer, number, names));
    table.glDeleteRenderbuffers(|c, number, names| delete(c, Renderbuffer, number, names));
    table.glIsRenderbuffer(|c, name| Ok(c.is(Renderbuffer, name)));

    table.glGenSamplers(|c, number, names| generate(c, Sampler, number, names));
    table.glCreateSamplers(|c, number, names| create(c, Sampler, number, names));
    table.glDeleteSamplers(|c, number, names| delete(c, Sampler, number, names));
    table.glIsSampler(|c, name| Ok(c.is(Sampler, name)));

    table.glGenFramebuffers(|c, number, names| generate(c, Framebuffer, number, names));
    table.glCreateFramebuffers(|c, number, names| create(c, Framebuffer, number, names));
    table.glDeleteFramebuffers(|c, number, names| delete(c, Framebuffer, number, names));
    table.glIsFramebuffer(|c, name| Ok(c.is(Framebuffer, name)));

    table.glGenVertexArrays(|c, number, names| generate(c, VertexArray, number, names));
    table.glCreateVertexArrays(|c, number, names| create(c, VertexArray, number, names));
    table.glDeleteVertexArrays(|c, number, names| delete(c, VertexArray, number, names));
    table.glIsVertexArray(|c, name| Ok(c.is(VertexArray, name)));

    table.glGenQueries(|c, number, names| generate(c, Query, number, names));
    table.glCreateQueries(|c, target, number, names| {
        let made = (0..new_objects(number)?).map(|_| c.create_query(target));
        names.put(made.collect::<Result<Vec<_>>>()?)
    });
    table.glDeleteQueries(|c, number, names| delete(c, Query, number, names));
    table.glIsQuery(|c, name| Ok(c.is(Query, name)));

    table.glGenProgramPipelines(|c, number, names| generate(c, Pipeline, number, names));
    table.glCreateProgramPipelines(|c, number, names| create(c, Pipeline, number, names));
    table.glDeleteProgramPipelines(|c, number, names| delete(c, Pipeline, number, names));
    table.glIsProgramPipeline(|c, name| Ok(c.is(Pipeline, name)));

    table.glGenTransformFeedbacks(|c, number, names| generate(c, TransformFeedback, number, names));
    table
        .glCreateTransformFeedbacks(|c, number, names| create(c, TransformFeedback, number, names));
    table
        .glDeleteTransformFeedbacks(|c, number, names| delete(c, TransformFeedback, number, names));
    table.glIsTransformFeedback(|c, name| Ok(c.is(TransformFeedback, name)));
}
