//! What a context says that it is.

use crate::error::bad_enum;
use crate::gl::*;
use crate::{Api, Context, Result};

/// Extensions to the API. The shading language's own come from the compiler.
const DESKTOP_EXTENSIONS: &str = "\
    GL_ARB_ES2_compatibility GL_ARB_ES3_compatibility \
    GL_ARB_base_instance GL_ARB_blend_func_extended GL_ARB_buffer_storage \
    GL_ARB_clear_buffer_object GL_ARB_clear_texture GL_ARB_clip_control \
    GL_ARB_conditional_render_inverted GL_ARB_copy_buffer GL_ARB_copy_image \
    GL_ARB_depth_buffer_float GL_ARB_depth_clamp GL_ARB_depth_texture GL_ARB_direct_state_access \
    GL_ARB_draw_buffers_blend GL_ARB_draw_elements_base_vertex GL_ARB_draw_indirect \
    GL_ARB_fragment_shader GL_ARB_framebuffer_no_attachments GL_ARB_framebuffer_object \
    GL_ARB_framebuffer_sRGB GL_ARB_get_texture_sub_image GL_ARB_gl_spirv GL_ARB_half_float_pixel \
    GL_ARB_half_float_vertex GL_ARB_instanced_arrays GL_ARB_internalformat_query \
    GL_ARB_invalidate_subdata GL_ARB_map_buffer_alignment GL_ARB_map_buffer_range \
    GL_ARB_multi_bind GL_ARB_multi_draw_indirect GL_ARB_multitexture GL_ARB_occlusion_query \
    GL_ARB_occlusion_query2 GL_ARB_pixel_buffer_object GL_ARB_program_interface_query \
    GL_ARB_provoking_vertex GL_ARB_query_buffer_object GL_ARB_sampler_objects \
    GL_ARB_seamless_cube_map GL_ARB_shader_objects GL_ARB_shading_language_100 GL_ARB_shadow \
    GL_ARB_stencil_texturing GL_ARB_sync GL_ARB_texture_barrier GL_ARB_texture_border_clamp \
    GL_ARB_texture_buffer_object GL_ARB_texture_buffer_object_rgb32 GL_ARB_texture_buffer_range \
    GL_ARB_texture_cube_map GL_ARB_texture_float GL_ARB_texture_mirror_clamp_to_edge \
    GL_ARB_texture_mirrored_repeat GL_ARB_texture_non_power_of_two GL_ARB_texture_rg \
    GL_ARB_texture_rgb10_a2ui GL_ARB_texture_stencil8 GL_ARB_texture_storage \
    GL_ARB_texture_storage_multisample GL_ARB_texture_swizzle GL_ARB_timer_query \
    GL_ARB_transform_feedback2 GL_ARB_transform_feedback_instanced GL_ARB_vertex_array_bgra \
    GL_ARB_vertex_array_object GL_ARB_vertex_attrib_binding GL_ARB_vertex_buffer_object \
    GL_ARB_vertex_shader GL_ARB_vertex_type_10f_11f_11f_rev GL_EXT_bgra GL_EXT_blend_color \
    GL_EXT_blend_equation_separate GL_EXT_blend_func_separate GL_EXT_blend_minmax \
    GL_EXT_draw_buffers2 GL_EXT_framebuffer_blit GL_EXT_framebuffer_multisample \
    GL_EXT_framebuffer_object GL_EXT_packed_depth_stencil GL_EXT_packed_float \
    GL_EXT_provoking_vertex GL_EXT_stencil_wrap GL_EXT_texture3D GL_EXT_texture_integer \
    GL_EXT_texture_sRGB GL_EXT_texture_shared_exponent GL_EXT_texture_swizzle \
    GL_EXT_transform_feedback GL_KHR_debug GL_NV_conditional_render";
const LEGACY_EXTENSIONS: &str = "\
    GL_ARB_point_parameters GL_ARB_point_sprite GL_ARB_texture_env_add \
    GL_ARB_texture_env_combine GL_ARB_texture_env_crossbar GL_ARB_texture_env_dot3 \
    GL_ARB_transpose_matrix GL_ARB_window_pos GL_EXT_fog_coord GL_EXT_rescale_normal \
    GL_EXT_secondary_color GL_EXT_separate_specular_color GL_EXT_shadow_funcs \
    GL_EXT_texture_lod_bias GL_SGIS_generate_mipmap";
const ES_EXTENSIONS: &str = "\
    GL_EXT_base_instance GL_EXT_blend_minmax GL_EXT_buffer_storage GL_EXT_clear_texture \
    GL_EXT_color_buffer_float GL_EXT_color_buffer_half_float GL_EXT_draw_elements_base_vertex \
    GL_EXT_float_blend GL_EXT_map_buffer_range GL_EXT_texture_norm16 GL_EXT_texture_rg \
    GL_EXT_texture_storage GL_EXT_unpack_subimage GL_KHR_debug GL_OES_copy_image GL_OES_depth24 \
    GL_OES_depth_texture GL_OES_draw_elements_base_vertex GL_OES_element_index_uint \
    GL_OES_mapbuffer GL_OES_packed_depth_stencil GL_OES_rgb8_rgba8 GL_OES_surfaceless_context \
    GL_OES_texture_float GL_OES_texture_float_linear GL_OES_texture_half_float \
    GL_OES_texture_half_float_linear GL_OES_texture_npot GL_OES_vertex_array_object";

impl Context {
    /// The major and minor version of GL.
    pub fn version(&self) -> [u32; 2] {
        if self.api == Api::Es { [3, 1] } else { [4, 5] }
    }

    /// The latest version of its shading language, as in 430.
    pub fn glsl_version(&self) -> u32 {
        if self.api == Api::Es { 310 } else { 450 }
    }

    /// The names of its extensions, in order.
    pub fn extensions(&self) -> Vec<&'static str> {
        let is_es = self.api == Api::Es;
        let own = if is_es {
            ES_EXTENSIONS
        } else {
            DESKTOP_EXTENSIONS
        };
        let language = driver::extension_names(self.glsl_version() as u16, is_es)
            .filter(|&name| name != "GL_ARB_compatibility" || self.api == Api::Compatibility);
        let legacy = LEGACY_EXTENSIONS
            .split(' ')
            .filter(|_| self.api == Api::Compatibility);
        let mut names: Vec<_> = own.split(' ').chain(legacy).chain(language).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// `glGetString`.
    pub fn string(&self, name: u32) -> Result<String> {
        let ([major, minor], release) = (self.version(), env!("CARGO_PKG_VERSION"));
        let glsl = format!(
            "{}.{}",
            self.glsl_version() / 100,
            self.glsl_version() % 100
        );
        Ok(match (name, self.api) {
            (VENDOR, _) => "nirsim".to_owned(),
            (RENDERER, _) => format!("nirsim ({})", self.compiler().options().profile.name),
            (VERSION, Api::Es) => format!("OpenGL ES {major}.{minor} nirsim {release}"),
            (VERSION, Api::Core) => format!("{major}.{minor} (Core Profile) nirsim {release}"),
            (VERSION, _) => format!("{major}.{minor} (Compatibility Profile) nirsim {release}"),
            (SHADING_LANGUAGE_VERSION, Api::Es) => format!("OpenGL ES GLSL ES {glsl}"),
            (SHADING_LANGUAGE_VERSION, _) => glsl,
            (EXTENSIONS, Api::Es | Api::Compatibility) => self.extensions().join(" "),
            _ => return Err(bad_enum("a string of this context", name)),
        })
    }

    /// The `#version` lines that it takes.
    pub fn language_versions(&self) -> &'static [&'static str] {
        let all = &[
            "100", "300 es", "310 es", "110", "120", "130", "140", "150 core", "330 core",
            "400 core", "410 core", "420 core", "430 core", "440 core", "450 core",
        ];
        if self.api == Api::Es { &all[..3] } else { all }
    }

    /// `glGetShaderPrecisionFormat`: the logarithms of the range's two ends, and the precision.
    pub fn precision_format(&self, ty: u32) -> Result<[i32; 3]> {
        let has_halves = self.compiler().options().profile.target.mediump_is_16_bit;
        match ty {
            LOW_FLOAT | MEDIUM_FLOAT if has_halves => Ok([15, 15, 10]),
            LOW_FLOAT | MEDIUM_FLOAT | HIGH_FLOAT => Ok([127, 127, 23]),
            LOW_INT | MEDIUM_INT | HIGH_INT => Ok([31, 30, 0]),
            _ => Err(bad_enum("a type with a precision", ty)),
        }
    }
}
