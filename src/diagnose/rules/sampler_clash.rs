//! `sampler-clash`: samplers of two types read one texture unit.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::slots::Slot;

pub fn check(_: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let samplers = &draw.state.samplers;
    let pairs = samplers.iter().flat_map(|a| samplers.iter().map(move |b| (a, b)));
    let mut clashes = pairs.filter(|(a, b)| a.unit == b.unit && a.gl_type != b.gl_type);
    // The one to move is the one that finds no texture there.
    let Some((intruder, owner)) = clashes.clone().find(|(a, _)| a.texture == 0).or(clashes.next()) else {
        return Vec::new();
    };
    let (name, unit) = (&intruder.name, intruder.unit);
    let is_free = |unit: &u32| samplers.iter().all(|sampler| sampler.unit != *unit);
    let free = intruder.idle_units.iter().copied().chain(0..).find(is_free).unwrap_or(0);
    let message = format!(
        "`{name}` (a {}) and `{}` (a {}) both read texture unit {unit}",
        intruder.noun(),
        owner.name,
        owner.noun()
    );
    let finding = draw.error("sampler-clash", message).spoils(Aspect::Texture(name.clone()));
    let finding = finding.at(
        draw.calls.writer(Slot::Uniform(intruder.program, intruder.location)),
        format!("this gives `{name}` that unit"),
    );
    let finding = draw.with_declaration(finding, name);
    let finding = finding.fix(format!("give `{name}` unit {free}, and bind its texture there"));
    vec![match draw.state.was_refused {
        true => {
            finding.note("samplers of two types may not share a unit, so GL draws nothing").spoils(Aspect::Everything)
        }
        false => finding.note("samplers of two types may not share a unit. Other drivers draw nothing"),
    }]
}
