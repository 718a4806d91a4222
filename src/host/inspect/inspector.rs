//! A recording on show in the window. Keys and widgets only note what the user wants. `refresh` then works that out in
//! the replay's context, before the window is drawn in its own.

use std::time::Instant;

use anyhow::Result;

use super::draw::{Draw, Row};
use super::inspection::Inspection;
use super::pixel::History;
use super::recordings::{Program, Recorded};
use super::screen::{Placement, Screen};
use crate::assets::shader::{Diagnostic, Seen, Severity};
use crate::host::clock::Clock;
use crate::host::probe::Pick;
use crate::host::reload::ShaderWatch;
use crate::host::subject::{Gesture, IDLE_POLL, Subject, Toast, record};
use crate::scenes::view::Aids;
use crate::system::context::GlWindow;
use crate::system::framebuffer::RawPicture;
use crate::system::output::save_without_overwriting;
use crate::system::terminal::say;

/// What the picture and the panel depend on, but for the shaders.
#[derive(Clone, PartialEq)]
struct Wish {
    frame: u32,
    chosen: Option<usize>,
    pixel: Option<(u32, u32)>,
    wants_list: bool,
    is_playing: bool,
}

/// The fields drop in this order, and the screen is the window's.
pub struct Inspector {
    screen: Screen,
    pub inspection: Inspection,
    program: Option<Program>,
    name: String,
    clock: Clock,
    frame: u32,
    /// The index of the draw that the user has chosen, or that a click has.
    pub chosen: Option<usize>,
    pub pick: Option<Pick>,
    is_pick_new: bool,

    /// What has been worked out, and for which wish. `None` if it must be done again.
    granted: Option<Wish>,
    picture: RawPicture,
    is_picture_new: bool,
    pub placement: Placement,
    /// The draws of `listed_frame`. While it plays, they stand for each frame that makes the same calls.
    pub rows: Vec<Row>,
    pub listed_frame: Option<u32>,
    pub detail: Option<Draw>,
    /// Of the picture, if that shows depths.
    pub depth_range: Option<(f32, f32)>,
    pub history: Option<History>,
    /// It grows whenever `detail` has new pictures.
    pub detail_version: u64,

    watch: ShaderWatch,
    polled: Instant,
    saved: Vec<Seen>,
    arrived: Option<Recorded>,
    /// The program is to be recorded again, as soon as its shaders build.
    wants_recording: bool,
    is_out_of_date: bool,
    controls_applied: Vec<(String, String)>,
    pub diagnostics: Vec<Diagnostic>,
    pub failure: Option<String>,
    pub recording_failure: Option<String>,
    toast: Toast,
    aids: Aids,
}

fn tell_of(recorded: &Recorded, notes_told: &[String]) {
    for note in recorded.recording.notes.iter().filter(|note| !notes_told.contains(note)) {
        say(format_args!("note: {note}"));
    }
    if !recorded.is_partial {
        say(format_args!("showing frames 1 to {}", recorded.last_frame));
    }
}

impl Inspector {
    /// `program` is the one that was recorded, if it can be run again.
    pub fn new(name: String, recorded: Recorded, program: Option<Program>, frame: u32) -> Result<Self> {
        recorded.check_has(frame)?;
        tell_of(&recorded, &[]);
        let (mut inspection, mut picture) = (Inspection::open(recorded)?, RawPicture::default());
        inspection.player.read_picture(frame, &mut picture)?;
        Ok(Self {
            screen: Screen::default(),
            picture,
            is_picture_new: true,
            inspection,
            program,
            name,
            clock: Clock::paused_at(frame),
            frame,
            chosen: None,
            pick: None,
            is_pick_new: false,
            granted: None,
            placement: Placement::default(),
            rows: Vec::new(),
            listed_frame: None,
            detail: None,
            depth_range: None,
            history: None,
            detail_version: 0,
            watch: ShaderWatch::default(),
            polled: Instant::now(),
            saved: Vec::new(),
            arrived: None,
            wants_recording: false,
            is_out_of_date: false,
            controls_applied: Vec::new(),
            diagnostics: Vec::new(),
            failure: None,
            recording_failure: None,
            toast: Toast::default(),
            aids: Aids::default(),
        })
    }

    /// Choosing pauses, since a draw that is being looked at should keep still.
    pub fn choose(&mut self, draw: Option<usize>) {
        let is_at_the_pixel = |draw: usize| self.history.as_ref().is_some_and(|it| it.arrival_of(draw).is_some());
        if !draw.is_some_and(is_at_the_pixel) {
            self.pick = None;
        }
        self.pick.iter_mut().for_each(|pick| pick.step = None);
        self.chosen = draw;
        self.pause_at(self.frame);
    }

    /// A passing message for the corner of the window.
    pub fn status(&self) -> Option<String> {
        let is_waiting = self.is_out_of_date && self.is_being_recorded();
        is_waiting.then(|| "Recording the program again".into()).or_else(|| self.toast.text())
    }

    pub fn is_being_recorded(&self) -> bool {
        self.program.as_ref().is_some_and(Program::is_being_recorded)
    }

    fn refresh(&mut self, wants_list: bool) -> Result<()> {
        if let Some(recorded) = self.arrived.take() {
            self.open(recorded)?;
        }
        self.take_in_shaders()?;
        if wants_list && !self.is_being_recorded() {
            self.inspection.start_checking();
        }
        let wish = |it: &Self| Wish {
            frame: it.frame,
            chosen: it.chosen,
            pixel: it.pick.as_ref().map(|pick| pick.pixel),
            wants_list,
            is_playing: it.clock.is_playing(),
        };
        if self.granted != Some(wish(self)) || self.is_pick_new {
            let outcome = self.work_out(wants_list);
            self.granted = Some(wish(self));
            return outcome;
        }
        Ok(())
    }

    fn open(&mut self, recorded: Recorded) -> Result<()> {
        tell_of(&recorded, &self.inspection.recording.notes);
        let mut inspection = Inspection::open(recorded)?;
        inspection.shaders.succeed(&self.inspection.shaders);
        self.inspection = inspection;
        if self.frame > self.inspection.last_frame {
            self.go_to(self.inspection.last_frame);
        }
        (self.granted, self.listed_frame) = (None, None);
        if std::mem::take(&mut self.is_out_of_date) {
            self.announce("Recorded the program again".into());
        }
        Ok(())
    }

    /// New ones, saved ones and their controls.
    fn take_in_shaders(&mut self) -> Result<()> {
        let (saved, has_new) = (std::mem::take(&mut self.saved), self.inspection.find_shaders(self.frame)?);
        let controls: Vec<_> = self.inspection.shaders.uniforms.chosen.clone().into_iter().collect();
        if saved.is_empty() && !has_new && controls == self.controls_applied {
            return Ok(());
        }
        let needs_recording = !saved.is_empty() && self.inspection.take_in(&saved, self.frame);
        (self.wants_recording, self.is_out_of_date) =
            (self.wants_recording || needs_recording, self.is_out_of_date || needs_recording);
        (self.controls_applied, self.granted, self.listed_frame) = (controls, None, None);
        self.inspection.apply_edits()?;
        let diagnostics = self.inspection.shaders.diagnostics();
        if diagnostics != self.diagnostics || !saved.is_empty() {
            diagnostics.iter().for_each(say);
        }
        self.diagnostics = diagnostics;
        if self.inspection.shaders.has_a_broken_save() && !saved.is_empty() {
            say("keeping the last good shaders");
        } else if !saved.is_empty() && !needs_recording {
            say("shaders reloaded");
        }
        Ok(())
    }

    fn work_out(&mut self, wants_list: bool) -> Result<()> {
        let (frame, survey) = (self.frame, &self.inspection.recording.survey);
        let pattern = |frame: u32| survey.frame(frame).digest.pattern;
        let list_will_do = self.listed_frame.is_some_and(|listed| {
            listed == frame || (self.clock.is_playing() && self.chosen.is_none() && pattern(listed) == pattern(frame))
        });
        if (wants_list || self.chosen.is_some() || self.is_pick_new) && !list_will_do {
            (self.rows, self.listed_frame) = (self.inspection.rows(frame)?, Some(frame));
        } else if wants_list && self.inspection.player.is_slow_to_return_to(frame)? {
            // The user may pause on it.
            self.inspection.player.observe(frame)?;
        }
        self.chosen = self.chosen.filter(|&index| index < self.rows.len());
        self.ask_probe();
        (self.detail, self.depth_range, self.is_picture_new) = (None, None, true);
        let Some(index) = self.chosen else {
            return self.inspection.player.read_picture(frame, &mut self.picture);
        };
        let (mut draw, view) =
            (self.inspection.draw(frame, index, self.rows[index].clone())?, self.inspection.view(frame, index)?);
        draw.textures.iter_mut().zip(view.textures).for_each(|(texture, pictures)| texture.pictures = pictures);
        (self.picture, self.depth_range) = ((&view.target.image).into(), view.target.depth_range);
        (self.detail, self.detail_version) = (Some(draw), self.detail_version + 1);
        Ok(())
    }

    /// A new pick chooses the draw that is on top there.
    fn ask_probe(&mut self) {
        let is_new = std::mem::take(&mut self.is_pick_new);
        self.history = None;
        let Some(pick) = &mut self.pick else { return };
        let history = match self.inspection.history(self.frame, pick.pixel, self.chosen) {
            Ok(history) => self.history.insert(history),
            Err(error) => return pick.answer = Err(format!("{error:#}")),
        };
        let draw = self.chosen.filter(|&draw| !is_new && history.arrival_of(draw).is_some());
        let draw = draw.or(history.top().map(|top| top.draw));
        // Another target than the window stays on show.
        self.chosen = draw.or(self.chosen.filter(|_| history.colour.is_none()));
        pick.answer = self.inspection.probe(history, draw).map_err(|error| format!("{error:#}"));
        if is_new {
            let text = |answer| history.text(draw, answer, Pick::STEPS_IN_THE_TERMINAL);
            say(pick.answer.as_ref().map_or_else(String::clone, text).trim_end());
        }
    }

    /// It goes on playing from there, if it was.
    fn go_to(&mut self, frame: u32) {
        let was_playing = self.clock.is_playing();
        self.pause_at(frame);
        if was_playing {
            self.toggle_play();
        }
    }

    /// True if the window needs drawing again.
    fn follow_the_program(&mut self) -> bool {
        let Some(program) = &mut self.program else { return false };
        let was_recording = program.is_being_recorded();
        if program.is_rebuilt() {
            (self.wants_recording, self.is_out_of_date) = (true, true);
        }
        // A run that is under way may have read a file just before it was saved, or just after.
        if !self.saved.is_empty() || self.wants_recording {
            self.wants_recording |= program.abandon_recording();
        }
        let are_files_good = self.saved.is_empty() && !self.watch.is_settling();
        if self.wants_recording && are_files_good && !self.inspection.shaders.has_a_broken_save() {
            self.wants_recording = false;
            program.start_recording(self.frame);
        }
        let arrived = are_files_good.then(|| program.take_recording()).flatten();
        let has_news = arrived.is_some() || was_recording != program.is_being_recorded();
        if let Some(recorded) = arrived.and_then(|arrived| record(&mut self.recording_failure, arrived)) {
            self.arrived = Some(recorded);
        }
        has_news
    }
}

impl Subject for Inspector {
    fn name(&self) -> &str {
        &self.name
    }

    fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    fn zoom(&self) -> f32 {
        self.aids.zoom
    }

    fn frame(&self) -> u32 {
        self.frame
    }

    fn period_and_last_frame(&self) -> (u32, u32) {
        (self.inspection.last_frame, self.inspection.last_frame)
    }

    fn clock(&self) -> &Clock {
        &self.clock
    }

    fn set_clock(&mut self, clock: Clock, frame: u32) {
        (self.clock, self.frame) = (clock, frame);
    }

    fn is_moving(&self) -> bool {
        true
    }

    /// It leaves out no frame. Where the driver is slow it plays slowly, as the program does.
    fn tick(&mut self) -> bool {
        let (due, before) = (self.clock.frame(Instant::now()), self.frame);
        if due == before + 1 && due <= self.inspection.last_frame {
            self.frame = due;
        } else if due > before {
            let after_the_last = if self.is_being_recorded() { before } else { 1 };
            self.go_to(if before < self.inspection.last_frame { before + 1 } else { after_the_last });
        }
        self.frame != before
    }

    fn reload(&mut self) -> bool {
        // A little early will do, so that a playing window looks in every other frame.
        if self.polled.elapsed() < IDLE_POLL * 3 / 4 && !self.is_reloading() {
            return false;
        }
        self.polled = Instant::now();
        if self.saved.is_empty() {
            self.saved = self.watch.poll(self.inspection.shaders.files()).unwrap_or_default();
        }
        let has_findings = self.inspection.take_findings();
        if has_findings {
            (self.granted, self.listed_frame) = (None, None);
        }
        self.follow_the_program() | self.toast.expire() | !self.saved.is_empty() | has_findings
    }

    fn is_reloading(&self) -> bool {
        self.watch.is_settling()
    }

    fn draw(&mut self, window: &mut GlWindow, size: (u32, u32), is_panel_open: bool) {
        // The first picture waits for nothing.
        if self.screen.size() != (0, 0) {
            let outcome = self.refresh(is_panel_open);
            if outcome.is_err() || self.is_picture_new {
                record(&mut self.failure, outcome);
            }
        }
        window.make_current();
        if std::mem::take(&mut self.is_picture_new) {
            self.screen.load(&self.picture);
        }
        self.placement = self.screen.show(size);
    }

    fn click(&mut self, pixel: (u32, u32)) {
        if let Some(pixel) = self.placement.pixel_under(pixel, self.screen.size()) {
            (self.pick, self.is_pick_new) = (Some(Pick::new(pixel, self.pick.take())), true);
            self.pause_at(self.frame);
        }
    }

    fn picked(&mut self) -> Option<&mut Pick> {
        self.pick.as_mut()
    }

    fn clear_pick(&mut self) {
        (self.pick, self.chosen) = (None, None);
    }

    fn respond(&mut self, gesture: Gesture) {
        match gesture {
            Gesture::Zoom(steps) => self.aids.zoom_by(steps),
            Gesture::Letter(letter, _) if letter == "r" => {
                self.inspection.shaders.uniforms.chosen.clear();
                self.clear_pick();
                self.go_to(1);
            }
            Gesture::Letter(letter, _) if letter == "s" => {
                let saved =
                    save_without_overwriting(&self.picture.to_image(), &format!("envmap-inspect-{:04}", self.frame));
                self.announce(
                    saved.map_or_else(|error| format!("error: {error:#}"), |it| format!("Saved {}", it.display())),
                );
            }
            _ => {}
        }
    }

    fn announce(&mut self, text: String) {
        say(&text);
        self.toast.show(text);
    }
}
