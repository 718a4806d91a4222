//! apitrace recordings: making one, reading what each draw call used, and replaying the pictures.

pub mod capture;
mod file;
pub mod fixed_state;
pub mod process;
pub mod replay;
pub mod textures;
pub mod tracker;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use file::CallReader;
use tracker::{RecordedFrame, Tracker};

/// Whether the file begins as apitrace's own format does.
pub fn is_plain_recording(path: &Path) -> bool {
    let mut magic = [0; 2];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"at"
}

pub fn is_recording(path: &Path) -> bool {
    is_plain_recording(path) || path.extension().is_some_and(|extension| extension == "trace")
}

pub fn apitrace() -> Result<PathBuf> {
    which::which("apitrace").ok().context(
        "recordings need apitrace, which is not installed. On Debian or Ubuntu: sudo apt install apitrace. \
         Elsewhere, see https://apitrace.github.io. An image or a folder of frames needs nothing",
    )
}

/// The frames of a recording, one at a time.
pub struct FrameReader {
    calls: CallReader,
    pub tracker: Tracker,
}

impl FrameReader {
    pub fn open(path: &Path) -> Result<Self> {
        let calls =
            CallReader::open(path).with_context(|| format!("{} is not a usable apitrace recording", path.display()))?;
        Ok(Self { calls, tracker: Tracker::default() })
    }

    pub fn next_frame(&mut self) -> Result<Option<RecordedFrame>> {
        while let Some(call) = self.calls.next_call().context("the recording is damaged")? {
            if let Some(frame) = self.tracker.apply(&call) {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }
}

/// What one quick pass over a recording finds.
#[derive(Default)]
pub struct Survey {
    /// The number of the call that ends each frame.
    pub swaps: Vec<u64>,
    /// Enough frames from the start to tell how the torus turns.
    pub opening: Vec<RecordedFrame>,
    pub draws_anything: bool,
    /// As it stood at the end.
    pub tracker: Tracker,
}

impl Survey {
    pub const OPENING_FRAMES: usize = 24;

    pub fn of(path: &Path) -> Result<Self> {
        let (mut frames, mut survey) = (FrameReader::open(path)?, Self::default());
        while let Some(frame) = frames.next_frame()? {
            survey.swaps.push(frame.swap_call);
            survey.draws_anything |= !frame.draws.is_empty();
            if survey.opening.len() < Self::OPENING_FRAMES {
                survey.opening.push(frame);
            }
        }
        Ok(Self { tracker: frames.tracker, ..survey })
    }
}
