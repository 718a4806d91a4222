//! `draw-invisible`: a skybox hides the scene, or is itself thrown away.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::{PlayedDraw, is_backdrop};
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::switches::Switch;

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    let sky = draws.iter().rfind(|draw| is_backdrop(draw.state) && draw.state.coverage.is_some())?;
    let finding = at_the_far_plane(frame, sky).or_else(|| culled(frame, sky)).or_else(|| hiding(frame, sky))?;
    Some(finding.spoils(Aspect::Everything))
}

fn changes_with(frame: &Frame, sky: &PlayedDraw, switch: Switch, value: u32) -> bool {
    frame.changes_with(vec![(sky.state.call, Override::Switch(switch, vec![value.into()]))])
}

fn at_the_far_plane(frame: &Frame, sky: &PlayedDraw) -> Option<Finding> {
    let switches = &sky.state.switches;
    let is_strict = switches.is_on(gl::DEPTH_TEST) && switches[Switch::DepthFunc] == [f64::from(gl::LESS)];
    (is_strict && changes_with(frame, sky, Switch::DepthFunc, gl::LEQUAL)).then(|| {
        sky.error("draw-invisible", "the skybox lies at the far plane, and fails the depth test `GL_LESS` there")
            .related(sky.calls.writer(Slot::Switch(Switch::DepthFunc)), "this chose the test")
            .fix("call `glDepthFunc(GL_LEQUAL)` before this draw")
    })
}

fn culled(frame: &Frame, sky: &PlayedDraw) -> Option<Finding> {
    let is_culled = sky.state.coverage?.stopped_by == Some(gl::CULL_FACE);
    (is_culled && changes_with(frame, sky, Switch::Capability(gl::CULL_FACE), 0)).then(|| {
        sky.error("draw-invisible", "the skybox is seen from inside, and all its triangles are culled")
            .related(sky.calls.writer(Slot::Switch(Switch::FrontFace)), "this chose which side is the front")
            .fix("change `glFrontFace` for this draw, or turn culling off for it")
    })
}

fn hiding(frame: &Frame, sky: &PlayedDraw) -> Option<Finding> {
    let is_of_the_scene = |draw: &&PlayedDraw| draw.state.target == sky.state.target && !is_backdrop(draw.state);
    let (before, after): (Vec<&PlayedDraw>, Vec<_>) =
        frame.draws.iter().filter(is_of_the_scene).partition(|draw| draw.state.call < sky.state.call);
    if !sky.state.fills_its_viewport() || sky.state.switches.is_on(gl::BLEND) {
        return None;
    }
    if let Some(covered) = before.iter().find(|draw| !draw.state.shows_nothing()) {
        let as_they_were = before.iter().map(|draw| (draw.state.call, Override::Skip)).collect();
        let is_lost = !frame.changes_with(as_they_were) && covered.state.switches[Switch::ColourMask] != [0.0; 4];
        return is_lost.then(|| {
            sky.error("draw-invisible", "the skybox is drawn after the scene, and covers it")
                .related(Some(covered.call()), "nothing of this draw is left")
                .fix("draw the skybox first, with the depth test off")
        });
    }
    let hidden = after.first().filter(|_| after.iter().all(|draw| draw.state.shows_nothing()))?;
    changes_with(frame, sky, Switch::DepthMask, 0).then(|| {
        sky.error("draw-invisible", "the skybox is nearer than the scene, and hides it")
            .related(Some(hidden.call()), "this draw fails the depth test")
            .fix("call `glDisable(GL_DEPTH_TEST)` before the skybox is drawn, and enable it again after")
    })
}
