//! Shader text: where it is found, what is sent to the driver, and what the driver's log means.

pub mod declarations;
mod folder;
pub mod glsl;
pub mod glsl_410;
pub mod instrument;
mod log;
pub mod rewrite;
mod source;
mod stage;

pub use folder::{BUILT_IN, Seen, ShaderFolder, built_in_sets, read_file};
pub use log::{Diagnostic, Place, Severity, parse_link_log, parse_log};
pub use source::{Line, Source, directive};
pub use stage::Stage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShaderStage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
}

impl ShaderStage {
    /// Those of a draw.
    pub const ALL: [Self; 5] = [Self::Vertex, Self::TessControl, Self::TessEvaluation, Self::Geometry, Self::Fragment];

    /// The stages that a program may leave out, and how the book's file names for them begin.
    pub const OPTIONAL: [(Self, &str); 3] =
        [(Self::TessControl, "tessC"), (Self::TessEvaluation, "tessE"), (Self::Geometry, "geom")];

    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::TessControl => "tessellation control",
            Self::TessEvaluation => "tessellation evaluation",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
        }
    }
}
