//! Runs and records a program, and reads, replays and observes a recording.

pub mod frame;
#[cfg(target_os = "linux")]
pub mod linux;
mod output;
pub mod process;
pub mod project;
pub mod recorder;
pub mod recording;
