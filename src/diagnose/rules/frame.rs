//! One frame that is being checked, and the experiments that a rule can make on it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::compare::Verdict;
use crate::diagnose::played_draw::PlayedDraw;
use crate::record::recording::Recording;
use crate::replay::history::{Calls, Played};
use crate::replay::overrides::{Experiment, Override};
use crate::replay::replayer::Replayer;
use crate::replay::state::FrameState;
use crate::replay::state::clip_space::ClipSpace;

/// Draws that agree in these get one answer.
#[derive(PartialEq, Eq, Hash)]
pub struct Question {
    what: String,
    program: u32,
    framebuffer: u32,
    paints: bool,
}

/// Whether the picture changed, and in which frame that was tried.
pub type Tried = RefCell<HashMap<Question, (bool, u32)>>;

pub struct Frame<'a, 'r> {
    pub number: u32,
    pub state: &'a FrameState,
    pub draws: Vec<PlayedDraw<'a>>,
    /// Up to its end.
    pub calls: Calls<'a>,
    pub recording: &'a Recording,
    pub(super) replayer: RefCell<&'a mut Replayer<'r>>,
    pub(super) tried: &'a Tried,
}

/// One override for each of several draws.
pub fn for_each<'d>(draws: impl IntoIterator<Item = &'d PlayedDraw<'d>>, change: &Override) -> Vec<(u64, Override)> {
    draws.into_iter().map(|draw| (draw.state.call, change.clone())).collect()
}

impl<'a> Frame<'a, '_> {
    /// Whether the picture is another with these overrides, each at the call of that number.
    pub fn changes_with(&self, overrides: Vec<(u64, Override)>) -> bool {
        if overrides.is_empty() {
            return false;
        }
        let picture = self.replayer.borrow_mut().experiment(&Experiment { overrides, order: Vec::new() });
        picture.is_ok_and(|picture| Verdict::of_pictures(&picture, &self.state.picture) == Verdict::Different)
    }

    /// The same for one override of one draw. `what` names it, so that it is not
    /// tried over and over.
    pub fn depends_on(&self, draw: &PlayedDraw, what: &str, change: Override) -> bool {
        let (program, framebuffer) = (draw.state.program(), draw.state.target.framebuffer);
        let key = Question { what: what.to_owned(), program, framebuffer, paints: !draw.state.shows_nothing() };
        let known = self.tried.borrow().get(&key).copied();
        if let Some((changed, _)) = known.filter(|&(changed, frame)| changed || frame == self.number) {
            return changed;
        }
        let changed = self.changes_with(vec![(draw.state.call, change)]);
        self.tried.borrow_mut().insert(key, (changed, self.number));
        changed
    }

    /// Where each draw's primitives lie, with its overrides. `None` for one that cannot be read.
    pub fn clip_space(&self, wanted: &[(&PlayedDraw, &[Override])]) -> Vec<Option<ClipSpace>> {
        let (mut found, mut copies): (Vec<_>, _) = (wanted.iter().map(|_| None).collect(), HashMap::new());
        let Some(first) = wanted.iter().map(|(draw, _)| draw.state.call).min() else { return found };
        // A replay that fails leaves them unread.
        let _ = self.replayer.borrow_mut().replay(first, 1, &mut |step| {
            for ((draw, overrides), found) in wanted.iter().zip(&mut found) {
                if draw.state.call == step.call.number && step.can_be_repeated() {
                    let copy = copies.entry(draw.state.program());
                    let copy = copy.or_insert_with(|| draw.state.shaders.capturing_positions());
                    *found = copy.as_ref().and_then(|copy| step.clip_space(overrides, copy));
                }
            }
            if !step.call.only_paints() {
                step.make();
            }
        });
        found
    }

    /// The calls that this frame itself makes.
    pub fn own_calls(&self) -> impl DoubleEndedIterator<Item = &'a Rc<Played>> + use<'a> {
        let number = self.number;
        self.calls.iter().filter(move |played| played.frame == number)
    }

    pub fn played(&self, call: u64) -> Option<&'a Rc<Played>> {
        self.calls.up_to(call).iter().next_back()
    }
}
