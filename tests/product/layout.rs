//! The rules in docs/architecture.md that a search can check.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::project;

const LAYERS: [&str; 18] = [
    "cli", "inspect", "diff", "check", "host", "report", "diagnose", "compare", "replay", "record", "scenes",
    "program", "settings", "chain", "assets", "math", "system", "book",
];

/// The lines of a module that match.
fn grep(module: &str, pattern: &str) -> String {
    let path = Some(project(&format!("src/{module}"))).filter(|folder| folder.is_dir());
    let path = path.unwrap_or_else(|| project(&format!("src/{module}.rs")));
    let found = Command::new("grep").args(["-rnE", pattern]).arg(path).output().unwrap();
    assert!(found.stderr.is_empty(), "{module}");
    String::from_utf8(found.stdout).unwrap()
}

#[test]
fn imports_run_one_way() {
    assert_eq!(grep("lib", "^pub mod").lines().count(), LAYERS.len());
    for (index, module) in LAYERS.iter().enumerate().skip(1) {
        assert_eq!(grep(module, &format!(r"crate::({})\b", LAYERS[..index].join("|"))), "");
    }
}

#[test]
fn comparing_knows_only_pictures() {
    assert_eq!(grep("compare", r"crate::(record|replay|system)\b|\bgl::"), "");
}

#[test]
fn imports_within_the_panel_run_one_way() {
    let layers = [
        "replay",
        "scene",
        "draws",
        "contents",
        "messages",
        "side",
        "labels",
        "probe",
        "thumbnails",
        "figure",
        "chain_editor",
        "widgets",
        "painter",
        "input",
        "colours",
    ];
    for (index, module) in layers.iter().enumerate().skip(1) {
        let above = format!(r"(super|panel)::(\{{(.*, )?)?({})\b", layers[..index].join("|"));
        assert_eq!(grep(&format!("host/panel/{module}"), &above), "");
    }
}

/// By file: the files beside it that it imports.
fn imports_of_siblings() -> BTreeMap<PathBuf, Vec<PathBuf>> {
    let mut imports: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for module in LAYERS.into_iter().filter(|module| project(&format!("src/{module}")).is_dir()) {
        for line in grep(module, "^use super::").lines() {
            let (file, imported) =
                (Path::new(line.split_once(".rs:").unwrap().0), line.split_once("super::").unwrap().1);
            let names: Vec<&str> = match imported.strip_prefix('{') {
                Some(list) => list.split([',', ' ', '}']).collect(),
                None => imported.split([':', ';']).take(1).collect(),
            };
            imports.entry(file.into()).or_default().extend(names.into_iter().map(|name| file.with_file_name(name)));
        }
    }
    imports
}

#[test]
fn the_files_of_a_folder_import_each_other_in_no_circle() {
    let mut imports = imports_of_siblings();
    assert!(imports.len() > 100);
    // Whatever is left when no file can be taken away is in a circle, or imports one.
    while let Some((leaf, _)) = imports.iter().find(|(_, others)| others.iter().all(|it| !imports.contains_key(it))) {
        imports.remove(&leaf.clone());
    }
    assert!(imports.is_empty(), "{imports:#?}");
}

#[test]
fn scenes_know_no_tooling_and_data_knows_no_gl() {
    assert_eq!(grep("scenes", r"\b(glfw|egui)::|std::time"), "");
    for module in ["settings", "chain", "assets", "math"] {
        assert_eq!(grep(module, r"\bgl::|gl_objects"), "");
    }
}

#[test]
fn the_port_builds_from_few_crates() {
    let tree = "tree --locked --offline --no-default-features --edges normal,build --prefix none --format {p}";
    let listed = Command::new(env!("CARGO")).args(tree.split(' ')).current_dir(project("")).output().unwrap();
    let listed = String::from_utf8(listed.stdout).unwrap();
    let crates: BTreeSet<&str> = listed.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    assert!((10..=45).contains(&crates.len()), "{crates:#?}");
}
