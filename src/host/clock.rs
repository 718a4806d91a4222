//! Turns wall time into frame numbers, so that the speed does not follow the monitor's.

use std::time::{Duration, Instant};

use super::frames::LAST_FRAME;
use crate::scenes::FRAMES_PER_SECOND;

pub struct Clock {
    /// The frame shown when play began, or while paused.
    base: u32,
    playing_since: Option<Instant>,
}

impl Clock {
    pub fn paused_at(frame: u32) -> Self {
        Self { base: frame, playing_since: None }
    }

    pub fn is_playing(&self) -> bool {
        self.playing_since.is_some()
    }

    pub fn frame(&self, now: Instant) -> u32 {
        let played = self.playing_since.map_or(Duration::ZERO, |since| now - since);
        self.base.saturating_add((played.as_secs_f64() * FRAMES_PER_SECOND) as u32).min(LAST_FRAME)
    }

    pub fn play(&mut self, now: Instant) {
        self.playing_since.get_or_insert(now);
    }

    /// How long the current frame still has to run.
    pub fn until_next_frame(&self, now: Instant) -> Option<Duration> {
        let played = (now - self.playing_since?).as_secs_f64() * FRAMES_PER_SECOND;
        Some(Duration::from_secs_f64((1.0 - played.fract()) / FRAMES_PER_SECOND))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixty_frames_pass_a_second_however_often_it_is_asked() {
        let start = Instant::now();
        let mut clock = Clock::paused_at(1);
        assert_eq!(clock.frame(start + Duration::from_secs(5)), 1);
        clock.play(start);
        for refresh_rate in [30, 60, 144] {
            let after = |swaps: u32| clock.frame(start + Duration::from_secs(1) * swaps / refresh_rate);
            assert_eq!((after(0), after(refresh_rate), after(10 * refresh_rate)), (1, 61, 601));
        }
    }
}
