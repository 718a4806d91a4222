//! The copies of `glsl/` and `cubeMap/` that `build.rs` puts in the binary.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Each file's path from the project's root, and its bytes.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub fn get(path: &Path) -> Option<&'static [u8]> {
    FILES.iter().find(|(name, _)| Path::new(name) == path).map(|(_, bytes)| *bytes)
}

/// Writes every file under `folder` that is not there yet. Returns how many it wrote, and the
/// files that it left alone.
pub fn copy_to(folder: &Path) -> Result<(usize, Vec<PathBuf>)> {
    let mut kept = Vec::new();
    for (name, bytes) in FILES {
        let path = folder.join(name);
        let failed = || format!("cannot write {}", path.display());
        fs::create_dir_all(path.parent().unwrap_or(folder)).with_context(failed)?;
        match fs::File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => kept.push(path),
            file => {
                // A half-written file would be kept by the next attempt.
                let written = file.with_context(failed)?.write_all(bytes);
                written.inspect_err(|_| drop(fs::remove_file(&path))).with_context(failed)?;
            }
        }
    }
    Ok((FILES.len() - kept.len(), kept))
}
