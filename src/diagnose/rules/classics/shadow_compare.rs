//! `shadow-compare`: a depth texture's compare mode does not suit the sampler that reads it.

use super::Frame;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::constant;
use crate::replay::slots::Slot;
use crate::replay::state::samplers::Sampler;

pub fn check(_: &Frame, draws: &[&PlayedDraw]) -> Option<Finding> {
    draws.iter().find_map(|draw| draw.state.samplers.iter().find_map(|sampler| mismatch(draw, sampler)))
}

fn mismatch(draw: &PlayedDraw, sampler: &Sampler) -> Option<Finding> {
    let Sampler { name, texture, .. } = sampler;
    let compares = sampler.parameter(gl::TEXTURE_COMPARE_MODE) != gl::NONE;
    let setter = || {
        draw.calls.last_attempt(match sampler.object {
            0 => Slot::TextureParameter(*texture, gl::TEXTURE_COMPARE_MODE),
            object => Slot::SamplerParameter(object, gl::TEXTURE_COMPARE_MODE),
        })
    };
    let error = |problem: &str| {
        let finding = draw.error("shadow-compare", format!("`{name}` is {problem}"));
        finding.at(draw.calls.writer(Slot::TextureImage(*texture)), "the texture is made here")
    };
    let finding = match (sampler.is_for_shadows(), sampler.reads_depth(), compares) {
        _ if !sampler.is_complete() => return None,
        (true, false, _) => error("a shadow sampler, and its texture holds no depth")
            .fix(format!("bind the depth texture to unit {}", sampler.unit)),
        (true, true, false) => error("a shadow sampler, and its texture has no compare mode")
            .at(setter(), "this does not turn it on")
            .fix(match sampler.object {
                0 => format!(
                    "call `glTexParameteri({}, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE)`",
                    constant(sampler.target)
                ),
                _ => "set `GL_TEXTURE_COMPARE_MODE` to `GL_COMPARE_REF_TO_TEXTURE` in its sampler object".into(),
            }),
        (false, true, true) => error("no shadow sampler, and its texture has a compare mode")
            .at(setter(), "it is turned on here")
            .fix("set `GL_TEXTURE_COMPARE_MODE` to `GL_NONE` for this draw, or declare a shadow sampler"),
        _ => return None,
    };
    let finding = draw.with_declaration(finding, name).note("so what a lookup gives is undefined");
    Some(finding.spoils(Aspect::Texture(name.clone())).concerns(Slot::TextureImage(*texture)))
}
