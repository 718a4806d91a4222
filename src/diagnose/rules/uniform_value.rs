//! `uniform-value`: a uniform holds NaN or infinity, or a matrix is sent as all zeros.

use nalgebra_glm::Mat4;

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::is_normal_matrix;
use crate::diagnose::seen::Seen;
use crate::replay::change::Change;
use crate::replay::uniforms::Uniform;

/// Whether the picture would be another if these uniforms held ordinary values.
pub fn is_felt(frame: &Frame, seen: &Seen, uniforms: &[&Uniform]) -> bool {
    // A draw that is gone may need more than one of its matrices to come back.
    if seen.draw.shows_nothing() && uniforms.iter().any(|uniform| uniform.is_matrix()) {
        return true;
    }
    let ordinary = |uniform: &Uniform| match uniforms.iter().any(|it| it.name == uniform.name) {
        true if uniform.is_matrix() => uniform.holding(&Mat4::identity()),
        true => Uniform { numbers: vec![1.0; uniform.numbers.len()], ..uniform.clone() },
        false => uniform.clone(),
    };
    frame.depends_on(seen, &uniforms[0].name, Change::Uniforms(seen.draw.uniforms.iter().map(ordinary).collect()))
}

pub fn check(frame: &Frame, seen: &Seen) -> Vec<Finding> {
    let mut uniforms: Vec<&Uniform> = seen.draw.uniforms.iter().collect();
    // A normal matrix is made from another, and goes wrong with it.
    uniforms.sort_by_key(|uniform| is_normal_matrix(uniform));
    let findings = uniforms.into_iter().filter_map(|uniform| {
        let (name, sender) = (&uniform.name, seen.sender(uniform));
        let finding = if !uniform.numbers.iter().all(|number| number.is_finite()) {
            seen.error("uniform-value", format!("`{name}` holds NaN or infinity"))
                .fix("look for a division by zero, as in an aspect ratio, a zero axis, or the inverse of a matrix that has none")
                .sign("NaN")
        } else if uniform.is_matrix() && uniform.numbers.iter().all(|&number| number == 0.0) && sender.is_some() {
            seen.error("uniform-value", format!("`{name}` is sent as all zeros"))
                .fix("work it out before it is sent. A matrix starts from `glm::mat4(1.0f)`")
                .sign("zero matrix")
        } else {
            return None;
        };
        let finding = finding.at(sender, "it is sent here").spoils(Aspect::Uniform(name.clone()));
        let normal = seen.draw.uniforms.iter().filter(|it| is_normal_matrix(it) && it.numbers.iter().any(|it| !it.is_finite()));
        let finding = normal.fold(finding, |finding, normal| finding.spoils(Aspect::Uniform(normal.name.clone())));
        Some(finding.error_if(is_felt(frame, seen, &[uniform])))
    });
    findings.collect()
}
