//! `shader-logic` and `wrong-program`: given the reference's own data, a draw's shaders make another picture.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use super::stage_outputs::Symptom;
use super::{Fix, Pair, counterparts, texture};
use crate::assets::shader::glsl::{Shader, Storage};
use crate::assets::shader::{ShaderStage, Source};
use crate::diagnose::finding::{Aspect, Edit, Finding};
use crate::diagnose::surface::{self, Surface};
use crate::diagnose::words::code_list;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::DrawState;

const MOST_LINES: usize = 8;

/// An edit of a shader.
#[derive(Clone)]
pub struct Proposal {
    pub stage: ShaderStage,
    /// From 1.
    pub line: usize,
    pub edit: Edit,
    /// The whole shader, edited.
    pub text: String,
    /// The bytes of the shader's code that are the right-hand side which it changes, if it changes only one.
    pub expression: Option<Range<usize>>,
}

/// The variables that are named only where they are declared.
pub fn unused_variables(shader: &Shader) -> Vec<String> {
    let inputs = shader.globals.iter().filter(|it| it.storage != Storage::Out && it.block.is_none());
    let names = inputs.map(|it| &it.name).chain(shader.assignments.iter().map(|it| &it.variable));
    let mentions = |name: &str| shader.expanded.tokens.iter().filter(|it| shader.expanded.word(it) == name).count();
    let unused: BTreeSet<&String> = names.filter(|name| !name.starts_with("gl_") && mentions(name) == 1).collect();
    unused.into_iter().cloned().collect()
}

pub fn fixed_by(
    Pair { draw, whose, .. }: &Pair,
    Proposal { stage, line, edit, .. }: Proposal,
    symptom: &Symptom,
) -> Finding {
    let (what, label, fix) = match (edit.before.trim().is_empty(), edit.after.is_empty()) {
        (true, _) => {
            ("needs another statement at", "it belongs here", format!("with this added, it draws {whose} picture:"))
        }
        (_, true) => ("has an extra statement at", "", format!("without this line, it draws {whose} picture")),
        _ => ("is wrong at", "", format!("with this line, it draws {whose} picture:")),
    };
    let finding = draw.error("shader-logic", format!("the {}'s {} shader {what} line {line}", draw.name, stage.name()));
    let mut finding = finding.at_line(draw.shader_line(stage, line, None), label).fix(fix).spoils(Aspect::Shaders);
    if let Symptom::Output { name, what: Some(what) } = symptom
        && edit.before.starts_with(name)
    {
        finding.message = format!("the {}'s {what}", draw.name);
    }
    // An input that is declared wrongly gets the wrong data too.
    for input in draw.parsed(stage).iter().flat_map(|shader| &shader.globals).filter(|it| it.line == line) {
        finding = match input.storage {
            Storage::In if stage == ShaderStage::Vertex => draw.spoiling_all_vertices(finding),
            _ if input.ty.is_sampler() => finding.spoils(Aspect::Texture(input.name.clone())),
            _ => finding.spoils(Aspect::Uniform(input.name.clone())),
        };
    }
    Finding { edit: Some(edit).filter(|edit| !edit.after.is_empty()), ..finding }
}

/// The last resort: the reference's draw is made in place of the program's.
pub fn whole_draw<'a>(pair: &'a Pair, symptom: Symptom) -> Fix<'a> {
    let diagnose = move || {
        let finding = wrong_program(pair).or_else(|| other_vertices(pair));
        finding.unwrap_or_else(|| unexplained(pair, &symptom)).spoils(Aspect::Everything)
    };
    pair.fix(Override::replacement(pair.expected.clone()), diagnose)
}

/// The draw shares its shaders with another, and the reference's two draws do not.
fn wrong_program(Pair { draw, expected, sides, whose, .. }: &Pair) -> Option<Finding> {
    let lends = |(own, other): &&(&Rc<DrawState>, &Rc<DrawState>)| {
        Rc::ptr_eq(&own.shaders, &draw.state.shaders) && !Rc::ptr_eq(&other.shaders, &expected.shaders)
    };
    let owner = sides.paired.iter().find(lends)?;
    let message = format!("the {} is made with the shaders of another draw, and {whose} has its own", draw.name);
    let finding =
        draw.at_setting(draw.error("wrong-program", message), draw.calls.last_attempt(Slot::ProgramInUse), true);
    let finding = finding.related(sides.actual.history.at(owner.0.call), "this is the other draw");
    Some(finding.fix("call `glUseProgram` with its own program first, and check which files that is made from"))
}

/// With other shaders and other vertices too, neither can be blamed.
fn other_vertices(pair @ Pair { draw, expected, .. }: &Pair) -> Option<Finding> {
    let [own, proper] = [&draw.state.vertices, &expected.vertices];
    let is_same_surface = Surface::new(surface::positions(proper)).is_made_by(&surface::positions(own));
    let is_comparable =
        own.call.instances == proper.call.instances && (is_same_surface || counterparts::arrays_of(pair).is_empty());
    (!is_comparable).then(|| not_found(pair).note("its vertices are different, and so are its shaders"))
}

fn not_found(Pair { draw, whose, .. }: &Pair) -> Finding {
    draw.error("not-found", format!("this draw looks different from {whose}, and the cause was not found"))
}

/// Each line that has code, with its number and without its comments.
fn code_lines(text: &str) -> Vec<(usize, String)> {
    let lines = Source::from_text("", text).lines.into_iter().map(|line| (line.number, line.code.trim().to_owned()));
    lines.filter(|(_, code)| code.len() > 1).collect()
}

/// The lines of `text` that `other` lacks, spaces aside.
fn lines_only_in(text: &str, other: &str) -> Vec<(usize, String)> {
    let squeezed = |code: &str| code.split_whitespace().collect::<String>();
    let known: Vec<String> = code_lines(other).iter().map(|(_, code)| squeezed(code)).collect();
    code_lines(text).into_iter().filter(|(_, code)| !known.contains(&squeezed(code))).collect()
}

/// For two shaders that are mostly the same.
fn text_difference([own, expected]: [&str; 2], whose: &str) -> Option<String> {
    let marked = |sign: char, text, other| {
        lines_only_in(text, other).into_iter().map(move |it| format!("\n    {sign} {}", it.1))
    };
    let lines: Vec<String> = marked('-', own, expected).chain(marked('+', expected, own)).collect();
    (lines.len() <= MOST_LINES)
        .then(|| format!("only your shader has the lines with -, and only {whose} has those with +:{}", lines.concat()))
}

/// For when no value and no edit gives the reference's pixels. It shows the line that writes the first wrong result.
fn unexplained(pair @ Pair { draw, expected, whose, .. }: &Pair, symptom: &Symptom) -> Finding {
    let texts = |stage: ShaderStage| [draw.state, expected].map(|it| it.shaders.source(stage).unwrap_or_default());
    let differs = |stage: &ShaderStage| code_lines(texts(*stage)[0]) != code_lines(texts(*stage)[1]);
    let stages: Vec<ShaderStage> = draw.state.shaders.sources.iter().map(|it| it.0).filter(differs).collect();
    let Some(stage) = symptom.likeliest_of(&stages) else {
        return not_found(pair);
    };
    let message = format!("the {}'s shaders get the right data, but {}", draw.name, symptom.describe(whose));
    let mut finding = draw.error("shader-logic", message).spoils(Aspect::Shaders);
    let assignments = draw.parsed(stage).map_or(&[][..], |shader| &shader.assignments);
    let result = assignments.iter().rfind(|it| it.target.starts_with(symptom.variable())).or(assignments.last());
    if let [(line, _)] | [(line, _), _] = lines_only_in(texts(stage)[0], texts(stage)[1])[..] {
        finding = finding.at_line(draw.shader_line(stage, line, None), "this is the first line that differs");
    } else if let Some(result) = result {
        let label = "the result is written here. The mistake is in this line, or in a value that it uses";
        finding = finding.at_line(draw.shader_line(stage, result.line, None), label);
    }
    if let Some(unused) = draw.parsed(stage).map(unused_variables).filter(|unused| !unused.is_empty()) {
        finding = finding.note(format!("this shader never uses {}", code_list(&unused)));
    }
    let paired = texture::samplers_of(pair);
    for sampler in draw.state.samplers.iter().filter(|it| paired.iter().all(|pair| pair.0 != *it)) {
        finding = finding.note(format!("only your draw reads a {}, `{}`", sampler.noun(), sampler.name));
    }
    for sampler in expected.samplers.iter().filter(|it| paired.iter().all(|pair| pair.1 != *it)) {
        finding = finding.note(format!("only {whose} draw reads a {}, `{}`", sampler.noun(), sampler.name));
    }
    finding.notes.extend(text_difference(texts(stage), whose));
    finding
}
