//! `other-scene`: the program is not an attempt at Program 9.3, so comparing its draws with the book's would mislead.

use crate::diagnose::finding::Finding;
use crate::diagnose::played_draw::name_of;
use crate::diagnose::words::plural;
use crate::replay::state::FrameState;

/// Program 9.3 draws two objects, and Program 9.2 leaves a stray third.
const MOST_OBJECTS: usize = 3;

pub fn finding(frame: &FrameState) -> Option<Finding> {
    let draws = || frame.draws.iter();
    let objects = 1 + frame.draws.array_windows().filter(|[last, next]| !next.continues(last)).count();
    // Shaders that do not build tell nothing of what was meant.
    let may_read_a_cube_map = draws().any(|draw| {
        draw.shaders.failure.is_some() || draw.shaders.sources.iter().any(|it| it.1.contains("samplerCube"))
    });
    let reason = if !frame.draws.is_empty() && !may_read_a_cube_map {
        "none of its shaders reads a cube map".into()
    } else if objects > MOST_OBJECTS && draws().all(|draw| name_of(draw) != "torus") {
        format!("it draws {}, and no torus", plural(objects, "object"))
    } else {
        return None;
    };
    let finding =
        Finding::error("other-scene", frame.number, format!("this scene is nothing like Program 9.3: {reason}"));
    Some(finding.fix("use `envmap check`, which needs no reference, or give a right program with `--against`"))
}
