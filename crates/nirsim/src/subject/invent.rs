//! Plausible values for inputs that nobody has set, from their types and their names.

use nir_core::{Base, Type};
use shader_test::noise;

/// The range of a float whose name has one of these words. The first row that fits is taken.
const FLOAT_RANGES: [(&[&str], [f64; 2]); 12] = [
    (&["delta", "dt", "timestep"], [0.016, 0.017]),
    (&["rate", "fps"], [30.0, 60.0]),
    (&["bias", "eps", "epsilon"], [0.001, 0.005]),
    (&["cutoff", "threshold", "ref", "cut", "clip"], [0.05, 0.15]),
    (
        &["near", "znear", "min", "start", "begin", "low", "inner"],
        [0.1, 0.19],
    ),
    (&["far", "zfar"], [20.0, 40.0]),
    (&["max", "end", "high", "outer", "range"], [2.0, 4.0]),
    (&["time", "seconds", "elapsed"], [1.0, 10.0]),
    (&["gamma"], [2.0, 2.4]),
    (&["shininess", "power", "exponent"], [2.0, 8.0]),
    (&["pos", "position", "eye", "camera"], [1.2, 2.0]),
    (&["alpha", "opacity", "scale", "zoom"], [0.7, 0.95]),
];

/// Away from 0 and 1, where many formulas have a special case.
const USUAL_RANGE: [f64; 2] = [0.2, 0.9];

/// A seed for one name, so that a value does not depend on which other inputs a shader has.
pub(super) fn seed_of(name: &str, seed: u64) -> u64 {
    // FNV-1a.
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325 ^ seed, step)
}

/// To this many significant digits.
pub(super) fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// The words of a name's last part, in lower case: `light` and `dir` for `scene.uLightDir0`.
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let (mut spaced, mut was_lower) = (String::new(), false);
        for letter in name.rsplit('.').next().unwrap_or(name).chars() {
            spaced.extend((was_lower && letter.is_uppercase()).then_some(' '));
            spaced.push(letter.to_ascii_lowercase());
            was_lower = letter.is_lowercase();
        }
        Self(
            spaced
                .split(|letter: char| !letter.is_alphabetic())
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn has(&self, wanted: &[&str]) -> bool {
        self.0.iter().any(|word| wanted.contains(&word.as_str()))
    }

    /// Whether one of these is anywhere in the name, even across words.
    pub fn contains(&self, parts: &[&str]) -> bool {
        let joined = self.0.concat();
        parts.iter().any(|part| joined.contains(part))
    }
}

pub(super) struct Inventor {
    words: Words,
    seed: u64,
    /// The width and the height of the picture or the dispatch.
    size: [f64; 2],
}

impl Inventor {
    pub fn new(name: &str, seed: u64, [width, height, _]: [u32; 3]) -> Self {
        Self {
            words: Words::of(name),
            seed: seed_of(name, seed),
            size: [width, height].map(f64::from),
        }
    }

    /// The scalars of one element of a uniform, a matrix by columns.
    pub fn values(&self, ty: &Type, element: u32) -> Vec<f64> {
        let between = |[low, high]: [f64; 2], index: u8| {
            let share = noise(self.seed, u64::from(element) << 4 | u64::from(index));
            rounded(low + (high - low) * share, 3)
        };
        let (scalar, count) = match *ty {
            Type::Vector(scalar, count) => (scalar, count),
            // It shrinks and shears a little, so what was on the screen stays there, and it has an inverse.
            Type::Matrix(matrix) => {
                let entry = |index| match (index / matrix.rows, index % matrix.rows) {
                    (column, 3) => f64::from(column == 3),
                    (column, row) if column == row => between([0.9, 0.98], index),
                    _ => between([-0.03, 0.03], index),
                };
                return (0..matrix.columns * matrix.rows).map(entry).collect();
            }
            _ => return Vec::new(),
        };
        if let Some(sizes) = self.sizes(count).filter(|_| scalar.base != Base::Bool) {
            let fit = |size: f64| {
                if scalar.base == Base::Float {
                    size
                } else {
                    size.ceil()
                }
            };
            return sizes[..count.into()].iter().copied().map(fit).collect();
        }
        let range = self.range(scalar.base);
        let mut values: Vec<f64> = (0..count).map(|index| between(range, index)).collect();
        match &mut values[..] {
            all if scalar.base != Base::Float => {
                all.iter_mut().for_each(|value| *value = value.round())
            }
            [x, y, z, ..] if self.words.has(&["dir", "direction", "normal", "axis"]) => {
                *z += 0.5;
                let length = (*x * *x + *y * *y + *z * *z).sqrt();
                [*x, *y, *z] = [*x, *y, *z].map(|value| rounded(value / length, 4));
            }
            [_, _, _, w]
                if self
                    .words
                    .has(&["pos", "position", "color", "colour", "tint"]) =>
            {
                *w = 1.0
            }
            all if self.words.has(&["mouse"]) => {
                (0..)
                    .zip(all)
                    .for_each(|(axis, value)| *value = (*value * self.size[axis % 2]).round());
            }
            _ => {}
        }
        values
    }

    /// The least and the greatest value of a scalar.
    pub fn range(&self, base: Base) -> [f64; 2] {
        let words = &self.words;
        match base {
            Base::Float if words.contains(&["samplerate"]) => [44100.0; 2],
            Base::Float => FLOAT_RANGES
                .iter()
                .find(|(own, _)| words.has(own))
                .map_or(USUAL_RANGE, |row| row.1),
            Base::Bool if words.has(&["disable", "disabled", "skip", "discard", "debug", "no"]) => {
                [0.0; 2]
            }
            Base::Bool => [1.0; 2],
            _ if words.has(&[
                "index", "idx", "id", "offset", "base", "first", "start", "layer", "level", "lod",
                "min",
            ]) =>
            {
                [0.0; 2]
            }
            _ if words.has(&[
                "iterations",
                "iters",
                "iter",
                "steps",
                "samples",
                "octaves",
                "frame",
            ]) =>
            {
                [4.0, 8.0]
            }
            _ if words.has(&["count", "num", "n", "size", "length", "max"]) => [2.0; 2],
            _ => [1.0; 2],
        }
    }

    /// The value of a uniform that tells the picture's size, or the size of one of its pixels.
    fn sizes(&self, count: u8) -> Option<[f64; 4]> {
        let (words, [width, height]) = (&self.words, self.size);
        let is_pixel = words.contains(&["texel", "pixelsize", "pixelstep", "onepixel"]);
        let is_size = words.contains(&["resolution", "viewport", "screensize", "dimensions"])
            || words.has(&["res", "dims", "dim", "extent"])
            || (count == 2 && words.has(&["size", "screen"]));
        let of_picture = [
            "screen", "window", "view", "viewport", "image", "texture", "tex", "target", "frame",
        ];
        let is_alone = words.0.iter().filter(|word| word.len() > 1).count() == 1;
        let is_side = |side| {
            count == 1 && words.has(&[side]) && (is_alone || is_pixel || words.has(&of_picture))
        };
        let sizes = match count {
            1 if words.has(&["aspect"]) => return Some([rounded(width / height, 6); 4]),
            _ if is_side("width") => [width; 4],
            _ if is_side("height") => [height; 4],
            4 if words.contains(&["viewport"]) && !words.has(&["size"]) => {
                return Some([0.0, 0.0, width, height]);
            }
            3 if is_size => [width, height, 1.0, 1.0],
            _ if is_size || is_pixel => [width, height, 1.0 / width, 1.0 / height],
            _ => return None,
        };
        let is_inverse = is_pixel || words.has(&["inv", "inverse", "rcp", "recip", "reciprocal"]);
        Some(sizes.map(|size| rounded(if is_inverse { 1.0 / size } else { size }, 9)))
    }
}
