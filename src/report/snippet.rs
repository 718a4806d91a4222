//! Sets a finding out as rustc does an error: the marked lines, and then notes and a fix.

use std::fmt::Write;

use super::located::{Excerpt, Located};

pub fn headline(finding: &Located) -> String {
    format!("{}[{}]: {}", if finding.is_error() { "error" } else { "warning" }, finding.id, finding.message)
}

/// The excerpts file by file, the guilty one's first, and each file's in the order of their lines.
fn by_origin(excerpts: &[Excerpt]) -> Vec<Vec<&Excerpt>> {
    let mut groups: Vec<Vec<&Excerpt>> = Vec::new();
    for excerpt in excerpts {
        match groups.iter_mut().find(|group| group[0].origin == excerpt.origin) {
            Some(group) => group.push(excerpt),
            None => groups.push(vec![excerpt]),
        }
    }
    groups
}

/// The marked lines. It is empty, or begins with a new line.
pub fn marked_lines(finding: &Located) -> String {
    let (margin, mut text) = (margin(finding), String::new());
    for (index, mut group) in by_origin(&finding.excerpts).into_iter().enumerate() {
        let _ = write!(text, "\n{margin}{} {}\n{margin} |", if index == 0 { "-->" } else { ":::" }, group[0].place());
        group.sort_by_key(|excerpt| excerpt.line);
        let mut previous: Option<usize> = None;
        for Excerpt { line, code, marked, label, is_guilty, .. } in group {
            if previous.zip(*line).is_some_and(|(previous, line)| line > previous + 1) {
                text += "\n...";
            }
            if line.is_none() || *line != previous {
                let _ = write!(
                    text,
                    "\n{:>1$} | {code}",
                    line.map(|line| line.to_string()).unwrap_or_default(),
                    margin.len()
                );
            }
            let indent = " ".repeat(code[..marked.start].chars().count());
            let underline = (if *is_guilty { "^" } else { "-" }).repeat(code[marked.clone()].chars().count().max(1));
            text += format!("\n{margin} | {indent}{underline} {label}").trim_end();
            previous = *line;
        }
    }
    text
}

fn margin(finding: &Located) -> String {
    " ".repeat(finding.excerpts.iter().filter_map(|it| it.line).map(|line| line.to_string().len()).fold(2, usize::max))
}

/// What stands beneath the marked lines, each with its word.
pub fn remarks(finding: &Located) -> Vec<(&'static str, String)> {
    let mut remarks = Vec::new();
    // The source shows names, and the recording what they held.
    let hides_its_values = |call: &&String| {
        finding.excerpts.first().is_some_and(|it| !it.code.contains(call.as_str()) && !call.ends_with("...)"))
    };
    remarks.extend(finding.call.iter().filter(hides_its_values).map(|call| ("call", call.clone())));
    remarks.extend(finding.gl_error.iter().map(|error| ("rule", error.clone())));
    remarks.extend(finding.notes.iter().map(|note| ("note", note.clone())));
    let edited = finding.edit.as_ref().map(|edit| format!("\n    {}", edit.after)).unwrap_or_default();
    remarks.extend(finding.fix.iter().map(|fix| ("fix", format!("{fix}{edited}"))));
    remarks
}

pub fn text(finding: &Located) -> String {
    let margin = margin(finding);
    let remark = |(word, text): &(&str, String)| {
        format!("\n{margin} = {word}: {}", text.replace('\n', &format!("\n{margin}   ")))
    };
    headline(finding) + &marked_lines(finding) + &remarks(finding).iter().map(remark).collect::<String>()
}
