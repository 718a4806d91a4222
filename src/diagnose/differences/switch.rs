//! `viewport`, `winding`, `seamless`, `depth`, `depth-function`, `depth-mask` and `state`: a draw runs under another
//! switch than the reference's.

use std::rc::Rc;

use gl::types::GLenum;

use super::{Candidates, Fix, Pair, Sides, vertices};
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::{blend_factor, constant, number};
use crate::replay::history::Played;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::DrawState;
use crate::replay::state::switches::Setting;
use crate::replay::state::switches::Switch::{self, *};

/// Whether it is about how a draw meets the others, and so does nothing to a draw by itself.
fn is_between_draws(switch: Switch) -> bool {
    let test = if let Capability(name) = switch { Some(name) } else { switch.needs() };
    matches!(test, Some(gl::DEPTH_TEST | gl::STENCIL_TEST))
}

/// Each switch that the reference sets otherwise and that does something there, with its setting for this draw.
fn differences(pair: &Pair) -> Vec<(Switch, Setting)> {
    let (own, mut expected) = (pair.draw.state, pair.expected.switches.clone());
    expected[Viewport] = pair.expected.target.scaled(&expected[Viewport], own.target.size);
    let counts = |switch: &Switch| match switch {
        FrontFace => !vertices::is_wound_the_other_way_on_purpose(pair),
        _ => switch.needs().is_none_or(|capability| expected.is_on(capability)),
    };
    let differing = own.switches.differences(&expected).into_iter().filter(counts);
    differing.map(|switch| (switch, expected[switch].clone())).collect()
}

pub fn add_fixes<'a>(pair: &'a Pair, candidates: &mut Candidates<'a>) {
    for (switch, setting) in differences(pair).into_iter().filter(|(switch, _)| !is_between_draws(*switch)) {
        let change = Override::Switch(switch, setting.clone());
        candidates.likely.push(pair.fix(change, move || finding(pair, switch, &setting)));
    }
}

/// The shaders then read vertices that are not there. What they find may be what an earlier experiment has left, so no
/// override can prove this one.
pub fn short_patch(pair: &Pair) -> Option<Finding> {
    let [own, proper] = [pair.draw.state, pair.expected].map(|draw| &draw.switches[PatchVertices]);
    let call = &pair.draw.state.vertices.call;
    let is_short = call.mode == gl::PATCHES && *call == pair.expected.vertices.call && own < proper;
    let effect = format!("so a patch has {} vertices, and the shaders read {}", own[0], proper[0]);
    is_short.then(|| finding(pair, PatchVertices, proper).note(effect))
}

/// Each is for the draws that have one wrong setting from one call.
pub fn in_the_frame<'a>(_: &'a Sides, pairs: &'a [Pair]) -> Vec<Fix<'a>> {
    let source = |pair: &Pair, switch: Switch| {
        (pair.draw.state.switches[switch].clone(), pair.draw.calls.writer(Slot::Switch(switch)).map(|it| it.place))
    };
    let mut wanted: Vec<(Switch, Setting, Vec<&Pair>)> = Vec::new();
    for pair in pairs {
        let mut differences = differences(pair);
        // What lies at the far plane needs this, in whichever way the reference draws it.
        if pair.draw.state.shows_nothing() && pair.draw.state.switches[DepthFunc] == [f64::from(gl::LESS)] {
            differences.insert(0, (DepthFunc, vec![gl::LEQUAL.into()]));
        }
        for (switch, setting) in differences {
            let has_its_source = |others: &[&Pair]| source(others[0], switch) == source(pair, switch);
            match wanted.iter_mut().find(|it| (it.0, &it.1) == (switch, &setting) && has_its_source(&it.2)) {
                Some((.., others)) => others.push(pair),
                None => wanted.push((switch, setting, vec![pair])),
            }
        }
    }
    let mut fixes = Vec::new();
    for (switch, setting, differing) in wanted {
        let first = differing.iter().copied().find(|pair| pair.draw.state.shows_nothing()).unwrap_or(differing[0]);
        // As if that call were edited, which reaches draws that the reference makes in another way too.
        let reached: Vec<&Pair> = pairs.iter().filter(|pair| source(pair, switch) == source(first, switch)).collect();
        for draws in if reached.len() == differing.len() { vec![differing] } else { vec![differing, reached] } {
            let (calls, setting) = (draws.iter().map(|pair| pair.draw.state.call), setting.clone());
            fixes.push(Fix::new(calls, Override::Switch(switch, setting.clone()), move || {
                finding(first, switch, &setting)
            }));
        }
    }
    fixes
}

/// The finding's id, and what the wrong setting does, where that is not plain.
fn id_and_effect(draw: &PlayedDraw, switch: Switch) -> (&'static str, Option<&'static str>) {
    let is_off = draw.state.switches[switch][0] == 0.0;
    let (id, effect) = match switch {
        Viewport => ("viewport", "it fills the wrong part of its target"),
        FrontFace | CullFace | Capability(gl::CULL_FACE) => ("winding", "the wrong triangles are culled"),
        Capability(gl::TEXTURE_CUBE_MAP_SEAMLESS) => ("seamless", "the filtering differs along the cube map's edges"),
        Capability(gl::DEPTH_TEST) if is_off => ("depth", "what is drawn later covers what is nearer"),
        Capability(gl::DEPTH_TEST) | DepthRange => ("depth", "the depth test hides the wrong things"),
        DepthFunc if draw.name == "skybox" => {
            ("depth-function", "it fails the depth test at the far plane. You can keep the `xyww` in the shader")
        }
        DepthFunc => return ("depth-function", None),
        DepthMask => return ("depth-mask", None),
        Capability(gl::FRAMEBUFFER_SRGB) => ("state", "the brightness differs by a gamma"),
        Capability(gl::BLEND) if is_off && draw.calls.writer(Slot::Switch(BlendFunc)).is_some() => {
            ("state", "a blend function is set, and blending is off")
        }
        _ => return ("state", None),
    };
    (id, Some(effect))
}

fn finding(pair @ Pair { draw, whose, .. }: &Pair, switch: Switch, proper: &Setting) -> Finding {
    let (own, (id, effect)) = (&draw.state.switches[switch], id_and_effect(draw, switch));
    let (own_call, proper_call) = (call_for(switch, own), call_for(switch, proper));
    let (width, height) = draw.state.target.size;
    let setter = draw.calls.last_attempt(Slot::Switch(switch)).filter(|it| !it.call.is_fake);
    let subject = if draw.name == "draw" { "this draw is made".into() } else { format!("the {} is drawn", draw.name) };
    let message = match setter {
        _ if switch == Viewport && pair.expected.target.size != (width, height) => {
            format!("{subject} with `{own_call}`, and its target is {width}x{height}")
        }
        Some(_) => format!("{subject} with `{own_call}`, and needs `{proper_call}` to match {whose}"),
        None => format!("{subject} without `{proper_call}`, and needs it to match {whose}"),
    };
    let was_right =
        |earlier: &DrawState, other: &DrawState| earlier.switches[switch] == *own && other.switches[switch] == *own;
    // One from the frame before may have served the last draws of that frame.
    let since = |setter: &Rc<Played>| {
        if (2..draw.frame).contains(&setter.frame) { 0..u64::MAX } else { setter.call.number..draw.state.call }
    };
    let was_right_before = setter.is_some_and(|setter| pair.is_right_within(since(setter), was_right));
    let target = draw.state.target.textures.first().filter(|_| switch == Viewport);
    let allocation = target.and_then(|&it| draw.calls.writer(Slot::TextureImage(it)));
    // A viewport that is set for this pass, and is the reference's, is not the mistake.
    let is_meant = setter.is_some_and(|it| it.frame == draw.frame) && *own == pair.expected.switches[switch];
    let finding = draw.error(id, message);
    let mut finding = match allocation.is_some() && is_meant {
        true => finding.at(allocation, "the target gets its size here").related(setter, "the viewport is set here"),
        false => draw.at_setting(finding, setter, was_right_before).related(allocation, "the target is made here"),
    };
    finding.notes.extend(effect.map(|effect| format!("so {effect}")));
    let finding = finding.fix(format!("call `{proper_call}` before the draw")).spoils(Aspect::Switch(switch));
    finding.about(Subject::Value(Aspect::Switch(switch), own.clone(), proper.clone()))
}

/// The call that gives a switch this setting.
pub fn call_for(switch: Switch, setting: &[f64]) -> String {
    let [first, second] = [&setting[..setting.len() / 2], &setting[setting.len() / 2..]];
    let has_two_halves = switch.is_two_sided() || matches!(switch, BlendFunc | BlendEquation);
    let (suffix, setting) = match has_two_halves {
        true if first == second => ("", first),
        true => ("Separate", setting),
        false => ("", setting),
    };
    let argument = |(index, &value): (usize, &f64)| match switch {
        DepthMask | ColourMask => if value == 0.0 { "GL_FALSE" } else { "GL_TRUE" }.into(),
        BlendFunc | StencilOp => blend_factor(value as GLenum),
        StencilFunc if index % 3 == 0 => constant(value as GLenum),
        FrontFace | CullFace | DepthFunc | PolygonMode | BlendEquation | LogicOp | ProvokingVertex => {
            constant(value as GLenum)
        }
        _ => number(value as f32),
    };
    let leading = match switch {
        Capability(name) => {
            return format!("gl{}({})", if setting[0] == 0.0 { "Disable" } else { "Enable" }, constant(name));
        }
        PolygonMode => Some(gl::FRONT_AND_BACK),
        PatchVertices => Some(gl::PATCH_VERTICES),
        PatchLevels(name) => Some(name),
        _ => None,
    };
    let arguments: Vec<String> =
        leading.map(constant).into_iter().chain(setting.iter().enumerate().map(argument)).collect();
    format!("{}{suffix}({})", switch.function(), arguments.join(", "))
}
