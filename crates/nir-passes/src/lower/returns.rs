//! Removes `return`, so that a function has one way out and can be inlined.
//!
//! Inside a loop a return sets a flag and breaks, and each enclosing loop passes that on. Outside
//! loops, the code that a return skips moves into the branch that did not return, or under a test
//! of the flag.

use nir_core::limits::recurse;
use nir_core::{Block, Construct, Cursor, Editor, Jump, Region, Shape, Value};

use crate::flow::delete_rest;
use crate::ssa::out_of_ssa::out_of_ssa;
use crate::ssa::registers_to_ssa::registers_to_ssa;
use crate::ssa::rematerialize_derefs::rematerialize_derefs;
use crate::ssa::repair_ssa::repair_ssa;

/// Whether the lanes that come out of some code have returned.
#[derive(Clone, Copy, PartialEq)]
enum Returned {
    Never,
    Maybe,
    Always,
}

/// Removes every `return` of a function.
pub fn lower_returns(editor: &mut Editor) {
    let last = editor.span(Region::Body).last;
    if editor.jump_of(last) == Some(Jump::Return) {
        editor.remove(editor.last_inst(last).expect("it is the jump"));
    }
    if !editor
        .blocks()
        .any(|block| editor.jump_of(block) == Some(Jump::Return))
    {
        return;
    }
    // Registers, unlike phis, do not care which edges there are.
    out_of_ssa(editor);
    let flag = editor.register(Shape::BOOL);
    lower_region(editor, Region::Body, false, flag);
    rematerialize_derefs(editor);
    repair_ssa(editor);
    registers_to_ssa(editor);
}

/// It works backwards, so that the code it moves has been dealt with, and is moved once.
fn lower_region(editor: &mut Editor, region: Region, in_loop: bool, flag: Value) -> Returned {
    let first_jump = editor
        .siblings_from(editor.span(region).first)
        .find(|&block| editor.jump_of(block).is_some());
    if let Some(block) = first_jump {
        delete_rest(editor, Cursor::End(block));
    }
    let last = editor.span(region).last;
    let mut rest = lower_jump(editor, last, in_loop, flag);
    let mut next = editor.construct_before(last);
    while let Some(construct) = next {
        next = editor.construct_before(editor[construct].before);
        let own = recurse(|| lower_construct(editor, construct, in_loop, flag));
        rest = match (own, rest) {
            (Returned::Always, _) | (_, Returned::Always) => Returned::Always,
            (Returned::Never, Returned::Never) => Returned::Never,
            _ => Returned::Maybe,
        };
    }
    rest
}

fn lower_jump(editor: &mut Editor, block: Block, in_loop: bool, flag: Value) -> Returned {
    let Some(jump) = editor
        .last_inst(block)
        .filter(|_| editor.jump_of(block) == Some(Jump::Return))
    else {
        return Returned::Never;
    };
    editor.stand_in_for(jump);
    let returned = editor.boolean(true);
    editor.store_register(flag, returned);
    editor.remove(jump);
    if in_loop {
        editor.jump(Jump::Break);
    }
    Returned::Always
}

fn lower_construct(
    editor: &mut Editor,
    construct: Construct,
    in_loop: bool,
    flag: Value,
) -> Returned {
    let is_loop = editor.condition(construct).is_none();
    let inner: Vec<Returned> = editor
        .regions(construct)
        .map(|region| lower_region(editor, region, in_loop || is_loop, flag))
        .collect();
    if inner.iter().all(|&returned| returned == Returned::Never) {
        return Returned::Never;
    }
    editor.position = editor[construct].position;
    editor.end(construct);
    if in_loop {
        if is_loop {
            let returned = editor.load_register(flag);
            editor.begin_if(returned);
            editor.jump(Jump::Break);
        }
        return Returned::Maybe;
    }

    let after = editor[construct].after;
    let last = editor
        .span(editor.region_of(after).expect("it is in the function"))
        .last;
    if inner == [Returned::Always; 2] {
        delete_rest(editor, editor.start(after));
        return Returned::Always;
    }
    if after == last && editor.first_inst(after).is_none() {
        return Returned::Maybe;
    }
    let rest = editor.extract(editor.start(after), Cursor::End(last));
    let home = match inner[..] {
        [Returned::Always, Returned::Never] => Some(Region::Else(construct)),
        [Returned::Never, Returned::Always] => Some(Region::Then(construct)),
        _ => None,
    };
    let home = home
        .filter(|&region| editor.jump_of(editor.span(region).last).is_none())
        .unwrap_or_else(|| {
            let returned = editor.load_register(flag);
            Region::Else(editor.begin_if(returned))
        });
    editor.reinsert(rest, Cursor::End(editor.span(home).last));
    Returned::Maybe
}
