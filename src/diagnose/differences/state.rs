//! `viewport`, `winding`, `seamless` and `state`: a draw runs under another switch than the reference's.

use gl::types::GLenum;

use super::Pair;
use crate::diagnose::experiments::search::Fix;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::words::{blend_factor, constant, number};
use crate::replay::Draw;
use crate::replay::slots::Slot;
use crate::replay::state::{State, Switch};

pub fn fixes<'a>(pair: &'a Pair) -> Vec<Fix<'a, Draw>> {
    let expected = &pair.expected.state;
    let fix = |switch: Switch| {
        Fix::new([finding(pair, switch)], move |draw: &mut Draw| draw.state[switch] = expected[switch])
    };
    pair.actual.state.differences(expected).into_iter().map(fix).collect()
}

pub fn finding(pair: &Pair, switch: Switch) -> Finding {
    let Pair { seen, expected, whose, .. } = pair;
    let [actual_call, expected_call] = [&seen.draw.state, &expected.state].map(|state| call_for(switch, state));
    let (id, effect) = match switch {
        Switch::Viewport => ("viewport", "it fills another part of the window"),
        Switch::FrontFace | Switch::CullFace | Switch::Capability(gl::CULL_FACE) => {
            ("winding", "other triangles are culled")
        }
        Switch::Capability(gl::TEXTURE_CUBE_MAP_SEAMLESS) => {
            ("seamless", "the filtering differs along the cube map's edges")
        }
        Switch::Capability(gl::FRAMEBUFFER_SRGB) => ("state", "the brightness differs by a gamma"),
        _ => ("state", ""),
    };
    let setter = match switch {
        Switch::Capability(name) => seen.calls.last_attempt(Slot::Capability(name)),
        _ => seen.calls.named(function(switch)),
    };
    let message = match setter {
        Some(_) => format!("the {} is drawn with `{actual_call}`, and {whose} with `{expected_call}`", seen.name),
        None => format!("the {} is drawn without `{expected_call}`, which {whose} has", seen.name),
    };
    let was_right_before = pair.previous.is_some_and(|previous| previous.state[switch] == seen.draw.state[switch]);
    let finding = seen.at_setting(seen.error(id, message), setter, was_right_before);
    let finding = if effect.is_empty() { finding } else { finding.note(format!("so {effect}")) };
    finding
        .fix(format!("call `{expected_call}` before the draw"))
        .spoils(Aspect::Switch(switch))
        .sign(format!("{actual_call} {expected_call}"))
}

fn function(switch: Switch) -> &'static str {
    match switch {
        Switch::Viewport => "glViewport",
        Switch::FrontFace => "glFrontFace",
        Switch::CullFace => "glCullFace",
        Switch::Capability(_) => "glEnable",
        Switch::Scissor => "glScissor",
        Switch::PolygonMode => "glPolygonMode",
        Switch::PolygonOffset => "glPolygonOffset",
        Switch::BlendFunction => "glBlendFunc",
        Switch::BlendEquation => "glBlendEquation",
        Switch::BlendColour => "glBlendColor",
        Switch::LogicOp => "glLogicOp",
        Switch::ColourMask => "glColorMask",
        Switch::PointSize => "glPointSize",
        Switch::LineWidth => "glLineWidth",
        Switch::PatchVertices => "glPatchParameteri",
    }
}

/// The call that gives a switch the value that it has in `state`.
fn call_for(switch: Switch, state: &State) -> String {
    let (setting, name) = (state[switch], function(switch));
    let (numbers, constants) = (setting.map(number), setting.map(|value| constant(value as GLenum)));
    let arguments = match switch {
        Switch::Capability(capability) if setting[0] == 0.0 => return format!("glDisable({})", constant(capability)),
        Switch::Capability(capability) => constant(capability),
        Switch::Viewport | Switch::Scissor | Switch::BlendColour => numbers.join(", "),
        Switch::FrontFace | Switch::CullFace | Switch::LogicOp => constants[0].clone(),
        Switch::PolygonMode => format!("GL_FRONT_AND_BACK, {}", constants[0]),
        Switch::PolygonOffset => numbers[..2].join(", "),
        Switch::PointSize | Switch::LineWidth => numbers[0].clone(),
        Switch::PatchVertices => format!("GL_PATCH_VERTICES, {}", numbers[0]),
        Switch::ColourMask => setting.map(|flag| if flag == 0.0 { "GL_FALSE" } else { "GL_TRUE" }).join(", "),
        Switch::BlendFunction => {
            let factors = setting.map(|value| blend_factor(value as GLenum));
            if factors[..2] != factors[2..] {
                return format!("{name}Separate({})", factors.join(", "));
            }
            factors[..2].join(", ")
        }
        Switch::BlendEquation if setting[0] != setting[1] => {
            return format!("{name}Separate({})", constants[..2].join(", "));
        }
        Switch::BlendEquation => constants[0].clone(),
    };
    format!("{name}({arguments})")
}
