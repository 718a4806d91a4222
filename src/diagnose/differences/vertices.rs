//! The overrides for a draw's vertices: its call's arguments, each attribute by itself, and last all of them together.

use std::rc::Rc;

use gl::types::GLuint;
use nalgebra_glm::Vec3;

use super::counterparts::{arrays_of, moves_its_vertices};
use super::{Candidates, Diagnosis, Pair, attribute, draw_call, shape};
use crate::diagnose::finding::Finding;
use crate::diagnose::surface::{self, Surface};
use crate::program::Attribute;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::DrawState;
use crate::replay::state::switches::Switch;
use crate::replay::state::vertices::{Array, Vertices};

const SAME_SURFACE: &str = "the same surface, in another vertex order or rounded differently";

/// Whether the triangles that a draw keeps are those wound clockwise. `None` if it culls none.
fn keeps_clockwise(draw: &DrawState) -> Option<bool> {
    let is = |switch: Switch, value: u32| draw.switches[switch] == [f64::from(value)];
    draw.switches.is_on(gl::CULL_FACE).then(|| is(Switch::FrontFace, gl::CW) == is(Switch::CullFace, gl::BACK))
}

/// A reversed winding is a style where the culling is reversed to suit, or there is none.
pub fn is_wound_the_other_way_on_purpose(pair: &Pair) -> bool {
    let (own, expected) = (pair.draw.state, pair.expected);
    keeps_clockwise(own) != Some(keeps_clockwise(expected).unwrap_or(false))
        && surface::is_reversed(&own.vertices, &expected.vertices)
}

fn changing(change: impl Fn(&mut Vertices) + 'static) -> Override {
    Override::of_draw(move |draw| change(Rc::make_mut(&mut draw.vertices)))
}

/// Has the input of each name read from the array that goes with it.
fn read_from(vertices: &mut Vertices, sources: &[(String, Array)]) {
    for (name, source) in sources {
        vertices.arrays.iter_mut().filter(|array| array.name == *name).for_each(|array| *array = array.reading(source));
    }
}

pub fn add_fixes<'a>(pair: &'a Pair, candidates: &mut Candidates<'a>) {
    if moves_its_vertices(pair) && pair.draw.state.shaders.sources != pair.expected.shaders.sources {
        return;
    }
    let (own, expected) = (&pair.draw.state.vertices, pair.expected.vertices.clone());
    let mut differs = own.ids() != expected.ids() || own.call != expected.call;
    if own.call != expected.call {
        let call = expected.call.clone();
        candidates.likely.push(pair.fix(changing(move |it| it.call = call.clone()), || draw_call::finding(pair)));
    }
    for (array, source) in
        arrays_of(pair).into_iter().filter(|(array, source)| own.values(array) != expected.values(source))
    {
        let (sources, diagnose) = ([(array.name.clone(), source.clone())], move || {
            Diagnosis::or_rounding(attribute::finding(pair, array, source), SAME_SURFACE)
        });
        candidates.likely.push(pair.fix(changing(move |it| read_from(it, &sources)), diagnose));
        differs = true;
    }
    let sources: Vec<(String, Array)> =
        arrays_of(pair).iter().map(|(own, source)| (own.name.clone(), (*source).clone())).collect();
    let front_face = is_wound_the_other_way_on_purpose(pair)
        .then(|| (gl::CW + gl::CCW) as f64 - pair.draw.state.switches[Switch::FrontFace][0]);
    let all = Override::of_draw(move |draw| {
        let vertices = Rc::make_mut(&mut draw.vertices);
        (vertices.call, vertices.indices) = (expected.call.clone(), expected.indices.clone());
        read_from(vertices, &sources);
        front_face.iter().for_each(|&reversed| draw.switches[Switch::FrontFace] = vec![reversed]);
    });
    // With no vertex array object, even the right ones draw nothing.
    if differs || pair.draw.state.was_refused {
        candidates.likely.push(pair.fix(all, || Diagnosis::or_rounding(findings(pair), SAME_SURFACE)));
    }
}

/// The draw has the wrong shape, since it reads the positions or the indices that were bound for another object.
fn left_by_another_draw(Pair { draw, .. }: &Pair, surface: &Surface, points: &[Vec3]) -> Option<Finding> {
    let (own, array) = (&draw.state.vertices, draw.state.vertices.array(Attribute::Position)?);
    let binding = draw.calls.writer(Slot::ElementBuffer(own.vertex_array)).filter(|_| own.call.index_type.is_some())?;
    if draw.preparation().contains(binding) && binding.frame == draw.frame || surface.is_made_by(points) {
        return None;
    }
    let fits = |&(indices, positions): &(GLuint, GLuint)| {
        let (Some(indices), Some(bytes)) = (draw.contents(indices), draw.contents(positions)) else { return false };
        let (other, array) =
            (Vertices { indices: indices.into(), ..(**own).clone() }, Array { bytes: bytes.into(), ..array.clone() });
        indices.len() == own.call.count() * own.call.index_size()
            && surface.is_made_by(&surface::values_of(&other, &array))
    };
    let buffers = draw.filled_buffers();
    let others = buffers.iter().filter(|&&indices| indices != own.element_buffer);
    let (indices, positions) = others
        .flat_map(|&indices| [array.buffer].into_iter().chain(buffers.clone()).map(move |it| (indices, it)))
        .find(fits)?;
    let [read, right] = [own.element_buffer, indices].map(|it| draw.calls.name_of("buffer", it));
    let finding = if positions == array.buffer {
        draw.error("index-buffer", format!("the indices are read from {read}, and the right ones are in {right}"))
            .fix(format!("bind {right} to `GL_ELEMENT_ARRAY_BUFFER` for this draw"))
    } else {
        draw.error("attribute-buffer", "this draw reads the vertices of another object")
            .fix("set up its own attributes and indices, or bind its own vertex array, before the draw")
    };
    let finding = finding.related(Some(binding), "the indices are still those that this chose");
    Some(draw.spoiling_all_vertices(finding.concerns(Slot::ElementBuffer(own.vertex_array))))
}

/// For vertices that may be in another order. Each attribute is judged by itself, so that one mistake hides no other.
fn findings(pair: &Pair) -> Vec<Finding> {
    let (own, expected) = (&pair.draw.state.vertices, &pair.expected.vertices);
    let (surface, points) = (Surface::new(surface::positions(expected)), surface::positions(own));
    let (mut findings, held) =
        (Vec::new(), if own.call.index_type.is_some() { own.indices.len() / own.call.index_size() } else { 0 });
    let is_in_the_call = own.primitive() != expected.primitive()
        || own.call.instances != expected.call.instances
        || (own.call != expected.call
            && (held == expected.call.count() && held != own.call.count() || own.arrays.is_empty()));
    if let Some(finding) = left_by_another_draw(pair, &surface, &points) {
        return vec![finding];
    } else if let Some(finding) = draw_call::arrays_for_elements(&pair.draw, surface.points.len()) {
        findings.push(finding);
    } else if is_in_the_call {
        findings.push(draw_call::finding(pair));
    } else if !surface.is_made_by(&points) {
        findings.extend(attribute::wrong_positions(pair, &surface, &points));
    } else if surface::is_reversed(own, expected) && !is_wound_the_other_way_on_purpose(pair) {
        findings.push(shape::winding(pair));
    }
    let others = arrays_of(pair).into_iter().filter(|(array, _)| array.kind != Some(Attribute::Position));
    for (array, source) in others {
        findings.extend(attribute::finding_by_position(pair, array, source, &surface, &points));
    }
    if findings.is_empty() && pair.draw.state.was_refused {
        let finding = pair.draw.error("draw-refused", "GL refuses this draw with the vertices that it has");
        findings.push(pair.draw.spoiling_all_vertices(finding));
    }
    findings
}
