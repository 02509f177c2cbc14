//! Input at each limit is taken, and input past it is refused by name, on a small stack.

use nir_core::{Source, Stage};
use nir_glsl::{Options, compile, link_stage};

fn outcome(text: String) -> Result<(), String> {
    let work = move || {
        let source = Source::new("test", format!("#version 430\nuniform float u; {text}"));
        let unit = compile(Stage::Vertex, &source, &Options::default());
        unit.and_then(|unit| link_stage(&[&unit]))
            .map(drop)
            .map_err(|errors| errors[0].message.clone())
    };
    std::thread::Builder::new()
        .stack_size(64 << 10)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap()
}

#[track_caller]
fn refused(text: String, limit: &str) {
    let message = outcome(text).unwrap_err();
    assert!(message.contains(limit), "{message}");
}

fn in_main(body: String) -> String {
    format!("float f(float x) {{ return x; }} void main() {{ float x; int a[1]; {body}; }}")
}

#[test]
fn nesting_is_limited() {
    let shapes = [
        ("x = ", "(u + ", "u", ")"),
        ("x = ", "- ", "u", ""),
        ("x = ", "f(", "u", ")"),
        ("x = ", "a[", "0", "]"),
        ("x = u", "", "", ".x"),
        ("", "x = ", "u", ""),
        ("x = ", "u < x ? f(u) : ", "u", ""),
        ("", "{", "x++;", "}"),
        ("", "if (u < x) {", "x++;", "}"),
        ("", "if (u < x) x++; else ", "x--;", ""),
        ("", "while (u < x) ", "x++;", ""),
        ("", "switch (a[0]) { default: ", "x++;", "}"),
        ("float b", "", "", "[1]"),
    ];
    for (start, open, middle, close) in shapes {
        let text = |depth| {
            in_main(format!(
                "{start}{}{middle}{}",
                open.repeat(depth),
                close.repeat(depth)
            ))
        };
        assert_eq!(outcome(text(1020)), Ok(()), "{open}{close}");
        refused(text(5000), "limit of 1024");
    }
}

#[test]
fn structs_nest_up_to_the_limit() {
    let text = |depth: usize| {
        let structs: String = (0..depth)
            .map(|level| format!("struct S{} {{ S{level} s; }};", level + 1))
            .collect();
        format!(
            "struct S0 {{ float x; }}; {structs} uniform B {{ S{depth} a; }}; S{depth} f(S{depth} b) {{ return b; }} void main() {{ f(a) == a; }}"
        )
    };
    assert_eq!(outcome(text(1020)), Ok(()));
    refused(text(1030), "limit of 1024");
}

#[test]
fn chains_are_not_nesting() {
    assert_eq!(
        outcome(in_main(format!("x = u{}", " + u".repeat(20_000)))),
        Ok(())
    );
    assert_eq!(outcome(in_main("x++, ".repeat(20_000) + "x")), Ok(()));
    let calls: String = (0..5000)
        .map(|level| format!("void f{}() {{ f{level}(); }}", level + 1))
        .collect();
    assert_eq!(
        outcome(format!("void f0() {{}} {calls} void main() {{ f5000(); }}")),
        Ok(())
    );
}

#[test]
fn sizes_are_limited() {
    refused(" ".repeat(16 << 20), "limit of 16 MiB");
    refused("float a[1 << 30];".to_owned(), "limit of 4194304 bytes");
    refused(
        in_main(format!(
            "float b[500000], c[500000]; {}",
            "b = c;".repeat(1000)
        )),
        "limit of 4000000 instructions",
    );
}

#[test]
fn few_tokens_cannot_cause_endless_work() {
    refused(
        format!("float a[1000000]{};", "[1]".repeat(1000)),
        "arrays and structs",
    );
    refused(
        "buffer B { float a[2000000], b[2000000]; }; void main() { a = b; }".to_owned(),
        "limit of 4194304 bytes",
    );
    refused(
        (1..20_000)
            .map(|size| format!("void f(int a[{size}]);"))
            .collect(),
        "limit of 16000000 steps",
    );
    refused(
        format!("float {};", "x".repeat(40_000)),
        "limit of 32768 characters",
    );
    let structs: String = (0..18)
        .map(|level| format!("struct S{} {{ S{level} a, b; }};", level + 1))
        .collect();
    let blocks: String = (0..1000)
        .map(|index| format!("buffer B{index} {{ S18 s{index}; }};"))
        .collect();
    assert_eq!(
        outcome(format!(
            "struct S0 {{ float x; }}; {structs} {blocks} void main() {{}}"
        )),
        Ok(())
    );
}

#[test]
fn a_struct_that_doubles_at_each_level_is_not_walked() {
    let structs: String = (0..40)
        .map(|level| format!("struct S{} {{ S{level} a, b; }};", level + 1))
        .collect();
    refused(
        format!("struct S0 {{ float x; }}; {structs}"),
        "limit of 4194304 bytes",
    );
}
