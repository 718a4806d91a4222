//! `shader-logic` and `wrong-program`: given the reference's own data, a draw's shaders make another picture.

use std::rc::Rc;

use super::{Pair, texture};
use crate::assets::shader::{ShaderStage, Source};
use crate::diagnose::experiments::edits::LineEdit;
use crate::diagnose::finding::{Aspect, Edit, Finding, ShaderLine};
use crate::replay::history::Played;

const MOST_LINES: usize = 6;

pub fn mended_by(Pair { seen, whose, .. }: &Pair, stage: ShaderStage, edit: LineEdit) -> Finding {
    let finding = seen
        .error("shader-logic", format!("the {}'s {} shader is wrong at line {}", seen.name, stage.name(), edit.line))
        .at_line(seen.shader_line(stage, edit.line, None), "")
        .fix(format!("with this line it draws {whose} picture, from other viewpoints too:"));
    Finding { edit: Some(Edit { before: edit.before, after: edit.after }), ..finding.spoils(Aspect::Shaders) }
}

/// The draw shares its shaders with `other`, and the reference's two draws do not.
pub fn wrong_program(Pair { seen, .. }: &Pair, other: &Pair) -> Finding {
    let finding =
        seen.error("wrong-program", format!("the {} is drawn with the {}'s shaders", seen.name, other.seen.name));
    let finding = seen.at_setting(finding, seen.calls.named("glUseProgram"), true);
    finding
        .spoils(Aspect::Everything)
        .fix("call `glUseProgram` with its own program first, and check the files that the program was made from")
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

/// Blames the first line in which two versions of one shader differ.
pub fn changed_text(finding: Finding, sender: &Rc<Played>, text: &str, expected_text: &str, whose: &str) -> Finding {
    let (own, expected) = (lines_only_in(text, expected_text), lines_only_in(expected_text, text));
    let finding = finding.at(Some(sender), "it is sent here").note(text_difference(&own, &expected, whose));
    let Some(&(line, _)) = own.first() else { return finding };
    let shader = ShaderLine { stage: None, text: text.into(), line, word: None, sent_by: Some(sender.clone()) };
    finding.at_line(shader, "this is the first line that differs")
}

/// For when no edit mends them, and no output is at fault. `stage` is the wrong one, if that is known.
pub fn unexplained(pair: &Pair, stage: Option<ShaderStage>) -> Finding {
    let Pair { seen, actual, expected, whose, .. } = pair;
    let which = stage.map_or("shaders draw".into(), |stage| format!("{} shader draws", stage.name()));
    let mut finding =
        seen.error("shader-logic", format!("given {whose} own data, the {}'s {which} another picture", seen.name));
    let paired = texture::partners(actual, expected);
    for (index, binding) in actual.textures.iter().enumerate() {
        if paired.iter().all(|pair| pair.0 != index) {
            finding =
                finding.note(format!("only yours reads a {}, `{}`", binding.sampler.noun(), binding.sampler.name));
        }
    }
    for binding in
        expected.textures.iter().filter(|it| paired.iter().all(|pair| pair.1.sampler.name != it.sampler.name))
    {
        finding = finding.note(format!("only {whose} reads a {}, `{}`", binding.sampler.noun(), binding.sampler.name));
    }
    let differs = |stage: &ShaderStage| {
        actual.shaders.source(*stage).map(code_lines) != expected.shaders.source(*stage).map(code_lines)
    };
    let Some(stage) = stage.or(ShaderStage::ALL.into_iter().rfind(differs)) else {
        return finding.spoils(Aspect::Shaders);
    };
    let [text, expected_text] =
        [&actual.shaders, &expected.shaders].map(|shaders| shaders.source(stage).unwrap_or_default());
    let (own, expected) = (lines_only_in(text, expected_text), lines_only_in(expected_text, text));
    // In a text that is mostly another, the line that gives the result is the place to start.
    let last_assignment = seen.parsed(stage).and_then(|shader| Some(shader.assignments.last()?.line));
    let finding = match (&own[..], last_assignment) {
        ([(line, _)] | [(line, _), _], _) => {
            finding.at_line(seen.shader_line(stage, *line, None), "this is the first line that differs")
        }
        (_, Some(line)) => finding.at_line(seen.shader_line(stage, line, None), "its result is written here"),
        _ => finding,
    };
    let statements = |lines: Vec<(usize, String)>| match lines.len() > MOST_LINES / 2 {
        true => lines.into_iter().filter(|(_, code)| code.contains('=') && !code.contains("layout")).collect(),
        false => lines,
    };
    let difference = text_difference(&statements(own), &statements(expected), whose);
    finding.note(format!("in the {} shader, {difference}", stage.name())).spoils(Aspect::Shaders)
}
