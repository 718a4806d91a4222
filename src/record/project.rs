//! Where a program must run to find its files. Visual Studio and CMake put the executable in a build folder, and
//! leave the shaders and `cubeMap` in the project's.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::assets::listing::{file_name, visible_entries};

const SHADER_TYPES: [&str; 5] = ["glsl", "vert", "frag", "vs", "fs"];
const PROJECT_TYPES: [&str; 6] = ["cpp", "cc", "vcxproj", "sln", "slnx", "xcodeproj"];

fn contents(program: &Path) -> Vec<u8> {
    let is_small = program.metadata().is_ok_and(|metadata| metadata.len() < 1 << 28);
    if is_small { std::fs::read(program).unwrap_or_default() } else { Vec::new() }
}

pub fn holds_text(program: &Path, text: &str) -> bool {
    memchr::memmem::find(&contents(program), text.as_bytes()).is_some()
}

/// Whether a path that is written in the executable has a part of this name.
pub fn names_folder(program: &Path, name: &str) -> bool {
    let bytes = contents(program);
    let is_boundary = |at: Option<usize>| at.and_then(|at| bytes.get(at)).is_some_and(|byte| b"\0/\\".contains(byte));
    memchr::memmem::find_iter(&bytes, name)
        .any(|at| is_boundary(at.checked_sub(1)) && is_boundary(Some(at + name.len())))
}

/// Whether it is a Linux executable that was built without `-g`. A script may start one that has lines.
pub fn is_built_without_lines(program: &Path) -> bool {
    let bytes = contents(program);
    let has_section = |name: &str| memchr::memmem::find(&bytes, name.as_bytes()).is_some();
    bytes.starts_with(b"\x7fELF") && !has_section("debug_line") && !has_section(".gnu_debuglink")
}

/// The shader files whose names are written in the executable.
fn shader_names(program: &Path) -> Vec<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?-u)\x00((?:\.\.?[/\\])*\w[\w/\\.-]{{0,80}}\.(?:glsl\w+|{}))\b", SHADER_TYPES.join("|")))
            .expect("valid")
    });
    let bytes = contents(program);
    let mut names: Vec<String> =
        NAME.captures_iter(&bytes).map(|found| String::from_utf8_lossy(&found[1]).into_owned()).collect();
    names.sort();
    names.dedup();
    names
}

pub fn missing_files(program: &Path, folder: &Path) -> Vec<String> {
    shader_names(program).into_iter().filter(|name| !folder.join(name).exists()).collect()
}

pub fn holds_any(folder: &Path, extensions: &[&str]) -> bool {
    let is_one = |path: &PathBuf| {
        path.extension().is_some_and(|found| extensions.iter().any(|it| found.eq_ignore_ascii_case(it)))
    };
    visible_entries(folder).unwrap_or_default().iter().any(is_one)
}

/// Whether a folder holds a program's source.
pub fn is_project(folder: &Path) -> bool {
    holds_any(folder, &PROJECT_TYPES) || holds_any(folder, &SHADER_TYPES) || folder.join("CMakeLists.txt").exists()
}

pub fn is_build_folder(folder: &Path) -> bool {
    let name = file_name(folder).to_lowercase();
    let words = [
        "x64",
        "x86",
        "win32",
        "arm64",
        "debug",
        "release",
        "relwithdebinfo",
        "minsizerel",
        "build",
        "out",
        "bin",
        "target",
    ];
    name.split(['-', '_']).any(|word| words.contains(&word)) || folder.join("CMakeCache.txt").exists()
}

/// The executable's own folder, and then those that its build folders lie in. Only build folders are left, so
/// that one student's program never runs with another's files.
pub fn candidates(program: &Path) -> Vec<PathBuf> {
    let mut folder = program.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned();
    let mut found = vec![folder.clone()];
    for _ in 0..4 {
        let absolute = std::path::absolute(&folder).unwrap_or_default();
        // CMake's tree repeats the source's, so its subfolders may have any name.
        let is_in_cmake_tree = absolute.ancestors().take(3).any(|above| above.join("CMakeCache.txt").exists());
        if !is_build_folder(&absolute) && !is_in_cmake_tree {
            break;
        }
        folder = match folder.parent().filter(|_| folder.file_name().is_some()) {
            Some(parent) if parent.as_os_str().is_empty() => ".".into(),
            Some(parent) => parent.to_owned(),
            None => folder.join(".."),
        };
        found.extend(program.file_stem().map(|project| folder.join(project)));
        found.extend([folder.clone(), folder.join("src")]);
        // A solution's one project may be named otherwise than its executable.
        let projects: Vec<PathBuf> =
            visible_entries(&folder).unwrap_or_default().into_iter().filter(|it| holds_any(it, &["vcxproj"])).collect();
        found.extend(<[PathBuf; 1]>::try_from(projects).into_iter().flatten());
    }
    found
}

/// The first candidate that has most of what the program needs.
pub fn working_folder(program: &Path) -> PathBuf {
    let names = shader_names(program);
    let score = |folder: &PathBuf| {
        let named = names.iter().filter(|name| folder.join(name).exists()).count();
        (named, usize::from(folder.join("cubeMap").is_dir()) + usize::from(holds_any(folder, &SHADER_TYPES)))
    };
    let folders = candidates(program).into_iter().filter(|folder| folder.is_dir());
    folders.rev().max_by_key(score).unwrap_or_else(|| ".".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(files: &[&str]) -> String {
        let root = tempfile::tempdir().unwrap();
        for file in files {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "\0vertShader.glsl\0").unwrap();
        }
        working_folder(&root.path().join(files[0])).strip_prefix(&root).unwrap().display().to_string()
    }

    #[test]
    fn the_usual_layouts_lead_to_the_projects_folder() {
        assert_eq!(chosen(&["s/x64/Debug/Torus.exe", "s/Other/vertShader.glsl", "s/Torus/vertShader.glsl"]), "s/Torus");
        assert_eq!(chosen(&["s/x64/Debug/a.exe", "s/Ch9/Ch9.vcxproj", "s/Ch9/vertShader.glsl"]), "s/Ch9");
        assert_eq!(chosen(&["p/out/build/x64-Debug/a.exe", "p/vertShader.glsl"]), "p");
        assert_eq!(chosen(&["p/mine/src/a", "p/mine/CMakeCache.txt", "p/src/vertShader.glsl"]), "p/src");
        assert_eq!(chosen(&["p/build/a", "p/build/vertShader.glsl", "p/vertShader.glsl"]), "p/build");
    }

    #[test]
    fn a_classmates_files_are_never_taken() {
        assert_eq!(chosen(&["class/one/a", "class/two/vertShader.glsl", "class/vertShader.glsl"]), "class/one");
    }
}
