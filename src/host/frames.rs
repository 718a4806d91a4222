//! A list of frame numbers, as in `1,100,200-300`, or `1-629:4` for every fourth.

use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};

pub const LAST_FRAME: u32 = i32::MAX as u32;
const MAX_LENGTH: usize = 1_000_000;

/// In the order given, and never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameList(pub Vec<u32>);

pub fn parse_frame(text: &str) -> Result<u32> {
    let frame = text.trim().parse().ok().filter(|frame| (1..=LAST_FRAME).contains(frame));
    frame.with_context(|| format!("`{text}` is not a frame; frames run from 1 to {LAST_FRAME}"))
}

impl FromStr for FrameList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut frames = Vec::new();
        for item in text.split(',') {
            let (item, step) = item.split_once(':').unwrap_or((item, "1"));
            let step = step.trim().parse().ok().filter(|&step: &usize| step > 0);
            let step = step.context("a step is a whole number from 1, as in 1-629:4")?;
            let range = item.split_once('-').filter(|(first, _)| !first.is_empty());
            ensure!(
                range.is_some() || step == 1,
                "a step needs a range, as in 1-629:4; a range is written {item}-{step}"
            );
            let (first, last) = range.unwrap_or((item, item));
            let (first, last) = (parse_frame(first)?, parse_frame(last)?);
            ensure!(first <= last, "{item} runs backwards; write {last}-{first}");
            ensure!(
                frames.len() + (last - first) as usize / step < MAX_LENGTH,
                "a list holds at most {MAX_LENGTH} frames"
            );
            frames.extend((first..=last).step_by(step));
        }
        Ok(Self(frames))
    }
}

impl FrameList {
    pub fn sorted(&self) -> Vec<u32> {
        let mut frames = self.0.clone();
        frames.sort_unstable();
        frames.dedup();
        frames
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges_are_read() {
        assert_eq!("9, 1,3-5".parse::<FrameList>().unwrap().0, [9, 1, 3, 4, 5]);
        assert_eq!("2-9:3,1".parse::<FrameList>().unwrap().0, [2, 5, 8, 1]);
        for bad in ["1-9:0", "1-9:", "1:9", "", "0", "-1", "5-3", "1,,2", "1-", "x", "1-2000000000", "4294967296"] {
            assert!(bad.parse::<FrameList>().is_err(), "{bad}");
        }
    }
}
