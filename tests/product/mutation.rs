//! One-line edits of a program, and whether the errors that `diff` gives for one are at that edit.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::Sandbox;

/// A call that is missing may be blamed on a call this near, which sets the same object up.
const NEARBY: usize = 3;

/// What every build begins with. It is compiled once, since that takes most of a build's time.
pub const PRELUDE: &str = "#include \"envmap.h\"\n#include <GL/glew.h>\n#include <GLFW/glfw3.h>\n#include <vector>\n";

pub struct Mutant {
    pub file: String,
    pub title: String,
    pub text: String,
    line: usize,
    original: String,
    is_deletion: bool,
}

/// Of each indented line before `main`: its deletion, and each slip that fits it. A shader's declarations get the slips too.
pub fn mutants_of(folder: &Path, file: &str, slips: &[(&str, &str)]) -> Vec<Mutant> {
    let original = fs::read_to_string(folder.join(file)).unwrap();
    let lines: Vec<&str> = original.lines().collect();
    let before_main = lines.iter().enumerate().take_while(|(_, line)| **line != "int main() {");
    let mut mutants = Vec::new();
    for (index, line) in before_main.filter(|(_, line)| line.starts_with("    ") || !file.ends_with(".cpp")) {
        let slips = slips.iter().filter(|slip| line.contains(slip.0)).map(|(from, to)| line.replacen(from, to, 1));
        for edited in line.starts_with("    ").then(String::new).into_iter().chain(slips) {
            let is_deletion = edited.is_empty();
            // Without a declaration, C++ does not compile.
            if is_deletion && file.ends_with(".cpp") && line.trim().starts_with("const ") {
                continue;
            }
            let what = if is_deletion { format!("without {}", line.trim()) } else { edited.trim().to_owned() };
            let text = [&lines[..index], &[&edited], &lines[index + 1..]].concat().join("\n") + "\n";
            let (title, original) = (format!("{file}:{}: {what}", index + 1), original.clone());
            mutants.push(Mutant { file: file.into(), title, text, line: index + 1, original, is_deletion });
        }
    }
    mutants
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.starts_with(char::is_alphabetic))
}

/// The variable that a statement gives a value to.
fn assigned(code: &str) -> Option<&str> {
    match code.split_once("= ") {
        Some((left, _)) => words(left.split(['.', '[']).next()?).last(),
        None => code.contains("glGen").then(|| words(code).last()).flatten(),
    }
}

impl Mutant {
    /// `diff`'s JSON, or its message if it could not compare.
    pub fn result_of(&self, sandbox: &Sandbox, arguments: &str) -> Result<Value, String> {
        let output = sandbox.command(&format!("diff {arguments} --json")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        let message = |_| said.split_once("envmap: ").expect(&self.title).1.trim().to_owned();
        serde_json::from_slice(&output.stdout).map_err(message)
    }

    /// The edited line, each line that reads a variable which it feeds, and the functions that those lines call.
    fn reach(&self) -> BTreeSet<usize> {
        let lines: Vec<&str> = self.original.lines().collect();
        let mut reached = BTreeSet::from([self.line]);
        let mut waiting = vec![self.line];
        while let Some(number) = waiting.pop() {
            let code = lines[number - 1];
            let reads = |other: &usize| words(lines[other - 1]).any(|word| Some(word) == assigned(code));
            let mut next: Vec<usize> = (1..=lines.len()).filter(reads).collect();
            let header = format!("void {}(", words(code).next().unwrap_or_default());
            if let Some(start) = lines.iter().position(|line| line.starts_with(&header)) {
                next.extend((start + 2..).take_while(|number| lines[number - 1] != "}"));
            }
            waiting.extend(next.into_iter().filter(|&number| reached.insert(number)));
        }
        reached
    }

    /// A deleted line cannot be shown. The draw that lacks it will do, or the call beside it.
    fn is_blamed_by(&self, file: &str, line: usize) -> bool {
        if !file.ends_with(&self.file) {
            return false;
        }
        let code = self.original.lines().nth(line - 1).unwrap_or_default();
        let stands_for_it = line.abs_diff(self.line) <= NEARBY || code.contains("glDraw");
        // What a GL call binds or enables is carried by the call next to it.
        let carries_it = line.abs_diff(self.line) == 1 && code.trim().starts_with("gl") && file.ends_with(".cpp");
        self.reach().contains(&line) || carries_it || (self.is_deletion && stands_for_it)
    }
}

/// The file and line of each error in `diff`'s text, with those of the related lines.
fn places_of_errors(text: &str) -> Vec<Vec<(&str, usize)>> {
    fn place(line: &str) -> Option<(&str, usize)> {
        let (file, number) = line.trim().strip_prefix("--> ").or(line.trim().strip_prefix("::: "))?.rsplit_once(':')?;
        Some((file, number.parse().ok()?))
    }
    let errors = text.split("error[").skip(1).map(|error| error.split("warning[").next().unwrap());
    errors.map(|error| error.lines().filter_map(place).collect()).collect()
}

/// `None` if the edit leaves the picture as it was.
pub fn text_of(result: &Result<Value, String>, unedited: &Value) -> Option<String> {
    match result {
        Ok(json) if json["frames"] == unedited["frames"] => {
            assert_eq!(json["verdict"], unedited["verdict"], "{json:#}");
            None
        }
        Ok(json) => {
            let causes: Vec<&str> = json["causes"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
            Some(causes.join("\n"))
        }
        Err(message) => Some(message.clone()),
    }
}

pub struct Score {
    /// How many edits change the picture.
    pub shown: usize,
    with_one_error: usize,
    /// What was said of each of those that do not get exactly one error at the edit.
    pub misses: Vec<String>,
}

impl Score {
    pub fn of(mutants: &[Mutant], results: &[Result<Value, String>], unedited: &Value) -> Self {
        let mut score = Self { shown: 0, with_one_error: 0, misses: Vec::new() };
        for (mutant, result) in mutants.iter().zip(results) {
            let Some(text) = text_of(result, unedited) else { continue };
            score.shown += 1;
            score.with_one_error += usize::from(places_of_errors(&text).len() == 1 && !text.contains("[not-found]"));
            let is_at_the_edit = |places: &Vec<(&str, usize)>| places.iter().any(|it| mutant.is_blamed_by(it.0, it.1));
            if !matches!(&places_of_errors(&text)[..], [only] if is_at_the_edit(only)) {
                score.misses.push(format!("### {}\n{text}", mutant.title));
            }
        }
        score
    }

    /// Nearly all must get exactly one error, and `percent` of them must get it at the edit.
    pub fn assert_at_least(&self, percent: usize) {
        let summary = format!(
            "{}\n{} edits show, {} get one error, and {} miss",
            self.misses.join("\n\n"),
            self.shown,
            self.with_one_error,
            self.misses.len()
        );
        println!("{summary}");
        assert!(self.shown > 100 && self.with_one_error * 100 >= self.shown * 95, "{summary}");
        assert!((self.shown - self.misses.len()) * 100 >= self.shown * percent, "{summary}");
    }
}
