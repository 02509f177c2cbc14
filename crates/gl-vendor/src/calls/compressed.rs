//! The images of compressed textures.

use gl_stack::Object::{Bound, Named};

use super::images::no_border;
use crate::table::Table;

pub fn add(table: &mut Table) {
    table.glCompressedTexImage1D(|c, target, level, format, width, border, length, data| {
        no_border(border)?;
        c.compressed_tex_image(target, level, format, &[width], length, &data)
    });
    table.glCompressedTexSubImage1D(|c, target, level, x, width, format, length, data| {
        let area: [&[i32]; 2] = [&[x], &[width]];
        c.compressed_tex_sub_image(Bound(target), level, area, format, length, &data)
    });
    table.glCompressedTextureSubImage1D(|c, name, level, x, width, format, length, data| {
        let area: [&[i32]; 2] = [&[x], &[width]];
        c.compressed_tex_sub_image(Named(name), level, area, format, length, &data)
    });
    table.glCompressedTexImage2D(
        |c, target, level, format, width, height, border, length, data| {
            no_border(border)?;
            c.compressed_tex_image(target, level, format, &[width, height], length, &data)
        },
    );
    table.glCompressedTexSubImage2D(
        |c, target, level, x, y, width, height, format, length, data| {
            let area: [&[i32]; 2] = [&[x, y], &[width, height]];
            c.compressed_tex_sub_image(Bound(target), level, area, format, length, &data)
        },
    );
    table.glCompressedTextureSubImage2D(
        |c, name, level, x, y, width, height, format, length, data| {
            let area: [&[i32]; 2] = [&[x, y], &[width, height]];
            c.compressed_tex_sub_image(Named(name), level, area, format, length, &data)
        },
    );
    table.glCompressedTexImage3D(
        |c, target, level, format, width, height, depth, border, length, data| {
            no_border(border)?;
            c.compressed_tex_image(
                target,
                level,
                format,
                &[width, height, depth],
                length,
                &data,
            )
        },
    );
    table.glCompressedTexSubImage3D(
        |c, target, level, x, y, z, width, height, depth, format, length, data| {
            let area: [&[i32]; 2] = [&[x, y, z], &[width, height, depth]];
            c.compressed_tex_sub_image(Bound(target), level, area, format, length, &data)
        },
    );
    table.glCompressedTextureSubImage3D(
        |c, name, level, x, y, z, width, height, depth, format, length, data| {
            let area: [&[i32]; 2] = [&[x, y, z], &[width, height, depth]];
            c.compressed_tex_sub_image(Named(name), level, area, format, length, &data)
        },
    );
    add_reads(table);
}

fn add_reads(table: &mut Table) {
    table.glGetCompressedTexImage(|c, target, level, data| {
        c.get_compressed_tex_image(Bound(target), level, None, &mut data.unbounded())
    });
    table.glGetnCompressedTexImage(|c, target, level, room, data| {
        c.get_compressed_tex_image(Bound(target), level, None, &mut data.holding(room))
    });
    table.glGetCompressedTextureImage(|c, name, level, room, data| {
        c.get_compressed_tex_image(Named(name), level, None, &mut data.holding(room))
    });
    table.glGetCompressedTextureSubImage(
        |c, name, level, x, y, z, width, height, depth, room, data| {
            let region = Some(([x, y, z], [width, height, depth]));
            c.get_compressed_tex_image(Named(name), level, region, &mut data.holding(room))
        },
    );
}
