//! Tells whether the real clock changes what a program draws. Without `envmap.h`, all the frames that are compared may
//! be recorded in a tenth of a second, which says nothing of what it does later.

use std::time::Duration;

use anyhow::Result;

use crate::record::recorder::Recorder;
use crate::record::recording::Recording;
use crate::replay::replayer::{Painting, Replayer};

const SECONDS_WATCHED: u32 = 3;
const FRAMES_DRAWN: usize = 8;
/// Until then, two runs may differ in when the window gets its size.
const FIRST_SETTLED_FRAME: u32 = 11;

/// The same frames of one program, drawn over some seconds and at full speed.
pub struct TwoSpeeds {
    slow: Recording,
    fast: Recording,
}

impl TwoSpeeds {
    /// `None` if the `compared` frames take long enough as they are.
    pub fn record(recorder: &mut Recorder, compared: u32) -> Result<Option<Self>> {
        if recorder.drawing_time(compared) >= Duration::from_secs(SECONDS_WATCHED.into()) {
            return Ok(None);
        }
        let slow = recorder.record_seconds(SECONDS_WATCHED)?.recording;
        let count = slow.survey.frame_count().max(1);
        Ok(Some(Self { slow, fast: recorder.record(count, count)?.recording }))
    }

    /// Other calls are not enough: the time may go to a uniform that no shader uses.
    pub fn draw_other_pictures(&self) -> Result<bool> {
        let (slow, fast) = (&self.slow.survey, &self.fast.survey);
        let shared = FIRST_SETTLED_FRAME..=slow.frame_count().min(fast.frame_count());
        let unlike: Vec<u32> = shared.filter(|&it| slow.frame(it).digest.own != fast.frame(it).digest.own).collect();
        if unlike.is_empty() {
            return Ok(false);
        }
        // The two clocks are furthest apart at the end.
        let later = &unlike[unlike.len() / 2..];
        let mut slow = Replayer::new(&self.slow, Painting::Quick, None)?;
        let mut fast = Replayer::new(&self.fast, Painting::Quick, None)?;
        for &frame in later.iter().rev().step_by(later.len().div_ceil(FRAMES_DRAWN)).rev() {
            if slow.picture(frame)? != fast.picture(frame)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
