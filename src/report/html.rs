//! One self-contained page. It has no script but the wipe's, and all text in it is escaped.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::encode_safe as escape;
use image::RgbImage;

use crate::compare::FrameResult;
use crate::compare::pixels::heat_map;
use crate::diagnose::cause::Finding;
use crate::report::outcome::{Outcome, Worst};
use crate::report::summary::{Summary, gist, word};

const START: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="envmap">"#;
const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = "for (const wipe of document.querySelectorAll('input'))
  wipe.addEventListener('input', () => wipe.previousElementSibling.style.setProperty('--wipe', wipe.value + '%'));";
const MAX_POINTS: usize = 200;

fn data_url(image: &RgbImage) -> Result<String> {
    let mut png = Vec::new();
    crate::host::output::encode_png(image, &mut png)?;
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png)))
}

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

fn finding(Finding { message, fix, call, gl_error, edit, .. }: &Finding) -> String {
    let mut html = prose(message);
    html.extend(edit.iter().map(|edit| marked(&edit.before, &edit.after, "del")));
    html.extend(call.iter().map(|call| format!("<p>The call:</p><pre>{}</pre>", escape(call))));
    html.extend(gl_error.iter().map(|error| format!("<p>The driver refused it:</p><pre>{}</pre>", escape(error))));
    html.extend(fix.iter().map(|fix| prose(fix).replacen("<p>", "<p><b>Fix:</b> ", 1)));
    html.extend(edit.iter().map(|edit| marked(&edit.after, &edit.before, "ins")));
    format!("<li>{html}</li>")
}

/// The share of pixels that differ, against the frame's number. Of many frames, each point is the worst of a few.
fn chart(frames: &[FrameResult], (width, height): (u32, u32)) -> String {
    let groups = frames.chunks(frames.len().div_ceil(MAX_POINTS));
    let points: Vec<&FrameResult> =
        groups.filter_map(|group| group.iter().max_by_key(|it| it.differing_pixels)).collect();
    let share = |point: &FrameResult| point.differing_pixels as f64 * 100.0 / (f64::from(width) * f64::from(height));
    let most = points.iter().map(|point| share(point)).fold(0.0, f64::max);
    if frames.len() < 2 || most == 0.0 {
        return String::new();
    }
    let top = [0.01, 0.1, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0].into_iter().find(|&top| top >= most).unwrap_or(100.0);
    let (first, last) = (frames[0].frame, frames[frames.len() - 1].frame);
    let x = |frame: u32| 70.0 + f64::from(frame - first) * 700.0 / f64::from(last - first);
    let y = |share: f64| 170.0 - share * 160.0 / top;
    let mut svg = String::new();
    for share in [0.0, top / 2.0, top] {
        let y = y(share);
        svg += &format!(r#"<path d="M60 {y}H780"/><text x="54" y="{}" text-anchor="end">{share}%</text>"#, y + 4.0);
    }
    let mut ticks: Vec<u32> = (0..=5).map(|tick| first + (u64::from(last - first) * tick / 5) as u32).collect();
    ticks.dedup();
    for frame in ticks {
        svg += &format!(r#"<text x="{:.0}" y="192" text-anchor="middle">frame {frame}</text>"#, x(frame));
    }
    let line: String = points.iter().map(|point| format!("{:.1},{:.1} ", x(point.frame), y(share(point)))).collect();
    svg += &format!(r#"<polyline points="{line}"/>"#);
    for point in points {
        let FrameResult { frame, verdict, differing_pixels, largest_step } = point;
        let (class, x, y) = (verdict.word(), x(*frame), y(share(point)));
        let title = format!("frame {frame}: {differing_pixels} pixels, largest step {largest_step}");
        svg += &format!(r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="3.5"><title>{title}</title></circle>"#);
    }
    format!(r#"<h2>Pixels that differ, in each frame compared</h2><svg viewBox="0 0 810 200" role="img">{svg}</svg>"#)
}

pub fn section(outcome: &Outcome, worst: &Worst) -> Result<String> {
    let (verdict, reference, frame) = (outcome.verdict.word(), escape(&outcome.reference), outcome.worst_frame);
    let notes: String = outcome.notes.iter().map(|note| format!("<li>{}</li>", prose(note))).collect();
    let causes: String = outcome.findings.iter().map(finding).collect();
    let facts: String =
        outcome.facts().iter().map(|(label, text)| format!("<dt>{label}</dt><dd>{}</dd>", escape(text))).collect();
    let (actual, expected) = (data_url(&worst.actual)?, data_url(&worst.expected)?);
    let (heat, chart, whose) =
        (data_url(&heat_map(&worst.errors, outcome.size))?, chart(&outcome.frames, outcome.size), outcome.whose);
    Ok(format!(
        r#"<h1><span class="{verdict}">{verdict}</span> {reference}</h1>
<ul class="notes">{notes}</ul>
<ul class="causes">{causes}</ul>
<h2>Frame {frame}</h2>
<div class="pictures">
<figure>
<figcaption class="ends"><span>yours</span><span>{whose}</span></figcaption>
<div class="pair"><img alt="{whose}" src="{expected}"><img alt="yours" src="{actual}"></div>
<input type="range" min="0" max="100" value="50" aria-label="wipe between the pictures" autocomplete="off">
</figure>
<figure><figcaption>Where they differ: black is none, yellow is most</figcaption><img alt="heat \
    map" src="{heat}"></figure>
</div>
{chart}
<dl>{facts}</dl>
"#
    ))
}

/// `sections` are by their places among the summary's results.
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

pub fn page(summary: &Summary, sections: &[(usize, String)]) -> String {
    let (mut title, mut body) = (format!("{} programs", summary.results.len()), String::new());
    if let [(name, result)] = &summary.results[..] {
        title = format!("{}: {}", word(result), escape(name));
    } else {
        body = format!("<h1>{title}</h1><table>");
        for (index, (name, result)) in summary.results.iter().enumerate() {
            let (verdict, name) = (word(result), escape(name));
            let (name, text) = match result {
                Ok(_) => (format!(r##"<a href="#s{index}">{name}</a>"##), gist(result)),
                Err(error) => (name.into(), error.clone()),
            };
            body += &format!(r#"<tr><td><span class="{verdict}">{verdict}</span><td>{name}<td>{}"#, prose(&text));
        }
        body += "</table><h2>The commonest causes</h2><table>";
        for (id, names) in summary.commonest() {
            body += &format!("<tr><td>{}<td><code>{id}</code><td>{}", names.len(), escape(&names.join(", ")));
        }
        body += "</table>";
    }
    body.extend(sections.iter().map(|(index, section)| format!("<section id=\"s{index}\">{section}</section>\n")));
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
