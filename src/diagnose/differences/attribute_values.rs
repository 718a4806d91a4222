//! `attribute-values`: a buffer holds the wrong normals, texture coordinates or the like.

use std::collections::HashMap;

use nalgebra_glm::Vec3;

use super::{Pair, attribute_source};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::surface::{self, Surface, TOLERANCE};
use crate::diagnose::words::vector;
use crate::program::Attribute;

/// Normals that agree with their triangles by less than this are not that surface's.
const LEAST_AGREEMENT: f32 = 0.9;

/// Says what is wrong with some values, if anything is.
type Judge<'a> = Box<dyn Fn(&[Vec3]) -> Option<String> + 'a>;

/// `surface` is the reference's, and `points` are the program's positions.
pub fn finding(pair: &Pair, attribute: Attribute, surface: &Surface, points: &[Vec3]) -> Option<Finding> {
    let (seen, expected) = (&pair.seen, surface::values(&pair.expected.vertices, attribute));
    let judge = match surface.ids_of(points) {
        Some(ids) => by_the_reference(ids, surface, &expected, pair.whose),
        None if attribute == Attribute::Normal && surface.agreement(&expected).abs() > LEAST_AGREEMENT => {
            by_their_own_surface(points)?
        }
        None => return None,
    };
    let flaw = judge(&surface::values(&pair.actual.vertices, attribute))?;
    if let Some((finding, _)) = attribute_source::repair(pair, attribute, &|values| judge(values).is_none()) {
        return Some(finding);
    }
    let array = seen.draw.vertices.fetch.arrays.get(&attribute)?;
    let finding = seen
        .error("attribute-values", format!("the {}'s `{}` has the wrong values: {flaw}", seen.name, array.name))
        .at(seen.filler(array.buffer), "this filled its buffer")
        .related(seen.pointer(array), format!("attribute {} reads it", array.location))
        .fix(format!("fill the buffer with each vertex's {}", attribute.noun()));
    Some(finding.spoils(Aspect::Attribute(array.location)))
}

/// At each point, a value must be one of those that the reference has there.
fn by_the_reference<'a>(ids: Vec<usize>, surface: &'a Surface, expected: &[Vec3], whose: &'a str) -> Judge<'a> {
    let mut at_point: HashMap<usize, Vec<Vec3>> = HashMap::new();
    for (id, value) in surface.ids.iter().zip(expected) {
        at_point.entry(*id).or_default().push(*value);
    }
    Box::new(move |values| {
        let is_there =
            |id: &usize, value: Vec3| at_point[id].iter().any(|expected| (expected - value).norm() <= TOLERANCE);
        let pairs = || ids.iter().zip(values.iter().copied());
        let (&id, value) = pairs().find(|(id, value)| !is_there(id, *value))?;
        Some(if pairs().all(|(&id, value)| (value - surface.points[id]).norm() <= 2.0 * TOLERANCE) {
            "they are the positions".into()
        } else if pairs().all(|(id, value)| is_there(id, -value)) {
            "they point the other way".into()
        } else {
            format!(
                "at {} it is {}, and {whose} is {}",
                vector(&surface.points[id]),
                vector(&value),
                vector(&at_point[&id][0])
            )
        })
    })
}

/// On another shape, normals must still stand square to it. `None` if it is too jagged to tell.
fn by_their_own_surface(points: &[Vec3]) -> Option<Judge<'static>> {
    let own = Surface::new(points.to_vec());
    // Positions that are wrong in only one of their numbers still make a smooth surface, but no torus.
    let is_meant = surface::torus_arguments(points).is_some() && own.agreement(&own.smooth_normals()) > LEAST_AGREEMENT;
    let judge = move |normals: &[Vec3]| {
        (own.agreement(normals).abs() < LEAST_AGREEMENT).then(|| "they do not stand square to its surface".into())
    };
    is_meant.then(|| Box::new(judge) as Judge)
}
