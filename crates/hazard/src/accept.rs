//! Comments that accept the hazards of their line.

use crate::Kind;

/// Whether a line has a comment `nirsim: accept`, with no kind after it or with this one.
pub(crate) fn accepts(line: &str, kind: Kind) -> bool {
    let start = ["//", "/*", ";"]
        .iter()
        .filter_map(|mark| line.find(mark))
        .min();
    let comment = start.and_then(|start| line[start..].split_once("nirsim:"));
    let words = comment
        .map_or("", |(_, rest)| rest)
        .split(|c: char| !c.is_alphanumeric());
    let mut words = words.filter(|word| !word.is_empty());
    if words.next() != Some("accept") {
        return false;
    }
    let named = |word: &str| Kind::ALL.into_iter().find(|kind| kind.name() == word);
    let kinds: Vec<Kind> = words.map_while(named).collect();
    kinds.is_empty() || kinds.contains(&kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_accepts_the_kinds_that_it_names_or_all() {
        let accepted = |line| Kind::ALL.map(|kind| accepts(line, kind));
        assert_eq!(accepted("x = 1; // nirsim: accept, it is noise"), [true; 5]);
        assert_eq!(
            accepted("x = 1; /* nirsim: accept race, precision: no undefined value */"),
            [false, false, true, false, true]
        );
        assert_eq!(accepted("x = 1; // nirsim: acceptable"), [false; 5]);
        assert_eq!(accepted("x = 1; // accept"), [false; 5]);
    }
}
