//! The changes to try on a frame whose draws are each right: to depth, clears and order. Each keeps the
//! program's own style where it can, so the smallest come first.

use super::search::Fix;
use crate::diff::cause::{DepthFlaw, Fault};
use crate::diff::draws::state::Depth;
use crate::diff::draws::{Clears, Draw, Drawing};

fn clears(drawing: &mut Drawing) -> impl Iterator<Item = &mut Clears> {
    drawing.draws.iter_mut().map(|draw| &mut draw.cleared_before).chain([&mut drawing.cleared_at_end])
}

/// `partners` has, for each of their draws, the standard's and whether that is a backdrop. With each fix comes
/// the index of the draw that it is about. Those that move a draw are last.
pub fn fixes<'a>(theirs: &Drawing, partners: &[Option<(&'a Draw, bool)>]) -> Vec<(usize, Fix<'a, Drawing>)> {
    let (mut fixes, mut moves) = (Vec::new(), Vec::new());
    let all_clears: Vec<Clears> = clears(&mut theirs.clone()).map(|clears| *clears).collect();
    let is_masked_for_clears = all_clears.iter().any(|clears| clears.masked_depth.is_some());
    for (index, (draw, partner)) in theirs.draws.iter().zip(partners).enumerate() {
        let Some((right, is_backdrop)) = *partner else { continue };
        let (depth, right) = (&draw.state.depth, &right.state.depth);
        let mut add = |applies: bool, flaw: DepthFlaw, change: fn(&mut Depth, &Depth)| {
            let change = move |drawing: &mut Drawing| {
                change(&mut drawing.draws[index].state.depth, right);
                for clears in clears(drawing).filter(|_| flaw == DepthFlaw::Masked) {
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
                DepthFlaw::Function { right: gl::LEQUAL },
                |depth, _| depth.function = gl::LEQUAL,
            );
            if index > 0 {
                moves.push((
                    index,
                    Fix::new([Fault::Depth(DepthFlaw::BackdropLast)], move |drawing: &mut Drawing| {
                        let mut backdrop = drawing.draws.remove(index);
                        backdrop.state.depth.is_tested = false;
                        std::mem::swap(&mut backdrop.cleared_before, &mut drawing.draws[0].cleared_before);
                        drawing.draws.insert(0, backdrop);
                    }),
                ));
            }
        } else {
            add(!depth.is_written || is_masked_for_clears, DepthFlaw::Masked, |depth, _| depth.is_written = true);
            add(!depth.is_tested && right.is_tested, DepthFlaw::Untested, |depth, _| depth.is_tested = true);
            add(depth.function != right.function, DepthFlaw::Function { right: right.function }, |depth, right| {
                depth.function = right.function
            });
            add(depth.range != right.range, DepthFlaw::Range, |depth, right| depth.range = right.range);
        }
    }
    let mut add = |applies: bool, flaw: DepthFlaw, change: fn(&mut Drawing)| {
        fixes.extend(applies.then(|| (theirs.largest().unwrap_or(0), Fix::new([Fault::Depth(flaw)], change))));
    };
    add(theirs.draws.iter().any(|draw| !draw.state.depth.has_buffer), DepthFlaw::NoBuffer, |drawing| {
        for draw in &mut drawing.draws {
            draw.state.depth.has_buffer = true;
        }
        drawing.draws[0].cleared_before.depth = Some(1.0);
    });
    add(
        all_clears.iter().all(|clears| clears.depth.or(clears.masked_depth).is_none()),
        DepthFlaw::NotCleared,
        |drawing| {
            drawing.cleared_at_end.depth = Some(1.0);
        },
    );
    add(
        all_clears.iter().any(|clears| clears.depth.is_some_and(|depth| depth != 1.0)),
        DepthFlaw::ClearValue,
        |drawing| {
            for clears in clears(drawing) {
                clears.depth = clears.depth.and(Some(1.0));
            }
        },
    );
    add(all_clears.iter().skip(1).any(|clears| clears.colour.is_some()), DepthFlaw::Wiped, |drawing| {
        for clears in clears(drawing).skip(1) {
            clears.colour = None;
        }
    });
    fixes.extend(moves);
    fixes
}
