//! The images of textures.

use gl_stack::Object::{Bound, Named};
use gl_stack::{Kind, Result, gl};

use super::Answer;
use crate::client::{Client, count, refuse};
use crate::memory::{In, Out};
use crate::table::Table;

pub fn no_border(border: i32) -> Result {
    match border {
        0 => Ok(()),
        _ => refuse(
            gl::INVALID_VALUE,
            format!("the texture cannot have a border of {border}"),
        ),
    }
}

/// `glTexImage*D`, with the size and the border.
fn define(
    client: &mut Client,
    (target, level): (u32, i32),
    format: i32,
    (size, border): (&[i32], i32),
    layout: (u32, u32),
    data: In<u8>,
) -> Result {
    if border == 1 {
        return client.tex_image_with_border((target, level), format as u32, size, layout, &data);
    }
    no_border(border)?;
    client.tex_image(target, level, format as u32, size, layout, &data)
}

/// The area of `glCopyTexImage*D` without its border.
fn inner_area(client: &Client, target: u32, mut area: [i32; 4], border: i32) -> Result<[i32; 4]> {
    if border != 1 {
        return no_border(border).map(|()| area);
    }
    for axis in 0..client.bordered_axes(target)?.min(2) {
        (area[axis], area[axis + 2]) = (
            area[axis].saturating_add(1),
            area[axis + 2].saturating_sub(2),
        );
    }
    Ok(area)
}

fn check_level(client: &Client, name: u32, level: i32) -> Result {
    match client.is(Kind::Texture, name) {
        true => client
            .tex_level_parameter(Named(name), level, gl::TEXTURE_WIDTH)
            .map(drop),
        false => refuse(gl::INVALID_VALUE, format!("{name} is not a texture")),
    }
}

fn format_parameter<T: Answer>(
    client: &mut Client,
    target: u32,
    format: u32,
    name: u32,
    room: i32,
    values: Out<T>,
) -> Result {
    let value = client.format_parameter(target, format, name)?;
    values.put(
        value
            .map(|value| T::new(value as f64, value as i64))
            .into_iter()
            .take(count(room)?),
    )
}

pub fn add(table: &mut Table) {
    add_definitions(table);
    add_uploads(table);
    add_copies(table);
    add_reads(table);
}

fn add_definitions(table: &mut Table) {
    table.glTexImage1D(
        |c, target, level, internal, width, border, format, ty, data| {
            define(
                c,
                (target, level),
                internal,
                (&[width], border),
                (format, ty),
                data,
            )
        },
    );
    table.glTexImage2D(
        |c, target, level, internal, width, height, border, format, ty, data| {
            let size = [width, height];
            define(
                c,
                (target, level),
                internal,
                (&size, border),
                (format, ty),
                data,
            )
        },
    );
    table.glTexImage3D(
        |c, target, level, internal, width, height, depth, border, format, ty, data| {
            let size = [width, height, depth];
            define(
                c,
                (target, level),
                internal,
                (&size, border),
                (format, ty),
                data,
            )
        },
    );
    table.glTextureView(
        |c, name, target, original, format, level, levels, layer, layers| {
            c.texture_view(
                (name, target),
                original,
                format,
                [level, levels],
                [layer, layers],
            )
        },
    );
    table.glTexStorage1D(|c, target, levels, format, width| {
        c.tex_storage(Bound(target), levels, format, &[width])
    });
    table.glTexStorage2D(|c, target, levels, format, width, height| {
        c.tex_storage(Bound(target), levels, format, &[width, height])
    });
    table.glTexStorage3D(|c, target, levels, format, width, height, depth| {
        c.tex_storage(Bound(target), levels, format, &[width, height, depth])
    });
    table.glTextureStorage1D(|c, name, levels, format, width| {
        c.tex_storage(Named(name), levels, format, &[width])
    });
    table.glTextureStorage2D(|c, name, levels, format, width, height| {
        c.tex_storage(Named(name), levels, format, &[width, height])
    });
    table.glTextureStorage3D(|c, name, levels, format, width, height, depth| {
        c.tex_storage(Named(name), levels, format, &[width, height, depth])
    });
    table.glTexImage2DMultisample(|c, target, samples, format, width, height, fixed| {
        c.tex_multisample(
            Bound(target),
            (samples, fixed),
            format,
            &[width, height],
            false,
        )
    });
    table.glTexImage3DMultisample(|c, target, samples, format, width, height, depth, fixed| {
        c.tex_multisample(
            Bound(target),
            (samples, fixed),
            format,
            &[width, height, depth],
            false,
        )
    });
    table.glTexStorage2DMultisample(|c, target, samples, format, width, height, fixed| {
        c.tex_multisample(
            Bound(target),
            (samples, fixed),
            format,
            &[width, height],
            true,
        )
    });
    table.glTexStorage3DMultisample(|c, target, samples, format, width, height, depth, fixed| {
        c.tex_multisample(
            Bound(target),
            (samples, fixed),
            format,
            &[width, height, depth],
            true,
        )
    });
    table.glTextureStorage2DMultisample(|c, name, samples, format, width, height, fixed| {
        c.tex_multisample(
            Named(name),
            (samples, fixed),
            format,
            &[width, height],
            true,
        )
    });
    table.glTextureStorage3DMultisample(|c, name, samples, format, width, height, depth, fixed| {
        c.tex_multisample(
            Named(name),
            (samples, fixed),
            format,
            &[width, height, depth],
            true,
        )
    });
}

fn add_uploads(table: &mut Table) {
    table.glTexSubImage1D(|c, target, level, x, width, format, ty, data| {
        let size = [width];
        c.tex_sub_image(Bound(target), level, &[x], &size, (format, ty), &data)
    });
    table.glTexSubImage2D(|c, target, level, x, y, width, height, format, ty, data| {
        let size = [width, height];
        c.tex_sub_image(Bound(target), level, &[x, y], &size, (format, ty), &data)
    });
    table.glTexSubImage3D(
        |c, target, level, x, y, z, width, height, depth, format, ty, data| {
            let size = [width, height, depth];
            c.tex_sub_image(Bound(target), level, &[x, y, z], &size, (format, ty), &data)
        },
    );
    table.glTextureSubImage1D(|c, name, level, x, width, format, ty, data| {
        let size = [width];
        c.tex_sub_image(Named(name), level, &[x], &size, (format, ty), &data)
    });
    table.glTextureSubImage2D(|c, name, level, x, y, width, height, format, ty, data| {
        let size = [width, height];
        c.tex_sub_image(Named(name), level, &[x, y], &size, (format, ty), &data)
    });
    table.glTextureSubImage3D(
        |c, name, level, x, y, z, width, height, depth, format, ty, data| {
            let size = [width, height, depth];
            c.tex_sub_image(Named(name), level, &[x, y, z], &size, (format, ty), &data)
        },
    );
    table.glClearTexImage(|c, name, level, format, ty, data| {
        c.clear_tex_image(name, level, None, (format, ty), &data)
    });
    table.glClearTexSubImage(
        |c, name, level, x, y, z, width, height, depth, format, ty, data| {
            let region = Some(([x, y, z], [width, height, depth]));
            c.clear_tex_image(name, level, region, (format, ty), &data)
        },
    );
    table.glGenerateMipmap(|c, target| c.generate_mipmap(Bound(target)));
    table.glGenerateTextureMipmap(|c, name| c.generate_mipmap(Named(name)));
    // Keeping the contents is one way to leave them undefined.
    table.glInvalidateTexImage(|c, name, level| check_level(c, name, level));
    table.glInvalidateTexSubImage(|c, name, level, _, _, _, _, _, _| check_level(c, name, level));
}

fn add_copies(table: &mut Table) {
    table.glCopyTexImage1D(|c, target, level, format, x, y, width, border| {
        let area = inner_area(c, target, [x, y, width, 1], border)?;
        c.copy_tex_image(target, level, format, area)
    });
    table.glCopyTexImage2D(|c, target, level, format, x, y, width, height, border| {
        let area = inner_area(c, target, [x, y, width, height], border)?;
        c.copy_tex_image(target, level, format, area)
    });
    table.glCopyTexSubImage1D(|c, target, level, x, left, bottom, width| {
        c.copy_tex_sub_image(Bound(target), level, &[x], [left, bottom, width, 1])
    });
    table.glCopyTexSubImage2D(|c, target, level, x, y, left, bottom, width, height| {
        c.copy_tex_sub_image(Bound(target), level, &[x, y], [left, bottom, width, height])
    });
    table.glCopyTexSubImage3D(|c, target, level, x, y, z, left, bottom, width, height| {
        c.copy_tex_sub_image(
            Bound(target),
            level,
            &[x, y, z],
            [left, bottom, width, height],
        )
    });
    table.glCopyTextureSubImage1D(|c, name, level, x, left, bottom, width| {
        c.copy_tex_sub_image(Named(name), level, &[x], [left, bottom, width, 1])
    });
    table.glCopyTextureSubImage2D(|c, name, level, x, y, left, bottom, width, height| {
        c.copy_tex_sub_image(Named(name), level, &[x, y], [left, bottom, width, height])
    });
    table.glCopyTextureSubImage3D(|c, name, level, x, y, z, left, bottom, width, height| {
        c.copy_tex_sub_image(
            Named(name),
            level,
            &[x, y, z],
            [left, bottom, width, height],
        )
    });
    table.glCopyImageSubData(
        |c,
         from,
         from_target,
         from_level,
         x,
         y,
         z,
         to,
         target,
         level,
         u,
         v,
         w,
         width,
         height,
         depth| {
            let from = (from, from_target, from_level, [x, y, z]);
            c.copy_image(from, (to, target, level, [u, v, w]), [width, height, depth])
        },
    );
}

fn add_reads(table: &mut Table) {
    table.glGetTexImage(|c, target, level, format, ty, data| {
        c.get_tex_image(Bound(target), level, (format, ty), &mut data.unbounded())
    });
    table.glGetnTexImage(|c, target, level, format, ty, room, data| {
        c.get_tex_image(Bound(target), level, (format, ty), &mut data.holding(room))
    });
    table.glGetTextureImage(|c, name, level, format, ty, room, data| {
        c.get_tex_image(Named(name), level, (format, ty), &mut data.holding(room))
    });
    table.glGetTextureSubImage(
        |c, name, level, x, y, z, width, height, depth, format, ty, room, data| {
            let region = ([x, y, z], [width, height, depth]);
            c.get_tex_sub_image(name, level, region, (format, ty), &mut data.holding(room))
        },
    );
    table.glGetInternalformativ(format_parameter);
    table.glGetInternalformati64v(format_parameter);
}
