//! The commands that set a counterexample's uniforms, buffers and textures.

use anyhow::Context;

use driver::verification::{Class, Filter, Format, Handle, Texels, Wrap};
use nir_core::{Base, Dimension, Scalar, TextureKind, Type};
use nir_link::{Member, type_name};

use super::Writer;

/// A number as a command takes it. A float is given in digits if it has them, and otherwise as bits.
pub(super) fn number(scalar: Scalar, bits: u64) -> String {
    match scalar.base {
        Base::Float if !nir_core::float::decode(bits, scalar.bits).is_finite() => {
            format!("{bits:#x}")
        }
        Base::Bool => bits.to_string(),
        _ => driver::names::literal(scalar, bits),
    }
}

pub(super) fn target_name(kind: TextureKind) -> String {
    let dimension = match kind.dimension {
        Dimension::D1 => "1D",
        Dimension::D2 => "2D",
        Dimension::D3 => "3D",
        Dimension::Cube => "Cube",
        Dimension::Rect => "Rect",
        Dimension::Buffer => "Buffer",
        Dimension::Multisample => "2DMS",
    };
    format!("{dimension}{}", if kind.array { "Array" } else { "" })
}

fn format_name(format: Format, kind: TextureKind) -> &'static str {
    let named = Format::NAMED.iter().find(|&&(_, own)| own == format);
    named
        .filter(|_| !kind.shadow)
        .map_or("DEPTH_COMPONENT32F", |(name, _)| name)
}

impl Writer<'_> {
    /// The texture unit that holds the image with this handle, past those of the samplers.
    pub(super) fn image_texture(&self, handle: u64) -> u64 {
        let samplers = &self.program.interface().resources.samplers;
        samplers
            .iter()
            .map(|own| u64::from(own.unit) + 1)
            .max()
            .unwrap_or(0)
            + handle
    }

    /// A unit that no sampler or image has.
    pub(super) fn free_unit(&self) -> u64 {
        self.image_texture(
            self.verification
                .interface()
                .texels(&self.example.trial)
                .len() as u64,
        )
    }

    /// The scalars of one element of a uniform, by columns, unless it is a handle.
    fn element(&self, member: &Member, slot: u32, element: u32) -> Option<Vec<(Scalar, u32, u64)>> {
        let first = *self.ports.get(&(
            Class::Uniform,
            slot,
            member.offset + element * member.array_stride,
        ))?;
        let interface = self.verification.interface();
        let ports = interface
            .ports(1)
            .iter()
            .enumerate()
            .skip(first)
            .take(member.ty.scalar_count() as usize);
        ports
            .map(|(index, port)| {
                let bits = interface.value(&self.example.trial, (1, index), 0)?;
                port.handle
                    .is_none()
                    .then_some((port.scalar, port.offset, bits))
            })
            .collect()
    }

    pub(super) fn set_uniforms(&mut self, is_spirv: bool) {
        let resources = &self.program.interface().resources;
        for member in &resources.uniforms {
            let block = member
                .block
                .map(|block| &resources.uniform_blocks[block as usize]);
            for element in 0..member.array_length.unwrap_or(1) {
                let Some(scalars) = self.element(member, block.map_or(0, |own| own.slot), element)
                else {
                    continue;
                };
                let first_word = (member.offset + element * member.array_stride) as usize / 4;
                let has_initializer = block.is_none()
                    && (resources
                        .initial_words
                        .iter()
                        .skip(first_word)
                        .take(scalars.len()))
                    .any(|&word| word != 0);
                if scalars.iter().all(|&(.., bits)| bits == 0) && !has_initializer {
                    continue;
                }
                if let (Some(block), true) = (block, is_spirv) {
                    self.command(format_args!("block binding {}", block.binding));
                    for (scalar, offset, bits) in
                        scalars.into_iter().filter(|&(.., bits)| bits != 0)
                    {
                        let ty = type_name(&Type::Vector(scalar, 1));
                        self.command(format_args!(
                            "block offset {offset}\nuniform {ty} member {}",
                            number(scalar, bits)
                        ));
                    }
                    continue;
                }
                let name = match (member.location.filter(|_| is_spirv), member.array_length) {
                    (Some(location), _) => (location + element).to_string(),
                    (_, Some(_)) => format!("{}[{element}]", member.name),
                    _ => member.name.clone(),
                };
                let ty = type_name(&member.ty)
                    .replace("bool", "int")
                    .replace("bvec", "ivec");
                let values: Vec<String> = scalars
                    .iter()
                    .map(|&(scalar, _, bits)| number(scalar, bits))
                    .collect();
                self.command(format_args!("uniform {ty} {name} {}", values.join(" ")));
            }
        }
    }

    pub(super) fn set_buffers(&mut self) {
        let (interface, resources) = (
            self.verification.interface(),
            &self.program.interface().resources,
        );
        for block in &resources.storage_blocks {
            let size = interface.buffer_size(1, Class::Storage, block.slot).max(4);
            self.command(format_args!("ssbo {} {size}", block.binding));
            for offset in (0..size).step_by(4) {
                let place = (block.slot, offset);
                let (Some(port), Some(bits @ 1..)) = (
                    self.port(Class::Storage, place),
                    self.value(Class::Storage, place, 0),
                ) else {
                    continue;
                };
                let scalar = if port.scalar.bits < 32 {
                    Scalar::U32
                } else {
                    port.scalar
                };
                let ty = type_name(&Type::Vector(scalar, 1));
                self.command(format_args!(
                    "ssbo {} subdata {ty} {offset} {}",
                    block.binding,
                    number(scalar, bits)
                ));
            }
        }
        for buffer in &resources.counter_buffers {
            self.command(format_args!(
                "atomic counter buffer {} {}",
                buffer.binding,
                buffer.size / 4
            ));
        }
        for (index, port) in interface.ports(1).iter().enumerate() {
            if let Some(driver::verification::Number::Counter(binding, offset)) = port.number
                && let Some(bits @ 1..) = interface.value(&self.example.trial, (1, index), 0)
            {
                self.command(format_args!(
                    "atomic counter {binding} {} {bits}",
                    offset / 4
                ));
            }
        }
    }

    fn make_texture(&mut self, unit: u64, texels: &Texels) {
        let (kind, format) = (texels.kind, texels.levels[0].format());
        let size = texels.levels[0].size().map(|side| side.to_string());
        // A cube's faces are not among the numbers that give its size.
        let axes = if kind.dimension == Dimension::Cube {
            2
        } else {
            kind.axes()
        } + u8::from(kind.array);
        let (target, name, count) = (
            target_name(kind),
            format_name(format, kind),
            texels.levels.len(),
        );
        self.command(format_args!(
            "texture storage {unit} {target} GL_{name} ({count} {})",
            size[..axes.into()].join(" ")
        ));
        for (number, level) in texels.levels.iter().enumerate() {
            let mut bytes = level.buffer().to_vec();
            if kind.shadow {
                let depths = bytes
                    .chunks(format.bytes.into())
                    .map(|texel| format.decode(texel)[0]);
                bytes = depths.flat_map(u32::to_le_bytes).collect();
            }
            self.command(format_args!(
                "texels {unit} {number} {}",
                shader_test::pack(&bytes)
            ));
        }
    }

    fn set_sampler(
        &mut self,
        Texels {
            kind,
            sampler,
            levels,
        }: &Texels,
    ) {
        let filter = if sampler.min_filter == Filter::Linear {
            "linear"
        } else {
            "nearest"
        };
        let wrap = if sampler.wrap[0] == Wrap::Repeat {
            "repeat"
        } else {
            "clamp_to_edge"
        };
        let minified = if levels.len() > 1 {
            format!("{filter}_mipmap_{filter}")
        } else {
            filter.to_owned()
        };
        let mut parameters = vec![
            ("min", &*minified),
            ("mag", filter),
            ("wrap_s", wrap),
            ("wrap_t", wrap),
            ("wrap_r", wrap),
        ];
        if kind.shadow {
            parameters.extend([
                ("compare_mode", "compare_ref_to_texture"),
                ("compare_func", "lequal"),
            ]);
        }
        for (name, value) in parameters {
            self.command(format_args!(
                "texparameter {} {name} {value}",
                target_name(*kind)
            ));
        }
    }

    pub(super) fn set_textures(&mut self) -> anyhow::Result<()> {
        let (interface, resources) = (
            self.verification.interface(),
            &self.program.interface().resources,
        );
        let all = interface.texels(&self.example.trial);
        for (index, port) in interface.ports(1).iter().enumerate() {
            let (Some(kind), Some((_, offset))) = (port.handle, port.place) else {
                continue;
            };
            let Some(handle) = interface.value(&self.example.trial, (1, index), 0) else {
                continue;
            };
            let unit = |list: &[nir_link::Opaque]| {
                let own = resources
                    .initial_words
                    .get(offset as usize / 4)
                    .and_then(|&own| list.get(own as usize));
                own.map(|own| own.unit)
                    .context("the IR does not link as it was compiled")
            };
            match kind {
                Handle::Sampler(_) => {
                    self.make_texture(unit(&resources.samplers)?.into(), &all[handle as usize]);
                    self.set_sampler(&all[handle as usize]);
                }
                Handle::Image(kind, format) => {
                    let (texture, format) = (self.image_texture(handle), format_name(format, kind));
                    self.make_texture(texture, &all[handle as usize]);
                    self.command(format_args!(
                        "image texture {texture} GL_{format} unit {}",
                        unit(&resources.images)?
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
