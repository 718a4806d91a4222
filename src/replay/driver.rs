//! One context as the replayer uses it: it makes calls there, and reads the state that a draw would use.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use gl::types::{GLenum, GLuint};

use super::bindings::{bound, bound_range, read_buffer};
use super::canvas::Canvases;
use super::dispatch::{Dispatcher, Outcome};
use super::functions::{self, Returned};
use super::slots::Slot;
use super::state::programs::Shaders;
use super::state::switches::Switches;
use super::state::target::Target;
use super::state::uniforms::{Shape, Uniform};
use super::state::vertices::Vertices;
use super::state::{DrawState, StorageBuffer, samplers};
use super::window::Window;
use crate::record::recording::call::Call;
use crate::system::context::Offscreen;
use crate::system::gl_query::answer;

/// It must be dropped while its context is current.
pub struct Driver {
    pub(super) window: Cell<Window>,
    pub(super) canvases: Canvases,
    dispatcher: Dispatcher,
    /// The program that was last asked for, if GL refused it because it did not link.
    refused_program: Cell<Option<GLuint>>,
    /// These two hold what has been read, until a call changes it.
    shaders: RefCell<HashMap<Vec<GLuint>, Rc<Shaders>>>,
    buffers: RefCell<HashMap<GLuint, Rc<[u8]>>>,
}

impl Driver {
    /// The context must be drawing to its own surface, whose depth buffer has this format.
    pub fn new(context: &mut Offscreen, depth_format: GLenum) -> Self {
        context.make_current();
        functions::load_with(|name| context.function(name));
        let (canvases, dispatcher, refused_program, shaders, buffers) = Default::default();
        Self { window: Window::current(depth_format).into(), canvases, dispatcher, refused_program, shaders, buffers }
    }

    pub fn set_size(&self, size: (u32, u32)) {
        self.window.set(Window { size, ..self.window.get() });
    }

    /// `call` has our driver's names.
    pub(super) fn make(&self, call: &Call) -> Outcome {
        let window = self.window.get();
        if call.is_clear() && window.clears_colour_for(call) {
            return Outcome::Made(Returned::default());
        }
        let _hidden = call.is_draw().then(|| window.hide_missing_buffers());
        let outcome = self.dispatcher.make(call);
        match call.name() {
            "glUseProgram" => {
                let wanted = call.first("program");
                self.refused_program.set(Some(wanted).filter(|&wanted| wanted != bound(gl::CURRENT_PROGRAM)));
            }
            "glLinkProgram" | "glDeleteProgram" => self.shaders.borrow_mut().clear(),
            // Shaders may have written to any buffer.
            "glMemoryBarrier" | "glEndTransformFeedback" | "glDeleteBuffers" => self.forget_buffers(),
            _ => {}
        }
        outcome
    }

    /// For when a slot is written.
    pub(super) fn forget(&self, slot: Slot) {
        if let Slot::BufferData(buffer) = slot {
            self.buffers.borrow_mut().remove(&buffer);
        }
    }

    pub(super) fn forget_buffers(&self) {
        self.buffers.borrow_mut().clear();
    }

    pub(super) fn contents(&self, buffer: GLuint) -> Rc<[u8]> {
        self.buffers.borrow_mut().entry(buffer).or_insert_with(|| read_buffer(buffer).into()).clone()
    }

    pub(super) fn target(&self) -> Target {
        Target::read(&self.window.get())
    }

    pub(super) fn shaders(&self) -> Rc<Shaders> {
        let program = self.refused_program.get().unwrap_or_else(|| bound(gl::CURRENT_PROGRAM));
        let stages = [
            gl::VERTEX_SHADER,
            gl::TESS_CONTROL_SHADER,
            gl::TESS_EVALUATION_SHADER,
            gl::GEOMETRY_SHADER,
            gl::FRAGMENT_SHADER,
        ];
        let mut programs = if program == 0 { stages.map(program_of_pipeline).to_vec() } else { Vec::new() };
        programs.retain(|&program| program != 0);
        programs.dedup();
        programs.extend(programs.is_empty().then_some(program));
        self.shaders
            .borrow_mut()
            .entry(programs)
            .or_insert_with_key(|programs| Rc::new(Shaders::read(programs)))
            .clone()
    }

    /// The present values of a program's uniforms, samplers included.
    pub(super) fn uniforms(&self, shaders: &Shaders) -> Vec<Uniform> {
        shaders.uniforms.iter().map(|uniform| uniform.read(|buffer| self.contents(buffer))).collect()
    }

    /// What `call` would draw with, if it were made now.
    pub(super) fn read_draw(&self, call: &Call) -> DrawState {
        let shaders = self.shaders();
        let mut uniforms = self.uniforms(&shaders);
        let samplers = samplers::read(&uniforms);
        uniforms.retain(|uniform| Shape::of(uniform.gl_type).is_some());
        let storage_buffer = |&binding: &GLuint| {
            let (buffer, start, _) = bound_range(gl::SHADER_STORAGE_BUFFER, binding);
            let all = self.contents(buffer);
            StorageBuffer {
                binding,
                buffer,
                bytes: if start == 0 { all } else { all.get(start..).unwrap_or_default().into() },
            }
        };
        DrawState {
            call: call.number,
            uniforms,
            samplers,
            storage: shaders.storage_bindings.iter().map(storage_buffer).collect(),
            vertices: Rc::new(Vertices::read(call, &shaders.inputs, |buffer| self.contents(buffer))),
            switches: Switches::read(),
            target: self.target(),
            shaders,
            ..DrawState::default()
        }
    }
}

/// The program at one stage of the pipeline that is bound, or 0.
pub(super) fn program_of_pipeline(stage: GLenum) -> GLuint {
    match bound(gl::PROGRAM_PIPELINE_BINDING) {
        0 => 0,
        pipeline => answer(|out| unsafe { gl::GetProgramPipelineiv(pipeline, stage, out) }) as GLuint,
    }
}
