//! The reader's own program in our window. A replay of its recording stands where a scene otherwise does.
//!
//! `inspection` answers questions about a recording, with no window. `inspector` keeps those answers on show.

mod code;
mod copies;
pub mod draw;
mod draws;
mod figure;
mod findings;
mod inspection;
mod inspector;
mod loops;
pub mod pixel;
pub mod recordings;
mod screen;
mod shader_files;
mod shaders;
mod view;
mod words;

pub use code::CodeLine;
pub use findings::Remark;
pub use inspection::Inspection;
pub use inspector::Inspector;
