//! An answer, for the terminal.

use super::{Answer, Trace, show_numbers};

impl Answer {
    /// With at most this many of each shader's steps and lookups.
    pub fn text(&self, most: usize) -> String {
        let ((x, y), frame) = (self.pixel, self.frame);
        let mut lines = vec![
            format!("pixel {x},{y} of frame {frame}: {}", self.shader().unwrap_or("nothing is drawn there")),
            format!("  colour  {}", show_numbers(&self.colour())),
        ];
        lines.extend(self.warning().map(|warning| format!("  warning {warning}")));
        lines.extend(self.watched().map(|step| format!("  watch   {step}")));
        lines.extend(self.fragment.iter().flat_map(|trace| lines_of(trace, most)));
        if let Some(vertex) = &self.vertex {
            lines.push(format!(
                "\nvertex {}, a corner of that triangle: {}",
                self.vertex_index,
                vertex.stage().source.name
            ));
            lines.extend(lines_of(vertex, most));
        }
        lines.join("\n") + "\n"
    }
}

fn lines_of(trace: &Trace, most: usize) -> Vec<String> {
    let mut lines: Vec<String> = trace.inputs.iter().map(|input| format!("  input   {input}")).collect();
    lines.extend(trace.uniforms.iter().map(|uniform| format!("  uniform {uniform}")));
    let say_the_rest = |lines: &mut Vec<String>, shown: usize, count: usize, what: &str| {
        if count > shown.min(most) {
            lines.push(format!("  ...and {} more {what}", count - shown.min(most)));
        }
    };
    let lookups = trace.lookups.iter().take(most);
    lines.extend(lookups.map(|lookup| format!("  lookup  {}", lookup.to_string().replace('\n', ": "))));
    say_the_rest(&mut lines, trace.lookups.len(), trace.lookup_count, "lookups");

    let (mut last_line, mut file) = (0, trace.stage().source.name.as_str());
    for step in trace.steps.iter().take(most) {
        if std::mem::replace(&mut last_line, step.line) != step.line {
            let line = trace.stage().line(step.line);
            if std::mem::replace(&mut file, &line.file) != &*line.file {
                lines.push(format!("  in {file}"));
            }
            lines.push(format!("{:>7} | {}", line.number, line.code.trim()));
        }
        lines.push(format!("        |     {step}"));
    }
    say_the_rest(&mut lines, trace.steps.len(), trace.step_count, "steps");
    if !trace.not_run.is_empty() {
        lines.push(format!("  not run {}", ranges_not_run(trace).join(", ")));
    }
    lines
}

/// Such as `7`, `9-12` and `noise.glsl:4`.
fn ranges_not_run(trace: &Trace) -> Vec<String> {
    let (stage, lines) = (trace.stage(), trace.not_run.iter().copied().collect::<Vec<_>>());
    let describe = |run: &[usize]| {
        let (first, last) = (stage.line(run[0]), stage.line(run[run.len() - 1]));
        let start = if *first.file == stage.source.name { first.number.to_string() } else { trace.place(run[0]) };
        if run.len() > 1 { format!("{start}-{}", last.number) } else { start }
    };
    lines.chunk_by(|&a, &b| a + 1 == b && stage.line(a).file == stage.line(b).file).map(describe).collect()
}
