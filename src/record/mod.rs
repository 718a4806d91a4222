//! Runs and records a program, and reads a recording.

pub mod built;
mod channel;
pub mod environment;
mod failure;
pub mod handover;
pub mod header;
pub mod launch;
#[cfg(target_os = "linux")]
pub mod linux;
mod output;
pub mod process;
pub mod project;
pub mod recorder;
pub mod recording;
mod run;
