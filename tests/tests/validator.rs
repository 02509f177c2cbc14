//! IR that is broken on purpose, and what the validator says about it.

use driver::{Error, Pass};
use nir_core::raw::{Damage, damage};
use nir_core::{ConstructKind, Inst, Intrinsic, Region, Shader, Shape, Target, User};

fn assert_refused(shader: &Shader, message: &str, culprit: &str) {
    let violation = nir_validate::validate(shader).expect_err(message);
    assert_eq!(violation.message, message);
    assert!(
        violation.culprit.contains(culprit),
        "{message}: `{}` is blamed",
        violation.culprit
    );
}

#[test]
fn code_that_breaks_a_rule_is_refused() {
    let start =
        "%a: 32 = load_input.0  %h: 16 = load_input.1  %c: 1 = flt %a, %a  %v: 32x2 = vec %a, %a ";
    let cases = [
        (
            "if %c { %x: 32 = fneg %a } store_output.0 %x",
            "a definition does not dominate its use",
            "store_output",
        ),
        (
            "if %c { %d: 1 = inot %c } if %d { }",
            "a definition does not dominate its use",
            "if %4",
        ),
        (
            "if %c { b0: %x: 32 = fneg %a } else { b1: } %p: 32 = phi b0: %x, b1: %x",
            "a definition does not dominate its use",
            "phi",
        ),
        (
            "if %c { b0: } %p: 32 = phi b0: %a",
            "a phi has sources for 1 of its block's 2 predecessors",
            "phi",
        ),
        (
            "if %c { b0: } %p: 32 = phi b0: %a, b0: %a",
            "a phi has two sources for one predecessor",
            "phi",
        ),
        (
            "b2: if %c { b0: } %p: 32 = phi b0: %a, b2: %a",
            "a phi has a source for a block that is not a predecessor",
            "phi",
        ),
        (
            "if %c { b0: } else { b1: } %x: 32 = fneg %a  %p: 32 = phi b0: %a, b1: %a",
            "a phi follows an instruction that is not a phi",
            "phi",
        ),
        (
            "b0: if %c { %p: 32 = phi b0: %a }",
            "a phi stands neither after a construct nor at the start of a loop",
            "phi",
        ),
        (
            "if %c { b0: } else { b1: } %p: 32 = phi b0: %a, b1: %h",
            "operand 1 has shape 16, not 32",
            "phi",
        ),
        (
            "if %c { continue }",
            "`continue` stands outside any loop",
            "continue",
        ),
        (
            "loop { break discard }",
            "an instruction follows `break` in its block",
            "break",
        ),
        (
            "if %h { }",
            "an if condition has shape 16, not 1 or 32",
            "if",
        ),
        (
            "%x: 32 = fadd %a, %h",
            "operand 1 has 16 bits, not 32",
            "fadd",
        ),
        ("%x: 32 = fadd %a", "`fadd` takes 2 operands, not 1", "fadd"),
        (
            "%x: 64 = fadd %a, %a",
            "`fadd` of 32 bits cannot give 64 bits",
            "fadd",
        ),
        (
            "%x: 1 = fneg %c",
            "operand 0 of `fneg` cannot have 1 bits",
            "fneg",
        ),
        (
            "%x: 32 = fneg %v.z",
            "the swizzle of operand 0 reads past the end of a 32x2",
            "fneg",
        ),
        (
            "%x: 32 = fneg %v",
            "operand 0 has 2 components, not 1",
            "fneg",
        ),
        (
            "%r: 32 = declare_register  %x: 32 = fneg %r",
            "a register is used as data, without a load",
            "fneg",
        ),
        (
            "if %c { %r: 32 = declare_register }",
            "a register is declared outside the first block",
            "declare_register",
        ),
        (
            "%x: 32 = load_deref %a",
            "operand 0 is not a deref",
            "load_deref",
        ),
        (
            "%p: 32 = deref @u  store_deref.x %p, %a",
            "a store to a variable of mode `uniform`",
            "store_deref",
        ),
        (
            "%p: 32 = deref @u  %x: 32 = iadd %p, %a",
            "a deref is used as data",
            "iadd",
        ),
        (
            "%p: 32 = deref @u  %q: 32 = deref_index %p, %a",
            "f32 cannot be indexed",
            "deref_index",
        ),
        (
            "%p: 32 = deref @u  %x: 32x2 = load_deref %p",
            "the result has shape 32x2, not 32",
            "load_deref",
        ),
        (
            "%x: 32x4 = texture.sample.2d.f %a, %a",
            "operand 1 has shape 32, not 32x2",
            "texture",
        ),
        (
            "barrier",
            "`barrier` stands outside a compute shader",
            "barrier",
        ),
        ("call @main", "a call is recursive", "call"),
    ];
    for (code, message, culprit) in cases {
        assert_refused(
            &tests::parse(&format!(
                "uniform @u: f32 function @main() {{ {start}{code} }}"
            )),
            message,
            culprit,
        );
    }
}

const SOUND: &str = "%a: 32 = load_input.0  %b: 32 = load_input.1  %c: 1 = flt %a, %b  %s: 32 = fadd %a, %b  if %c { store_output.0 %s }";

#[test]
fn links_that_are_damaged_are_found() {
    let sound = tests::parse(SOUND);
    nir_validate::validate(&sound).unwrap();
    let code = sound.entry();
    let [a, b, c, sum, store] = code.all_insts().collect::<Vec<Inst>>().try_into().unwrap();
    let test = code.constructs().next().unwrap();
    let ConstructKind::If {
        condition, then, ..
    } = code[test].kind
    else {
        unreachable!()
    };
    let [newer, older] = [sum, c].map(|user| code.operand(user, 0));
    let other = || {
        Box::new(
            tests::parse("loop { loop { break } break }")
                .entry()
                .clone(),
        )
    };
    let cases = [
        (
            Damage::FirstUse(c, None),
            "an operand is missing from its value's use list",
            "if",
        ),
        (
            Damage::UseNext(newer, None),
            "an operand is missing from its value's use list",
            "flt",
        ),
        (
            Damage::UseValue(newer, b),
            "a use list holds a use of another value",
            "load_input.0",
        ),
        (
            Damage::UseNext(older, Some(newer)),
            "a use stands twice in a use list",
            "load_input.0",
        ),
        (
            Damage::UsePrevious(older, None),
            "a use list has a wrong backward link",
            "load_input.0",
        ),
        (
            Damage::UseUser(newer, User::Inst(c)),
            "an operand names the wrong owner",
            "fadd",
        ),
        (
            Damage::UseUser(newer, User::If(test)),
            "an instruction's operand is tagged as an if condition",
            "fadd",
        ),
        (
            Damage::UseUser(condition, User::Inst(sum)),
            "an if condition is tagged as an instruction's operand",
            "if",
        ),
        (
            Damage::UseValue(newer, store),
            "an operand reads an instruction that gives no value",
            "fadd",
        ),
        (
            Damage::InstBlock(sum, then.first),
            "an instruction names a block other than the one it is in",
            "fadd",
        ),
        (
            Damage::InstNext(sum, Some(a)),
            "an instruction stands in two places",
            "load_input.0",
        ),
        (
            Damage::InstPrevious(c, Some(a)),
            "an instruction's backward link is wrong",
            "flt",
        ),
        (
            Damage::InstNext(c, None),
            "a block names the wrong last instruction",
            "@main",
        ),
        (
            Damage::BlockRegion(then.first, Region::Body),
            "a block names a region other than the one it is in",
            "@main",
        ),
        (
            Damage::ConstructBefore(test, then.first),
            "a construct names the wrong block before it",
            "if",
        ),
        (
            Damage::Graph(other()),
            "the block numbers that were kept are stale",
            "@main",
        ),
        (
            Damage::Dominance(other()),
            "the dominator tree that was kept is stale",
            "@main",
        ),
    ];
    for (harm, message, culprit) in cases {
        let mut shader = tests::parse(SOUND);
        damage(&mut shader, harm);
        assert_refused(&shader, message, culprit);
    }
}

#[test]
fn a_failure_names_the_pass_and_shows_the_code() {
    static FORGETFUL: Pass = Pass::new(
        "forgetful",
        "Forgets that an if uses values too",
        |shader, _| {
            shader.edit_each(|editor| {
                editor.for_each_inst(|editor, inst| {
                    if editor[inst].shape == Shape::BOOL && editor.inst_uses(inst).next().is_none()
                    {
                        editor.remove(inst);
                    }
                });
            });
            Ok(())
        },
    );
    let error = tests::compiler_for(Target::IEEE)
        .run_passes(tests::parse(SOUND), &[&FORGETFUL], false)
        .unwrap_err();
    let expected = "the IR is invalid after forgetful: an operand reads a value that is not in the function\n  at `if %? {`";
    assert!(error.to_string().starts_with(expected), "{error}");
    assert!(
        error
            .to_string()
            .contains("     %2: 32 = fadd %0, %1\n=>   if %? {\n"),
        "{error}"
    );
}

#[test]
fn passes_that_undo_each_other_are_named() {
    static ADD: Pass = Pass::new("add_a_load", "", |shader, _| {
        shader
            .edit(Shader::ENTRY)
            .intrinsic(Intrinsic::LoadInput(9), &[], Shape::WORD);
        Ok(())
    });
    let passes = [
        &ADD,
        Pass::named("opt_cse").unwrap(),
        Pass::named("opt_dce").unwrap(),
    ];
    let error = tests::compiler_for(Target::IEEE)
        .run_passes(tests::parse(SOUND), &passes, true)
        .unwrap_err();
    assert!(
        matches!(&error, Error::Oscillation(names) if names == &["add_a_load", "opt_dce"]),
        "{error}"
    );
}

#[test]
fn a_pass_may_not_change_the_lanes_of_a_convergent_instruction() {
    let text = "nir 1 fragment function @main() {
        %x: 32 = load_input.0
        %outer: 32 = subgroup.read_first %x
        store_output.0 %outer
        if %x { %inner: 32 = subgroup.read_first %x  store_output.1 %inner }
    }";
    let original = Shader::parse(&nir_core::Source::new("lanes.nir", text)).unwrap();
    let convergent = |&inst: &Inst| original.entry()[inst].op.is_convergent();
    let [outer, inner] = original
        .entry()
        .all_insts()
        .filter(convergent)
        .collect::<Vec<_>>()[..]
    else {
        panic!("there are two")
    };
    let verdict = |edit: &dyn Fn(&mut nir_core::Editor)| {
        let (record, mut shader) = (nir_validate::Convergence::of(&original), original.clone());
        edit(&mut shader.edit(Shader::ENTRY));
        nir_validate::validate(&shader).unwrap();
        record
            .check(&shader)
            .err()
            .map(|violation| violation.message)
    };
    assert_eq!(verdict(&|_| {}), None);
    assert_eq!(
        verdict(&|editor| editor.move_to(inner, editor.after(outer))).unwrap(),
        "a convergent instruction has moved into or out of a branch or a loop"
    );
    assert_eq!(
        verdict(&|editor| editor.replace(inner, outer)).unwrap(),
        "a convergent instruction has been merged with one in another block"
    );
}
