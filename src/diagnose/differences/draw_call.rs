//! `draw-mode`, `draw-count` and `index-type`: a slip in the draw call itself.

use super::Pair;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::{constant, draw_mode};

/// For a draw without indices whose vertex array has an element buffer for `count` of them.
pub fn arrays_for_elements(draw: &PlayedDraw, count: usize) -> Option<Finding> {
    let vertices = &draw.state.vertices;
    let held = vertices.call.index_type.is_none().then_some(vertices.indices.len())?;
    let (_, gl_type) =
        [(4, "GL_UNSIGNED_INT"), (2, "GL_UNSIGNED_SHORT")].into_iter().find(|it| it.0 * count == held)?;
    let finding = draw
        .error("draw-mode", format!("`{}` takes the vertices in order, and ignores their indices", draw.call().name()))
        .related(draw.filler(vertices.element_buffer), format!("this gave {count} indices"))
        .fix(format!("call `glDrawElements({}, {count}, {gl_type}, 0)`", draw_mode(vertices.call.mode)));
    Some(draw.spoiling_all_vertices(finding))
}

/// For a draw that is right once it has the reference's arguments.
pub fn finding(Pair { draw, expected, whose, .. }: &Pair) -> Finding {
    let (own, proper, name) = (&draw.state.vertices.call, &expected.vertices.call, draw.name);
    let wrong_number = |what: &str, own: usize, proper: usize| {
        draw.error("draw-count", format!("the {name} has {what} of {own}, and should have {proper}"))
    };
    let finding = if own.mode != proper.mode {
        let [mode, proper] = [own.mode, proper.mode].map(draw_mode);
        draw.error("draw-mode", format!("the {name} has the mode `{mode}`, and {whose} has `{proper}`"))
            .fix(format!("use `{proper}`"))
    } else if let Some(finding) = arrays_for_elements(draw, proper.count()).filter(|_| proper.index_type.is_some()) {
        return finding;
    } else if own.instances != proper.instances {
        wrong_number("an instance count", own.instances as usize, proper.instances as usize)
    } else if own.count() != proper.count() {
        let what = if own.index_type.is_some() { "indices" } else { "vertices" };
        wrong_number("a count", own.count(), proper.count())
            .fix(format!("give the number of {what}: not of triangles, floats or bytes"))
    } else if own.index_type != proper.index_type {
        let [own, proper] = [own, proper]
            .map(|it| it.index_type.map_or("no indices".into(), |it| format!("`{}` indices", constant(it))));
        draw.error("index-type", format!("the {name} takes {own}, and {whose} takes {proper}"))
    } else if own.start() != proper.start() {
        wrong_number("a start", own.start(), proper.start())
    } else {
        draw.error("draw-count", format!("the {name} has a different base vertex or base instance from {whose}"))
    };
    finding.spoils(Aspect::Primitives)
}
