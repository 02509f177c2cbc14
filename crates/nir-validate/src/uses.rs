//! Use lists: each operand stands exactly once in exactly one list, with the right owner and tag.

use cranelift_entity::SecondaryMap;
use nir_core::{ConstructKind, Function, Use, User, raw};

use crate::structure::Layout;
use crate::violation::{Checked, reject, require};

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    NoOperand,
    Unlisted,
    Listed,
}

/// Every operand and condition, with its true owner.
pub(crate) fn operands<'a>(
    function: &'a Function,
    layout: &'a Layout,
) -> impl Iterator<Item = (Use, User)> + 'a {
    let of_insts = layout.insts.iter().flat_map(|&inst| {
        function
            .operands(inst)
            .map(move |operand| (operand, User::Inst(inst)))
    });
    let of_ifs = layout
        .constructs
        .iter()
        .filter_map(|&construct| match function[construct].kind {
            ConstructKind::If { condition, .. } => Some((condition, User::If(construct))),
            ConstructKind::Loop { .. } => None,
        });
    of_insts.chain(of_ifs)
}

pub(crate) fn check(function: &Function, layout: &Layout) -> Checked {
    let mut states = SecondaryMap::<Use, State>::new();
    states.resize(raw::capacities(function).uses);
    for (operand, owner) in operands(function, layout) {
        match (function.user(operand), owner) {
            (User::If(_), User::Inst(_)) => reject!(
                owner,
                "an instruction's operand is tagged as an if condition"
            ),
            (User::Inst(_), User::If(_)) => reject!(
                owner,
                "an if condition is tagged as an instruction's operand"
            ),
            (named, _) => require!(named == owner, owner, "an operand names the wrong owner"),
        }
        let value = function.value(operand);
        require!(
            layout.inst_numbers[value].is_some(),
            owner,
            "an operand reads a value that is not in the function"
        );
        require!(
            function[value].shape.components > 0,
            owner,
            "an operand reads an instruction that gives no value"
        );
        states[operand] = State::Unlisted;
    }
    for &value in &layout.insts {
        let mut previous = None;
        for operand in function.uses(value) {
            require!(
                states[operand] != State::NoOperand,
                value,
                "a use list holds a use whose owner is not in the function"
            );
            require!(
                function.value(operand) == value,
                value,
                "a use list holds a use of another value"
            );
            require!(
                states[operand] != State::Listed,
                value,
                "a use stands twice in a use list"
            );
            require!(
                raw::previous_use(function, operand) == previous,
                value,
                "a use list has a wrong backward link"
            );
            states[operand] = State::Listed;
            previous = Some(operand);
        }
    }
    for (operand, owner) in operands(function, layout) {
        require!(
            states[operand] == State::Listed,
            owner,
            "an operand is missing from its value's use list"
        );
    }
    Ok(())
}
