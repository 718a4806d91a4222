//! The files that a program expects to find when it runs.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// The shader files whose names are written in the executable.
fn shader_names(program: &Path) -> Vec<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\x00((?:\.\.?[/\\])*\w[\w/\\.-]{0,80}\.(?:glsl|vert|frag|vs|fs))\b").expect("valid")
    });
    let is_small = program.metadata().is_ok_and(|metadata| metadata.len() < 1 << 28);
    let bytes = if is_small { std::fs::read(program).unwrap_or_default() } else { Vec::new() };
    let mut names: Vec<String> =
        NAME.captures_iter(&bytes).map(|found| String::from_utf8_lossy(&found[1]).into_owned()).collect();
    names.sort();
    names.dedup();
    names
}

pub fn missing_files(program: &Path, folder: &Path) -> Vec<String> {
    shader_names(program).into_iter().filter(|name| !folder.join(name).exists()).collect()
}
