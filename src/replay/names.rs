//! From a recording's numbers for objects, uniforms and mapped memory, to those that our driver gave.

use std::collections::HashMap;

use gl::types::GLuint;

use super::bindings::{bound, bound_buffer};
use super::driver::program_of_pipeline;
use super::functions::{self, Returned};
use crate::record::recording::call::{Argument, Call};

/// Added to a name that the program never got from GL, so that it is none of ours or of another program's.
const MADE_UP: u32 = 1 << 24;

#[derive(Default)]
pub struct Names {
    /// By the kind of object and the recording's number for it.
    pub objects: HashMap<(&'static str, u32), GLuint>,
    /// These two go by program.
    locations: HashMap<(GLuint, i32), i32>,
    blocks: HashMap<(GLuint, u32), u32>,
    mappings: Vec<Mapping>,
}

/// A buffer that the program has mapped. Its writes are made with `glBufferSubData`, which checks their bounds.
struct Mapping {
    address: f64,
    buffer: GLuint,
    offset: f64,
}

/// What kind of object a parameter stands for.
fn kind_of(call: &Call, parameter: &str) -> Option<&'static str> {
    let name = call.name();
    Some(match parameter.trim_end_matches('s') {
        // There these two are constants.
        "buffer" if call.is_clear() => return None,
        "texture" if name.contains("ActiveTexture") => return None,
        "buffer" | "readBuffer" | "writeBuffer" => "buffer",
        "framebuffer" | "readFramebuffer" | "drawFramebuffer" => "framebuffer",
        "array" if name.contains("ClientState") => return None,
        "array" | "vaobj" => "array",
        "program" | "shader" => "program",
        "renderbuffer" => "renderbuffer",
        "sampler" => "sampler",
        "texture" | "origtexture" => "texture",
        "srcName" if call.first("srcTarget") == gl::RENDERBUFFER => "renderbuffer",
        "dstName" if call.first("dstTarget") == gl::RENDERBUFFER => "renderbuffer",
        "srcName" | "dstName" => "texture",
        "pipeline" => "pipeline",
        "id" | "xfb" if name.contains("TransformFeedback") => "transform feedback",
        "id" => "query",
        _ => return None,
    })
}

impl Names {
    pub fn ours(&self, kind: &'static str, recorded: u32) -> GLuint {
        self.objects.get(&(kind, recorded)).copied().unwrap_or(if recorded == 0 { 0 } else { recorded | MADE_UP })
    }

    /// The call with our driver's names and locations, and the program that it is for.
    pub fn translate(&self, recorded: &Call) -> (Call, GLuint) {
        let mut call = recorded.clone();
        let program = match recorded.get("program") {
            Argument::Null if !recorded.sets_a_uniform() => 0,
            Argument::Null => Some(bound(gl::CURRENT_PROGRAM))
                .filter(|&it| it != 0)
                .unwrap_or_else(|| program_of_pipeline(gl::ACTIVE_PROGRAM)),
            named => self.ours("program", named.int()),
        };
        for (parameter, argument) in recorded.signature.parameters.iter().zip(&mut call.arguments) {
            let name_of = |kind, name: &Argument| Argument::Number(self.ours(kind, name.int()).into());
            let number = argument.int();
            *argument = match (kind_of(recorded, parameter), &**parameter, &*argument) {
                (Some(kind), _, Argument::Number(_)) => name_of(kind, argument),
                (Some(kind), _, Argument::List(names)) => {
                    Argument::List(names.iter().map(|it| name_of(kind, it)).collect())
                }
                (_, "location", _) => Argument::Number(
                    self.locations.get(&(program, number as i32)).map_or(number as i32, |&it| it).into(),
                ),
                (_, "uniformBlockIndex", _) => {
                    Argument::Number(self.blocks.get(&(program, number)).map_or(number, |&it| it).into())
                }
                (_, "flags", _) => Argument::Number((number | gl::DYNAMIC_STORAGE_BIT).into()),
                _ => continue,
            };
        }
        (call, program)
    }

    /// Takes in what our driver answered to a call for `program`.
    pub fn learn(&mut self, recorded: &Call, program: GLuint, Returned { result, new_names }: Returned) {
        let answer = recorded.result.int();
        if ["glCreateProgram", "glCreateShader", "glCreateShaderProgramv"].contains(&recorded.name()) {
            self.objects.insert(("program", answer), result as GLuint);
        } else if recorded.finds_a_uniform() && answer != u32::MAX {
            if recorded.name().contains("Location") {
                self.locations.insert((program, answer as i32), result as i32);
            } else {
                self.blocks.insert((program, answer), result as u32);
            }
        } else if let Some((parameter, names)) = recorded.signature.parameters.last().zip(recorded.arguments.last())
            && let Some(kind) = kind_of(recorded, parameter)
        {
            self.objects.extend(names.items().iter().map(|name| (kind, name.int())).zip(new_names));
        }
    }

    /// For a call such as `glGenBuffers`: whether all that it makes is there already.
    pub fn has_made(&self, recorded: &Call) -> bool {
        let Some((parameter, names)) = recorded.signature.parameters.last().zip(recorded.arguments.last()) else {
            return false;
        };
        let has_all = |kind| names.items().iter().all(|name| self.objects.contains_key(&(kind, name.int())));
        kind_of(recorded, parameter).is_some_and(has_all)
    }

    /// With their shaders.
    pub fn delete_programs(&self) {
        for (_, &name) in self.objects.iter().filter(|((kind, _), _)| *kind == "program") {
            for function in ["glDeleteProgram", "glDeleteShader"] {
                functions::set(function, &[Argument::Number(name.into())]);
            }
        }
    }

    /// A name that was deleted may next be given to another program's object.
    pub fn forget_deleted(&mut self, recorded: &Call) {
        for (parameter, names) in recorded.signature.parameters.iter().zip(&recorded.arguments) {
            // A program that is in use outlives its deletion.
            if let Some(kind) = kind_of(recorded, parameter).filter(|&kind| kind != "program") {
                names
                    .items()
                    .iter()
                    .filter(|name| name.int() != 0)
                    .for_each(|name| _ = self.objects.remove(&(kind, name.int())));
            }
        }
    }

    pub fn note_mapping(&mut self, call: &Call) {
        let buffer = call.position_of("target").map_or(call.first("buffer"), |_| bound_buffer(call.first("target")));
        let address = call.result.number();
        self.mappings.retain(|mapping| mapping.buffer != buffer && mapping.address != address);
        self.mappings.push(Mapping { address, buffer, offset: call.get("offset").number() });
    }

    /// The buffer that an address is in, and the offset there.
    pub fn mapped_at(&self, address: f64) -> Option<(GLuint, isize)> {
        let below = self.mappings.iter().filter(|mapping| mapping.address <= address);
        let mapping = below.max_by(|a, b| a.address.total_cmp(&b.address))?;
        Some((mapping.buffer, (mapping.offset + address - mapping.address) as isize))
    }

    /// Those that other contexts share, and that would outlive this one.
    pub fn delete_shared_objects(&self) {
        for (&(kind, _), &name) in &self.objects {
            let name = Argument::Number(name.into());
            let function = match kind {
                "buffer" => "glDeleteBuffers",
                "texture" => "glDeleteTextures",
                "renderbuffer" => "glDeleteRenderbuffers",
                "sampler" => "glDeleteSamplers",
                _ => continue,
            };
            functions::set(function, &[Argument::Number(1.0), name]);
        }
    }
}
