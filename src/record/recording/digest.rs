//! Hashes of a recording's calls, which tell whether two frames are alike.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use ahash::AHasher;

use super::call::{Argument, Call};

/// How many frames' uniforms are kept to judge their smoothness.
const FRAMES_KEPT: usize = 60;

#[derive(Clone, Copy)]
pub struct Digest {
    /// Of this frame's calls alone.
    pub own: u64,
    /// Of every call that can change a picture, with all its data, from the start of the recording.
    pub everything: u64,
    /// The same from the second frame on, which leaves out the program's set-up.
    pub after_set_up: u64,
    /// The same for frames that make the same calls, but for the values of finite floats.
    pub pattern: u64,
    /// The same for frames of one pattern whose uniforms are animated in the same places.
    pub variation: u64,
}

#[derive(Default)]
pub struct Digester {
    /// Of this frame's calls.
    everything: AHasher,
    /// Of the first frame, and of those since.
    set_up: Option<u64>,
    after_set_up: AHasher,
    pattern: AHasher,
    /// The numbers that this frame has sent to uniforms, and those of the first frame of each pattern.
    uniforms: Vec<f64>,
    first_uniforms: HashMap<u64, Vec<f64>>,
    early_uniforms: Vec<Vec<f64>>,
    /// A mapped buffer has another address in each run.
    mapped_at: f64,
}

fn hash_data(argument: &Argument, hasher: &mut AHasher) {
    std::mem::discriminant(argument).hash(hasher);
    match argument {
        Argument::Null => {}
        Argument::Number(number) | Argument::Named(number, _) => number.to_bits().hash(hasher),
        Argument::Text(text) => text.hash(hasher),
        Argument::Bytes(bytes) => bytes.hash(hasher),
        Argument::List(items) => items.iter().for_each(|item| hash_data(item, hasher)),
    }
}

impl Digester {
    pub fn add(&mut self, call: &Call) {
        let name = call.name();
        if name == "memcpy" {
            (call.get("dest").number() - self.mapped_at).to_bits().hash(&mut self.everything);
            return hash_data(call.get("src"), &mut self.everything);
        }
        if !call.can_change_a_picture() {
            return;
        }
        name.hash(&mut self.everything);
        call.arguments.iter().for_each(|argument| hash_data(argument, &mut self.everything));
        if name.starts_with("glMap") {
            self.mapped_at = call.result.number();
        } else {
            hash_data(&call.result, &mut self.everything);
        }

        name.hash(&mut self.pattern);
        for argument in &call.arguments {
            if call.is_draw() || matches!(argument, Argument::Named(..)) {
                argument.int().hash(&mut self.pattern);
            } else if call.sets_a_uniform() {
                self.uniforms.extend(argument.items().iter().map(Argument::number));
                argument.items().iter().all(|item| item.number().is_finite()).hash(&mut self.pattern);
            }
        }
    }

    /// For when the swaps so far turn out to have ended no frame.
    pub fn count_all_as_set_up(&mut self) {
        (self.set_up.take(), std::mem::take(&mut self.after_set_up).finish()).hash(&mut self.everything);
    }

    pub fn end_frame(&mut self) -> Digest {
        let (pattern, uniforms) = (std::mem::take(&mut self.pattern).finish(), std::mem::take(&mut self.uniforms));
        let first = self.first_uniforms.entry(pattern).or_insert_with(|| uniforms.clone());
        let mut variation = AHasher::default();
        pattern.hash(&mut variation);
        for (now, at_first) in uniforms.iter().zip(first) {
            ((now - *at_first).abs() > 1e-4).hash(&mut variation);
        }
        if self.early_uniforms.len() < FRAMES_KEPT {
            self.early_uniforms.push(uniforms);
        }
        let own = std::mem::take(&mut self.everything).finish();
        if self.set_up.is_some() {
            own.hash(&mut self.after_set_up);
        }
        let (set_up, after_set_up) = (*self.set_up.get_or_insert(own), self.after_set_up.finish());
        Digest { own, everything: set_up ^ after_set_up, after_set_up, pattern, variation: variation.finish() }
    }

    /// Whether some uniform moves by steps that keep growing and shrinking, as the times between frames do.
    /// What is worked out from the frame's number moves smoothly.
    pub fn jitters(&self) -> bool {
        let Some(count) = self.early_uniforms.last().map(Vec::len) else { return false };
        let frames: Vec<&Vec<f64>> = self.early_uniforms.iter().filter(|frame| frame.len() == count).collect();
        (0..count).any(|index| {
            let steps: Vec<f64> = frames.windows(2).map(|pair| pair[1][index] - pair[0][index]).collect();
            let rounding = 2e-6 * frames[0][index].abs().max(1.0);
            let is_a_turn = |steps: &&[f64]| {
                let (before, after) = (steps[1] - steps[0], steps[2] - steps[1]);
                let goes_one_way = steps.iter().all(|step| step * steps[0] > 0.0);
                goes_one_way && before * after < 0.0 && before.abs().min(after.abs()) > rounding
            };
            steps.windows(3).filter(is_a_turn).count() > steps.len() / 4
        })
    }
}
