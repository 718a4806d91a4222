//! Takes a program's own pictures from `envmap.h`. The program waits while the channel is full, so nothing piles up.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use image::RgbImage;

use super::environment::RunEnvironment;
use super::failure;
use super::header::{HOW_TO_ADD_IT, MOST_BLANK_SWAPS, Message, Requests, SentFrame};
use super::launch::{self, Executable, MESA_PROFILE_OVERRIDE, PATIENCE, Running};
use crate::system::terminal::plural;

/// A program that includes the header, and what it takes to make it draw the same frames again.
#[derive(Clone)]
pub struct Rerun {
    pub executable: Executable,
    pub overrides_profile: bool,
    pub blank_swaps: u32,
}

/// The error for a program that did not draw the frame wanted.
#[derive(Debug)]
pub struct Stopped {
    pub message: String,
    /// Whether it crashed or hung.
    pub is_a_mistake: bool,
    pub waits_for_events: bool,
}

impl fmt::Display for Stopped {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.message.fmt(formatter)
    }
}

impl std::error::Error for Stopped {}

pub struct Handover {
    pub rerun: Rerun,
    running: Running,
    frames_taken: u32,
    /// These three are of the last frame that was taken.
    picture: RgbImage,
    has_drawn: bool,
    pub samples: u32,
}

impl Handover {
    /// Where no recording tells how to run the program, its first pictures do.
    pub fn start_unrecorded(executable: &Executable, frames: u32, environment: &RunEnvironment) -> Result<Self> {
        let plain = Rerun { executable: executable.clone(), overrides_profile: false, blank_swaps: 0 };
        let mut handover = Self::start_past_blank_swaps(plain.clone(), frames, environment)?;
        if cfg!(target_os = "linux") && handover.is_black() {
            let overridden =
                Self::start_past_blank_swaps(Rerun { overrides_profile: true, ..plain }, frames, environment);
            handover = overridden.ok().filter(|overridden| !overridden.is_black()).unwrap_or(handover);
        }
        Ok(handover)
    }

    fn start_past_blank_swaps(mut rerun: Rerun, frames: u32, environment: &RunEnvironment) -> Result<Self> {
        let mut first = Self::start(&rerun, frames.max(MOST_BLANK_SWAPS + 1), environment)?;
        if !first.is_blank() {
            return Ok(first);
        }
        while first.is_blank() && first.frames_taken <= MOST_BLANK_SWAPS && first.take_next(PATIENCE).is_ok() {}
        rerun.blank_swaps = if first.is_blank() { 0 } else { first.frames_taken - 1 };
        drop(first);
        Self::start(&rerun, frames, environment)
    }

    pub fn start(rerun: &Rerun, last_frame: u32, environment: &RunEnvironment) -> Result<Self> {
        let Rerun { executable, overrides_profile, blank_swaps } = rerun;
        let mut command = environment.display()?.command(&std::path::absolute(&executable.path)?);
        command.envs(overrides_profile.then_some(MESA_PROFILE_OVERRIDE));
        let requests = Requests { last_frame, blank_swaps: *blank_swaps, wants_pictures: true, shifts_clock: false };
        let running = executable.start(command, Some(requests), environment)?;
        let picture = RgbImage::default();
        let mut handover =
            Self { rerun: rerun.clone(), running, frames_taken: 0, picture, has_drawn: false, samples: 1 };
        if handover.running.next_message(PATIENCE / 3)?.is_none() {
            let status = handover.running.process.wait_for(Duration::ZERO)?;
            if status.is_some_and(|status| !status.success()) {
                bail!(handover.why_it_stopped()?);
            }
            let lacks = if executable.has_an_older_header() { "includes an older" } else { "does not include" };
            bail!(
                "there is no apitrace to record {0}, and {0} {lacks} envmap.h: {HOW_TO_ADD_IT}. Or install apitrace \
                 (Debian or Ubuntu: sudo apt install apitrace; Windows: https://apitrace.github.io), which cannot record \
                 on a Mac",
                executable.path.display()
            );
        }
        handover.take_next(executable.loading_patience())?;
        Ok(handover)
    }

    /// Frames must be asked for in order.
    pub fn picture(&mut self, frame: u32) -> Result<RgbImage> {
        while self.frames_taken < frame {
            self.take_next(PATIENCE)?;
        }
        Ok(self.picture.clone())
    }

    fn is_black(&self) -> bool {
        self.picture.iter().all(|&value| value == 0)
    }

    fn is_blank(&self) -> bool {
        !self.has_drawn && self.picture.pixels().all(|pixel| *pixel == self.picture[(0, 0)])
    }

    fn take_next(&mut self, patience: Duration) -> Result<()> {
        match self.running.next_message(patience)? {
            Some(Message::Frame(SentFrame { picture: Some(picture), samples, has_drawn, .. })) => {
                (self.picture, self.samples, self.has_drawn) = (picture, samples.max(1), has_drawn);
                self.frames_taken += 1;
                Ok(())
            }
            Some(Message::WaitsForEvents) => {
                let (name, drawn) = (self.rerun.executable.path.display(), self.frames_taken);
                let message = format!("{name} {}. Give --frames 1-{drawn}", launch::waits_after(drawn));
                bail!(Stopped { message, is_a_mistake: false, waits_for_events: true })
            }
            _ => bail!(self.why_it_stopped()?),
        }
    }

    fn why_it_stopped(&mut self) -> Result<Stopped> {
        let process = &mut self.running.process;
        let status = process.wait_for(Duration::from_secs(1))?;
        process.stop();
        let (name, drawn, output) = (self.rerun.executable.path.display(), self.frames_taken, process.output.text());
        let (frames, printed) = (plural(drawn as usize, "frame"), launch::what_it_printed(&output));
        let failure = failure::describe(status, &output);
        let message = match &failure {
            Some(failure) => format!("{name} {failure} after {frames}. {printed}"),
            None if status.is_none() => format!("{name} stopped drawing after {frames}, and seems to hang. {printed}"),
            None if drawn == 0 => format!(
                "{name} exited before it drew a frame. Include envmap.h in the file that calls glfwSwapBuffers. {printed}"
            ),
            None => format!("{name} exited after {frames}. If it is meant to, give --frames 1-{drawn}"),
        };
        Ok(Stopped { message, is_a_mistake: failure.is_some() || status.is_none(), waits_for_events: false })
    }
}
