//! What the language accepts and rejects, from the files in `tests/rules`.
//!
//! A case is a paragraph. Its first line is `STAGE VERSION: accept`, or has a part of the first
//! error's message in place of `accept`. A line `---` begins another unit of the same stage. If
//! there is no `main`, an empty one is added. What is accepted must give valid IR.

use nir_core::{Diagnostic, Source, Stage};
use nir_glsl::{Options, compile, link_stage};

fn judge(stage: Stage, version: u16, text: &str) -> Result<(), Vec<Diagnostic>> {
    let main = if text.contains("main") {
        ""
    } else {
        "\nvoid main() {}"
    };
    for mediump_is_16_bit in [false, true] {
        let mut options = Options::default();
        options.default_version = Some(version);
        options.mediump_is_16_bit = mediump_is_16_bit;
        let text = format!("{text}{main}");
        let units = text
            .split("\n---\n")
            .map(|unit| compile(stage, &Source::new("case", unit), &options));
        let units = units.collect::<Result<Vec<_>, _>>()?;
        let shader = link_stage(&units.iter().collect::<Vec<_>>())?;
        nir_validate::validate(&shader).unwrap_or_else(|violation| panic!("{violation}\n{text}"));
    }
    Ok(())
}

fn check(file: &str) {
    let mut wrong = Vec::new();
    for case in file.split("\n\n") {
        let (head, text) = case.split_once('\n').unwrap();
        let (language, expected) = head.split_once(": ").unwrap();
        let (stage, version) = language.split_once(' ').unwrap();
        match judge(
            Stage::from_name(stage).unwrap(),
            version.parse().unwrap(),
            text,
        ) {
            Ok(()) if expected == "accept" => {}
            Err(errors) if errors[0].message.contains(expected) => {}
            Ok(()) => wrong.push(format!("{case}\nwas accepted")),
            Err(errors) => wrong.push(format!("{case}\n{}", errors[0])),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("rules/", stringify!($name), ".txt")));
        }
    )*};
}

files!(
    expressions,
    primitives,
    statements,
    declarations,
    interfaces,
    builtins,
    linking
);

fn errors(text: &str) -> Vec<Diagnostic> {
    let source = Source {
        first_line: 10,
        ..Source::new("scene.frag", text)
    };
    compile(Stage::Fragment, &source, &Options::default()).unwrap_err()
}

#[test]
fn an_error_shows_its_place() {
    let expected = "\
error: `colour` is not declared
  --> scene.frag:11:20
   |
11 |     gl_FragColor = colour; 
   |                    ^
   |";
    pretty_assertions::assert_eq!(
        errors("void main() {\n    gl_FragColor = colour;\n}")[0].to_string(),
        expected
    );
}

#[test]
fn each_faulty_statement_has_one_error() {
    let found = errors("void main() {\n int a = 1.0;\n a++;\n break;\n}");
    let lines: Vec<_> = found
        .iter()
        .map(|error| error.location.as_ref().unwrap().line)
        .collect();
    assert_eq!(lines, [11, 13]);
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let code = |text: &str| {
        let unit = compile(
            Stage::Fragment,
            &Source::new("a", text),
            &Options::default(),
        )
        .unwrap();
        format!("{:#}", link_stage(&[&unit]).unwrap())
    };
    let clean = "#version 120\n#define HALF \\\n 0.5\nvoid main() { // note\n gl_FragColor = vec4(HALF); }\n";
    let saved = format!(
        "\u{feff}{}",
        clean
            .trim_end()
            .replace('\n', "\r\n")
            .replace(' ', "\t")
            .replace("note", "\u{fffd}é\0")
    );
    assert_eq!(code(&saved), code(clean));
}
