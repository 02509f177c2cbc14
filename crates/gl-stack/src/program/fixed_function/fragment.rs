//! Texturing, the colour sum and fog (OpenGL 2.1, sections 3.8.13 to 3.10).

use std::sync::Arc;

use nir_core::{Base, Dimension, Stage, TextureKind};

use super::{Text, emit};
use crate::gl::*;
use crate::program::Linked;
use crate::state::Owner;
use crate::{Context, Result, limits};

/// Each target that a unit can enable, the strongest first, with its sampler type.
const TARGETS: [(u32, Dimension, &str); 5] = [
    (TEXTURE_CUBE_MAP, Dimension::Cube, "samplerCube"),
    (TEXTURE_3D, Dimension::D3, "sampler3D"),
    (TEXTURE_RECTANGLE, Dimension::Rect, "sampler2DRect"),
    (TEXTURE_2D, Dimension::D2, "sampler2D"),
    (TEXTURE_1D, Dimension::D1, "sampler1D"),
];

/// The texture of a unit that takes part.
struct Lookup {
    unit: u32,
    target: u32,
    sampler: &'static str,
    /// The base format that it counts as.
    base: u32,
    compares: bool,
}

/// The colour and the alpha that a mode other than `GL_COMBINE` gives (tables 3.22 and 3.23).
fn simple_function(mode: u32, base: u32) -> [&'static str; 2] {
    let color = match (mode, base) {
        (_, ALPHA) => "color.rgb",
        (REPLACE, _) | (DECAL, RED | RG | RGB) => "texel.rgb",
        (DECAL, RGBA) => "mix(color.rgb, texel.rgb, texel.a)",
        (DECAL, _) => "color.rgb",
        (BLEND, _) => "mix(color.rgb, constant.rgb, texel.rgb)",
        (ADD, _) => "min(color.rgb + texel.rgb, 1.0)",
        _ => "color.rgb * texel.rgb",
    };
    let alpha = match (mode, base) {
        (_, RED | RG | RGB | LUMINANCE) | (DECAL, _) => "color.a",
        (REPLACE, _) => "texel.a",
        (BLEND, INTENSITY) => "mix(color.a, constant.a, texel.a)",
        (ADD, INTENSITY) => "min(color.a + texel.a, 1.0)",
        _ => "color.a * texel.a",
    };
    [color, alpha]
}

/// What a combiner computes from its three arguments (table 3.24).
fn combined(function: u32, [a, b, c]: &[String; 3]) -> String {
    match function {
        REPLACE => a.clone(),
        ADD => format!("{a} + {b}"),
        ADD_SIGNED => format!("{a} + {b} - 0.5"),
        INTERPOLATE => format!("mix({b}, {a}, {c})"),
        SUBTRACT => format!("{a} - {b}"),
        DOT3_RGB | DOT3_RGBA => format!("vec4(4.0 * dot({a}.rgb - 0.5, {b}.rgb - 0.5))"),
        _ => format!("{a} * {b}"),
    }
}

impl Context {
    /// An incomplete texture disables its unit.
    fn lookup(&self, unit: u32) -> Option<Lookup> {
        let is_on = |entry: &(u32, _, _)| self.state.is_on_unit(entry.0, unit);
        let (target, dimension, sampler) = TARGETS.into_iter().find(is_on)?;
        let texture = self.textures.at(unit, target).lock();
        let level = texture.level(texture.effective_parameters(self.api, false).base_level)?;
        let object = self.textures.samplers.get(&unit).and_then(Option::as_ref);
        let state = object.map_or(texture.sampler, |object| **object.lock());
        let is_depth = level.format.has_depth();
        let lookup = Lookup {
            unit,
            target,
            sampler,
            base: match is_depth {
                true => texture.depth_mode.unwrap_or(LUMINANCE),
                false => level.format.base,
            },
            compares: is_depth && state.sampler.compare.is_some(),
        };
        drop(texture);
        let kind = TextureKind {
            dimension,
            array: false,
            shadow: lookup.compares,
            texel: Base::Float,
        };
        self.is_texture_complete(kind, unit).then_some(lookup)
    }

    /// Declares `texelN` for unit N.
    fn write_lookup(&self, text: &mut Text, lookup: &Lookup) {
        let (unit, sampler) = (lookup.unit, lookup.sampler);
        let shadow = if lookup.compares { "Shadow" } else { "" };
        emit!(
            text.declarations,
            "layout(binding = {unit}) uniform {sampler}{shadow} unit{unit};"
        );
        let at = format!("gl_TexCoord[{unit}]");
        let value = match (lookup.target, lookup.compares) {
            (TEXTURE_CUBE_MAP, false) => format!("texture(unit{unit}, {at}.stp)"),
            (TEXTURE_CUBE_MAP, true) => format!("texture(unit{unit}, {at})"),
            _ => format!("textureProj(unit{unit}, {at})"),
        };
        let texel = match (lookup.compares, lookup.base) {
            (false, _) => value,
            (true, ALPHA) => format!("vec4(vec3(0.0), {value})"),
            (true, RED) => format!("vec4({value}, 0.0, 0.0, 1.0)"),
            (true, INTENSITY) => format!("vec4({value})"),
            (true, _) => format!("vec4(vec3({value}), 1.0)"),
        };
        emit!(text.body, "vec4 texel{unit} = {texel};");
    }

    /// The colour and the alpha of `GL_COMBINE`, unless it reads a unit that is disabled.
    fn combine_function(&self, unit: u32, lookups: &[Lookup]) -> Option<[String; 2]> {
        let choice = |name| self.legacy.choice(Owner::TexEnv(unit, TEXTURE_ENV), name);
        let argument = |source: u32, operand: u32| {
            let value = match choice(source) {
                TEXTURE => "texel".to_owned(),
                CONSTANT => "constant".to_owned(),
                PRIMARY_COLOR => "gl_Color".to_owned(),
                PREVIOUS => "color".to_owned(),
                other => {
                    let lookup = lookups.iter().find(|own| TEXTURE0 + own.unit == other)?;
                    format!("texel{}", lookup.unit)
                }
            };
            Some(match choice(operand) {
                SRC_COLOR => value,
                ONE_MINUS_SRC_COLOR => format!("(1.0 - {value})"),
                SRC_ALPHA => format!("{value}.aaaa"),
                _ => format!("(1.0 - {value}.aaaa)"),
            })
        };
        let result = |[function, source, operand]: [u32; 3], scale: u32| {
            let count = match choice(function) {
                REPLACE => 1,
                INTERPOLATE => 3,
                _ => 2,
            };
            let mut arguments: [String; 3] = Default::default();
            for (index, text) in (0..count).zip(&mut arguments) {
                *text = argument(source + index, operand + index)?;
            }
            let value = combined(choice(function), &arguments);
            Some(format!("clamp(({value}) * {}.0, 0.0, 1.0)", choice(scale)))
        };
        let color = [COMBINE_RGB, SRC0_RGB, OPERAND0_RGB];
        let alpha = match choice(COMBINE_RGB) {
            DOT3_RGBA => color,
            _ => [COMBINE_ALPHA, SRC0_ALPHA, OPERAND0_ALPHA],
        };
        let (color, alpha) = (result(color, RGB_SCALE)?, result(alpha, ALPHA_SCALE)?);
        Some([color + ".rgb", alpha + ".a"])
    }

    fn write_environment(&self, body: &mut String, lookup: &Lookup, lookups: &[Lookup]) {
        let (unit, owner) = (lookup.unit, Owner::TexEnv(lookup.unit, TEXTURE_ENV));
        let function = match self.legacy.choice(owner, TEXTURE_ENV_MODE) {
            COMBINE => self.combine_function(unit, lookups),
            mode => Some(simple_function(mode, lookup.base).map(str::to_owned)),
        };
        if let Some([color, alpha]) = function {
            emit!(
                body,
                "{{\nvec4 texel = texel{unit}, constant = gl_TextureEnvColor[{unit}];"
            );
            emit!(body, "color = vec4({color}, {alpha});\n}}");
        }
    }

    fn write_fog(&self, body: &mut String) {
        let factor = match self.legacy.choice(Owner::Fog, FOG_MODE) {
            // With no distance between its ends, the scale is infinite.
            LINEAR => {
                "(gl_Fog.end - gl_FogFragCoord) * (gl_Fog.end == gl_Fog.start ? 1.0 : gl_Fog.scale)"
            }
            EXP => "exp(-depth)",
            _ => "exp(-depth * depth)",
        };
        emit!(body, "float depth = gl_Fog.density * gl_FogFragCoord;");
        emit!(
            body,
            "color.rgb = mix(gl_Fog.color.rgb, color.rgb, clamp({factor}, 0.0, 1.0));"
        );
    }

    /// The fragment stage for the present state.
    pub(crate) fn fixed_fragment_stage(&mut self) -> Result<Arc<Linked>> {
        let (mut text, units) = (Text::default(), 0..limits::MAX_TEXTURE_COORDS);
        let lookups: Vec<Lookup> = units.filter_map(|unit| self.lookup(unit)).collect();
        emit!(text.body, "vec4 color = gl_Color;");
        for lookup in &lookups {
            self.write_lookup(&mut text, lookup);
        }
        for lookup in &lookups {
            self.write_environment(&mut text.body, lookup, &lookups);
        }
        let control = (self.legacy).choice(Owner::LightModel, LIGHT_MODEL_COLOR_CONTROL);
        let has_shine = self.state.is_on(LIGHTING) && control == SEPARATE_SPECULAR_COLOR;
        if has_shine || self.state.is_on(COLOR_SUM) {
            emit!(
                text.body,
                "color.rgb = min(color.rgb + gl_SecondaryColor.rgb, 1.0);"
            );
        }
        if self.state.is_on(FOG) {
            self.write_fog(&mut text.body);
        }
        emit!(text.body, "gl_FragColor = color;");
        self.fixed_stage(Stage::Fragment, text)
    }
}
