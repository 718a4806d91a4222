//! Follows a recording's calls as a driver would, and notes what each draw call really used.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use gl::types::GLenum;

use super::file::{Argument, Call};
use super::fixed_state::FixedState;
use super::textures::{CubeTexture, Textures};
use crate::assets::shader::ShaderStage;
use crate::program::linked::gl_kind;

/// A frame with more is not the book's program, and is not worth the memory.
const MAX_DRAWS: usize = 4096;

#[derive(Clone, Default)]
pub struct RecordedProgram {
    /// As they were when it was linked; empty if it never was.
    pub shaders: Rc<Vec<(ShaderStage, String)>>,
    attached: Vec<u32>,
    pub attribute_locations: BTreeMap<String, u32>,
    /// What `glGetUniformLocation` answered: -1 for a name that the program lacks.
    pub uniform_locations: BTreeMap<String, i32>,
    /// By location. Matrices are column by column.
    pub uniforms: BTreeMap<i32, Vec<f64>>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Attribute {
    pub is_enabled: bool,
    buffer: u32,
    /// Filled in when a draw call uses it.
    pub data: Rc<Vec<u8>>,
    pub size: usize,
    pub gl_type: GLenum,
    pub stride: usize,
    pub offset: usize,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Indices {
    pub data: Rc<Vec<u8>>,
    pub gl_type: GLenum,
    pub offset: usize,
}

/// All that decides which vertices a draw call reads.
#[derive(Clone, PartialEq, Eq)]
pub struct VertexInput {
    pub mode: GLenum,
    pub mode_name: String,
    pub first: usize,
    pub count: usize,
    pub indices: Option<Indices>,
    pub attributes: BTreeMap<u32, Attribute>,
    pub has_vertex_array: bool,
}

pub struct Draw {
    pub program: Option<Rc<RecordedProgram>>,
    pub input: VertexInput,
    pub textures: BTreeMap<u32, CubeTexture>,
    pub state: FixedState,
    /// The buffers cleared since the draw before.
    pub cleared: GLenum,
}

pub struct RecordedFrame {
    /// From 1.
    pub number: u32,
    pub swap_call: u64,
    pub draws: Vec<Draw>,
    /// The buffers cleared after the last draw.
    pub cleared: GLenum,
}

#[derive(Default)]
struct VertexArray {
    attributes: BTreeMap<u32, Attribute>,
    elements: u32,
}

#[derive(Default)]
pub struct Tracker {
    shaders: HashMap<u32, (ShaderStage, String)>,
    programs: HashMap<u32, Rc<RecordedProgram>>,
    program_in_use: u32,
    buffers: HashMap<u32, Rc<Vec<u8>>>,
    array_buffer: u32,
    vertex_arrays: HashMap<u32, VertexArray>,
    vertex_array: u32,
    pub textures: Textures,
    state: FixedState,
    cleared: GLenum,
    draws: Vec<Draw>,
    frames: u32,
    has_swapped: bool,
    /// The window's size when its context was made current.
    pub window_size: Option<(u32, u32)>,
    pub is_core_profile: bool,
    /// Calls that may change the picture in ways that are not followed here.
    pub not_followed: BTreeSet<String>,
}

impl Tracker {
    /// The frame, if this call ends one.
    pub fn apply(&mut self, call: &Call) -> Option<RecordedFrame> {
        let name = &*call.name;
        if name.contains("SwapBuffers") || name == "CGLFlushDrawable" {
            return self.swap(call.number);
        }
        if name == "glViewport" && call.is_fake {
            self.window_size = Some((call.int(2), call.int(3)));
        }
        if name == "glGetIntegerv" && call.int(0) == gl::CONTEXT_PROFILE_MASK {
            self.is_core_profile = call.argument(1).items().first().is_some_and(|mask| mask.number() == 1.0);
        }
        let is_followed = self.state.apply(call)
            || self.textures.apply(call)
            || self.program_call(call)
            || self.vertex_call(call)
            || self.draw_call(call);
        let cannot_draw = [
            "glX",
            "glGet",
            "glGen",
            "glCreate",
            "glDelete",
            "glDetach",
            "glIs",
            "glCompileShader",
            "glValidate",
            "glFinish",
            "glFlush",
            "glDebug",
            "glRead",
        ];
        if !is_followed && name.starts_with("gl") && !cannot_draw.iter().any(|prefix| name.starts_with(prefix)) {
            self.not_followed.insert(if matches!(name, "glEnable" | "glDisable") {
                format!("{name}({})", call.argument(0).text())
            } else {
                name.to_owned()
            });
        }
        None
    }

    fn swap(&mut self, swap_call: u64) -> Option<RecordedFrame> {
        let cleared = std::mem::take(&mut self.cleared);
        // GLFW swaps once while it makes the window, before the program has done anything.
        if !std::mem::replace(&mut self.has_swapped, true) && self.shaders.is_empty() && self.draws.is_empty() {
            return None;
        }
        self.frames += 1;
        Some(RecordedFrame { number: self.frames, swap_call, draws: std::mem::take(&mut self.draws), cleared })
    }

    fn program(&mut self, name: u32) -> &mut RecordedProgram {
        Rc::make_mut(self.programs.entry(name).or_default())
    }

    fn program_call(&mut self, call: &Call) -> bool {
        let subject = call.int(0);
        match &*call.name {
            "glCreateShader" => {
                _ = ShaderStage::ALL
                    .into_iter()
                    .find(|stage| gl_kind(*stage) == subject)
                    .map(|stage| self.shaders.insert(call.result.number() as u32, (stage, String::new())))
            }
            "glShaderSource" => {
                _ = self
                    .shaders
                    .get_mut(&subject)
                    .map(|(_, text)| *text = call.argument(2).items().iter().map(Argument::text).collect())
            }
            "glAttachShader" => self.program(subject).attached.push(call.int(1)),
            "glBindAttribLocation" => {
                _ = self.program(subject).attribute_locations.insert(call.argument(2).text(), call.int(1))
            }
            "glLinkProgram" => {
                let attached = self.program(subject).attached.clone();
                let shaders = attached.iter().filter_map(|shader| self.shaders.get(shader).cloned()).collect();
                let program = self.program(subject);
                (program.shaders, program.uniforms) = (Rc::new(shaders), BTreeMap::new());
            }
            "glUseProgram" => self.program_in_use = subject,
            "glGetUniformLocation" => {
                _ = self.program(subject).uniform_locations.insert(call.argument(1).text(), call.result.number() as i32)
            }
            name if name.starts_with("glUniform") && !name.contains("Block") => {
                self.set_uniform(self.program_in_use, name, &call.arguments)
            }
            name if name.starts_with("glProgramUniform") => {
                self.set_uniform(subject, name, call.arguments.get(1..).unwrap_or_default())
            }
            _ => return false,
        }
        true
    }

    /// The arguments are a location, then either the numbers, or a count, maybe a flag, and a list.
    fn set_uniform(&mut self, program: u32, function: &str, arguments: &[Argument]) {
        let [location, values @ ..] = arguments else { return };
        let list = if function.ends_with('v') { values.last().map_or(&[][..], Argument::items) } else { values };
        let mut numbers: Vec<f64> = list.iter().map(Argument::number).collect();
        if function.contains("Matrix") && values.get(1).is_some_and(|transpose| transpose.number() != 0.0) {
            let side = numbers.len().isqrt();
            numbers = (0..side * side).map(|i| numbers[i % side * side + i / side]).collect();
        }
        self.program(program).uniforms.insert(location.number() as i32, numbers);
    }

    fn vertex_call(&mut self, call: &Call) -> bool {
        let array = self.vertex_arrays.entry(self.vertex_array).or_default();
        let bound = match call.int(0) {
            gl::ARRAY_BUFFER => Some(&mut self.array_buffer),
            gl::ELEMENT_ARRAY_BUFFER => Some(&mut array.elements),
            _ => None,
        };
        match (&*call.name, bound) {
            ("glBindVertexArray", _) => self.vertex_array = call.int(0),
            ("glBindBuffer", Some(bound)) => *bound = call.int(1),
            ("glBufferData" | "glBufferStorage", Some(&mut bound)) if bound != 0 => {
                _ = self.buffers.insert(bound, call.argument(2).bytes().cloned().unwrap_or_default())
            }
            ("glBufferSubData", Some(bound)) => {
                let (start, bytes) = (call.int(1) as usize, call.argument(3).bytes().cloned().unwrap_or_default());
                let data = Rc::make_mut(self.buffers.entry(*bound).or_default());
                data.resize(data.len().max(start + bytes.len()), 0);
                data[start..start + bytes.len()].copy_from_slice(&bytes);
            }
            ("glBufferData", Some(_)) => {}
            ("glDeleteBuffers", _) => {
                call.argument(1).items().iter().for_each(|name| _ = self.buffers.remove(&(name.number() as u32)))
            }
            (name @ ("glEnableVertexAttribArray" | "glDisableVertexAttribArray"), _) => {
                array.attributes.entry(call.int(0)).or_default().is_enabled = name.starts_with("glEnable")
            }
            ("glVertexAttribPointer", _) => {
                let attribute = array.attributes.entry(call.int(0)).or_default();
                let [size, stride, offset] = [1, 4, 5].map(|index| call.int(index) as usize);
                *attribute = Attribute {
                    buffer: self.array_buffer,
                    size,
                    gl_type: call.int(2),
                    stride,
                    offset,
                    ..attribute.clone()
                };
            }
            _ => return false,
        }
        true
    }

    fn draw_call(&mut self, call: &Call) -> bool {
        let array = self.vertex_arrays.entry(self.vertex_array).or_default();
        let data = |buffer: u32| self.buffers.get(&buffer).cloned().unwrap_or_default();
        let (first, count, indices) = match &*call.name {
            "glClear" => {
                self.cleared |= call.int(0);
                return true;
            }
            _ if self.draws.len() == MAX_DRAWS => return false,
            "glDrawArrays" => (call.int(1), call.int(2), None),
            "glDrawElements" => (
                0,
                call.int(1),
                Some(Indices { data: data(array.elements), gl_type: call.int(2), offset: call.int(3) as usize }),
            ),
            _ => return false,
        };
        let attributes = array
            .attributes
            .iter()
            .map(|(location, attribute)| (*location, Attribute { data: data(attribute.buffer), ..attribute.clone() }));
        self.draws.push(Draw {
            program: self.programs.get(&self.program_in_use).filter(|_| self.program_in_use != 0).cloned(),
            input: VertexInput {
                mode: call.int(0),
                mode_name: if call.int(0) <= gl::LINES {
                    ["GL_POINTS", "GL_LINES"][call.int(0) as usize].into()
                } else {
                    call.argument(0).text()
                },
                first: first as usize,
                count: count as usize,
                indices,
                attributes: attributes.collect(),
                has_vertex_array: self.vertex_array != 0,
            },
            textures: self.textures.on_each_unit(),
            state: self.state.clone(),
            cleared: std::mem::take(&mut self.cleared),
        });
        true
    }
}
