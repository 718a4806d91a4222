//! Has apitrace replay a recording, and takes its pictures from a pipe, one at a time.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, RgbImage};

use super::apitrace;
use super::process::{Display, Group, last_words};
use crate::host::interrupt;

pub struct Replay {
    pictures: BufReader<ChildStdout>,
    log: PathBuf,
    _process: Group,
}

fn replay_command(display: &Display) -> Result<Command> {
    let mut command = display.command(&apitrace()?);
    // With the override that cures the book's black window, apitrace refuses the context.
    command.args(["replay", "--headless", "--benchmark"]).env_remove("MESA_GL_VERSION_OVERRIDE");
    Ok(command)
}

impl Replay {
    /// `swaps` are the calls that end the frames wanted, in order.
    pub fn start(recording: &Path, swaps: &[u64], display: &Display, scratch: &Path) -> Result<Self> {
        let (calls, log) = (scratch.join("calls"), scratch.join("replay.log"));
        fs::write(&calls, swaps.iter().map(|call| format!("{call}\n")).collect::<String>())?;
        let mut command = replay_command(display)?;
        command
            .args(["--snapshot-prefix=-", &format!("--snapshot=@{}", calls.display())])
            .arg(std::path::absolute(recording)?);
        let mut process = Group::spawn(command.stdout(Stdio::piped()).stderr(File::create(&log)?))?;
        Ok(Self { pictures: BufReader::new(process.0.stdout.take().expect("piped")), log, _process: process })
    }

    pub fn next_picture(&mut self, frame: u32) -> Result<RgbImage> {
        let picture = PnmDecoder::new(&mut self.pictures).and_then(DynamicImage::from_decoder);
        interrupt::check()?;
        Ok(picture
            .ok()
            .with_context(|| format!("apitrace could not replay frame {frame}. It said:\n{}", last_words(&self.log)))?
            .into_rgb8())
    }
}

/// The driver that replays, which on a machine with two may not be the one that draws our side.
pub fn renderer(recording: &Path, call: u64, display: &Display) -> Result<String> {
    let mut command = replay_command(display)?;
    let state = command
        .arg(format!("--dump-state={call}"))
        .arg(std::path::absolute(recording)?)
        .stderr(Stdio::null())
        .output()?
        .stdout;
    let name = regex::bytes::Regex::new(r#""GL_RENDERER": "([^"]*)""#)?
        .captures(&state)
        .context("apitrace could not name its driver")?;
    Ok(String::from_utf8_lossy(&name[1]).into_owned())
}
