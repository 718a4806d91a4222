//! `attribute-disabled`, `attribute-buffer`, `attribute-format`, `attribute-stride` and `attribute-offset`: a vertex
//! shader's input has no data, or is told to read it in a way that cannot be meant.

use std::rc::Rc;

use gl::types::GLuint;

use super::Frame;
use super::data_flow::places_vertices;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::history::Played;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::vertices::Array;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    // An empty batch reads nothing.
    let call = &draw.state.vertices.call;
    let arrays = draw.state.vertices.arrays.iter().filter(|_| call.count() > 0 && call.instances > 0);
    let findings = arrays.filter_map(|array| {
        let finding = refused(draw, array).or_else(|| match array.is_enabled {
            true => without_data(draw, array).or_else(|| misaligned(draw, array)),
            false => disabled(frame, draw, array),
        });
        Some(finding?.spoils(Aspect::Attribute(array.location)))
    });
    findings.collect()
}

fn refused(draw: &PlayedDraw, array: &Array) -> Option<Finding> {
    let slot = Slot::AttributeFormat(draw.state.vertices.vertex_array, array.location);
    let failed = draw.calls.last_attempt(slot).filter(|it| it.is_refused())?;
    let finding =
        draw.error("attribute-format", format!("attribute {}, `{}`, could not be set up", array.location, array.name));
    Some(finding.at(Some(failed), "this failed, so the attribute stays as it was"))
}

fn disabled(frame: &Frame, draw: &PlayedDraw, array: &Array) -> Option<Finding> {
    let Array { name, location, .. } = array;
    if draw.calls.writer(Slot::AttributeConstant(*location)).is_some() {
        return None;
    }
    let finding =
        draw.error("attribute-disabled", format!("`{name}` is read from attribute {location}, which is not enabled"));
    let finding = match draw.pointer(array) {
        Some(pointer) => {
            finding.at(Some(pointer), "it is set up here").fix(format!("call `glEnableVertexAttribArray({location})`"))
        }
        None => at_its_declaration(draw, finding, name).fix(format!(
            "set up attribute {location} with `glVertexAttribPointer` and enable it, or change the shader's `layout`"
        )),
    };
    let finding = finding.concerns(Slot::AttributeEnabled(draw.state.vertices.vertex_array, *location));
    let disabler = draw.calls.writer(Slot::AttributeEnabled(draw.state.vertices.vertex_array, *location));
    let affects_picture = (draw.state.shows_nothing() && places_vertices(draw, name))
        || frame.depends_on(draw, name, not_zero(*location));
    // One shader may serve a mesh that has no colours, say, and has no use for them.
    if !affects_picture && draw.pointer(array).is_none() {
        return None;
    }
    Some(
        finding
            .related(disabler, "this disabled it")
            .note("so it is (0, 0, 0, 1) for every vertex")
            .error_if(affects_picture),
    )
}

fn at_its_declaration(draw: &PlayedDraw, finding: Finding, name: &str) -> Finding {
    let Some((stage, input)) = draw.declaration(name) else { return finding };
    let finding = finding.related(Some(draw.call()), "nothing has set it up for this draw");
    finding.at_line(draw.shader_line(stage, input.line, Some(&input.name)), "declared here")
}

/// Gives an attribute one ordinary value for all vertices.
fn not_zero(location: GLuint) -> Override {
    let bytes = [0.4_f32, 0.6, 0.7, 1.0].iter().flat_map(|float| float.to_ne_bytes()).collect();
    let source = Array { is_enabled: true, divisor: 1 << 30, size: 4, gl_type: gl::FLOAT, bytes, ..Array::default() };
    Override::of_draw(move |draw| {
        for array in Rc::make_mut(&mut draw.vertices).arrays.iter_mut().filter(|array| array.location == location) {
            *array = array.reading(&source);
        }
    })
}

fn without_data(draw: &PlayedDraw, array: &Array) -> Option<Finding> {
    let Array { name, location, buffer, .. } = array;
    if !array.bytes.is_empty() {
        return None;
    }
    let problem = if *buffer == 0 { "has no buffer" } else { "has an empty buffer" };
    let finding = draw
        .error("attribute-buffer", format!("`{name}` is read from attribute {location}, which {problem}"))
        .concerns(Slot::BufferData(*buffer));
    let is_meant_for_it = |fill: &Played| {
        let follows_its_binding = draw.calls.before(fill).named("glBindBuffer").is_some_and(|binding| {
            format!("buffer {}", binding.call.get("buffer")) == draw.calls.name_of("buffer", *buffer)
        });
        let is_vertex_data = fill.slots == [Slot::BufferData(0)] && fill.call.first("target") == gl::ARRAY_BUFFER;
        matches!(fill.slots[..], [Slot::BufferData(_)]) && (follows_its_binding || is_vertex_data)
    };
    let failed = draw.calls.iter().find(|it| it.is_refused() && is_meant_for_it(it));
    Some(match (failed, draw.filler(*buffer), draw.pointer(array)) {
        (Some(failed), ..) => {
            finding.at(Some(failed), "this failed, so its data is in no buffer").concerns(Slot::BufferData(0))
        }
        (_, Some(filler), _) => finding
            .at(Some(filler), "this gave it 0 bytes")
            .fix("fill the array before this call, and give its size in bytes"),
        (.., None) => finding.fix(format!("bind its buffer, and call `glVertexAttribPointer({location}, ...)`")),
        (.., pointer) if *buffer == 0 => {
            finding.at(pointer, "no buffer was bound at this call").fix("bind its buffer to `GL_ARRAY_BUFFER` first")
        }
        _ => draw
            .at_buffer_choice(finding, array)
            .note(format!("nothing has filled {}", draw.calls.name_of("buffer", *buffer)))
            .fix("fill it with `glBufferData`, or bind the buffer that has the data"),
    })
}

fn misaligned(draw: &PlayedDraw, array: &Array) -> Option<Finding> {
    let Array { name, stride, offset, size, .. } = array;
    // Floats that are read from the middle of others are absurdly large or small.
    let values = draw.state.vertices.values(array);
    let floats = values.iter().flat_map(|value| value.iter().take(*size));
    let absurd = floats.clone().filter(|&&float| float != 0.0 && !(1e-20..1e12).contains(&float.abs())).count();
    let is_garbled = array.gl_type == gl::FLOAT && absurd * 10 > floats.count();
    let finding = if *stride < array.width() || (!stride.is_multiple_of(4) && is_garbled) {
        let fix = if stride >= size {
            format!("give `{stride} * sizeof(float)`")
        } else {
            "give 0, which means tightly packed".into()
        };
        draw.error("attribute-stride", format!("`{name}` is read with a stride of {stride}"))
            .at(draw.pointer(array), format!("a stride counts bytes, and one vertex's values take {}", array.width()))
            .fix(fix)
    } else if !offset.is_multiple_of(4) && is_garbled {
        draw.error("attribute-offset", format!("`{name}` is read from an offset of {offset}"))
            .at(draw.pointer(array), "an offset counts bytes, so this is the middle of a float")
            .fix("give the number of floats that come before it, times `sizeof(float)`")
    } else {
        return None;
    };
    // Some drivers take a stride of 0 as it stands, which gives every vertex the same value on purpose.
    (*stride > 0).then_some(finding)
}
