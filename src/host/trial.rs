//! Tries new shaders on a few rows of the picture, so that an endless loop cannot freeze the window.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::framebuffer;
use super::studio::Studio;
use crate::program::Programs;

const LONGEST_FRAME: Duration = Duration::from_secs(3);
/// A shorter time may be the machine's own hiccup.
const CONVINCING: Duration = Duration::from_millis(200);

/// About how long a whole frame would take, if that is too long.
pub fn time_if_too_slow(
    studio: &mut Studio,
    programs: &Programs,
    frame: u32,
    size: (u32, u32),
) -> Result<Option<Duration>> {
    let (width, height, has_model) = (size.0 as i32, size.1 as i32, studio.has_model());
    let mut time = |part: [i32; 4]| -> Result<Duration> {
        let started = Instant::now();
        studio.draw_with(programs, frame, size, Some(part))?;
        framebuffer::finish();
        Ok(started.elapsed())
    };
    // The first draw includes the driver's compiling.
    time([0, 0, 1, 1])?;
    let without_pixels = time([0, 0, 1, 1])?;
    if without_pixels > LONGEST_FRAME && !has_model {
        return Ok(Some(without_pixels));
    }
    for quarter in [2, 1, 3] {
        // Drivers shade blocks of pixels, so fewer rows would cost no less.
        let (mut rows, mut is_confirmed) = (4, false);
        loop {
            let bottom = (height * quarter / 4 - rows / 2).max(0) / 4 * 4;
            let taken = time([0, bottom, width, rows])?.saturating_sub(without_pixels);
            let whole = taken * size.1 / rows as u32;
            match () {
                () if whole < LONGEST_FRAME => break,
                () if taken < CONVINCING => rows *= 2,
                () if is_confirmed => return Ok(Some(whole)),
                () => is_confirmed = true,
            }
        }
    }
    Ok(None)
}
