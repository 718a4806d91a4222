//! `attribute-values`, `attribute-buffer`, `attribute-format` and their like: an input of the vertex shader gets other
//! values than the reference's. The right ones may be in one of the program's buffers, and only be read wrongly.

use std::collections::HashMap;

use nalgebra_glm::Vec3;

use super::counterparts::arrays_of;
use super::{Pair, shape};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::surface::{self, Surface, TOLERANCE, values_of};
use crate::diagnose::words::{constant, vector};
use crate::program::Attribute;
use crate::replay::slots::Slot;
use crate::replay::state::vertices::Array;

/// For an input that is right once it reads `source` with the draw's own indices. `None` if only rounding differs.
pub fn finding(pair: &Pair, array: &Array, source: &Array) -> Option<Finding> {
    let vertices = &pair.draw.state.vertices;
    if array.divisor != source.divisor && array.is_enabled {
        return Some(wrong_divisor(pair, array, source.divisor));
    }
    let (own, right) = (values_of(vertices, array), values_of(vertices, source));
    let first_wrong = |values: &[Vec3]| {
        values.iter().zip(&right).position(|(a, b)| (a - b).iter().any(|gap| gap.is_nan() || gap.abs() > TOLERANCE))
    };
    let index = first_wrong(&own)?;
    let finding = repair(pair, array, &|values| first_wrong(values).is_none()).or_else(|| {
        if array.kind == Some(Attribute::Position) && array.divisor == 0 && array.is_enabled {
            return wrong_positions(pair, &Surface::new(right.clone()), &own);
        }
        let (noun, number) = if array.divisor == 0 { ("vertex", vertices.ids()[index]) } else { ("instance", index) };
        let [value, proper] = [&own[index], &right[index]].map(vector);
        let example = format!("for {noun} {number} it is {value}, and {} is {proper}", pair.whose);
        Some(other_values(pair, array, &own, example))
    })?;
    let slot = Slot::AttributeBuffer(vertices.vertex_array, array.location);
    Some(finding.spoils(Aspect::Attribute(array.location)).concerns(slot))
}

/// The program may have the right positions in another order, and only read them wrongly.
pub fn wrong_positions(pair: &Pair, surface: &Surface, points: &[Vec3]) -> Option<Finding> {
    let array = pair.draw.state.vertices.array(Attribute::Position).filter(|_| !surface.is_made_by(points));
    let repaired = array.and_then(|array| repair(pair, array, &|points| surface.is_made_by(points)));
    repaired.or_else(|| shape::finding(pair, surface, points))
}

/// For vertices in another order: at each of `points`, a value must be one of those that the reference has there.
pub fn finding_by_position(
    pair: &Pair,
    array: &Array,
    source: &Array,
    surface: &Surface,
    points: &[Vec3],
) -> Option<Finding> {
    if array.divisor > 0 || source.divisor > 0 || !array.is_enabled {
        return finding(pair, array, source);
    }
    let (ids, own) = (surface.ids_of(points)?, values_of(&pair.draw.state.vertices, array));
    let mut at_point: HashMap<usize, Vec<Vec3>> = HashMap::new();
    for (&id, value) in surface.ids.iter().zip(values_of(&pair.expected.vertices, source)) {
        at_point.entry(id).or_default().push(value);
    }
    let is_there = |(id, value): (&usize, &Vec3)| at_point[id].iter().any(|right| (right - value).amax() <= TOLERANCE);
    let first_wrong = |values: &[Vec3]| ids.iter().zip(values).position(|vertex| !is_there(vertex));
    let index = first_wrong(&own)?;
    let [point, value, right] = [points[index], own[index], at_point[&ids[index]][0]].map(|it| vector(&it));
    let example = format!("at {point} it is {value}, and {} is {right}", pair.whose);
    let finding = repair(pair, array, &|values| first_wrong(values).is_none())
        .unwrap_or_else(|| other_values(pair, array, &own, example));
    Some(finding.spoils(Aspect::Attribute(array.location)))
}

fn other_values(Pair { draw, .. }: &Pair, array: &Array, own: &[Vec3], example: String) -> Finding {
    let flaw = if own == surface::positions(&draw.state.vertices) {
        "they are the same as the positions".into()
    } else {
        example
    };
    let finding =
        draw.error("attribute-values", format!("the {}'s `{}` has the wrong values: {flaw}", draw.name, array.name));
    if !array.is_enabled {
        let constant = draw.calls.writer(Slot::AttributeConstant(array.location));
        return finding.at(constant, "it has no array, so every vertex gets this value");
    }
    finding
        .at(draw.filler(array.buffer), "this filled its buffer")
        .related(draw.pointer(array), format!("attribute {} reads it", array.location))
}

fn wrong_divisor(Pair { draw, whose, .. }: &Pair, array: &Array, proper: u32) -> Finding {
    let (Array { name, location, divisor, .. }, slot) =
        (array, Slot::AttributeDivisor(draw.state.vertices.vertex_array, array.binding));
    let pace = if *divisor == 0 { "vertex" } else { "instance" };
    draw.error("attribute-divisor", format!("`{name}` has a divisor of {divisor}, and {whose} has {proper}"))
        .at(draw.pointer(array), "it is set up here")
        .at(draw.calls.writer(slot), "it was set here")
        .note(format!("so it takes a new value for each {pace}"))
        .fix(format!("call `glVertexAttribDivisor({location}, {proper})`"))
        .spoils(Aspect::Attribute(*location))
        .concerns(slot)
}

/// Looks for another way of reading the program's own buffers that gives values which are right.
fn repair(pair: &Pair, array: &Array, is_right: &dyn Fn(&[Vec3]) -> bool) -> Option<Finding> {
    let draw = &pair.draw;
    let mut sizes = vec![array.size, 3, 2];
    sizes.dedup();
    let floats = sizes.into_iter().map(|size| Array { gl_type: gl::FLOAT, size, ..array.clone() });
    // A unit sphere's normals are its positions too, and their buffer is still theirs.
    let (own, expected) = (&draw.state.vertices, &pair.expected.vertices);
    let is_anothers = |&buffer: &u32| {
        arrays_of(pair)
            .iter()
            .any(|(other, source)| other.buffer == buffer && own.values(other) == expected.values(source))
    };
    let in_others = floats.clone().flat_map(|floats| {
        let with_buffer = move |buffer| Some(Array { buffer, bytes: draw.contents(buffer)?.into(), ..floats.clone() });
        draw.filled_buffers().into_iter().filter(|buffer| !is_anothers(buffer)).filter_map(with_buffer)
    });
    let in_its_buffer = floats.flat_map(|floats| {
        let strides = [array.stride, floats.width(), 16, 20, 24, 32, 36, 44];
        let layouts =
            strides.into_iter().flat_map(|stride| [array.offset, 0, 12, 20, 24].map(|offset| (stride, offset)));
        layouts.map(move |(stride, offset)| Array { stride, offset, ..floats.clone() })
    });
    let works = |candidate: &Array| {
        array.is_enabled && candidate != array && is_right(&values_of(&draw.state.vertices, candidate))
    };
    let proper = in_its_buffer.chain(in_others).find(works)?;
    let describe = if proper.buffer == array.buffer { wrong_format } else { wrong_buffer };
    Some(describe(pair, array, &proper).spoils(Aspect::Attribute(array.location)))
}

fn wrong_format(Pair { draw, .. }: &Pair, array: &Array, proper: &Array) -> Finding {
    let Array { name, size, stride, offset, .. } = array;
    let (id, what) = if (array.size, array.gl_type) != (proper.size, proper.gl_type) {
        ("attribute-format", format!("with a size of {size} and the type `{}`", constant(array.gl_type)))
    } else if *stride != proper.stride {
        ("attribute-stride", format!("with a stride of {stride} bytes"))
    } else {
        ("attribute-offset", format!("from an offset of {offset} bytes"))
    };
    let stride = if proper.stride == proper.width() { 0 } else { proper.stride };
    let fix =
        format!("give a size of {}, `GL_FLOAT`, a stride of {stride} and an offset of {}", proper.size, proper.offset);
    let finding = draw.error(id, format!("the {}'s `{name}` is read {what}", draw.name));
    finding.at(draw.pointer(array), "it is set up here").fix(fix)
}

fn wrong_buffer(Pair { draw, .. }: &Pair, array: &Array, proper: &Array) -> Finding {
    let [read, right] = [array, proper].map(|it| draw.calls.name_of("buffer", it.buffer));
    let message = format!("the {}'s `{}` is read from {read}, and its data is in {right}", draw.name, array.name);
    let finding = draw.at_buffer_choice(draw.error("attribute-buffer", message), array);
    let finding = finding.related(draw.filler(proper.buffer), format!("this filled {right}"));
    match draw.state.vertices.arrays.iter().find(|other| other.buffer == proper.buffer) {
        Some(other) => {
            draw.with_declaration(finding, &array.name).spoils(Aspect::Attribute(other.location)).fix(format!(
                "{right} goes to attribute {} here. Make the attributes' numbers agree with the shader's `layout`",
                other.location
            ))
        }
        None => finding.fix(format!("bind {right}, and then set up attribute {}", array.location)),
    }
}
