//! The tree of regions and the lists of instructions: every link has its counterpart.

use cranelift_entity::SecondaryMap;
use nir_core::limits::recurse;
use nir_core::{Block, Construct, Function, Inst, Region, raw};

use crate::violation::{Checked, require};

/// What is in a function, in program order.
pub(crate) struct Layout {
    pub blocks: Vec<Block>,
    pub constructs: Vec<Construct>,
    pub insts: Vec<Inst>,
    pub block_numbers: SecondaryMap<Block, Option<u32>>,
    pub inst_numbers: SecondaryMap<Inst, Option<u32>>,
    /// By block number.
    pub innermost_loops: Vec<Option<Construct>>,
}

impl Layout {
    /// The number of a block that is in the function.
    pub fn number(&self, block: Block) -> usize {
        self.block_numbers[block].expect("the block has been visited") as usize
    }
}

pub(crate) fn check(function: &Function) -> Checked<Layout> {
    let mut layout = Layout {
        blocks: Vec::new(),
        constructs: Vec::new(),
        insts: Vec::with_capacity(function.inst_capacity()),
        block_numbers: SecondaryMap::new(),
        inst_numbers: SecondaryMap::new(),
        innermost_loops: Vec::new(),
    };
    layout
        .block_numbers
        .resize(raw::capacities(function).blocks);
    layout.inst_numbers.resize(function.inst_capacity());
    check_region(function, Region::Body, None, &mut layout)?;
    Ok(layout)
}

fn check_region(
    function: &Function,
    region: Region,
    innermost: Option<Construct>,
    layout: &mut Layout,
) -> Checked {
    let span = function.span(region);
    let (mut block, mut previous) = (span.first, None);
    loop {
        require!(
            layout.block_numbers[block].is_none(),
            (),
            "a block stands in two places"
        );
        require!(
            function.region_of(block) == Some(region),
            (),
            "a block names a region other than the one it is in"
        );
        require!(
            function.construct_before(block) == previous,
            (),
            "a block names the wrong construct before it"
        );
        layout.block_numbers[block] = Some(layout.blocks.len() as u32);
        layout.blocks.push(block);
        layout.innermost_loops.push(innermost);
        check_block(function, block, layout)?;

        let Some(construct) = function.construct_after(block) else {
            break;
        };
        require!(
            function[construct].before == block,
            construct,
            "a construct names the wrong block before it"
        );
        layout.constructs.push(construct);
        for inner in function.regions(construct) {
            let innermost = if inner == Region::Loop(construct) {
                Some(construct)
            } else {
                innermost
            };
            recurse(|| check_region(function, inner, innermost, layout))?;
        }
        (block, previous) = (function[construct].after, Some(construct));
    }
    require!(
        block == span.last,
        (),
        "a region names the wrong last block"
    );
    Ok(())
}

fn check_block(function: &Function, block: Block, layout: &mut Layout) -> Checked {
    let mut previous = None;
    for inst in function.insts(block) {
        require!(
            layout.inst_numbers[inst].is_none(),
            inst,
            "an instruction stands in two places"
        );
        require!(
            function.is_live(inst) && function.block_of(inst) == block,
            inst,
            "an instruction names a block other than the one it is in"
        );
        require!(
            function.previous_inst(inst) == previous,
            inst,
            "an instruction's backward link is wrong"
        );
        layout.inst_numbers[inst] = Some(layout.insts.len() as u32);
        layout.insts.push(inst);
        previous = Some(inst);
    }
    require!(
        function.last_inst(block) == previous,
        (),
        "a block names the wrong last instruction"
    );
    Ok(())
}
