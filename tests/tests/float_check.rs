//! The float check, on faulty passes of a user's own.

use driver::{Compiler, FloatCheck, Options, Pass, Source, Stage};
use nir_core::AluOp;

/// Makes `a <= b` of `a < b`, and claims that this only rounds otherwise.
static MOVE_EDGE: Pass = Pass::new("move_edge", "Is wrong", |shader, context| {
    shader.edit_each(|editor| {
        editor.replace_alu(|b, alu| {
            let (AluOp::FLt, &[x, y]) = (alu.op, alu.operands()) else {
                return None;
            };
            context
                .permit(b.position, "edge", "it is a test")
                .then(|| b.fge(y, x))
        })
    });
    Ok(())
});

#[test]
fn rounding_is_no_excuse_for_a_decision_whose_operands_are_untouched() {
    for result in [
        "float(sin(v.x) * v.y + v.z < 0.3)",
        // On the edge the quotient is infinite, which the pass could have disregarded and has not.
        "max(float(0.0 < v.x), min(v.y / v.x, 0.5))",
    ] {
        let mut options = Options::default();
        options.keep_history = true;
        options
            .pipeline
            .insert_before("opt_fuse_ffma", &MOVE_EDGE)
            .unwrap();
        let compiler = Compiler::new(options);
        let text = format!("uniform vec4 v; void main() {{ gl_FragColor = vec4({result}); }}");
        let source = Source::new("edge.frag", text);
        let shader = compiler
            .compile(Stage::Fragment, &source, &Default::default())
            .unwrap();
        let program = compiler.link(&[&shader], &Default::default()).unwrap();
        let fault = FloatCheck::default()
            .check_alone(&program.stages()[0])
            .expect_err(result);
        assert!(
            fault.to_string().contains("miscompile in move_edge"),
            "{fault}"
        );
    }
}
