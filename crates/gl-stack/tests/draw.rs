//! Which pixels a draw covers, and with what values. Expected pictures come from geometry.

use std::sync::Arc;

use driver::{Compiler, GlslOptions, LinkOptions, Options, Source, Stage};
use gl_stack::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const VERTEX: &str = "#version 330
layout(location = 0) in vec4 position;
out vec4 clip;
noperspective out vec2 linear;
flat out int vertex;
void main() {
    gl_Position = clip = position;
    linear = position.xy / position.w;
    vertex = gl_VertexID;
    gl_ClipDistance[0] = position.x + position.y + 0.01 * position.w;
}";

/// A square window of floats, to which each fragment adds its colour.
struct Canvas {
    context: Context,
    size: i32,
}

impl Canvas {
    fn new(size: i32, jobs: usize, color: &str) -> Self {
        let mut options = Options::default();
        options.jobs = jobs;
        let compiler = Compiler::new(options);
        let fragment = format!(
            "#version 330
            in vec4 clip; noperspective in vec2 linear; flat in int vertex; out vec4 color;
            void main() {{ color = vec4({color}); }}"
        );
        let objects =
            [(Stage::Vertex, VERTEX), (Stage::Fragment, &fragment)].map(|(stage, text)| {
                compiler
                    .compile(stage, &Source::new("shader", text), &GlslOptions::default())
                    .unwrap()
            });
        let code = compiler
            .link(&objects.each_ref(), &LinkOptions::default())
            .unwrap();
        let mut context = Context::new(&gl_stack::Device::new(compiler), Api::Compatibility);
        let window = Surface::new(context.device(), [size; 2], gl::RGBA32F, None).unwrap();
        context.set_surfaces(Some(&window), Some(&window));
        let program = context.import_program(Arc::new(code), &[]).unwrap();
        context.use_program(program).unwrap();
        context.enable(gl::BLEND, None, true).unwrap();
        context
            .blend_func(None, [gl::ONE; 2], [gl::ONE; 2])
            .unwrap();
        let buffer = context.generate(Kind::Buffer);
        context.bind_buffer(gl::ARRAY_BUFFER, buffer).unwrap();
        let (slot, format) = (
            VertexArraySlot::Generic(0),
            AttributeFormat {
                size: 4,
                ty: gl::FLOAT,
                class: AttributeClass::Float,
            },
        );
        context
            .attribute_pointer(slot, format, 0, Offset(0))
            .unwrap();
        context.enable_array(Object::Bound(0), slot, true).unwrap();
        Self { context, size }
    }

    /// Clears, draws, and gives each pixel with its centre in normalized device coordinates.
    fn draw(&mut self, mode: u32, positions: &[[f32; 4]]) -> Vec<([f32; 2], [f32; 4])> {
        let (context, size) = (&mut self.context, self.size);
        let bytes = size_of_val(positions) as isize;
        context
            .buffer_data(
                Object::Bound(gl::ARRAY_BUFFER),
                bytes,
                &positions.to_vec(),
                gl::STATIC_DRAW,
            )
            .unwrap();
        context.clear(gl::COLOR_BUFFER_BIT).unwrap();
        context
            .draw(&Draw::arrays(mode, 0, positions.len() as i32))
            .unwrap();
        let mut colors = vec![[0f32; 4]; (size * size) as usize];
        context
            .read_pixels([0, 0, size, size], (gl::RGBA, gl::FLOAT), &mut colors)
            .unwrap();
        let centre = |index: i32| {
            [index % size, index / size].map(|at| (2 * at + 1) as f32 / size as f32 - 1.0)
        };
        (0..).map(centre).zip(colors).collect()
    }

    /// Draws positions that are given in pixels, and shows red as digits, the top row first.
    fn picture(&mut self, mode: u32, points: &[[f32; 2]]) -> Vec<String> {
        let device = |at: f32| 2.0 * at / self.size as f32 - 1.0;
        let positions: Vec<_> = points
            .iter()
            .map(|&[x, y]| [device(x), device(y), 0.0, 1.0])
            .collect();
        let pixels = self.draw(mode, &positions);
        let row =
            |row: &[(_, [f32; 4])]| row.iter().map(|(_, color)| color[0].to_string()).collect();
        pixels.chunks(self.size as usize).rev().map(row).collect()
    }
}

#[test]
fn triangles_that_share_edges_cover_each_pixel_once() {
    let (mut canvas, mut random) = (Canvas::new(32, 1, "1"), SmallRng::seed_from_u64(1));
    for round in 0..200 {
        // A hub on a pixel's centre or corner puts many centres exactly on edges.
        let mut hub = || random.random_range(-31..32) as f32 / 32.0;
        let mut fan = vec![[hub(), hub(), 0.0, 1.0]];
        // The far rims leave the guard band, and are clipped.
        let reach = [1.0, 3.0, 1e4][round % 3];
        let rim = [
            [-1, -1],
            [0, -1],
            [1, -1],
            [1, 0],
            [1, 1],
            [0, 1],
            [-1, 1],
            [-1, 0],
            [-1, -1],
        ];
        fan.extend(rim.map(|[x, y]| [x as f32 * reach, y as f32 * reach, 0.0, 1.0]));
        if round % 2 == 1 {
            fan[1..].reverse();
        }
        let pixels = canvas.draw(gl::TRIANGLE_FAN, &fan);
        assert_eq!(
            pixels.iter().find(|(_, color)| color[0] != 1.0),
            None,
            "{fan:?}"
        );
    }
}

#[test]
fn a_centre_on_an_edge_belongs_to_the_left_and_the_bottom() {
    let square = [[0.5, 0.5], [2.5, 0.5], [2.5, 2.5], [0.5, 2.5]];
    assert_eq!(
        Canvas::new(4, 1, "1").picture(gl::QUADS, &square),
        ["0000", "0000", "1100", "1100"]
    );
}

#[test]
fn varyings_are_perspective_correct_through_clipping() {
    let mut canvas = Canvas::new(64, 1, "clip.xy / clip.w, clip.w * gl_FragCoord.w, 1");
    // A floor at y = -1, between the planes w = 2 and w = 8, that starts behind the eye.
    let corner = |x: f32, w: f32| [x, -1.0, (10.0 * w - 32.0) / 6.0, w];
    let floor = [
        corner(-20.0, -5.0),
        corner(20.0, -5.0),
        corner(-20.0, 15.0),
        corner(20.0, 15.0),
    ];
    for ([x, y], color) in canvas.draw(gl::TRIANGLE_STRIP, &floor) {
        let expected = if (-0.5..-0.125).contains(&y) {
            [x, y, 1.0, 1.0]
        } else {
            [0.0; 4]
        };
        let is_near = |channel: usize| (color[channel] - expected[channel]).abs() < 1e-3;
        assert!((0..4).all(is_near), "{color:?} at {x}, {y}");
    }
}

#[test]
fn noperspective_varyings_are_linear_in_the_window() {
    let triangle = [
        [-1.0, -1.0, 0.0, 1.0],
        [12.0, -4.0, 0.0, 4.0],
        [-2.0, 6.0, 0.0, 2.0],
    ];
    for ([x, y], color) in Canvas::new(16, 1, "linear, 0, 0").draw(gl::TRIANGLES, &triangle) {
        assert!(
            (color[0] - x).abs() < 1e-5 && (color[1] - y).abs() < 1e-5,
            "{color:?} at {x}, {y}"
        );
    }
}

#[test]
fn a_clip_distance_cuts_where_it_is_negative() {
    let mut canvas = Canvas::new(16, 1, "1");
    canvas
        .context
        .enable(gl::CLIP_DISTANCE0, None, true)
        .unwrap();
    let triangle = [
        [-1.0, -1.0, 0.0, 1.0],
        [6.0, -2.0, 0.0, 2.0],
        [-1.0, 3.0, 0.0, 1.0],
    ];
    for ([x, y], color) in canvas.draw(gl::TRIANGLES, &triangle) {
        assert_eq!(color[0], f32::from(x + y >= 0.0), "at {x}, {y}");
    }
}

#[test]
fn culling_goes_by_the_winding() {
    let mut canvas = Canvas::new(2, 1, "gl_FrontFacing ? 1 : 2");
    let both = [
        [0.0, 0.0],
        [2.0, 0.0],
        [0.0, 1.0],
        [0.0, 1.0],
        [0.0, 2.0],
        [2.0, 1.0],
    ];
    assert_eq!(canvas.picture(gl::TRIANGLES, &both), ["20", "10"]);
    canvas.context.enable(gl::CULL_FACE, None, true).unwrap();
    assert_eq!(canvas.picture(gl::TRIANGLES, &both), ["00", "10"]);
    canvas.context.front_face(gl::CW).unwrap();
    assert_eq!(canvas.picture(gl::TRIANGLES, &both), ["10", "00"]);
}

#[test]
fn points_are_squares_with_coordinates_from_the_top_left() {
    let mut canvas = Canvas::new(4, 1, "1 + dot(floor(2 * gl_PointCoord), vec2(1, 2))");
    canvas.context.point_size(2.0).unwrap();
    // A point whose centre is outside is dropped whole.
    let points = [[1.0, 3.0], [3.9, 1.0], [-0.1, 1.0]];
    assert_eq!(
        canvas.picture(gl::POINTS, &points),
        ["1200", "3400", "0001", "0003"]
    );
}

#[test]
fn a_line_leaves_out_its_last_pixel() {
    let mut canvas = Canvas::new(4, 1, "1 + vertex");
    let corners = [[0.5, 0.5], [3.5, 0.5], [3.5, 3.5]];
    assert_eq!(
        canvas.picture(gl::LINE_LOOP, &corners),
        ["0001", "0013", "0103", "2223"]
    );
    canvas.context.line_width(3.0).unwrap();
    assert_eq!(
        canvas.picture(gl::LINES, &[[-9.0, 1.5], [2.5, 1.5]]),
        ["0000", "2200", "2200", "2200"]
    );
}

#[test]
fn a_position_that_is_no_number_spoils_no_other_triangle() {
    let mut canvas = Canvas::new(8, 1, "vertex > 2");
    for odd in [f32::NAN, f32::INFINITY, -f32::INFINITY, f32::MAX, 0.0] {
        for axis in 0..4 {
            let mut positions = [
                [-1.0, -1.0, 0.0, 1.0],
                [3.0, -1.0, 0.0, 1.0],
                [-1.0, 3.0, 0.0, 1.0],
            ]
            .repeat(2);
            positions[0][axis] = odd;
            let pixels = canvas.draw(gl::TRIANGLES, &positions);
            assert!(
                pixels.iter().all(|(_, color)| color[0] == 1.0),
                "{positions:?}"
            );
        }
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let mut random = SmallRng::seed_from_u64(2);
    let mut position =
        || [-2.0..2.0, -2.0..2.0, -1.5..1.5, 0.5..2.0].map(|range| random.random_range(range));
    let positions: Vec<_> = (0..600).map(|_| position()).collect();
    // Float sums depend on their order.
    let [one, others @ ..] = [1, 2, 7].map(|jobs| {
        let pixels =
            Canvas::new(200, jobs, "sin(clip * 9.0) + dFdy(clip)").draw(gl::TRIANGLES, &positions);
        pixels
            .into_iter()
            .map(|(_, color)| color.map(f32::to_bits))
            .collect::<Vec<_>>()
    });
    assert!(one.iter().filter(|color| color[0] != 0).count() > 30_000);
    assert!(others.iter().all(|other| *other == one));
}

/// What the depth test, the stencil test and blending leave in one pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Sample {
    red: f32,
    depth: f32,
    stencil: u8,
}

impl Sample {
    /// The stencil test passes if the two low bits are not 2, and the reference is 254.
    fn draw(&mut self, red: f32, depth: f32, function: u32, operations: [u32; 3]) {
        let order = u32::from(depth >= self.depth) + u32::from(depth > self.depth);
        let outcome = match self.stencil & 3 {
            2 => 0,
            _ => 1 + ((function - gl::NEVER) >> order & 1) as usize,
        };
        self.stencil = match operations[outcome] {
            gl::REPLACE => 254,
            gl::INCR => self.stencil.saturating_add(1),
            gl::DECR => self.stencil.saturating_sub(1),
            gl::INVERT => !self.stencil,
            gl::INCR_WRAP => self.stencil.wrapping_add(1),
            gl::DECR_WRAP => self.stencil.wrapping_sub(1),
            _ => self.stencil,
        };
        if outcome == 2 {
            (self.red, self.depth) = (red + 0.5 * self.red, depth);
        }
    }
}

#[test]
fn overlapping_rectangles_are_tested_and_blended_in_order() {
    const SIZE: i32 = 37;
    let mut random = SmallRng::seed_from_u64(3);
    let early = Canvas::new(SIZE, 1, "vertex, 0, 0, 0.5");
    let late = Canvas::new(
        SIZE,
        1,
        "vertex, 0, 0, 0.5); gl_FragDepth = (gl_FragCoord.z",
    );
    let mut canvases = [early, late];
    for round in 0..96 {
        let format = [gl::DEPTH24_STENCIL8, gl::DEPTH32F_STENCIL8][round / 2 % 2];
        let (canvas, function) = (&mut canvases[round % 2], gl::NEVER + round as u32 / 4 % 8);
        let all = [
            gl::KEEP,
            gl::REPLACE,
            gl::INCR,
            gl::DECR,
            gl::INVERT,
            gl::INCR_WRAP,
            gl::DECR_WRAP,
        ];
        let has_stencil = round >= 32;
        let operations =
            [(); 3].map(|()| all[random.random_range(..all.len()) * usize::from(has_stencil)]);
        let context = &mut canvas.context;
        let window = Surface::new(context.device(), [SIZE; 2], gl::RGBA32F, Some(format)).unwrap();
        context.set_surfaces(Some(&window), Some(&window));
        context
            .blend_func(None, [gl::ONE; 2], [gl::SRC_ALPHA; 2])
            .unwrap();
        context.enable(gl::DEPTH_TEST, None, true).unwrap();
        context.enable(gl::STENCIL_TEST, None, has_stencil).unwrap();
        context.depth_func(function).unwrap();
        context
            .stencil_func(gl::FRONT_AND_BACK, gl::NOTEQUAL, 254, 3)
            .unwrap();
        context.stencil_op(gl::FRONT_AND_BACK, operations).unwrap();
        context.clear_depth(0.5);
        context
            .clear(gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT)
            .unwrap();

        let mut expected = vec![
            Sample {
                red: 0.0,
                depth: 0.5,
                stencil: 0
            };
            (SIZE * SIZE) as usize
        ];
        let mut positions = Vec::new();
        for _ in 0..60 {
            let longest = if random.random_bool(0.2) { SIZE } else { 6 };
            let [(left, right), (bottom, top)] = [(); 2].map(|()| {
                let low = random.random_range(0..SIZE);
                (low, SIZE.min(low + random.random_range(1..=longest)))
            });
            let (depth, device) = (random.random_range(1..8) as f32 / 8.0, |at| {
                (2 * at) as f32 / SIZE as f32 - 1.0
            });
            let corners = [[left, bottom], [right, bottom], [right, top], [left, top]];
            positions.extend(corners.map(|[x, y]| [device(x), device(y), 2.0 * depth - 1.0, 1.0]));
            for pixel in (bottom..top).flat_map(|y| y * SIZE + left..y * SIZE + right) {
                expected[pixel as usize].draw(
                    positions.len() as f32 - 1.0,
                    depth,
                    function,
                    operations,
                );
            }
        }
        let (pixels, mut stencils) = (
            canvas.draw(gl::QUADS, &positions),
            vec![0u32; expected.len()],
        );
        canvas
            .context
            .read_pixels(
                [0, 0, SIZE, SIZE],
                (gl::STENCIL_INDEX, gl::UNSIGNED_INT),
                &mut stencils,
            )
            .unwrap();
        for (((centre, color), stencil), sample) in pixels.into_iter().zip(stencils).zip(expected) {
            assert_eq!(
                (color[0], stencil),
                (sample.red, sample.stencil.into()),
                "round {round} at {centre:?}"
            );
        }
    }
}

#[test]
fn blending_into_bytes_gives_the_nearest_byte() {
    let mut random = SmallRng::seed_from_u64(4);
    let mut canvas = Canvas::new(9, 1, "clip.x + 0.5, clip.y + 0.5, 0.3, clip.x + clip.y");
    let screen = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|[x, y]| [x, y, 0.0, 1.0]);
    let window = Surface::new(canvas.context.device(), [9; 2], gl::RGBA8, None).unwrap();
    canvas.context.set_surfaces(Some(&window), Some(&window));
    let constant = [0.9, 0.1, 0.5, 0.7];
    canvas.context.blend_color(constant);
    for _ in 0..200 {
        let stored = [(); 4].map(|()| f32::from(random.random::<u8>()) / 255.0);
        let factors = |source: [f32; 4], channel: usize| {
            [
                (gl::ZERO, 0.0),
                (gl::ONE, 1.0),
                (gl::SRC_ALPHA, source[3]),
                (gl::ONE_MINUS_SRC_ALPHA, 1.0 - source[3]),
                (gl::ONE_MINUS_CONSTANT_COLOR, 1.0 - constant[channel]),
                (gl::DST_COLOR, stored[channel]),
            ]
        };
        let equations = [
            (gl::FUNC_ADD, 1.0, 1.0),
            (gl::FUNC_SUBTRACT, 1.0, -1.0),
            (gl::FUNC_REVERSE_SUBTRACT, -1.0, 1.0),
        ];
        // Each is chosen for the colour and for alpha.
        let [new, old, equation] = [6, 6, 3].map(|n| [(); 2].map(|()| random.random_range(0..n)));
        let name = |index: usize| factors([0.0; 4], 0)[index].0;
        let context = &mut canvas.context;
        context.clear_color(stored);
        context
            .blend_func(None, new.map(name), old.map(name))
            .unwrap();
        context
            .blend_equation(None, equation.map(|index| equations[index].0))
            .unwrap();
        for ([x, y], color) in canvas.draw(gl::TRIANGLES, &screen) {
            let source = [x + 0.5, y + 0.5, 0.3, x + y].map(|value| value.clamp(0.0, 1.0));
            for (channel, got) in color.into_iter().enumerate() {
                let (part, factors) = (channel / 3, factors(source, channel));
                let (_, new_sign, old_sign) = equations[equation[part]];
                let sum = new_sign * source[channel] * factors[new[part]].1
                    + old_sign * stored[channel] * factors[old[part]].1;
                let error = (got - sum.clamp(0.0, 1.0)).abs() * 255.0;
                assert!(
                    error < 0.501,
                    "{got} for {sum}: {new:?} {old:?} {equation:?}"
                );
            }
        }
    }
}
