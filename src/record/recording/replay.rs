//! Has apitrace replay a recording, and takes its pictures from a pipe, one at a time.

use std::collections::HashSet;
use std::io::BufRead;
use std::process::Stdio;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result};
use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, RgbImage};
use tempfile::TempDir;

use super::{Recording, profile};
use crate::record::launch::MESA_CURE;
use crate::record::output::excerpt;
use crate::record::process::{Display, Errors, Parts, Process, apitrace};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Replay {
    pictures: Parts<RgbImage>,
    process: Process,
    _lists: TempDir,
}

#[derive(Debug)]
pub struct ReplayFailure {
    pub frame: u32,
    said: String,
}

impl fmt::Display for ReplayFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { frame, said } = self;
        write!(formatter, "apitrace could not replay frame {frame}, or took over a minute. It said:\n{said}")
    }
}

/// The frames that must be drawn for `wanted` to look as they did. The first may draw what others keep, and a
/// frame that does not clear shows the one before.
pub fn frames_to_paint(wanted: &[u32]) -> HashSet<u32> {
    wanted.iter().flat_map(|&frame| [1, frame - 1, frame]).collect()
}

fn read_picture(stdout: &mut dyn BufRead) -> Option<RgbImage> {
    // Some builds print a line of their own first.
    while !stdout.fill_buf().ok().filter(|bytes| !bytes.is_empty())?.starts_with(b"P") {
        stdout.skip_until(b'\n').ok()?;
    }
    Some(PnmDecoder::new(stdout).and_then(DynamicImage::from_decoder).ok()?.into_rgb8())
}

impl Replay {
    /// `frames` are in order.
    pub fn start(recording: &Recording, frames: &[u32], display: &Display) -> Result<Self> {
        let (survey, lists, painted) = (&recording.survey, tempfile::tempdir()?, frames_to_paint(frames));
        let snapshots: Vec<u64> = frames.iter().map(|&frame| survey.frame(frame).swap).collect();
        let mut ignored = Vec::new();
        for frame in (1..frames[frames.len() - 1]).filter(|frame| !painted.contains(frame)) {
            ignored.extend(&survey.frame(frame).painting);
            ignored.push(survey.frame(frame).swap);
        }
        let mut command = display.command(&apitrace()?);
        // apitrace refuses a context whose profile Mesa has overridden. Only a version that is raised may stay.
        match std::env::var(MESA_CURE.0) {
            Ok(version) if version.as_str() >= "4.3" => command.env(MESA_CURE.0, version.trim_end_matches("COMPAT")),
            _ => command.env_remove(MESA_CURE.0),
        };
        // apitrace splits a list's path at commas, so the lists are named from within their folder.
        command.current_dir(&lists).args(["replay", "--headless", "--benchmark", "--snapshot-prefix=-"]);
        if !survey.draws_to_front {
            command.arg("--snapshot-force-backbuffer");
        }
        for (option, calls) in [("snapshot", snapshots), ("ignore-calls", ignored)] {
            if !calls.is_empty() {
                fs::write(lists.path().join(option), calls.iter().map(|call| format!("{call}\n")).collect::<String>())?;
                command.arg(format!("--{option}=@{option}"));
            }
        }
        if survey.samples > 1 {
            command.arg(format!("--samples={}", survey.samples));
        }
        match survey.open_profile_at.filter(|_| !survey.is_core) {
            Some(list_at) => {
                let copy = lists.path().join("compatibility.trace");
                profile::copy_asking_for_compatibility(&recording.path, list_at, &copy)?;
                command.arg(copy)
            }
            None => command.arg(&recording.path),
        };
        let (process, pictures) =
            Process::spawn_for(command, Stdio::null(), Errors::Apart, |stdout, _| read_picture(stdout))?;
        Ok(Self { pictures, process, _lists: lists })
    }

    /// It is as large as the largest viewport so far.
    pub fn next_picture(&mut self, frame: u32) -> Result<RgbImage> {
        self.pictures
            .next_within(PATIENCE)?
            .with_context(|| ReplayFailure { frame, said: excerpt(&self.process.output.text()) })
    }
}
