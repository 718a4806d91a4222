//! `uniform-location`: a uniform is set through a location that was never asked for.

use super::Frame;
use crate::assets::shader::glsl::Layout;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::fits_its_name;
use crate::diagnose::seen::Seen;
use crate::replay::uniforms::Uniform;

pub fn check(_: &Frame, seen: &Seen) -> Vec<Finding> {
    seen.draw.uniforms.iter().filter_map(|uniform| guessed(seen, uniform)).collect()
}

fn guessed(seen: &Seen, uniform: &Uniform) -> Option<Finding> {
    let (name, sender) = (&uniform.name, seen.sender(uniform).filter(|it| !it.is_refused())?);
    // An array's later elements follow its first.
    let array = name.split('[').next()?;
    let is_asked = seen.calls.iter().any(|it| {
        it.call.finds_a_uniform()
            && it.program == seen.draw.program
            && it.call.get("name").text().split('[').next() == Some(array)
    });
    if is_asked || seen.declaration(name).is_none_or(|(_, declared)| declared.location != Layout::Absent) {
        return None;
    }
    let location = sender.call.get("location");
    let finding = seen
        .error("uniform-location", format!("`{name}` is set through location {location}, which was never asked for"))
        .fix("get each location from `glGetUniformLocation`, for this program")
        .sign(format!("guessed locations {}", seen.draw.program));
    Some(if fits_its_name(uniform) {
        finding.at(Some(sender), "this works by luck: each driver chooses its own locations").error_if(false)
    } else {
        let finding = finding
            .at(Some(sender), format!("here location {location} is `{name}`, and this is another kind of matrix"));
        finding.spoils(Aspect::Uniform(name.clone()))
    })
}
