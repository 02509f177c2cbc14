//! The texture unit, against values worked out from the GL specification.

use nir_core::Dimension::{self, Cube, D1, D2, D3, Rect};
use nir_core::{AtomicOp, Base, Texture, TextureKind, TextureOp};
use sim_runtime::*;

fn kind(dimension: Dimension) -> TextureKind {
    TextureKind {
        dimension,
        array: false,
        shadow: false,
        texel: Base::Float,
    }
}

/// One float for each texel.
fn image(size: [u32; 3], values: impl IntoIterator<Item = f32>) -> Image {
    let mut image = Image::new(Format::R32F, size).unwrap();
    for (word, value) in image.words_mut().iter_mut().zip(values) {
        *word = value.to_bits();
    }
    image
}

fn ramp(size: [u32; 3]) -> Image {
    image(size, (0..).map(|n| n as f32))
}

fn sampler(filter: Filter, wrap: Wrap) -> Sampler {
    Sampler {
        min_filter: filter,
        mag_filter: filter,
        mip_filter: None,
        wrap: [wrap; 3],
        ..Sampler::default()
    }
}

struct Bound<'a> {
    kind: TextureKind,
    unit: TextureUnit<'a>,
}

impl<'a> Bound<'a> {
    fn new(kind: TextureKind, levels: &'a [Image], sampler: Sampler) -> Self {
        Self::with(kind, levels, sampler, TextureParameters::default())
    }

    fn with(
        kind: TextureKind,
        levels: &'a [Image],
        sampler: Sampler,
        parameters: TextureParameters,
    ) -> Self {
        let level = |number| levels.get(number as usize).map(Image::view);
        Self {
            kind,
            unit: TextureUnit::new(kind, level, &parameters, &sampler),
        }
    }

    /// Lane 0's result, given the operands that follow the handle.
    fn run(&self, op: TextureOp, offset: bool, operands: &[Row], executing: u64) -> Texel {
        let bindings = Bindings {
            textures: std::slice::from_ref(&self.unit),
            ..Bindings::default()
        };
        let mut results = [Row::ZERO; 4];
        TextureInstruction::new(Texture {
            op,
            kind: self.kind,
            offset,
        })
        .execute(
            &[&[Row::ZERO], operands].concat(),
            &mut results,
            executing,
            0,
            &bindings,
        );
        results.map(|row| row.0[0])
    }

    fn words(&self, op: TextureOp, operands: &[u32]) -> Texel {
        let rows: Vec<Row> = operands.iter().map(|&word| Row([word; LANES])).collect();
        self.run(op, false, &rows, 1)
    }

    fn floats(&self, op: TextureOp, operands: &[f32]) -> [f32; 4] {
        let words: Vec<u32> = operands.iter().map(|value| value.to_bits()).collect();
        self.words(op, &words).map(f32::from_bits)
    }

    fn red(&self, operands: &[f32]) -> f32 {
        self.floats(TextureOp::SampleLod, operands)[0]
    }
}

#[test]
fn wraps() {
    let levels = [image([4, 1, 1], [1.0, 2.0, 3.0, 4.0])];
    let cases = [
        (Wrap::Repeat, [3.0, 1.0, 2.5]),
        (Wrap::MirroredRepeat, [2.0, 4.0, 1.0]),
        (Wrap::ClampToEdge, [1.0, 4.0, 1.0]),
        (Wrap::ClampToBorder, [9.0, 9.0, 5.0]),
        (Wrap::MirrorClampToEdge, [2.0, 4.0, 1.0]),
        (Wrap::Clamp, [5.0, 6.5, 5.0]),
    ];
    for (wrap, expected) in cases {
        let sampler = Sampler {
            border: [9f32.to_bits(); 4],
            ..sampler(Filter::Linear, wrap)
        };
        let bound = Bound::new(kind(D1), &levels, sampler);
        assert_eq!(
            [-0.375, 1.125, 0.0].map(|s| bound.red(&[s, 0.0])),
            expected,
            "{wrap:?}"
        );
        for wild in [f32::NAN, f32::INFINITY, -1e38] {
            assert!(
                (1.0..=9.0).contains(&bound.red(&[wild, wild])),
                "{wrap:?} at {wild}"
            );
        }
    }
}

#[test]
fn each_dimension_filters_its_own_axes() {
    let levels = [ramp([2, 2, 2])];
    let linear = sampler(Filter::Linear, Wrap::ClampToEdge);
    let array = |dimension| TextureKind {
        array: true,
        ..kind(dimension)
    };
    assert_eq!(
        Bound::new(kind(D3), &levels, linear).red(&[0.5, 0.375, 0.5, 0.0]),
        3.0
    );
    assert_eq!(
        Bound::new(array(D2), &levels, linear).red(&[0.5, 0.375, 0.6, 0.0]),
        5.0
    );
    assert_eq!(
        Bound::new(array(D1), &levels, linear).red(&[0.5, 7.0, 0.0]),
        2.5
    );
    assert_eq!(
        Bound::new(kind(Rect), &levels, linear).red(&[1.0, 1.5, 0.0]),
        2.5
    );
    let bound = Bound::new(kind(D2), &levels, linear);
    assert_eq!(
        bound.floats(TextureOp::Gather(0), &[0.5, 0.5]),
        [2.0, 3.0, 1.0, 0.0]
    );
    let offset = [0.25f32.to_bits(), 0.25f32.to_bits(), 0, 0, 1].map(|word| Row([word; LANES]));
    assert_eq!(
        bound.run(TextureOp::SampleLod, true, &offset, 1)[0],
        2f32.to_bits()
    );
}

fn numbered_levels() -> [Image; 4] {
    [0, 1, 2, 3].map(|level| image([8 >> level, 8 >> level, 1], [level as f32; 64]))
}

#[test]
fn the_level_follows_derivatives_bias_and_clamps() {
    let levels = numbered_levels();
    let bound = Bound::new(kind(D2), &levels, Sampler::default());
    assert_eq!(bound.red(&[0.5, 0.5, 1.25]), 1.25);
    assert_eq!(
        bound.floats(TextureOp::SampleGrad, &[0.5, 0.5, 0.25, 0.25, 0.0, 0.125])[0],
        1.5
    );
    let s = Row(std::array::from_fn(|lane| {
        (0.5 * (lane & 1) as f32).to_bits()
    }));
    let bias = Row([0.5f32.to_bits(); LANES]);
    assert_eq!(
        bound.run(TextureOp::SampleBias, false, &[s, Row::ZERO, bias], 15)[0],
        2.5f32.to_bits()
    );
    assert_eq!(
        bound.run(TextureOp::QueryLod, false, &[s, Row::ZERO], 15)[..2],
        [2f32.to_bits(); 2]
    );
    assert_eq!(
        bound.run(TextureOp::Sample, false, &[s, Row::ZERO], 13)[0],
        0,
        "a lane is idle"
    );

    let sampler = Sampler {
        mip_filter: Some(Filter::Nearest),
        lod_bias: 0.25,
        max_lod: 1.0,
        ..Sampler::default()
    };
    let parameters = TextureParameters {
        base_level: 1,
        ..TextureParameters::default()
    };
    let bound = Bound::with(kind(D2), &levels, sampler, parameters);
    assert_eq!(
        [0.25, 0.3, 9.0].map(|lod| bound.red(&[0.5, 0.5, lod])),
        [1.0, 2.0, 2.0]
    );
    assert_eq!(bound.words(TextureOp::Size, &[1])[..2], [2, 2]);
    assert_eq!(bound.words(TextureOp::Levels, &[])[0], 3);
    assert_eq!(bound.words(TextureOp::Fetch, &[1, 1, 1])[0], 2f32.to_bits());
    assert_eq!(bound.words(TextureOp::Fetch, &[2, 1, 1]), [0; 4]);
}

#[test]
fn an_incomplete_texture_is_opaque_black() {
    let levels = numbered_levels();
    let bound = Bound::new(kind(D2), &levels[1..3], Sampler::default());
    assert_eq!(
        bound.floats(TextureOp::SampleLod, &[0.5; 3]),
        [0.0, 0.0, 0.0, 1.0]
    );
    let parameters = TextureParameters {
        max_level: 1,
        ..TextureParameters::default()
    };
    assert_eq!(
        Bound::with(kind(D2), &levels[1..3], Sampler::default(), parameters).red(&[0.5; 3]),
        1.5
    );
}

#[test]
fn cube_faces_meet() {
    let levels = [ramp([2, 2, 6])];
    let separate = sampler(Filter::Linear, Wrap::ClampToEdge);
    let bound = Bound::new(kind(Cube), &levels, separate);
    assert_eq!(bound.red(&[2.0, 1.0, -1.0, 0.0]), 1.0);
    assert_eq!(bound.red(&[1.0, -2.0, -1.0, 0.0]), 15.0);
    assert_eq!(bound.red(&[1.0, 0.5, 1.0, 0.0]), 17.0);
    let bound = Bound::new(
        kind(Cube),
        &levels,
        Sampler {
            seamless: true,
            ..separate
        },
    );
    assert_eq!(bound.red(&[1.0, 0.5, 1.0, 0.0]), (17.0 + 0.0) / 2.0);
    assert_eq!(bound.red(&[1.0, 1.0, 1.0, 0.0]), (17.0 + 0.0 + 11.0) / 3.0);
}

#[test]
fn shadow_lookups_compare_before_they_filter() {
    let levels = [image([2, 1, 1], [0.25, 0.75])];
    let sampler = Sampler {
        compare: Some(Comparison::Less),
        ..sampler(Filter::Linear, Wrap::Repeat)
    };
    let swizzle = [Swizzle::Zero, Swizzle::Red, Swizzle::One, Swizzle::Red];
    let parameters = TextureParameters {
        swizzle,
        ..TextureParameters::default()
    };
    let bound = Bound::with(
        TextureKind {
            shadow: true,
            ..kind(D1)
        },
        &levels,
        sampler,
        parameters,
    );
    assert_eq!(
        bound.floats(TextureOp::SampleLod, &[0.375, 0.5, 0.0]),
        [0.0, 0.25, 1.0, 0.25]
    );
}

#[test]
fn helpers_leave_images_alone() {
    let image = Image::new(Format::R32UI, [2, 1, 1]).unwrap();
    let bindings = Bindings {
        images: &[Some(image.view())],
        ..Bindings::default()
    };
    let add = Texture {
        op: TextureOp::ImageAtomic(AtomicOp::Add),
        kind: kind(D1),
        offset: false,
    };
    let mut old = [Row::ZERO];
    let operands = [Row::ZERO, Row([1; LANES]), Row([5; LANES])];
    TextureInstruction::new(add).execute(&operands, &mut old, 0b1111, 0b0100, &bindings);
    assert_eq!(old[0].0[..4], [0, 5, 0, 10]);
    assert_eq!(image.view().load([1, 0, 0], 0), Some([15, 0, 0, 1]));
}
