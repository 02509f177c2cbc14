//! Transformation, lighting and texture coordinates (OpenGL 2.1, sections 2.11 and 2.14).

use std::sync::Arc;

use nir_core::Stage;
use nir_link::FragmentInterface;

use super::{Text, emit};
use crate::gl::*;
use crate::program::Linked;
use crate::state::{MATERIALS, Owner, VertexSource};
use crate::{Context, Result};

/// GLSL leaves both undefined at zero, and the lighting equation does not.
const FUNCTIONS: &str = "\
float power(float x, float y) { return x > 0.0 ? pow(x, y) : float(y == 0.0); }
vec3 unit(vec3 v) { return dot(v, v) > 0.0 ? normalize(v) : v; }
";

/// The faces that lighting can give colours, by their names in GLSL.
const FACES: [(u32, &str); 2] = [(FRONT, "Front"), (BACK, "Back")];

/// What a fragment stage reads.
#[derive(Default)]
struct Wanted {
    color: bool,
    secondary_color: bool,
    fog: bool,
    texture_coordinates: u32,
}

impl Wanted {
    const ALL: Self = Self {
        color: true,
        secondary_color: true,
        fog: true,
        texture_coordinates: crate::limits::MAX_TEXTURE_COORDS,
    };

    fn new(fragment: Option<&FragmentInterface>) -> Self {
        let inputs = fragment.map_or(&[][..], |fragment| &fragment.inputs);
        let find = |name: &str| inputs.iter().find(|input| input.name == name);
        let sets = find("gl_TexCoord").and_then(|input| input.ty.length());
        Self {
            color: find("gl_Color").is_some(),
            secondary_color: find("gl_SecondaryColor").is_some(),
            fog: find("gl_FogFragCoord").is_some(),
            texture_coordinates: sets.unwrap_or(0),
        }
    }
}

impl Context {
    fn light_model(&self, name: u32) -> u32 {
        self.legacy.choice(Owner::LightModel, name)
    }

    /// Whether the fixed-function stage gives back faces colours of their own.
    pub(crate) fn lights_both_sides(&self) -> bool {
        self.state.is_on(LIGHTING) && self.light_model(LIGHT_MODEL_TWO_SIDE) != 0
    }

    /// Whether the fixed-function stage computes the size of points.
    pub(crate) fn attenuates_points(&self) -> bool {
        let terms = (self.legacy).parameter(Owner::Point, POINT_DISTANCE_ATTENUATION);
        terms != [1.0, 0.0, 0.0, 0.0]
    }

    /// Whether one of `GL_S` to `GL_Q` is generated for a set of texture coordinates.
    pub(crate) fn generates(&self, set: u32, coordinate: u32) -> bool {
        (self.state).is_on_unit(TEXTURE_GEN_S + (coordinate - S), set)
    }

    /// The expression for a parameter of a face's material.
    fn material_value(&self, (face, side): (u32, &str), name: u32) -> String {
        let index = MATERIALS.iter().position(|&own| own == (face, name));
        let field = match name {
            EMISSION => "emission",
            AMBIENT => "ambient",
            DIFFUSE => "diffuse",
            SPECULAR => "specular",
            _ => "shininess",
        };
        match (&self.legacy.vertex_source, index) {
            _ if self.tracks_color((face, name)) => "gl_Color".to_owned(),
            (VertexSource::WithMaterials(changing), Some(index)) if changing.contains(&index) => {
                let part = if name == SHININESS { ".x" } else { "" };
                format!("material{index}{part}")
            }
            _ => format!("gl_{side}Material.{field}"),
        }
    }

    /// Declares `towards`, `halfway` and `strength` for a light.
    fn write_light_geometry(&self, body: &mut String, light: u32) {
        let own = |name| self.legacy.parameter(Owner::Light(light), name);
        let source = format!("gl_LightSource[{}]", light - LIGHT0);
        emit!(body, "vec4 position = {source}.position;");
        if own(POSITION)[3] == 0.0 {
            emit!(body, "vec3 towards = unit(position.xyz);");
            emit!(body, "float strength = 1.0;");
        } else {
            emit!(body, "vec3 offset = position.xyz / position.w - point;");
            emit!(body, "vec3 towards = unit(offset);");
            emit!(body, "float strength = 1.0 / ({source}.constantAttenuation");
            emit!(body, "    + {source}.linearAttenuation * length(offset)");
            emit!(
                body,
                "    + {source}.quadraticAttenuation * dot(offset, offset));"
            );
        }
        if own(SPOT_CUTOFF)[0] != 180.0 {
            emit!(
                body,
                "float cosine = -dot(towards, unit({source}.spotDirection));"
            );
            emit!(body, "strength *= cosine >= {source}.spotCosCutoff");
            emit!(body, "    ? power(cosine, {source}.spotExponent) : 0.0;");
        }
        let viewer = match self.light_model(LIGHT_MODEL_LOCAL_VIEWER) {
            0 => "vec3(0.0, 0.0, 1.0)",
            _ => "unit(-point)",
        };
        emit!(body, "vec3 halfway = unit(towards + {viewer});");
    }

    fn write_lighting(&self, body: &mut String, wanted: &Wanted) {
        let faces = &FACES[..1 + usize::from(self.lights_both_sides())];
        for &face in faces {
            let [emission, ambient] = [EMISSION, AMBIENT].map(|own| self.material_value(face, own));
            let side = face.1;
            emit!(
                body,
                "vec4 sum{side} = {emission} + {ambient} * gl_LightModel.ambient;"
            );
            emit!(body, "vec4 shine{side} = vec4(0.0);");
        }
        for light in (LIGHT0..=LIGHT7).filter(|&light| self.state.is_on(light)) {
            let source = format!("gl_LightSource[{}]", light - LIGHT0);
            emit!(body, "{{");
            self.write_light_geometry(body, light);
            for &face in faces {
                let [ambient, diffuse, specular, shininess] =
                    [AMBIENT, DIFFUSE, SPECULAR, SHININESS]
                        .map(|own| self.material_value(face, own));
                let (side, normal) = (face.1, if face.0 == FRONT { "normal" } else { "-normal" });
                emit!(
                    body,
                    "float facing{side} = max(dot({normal}, towards), 0.0);"
                );
                emit!(
                    body,
                    "sum{side} += strength * ({ambient} * {source}.ambient"
                );
                emit!(body, "    + facing{side} * {diffuse} * {source}.diffuse);");
                emit!(
                    body,
                    "if (facing{side} > 0.0) shine{side} += strength * {specular}"
                );
                emit!(
                    body,
                    "    * {source}.specular * power(dot({normal}, halfway), {shininess});"
                );
            }
            emit!(body, "}}");
        }
        let is_separate = self.light_model(LIGHT_MODEL_COLOR_CONTROL) == SEPARATE_SPECULAR_COLOR;
        for &face in faces {
            let (side, diffuse) = (face.1, self.material_value(face, DIFFUSE));
            if !is_separate {
                emit!(body, "sum{side} += shine{side};");
                emit!(body, "shine{side} = vec4(0.0);");
            }
            emit!(body, "gl_{side}Color = vec4(sum{side}.rgb, {diffuse}.a);");
            if wanted.secondary_color {
                emit!(
                    body,
                    "gl_{side}SecondaryColor = vec4(shine{side}.rgb, 1.0);"
                );
            }
        }
    }

    fn write_texture_coordinates(&self, body: &mut String, set: u32) {
        emit!(body, "{{\nvec4 own = gl_MultiTexCoord{set};");
        let coordinates = [(S, 's', 'S'), (T, 't', 'T'), (R, 'p', 'R'), (Q, 'q', 'Q')];
        for (coordinate, part, plane) in coordinates {
            if !self.generates(set, coordinate) {
                continue;
            }
            let owner = Owner::TexGen(set, coordinate);
            let value = match self.legacy.choice(owner, TEXTURE_GEN_MODE) {
                OBJECT_LINEAR => format!("dot(gl_ObjectPlane{plane}[{set}], gl_Vertex)"),
                EYE_LINEAR => format!("dot(gl_EyePlane{plane}[{set}], eye)"),
                NORMAL_MAP => format!("normal.{part}"),
                REFLECTION_MAP => format!("reflect(unit(point), normal).{part}"),
                _ => format!(
                    "0.5 * unit(reflect(unit(point), normal) + vec3(0.0, 0.0, 1.0)).{part} + 0.5"
                ),
            };
            emit!(body, "own.{part} = {value};");
        }
        emit!(
            body,
            "gl_TexCoord[{set}] = gl_TextureMatrix[{set}] * own;\n}}"
        );
    }

    /// Declares `eye`, `point` and `normal`, which the optimizer drops if nothing reads them.
    fn write_transformation(&self, body: &mut String) {
        let normal = match () {
            _ if self.state.is_on(NORMALIZE) => "unit(gl_NormalMatrix * gl_Normal)",
            _ if self.state.is_on(RESCALE_NORMAL) => "gl_NormalMatrix * gl_Normal * gl_NormalScale",
            _ => "gl_NormalMatrix * gl_Normal",
        };
        emit!(body, "gl_Position = ftransform();");
        emit!(body, "vec4 eye = gl_ModelViewMatrix * gl_Vertex;");
        emit!(
            body,
            "vec3 point = eye.w == 0.0 ? eye.xyz : eye.xyz / eye.w;"
        );
        emit!(body, "vec3 normal = {normal};");
        if (CLIP_DISTANCE0..=CLIP_DISTANCE7).any(|plane| self.state.is_on(plane)) {
            emit!(body, "gl_ClipVertex = eye;");
        }
        if self.attenuates_points() {
            emit!(body, "float falloff = gl_Point.distanceConstantAttenuation");
            emit!(
                body,
                "    + gl_Point.distanceLinearAttenuation * length(point)"
            );
            emit!(
                body,
                "    + gl_Point.distanceQuadraticAttenuation * dot(point, point);"
            );
            emit!(body, "float size = gl_Point.size * inversesqrt(falloff);");
            emit!(
                body,
                "gl_PointSize = min(max(size, gl_Point.sizeMin), gl_Point.sizeMax);"
            );
        }
    }

    /// Transforms and lights vertices, and hands on what a fragment stage reads.
    pub(crate) fn fixed_vertex_stage(
        &mut self,
        fragment: Option<&FragmentInterface>,
    ) -> Result<Arc<Linked>> {
        let wanted = match self.legacy.render_mode.intercepts() {
            true => Wanted::ALL,
            false => Wanted::new(fragment),
        };
        let mut text = Text::default();
        let Text { declarations, body } = &mut text;
        let is_pixels = matches!(self.legacy.vertex_source, VertexSource::Pixels);
        *declarations += FUNCTIONS;
        if let VertexSource::WithMaterials(changing) = &self.legacy.vertex_source {
            for index in changing {
                let location = index + 1;
                emit!(
                    declarations,
                    "layout(location = {location}) in vec4 material{index};"
                );
            }
        }
        match is_pixels {
            true => emit!(body, "gl_Position = gl_Vertex;"),
            false => self.write_transformation(body),
        }
        if self.state.is_on(LIGHTING) && !is_pixels && (wanted.color || wanted.secondary_color) {
            self.write_lighting(body, &wanted);
        } else {
            if wanted.color {
                emit!(body, "gl_FrontColor = gl_Color;");
            }
            if wanted.secondary_color {
                emit!(body, "gl_FrontSecondaryColor = gl_SecondaryColor;");
            }
        }
        if wanted.fog {
            let is_given = is_pixels || self.legacy.choice(Owner::Fog, FOG_COORD_SRC) == FOG_COORD;
            let distance = if is_given { "gl_FogCoord" } else { "eye.z" };
            emit!(body, "gl_FogFragCoord = abs({distance});");
        }
        for set in 0..wanted.texture_coordinates {
            match is_pixels {
                true => emit!(body, "gl_TexCoord[{set}] = gl_MultiTexCoord{set};"),
                false => self.write_texture_coordinates(body, set),
            }
        }
        self.fixed_stage(Stage::Vertex, text)
    }
}
