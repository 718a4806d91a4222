//! `shader-empty`, `shader-source`, `shader-compile` and `shader-link`: a draw's program was never built.

use super::Frame;
use crate::assets::shader::glsl::{Layout, Storage};
use crate::assets::shader::{Severity, ShaderStage, Source, parse_log};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::plural;
use crate::replay::slots::Slot;
use crate::replay::state::programs::{Failure, Shaders};
use crate::settings::closest;

const MOST_BYTES_SHOWN: usize = 40;

pub fn check(frame: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let finding = match &draw.state.shaders.failure {
        None | Some(Failure::NoProgram) => return Vec::new(),
        Some(Failure::Empty { stage }) => with_all_that_lack_glsl(frame, empty(draw, *stage)),
        Some(Failure::Compile { stage, log }) => {
            let not_glsl = not_glsl(draw, *stage).map(|finding| with_all_that_lack_glsl(frame, finding));
            not_glsl.or_else(|| exchanged(draw, *stage)).unwrap_or_else(|| compile_error(draw, *stage, log))
        }
        Some(Failure::Link { log }) => link_error(draw, log),
    };
    vec![finding.spoils(Aspect::Everything).concerns(Slot::Link(draw.state.program()))]
}

/// One reader of files usually serves every shader.
fn with_all_that_lack_glsl(frame: &Frame, finding: Finding) -> Finding {
    let lacks_glsl = |other: &&PlayedDraw| other.state.shaders.sources.iter().any(|(_, text)| !is_glsl(text));
    frame
        .draws
        .iter()
        .filter(lacks_glsl)
        .fold(finding, |finding, other| finding.concerns(Slot::Link(other.state.program())))
}

fn is_glsl(text: &str) -> bool {
    ["#version", "main", ";\n"].iter().any(|word| text.contains(word))
}

/// Shaders that do link once two stages have each other's text.
fn exchanged(draw: &PlayedDraw, stage: ShaderStage) -> Option<Finding> {
    let sources = &draw.state.shaders.sources;
    let links_with = |other: &ShaderStage| {
        let swap = |own: ShaderStage| {
            if own == stage {
                *other
            } else if own == *other {
                stage
            } else {
                own
            }
        };
        Shaders::build(&sources.iter().map(|(own, text)| (swap(*own), text.clone())).collect::<Vec<_>>(), None)
            .is_some()
    };
    let other = sources.iter().map(|source| source.0).filter(|&other| other != stage).find(links_with)?;
    let message = format!("the {} shader and the {} shader have each other's source", stage.name(), other.name());
    let finding = draw
        .error("shader-source", message)
        .at(draw.shader_line(stage, 1, None).sent_by.as_ref(), "this is given the other's");
    Some(finding.fix("exchange the names of the two files"))
}

fn empty(draw: &PlayedDraw, stage: ShaderStage) -> Finding {
    let finding = draw.error("shader-empty", format!("the {} shader's source is empty", stage.name()));
    match draw.shader_line(stage, 1, None).sent_by {
        Some(sender) => finding
            .at(Some(&sender), "this was given no text, as when a file is not found from the working folder")
            .fix("check each shader's file name, and run the program in the folder that has them"),
        None => finding
            .at(draw.calls.writer(Slot::Link(draw.state.program())), "it has none by this call")
            .fix("call `glShaderSource` before `glCompileShader`"),
    }
}

fn not_glsl(draw: &PlayedDraw, stage: ShaderStage) -> Option<Finding> {
    let source = draw.shader_line(stage, 1, None);
    let sender = source.sent_by.filter(|_| !is_glsl(&source.text))?;
    let bytes: Vec<u8> = sender.call.get("string").items().iter().flat_map(|text| text.bytes()).copied().collect();
    let shown = bytes[..bytes.len().min(MOST_BYTES_SHOWN)].escape_ascii();
    let message =
        format!("the {} shader's source is not GLSL, but {}: \"{shown}\"", stage.name(), plural(bytes.len(), "byte"));
    let finding = draw.error("shader-source", message);
    Some(match source.text.contains('.') && bytes.iter().all(u8::is_ascii_graphic) {
        true => finding.at(Some(&sender), "that looks like a file's name").fix("read the file, and pass its text"),
        false => finding.at(Some(&sender), "that looks like memory that has been freed").fix(
            "keep the `std::string` in a variable until this call. `read(...).c_str()` points into a string that is \
             gone at the end of its line",
        ),
    })
}

fn compile_error(draw: &PlayedDraw, stage: ShaderStage, log: &str) -> Finding {
    let start = draw.shader_line(stage, 1, None);
    let diagnostics = parse_log(log, Some(&Source::from_text("", &start.text)));
    let mut errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let Some(first) = errors.next() else {
        let finding = draw.error("shader-compile", format!("the {} shader was never compiled", stage.name()));
        return finding
            .at(start.sent_by.as_ref(), "it is given its source here")
            .fix("call `glCompileShader` after this");
    };
    let finding = draw.error("shader-compile", format!("the {} shader does not compile", stage.name()));
    let finding = match &first.place {
        Some(place) => {
            let is_word = |c: &char| c.is_alphanumeric() || *c == '_';
            let word: String = place.text.chars().skip(place.column - 1).take_while(is_word).collect();
            let word = Some(word.as_str()).filter(|word| !word.is_empty() && first.message.contains(word));
            finding.at_line(draw.shader_line(stage, place.line, word), &first.message)
        }
        None => finding.at(start.sent_by.as_ref(), first.message.trim_start_matches([':', ' '])),
    };
    let finding = match first.message.contains("syntax error") {
        true => finding.note("if this line looks right, the one before it may lack a `;`"),
        false => finding,
    };
    match errors.count() {
        0 => finding,
        more => finding.note(format!("{} may follow from this one", plural(more, "more error"))),
    }
}

fn link_error(draw: &PlayedDraw, log: &str) -> Finding {
    let Some(link) = draw.calls.last_attempt(Slot::Link(draw.state.program())) else {
        let finding = draw.error("shader-link", "the shader program was never linked");
        let finding = finding.at(draw.calls.last_attempt(Slot::ProgramInUse), "so it cannot be used");
        return finding.fix("call `glLinkProgram` once its shaders are attached");
    };
    let said: String = log
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(3)
        .map(|line| format!("\n    {}", line.trim()))
        .collect();
    let finding = draw.error("shader-link", "the shaders do not link").at(Some(link), "this failed");
    let finding = if said.is_empty() { finding } else { finding.note(format!("the driver says:{said}")) };
    let stages: Vec<ShaderStage> = draw.state.shaders.sources.iter().map(|source| source.0).collect();
    for pair in stages.windows(2) {
        let Some((earlier, later)) = draw.parsed(pair[0]).zip(draw.parsed(pair[1])) else { continue };
        let clash = later.globals_with(Storage::Uniform).find_map(|own| {
            let other = earlier.global(&own.name).filter(|it| it.storage == Storage::Uniform)?;
            let are_numbered = ![own.binding, other.binding].contains(&Layout::Absent);
            (own.ty.numeric() != other.ty.numeric() || (are_numbered && own.binding != other.binding))
                .then_some((own, other))
        });
        if let Some((own, other)) = clash {
            return finding
                .at_line(draw.shader_line(pair[1], own.line, Some(&own.name)), "it is declared here")
                .related_line(draw.shader_line(pair[0], other.line, Some(&other.name)), "and differently here")
                .fix("give it the same type and the same `binding` in both shaders");
        }
        let outputs: Vec<_> = earlier.globals_with(Storage::Out).collect();
        let is_unmatched = |name: &str| log.contains(name) && outputs.iter().all(|output| output.name != name);
        let mut inputs =
            later.globals_with(Storage::In).filter(|it| it.location == Layout::Absent && it.block.is_none());
        let Some(input) = inputs.find(|input| is_unmatched(&input.name)) else { continue };
        let label = format!("the {} shader has no output `{}`", pair[0].name(), input.name);
        let finding = finding.at_line(draw.shader_line(pair[1], input.line, Some(&input.name)), label);
        let unread = outputs.iter().filter(|output| later.global(&output.name).is_none()).map(|it| it.name.as_str());
        let finding = match closest(&input.name, unread).and_then(|name| earlier.global(name)) {
            Some(near) => {
                finding.related_line(draw.shader_line(pair[0], near.line, Some(&near.name)), "nothing reads this")
            }
            None => finding,
        };
        return finding.fix("give the output and the input the same name");
    }
    finding
}
