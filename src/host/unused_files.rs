//! Warns of shader files that lie beside the scene's own and are never read, such as a sky's under another name.

use std::path::{Path, PathBuf};

use super::stamp::{Stamp, stamp};
use crate::assets::listing::{file_name, visible_entries};
use crate::assets::shader::{Diagnostic, ShaderFolder};
use crate::program::Programs;

const EXTENSIONS: [&str; 13] =
    ["glsl", "vert", "frag", "geom", "tesc", "tese", "vs", "fs", "gs", "vsh", "fsh", "vshader", "fshader"];

#[derive(Default)]
pub struct UnusedFiles {
    /// The folder as it was when it was last listed, and the shader files in it.
    listing: (Option<(PathBuf, Stamp)>, Vec<PathBuf>),
    pub warnings: Vec<Diagnostic>,
}

fn is_a_shader(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// For one who starts the window among the shaders of some other program, and expects to see those.
pub fn note_for_the_working_folder(shaders: &ShaderFolder) -> Option<&'static str> {
    let has_shaders = |folder| visible_entries(Path::new(folder)).unwrap_or_default().iter().any(|it| is_a_shader(it));
    let are_built_in = shaders.root().is_none() && shaders.built_in_set().is_none();
    (are_built_in && [".", "shaders"].into_iter().any(has_shaders)).then_some(
        "The shaders in this folder are another program's, so this is envmap's own scene. To see yours, and edit \
         them live: envmap inspect --run PROGRAM",
    )
}

impl UnusedFiles {
    /// True if the warnings have changed.
    pub fn refresh(&mut self, programs: &Programs, shaders: &ShaderFolder) -> bool {
        let folder = programs.iter().next().and_then(|first| shaders.folder_of(first.spec.fragment_file));
        let state = folder.and_then(|folder| stamp(&folder).map(|stamp| (folder, stamp)));
        if state != self.listing.0 {
            let entries = state.iter().flat_map(|(folder, _)| visible_entries(folder).unwrap_or_default());
            self.listing = (state.clone(), entries.filter(|path| is_a_shader(path)).collect());
        }
        let seen = || programs.iter().flat_map(|program| &program.attempt.seen).map(|seen| &seen.path);
        // An include may spell its path in another way.
        let is_read = |path: &PathBuf| {
            seen().any(|seen| seen == path) || seen().any(|seen| seen.canonicalize().ok() == path.canonicalize().ok())
        };
        let warn = |path: &PathBuf| {
            let files = programs.iter().flat_map(|program| [program.spec.vertex_file, program.spec.fragment_file]);
            let names = files.map(|file| file_name(Path::new(file))).collect::<Vec<_>>().join(", ");
            let message =
                format!("{} is not used. This scene reads {names}; rename it, or #include it", path.display());
            Diagnostic::warning(None, message)
        };
        let warnings: Vec<Diagnostic> = self.listing.1.iter().filter(|path| !is_read(path)).map(warn).collect();
        std::mem::replace(&mut self.warnings, warnings) != self.warnings
    }
}
