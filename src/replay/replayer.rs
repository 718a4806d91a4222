//! Plays a recording frame by frame. It holds the frame that it has last observed, and can draw that one again.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use gl::types::GLuint;
use image::RgbImage;

use super::bindings::{with_framebuffers, write_buffer};
use super::default_textures::DefaultTextures;
use super::dispatch::{self, Outcome};
use super::driver::Driver;
use super::edits::Edits;
use super::errors::{log_errors, with_error};
use super::history::{History, Played};
use super::names::Names;
use super::observer::{Detail, Observer};
use super::overrides::{Experiment, Override, Step};
use super::rewind::UndoLog;
use super::slots::{Slot, slots_of};
use super::state::FrameState;
use super::window::Window;
use crate::record::recording::Recording;
use crate::record::recording::call::Call;
use crate::record::recording::file::CallReader;
use crate::system::context::{ContextFormat, Offscreen, Profile};
use crate::system::gl_query::check_errors;
use crate::system::{interrupt, terminal};

/// Further calls that are left out begin so. Shaders stay attached, so that their text can be asked for.
const SKIPPED: [&str; 4] = ["glUnmap", "glDetachShader", "glDeleteShader", "glInvalidate"];

/// Which of the frames on the way to a wanted one are painted.
#[derive(Clone, Copy, PartialEq)]
pub enum Painting {
    /// Each that could show in a later one.
    Exact,
    /// Only the one before, and those that make other calls than the next. Trails are then shorter.
    Quick,
    /// None at all, and no image is loaded. It is enough to read uniforms.
    Nothing,
}

pub struct Replayer<'a> {
    pub recording: &'a Recording,
    painting: Painting,
    calls: CallReader,
    pub(super) frames_played: u32,
    names: Names,
    default_textures: DefaultTextures,
    pub(super) history: Vec<Rc<Played>>,
    pub(super) edits: Edits,
    /// If there is one, it covers every frame that is played.
    pub(super) undo_log: Option<UndoLog>,
    held: Option<HeldFrame>,
    /// The first frame with a call that could have ended the process, and was not made as it stood.
    pub first_unsafe_frame: Option<u32>,
    pub(super) driver: Driver,
    context: Offscreen,
}

struct HeldFrame {
    state: Rc<FrameState>,
    /// As they were recorded, from the first that can be undone.
    calls: Vec<Call>,
    log: UndoLog,
    /// Whether an experiment has left other pixels than the program did.
    is_disturbed: bool,
}

/// What is done at each step of a frame that is drawn again.
pub type Watcher<'w> = dyn FnMut(&Step) + 'w;

impl Drop for Replayer<'_> {
    fn drop(&mut self) {
        self.context.make_current();
        self.names.delete_shared_objects();
    }
}

pub(super) fn is_step(call: &Call) -> bool {
    call.only_paints() || call.is_dispatch()
}

fn generates_names(call: &Call) -> bool {
    call.name().starts_with("glGen") && !call.name().contains("Mipmap")
}

pub(super) fn is_played(call: &Call) -> bool {
    call.name() == "memcpy"
        || (call.can_change_a_picture() && !SKIPPED.iter().any(|start| call.name().starts_with(start)))
}

impl<'a> Replayer<'a> {
    /// It can use the textures and programs of `sharer`.
    pub fn new(recording: &'a Recording, painting: Painting, sharer: Option<&Offscreen>) -> Result<Self> {
        let (survey, format) = (&recording.survey, recording.survey.window.format);
        ensure!(
            !survey.window.draws_in_several_contexts(),
            "the program draws in several windows or contexts, and envmap can replay only one"
        );
        // A buffer that the program never tests would only cost time.
        let has_stencil = format.stencil_bits > 0 && survey.enabled.contains(&gl::STENCIL_TEST);
        let ours = ContextFormat {
            samples: format.samples.max(1),
            profile: if survey.window.is_core { Profile::Core } else { Profile::Compatibility },
            depth_bits: if format.depth_bits == 16 && !has_stencil { 16 } else { 24 },
            stencil_bits: if has_stencil { 8 } else { 0 },
            is_srgb: format.is_srgb && survey.enabled.contains(&gl::FRAMEBUFFER_SRGB),
            is_robust: true,
        };
        let open = |format| Offscreen::with_format(survey.first_size(), format, sharer);
        // A Mac has only the core profile.
        let mut context = open(ours).or_else(|_| open(ContextFormat { profile: Profile::Core, ..ours }))?;
        let driver = Driver::new(&mut context, ours.depth_format());
        driver.window.set(Window { has_depth: format.depth_bits > 0, has_stencil, ..driver.window.get() });
        log_errors();
        let mut names = Names::default();
        names.objects.insert(("framebuffer", 0), driver.window.get().framebuffer);
        let calls = CallReader::open(&recording.path)?;
        Ok(Self {
            recording,
            painting,
            calls,
            frames_played: 0,
            names,
            default_textures: DefaultTextures::default(),
            history: Vec::new(),
            edits: Edits::default(),
            undo_log: None,
            held: None,
            first_unsafe_frame: None,
            driver,
            context,
        })
    }

    pub fn context(&self) -> &Offscreen {
        &self.context
    }

    pub fn make_current(&mut self) {
        self.context.make_current();
    }

    /// The frame that it can draw again.
    pub fn held_frame(&self) -> Option<&Rc<FrameState>> {
        self.held.as_ref().map(|held| &held.state)
    }

    /// What the window shows at the end of a frame.
    pub fn picture(&mut self, frame: u32) -> Result<RgbImage> {
        if let Some(held) = self.held_frame().filter(|held| held.number == frame) {
            return Ok(held.picture.clone());
        }
        if frame != self.frames_played {
            self.draw(frame)?;
        }
        self.context.make_current();
        Ok(self.driver.window.get().picture())
    }

    /// Starts the driver on a frame, whose picture can be taken later.
    pub fn draw(&mut self, frame: u32) -> Result<()> {
        let calls = self.advance_to(frame)?;
        self.play(calls, true, None)
    }

    /// The frame after the last holds whatever the program did before it stopped.
    pub fn observe(&mut self, frame: u32, detail: Detail) -> Result<Rc<FrameState>> {
        let calls = self.advance_to(frame)?;
        self.observe_calls(calls, detail)
    }

    /// Those of the frame that it has entered.
    pub(super) fn observe_calls(&mut self, mut calls: Vec<Call>, detail: Detail) -> Result<Rc<FrameState>> {
        let (mut observer, mut log) = (Observer::new(self.frames_played, detail), UndoLog::default());
        self.play(calls.clone(), true, Some((&mut observer, &mut log)))?;
        calls.retain(|call| call.number >= log.start);
        // An override may draw into the window, although the program does not.
        let window = self.driver.window.get();
        with_framebuffers(window.framebuffer, window.framebuffer, || log.save_target(&self.driver));
        let history = History { calls: self.history.clone(), names: self.names.objects.clone() };
        let state = Rc::new(FrameState { history, picture: window.picture(), end: self.frame_end(), ..observer.frame });
        self.held = Some(HeldFrame { state: state.clone(), calls, log, is_disturbed: false });
        Ok(state)
    }

    /// The held frame's picture, with overrides.
    pub fn experiment(&mut self, Experiment { overrides, order }: &Experiment) -> Result<RgbImage> {
        let mut by_call: HashMap<u64, Vec<Override>> = HashMap::new();
        for (call, change) in overrides {
            by_call.entry(*call).or_default().push(change.clone());
        }
        let first = by_call.keys().chain(order).copied().min().unwrap_or(u64::MAX);
        let mut lent = Vec::new();
        let mut make = |step: &Step| match by_call.get(&step.call.number) {
            Some(overrides) => step.make_with(overrides, &mut lent),
            None => step.make(),
        };
        let passes: Vec<&[u64]> = order.chunk_by(|earlier, later| earlier < later).collect();
        if passes.len() < 2 {
            return self.replay(first, 1, &mut make);
        }
        // The frame's calls are played once for each stretch of the new order, and each step is made in one of them.
        let (end, mut pass) = (self.frame_end(), 0);
        self.replay(first, passes.len(), &mut |step| {
            let own = passes.iter().position(|pass| pass.contains(&step.call.number)).unwrap_or(passes.len() - 1);
            if own == pass {
                make(step);
            }
            pass += usize::from(step.call.number == end);
        })
    }

    /// Draws the held frame again. `watcher` makes each step, and changes none before the call numbered `first`.
    pub fn replay(&mut self, first: u64, passes: usize, watcher: &mut Watcher) -> Result<RgbImage> {
        interrupt::check()?;
        let mut held = self.held.take().expect("a frame has been observed");
        let picture = if first >= held.log.start {
            self.context.make_current();
            held.is_disturbed = true;
            for pass in 0..passes {
                held.log.rewind(&self.driver, pass == 0);
                self.play_again(&held.calls, true, watcher);
            }
            Ok(self.driver.window.get().picture())
        } else {
            self.replay_from_the_start(watcher)
        };
        self.held = Some(held);
        picture
    }

    /// For steps that come before a call that cannot be undone. Another replayer does it, so that our objects stay.
    fn replay_from_the_start(&mut self, watcher: &mut Watcher) -> Result<RgbImage> {
        let mut play = || {
            let mut other = Self::new(self.recording, self.painting, Some(&self.context))?;
            other.edits = self.edits.clone();
            let calls = other.advance_to(self.frames_played)?;
            other.play_again(&calls, false, watcher);
            Ok(other.driver.window.get().picture())
        };
        let picture = play();
        self.context.make_current();
        picture
    }

    /// The attributes that are now enabled with no buffer. A draw would read them from an address.
    pub fn attributes_with_no_buffer(&mut self) -> Vec<GLuint> {
        self.context.make_current();
        dispatch::attributes_with_no_buffer()
    }

    fn frame_end(&self) -> u64 {
        self.recording.survey.frames.get(self.frames_played as usize - 1).map_or(u64::MAX, |frame| frame.swap)
    }

    /// Plays the frames before this one, from the start again if it has passed, and gives its calls.
    fn advance_to(&mut self, frame: u32) -> Result<Vec<Call>> {
        if frame <= self.frames_played {
            self.start_again()?;
        }
        self.undo_experiments()?;
        loop {
            let calls = self.begin_next_frame()?;
            if self.frames_played == frame {
                return Ok(calls);
            }
            self.play(calls, self.must_paint_before(frame), None)?;
        }
    }

    pub(super) fn start_again(&mut self) -> Result<()> {
        let edits = std::mem::take(&mut self.edits);
        *self = Self::new(self.recording, self.painting, Some(&self.context))?;
        self.edits = edits;
        self.context.make_current();
        Ok(())
    }

    /// They would outlive the context, since another shares them.
    pub(super) fn delete_programs(&mut self) {
        self.context.make_current();
        self.names.delete_programs();
    }

    pub(super) fn undo_experiments(&mut self) -> Result<()> {
        if self.held.as_ref().is_some_and(|held| held.is_disturbed) {
            self.replay(u64::MAX, 1, &mut |step| step.make())?;
        }
        Ok(())
    }

    /// Goes back to where `undo_log` starts. By then, these frames had been finished and these calls made.
    pub(super) fn rewind(&mut self, frames_played: u32, history: Vec<Rc<Played>>) {
        (self.frames_played, self.history, self.held) = (frames_played, history, None);
        self.undo_log.iter().for_each(|log| log.rewind(&self.driver, true));
    }

    /// Makes some of the history's calls again, in their order.
    pub(super) fn make_again(&mut self, is_wanted: impl Fn(&Rc<Played>) -> bool) -> Result<()> {
        let wanted: Vec<Rc<Played>> = self.history.extract_if(.., |played| is_wanted(played)).collect();
        let frames_played = self.frames_played;
        for of_one_frame in wanted.chunk_by(|a, b| a.frame == b.frame) {
            self.frames_played = of_one_frame[0].frame;
            self.play(of_one_frame.iter().map(|played| played.call.clone()).collect(), true, None)?;
        }
        self.frames_played = frames_played;
        self.history.sort_by_key(|played| played.call.number);
        Ok(())
    }

    fn must_paint_before(&self, wanted: u32) -> bool {
        let (survey, frame) = (&self.recording.survey, self.frames_played);
        if frame + 1 == wanted {
            return true;
        }
        let next = survey.frame(frame + 1);
        frame == 1
            || survey.frame(frame).digest.pattern != next.digest.pattern
            || (self.painting == Painting::Exact && !next.clears_its_targets)
    }

    /// Its calls are to be played next.
    pub(super) fn enter_frame(&mut self, frame: u32) -> Result<()> {
        interrupt::check()?;
        self.context.make_current();
        (self.frames_played, self.held) = (frame, None);
        terminal::note_replayed_frame(frame, self.recording.survey.frame_count());
        let survey = &self.recording.survey;
        let size = survey.frames.get(self.frames_played as usize - 1).map_or(survey.first_size(), |frame| frame.size);
        let size = if self.painting == Painting::Nothing { (1, 1) } else { size };
        self.context.resize(size)?;
        self.driver.set_size(size);
        // A frame's calls last wrote nothing once the next has made the same ones.
        let older = self.frames_played.saturating_sub(2);
        if older > 1 && survey.frame(older).digest.pattern == survey.frame(older + 1).digest.pattern {
            self.history.retain(|played| played.frame != older);
        }
        Ok(())
    }

    fn begin_next_frame(&mut self) -> Result<Vec<Call>> {
        self.enter_frame(self.frames_played + 1)?;
        let (end, mut calls) = (self.frame_end(), Vec::new());
        while let Some(call) = self.calls.next_call()?.or_else(|| self.calls.take_unfinished()) {
            if call.number == end {
                return Ok(calls);
            }
            calls.extend(Some(call).filter(is_played));
        }
        ensure!(end == u64::MAX, "the recording changed while it was being read");
        Ok(calls)
    }

    /// Makes a frame's calls, and adds them to the history.
    pub(super) fn play(
        &mut self,
        calls: Vec<Call>,
        paints: bool,
        mut watching: Option<(&mut Observer, &mut UndoLog)>,
    ) -> Result<()> {
        let mut ordinals: HashMap<Rc<str>, u32> = HashMap::new();
        let keeps_effects = self.recording.survey.has_draws_that_compute;
        // GL refuses every question between `glBegin` and `glEnd`.
        let mut is_in_a_primitive = false;
        for recorded in calls {
            if recorded.name() == "memcpy" {
                if let Some((buffer, _)) = self.names.mapped_at(recorded.get("dest").number()) {
                    for log in watching.iter_mut().map(|(_, log)| &mut **log).chain(&mut self.undo_log) {
                        log.save(&recorded, &[Slot::BufferData(buffer)], &self.driver);
                    }
                }
                self.write_to_mapping(&recorded);
                continue;
            }
            is_in_a_primitive |= recorded.name() == "glBegin";
            if is_in_a_primitive {
                is_in_a_primitive = recorded.name() != "glEnd";
                self.driver.make(&recorded);
                continue;
            }
            let (call, program) = self.translate(&recorded);
            let slots = slots_of(&call, program);
            slots.iter().for_each(|&slot| self.driver.forget(slot));
            self.undo_log.iter_mut().for_each(|log| log.save(&call, &slots, &self.driver));
            let is_made = match self.painting {
                // A rewind leaves the objects that were generated.
                _ if self.undo_log.is_some() && generates_names(&call) => !self.names.has_made(&recorded),
                Painting::Nothing => !call.only_paints() && call.position_of("pixels").is_none(),
                _ => paints || keeps_effects || !call.only_paints(),
            };
            let (mut outcome, mut error) = (None, None);
            let mut make = || {
                if is_made && !call.name().starts_with("glMap") {
                    (outcome, error) = with_error(|| Some(self.driver.make(&call)));
                }
                error.is_some()
            };
            match &mut watching {
                Some((observer, log)) => {
                    log.save(&call, &slots, &self.driver);
                    match is_step(&call) {
                        true => observer.observe(
                            &Step { call: &call, driver: &self.driver, framebuffer_named: &|name| name },
                            make,
                        ),
                        false => _ = make(),
                    }
                }
                None => _ = make(),
            }
            let mut location = call.position_of("location").map(|_| call.first("location") as i32);
            match &outcome {
                Some(Outcome::Made(returned)) if call.finds_a_uniform() && call.name().contains("Location") => {
                    location = Some(returned.result as i32)
                }
                Some(Outcome::Unsafe) => _ = self.first_unsafe_frame.get_or_insert(self.frames_played),
                Some(Outcome::Unknown) => {
                    bail!("the program calls {}, which envmap cannot replay with this driver", call.name())
                }
                _ => {}
            }
            self.learn(&recorded, &call, program, outcome);
            let ordinal = ordinals.entry(recorded.signature.name.clone()).or_default();
            *ordinal += u32::from(!recorded.is_fake);
            self.history.push(Rc::new(Played {
                frame: self.frames_played,
                ordinal: *ordinal,
                place: self.frame_end() - recorded.number,
                callers: self.recording.survey.helpers.callers_of(&recorded),
                call: recorded,
                error,
                slots,
                program,
                location,
            }));
        }
        Ok(())
    }

    /// Makes a frame's calls with no history. With `has_objects`, those that the frame generates are there already.
    fn play_again(&mut self, calls: &[Call], has_objects: bool, watcher: &mut Watcher) {
        let end = Call { number: self.frame_end(), ..Call::new("glFlush", &[]) };
        for recorded in calls.iter().chain([&end]) {
            if recorded.name() == "memcpy" {
                self.write_to_mapping(recorded);
                continue;
            }
            let (call, program) = self.translate(recorded);
            if is_step(&call) || call.number == end.number {
                watcher(&Step {
                    call: &call,
                    driver: &self.driver,
                    framebuffer_named: &|name| self.names.ours("framebuffer", name),
                });
            } else if !(generates_names(&call) && has_objects) {
                slots_of(&call, program).into_iter().for_each(|slot| self.driver.forget(slot));
                let outcome = (!call.name().starts_with("glMap")).then(|| self.driver.make(&call));
                self.learn(recorded, &call, program, outcome);
            }
        }
        // An override may be one that GL refuses, and the picture shows that already.
        let _ = check_errors("");
    }

    fn translate(&mut self, recorded: &Call) -> (Call, GLuint) {
        let (mut call, program) = self.names.translate(recorded);
        self.driver.window.get().translate_buffers(&mut call);
        self.default_textures.prepare(&mut call, &self.driver);
        self.edits.change(&mut call);
        (call, program)
    }

    fn learn(&mut self, recorded: &Call, call: &Call, program: GLuint, outcome: Option<Outcome>) {
        match outcome {
            _ if call.name().starts_with("glMap") => self.names.note_mapping(call),
            _ if call.name().starts_with("glDelete") => self.names.forget_deleted(recorded),
            _ if call.name() == "glLinkProgram" => self.edits.send_uniforms(program),
            Some(Outcome::Made(returned)) => self.names.learn(recorded, program, returned),
            _ => {}
        }
    }

    fn write_to_mapping(&self, copy: &Call) {
        if let Some((buffer, offset)) = self.names.mapped_at(copy.get("dest").number()) {
            self.driver.forget(Slot::BufferData(buffer));
            write_buffer(buffer, offset, copy.get("src").bytes());
        }
    }
}
