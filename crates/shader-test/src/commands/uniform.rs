//! Commands that set uniforms, in the default block or in a buffer.

use driver::Diagnostic;
use gl_stack::{Object, UniformShape, Values, gl};
use zerocopy::IntoBytes;

use super::{Arguments, Form};
use crate::line::{Line, double, float, integer, long};
use crate::run::{Runner, Step, wrong};

pub(super) const FORMS: &[Form] = &[
    ("ubo array index %i", |r, a| {
        place(r, |place| place.element = a.int(0))
    }),
    ("block array index %i", |r, a| {
        place(r, |place| place.element = a.int(0))
    }),
    ("block binding %i", |r, a| {
        place(r, |place| place.binding = Some(a.int(0)))
    }),
    ("block offset %i", |r, a| {
        place(r, |place| place.offset = a.int(0))
    }),
    ("block matrix stride %i", |r, a| {
        place(r, |place| place.matrix_stride = a.int(0))
    }),
    ("block row major %i", |r, a| {
        place(r, |place| place.row_major = a.int(0) != 0)
    }),
    ("subuniform %e %2w", subroutine),
    ("active shader program %e", |r, a| {
        let types = [
            gl::VERTEX_SHADER,
            gl::TESS_CONTROL_SHADER,
            gl::TESS_EVALUATION_SHADER,
            gl::GEOMETRY_SHADER,
            gl::FRAGMENT_SHADER,
            gl::COMPUTE_SHADER,
        ];
        let stage = types.iter().position(|&ty| ty == a.uint(0));
        let program = r
            .pipeline
            .1
            .iter()
            .find(|entry| Some(entry.0 as usize) == stage);
        r.program = Ok(program
            .ok_or_else(|| wrong("this stage has no separate program"))?
            .1);
        Ok(())
    }),
];

/// Where in the uniform blocks a `uniform` command writes. With names, only `element` is needed.
#[derive(Clone, Copy, Default)]
pub(crate) struct BlockPlace {
    /// Of an array of blocks.
    element: i32,
    pub binding: Option<i32>,
    offset: i32,
    matrix_stride: i32,
    row_major: bool,
}

fn place(runner: &mut Runner, change: impl FnOnce(&mut BlockPlace)) -> Step {
    change(&mut runner.block_place);
    Ok(())
}

enum Numbers {
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    Ints(Vec<i32>),
    Uints(Vec<u32>),
    Longs(Vec<i64>),
    Ulongs(Vec<u64>),
}

/// `uniform TYPE NAME VALUES`, where a matrix is given by columns and the name may be a location.
pub(super) struct Uniform {
    name: String,
    shape: UniformShape,
    numbers: Numbers,
}

/// The first letter of a type's scalar, a capital for 64-bit integers, and its columns and rows.
fn parse_type(name: &str) -> Option<(char, u8, u8)> {
    if let Some((start, end)) = name.split_once("64") {
        let (scalar, columns, rows) =
            parse_type(&format!("{start}{}", end.trim_start_matches("_t")))?;
        return matches!(scalar, 'i' | 'u').then_some((scalar.to_ascii_uppercase(), columns, rows));
    }
    let (stem, sizes) = name.split_at(
        name.find(|c: char| c.is_ascii_digit())
            .unwrap_or(name.len()),
    );
    let size = |digit: &str| digit.parse().ok().filter(|size| (2..=4).contains(size));
    let scalar = if matches!(stem, "vec" | "mat") {
        'f'
    } else {
        stem.chars().next()?
    };
    match (stem, sizes.split_once('x').unwrap_or((sizes, sizes))) {
        ("float" | "double" | "int" | "uint", ("", "")) => Some((scalar, 1, 1)),
        ("vec" | "dvec" | "ivec" | "uvec", _) => Some((scalar, 1, size(sizes)?)),
        ("mat" | "dmat", (columns, rows)) => Some((scalar, size(columns)?, size(rows)?)),
        _ => None,
    }
}

/// Piglit lets a line end before a vector or matrix is full. The rest is then zero.
fn read_numbers<'a, T: Default + Clone>(
    line: &Line<'a>,
    count: usize,
    what: &str,
    read: impl Fn(&'a str) -> Option<T>,
) -> Result<Vec<T>, Diagnostic> {
    let places = 3..line.words.len().clamp(4, 3 + count);
    let mut numbers: Vec<T> = places
        .map(|at| line.read(at, what, &read))
        .collect::<Result<_, _>>()?;
    numbers.resize(count, T::default());
    Ok(numbers)
}

impl Uniform {
    pub fn parse(line: &Line) -> Result<Self, Diagnostic> {
        let (scalar, columns, rows) =
            line.read(1, "a type such as `float` or `mat3`", parse_type)?;
        let name = line.read(2, "a name", Some)?.to_owned();
        let count = usize::from(columns * rows);
        line.check_commas(3, count)?;
        // Piglit's files have surplus numbers and comments here, but a command would be lost.
        if let Some(index) = (3 + count..line.words.len()).find(|&index| {
            super::FORMS.contains_key(line.words[index]) || line.words[index] == "uniform"
        }) && !line.words[..index].iter().any(|word| word.starts_with('/'))
        {
            return Err(line.error(
                index,
                "this command would never run; it needs a line of its own",
            ));
        }
        let word = |word| integer(word).map(|number| number as u32);
        let numbers = match scalar {
            'f' => Numbers::Floats(read_numbers(line, count, "a number", float)?),
            'd' => Numbers::Doubles(read_numbers(line, count, "a number", double)?),
            'i' => Numbers::Ints(read_numbers(line, count, "an integer", |text| {
                word(text).map(u32::cast_signed)
            })?),
            'I' => Numbers::Longs(read_numbers(line, count, "an integer", |text| {
                long(text).map(u64::cast_signed)
            })?),
            'U' => Numbers::Ulongs(read_numbers(line, count, "an integer", long)?),
            _ => Numbers::Uints(read_numbers(line, count, "an integer", word)?),
        };
        Ok(Self {
            name,
            shape: UniformShape {
                columns,
                rows,
                transpose: false,
            },
            numbers,
        })
    }

    fn values(&self) -> (Values<'_>, &[u8]) {
        match &self.numbers {
            Numbers::Floats(numbers) => (Values::Floats(numbers), numbers.as_bytes()),
            Numbers::Doubles(numbers) => (Values::Doubles(numbers), numbers.as_bytes()),
            Numbers::Ints(numbers) => (Values::Ints(numbers), numbers.as_bytes()),
            Numbers::Uints(numbers) => (Values::Uints(numbers), numbers.as_bytes()),
            Numbers::Longs(numbers) => (Values::Longs(numbers), numbers.as_bytes()),
            Numbers::Ulongs(numbers) => (Values::Ulongs(numbers), numbers.as_bytes()),
        }
    }

    pub fn set(&self, runner: &mut Runner) -> Step {
        let program = runner.program()?;
        let location = match self.name.parse() {
            Ok(location) => Some(location),
            Err(_) => runner
                .gl
                .resource_location(program, gl::UNIFORM, &self.name)?,
        };
        match location {
            Some(location) => Ok(runner.gl.set_uniform(
                Some(program),
                location as i32,
                self.shape,
                self.values().0,
            )?),
            None => self.set_in_block(runner, program),
        }
    }

    /// The index of its block, and its place there.
    fn find_in_block(&self, runner: &Runner, program: u32) -> Step<Option<(i32, BlockPlace)>> {
        let given = runner.block_place;
        if let Some(binding) = given.binding.filter(|_| runner.test.requirements.spirv) {
            let blocks = runner.gl.resources(program, gl::UNIFORM_BLOCK)?;
            let index = blocks
                .iter()
                .position(|block| block.property(gl::BUFFER_BINDING) == Ok(vec![binding]));
            return Ok(index.map(|index| (index as i32, given)));
        }
        let code = runner.gl.program_code(program)?;
        let resources = &code.interface().resources;
        Ok(resources
            .find_uniform(&self.name)
            .and_then(|(index, element)| {
                let member = &resources.uniforms[index];
                let mut place = BlockPlace {
                    offset: (member.offset + element * member.array_stride) as i32,
                    ..given
                };
                if let nir_core::Type::Matrix(matrix) = member.ty {
                    (place.matrix_stride, place.row_major) =
                        (matrix.stride? as i32, matrix.row_major);
                }
                Some((member.block? as i32, place))
            }))
    }

    fn set_in_block(&self, runner: &mut Runner, program: u32) -> Step {
        let found = self.find_in_block(runner, program)?;
        let (block, place) = found
            .ok_or_else(|| wrong(format!("the program has no active uniform `{}`", self.name)))?;
        let buffer = runner
            .block_buffers
            .get(block.wrapping_add(place.element) as usize);
        let buffer =
            Object::Named(*buffer.ok_or_else(|| wrong("the array of blocks has no such element"))?);
        let (bytes, rows) = (self.values().1, isize::from(self.shape.rows));
        let size = bytes.len() / usize::from(self.shape.columns * self.shape.rows);
        for (index, scalar) in (0..).zip(bytes.chunks(size)) {
            let by_rows = place.row_major && self.shape.columns > 1;
            let (vector, component) = if by_rows {
                (index % rows, index / rows)
            } else {
                (index / rows, index % rows)
            };
            let offset = place.offset as isize
                + vector * place.matrix_stride as isize
                + component * size as isize;
            runner
                .gl
                .buffer_sub_data(buffer, offset, size as isize, &scalar.to_vec())?;
        }
        Ok(())
    }
}

impl Runner<'_> {
    /// Gives each uniform block a buffer of its own, and in GLSL a binding of its own.
    pub(crate) fn make_block_buffers(&mut self) -> Step {
        let Ok(program @ 1..) = self.program else {
            return Ok(());
        };
        let code = self.gl.program_code(program)?;
        for (index, block) in (0..).zip(&code.interface().resources.uniform_blocks) {
            let binding = if self.test.requirements.spirv {
                block.binding
            } else {
                index
            };
            self.gl
                .set_block_binding(program, gl::UNIFORM_BLOCK, index, binding)?;
            let buffer = self.make_buffer(gl::UNIFORM_BUFFER, binding, block.size as isize)?;
            self.block_buffers.push(buffer);
        }
        Ok(())
    }
}

fn subroutine(runner: &mut Runner, arguments: &Arguments) -> Step {
    let (program, stage, names) = (runner.program()?, arguments.uint(0), &arguments.words);
    let [functions, uniforms] = gl_stack::Resource::subroutine_interfaces(stage)?;
    let missing = |name| wrong(format!("the stage has no `{name}`"));
    let location = runner
        .gl
        .resource_location(program, uniforms, &names[0])?
        .ok_or_else(|| missing(&names[0]))?;
    let mut chosen = runner.gl.subroutines(stage)?;
    chosen[location as usize] = runner
        .gl
        .resource_index(program, functions, &names[1])?
        .ok_or_else(|| missing(&names[1]))?;
    Ok(runner.gl.set_subroutines(stage, &chosen)?)
}
