//! Plays a recording's calls on a context of our own, where the driver can be asked about each draw.
//! Verdicts rest on apitrace's replay; this one serves to explain.
#![allow(unsafe_code)]

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::{Result, ensure};
use gl::types::{GLenum, GLuint};
use image::RgbImage;

use super::change::Change;
use super::dispatch::{self, Dispatcher, Made};
use super::history::{GlError, History, Played};
use super::observe::{Detail, DrawCall, Observer};
use super::slots::{bound_buffer, slots_of};
use super::textures::with_plain_packing;
use super::uniforms::with_buffer;
use super::{FrameCapture, coverage};
use crate::book::gl_objects::{pointer_to, size_of_data};
use crate::book::utils::read_text;
use crate::record::recording::Recording;
use crate::record::recording::call::{Argument, Call};
use crate::record::recording::file::CallReader;
use crate::system::context::{Offscreen, Profile};
use crate::system::gl_query::{has_gl_4_3, integer};
use crate::system::{framebuffer, interrupt};

/// Further calls that are left out begin so. Shaders stay attached, so that their text can be asked for.
const SKIPPED: [&str; 11] = [
    "glReadPixels",
    "glReadnPixels",
    "glUnmap",
    "glDetachShader",
    "glDeleteShader",
    "glGenQueries",
    "glBeginQuery",
    "glEndQuery",
    "glQuery",
    "glDeleteQueries",
    "glInvalidate",
];

/// What kind of object a parameter of this name stands for.
fn kind_of(parameter: &str) -> Option<&'static str> {
    Some(match parameter.trim_end_matches('s') {
        "buffer" | "readBuffer" | "writeBuffer" => "buffer",
        "framebuffer" | "readFramebuffer" | "drawFramebuffer" => "framebuffer",
        "array" | "vaobj" => "array",
        "program" | "shader" => "program",
        "renderbuffer" => "renderbuffer",
        "sampler" => "sampler",
        "texture" => "texture",
        _ => return None,
    })
}

/// A buffer that the program has mapped. Its writes are made with `glBufferSubData`, which checks their bounds.
struct Mapping {
    address: f64,
    buffer: GLuint,
    offset: f64,
}

pub struct Player<'a> {
    recording: &'a Recording,
    calls: CallReader,
    frames_played: u32,
    /// False if it loads no image and draws nothing.
    has_pictures: bool,
    /// The number of the call that ends the frame being played, and how often that has called each function.
    frame_end: u64,
    ordinals: HashMap<Rc<str>, u32>,
    change: Option<(u64, Change)>,
    /// From the recording's numbers to those that our driver gave.
    locations: HashMap<(GLuint, i32), i32>,
    blocks: HashMap<(GLuint, u32), u32>,
    mappings: Vec<Mapping>,
    program_wanted: GLuint,
    pub history: History,
    /// The functions that it has met and cannot call.
    pub unknown: BTreeSet<String>,
    dispatcher: Dispatcher,
    observer: Observer,
    context: Offscreen,
}

impl Drop for Player<'_> {
    fn drop(&mut self) {
        self.context.make_current();
    }
}

impl<'a> Player<'a> {
    pub fn new(recording: &'a Recording) -> Result<Self> {
        let (survey, size) = (&recording.survey, recording.survey.first_size());
        let profile = if survey.is_core { Profile::Core } else { Profile::Compatibility };
        let context = Offscreen::with_profile(size, survey.samples.max(1), profile)
            .or_else(|_| Offscreen::new(size, survey.samples.max(1)))?;
        if has_gl_4_3() {
            unsafe {
                gl::Enable(gl::DEBUG_OUTPUT);
                gl::DebugMessageControl(gl::DONT_CARE, gl::DONT_CARE, gl::DONT_CARE, 0, std::ptr::null(), gl::FALSE);
                gl::DebugMessageControl(
                    gl::DEBUG_SOURCE_API,
                    gl::DEBUG_TYPE_ERROR,
                    gl::DONT_CARE,
                    0,
                    std::ptr::null(),
                    gl::TRUE,
                );
            }
        }
        let observer = Observer::new();
        Ok(Self {
            recording,
            calls: CallReader::open(&recording.path)?,
            frames_played: 0,
            has_pictures: true,
            frame_end: 0,
            ordinals: HashMap::new(),
            change: None,
            locations: HashMap::new(),
            blocks: HashMap::new(),
            mappings: Vec::new(),
            program_wanted: 0,
            history: History { calls: Vec::new(), names: HashMap::from([(("framebuffer", 0), observer.window())]) },
            unknown: BTreeSet::new(),
            dispatcher: Dispatcher::default(),
            observer,
            context,
        })
    }

    /// What `Detail::Placement` tells of each frame from 1 to `last`. It is quick, since no image is loaded.
    pub fn placements(recording: &'a Recording, last: u32) -> Result<impl Iterator<Item = Result<FrameCapture>>> {
        let mut player = Self::new(recording)?;
        player.has_pictures = false;
        Ok((1..=last.min(recording.survey.frame_count())).map(move |frame| player.capture(frame, Detail::Placement)))
    }

    /// Plays on to the end of a frame, from the start again if that has passed. The frame after the last holds
    /// whatever the program did before it stopped.
    pub fn capture(&mut self, frame: u32, detail: Detail) -> Result<FrameCapture> {
        if frame <= self.frames_played {
            *self = Self::new(self.recording)?;
        }
        let mut capture = FrameCapture::default();
        while self.frames_played < frame {
            interrupt::check()?;
            self.frames_played += 1;
            let number = self.frames_played;
            self.observer.detail = if number == frame { detail } else { Detail::Placement };
            // As in `frames_to_paint`.
            let paints = number == 1 || (detail >= Detail::Picture && number + 1 >= frame);
            capture = self.play_frame(paints, number == frame)?;
        }
        capture.unfollowed.extend(self.unknown.iter().cloned());
        Ok(capture)
    }

    /// A frame's picture, with something changed before the draw call of that number.
    pub fn picture_with(recording: &'a Recording, frame: u32, change: Option<(u64, Change)>) -> Result<RgbImage> {
        let mut player = Self::new(recording)?;
        player.change = change;
        let size = player.capture(frame, Detail::Picture)?.size;
        Ok(player.picture(size))
    }

    /// The attributes that are now enabled with no buffer. A draw would read them from an address.
    pub fn attributes_with_no_buffer(&mut self) -> Vec<GLuint> {
        self.context.make_current();
        dispatch::attributes_with_no_buffer()
    }

    fn play_frame(&mut self, paints: bool, is_observed: bool) -> Result<FrameCapture> {
        let survey = &self.recording.survey;
        let recorded = survey.frames.get(self.frames_played as usize - 1);
        let size = recorded.map_or(survey.first_size(), |frame| frame.size);
        self.context.resize(size)?;
        self.forget_a_repeated_frame();
        (self.frame_end, self.ordinals) = (recorded.map_or(u64::MAX, |frame| frame.swap), HashMap::new());
        while let Some(call) = self.calls.next_call()?.or_else(|| self.calls.take_unfinished()) {
            if call.number == self.frame_end {
                return Ok(self.observer.finish(size));
            } else if call.is_swap() {
                self.observer.finish(size);
            } else {
                let is_made = match self.has_pictures {
                    true => paints || !call.only_paints(),
                    false => !call.only_paints() && call.position_of("pixels").is_none(),
                };
                self.play(call, is_made, is_observed);
            }
        }
        ensure!(recorded.is_none(), "the recording changed while it was being read");
        Ok(self.observer.finish(size))
    }

    /// A frame's calls last wrote nothing once the next has made the same ones.
    fn forget_a_repeated_frame(&mut self) {
        let (survey, older) = (&self.recording.survey, self.frames_played.saturating_sub(2));
        if older > 1 && survey.frame(older).digest.pattern == survey.frame(older + 1).digest.pattern {
            self.history.calls.retain(|played| played.frame != older);
        }
    }

    /// What the window shows, after a drawing in full detail.
    pub fn picture(&mut self, size: (u32, u32)) -> RgbImage {
        self.context.make_current();
        let bindings = [gl::DRAW_FRAMEBUFFER_BINDING, gl::READ_FRAMEBUFFER_BINDING].map(|name| integer(name) as GLuint);
        unsafe { gl::BindFramebuffer(gl::FRAMEBUFFER, self.observer.window()) };
        let picture = with_plain_packing(|| framebuffer::read_colour(size));
        unsafe {
            gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, bindings[0]);
            gl::BindFramebuffer(gl::READ_FRAMEBUFFER, bindings[1]);
        }
        picture
    }

    fn play(&mut self, recorded: Call, is_made: bool, is_observed: bool) {
        let name = recorded.name();
        if name == "memcpy" {
            return self.write_to_mapping(&recorded);
        }
        if !recorded.can_change_a_picture() || SKIPPED.iter().any(|start| name.starts_with(start)) {
            return;
        }
        let (call, program) = self.translate(&recorded);
        let mut location = call.position_of("location").map(|_| call.first("location") as i32);
        let (slots, mut error, mut samples) = (slots_of(&call, program), None, None);
        let _changed = self.change.take_if(|(number, _)| *number == call.number).map(|(_, change)| change.make());
        if name.starts_with("glMap") {
            self.note_mapping(&call);
        } else if is_made {
            // Errors and messages about our own questions may be waiting.
            while next_message().is_some() {}
            unsafe { gl::GetError() };
            let is_counted = call.is_draw() && self.observer.detail >= Detail::NoTexels;
            let mut result = None;
            let mut make = || result = self.make(&call, &recorded);
            if is_counted {
                samples = Some(coverage::count_samples(make));
            } else {
                make();
            }
            match result {
                Some(found) if call.finds_a_uniform() && name.ends_with("Location") => location = Some(found as i32),
                Some(_) => {}
                None => _ = self.unknown.insert(name.to_owned()),
            }
            let code = unsafe { gl::GetError() };
            error = (code != gl::NO_ERROR).then(|| GlError { code, message: next_message() });
        }
        if is_observed || !call.only_paints() {
            self.observe(&call, error.is_some(), samples);
        }
        let count = self.ordinals.entry(recorded.signature.name.clone()).or_default();
        *count += u32::from(!recorded.is_fake);
        let (frame, ordinal, place) = (self.frames_played, *count, self.frame_end - recorded.number);
        self.history.calls.push(Rc::new(Played {
            call: recorded,
            frame,
            ordinal,
            place,
            error,
            slots,
            program,
            location,
        }));
    }

    /// The call with our driver's names and locations, and the program that it is for.
    fn translate(&self, recorded: &Call) -> (Call, GLuint) {
        let mut call = recorded.clone();
        let name_of = |kind: &'static str, name: &Argument| {
            Argument::Number(self.history.names.get(&(kind, name.int())).map_or(name.number(), |&ours| ours.into()))
        };
        let program = match recorded.get("program") {
            Argument::Null => integer(gl::CURRENT_PROGRAM) as GLuint,
            named => name_of("program", named).int(),
        };
        for (parameter, argument) in recorded.signature.parameters.iter().zip(&mut call.arguments) {
            *argument = match (kind_of(parameter), &**parameter, &*argument) {
                (Some(kind), _, Argument::Number(_)) => name_of(kind, argument),
                (Some(kind), _, Argument::List(names)) => {
                    Argument::List(names.iter().map(|it| name_of(kind, it)).collect())
                }
                (_, "location", _) => {
                    let recorded_number = argument.int() as i32;
                    let ours = self.locations.get(&(program, recorded_number)).copied().unwrap_or(recorded_number);
                    Argument::Number(ours.into())
                }
                (_, "uniformBlockIndex", _) => Argument::Number(
                    self.blocks.get(&(program, argument.int())).map_or(argument.number(), |&it| it.into()),
                ),
                (_, "flags", _) => Argument::Number((argument.int() | gl::DYNAMIC_STORAGE_BIT).into()),
                _ => continue,
            };
        }
        (call, program)
    }

    /// Gives its result. `None` if it is not a call that we can make.
    fn make(&mut self, call: &Call, recorded: &Call) -> Option<i64> {
        let Made { result, new_names } = self.dispatcher.make(call)?;
        let (program, recorded_number) = (call.get("program").int(), recorded.result.int());
        match call.name() {
            "glCreateProgram" | "glCreateShader" => {
                _ = self.history.names.insert(("program", recorded_number), result as u32)
            }
            name if name.starts_with("glGet") && recorded_number == u32::MAX => {}
            "glGetUniformLocation" | "glGetProgramResourceLocation" => {
                self.locations.insert((program, recorded_number as i32), result as i32);
            }
            name if name.starts_with("glGet") => _ = self.blocks.insert((program, recorded_number), result as u32),
            _ => {}
        }
        let last = recorded.signature.parameters.iter().zip(&recorded.arguments).next_back();
        if let Some((kind, names)) = last.and_then(|(parameter, names)| Some((kind_of(parameter)?, names))) {
            self.history.names.extend(names.items().iter().map(|name| (kind, name.int())).zip(new_names));
        }
        Some(result)
    }

    fn note_mapping(&mut self, call: &Call) {
        let buffer = if call.position_of("target").is_some() {
            bound_buffer(call.first("target"))
        } else {
            call.first("buffer")
        };
        let address = call.result.number();
        self.mappings.retain(|mapping| mapping.buffer != buffer && mapping.address != address);
        self.mappings.push(Mapping { address, buffer, offset: call.get("offset").number() });
    }

    fn write_to_mapping(&self, copy: &Call) {
        let address = copy.get("dest").number();
        let below = self.mappings.iter().filter(|mapping| mapping.address <= address);
        let mapping = below.max_by(|a, b| a.address.total_cmp(&b.address));
        if let (Argument::Bytes(bytes), Some(mapping)) = (copy.get("src"), mapping) {
            let offset = (mapping.offset + address - mapping.address) as isize;
            with_buffer(mapping.buffer, |_| unsafe {
                gl::BufferSubData(gl::COPY_READ_BUFFER, offset, size_of_data(bytes), pointer_to(bytes))
            });
        }
    }

    fn observe(&mut self, call: &Call, was_refused: bool, samples: Option<u32>) {
        let (name, observer, dispatcher) = (call.name(), &mut self.observer, &self.dispatcher);
        let value = |index: usize| call.get("value").items().get(index).map_or(0.0, |value| value.number() as f32);
        match name {
            "glUseProgram" => self.program_wanted = call.get("program").int(),
            "glLinkProgram" => observer.programs.clear(),
            "glClear" if !was_refused => observer.clear_bits(call.get("mask").int()),
            "glClearBufferfi" => observer.clear(None, Some(call.get("depth").number() as f32)),
            "glClearBufferfv" | "glClearNamedFramebufferfv" => match call.get("buffer").int() {
                gl::COLOR => observer.clear(Some([0, 1, 2, 3].map(value)), None),
                _ => observer.clear(None, Some(value(0))),
            },
            _ if name.starts_with("glBlit") => observer.pass(call.number),
            _ if ["Image", "Storage", "Mipmap", "DeleteTex"].iter().any(|word| name.contains(word)) => {
                observer.images.clear();
            }
            _ if call.is_draw() && call.only_paints() => {
                let again = |mode: GLenum| {
                    let mut call = call.clone();
                    call.arguments.splice(..call.arguments.len().min(1), [Argument::Number(mode.into())]);
                    dispatcher.make(&call);
                };
                observer.draw(&DrawCall {
                    number: call.number,
                    was_refused,
                    program: self.program_wanted,
                    mode: call.get("mode").int(),
                    count: call.get("count").items().iter().map(|count| count.number() as usize).sum(),
                    index_type: call.position_of("type").map(|_| call.get("type").int()),
                    index_offset: call.get("indices").number() as usize,
                    samples,
                    again: &again,
                });
            }
            _ => {}
        }
    }
}

/// The driver's own words for an error.
fn next_message() -> Option<String> {
    if !gl::GetDebugMessageLog::is_loaded() || !has_gl_4_3() || integer(gl::DEBUG_LOGGED_MESSAGES) == 0 {
        return None;
    }
    let none = std::ptr::null_mut();
    let text = read_text(integer(gl::DEBUG_NEXT_LOGGED_MESSAGE_LENGTH), |room, written, text| unsafe {
        gl::GetDebugMessageLog(1, room, none, none, none, none, written, text);
    });
    Some(text.trim_end_matches('\0').to_owned())
}
