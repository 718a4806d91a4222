//! `envmap init`: the built-in files, as copies to edit.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::output::write_new;
use crate::assets::embedded::FILES;

/// Writes every file under `folder` that is not there yet. Returns how many it wrote, and the
/// files that it left alone.
pub fn copy_to(folder: &Path) -> Result<(usize, Vec<PathBuf>)> {
    let mut kept = Vec::new();
    for (name, bytes) in FILES {
        let path = folder.join(name);
        if !write_new(&path, |draft| draft.write(|file| Ok(file.write_all(bytes)?)))? {
            kept.push(path);
        }
    }
    Ok((FILES.len() - kept.len(), kept))
}
