//! Stand-ins for texture 0. A program may load an image into it, and Mesa has one for all contexts that share objects.
#![allow(unsafe_code)]

use gl::types::GLenum;

use super::bindings::{TEXTURE_TARGETS, bound, bound_texture, on_unit};
use super::driver::Driver;
use super::state::texels::whole_target;
use crate::book::gl_objects::Texture;
use crate::record::recording::call::{Argument, Call};

const UPLOADS: [&str; 3] = ["glTexImage", "glCompressedTexImage", "glCopyTexImage"];

#[derive(Default)]
pub struct DefaultTextures {
    /// By target. One is made when it first gets an image, so that a texture which is missing still shows as 0.
    stand_ins: Vec<(GLenum, Texture)>,
    /// The calls that set its parameters before then.
    parameters: Vec<Call>,
}

impl DefaultTextures {
    /// For each call, before it is made. `call` has our driver's names.
    pub fn prepare(&mut self, call: &mut Call, driver: &Driver) {
        if !call.name().contains("Tex") {
            return;
        }
        let target = whole_target(call.first("target"));
        let is_for_it = || TEXTURE_TARGETS.iter().any(|known| known.0 == target) && bound_texture(target) == 0;
        if call.name() == "glBindTexture" && call.first("texture") == 0 {
            let stand_in = self.stand_ins.iter().find(|it| it.0 == target).map_or(0, |it| it.1.id());
            call.arguments[1] = Argument::Number(stand_in.into());
        } else if call.name().starts_with("glTexParameter") && is_for_it() {
            self.parameters.retain(|it| (it.first("target"), it.first("pname")) != (target, call.first("pname")));
            self.parameters.push(call.clone());
        } else if UPLOADS.iter().any(|start| call.name().starts_with(start)) && is_for_it() {
            self.add(target, driver);
        }
    }

    fn add(&mut self, target: GLenum, driver: &Driver) {
        let texture = Texture::generate();
        for unit in 0..bound(gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS) {
            on_unit(unit, || {
                if bound_texture(target) == 0 {
                    unsafe { gl::BindTexture(target, texture.id()) };
                }
            });
        }
        for call in self.parameters.iter().filter(|call| call.first("target") == target) {
            driver.make(call);
        }
        self.stand_ins.insert(0, (target, texture));
    }
}
