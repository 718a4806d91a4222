//! What a folder holds, for finding files and for saying what was found.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// In order, and without the hidden files that editors and macOS leave about.
pub fn visible_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| !file_name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Names for a message: the first few, then how many more there are.
pub fn list_some(names: &[String]) -> String {
    const SHOWN: usize = 14;
    match names.len() {
        0 => "nothing".into(),
        1..=SHOWN => names.join(", "),
        count => format!("{} and {} more", names[..SHOWN].join(", "), count - SHOWN),
    }
}

/// The same for files, without their folders.
pub fn list_paths<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    list_some(&paths.into_iter().map(|path| file_name(path)).collect::<Vec<_>>())
}
