//! Tries new shaders on a few rows of the picture, so that an endless loop cannot freeze the window.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::framebuffer;
use super::renderer::Renderer;
use crate::assets::shader::Diagnostic;
use crate::program::{Build, ProgramSpec, Programs};

const LONGEST_FRAME: Duration = Duration::from_secs(3);
/// A shorter time may be the machine's own hiccup.
const CONVINCING: Duration = Duration::from_millis(200);

/// Takes back each build that is not in `before` and would freeze a window.
pub fn refuse_slow_builds(renderer: &mut Renderer, before: Option<&Programs>, frame: u32, size: (u32, u32)) {
    for spec in renderer.info().programs {
        let (new, old) = (renderer.programs.get(spec).build.clone(), before.map(|it| it.get(spec).build.clone()));
        let edited = new.sources.iter().map(|(_, source)| source).filter(|source| !source.is_as_built_in());
        let files: Vec<&str> = edited.map(|source| source.name.as_str()).collect();
        if files.is_empty() || old.as_ref().is_some_and(|old| Rc::ptr_eq(old, &new)) {
            continue;
        }
        // A failure to draw is told when the frame is drawn.
        let Ok(Some(time)) = time_if_too_slow(renderer, spec, frame, size) else { continue };
        let message = format!(
            "{}: too slow for the window, at about {} s a frame. Look for a loop that never ends",
            files.join(", "),
            time.as_secs()
        );
        let program = renderer.programs.get_mut(spec);
        program.attempt.diagnostics.push(Diagnostic::error(None, message));
        program.build = old.unwrap_or_else(|| Rc::new(Build::stand_in()));
        renderer.find_controls();
    }
}

/// About how long a whole frame would take, if that is too long.
fn time_if_too_slow(
    renderer: &mut Renderer,
    spec: &'static ProgramSpec,
    frame: u32,
    size: (u32, u32),
) -> Result<Option<Duration>> {
    let build = renderer.programs.get(spec).build.clone();
    let (width, height, has_model) = (size.0 as i32, size.1 as i32, renderer.model.is_some());
    let mut time = |part: [i32; 4]| -> Result<Duration> {
        let started = Instant::now();
        renderer.draw_alone(spec, &build, frame, size, part)?;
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
