//! The commands that make a program's textures, with their texels.

use gl_stack::gl;
use gl_stack::tables::{MIN_FILTERS, SWIZZLES, WRAPS, internal_format};
use nir_core::{Dimension, TextureKind};
use sim_device::{
    Attachment, Device, ImageId, ImageShape, Layer, Result, StorageImage, Texels, Texture, View,
};
use sim_runtime::{Format, Sampler, TextureParameters};

use super::script::{Script, comparison_name, floats, name_in};
use crate::packed::pack;

/// What commands call the target of a kind of sampler, and how many numbers give its size.
fn target(kind: TextureKind) -> (&'static str, usize) {
    match (kind.dimension, kind.array) {
        (Dimension::D1, false) => ("1D", 1),
        (Dimension::D1, true) => ("1DArray", 2),
        (Dimension::D2, false) => ("2D", 2),
        (Dimension::D2, true) => ("2DArray", 3),
        (Dimension::D3, _) => ("3D", 3),
        (Dimension::Cube, false) => ("Cube", 2),
        (Dimension::Cube, true) => ("CubeArray", 3),
        (Dimension::Rect, _) => ("Rect", 2),
        (Dimension::Buffer, _) => ("Buffer", 1),
        (Dimension::Multisample, false) => ("2DMS", 3),
        (Dimension::Multisample, true) => ("2DMSArray", 3),
    }
}

fn format_name(format: Format, is_depth: bool) -> String {
    gl::name_of(internal_format(format, is_depth).unwrap_or(gl::NONE))
}

/// Makes a texture of zeros on a unit, and fills its levels.
fn add_levels(
    unit: u32,
    (target, axes): (&str, usize),
    (shape, is_depth): (ImageShape, bool),
    levels: &[Vec<u8>],
    script: &mut Script,
) {
    let size: Vec<String> = shape.size[..axes].iter().map(u32::to_string).collect();
    let (format, size, count) = (
        format_name(shape.format, is_depth),
        size.join(" "),
        levels.len(),
    );
    script.add(match shape.samples {
        1 => format!("texture storage {unit} {target} {format} ({count} {size})"),
        _ => format!("texture pattern {unit} {target} {format} ({size})"),
    });
    for (level, bytes) in levels.iter().enumerate() {
        if shape.samples > 1 || bytes.iter().any(|&byte| byte != 0) {
            script.add(format_args!("texels {unit} {level} {}", pack(bytes)));
        }
    }
}

/// Makes a texture of the levels that follow each other, and gives their format.
fn add_texels(
    device: &Device,
    (unit, kind): (u32, TextureKind),
    (levels, view): (&[Option<Texels>], Option<View>),
    script: &mut Script,
) -> Result<Option<Format>> {
    let (mut shapes, mut contents) = (Vec::<ImageShape>::new(), Vec::new());
    for texels in levels.iter().map_while(|own| *own) {
        let image = match texels {
            Texels::Image(image) => image,
            Texels::Buffer(span, format) => {
                let (name, data) = (format_name(format, false), pack(&device.peek(span)?));
                script.add(format_args!(
                    "texture buffer {unit} {name} {} {data}",
                    span.size
                ));
                return Ok(Some(format));
            }
        };
        let (shape, bytes) = seen(device, image, view)?;
        let follows = |last: &ImageShape| {
            let shrinking = match kind.dimension {
                Dimension::D1 => 1,
                Dimension::D3 => 3,
                _ => 2,
            };
            let mut next = *last;
            next.size[..shrinking]
                .iter_mut()
                .for_each(|own| *own = (*own / 2).max(1));
            next == shape && next != *last
        };
        if !shapes.last().is_none_or(follows) {
            break;
        }
        shapes.push(shape);
        contents.push(bytes);
    }
    (shapes.first().iter()).for_each(|&&shape| {
        add_levels(unit, target(kind), (shape, kind.shadow), &contents, script)
    });
    Ok(shapes.first().map(|shape| shape.format))
}

/// Sets what differs from a new texture.
fn add_parameters(target: &str, texture: &Texture, is_depth: bool, script: &mut Script) {
    let (sampler, initial) = (texture.sampler, Sampler::default());
    let mut set = |name: &str, differs: bool, value: String| {
        if differs {
            let value = value.trim_start_matches("GL_").trim().to_lowercase();
            script.add(format_args!("texparameter {target} {name} {value}"));
        }
    };
    let swizzles = texture
        .parameters
        .swizzle
        .into_iter()
        .zip(TextureParameters::default().swizzle);
    for (name, (own, initial)) in ["r", "g", "b", "a"].into_iter().zip(swizzles) {
        set(
            &format!("swizzle_{name}"),
            own != initial,
            name_in(&SWIZZLES, own),
        );
    }
    set("depth_mode", is_depth, "red".to_owned());
    set(
        "depth_stencil_mode",
        texture.parameters.stencil,
        "stencil_index".to_owned(),
    );
    if target.starts_with("2DMS") {
        return;
    }
    let mip_filter = sampler.mip_filter.filter(|_| target != "Rect");
    set(
        "min",
        true,
        name_in(&MIN_FILTERS, (sampler.min_filter, mip_filter)),
    );
    set(
        "mag",
        true,
        name_in(&MIN_FILTERS, (sampler.mag_filter, None)),
    );
    for (name, wrap) in ["wrap_s", "wrap_t", "wrap_r"].into_iter().zip(sampler.wrap) {
        set(name, wrap != initial.wrap[0], name_in(&WRAPS, wrap));
    }
    let numbers = |own: Sampler| [own.min_lod, own.max_lod, own.lod_bias];
    let numbers = numbers(sampler).into_iter().zip(numbers(initial));
    for (name, (own, initial)) in ["min_lod", "max_lod", "lod_bias"].into_iter().zip(numbers) {
        set(name, own != initial, floats(&[own]));
    }
    set(
        "border_color",
        sampler.border != initial.border,
        floats(&sampler.border.map(f32::from_bits)),
    );
    set(
        "max_anisotropy",
        sampler.anisotropy > 1,
        floats(&[sampler.anisotropy.into()]),
    );
    if let Some(function) = sampler.compare {
        set("compare_mode", true, "compare_ref_to_texture".to_owned());
        set("compare_func", true, comparison_name(function));
    }
    if sampler.seamless && target.starts_with("Cube") {
        script.add("enable GL_TEXTURE_CUBE_MAP_SEAMLESS");
    }
}

/// Gives a sampler's texture a unit of its own. For an incomplete one, the unit stays empty.
pub(super) fn add_sampled(
    device: &Device,
    (name, kind): (&str, TextureKind),
    texture: &Texture,
    script: &mut Script,
) -> Result<u32> {
    let unit = script.new_unit();
    if texture.is_complete(device, kind) {
        script.add(format_args!("# {name}"));
        let format = add_texels(
            device,
            (unit, kind),
            (&texture.levels, texture.view),
            script,
        )?;
        let is_depth =
            format.is_some_and(|own| format_name(own, kind.shadow).starts_with("GL_DEPTH"));
        if kind.dimension != Dimension::Buffer {
            add_parameters(target(kind).0, texture, is_depth, script);
        }
    }
    Ok(unit)
}

/// Makes the texture of an image variable, and binds it to the image unit of its handle.
pub(super) fn add_image(
    device: &Device,
    (name, kind): (&str, TextureKind),
    (handle, image): (usize, Option<StorageImage>),
    script: &mut Script,
) -> Result {
    let Some(image) = image else { return Ok(()) };
    let (unit, format) = (script.new_unit(), format_name(image.format, false));
    match (image.texels, image.layer) {
        (Texels::Image(id), Some(layer)) => {
            let (Layer::Plane(start) | Layer::Row(start)) =
                image.view.map_or(Layer::Plane(0), |own| own.first);
            let first = match layer {
                Layer::Plane(z) => Layer::Plane(start + z),
                Layer::Row(y) => Layer::Row(start + y),
            };
            let (format, count) = (image.format, Some(1));
            let (shape, bytes) = seen(
                device,
                id,
                Some(View {
                    format,
                    first,
                    count,
                }),
            )?;
            add_levels(unit, target(kind), (shape, false), &[bytes], script);
        }
        (texels, _) => _ = add_texels(device, (unit, kind), (&[Some(texels)], image.view), script)?,
    }
    script.add(format_args!(
        "image texture {unit} {format} unit {handle} # {name}"
    ));
    Ok(())
}

/// What a view shows of an image, as an image of its own.
fn seen(device: &Device, image: ImageId, view: Option<View>) -> Result<(ImageShape, Vec<u8>)> {
    let (mut shape, mut skipped) = (device.shape(image)?, 0);
    shape.format = view.map_or(shape.format, |own| own.format);
    if let Some((first, count)) = view.and_then(|own| Some((own.first, own.count?))) {
        let [width, height, _] = shape.size;
        (skipped, shape.size) = match first {
            Layer::Plane(z) => (z as usize * height as usize, [width, height, count]),
            Layer::Row(y) => (y as usize, [width, count, 1]),
        };
    }
    let mut bytes = vec![0; shape.whole().count() * shape.texel_bytes()];
    let start = skipped * shape.size[0] as usize * shape.texel_bytes();
    device.image(image)?.buffer().all().read(start, &mut bytes);
    Ok((shape, bytes))
}

/// Makes a 2D texture with the first sample of each pixel of an attachment, and gives its unit.
pub(super) fn add_attachment(
    device: &Device,
    attachment: Attachment,
    is_depth: bool,
    script: &mut Script,
) -> Result<u32> {
    let view = View {
        format: device.shape(attachment.image)?.format,
        first: attachment.layer,
        count: Some(1),
    };
    let (mut shape, bytes) = seen(device, attachment.image, Some(view))?;
    let unit = script.new_unit();
    let (texel, sample) = (shape.texel_bytes(), usize::from(shape.format.bytes));
    let firsts = bytes.chunks(texel).flat_map(|own| &own[..sample]).copied();
    shape.samples = 1;
    add_levels(
        unit,
        ("2D", 2),
        (shape, is_depth),
        &[firsts.collect()],
        script,
    );
    Ok(unit)
}
