//! Finds the program that was built from a project's folder.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::project::{holds_any, is_build_folder, is_project};
use crate::assets::listing::{file_name, visible_entries};

const DEEPEST: u32 = 6;
const MOST_NAMED: usize = 10;
/// CMake's trial programs, and other people's libraries with their tools.
const NOT_THE_READERS: [&str; 4] = ["CMakeFiles", "_deps", "vcpkg_installed", "packages"];

#[derive(Debug)]
pub struct NotBuilt(PathBuf);

impl fmt::Display for NotBuilt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let folder = self.0.display();
        write!(formatter, "{folder} is not built: neither it nor its build folders hold a program for this system")
    }
}

impl std::error::Error for NotBuilt {}

/// Windows' shells pass `class\*` on as it is. It stands for the folders in `class`.
pub fn expand_star(given: PathBuf) -> Vec<PathBuf> {
    let class = given.parent().filter(|_| given.ends_with("*") && !given.exists());
    let class = class.map(|folder| if folder.as_os_str().is_empty() { Path::new(".") } else { folder });
    let mut folders = class.and_then(|folder| visible_entries(folder).ok()).unwrap_or_default();
    folders.retain(|entry| entry.is_dir());
    if folders.is_empty() { vec![given] } else { folders }
}

pub fn program_in(folder: &Path) -> Result<PathBuf> {
    let mut found = Vec::new();
    search(folder, false, DEEPEST, &mut found);
    if found.is_empty() && holds_any(folder, &["vcxproj"]) {
        found = programs_of_solution(folder);
    }
    found.sort();
    match &found[..] {
        [] => bail!(NotBuilt(folder.to_owned())),
        [only] => Ok(only.clone()),
        several => {
            let mut names: Vec<String> = several.iter().take(MOST_NAMED).map(|it| it.display().to_string()).collect();
            names.extend((several.len() > MOST_NAMED).then(|| "...".into()));
            bail!("{} has {} programs: {}. Name the one to run", folder.display(), several.len(), names.join(", "))
        }
    }
}

/// Visual Studio builds each project of a solution into the solution's folder, under the project's name.
fn programs_of_solution(project: &Path) -> Vec<PathBuf> {
    let named_parent = project.parent().filter(|it| project.file_name().is_some() && !it.as_os_str().is_empty());
    let solution = named_parent.map_or_else(|| project.join(".."), Path::to_owned);
    let mut found = Vec::new();
    if holds_any(&solution, &["sln", "slnx"]) {
        for folder in visible_entries(&solution).unwrap_or_default().iter().filter(|it| is_build_folder(it)) {
            search(folder, true, DEEPEST, &mut found);
        }
    }
    found.retain(|program| project.join(file_name(program).trim_end_matches(".exe").to_owned() + ".vcxproj").exists());
    found
}

fn search(folder: &Path, is_in_a_build: bool, depth: u32, found: &mut Vec<PathBuf>) {
    let entries = visible_entries(folder).unwrap_or_default();
    for entry in &entries {
        if is_program(entry) {
            found.push(entry.clone());
        } else if depth > 0 && entry.is_dir() && !entry.is_symlink() && !NOT_THE_READERS.contains(&&*file_name(entry)) {
            let is_build = is_in_a_build || is_build_folder(entry) || folder.join("CMakeCache.txt").exists();
            // An unpacked zip file has one folder inside another.
            if is_build || is_project(entry) || entries.len() == 1 {
                search(entry, is_build, depth - 1, found);
            }
        }
    }
}

/// Whether it is a compiled program for this system. A script is more often the one that builds it.
fn is_program(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    if !path.is_file() || name.trim_end_matches(".exe") == "envmap" {
        return false;
    }
    if cfg!(windows) {
        return name.ends_with(".exe");
    }
    let mut start = [0; 17];
    let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    let is_library = name.ends_with(".so") || name.contains(".so.") || name.ends_with(".dylib");
    let is_executable = match start {
        // An ELF file's type is 2 or 3, and a Mach-O file's is 2. The last is a Mac's file for several processors.
        [0x7f, b'E', b'L', b'F', .., kind] => cfg!(target_os = "linux") && (kind == 2 || kind == 3),
        [0xcf, 0xfa, 0xed, 0xfe, ..] => cfg!(target_os = "macos") && start[12] == 2,
        [0xca, 0xfe, 0xba, 0xbe, ..] => cfg!(target_os = "macos"),
        _ => false,
    };
    is_read && is_executable && !is_library
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// Files whose names end in `!` are programs.
    fn found(given: &str, files: &[&str]) -> String {
        let root = tempfile::tempdir().unwrap();
        for file in files {
            let path = root.path().join(file.trim_end_matches('!'));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, if file.ends_with('!') { "\x7fELF............\x03" } else { "#!/bin/sh" }).unwrap();
        }
        let result = program_in(&root.path().join(given));
        let text = result.map_or_else(|error| error.to_string(), |path| path.display().to_string());
        text.replace(&format!("{}/", root.path().display()), "")
    }

    #[test]
    fn the_usual_layouts_lead_to_the_one_program() {
        assert_eq!(found("p", &["p/a.out!", "p/build.sh", "p/libSOIL2.so!", "p/glew/bin/glewinfo!"]), "p/a.out");
        assert_eq!(found("p", &["p/b/CMakeCache.txt", "p/b/CMakeFiles/3/a.out!", "p/b/app/t!"]), "p/b/app/t");
        assert_eq!(found("p", &["p/main.cpp", "p/out/build/x64-Debug/t!"]), "p/out/build/x64-Debug/t");
        assert_eq!(found("p", &["p/zip/s/s.sln", "p/zip/s/x64/Debug/t!"]), "p/zip/s/x64/Debug/t");
        let solution = ["s/s.sln", "s/A/A.vcxproj", "s/B/B.vcxproj", "s/C/C.vcxproj", "s/x64/Debug/A!", "s/Debug/B!"];
        assert_eq!(found("s/A", &solution), "s/x64/Debug/A");
        assert_eq!(found("s", &solution), "s has 2 programs: s/Debug/B, s/x64/Debug/A. Name the one to run");
        assert!(found("s/C", &solution).starts_with("s/C is not built"));
    }

    #[test]
    fn a_classmates_program_is_never_taken() {
        assert!(found("c/one", &["c/one/A.vcxproj", "c/two/x64/Debug/A!", "c/build/A!"]).contains("not built"));
    }
}
