//! Runs and records a program, and reads, replays and observes a recording.

pub mod frame;
pub mod handover;
pub mod header;
pub mod launch;
#[cfg(target_os = "linux")]
pub mod linux;
mod output;
pub mod pictures;
pub mod process;
pub mod project;
pub mod recorder;
pub mod recording;
pub mod workshop;
