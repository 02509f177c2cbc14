//! Links the stages of a program, whichever front end they came from.
//!
//! [`link`] checks the stages against each other and against [`nir_core::limits::gl`], gives each
//! live variable its [`Placement`](nir_core::Placement), and describes the result in an
//! [`Interface`]. It reads only declarations, never code.

mod attributes;
mod bindings;
mod blocks;
mod colors;
mod connect;
mod descriptors;
mod error;
mod flatten;
mod interface;
mod locations;
mod merge;
mod primitives;
mod resources;
mod stages;
mod system;
mod types;
mod uniforms;
mod varyings;
mod words;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use nir_core::{Shader, Stage};

pub use connect::{Feed, Varying, connect, feed};
pub use descriptors::{Descriptor, DescriptorUse, PushConstant};
use error::{Checked, check_limit};
pub use error::{Error, ErrorKind};
pub use interface::*;
pub use resources::*;
pub use system::SystemValue;
pub use types::type_name;
pub use varyings::check_exact_match;

/// What the API can say about a program before it is linked. A `layout` in the source wins.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkOptions {
    /// Locations of vertex attributes, by name.
    pub attribute_locations: BTreeMap<String, u32>,
    /// The location and blend index of fragment outputs, by name.
    pub output_locations: BTreeMap<String, (u32, u32)>,
    /// Outputs of the last stage before the rasteriser that are kept even if no shader reads them.
    pub kept_outputs: Vec<String>,
    /// Its stages may be used with another program's, so the vertex stage computes every output.
    pub separable: bool,
    /// It is to be drawn with by itself, so a stage that lacks one which it needs is an error.
    pub is_whole: bool,
    /// Blocks, samplers and images that declare no binding each get a free one, and not 0.
    pub distinct_bindings: bool,
    /// The lengths of Vulkan's arrays of descriptors that have none in the source, by set and binding.
    pub descriptor_counts: BTreeMap<(u32, u32), u32>,
    /// The subgroup size that all stages must run with: one of [`nir_core::SUBGROUP_SIZES`].
    pub subgroup_size: Option<u8>,
}

/// Links at most one shader of each stage. A stage without its neighbour keeps all that it uses,
/// and [`connect`] can join it to a stage of another program.
pub fn link(shaders: &mut [Shader], options: &LinkOptions) -> Result<Interface, Error> {
    stages::check(shaders, options)?;
    let mut in_order: Vec<&mut Shader> = shaders.iter_mut().collect();
    in_order.sort_by_key(|shader| shader.stage);
    primitives::share_tessellation_layout(&mut in_order)?;
    let mut needed = HashMap::new();
    for pair in in_order.windows(2) {
        let read = primitives::check_built_in_blocks(pair[0], pair[1], options.separable)
            .and_then(|()| varyings::match_stages(pair[0], pair[1]));
        needed.insert(
            pair[0].stage,
            read.map_err(|error| error.within(pair[1].stage))?,
        );
    }
    let last = in_order
        .iter()
        .map(|shader| shader.stage)
        .rfind(|stage| stage.processes_vertices());
    let mut interface = Interface::default();
    for shader in in_order {
        shader.info.subgroup_size = options
            .subgroup_size
            .filter(|size| nir_core::SUBGROUP_SIZES.contains(size))
            .or(shader.info.subgroup_size);
        for variable in shader.variables.values_mut() {
            variable.qualifiers.placement = variable.qualifiers.view.then(Default::default);
        }
        let stage = shader.stage;
        match stage {
            _ if stage.processes_vertices() => {
                stages::place_vertex(shader, (needed.get(&stage), last == Some(stage)), options)
                    .map(|own| interface.vertex_stages.push(own))
            }
            Stage::Fragment => {
                stages::place_fragment(shader, options).map(|own| interface.fragment = Some(own))
            }
            Stage::Compute => {
                stages::place_compute(shader).map(|own| interface.compute = Some(own))
            }
            _ => Err(ErrorKind::Stages.says(format!("a {stage} shader cannot be linked"))),
        }
        .map_err(|error| error.within(stage))?;
    }
    let descriptors = descriptors::Declared::renumber(shaders, options);
    if options.distinct_bindings {
        bindings::assign(shaders)?;
    }
    blocks::place(shaders, &mut interface.resources)?;
    uniforms::place(shaders, &mut interface.resources)?;
    descriptors.finish(shaders, &mut interface.resources);
    Ok(interface)
}

fn is_builtin(name: &str) -> bool {
    name.starts_with("gl_")
}
