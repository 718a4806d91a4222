//! `envmap.h`: what we ask of it through the environment, and what it tells us through its channel.

use std::io::{BufRead, Read};
use std::path::Path;
use std::process::Command;

use image::{RgbImage, imageops};

use crate::system::MAX_SIDE;

pub const HEADER: &str = include_str!("envmap.h");
pub const HOW_TO_ADD_IT: &str = "run `envmap header > envmap.h`, and build again with `-include envmap.h`";
/// More swaps than this before the first draw are frames of a program that starts with an empty scene.
pub const MOST_BLANK_SWAPS: u32 = 7;
const LONGEST_LINE: u64 = 100;

#[derive(Clone, Copy, Default)]
pub struct Requests {
    /// The header ends the program after this frame.
    pub last_frame: u32,
    /// How many swaps come before frame 1.
    pub blank_swaps: u32,
    pub wants_pictures: bool,
    /// With this, a program draws something else only if the clock drives it.
    pub shifts_clock: bool,
}

pub enum Message {
    /// Sent before `main` begins.
    Started,
    Frame(SentFrame),
    /// It draws no more until an event comes, so the header ends it.
    WaitsForEvents,
}

pub struct SentFrame {
    pub size: (u32, u32),
    pub samples: u32,
    /// False too if the header could not see the draws.
    pub has_drawn: bool,
    pub picture: Option<RgbImage>,
}

impl Requests {
    pub fn add_to(self, command: &mut Command, channel: &Path) {
        command
            .env("ENVMAP_CHANNEL", channel)
            .env("ENVMAP_LAST_FRAME", self.last_frame.to_string())
            .env("ENVMAP_BLANK_SWAPS", self.blank_swaps.to_string())
            .env("ENVMAP_PICTURES", if self.wants_pictures { "1" } else { "0" })
            .env("ENVMAP_CLOCK_START", if self.shifts_clock { "1.37" } else { "0" });
    }
}

/// `None` at the channel's end.
pub fn read_message(channel: &mut dyn BufRead) -> Option<Message> {
    let mut line = String::new();
    channel.take(LONGEST_LINE).read_line(&mut line).ok()?;
    let mut words = line.split_whitespace();
    match words.next()? {
        "starts" => Some(Message::Started),
        "waits" => Some(Message::WaitsForEvents),
        "frame" => {
            let numbers: Vec<u32> = words.flat_map(str::parse).collect();
            let [width, height, samples, has_drawn, has_picture] = numbers.try_into().ok()?;
            let picture = if has_picture == 1 { Some(read_picture(channel, width, height)?) } else { None };
            Some(Message::Frame(SentFrame { size: (width, height), samples, has_drawn: has_drawn == 1, picture }))
        }
        _ => None,
    }
}

fn read_picture(channel: &mut dyn BufRead, width: u32, height: u32) -> Option<RgbImage> {
    let mut picture = (width.max(height) <= MAX_SIDE).then(|| RgbImage::new(width, height))?;
    channel.read_exact(&mut picture).ok()?;
    imageops::flip_vertical_in_place(&mut picture);
    Some(picture)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_comes_bottom_row_first_and_half_of_one_is_none() {
        let mut channel = &b"starts\nframe 1 2 0 1 1\n\n\n\nabcframe 1 2 0 1 1\nabc"[..];
        assert!(matches!(read_message(&mut channel), Some(Message::Started)));
        let Some(Message::Frame(frame)) = read_message(&mut channel) else { panic!("no frame") };
        assert_eq!(frame.picture.unwrap().into_raw(), b"abc\n\n\n");
        assert!(read_message(&mut channel).is_none());
    }
}
