//! The results of one `diff` or `check`, for one subject or for a class of them.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use crate::report::outcome::{Outcome, for_terminal};

#[derive(Default)]
pub struct Summary {
    /// Each subject's name, and its outcome or why it has none.
    pub results: Vec<(String, Result<Outcome, String>)>,
}

/// A result's verdict, or "error".
pub fn word(result: &Result<Outcome, String>) -> &'static str {
    result.as_ref().map_or("error", |outcome| outcome.verdict)
}

/// The first thing that is wrong, where, and how many more there are.
fn gist(result: &Result<Outcome, String>) -> String {
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(error) => return error.lines().next().unwrap_or_default().to_owned(),
    };
    let Some(first) = outcome.findings.first() else { return outcome.caveat.trim().to_owned() };
    let place = first.location.as_ref().map(|it| format!("{}:{}: ", it.file, it.line)).unwrap_or_default();
    let more =
        if outcome.findings.len() > 1 { format!(" (and {} more)", outcome.findings.len() - 1) } else { String::new() };
    format!("{place}{}{}{more}", if first.is_error() { "" } else { "warning: " }, first.message)
}

/// For one of several subjects, whose longest name is `width` characters.
pub fn line(name: &str, width: usize, result: &Result<Outcome, String>) -> String {
    for_terminal(format!("{:<10} {name:<width$}  {}", word(result), gist(result)).trim_end())
}

impl Summary {
    /// The worst of them.
    pub fn exit_status(&self) -> u8 {
        let status = |result: &Result<Outcome, String>| result.as_ref().map_or(2, |it| u8::from(it.is_failure));
        self.results.iter().map(|(_, result)| status(result)).max().unwrap_or(2)
    }

    /// Each error's id and the subjects that have it, the commonest first.
    pub fn commonest(&self) -> Vec<(&'static str, Vec<&str>)> {
        let mut by_id: BTreeMap<&'static str, Vec<&str>> = BTreeMap::new();
        for (name, result) in &self.results {
            for finding in result.iter().flat_map(|outcome| &outcome.findings).filter(|it| it.is_error()) {
                let names = by_id.entry(finding.id).or_default();
                names.push(name);
                names.dedup();
            }
        }
        let mut commonest: Vec<_> = by_id.into_iter().collect();
        commonest.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
        commonest
    }

    /// Those that every outcome has.
    pub fn common_notes(&self) -> Vec<String> {
        let outcomes = || self.results.iter().flat_map(|(_, result)| result);
        let first = outcomes().next().map_or(&[][..], |outcome| &outcome.notes);
        first.iter().filter(|note| outcomes().all(|outcome| outcome.notes.contains(note))).cloned().collect()
    }

    pub fn json(&self) -> serde_json::Result<String> {
        if let [(_, Ok(only))] = &self.results[..] {
            return serde_json::to_string_pretty(only);
        }
        let entry = |(name, result): &(String, Result<Outcome, String>)| match result {
            Ok(outcome) => json!(outcome),
            Err(error) => json!({ "verdict": "error", "reference": name, "error": error }),
        };
        let programs: Vec<Value> = self.results.iter().map(entry).collect();
        let commonest: Vec<Value> =
            self.commonest().iter().map(|(id, names)| json!({ "id": id, "programs": names })).collect();
        let worst = self
            .results
            .iter()
            .map(|(_, result)| result)
            .max_by_key(|it| (it.is_err(), it.as_ref().ok().map(|it| (it.is_failure, it.verdict == "equivalent"))));
        serde_json::to_string_pretty(
            &json!({ "verdict": worst.map(word), "programs": programs, "commonest": commonest }),
        )
    }
}

/// Of several, only what follows their lines.
impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let [(_, Ok(only))] = &self.results[..] {
            return only.fmt(formatter);
        }
        for (index, (id, names)) in self.commonest().iter().take(8).enumerate() {
            let heading = if index == 0 { "\nThe commonest causes:\n" } else { "" };
            writeln!(formatter, "{heading}{:>4} {id}: {}", names.len(), for_terminal(&names.join(", ")))?;
        }
        Ok(())
    }
}
