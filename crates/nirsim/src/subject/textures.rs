//! The commands that give a bare shader's samplers and images their textures.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::Cursor;

use anyhow::{Context, ensure};
use base64::Engine;
use nir_core::limits::MAX_SOURCE_BYTES;
use nir_core::{Base, Dimension, TextureKind, Type};
use nir_link::{Member, Opaque};

use super::flags::Setting;
use super::script::{Script, format_name};

/// The width and the height of a sampler's texture.
const SIDE: u32 = 64;

/// The least width and height of an image.
const IMAGE_SIDE: u32 = 256;

/// A test holds its pictures in Base64, and must stay within the limit of a source.
const MAX_PNG_BYTES: usize = MAX_SOURCE_BYTES / 16 * 11;

/// The file of a `--texture` flag.
pub(super) struct Picture {
    setting: Setting,
    size: [u32; 2],
    base64: String,
}

impl Picture {
    pub fn read(setting @ (name, path): &Setting) -> anyhow::Result<Self> {
        let file = crate::files::read_bytes(path.as_ref())?;
        let limit = MAX_PNG_BYTES >> 20;
        ensure!(
            file.len() <= MAX_PNG_BYTES,
            "--texture {name}: {path} is past the limit of {limit} MiB"
        );
        let reader = png::Decoder::new(Cursor::new(&file)).read_info();
        let reader =
            reader.with_context(|| format!("--texture {name}: {path} is not a PNG file"))?;
        Ok(Self {
            setting: setting.clone(),
            size: reader.info().size().into(),
            base64: base64::prelude::BASE64_STANDARD.encode(&file),
        })
    }
}

/// The target's name in a test, and the size of a texture whose sides are at least these.
fn shape(kind: TextureKind, [width, height, depth]: [u32; 3]) -> (&'static str, [u32; 3]) {
    let (side, layers) = (width.max(height), depth.max(4));
    match (kind.dimension, kind.array) {
        (Dimension::D1, false) => ("1D", [width, 1, 1]),
        (Dimension::D1, true) => ("1DArray", [width, height, 1]),
        (Dimension::D2, false) => ("2D", [width, height, 1]),
        (Dimension::D2, true) => ("2DArray", [width, height, layers]),
        (Dimension::D3, _) => ("3D", [width, height, depth.max(16)]),
        (Dimension::Cube, false) => ("Cube", [side, side, 1]),
        (Dimension::Cube, true) => ("CubeArray", [side, side, 12]),
        (Dimension::Rect, _) => ("Rect", [width, height, 1]),
        (Dimension::Multisample, false) => ("2DMS", [width, height, 1]),
        (Dimension::Multisample, true) => ("2DMSArray", [width, height, layers]),
        _ => ("Buffer", [width.saturating_mul(height).min(1 << 16), 1, 1]),
    }
}

/// Red, green, blue and white quarters, for the kinds of sampler that piglit has them for.
fn quarters(Opaque { kind, unit }: Opaque) -> Option<String> {
    Some(
        match (kind.dimension, kind.array, kind.shadow, kind.texel) {
            (Dimension::D2, false, false, Base::Float) => format!("rgbw {unit} ({SIDE}, {SIDE})"),
            (Dimension::D2, true, false, Base::Float) => {
                format!("rgbw 2DArray {unit} ({SIDE}, {SIDE}, 4)")
            }
            (Dimension::D2, false, true, _) => format!("shadow2D {unit} ({SIDE}, {SIDE})"),
            (Dimension::D1, false, false, Base::Float) => format!("rgbw 1D {unit}"),
            (Dimension::D3, false, false, Base::Float) => format!("rgbw 3D {unit}"),
            _ => return None,
        },
    )
}

impl Script<'_> {
    /// The sampler or image that an element of a uniform is.
    fn opaque(&self, member: &Member, element: u32) -> Option<Opaque> {
        let resources = self.resources();
        let list = match member.ty {
            Type::Sampler(_) => &resources.samplers,
            Type::Image(_) => &resources.images,
            _ => return None,
        };
        Some(list[resources.initial_words[(member.offset / 4 + element) as usize] as usize])
    }

    /// The width, the height and the depth of a 2D sampler's texture.
    pub fn picture_size(&self, sampler: &str) -> Vec<f64> {
        let given = self
            .bare
            .pictures
            .iter()
            .rfind(|own| own.setting.0 == sampler);
        let [width, height] = given.map_or([SIDE; 2], |picture| picture.size);
        [width, height, 1].map(f64::from).to_vec()
    }

    pub fn add_textures(&mut self) -> anyhow::Result<()> {
        let (mut filled, mut bound) = (BTreeSet::new(), BTreeSet::new());
        for Picture {
            setting, base64, ..
        } in self.bare.pictures.iter().rev()
        {
            let Some((member, element)) = self.find("--texture", setting)? else {
                continue;
            };
            let is_plain = |Opaque { kind, .. }: &Opaque| {
                let plain = (Dimension::D2, false, false, Base::Float);
                matches!(member.ty, Type::Sampler(_))
                    && (kind.dimension, kind.array, kind.shadow, kind.texel) == plain
            };
            let sampler = self
                .opaque(member, element)
                .filter(is_plain)
                .with_context(|| {
                    format!(
                        "--texture {}: it is a {}, and a picture needs a sampler2D",
                        setting.0,
                        nir_link::type_name(&member.ty)
                    )
                })?;
            if filled.insert(sampler.unit) {
                _ = writeln!(self.commands, "texture png {} {base64}", sampler.unit);
            }
        }
        for member in &self.resources().uniforms {
            let mut made = None;
            for element in 0..member.array_length.unwrap_or(1) {
                match (self.opaque(member, element), &member.ty) {
                    (Some(own), Type::Sampler(_)) if filled.insert(own.unit) => {
                        made = Some(self.add_sampler(own))
                    }
                    (Some(own), Type::Image(_)) if bound.insert(own.unit) => {
                        made = Some(self.add_image(own, member))
                    }
                    _ => {}
                }
            }
            if let Some(size) = made {
                let sides: Vec<String> = size
                    .iter()
                    .filter(|&&side| side > 1)
                    .map(u32::to_string)
                    .collect();
                self.note(
                    &self.label(member),
                    format_args!("a smooth pattern of {} texels", sides.join("x")),
                );
            }
        }
        Ok(())
    }

    fn add_pattern(
        &mut self,
        unit: u32,
        kind: TextureKind,
        format: &str,
        least: [u32; 3],
    ) -> [u32; 3] {
        let (target, size @ [width, height, depth]) = shape(kind, least);
        _ = writeln!(
            self.commands,
            "texture pattern {unit} {target} GL_{format} ({width}, {height}, {depth})"
        );
        size
    }

    fn add_sampler(&mut self, sampler @ Opaque { kind, unit }: Opaque) -> [u32; 3] {
        if let Some(command) = quarters(sampler).filter(|_| self.bare.seed.is_none()) {
            _ = writeln!(self.commands, "texture {command}");
            return [SIDE, SIDE, 1];
        }
        let format = match kind.texel {
            _ if kind.shadow => "DEPTH_COMPONENT32F".to_owned(),
            Base::Float => "RGBA8".to_owned(),
            base => format_name(base, 4),
        };
        // A fetch at the pixel's or the invocation's own place must stay inside the texture.
        let is_flat = matches!(
            kind.dimension,
            Dimension::D2 | Dimension::Rect | Dimension::Multisample | Dimension::Buffer
        );
        let least = if is_flat && self.fetches() {
            self.extent.map(|own| own.max(SIDE))
        } else {
            [SIDE; 3]
        };
        let side = if kind.dimension == Dimension::D3 {
            [16; 3]
        } else {
            [least[0], least[1], 1]
        };
        self.add_pattern(unit, kind, &format, side)
    }

    fn add_image(&mut self, Opaque { kind, unit: image }: Opaque, member: &Member) -> [u32; 3] {
        let declared = self
            .declaration(member)
            .and_then(|data| data.qualifiers.format.as_ref());
        let format = declared.map_or_else(
            || format_name(kind.texel, 4),
            |own| own.name().to_uppercase(),
        );
        let (unit, [width, height, depth]) = (self.take_unit(image), self.extent);
        let is_plain = (kind.dimension, kind.array) == (Dimension::D2, false);
        let side = if is_plain { IMAGE_SIDE } else { 16 };
        let mut size @ [width, height, _] = [width.max(side), height.max(side), depth];
        if is_plain && kind.texel == Base::Float && self.bare.seed.is_none() {
            _ = writeln!(
                self.commands,
                "texture rgbw {unit} ({width}, {height}) GL_{format}"
            );
        } else {
            size = self.add_pattern(unit, kind, &format, size);
        }
        _ = match is_plain && unit == image {
            true => writeln!(self.commands, "image texture {unit} GL_{format}"),
            false => writeln!(
                self.commands,
                "image texture {unit} GL_{format} unit {image}"
            ),
        };
        size
    }

    /// Whether any stage uses `texelFetch`.
    fn fetches(&self) -> bool {
        self.program.stages().iter().any(|stage| {
            let function = stage.ir().entry();
            function.all_insts().any(|inst| {
                matches!(function[inst].op, nir_core::Op::Texture(own) if own.op == nir_core::TextureOp::Fetch)
            })
        })
    }
}
