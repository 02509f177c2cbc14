//! The values of GLSL's built-in uniforms, which show the context's state.

use nir_link::split_subscript;
use sim_runtime::BufferRange;

use super::{Matrix, Owner};
use crate::Context;
use crate::gl::*;
use crate::program::Linked;

pub(super) fn normalized([x, y, z]: [f64; 3]) -> [f64; 3] {
    let length = (x * x + y * y + z * z).sqrt();
    [x, y, z].map(|part| if length > 0.0 { part / length } else { part })
}

/// The parameter that a field of a light, a material or the fog shows.
fn parameter_name(field: &str) -> Option<u32> {
    Some(match field {
        "ambient" => AMBIENT,
        "diffuse" => DIFFUSE,
        "specular" => SPECULAR,
        "emission" => EMISSION,
        "shininess" => SHININESS,
        "position" => POSITION,
        "spotDirection" => SPOT_DIRECTION,
        "spotExponent" => SPOT_EXPONENT,
        "spotCutoff" => SPOT_CUTOFF,
        "constantAttenuation" => CONSTANT_ATTENUATION,
        "linearAttenuation" => LINEAR_ATTENUATION,
        "quadraticAttenuation" => QUADRATIC_ATTENUATION,
        "color" => FOG_COLOR,
        "density" => FOG_DENSITY,
        "start" => FOG_START,
        "end" => FOG_END,
        _ => return None,
    })
}

/// The coordinate and the parameter that a uniform such as `gl_EyePlaneS` shows.
fn generation_plane(variable: &str) -> Option<(u32, u32)> {
    let (kind, letter) = variable.split_once("Plane")?;
    let name = if kind == "gl_Eye" {
        EYE_PLANE
    } else {
        OBJECT_PLANE
    };
    Some((S + "STRQ".find(letter)? as u32, name))
}

impl Context {
    /// Writes the built-in uniforms into a copy of a program's default uniform block.
    pub(crate) fn fill_builtin_uniforms(&self, linked: &Linked, samples: u32, words: BufferRange) {
        for &index in &linked.builtin_uniforms {
            let member = &linked.resources().uniforms[index];
            for element in 0..member.array_length.unwrap_or(1) {
                let offset = member.offset + element * member.array_stride;
                if member.name == "gl_NumSamples" {
                    words.store(offset, 32, samples.max(1).into());
                }
                let numbers = self
                    .builtin_uniform(&member.name, element)
                    .unwrap_or_default();
                for (component, number) in (0..member.ty.scalar_count()).zip(numbers) {
                    words.store(offset + 4 * component, 32, (number as f32).to_bits().into());
                }
            }
        }
    }

    /// At least the numbers of one element. What has no state behind it stays zero.
    fn builtin_uniform(&self, name: &str, element: u32) -> Option<Vec<f64>> {
        let (variable, field) = name.split_once('.').unwrap_or((name, ""));
        let (variable, element) = split_subscript(variable).unwrap_or((variable, element));
        let (legacy, [near, far]) = (&self.legacy, self.state.viewports[0].depth_range);
        let face = if variable.starts_with("gl_Back") {
            BACK
        } else {
            FRONT
        };
        let light = |name| legacy.parameter(Owner::Light(LIGHT0 + element), name);
        let material = |name| legacy.parameter(Owner::Material(face), name);
        let fog = |name| legacy.parameter(Owner::Fog, name);
        let point = |name| legacy.parameter(Owner::Point, name);
        let attenuation = |term: usize| point(POINT_DISTANCE_ATTENUATION)[term];
        let ambient = || legacy.parameter(Owner::LightModel, LIGHT_MODEL_AMBIENT);
        let normal_matrix = || legacy.matrix(MODELVIEW).inverse().transpose().0;
        Some(match (variable, field) {
            ("gl_DepthRange", "near") => vec![near],
            ("gl_DepthRange", "far") => vec![far],
            ("gl_DepthRange", _) => vec![far - near],
            ("gl_NormalMatrix", _) => normal_matrix()[..3]
                .iter()
                .flat_map(|column| column[..3].to_vec())
                .collect(),
            ("gl_NormalScale", _) => {
                vec![
                    1.0 / normal_matrix()[2][..3]
                        .iter()
                        .map(|part| part * part)
                        .sum::<f64>()
                        .sqrt(),
                ]
            }
            ("gl_ClipPlane", _) => legacy
                .attributes
                .clip_planes
                .get(element as usize)?
                .to_vec(),
            ("gl_Point", "size") => vec![self.state.point_size.into()],
            ("gl_Point", "sizeMin") => point(POINT_SIZE_MIN).to_vec(),
            ("gl_Point", "sizeMax") => point(POINT_SIZE_MAX).to_vec(),
            ("gl_Point", "fadeThresholdSize") => self
                .unused_state(POINT_FADE_THRESHOLD_SIZE)?
                .numbers()
                .to_vec(),
            ("gl_Point", "distanceConstantAttenuation") => vec![attenuation(0)],
            ("gl_Point", "distanceLinearAttenuation") => vec![attenuation(1)],
            ("gl_Point", _) => vec![attenuation(2)],
            ("gl_TextureEnvColor", _) => {
                let owner = Owner::TexEnv(element, TEXTURE_ENV);
                legacy.parameter(owner, TEXTURE_ENV_COLOR).to_vec()
            }
            ("gl_FrontMaterial" | "gl_BackMaterial", _) => {
                material(parameter_name(field)?).to_vec()
            }
            ("gl_LightSource", "spotCosCutoff") => vec![light(SPOT_CUTOFF)[0].to_radians().cos()],
            ("gl_LightSource", "halfVector") => {
                let [x, y, z, _] = light(POSITION);
                let [x, y, z] = normalized([x, y, z]);
                [&normalized([x, y, z + 1.0])[..], &[1.0]].concat()
            }
            ("gl_LightSource", _) => light(parameter_name(field)?).to_vec(),
            ("gl_LightModel", _) => ambient().to_vec(),
            ("gl_FrontLightModelProduct" | "gl_BackLightModelProduct", _) => {
                let scene =
                    (0..3).map(|c| material(EMISSION)[c] + material(AMBIENT)[c] * ambient()[c]);
                scene.chain([material(DIFFUSE)[3]]).collect()
            }
            ("gl_FrontLightProduct" | "gl_BackLightProduct", _) => {
                let name = parameter_name(field)?;
                (0..3)
                    .map(|c| light(name)[c] * material(name)[c])
                    .chain([material(name)[3]])
                    .collect()
            }
            ("gl_Fog", "scale") => vec![1.0 / (fog(FOG_END)[0] - fog(FOG_START)[0])],
            ("gl_Fog", _) => fog(parameter_name(field)?).to_vec(),
            _ if let Some((coordinate, name)) = generation_plane(variable) => {
                (legacy.parameter(Owner::TexGen(element, coordinate), name)).to_vec()
            }
            _ => self.builtin_matrix(variable, element)?.0.concat(),
        })
    }

    fn builtin_matrix(&self, name: &str, unit: u32) -> Option<Matrix> {
        let (which, form) = name.split_once("Matrix")?;
        let top = |stack| self.legacy.matrix(stack);
        let matrix = match which {
            "gl_ModelView" => top(MODELVIEW),
            "gl_Projection" => top(PROJECTION),
            "gl_ModelViewProjection" => top(PROJECTION) * top(MODELVIEW),
            _ => top(TEXTURE0 + unit),
        };
        let matrix = if form.starts_with("Inverse") {
            matrix.inverse()
        } else {
            matrix
        };
        Some(if form.ends_with("Transpose") {
            matrix.transpose()
        } else {
            matrix
        })
    }
}
