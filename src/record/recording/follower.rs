//! Surveys a recording while apitrace is still writing it.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;

use super::file::CallReader;
use super::survey::Survey;

const PAUSE: Duration = Duration::from_millis(2);

/// The limit on what comes after the first frame holds once there are enough frames to show what is repeated.
pub const SIZE_LIMIT: &str = "300 MB after the first frame, or 2 GB in all";
const MOST_BYTES_AFTER_FIRST_FRAME: u64 = 300_000_000;
const MOST_BYTES: u64 = 2_000_000_000;
const FEWEST_FRAMES: u32 = 4;

#[derive(Default)]
struct Progress {
    frames: AtomicU32,
    never_swaps: AtomicBool,
    /// How much had been read when the first frame ended.
    first_frame_bytes: AtomicU64,
    /// Whether the file will grow no more.
    is_complete: AtomicBool,
}

pub struct Follower {
    path: PathBuf,
    progress: Arc<Progress>,
    thread: Option<JoinHandle<Result<Survey>>>,
}

impl Follower {
    /// The file need not exist yet.
    pub fn start(path: PathBuf) -> Self {
        let progress = Arc::new(Progress::default());
        let (followed, shared) = (path.clone(), progress.clone());
        Self { path, progress, thread: Some(thread::spawn(move || follow(&followed, &shared))) }
    }

    /// In bytes, once there is a file.
    pub fn size(&self) -> Option<u64> {
        self.path.metadata().ok().map(|metadata| metadata.len())
    }

    pub fn frame_count(&self) -> u32 {
        self.progress.frames.load(Ordering::Relaxed)
    }

    pub fn never_swaps(&self) -> bool {
        self.progress.never_swaps.load(Ordering::Relaxed)
    }

    pub fn is_too_large(&self) -> bool {
        let size = self.size().unwrap_or(0);
        let after_first_frame = size.saturating_sub(self.progress.first_frame_bytes.load(Ordering::Relaxed));
        size > MOST_BYTES || (self.frame_count() >= FEWEST_FRAMES && after_first_frame > MOST_BYTES_AFTER_FIRST_FRAME)
    }

    /// For when the writer has ended.
    pub fn finish(mut self) -> Result<Survey> {
        let thread = self.thread.take().expect("it is finished only once");
        drop(self);
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.progress.is_complete.store(true, Ordering::SeqCst);
    }
}

/// Only a reading that began after the writer's end may fail. Any other is tried again.
fn follow(path: &Path, progress: &Arc<Progress>) -> Result<Survey> {
    loop {
        let was_complete = progress.is_complete.load(Ordering::SeqCst);
        // A program that makes no GL call leaves no file, or only the start of one.
        let has_calls = path.metadata().is_ok_and(|metadata| metadata.len() > 2);
        let survey = has_calls.then(|| read(path, progress));
        match survey {
            Some(Ok(survey)) => return Ok(survey),
            _ if was_complete => return survey.unwrap_or_else(|| Ok(Survey::default())),
            _ => thread::sleep(PAUSE),
        }
    }
}

fn read(path: &Path, progress: &Arc<Progress>) -> Result<Survey> {
    let file = GrowingFile { file: File::open(path)?, progress: progress.clone() };
    Survey::default().read(CallReader::new(Box::new(BufReader::new(file)))?, |survey| {
        progress.frames.store(survey.frame_count(), Ordering::Relaxed);
        progress.never_swaps.store(survey.never_swaps(), Ordering::Relaxed);
    })
}

/// At its end, a read waits for more.
struct GrowingFile {
    file: File,
    progress: Arc<Progress>,
}

impl Read for GrowingFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let was_complete = self.progress.is_complete.load(Ordering::SeqCst);
            // A script may run several programs, and each starts the file afresh.
            let position = self.file.stream_position()?;
            if self.file.metadata()?.len() < position {
                return Err(io::Error::other("the recording was started again"));
            }
            if self.progress.frames.load(Ordering::Relaxed) == 0 {
                self.progress.first_frame_bytes.store(position, Ordering::Relaxed);
            }
            match self.file.read(out)? {
                0 if !was_complete => thread::sleep(PAUSE),
                count => return Ok(count),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn block(events: &[u8]) -> Vec<u8> {
        let packed = snap::raw::Encoder::new().compress_vec(events).unwrap();
        [&(packed.len() as u32).to_le_bytes()[..], &packed].concat()
    }

    /// The first block, and one more for each further frame.
    fn swaps(count: u8) -> Vec<u8> {
        let first = block(b"\x05\0\0\0\x0eglXSwapBuffers\0\0\x01\0\0");
        [b"at".to_vec(), first]
            .into_iter()
            .chain((1..count).map(|call| block(&[0, 0, 0, 0, 1, call, 0])))
            .flatten()
            .collect()
    }

    fn wait_for(follower: &Follower, frames: u32) {
        let has_them = (0..5000).any(|_| {
            thread::sleep(PAUSE);
            follower.frame_count() == frames
        });
        assert!(has_them, "{frames} frames never came");
    }

    #[test]
    fn it_waits_for_the_file_and_for_the_rest_of_a_block_and_starts_again_with_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, bytes) = (folder.path().join("a.trace"), swaps(9));
        assert_eq!(Follower::start(path.clone()).finish().unwrap().frame_count(), 0);

        let follower = Follower::start(path.clone());
        let (mut file, (most, rest)) = (File::create(&path).unwrap(), bytes.split_at(bytes.len() - 3));
        file.write_all(most).unwrap();
        wait_for(&follower, 8);
        file.write_all(rest).unwrap();
        wait_for(&follower, 9);

        std::fs::write(&path, swaps(2)).unwrap();
        let survey = follower.finish().unwrap();
        assert_eq!((survey.frame_count(), survey.is_cut_short), (2, false));
    }
}
