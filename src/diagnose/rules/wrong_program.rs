//! `wrong-program`: a draw is prepared for one program, and made with another or with none.

use super::Frame;
use crate::assets::shader::glsl::{Layout, Storage};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::slots::Slot;
use crate::replay::state::programs::Failure;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let finding = prepared_for_another(frame, draw).or_else(|| with_none(draw));
    finding.into_iter().map(|finding| finding.spoils(Aspect::Everything)).collect()
}

fn with_none(draw: &PlayedDraw) -> Option<Finding> {
    draw.state.shaders.failure.as_ref().filter(|failure| **failure == Failure::NoProgram)?;
    let finding = draw.error("wrong-program", "a draw is made with no shader program in use").concerns(Slot::Link(0));
    Some(match draw.calls.last_attempt(Slot::ProgramInUse) {
        Some(call) => finding
            .at(Some(call), format!("{} is not a program", call.call.get("program")))
            .fix("give it what `glCreateProgram` returned, and check that the program has been made by then"),
        None => finding.fix("call `glUseProgram` before it"),
    })
}

/// A location is asked of a program that nothing is drawn with, and then used while another is in use.
fn prepared_for_another(frame: &Frame, draw: &PlayedDraw) -> Option<Finding> {
    let (calls, program) = (draw.preparation(), draw.state.program());
    let asks = || calls.iter().filter(|it| it.call.finds_a_uniform() && it.location.is_some_and(|found| found >= 0));
    let mut for_unused = asks().filter(|ask| frame.draws.iter().all(|other| other.state.program() != ask.program));
    let (ask, write) = for_unused.find_map(|ask| {
        let write = calls.after(ask).iter().find(|it| it.call.sets_a_uniform() && it.location == ask.location)?;
        let is_its_own =
            draw.calls.last(|it| it.call.finds_a_uniform() && (it.program, it.location) == (program, ask.location));
        (write.program != ask.program && is_its_own.is_none_or(|own| !calls.contains(own))).then_some((ask, write))
    })?;
    let shaders = draw.state.shaders.sources.iter().filter_map(|(stage, _)| draw.parsed(*stage));
    if shaders.into_iter().any(|it| it.globals_with(Storage::Uniform).any(|it| it.location != Layout::Absent)) {
        return None;
    }
    let wanted = draw.calls.name_of("program", ask.program);
    let in_use = if program == 0 { "no program".into() } else { draw.calls.name_of("program", program) };
    let finding = draw.error("wrong-program", format!("a draw is prepared for {wanted}, but {in_use} is in use"));
    let finding = match calls.writer(Slot::ProgramInUse) {
        Some(chosen) => finding.at(Some(chosen), format!("this chose {in_use}")),
        None => finding.at(Some(write), format!("this does not go to {wanted}")),
    };
    let label = format!("this asks {wanted}, which nothing is drawn with");
    Some(finding.related(Some(ask), label).fix("call `glUseProgram` with that program before its uniforms are set"))
}
