//! The rules in docs/architecture.md that a search can check.

use std::process::Command;

use crate::support::project;

const LAYERS: [&str; 12] =
    ["cli", "diff", "host", "scenes", "utils", "program", "settings", "chain", "torus", "assets", "gl_objects", "math"];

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
fn scenes_know_no_tooling_and_data_knows_no_gl() {
    assert_eq!(grep("scenes", r"\b(glfw|egui)::|std::time"), "");
    for module in ["settings", "chain", "torus", "assets", "math"] {
        assert_eq!(grep(module, r"\bgl::|gl_objects"), "");
    }
}
