//! `attribute-buffer`: a draw reads past the end of a buffer.

use super::Frame;
use crate::diagnose::differences::draw_call;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::state::vertices::Array;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let vertices = &draw.state.vertices;
    let Some(highest) = vertices.ids().into_iter().max() else { return Vec::new() };
    let arrays = || vertices.arrays.iter().filter(|it| it.is_enabled && it.divisor == 0 && !it.bytes.is_empty());
    let short: Vec<&Array> = arrays().filter(|array| array.bytes_up_to(highest) > array.bytes.len()).collect();
    let is_every_one = short.len() == arrays().count();
    // What is read past the end is zero here, so a draw that still covers everything has lost nothing.
    let is_lucky = draw.state.fills_its_viewport() && arrays().count() == 1;
    let findings = short.iter().map(|array| {
        let finding = describe(frame, draw, array, highest, is_every_one).spoils(Aspect::Attribute(array.location));
        let finding = if is_every_one { draw.spoiling_all_vertices(finding) } else { finding };
        match is_lucky {
            true => {
                finding.error_if(false).note("the vertices that are there cover the whole view, so it works by luck")
            }
            false => finding,
        }
    });
    findings.collect()
}

fn describe(frame: &Frame, draw: &PlayedDraw, array: &Array, highest: usize, is_every_one: bool) -> Finding {
    let (name, held) = (&array.name, &array.bytes.len());
    let (needed, filler, pointer) = (array.bytes_up_to(highest), draw.filler(array.buffer), draw.pointer(array));
    let message = format!("`{name}` is read up to byte {needed}, and its buffer holds {held} bytes");
    let (finding, count) = (draw.error("attribute-buffer", message), highest + 1);
    let is_anothers = frame.draws.iter().any(|other| {
        let vertices = &other.state.vertices;
        let is_all = |it: &Array, id: usize| it.bytes_up_to(id) <= *held && it.bytes_up_to(id + 1) > *held;
        let fits =
            |it: &Array| it.buffer == array.buffer && vertices.ids().into_iter().max().is_some_and(|id| is_all(it, id));
        vertices.arrays.iter().any(fits)
    });
    let gave = format!("this gave it {held} bytes");
    if held * 4 == needed {
        finding
            .at(filler, format!("{held} is the number of floats, and not of bytes"))
            .related(Some(draw.call()), format!("this reads {count} vertices"))
            .fix(format!("give the size in bytes: `{held} * sizeof(float)`"))
    } else if let Some(finding) = draw_call::arrays_for_elements(draw, draw.state.vertices.call.count()) {
        finding
    } else if is_anothers {
        draw.at_buffer_choice(finding, array)
            .related(filler, "this filled it for another draw")
            .fix(format!("bind this draw's own buffer, and then set up attribute {}", array.location))
    } else if held.is_multiple_of(count) && (4..=16).contains(&(held / count)) {
        let each = format!("this gave {} bytes for each of the {count} vertices", held / count);
        let takes = format!("this takes {} bytes for each vertex, from byte {}", array.stride, array.offset);
        let declared = draw.declaration(name).and_then(|(_, input)| input.ty.numeric()).map(|it| it.count());
        match (declared, array.stride, array.offset) == (Some(array.size), array.width(), 0) {
            true => finding.at(filler, each).related(pointer, takes).tentative(),
            false => finding.at(pointer, takes).related(filler, each).tentative(),
        }
    } else if is_every_one && draw.state.vertices.call.index_type.is_none() {
        finding
            .at(Some(draw.call()), format!("this reads up to vertex {highest}"))
            .related(filler, gave)
            .note("a draw's count is a number of vertices: not of floats, bytes or indices")
            .tentative()
    } else {
        finding.at(filler, gave).related(Some(draw.call()), format!("this reads up to vertex {highest}")).tentative()
    }
}
