//! One self-contained page. It has no script but the wipe's, and all text in it is escaped.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use html_escape::encode_safe as escape;

use super::chart::chart;
use super::figures::Figures;
use super::group::Group;
use super::located::Located;
use super::outcome::Outcome;
use super::snippet;
use super::summary::{Row, Summary};

const START: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="envmap">"#;
const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = "for (const wipe of document.querySelectorAll('input'))
  wipe.addEventListener('input', () => wipe.previousElementSibling.style.setProperty('--wipe', wipe.value + '%'));";

/// What stands between backticks is code, and so is an indented line, such as a driver's log.
fn prose(text: &str) -> String {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { format!("<code>{}</code>", escape(part)) } else { escape(part).into() }
    };
    let line = |line: &str| match line.strip_prefix("    ") {
        Some(code) => format!("<pre>{}</pre>", escape(code)),
        None => format!("<p>{}</p>", line.split('`').enumerate().map(part).collect::<String>()),
    };
    text.lines().map(line).collect()
}

/// `line`, with what `other` does not share at either end inside `tag`.
fn marked(line: &str, other: &str, tag: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let shared = |a: &mut dyn Iterator<Item = char>, b: &mut dyn Iterator<Item = char>| -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    };
    let start = line[..shared(&mut line.chars(), &mut other.chars())].trim_end_matches(is_word).len();
    let end = line.len() - shared(&mut line[start..].chars().rev(), &mut other[start..].chars().rev());
    let [before, change, after] = [&line[..start], &line[start..end], &line[end..]].map(escape);
    format!("<pre>{before}<{tag}>{change}</{tag}>{after}</pre>")
}

fn finding(finding: &Located) -> String {
    let lines = snippet::marked_lines(finding);
    let mut html = format!("<b>{}</b>", prose(&snippet::headline(finding)));
    if !lines.is_empty() {
        html += &format!(r#"<pre class="lines">{}</pre>"#, escape(&lines[1..]));
    }
    // The edit is shown below, with its change marked.
    for (word, text) in snippet::remarks(&Located { edit: None, ..finding.clone() }) {
        html += &prose(&text).replacen("<p>", &format!("<p><i>{word}:</i> "), 1);
    }
    if let Some(edit) = &finding.edit {
        html += &(marked(&edit.before, &edit.after, "del") + &marked(&edit.after, &edit.before, "ins"));
    }
    format!(r#"<li class="{}">{html}</li>"#, if finding.is_error() { "grave" } else { "mild" })
}

fn notes<'a>(notes: impl Iterator<Item = &'a String>) -> String {
    format!(r#"<ul class="notes">{}</ul>"#, notes.map(|note| format!("<li>{}</li>", prose(note))).collect::<String>())
}

fn details(outcome: &Outcome, figures: Option<&Figures>, common_notes: &[String]) -> String {
    let findings: String = outcome.findings.iter().map(finding).collect();
    let notes = notes(outcome.notes.iter().filter(|note| !common_notes.contains(note)));
    let facts: String =
        outcome.facts().iter().map(|(label, text)| format!("<dt>{label}</dt><dd>{}</dd>", escape(text))).collect();
    let verdict = outcome.verdict;
    let pictures = figures.map_or("", |figures| &figures.html);
    let chart = outcome
        .compared
        .as_ref()
        .filter(|_| outcome.is_failure)
        .map(|it| chart(&it.frames, it.size))
        .unwrap_or_default();
    format!(
        r#"<ul class="findings">{findings}</ul>
{notes}
{pictures}
{chart}
<dl><dt>verdict</dt><dd>{verdict}</dd>{facts}</dl>
"#
    )
}

fn badge(group: Group) -> String {
    format!(r#"<span class="{}">{}</span>"#, group.words().replace(' ', "-"), group.words())
}

fn thumbnail(address: &str) -> String {
    format!(r#"<img alt="" src="{address}">"#)
}

/// Its first finding, in a few lines.
fn gist(outcome: &Outcome) -> String {
    let Some(first) = outcome.findings.first() else { return String::new() };
    let mut lines = vec![format!("{}{}", if first.is_error() { "" } else { "warning: " }, first.message)];
    lines.extend(first.excerpts.first().map(|it| format!("at {}", it.place())));
    lines.extend(first.fix.as_ref().filter(|_| first.edit.is_none()).map(|fix| format!("fix: {fix}")));
    lines.extend((outcome.findings.len() > 1).then(|| format!("and {} more", outcome.findings.len() - 1)));
    lines.join("\n")
}

/// `index` is that of the row's section.
fn card(index: usize, row: &Row) -> String {
    let picture = row.figures.as_ref().map(|figures| thumbnail(&figures.thumbnail)).unwrap_or_default();
    let (text, caveat) = match &row.result {
        Ok(outcome) => (gist(outcome), outcome.caveat),
        Err(error) => (error.lines().next().unwrap_or_default().to_owned(), ""),
    };
    let (badge, name) = (badge(row.group), escape(&row.name));
    format!(r##"<div>{picture}<p>{badge} <a href="#s{index}">{name}</a>{caveat}</p>{}</div>"##, prose(&text))
}

/// The reference, and then each group's programs.
fn grids(summary: &Summary) -> String {
    let grid = |heading: &str, cards: &str| format!(r#"<h2>{heading}</h2><div class="grid">{cards}</div>"#);
    let reference = summary.rows.iter().find_map(|row| row.figures.as_ref()?.reference_thumbnail.as_deref());
    let mut html = reference.map(|it| grid("The reference", &thumbnail(it))).unwrap_or_default();
    let mut indices = 0..;
    for (group, rows) in summary.groups() {
        let cards: String = rows.iter().zip(&mut indices).map(|(row, index)| card(index, row)).collect();
        html += &grid(&format!("{} ({})", group.words(), rows.len()), &cards);
    }
    html
}

fn commonest(summary: &Summary) -> String {
    let row = |(id, names): &(&str, Vec<&str>)| {
        format!("<tr><td>{}<td><code>{id}</code><td>{}", names.len(), escape(&names.join(", ")))
    };
    let rows: String = summary.commonest().iter().map(row).collect();
    if rows.is_empty() { rows } else { format!("<h2>The commonest causes</h2><table>{rows}</table>") }
}

/// A report may replace only another report.
pub fn check_place(path: &Path) -> Result<()> {
    let is_html = path.extension().is_some_and(|found| ["html", "htm"].iter().any(|it| found.eq_ignore_ascii_case(it)));
    ensure!(is_html, "--report writes a page, so its name must end in .html");
    if path.is_file() {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|file| file.take(START.len() as u64).read_to_end(&mut start));
        let is_free = read.is_ok() && (start.is_empty() || start == START.as_bytes());
        ensure!(is_free, "{} is not a report of envmap's; move it away, or choose another --report", path.display());
    }
    Ok(())
}

pub fn page(summary: &Summary) -> String {
    let (mut title, mut body, mut common_notes) =
        (format!("{} programs", summary.rows.len()), String::new(), Vec::new());
    let is_class = summary.rows.len() > 1;
    if let [only] = &summary.rows[..] {
        title = format!("{}: {}", only.verdict(), escape(&only.name));
    } else {
        common_notes = summary.common_notes();
        body = format!("<h1>{title}</h1>{}{}{}", grids(summary), commonest(summary), notes(common_notes.iter()));
    }
    for (index, row) in summary.rows.iter().enumerate() {
        let badge = match is_class {
            true => badge(row.group),
            false => format!(r#"<span class="{0}">{0}</span>"#, row.verdict()),
        };
        let (caveat, details) = match &row.result {
            Ok(outcome) => (outcome.caveat, details(outcome, row.figures.as_ref(), &common_notes)),
            Err(error) => ("", format!("<pre>{}</pre>", escape(error))),
        };
        let name = escape(&row.name);
        body += &format!("<section id=\"s{index}\"><h1>{badge} {name}{caveat}</h1>\n{details}</section>\n");
    }
    format!(
        r#"{START}
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{STYLE}</style>
{body}<script>{SCRIPT}</script>
</html>
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_set_as_code_with_its_change_marked() {
        assert_eq!(prose("a `b<` c\n    d"), "<p>a <code>b&lt;</code> c</p><pre>d</pre>");
        assert_eq!(marked("r = -f(é);", "r = f(é);", "ins"), "<pre>r = <ins>-</ins>f(é);</pre>");
        assert_eq!(marked("a * vx * m", "a * vy * m", "del"), "<pre>a * <del>vx</del> * m</pre>");
    }
}
