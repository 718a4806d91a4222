//! apitrace recordings: reading their calls.

pub mod call;
mod digest;
pub mod file;
pub mod follower;
pub mod lines;
pub mod survey;
pub mod window;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::handover::Rerun;
use super::process::{Process, apitrace};
use file::CallReader;
use survey::Survey;

pub const NO_GL_CALLS: &str = "swaps its buffers, but nothing was recorded of what it draws: apitrace saw no OpenGL call. \
    That happens if a program loads libOpenGL.so itself, as PyOpenGL does. Make it load libGL.so.1";

pub struct Recording {
    pub path: PathBuf,
    pub survey: Survey,
    /// What the user should know about how it was made.
    pub notes: Vec<String>,
    /// How to get the program's own pictures of these frames, if it includes `envmap.h`.
    pub rerun: Option<Rerun>,
}

/// Whether the file begins as apitrace's own format does.
fn is_plain_recording(path: &Path) -> bool {
    let mut magic = [0; 2];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"at"
}

pub fn is_recording(path: &Path) -> bool {
    is_plain_recording(path) || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("trace"))
}

impl Recording {
    /// One that is packed in another way is unpacked into `scratch`.
    pub fn open(given: &Path, scratch: &Path) -> Result<Self> {
        let (name, mut path) = (given.display(), std::path::absolute(given)?);
        if !is_plain_recording(given) {
            let unpacked = tempfile::tempdir_in(scratch)?.keep().join("unpacked.trace");
            let mut repack = Command::new(apitrace()?);
            repack.arg("repack").arg(&path).arg(&unpacked);
            let status = Process::spawn(repack, Stdio::null())?.wait_for(Duration::from_secs(120))?;
            let is_unpacked = status.is_some_and(|status| status.success()) && CallReader::open(&unpacked).is_ok();
            ensure!(is_unpacked, "{name} is not an apitrace recording");
            path = unpacked;
        }
        let survey = Survey::of(&path)?;
        ensure!(!survey.lacks_gl_calls(), "the program in {name} {NO_GL_CALLS}");
        let count = survey.frames.len();
        match count {
            0 if survey.is_cut_short => bail!("{name} is cut short before its first frame; record it again"),
            0 if survey.draws > 0 => bail!("{name} holds no frame: the program draws, but never calls glfwSwapBuffers"),
            0 => bail!("{name} holds no frame, and no draw call"),
            _ => {}
        }
        let cut_short = format!(
            "{name} is cut short after frame {count}: the program crashed or was stopped, or the file is incomplete."
        );
        Ok(Self { path, notes: survey.is_cut_short.then_some(cut_short).into_iter().collect(), survey, rerun: None })
    }
}
