//! What `--out` means, and what must not be written over there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::assets::listing::{file_name, list_paths, visible_entries};
use crate::system::output::is_our_png;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Png,
    Gif,
    Folder,
}

pub fn target_of(out: &Path) -> Result<Target> {
    let extension = out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    // As `mp4` and `webp` do, and the ends of `run-0.5` and `take.v2` do not.
    let names_a_type = (3..=4).contains(&extension.len())
        && extension.chars().all(|c| c.is_ascii_alphanumeric())
        && extension.chars().any(|c| c.is_ascii_alphabetic());
    Ok(match extension.as_str() {
        _ if out.is_dir() || out.to_string_lossy().ends_with(std::path::is_separator) => Target::Folder,
        "png" => Target::Png,
        "gif" => Target::Gif,
        _ if names_a_type || out == Path::new("-") => bail!(
            "cannot write {}; --out takes FILE.png, FILE.gif or a folder for PNG frames. To name a folder so, end it \
                with /",
            out.display()
        ),
        _ => Target::Folder,
    })
}

pub fn frame_path(folder: &Path, frame: u32) -> PathBuf {
    folder.join(format!("{frame:04}.png"))
}

/// The files that a run will replace. Fails if a folder would lose a file that is not ours, or end up with two
/// runs' frames.
pub fn files_replaced(out: &Path, target: Target, frames: &[u32]) -> Result<Vec<PathBuf>> {
    if target != Target::Folder || !out.is_dir() {
        return Ok(vec![out.to_owned()]);
    }
    let frames: BTreeSet<u32> = frames.iter().copied().collect();
    let (mut replaced, mut others) = (Vec::new(), Vec::new());
    for path in visible_entries(out).with_context(|| format!("cannot read {}", out.display()))? {
        // Windows and macOS ignore letter case.
        let name = file_name(&path).to_lowercase();
        let frame = name.strip_suffix(".png").and_then(|stem| stem.parse().ok());
        if let Some(frame) = frame.filter(|&frame| frame_path(out, frame) == out.join(&name)) {
            if frames.contains(&frame) { &mut replaced } else { &mut others }.push(path);
        }
    }
    let foreign: Vec<&PathBuf> = replaced.iter().filter(|path| !is_our_png(path)).collect();
    let (folder, way_out) = (out.display(), "Move them away, or choose another --out");
    ensure!(foreign.is_empty(), "{folder} holds files that envmap did not write: {}. {way_out}", list_paths(foreign));
    ensure!(others.is_empty(), "{folder} holds frames that are not in this run: {}. {way_out}", list_paths(&others));
    Ok(replaced)
}

/// Follows links, on both sides.
pub fn refuse_to_replace_inputs(replaced: &[PathBuf], inputs: &[(&str, Vec<PathBuf>)]) -> Result<()> {
    let real = |files: &[PathBuf]| files.iter().filter_map(|file| file.canonicalize().ok()).collect::<BTreeSet<_>>();
    let replaced = real(replaced);
    for (what, files) in inputs {
        if let Some(file) = real(files).intersection(&replaced).next() {
            bail!("{} is {what}; choose another --out", file.display());
        }
    }
    Ok(())
}
