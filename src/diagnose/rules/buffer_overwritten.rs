//! `buffer-overwritten`: a buffer is filled again before any draw has read it.

use std::collections::HashMap;
use std::rc::Rc;

use gl::types::GLuint;

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::history::Played;
use crate::replay::slots::Slot;

pub fn check(frame: &Frame) -> Vec<Finding> {
    let (mut unread, mut findings) = (HashMap::new(), Vec::new());
    for played in frame.calls.iter() {
        let name = played.name();
        if played.call.is_draw() || name.contains("Image") || name.contains("Copy") || name.contains("Dispatch") {
            unread.clear();
        } else if let [Slot::BufferData(buffer)] = played.slots[..]
            && name.ends_with("BufferData")
            && !played.is_refused()
            && !played.call.get("data").bytes().is_empty()
            && let Some(first) = unread.insert(buffer, played)
            && first.call.get("data") != played.call.get("data")
        {
            findings.extend(describe(frame, buffer, first, played));
        }
    }
    findings
}

/// Each buffer that a draw reads, and what it takes it for.
fn reads(draw: &PlayedDraw) -> Vec<(GLuint, String)> {
    let vertices = &draw.state.vertices;
    let arrays = vertices
        .arrays
        .iter()
        .filter(|array| array.is_enabled)
        .map(|array| (array.buffer, format!("`{}`", array.name)));
    arrays.chain(vertices.call.index_type.map(|_| (vertices.element_buffer, "the indices".into()))).collect()
}

fn describe(frame: &Frame, buffer: GLuint, first: &Rc<Played>, second: &Rc<Played>) -> Option<Finding> {
    let all_reads = || frame.draws.iter().flat_map(|draw| reads(draw).into_iter().map(move |read| (draw, read)));
    let (draw, (_, victim)) = all_reads().find(|(_, read)| read.0 == buffer)?;
    let unfilled = all_reads().find(|(draw, read)| read.0 != 0 && draw.filler(read.0).is_none()).map(|(_, read)| read);
    let shared = reads(draw).into_iter().filter(|read| read.0 == buffer).nth(1);
    let name = frame.calls.name_of("buffer", buffer);
    let never = unfilled
        .as_ref()
        .map(|read| format!(". Nothing fills {}", frame.calls.name_of("buffer", read.0)))
        .unwrap_or_default();
    let between = frame.calls.before(second).after(first).named("glBindBuffer");
    let finding = match between {
        Some(binding) if binding.call.get("target") == second.call.get("target") => {
            // Buffers are usually filled in the order of their names, which tells which of the two bindings is wrong.
            let earlier = frame.calls.before(first).named("glBindBuffer");
            let is_first_wrong = unfilled.as_ref().is_some_and(|read| read.0 < buffer);
            let (wrong, proper) = if is_first_wrong { (earlier, between) } else { (between, earlier) };
            draw.error(
                "buffer-overwritten",
                format!("two arrays are put into {name}, and the second replaces the first"),
            )
            .at(wrong, format!("this binds {name}{never}"))
            .related(proper, format!("this binds {name} too"))
            .fix("bind a buffer of its own for each array")
        }
        _ => {
            let intruder = unfilled
                .as_ref()
                .or(shared.as_ref())
                .filter(|(_, what)| *what != victim)
                .map_or("other data".into(), |(_, what)| format!("the data for {what}"));
            draw.error(
                "buffer-overwritten",
                format!("the data for {victim} was replaced by {intruder} before any draw read it"),
            )
            .at(Some(second), format!("{name} was still bound, so this replaced its data{never}"))
            .related(Some(first), format!("this filled {name}, which is read as {victim}"))
            .related(between, "this binds a buffer to another target")
            .fix(match between {
                Some(_) => "give `glBindBuffer` and `glBufferData` the same target",
                None => "bind a buffer of its own with `glBindBuffer` before this call",
            })
        }
    };
    let mut finding = finding.error_if(unfilled.is_some() || shared.is_some());
    let is_spoilt = |read: &(GLuint, String)| read.0 == buffer || unfilled.as_ref().is_some_and(|it| it.0 == read.0);
    for draw in frame.draws.iter().filter(|draw| reads(draw).iter().any(is_spoilt)) {
        finding.subjects.extend(draw.spoiling_all_vertices(draw.error("", "")).subjects);
    }
    Some(finding)
}
