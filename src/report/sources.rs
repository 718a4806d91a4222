//! Finds the reader's own files: the C++ that a call comes from, and the file that a shader's text was read from.

use std::path::{Path, PathBuf};

use crate::assets::listing::visible_entries;
use crate::assets::picture::has_image_extension;
use crate::record::launch::Executable;
use crate::record::project;
use crate::record::recording::lines::Location;

/// A recording may name any file. Only these are shown.
const SOURCE_TYPES: [&str; 11] = ["cpp", "cc", "cxx", "c", "h", "hpp", "hh", "inl", "m", "mm", "rs"];
const MAX_BYTES: u64 = 1 << 20;
const MOST_FILES: usize = 500;

#[derive(Default)]
pub struct Sources {
    /// Where the program runs, and where it may have been built.
    folders: Vec<PathBuf>,
}

pub struct SourceFile {
    /// As an editor that is started here can open it.
    pub name: String,
    pub lines: Vec<String>,
}

fn read(path: &Path) -> Option<SourceFile> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_BYTES)?;
    let text = String::from_utf8_lossy(&std::fs::read(path).ok()?).trim_start_matches('\u{feff}').to_owned();
    let (whole, here) = (std::path::absolute(path).ok()?, std::env::current_dir().ok()?);
    let name = whole.strip_prefix(&here).unwrap_or(&whole).display().to_string();
    Some(SourceFile { name, lines: text.lines().map(str::to_owned).collect() })
}

impl Sources {
    pub fn of_program(executable: &Executable) -> Self {
        Self { folders: [vec![executable.folder.clone()], project::candidates(&executable.path)].concat() }
    }

    pub fn of_recording(path: &Path) -> Self {
        Self { folders: project::candidates(path).into_iter().take(1).collect() }
    }

    /// A compiler writes a file's name as it was given it, which may have been from another folder or machine.
    pub fn file_of(&self, location: &Location) -> Option<SourceFile> {
        let (given, last_part) = (Path::new(&*location.file), location.file.rsplit(['/', '\\']).next()?);
        given.extension().filter(|found| SOURCE_TYPES.iter().any(|it| found.eq_ignore_ascii_case(it)))?;
        let whole = self.folders.iter().map(|folder| folder.join(given));
        let by_name = self.folders.iter().map(|folder| folder.join(last_part));
        whole
            .chain([given.to_owned()].into_iter().filter(|it| it.is_absolute()))
            .chain(by_name)
            .find_map(|path| read(&path))
    }

    /// The file that holds a shader line for line, and how many lines come before it there. It may be a string in one
    /// of the `callers`.
    pub fn holder_of(&self, shader: &str, callers: &[Location]) -> Option<(SourceFile, usize)> {
        let wanted: Vec<(usize, &str)> =
            shader.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty()).collect();
        let locate = |file: SourceFile| {
            let holds = |&(index, line): &(usize, &str), start: usize| {
                file.lines.get(start + index).is_some_and(|it| it.contains(line))
            };
            let start = (0..file.lines.len()).find(|&start| wanted.iter().all(|line| holds(line, start)))?;
            Some((file, start))
        };
        let files = self.files_nearby().into_iter().filter_map(|path| read(&path));
        let found = files.chain(callers.iter().filter_map(|caller| self.file_of(caller))).filter_map(locate);
        // A longer file holds other lines besides.
        found.filter(|_| wanted.len() > 1).min_by_key(|(file, _)| file.lines.concat().len())
    }

    fn files_nearby(&self) -> Vec<PathBuf> {
        let (mut level, mut files): (Vec<PathBuf>, Vec<PathBuf>) =
            (self.folders.iter().take(1).cloned().collect(), Vec::new());
        for _ in 0..3 {
            let entries = level.iter().flat_map(|folder| visible_entries(folder).unwrap_or_default()).take(MOST_FILES);
            let (folders, others): (Vec<PathBuf>, Vec<PathBuf>) = entries.partition(|path| path.is_dir());
            files.extend(others.into_iter().filter(|path| path.extension().is_some() && !has_image_extension(path)));
            level = folders;
        }
        files
    }
}
