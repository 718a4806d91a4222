//! `uniform-unset`: a uniform that a shader reads is never set, and why not.

use super::Frame;
use super::nothing_shows::plain_colour;
use super::uniform_value::affects_picture;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::meanings::{fits_its_name, is_perspective};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::{code_list, uniform_type};
use crate::program::linked::is_float;
use crate::replay::history::Played;
use crate::replay::slots::Slot;
use crate::replay::state::uniforms::{Place, Uniform};
use crate::settings::closest;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let unset: Vec<&Uniform> = draw.state.uniforms.iter().filter(|uniform| is_unset(draw, uniform)).collect();
    let (mut findings, mut unexplained) = (Vec::new(), Vec::new());
    for &uniform in &unset {
        let finding = draw.error("uniform-unset", format!("`{}` is never set, so it is all zeros", uniform.name));
        let finding = about(draw, finding, uniform);
        let reasons = [refused, not_found, sent_to_another_program, sent_to_location_zero];
        let explained = reasons.iter().find_map(|reason| reason(draw, uniform, finding.clone()));
        match explained.or_else(|| sent_over_another(frame, draw, uniform, finding)) {
            Some(finding) => {
                findings.push(finding.error_if(draw.state.shows_nothing() || affects_picture(frame, draw, &[uniform])))
            }
            None => unexplained.push(uniform),
        }
    }
    findings.extend(forgotten(frame, draw, &unexplained));
    findings
}

/// A uniform that is never set is one mistake, however many draws read it.
fn about(draw: &PlayedDraw, finding: Finding, uniform: &Uniform) -> Finding {
    draw.slot_of(uniform).into_iter().fold(finding.spoils(Aspect::Uniform(uniform.name.clone())), Finding::concerns)
}

fn is_unset(draw: &PlayedDraw, uniform: &Uniform) -> bool {
    let is_zero = |it: &Uniform| !it.numbers.is_empty() && it.numbers.iter().all(|&number| number == 0.0);
    let is_written = |it: &Uniform| draw.slot_of(it).is_some_and(|slot| draw.calls.writer(slot).is_some());
    // A program may fill only the start of an array, and may mean a block's member to be zero.
    let is_kin = |other: &&Uniform| match (uniform.place, other.place) {
        (Place::Block { block, .. }, Place::Block { block: other_block, .. }) => block == other_block,
        _ => uniform.name.split('[').next() == other.name.split('[').next(),
    };
    let has_initialiser = || draw.declaration(&uniform.name).is_some_and(|(_, it)| !it.initialiser.is_empty());
    draw.state.uniforms.iter().filter(is_kin).all(|it| is_zero(it) && !is_written(it)) && !has_initialiser()
}

fn refused(draw: &PlayedDraw, uniform: &Uniform, finding: Finding) -> Option<Finding> {
    let finding = finding.at(Some(draw.sender(uniform).filter(|it| it.is_refused())?), "this failed");
    let Some((type_name, function)) = uniform_type(uniform.gl_type) else { return Some(finding) };
    let count = if uniform.name.contains('[') { "" } else { ", with a count of 1 if it takes one" };
    Some(finding.fix(format!("`{}` is a `{type_name}`, so set it with `{function}`{count}", uniform.name)))
}

fn not_found(draw: &PlayedDraw, uniform: &Uniform, finding: Finding) -> Option<Finding> {
    let (name, program) = (uniform.name.as_str(), draw.state.program());
    let failed = || draw.calls.iter().rev().filter(|it| it.call.finds_a_uniform() && it.location == Some(-1));
    let asked_for = |played: &Played| played.call.get("name").text().into_owned();
    if let Some(ask) =
        failed().find(|ask| asked_for(ask) == name && (ask.program == program || draw.preparation().contains(ask)))
    {
        return Some(match ask.program == program {
            true => finding.at(Some(ask), "this returned -1: the program was not linked yet").fix("ask after linking"),
            false => finding
                .at(Some(ask), "this asks another program, and returned -1")
                .fix("ask the program that the draw uses"),
        });
    }
    let unknown: Vec<_> =
        failed().filter(|ask| ask.program == program && is_not_declared(draw, &asked_for(ask))).collect();
    let is_near = |ask: &&&std::rc::Rc<Played>| {
        closest(&asked_for(ask), draw.state.uniforms.iter().filter(|it| is_unset(draw, it)).map(|it| it.name.as_str()))
            == Some(name)
    };
    let is_the_only_one = draw.state.uniforms.iter().filter(|it| is_unset(draw, it)).count() == 1;
    let ask = unknown.iter().find(is_near).or(unknown.first().filter(|_| is_the_only_one))?;
    let finding = finding.at(Some(ask), format!("this returned -1: the shaders have no `{}`", asked_for(ask)));
    Some(draw.with_declaration(finding, name).fix(format!("ask for `\"{name}\"`")))
}

fn is_not_declared(draw: &PlayedDraw, name: &str) -> bool {
    let mut members = name.split('.').skip(1).map(|member| member.split('[').next().unwrap_or(member));
    let Some((_, declared)) = draw.declaration(name) else { return true };
    members.try_fold(declared.ty, |outer, member| outer.element().unwrap_or(outer).member(member)).is_none()
}

fn sent_to_another_program(draw: &PlayedDraw, uniform: &Uniform, finding: Finding) -> Option<Finding> {
    let Place::Location(location) = uniform.place else { return None };
    let ask = draw
        .calls
        .last(|it| it.call.finds_a_uniform() && (it.program, it.location) == (draw.state.program(), Some(location)))?;
    let next = draw.calls.after(ask).iter().find(|it| it.location == Some(location))?;
    let is_wrong = next.call.sets_a_uniform() && (next.program == 0 || draw.preparation().contains(next));
    is_wrong.then(|| {
        let label = "this goes to the program in use, which is not yet this draw's";
        finding.at(Some(next), label).concerns(Slot::ProgramInUse).fix("call `glUseProgram` first")
    })
}

/// A global variable that is never given its location holds 0, and GL refuses a value of another type there.
fn sent_to_location_zero(draw: &PlayedDraw, uniform: &Uniform, finding: Finding) -> Option<Finding> {
    let (name, function) = (&uniform.name, uniform_type(uniform.gl_type)?.1);
    if draw.has_asked_for(name) {
        return None;
    }
    let has_its_type =
        |played: &Played| played.name().replace("Program", "").starts_with(function.trim_end_matches('v'));
    let mut refused = draw.calls.iter().rev().filter(|it| it.is_refused() && it.location == Some(0));
    let sender = refused.find(|it| it.program == draw.state.program() && has_its_type(it))?;
    let finding = finding.at(Some(sender), format!("this goes to location 0, and nothing asks where `{name}` is"));
    Some(finding.fix(format!("get its location with `glGetUniformLocation(program, \"{name}\")` first")))
}

/// Another uniform is set twice for this draw.
fn sent_over_another(frame: &Frame, draw: &PlayedDraw, uniform: &Uniform, finding: Finding) -> Option<Finding> {
    // The value was wanted for the program's first draw. Before a later one, setting a uniform twice tells nothing.
    let first_draw = frame.draws.iter().find(|it| it.state.program() == draw.state.program())?;
    if first_draw.state.call != draw.state.call {
        return None;
    }
    let mut others = draw.state.uniforms.iter().filter(|other| other.gl_type == uniform.gl_type);
    let (other, first, second) = others.find_map(|other| {
        let mut writes = draw.preparation().attempts(draw.slot_of(other)?).rev();
        let (second, first) = writes.next().zip(writes.next())?;
        (first.call.arguments != second.call.arguments).then_some((other, first, second))
    })?;
    let held_by = |it: &Uniform, call: &Played| {
        let numbers: Vec<f64> = call.call.get("value").items().iter().map(|value| value.number()).collect();
        (numbers.len() == it.numbers.len()).then(|| Uniform { numbers, ..it.clone() })
    };
    let is_for = |it: &Uniform, call: &Played| held_by(it, call).is_some_and(|held| fits_its_name(&held));
    let is_projection =
        |call: &Played| held_by(uniform, call).and_then(|it| it.matrix()).is_some_and(|it| is_perspective(&it));
    let is_first_wrong = is_for(uniform, first)
        && is_for(other, second)
        && (!is_for(uniform, second) || is_projection(first) || !is_for(other, first));
    let (wrong, proper) = if is_first_wrong { (first, second) } else { (second, first) };
    let (name, location) = (&uniform.name, wrong.call.get("location"));
    let finding = Finding {
        id: "uniform-location",
        message: format!("`{name}` is never set, and `{}` is set twice", other.name),
        ..finding
    };
    Some(
        finding
            .at(Some(wrong), format!("this goes to location {location}, which is `{}`", other.name))
            .related(Some(proper), format!("this sets `{}` too", other.name))
            .spoils(Aspect::Uniform(other.name.clone()))
            .fix(format!(
                "send the value for `{name}` to the location that `glGetUniformLocation` gives for `\"{name}\"`"
            )),
    )
}

/// One finding for all, since one missing function call can leave out many.
fn forgotten(frame: &Frame, draw: &PlayedDraw, uniforms: &[&Uniform]) -> Option<Finding> {
    // GL starts each at zero, which a flag or a counter is often meant to be.
    let floats: Vec<&Uniform> = uniforms.iter().copied().filter(|it| is_float(it.gl_type)).collect();
    let first = floats.first().filter(|_| affects_picture(frame, draw, &floats))?;
    let uniforms = &floats;
    let mut names: Vec<String> =
        uniforms.iter().map(|it| it.name.split('[').next().unwrap_or_default().to_owned()).collect();
    names.dedup();
    let (verb, pronoun) = if names.len() > 1 { ("are", "they are") } else { ("is", "it is") };
    let finding =
        draw.error("uniform-unset", format!("{} {verb} never set, so {pronoun} all zeros", code_list(&names)));
    let finding = uniforms.iter().fold(finding, |finding, it| about(draw, finding, it));
    let finding = draw.with_declaration(finding, &first.name).fix(match (first.place, uniform_type(first.gl_type)) {
        (Place::Block { .. }, _) => "fill the uniform buffer, and bind it to the block's binding point".into(),
        (_, Some((_, function))) if names.len() == 1 => format!("set it with `{function}` before the draw"),
        _ => "set each with `glUniform` before the draw".into(),
    });
    // A number may wait at zero for a key. A matrix of zeros, or a window that stays blank, is never meant.
    Some(finding.error_if(uniforms.iter().any(|it| it.is_matrix()) || plain_colour(&frame.state.picture).is_some()))
}
