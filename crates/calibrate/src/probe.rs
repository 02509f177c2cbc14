//! One small draw, and what can run it.

use serde::{Deserialize, Serialize};

/// All that a device needs for one draw or dispatch. No shader has attributes, and all uniforms are 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// The function or trait that it shows.
    pub name: String,
    /// The paths of the fields that are fitted to it. With none, it only tests the result.
    pub fits: Vec<String>,
    /// The vertex shader. Without one, `shader` is a compute shader with a workgroup for each pixel,
    /// which writes to the storage buffer at binding 0.
    pub vertex: Option<String>,
    /// The fragment or compute shader.
    pub shader: String,
    /// It draws a third as many triangles.
    pub vertices: u16,
    /// The width and height of the frame.
    pub size: u8,
    /// What the frame holds.
    pub output: Output,
    /// What is bound to unit 0.
    pub texture: Option<Texture>,
}

/// A frame's format. It starts as zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    /// `RGBA32UI`, which holds the bits of floats. Any two NaNs count as the same.
    Floats,
    /// `RGBA32UI`.
    Integers,
    /// `RGBA8`.
    Bytes,
    /// `RGBA8`, blended with the factors `SRC_ALPHA` and `ONE_MINUS_SRC_ALPHA`.
    Blended,
}

/// A 2D texture of `RGBA8` with linear filters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Texture {
    /// Its width and height.
    pub size: [u8; 2],
    /// Its first level.
    #[serde(with = "bytes")]
    pub texels: Vec<u8>,
    /// Its other levels are generated, and filtered between.
    pub mipmaps: bool,
    /// GL's number for its wrap mode.
    pub wrap: u32,
}

/// Something that draws probes.
pub trait Device {
    /// What it calls itself.
    fn name(&self) -> String;

    /// The frame's bytes, from the bottom row on, with words in little-endian order. An error is
    /// why it cannot run the probe.
    fn draw(&mut self, probe: &Probe) -> Result<Vec<u8>, String>;
}

impl Output {
    /// The bytes of one channel.
    pub(crate) fn channel_bytes(self) -> usize {
        match self {
            Self::Floats | Self::Integers => 4,
            Self::Bytes | Self::Blended => 1,
        }
    }

    /// The internal format, and the format and type that its pixels are read in.
    pub(crate) fn formats(self) -> [u32; 3] {
        match self.channel_bytes() {
            4 => [glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT],
            _ => [glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE],
        }
    }
}

impl Probe {
    /// The size of its frame.
    pub(crate) fn bytes(&self) -> usize {
        usize::from(self.size).pow(2) * 4 * self.output.channel_bytes()
    }

    /// Each shader, with GL's number for its stage.
    pub(crate) fn shaders(&self) -> Vec<(u32, &str)> {
        match &self.vertex {
            Some(vertex) => vec![
                (glow::VERTEX_SHADER, vertex),
                (glow::FRAGMENT_SHADER, &self.shader),
            ],
            None => vec![(glow::COMPUTE_SHADER, &self.shader)],
        }
    }
}

impl Texture {
    /// Whether it has just the texels for its size.
    pub(crate) fn is_whole(&self) -> bool {
        self.texels.len() == self.size.map(usize::from).iter().product::<usize>() * 4
    }

    /// The names and values for `glTexParameteri`.
    pub(crate) fn parameters(&self) -> [(u32, i32); 3] {
        let filter = if self.mipmaps {
            glow::LINEAR_MIPMAP_LINEAR
        } else {
            glow::LINEAR
        };
        [
            (glow::TEXTURE_MIN_FILTER, filter as i32),
            (glow::TEXTURE_WRAP_S, self.wrap as i32),
            (glow::TEXTURE_WRAP_T, self.wrap as i32),
        ]
    }
}

/// Bytes in JSON, as Base64.
pub(crate) mod bytes {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::{Deserialize, Deserializer, Error};

    pub fn serialize<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        (BASE64_STANDARD.decode(String::deserialize(deserializer)?))
            .map_err(|_| Error::custom("the Base64 is invalid"))
    }
}
