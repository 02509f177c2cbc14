//! The calls of `KHR_debug`.

use gl_stack::gl::*;
use gl_stack::{Kind, Result};

use super::queries::is_fence;
use crate::client::{Client, bad_enum, count, one_of, refuse};
use crate::debug::{Filter, MAX_LENGTH, Message};
use crate::memory::{In, Out, check_copy};
use crate::table::Table;

fn is_kind(kind: u32) -> bool {
    matches!(kind, DEBUG_TYPE_ERROR..=DEBUG_TYPE_OTHER | DEBUG_TYPE_MARKER..=DEBUG_TYPE_POP_GROUP)
}

fn is_severity(severity: u32) -> bool {
    matches!(
        severity,
        DEBUG_SEVERITY_HIGH..=DEBUG_SEVERITY_LOW | DEBUG_SEVERITY_NOTIFICATION
    )
}

fn short_text(text: In<u8>, length: i32) -> Result<String> {
    match text.string_bytes(length)?.len() {
        ..MAX_LENGTH => text.string_of(length),
        _ => refuse(
            INVALID_VALUE,
            format!("the text is not shorter than {MAX_LENGTH} bytes"),
        ),
    }
}

fn own_message(source: u32, kind: u32, id: u32, severity: u32, text: String) -> Result<Message> {
    one_of(
        "a client's source",
        source,
        &[DEBUG_SOURCE_APPLICATION, DEBUG_SOURCE_THIRD_PARTY],
    )?;
    if !is_kind(kind) || !is_severity(severity) {
        return refuse(INVALID_ENUM, "the type or the severity is unknown");
    }
    Ok(Message {
        source,
        kind,
        id,
        severity,
        text,
    })
}

fn control(
    client: &mut Client,
    source: u32,
    kind: u32,
    severity: u32,
    number: i32,
    ids: In<u32>,
    enabled: bool,
) -> Result {
    let known = matches!(source, DONT_CARE | DEBUG_SOURCE_API..=DEBUG_SOURCE_OTHER)
        && (kind == DONT_CARE || is_kind(kind))
        && (severity == DONT_CARE || is_severity(severity));
    check_copy(4 * count(number)?)?;
    let ids = ids.slice(number)?.into_owned();
    if !known {
        return refuse(
            INVALID_ENUM,
            "the source, the type or the severity is unknown",
        );
    } else if !ids.is_empty() && (source == DONT_CARE || kind == DONT_CARE || severity != DONT_CARE)
    {
        return refuse(
            INVALID_OPERATION,
            "ids need a source, a type and no severity",
        );
    }
    client.debug.control(
        Filter {
            source,
            kind,
            severity,
            ids,
        },
        enabled,
    );
    Ok(())
}

fn check_object(client: &Client, identifier: u32, name: u32) -> Result {
    let exists = match identifier {
        SHADER => client.is_shader(name),
        PROGRAM => client.is_program(name),
        BUFFER => client.is(Kind::Buffer, name),
        TEXTURE => client.is(Kind::Texture, name),
        RENDERBUFFER => client.is(Kind::Renderbuffer, name),
        SAMPLER => client.is(Kind::Sampler, name),
        FRAMEBUFFER => client.is(Kind::Framebuffer, name),
        VERTEX_ARRAY => client.is(Kind::VertexArray, name),
        QUERY => client.is(Kind::Query, name),
        PROGRAM_PIPELINE => client.is(Kind::Pipeline, name),
        TRANSFORM_FEEDBACK => client.is(Kind::TransformFeedback, name),
        DISPLAY_LIST => client.lists.has(name),
        SYNC_FENCE => is_fence(client, name as usize),
        _ => return bad_enum("a kind of object", identifier),
    };
    match exists {
        true => Ok(()),
        false => refuse(
            INVALID_VALUE,
            format!("{name} is not a {}", name_of(identifier)),
        ),
    }
}

fn set_label(client: &mut Client, identifier: u32, name: u32, length: i32, text: In<u8>) -> Result {
    check_object(client, identifier, name)?;
    let label = short_text(text, if text.is_null() { 0 } else { length })?;
    if identifier == PROGRAM {
        client.label_program(name, &label)?;
    }
    client
        .debug
        .labels(identifier)
        .insert((identifier, name), label);
    Ok(())
}

fn label(
    client: &mut Client,
    identifier: u32,
    name: u32,
    room: i32,
    written: Out<i32>,
    text: Out<u8>,
) -> Result {
    check_object(client, identifier, name)?;
    let labels = client.debug.labels(identifier);
    let label = labels.get(&(identifier, name)).map_or("", String::as_str);
    text.put_string(label, room, written)?;
    if text.is_null() {
        written.store(label.len() as i32);
    }
    Ok(())
}

pub fn add(table: &mut Table) {
    table.glDebugMessageCallback(|c, callback, user_pointer| {
        (c.debug.callback, c.debug.user_pointer) = (callback, user_pointer.address());
        Ok(())
    });
    table.glDebugMessageControl(control);
    table.glDebugMessageInsert(|c, source, kind, id, severity, length, text| {
        own_message(source, kind, id, severity, short_text(text, length)?)
            .map(|message| c.report(message))
    });
    table.glGetDebugMessageLog(
        |c, most, room, sources, kinds, ids, severities, lengths, text| {
            let room = if text.is_null() {
                usize::MAX
            } else {
                count(room)?
            };
            let (mut fetched, mut used) = (0, 0);
            while fetched < most as usize
                && let Some(message) = c
                    .debug
                    .log
                    .pop_front_if(|next| next.text.len() < room - used)
            {
                sources.at(fetched).store(message.source);
                kinds.at(fetched).store(message.kind);
                ids.at(fetched).store(message.id);
                severities.at(fetched).store(message.severity);
                lengths.at(fetched).store(message.text.len() as i32 + 1);
                text.at(used).put(message.text.bytes().chain([0]))?;
                (fetched, used) = (fetched + 1, used + message.text.len() + 1);
            }
            Ok(fetched as u32)
        },
    );
    table.glPushDebugGroup(|c, source, id, length, text| {
        let (kind, severity) = (DEBUG_TYPE_PUSH_GROUP, DEBUG_SEVERITY_NOTIFICATION);
        let message = own_message(source, kind, id, severity, short_text(text, length)?)?;
        c.debug
            .push_group(message.clone())
            .map(|()| c.report(message))
    });
    table.glPopDebugGroup(|c| {
        let kind = DEBUG_TYPE_POP_GROUP;
        c.debug
            .pop_group()
            .map(|message| c.report(Message { kind, ..message }))
    });
    table.glObjectLabel(set_label);
    table.glGetObjectLabel(label);
    table.glObjectPtrLabel(|c, fence, length, text| {
        set_label(c, SYNC_FENCE, fence.address() as u32, length, text)
    });
    table.glGetObjectPtrLabel(|c, fence, room, written, text| {
        label(c, SYNC_FENCE, fence.address() as u32, room, written, text)
    });
}
