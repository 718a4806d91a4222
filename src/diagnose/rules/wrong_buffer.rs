//! `attribute-buffer`: an attribute reads bytes that the same draw also takes for something else.

use gl::types::GLuint;

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::seen::Seen;
use crate::program::Attribute;
use crate::replay::Array;
use crate::replay::slots::Slot;

pub fn check(frame: &Frame, seen: &Seen) -> Vec<Finding> {
    let arrays = seen.draw.vertices.fetch.arrays.iter().filter(|(_, array)| array.is_enabled && array.buffer_bytes > 0);
    let findings = arrays.filter_map(|(&attribute, array)| {
        let finding = reads_indices(seen, array).or_else(|| reads_anothers(frame, seen, attribute, array))?;
        Some(finding.spoils(Aspect::Attribute(array.location)))
    });
    findings.collect()
}

fn reads_indices(seen: &Seen, array: &Array) -> Option<Finding> {
    let fetch = &seen.draw.vertices.fetch;
    let indices = fetch.indices.filter(|_| fetch.element_buffer == array.buffer)?;
    let is_among_them = (indices.offset..indices.offset + fetch.count * indices.size).contains(&array.offset);
    let filler = seen.filler(array.buffer).filter(|_| is_among_them)?;
    Some(
        if filler.call.first("target") == gl::ARRAY_BUFFER
            && !seen.draw.vertices.fetch.ids.iter().all(|&id| id < array.buffer_bytes)
        {
            let finding =
                seen.error("index-buffer", format!("the indices are read from the buffer that holds `{}`", array.name));
            let binding = seen.calls.writer(Slot::BufferBinding(gl::ELEMENT_ARRAY_BUFFER));
            seen.spoiling_all_vertices(finding.at(binding, "this chose it").fix("bind the buffer that has the indices"))
        } else {
            let finding = seen.error("attribute-buffer", format!("`{}` is read from the index buffer", array.name));
            seen.at_buffer_choice(finding, array)
                .related(Some(filler), "this filled it with indices")
                .fix(format!("bind the buffer that has the data for `{}`", array.name))
        },
    )
}

/// The buffers that were filled, and that no draw of this frame reads.
fn unread_buffers(frame: &Frame, seen: &Seen) -> Vec<GLuint> {
    let fetches = || frame.draws.iter().map(|seen| &seen.draw.vertices.fetch);
    let is_read = |buffer: GLuint| {
        fetches().any(|it| it.element_buffer == buffer || it.arrays.values().any(|it| it.buffer == buffer))
    };
    seen.filled_buffers().into_iter().filter(|&buffer| !is_read(buffer)).collect()
}

fn reads_anothers(frame: &Frame, seen: &Seen, attribute: Attribute, array: &Array) -> Option<Finding> {
    let vertices = &seen.draw.vertices;
    let is_twin = |other: &Array| other.is_enabled && (other.buffer, other.offset) == (array.buffer, array.offset);
    let (&kind, other) = vertices.fetch.arrays.iter().find(|(kind, other)| **kind != attribute && is_twin(other))?;
    let are_directions =
        vertices.values.get(&attribute.min(kind))?.iter().all(|value| (value.xyz().norm() - 1.0).abs() < 1e-3);
    let owner = if are_directions && [attribute, kind].contains(&Attribute::Normal) {
        Attribute::Normal
    } else {
        attribute.min(kind)
    };
    // Some programs do mean it, as for a unit sphere. It is a slip if this attribute's own data lies unused.
    let count = array.buffer_bytes / other.stride.max(1);
    let is_its_own = |buffer: &GLuint| {
        seen.contents(*buffer)
            .is_some_and(|it| it.len() == count * array.stride && Some(it) != seen.contents(array.buffer))
    };
    let unused = unread_buffers(frame, seen).into_iter().find(is_its_own).filter(|_| attribute != owner)?;
    let finding =
        seen.error("attribute-buffer", format!("`{}` is read from the buffer that holds `{}`", array.name, other.name));
    let finding = seen.at_buffer_choice(finding, array);
    let name = seen.calls.name_of("buffer", unused);
    Some(finding.related(seen.filler(unused), format!("this filled {name}, which no draw reads")).fix(format!(
        "bind the buffer that has the data for `{}` before attribute {} is set up",
        array.name, array.location
    )))
}
