//! `uniform-location`: a uniform is set through a location that was never asked for.

use super::Frame;
use crate::assets::shader::glsl::Layout;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::fits_its_name;
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::slots::Slot;
use crate::replay::state::uniforms::Uniform;

pub fn check(_: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    draw.state.uniforms.iter().filter_map(|uniform| guessed(draw, uniform)).collect()
}

fn guessed(draw: &PlayedDraw, uniform: &Uniform) -> Option<Finding> {
    let (name, sender) =
        (&uniform.name, draw.sender(uniform).filter(|it| it.call.sets_a_uniform() && !it.is_refused())?);
    if draw.has_asked_for(name)
        || draw.declaration(name).is_none_or(|(_, declared)| declared.location != Layout::Absent)
    {
        return None;
    }
    let location = sender.call.get("location");
    let finding = draw
        .error("uniform-location", format!("`{name}` is set through location {location}, which was never asked for"))
        .fix("get each location from `glGetUniformLocation`, for this program")
        .concerns(Slot::Uniform(draw.state.program(), -1));
    Some(if fits_its_name(uniform) {
        finding.at(Some(sender), "this works by luck: each driver chooses its own locations").error_if(false)
    } else {
        let finding = finding
            .at(Some(sender), format!("here location {location} is `{name}`, and this is another kind of matrix"));
        finding.spoils(Aspect::Uniform(name.clone()))
    })
}
