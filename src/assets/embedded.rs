//! The copies of `glsl/` and `cubeMap/` that `build.rs` puts in the binary.

use std::path::Path;

/// Each file's path from the project's root, and its bytes.
pub const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub fn get(path: &Path) -> Option<&'static [u8]> {
    FILES.iter().find(|(name, _)| Path::new(name) == path).map(|(_, bytes)| *bytes)
}
