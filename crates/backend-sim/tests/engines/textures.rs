//! The JIT's own lookups against the texture unit's, over random textures, samplers and operands.

use backend_sim::Profile;
use nir_core::{Base, Dimension, Role, Texture, TextureKind, TextureOp};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use sim_runtime::{
    Bindings, Buffer, Comparison, Filter, Format, Image, Sampler, Swizzle, TextureParameters,
    TextureUnit, Wave, Wrap,
};

use crate::harness::{Engines, outputs, parse, run, wave};

fn pick<T: Copy>(random: &mut SmallRng, items: &[T]) -> T {
    *items.choose(random).unwrap()
}

fn instruction(random: &mut SmallRng) -> Texture {
    use Dimension::*;
    use TextureOp::*;
    let dimension = pick(random, &[D2, D2, D2, D3, Rect, Cube, Cube, D1]);
    if random.random_bool(0.1) {
        let kind = TextureKind {
            dimension: Multisample,
            array: random.random(),
            shadow: false,
            texel: Base::Float,
        };
        return Texture {
            op: Fetch,
            kind,
            offset: false,
        };
    }
    let channel = random.random_range(0..4);
    let op = pick(
        random,
        &[
            Sample,
            SampleBias,
            SampleLod,
            SampleGrad,
            if dimension == Rect { Size } else { QueryLod },
            if dimension == Cube { Size } else { Fetch },
            if matches!(dimension, D1 | D3) {
                Sample
            } else {
                Gather(channel)
            },
        ],
    );
    let array = matches!(dimension, D1 | D2 | Cube) && random.random_bool(0.3);
    let shadow = dimension != D3 && op != Fetch && random.random_bool(0.2);
    let kind = TextureKind {
        dimension,
        array,
        shadow,
        texel: Base::Float,
    };
    Texture {
        op,
        kind,
        offset: dimension != Cube && !matches!(op, Size | QueryLod) && random.random_bool(0.3),
    }
}

/// Where a program's handle comes from.
#[derive(Clone, Copy)]
enum Handle {
    Uniform,
    /// From arithmetic on a uniform.
    Computed,
    /// From an input.
    Divergent,
}

const HANDLES: [Handle; 4] = [
    Handle::Uniform,
    Handle::Uniform,
    Handle::Computed,
    Handle::Divergent,
];

/// The IR, and the role of each input word.
fn program(texture: Texture, handle: Handle, constant_lod: Option<u32>) -> (String, Vec<Role>) {
    let mut text = "%zero: 32 = const 0  %given: 32 = load.uniform %zero, %zero\n".to_owned();
    text += match handle {
        Handle::Uniform => "%a0: 32 = mov %given\n",
        Handle::Computed => "%a0: 32 = iabs %given\n",
        Handle::Divergent => "%a0: 32 = load_input.0\n",
    };
    let (mut roles, mut names) = (vec![Role::Handle], vec!["%a0".to_owned()]);
    for (role, count) in texture.operands().into_iter().skip(1) {
        let words: Vec<_> = (roles.len()..)
            .take(count.into())
            .map(|word| format!("%i{word}"))
            .collect();
        for name in &words {
            let source = if let (Role::Lod, Some(lod)) = (role, constant_lod) {
                format!("const {lod}")
            } else {
                format!("load_input.{}", roles.len())
            };
            text += &format!("{name}: 32 = {source}\n");
            roles.push(role);
        }
        if count == 1 {
            names.extend(words);
        } else {
            names.push(format!("%a{}", names.len()));
            text += &format!(
                "{}: 32x{count} = vec {}\n",
                names[names.len() - 1],
                words.join(", ")
            );
        }
    }
    if texture.has_effect() {
        return (format!("{text}{texture} {}", names.join(", ")), roles);
    }
    text += &format!(
        "%texel: {} = {texture} {}\n",
        texture.result(),
        names.join(", ")
    );
    for (word, letter) in "xyzw"
        .chars()
        .enumerate()
        .take(texture.result().components.into())
    {
        text += &format!("%{letter}: 32 = mov %texel.{letter}  store_output.{word} %{letter}\n");
    }
    (text, roles)
}

fn levels(random: &mut SmallRng, kind: TextureKind) -> Vec<Image> {
    let format = match random.random_range(0..4) {
        0 => pick(random, Format::NAMED).1,
        1 => pick(
            random,
            &[
                Format::RGBA16F,
                Format::R32F,
                Format::SRGB8_ALPHA8,
                Format::DEPTH24_STENCIL8,
                Format::DEPTH_COMPONENT32,
                Format::RG8,
                Format::R8,
            ],
        ),
        _ => pick(random, &[Format::RGBA8, Format::BGRA8, Format::RGBX8]),
    };
    let mut size: [u32; 3] = [(); 3].map(|()| pick(random, &[1, 2, 3, 7, 16, 37]));
    let layers = if kind.array { size[2].min(3) } else { 1 };
    match kind.dimension {
        Dimension::D1 => size = [size[0], layers, 1],
        Dimension::Cube => size = [size[0], size[0], 6 * layers],
        Dimension::D3 => size[2] = size[2].min(7),
        _ => size[2] = layers,
    }
    let samples = if kind.dimension == Dimension::Multisample {
        4
    } else {
        1
    };
    let level = |number: u32| {
        let shrunk = [0, 1, 2].map(|axis| {
            if axis == 0
                || (axis == 1 && kind.dimension != Dimension::D1)
                || kind.dimension == Dimension::D3
            {
                (size[axis] >> number).max(1)
            } else {
                size[axis]
            }
        });
        let mut image = Image::multisampled(format, shrunk, samples).unwrap();
        random.fill(image.bytes_mut());
        image
    };
    (0..6).map(level).collect()
}

fn sampler(random: &mut SmallRng) -> Sampler {
    use Comparison::*;
    use Filter::*;
    use Wrap::*;
    let wraps = [
        Repeat,
        Repeat,
        Repeat,
        ClampToEdge,
        ClampToEdge,
        ClampToEdge,
        MirroredRepeat,
        MirrorClampToEdge,
        ClampToBorder,
        Clamp,
    ];
    let comparison = pick(
        random,
        &[
            Never,
            Less,
            Equal,
            LessOrEqual,
            Greater,
            NotEqual,
            GreaterOrEqual,
            Always,
        ],
    );
    Sampler {
        min_filter: pick(random, &[Nearest, Linear]),
        mag_filter: pick(random, &[Nearest, Linear]),
        mip_filter: pick(random, &[None, Some(Nearest), Some(Linear)]),
        wrap: [(); 3].map(|()| pick(random, &wraps)),
        min_lod: pick(random, &[-1000.0, -1000.0, 0.7]),
        max_lod: pick(random, &[1000.0, 1000.0, 1.5]),
        lod_bias: pick(random, &[0.0, 0.0, -0.6, 20.0]),
        compare: random.random_bool(0.8).then_some(comparison),
        seamless: random.random(),
        anisotropy: pick(random, &[0, 0, 3, 16]),
        border: [(); 4].map(|()| random.random_range(-0.5..1.5f32).to_bits()),
    }
}

/// From lanes that lie close together inside the texture, to wild ones.
fn waves(random: &mut SmallRng, texture: Texture, roles: &[Role]) -> Vec<Wave> {
    let edges = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -1e-9,
        1e-42,
        2.0,
        1e9,
        -3e38,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    let scale = if texture.kind.dimension == Dimension::Rect {
        9.0
    } else {
        1.0
    };
    let mut waves = [0.02, 0.2, 3.0, 300.0].map(|spread: f32| {
        let centres: [f32; 16] = random.random();
        wave(roles.len(), 4, |word, _| match (roles[word], texture.op) {
            (Role::Handle, _) => pick(random, &[1, 1, 1, 2, 2, 0, 3, u32::MAX]),
            (Role::Offset, _) => (random.random_range(-spread..spread) * 2.0) as i32 as u32,
            (
                Role::Lod,
                TextureOp::Fetch | TextureOp::Size | TextureOp::ImageLoad | TextureOp::ImageStore,
            ) => random.random_range(0..5),
            (Role::Data, _) if random.random_bool(0.3) => random.random::<u32>() >> 2,
            (Role::Coordinate, TextureOp::Fetch | TextureOp::ImageLoad | TextureOp::ImageStore) => {
                random.random_range(-1..9) as u32
            }
            _ if spread > 1.0 && random.random_bool(0.2) => pick(random, &edges).to_bits(),
            (Role::Coordinate, _) => {
                ((centres[word] + random.random_range(-spread..spread)) * scale).to_bits()
            }
            (Role::Lod | Role::Reference, _) => random.random_range(-1.0..3.0f32).to_bits(),
            _ => random.random_range(-spread..spread).to_bits(),
        })
    });
    waves[1].active = random.random::<u64>() | random.random::<u64>();
    waves.to_vec()
}

#[test]
fn random_lookups() {
    for seed in 0..300 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let texture = instruction(random);
        let (body, roles) = program(
            texture,
            pick(random, &HANDLES),
            pick(
                random,
                &[None, Some(0), Some(0), Some(1), Some(2), Some(40)],
            )
            .filter(|_| texture.op == TextureOp::Fetch),
        );
        let engines = Engines::new(parse("fragment", &body), &Profile::default());
        // Once, there are more states than the JIT keeps variants for.
        for _ in 0..if seed == 0 { 100 } else { 8 } {
            let (others, other_sampler) = (levels(random, texture.kind), sampler(random));
            let level = |level: u32| others.get(level as usize).map(Image::view);
            let other = TextureUnit::new(texture.kind, level, &Default::default(), &other_sampler);
            let (levels, sampler) = (levels(random, texture.kind), sampler(random));
            let mut parameters = TextureParameters {
                max_level: pick(random, &[0, 2, 1000]),
                ..Default::default()
            };
            parameters.swizzle[random.random_range(..4usize)] = pick(
                random,
                &[Swizzle::Red, Swizzle::Alpha, Swizzle::Zero, Swizzle::One],
            );
            let unit = TextureUnit::new(
                texture.kind,
                |level| levels.get(level as usize).map(Image::view),
                &parameters,
                &sampler,
            );
            let handle = Buffer::from_words(&[pick(random, &[1, 1, 1, 1, 1, 1, 1, 2, 0, 3])]);
            let bindings = Bindings {
                uniform_buffers: &[handle.all()],
                textures: &[TextureUnit::default(), unit, other],
                ..Bindings::default()
            };
            let waves = waves(random, texture, &roles);
            let context = format!(
                "seed {seed}: {:?} {:?} {sampler:?}",
                levels[0].format(),
                levels[0].size()
            );
            engines.agree(&context, |engine| {
                let words = outputs(&run(engine, &waves, &bindings))
                    .into_iter()
                    .flatten();
                let is_float = [&levels, &others]
                    .iter()
                    .any(|own| own[0].format().base() == Base::Float);
                words
                    .map(|word| (!(is_float && f32::from_bits(word).is_nan())).then_some(word))
                    .collect()
            });
        }
    }
}

#[test]
fn random_loads_and_stores_of_images() {
    for seed in 0..100 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let kind = TextureKind {
            shadow: false,
            ..instruction(random).kind
        };
        let texture = Texture {
            op: pick(random, &[TextureOp::ImageLoad, TextureOp::ImageStore]),
            kind,
            offset: false,
        };
        let (body, roles) = program(texture, pick(random, &HANDLES), None);
        let engines = Engines::new(parse("fragment", &body), &Profile::default());
        for _ in 0..8 {
            let (original, mut waves) = (
                levels(random, kind).remove(0),
                waves(random, texture, &roles),
            );
            waves[2].helpers = random.random();
            waves[3].inputs[1].0 = std::array::from_fn(|lane| lane as u32);
            waves[3].inputs[2..]
                .iter_mut()
                .zip(&roles[2..])
                .filter(|(_, role)| **role == Role::Coordinate)
                .for_each(|(row, _)| row.0.fill(0));
            let is_float = original.format().base() == Base::Float;
            engines.agree(&format!("seed {seed}: {original:?}"), |engine| {
                let (image, handle) = (original.clone(), Buffer::from_words(&[1]));
                let bindings = Bindings {
                    uniform_buffers: &[handle.all()],
                    images: &[None, Some(image.view())],
                    ..Bindings::default()
                };
                let mut words = outputs(&run(engine, &waves, &bindings)).concat();
                let [width, height, depth] = image.size();
                for number in 0..width * height * depth {
                    words.extend(
                        image
                            .view()
                            .load(
                                [
                                    number % width,
                                    number / width % height,
                                    number / width / height,
                                ],
                                0,
                            )
                            .unwrap(),
                    );
                }
                words
                    .into_iter()
                    .map(|word| (!(is_float && f32::from_bits(word).is_nan())).then_some(word))
                    .collect()
            });
        }
    }
}
