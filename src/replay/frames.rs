//! A recording's calls, frame by frame and in any order. Those near the last frame that was asked for stay in memory.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use ahash::AHasher;
use anyhow::{Context, Result};

use super::recorded_programs::RecordedPrograms;
use super::replayer::{is_played, is_step};
use super::state::switches::Switch;
use crate::record::recording::Recording;
use crate::record::recording::call::{Argument, Call};
use crate::record::recording::file::CallReader;
use crate::system::interrupt;

const MOST_BYTES: usize = 96 << 20;
/// Going back always leads through the first frames, so they are always kept.
const FIRST_FRAMES: u32 = 3;

/// What a frame does, without the values that it does it with.
#[derive(Clone, Copy, PartialEq)]
pub struct Routine {
    /// The same for two frames that write the same pieces of state, in the same order.
    pub hash: u64,
    /// How many draws, clears, copies and dispatches it makes.
    pub steps: usize,
}

pub struct Frames<'a> {
    recording: &'a Recording,
    reader: CallReader,
    frames_read: u32,
    /// Each with the memory that it counts for.
    kept: BTreeMap<u32, (Rc<[Call]>, usize)>,
    kept_bytes: usize,
    /// These two cover every frame that has been read.
    routines: Vec<Routine>,
    pub programs: RecordedPrograms,
}

fn bytes_of(argument: &Argument) -> usize {
    let within = if let Argument::List(items) = argument { items.iter().map(bytes_of).sum() } else { 0 };
    size_of::<Argument>() + argument.bytes().len() + within
}

fn hash_place(argument: &Argument, hasher: &mut AHasher) {
    for item in argument.items() {
        (item.number().to_bits(), item.bytes().len()).hash(hasher);
    }
}

fn routine_of(calls: &[Call]) -> Routine {
    let mut hasher = AHasher::default();
    for call in calls {
        call.name().hash(&mut hasher);
        if call.sets_a_uniform() {
            ["program", "location", "count"].map(|parameter| call.first(parameter)).hash(&mut hasher);
        } else if call.is_clear() {
            (call.cleared_bits(), call.first("drawbuffer")).hash(&mut hasher);
        } else if let Some(switch) = Switch::set_by(call) {
            switch.hash(&mut hasher);
        } else if !call.is_draw() {
            call.arguments.iter().for_each(|argument| hash_place(argument, &mut hasher));
        }
    }
    Routine { hash: hasher.finish(), steps: calls.iter().filter(|call| is_step(call)).count() }
}

impl<'a> Frames<'a> {
    pub fn open(recording: &'a Recording) -> Result<Self> {
        let (kept, routines, programs) = Default::default();
        let reader = CallReader::open(&recording.path)?;
        Ok(Self { recording, reader, frames_read: 0, kept, kept_bytes: 0, routines, programs })
    }

    pub fn calls(&mut self, frame: u32) -> Result<Rc<[Call]>> {
        if !self.kept.contains_key(&frame) && frame <= self.frames_read {
            (self.reader, self.frames_read) = (CallReader::open(&self.recording.path)?, 0);
        }
        while !self.kept.contains_key(&frame) {
            self.read_next()?;
            self.forget_those_far_from(frame);
        }
        Ok(self.kept[&frame].0.clone())
    }

    pub fn routine(&mut self, frame: u32) -> Result<Routine> {
        if frame as usize > self.routines.len() {
            self.calls(frame)?;
        }
        Ok(self.routines[frame as usize - 1])
    }

    fn read_next(&mut self) -> Result<()> {
        interrupt::check()?;
        self.frames_read += 1;
        let (frame, mut calls) = (self.frames_read, Vec::new());
        let is_new = frame as usize > self.routines.len();
        loop {
            let call = self.reader.next_call()?.context("the recording changed while it was being read")?;
            if call.number == self.recording.survey.frame(frame).swap {
                break;
            }
            if is_new {
                self.programs.note(&call);
            }
            calls.extend(Some(call).filter(is_played));
        }
        self.routines.extend(is_new.then(|| routine_of(&calls)));
        if !self.kept.contains_key(&frame) {
            let size = |call: &Call| size_of::<Call>() + call.arguments.iter().map(bytes_of).sum::<usize>();
            let bytes = if frame > FIRST_FRAMES { calls.iter().map(size).sum() } else { 0 };
            self.kept_bytes += bytes;
            self.kept.insert(frame, (calls.into(), bytes));
        }
        Ok(())
    }

    fn forget_those_far_from(&mut self, wanted: u32) {
        while self.kept_bytes > MOST_BYTES {
            let others = self.kept.keys().filter(|&&frame| frame > FIRST_FRAMES && frame.abs_diff(wanted) > 1);
            let Some(&farthest) = others.max_by_key(|frame| frame.abs_diff(wanted)) else { return };
            self.kept_bytes -= self.kept.remove(&farthest).map_or(0, |(_, bytes)| bytes);
        }
    }
}
