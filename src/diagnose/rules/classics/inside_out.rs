//! `winding`: a closed mesh is seen from outside, and its near side is the one that is culled.

use std::collections::HashSet;

use nalgebra_glm::{DVec3, Vec4};

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::{PlayedDraw, is_backdrop};
use crate::diagnose::surface::Surface;
use crate::diagnose::words::constant;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::clip_space::ClipSpace;
use crate::replay::state::draw_call::DrawCall;
use crate::replay::state::switches::Switch;

fn mesh<'a>(draw: &PlayedDraw<'a>) -> (&'a DrawCall, Option<u32>) {
    (&draw.state.vertices.call, draw.state.vertices.arrays.first().map(|array| array.buffer))
}

/// Whether it keeps the triangles whose corners run counter-clockwise. `None` if it keeps all.
fn keeps_counter_clockwise(draw: &PlayedDraw) -> Option<bool> {
    let switches = &draw.state.switches;
    let is = |switch: Switch, value: u32| switches[switch] == [f64::from(value)];
    switches.is_on(gl::CULL_FACE).then(|| is(Switch::FrontFace, gl::CCW) == is(Switch::CullFace, gl::BACK))
}

pub fn check(frame: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    let mut suspects: Vec<(&PlayedDraw, &[Override])> = Vec::new();
    for &draw in draws {
        let (state, switches) = (draw.state, &draw.state.switches);
        // A program that culls the front, or blends, may want the inside.
        let wants_the_outside = switches[Switch::CullFace] == [f64::from(gl::BACK)] && !switches.is_on(gl::BLEND);
        let is_seen = !state.shows_nothing() && !state.target.colours.is_empty() && !is_backdrop(state);
        if switches.is_on(gl::CULL_FACE)
            && wants_the_outside
            && is_seen
            && suspects.iter().all(|it| mesh(it.0) != mesh(draw))
        {
            suspects.push((draw, &[]));
        }
    }
    let clip_spaces = frame.clip_space(&suspects);
    suspects.iter().zip(clip_spaces).find_map(|(&(draw, _), clip_space)| describe(frame, draw, &clip_space?))
}

fn describe(frame: &Frame, draw: &PlayedDraw, clip_space: &ClipSpace) -> Option<Finding> {
    let kept = keeps_counter_clockwise(draw)?;
    // An outline, or a pass for the back of a glass, draws the same mesh both ways.
    let is_drawn_both_ways = || {
        let mut twins =
            frame.draws.iter().filter(|other| mesh(other) == mesh(draw) && other.state.target == draw.state.target);
        twins.any(|other| keeps_counter_clockwise(other) != Some(kept))
    };
    if is_outside_counter_clockwise(clip_space)? == kept || is_drawn_both_ways() || !is_closed(&clip_space.positions) {
        return None;
    }
    let other = if kept { gl::CW } else { gl::CCW };
    frame.changes_with(vec![(draw.state.call, Override::Switch(Switch::FrontFace, vec![other.into()]))]).then(|| {
        draw.error("winding", "a closed mesh is seen inside out: its near side is culled, and its far side shows")
            .related(draw.calls.writer(Slot::Switch(Switch::FrontFace)), "this chose which side is the front")
            .fix(format!(
                "call `glFrontFace({})` before this draw, or reverse each triangle's corners",
                constant(other)
            ))
            .spoils(Aspect::Switch(Switch::FrontFace))
            // A room may be shown like that, with its near walls left out.
            .error_if(false)
    })
}

/// Whether the nearer triangles run counter-clockwise, which the sign of the volume tells. `None` for a flat mesh, and
/// for one that reaches the near plane, since the camera may be inside it.
fn is_outside_counter_clockwise(ClipSpace { primitive, positions }: &ClipSpace) -> Option<bool> {
    if *primitive != gl::TRIANGLES || !positions.iter().all(|it| it.w > 0.0 && it.z > -it.w) {
        return None;
    }
    let corners: Vec<DVec3> = positions.iter().map(|it| it.xyz().cast() / f64::from(it.w)).collect();
    let origin = corners.first()?;
    let volumes = corners.as_chunks().0.iter().map(|[a, b, c]| (a - origin).dot(&(b - origin).cross(&(c - origin))));
    let (sum, size) = volumes.fold((0.0, 0.0), |(sum, size), volume: f64| (sum + volume, size + volume.abs()));
    // Depth grows away from the eye, which makes this space left-handed.
    (sum.abs() > 0.05 * size).then_some(sum < 0.0)
}

/// Whether each edge is also run along the other way.
fn is_closed(positions: &[Vec4]) -> bool {
    let ids = Surface::new(positions.iter().map(Vec4::xyz).collect()).ids;
    let edges: HashSet<(usize, usize)> =
        ids.as_chunks().0.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    edges.iter().all(|&(a, b)| edges.contains(&(b, a)))
}
