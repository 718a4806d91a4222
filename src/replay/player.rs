//! Goes to any frame of a recording, forwards or back, and keeps its shaders open to edits.
//!
//! To go back, it undoes all that has happened since the program's set-up, and goes forwards from there. On the way
//! it leaves out each frame whose work the next one does over again.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use gl::types::GLuint;

use super::carrying::carries_over;
use super::edits::Edits;
use super::frames::Frames;
use super::history::Played;
use super::observer::Detail;
use super::recorded_programs::RecordedPrograms;
use super::replayer::{Painting, Replayer, Watcher, is_step};
use super::rewind::UndoLog;
use super::slots::Slot;
use super::state::FrameState;
use super::state::switches::Switches;
use crate::record::recording::Recording;
use crate::record::recording::call::Call;
use crate::system::framebuffer::RawPicture;

/// How many routines are examined. A frame of any further one is taken to carry something over.
const MOST_ROUTINES: usize = 16;

/// The earliest moment that can be returned to. It comes after the last call that cannot be undone.
#[derive(Default)]
struct Checkpoint {
    /// The number of the next call, and its frame.
    call: u64,
    frame: u32,
    /// The calls before it.
    history: Vec<Rc<Played>>,
}

pub struct Player<'a> {
    replayer: Replayer<'a>,
    frames: Frames<'a>,
    checkpoint: Checkpoint,
    /// Whether the next frame to play is the checkpoint's, from the checkpoint on.
    is_at_checkpoint: bool,
    /// Whether the replayer's held frame has all that `observe` gives.
    is_observed: bool,
    /// By routine: whether its frames carry something over from those before.
    carries: HashMap<u64, bool>,
    /// The routines that have not been examined since a shader changed.
    doubted: HashSet<u64>,
    /// As they are in a new context.
    pub default_switches: Switches,
}

impl<'a> Player<'a> {
    pub fn new(recording: &'a Recording) -> Result<Self> {
        Ok(Self {
            replayer: Replayer::new(recording, Painting::Exact, None)?,
            frames: Frames::open(recording)?,
            checkpoint: Checkpoint::default(),
            is_at_checkpoint: false,
            is_observed: false,
            carries: HashMap::new(),
            doubted: HashSet::new(),
            default_switches: Switches::read(),
        })
    }

    pub fn make_current(&mut self) {
        self.replayer.make_current();
    }

    /// Those that are linked up to this frame.
    pub fn programs(&mut self, frame: u32) -> Result<&RecordedPrograms> {
        self.frames.routine(frame)?;
        Ok(&self.frames.programs)
    }

    pub fn read_picture(&mut self, frame: u32, picture: &mut RawPicture) -> Result<()> {
        self.make_current();
        if frame != self.replayer.frames_played || self.is_at_checkpoint {
            self.go_to(frame, None)?;
        }
        match self.replayer.held_frame() {
            // A question about its draws may have disturbed what they compute.
            Some(held) => *picture = RawPicture::from(&held.picture),
            None => self.replayer.driver.window.get().read(|size| picture.read(size)),
        }
        Ok(())
    }

    /// The frame's draws. It is then the one that `replay` draws again.
    pub fn observe(&mut self, frame: u32) -> Result<Rc<FrameState>> {
        if !self.is_observed || self.replayer.held_frame().is_none_or(|held| held.number != frame) {
            self.go_to(frame, Some(Detail::State))?;
        }
        Ok(self.replayer.held_frame().expect("it has just been observed").clone())
    }

    /// Draws the observed frame again. `watcher` makes each step, and looks at none before the call numbered `first`.
    pub fn replay(&mut self, first: u64, watcher: &mut Watcher) -> Result<()> {
        self.replayer.replay(first, 1, watcher).map(drop)
    }

    /// Whether this frame can be reached again only by drawing all those before it.
    pub fn is_slow_to_return_to(&mut self, frame: u32) -> Result<bool> {
        Ok(self.carries.get(&self.frames.routine(frame)?.hash) == Some(&true))
    }

    fn go_to(&mut self, wanted: u32, detail: Option<Detail>) -> Result<()> {
        self.make_current();
        if wanted <= self.replayer.frames_played || (self.is_at_checkpoint && !self.can_return_for(wanted)) {
            self.go_back_for(wanted)?;
        }
        if self.replayer.frames_played > 0 && self.is_slow_to_return_to(self.replayer.frames_played)? {
            self.replayer.undo_experiments()?;
        }
        for frame in self.replayer.frames_played + 1..wanted {
            if !self.is_painted_over(frame)? {
                self.play(frame, true, None)?;
            } else if self.leaves_state(frame, wanted)? {
                self.play(frame, false, None)?;
            }
        }
        let routine = self.frames.routine(wanted)?.hash;
        let was_trusted = self.carries.get(&routine) == Some(&false);
        self.play(wanted, true, detail)?;
        // An edited shader may have begun to read what the frames that were left out would have painted.
        if was_trusted && self.carries[&routine] { self.go_to(wanted, detail) } else { Ok(()) }
    }

    /// Whether the next frame paints all that this one does, without looking at it.
    fn is_painted_over(&mut self, frame: u32) -> Result<bool> {
        let (own, next) = (self.frames.routine(frame)?, self.frames.routine(frame + 1)?);
        // The first frame has the set-up in it too, which may paint nothing.
        let is_alike = own == next || (frame == 1 && own.steps == next.steps);
        Ok(is_alike && self.carries.get(&next.hash) == Some(&false))
    }

    /// For a frame that is painted over: whether the wanted one may depend on the state that it sets.
    fn leaves_state(&mut self, frame: u32, wanted: u32) -> Result<bool> {
        let is_first = frame == 1 || self.is_at_checkpoint;
        Ok(is_first || frame + 1 == wanted || self.frames.routine(frame - 1)? != self.frames.routine(frame)?)
    }

    fn play(&mut self, frame: u32, paints: bool, detail: Option<Detail>) -> Result<()> {
        let first = if std::mem::take(&mut self.is_at_checkpoint) { self.checkpoint.call } else { 0 };
        let calls: Vec<Call> = self.frames.calls(frame)?.iter().filter(|call| call.number >= first).cloned().collect();
        if self.replayer.undo_log.is_none() {
            // What comes before the first step is set-up, and need never be undone.
            let swap = self.replayer.recording.survey.frame(frame).swap;
            let first_step = calls.iter().find(|call| is_step(call)).map_or(swap, |call| call.number);
            self.replayer.undo_log = Some(UndoLog::starting_at(first_step));
        }
        self.replayer.enter_frame(frame)?;
        self.is_observed = detail.is_some();
        let routine = self.frames.routine(frame)?.hash;
        let is_unknown = frame > 1 && paints && (self.doubted.remove(&routine) || !self.carries.contains_key(&routine));
        match detail.or((is_unknown && self.carries.len() < MOST_ROUTINES).then_some(Detail::Values)) {
            Some(detail) => {
                let state = self.replayer.observe_calls(calls, detail)?;
                if is_unknown {
                    let computes = self.replayer.recording.survey.has_draws_that_compute;
                    self.carries.insert(routine, computes || carries_over(&state));
                }
            }
            None => self.replayer.play(calls, paints, None)?,
        }
        let call = self.replayer.undo_log.as_ref().map_or(0, |log| log.start);
        if call != self.checkpoint.call {
            let history = self.replayer.history.iter().filter(|played| played.call.number < call).cloned().collect();
            self.checkpoint = Checkpoint { call, frame, history };
        }
        Ok(())
    }

    /// Whether all of a frame's steps come after the checkpoint.
    fn can_return_for(&self, wanted: u32) -> bool {
        let (Checkpoint { frame, history, .. }, survey) = (&self.checkpoint, &self.replayer.recording.survey);
        let has_begun = || history.iter().any(|played| played.frame == *frame && is_step(&played.call));
        let keeps_its_size =
            || survey.frames[*frame as usize - 1..].windows(2).all(|pair| pair[0].size == pair[1].size);
        // What shaders write to an image is not kept, and so cannot be undone.
        let writes_images = || self.replayer.history.iter().any(|played| played.name().starts_with("glBindImage"));
        *frame > 0 && (wanted > *frame || (wanted == *frame && !has_begun())) && keeps_its_size() && !writes_images()
    }

    fn go_back_for(&mut self, wanted: u32) -> Result<()> {
        if !self.can_return_for(wanted) {
            return self.start_again();
        }
        self.replayer.rewind(self.checkpoint.frame - 1, self.checkpoint.history.clone());
        self.is_at_checkpoint = true;
        Ok(())
    }

    fn start_again(&mut self) -> Result<()> {
        (self.checkpoint, self.is_at_checkpoint) = (Checkpoint::default(), false);
        self.replayer.delete_programs();
        self.replayer.start_again()
    }

    /// From now on, each frame is what the program would draw with these.
    pub fn edit(&mut self, edits: Edits) -> Result<()> {
        if edits == self.replayer.edits {
            return Ok(());
        }
        self.make_current();
        let before = std::mem::replace(&mut self.replayer.edits, edits);
        self.doubted = self.carries.keys().copied().collect();
        let (shaders, programs) = self.affected_by_the_change_from(&before);
        let has_drawn = self.used_before_the_checkpoint().iter().any(|program| programs.contains(program));
        if has_drawn || self.frames.programs.reuses_names || !self.can_return_for(u32::MAX) {
            return self.start_again();
        }
        self.go_back_for(u32::MAX)?;
        let builds = |played: &Rc<Played>| match played.name() {
            "glUseProgram" => true,
            "glShaderSource" | "glCompileShader" => shaders.contains(&played.call.first("shader")),
            "glLinkProgram" | "glUniformBlockBinding" | "glShaderStorageBlockBinding" => {
                programs.contains(&played.program)
            }
            _ => (played.call.finds_a_uniform() || played.call.sets_a_uniform()) && programs.contains(&played.program),
        };
        self.replayer.make_again(builds)?;
        self.checkpoint.history.clone_from(&self.replayer.history);
        // It held the values of uniforms that have moved.
        self.replayer.undo_log = Some(UndoLog::starting_at(self.checkpoint.call));
        Ok(())
    }

    /// The shaders to compile again, by the recording's numbers, and the programs to link again, by our driver's.
    fn affected_by_the_change_from(&self, before: &Edits) -> (HashSet<u32>, HashSet<GLuint>) {
        let (now, history) = (&self.replayer.edits, &self.checkpoint.history);
        let is_changed = |played: &&Rc<Played>| before.text_for(&played.call) != now.text_for(&played.call);
        let shaders: HashSet<u32> = history.iter().filter(is_changed).map(|it| it.call.first("shader")).collect();
        let is_affected = |played: &&Rc<Played>| {
            played.name() == "glAttachShader"
                && (before.uniforms != now.uniforms || shaders.contains(&played.call.first("shader")))
        };
        let programs = history.iter().filter(is_affected).map(|played| played.program).collect();
        (shaders, programs)
    }

    /// The programs whose work in the set-up is still there, as in a texture that is drawn only once.
    fn used_before_the_checkpoint(&self) -> HashSet<GLuint> {
        let (mut in_use, mut used) = (0, HashSet::new());
        for played in &self.checkpoint.history {
            if played.slots.contains(&Slot::ProgramInUse) {
                in_use = played.program;
            } else if played.call.is_draw() || played.call.is_dispatch() {
                used.insert(in_use);
            }
        }
        used
    }
}
