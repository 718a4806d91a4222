//! What one quick pass over a recording finds: its frames, and the window and context that they were drawn in.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::call::{Argument, Call};
use super::digest::{Digest, Digester};
use super::file::CallReader;
use super::lines::Helpers;
use super::window::WindowSurvey;

/// A program that calls any of these draws without shaders, at least in part.
const FIXED_FUNCTION: [&str; 6] =
    ["glBegin", "glMatrixMode", "glVertexPointer", "glCallList", "glDrawPixels", "glRectf"];

pub struct RecordedFrame {
    /// The number of the call that ends it.
    pub swap: u64,
    /// The window's.
    pub size: (u32, u32),
    pub draws: usize,
    /// Whether it clears all that it draws into, so that nothing piles up from frame to frame.
    pub clears_its_targets: bool,
    pub digest: Digest,
}

#[derive(Default)]
pub struct Survey {
    /// Swaps before the first draw are no frames, unless nothing is ever drawn.
    pub frames: Vec<RecordedFrame>,
    /// How many of those the program itself made.
    pub blank_swaps: u32,
    pub draws: usize,
    pub window: WindowSurvey,
    pub helpers: Helpers,
    pub has_context: bool,
    pub has_header: bool,
    pub wants_cube_map: bool,
    pub has_cube_map: bool,
    /// Whether the program asks for anything that was drawn or computed.
    pub reads_back: bool,
    pub uses_fixed_function: bool,
    /// Whether a draw may leave more than pixels, so that none can be left out.
    pub has_draws_that_compute: bool,
    /// The book's shadow programs draw into the front buffer, and leave the back one blank.
    pub draws_to_front: bool,
    /// All that it ever gives to `glEnable`.
    pub enabled: HashSet<u32>,
    /// The first frame with a resize that was guessed from a `glViewport` which no resize callback made.
    pub doubtful_resize: Option<u32>,
    pub is_cut_short: bool,
    pub digester: Digester,

    blank_swaps_given: Option<u32>,
    /// Whether any GL call came after the program took its context. GLFW makes a few of its own before.
    has_gl_calls: bool,
    opening_size: (u32, u32),
    size: (u32, u32),
    viewport: [u32; 4],
    viewport_at_swap: Option<[u32; 4]>,
    is_viewport_from_between_frames: bool,
    is_viewport_from_a_callback: Option<bool>,
    framebuffer: u32,
    /// For each framebuffer that this frame has painted, the bits that it has cleared.
    painted: HashMap<u32, u32>,
    draws_at_swap: usize,
    is_multisampling_off: bool,
    draws_multisampled: bool,
}

impl Survey {
    pub fn of(path: &Path) -> Result<Self> {
        Self::default().read(CallReader::open(path)?, |_| ())
    }

    /// Where `envmap.h` has counted the frames, they begin after this many swaps, whatever is drawn in them.
    pub fn with_blank_swaps(path: &Path, count: u32) -> Result<Self> {
        Self { blank_swaps_given: Some(count), ..Self::default() }.read(CallReader::open(path)?, |_| ())
    }

    /// `on_progress` sees the survey so far, after each call.
    pub fn read(self, mut calls: CallReader, on_progress: impl Fn(&Self)) -> Result<Self> {
        let mut survey = self;
        while let Some(call) = calls.next_call()? {
            survey.note_frame(&call);
            survey.note_window(&call);
            survey.window.note(&call);
            survey.helpers.note(&call);
            survey.note_uses(&call);
            on_progress(&survey);
        }
        survey.is_cut_short = calls.is_cut_short;
        survey.undo_passing_resizes();
        Ok(survey)
    }

    /// From 1.
    pub fn frame(&self, number: u32) -> &RecordedFrame {
        &self.frames[number as usize - 1]
    }

    pub fn frame_count(&self) -> u32 {
        self.frames.len() as u32
    }

    pub fn never_swaps(&self) -> bool {
        self.frames.is_empty() && self.draws > 5000
    }

    /// Whether it swaps, and apitrace saw nothing of how the pictures were drawn.
    pub fn lacks_gl_calls(&self) -> bool {
        self.frames.len() > 1 && !self.has_gl_calls
    }

    /// The window's, even if no frame was finished.
    pub fn first_size(&self) -> (u32, u32) {
        self.frames.first().map_or((self.size.0.max(1), self.size.1.max(1)), |frame| frame.size)
    }

    /// How many samples in each of the window's pixels the draws take.
    pub fn samples_used(&self) -> u32 {
        if self.draws_multisampled { self.window.format.samples.max(1) } else { 1 }
    }

    /// `envmap.h` knows the window's size, which a recording does not hold.
    pub fn take_sizes_from_header(&mut self, sizes: &[(u32, u32)]) {
        self.has_header = true;
        for (frame, &size) in self.frames.iter_mut().zip(sizes) {
            frame.size = size;
        }
    }

    /// The first frame whose size rests on taking a new viewport for a resize of the window.
    pub fn first_guessed_resize(&self) -> Option<u32> {
        let index = self.frames.iter().position(|frame| frame.size != self.opening_size);
        index.filter(|_| !self.has_header).map(|index| index as u32 + 1)
    }

    /// How many frames came before a resize at the very start. They may mix the old size with the new.
    pub fn frames_before_settling(&self) -> u32 {
        self.frames.iter().take(10).position(|frame| frame.size != self.frames[0].size).unwrap_or(0) as u32
    }

    /// Whether both make the same calls in the same kind of window up to this frame, so that no picture can differ.
    pub fn is_same_as(&self, other: &Self, last: u32) -> bool {
        let facts = |survey: &Self, frame: u32| (survey.frame(frame).size, survey.frame(frame).digest.everything);
        (self.window.format, self.window.is_core) == (other.window.format, other.window.is_core)
            && (1..=last).all(|frame| facts(self, frame) == facts(other, frame))
    }

    /// Whether both make the same calls in all the frames that they share, but for the first.
    pub fn is_same_after_set_up(&self, other: &Self) -> bool {
        let last = self.frame_count().min(other.frame_count());
        last > 1 && self.frame(last).digest.after_set_up == other.frame(last).digest.after_set_up
    }

    /// A viewport that changes and then changes back is the program's doing, and no resize.
    fn undo_passing_resizes(&mut self) {
        let mut start = 0;
        while let Some(size) = self.frames.get(start).map(|frame| frame.size) {
            let end = self.frames.iter().rposition(|frame| frame.size == size).unwrap_or(start);
            for frame in &mut self.frames[start..end] {
                frame.size = size;
            }
            start = end + 1;
        }
    }

    fn note_frame(&mut self, call: &Call) {
        // GLFW 3.3 swaps once as it makes the window, before the program takes the context.
        let takes_context =
            call.name().contains("MakeCurrent") && call.arguments.last().is_some_and(|it| it.number() != 0.0);
        if self.draws == 0 && takes_context {
            self.has_gl_calls = false;
        }
        self.has_gl_calls |= call.is_gl() && !call.is_fake;
        let begins_first_frame = match self.blank_swaps_given {
            Some(count) => self.blank_swaps < count && self.frame_count() == count,
            None => self.draws == 0 && call.is_draw(),
        };
        if begins_first_frame || (self.draws == 0 && takes_context) {
            self.blank_swaps = if begins_first_frame { self.frame_count() } else { 0 };
            self.frames.clear();
            self.digester.count_all_as_set_up();
            self.viewport_at_swap = None;
        }
        self.draws += usize::from(call.is_draw());
        if call.only_paints() {
            *self.painted.entry(self.framebuffer).or_default() |= if call.is_clear() { call.cleared_bits() } else { 0 };
        }
        self.digester.add(call);
        if !call.is_swap() {
            return;
        }
        // A recording holds no window size, so a viewport that changes between frames is taken for a resize.
        let [x, y, width, height] = self.viewport;
        let is_resize = match self.viewport_at_swap.replace(self.viewport) {
            Some(before) => before != self.viewport && self.is_viewport_from_between_frames,
            None => is_fitted_to_screen(self.size, (width, height)),
        };
        if is_resize && (x, y) == (0, 0) && width > 0 && height > 0 {
            if !self.frames.is_empty() && self.is_viewport_from_a_callback == Some(false) {
                self.doubtful_resize.get_or_insert(self.frame_count() + 1);
            }
            self.size = (width, height);
        }
        let of_window =
            gl::COLOR_BUFFER_BIT | if self.enabled.contains(&gl::DEPTH_TEST) { gl::DEPTH_BUFFER_BIT } else { 0 };
        let is_cleared = |(framebuffer, bits)| if framebuffer == 0 { bits & of_window == of_window } else { bits != 0 };
        self.frames.push(RecordedFrame {
            swap: call.number,
            size: self.size,
            draws: self.draws - std::mem::replace(&mut self.draws_at_swap, self.draws),
            clears_its_targets: self.painted.drain().all(is_cleared),
            digest: self.digester.end_frame(),
        });
    }

    fn note_window(&mut self, call: &Call) {
        match call.name() {
            "glViewport" => {
                self.viewport = ["x", "y", "width", "height"].map(|name| call.get(name).int());
                self.is_viewport_from_between_frames = self.painted.is_empty();
                self.is_viewport_from_a_callback = call.is_in_a_callback;
                // apitrace adds one of the window's size when a context is first used.
                if call.is_fake || self.size == (0, 0) {
                    self.size = (self.viewport[2], self.viewport[3]);
                    self.opening_size = self.size;
                }
                self.has_context = true;
            }
            "glBindFramebuffer" if call.first("target") != gl::READ_FRAMEBUFFER => {
                self.framebuffer = call.first("framebuffer");
            }
            name @ ("glEnable" | "glDisable") if call.first("cap") == gl::MULTISAMPLE => {
                self.is_multisampling_off = name == "glDisable";
            }
            _ if call.is_draw() => self.draws_multisampled |= self.framebuffer == 0 && !self.is_multisampling_off,
            "glDrawBuffer" if self.framebuffer == 0 => {
                self.draws_to_front =
                    [gl::FRONT, gl::FRONT_LEFT].contains(&call.arguments.first().map_or(0, Argument::int));
            }
            "glEnable" => _ = self.enabled.insert(call.first("cap")),
            _ => {}
        }
    }

    fn note_uses(&mut self, call: &Call) {
        let name = call.name();
        if !call.is_gl() {
            return;
        }
        self.has_draws_that_compute |= ["glBeginTransformFeedback", "glMemoryBarrier", "glNewList"].contains(&name);
        self.uses_fixed_function |= FIXED_FUNCTION.contains(&name);
        if (gl::TEXTURE_CUBE_MAP..=gl::TEXTURE_CUBE_MAP_NEGATIVE_Z).contains(&call.first("target")) {
            self.wants_cube_map = true;
            self.has_cube_map |= name.contains("Image") || name.contains("Storage") || name == "glCreateTextures";
        }
        let reads_a_mapping = name.starts_with("glMap")
            && match name.ends_with("Range") {
                true => call.first("access") & gl::MAP_READ_BIT != 0,
                false => call.first("access") != gl::WRITE_ONLY,
            };
        let asks = name.starts_with("glGet") && ["Image", "SubData", "QueryObject"].iter().any(|it| name.contains(it));
        self.reads_back |= reads_a_mapping || asks || name.ends_with("Pixels");
    }
}

/// Whether a first viewport is the window as a small screen has shortened it, and not a number that was typed.
fn is_fitted_to_screen((width, height): (u32, u32), viewport: (u32, u32)) -> bool {
    let looks_typed = viewport.1.is_multiple_of(50) || (4 * u64::from(viewport.1)).is_multiple_of(height.into());
    viewport.0 == width && viewport.1 < height && viewport.1 >= 550 && !looks_typed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_odd_loss_of_height_is_a_small_screen() {
        assert!(is_fitted_to_screen((800, 800), (800, 743)));
        for typed in [(800, 600), (400, 400), (800, 400), (743, 743), (800, 900)] {
            assert!(!is_fitted_to_screen((800, 800), typed), "{typed:?}");
        }
    }
}
