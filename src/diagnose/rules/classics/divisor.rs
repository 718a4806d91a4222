//! `attribute-divisor`: an attribute moves on once for each instance, in a draw that has no instances.

use std::rc::Rc;

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::vertices::Array;

fn is_instanced(draw: &PlayedDraw) -> bool {
    ["Instanced", "Indirect"].iter().any(|word| draw.call().name().contains(word))
}

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    draws.iter().filter(|draw| !is_instanced(draw)).find_map(|draw| {
        let arrays = draw.state.vertices.arrays.iter();
        arrays.filter(|array| array.is_enabled && array.divisor > 0).find_map(|array| describe(frame, draw, array))
    })
}

fn describe(frame: &Frame, draw: &PlayedDraw, array: &Array) -> Option<Finding> {
    let Array { name, location, buffer, divisor, .. } = array.clone();
    // One set of instances may also be drawn singly.
    let reads_it =
        |other: &PlayedDraw| other.state.vertices.arrays.iter().any(|it| it.buffer == buffer && it.divisor > 0);
    if frame.draws.iter().any(|other| is_instanced(other) && reads_it(other)) {
        return None;
    }
    let setter = draw.calls.writer(Slot::AttributeDivisor(draw.state.vertices.vertex_array, array.binding));
    let finding = draw
        .error("attribute-divisor", format!("`{name}` has a divisor of {divisor}, in a draw that has no instances"))
        .at(setter, "so every vertex gets the first value")
        .related(Some(draw.call()), "this draws one instance")
        .spoils(Aspect::Attribute(location));
    let highest = draw.state.vertices.ids().into_iter().max()?;
    if array.bytes_up_to(highest) > array.bytes.len() || array.bytes_up_to(highest + 1) <= array.bytes.len() {
        // Its values are not one for each vertex, so they are for instances.
        let has_more = array.bytes_up_to(1) <= array.bytes.len();
        let fix = format!("call `{}Instanced`, with the number of instances", draw.call().name());
        return has_more.then(|| finding.fix(fix).error_if(false));
    }
    let for_each_vertex = Override::of_draw(move |draw| {
        let arrays = &mut Rc::make_mut(&mut draw.vertices).arrays;
        arrays.iter_mut().filter(|it| it.location == location).for_each(|it| it.divisor = 0);
    });
    let finding = finding.note("its buffer has one value for each vertex");
    frame.depends_on(draw, &format!("divisor of {name}"), for_each_vertex).then(|| {
        finding.fix(format!("call `glVertexAttribDivisor({location}, 0)` before this draw, or leave that call out"))
    })
}
