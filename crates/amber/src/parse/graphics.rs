//! The fixed-function state of a graphics pipeline.

use sim_device::{
    Blend, BlendEquation, BlendFactor, BlendOperand, DepthTest, PolygonMode, StencilOp, StencilTest,
};
use sim_runtime::{Comparison, Format};

use super::buffer::COMPARISONS;
use super::words::Words;
use super::{Kind, Parsed, Parser};
use crate::element::Element;
use crate::model::{Buffer, Graphics, VertexData};

impl Parser<'_> {
    pub(super) fn graphics_state(&mut self, word: &str, state: &mut Graphics) -> Parsed {
        let words = &mut self.words;
        match word {
            "FRAMEBUFFER_SIZE" => state.size = words.several(Words::count)?,
            "POLYGON_MODE" => {
                state.polygon_mode = words.choice(&[
                    ("fill", PolygonMode::Fill),
                    ("line", PolygonMode::Line),
                    ("point", PolygonMode::Point),
                ])?;
            }
            "VIEWPORT" => {
                let ([x, y], [width, height]) = (
                    words.several(Words::float)?,
                    words.after("SIZE", |words| words.several(Words::float))?,
                );
                let near = words.optional("MIN_DEPTH", Words::float)?.unwrap_or(0.0);
                let far = words.optional("MAX_DEPTH", Words::float)?.unwrap_or(1.0);
                if [x, y, width, height]
                    .iter()
                    .any(|number| number.fract() != 0.0)
                    || width <= 0.0
                    || height <= 0.0
                {
                    return words.unsupported("a viewport that is flipped, or not whole pixels,");
                }
                state.viewport = Some((
                    [x, y, width, height].map(|number| number as i32),
                    [near.into(), far.into()],
                ));
            }
            "DEPTH" => depth(words, state)?,
            "STENCIL" => state.stencil = stencil(words)?,
            "BLEND" => state.blend = Some(blend(words)?),
            "INDEX_DATA" => state.indices = Some(self.known(Kind::Buffer)?),
            "VERTEX_DATA" => self.vertex_data(state)?,
            "PATCH_CONTROL_POINTS" => return words.unsupported("tessellation"),
            _ => return words.invalid(format!("a pipeline has no `{word}`")),
        }
        Ok(())
    }

    fn vertex_data(&mut self, state: &mut Graphics) -> Parsed {
        let mut data = VertexData {
            buffer: self.known(Kind::Buffer)?,
            offset: 0,
            stride: None,
            format: None,
            is_per_instance: false,
        };
        let words = &mut self.words;
        let location = words.after("LOCATION", Words::count)?;
        loop {
            let before = words.clone();
            match words.next().unwrap_or("") {
                "OFFSET" => data.offset = words.count()?,
                "STRIDE" => data.stride = Some(words.count()?),
                "FORMAT" => data.format = words.format()?.format,
                "RATE" => {
                    data.is_per_instance = words.choice(&[("vertex", false), ("instance", true)])?
                }
                _ => break *words = before,
            }
        }
        state.vertices.insert(location, data);
        Ok(())
    }

    pub(super) fn attachment(
        &mut self,
        usage: &str,
        buffer: usize,
        state: &mut Graphics,
    ) -> Parsed {
        match usage {
            "depth_stencil" => state.depth_stencil = Some(buffer),
            "resolve" => state.resolves.push(buffer),
            _ => {
                let location = self.words.after("LOCATION", Words::count)?;
                let level = self
                    .words
                    .optional("BASE_MIP_LEVEL", Words::count)?
                    .unwrap_or(0);
                state.colors.insert(location, (buffer, level.min(31)));
            }
        }
        Ok(())
    }

    /// Adds the default colour buffer if there is none, and gives each attachment the framebuffer's size, unless it has texels.
    pub(super) fn finish_framebuffer(&mut self, state: &mut Graphics) -> Parsed {
        if state.colors.is_empty() {
            let buffers = &mut self.model.buffers;
            let index = *self
                .names
                .entry((Kind::Buffer, "framebuffer"))
                .or_insert_with(|| {
                    buffers.push(Buffer::new(
                        "framebuffer",
                        Element::of_format(Format::BGRA8, false),
                    ));
                    buffers.len() - 1
                });
            state.colors.insert(0, (index, 0));
        }
        let others = state
            .depth_stencil
            .iter()
            .chain(&state.resolves)
            .map(|&buffer| (buffer, 0));
        for (buffer, level) in state.colors.values().copied().chain(others) {
            let [width, height] = state.size.map(|length| length.saturating_mul(1 << level));
            let own = &mut self.model.buffers[buffer];
            if own.size.is_some() && own.bytes.iter().all(|&byte| byte == 0) {
                (own.size, own.bytes) = (None, Vec::new());
            }
            own.size.get_or_insert([width, height, 1]);
        }
        self.check_room(0)
    }
}

fn depth(words: &mut Words, state: &mut Graphics) -> Parsed {
    let (mut is_on, mut test) = (
        false,
        DepthTest {
            function: Comparison::Always,
            writes: false,
        },
    );
    loop {
        match words.word("`END`")? {
            "END" => break,
            "TEST" => is_on = words.switch()?,
            "WRITE" => test.writes = words.switch()?,
            "COMPARE_OP" => test.function = words.choice(&COMPARISONS)?,
            "CLAMP" => state.clamps_depth = words.switch()?,
            "BOUNDS" => {
                if words.after("min", Words::float)? > 0.0
                    || words.after("max", Words::float)? < 1.0
                {
                    return words.unsupported("the depth bounds test");
                }
            }
            "BIAS" => {
                let units = words.after("constant", Words::float)?;
                if words.after("clamp", Words::float)? != 0.0 {
                    return words.unsupported("a clamp of the depth bias");
                }
                state.depth_bias = Some([words.after("slope", Words::float)?, units]);
            }
            word => return words.invalid(format!("`DEPTH` has no `{word}`")),
        }
    }
    state.depth = is_on.then_some(test);
    Ok(())
}

fn stencil(words: &mut Words) -> Parsed<Option<[StencilTest; 2]>> {
    const OPERATIONS: [(&str, StencilOp); 8] = [
        ("keep", StencilOp::Keep),
        ("zero", StencilOp::Zero),
        ("replace", StencilOp::Replace),
        ("increment_and_clamp", StencilOp::Increment),
        ("decrement_and_clamp", StencilOp::Decrement),
        ("invert", StencilOp::Invert),
        ("increment_and_wrap", StencilOp::IncrementWrap),
        ("decrement_and_wrap", StencilOp::DecrementWrap),
    ];
    if !words.choice(&[("front_and_back", true), ("front", false), ("back", false)])? {
        return words.unsupported("a stencil test for only one face");
    }
    let mut test = StencilTest {
        function: Comparison::Always,
        reference: 0,
        value_mask: !0,
        write_mask: !0,
        operations: [StencilOp::Keep; 3],
    };
    let mut is_on = false;
    loop {
        match words.word("`END`")? {
            "END" => return Ok(is_on.then_some([test; 2])),
            "TEST" => is_on = words.switch()?,
            "FAIL_OP" => test.operations[0] = words.choice(&OPERATIONS)?,
            "DEPTH_FAIL_OP" => test.operations[1] = words.choice(&OPERATIONS)?,
            "PASS_OP" => test.operations[2] = words.choice(&OPERATIONS)?,
            "COMPARE_OP" => test.function = words.choice(&COMPARISONS)?,
            "COMPARE_MASK" => test.value_mask = words.count()? as u8,
            "WRITE_MASK" => test.write_mask = words.count()? as u8,
            "REFERENCE" => test.reference = words.count()? as u8,
            word => return words.invalid(format!("`STENCIL` has no `{word}`")),
        }
    }
}

fn blend_factor(name: &str) -> Option<BlendFactor> {
    let complemented = name.strip_prefix("one_minus_");
    let operand = match complemented.unwrap_or(name) {
        "zero" => BlendOperand::Zero,
        "one" => BlendOperand::One,
        "src_color" => BlendOperand::SourceColor,
        "src_alpha" => BlendOperand::SourceAlpha,
        "src1_color" => BlendOperand::SecondSourceColor,
        "src1_alpha" => BlendOperand::SecondSourceAlpha,
        "dst_color" => BlendOperand::DestinationColor,
        "dst_alpha" => BlendOperand::DestinationAlpha,
        "constant_color" => BlendOperand::ConstantColor,
        "constant_alpha" => BlendOperand::ConstantAlpha,
        "src_alpha_saturate" => BlendOperand::Saturation,
        _ => return None,
    };
    Some(if complemented.is_some() {
        BlendFactor::OneMinus(operand)
    } else {
        BlendFactor::Of(operand)
    })
}

fn blend(words: &mut Words) -> Parsed<[Blend; 2]> {
    const EQUATIONS: [(&str, BlendEquation); 5] = [
        ("add", BlendEquation::Add),
        ("subtract", BlendEquation::Subtract),
        ("reverse_subtract", BlendEquation::ReverseSubtract),
        ("min", BlendEquation::Min),
        ("max", BlendEquation::Max),
    ];
    let [source, destination] = [BlendOperand::One, BlendOperand::Zero].map(BlendFactor::Of);
    let mut both = [Blend {
        equation: BlendEquation::Add,
        source,
        destination,
    }; 2];
    loop {
        let word = words.word("`END`")?;
        let own = &mut both[usize::from(word.contains("ALPHA"))];
        match word {
            "END" => return Ok(both),
            "SRC_COLOR_FACTOR" | "SRC_ALPHA_FACTOR" => {
                own.source = words.read("a blend factor", blend_factor)?
            }
            "DST_COLOR_FACTOR" | "DST_ALPHA_FACTOR" => {
                own.destination = words.read("a blend factor", blend_factor)?
            }
            "COLOR_OP" | "ALPHA_OP" => own.equation = words.choice(&EQUATIONS)?,
            _ => return words.invalid(format!("`BLEND` has no `{word}`")),
        }
    }
}
