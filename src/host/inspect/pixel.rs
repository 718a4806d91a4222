//! One pixel's history, and the probe's answer for one of the draws in it.

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::code::CodeLine;
use super::draws::played;
use super::inspection::Inspection;
use super::view::pass_of;
use crate::assets::shader::instrument::trace::{DRAW_UNIFORM, Discards};
use crate::host::probe::{Answer, Buffers, Instrumented, Lookup, Question, Wrap};
use crate::program::Build;
use crate::replay::overrides::Step;
use crate::replay::pictures::{Depths, depths_of};
use crate::replay::pixel::{Outcome, only_at};
use crate::replay::state::samplers::Sampler;
use crate::replay::state::switches::Switch;
use crate::replay::state::{DrawState, FrameState};
use crate::system::framebuffer::read_depth_at;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(into = "String")]
pub enum Fate {
    Shown,
    Blended,
    /// It was painted, and then a later draw or a clear took its place.
    Covered,
    /// `glColorMask` let it write no colour.
    Masked,
    HiddenByDepth,
    HiddenByStencil,
    CutOff,
    Culled,
    Discarded,
}

impl fmt::Display for Fate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Shown => "shown",
            Self::Blended => "blended",
            Self::Covered => "covered later",
            Self::Masked => "masked",
            Self::HiddenByDepth => "hidden by depth",
            Self::HiddenByStencil => "hidden by stencil",
            Self::CutOff => "outside the scissor box",
            Self::Culled => "culled",
            Self::Discarded => "discarded",
        })
    }
}

impl From<Fate> for String {
    fn from(fate: Fate) -> Self {
        fate.to_string()
    }
}

impl Fate {
    fn of(outcome: Outcome, DrawState { switches, target, .. }: &DrawState) -> Self {
        match outcome {
            Outcome::Passes if target.colours.is_empty() => Self::Shown,
            Outcome::Passes if switches[Switch::ColourMask] == [0.0; 4] => Self::Masked,
            Outcome::Passes if switches.is_on(gl::BLEND) => Self::Blended,
            Outcome::Passes => Self::Shown,
            Outcome::Fails(gl::DEPTH_TEST) => Self::HiddenByDepth,
            Outcome::Fails(gl::STENCIL_TEST) => Self::HiddenByStencil,
            Outcome::Fails(gl::SCISSOR_TEST) => Self::CutOff,
            Outcome::Fails(_) => Self::Culled,
            Outcome::Discarded => Self::Discarded,
        }
    }

    pub fn is_seen(self) -> bool {
        matches!(self, Self::Shown | Self::Blended)
    }
}

/// A draw that reached the pixel.
#[derive(Clone, Serialize)]
pub struct Arrival {
    /// Its index among the frame's draws.
    pub draw: usize,
    pub fate: Fate,
    pub location: Option<CodeLine>,
    pub callers: Vec<CodeLine>,
    #[serde(skip)]
    pub place: String,
}

#[derive(Clone)]
pub struct History {
    /// In the order that they were made.
    pub arrivals: Vec<Arrival>,
    /// The window's, at the end of the frame. `None` for another target.
    pub colour: Option<[u8; 3]>,
    pub question: Question,
}

impl History {
    /// The last that is seen, or else the last that came.
    pub fn top(&self) -> Option<&Arrival> {
        self.arrivals.iter().rfind(|it| it.fate.is_seen()).or(self.arrivals.last())
    }

    pub fn arrival_of(&self, draw: usize) -> Option<&Arrival> {
        self.arrivals.iter().find(|it| it.draw == draw)
    }

    /// `draw` is the one that `answer` steps through.
    pub fn json(&self, draw: Option<usize>, answer: &Answer) -> Json {
        let mut all = answer.json();
        (all["draw"], all["history"], all["picture_colour"]) = (json!(draw), json!(self.arrivals), json!(self.colour));
        all
    }

    pub fn text(&self, draw: Option<usize>, answer: &Answer, most_steps: usize) -> String {
        let mut lines: Vec<String> = Vec::new();
        for Arrival { draw: index, fate, place, .. } in &self.arrivals {
            let mark = if Some(*index) == draw { "  <- stepped through below" } else { "" };
            lines.push(format!("  draw {index:<2} {place}: {fate}{mark}\n"));
        }
        lines.extend(self.colour.map(|[red, green, blue]| format!("  picture {red} {green} {blue}, of 255\n")));
        answer.text(most_steps).replacen('\n', &format!("\n{}", lines.concat()), 1)
    }
}

/// The draws that make the picture which is on show while `chosen` is.
fn draws_on_show(frame: &FrameState, chosen: Option<usize>) -> Vec<usize> {
    let to_the_window: Vec<usize> = (0..frame.draws.len()).filter(|&it| frame.draws[it].target.is_window).collect();
    // A picture that is only copied to the window was made by the last pass.
    let is_copied =
        |&last: &usize| !frame.blits.is_empty() && frame.draws[last].target.size == frame.picture.dimensions();
    let copied = frame.draws.len().checked_sub(1).filter(|_| to_the_window.is_empty()).filter(is_copied);
    match chosen.filter(|&index| frame.draws[index].target.is_offscreen()).or(copied) {
        Some(index) => pass_of(frame, index).collect(),
        None => to_the_window,
    }
}

fn mark_the_covered(arrivals: &mut [Arrival], frame: &FrameState, (x, y): (i32, i32)) {
    let last_opaque = arrivals.iter().rposition(|it| it.fate == Fate::Shown).unwrap_or(0);
    for (index, arrival) in arrivals.iter_mut().enumerate().filter(|(_, it)| it.fate.is_seen()) {
        let draw = &frame.draws[arrival.draw];
        let is_wiped = frame.clears.iter().any(|clear| {
            let area = &clear.switches[Switch::Scissor];
            let is_inside =
                (area[0]..area[0] + area[2]).contains(&x.into()) && (area[1]..area[1] + area[3]).contains(&y.into());
            let is_of_the_window = clear.target.is_window && clear.bit == gl::COLOR_BUFFER_BIT && !clear.is_masked();
            is_of_the_window && clear.call > draw.call && (is_inside || !clear.switches.is_on(gl::SCISSOR_TEST))
        });
        if index < last_opaque || (is_wiped && draw.target.is_window) {
            arrival.fate = Fate::Covered;
        }
    }
}

impl Inspection {
    fn build_of(&mut self, draw: &DrawState, frame: &FrameState) -> Result<Option<Rc<Build>>> {
        let program = self.player.programs(frame.number)?.used_by(draw, frame);
        Ok(program.and_then(|program| self.shaders.build(program)).cloned())
    }

    /// The pixel is the window's, unless the `chosen` draw has another target.
    pub fn history(&mut self, frame: u32, pixel: (u32, u32), chosen: Option<usize>) -> Result<History> {
        self.find_shaders(frame)?;
        let state = self.player.observe(frame)?;
        let draws = draws_on_show(&state, chosen);
        let size = draws.first().map_or(self.size(frame), |&first| state.draws[first].target.size);
        let question = Question { frame, size, pixel };
        question.check()?;
        let mut asked = HashMap::new();
        for index in draws.into_iter().filter(|&index| !state.draws[index].was_refused) {
            let draw = &state.draws[index];
            let may_discard = draw.shaders.sources.iter().any(|(_, text)| text.contains("discard"));
            let build = if may_discard { self.build_of(draw, &state)? } else { None };
            asked.insert(draw.call, (index, build.and_then(|build| self.copies.never_discarding(&build))));
        }
        let mut fates = Vec::new();
        self.player.replay(asked.keys().copied().min().unwrap_or(u64::MAX), &mut |step| {
            if let Some((index, never_discarding)) = asked.get(&step.call.number) {
                let outcome = step.outcome_at(question.place(), never_discarding.as_ref().map(|it| it.linked.id()));
                fates.extend(outcome.map(|outcome| (*index, Fate::of(outcome, &state.draws[*index]))));
            }
            step.make();
        })?;
        let arrival = |(draw, fate): (usize, Fate)| {
            let row = self.row(&played(&state.draws[draw], &state));
            Arrival { draw, fate, place: row.place(), location: row.location, callers: row.callers }
        };
        let mut arrivals: Vec<Arrival> = fates.into_iter().map(arrival).collect();
        mark_the_covered(&mut arrivals, &state, question.place());
        let is_of_the_window = chosen.is_none_or(|index| state.draws[index].target.is_window);
        Ok(History { arrivals, colour: is_of_the_window.then(|| state.picture[pixel].0), question })
    }

    /// Steps through a draw's shaders at the pixel of `history`. With no draw, the answer has only the pixel's colour.
    pub fn probe(&mut self, history: &History, draw: Option<usize>) -> Result<Answer> {
        let question = history.question;
        let Some(index) = draw else {
            let [red, green, blue] = history.colour.unwrap_or_default().map(|part| f32::from(part) / 255.0);
            return Ok(Answer { background: [red, green, blue, 1.0], ..Answer::empty(question) });
        };
        let fate = history.arrival_of(index).with_context(|| format!("draw {index} does not reach this pixel"))?.fate;
        let state = self.player.observe(question.frame)?;
        let draw = &state.draws[index];
        let build = self.build_of(draw, &state)?;
        let build = build.context(
            "cannot probe this draw: it has no shaders that link, or a pipeline of several programs. `envmap check` \
             shows the errors in a shader",
        )?;
        let discards = if fate == Fate::Discarded { Discards::AreLogged } else { Discards::Vanish };
        let shaders = self.copies.logging(&build, discards);
        let mut answer = None;
        self.player.replay(draw.call, &mut |step| {
            if step.call.number == draw.call {
                answer = Some(step.aside(|| step_through(step, &build, &shaders, question, fate)));
            }
            step.make();
        })?;
        answer.context("the draw was not made again")?
    }
}

fn step_through(step: &Step, build: &Build, shaders: &Instrumented, question: Question, fate: Fate) -> Result<Answer> {
    let (draw, buffers, mut changes) = (step.state(), Buffers::new(question), only_at(question.place()));
    let (switches, tests_depth) = (&draw.switches, draw.switches.is_on(gl::DEPTH_TEST) && draw.target.depth.is_some());
    changes.enable(gl::DEPTH_TEST, tests_depth);
    changes.enable(gl::CULL_FACE, switches.is_on(gl::CULL_FACE) && fate != Fate::Culled);
    changes.enable(gl::COLOR_LOGIC_OP, false);
    changes.set(Switch::ColourMask, &[1.0; 4]);
    // The draw's own fragments compete as they did. If none passes the depth that it met, the nearest is taken.
    let met = (tests_depth && draw.target.samples == 1).then(|| read_depth_at(question.place()));
    let as_it_was = met.map(|depth| (depth, switches[Switch::DepthFunc][0], switches[Switch::DepthMask][0]));
    let prefers_the_far = [gl::GREATER, gl::GEQUAL].contains(&(switches[Switch::DepthFunc][0] as u32));
    let unhidden = if prefers_the_far { (0.0, gl::GEQUAL.into(), 1.0) } else { (1.0, gl::LEQUAL.into(), 1.0) };
    for (depth, test, writes) in as_it_was.into_iter().chain([unhidden]) {
        changes.set(Switch::DepthFunc, &[test]);
        let mut make = |logging: &Rc<Build>| {
            logging.linked.set_added(DRAW_UNIFORM, &[1]);
            buffers.target.clear_depth(depth);
            buffers.target.set_writes_depth(writes != 0.0);
            let _only = only_at(question.place());
            step.with_program(logging.linked.id(), || step.make());
            Ok(())
        };
        if let Some(mut answer) = buffers.target.while_bound(|| shaders.answer(build, &buffers, question, &mut make))? {
            add_what_the_textures_hold(&mut answer, &draw.samplers);
            return Ok(answer);
        }
    }
    ensure!(draw.target.samples == 1, "the draw covers only some of this pixel's samples; try the pixel beside it");
    Err(anyhow!("the pixel is on the very edge of this draw; try the pixel beside it"))
}

/// A shader cannot tell how its samplers wrap, or which depth a shadow map holds.
fn add_what_the_textures_hold(answer: &mut Answer, samplers: &[Sampler]) {
    for sampler in samplers {
        let traces = answer.fragment.iter_mut().chain(&mut answer.vertex);
        let mut lookups =
            traces.flat_map(|trace| &mut trace.lookups).filter(|it| it.sampler == sampler.name).peekable();
        let depths = if lookups.peek().is_some() { depths_of(sampler) } else { Vec::new() };
        for lookup in lookups {
            lookup.wraps = [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T].map(|name| match sampler.parameter(name) {
                gl::REPEAT => Wrap::Repeat,
                gl::MIRRORED_REPEAT => Wrap::Mirror,
                gl::CLAMP_TO_BORDER => Wrap::Border,
                _ => Wrap::Edge,
            });
            lookup.size = sampler.sizes.first().and_then(|levels| levels.first()).map_or([0; 2], |&size| size.into());
            lookup.depth_stored = depth_stored(lookup, sampler, &depths);
        }
    }
}

fn depth_stored(lookup: &Lookup, sampler: &Sampler, depths: &[Depths]) -> Option<f32> {
    let Some([x, y]) = lookup.texel() else {
        let is_in_the_border = !depths.is_empty() && lookup.wraps.contains(&Wrap::Border);
        return is_in_the_border.then(|| sampler.sampling[&gl::TEXTURE_BORDER_COLOR][0]);
    };
    let (layer, row) = match (lookup.on_cube(), lookup.place.get(2)) {
        (Some((face, _)), _) => (face, y),
        (None, layer) => (layer.map_or(0, |layer| layer.round() as usize), lookup.size[1] - 1 - y),
    };
    Some(depths.get(layer)?.get_pixel_checked(x, row)?.0[0])
}
