//! Finds the program's own call behind a fault.

use gl::types::GLenum;

use crate::capture::frame::player::Played;
use crate::capture::frame::state::Switch;
use crate::capture::frame::uniforms::{Place, Uniform};
use crate::capture::frame::{Draw, Failure};
use crate::capture::recording::call::{Argument, Call};
use crate::diagnose::cause::{ArrayFlaw, DepthFlaw, Fault, MatrixFlaw, TextureFlaw};
use crate::settings::closest;

/// The calls up to and with one draw.
pub struct Before<'a> {
    calls: &'a [Played],
    draw: &'a Draw,
}

impl<'a> Before<'a> {
    pub fn new(history: &'a [Played], draw: &'a Draw) -> Self {
        Self { calls: &history[..history.partition_point(|played| played.call.number <= draw.call)], draw }
    }

    fn last(&self, is_it: impl Fn(&Call) -> bool) -> Option<&'a Played> {
        self.calls.iter().rev().find(|played| !played.call.is_fake && is_it(&played.call))
    }

    fn named(&self, name: &str) -> Option<&'a Played> {
        self.last(|call| call.name() == name)
    }

    fn switching(&self, switch: GLenum) -> Option<&'a Played> {
        self.last(|call| matches!(call.name(), "glEnable" | "glDisable") && call.get("cap").int() == switch)
    }

    fn uniform(&self, name: &str) -> Option<&'a Uniform> {
        self.draw.uniforms.iter().find(|uniform| uniform.name == name)
    }

    /// The last call that tried to set it.
    fn setting(&self, name: &str) -> Option<&'a Played> {
        let Place::Location(location) = self.uniform(name)?.place else { return None };
        self.calls.iter().rev().find(|played| played.uniform == Some((self.draw.program, location)))
    }

    /// A uniform that is zero may never have been set at all.
    pub fn refine(&self, fault: Fault) -> Fault {
        let name = match &fault {
            Fault::Matrix { names, .. } => &names[0],
            Fault::Uniform { name, .. } => name,
            _ => return fault,
        };
        let Some(uniform) = self.uniform(name).filter(|it| it.numbers.iter().all(|&number| number == 0.0)) else {
            return fault;
        };
        if self.setting(name).is_some_and(|played| played.error.is_none()) {
            return fault;
        }
        Fault::Unset { names: vec![name.clone()], is_in_block: matches!(uniform.place, Place::Block { .. }) }
    }

    /// The call's text, and the driver's words if it refused the call.
    pub fn call_behind(&self, fault: &Fault) -> Option<(String, Option<String>)> {
        let Played { call, error, .. } = self.find(fault)?;
        let result =
            if call.name() == "glGetUniformLocation" { format!(" returned {}", call.result) } else { String::new() };
        Some((format!("{call}{result}"), error.clone()))
    }

    fn find(&self, fault: &Fault) -> Option<&'a Played> {
        match fault {
            Fault::Refused
            | Fault::Extra { .. }
            | Fault::Mode { .. }
            | Fault::Count { .. }
            | Fault::IndexType { .. }
            | Fault::TooFewIndices { .. } => self.calls.last(),
            Fault::Unbuilt(Failure::NoProgram) => self.named("glUseProgram"),
            Fault::Unset { names, is_in_block: false } => self.setting(&names[0]).or_else(|| {
                let is_misspelt =
                    |text: &str| closest(text, self.draw.uniforms.iter().map(|it| it.name.as_str())) == Some(&names[0]);
                self.last(|call| {
                    call.result.number() == -1.0
                        && matches!(call.get("name"), Argument::Text(text) if is_misspelt(text))
                })
            }),
            Fault::Matrix { names, flaw: MatrixFlaw::Transposed, .. } => {
                self.setting(&names[0]).filter(|it| it.call.get("transpose").int() != 0)
            }
            Fault::Uniform { name, .. } => self.setting(name),
            Fault::Array { flaw: ArrayFlaw::Disabled, .. } => None,
            Fault::Array { array, flaw: ArrayFlaw::Stride { .. } } => self
                .last(|call| call.get("stride").int() as usize == array.stride && call.position_of("stride").is_some()),
            Fault::Array { array, .. } | Fault::Values { array, .. } => self.last(|call| {
                let index = call.position_of("index").or(call.position_of("attribindex"));
                call.position_of("size").is_some()
                    && call.name().contains("Attrib")
                    && index.is_some_and(|at| call.arguments[at].int() == array.location)
            }),
            Fault::Texture { is_cube, flaw } => self.texture_call(*is_cube, flaw),
            Fault::Switch { switch, .. } => match switch {
                Switch::Viewport => self.named("glViewport"),
                Switch::Scissor => self.named("glScissor"),
                Switch::FrontFace => self.named("glFrontFace"),
                Switch::Culling => self.named("glCullFace").or(self.switching(gl::CULL_FACE)),
                Switch::PolygonMode => self.named("glPolygonMode"),
                Switch::Blend => self.last(|call| call.name().starts_with("glBlendFunc")),
                Switch::LogicOp => self.named("glLogicOp"),
                Switch::ColourMask => self.named("glColorMask"),
                Switch::Seamless => self.switching(gl::TEXTURE_CUBE_MAP_SEAMLESS),
                Switch::Srgb => self.switching(gl::FRAMEBUFFER_SRGB),
                Switch::Discard => self.switching(gl::RASTERIZER_DISCARD),
            },
            Fault::Depth(DepthFlaw::FarPlane | DepthFlaw::Function { .. }) => self.named("glDepthFunc"),
            Fault::Depth(DepthFlaw::Untested) => self.switching(gl::DEPTH_TEST),
            Fault::Depth(DepthFlaw::ClearValue) => self.last(|call| call.name().starts_with("glClearDepth")),
            Fault::Depth(DepthFlaw::Range) => self.last(|call| call.name().starts_with("glDepthRange")),
            _ => None,
        }
    }

    fn texture_call(&self, is_cube: bool, flaw: &TextureFlaw) -> Option<&'a Played> {
        // Direct state access names no target.
        let is_for_it = |call: &Call| {
            call.position_of("target").is_none() || (call.get("target").int() != gl::TEXTURE_2D) == is_cube
        };
        let is_upload = |call: &Call| call.position_of("pixels").is_some() && call.get("level").int() == 0;
        let refused =
            |is_it: &dyn Fn(&Call) -> bool| self.calls.iter().rev().find(|it| it.error.is_some() && is_it(&it.call));
        let uploading = |face: usize| {
            self.last(|call| {
                is_upload(call) && call.get("target").int() == gl::TEXTURE_CUBE_MAP_POSITIVE_X + face as GLenum
            })
        };
        match flaw {
            TextureFlaw::Unbound { bound_to: Some(unit), .. } => self.last(|call| {
                (call.name() == "glActiveTexture" && call.get("texture").int() == gl::TEXTURE0 + unit)
                    || (call.name() == "glBindTextureUnit" && call.get("unit").int() == *unit)
            }),
            TextureFlaw::Unbound { .. } => {
                refused(&|call| call.name().starts_with("glBindTexture") || call.name() == "glActiveTexture").or_else(
                    || {
                        self.last(|call| {
                            call.name() == "glBindTexture" && is_for_it(call) && call.get("texture").int() == 0
                        })
                    },
                )
            }
            TextureFlaw::Empty | TextureFlaw::MissingFaces(_) => {
                refused(&|call| is_upload(call) || call.name().contains("Storage2D"))
            }
            TextureFlaw::UnequalFaces { face, .. } => uploading(*face),
            TextureFlaw::NoMipmaps { .. } => {
                // One that was given the wrong target may fail, or may make another texture's.
                let makes_mipmaps = |call: &Call| call.name().starts_with("glGenerate");
                refused(&makes_mipmaps).or_else(|| self.last(makes_mipmaps).filter(|_| self.draw.textures.len() == 1))
            }
            TextureFlaw::FourChannelsAsThree | TextureFlaw::Alignment { .. } => {
                self.last(|call| is_upload(call) && is_for_it(call))
            }
            TextureFlaw::Srgb { .. } => self.last(|call| {
                call.position_of("internalformat").is_some() && call.name().starts_with("glTex") && is_for_it(call)
            }),
            TextureFlaw::Parameter { name, .. } => {
                self.last(|call| call.get("pname").int() == *name && is_for_it(call))
            }
            _ => None,
        }
    }
}
