//! `PIPELINE`: its shaders and its descriptors.

use driver::Stage;
use nir_core::SUBGROUP_SIZES;

use super::words::Words;
use super::{Kind, Parsed, Parser};
use crate::element::scalar_named;
use crate::model::{Attached, Bound, Pipeline};

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Parsed {
        if self.words.eat("raytracing") {
            return self.words.unsupported("a ray tracing pipeline");
        }
        let is_compute = self
            .words
            .choice(&[("compute", true), ("graphics", false)])?;
        let name = self
            .declare(Kind::Pipeline, self.model.pipelines.len())?
            .to_owned();
        self.pipeline_body(Pipeline {
            name,
            is_compute,
            ..Pipeline::default()
        })
    }

    pub(super) fn derived_pipeline(&mut self) -> Parsed {
        let name = self
            .declare(Kind::Pipeline, self.model.pipelines.len())?
            .to_owned();
        self.words.expect("FROM")?;
        let parent = self.known(Kind::Pipeline)?;
        match self.model.pipelines.get(parent) {
            Some(parent) => self.pipeline_body(Pipeline {
                name,
                ..parent.clone()
            }),
            None => self.words.invalid("a pipeline cannot derive from itself"),
        }
    }

    fn pipeline_body(&mut self, mut pipeline: Pipeline) -> Parsed {
        loop {
            match self.words.word("`END`")? {
                "END" => break,
                "ATTACH" => self.attach(&mut pipeline)?,
                "BIND" => self.bind(&mut pipeline)?,
                "SUBGROUP" => self.subgroup(&mut pipeline)?,
                // These are for spirv-opt and the shader's compiler, and must not change a result.
                "SHADER_OPTIMIZATION" | "COMPILE_OPTIONS" => _ = self.words.text()?,
                word => self.graphics_state(word, &mut pipeline.graphics)?,
            }
        }
        let stages: Vec<Stage> = pipeline.shaders.iter().map(|own| own.stage).collect();
        match (pipeline.is_compute, &stages[..]) {
            (true, [Stage::Compute]) => {}
            (true, _) => {
                return self
                    .words
                    .invalid("a compute pipeline needs one compute shader");
            }
            (false, [Stage::Vertex, Stage::Fragment] | [Stage::Vertex]) => {
                self.finish_framebuffer(&mut pipeline.graphics)?
            }
            (false, _) => {
                return self
                    .words
                    .invalid("a graphics pipeline needs a vertex shader, and no compute shader");
            }
        }
        self.model.pipelines.push(pipeline);
        Ok(())
    }

    fn attach(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let shader = self.known(Kind::Shader)?;
        let stage = if self.words.eat("TYPE") {
            self.stage()?
        } else {
            self.model.shaders[shader].stage
        };
        let Some(stage) = stage else {
            return self.words.invalid("a `multi` shader needs a `TYPE`");
        };
        let entry = self
            .words
            .optional("ENTRY_POINT", |words| words.word("a name"))?
            .unwrap_or("main")
            .to_owned();
        let mut specializations = Vec::new();
        while let Some(id) = self.words.optional("SPECIALIZE", Words::count)? {
            let scalar = self
                .words
                .after("AS", |words| words.read("a scalar type", scalar_named))?;
            let bits = self.words.read("a number of that type", |word| {
                crate::element::Number::parse(word)?.encode(scalar)
            })?;
            specializations.push((id, bits));
        }
        pipeline.shaders.retain(|other| other.stage != stage);
        pipeline.shaders.push(Attached {
            shader,
            stage,
            entry,
            specializations,
        });
        pipeline.shaders.sort_by_key(|own| own.stage);
        Ok(())
    }

    /// The size never varies within a dispatch, and only a workgroup's last subgroup can be partial.
    fn subgroup(&mut self, pipeline: &mut Pipeline) -> Parsed {
        self.known(Kind::Shader)?;
        while !self.words.eat("END") {
            if !self.words.choice(&[
                ("REQUIRED_SIZE", true),
                ("FULLY_POPULATED", false),
                ("VARYING_SIZE", false),
            ])? {
                self.words.switch()?;
                continue;
            }
            let size = match self.words.word("a size")? {
                "MIN" => Some(SUBGROUP_SIZES[0]),
                "MAX" => SUBGROUP_SIZES.last().copied(),
                size => size
                    .parse()
                    .ok()
                    .filter(|size| SUBGROUP_SIZES.contains(size)),
            };
            pipeline.subgroup_size =
                Some(size.map_or_else(|| self.words.unsupported("this subgroup size"), Ok)?);
        }
        Ok(())
    }

    /// One name, or with `is_array` all those up to one of the keywords that can follow.
    fn names(&mut self, kind: Kind, is_array: bool) -> Parsed<Vec<usize>> {
        let mut all = vec![self.known(kind)?];
        while is_array
            && !matches!(
                self.words.clone().next(),
                Some("AS" | "DESCRIPTOR_SET") | None
            )
        {
            all.push(self.known(kind)?);
        }
        Ok(all)
    }

    fn descriptor(&mut self) -> Parsed<(u32, u32)> {
        Ok((
            self.words.after("DESCRIPTOR_SET", Words::count)?,
            self.words.after("BINDING", Words::count)?,
        ))
    }

    fn bind(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let (kind, is_array) = self.words.choice(&[
            ("BUFFER", (Kind::Buffer, false)),
            ("BUFFER_ARRAY", (Kind::Buffer, true)),
            ("SAMPLER", (Kind::Sampler, false)),
            ("SAMPLER_ARRAY", (Kind::Sampler, true)),
            ("ACCELERATION_STRUCTURE", (Kind::Scene, false)),
        ])?;
        let things = self.names(kind, is_array)?;
        if kind != Kind::Buffer {
            let bound = if kind == Kind::Sampler {
                Bound::Sampler
            } else {
                Bound::Scene
            };
            pipeline
                .descriptors
                .insert(self.descriptor()?, things.into_iter().map(bound).collect());
            return Ok(());
        }
        let usage = self
            .words
            .after("AS", |words| words.word("a buffer's use"))?;
        let is_storage = usage.starts_with("storage");
        let (place, bound) = match usage {
            "push_constant" => {
                pipeline.push_constants = Some(things[0]);
                return Ok(());
            }
            "color" | "depth_stencil" | "resolve" => {
                return self.attachment(usage, things[0], &mut pipeline.graphics);
            }
            "uniform" | "storage" | "uniform_dynamic" | "storage_dynamic" => {
                (self.descriptor()?, self.ranges(&things, is_storage)?)
            }
            "sampled_image"
            | "combined_image_sampler"
            | "storage_image"
            | "uniform_texel_buffer"
            | "storage_texel_buffer" => {
                let sampler = (usage == "combined_image_sampler")
                    .then(|| {
                        self.words
                            .expect("SAMPLER")
                            .and_then(|()| self.known(Kind::Sampler))
                    })
                    .transpose()?;
                let (place, is_buffer) = (self.descriptor()?, usage.ends_with("buffer"));
                let level = self
                    .words
                    .optional("BASE_MIP_LEVEL", Words::count)?
                    .unwrap_or(0);
                (
                    place,
                    things
                        .iter()
                        .map(|&buffer| Bound::Texels {
                            buffer,
                            is_storage,
                            is_buffer,
                            level,
                            sampler,
                        })
                        .collect(),
                )
            }
            _ => {
                return self
                    .words
                    .invalid(format!("a buffer cannot be bound as `{usage}`"));
            }
        };
        pipeline.descriptors.insert(place, bound);
        Ok(())
    }

    /// The part of each buffer that a descriptor holds. A range of -1 is all the rest.
    fn ranges(&mut self, buffers: &[usize], is_storage: bool) -> Parsed<Vec<Bound>> {
        let mut parts = vec![(0, None); buffers.len()];
        loop {
            if self.words.eat("OFFSET") || self.words.eat("DESCRIPTOR_OFFSET") {
                for (offset, _) in &mut parts {
                    *offset += self.words.count()? as usize;
                }
            } else if self.words.eat("DESCRIPTOR_RANGE") {
                for (_, size) in &mut parts {
                    *size = if self.words.eat("-1") {
                        None
                    } else {
                        Some(self.words.count()? as usize)
                    };
                }
            } else {
                break;
            }
        }
        if parts.iter().any(|(offset, _)| offset % 4 != 0) {
            return self
                .words
                .invalid("a buffer's offset must be a multiple of 4");
        }
        let bound = |(&buffer, (offset, size))| Bound::Buffer {
            buffer,
            is_storage,
            offset,
            size,
        };
        Ok(buffers.iter().zip(parts).map(bound).collect())
    }
}
