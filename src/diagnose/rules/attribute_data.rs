//! `attribute-disabled`, `attribute-buffer`, `attribute-format`, `attribute-stride` and `attribute-offset`: a vertex
//! shader's input has no data, or is told to read it in a way that cannot be meant.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::seen::Seen;
use crate::program::Attribute;
use crate::replay::Array;
use crate::replay::change::Change;
use crate::replay::history::Played;
use crate::replay::slots::Slot;

pub fn check(frame: &Frame, seen: &Seen) -> Vec<Finding> {
    let arrays = seen.draw.vertices.fetch.arrays.iter();
    let findings = arrays.filter_map(|(&attribute, array)| {
        let finding = refused(seen, array).or_else(|| match array.is_enabled {
            true => without_data(seen, array).or_else(|| misaligned(seen, attribute, array)),
            false => disabled(frame, seen, array),
        });
        Some(finding?.spoils(Aspect::Attribute(array.location)))
    });
    findings.collect()
}

fn refused(seen: &Seen, array: &Array) -> Option<Finding> {
    let slot = Slot::AttributeFormat(seen.draw.vertices.fetch.vertex_array, array.location);
    let failed = seen.calls.last_attempt(slot).filter(|it| it.is_refused())?;
    let finding =
        seen.error("attribute-format", format!("attribute {}, `{}`, could not be set up", array.location, array.name));
    Some(finding.at(Some(failed), "this failed, so the attribute stays as it was"))
}

fn disabled(frame: &Frame, seen: &Seen, array: &Array) -> Option<Finding> {
    let Array { name, location, .. } = array;
    if seen.calls.writer(Slot::AttributeConstant(*location)).is_some() {
        return None;
    }
    let finding =
        seen.error("attribute-disabled", format!("`{name}` is read from attribute {location}, which is not enabled"));
    let finding = match seen.pointer(array) {
        Some(pointer) => {
            finding.at(Some(pointer), "it is set up here").fix(format!("call `glEnableVertexAttribArray({location})`"))
        }
        None => seen.with_declaration(finding, name).fix(format!(
            "set up attribute {location} with `glVertexAttribPointer` and enable it, or change the shader's `layout`"
        )),
    };
    let finding = finding.sign(format!("disabled {} {location}", seen.draw.vertices.fetch.vertex_array));
    let disabler = seen.calls.writer(Slot::AttributeEnabled(seen.draw.vertices.fetch.vertex_array, *location));
    let is_felt = seen.draw.shows_nothing() || frame.depends_on(seen, name, Change::Attribute(*location));
    Some(finding.related(disabler, "this disabled it").note("so it is (0, 0, 0, 1) for every vertex").error_if(is_felt))
}

fn without_data(seen: &Seen, array: &Array) -> Option<Finding> {
    let Array { name, location, buffer, .. } = array;
    if array.buffer_bytes > 0 {
        return None;
    }
    let problem = if *buffer == 0 { "has no buffer" } else { "has an empty buffer" };
    let finding = seen
        .error("attribute-buffer", format!("`{name}` is read from attribute {location}, which {problem}"))
        .sign("no data");
    let is_meant_for_it = |fill: &Played| {
        let follows_its_binding = seen.calls.before(fill).named("glBindBuffer").is_some_and(|binding| {
            format!("buffer {}", binding.call.get("buffer")) == seen.calls.name_of("buffer", *buffer)
        });
        let is_vertex_data = fill.slots == [Slot::BufferData(0)] && fill.call.first("target") == gl::ARRAY_BUFFER;
        matches!(fill.slots[..], [Slot::BufferData(_)]) && (follows_its_binding || is_vertex_data)
    };
    let failed = seen.calls.iter().find(|it| it.is_refused() && is_meant_for_it(it));
    Some(match (failed, seen.filler(*buffer), seen.pointer(array)) {
        (Some(failed), ..) => finding.at(Some(failed), "this failed, so its data is in no buffer").sign("buffer 0"),
        (_, Some(filler), _) => finding
            .at(Some(filler), "this gave it 0 bytes")
            .fix("fill the array before this call, and give its size in bytes"),
        (.., None) => finding.fix(format!("bind its buffer, and call `glVertexAttribPointer({location}, ...)`")),
        (.., pointer) if *buffer == 0 => {
            finding.at(pointer, "no buffer was bound at this call").fix("bind its buffer to `GL_ARRAY_BUFFER` first")
        }
        _ => seen
            .at_buffer_choice(finding, array)
            .note(format!("nothing has filled {}", seen.calls.name_of("buffer", *buffer)))
            .fix("fill it with `glBufferData`, or bind the buffer that has the data"),
    })
}

fn misaligned(seen: &Seen, attribute: Attribute, array: &Array) -> Option<Finding> {
    let Array { name, stride, offset, size, .. } = array;
    // Floats that are read from the middle of others are absurdly large or small.
    let floats = seen.draw.vertices.values.get(&attribute)?.iter().flat_map(|value| value.iter().take(*size));
    let absurd = floats.clone().filter(|&&float| float != 0.0 && !(1e-20..1e12).contains(&float.abs())).count();
    let is_garbled = array.gl_type == gl::FLOAT && absurd * 10 > floats.count();
    let finding = if *stride < array.width() || (!stride.is_multiple_of(4) && is_garbled) {
        let fix = if stride >= size {
            format!("give `{stride} * sizeof(float)`")
        } else {
            "give 0, which means tightly packed".into()
        };
        seen.error("attribute-stride", format!("`{name}` is read with a stride of {stride}"))
            .at(seen.pointer(array), format!("a stride counts bytes, and one vertex's values take {}", array.width()))
            .fix(fix)
    } else if !offset.is_multiple_of(4) && is_garbled {
        seen.error("attribute-offset", format!("`{name}` is read from an offset of {offset}"))
            .at(seen.pointer(array), "an offset counts bytes, so this is the middle of a float")
            .fix("give the number of floats that come before it, times `sizeof(float)`")
    } else {
        return None;
    };
    // Some drivers take a stride of 0 as it stands, which gives every vertex the same value on purpose.
    (*stride > 0).then_some(finding)
}
