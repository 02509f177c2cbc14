//! GL's enumerants, without the `GL_` prefix.
#![allow(missing_docs, non_upper_case_globals)]

include!(concat!(env!("OUT_DIR"), "/enums.rs"));

/// The value of a name such as `GL_RGBA8`.
pub fn value_of(name: &str) -> Option<u32> {
    let name = name.strip_prefix("GL_")?;
    let index = NAMES.binary_search_by_key(&name, |entry| entry.0).ok()?;
    Some(NAMES[index].1)
}

/// A value's name, for a message. Small values have too many names, and are given as numbers.
pub fn name_of(value: u32) -> String {
    let names = NAMES
        .iter()
        .filter(|entry| entry.1 == value && value > 0x100);
    match names.min_by_key(|(name, _)| (name.ends_with("_BIT"), name.len())) {
        Some((name, _)) => format!("GL_{name}"),
        None => format!("{value:#x}"),
    }
}

/// The values of the names that begin with a prefix.
pub(crate) fn values_with_prefix(prefix: &str) -> impl Iterator<Item = u32> {
    let rest = &NAMES[NAMES.partition_point(|entry| entry.0 < prefix)..];
    rest.iter()
        .take_while(move |entry| entry.0.starts_with(prefix))
        .map(|entry| entry.1)
}
