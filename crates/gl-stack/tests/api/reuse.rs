//! A draw reuses what earlier ones have translated, and must still see every change.

use gl_stack::Object::Bound;
use gl_stack::{Draw, Values};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::*;

const BYTES: (u32, u32) = (RGBA, UNSIGNED_BYTE);
const TEXTURE: Object = Bound(TEXTURE_2D);

const VERTEX: &str = "out vec2 at;
    void main() { at = vec2(gl_VertexID & 1, gl_VertexID & 2) * vec2(4, 2) - 1.; gl_ClipVertex = gl_Position = vec4(at, 0, 1); }";

/// The names of what [`change`] works on.
struct Objects {
    programs: [u32; 2],
    /// Two that are sampled, and one that is drawn to.
    textures: [u32; 3],
    sampler: u32,
}

fn define(c: &mut Context, (level, size): (i32, i32), format: u32, seed: u8) -> Result {
    let texels: Vec<u8> = (0..64u8).map(|at| at.wrapping_mul(37) ^ seed).collect();
    c.tex_image(TEXTURE_2D, level, format, &[size; 2], BYTES, &texels)
}

fn start() -> Result<(Context, Objects)> {
    let mut c = context(Api::Compatibility);
    let programs = ["texture(map, at * .6)", "textureLod(map, at, 1.).bgra"].map(|color| {
        let text =
            format!("uniform sampler2D map; in vec2 at; void main() {{ gl_FragColor = {color}; }}");
        program(&mut c, &[(VERTEX_SHADER, VERTEX), (FRAGMENT_SHADER, &text)]).unwrap()
    });
    let textures = [(); 3].map(|()| c.create(Kind::Texture));
    for (seed, name) in (0..).zip(textures).skip(1).chain([(0, textures[0])]) {
        c.bind_texture(TEXTURE_2D, name)?;
        define(&mut c, (0, 4), RGBA8, 90 * seed)?;
        c.generate_mipmap(TEXTURE)?;
    }
    let (framebuffer, sampler) = (c.create(Kind::Framebuffer), c.create(Kind::Sampler));
    c.set_sampler_parameter(
        sampler,
        TEXTURE_WRAP_S,
        Values::Ints(&[CLAMP_TO_EDGE as i32]),
    )?;
    c.bind_framebuffer(FRAMEBUFFER, framebuffer)?;
    c.framebuffer_layers(Bound(FRAMEBUFFER), COLOR_ATTACHMENT0, textures[2], 0)?;
    c.enable(CLIP_PLANE0, None, true)?;
    c.scissor([0, 1, 4, 3])?;
    Ok((
        c,
        Objects {
            programs,
            textures,
            sampler,
        },
    ))
}

const KINDS: u32 = 14;

fn change(c: &mut Context, objects: &Objects, (kind, choice): (u32, u8)) -> Result {
    let (first, [.., target]) = (choice % 2 == 0, objects.textures);
    let pick = |values: [u32; 2]| values[usize::from(first)];
    let filter = [pick([NEAREST, LINEAR_MIPMAP_LINEAR]) as i32];
    match kind {
        0 => c.use_program(pick(objects.programs)),
        1 => c.bind_texture(TEXTURE_2D, objects.textures[usize::from(first)]),
        2 => c.set_tex_parameter(TEXTURE, TEXTURE_MIN_FILTER, Values::Ints(&filter)),
        3 => c.bind_sampler(0, pick([0, objects.sampler])),
        4 => c.set_sampler_parameter(objects.sampler, TEXTURE_MIN_FILTER, Values::Ints(&filter)),
        5 => define(c, (1, 2), RGBA8, choice),
        6 => c.tex_sub_image(TEXTURE, 1, &[0; 2], &[2; 2], BYTES, &vec![choice; 16]),
        7 => c.generate_mipmap(TEXTURE),
        8 => c.enable(SCISSOR_TEST, None, first),
        9 => c.viewport([0, 0, 4, 3 + i32::from(first)]),
        10 => c.clip_plane(CLIP_PLANE0, [f64::from(first), 0.0, 0.0, 0.1]),
        11 => c.framebuffer_layers(Bound(FRAMEBUFFER), COLOR_ATTACHMENT0, target, first.into()),
        12 => {
            let bound = numbers(c, TEXTURE_BINDING_2D)[0] as u32;
            c.bind_texture(TEXTURE_2D, target)?;
            define(c, (0, 4), pick([RGBA8, RG8]), choice)?;
            c.bind_texture(TEXTURE_2D, bound)
        }
        _ => c.set_tex_parameter(
            TEXTURE,
            TEXTURE_SWIZZLE_R,
            Values::Ints(&[pick([RED, ONE]) as i32]),
        ),
    }
}

/// It changes no state, which would hide a stale translation.
fn picture(c: &mut Context, objects: &Objects) -> Result<Vec<u8>> {
    let mut pixels = vec![0; 64];
    for level in [0, 1] {
        c.clear_tex_image(objects.textures[2], level, None, BYTES, &vec![9u8; 4])?;
    }
    c.draw(&Draw::arrays(TRIANGLES, 0, 3))?;
    c.read_pixels([0, 0, 4, 4], BYTES, &mut pixels)
        .map(|()| pixels)
}

#[test]
fn a_later_draw_gives_what_the_first_draw_of_a_context_would() -> Result {
    let mut random = SmallRng::seed_from_u64(1);
    let (mut used, objects) = start()?;
    let (mut changes, mut kinds_seen, mut before) = (Vec::new(), 0, picture(&mut used, &objects)?);
    for _ in 0..150 {
        changes.push((random.random_range(0..KINDS), random.random()));
        let latest = changes[changes.len() - 1];
        change(&mut used, &objects, latest)?;
        let (mut fresh, own) = start()?;
        (changes.iter()).try_for_each(|&step| change(&mut fresh, &own, step))?;
        let now = picture(&mut used, &objects)?;
        assert_eq!(now, picture(&mut fresh, &own)?, "after {changes:?}");
        kinds_seen |= u32::from(now != before) << latest.0;
        before = now;
    }
    assert_eq!(
        kinds_seen,
        (1 << KINDS) - 1,
        "some kind of change has never shown"
    );
    Ok(())
}
