//! The links in the README and the manual.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::project;

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path())
}

fn pages() -> Vec<PathBuf> {
    let files = ["", "docs", "tests/data"].into_iter().flat_map(files_in);
    files.filter(|file| file.extension().is_some_and(|it| it == "md")).collect()
}

/// Without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// Each link within the project: the file that it names, and its anchor, which may be empty.
fn links(page: &Path) -> Vec<(PathBuf, String)> {
    let text = Regex::new("`[^`\n]*`").unwrap().replace_all(&prose(page), "code").into_owned();
    let link = Regex::new(r"\]\(([^)#]*)#?([^)]*)\)").unwrap();
    let found = link.captures_iter(&text).map(|found| found.extract().1).filter(|[file, _]| !file.contains("://"));
    found
        .map(|[file, anchor]| (if file.is_empty() { page.into() } else { page.with_file_name(file) }, anchor.into()))
        .collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut dead = Vec::new();
    for page in pages() {
        for (file, anchor) in links(&page) {
            if !file.exists() || !(anchor.is_empty() || anchors(&file).contains(&anchor)) {
                dead.push(format!("{}: {}#{anchor}", page.display(), file.display()));
            }
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}

#[test]
fn every_page_and_picture_has_a_link_to_it() {
    let linked: Vec<PathBuf> =
        pages().iter().flat_map(|page| links(page)).flat_map(|(file, _)| file.canonicalize()).collect();
    let files = files_in("docs").chain(files_in("docs/images")).filter(|file| file.is_file());
    let unlinked: Vec<PathBuf> = files.filter(|file| !linked.contains(&file.canonicalize().unwrap())).collect();
    assert!(unlinked.is_empty(), "{unlinked:#?}");
}
