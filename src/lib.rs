//! `book` is the port, and stands alone. The other modules are the `envmap` command, and are a library
//! only so that tests and examples can reach them: the command line is the stable interface.
//!
//! docs/architecture.md has the layers.

pub mod book;

#[cfg(feature = "tools")]
pub mod assets;
#[cfg(feature = "tools")]
pub mod chain;
#[cfg(feature = "tools")]
pub mod check;
#[cfg(feature = "tools")]
pub mod cli;
#[cfg(feature = "tools")]
pub mod compare;
#[cfg(feature = "tools")]
pub mod diagnose;
#[cfg(feature = "tools")]
pub mod diff;
#[cfg(feature = "tools")]
pub mod host;
#[cfg(feature = "tools")]
pub mod inspect;
#[cfg(feature = "tools")]
pub mod math;
#[cfg(feature = "tools")]
pub mod program;
#[cfg(feature = "tools")]
pub mod record;
#[cfg(feature = "tools")]
pub mod replay;
#[cfg(feature = "tools")]
pub mod report;
#[cfg(feature = "tools")]
pub mod scenes;
#[cfg(feature = "tools")]
pub mod settings;
#[cfg(feature = "tools")]
pub mod system;
