//! `envmap.h`, and what it says on the standard output of a program that includes it.

use std::io::{BufRead, Read, Write};
use std::process::Command;

use image::{RgbImage, imageops};

use crate::system::MAX_SIDE;

pub const HEADER: &str = include_str!("envmap.h");
const LONGEST_LINE: u64 = 1 << 16;

pub enum Message {
    /// Sent before `main` begins.
    Started,
    Frame(SentFrame),
}

pub struct SentFrame {
    pub size: (u32, u32),
    pub samples: u32,
    pub picture: Option<RgbImage>,
}

/// Has the header, if the program includes it, set the clock and end the program after `frames`.
pub fn ask_for_frames(command: &mut Command, frames: u32) {
    command.env("ENVMAP_FRAMES", frames.to_string());
}

pub fn ask_for_pictures(command: &mut Command) {
    command.env("ENVMAP_PICTURES", "1");
}

/// With this, a program draws something else only if the clock drives it.
pub fn shift_clock(command: &mut Command) {
    command.env("ENVMAP_CLOCK_START", "1.37");
}

/// The header's next message. What the program itself prints goes on to `output`.
pub fn read_message(stdout: &mut dyn BufRead, output: &mut dyn Write) -> Option<Message> {
    loop {
        let mut bytes = Vec::new();
        stdout.take(LONGEST_LINE).read_until(b'\n', &mut bytes).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(&bytes);
        // The program may have left a line of its own unfinished.
        let (printed, said) = line.rsplit_once("envmap.h ").unwrap_or((&line, ""));
        let numbers = said.strip_prefix("frame ").map(|rest| rest.split_whitespace().flat_map(str::parse).collect());
        let message = match numbers.and_then(|numbers: Vec<u32>| <[u32; 4]>::try_from(numbers).ok()) {
            Some([width, height, samples, has_picture]) => {
                let picture = if has_picture == 1 { Some(read_picture(stdout, width, height)?) } else { None };
                Message::Frame(SentFrame { size: (width, height), samples, picture })
            }
            None if said.trim_end() == "starts" => Message::Started,
            None => {
                output.write_all(&bytes).ok()?;
                continue;
            }
        };
        output.write_all(printed.as_bytes()).ok()?;
        return Some(message);
    }
}

fn read_picture(stdout: &mut dyn BufRead, width: u32, height: u32) -> Option<RgbImage> {
    let mut picture = (width.max(height) <= MAX_SIDE).then(|| RgbImage::new(width, height))?;
    stdout.read_exact(&mut picture).ok()?;
    imageops::flip_vertical_in_place(&mut picture);
    Some(picture)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pictures_are_taken_out_from_among_the_programs_own_words() {
        let mut stdout = &b"envmap.h starts\nsee envmap.h here\nfps: envmap.h frame 1 2 0 1\n\n\n\nabc60\n"[..];
        let mut printed = Vec::new();
        assert!(matches!(read_message(&mut stdout, &mut printed), Some(Message::Started)));
        let Some(Message::Frame(frame)) = read_message(&mut stdout, &mut printed) else { panic!("no frame") };
        assert_eq!(frame.picture.unwrap().into_raw(), b"abc\n\n\n");
        assert!(read_message(&mut stdout, &mut printed).is_none());
        assert_eq!(printed, b"see envmap.h here\nfps: 60\n");
    }
}
