//! Takes a program's pictures from `envmap.h` through a pipe, where there is no apitrace. The program waits while
//! the pipe is full, so nothing piles up.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use image::RgbImage;

use super::header::{self, Message, SentFrame};
use super::launch::{self, Executable, FILLS_MEMORY, MESA_PROFILE_OVERRIDE, PATIENCE, Running};
use super::process::{Display, Errors};

pub struct Handover<'a> {
    executable: &'a Executable,
    running: Running,
    frames_taken: u32,
    /// The last that was taken.
    picture: RgbImage,
    pub samples: u32,
    pub overrides_profile: bool,
}

impl<'a> Handover<'a> {
    pub fn start(executable: &'a Executable, frames: u32, display: &Display) -> Result<Self> {
        let plain = Self::start_as(executable, frames, display, false)?;
        let is_black = |handover: &Self| handover.picture.iter().all(|&value| value == 0);
        if cfg!(target_os = "linux") && is_black(&plain) {
            let overridden =
                Self::start_as(executable, frames, display, true).ok().filter(|overridden| !is_black(overridden));
            return Ok(overridden.unwrap_or(plain));
        }
        Ok(plain)
    }

    fn start_as(executable: &'a Executable, frames: u32, display: &Display, overrides_profile: bool) -> Result<Self> {
        let mut command = display.command(&std::path::absolute(&executable.path)?);
        header::ask_for_pictures(command.envs(overrides_profile.then_some(MESA_PROFILE_OVERRIDE)));
        let running = executable.start(command, frames, Errors::Apart)?;
        if running.messages.next_within(PATIENCE / 3)?.is_none() {
            bail!(
                "there is no apitrace to record {0}, and {0} does not include envmap.h. Run `envmap header > envmap.h`, \
                 and build it again with `-include envmap.h`. Or install apitrace (Debian or Ubuntu: sudo apt install \
                 apitrace; Windows: https://apitrace.github.io), which cannot record on a Mac",
                executable.path.display()
            );
        }
        let mut handover =
            Self { executable, running, frames_taken: 0, picture: RgbImage::default(), samples: 1, overrides_profile };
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

    fn take_next(&mut self, patience: Duration) -> Result<()> {
        let (deadline, Running { messages, process, .. }) = (Instant::now() + patience, &mut self.running);
        let mut message = None;
        while message.is_none() && Instant::now() < deadline {
            let has_ended = process.wait_for(Duration::ZERO)?.is_some();
            message = messages.next_within(Duration::from_secs(1))?;
            if has_ended {
                break;
            }
            let is_runaway = message.is_none() && self.frames_taken == 0 && process.is_filling_memory();
            ensure!(!is_runaway, "{} {FILLS_MEMORY}", self.executable.path.display());
        }
        if let Some(Message::Frame(SentFrame { picture: Some(picture), samples, .. })) = message {
            (self.picture, self.samples) = (picture, samples.max(1));
            self.frames_taken += 1;
            return Ok(());
        }
        let status = process.wait_for(Duration::from_secs(1))?;
        process.stop();
        let (name, drawn, output) = (self.executable.path.display(), self.frames_taken, process.output.text());
        let printed = launch::what_it_printed(&output);
        match launch::failure(status, &output) {
            Some(failure) => bail!("{name} {failure} after {}. {printed}", launch::frames(drawn)),
            None if status.is_none() => {
                bail!("{name} stopped drawing after {}, and seems to hang. {printed}", launch::frames(drawn))
            }
            None if drawn == 0 => bail!(
                "{name} exited before it drew a frame. Include envmap.h in the file that calls glfwSwapBuffers. {printed}"
            ),
            None => bail!("{name} exited after {}. If it is meant to, give --frames 1-{drawn}", launch::frames(drawn)),
        }
    }
}
