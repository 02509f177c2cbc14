//! What an earlier release has stored still opens whole, and damage gives an error.

use std::fs;

use nir_core::{Shader, Source};
use pretty_assertions::assert_eq;

fn stored(name: &str) -> Vec<u8> {
    fs::read(tests::repository("tests/formats").join(name)).unwrap()
}

fn stored_text() -> String {
    String::from_utf8(stored("version_1.nir")).unwrap()
}

fn parse(text: &str) -> Result<String, nir_core::Diagnostic> {
    Shader::parse(&Source::new("stored.nir", text)).map(|shader| shader.to_string())
}

#[test]
fn version_1_of_both_forms_opens_whole() {
    let text = stored_text();
    assert_eq!(parse(&text).unwrap(), text);
    let shader = Shader::from_binary(&stored("version_1.nirb")).unwrap();
    nir_validate::validate(&shader).unwrap();
    assert_eq!(shader.to_string(), text);
}

#[test]
fn text_as_editors_save_it_is_the_same() {
    let text = stored_text();
    let saved = format!(
        "\u{feff}// caf\u{fffd}\r\n{}",
        text.trim_end().replace("  ", "\t").replace('\n', "\r\n")
    );
    assert_eq!(parse(&saved).unwrap(), text);
}

#[test]
fn errors_in_text_name_their_line() {
    for (old, new, line, message) in [
        ("nir 1", "nir 2", 1, "version 2"),
        ("f16x2", "f16x5", 2, "expected a type"),
        ("\"binding\"", "\"bind\"", 3, "unknown field `bind`"),
        ("b1: %7", "b9: %7", 15, "no block has the label `b9`"),
        ("fmul %8.x", "fmul %80.x", 28, "`%80` is not defined"),
        ("barrier", "barier", 23, "expected an operation"),
    ] {
        let error = parse(&stored_text().replacen(old, new, 1)).unwrap_err();
        assert!(error.message.contains(message), "{error}");
        assert_eq!(error.location.unwrap().line, line, "{message}");
    }
}

#[test]
fn a_damaged_binary_is_refused_or_validated_but_never_trusted() {
    let bytes = stored("version_1.nirb");
    for end in 0..bytes.len() {
        assert!(Shader::from_binary(&bytes[..end]).is_err());
    }
    let mut refused = 0;
    for (index, flip) in
        (0..bytes.len()).flat_map(|index| [1, 4, 0x80, 0xff].map(|flip| (index, flip)))
    {
        let mut damaged = bytes.clone();
        damaged[index] ^= flip;
        refused += usize::from(
            Shader::from_binary(&damaged)
                .map_or(true, |shader| nir_validate::validate(&shader).is_err()),
        );
    }
    assert!(refused > 3 * bytes.len());
    let newer = [&bytes[..4], &[2], &bytes[5..]].concat();
    assert!(
        Shader::from_binary(&newer)
            .unwrap_err()
            .message
            .contains("version 2")
    );
}
