//! `shader-empty`, `shader-source`, `shader-compile` and `shader-link`: a draw's program was never built.

use super::Frame;
use crate::assets::shader::glsl::{Layout, Storage};
use crate::assets::shader::{Severity, ShaderStage, Source, parse_log};
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::seen::Seen;
use crate::diagnose::words::plural;
use crate::replay::Failure;
use crate::replay::slots::Slot;
use crate::settings::closest;

const MOST_BYTES_SHOWN: usize = 40;

pub fn check(_: &Frame, seen: &Seen) -> Vec<Finding> {
    let finding = match &seen.draw.shaders.failure {
        None | Some(Failure::NoProgram) => return Vec::new(),
        Some(Failure::Empty { stage }) => empty(seen, *stage),
        Some(Failure::Compile { stage, log }) => {
            not_glsl(seen, *stage).unwrap_or_else(|| compile_error(seen, *stage, log))
        }
        Some(Failure::Link { log }) => link_error(seen, log),
    };
    vec![finding.spoils(Aspect::Everything).sign(format!("program {}", seen.draw.program))]
}

fn empty(seen: &Seen, stage: ShaderStage) -> Finding {
    let finding =
        seen.error("shader-empty", format!("the {} shader's source is empty", stage.name())).sign("no source");
    match seen.shader_line(stage, 1, None).sent_by {
        Some(sender) => finding
            .at(Some(&sender), "this was given no text, as when a file is not found from the working folder")
            .fix("check each shader's file name, and run the program in the folder that has them"),
        None => finding
            .at(seen.calls.writer(Slot::Link(seen.draw.program)), "it has none by this call")
            .fix("call `glShaderSource` before `glCompileShader`"),
    }
}

fn not_glsl(seen: &Seen, stage: ShaderStage) -> Option<Finding> {
    let source = seen.shader_line(stage, 1, None);
    let sender =
        source.sent_by.filter(|_| !["#version", "main", ";\n"].iter().any(|word| source.text.contains(word)))?;
    let bytes: Vec<u8> = sender.call.get("string").items().iter().flat_map(|text| text.bytes()).copied().collect();
    let shown = bytes[..bytes.len().min(MOST_BYTES_SHOWN)].escape_ascii();
    let message =
        format!("the {} shader's source is not GLSL, but {}: \"{shown}\"", stage.name(), plural(bytes.len(), "byte"));
    let finding = seen.error("shader-source", message).sign("no source");
    Some(match source.text.contains('.') && bytes.iter().all(u8::is_ascii_graphic) {
        true => finding.at(Some(&sender), "that looks like a file's name").fix("read the file, and pass its text"),
        false => finding.at(Some(&sender), "that looks like memory that has been freed").fix(
            "keep the `std::string` in a variable until this call. `read(...).c_str()` points into a string that is \
             gone at the end of its line",
        ),
    })
}

fn compile_error(seen: &Seen, stage: ShaderStage, log: &str) -> Finding {
    let start = seen.shader_line(stage, 1, None);
    let diagnostics = parse_log(log, Some(&Source::from_text("", &start.text)));
    let mut errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let Some(first) = errors.next() else {
        let finding = seen.error("shader-compile", format!("the {} shader was never compiled", stage.name()));
        return finding
            .at(start.sent_by.as_ref(), "it is given its source here")
            .fix("call `glCompileShader` after this");
    };
    let finding = seen.error("shader-compile", format!("the {} shader does not compile", stage.name()));
    let finding = match &first.place {
        Some(place) => {
            let is_word = |c: &char| c.is_alphanumeric() || *c == '_';
            let word: String = place.text.chars().skip(place.column - 1).take_while(is_word).collect();
            let word = Some(word.as_str()).filter(|word| !word.is_empty() && first.message.contains(word));
            finding.at_line(seen.shader_line(stage, place.line, word), &first.message)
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

fn link_error(seen: &Seen, log: &str) -> Finding {
    let Some(link) = seen.calls.last_attempt(Slot::Link(seen.draw.program)) else {
        let finding = seen.error("shader-link", "the shader program was never linked");
        let finding = finding.at(seen.calls.last_attempt(Slot::ProgramInUse), "so it cannot be used");
        return finding.fix("call `glLinkProgram` once its shaders are attached");
    };
    let said: String = log
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(3)
        .map(|line| format!("\n    {}", line.trim()))
        .collect();
    let finding = seen.error("shader-link", "the shaders do not link").at(Some(link), "this failed");
    let finding = if said.is_empty() { finding } else { finding.note(format!("the driver says:{said}")) };
    let stages: Vec<ShaderStage> = seen.draw.shaders.sources.iter().map(|source| source.0).collect();
    for pair in stages.windows(2) {
        let Some((earlier, later)) = seen.parsed(pair[0]).zip(seen.parsed(pair[1])) else { continue };
        let outputs: Vec<_> = earlier.globals_with(Storage::Out).collect();
        let is_unmatched = |name: &str| log.contains(name) && outputs.iter().all(|output| output.name != name);
        let mut inputs =
            later.globals_with(Storage::In).filter(|it| it.location == Layout::Absent && it.block.is_none());
        let Some(input) = inputs.find(|input| is_unmatched(&input.name)) else { continue };
        let label = format!("the {} shader has no output `{}`", pair[0].name(), input.name);
        let finding = finding.at_line(seen.shader_line(pair[1], input.line, Some(&input.name)), label);
        let unread = outputs.iter().filter(|output| later.global(&output.name).is_none()).map(|it| it.name.as_str());
        let finding = match closest(&input.name, unread).and_then(|name| earlier.global(name)) {
            Some(near) => {
                finding.related_line(seen.shader_line(pair[0], near.line, Some(&near.name)), "nothing reads this")
            }
            None => finding,
        };
        return finding.fix("give the output and the input the same name");
    }
    finding
}
