//! `BUFFER`, `IMAGE` and `SAMPLER`.

use nir_core::{Base, Scalar};
use sim_runtime::{Comparison, Filter, Sampler, Wrap};

use super::words::Words;
use super::{Kind, Parsed, Parser};
use crate::element::{Element, Number};
use crate::model::{Buffer, MAX_BYTES};

pub(super) const COMPARISONS: [(&str, Comparison); 8] = [
    ("never", Comparison::Never),
    ("less", Comparison::Less),
    ("equal", Comparison::Equal),
    ("less_or_equal", Comparison::LessOrEqual),
    ("greater", Comparison::Greater),
    ("not_equal", Comparison::NotEqual),
    ("greater_or_equal", Comparison::GreaterOrEqual),
    ("always", Comparison::Always),
];

impl Words<'_> {
    pub(super) fn format(&mut self) -> Parsed<Element> {
        let name = self.word("a format")?;
        match crate::format::parse(name) {
            Some((format, is_packed)) => Ok(Element::of_format(format, is_packed)),
            None if name.contains('_') => self.unsupported(format!("the format `{name}`")),
            None => self.invalid(format!("there is no format `{name}`")),
        }
    }

    /// What follows `DATA_TYPE` or `FORMAT`.
    fn element(&mut self) -> Parsed<Element> {
        if self.choice(&[("FORMAT", true), ("DATA_TYPE", false)])? {
            return self.format();
        }
        let plain = self.clone();
        let name = self.word("a type")?;
        let is_std140 = !self.eat("STD430") && self.eat("STD140");
        Element::parse(name, is_std140).map_or_else(|| plain.clone().read("a type", |_| None), Ok)
    }

    fn bits(&self, number: Number, scalar: Scalar) -> Parsed<u64> {
        number
            .encode(scalar)
            .map_or_else(|| self.invalid(format!("{number} is not an integer")), Ok)
    }

    fn positive(&mut self) -> Parsed<u32> {
        match self.count()? {
            0 => self.invalid("this number cannot be 0"),
            count => Ok(count),
        }
    }
}

impl Parser<'_> {
    pub(super) fn buffer(&mut self) -> Parsed {
        let name = self.declare(Kind::Buffer, self.model.buffers.len())?;
        let mut buffer = Buffer::new(name, self.words.element()?);
        self.image_options(&mut buffer)?;
        let mut count = self
            .words
            .optional("SIZE", Words::positive)?
            .map(|count| count as usize);
        if let Some(width) = self.words.optional("WIDTH", Words::positive)? {
            let height = self.words.after("HEIGHT", Words::positive)?;
            (buffer.size, count) = (
                Some([width, height, 1]),
                Some(width as usize * height as usize),
            );
        }
        self.contents(buffer, count)
    }

    pub(super) fn image(&mut self) -> Parsed {
        let name = self.declare(Kind::Buffer, self.model.buffers.len())?;
        let mut buffer = Buffer::new(name, self.words.element()?);
        self.image_options(&mut buffer)?;
        let axes = self
            .words
            .choice(&[("DIM_1D", 1), ("DIM_2D", 2), ("DIM_3D", 3)])?;
        let mut size = [1; 3];
        for (axis, (length, keyword)) in size
            .iter_mut()
            .zip(["WIDTH", "HEIGHT", "DEPTH"])
            .enumerate()
        {
            *length = match axis < axes {
                true => self.words.after(keyword, Words::positive)?,
                false => self.words.optional(keyword, Words::positive)?.unwrap_or(1),
            };
        }
        buffer.size = Some(size);
        self.image_options(&mut buffer)?;
        let count = buffer.len() / buffer.element.bytes;
        self.contents(buffer, Some(count))
    }

    fn image_options(&mut self, buffer: &mut Buffer) -> Parsed {
        loop {
            if let Some(levels) = self.words.optional("MIP_LEVELS", Words::positive)? {
                buffer.levels = levels.min(32);
            } else if let Some(samples) = self.words.optional("SAMPLES", Words::positive)? {
                if !matches!(samples, 1 | nir_core::limits::gl::MAX_SAMPLES) {
                    return self
                        .words
                        .unsupported(format!("an image of {samples} samples"));
                }
                buffer.samples = samples;
            } else {
                return Ok(());
            }
        }
    }

    /// Refuses so many more bytes, if they are past the limit.
    pub(super) fn check_room(&self, more: usize) -> Parsed {
        match self
            .model
            .buffers
            .iter()
            .map(Buffer::len)
            .fold(more, usize::saturating_add)
            <= MAX_BYTES
        {
            true => Ok(()),
            false => self.words.invalid(format!(
                "the buffers pass the limit of {} MiB",
                MAX_BYTES >> 20
            )),
        }
    }

    /// Reads what a buffer of `count` elements starts with, if the script says, and adds the buffer.
    fn contents(&mut self, mut buffer: Buffer, count: Option<usize>) -> Parsed {
        let element = &buffer.element;
        let size = count.unwrap_or(0).saturating_mul(element.bytes);
        self.check_room(size)?;
        let (scalar, numbers) = (element.scalar, count.unwrap_or(0) * element.offsets.len());
        buffer.bytes = if self.words.eat("DATA") {
            element.pack(self.data(scalar)?.into_iter())
        } else if let Some(number) = self.words.optional("FILL", Words::number)? {
            element.pack(std::iter::repeat_n(
                self.words.bits(number, scalar)?,
                numbers,
            ))
        } else if let Some(first) = self.words.optional("SERIES_FROM", Words::number)? {
            let step = self.words.after("INC_BY", Words::number)?;
            let [start, stride] = [
                self.words.bits(first, scalar)?,
                self.words.bits(step, scalar)?,
            ];
            element.pack((0..numbers).map(|index| match scalar.base {
                Base::Float => nir_core::float::encode(
                    first.as_float() + step.as_float() * index as f64,
                    scalar.bits,
                ),
                _ => start.wrapping_add(stride.wrapping_mul(index as u64)),
            }))
        } else if self.words.eat("FILE") {
            self.file_contents(element)?
        } else {
            Vec::new()
        };
        // As in Amber, a file may hold more than `SIZE` says.
        buffer.bytes.resize(size.max(buffer.bytes.len()), 0);
        self.check_room(buffer.len())?;
        self.model.buffers.push(buffer);
        Ok(())
    }

    /// Numbers up to `END`. `ADDRESS_OF name` stands for a buffer's 64-bit address.
    fn data(&mut self, scalar: Scalar) -> Parsed<Vec<u64>> {
        let mut all = Vec::new();
        while !self.words.eat("END") {
            if !self.words.eat("ADDRESS_OF") {
                let number = self.words.number()?;
                all.push(self.words.bits(number, scalar)?);
                continue;
            }
            let (buffer, addressed) = (self.known(Kind::Buffer)?, &mut self.model.addressed);
            if !addressed.contains(&buffer) {
                addressed.push(buffer);
            }
            let high = 1 + addressed
                .iter()
                .take_while(|&&other| other != buffer)
                .count() as u64;
            match scalar {
                Scalar::U64 | Scalar::I64 => all.push(high << 32),
                Scalar::U32 | Scalar::I32 => all.extend([0, high]),
                _ => {
                    return self
                        .words
                        .invalid("an address is one 64-bit integer, or two of 32 bits");
                }
            }
        }
        Ok(all)
    }

    fn file_contents(&mut self, element: &Element) -> Parsed<Vec<u8>> {
        if self.words.eat("BINARY") {
            return Ok(self.file()?.1);
        } else if !self.words.eat("TEXT") {
            return self.words.unsupported("a picture from a file");
        }
        let (path, bytes) = self.file()?;
        let source = driver::Source::new(path, String::from_utf8_lossy(&bytes));
        let (mut words, mut all) = (Words::new(&source), Vec::new());
        while words.clone().next().is_some() {
            let number = words.number()?;
            all.push(words.bits(number, element.scalar)?);
        }
        Ok(element.pack(all.into_iter()))
    }

    pub(super) fn sampler(&mut self) -> Parsed {
        const FILTERS: [(&str, Filter); 2] =
            [("nearest", Filter::Nearest), ("linear", Filter::Linear)];
        const WRAPS: [(&str, Wrap); 5] = [
            ("repeat", Wrap::Repeat),
            ("mirrored_repeat", Wrap::MirroredRepeat),
            ("clamp_to_edge", Wrap::ClampToEdge),
            ("clamp_to_border", Wrap::ClampToBorder),
            ("mirror_clamp_to_edge", Wrap::MirrorClampToEdge),
        ];
        const ONE: u32 = 1f32.to_bits();
        const BORDERS: [(&str, [u32; 4]); 6] = [
            ("float_transparent_black", [0; 4]),
            ("int_transparent_black", [0; 4]),
            ("float_opaque_black", [0, 0, 0, ONE]),
            ("int_opaque_black", [0, 0, 0, 1]),
            ("float_opaque_white", [ONE; 4]),
            ("int_opaque_white", [1; 4]),
        ];
        self.declare(Kind::Sampler, self.model.samplers.len())?;
        let (mut sampler, words) = (
            Sampler {
                mag_filter: Filter::Nearest,
                mip_filter: Some(Filter::Nearest),
                min_lod: 0.0,
                max_lod: 1.0,
                seamless: true,
                ..Sampler::default()
            },
            &mut self.words,
        );
        let (mut compares, mut comparison) = (false, Comparison::Never);
        loop {
            let before = words.clone();
            match words.next().unwrap_or("") {
                "MAG_FILTER" => sampler.mag_filter = words.choice(&FILTERS)?,
                "MIN_FILTER" => sampler.min_filter = words.choice(&FILTERS)?,
                "ADDRESS_MODE_U" => sampler.wrap[0] = words.choice(&WRAPS)?,
                "ADDRESS_MODE_V" => sampler.wrap[1] = words.choice(&WRAPS)?,
                "ADDRESS_MODE_W" => sampler.wrap[2] = words.choice(&WRAPS)?,
                "BORDER_COLOR" => sampler.border = words.choice(&BORDERS)?,
                "MIN_LOD" => sampler.min_lod = words.float()?,
                "MAX_LOD" => sampler.max_lod = words.float()?,
                "COMPARE" => compares = words.switch()?,
                "COMPARE_OP" => comparison = words.choice(&COMPARISONS)?,
                "NORMALIZED_COORDS" => {}
                "UNNORMALIZED_COORDS" => return words.unsupported("`UNNORMALIZED_COORDS`"),
                _ => break *words = before,
            }
        }
        sampler.compare = compares.then_some(comparison);
        self.model.samplers.push(sampler);
        Ok(())
    }
}
