//! `draw-count`: only a part of a buffer is ever drawn.

use std::collections::HashSet;
use std::rc::Rc;

use gl::types::GLuint;

use super::Frame;
use crate::diagnose::differences::draw_call::arrays_for_elements;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::rules::frame::for_each;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    // Other frames may draw the rest.
    let later_frames = frame.recording.survey.frames.iter().skip(1);
    if later_frames.map(|it| it.digest.pattern).collect::<HashSet<_>>().len() > 1 {
        return None;
    }
    let mut seen = HashSet::new();
    draws.iter().find_map(|draw| {
        let (buffer, held) = source(draw)?;
        (held > draw.state.vertices.call.count() && seen.insert(buffer)).then(|| describe(frame, draw, buffer, held))?
    })
}

/// The buffer that limits a draw, and how many indices or vertices it holds.
fn source(draw: &PlayedDraw) -> Option<(GLuint, usize)> {
    let vertices = &draw.state.vertices;
    if vertices.call.index_type.is_some() {
        return Some((vertices.element_buffer, vertices.indices.len() / vertices.call.index_size()));
    }
    let arrays = vertices.arrays.iter().filter(|array| array.is_enabled && array.divisor == 0);
    arrays.map(|array| (array.buffer, array.capacity())).min_by_key(|&(_, held)| held)
}

fn reads(draw: &PlayedDraw, buffer: GLuint) -> bool {
    let vertices = &draw.state.vertices;
    vertices.element_buffer == buffer || vertices.arrays.iter().any(|array| array.buffer == buffer)
}

/// Whether a buffer was filled once, for good, and with one thing.
fn holds_one_mesh(frame: &Frame, draw: &PlayedDraw, buffer: GLuint) -> bool {
    let vertices = &draw.state.vertices;
    let fillers: Vec<_> = frame.calls.attempts(Slot::BufferData(buffer)).collect();
    let is_for_good = matches!(fillers[..], [only] if only.call.first("usage") == gl::STATIC_DRAW);
    // As when all the colours follow all the positions.
    let has_sections = frame.calls.iter().any(|it| {
        let is_its_own =
            matches!(it.slots.first(), Some(Slot::AttributeFormat(array, _)) if *array == vertices.vertex_array);
        is_its_own && it.call.first("pointer") >= it.call.first("stride").max(1)
    });
    let is_also_indices = vertices.element_buffer == buffer && vertices.arrays.iter().any(|it| it.buffer == buffer);
    is_for_good && !is_also_indices && (vertices.call.index_type.is_some() || !has_sections)
}

fn describe(frame: &Frame, draw: &PlayedDraw, buffer: GLuint, held: usize) -> Option<Finding> {
    let (call, count) = (&draw.state.vertices.call, draw.state.vertices.call.count());
    let is_drawn_otherwise = frame.draws.iter().any(|other| reads(other, buffer) && other.state.vertices.call != *call);
    if count == 0 || call.ranges.len() != 1 || call.start() != 0 || is_drawn_otherwise {
        return None;
    }
    // An array may have room to spare, which is zeros.
    let used =
        draw.contents(buffer).map(|bytes| (bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0), bytes.len()))?;
    if used.0 < used.1 / held * count || !holds_one_mesh(frame, draw, buffer) {
        return None;
    }
    let whole = Override::of_draw(move |draw| Rc::make_mut(&mut draw.vertices).call.ranges[0].count = held);
    if !frame.changes_with(for_each(frame.draws.iter().filter(|other| reads(other, buffer)), &whole)) {
        return None;
    }
    let what = if call.index_type.is_some() { "indices" } else { "vertices" };
    let finding = draw
        .error("draw-count", format!("only {count} of the buffer's {held} {what} are ever drawn"))
        .related(draw.filler(buffer), format!("this gave {held} {what}"))
        .fix(format!("give the number of {what}, which is {held}"))
        .spoils(Aspect::Primitives);
    // A key may choose another part.
    Some(Finding { is_proved: true, ..arrays_for_elements(draw, count).unwrap_or(finding) }.error_if(false))
}
