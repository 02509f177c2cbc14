//! Texts and the tokens that they give.

use super::*;

fn run(text: &str) -> String {
    let (arena, source) = (Bump::new(), Source::new("test", text));
    match preprocess(
        Stage::Vertex,
        &source,
        &Options::default(),
        &mut Files::new(&source),
        &arena,
    ) {
        Ok(done) => done
            .tokens
            .iter()
            .map(|token| token.text)
            .collect::<Vec<_>>()
            .join(" ")
            .trim()
            .to_owned(),
        Err(error) => format!("{}:{}: {}", error.at.line, error.at.column, error.message),
    }
}

fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(run(text), *expected, "for {text:?}");
    }
}

#[test]
fn splits_tokens() {
    check(&[
        (
            "a+++b<<=1.5e-3f 0xE+1 1..x",
            "a ++ + b <<= 1.5e-3f 0xE + 1 1. . x",
        ),
        ("\u{feff}a /* é\r\n */ b // c\rd", "a b d"),
        ("ab\\\ncd __LINE__ // \\\r\nhidden\n__LINE__", "abcd 2 4"),
        ("a\n /* b", "2:2: this comment never ends"),
    ]);
}

#[test]
fn expands_macros() {
    check(&[
        ("#define F(x) (x+1)\nF(F(1))", "( ( 1 + 1 ) + 1 )"),
        ("#define A A B\n#define B A\nA", "A A"),
        ("#define F(x) x\n#define G F\nG(2) F", "2 F"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define F (x)\nF", "( x )"),
        ("#define F() 1\n#define G(x) [x]\nF() G()", "1 [ ]"),
        (
            "#define F(a,b) b a\nF((1,2),\n#if 1\n3\n#else\n4\n#endif\n)",
            "3 ( 1 , 2 )",
        ),
        ("#define A 1\nA\n#undef A\nA", "1 A"),
        (
            "#define F(a) a\nF(1,2)",
            "2:1: the macro `F` takes 1 arguments, not 2",
        ),
        (
            "#define A 1\n#define A  1\n#define A 2",
            "3:9: the macro `A` is already defined differently",
        ),
        ("#define GL_X", "1:9: the macro name `GL_X` is reserved"),
    ]);
}

#[test]
fn pastes_tokens() {
    check(&[
        (
            "#define A 1\n#define P(a,b) a##b\n#define Q(a,b) P(a,b)\nP(x,A) Q(x,A)",
            "xA x1",
        ),
        (
            "#define P(a,b,c) z a##b##c\nP(,,1) P(x,,y) P(,,)",
            "z 1 z xy z",
        ),
        (
            "#define P(a,b) a##b\nP(+,-)",
            "2:3: pasting `+` and `-` does not give one token",
        ),
    ]);
}

#[test]
fn chooses_branches() {
    check(&[
        ("#if 1+2*3 == 7 && !defined X\na\n#else\nb\n#endif", "a"),
        (
            "#if 0\n#if 1/0\n#bad\n#endif\n#elif 0x10 == 020\na\n#elif 1/0\n#endif",
            "a",
        ),
        ("#if 0 && 1/0\n#else\nb\n#endif", "b"),
        ("#define D defined(D)\n#if D\na\n#endif", "a"),
        ("#if 1/0\n#endif", "1:6: division by zero in a directive"),
        (
            "#version 300 es\n#if X\n#endif",
            "2:5: the macro `X` is not defined",
        ),
        ("#ifdef X\n", "1:2: this conditional has no `#endif`"),
    ]);
}

#[test]
fn knows_the_language() {
    check(&[
        (
            "#version 310 es\n__VERSION__ GL_ES GL_ARB_gpu_shader5",
            "310 1 GL_ARB_gpu_shader5",
        ),
        ("#line 10 3\n__LINE__ __FILE__", "11 3"),
        ("#version 330\n#line 10\n__LINE__", "10"),
        ("#line 50\n#error no  good", "2:2: #error no good"),
        (
            "a\n#version 110",
            "2:2: `#version` must come before everything but comments",
        ),
        ("#version 300", "1:10: version 300 must be followed by `es`"),
    ]);
}

#[test]
fn refuses_an_explosion() {
    let levels: String = (0..40)
        .map(|n| format!("#define M{} M{n} M{n}\n", n + 1))
        .collect();
    assert!(run(&format!("#define M0\n{levels}M40")).contains("limit of 4000000 tokens"));
}
