//! `attribute-buffer`: an attribute reads bytes that the same draw also takes for something else.

use gl::types::GLuint;

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::program::Attribute;
use crate::replay::slots::Slot;
use crate::replay::state::vertices::Array;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let arrays = draw.state.vertices.arrays.iter().filter(|array| array.is_enabled && !array.bytes.is_empty());
    let findings = arrays.filter_map(|array| {
        let finding = reads_indices(draw, array).or_else(|| reads_anothers(frame, draw, array.kind?, array))?;
        Some(finding.spoils(Aspect::Attribute(array.location)))
    });
    findings.collect()
}

fn reads_indices(draw: &PlayedDraw, array: &Array) -> Option<Finding> {
    let vertices = &draw.state.vertices;
    let call =
        Some(&vertices.call).filter(|call| call.index_type.is_some() && vertices.element_buffer == array.buffer)?;
    let is_among_them = (call.start()..call.start() + call.count() * call.index_size()).contains(&array.offset);
    let filler = draw.filler(array.buffer).filter(|_| is_among_them)?;
    Some(
        if filler.call.first("target") == gl::ARRAY_BUFFER
            && !draw.state.vertices.ids().iter().all(|&id| id < array.bytes.len())
        {
            let finding =
                draw.error("index-buffer", format!("the indices are read from the buffer that holds `{}`", array.name));
            let binding = draw.calls.writer(Slot::ElementBuffer(vertices.vertex_array));
            draw.spoiling_all_vertices(finding.at(binding, "this chose it").fix("bind the buffer that has the indices"))
        } else {
            let finding = draw.error("attribute-buffer", format!("`{}` is read from the index buffer", array.name));
            draw.at_buffer_choice(finding, array)
                .related(Some(filler), "this filled it with indices")
                .fix(format!("bind the buffer that has the data for `{}`", array.name))
        },
    )
}

/// The buffers that were filled, and that no draw of this frame reads.
fn unread_buffers(frame: &Frame, draw: &PlayedDraw) -> Vec<GLuint> {
    let fetches = || frame.draws.iter().map(|draw| &draw.state.vertices);
    let is_read = |buffer: GLuint| {
        fetches().any(|it| it.element_buffer == buffer || it.arrays.iter().any(|it| it.buffer == buffer))
    };
    draw.filled_buffers().into_iter().filter(|&buffer| !is_read(buffer)).collect()
}

fn reads_anothers(frame: &Frame, draw: &PlayedDraw, attribute: Attribute, array: &Array) -> Option<Finding> {
    let vertices = &draw.state.vertices;
    let is_twin = |other: &Array| other.is_enabled && (other.buffer, other.offset) == (array.buffer, array.offset);
    let other = vertices.arrays.iter().find(|other| other.location != array.location && is_twin(other))?;
    let kind = other.kind?;
    let are_directions = vertices
        .values(vertices.array(attribute.min(kind))?)
        .iter()
        .all(|value| (value.xyz().norm() - 1.0).abs() < 1e-3);
    let owner = if are_directions && [attribute, kind].contains(&Attribute::Normal) {
        Attribute::Normal
    } else {
        attribute.min(kind)
    };
    // Some programs do mean it, as for a unit sphere. It is a slip if this attribute's own data lies unused.
    let count = array.bytes.len() / other.stride.max(1);
    let is_its_own = |buffer: &GLuint| {
        draw.contents(*buffer)
            .is_some_and(|it| it.len() == count * array.stride && Some(it) != draw.contents(array.buffer))
    };
    let unused = unread_buffers(frame, draw).into_iter().find(is_its_own).filter(|_| attribute != owner)?;
    let finding =
        draw.error("attribute-buffer", format!("`{}` is read from the buffer that holds `{}`", array.name, other.name));
    let finding = draw.at_buffer_choice(finding, array);
    let name = draw.calls.name_of("buffer", unused);
    Some(finding.related(draw.filler(unused), format!("this filled {name}, which no draw reads")).fix(format!(
        "bind the buffer that has the data for `{}` before attribute {} is set up",
        array.name, array.location
    )))
}
