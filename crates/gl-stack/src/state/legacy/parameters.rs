//! The parameters of lights, materials, fog, texture environments and the like, from one table.

use std::collections::BTreeMap;

use crate::error::{bad_enum, ensure, one_of};
use crate::gl::*;
use crate::objects::slot_index;
use crate::{Context, Result, State, Values, VertexArraySlot, limits};

/// What has parameters. Each is named after the call that sets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    /// `glLight*`, for `GL_LIGHT0` and so on.
    Light(u32),
    /// `glMaterial*`, for a face.
    Material(u32),
    /// `glLightModel*` and `glColorMaterial`.
    LightModel,
    /// `glFog*`.
    Fog,
    /// `glTexEnv*`, for a unit's number and a target.
    TexEnv(u32, u32),
    /// `glTexGen*`, for a unit's number and one of `GL_S` to `GL_Q`.
    TexGen(u32, u32),
    /// `glPointParameter*`.
    Point,
    /// `glPixelZoom` and `glPixelTransfer*`.
    Pixels,
    /// `glListBase`.
    ListBase,
}

/// Each face and parameter of a material that lighting reads.
pub(crate) const MATERIALS: [(u32, u32); 10] = [
    (FRONT, EMISSION),
    (FRONT, AMBIENT),
    (FRONT, DIFFUSE),
    (FRONT, SPECULAR),
    (FRONT, SHININESS),
    (BACK, EMISSION),
    (BACK, AMBIENT),
    (BACK, DIFFUSE),
    (BACK, SPECULAR),
    (BACK, SHININESS),
];

/// How many values a call such as `glLightfv` or `glTexParameteriv` takes for a parameter.
pub fn parameter_count(name: u32) -> i32 {
    match name {
        AMBIENT | DIFFUSE | SPECULAR | EMISSION | AMBIENT_AND_DIFFUSE | POSITION => 4,
        LIGHT_MODEL_AMBIENT | FOG_COLOR | TEXTURE_ENV_COLOR | OBJECT_PLANE | EYE_PLANE => 4,
        TEXTURE_BORDER_COLOR | TEXTURE_SWIZZLE_RGBA | PATCH_DEFAULT_OUTER_LEVEL => 4,
        SPOT_DIRECTION | COLOR_INDEXES | POINT_DISTANCE_ATTENUATION => 3,
        PATCH_DEFAULT_INNER_LEVEL => 2,
        _ => 1,
    }
}

/// The values that a parameter takes.
#[derive(Clone, Copy)]
enum Kind {
    /// Four numbers. As integers, their whole range stands for -1 to 1.
    Color,
    /// The same, clamped to the range from 0 to 1.
    ClampedColor,
    Numbers(usize),
    /// One number from 0 up to this.
    AtMost(f64),
    /// The half angle of a cone, or 180 for none.
    Cutoff,
    /// 1, 2 or 4.
    Scale,
    Boolean,
    OneOf(&'static [u32]),
    /// What a texture combiner reads.
    Source,
}

const ALPHA_COMBINERS: &[u32] = &[REPLACE, MODULATE, ADD, ADD_SIGNED, INTERPOLATE, SUBTRACT];
const COLOR_COMBINERS: &[u32] = &[
    REPLACE,
    MODULATE,
    ADD,
    ADD_SIGNED,
    INTERPOLATE,
    SUBTRACT,
    DOT3_RGB,
    DOT3_RGBA,
];
const OPERANDS: &[u32] = &[
    SRC_ALPHA,
    ONE_MINUS_SRC_ALPHA,
    SRC_COLOR,
    ONE_MINUS_SRC_COLOR,
];
/// Q can have the first two, and R the first four.
const GENERATORS: &[u32] = &[
    EYE_LINEAR,
    OBJECT_LINEAR,
    NORMAL_MAP,
    REFLECTION_MAP,
    SPHERE_MAP,
];
const TRACKED: &[u32] = &[EMISSION, AMBIENT, DIFFUSE, SPECULAR, AMBIENT_AND_DIFFUSE];

type Entry = ([f64; 4], Kind);

fn grey(level: f64) -> Entry {
    ([level, level, level, 1.0], Kind::Color)
}

fn one(value: impl Into<f64>, kind: Kind) -> Entry {
    ([value.into(), 0.0, 0.0, 0.0], kind)
}

fn light_entry(light: u32, name: u32) -> Option<Entry> {
    Some(match name {
        DIFFUSE | SPECULAR if light == LIGHT0 => grey(1.0),
        AMBIENT | DIFFUSE | SPECULAR => grey(0.0),
        POSITION => ([0.0, 0.0, 1.0, 0.0], Kind::Numbers(4)),
        SPOT_DIRECTION => ([0.0, 0.0, -1.0, 0.0], Kind::Numbers(3)),
        SPOT_EXPONENT => one(0, Kind::AtMost(128.0)),
        SPOT_CUTOFF => one(180, Kind::Cutoff),
        CONSTANT_ATTENUATION => one(1, Kind::AtMost(f64::INFINITY)),
        LINEAR_ATTENUATION | QUADRATIC_ATTENUATION => one(0, Kind::AtMost(f64::INFINITY)),
        _ => return None,
    })
}

fn environment_entry(name: u32) -> Option<Entry> {
    let modes = &[REPLACE, MODULATE, DECAL, BLEND, ADD, COMBINE];
    Some(match name {
        TEXTURE_ENV_MODE => one(MODULATE, Kind::OneOf(modes)),
        TEXTURE_ENV_COLOR => ([0.0; 4], Kind::ClampedColor),
        COMBINE_RGB => one(MODULATE, Kind::OneOf(COLOR_COMBINERS)),
        COMBINE_ALPHA => one(MODULATE, Kind::OneOf(ALPHA_COMBINERS)),
        RGB_SCALE | ALPHA_SCALE => one(1, Kind::Scale),
        SRC0_RGB | SRC0_ALPHA => one(TEXTURE, Kind::Source),
        SRC1_RGB | SRC1_ALPHA => one(PREVIOUS, Kind::Source),
        SRC2_RGB | SRC2_ALPHA => one(CONSTANT, Kind::Source),
        OPERAND0_RGB | OPERAND1_RGB => one(SRC_COLOR, Kind::OneOf(OPERANDS)),
        OPERAND2_RGB => one(SRC_ALPHA, Kind::OneOf(OPERANDS)),
        OPERAND0_ALPHA..=OPERAND2_ALPHA => one(SRC_ALPHA, Kind::OneOf(&OPERANDS[..2])),
        _ => return None,
    })
}

/// A parameter's initial value and its kind, from the state tables of OpenGL 2.1, section 6.2.
fn entry(owner: Owner, name: u32) -> Option<Entry> {
    use Kind::*;
    use Owner::*;
    Some(match (owner, name) {
        (Light(light @ LIGHT0..=LIGHT7), _) => light_entry(light, name)?,
        (Material(FRONT | BACK), AMBIENT) | (LightModel, LIGHT_MODEL_AMBIENT) => grey(0.2),
        (Material(FRONT | BACK), DIFFUSE) => grey(0.8),
        (Material(FRONT | BACK), SPECULAR | EMISSION) => grey(0.0),
        (Material(FRONT | BACK), SHININESS) => one(0, AtMost(128.0)),
        (Material(FRONT | BACK), COLOR_INDEXES) => ([0.0, 1.0, 1.0, 0.0], Numbers(3)),
        (LightModel, LIGHT_MODEL_LOCAL_VIEWER | LIGHT_MODEL_TWO_SIDE) => one(0, Boolean),
        (LightModel, LIGHT_MODEL_COLOR_CONTROL) => one(
            SINGLE_COLOR,
            OneOf(&[SINGLE_COLOR, SEPARATE_SPECULAR_COLOR]),
        ),
        (LightModel, COLOR_MATERIAL_FACE) => {
            one(FRONT_AND_BACK, OneOf(&[FRONT, BACK, FRONT_AND_BACK]))
        }
        (LightModel, COLOR_MATERIAL_PARAMETER) => one(AMBIENT_AND_DIFFUSE, OneOf(TRACKED)),
        (Fog, FOG_MODE) => one(EXP, OneOf(&[EXP, EXP2, LINEAR])),
        (Fog, FOG_COLOR) => ([0.0; 4], ClampedColor),
        (Fog, FOG_DENSITY) => one(1, AtMost(f64::INFINITY)),
        (Fog, FOG_START | FOG_INDEX) | (ListBase, LIST_BASE) => one(0, Numbers(1)),
        (Fog, FOG_END) | (Pixels, ZOOM_X | ZOOM_Y) => one(1, Numbers(1)),
        (Pixels, RED_SCALE | GREEN_SCALE | BLUE_SCALE | ALPHA_SCALE | DEPTH_SCALE) => {
            one(1, Numbers(1))
        }
        (Pixels, RED_BIAS | GREEN_BIAS | BLUE_BIAS | ALPHA_BIAS | DEPTH_BIAS) => one(0, Numbers(1)),
        (Pixels, INDEX_SHIFT | INDEX_OFFSET) => one(0, Numbers(1)),
        (Pixels, MAP_COLOR | MAP_STENCIL) => one(0, Boolean),
        (Fog, FOG_COORD_SRC) => one(FRAGMENT_DEPTH, OneOf(&[FRAGMENT_DEPTH, FOG_COORD])),
        (TexEnv(_, TEXTURE_ENV), _) => environment_entry(name)?,
        (TexEnv(_, TEXTURE_FILTER_CONTROL), TEXTURE_LOD_BIAS) => one(0, Numbers(1)),
        (TexEnv(_, POINT_SPRITE), COORD_REPLACE) => one(0, Boolean),
        (TexGen(_, S | T), TEXTURE_GEN_MODE) => one(EYE_LINEAR, OneOf(GENERATORS)),
        (TexGen(_, R), TEXTURE_GEN_MODE) => one(EYE_LINEAR, OneOf(&GENERATORS[..4])),
        (TexGen(_, Q), TEXTURE_GEN_MODE) => one(EYE_LINEAR, OneOf(&GENERATORS[..2])),
        (TexGen(_, coordinate @ S..=Q), OBJECT_PLANE | EYE_PLANE) => {
            let [s, t] = [S, T].map(|own| f64::from(own == coordinate));
            ([s, t, 0.0, 0.0], Numbers(4))
        }
        (Point, POINT_SIZE_MIN) => one(0, AtMost(f64::INFINITY)),
        (Point, POINT_SIZE_MAX) => one(limits::MAX_POINT_SIZE, AtMost(f64::INFINITY)),
        (Point, POINT_DISTANCE_ATTENUATION) => one(1, Numbers(3)),
        _ => return None,
    })
}

impl Kind {
    fn count(self) -> usize {
        match self {
            Self::Color | Self::ClampedColor => 4,
            Self::Numbers(count) => count,
            _ => 1,
        }
    }

    /// Checks the client's values, and gives them as they are stored.
    fn read(self, name: u32, values: Values) -> Result<[f64; 4]> {
        if values.len() != self.count() {
            return Err(bad_enum("a parameter with so many values", name));
        }
        let mut numbers = [0.0; 4];
        (0..values.len()).for_each(|index| numbers[index] = values.number(index));
        let (first, units) = (numbers[0], TEXTURE0..TEXTURE0 + limits::MAX_TEXTURE_COORDS);
        let is_valid = match self {
            Self::Color | Self::ClampedColor => {
                if matches!(values, Values::Ints(_)) {
                    numbers = numbers.map(|number| number / f64::from(i32::MAX));
                }
                if matches!(self, Self::ClampedColor) {
                    numbers = numbers.map(|number| number.clamp(0.0, 1.0));
                }
                true
            }
            Self::Numbers(_) => true,
            Self::AtMost(most) => (0.0..=most).contains(&first),
            Self::Cutoff => (0.0..=90.0).contains(&first) || first == 180.0,
            Self::Scale => [1.0, 2.0, 4.0].contains(&first),
            Self::Boolean => return Ok([f64::from(first != 0.0), 0.0, 0.0, 0.0]),
            Self::OneOf(allowed) => one_of("such a value", first as u32, allowed).map(|_| true)?,
            Self::Source if units.contains(&(first as u32)) => true,
            Self::Source => {
                let sources = [TEXTURE, CONSTANT, PRIMARY_COLOR, PREVIOUS];
                one_of("a combiner's source", first as u32, &sources).map(|_| true)?
            }
        };
        ensure!(
            is_valid,
            INVALID_VALUE,
            "{} cannot be {first}",
            name_of(name)
        );
        Ok(numbers)
    }
}

/// The parameters that have been set.
#[derive(Clone, Default)]
pub(crate) struct Parameters(BTreeMap<(Owner, u32), [f64; 4]>);

impl Parameters {
    pub fn get(&self, owner: Owner, name: u32) -> [f64; 4] {
        let set = self.0.get(&(owner, name)).copied();
        let initial = || entry(owner, name).map(|(value, _)| value);
        set.or_else(initial).unwrap_or_default()
    }

    /// Whether any parameter of an owner has ever been set.
    pub fn has_any(&self, owner: Owner) -> bool {
        self.0
            .range((owner, 0)..=(owner, u32::MAX))
            .next()
            .is_some()
    }

    /// Takes the parameters of some owners from another set.
    pub fn restore(&mut self, saved: Self, is_restored: impl Fn(Owner) -> bool) {
        self.0.retain(|key, _| !is_restored(key.0));
        let restored = saved.0.into_iter().filter(|(key, _)| is_restored(key.0));
        self.0.extend(restored);
    }
}

/// Whether a face and a parameter, each of which may stand for two, include a single one.
fn includes((faces, names): (u32, u32), (face, name): (u32, u32)) -> bool {
    let is_pair = names == AMBIENT_AND_DIFFUSE && matches!(name, AMBIENT | DIFFUSE);
    (faces == face || faces == FRONT_AND_BACK) && (names == name || is_pair)
}

impl Context {
    fn parameter_kind(&self, owner: Owner, name: u32) -> Result<Kind> {
        self.check_legacy()?;
        if let Owner::TexGen(unit, _) | Owner::TexEnv(unit, POINT_SPRITE) = owner {
            ensure!(
                unit < limits::MAX_TEXTURE_COORDS,
                INVALID_OPERATION,
                "unit {unit} has no texture coordinates"
            );
        }
        let found = entry(owner, name).map(|(_, kind)| kind);
        found.ok_or_else(|| bad_enum("a parameter of this target", name))
    }

    /// The number of the unit that `glTexEnv*` and `glTexGen*` are about.
    pub fn active_unit(&self) -> u32 {
        self.textures.active_unit
    }

    /// `glLight*`, `glMaterial*` and the other calls that [`Owner`] names.
    pub fn set_legacy_parameter(&mut self, owner: Owner, name: u32, values: Values) -> Result {
        if let Owner::Material(faces) = owner {
            return self.set_material((faces, name), values);
        }
        let given = self.parameter_kind(owner, name)?.read(name, values)?;
        let stored = match name {
            POSITION | SPOT_DIRECTION => self.legacy.matrix(MODELVIEW).apply(given),
            EYE_PLANE => self.legacy.matrix(MODELVIEW).apply_to_plane(given),
            _ => given,
        };
        (self.legacy.attributes.parameters.0).insert((owner, name), stored);
        Ok(())
    }

    fn set_material(&mut self, which: (u32, u32), values: Values) -> Result {
        one_of("a face", which.0, &[FRONT, BACK, FRONT_AND_BACK])?;
        let name = match which.1 {
            AMBIENT_AND_DIFFUSE => DIFFUSE,
            name => name,
        };
        let kind = self.parameter_kind(Owner::Material(FRONT), name)?;
        let value = kind.read(name, values)?;
        let indexes = [(FRONT, COLOR_INDEXES), (BACK, COLOR_INDEXES)];
        for (index, own) in MATERIALS.into_iter().chain(indexes).enumerate() {
            if includes(which, own) && !self.tracks_color(own) {
                self.before_material_changes(index)?;
                let key = (Owner::Material(own.0), own.1);
                self.legacy.attributes.parameters.0.insert(key, value);
            }
        }
        Ok(())
    }

    /// `glColorMaterial`.
    pub fn color_material(&mut self, face: u32, parameter: u32) -> Result {
        one_of("a colour of a material", parameter, TRACKED)?;
        for (name, value) in [
            (COLOR_MATERIAL_FACE, face),
            (COLOR_MATERIAL_PARAMETER, parameter),
        ] {
            self.set_legacy_parameter(Owner::LightModel, name, Values::Uints(&[value]))?;
        }
        self.track_color()
    }

    /// Whether a face's parameter follows the current colour.
    pub(crate) fn tracks_color(&self, material: (u32, u32)) -> bool {
        let choice = |name| self.legacy.choice(Owner::LightModel, name);
        let tracked = || {
            (
                choice(COLOR_MATERIAL_FACE),
                choice(COLOR_MATERIAL_PARAMETER),
            )
        };
        self.state.is_on(COLOR_MATERIAL) && includes(tracked(), material)
    }

    /// Copies the current colour to the parameters that follow it.
    pub(crate) fn track_color(&mut self) -> Result {
        let color = self.arrays.current[slot_index(VertexArraySlot::Color)?];
        for (face, name) in MATERIALS {
            if self.tracks_color((face, name)) {
                let key = (Owner::Material(face), name);
                self.legacy.attributes.parameters.0.insert(key, color);
            }
        }
        Ok(())
    }

    /// `glGetLight*`, `glGetMaterial*`, `glGetTexEnv*` and `glGetTexGen*`.
    pub fn legacy_parameter(&self, owner: Owner, name: u32) -> Result<State> {
        let kind = self.parameter_kind(owner, name)?;
        let numbers = self.legacy.parameter(owner, name);
        Ok(match kind {
            Kind::Color | Kind::ClampedColor => State::fractions(numbers),
            _ => numbers.into_iter().take(kind.count()).collect(),
        })
    }
}
