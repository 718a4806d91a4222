//! A recording's real pictures: apitrace's replay of it, cut to the window's size.

use anyhow::{Result, ensure};
use image::RgbImage;

use super::observe::Detail;
use super::player::Player;
use crate::assets::picture::crop;
use crate::record::process::Display;
use crate::record::recording::Recording;
use crate::record::recording::replay::Replay;

pub struct Pictures<'a> {
    recording: &'a Recording,
    replay: Replay,
    /// Whether a blank picture has been shown to be the program's own doing.
    may_be_blank: bool,
    /// The size of the replay's window, which never shrinks. The picture is its bottom left.
    pub surface: (u32, u32),
}

pub fn is_blank(picture: &RgbImage) -> bool {
    picture.pixels().all(|pixel| *pixel == picture[(0, 0)])
}

impl<'a> Pictures<'a> {
    /// `frames` are in order, and must be taken in that order.
    pub fn start(recording: &'a Recording, frames: &[u32], display: &Display) -> Result<Self> {
        Ok(Self { recording, replay: Replay::start(recording, frames, display)?, may_be_blank: false, surface: (0, 0) })
    }

    pub fn take(&mut self, frame: u32) -> Result<RgbImage> {
        let mut picture = self.replay.next_picture(frame)?;
        self.surface = picture.dimensions();
        let (width, height) = self.recording.survey.frame(frame).size;
        let (width, height) = (width.min(picture.width()), height.min(picture.height()));
        if (width, height) != self.surface {
            picture = crop(&picture, (0, picture.height() - height), (width, height));
        }
        if !self.may_be_blank && is_blank(&picture) {
            ensure!(
                !self.draws_something(frame).unwrap_or(false),
                "apitrace's replay of frame {frame} is blank, although the recorded calls do draw. The fault is in \
                 the replay, and not in the program. Try another version of apitrace or of the graphics driver. Or \
                 include envmap.h (see `envmap header`), and take apitrace off the PATH"
            );
            self.may_be_blank = true;
        }
        Ok(picture)
    }

    /// By a second opinion: our own player's.
    fn draws_something(&self, frame: u32) -> Result<bool> {
        let mut player = Player::new(self.recording)?;
        let size = player.capture(frame, Detail::Picture)?.size;
        Ok(player.unknown.is_empty() && !is_blank(&player.picture(size)))
    }
}
