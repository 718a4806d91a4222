//! A draw together with the calls that led to it, which is what every kind of finding looks at.

use std::rc::Rc;

use gl::types::GLuint;

use super::finding::{Aspect, Finding, ShaderLine};
use super::surface;
use crate::assets::shader::ShaderStage;
use crate::assets::shader::glsl::{Global, Shader};
use crate::replay::history::{Calls, History, Played};
use crate::replay::slots::Slot;
use crate::replay::state::DrawState;
use crate::replay::state::uniforms::{Place, Uniform};
use crate::replay::state::vertices::Array;

#[derive(Clone)]
pub struct PlayedDraw<'a> {
    pub state: &'a DrawState,
    /// Up to the draw, and with it.
    pub calls: Calls<'a>,
    pub frame: u32,
    /// "torus", "skybox" or "draw".
    pub name: &'static str,
}

pub fn is_backdrop(draw: &DrawState) -> bool {
    let is_small = draw.vertices.call.count() <= 36 && draw.vertices.arrays.len() <= 1;
    is_small && draw.samplers.iter().any(|sampler| sampler.target == gl::TEXTURE_CUBE_MAP)
}

pub fn name_of(draw: &DrawState) -> &'static str {
    if is_backdrop(draw) {
        "skybox"
    } else if surface::torus_arguments(&surface::positions(&draw.vertices)).is_some() {
        "torus"
    } else {
        "draw"
    }
}

impl<'a> PlayedDraw<'a> {
    pub fn new(state: &'a DrawState, history: &'a History, frame: u32, name: &'static str) -> Self {
        Self { state, calls: history.all().up_to(state.call), frame, name }
    }

    pub fn call(&self) -> &'a Rc<Played> {
        self.calls.iter().next_back().expect("a draw is in its own history")
    }

    /// It blames the draw, until it is given a better site.
    pub fn error(&self, id: &'static str, message: impl Into<String>) -> Finding {
        let finding = Finding::error(id, self.frame, message).at(Some(self.call()), "in this draw");
        let line = self.call().own_line().filter(|_| self.name == "draw");
        let name = line.map_or(self.name.into(), |it| {
            format!("the draw at {}:{}", it.file.rsplit(['/', '\\']).next().unwrap_or_default(), it.line)
        });
        Finding { draws: vec![name], draw_place: self.call().place, ..finding }
    }

    /// The calls since the draw before.
    pub fn preparation(&self) -> Calls<'a> {
        self.calls.since_previous_draw()
    }

    pub fn spoiling_all_vertices(&self, finding: Finding) -> Finding {
        let arrays = self.state.vertices.arrays.iter();
        arrays.fold(finding.spoils(Aspect::Primitives), |finding, array| {
            finding.spoils(Aspect::Attribute(array.location))
        })
    }

    pub fn slot_of(&self, uniform: &Uniform) -> Option<Slot> {
        let Place::Location(location) = uniform.place else { return None };
        Some(Slot::Uniform(uniform.program, location))
    }

    /// Whether the C++ has asked this draw's program where a uniform is. An array's later elements follow its first.
    pub fn has_asked_for(&self, name: &str) -> bool {
        self.calls.iter().any(|it| {
            it.call.finds_a_uniform()
                && it.program == self.state.program()
                && it.call.get("name").text().split('[').next() == name.split('[').next()
        })
    }

    /// The last call that set a uniform, or tried to.
    pub fn sender(&self, uniform: &Uniform) -> Option<&'a Rc<Played>> {
        match uniform.place {
            Place::Location(_) => self.calls.last_attempt(self.slot_of(uniform)?),
            Place::Block { source: (buffer, _), offset, .. } => {
                let reaches_it = |played: &&Rc<Played>| {
                    let (start, size) = (played.call.first("offset") as usize, played.call.first("size") as usize);
                    !played.name().contains("Sub") || (start..start + size).contains(&offset)
                };
                self.calls.attempts(Slot::BufferData(buffer)).rfind(reaches_it).or(self.filler(buffer))
            }
        }
    }

    /// The call that gave an attribute its format, and usually its buffer.
    pub fn pointer(&self, array: &Array) -> Option<&'a Rc<Played>> {
        self.calls.writer(Slot::AttributeFormat(self.state.vertices.vertex_array, array.location))
    }

    /// The call that chose an attribute's buffer, if it did so for that attribute alone.
    pub fn own_binding(&self, array: &Array) -> Option<&'a Rc<Played>> {
        let source = self.calls.writer(Slot::AttributeBuffer(self.state.vertices.vertex_array, array.binding))?;
        if !source.name().ends_with("Pointer") {
            return Some(source);
        }
        let binding = self.calls.before(source).writer(Slot::BufferBinding(gl::ARRAY_BUFFER))?;
        let mut between = self.calls.before(source).after(binding).iter();
        (!between.any(|it| it.name().ends_with("Pointer") || it.name() == "glBufferData")).then_some(binding)
    }

    /// Blames an attribute's choice of buffer.
    pub fn at_buffer_choice(&self, finding: Finding, array: &Array) -> Finding {
        let (pointer, buffer) = (self.pointer(array), self.calls.name_of("buffer", array.buffer));
        let preparation = self.preparation();
        let is_another_object =
            preparation.iter().any(|it| it.name() == "glUseProgram" || it.name().ends_with("Pointer"))
                || preparation.writer(Slot::BufferBinding(gl::ARRAY_BUFFER)).is_some();
        let is_stale = is_another_object && pointer.is_some_and(|it| !preparation.contains(it));
        let set_up = self.calls.first_binding("buffer", array.buffer);
        match self.own_binding(array) {
            _ if set_up.is_some() && self.filler(array.buffer).is_none() => finding
                .at(set_up, format!("{buffer} is first bound here"))
                .related(pointer, format!("attribute {} reads it", array.location)),
            _ if is_stale && !self.sets_up_once(array) => finding
                .at(Some(self.call()), format!("attribute {} was not set up again for this draw", array.location))
                .related(pointer, format!("it was last set up here, with {buffer}")),
            Some(binding) => finding
                .at(Some(binding), format!("this chose {buffer}"))
                .related(pointer, format!("attribute {} took it here", array.location)),
            None => {
                let finding =
                    finding.at(pointer, format!("{buffer} was still bound, so attribute {} took that", array.location));
                let just_before = pointer.and_then(|pointer| self.calls.before(pointer).iter().next_back());
                let vertices = &self.state.vertices;
                let of_indices =
                    vertices.call.index_type.and(self.calls.writer(Slot::ElementBuffer(vertices.vertex_array)));
                let misdirected = just_before.filter(|it| {
                    it.name() == "glBindBuffer"
                        && it.call.first("target") != gl::ARRAY_BUFFER
                        && of_indices.is_none_or(|own| !Rc::ptr_eq(own, it))
                });
                let label = format!("attributes read `GL_ARRAY_BUFFER`, and {buffer} was still bound there");
                finding.at(misdirected, label)
            }
        }
    }

    /// Whether no other draw has read this vertex array since the attribute was set up.
    fn sets_up_once(&self, array: &Array) -> bool {
        self.pointer(array).is_some_and(|pointer| self.calls.after(pointer).writer(Slot::VertexArrayBinding).is_some())
    }

    pub fn filler(&self, buffer: GLuint) -> Option<&'a Rc<Played>> {
        self.calls.writer(Slot::BufferData(buffer))
    }

    /// What a buffer holds, if one call gave it all.
    pub fn contents(&self, buffer: GLuint) -> Option<&'a [u8]> {
        let filler = self.filler(buffer).filter(|it| !it.name().contains("Sub"))?;
        Some(filler.call.get("data").bytes()).filter(|bytes| !bytes.is_empty())
    }

    /// Every buffer that has been filled.
    pub fn filled_buffers(&self) -> Vec<GLuint> {
        let slots = self.calls.iter().filter(|played| !played.is_refused()).flat_map(|played| &played.slots);
        let mut buffers: Vec<GLuint> =
            slots.filter_map(|slot| if let Slot::BufferData(it) = slot { Some(*it) } else { None }).collect();
        buffers.sort_unstable();
        buffers.dedup();
        buffers
    }

    /// Blames the call that made a setting. If that was right for the draw before, what is missing is a call for
    /// this draw.
    pub fn at_setting(&self, finding: Finding, setter: Option<&Rc<Played>>, was_right_before: bool) -> Finding {
        match setter {
            Some(setter) if was_right_before && !self.preparation().contains(setter) => {
                finding.related(Some(setter), "it was last set here, for an earlier draw")
            }
            Some(setter) if setter.is_refused() => finding.at(Some(setter), "this call failed, and did nothing"),
            setter => finding.at(setter, "it was set here"),
        }
    }

    pub fn parsed(&self, stage: ShaderStage) -> Option<&'a Shader> {
        self.state.shaders.parsed(stage)
    }

    /// The declaration of a variable, in the first stage that has one. `name` may go on to a member or an element.
    pub fn declaration(&self, name: &str) -> Option<(ShaderStage, Global)> {
        let name = name.split(['.', '[']).next()?;
        ShaderStage::ALL.into_iter().find_map(|stage| Some((stage, self.parsed(stage)?.global(name)?.clone())))
    }

    pub fn shader_line(&self, stage: ShaderStage, line: usize, word: Option<&str>) -> ShaderLine {
        let shaders = &self.state.shaders;
        let index = shaders.sources.iter().position(|source| source.0 == stage);
        let sent_by = index.and_then(|it| self.calls.writer(Slot::ShaderSource(*shaders.names.get(it)?))).cloned();
        let text = shaders.source(stage).unwrap_or_default().into();
        ShaderLine { stage: Some(stage), text, line, word: word.map(str::to_owned), sent_by }
    }

    /// Adds the line that declares a variable.
    pub fn with_declaration(&self, finding: Finding, name: &str) -> Finding {
        let Some((stage, global)) = self.declaration(name) else { return finding };
        finding.related_line(self.shader_line(stage, global.line, Some(&global.name)), "declared here")
    }
}
