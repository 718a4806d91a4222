//! `draw-mode` and `draw-count`: a slip in the draw call itself.

use super::Pair;
use crate::diagnose::finding::Finding;
use crate::diagnose::seen::Seen;
use crate::diagnose::words::constant;
use crate::program::Attribute;

/// For a draw without indices whose vertex array has an element buffer for `count` of them.
pub fn arrays_for_elements(seen: &Seen, count: usize) -> Option<Finding> {
    let fetch = &seen.draw.vertices.fetch;
    let held = seen.contents(fetch.element_buffer).filter(|_| fetch.indices.is_none())?.len();
    let (_, gl_type) =
        [(4, "GL_UNSIGNED_INT"), (2, "GL_UNSIGNED_SHORT")].into_iter().find(|it| it.0 * count == held)?;
    let finding = seen
        .error("draw-mode", format!("`{}` takes the vertices in order, and ignores their indices", seen.call().name()))
        .related(seen.filler(fetch.element_buffer), format!("this gave {count} indices"))
        .fix(format!("call `glDrawElements({}, {count}, {gl_type}, 0)`", constant(fetch.mode)));
    Some(seen.spoiling_all_vertices(finding))
}

pub fn finding(pair: &Pair, has_the_right_points: bool) -> Option<Finding> {
    let Pair { seen, actual, expected, whose, .. } = pair;
    let (actual, expected, name) = (&actual.vertices, &expected.vertices, &seen.name);
    let (fetch, count) = (&actual.fetch, actual.fetch.count);
    let has_the_count = count == expected.fetch.count;
    if actual.mode != expected.mode || (fetch.mode != expected.fetch.mode && has_the_count) {
        let [mode, expected_mode] = [fetch.mode, expected.fetch.mode].map(constant);
        let finding =
            seen.error("draw-mode", format!("the {name} is drawn as `{mode}`, and {whose} as `{expected_mode}`"));
        return Some(seen.spoiling_all_vertices(if has_the_count {
            finding.fix(format!("use `{expected_mode}`"))
        } else {
            finding
        }));
    }
    if let Some(finding) = arrays_for_elements(seen, expected.count) {
        return Some(finding);
    }
    // How many the buffers were filled for, and how many of them are passed over.
    let (held, skipped) = match (fetch.indices, fetch.arrays.get(&Attribute::Position)) {
        (Some(indices), _) => (indices.held / indices.size, indices.offset),
        (_, Some(array)) => (array.buffer_bytes / array.stride.max(1), fetch.ids.first().copied().unwrap_or(0)),
        _ => (expected.count, 0),
    };
    let finding = if held == expected.count && skipped > 0 {
        seen.error("draw-count", format!("the {name}'s draw starts at {skipped}, and should start at 0"))
    } else if count != expected.count
        && fetch.mode == expected.fetch.mode
        && (held == expected.count || (has_the_right_points && count < held && held >= expected.count))
    {
        let what = if fetch.indices.is_some() { "indices" } else { "vertices" };
        seen.error(
            "draw-count",
            format!("the {name}'s draw has a count of {count}, and should have {}", expected.count),
        )
        .fix(format!("give the number of {what}: not of triangles, floats or bytes"))
    } else {
        return None;
    };
    Some(seen.spoiling_all_vertices(finding))
}
