//! `attribute-buffer`: a draw reads past the end of a buffer.

use super::Frame;
use crate::diagnose::differences::draw_call;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words;
use crate::replay::state::draw_call::Range;
use crate::replay::state::vertices::Array;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let vertices = &draw.state.vertices;
    let Some(highest) = vertices.ids().into_iter().max() else { return Vec::new() };
    let arrays = || vertices.arrays.iter().filter(|it| it.is_enabled && it.divisor == 0 && !it.bytes.is_empty());
    let short: Vec<&Array> = arrays().filter(|array| array.bytes_up_to(highest) > array.bytes.len()).collect();
    let is_every_one = short.len() == arrays().count();
    let findings = short.iter().map(|array| {
        let finding = describe(frame, draw, array, highest, is_every_one).spoils(Aspect::Attribute(array.location));
        if is_every_one { draw.spoiling_all_vertices(finding) } else { finding }
    });
    findings.collect()
}

/// If an argument of the draw explains why every one of its buffers is too short.
fn in_the_draw(draw: &PlayedDraw, array: &Array, finding: Finding) -> Option<Finding> {
    let (vertices, held, capacity) = (&draw.state.vertices, array.bytes.len(), array.capacity());
    let [Range { start, count, base_vertex }] = vertices.call.ranges[..] else { return None };
    let finding = finding.related(draw.filler(array.buffer), format!("this gave {}", words::vertices(capacity)));
    let at_the_draw = |label: String, fix: String| Some(finding.clone().at(Some(draw.call()), label).fix(fix));
    let give_the_count = format!("give the number of vertices, which is {capacity}");
    if vertices.call.index_type.is_some() {
        let ids = vertices.ids();
        let (lowest, highest) = (*ids.iter().min()?, *ids.iter().max()?);
        if base_vertex > 0 && highest - (base_vertex as usize) < capacity {
            return at_the_draw(format!("this adds {base_vertex} to each index"), "give a smaller base vertex".into());
        }
        let finding =
            finding.at(draw.filler(vertices.element_buffer), format!("these indices run from 1 to {highest}"));
        return ((lowest, highest) == (1, capacity)).then(|| finding.fix("count from 0. An OBJ file counts from 1"));
    }
    let counts_floats = |it: &Array| it.bytes.len() == 4 * count && it.bytes.len() == it.capacity() * it.stride;
    if start > 0 && count <= capacity {
        let fix = "give the number of the first vertex, from 0. It is not in bytes".into();
        at_the_draw(format!("this starts at vertex {start}"), fix)
    } else if count == held && held == capacity * array.stride {
        at_the_draw(format!("{count} is the number of bytes, and not of vertices"), give_the_count)
    // With four floats in a vertex, a size that counts floats gives the same numbers.
    } else if vertices.arrays.iter().any(|it| counts_floats(it) && it.stride != 16) {
        at_the_draw(format!("{count} is the number of floats, and not of vertices"), give_the_count)
    } else {
        None
    }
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
    let by_the_draw = is_every_one.then(|| in_the_draw(draw, array, finding.clone())).flatten();
    let is_moved_too_far = array.offset > 0 && count * array.stride == *held;
    if let Some(finding) = by_the_draw {
        finding
    } else if is_moved_too_far {
        finding
            .at(pointer, format!("this starts at byte {}, and a vertex has {}", array.offset, array.stride))
            .related(filler, gave)
            .fix("give the offset of the attribute within one vertex")
            .tentative()
    } else if held * 4 == needed || held * 4 == count * array.stride {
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
