//! The crates depend on each other as `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use pretty_assertions::assert_eq;
use tests::repository;

type Graph = BTreeMap<String, BTreeSet<String>>;

/// The rows of the table whose first cell is a crate, with the crates in their last cell.
fn documented() -> Graph {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let names = |cell: &str| {
        cell.split('`')
            .skip(1)
            .step_by(2)
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let rows = page.lines().filter(|line| line.starts_with("| `"));
    let cells = rows.map(|row| {
        row.trim_matches('|')
            .split('|')
            .map(names)
            .collect::<Vec<_>>()
    });
    cells
        .map(|cells| {
            (
                cells[0][0].clone(),
                cells[cells.len() - 1].iter().cloned().collect(),
            )
        })
        .collect()
}

fn declared() -> Graph {
    let folders = fs::read_dir(repository("crates"))
        .unwrap()
        .map(|entry| entry.unwrap());
    let crates: Vec<String> = folders
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    let dependencies = |name: &String| {
        let manifest =
            fs::read_to_string(repository(&format!("crates/{name}/Cargo.toml"))).unwrap();
        let manifest: toml::Table = manifest.parse().unwrap();
        let all = manifest["dependencies"].as_table().unwrap().keys();
        (
            name.clone(),
            all.filter(|other| crates.contains(other))
                .cloned()
                .collect(),
        )
    };
    crates.iter().map(dependencies).collect()
}

#[test]
fn the_table_of_crates_is_true() {
    assert_eq!(documented(), declared());
}
