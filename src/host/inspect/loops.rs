//! Tries a saved shader's loops on the frame's real draws, before the replay is given that shader.

use anyhow::Result;

use crate::assets::shader::Diagnostic;
use crate::assets::shader::instrument::budget::WINDOW_BUDGET;
use crate::host::loop_report::{LoopReport, Outcome};
use crate::host::shown::{Variant, has_long_loops, make_variant, ran_out};
use crate::program::Build;
use crate::replay::overrides::Step;
use crate::replay::pixel::only_at;
use crate::replay::player::Player;

/// The error, if a loop does not end. `build` is to take the place of one of the recording's programs.
pub fn try_loops(player: &mut Player, frame: u32, program: usize, build: &Build) -> Result<Option<Diagnostic>> {
    let Some(guarded) = has_long_loops(build).then(|| make_variant(build, Some(1), false).ok()).flatten() else {
        return Ok(None);
    };
    let state = player.observe(frame)?;
    let programs = player.programs(frame)?;
    let its_own =
        state.draws.iter().chain(&state.dispatches).filter(|it| programs.used_by(it, &state) == Some(program));
    let calls: Vec<u64> = its_own.map(|draw| draw.call).collect();
    let (mut report, mut error) = (None, None);
    player.replay(calls.iter().copied().min().unwrap_or(u64::MAX), &mut |step| {
        if error.is_none() && calls.contains(&step.call.number) {
            error = step.aside(|| try_step(step, &guarded, report.get_or_insert_with(LoopReport::new)));
        }
        step.make();
    })?;
    Ok(error)
}

fn try_step(step: &Step, Variant { build, loops }: &Variant, report: &mut LoopReport) -> Option<Diagnostic> {
    let mut draw = |part: Option<[i32; 4]>| {
        let _only = part.map(|[x, y, ..]| only_at((x, y)));
        step.make();
        Ok(())
    };
    let on_a_canvas = || step.on_a_canvas(|size| report.draw(&[build], WINDOW_BUDGET, size, &mut draw));
    let Ok(Outcome::RanOut(number)) = step.with_program(build.linked.id(), on_a_canvas) else { return None };
    Some(ran_out(loops.get(number - 1)?, WINDOW_BUDGET))
}
