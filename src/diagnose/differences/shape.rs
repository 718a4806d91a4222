//! `shape` and `winding`: a draw's positions or indices make another surface than the reference's.

use std::collections::HashSet;

use nalgebra_glm::{self as glm, Vec3};

use super::Pair;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::surface::{Surface, torus_arguments};
use crate::diagnose::words::{number, plural, vector};
use crate::program::Attribute;

/// `surface` is the reference's, and `points` are the program's positions.
pub fn finding(pair: &Pair, surface: &Surface, points: &[Vec3]) -> Option<Finding> {
    let draw = &pair.draw;
    let array = draw.state.vertices.array(Attribute::Position)?;
    let other_torus = other_torus(pair, surface, points);
    if let Some(ids) = surface.ids_of(points).filter(|_| other_torus.is_none()) {
        return Some(at_the_indices(pair, other_triangles(pair, surface, &ids)));
    }
    let finding = other_torus.or_else(|| other_scale(pair, surface, points));
    let finding = finding.unwrap_or_else(|| other_points(pair, surface, points));
    Some(finding.at(draw.filler(array.buffer), "this gave its positions").spoils(Aspect::Attribute(array.location)))
}

pub fn winding(pair: &Pair) -> Finding {
    let message = format!("the {}'s triangles are wound the other way from {}", pair.draw.name, pair.whose);
    let finding = pair.draw.error("winding", message).note("so culling removes the side that should show");
    at_the_indices(pair, finding).fix("swap two corners of each triangle, or change `glFrontFace` to suit")
}

/// Without indices, the order of the positions makes the triangles.
fn at_the_indices(Pair { draw, .. }: &Pair, finding: Finding) -> Finding {
    let vertices = &draw.state.vertices;
    match (vertices.call.index_type, vertices.array(Attribute::Position)) {
        (None, Some(array)) => {
            finding.at(draw.filler(array.buffer), "this gave its positions").spoils(Aspect::Attribute(array.location))
        }
        _ => finding.at(draw.filler(vertices.element_buffer), "this gave its indices").spoils(Aspect::Primitives),
    }
}

fn other_torus(Pair { draw, whose, .. }: &Pair, surface: &Surface, points: &[Vec3]) -> Option<Finding> {
    let tori = [torus_arguments(points)?, torus_arguments(&surface.points)?];
    let [actual, expected] = tori.map(|(inner, outer, prec)| format!("`Torus({inner:.2}, {outer:.2}, {prec})`"));
    let message = format!("the torus has the vertices of {actual}, and {whose} has those of {expected}");
    (actual != expected).then(|| draw.error("shape", message))
}

fn other_scale(Pair { draw, whose, .. }: &Pair, surface: &Surface, points: &[Vec3]) -> Option<Finding> {
    let middle_and_size = |points: &[Vec3]| {
        let low = points.iter().copied().reduce(|a, b| glm::min2(&a, &b))?;
        let high = points.iter().copied().reduce(|a, b| glm::max2(&a, &b))?;
        Some(((low + high) / 2.0, (high - low).norm()))
    };
    let ((middle, size), (expected_middle, expected_size)) =
        middle_and_size(points).zip(middle_and_size(&surface.points))?;
    let fitted: Vec<Vec3> =
        points.iter().map(|point| (point - middle) * (expected_size / size) + expected_middle).collect();
    let scale = size / expected_size;
    let mut message = format!("the {} is {whose} model at {} times its size", draw.name, number(scale));
    if (middle - expected_middle * scale).amax() > 1e-3 * size {
        message += &format!(", with its middle at {}", vector(&middle));
    }
    let note = "only the model's scale and place differ. envmap fits a `--model` to the view, unless you give `--set fitModel=false`";
    surface.is_made_by(&fitted).then(|| draw.error("shape", message).note(note))
}

fn other_points(Pair { draw, whose, .. }: &Pair, surface: &Surface, points: &[Vec3]) -> Finding {
    let ids = &draw.state.vertices.ids();
    let is_stray = |index: &usize| surface.find(points[*index]).is_none();
    let strays: HashSet<usize> =
        (0..points.len()).filter(is_stray).filter_map(|index| ids.get(index).copied()).collect();
    let finding = draw.error(
        "shape",
        format!("the {} has {} that {whose} does not have", draw.name, plural(strays.len(), "position")),
    );
    let Some(index) = (0..points.len()).find(is_stray) else { return finding };
    let first = format!("vertex {} is at {}", ids.get(index).unwrap_or(&index), vector(&points[index]));
    finding.note(match points.len() == surface.points.len() {
        true => format!("{first}, and {whose} is at {}", vector(&surface.points[index])),
        false => {
            format!("{first}. It has {} triangles, and {whose} has {}", points.len() / 3, surface.points.len() / 3)
        }
    })
}

/// `ids` are the program's vertices, as points of the reference's surface.
fn other_triangles(pair: &Pair, surface: &Surface, ids: &[usize]) -> Finding {
    let (Pair { draw, whose, .. }, name) = (pair, pair.draw.name);
    let [actual, expected] = [ids, &surface.ids].map(|ids| ids.as_chunks::<3>().0);
    let sorted = |mut corners: [usize; 3]| {
        corners.sort_unstable();
        corners
    };
    let known: HashSet<[usize; 3]> = expected.iter().copied().map(sorted).collect();
    let strays: Vec<usize> = (0..actual.len()).filter(|&index| !known.contains(&sorted(actual[index]))).collect();
    let Some(&index) = strays.first() else {
        let own: HashSet<[usize; 3]> = actual.iter().copied().map(sorted).collect();
        let message = match known.len().saturating_sub(own.len()) {
            0 => format!("some of the {name}'s triangles are wound the other way from {whose}, or are there twice"),
            missing => format!("the {name} is missing {missing} of {whose} {} triangles", known.len()),
        };
        return draw.error("shape", message);
    };
    let shared =
        |other: &usize| (expected[*other].iter().filter(|id| actual[index].contains(id)).count(), *other == index);
    let nearest = (0..expected.len()).max_by_key(shared).unwrap_or(0);
    let show = |numbers: &[usize], triangles: &[[usize; 3]], index: usize| {
        let corners = triangles[index].map(|id| vector(&surface.points[id])).join(" ");
        format!("vertices {:?}, at {corners}", numbers.get(3 * index..3 * index + 3).unwrap_or_default())
    };
    let message = format!("{} of the {name}'s {} triangles join the wrong vertices", strays.len(), actual.len());
    draw.error("shape", message).note(format!(
        "the first is triangle {index}. Yours, and then the nearest of {whose}:\n    {}\n    {}",
        show(&draw.state.vertices.ids(), actual, index),
        show(&pair.expected.vertices.ids(), expected, nearest)
    ))
}
