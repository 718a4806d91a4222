//! `uniform-value`: a uniform holds NaN or infinity, or a matrix is sent as all zeros.

use nalgebra_glm::Mat4;

use super::Frame;
use super::data_flow::places_vertices;
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::overrides::Override;
use crate::replay::state::uniforms::Uniform;

/// Whether the picture would be another if these uniforms held ordinary values.
pub fn affects_picture(frame: &Frame, draw: &PlayedDraw, uniforms: &[&Uniform]) -> bool {
    // A draw that is gone may need more than one of its matrices to come back.
    if draw.state.shows_nothing() && uniforms.iter().any(|it| it.is_matrix() && places_vertices(draw, &it.name)) {
        return true;
    }
    let names: Vec<String> = uniforms.iter().map(|uniform| uniform.name.clone()).collect();
    let make_ordinary = Override::of_draw(move |draw| {
        for uniform in draw.uniforms.iter_mut().filter(|uniform| names.contains(&uniform.name)) {
            match uniform.is_matrix() {
                true => *uniform = uniform.holding(&Mat4::identity()),
                false => uniform.numbers.fill(1.0),
            }
        }
    });
    frame.depends_on(draw, &uniforms[0].name, make_ordinary)
}

/// NaN spreads to all that is worked out from it, and so does a matrix of zeros.
fn spreading(frame: &Frame, mut finding: Finding) -> Finding {
    for draw in &frame.draws {
        let is_zero = |it: &Uniform| {
            it.is_matrix() && it.numbers.iter().all(|&number| number == 0.0) && draw.sender(it).is_some()
        };
        for uniform in
            draw.state.uniforms.iter().filter(|it| is_zero(it) || it.numbers.iter().any(|it| !it.is_finite()))
        {
            finding = finding.about(Subject::Draw(draw.call().place, Aspect::Uniform(uniform.name.clone())));
        }
    }
    finding
}

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let mut uniforms: Vec<&Uniform> = draw.state.uniforms.iter().collect();
    // A normal matrix is made from another, and goes wrong with it.
    uniforms.sort_by_key(|uniform| !places_vertices(draw, &uniform.name));
    let findings = uniforms.into_iter().filter_map(|uniform| {
        let (name, sender) = (&uniform.name, draw.sender(uniform));
        let finding = if !uniform.numbers.iter().all(|number| number.is_finite()) {
            draw.error("uniform-value", format!("`{name}` holds NaN or infinity"))
                .fix("look for a division by zero, as in an aspect ratio, a zero axis, or the inverse of a matrix that has none")

        } else if uniform.is_matrix() && uniform.numbers.iter().all(|&number| number == 0.0) && sender.is_some_and(|it| it.call.sets_a_uniform()) {
            draw.error("uniform-value", format!("`{name}` is sent as all zeros"))
                .fix("work it out before it is sent. A matrix starts from `glm::mat4(1.0f)`")

        } else {
            return None;
        };
        let finding = finding.at(sender, "it is sent here").spoils(Aspect::Uniform(name.clone()));
        // An object that is scaled to nothing has NaN for its normal matrix, and is meant to be gone.
        affects_picture(frame, draw, &[uniform]).then(|| spreading(frame, finding))
    });
    findings.collect()
}
