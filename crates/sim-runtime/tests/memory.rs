//! Buffers and texel formats.

use nir_core::AtomicOp;
use sim_runtime::{Buffer, Channel, Encoding, Format, Image};

#[test]
fn shader_accesses_are_aligned_and_bounded() {
    let buffer = Buffer::from_words(&[0x4433_2211, 0x8877_6655, 9]);
    let range = buffer.range(0, 8);
    assert_eq!(range.load(3, 8), 0x44);
    assert_eq!(range.load(3, 16), 0x4433);
    assert_eq!(range.load(7, 32), 0x8877_6655);
    assert_eq!(range.load(4, 64), 0x8877_6655, "the high word is outside");
    assert_eq!(range.load(u32::MAX, 64), 0);
    range.store(1, 8, 0x1ff);
    range.store(4, 64, u64::MAX);
    assert_eq!(range.atomic(AtomicOp::Add, 4, 32, [3, 0]), 0xffff_ffff);
    assert_eq!(range.atomic(AtomicOp::Exchange, 8, 32, [3, 0]), 0);
    assert_eq!(
        [0, 1, 2].map(|index| buffer.all().word(index)),
        [0x4433_ff11, 2, 9]
    );
    assert_eq!(buffer.range(16, 4).size(), 0);
}

#[test]
fn bytes_move_at_every_alignment() {
    let bytes: Vec<u8> = (1..=11).collect();
    for offset in 0..5 {
        for len in 0..=bytes.len() {
            let mut buffer = Buffer::from_bytes(&[0xee; 17]);
            buffer.all().write(offset, &bytes[..len]);
            let mut expected = [0xee; 17];
            expected[offset..offset + len].copy_from_slice(&bytes[..len]);
            assert_eq!(buffer.bytes_mut(), expected);
            let mut back = vec![0; len];
            buffer.all().read(offset, &mut back);
            assert_eq!(back, bytes[..len]);
        }
    }
}

#[test]
fn an_impossible_image_is_an_error() {
    assert!(Image::new(Format::RGBA32F, [u32::MAX; 3]).is_err());
}

#[test]
fn every_code_of_every_narrow_channel_survives_decoding() {
    let mut channels: Vec<Channel> = Format::NAMED
        .iter()
        .flat_map(|(_, format)| format.channels)
        .collect();
    channels.retain(|channel| {
        (1..=24).contains(&channel.bits) && channel.encoding != Encoding::SharedExponent
    });
    for channel in channels {
        for code in (0..1u128 << channel.bits).step_by(1 + (1 << channel.bits) / 5000) {
            let value = channel.decode(code << channel.offset);
            let float = f32::from_bits(value);
            // NaNs, and -1 in a signed normalized channel, have several codes.
            if !(float.is_nan() && channel.encoding == Encoding::Float || float == -1.0) {
                assert_eq!(channel.encode(value), code << channel.offset, "{channel:?}");
            }
        }
    }
}

#[test]
fn known_texels_encode() {
    let cases = [
        (Format::RGBA8, [0.5, -1.0, 2.0, f32::NAN], 0x00ff_0080),
        (Format::RG8_SNORM, [-1.0, 0.5, 0.0, 0.0], 0x4081),
        (Format::SRGB8_ALPHA8, [0.5, 0.2140, 0.001, 0.5], 0x8003_7fbc),
        (Format::RGB565, [1.0, 0.0, 0.5, 0.0], 0xf810),
        (
            Format::RGBA16F,
            [1.0, -65520.0, 6e-8, 1.000_488_3],
            0x3c00_0001_fc00_3c00,
        ),
        (
            Format::R11F_G11F_B10F,
            [1.0, -3.0, 1e9, 0.0],
            0x3df << 22 | 0x3c0,
        ),
        (
            Format::RGB9_E5,
            [1.0, 0.5, 0.0, 0.0],
            16 << 27 | 128 << 9 | 256,
        ),
        (
            Format::DEPTH24_STENCIL8,
            [1.0, f32::from_bits(7), 0.0, 0.0],
            0xffff_ff07,
        ),
    ];
    for (format, texel, bits) in cases {
        assert_eq!(format.pack(texel.map(f32::to_bits)), bits, "{texel:?}");
    }
    assert_eq!(Format::RG8I.pack([-200i32 as u32, 200, 0, 0]), 0x7f80);
    assert_eq!(Format::RG8I.unpack(0x7f80), [-128i32 as u32, 127, 0, 1]);
    assert_eq!(
        Format::RGB9_E5.unpack(16 << 27 | 128 << 9 | 256),
        [1.0, 0.5, 0.0, 1.0].map(f32::to_bits)
    );
}

#[test]
fn threads_lose_no_carry_of_a_64_bit_atomic() {
    let buffer = Buffer::zeroed(8).unwrap();
    let add = || {
        (0..10_000).for_each(|_| {
            _ = buffer
                .all()
                .atomic(AtomicOp::Add, 0, 64, [u32::MAX.into(), 0])
        })
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(add)));
    assert_eq!(buffer.all().load(0, 64), 40_000 * u64::from(u32::MAX));
}
