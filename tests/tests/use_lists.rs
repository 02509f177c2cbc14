//! The questions that a value's one use list answers, and the edits that keep it right.

use nir_core::{Inst, Region, Shader, User};

const TEXT: &str = "
    %a: 32 = load_input.0
    %v: 32x4 = vec %a, %a, %a, %a
    %c: 1 = flt %v.y, %v.w
    %n: 1 = inot %c
    %r: 1 = declare_register
    store_register %r, %c
    if %c { b0: %l: 1 = load_register %r } else { b1: }
    %p: 1 = phi b0: %l, b1: %c
    if %n { }";

fn shader() -> (Shader, [Inst; 8]) {
    let shader = tests::parse(TEXT);
    let insts = shader
        .entry()
        .all_insts()
        .collect::<Vec<_>>()
        .try_into()
        .unwrap();
    (shader, insts)
}

#[test]
fn one_list_holds_the_uses_by_instructions_and_by_ifs() {
    let (shader, [_, vector, compare, not, register, store, load, phi]) = shader();
    let code = shader.entry();
    let [first, second] = code.constructs().collect::<Vec<_>>().try_into().unwrap();
    let users = |value| {
        let mut users: Vec<Inst> = code.inst_uses(value).map(|(user, _)| user).collect();
        users.sort();
        users
    };
    assert_eq!(
        (code.uses(compare).count(), users(compare)),
        (4, vec![not, store, phi])
    );
    assert_eq!(code.if_uses(compare).collect::<Vec<_>>(), [first]);
    assert_eq!(
        code.uses(not)
            .map(|operand| code.user(operand))
            .collect::<Vec<_>>(),
        [User::If(second)]
    );
    assert_eq!(users(register), [store, load]);
    assert_eq!(
        [compare, not, load, phi].map(|value| code.is_used_once(value)),
        [false, true, true, false]
    );
    assert_eq!([not, phi].map(|value| code.is_unused(value)), [false, true]);
    assert_eq!(
        [compare, not, load].map(|value| code.used_by_if(value)),
        [true, true, false]
    );
    assert_eq!(
        [vector, not, phi].map(|value| code.components_read(value)),
        [0b1010, 1, 0]
    );
}

#[test]
fn a_phi_uses_in_its_predecessor_and_an_if_in_the_block_before() {
    let (shader, [.., not, _, _, load, phi]) = shader();
    let code = shader.entry();
    let place = |value| code.use_block(code.uses(value).next().unwrap());
    assert_eq!(
        place(load),
        code.span(Region::Then(code.constructs().next().unwrap()))
            .last
    );
    assert_eq!(place(not), code.block_of(phi));
}

#[test]
fn rewriting_moves_conditions_too() {
    for (keeps_early_uses, left) in [(false, 0), (true, 2)] {
        let (mut shader, [_, _, compare, _, _, store, ..]) = shader();
        let mut editor = shader.edit(Shader::ENTRY);
        let new = editor.at(editor.after(compare), |b| b.boolean(true));
        if keeps_early_uses {
            editor.rewrite_uses_after(compare, new, store)
        } else {
            editor.rewrite_uses(compare, new)
        }
        assert_eq!(
            [compare, new].map(|value| editor.uses(value).count()),
            [left, 4 - left]
        );
        assert!(editor.used_by_if(new) && !editor.used_by_if(compare));
        drop(editor);
        nir_validate::validate(&shader).unwrap();
    }
}

#[test]
fn uses_may_be_edited_during_a_walk() {
    let (mut shader, [input, vector, ..]) = shader();
    let mut editor = shader.edit(Shader::ENTRY);
    let mut visits = 0;
    editor.for_each_use(input, |editor, _| {
        // This takes away the three uses that are still to come, and adds one.
        editor.stand_in_for(vector);
        editor.replace(vector, input.component(0));
        visits += 1;
    });
    assert_eq!((visits, editor.uses(input).count()), (1, 2));
    drop(editor);
    nir_validate::validate(&shader).unwrap();
}

#[test]
fn extracted_code_can_be_put_elsewhere_or_deleted() {
    let text = "%a: 32 = load_input.0  if %a { store_output.0 %a  loop { break }  store_output.1 %a }  if %a { discard }";
    let mut shader = tests::parse(text);
    let mut editor = shader.edit(Shader::ENTRY);
    let [first, _, second] = editor.constructs().collect::<Vec<_>>().try_into().unwrap();
    let (moved, doomed) = (
        editor.extract_region(Region::Then(first)),
        editor.extract_region(Region::Then(second)),
    );
    editor.delete(doomed);
    editor.reinsert(moved, editor.start(editor.span(Region::Else(second)).first));
    editor.delete_construct(first);
    drop(editor);
    nir_validate::validate(&shader).unwrap();
    let expected = tests::parse(
        "%a: 32 = load_input.0  if %a { } else { store_output.0 %a  loop { break }  store_output.1 %a }",
    );
    assert_eq!(shader.to_string(), expected.to_string());
}
