//! The `[vertex data]` section: a row of column headers, and then a row for each vertex.

use driver::{Diagnostic, Source};
use gl_stack::{AttributeClass, AttributeFormat, Context, Object, Offset, VertexArraySlot, gl};

use crate::line::{double, float, integer, lines};
use crate::run::{Step, wrong};

/// Each type's name, its enumerant and its bytes.
const TYPES: [(&str, u32, usize); 9] = [
    ("byte", gl::BYTE, 1),
    ("ubyte", gl::UNSIGNED_BYTE, 1),
    ("short", gl::SHORT, 2),
    ("ushort", gl::UNSIGNED_SHORT, 2),
    ("int", gl::INT, 4),
    ("uint", gl::UNSIGNED_INT, 4),
    ("half", gl::HALF_FLOAT, 2),
    ("float", gl::FLOAT, 4),
    ("double", gl::DOUBLE, 8),
];

const A_COLUMN: &str = "a column such as `position/float/vec3`";

pub(crate) struct Column {
    /// With its subscript, if it is an element of an array. It may also be a location.
    name: String,
    matrix_column: u32,
    format: AttributeFormat,
    scalar_bytes: usize,
    data: Vec<u8>,
}

pub(crate) struct VertexData {
    /// Where its headers start in the file.
    pub offset: usize,
    pub rows: usize,
    columns: Vec<Column>,
}

impl Column {
    /// From `name/type/GLSL type or count[/column]`.
    fn parse(header: &str) -> Option<Self> {
        let mut parts = header.split('/');
        let (name, ty, glsl) = (parts.next()?, parts.next()?, parts.next()?);
        let &(_, ty, scalar_bytes) = TYPES.iter().find(|known| known.0 == ty)?;
        let class = match glsl.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x') {
            "float" | "vec" | "mat" => AttributeClass::Float,
            "int" | "uint" | "ivec" | "uvec" => AttributeClass::Integer,
            "double" | "dvec" | "dmat" => AttributeClass::Double,
            "" if ty == gl::DOUBLE => AttributeClass::Double,
            "" if matches!(ty, gl::FLOAT | gl::HALF_FLOAT) => AttributeClass::Float,
            "" => AttributeClass::Integer,
            _ => return None,
        };
        let size = Some(glsl.chars().last()?.to_digit(10).unwrap_or(1) as i32)
            .filter(|size| (1..=4).contains(size))?;
        let matrix_column = parts.next().map_or(Some(0), |column| {
            column.parse().ok().filter(|&column| column < 4)
        })?;
        Some(Self {
            name: name.to_owned(),
            matrix_column,
            format: AttributeFormat { size, ty, class },
            scalar_bytes,
            data: Vec::new(),
        })
    }

    fn slot(&self, context: &Context, program: u32) -> Step<VertexArraySlot> {
        let name = self.name.as_str();
        let unit = name
            .strip_prefix("gl_MultiTexCoord")
            .and_then(|unit| unit.parse().ok());
        let location = match (name, unit, name.parse::<u8>()) {
            ("gl_Normal", ..) => return Ok(VertexArraySlot::Normal),
            ("gl_Color", ..) => return Ok(VertexArraySlot::Color),
            ("gl_SecondaryColor", ..) => return Ok(VertexArraySlot::SecondaryColor),
            ("gl_FogCoord", ..) => return Ok(VertexArraySlot::FogCoord),
            (_, Some(unit), _) => return Ok(VertexArraySlot::TexCoord(unit)),
            ("gl_Vertex", ..) => Some(0),
            (.., Ok(location)) => Some(location.into()),
            _ => context.resource_location(program, gl::PROGRAM_INPUT, name)?,
        };
        let location =
            location.ok_or_else(|| wrong(format!("the program has no attribute `{name}`")))?;
        Ok(VertexArraySlot::Generic(location + self.matrix_column))
    }

    /// Adds a number, or says what was expected.
    fn push(&mut self, word: &str) -> Result<(), &'static str> {
        let bits = match self.format.ty {
            gl::FLOAT => float(word).ok_or("a number")?.to_bits().into(),
            gl::DOUBLE => double(word).ok_or("a number")?.to_bits(),
            gl::HALF_FLOAT => (integer(word).filter(|_| word.starts_with("0x")))
                .ok_or("the bits of a half, as in 0x3c00")? as u64,
            _ => integer(word).ok_or("an integer")? as u64,
        };
        self.data
            .extend(&u64::to_le_bytes(bits)[..self.scalar_bytes]);
        Ok(())
    }

    /// From a header, and all its numbers.
    pub fn with_words(header: &str, words: &[String]) -> Result<Self, String> {
        let expected = |what| format!("expected {what}");
        let mut column = Self::parse(header).ok_or_else(|| expected(A_COLUMN))?;
        let pushed = words.iter().try_for_each(|word| column.push(word));
        pushed.map(|()| column).map_err(expected)
    }

    /// Feeds a program's attribute from the bound vertex array object.
    pub fn bind(&self, context: &mut Context, program: u32, divisor: u32) -> Step {
        let (slot, buffer) = (
            self.slot(context, program)?,
            context.generate(gl_stack::Kind::Buffer),
        );
        context.bind_buffer(gl::ARRAY_BUFFER, buffer)?;
        let size = self.data.len() as isize;
        context.buffer_data(Object::Named(buffer), size, &self.data, gl::STATIC_DRAW)?;
        context.attribute_pointer(slot, self.format, 0, Offset(0))?;
        match slot {
            _ if divisor == 0 => {}
            VertexArraySlot::Generic(index) => {
                context.binding_divisor(Object::Bound(0), index, divisor)?
            }
            _ => return Err(wrong(format!("`{}` cannot have a divisor", self.name))),
        }
        Ok(context.enable_array(Object::Bound(0), slot, true)?)
    }
}

impl VertexData {
    /// `None` if the section is empty.
    pub fn parse(source: &Source, body: &str) -> Result<Option<Self>, Diagnostic> {
        let mut lines = lines(source, body);
        let Some(headers) = lines.next() else {
            return Ok(None);
        };
        let column = |index| headers.read(index, A_COLUMN, Column::parse);
        let columns = (0..headers.words.len())
            .map(column)
            .collect::<Result<_, _>>()?;
        let mut table = Self {
            offset: headers.offset,
            rows: 0,
            columns,
        };
        for line in lines {
            let mut index = 0;
            for column in &mut table.columns {
                for _ in 0..column.format.size {
                    let pushed = column.push(line.words.get(index).unwrap_or(&""));
                    pushed.map_err(|what| line.error(index, format!("expected {what}")))?;
                    index += 1;
                }
            }
            line.check_commas(0, index)?;
            table.rows += 1;
        }
        Ok(Some(table))
    }

    /// Feeds a program's attributes from the bound vertex array object.
    pub fn bind(&self, context: &mut Context, program: u32) -> Step {
        (self.columns.iter()).try_for_each(|column| column.bind(context, program, 0))
    }
}
