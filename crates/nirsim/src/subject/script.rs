//! The sections of the test around bare shaders.

use std::collections::BTreeSet;
use std::fmt::Write;

use driver::{Program, Stage};
use nir_core::{Base, Mode, Primitive, VariableData};
use nir_link::{FragmentInterface, Member, Resources, VertexInterface};

use super::bare::Bare;
use super::feed::Version;
use super::flags::Setting;
use super::uniforms::Given;
use super::{Invented, mesh};
use blame::tokens;

const DEFAULT_SIZE: [u32; 2] = [256, 256];

pub(super) struct Script<'a> {
    pub bare: &'a Bare,
    pub program: &'a Program,
    /// The pixels of the picture, or the invocations of the dispatch, on each axis.
    pub extent: [u32; 3],
    /// The sections before `[test]`.
    head: String,
    /// The commands that all trials share.
    pub commands: String,
    launch: String,
    /// The `--uniform` flags that apply.
    pub settings: Vec<Given<'a>>,
    pub invented: Vec<Invented>,
    /// The texture units that are taken.
    pub units: BTreeSet<u32>,
}

impl<'a> Script<'a> {
    pub fn new(bare: &'a Bare, program: &'a Program, feed: Option<String>) -> anyhow::Result<Self> {
        let (interface, stages) = (program.interface(), program.stages());
        let requirement = Version::of(stages[stages.len() - 1].info()).requirement();
        let [width, height] = bare.flags.size.unwrap_or(DEFAULT_SIZE);
        let mut script = Self {
            bare,
            program,
            extent: [width, height, 1],
            head: format!("[require]\n{requirement}\ndistinct bindings\n"),
            commands: String::new(),
            launch: "draw rect -1 -1 2 2".to_owned(),
            settings: Vec::new(),
            invented: Vec::new(),
            units: interface
                .resources
                .samplers
                .iter()
                .map(|own| own.unit)
                .collect(),
        };
        if script.is_spirv() {
            script.head += "SPIRV YES\n";
        }
        if let Some(compute) = &interface.compute {
            let groups @ [x, y, z] = bare.flags.groups.unwrap_or([1; 3]);
            script.extent =
                [0, 1, 2].map(|axis| groups[axis].saturating_mul(compute.workgroup_size[axis]));
            script.launch = format!("compute {x} {y} {z}");
        }
        script.invent_uniforms()?;
        script.add_textures()?;
        script.add_buffers();
        if let Some(fragment) = &interface.fragment {
            _ = writeln!(script.head, "SIZE {width} {height}");
            script.add_framebuffer(fragment);
        } else if interface.vertex().is_some() {
            // Its results are its outputs, which transform feedback records.
            script.head += "SIZE 1 1\nFEEDBACK gl_Position\n";
        }
        if let Some(feed) = feed {
            _ = write!(script.head, "\n[vertex shader]\n{feed}");
        } else if let Some(vertex) = interface.vertex() {
            let (table, count) = mesh::vertex_data(&vertex.attributes);
            let asked = bare.flags.vertices.filter(|_| vertex.attributes.is_empty());
            let count = asked.map_or(count, |asked| asked.get() as _);
            _ = write!(script.head, "\n[vertex data]\n{table}");
            let (mode, patch_size) = primitives(interface.vertex_stages.get(1));
            let setting = patch_size.map_or_else(String::new, |size| {
                format!("patch parameter vertices {size}\n")
            });
            script.launch = format!("{setting}draw arrays GL_{} 0 {count}", mode.to_uppercase());
            script.note("the vertices", format_args!("{count}, as {mode}"));
        }
        Ok(script)
    }

    /// The whole text, with these values for the `--uniform` flags.
    pub fn text(&self, settings: &[Given]) -> anyhow::Result<String> {
        let mut text = format!("{}\n[test]\n{}", self.head, self.commands);
        for given in settings {
            text += &self.set_given(given)?;
        }
        Ok(format!("{text}{}\n", self.launch))
    }

    pub fn resources(&self) -> &'a Resources {
        &self.program.interface().resources
    }

    pub fn is_spirv(&self) -> bool {
        self.bare.shaders.iter().any(|shader| shader.is_spirv())
    }

    pub fn invocations(&self) -> u64 {
        self.extent
            .map(u64::from)
            .into_iter()
            .fold(1, u64::saturating_mul)
    }

    /// Lists an input as invented, unless unset inputs are the documented constant ones.
    pub fn note(&mut self, name: &str, value: impl ToString) {
        if self.bare.seed.is_some() {
            let (name, value) = (name.to_owned(), value.to_string());
            self.invented.push(Invented { name, value });
        }
    }

    /// The uniform and the array element that a flag names; `None` if it is meant for other shaders.
    pub fn find(
        &self,
        flag: &str,
        (name, _): &Setting,
    ) -> anyhow::Result<Option<(&'a Member, u32)>> {
        let resources = self.resources();
        // GL names a block's member after the block, and a shader after its instance.
        let own = name.rsplit_once('.').map_or(name.as_str(), |(_, own)| own);
        let mut in_blocks = (resources.uniforms.iter().enumerate()).filter(|(_, member)| {
            (member.block.is_some() || !resources.push_constants.is_empty())
                && member
                    .name
                    .split_once('.')
                    .is_some_and(|(_, rest)| rest == own)
        });
        let only = in_blocks.next().filter(|_| in_blocks.next().is_none());
        if let Some((index, element)) = resources
            .find_uniform(name)
            .or(only.map(|(index, _)| (index, 0)))
        {
            self.bare.flags.used().insert(name.clone());
            return Ok(Some((&resources.uniforms[index], element)));
        } else if !self.bare.is_strict {
            return Ok(None);
        }
        let names: Vec<&str> = resources
            .uniforms
            .iter()
            .map(|member| &*member.name)
            .collect();
        match names.join(", ").as_str() {
            "" => anyhow::bail!("{flag} {name}: the shader uses no uniform"),
            names => {
                anyhow::bail!("{flag} {name}: the shader uses no uniform `{name}`; it uses {names}")
            }
        }
    }

    /// The declaration that a member of the default block is a part of.
    pub fn declaration(&self, member: &Member) -> Option<&'a VariableData> {
        let stages = self.program.stages().iter();
        stages
            .flat_map(|stage| stage.ir().variables.values())
            .find(|data| {
                let start = data.qualifiers.placement.map(|placement| placement.offset);
                let holds =
                    |start: u32| (start..start + data.ty.packed_size()).contains(&member.offset);
                data.mode == Mode::Uniform && member.block.is_none() && start.is_some_and(holds)
            })
    }

    /// Takes a texture unit that nothing uses: the one that is wished for, or else the lowest.
    pub fn take_unit(&mut self, wish: u32) -> u32 {
        let mut candidates = [wish].into_iter().chain(0..);
        candidates
            .find(|&unit| self.units.insert(unit))
            .unwrap_or(wish)
    }

    /// One float colour goes to the window. Any other set of outputs gets a texture for each.
    fn add_framebuffer(&mut self, fragment: &FragmentInterface) {
        let mut attachments = Vec::<Option<(Base, u32)>>::new();
        for color in fragment.colors.iter().filter(|color| color.index == 0) {
            let (first, (scalar, count)) = (color.location.unwrap_or(0), color.vector);
            let is_written =
                |location: &u32| color.name != "gl_FragData" || self.names_frag_data(*location);
            for location in (first..first + color.locations).filter(is_written) {
                attachments.resize(attachments.len().max(location as usize + 1), None);
                let (_, channels) = attachments[location as usize].get_or_insert((scalar.base, 0));
                *channels = (*channels).max(color.component + u32::from(count));
            }
        }
        let [width, height, _] = self.extent;
        let storage = |script: &mut Self, format: &str| {
            let unit = script.take_unit(0);
            _ = writeln!(
                script.commands,
                "texture storage {unit} 2D GL_{format} (1 {width} {height})"
            );
            unit
        };
        if matches!(attachments[..], [] | [Some((Base::Float, _))]) {
            self.head.extend(fragment.depth.map(|_| "depthbuffer\n"));
        } else {
            let mut units = String::new();
            for attachment in attachments {
                let unit =
                    attachment.map(|(base, channels)| storage(self, &format_name(base, channels)));
                _ = write!(units, " {}", unit.map_or(-1, i64::from));
            }
            _ = writeln!(self.commands, "fb tex 2d{units}");
            if fragment.depth.is_some() {
                let unit = storage(self, "DEPTH_COMPONENT32F");
                _ = writeln!(self.commands, "fb depth {unit}");
            }
        }
        if fragment.depth.is_some() {
            self.commands += "enable GL_DEPTH_TEST\ndepthfunc GL_ALWAYS\n";
        }
    }

    /// Whether an index of `gl_FragData` may be this one. The array always has all its elements.
    fn names_frag_data(&self, location: u32) -> bool {
        let shader = self
            .bare
            .shaders
            .iter()
            .find(|shader| shader.stage == Stage::Fragment);
        let text =
            shader.and_then(|own| driver::expand_glsl(own.stage, &own.source, &own.options).ok());
        let text = text.unwrap_or_default();
        tokens::split(&text, 0..text.len()).windows(4).any(|own| {
            let index = own[2]
                .text
                .parse::<u32>()
                .ok()
                .filter(|_| own[3].text == "]");
            own[0].text == "gl_FragData" && index.is_none_or(|index| index == location)
        })
    }
}

/// The primitives that the stage after the vertex shader takes, and the size of a patch.
fn primitives(stage: Option<&VertexInterface>) -> (&'static str, Option<u32>) {
    match stage.map(|own| (own.stage, &own.primitives)) {
        Some((Stage::TessControl, layout)) => ("patches", layout.vertices),
        Some((Stage::TessEvaluation, layout)) if layout.input == Some(Primitive::Triangles) => {
            ("patches", Some(3))
        }
        Some((Stage::TessEvaluation, _)) => ("patches", Some(4)),
        geometry => (
            geometry
                .and_then(|own| own.1.input)
                .unwrap_or(Primitive::Triangles)
                .name(),
            None,
        ),
    }
}

/// A sized format with 32 bits a channel, and no channel more than it must have.
pub fn format_name(base: Base, channels: u32) -> String {
    let ending = match base {
        Base::Int => "I",
        Base::Uint => "UI",
        _ => "F",
    };
    format!("{}32{ending}", &"RGBA"[..channels as usize])
}
