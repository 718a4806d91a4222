//! `shader-logic` and `wrong-program`: given the reference's own data, a draw's shaders make another picture.

use std::rc::Rc;

use super::stage_outputs::VertexOutputs;
use super::{Fix, Pair, counterparts, texture, vertices};
use crate::assets::shader::{ShaderStage, Source};
use crate::diagnose::finding::{Aspect, Edit, Finding};
use crate::diagnose::surface::{self, Surface};
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::DrawState;
use crate::replay::state::programs::Shaders;
use crate::replay::state::samplers::Sampler;
use crate::replay::state::uniforms::{Place, Shape, Uniform};
use crate::replay::state::vertices::Array;

const MOST_LINES: usize = 6;

/// Each input keeps the draw's value of that name. One that the draw's own shaders leave idle gets the reference's.
pub fn with_shaders(pair: &Pair, shaders: Rc<Shaders>) -> Override {
    let is_new =
        |uniform: &&Uniform| Shape::of(uniform.gl_type).is_some() && pair.draw.state.uniform(&uniform.name).is_none();
    let best_guess = |uniform: &Uniform| counterparts::of(pair, uniform).likely;
    let (added, donor): (Vec<Uniform>, _) =
        (shaders.uniforms.iter().filter(is_new).filter_map(best_guess).collect(), pair.expected.clone());
    Override::Shaders(Rc::new(move |draw| {
        let value = |new: &Uniform| {
            let known =
                draw.uniforms.iter().chain(&added).find(|it| (&it.name, it.gl_type) == (&new.name, new.gl_type));
            Shape::of(new.gl_type).and(known).map(|known| Uniform { numbers: known.numbers.clone(), ..new.clone() })
        };
        let sampler = |new: &Uniform| {
            let Place::Location(location) = new.place else { return None };
            let of_its_type = || draw.samplers.iter().chain(&donor.samplers).filter(|it| it.gl_type == new.gl_type);
            let known = of_its_type().find(|it| it.name == new.name).or(of_its_type().next_back())?;
            Some(Sampler { name: new.name.clone(), program: new.program, location, ..known.clone() })
        };
        let known_arrays = || draw.vertices.arrays.iter().chain(&donor.vertices.arrays);
        let arrays = shaders.inputs.iter().filter_map(|input| {
            let known =
                known_arrays().find(|it| it.name == input.name).or(known_arrays().find(|it| it.kind == input.kind))?;
            Some(Array { location: input.location, ..known.clone() })
        });
        let (arrays, uniforms) = (arrays.collect(), shaders.uniforms.iter().filter_map(value).collect());
        (draw.samplers, draw.uniforms) = (shaders.uniforms.iter().filter_map(sampler).collect(), uniforms);
        Rc::make_mut(&mut draw.vertices).arrays = arrays;
        draw.shaders = shaders.clone();
    }))
}

pub fn fixed_by(Pair { draw, whose, .. }: &Pair, stage: ShaderStage, line: usize, edit: Edit) -> Finding {
    let (what, fix) = match (edit.before.trim().is_empty(), edit.after.is_empty()) {
        (true, _) => ("lacks a statement at", format!("with this added, it draws {whose} picture:")),
        (_, true) => ("has too much at", format!("without this line, it draws {whose} picture")),
        _ => ("is wrong at", format!("with this line, it draws {whose} picture:")),
    };
    let finding = draw.error("shader-logic", format!("the {}'s {} shader {what} line {line}", draw.name, stage.name()));
    let finding = finding.at_line(draw.shader_line(stage, line, None), "").fix(fix).spoils(Aspect::Shaders);
    // An input that is declared wrongly gets the wrong data too.
    let is_declared_there =
        |array: &Array| draw.declaration(&array.name).is_some_and(|it| (it.0, it.1.line) == (stage, line));
    let declares_an_input = draw.state.vertices.arrays.iter().any(is_declared_there);
    let finding = if declares_an_input { draw.spoiling_all_vertices(finding) } else { finding };
    Finding { edit: Some(edit).filter(|edit| !edit.after.is_empty()), ..finding }
}

/// The last resort: the reference's draw is made in place of the program's. `outputs` tell more, if they are known.
pub fn whole_draw<'a>(pair: &'a Pair, outputs: Option<VertexOutputs>) -> Fix<'a> {
    let diagnose = move || {
        let at_an_output =
            if let Some(VertexOutputs::Wrong(finding)) = &outputs { Some((**finding).clone()) } else { None };
        let finding = wrong_program(pair).or(at_an_output).or_else(|| other_vertices(pair));
        finding.unwrap_or_else(|| unexplained(pair, outputs.is_some())).spoils(Aspect::Everything)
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
    let finding =
        finding.related(sides.actual.history.all().up_to(owner.0.call).iter().next_back(), "this is the other draw");
    Some(
        finding
            .fix("call `glUseProgram` with its own program first, and check the files that the program was made from"),
    )
}

/// With other shaders and other vertices too, neither can be blamed.
fn other_vertices(pair @ Pair { draw, expected, whose, .. }: &Pair) -> Option<Finding> {
    let [own, proper] = [&draw.state.vertices, &expected.vertices];
    let is_same_surface = Surface::new(surface::positions(proper)).is_made_by(&surface::positions(own));
    let is_comparable =
        own.call.instances == proper.call.instances && (is_same_surface || vertices::arrays_of(pair).is_empty());
    let message = format!("this draw paints other pixels than {whose}, and the two are too unlike to tell why");
    (!is_comparable)
        .then(|| draw.error("not-found", message).note("they differ in their vertices and in their shaders"))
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

fn text_difference(own: &[(usize, String)], expected: &[(usize, String)], whose: &str) -> String {
    let show = |sign: char, lines: &[(usize, String)]| {
        let shown: String = lines.iter().take(MOST_LINES).map(|(_, code)| format!("\n    {sign} {code}")).collect();
        if lines.len() > MOST_LINES { format!("{shown}\n    {sign} ...") } else { shown }
    };
    format!(
        "the lines that only yours has (-), and that only {whose} has (+):{}{}",
        show('-', own),
        show('+', expected)
    )
}

/// For when no value and no edit gives the reference's pixels.
fn unexplained(pair: &Pair, is_in_the_last_stage: bool) -> Finding {
    let (Pair { draw, expected, whose, .. }, actual) = (pair, pair.draw.state);
    let message = format!("given {whose} own data, the {}'s shaders draw another picture", draw.name);
    let (mut finding, paired) = (draw.error("shader-logic", message), texture::samplers_of(pair));
    for sampler in actual.samplers.iter().filter(|it| paired.iter().all(|pair| pair.0 != *it)) {
        finding = finding.note(format!("only yours reads a {}, `{}`", sampler.noun(), sampler.name));
    }
    for sampler in expected.samplers.iter().filter(|it| paired.iter().all(|pair| pair.1 != *it)) {
        finding = finding.note(format!("only {whose} reads a {}, `{}`", sampler.noun(), sampler.name));
    }
    let differs = |stage: &ShaderStage| {
        actual.shaders.source(*stage).map(code_lines) != expected.shaders.source(*stage).map(code_lines)
    };
    let Some(stage) = ShaderStage::ALL.into_iter().rfind(differs) else {
        return draw.error(
            "not-found",
            format!("this draw paints other pixels than {whose}, and none of its values tells why"),
        );
    };
    if !is_in_the_last_stage && ShaderStage::ALL.into_iter().filter(differs).count() > 1 {
        let note =
            "so the mistake is in one of its shaders. They are too unlike those of the reference to tell in which line";
        return finding
            .related(draw.calls.writer(Slot::ProgramInUse), "this chose them")
            .note(note)
            .spoils(Aspect::Shaders);
    }
    let [text, expected_text] =
        [&actual.shaders, &expected.shaders].map(|shaders| shaders.source(stage).unwrap_or_default());
    let (own, expected) = (lines_only_in(text, expected_text), lines_only_in(expected_text, text));
    // In a text that is mostly another, the line that gives the result is the place to start.
    let last_assignment = draw.parsed(stage).and_then(|shader| Some(shader.assignments.last()?.line));
    let finding = match (&own[..], last_assignment) {
        ([(line, _)] | [(line, _), _], _) => {
            finding.at_line(draw.shader_line(stage, *line, None), "this is the first line that differs")
        }
        (_, Some(line)) => finding.at_line(draw.shader_line(stage, line, None), "its result is written here"),
        _ => finding,
    };
    let statements = |lines: Vec<(usize, String)>| match lines.len() > MOST_LINES / 2 {
        true => lines.into_iter().filter(|(_, code)| code.contains('=') && !code.contains("layout")).collect(),
        false => lines,
    };
    let difference = text_difference(&statements(own), &statements(expected), whose);
    finding.note(format!("in the {} shader, {difference}", stage.name())).spoils(Aspect::Shaders)
}
