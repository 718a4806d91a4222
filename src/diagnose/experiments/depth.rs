//! The changes to try on a frame whose draws are each right: to depth, clears and order. Each keeps the
//! program's own style where it can, so the smallest come first.

use super::search::Fix;
use crate::capture::frame::state::Depth;
use crate::capture::frame::{Clears, Draw, FrameCapture};
use crate::diagnose::cause::{DepthFlaw, Fault};

fn clears(capture: &mut FrameCapture) -> impl Iterator<Item = &mut Clears> {
    capture.draws.iter_mut().map(|draw| &mut draw.cleared_before).chain([&mut capture.cleared_at_end])
}

/// `partners` has, for each of the actual draws, the reference's and whether that is a backdrop. With each fix comes
/// the index of the draw that it is about. Those that move a draw are last.
pub fn fixes<'a>(actual: &FrameCapture, partners: &[Option<(&'a Draw, bool)>]) -> Vec<(usize, Fix<'a, FrameCapture>)> {
    let (mut fixes, mut moves) = (Vec::new(), Vec::new());
    let all_clears: Vec<Clears> = clears(&mut actual.clone()).map(|clears| *clears).collect();
    let is_masked_for_clears = all_clears.iter().any(|clears| clears.masked_depth.is_some());
    for (index, (draw, partner)) in actual.draws.iter().zip(partners).enumerate() {
        let Some((expected, is_backdrop)) = *partner else { continue };
        let (depth, expected) = (&draw.state.depth, &expected.state.depth);
        let mut add = |applies: bool, flaw: DepthFlaw, change: fn(&mut Depth, &Depth)| {
            let change = move |capture: &mut FrameCapture| {
                change(&mut capture.draws[index].state.depth, expected);
                for clears in clears(capture).filter(|_| flaw == DepthFlaw::Masked) {
                    clears.depth = clears.depth.or(clears.masked_depth);
                }
            };
            fixes.extend(applies.then(|| (index, Fix::new([Fault::Depth(flaw)], change))));
        };
        if is_backdrop {
            add(depth.function == gl::LESS, DepthFlaw::FarPlane, |depth, _| depth.function = gl::LEQUAL);
            add(index > 0 && !depth.is_tested, DepthFlaw::Untested, |depth, _| {
                (depth.is_tested, depth.function) = (true, gl::LEQUAL)
            });
            add(index == 0 && depth.is_tested && depth.is_written, DepthFlaw::BackdropHides, |depth, _| {
                depth.is_tested = false
            });
            add(
                !matches!(depth.function, gl::LESS | gl::LEQUAL),
                DepthFlaw::Function { expected: gl::LEQUAL },
                |depth, _| depth.function = gl::LEQUAL,
            );
            if index > 0 {
                moves.push((
                    index,
                    Fix::new([Fault::Depth(DepthFlaw::BackdropLast)], move |capture: &mut FrameCapture| {
                        let mut backdrop = capture.draws.remove(index);
                        backdrop.state.depth.is_tested = false;
                        std::mem::swap(&mut backdrop.cleared_before, &mut capture.draws[0].cleared_before);
                        capture.draws.insert(0, backdrop);
                    }),
                ));
            }
        } else {
            add(!depth.is_written || is_masked_for_clears, DepthFlaw::Masked, |depth, _| depth.is_written = true);
            add(!depth.is_tested && expected.is_tested, DepthFlaw::Untested, |depth, _| depth.is_tested = true);
            add(
                depth.function != expected.function,
                DepthFlaw::Function { expected: expected.function },
                |depth, expected| depth.function = expected.function,
            );
            add(depth.range != expected.range, DepthFlaw::Range, |depth, expected| depth.range = expected.range);
        }
    }
    let mut add = |applies: bool, flaw: DepthFlaw, change: fn(&mut FrameCapture)| {
        fixes.extend(applies.then(|| (actual.largest().unwrap_or(0), Fix::new([Fault::Depth(flaw)], change))));
    };
    add(actual.draws.iter().any(|draw| !draw.state.depth.has_buffer), DepthFlaw::NoBuffer, |capture| {
        for draw in &mut capture.draws {
            draw.state.depth.has_buffer = true;
        }
        capture.draws[0].cleared_before.depth = Some(1.0);
    });
    add(
        all_clears.iter().all(|clears| clears.depth.or(clears.masked_depth).is_none()),
        DepthFlaw::NotCleared,
        |capture| {
            capture.cleared_at_end.depth = Some(1.0);
        },
    );
    add(
        all_clears.iter().any(|clears| clears.depth.is_some_and(|depth| depth != 1.0)),
        DepthFlaw::ClearValue,
        |capture| {
            for clears in clears(capture) {
                clears.depth = clears.depth.and(Some(1.0));
            }
        },
    );
    add(all_clears.iter().skip(1).any(|clears| clears.colour.is_some()), DepthFlaw::Wiped, |capture| {
        for clears in clears(capture).skip(1) {
            clears.colour = None;
        }
    });
    fixes.extend(moves);
    fixes
}
