//! All that is wrong with a draw's vertices. Each attribute is judged by itself, so that one mistake hides no other.

use std::rc::Rc;

use nalgebra_glm::Vec3;

use super::{Pair, attribute_source, attribute_values, draw_call, shape};
use crate::diagnose::experiments::search::Fix;
use crate::diagnose::finding::Finding;
use crate::diagnose::surface::{self, Surface};
use crate::program::Attribute;
use crate::replay::Draw;

/// Nothing if they are the reference's surface, with its normals and the rest.
pub fn findings(pair: &Pair) -> Vec<Finding> {
    let (actual, expected) = (&pair.actual.vertices, &pair.expected.vertices);
    if (actual.mode, actual.count, &actual.values) == (expected.mode, expected.count, &expected.values) {
        return Vec::new();
    }
    let (surface, mut points) = (Surface::new(surface::positions(expected)), surface::positions(actual));
    let mut findings = Vec::new();
    if actual.mode != expected.mode || points.is_empty() || !surface.is_made_by(&points) {
        let is_right = |points: &[Vec3]| surface.is_made_by(points);
        if let Some(finding) = draw_call::finding(pair, surface.ids_of(&points).is_some()) {
            findings.push(finding);
        } else if let Some((finding, repaired)) = attribute_source::repair(pair, Attribute::Position, &is_right) {
            findings.push(finding);
            points = repaired;
        } else {
            findings.extend(shape::finding(pair, &surface, &points));
        }
    } else if surface::is_reversed(actual, expected) {
        findings.push(shape::winding(pair));
    }
    let others = actual.values.keys().filter(|it| **it != Attribute::Position && expected.values.contains_key(it));
    findings.extend(others.filter_map(|&attribute| attribute_values::finding(pair, attribute, &surface, &points)));
    findings
}

pub fn fix<'a>(pair: &'a Pair) -> Option<Fix<'a, Draw>> {
    let Pair { actual, expected, .. } = pair;
    if Rc::ptr_eq(&actual.vertices, &expected.vertices) && !actual.was_refused {
        return None;
    }
    // The rules say why a draw failed, and it then has no vertices to judge.
    let has_failed = actual.shaders.failure.is_some() || (actual.was_refused && actual.vertices.count == 0);
    let findings = if has_failed { Vec::new() } else { findings(pair) };
    Some(Fix::new(findings, |draw: &mut Draw| (draw.vertices, draw.was_refused) = (expected.vertices.clone(), false)))
}
