//! `attribute-buffer`: a draw reads past the end of a buffer.

use super::Frame;
use crate::diagnose::differences::draw_call;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::seen::Seen;
use crate::replay::Array;

pub fn check(frame: &Frame, seen: &Seen) -> Vec<Finding> {
    let fetch = &seen.draw.vertices.fetch;
    let Some(highest) = fetch.highest_id() else { return Vec::new() };
    let arrays = || fetch.arrays.values().filter(|it| it.is_enabled && !it.is_per_instance && it.buffer_bytes > 0);
    let short: Vec<&Array> = arrays().filter(|array| array.bytes_up_to(highest) > array.buffer_bytes).collect();
    let is_every_one = short.len() == arrays().count();
    // What is read past the end is zero here, so a draw that still covers everything has lost nothing.
    let is_lucky = seen.draw.fills_its_viewport() && arrays().count() == 1;
    let findings = short.iter().map(|array| {
        let finding = describe(frame, seen, array, highest, is_every_one).spoils(Aspect::Attribute(array.location));
        let finding = if is_every_one { seen.spoiling_all_vertices(finding) } else { finding };
        match is_lucky {
            true => {
                finding.error_if(false).note("the vertices that are there cover the whole view, so it works by luck")
            }
            false => finding,
        }
    });
    findings.collect()
}

fn describe(frame: &Frame, seen: &Seen, array: &Array, highest: usize, is_every_one: bool) -> Finding {
    let Array { name, buffer_bytes: held, .. } = array;
    let (needed, filler, pointer) = (array.bytes_up_to(highest), seen.filler(array.buffer), seen.pointer(array));
    let message = format!("`{name}` is read up to byte {needed}, and its buffer holds {held} bytes");
    let (finding, count) = (seen.error("attribute-buffer", message), highest + 1);
    let is_anothers = frame.draws.iter().any(|other| {
        let fetch = &other.draw.vertices.fetch;
        let is_all = |it: &Array, id: usize| it.bytes_up_to(id) <= *held && it.bytes_up_to(id + 1) > *held;
        let fits = |it: &Array| it.buffer == array.buffer && fetch.highest_id().is_some_and(|id| is_all(it, id));
        fetch.arrays.values().any(fits)
    });
    let gave = format!("this gave it {held} bytes");
    if held * 4 == needed {
        finding
            .at(filler, format!("{held} is the number of floats, and not of bytes"))
            .related(Some(seen.call()), format!("this reads {count} vertices"))
            .fix(format!("give the size in bytes: `{held} * sizeof(float)`"))
    } else if let Some(finding) = draw_call::arrays_for_elements(seen, seen.draw.vertices.fetch.count) {
        finding
    } else if is_anothers {
        seen.at_buffer_choice(finding, array)
            .related(filler, "this filled it for another draw")
            .fix(format!("bind this draw's own buffer, and then set up attribute {}", array.location))
    } else if held.is_multiple_of(count) && (4..=16).contains(&(held / count)) {
        let each = format!("this gave {} bytes for each of the {count} vertices", held / count);
        let takes = format!("this takes {} bytes for each vertex, from byte {}", array.stride, array.offset);
        let declared = seen.declaration(name).and_then(|(_, input)| input.ty.numeric()).map(|it| it.count());
        match (declared, array.stride, array.offset) == (Some(array.size), array.width(), 0) {
            true => finding.at(filler, each).related(pointer, takes).tentative(),
            false => finding.at(pointer, takes).related(filler, each).tentative(),
        }
    } else if is_every_one && seen.draw.vertices.fetch.indices.is_none() {
        finding
            .at(Some(seen.call()), format!("this reads up to vertex {highest}"))
            .related(filler, gave)
            .note("a draw's count is a number of vertices: not of floats, bytes or indices")
            .tentative()
    } else {
        finding.at(filler, gave).related(Some(seen.call()), format!("this reads up to vertex {highest}")).tentative()
    }
}
