//! A draw's values, said as the book says them.

use nalgebra_glm::{self as glm, Mat3, Mat4, Vec3, Vec4};

use crate::diagnose::meanings::{is_affine, is_normal_matrix_of, is_perspective, is_roughly, perspective_arguments};
use crate::diagnose::out_of_view::OutOfView;
use crate::diagnose::words::{blend_factor, constant, draw_mode, number, numbers};
use crate::record::recording::call::{Argument, Call};
use crate::replay::history::Calls;
use crate::replay::state::DrawState;
use crate::replay::state::samplers::Sampler;
use crate::replay::state::target::Target;
use crate::replay::state::uniforms::{Shape, Uniform};
use crate::replay::state::vertices::{Array, Vertices};
use crate::system::terminal::plural;

/// A float has seven digits, and a matrix's arithmetic spoils the last few.
const CLOSE: f32 = 1e-4;

/// The smallest constants have a name for each use, and a recording gives only one of them.
fn arguments(call: &Call) -> String {
    let word = |(parameter, argument): (&std::rc::Rc<str>, &Argument)| match &**parameter {
        "mode" if call.is_draw() => draw_mode(argument.int()),
        _ if call.name().starts_with("glBlendFunc") => blend_factor(argument.int()),
        _ => argument.to_string(),
    };
    call.signature.parameters.iter().zip(&call.arguments).map(word).collect::<Vec<_>>().join(", ")
}

pub fn call(call: &Call) -> String {
    format!("{}({})", call.name(), arguments(call))
}

/// As the call that set it has it, with the names of its constants.
pub fn setting(values: &[f64], setter: Option<&Call>) -> String {
    setter.map_or_else(|| numbers(values), arguments)
}

pub fn vertices(vertices: &Vertices) -> String {
    let (call, count) = (&vertices.call, vertices.call.count());
    let per_vertex = vertices.arrays.iter().filter(|array| array.is_enabled && array.divisor == 0);
    let (available, one, many) = match call.index_type {
        Some(_) => (Some(vertices.indices.len() / call.index_size()), "index", "indices"),
        None => (per_vertex.map(Array::capacity).min(), "vertex", "vertices"),
    };
    let amount = match available.filter(|&available| available != count) {
        Some(available) if available < count => format!("{count} {many}, but there are only {available}"),
        Some(available) => format!("{count} of {available} {many}"),
        None => format!("{count} {}", if count == 1 { one } else { many }),
    };
    let times =
        if call.instances == 1 { String::new() } else { format!(", {}", plural(call.instances as usize, "instance")) };
    format!("{amount}, as {}{times}", draw_mode(call.mode))
}

pub fn attribute(array: &Array, calls: Calls) -> String {
    let location = array.location;
    if !array.is_enabled {
        return format!("attribute {location} is not enabled, so every vertex gets the same value");
    }
    let kind = if array.gl_type == gl::FLOAT { "float".into() } else { constant(array.gl_type) };
    let each = if array.divisor == 0 { "vertices" } else { "instances" };
    let (values, buffer) = (plural(array.size, &kind), calls.name_of("buffer", array.buffer));
    format!("attribute {location}: {values} each, for {} {each}, from {buffer}", array.capacity())
}

pub fn target(target: &Target, calls: Calls) -> String {
    if target.is_window {
        return "the window".into();
    }
    let ((width, height), name) = (target.size, calls.name_of("framebuffer", target.framebuffer));
    let is_for_depth = target.depth.is_some() && (target.colours.is_empty() || target.draw_buffers.is_empty());
    format!("{name} ({}{width}x{height})", if is_for_depth { "depth only, " } else { "" })
}

pub fn texture(sampler: &Sampler, calls: Calls) -> String {
    let (unit, noun) = (sampler.unit, sampler.noun());
    let Some((width, height)) = sampler.sizes.first().and_then(|levels| levels.first()) else {
        return format!("unit {unit} has no {noun} with an image, so it reads as black");
    };
    let mut parts = vec![
        format!("unit {unit}: {}, a {noun} of {width}x{height}", calls.name_of("texture", sampler.texture)),
        constant(sampler.min_filter()),
        constant(sampler.parameter(gl::TEXTURE_WRAP_S)),
    ];
    if sampler.parameter(gl::TEXTURE_COMPARE_MODE) != gl::NONE {
        parts.push(format!("compared by {}", constant(sampler.parameter(gl::TEXTURE_COMPARE_FUNC))));
    }
    parts.extend((!sampler.is_complete()).then(|| "incomplete, so it reads as black".into()));
    parts.join(", ")
}

pub fn why_unseen(draw: &DrawState) -> Option<String> {
    Some(match draw.coverage.and_then(|coverage| coverage.stopped_by) {
        _ if draw.was_refused => "OpenGL refused this draw".into(),
        _ if !draw.shows_nothing() => return None,
        Some(gl::CULL_FACE) => "every triangle is culled".into(),
        Some(gl::DEPTH_TEST) => "all of it is hidden by depth".into(),
        Some(test) => format!("{} stops all of it", constant(test)),
        None => "it paints no pixel".into(),
    })
}

/// Where vertices with these values of `gl_Position` are, if they are all outside one side of the view.
pub fn out_of_view(positions: &[Vec4]) -> Option<String> {
    let all = |is_so: fn(&Vec4) -> bool| !positions.is_empty() && positions.iter().all(is_so);
    if all(|position| position.iter().any(|it| !it.is_finite())) {
        Some("its positions are NaN or infinite".into())
    } else if all(|position| position.xyz() == Vec3::zeros() && position.w >= 0.0) {
        Some("all its vertices are at 0, 0, 0".into())
    } else {
        OutOfView::of(positions).map(|side| side.to_string())
    }
}

/// `all` are those of its draw.
pub fn uniform(uniform: &Uniform, all: &[Uniform]) -> String {
    // A rotation is its own inverse transpose, and is better told as a rotation.
    let is_its_source = |other: &&Uniform| {
        let source = other.matrix().filter(|it| other.gl_type == gl::FLOAT_MAT4 && is_affine(it) && it.is_invertible());
        source.is_some_and(|it| is_normal_matrix_of(uniform, &it) && !is_roughly(uniform, &uniform.holding(&it)))
    };
    match uniform.matrix().filter(|_| uniform.is_matrix()) {
        Some(value) if is_affine(&value) && uniform.gl_type == gl::FLOAT_MAT4 => matrix(&value),
        Some(value) => match all.iter().find(is_its_source) {
            Some(source) => format!("the inverse transpose of {}", source.name),
            None => matrix(&value),
        },
        None if Shape::of(uniform.gl_type).is_some_and(|shape| shape.columns > 1) => "a matrix".into(),
        None if uniform.gl_type == gl::BOOL => (uniform.numbers[0] != 0.0).to_string(),
        None => numbers(&uniform.numbers),
    }
}

/// To three digits, which is all that a projection keeps of its far plane.
fn roughly(value: f32) -> String {
    number(format!("{value:.2e}").parse().unwrap_or(value))
}

fn triple(vector: &Vec3) -> String {
    format!("({}, {}, {})", roughly(vector.x), roughly(vector.y), roughly(vector.z))
}

fn matrix(m: &Mat4) -> String {
    if m.iter().any(|cell| !cell.is_finite()) {
        "it holds NaN or infinity".into()
    } else if *m == Mat4::zeros() {
        "all zeros".into()
    } else if is_perspective(m) {
        let [degrees, aspect, near, far] = perspective_arguments(m).map(roughly);
        format!("{degrees} degrees, aspect {aspect}, from {near} to {far}")
    } else if is_affine(m) {
        placement(m)
    } else {
        "a matrix".into()
    }
}

/// In the order that they are done to a vertex.
fn placement(m: &Mat4) -> String {
    let (linear, shift) = (glm::mat4_to_mat3(m), m.column(3).xyz());
    let mut scale = Vec3::from_fn(|axis, _| linear.column(axis).norm());
    if linear.determinant() < 0.0 {
        let mirrored = linear.diagonal().imin();
        scale[mirrored] = -scale[mirrored];
    }
    let rotation = linear * Mat3::from_diagonal(&scale.map(f32::recip));
    let is_a_rotation = (rotation.transpose() * rotation - Mat3::identity()).iter().all(|it| it.abs() < 10.0 * CLOSE);
    let mut steps = Vec::new();
    if !is_a_rotation {
        steps.push("shears or flattens".to_owned());
    } else if (scale - Vec3::repeat(1.0)).amax() > CLOSE {
        let is_even = scale.max() - scale.min() <= CLOSE * scale.amax();
        steps.push(format!("scales by {}", if is_even { roughly(scale.x) } else { triple(&scale) }));
    }
    let turn = nalgebra::UnitQuaternion::from_rotation_matrix(&nalgebra::Rotation3::from_matrix_unchecked(rotation));
    if let Some((axis, angle)) = turn.axis_angle().filter(|(_, angle)| is_a_rotation && *angle > 10.0 * CLOSE) {
        steps.push(format!("rotates {} degrees about {}", roughly(angle.to_degrees()), triple(&axis)));
    }
    if shift.amax() > CLOSE {
        steps.push(format!("translates by {}", triple(&shift)));
    }
    if steps.is_empty() { "the identity".into() } else { steps.join(", then ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_is_told_by_the_arguments_that_would_make_it() {
        let turn = glm::rotation(30_f32.to_radians(), &Vec3::y());
        let placed = glm::translation(&Vec3::new(0.0, -2.0, 8.0)) * turn * glm::scaling(&Vec3::repeat(0.5));
        for (value, words) in [
            (glm::perspective(1.5, 60_f32.to_radians(), 0.1, 1000.0), "60 degrees, aspect 1.5, from 0.1 to 1000"),
            (placed, "scales by 0.5, then rotates 30 degrees about (0, 1, 0), then translates by (0, -2, 8)"),
            (glm::scaling(&Vec3::new(1.0, -1.0, 1.0)), "scales by (1, -1, 1)"),
            (glm::scaling(&Vec3::new(1.0, 0.0, 1.0)), "shears or flattens"),
            (glm::perspective(1.5, 60_f32.to_radians(), 0.1, 1000.0) * placed, "a matrix"),
            (Mat4::identity(), "the identity"),
        ] {
            assert_eq!(matrix(&value), words);
        }
    }
}
