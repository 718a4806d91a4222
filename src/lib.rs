//! The code behind the `envmap` command. It is a library only so that tests and examples can reach
//! it; the command line is the stable interface.
//!
//! docs/architecture.md has the layers.

pub mod assets;
pub mod chain;
pub mod cli;
pub mod diff;
pub mod gl_objects;
pub mod host;
pub mod math;
pub mod program;
pub mod scenes;
pub mod settings;
pub mod torus;
pub mod utils;
