//! What one quick pass over a recording finds: its frames, and the window that they were drawn in.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::Result;

use super::call::{Argument, Call};
use super::file::CallReader;

const GLX_SAMPLES: u32 = 100_001;
const WGL_SAMPLES: u32 = 0x2042;
/// GLX and WGL number these alike.
const MAJOR_VERSION: u32 = 0x2091;
const MINOR_VERSION: u32 = 0x2092;
const PROFILE_MASK: u32 = 0x9126;

pub struct RecordedFrame {
    /// The number of the call that ends it.
    pub swap: u64,
    /// The window's.
    pub size: (u32, u32),
    /// The calls that only change pixels.
    pub painting: Vec<u64>,
    /// The same for frames that make the same calls, but for their floats.
    pub pattern: u64,
}

#[derive(Default)]
pub struct Survey {
    /// Swaps before the first draw are no frames.
    pub frames: Vec<RecordedFrame>,
    pub blank_swaps: usize,
    pub draws: usize,
    pub samples: u32,
    pub asked_for_core: bool,
    pub got_core: bool,
    pub has_context: bool,
    pub has_cube_map: bool,
    pub is_cut_short: bool,

    window: (u32, u32),
    viewport: [u32; 4],
    viewport_at_swap: Option<[u32; 4]>,
    samples_of_format: HashMap<u64, u32>,
    painting: Vec<u64>,
    pattern: DefaultHasher,
}

impl Survey {
    pub fn of(path: &Path) -> Result<Self> {
        let (mut calls, mut survey) = (CallReader::open(path)?, Self::default());
        while let Some(call) = calls.next_call()? {
            survey.note_frame(&call);
            survey.note_window(&call);
        }
        survey.is_cut_short = calls.is_cut_short;
        Ok(survey)
    }

    /// From 1.
    pub fn frame(&self, number: u32) -> &RecordedFrame {
        &self.frames[number as usize - 1]
    }

    pub fn frame_count(&self) -> u32 {
        self.frames.len() as u32
    }

    /// How many frames came before a resize at the very start. They may mix the old size with the new.
    pub fn frames_before_settling(&self) -> u32 {
        self.frames.iter().take(10).position(|frame| frame.size != self.frames[0].size).unwrap_or(0) as u32
    }

    fn note_frame(&mut self, call: &Call) {
        self.draws += usize::from(call.is_draw());
        if call.only_paints() {
            self.painting.push(call.number);
        }
        call.name().hash(&mut self.pattern);
        for argument in &call.arguments {
            match argument {
                Argument::Named(..) => argument.int().hash(&mut self.pattern),
                Argument::Number(_) if call.is_draw() => argument.int().hash(&mut self.pattern),
                _ => {}
            }
        }
        if !call.is_swap() {
            return;
        }
        let (painting, pattern) = (std::mem::take(&mut self.painting), std::mem::take(&mut self.pattern).finish());
        if self.draws == 0 {
            self.blank_swaps += 1;
            return;
        }
        // A recording holds no window size, so a viewport that changes between frames is taken for a resize.
        let [x, y, width, height] = self.viewport;
        let is_resize = match self.viewport_at_swap.replace(self.viewport) {
            Some(before) => before != self.viewport,
            None => is_fitted_to_screen(self.window, (width, height)),
        };
        if is_resize && (x, y) == (0, 0) && width > 0 && height > 0 {
            self.window = (width, height);
        }
        self.frames.push(RecordedFrame { swap: call.number, size: self.window, painting, pattern });
    }

    fn note_window(&mut self, call: &Call) {
        let first = |parameter: &str| call.get(parameter).items().first().map_or(0, Argument::int);
        let format = |parameter: &str| call.get(parameter).number() as u64;
        match call.name() {
            "glViewport" => {
                self.viewport = ["x", "y", "width", "height"].map(|name| call.get(name).int());
                // apitrace adds one of the window's size when a context is first used.
                if call.is_fake || self.window == (0, 0) {
                    self.window = (self.viewport[2], self.viewport[3]);
                }
                self.has_context = true;
            }
            "glGetIntegerv" if first("pname") == gl::CONTEXT_PROFILE_MASK => self.got_core = first("params") == 1,
            "glXGetFBConfigAttrib" if first("attribute") == GLX_SAMPLES => {
                self.samples_of_format.insert(format("config"), first("value"));
            }
            "wglGetPixelFormatAttribivARB" => {
                let mut values = call.get("piAttributes").items().iter().zip(call.get("piValues").items());
                if let Some((_, samples)) = values.find(|(name, _)| name.int() == WGL_SAMPLES) {
                    self.samples_of_format.insert(format("iPixelFormat"), samples.int());
                }
            }
            "glXCreateWindow" | "wglSetPixelFormat" => {
                let chosen = format("config").max(format("iPixelFormat"));
                self.samples = self.samples_of_format.get(&chosen).copied().unwrap_or(0);
            }
            "glXCreateContextAttribsARB" | "wglCreateContextAttribsARB" => {
                let pairs = call.arguments.last().map_or(&[][..], Argument::items).as_chunks::<2>().0;
                let value = |name: u32| pairs.iter().find(|pair| pair[0].int() == name).map_or(0, |pair| pair[1].int());
                self.asked_for_core =
                    (value(MAJOR_VERSION), value(MINOR_VERSION)) >= (3, 2) && value(PROFILE_MASK) != 2;
            }
            name if name.contains("Image") || name.contains("Storage") || name == "glCreateTextures" => {
                let cube_targets = gl::TEXTURE_CUBE_MAP..=gl::TEXTURE_CUBE_MAP_NEGATIVE_Z;
                self.has_cube_map |= cube_targets.contains(&first("target"));
            }
            _ => {}
        }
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
