//! Layout qualifiers, and the declarations that hold nothing else.

use nir_core::limits::gl;
use nir_core::{AdvancedBlend, Packing, Position, Stage};

use super::Checker;
use super::qualifier::{Class, Declared};
use crate::error::{Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::language::{Feature, feature, since};
use crate::parse::syntax::{Expression, ExpressionKind, Qualifier, Word};

const ES_FORMATS: [&str; 13] = [
    "rgba32f",
    "rgba16f",
    "r32f",
    "rgba8",
    "rgba8_snorm",
    "rgba32i",
    "rgba16i",
    "rgba8i",
    "r32i",
    "rgba32ui",
    "rgba16ui",
    "rgba8ui",
    "r32ui",
];

impl<'a> Declared<'a> {
    /// Records an item that has no value.
    fn layout_flag(&mut self, name: &str) -> Option<(Class, Feature)> {
        Some(match name {
            "row_major" | "column_major" => {
                self.row_major = Some(name == "row_major");
                (
                    Class::MATRIX_ORDER,
                    feature::UNIFORM_BLOCKS.or(X::STORAGE_BUFFER),
                )
            }
            "origin_upper_left" | "pixel_center_integer" => {
                self.frag_coord[usize::from(name == "pixel_center_integer")] = true;
                (Class::FRAG_COORD, since(150, 0).or(X::COORD_CONVENTIONS))
            }
            "depth_any" | "depth_greater" | "depth_less" | "depth_unchanged" => {
                (Class::DEPTH, since(420, 0).or(X::CONSERVATIVE_DEPTH))
            }
            "noncoherent" => (Class::FETCH, feature::NEVER.or(X::FRAMEBUFFER_FETCH)),
            "push_constant" => (Class::PUSH_CONSTANT, feature::VULKAN),
            "buffer_reference" => (Class::REFERENCE, feature::REFERENCES),
            "early_fragment_tests" => (Class::EARLY_TESTS, feature::IMAGES),
            _ if let Some(equation) = name.strip_prefix("blend_support_") => {
                match equation {
                    "all_equations" => self.blend_support.extend(AdvancedBlend::ALL),
                    _ => self.blend_support.push(AdvancedBlend::from_name(equation)?),
                }
                (Class::BLEND, since(0, 320).or(X::ADVANCED_BLEND))
            }
            _ if let Some(packing) = Packing::from_name(name) => {
                self.facts.packing = Some(packing);
                let blocks = feature::UNIFORM_BLOCKS.or(X::STORAGE_BUFFER);
                (
                    Class::PACKING,
                    match packing {
                        Packing::Std430 => feature::STORAGE_BLOCKS,
                        Packing::Scalar => feature::NEVER.or(X::SCALAR_LAYOUT),
                        _ => blocks,
                    },
                )
            }
            _ => {
                self.facts.format = Some(nir_core::ImageFormat::from_name(name)?);
                (
                    Class::FORMAT,
                    if ES_FORMATS.contains(&name) {
                        feature::IMAGES
                    } else {
                        since(420, 0).or(X::IMAGE_LOAD_STORE).or(X::IMAGE_FORMATS)
                    },
                )
            }
        })
    }

    /// Where the value of an item goes.
    fn layout_slot(&mut self, name: &str) -> Option<(&mut Option<u32>, Class, Feature)> {
        let facts = &mut self.facts;
        let binding = feature::FREE_QUALIFIERS
            .or(X::ATOMIC_COUNTERS)
            .or(X::STORAGE_BUFFER)
            .or(X::IMAGE_LOAD_STORE)
            .or(X::VULKAN);
        Some(match name {
            "set" => (&mut facts.set, Class::BINDING, feature::VULKAN),
            "constant_id" => (&mut self.constant_id, Class::CONSTANT_ID, feature::VULKAN),
            "local_size_x_id" => (
                &mut self.local_size_ids[0],
                Class::LOCAL_SIZE,
                feature::VULKAN,
            ),
            "local_size_y_id" => (
                &mut self.local_size_ids[1],
                Class::LOCAL_SIZE,
                feature::VULKAN,
            ),
            "local_size_z_id" => (
                &mut self.local_size_ids[2],
                Class::LOCAL_SIZE,
                feature::VULKAN,
            ),
            "buffer_reference_align" => (
                &mut self.reference_align,
                Class::REFERENCE,
                feature::REFERENCES,
            ),
            "location" => (&mut facts.location, Class::LOCATION, feature::ALWAYS),
            "component" => (
                &mut facts.component,
                Class::COMPONENT,
                feature::ENHANCED_LAYOUTS,
            ),
            "index" => (
                &mut facts.index,
                Class::INDEX,
                since(330, 0).or(X::ATTRIB_LOCATION).or(X::UNIFORM_LOCATION),
            ),
            "binding" => (&mut facts.binding, Class::BINDING, binding),
            "offset" => (
                &mut facts.offset,
                Class::OFFSET,
                feature::ATOMIC_COUNTERS.or(X::ENHANCED_LAYOUTS),
            ),
            "xfb_buffer" => (
                &mut facts.xfb_buffer,
                Class::FEEDBACK,
                feature::ENHANCED_LAYOUTS,
            ),
            "xfb_offset" => (
                &mut facts.xfb_offset,
                Class::FEEDBACK,
                feature::ENHANCED_LAYOUTS,
            ),
            "xfb_stride" => (
                &mut facts.xfb_stride,
                Class::FEEDBACK,
                feature::ENHANCED_LAYOUTS,
            ),
            "vertices" => (
                &mut self.primitives.vertices,
                Class::VERTICES,
                feature::TESSELLATION,
            ),
            "max_vertices" => (
                &mut self.primitives.vertices,
                Class::MAX_VERTICES,
                feature::GEOMETRY,
            ),
            "invocations" => (
                &mut self.primitives.invocations,
                Class::INVOCATIONS,
                feature::INVOCATIONS,
            ),
            "stream" => (&mut self.stream, Class::STREAM, feature::GPU_SHADER5),
            "align" => (&mut self.align, Class::ALIGN, feature::ENHANCED_LAYOUTS),
            "local_size_x" => (&mut self.local_size[0], Class::LOCAL_SIZE, feature::COMPUTE),
            "local_size_y" => (&mut self.local_size[1], Class::LOCAL_SIZE, feature::COMPUTE),
            "local_size_z" => (&mut self.local_size[2], Class::LOCAL_SIZE, feature::COMPUTE),
            _ => return None,
        })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn layout(
        &mut self,
        items: &[(Word<'a>, Option<Expression<'a>>)],
        declared: &mut Declared<'a>,
    ) -> Result<()> {
        for &(word, value) in items {
            let name = if self.language.es {
                word.text.to_owned()
            } else {
                word.text.to_ascii_lowercase()
            };
            let (class, feature) = match (declared.layout_slot(&name), value) {
                (Some((slot, class, feature)), Some(value)) => {
                    let value = self.layout_value(word, &value)?;
                    let old = slot.replace(value);
                    let repeats = self.language.has(feature::FREE_QUALIFIERS);
                    ensure!(old.is_none() || repeats, word.at, "{word} is given twice");
                    (class, feature)
                }
                (Some(_), None) => bail!(word.at, "{word} needs a value"),
                (None, value) => match declared
                    .primitive_flag(word, &name)?
                    .map(|class| (class, feature::ALWAYS))
                    .or_else(|| declared.layout_flag(&name))
                {
                    Some(_) if value.is_some() => bail!(word.at, "{word} takes no value"),
                    Some(found) => found,
                    None => bail!(word.at, "there is no layout qualifier {word}"),
                },
            };
            self.language.require(
                feature,
                word.at,
                format_args!("the layout qualifier {word}"),
            )?;
            if !declared.has(class) {
                declared.words.push((class, word));
            }
        }
        Ok(())
    }

    fn layout_value(&mut self, name: Word, value: &Expression<'a>) -> Result<u32> {
        if !matches!(
            value.kind,
            ExpressionKind::Number(_) | ExpressionKind::Unary(..)
        ) {
            self.language.require(
                feature::ENHANCED_LAYOUTS,
                value.at,
                "expressions in layout qualifiers",
            )?;
        }
        let number = self.constant_integer(value, name)?;
        ensure!(
            (0..=i32::MAX.into()).contains(&number),
            value.at,
            "{name} cannot be {number}"
        );
        Ok(number as u32)
    }

    /// A declaration such as `layout(std140) uniform;`.
    pub(super) fn defaults(&mut self, qualifiers: &[Qualifier<'a>]) -> Result<()> {
        let (declared, at) = (self.qualifiers(qualifiers)?, qualifiers[0].word.at);
        ensure!(
            self.scopes.is_global(),
            at,
            "this declaration must be at global scope"
        );
        match (declared.storage, self.language.stage) {
            ("uniform" | "buffer", _) => {
                declared.allow_only(
                    Class::STORAGE | Class::PACKING | Class::MATRIX_ORDER,
                    "the defaults of blocks",
                )?;
                let storage = declared.storage == "buffer";
                ensure!(
                    storage
                        || self.allows_tight_uniforms()
                        || declared.facts.packing != Some(Packing::Std430),
                    at,
                    "`std430` is only for storage blocks"
                );
                let defaults = &mut self.block_defaults[usize::from(storage)];
                defaults.packing = declared.facts.packing.unwrap_or(defaults.packing);
                defaults.row_major = declared.row_major.unwrap_or(defaults.row_major);
            }
            ("in", stage) if stage.sees_primitives() => self.primitive_layout(&declared, at)?,
            ("out", stage) if stage.processes_vertices() && declared.has(Class::LAYOUT) => {
                self.primitive_layout(&declared, at)?;
                ensure!(
                    declared.facts.xfb_offset.is_none(),
                    at,
                    "`xfb_offset` needs a variable or a block"
                );
                self.default_feedback_buffer = self.feedback_buffer(&declared.facts, at)?;
            }
            ("in", Stage::Fragment) => {
                declared.allow_only(
                    Class::STORAGE | Class::EARLY_TESTS,
                    "a fragment shader's `in`",
                )?;
                self.tree.settings.early_fragment_tests |= declared.has(Class::EARLY_TESTS);
            }
            ("out", Stage::Fragment) if declared.has(Class::BLEND) => {
                declared.allow_only(Class::STORAGE | Class::BLEND, "a fragment shader's `out`")?;
                self.tree
                    .settings
                    .blend_support
                    .extend(declared.blend_support);
            }
            ("in", Stage::Compute) => {
                declared.allow_only(
                    Class::STORAGE | Class::LOCAL_SIZE,
                    "a compute shader's `in`",
                )?;
                self.local_size(self.specialized_local_size(&declared), at)?;
            }
            _ => bail!(at, "these qualifiers need something to declare"),
        }
        Ok(())
    }

    fn local_size(&mut self, size: [u32; 3], at: Position) -> Result<()> {
        for (length, limit) in size.into_iter().zip(gl::MAX_COMPUTE_WORK_GROUP_SIZE) {
            ensure!(
                (1..=limit).contains(&length),
                at,
                "a local size must be from 1 to the limit of {limit}"
            );
        }
        let limit = gl::MAX_COMPUTE_WORK_GROUP_INVOCATIONS;
        ensure!(
            size.iter().product::<u32>() <= limit,
            at,
            "the workgroup passes the limit of {limit} invocations"
        );
        if self.language.is_vulkan() {
            self.tree.settings.local_size = None;
        }
        let earlier = *self.tree.settings.local_size.get_or_insert(size);
        ensure!(
            earlier == size,
            at,
            "the local size was declared as {earlier:?} before"
        );
        Ok(())
    }
}
