//! Plays a recording's calls on a context of our own, where the driver can be asked about each draw.
//! Verdicts rest on apitrace's replay; this one serves to explain.
#![allow(unsafe_code)]

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use gl::types::{GLenum, GLuint};
use image::RgbImage;

use super::FrameCapture;
use super::dispatch::{Dispatcher, Made};
use super::observe::{Detail, DrawCall, Observer};
use super::textures::with_plain_packing;
use super::uniforms::with_buffer;
use crate::book::gl_objects::{pointer_to, size_of_data};
use crate::book::utils::read_text;
use crate::capture::recording::Recording;
use crate::capture::recording::call::{Argument, Call};
use crate::capture::recording::file::CallReader;
use crate::gl_query::{has_gl_4_3, integer};
use crate::host::context::{Offscreen, Profile};
use crate::host::{framebuffer, interrupt};

const MAX_HISTORY: usize = 200_000;

/// Calls that change no picture begin so. Shaders stay attached, so that their text can be asked for.
const SKIPPED: &str = "glX wgl egl CGL glGet glIs glCheck glReadPixels glReadnPixels glFlush glFinish glUnmap glDebug \
    glObjectLabel glPushDebug glPopDebug glValidate glDetachShader glDeleteShader glFence glClientWait glWait \
    glDeleteSync glGenQueries glBeginQuery glEndQuery glQuery glDeleteQueries glInvalidate";

/// A call as it was recorded, and what the driver made of it.
pub struct Played {
    pub call: Call,
    pub error: Option<String>,
    /// The program that was in use or named, and the uniform location that the call set, both as ours are numbered.
    pub uniform: Option<(GLuint, i32)>,
}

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
    /// From the recording's numbers to those that our driver gave.
    names: HashMap<(&'static str, u32), u32>,
    locations: HashMap<(GLuint, i32), i32>,
    blocks: HashMap<(GLuint, u32), u32>,
    mappings: Vec<Mapping>,
    program_wanted: GLuint,
    pub history: Vec<Played>,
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
            names: HashMap::from([(("framebuffer", 0), observer.window())]),
            locations: HashMap::new(),
            blocks: HashMap::new(),
            mappings: Vec::new(),
            program_wanted: 0,
            history: Vec::new(),
            unknown: BTreeSet::new(),
            dispatcher: Dispatcher::default(),
            observer,
            context,
        })
    }

    /// Plays on to the end of a frame, from the start again if that has passed.
    pub fn capture(&mut self, frame: u32, detail: Detail) -> Result<FrameCapture> {
        if frame <= self.frames_played {
            *self = Self::new(self.recording)?;
        }
        let mut capture = FrameCapture::default();
        while self.frames_played < frame {
            self.frames_played += 1;
            let (number, recorded) = (self.frames_played, self.recording.survey.frame(self.frames_played));
            interrupt::check()?;
            self.context.resize(recorded.size)?;
            self.observer.detail = if number == frame { detail } else { Detail::Placement };
            // As in `frames_to_paint`.
            let paints = number == 1 || (detail == Detail::All && number + 1 >= frame);
            loop {
                let call = self.calls.next_call()?.context("the recording changed while it was being read")?;
                if call.number == recorded.swap {
                    break;
                } else if call.is_swap() {
                    self.observer.finish(recorded.size);
                } else if paints || number == frame || !call.only_paints() {
                    self.play(call, paints);
                }
            }
            capture = self.observer.finish(recorded.size);
        }
        capture.unfollowed.extend(self.unknown.iter().cloned());
        Ok(capture)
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

    fn play(&mut self, recorded: Call, paints: bool) {
        let name = recorded.name();
        let finds_a_uniform = name.starts_with("glGet") && (name.ends_with("Location") || name.ends_with("Index"));
        let is_skipped = SKIPPED.split(' ').any(|start| name.starts_with(start));
        if (is_skipped && !finds_a_uniform) || name.contains("GetAttrib") || name.contains("GetFragData") {
            return;
        }
        let (call, uniform) = self.translate(&recorded);
        if name.starts_with("glMap") || name == "memcpy" {
            return self.follow_mapping(&call);
        }
        let mut error = None;
        if paints || !call.only_paints() {
            // Messages about our own questions may be waiting.
            while next_message().is_some() {}
            if self.make(&call, &recorded).is_none() {
                self.unknown.insert(name.to_owned());
            }
            let code = unsafe { gl::GetError() };
            error = (code != gl::NO_ERROR).then(|| next_message().unwrap_or_else(|| format!("GL error {code:#06x}")));
        }
        self.observe(&call, error.is_some());
        if self.history.len() == MAX_HISTORY {
            self.history.drain(MAX_HISTORY / 2..MAX_HISTORY * 3 / 4);
        }
        self.history.push(Played { call: recorded, error, uniform });
    }

    /// The call with our driver's names and locations, and the uniform that it sets.
    fn translate(&self, recorded: &Call) -> (Call, Option<(GLuint, i32)>) {
        let (mut call, mut uniform) = (recorded.clone(), None);
        let name_of = |kind: &'static str, name: &Argument| {
            Argument::Number(self.names.get(&(kind, name.int())).map_or(name.number(), |&ours| ours.into()))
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
                    let theirs = argument.int() as i32;
                    let ours = self.locations.get(&(program, theirs)).copied().unwrap_or(theirs);
                    uniform = Some((program, ours));
                    Argument::Number(ours.into())
                }
                (_, "uniformBlockIndex", _) => Argument::Number(
                    self.blocks.get(&(program, argument.int())).map_or(argument.number(), |&it| it.into()),
                ),
                (_, "flags", _) => Argument::Number((argument.int() | gl::DYNAMIC_STORAGE_BIT).into()),
                _ => continue,
            };
        }
        (call, uniform)
    }

    /// `None` if it is not a call that we can make.
    fn make(&mut self, call: &Call, recorded: &Call) -> Option<()> {
        let Made { result, new_names } = self.dispatcher.make(call)?;
        let (program, theirs) = (call.get("program").int(), recorded.result.int());
        match call.name() {
            "glCreateProgram" | "glCreateShader" => _ = self.names.insert(("program", theirs), result as u32),
            name if name.starts_with("glGet") && theirs == u32::MAX => {}
            "glGetUniformLocation" | "glGetProgramResourceLocation" => {
                self.locations.insert((program, theirs as i32), result as i32);
            }
            name if name.starts_with("glGet") => _ = self.blocks.insert((program, theirs), result as u32),
            _ => {}
        }
        let last = recorded.signature.parameters.iter().zip(&recorded.arguments).next_back();
        if let Some((kind, names)) = last.and_then(|(parameter, names)| Some((kind_of(parameter)?, names))) {
            self.names.extend(names.items().iter().map(|name| (kind, name.int())).zip(new_names));
        }
        Some(())
    }

    fn follow_mapping(&mut self, call: &Call) {
        if let Argument::Bytes(bytes) = call.get("src") {
            let address = call.get("dest").number();
            let below = self.mappings.iter().filter(|mapping| mapping.address <= address);
            let Some(mapping) = below.max_by(|a, b| a.address.total_cmp(&b.address)) else { return };
            let offset = (mapping.offset + address - mapping.address) as isize;
            return with_buffer(mapping.buffer, |_| unsafe {
                gl::BufferSubData(gl::COPY_READ_BUFFER, offset, size_of_data(bytes), pointer_to(bytes))
            });
        }
        let buffer = match call.get("target").int() {
            0 => call.get("buffer").int(),
            target => integer(match target {
                gl::ARRAY_BUFFER => gl::ARRAY_BUFFER_BINDING,
                gl::ELEMENT_ARRAY_BUFFER => gl::ELEMENT_ARRAY_BUFFER_BINDING,
                gl::UNIFORM_BUFFER => gl::UNIFORM_BUFFER_BINDING,
                gl::PIXEL_UNPACK_BUFFER => gl::PIXEL_UNPACK_BUFFER_BINDING,
                gl::SHADER_STORAGE_BUFFER => gl::SHADER_STORAGE_BUFFER_BINDING,
                gl::DRAW_INDIRECT_BUFFER => gl::DRAW_INDIRECT_BUFFER_BINDING,
                gl::COPY_READ_BUFFER | gl::COPY_WRITE_BUFFER => target,
                _ => return,
            }) as GLuint,
        };
        let address = call.result.number();
        self.mappings.retain(|mapping| mapping.buffer != buffer && mapping.address != address);
        self.mappings.push(Mapping { address, buffer, offset: call.get("offset").number() });
    }

    fn observe(&mut self, call: &Call, was_refused: bool) {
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
