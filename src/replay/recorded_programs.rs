//! The shader programs that a recording links: their texts, and what the C++ asks them for.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gl::types::{GLenum, GLuint};

use super::dispatch::Dispatcher;
use super::slots::Slot;
use super::state::{DrawState, FrameState};
use crate::record::recording::call::{Argument, Call};

/// The calls that a link depends on begin so.
const BEFORE_A_LINK: [&str; 4] =
    ["glBindAttribLocation", "glBindFragDataLocation", "glProgramParameteri", "glTransformFeedbackVaryings"];

#[derive(Clone, Default)]
pub struct RecordedProgram {
    /// Each with its kind, such as `GL_VERTEX_SHADER`.
    pub shaders: Vec<(GLenum, Rc<str>)>,
    settings: Vec<Call>,
    /// The uniforms and blocks that the C++ looks up, and whether it got each. What it sends to one that it did not
    /// get goes to location -1, where the recording cannot tell one from another.
    pub uniforms: HashMap<String, bool>,
    /// The inputs that it looks up, and the location that it got for each.
    pub inputs: HashMap<String, i32>,
}

#[derive(Default)]
pub struct RecordedPrograms {
    /// One for all that are linked from the same texts.
    pub all: Vec<RecordedProgram>,
    /// By the number of each `glLinkProgram`, an index into `all`.
    links: HashMap<u64, usize>,
    /// Whether a number has stood for one shader or program, and later for another.
    pub reuses_names: bool,
    /// These go by the recording's numbers.
    names: HashSet<u32>,
    shaders: HashMap<u32, (GLenum, Rc<str>)>,
    attached: HashMap<u32, Vec<u32>>,
    settings: HashMap<u32, Vec<Call>>,
    linked: HashMap<u32, usize>,
}

/// What a `glShaderSource` call gives, as one text.
pub fn source_text(call: &Call) -> String {
    call.arguments.get(2).iter().flat_map(|texts| texts.items()).map(Argument::text).collect()
}

impl RecordedProgram {
    /// Readies another program to be linked as this one was.
    pub fn prepare(&self, program: GLuint) {
        for mut call in self.settings.iter().cloned() {
            call.arguments[0] = Argument::Number(program.into());
            Dispatcher::default().make(&call);
        }
    }
}

impl RecordedPrograms {
    /// An index into `all`. `None` for a draw with no program, or with a pipeline of several.
    pub fn used_by(&self, draw: &DrawState, frame: &FrameState) -> Option<usize> {
        let link = frame.history.all().up_to(draw.call).last_attempt(Slot::Link(draw.program()))?;
        let index = *self.links.get(&link.call.number)?;
        (self.all[index].shaders.len() >= draw.shaders.sources.len()).then_some(index)
    }

    pub fn note(&mut self, call: &Call) {
        let (program, shader, result) = (call.first("program"), call.first("shader"), call.result.int());
        match call.name() {
            "glCreateShader" | "glCreateProgram" => {
                self.reuses_names |= !self.names.insert(result);
                self.shaders.insert(result, (call.first("type"), "".into()));
                self.attached.remove(&result);
                self.settings.remove(&result);
            }
            "glShaderSource" => self.shaders.entry(shader).or_default().1 = source_text(call).into(),
            "glAttachShader" => self.attached.entry(program).or_default().push(shader),
            "glDetachShader" => self.attached.entry(program).or_default().retain(|&it| it != shader),
            "glLinkProgram" => self.note_link(call.number, program),
            name if BEFORE_A_LINK.iter().any(|start| name.starts_with(start))
                && call.position_of("program") == Some(0) =>
            {
                self.settings.entry(program).or_default().push(call.clone());
            }
            name if name == "glGetAttribLocation" || call.finds_a_uniform() => {
                let Some((&index, asked)) = self.linked.get(&program).zip(call.arguments.last()) else { return };
                if call.finds_a_uniform() {
                    self.all[index].uniforms.insert(asked.text().into(), result != u32::MAX);
                } else {
                    self.all[index].inputs.insert(asked.text().into(), result as i32);
                }
            }
            _ => {}
        }
    }

    fn note_link(&mut self, call: u64, program: u32) {
        let attached = self.attached.get(&program).into_iter().flatten();
        let shaders: Vec<(GLenum, Rc<str>)> = attached.filter_map(|shader| self.shaders.get(shader).cloned()).collect();
        let index = self.all.iter().position(|known| known.shaders == shaders).unwrap_or(self.all.len());
        if index == self.all.len() {
            let settings = self.settings.get(&program).cloned().unwrap_or_default();
            self.all.push(RecordedProgram { shaders, settings, ..RecordedProgram::default() });
        }
        self.links.insert(call, index);
        self.linked.insert(program, index);
    }
}
