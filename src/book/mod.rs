//! Program 9.3 of Gordon and Clevenger's book, and all that it needs. Start at `prog9_3.rs`.
//!
//! Nothing here imports from the rest of envmap.

pub mod gl_objects;
pub mod prog9_3;
pub mod rotate;
pub mod soil2;
pub mod torus;
pub mod utils;
pub mod window;

/// An error is a message for the reader.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
