//! The copies of `glsl/` and `cubeMap/` that `build.rs` puts in the binary.

use std::borrow::Cow;
use std::path::Path;

/// Each file's path from the project's root, and its bytes. A `const` would be copied into the binary for each use.
pub static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// `scripts/run` names the project's folder, so that an edit there counts without a new build.
pub fn get(path: &Path) -> Option<Cow<'static, [u8]>> {
    match std::env::var_os("ENVMAP_PROJECT") {
        Some(project) => std::fs::read(Path::new(&project).join(path)).ok().map(Cow::Owned),
        None => FILES.iter().find(|(name, _)| Path::new(name) == path).map(|(_, bytes)| Cow::Borrowed(*bytes)),
    }
}
