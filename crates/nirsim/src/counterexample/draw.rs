//! The draw or dispatch that runs a counterexample's invocation, and the probe of its result.

use std::fmt::Write;

use anyhow::{Context, bail};
use driver::verification::{Class, Handle, Number, Output};
use nir_core::{Base, Scalar, Type, float};
use nir_link::{AttributeSource, ColorOutput, SystemValue, WaveLayout, type_name};

use super::Writer;
use super::resources::{number, target_name};
use crate::subject::feed::{self, Version};

/// What the framebuffer holds where nothing is drawn.
const BACKGROUND: &str = "0.375 0.625 0.875 0.125";

impl Writer<'_> {
    fn input(&self, word: u32, lane: usize) -> u64 {
        self.value(Class::Input, (0, 4 * word), lane).unwrap_or(0)
    }

    fn system_word(layout: &WaveLayout, wanted: SystemValue) -> Option<u32> {
        let found = layout
            .system_values
            .iter()
            .find(|(value, _)| *value == wanted);
        found.map(|&(_, word)| word.into())
    }

    /// `gl_FragCoord` of a lane, or else a place in the window's first quad.
    fn fragment_position(&self, lane: usize) -> [f64; 4] {
        let layout = self
            .program
            .interface()
            .fragment
            .as_ref()
            .map(|own| &own.layout);
        match layout.and_then(|layout| Self::system_word(layout, SystemValue::FragCoord)) {
            Some(word) => [0, 1, 2, 3].map(|axis| float::decode(self.input(word + axis, lane), 32)),
            None => [(lane & 1) as f64, (lane >> 1 & 1) as f64, 0.5, 1.0],
        }
    }

    /// The colour output of the second shader that differs, and the draw buffer and channel there.
    fn color(&self) -> Option<(&ColorOutput, u32, u32)> {
        let colors = &self.program.interface().fragment.as_ref()?.colors;
        let port = self
            .verification
            .interface()
            .partner_port(self.difference.output);
        let word = port.filter(|port| port.class == Class::Output)?.place?.1 / 4;
        colors.iter().find_map(|color| {
            let (scalar, rows) = (
                word.checked_sub(color.word.into())?,
                u32::from(color.vector.1),
            );
            let location = color.location.unwrap_or(0) + scalar / rows;
            (scalar < rows * color.locations).then_some((
                color,
                location,
                color.component + scalar % rows,
            ))
        })
    }

    /// A varying is a plane through the values that the quad's fragments have.
    fn varying(&self, ty: &Type, word: u32) -> String {
        let (scalar, count) = ty.as_vector().expect("it is a vector");
        let (words, lane) = (scalar.packed_size() / 4, self.difference.lane);
        let vector = |each: &dyn Fn(u32) -> String| {
            let parts: Vec<String> = (0..count.into())
                .map(|part: u32| each(word + part * words))
                .collect();
            format!("{}({})", type_name(ty), parts.join(", "))
        };
        let literal = |word| match (
            scalar.base,
            driver::names::literal(scalar, self.input(word, lane)),
        ) {
            (Base::Uint, digits) => digits + "u",
            (_, digits) => digits,
        };
        let mut text = vector(&literal);
        for (axis, letter) in ["x", "y"]
            .into_iter()
            .enumerate()
            .filter(|_| scalar == Scalar::F32)
        {
            let slope = |word| {
                let [low, high] = [lane & !(1 << axis), lane | 1 << axis]
                    .map(|own| f32::from_bits(self.input(word, own) as u32));
                high - low
            };
            if self.verification.interface().has_quads()
                && (word..word + u32::from(count)).any(|word| slope(word) != 0.0)
            {
                let centre = self.fragment_position(lane)[axis].floor() + 0.5;
                let size = (self.fragment_position(0)[axis].floor() + 2.0) as f32;
                let slopes = vector(&|word| format!("{:?}", slope(word)));
                _ = write!(
                    text,
                    " + {slopes} * (piglit_place.{letter} * {size:?} - {centre:?})"
                );
            }
        }
        text
    }

    pub(super) fn draw_fragments(&mut self, version: Version) -> anyhow::Result<()> {
        let fragment = self
            .program
            .interface()
            .fragment
            .as_ref()
            .context("it is no fragment shader")?;
        let [width, height] = [0, 1].map(|axis| self.fragment_position(0)[axis].floor() + 2.0);
        let [_, _, depth, inverse_w] = self
            .fragment_position(self.difference.lane)
            .map(|own| own as f32);
        let position = format!(
            "vec4(piglit_vertex.xy, {:?}, 1.0) / {inverse_w:?}",
            2.0 * depth - 1.0
        );
        let shader = self.program.stages()[0].ir();
        let vertices = feed::vertex_shader_with(
            version,
            shader,
            &fragment.inputs,
            &|ty, word| self.varying(ty, word),
            &position,
        );
        _ = writeln!(self.sections, "[vertex shader]\n{vertices}");
        _ = writeln!(self.requirements, "SIZE {width} {height}");
        let (unit, (base, location)) = (
            self.free_unit(),
            self.color()
                .map_or((Base::Float, 0), |(color, location, _)| {
                    (color.vector.0.base, location)
                }),
        );
        let format = crate::subject::format_name(base, 4);
        self.command(format_args!(
            "texture storage {unit} 2D GL_{format} (1 {width} {height})"
        ));
        self.command(format_args!(
            "fb tex 2d {}{unit}",
            "-1 ".repeat(location as usize)
        ));
        if self.probes_depth() {
            self.command(format_args!(
                "texture storage {} 2D GL_DEPTH_COMPONENT32F (1 {width} {height})",
                unit + 1
            ));
            self.command(format_args!(
                "fb depth {}\nenable GL_DEPTH_TEST\ndepthfunc GL_ALWAYS\nclear depth 1",
                unit + 1
            ));
        }
        if base == Base::Float {
            self.command(format_args!("clear color {BACKGROUND}\nclear"));
        }
        let facing = Self::system_word(&fragment.layout, SystemValue::FrontFacing);
        match facing.map(|word| self.input(word, self.difference.lane)) {
            Some(0) => self.command("draw rect 1 -1 -2 2"),
            _ => self.command("draw rect -1 -1 2 2"),
        }
        if location > 0 {
            self.command(format_args!("fb read tex 2d {unit}"));
        }
        Ok(())
    }

    /// A discard is told by the depth, as a colour could be the background's by chance.
    fn probes_depth(&self) -> bool {
        let port = self
            .verification
            .interface()
            .result_port(self.difference.output);
        matches!(self.difference.output, Output::Discard { .. })
            || port.is_some_and(|port| &*port.name == "gl_FragDepth")
    }

    pub(super) fn draw_vertex(&mut self) {
        let Some(vertex) = self.program.interface().vertex() else {
            return;
        };
        let (mut headers, mut row, lane) = (Vec::new(), Vec::new(), self.difference.lane);
        for attribute in &vertex.attributes {
            let (scalar, count) = attribute.vector;
            for location in 0..attribute.locations {
                let name = match attribute.source {
                    AttributeSource::Generic(first) => (first + location).to_string(),
                    _ => attribute.name.clone(),
                };
                let types = [1, count].map(|count| type_name(&Type::Vector(scalar, count)));
                headers.push(format!("{name}/{}/{}", types[0], types[1]));
                let word = |part| {
                    u32::from(attribute.word)
                        + (location * u32::from(count) + part) * scalar.packed_size() / 4
                };
                row.extend(
                    (0..count.into()).map(|part| number(scalar, self.input(word(part), lane))),
                );
            }
        }
        let id = Self::system_word(&vertex.layout, SystemValue::VertexId)
            .map_or(0, |word| self.input(word, lane));
        if !headers.is_empty() {
            let rows = (row.join(" ") + "\n").repeat(id.min(4096) as usize + 1);
            _ = writeln!(
                self.sections,
                "[vertex data]\n{}\n{rows}",
                headers.join(" ")
            );
        }
        let port = self
            .verification
            .interface()
            .partner_port(self.difference.output);
        let name = port
            .and_then(|port| port.name.split('[').next())
            .filter(|name| name.starts_with("gl_"));
        _ = writeln!(
            self.requirements,
            "SIZE 1 1\nFEEDBACK {}",
            name.unwrap_or("gl_Position")
        );
        self.command(format_args!("draw arrays GL_POINTS {id} 1"));
    }

    pub(super) fn dispatch(&mut self) {
        let [_, [x, y, z]] = self
            .verification
            .interface()
            .dispatch(&self.example.trial)
            .unwrap_or([[1; 3]; 2]);
        self.command(format_args!("compute {x} {y} {z}"));
    }

    /// The first shader's value, and half the way to the second's.
    fn expected(&self, scalar: Scalar) -> (f64, f64) {
        let [old, new] =
            [self.difference.before, self.difference.after].map(|bits| match scalar.base {
                Base::Float => float::decode(bits, scalar.bits),
                Base::Int => float::sign_extend(bits, scalar.bits) as f64,
                _ => bits as f64,
            });
        let tolerance = (new - old).abs() / 2.0;
        let is_near = scalar.base == Base::Float && !self.difference.is_unwritten;
        (
            old,
            if is_near {
                tolerance.min(0.01 * old.abs().max(1.0))
            } else {
                0.0
            },
        )
    }

    /// Checks one channel of a pixel. `others` gives the first shader's results in the rest.
    fn probe_pixel(
        &self,
        [x, y]: [u32; 2],
        size: [u32; 2],
        (base, channel): (Base, u32),
        others: impl Fn(u32) -> Option<Output>,
    ) -> String {
        let scalar = Scalar { base, bits: 32 };
        let each = |text: &dyn Fn(u32) -> String| [0, 1, 2, 3].map(text).join(" ");
        if base == Base::Float {
            let (value, tolerance) = self.expected(Scalar {
                base,
                bits: self.difference.size,
            });
            let only = |number: f64, rest: &str| {
                each(&|own| {
                    if own == channel {
                        format!("{:?}", number as f32)
                    } else {
                        rest.to_owned()
                    }
                })
            };
            return format!(
                "tolerance {}\nprobe rgba {x} {y} {}\n",
                only(tolerance, "1e38"),
                only(value, "0")
            );
        }
        let result =
            |own| others(own).and_then(|output| self.example.results.get(&output).copied());
        let texel = each(&|own| number(scalar, result(own).unwrap_or(u64::from(own == 3))));
        let [width, height] = size.map(f64::from);
        let corner = [
            (f64::from(x) + 0.25) / width,
            (f64::from(y) + 0.25) / height,
        ];
        format!(
            "relative probe rect rgba int {} {} {} {} {texel}\n",
            corner[0],
            corner[1],
            1.25 / width,
            1.25 / height
        )
    }

    fn probe_fragment(&self) -> anyhow::Result<String> {
        let [x, y, depth, _] = self.fragment_position(self.difference.lane);
        let (x, y) = (x as u32, y as u32);
        if let Output::Discard { .. } = self.difference.output {
            let depth = if self.difference.before == 0 {
                depth
            } else {
                1.0
            };
            return Ok(format!("probe depth {x} {y} {depth:?}\n"));
        } else if self.probes_depth() {
            return Ok(format!(
                "probe depth {x} {y} {:?}\n",
                self.expected(Scalar::F32).0.clamp(0.0, 1.0)
            ));
        }
        let (color, _, channel) = self
            .color()
            .context("the second shader has no such colour output")?;
        let size = [0, 1].map(|axis| self.fragment_position(0)[axis] as u32 + 2);
        let channels = color.component..color.component + u32::from(color.vector.1);
        Ok(self.probe_pixel(
            [x, y],
            size,
            (color.vector.0.base, channel),
            |own| match self.difference.output {
                Output::Word { lane, word } if channels.contains(&own) => {
                    let word = (u32::from(word) + own).checked_sub(channel)? as u16;
                    Some(Output::Word { lane, word })
                }
                _ => None,
            },
        ))
    }

    pub(super) fn probe(&self) -> anyhow::Result<String> {
        let (interface, output) = (self.verification.interface(), self.difference.output);
        if let (Output::Texel { unit, at, channel }, Some(Handle::Image(kind, _))) = (
            output,
            interface.result_port(output).and_then(|port| port.handle),
        ) {
            let [width, height, _] =
                interface.texels(&self.example.trial)[unit as usize].levels[0].size();
            let others = |own: u32| {
                Some(Output::Texel {
                    unit,
                    at,
                    channel: own as u8,
                })
            };
            let probe = self.probe_pixel(
                [at[0], at[1]],
                [width, height],
                (kind.texel, channel.into()),
                others,
            );
            let texture = self.image_texture(unit.into());
            return Ok(match target_name(kind).as_str() {
                "2D" => format!("fb tex 2d {texture}\n{probe}"),
                target => format!("fb tex slice {target} {texture} 0 {}\n{probe}", at[2]),
            });
        }
        if self.program.interface().fragment.is_some() && !matches!(output, Output::Storage { .. })
        {
            return self.probe_fragment();
        }
        let port = interface
            .partner_port(output)
            .context("the second shader does not use this result")?;
        let (value, tolerance) =
            self.expected(interface.result_port(output).unwrap_or(port).scalar);
        let blocks = &self.program.interface().resources.storage_blocks;
        let block = blocks
            .iter()
            .find(|block| Some(block.slot) == port.place.map(|(slot, _)| slot));
        Ok(match (port.class, port.number, block) {
            (Class::Output, ..) => format!(
                "probe feedback {} {} {value:?} {tolerance:?}\n",
                port.name, port.part
            ),
            (_, Some(Number::Counter(binding, offset)), _) => {
                format!("probe atomic counter buffer {binding} {offset} == {value}\n")
            }
            (.., Some(block)) if port.scalar.base == Base::Float => {
                let start = format!(
                    "probe ssbo {} {} {}",
                    type_name(&Type::Vector(port.scalar, 1)),
                    block.binding,
                    port.offset
                );
                format!(
                    "{start} >= {:?}\n{start} <= {:?}\n",
                    value - tolerance,
                    value + tolerance
                )
            }
            (.., Some(block)) => format!(
                "probe ssbo uint {} {} == {}\n",
                block.binding, port.offset, self.difference.before
            ),
            _ => bail!("the second shader does not use this buffer"),
        })
    }
}
