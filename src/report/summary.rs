//! The results of one `diff`, for one reference or for a class of them.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use crate::compare::Verdict;
use crate::report::outcome::{Outcome, for_terminal};

#[derive(Default)]
pub struct Summary {
    /// Each reference's name, and its outcome or why it has none.
    pub results: Vec<(String, Result<Outcome, String>)>,
}

/// A result's verdict, or "error".
pub fn word(result: &Result<Outcome, String>) -> &'static str {
    result.as_ref().map_or("error", |outcome| outcome.verdict.word())
}

/// The first line of the first thing that is wrong, and how many more there are.
pub fn gist(result: &Result<Outcome, String>) -> String {
    let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();
    match result.as_ref().map(|outcome| &outcome.findings[..]) {
        Err(error) => first_line(error),
        Ok([]) => String::new(),
        Ok([only]) => first_line(&only.message),
        Ok([first, rest @ ..]) => format!("{} (and {} more)", first_line(&first.message), rest.len()),
    }
}

impl Summary {
    /// The worst of them.
    pub fn exit_status(&self) -> u8 {
        let status = |result: &Result<Outcome, String>| {
            result.as_ref().map_or(2, |it| u8::from(it.verdict == Verdict::Different))
        };
        self.results.iter().map(|(_, result)| status(result)).max().unwrap_or(2)
    }

    /// Each finding's id and the references that have it, the commonest first.
    pub fn commonest(&self) -> Vec<(&'static str, Vec<&str>)> {
        let mut by_id: BTreeMap<&'static str, Vec<&str>> = BTreeMap::new();
        for (name, result) in &self.results {
            for finding in result.iter().flat_map(|outcome| &outcome.findings) {
                let names = by_id.entry(finding.id).or_default();
                names.push(name);
                names.dedup();
            }
        }
        let mut commonest: Vec<_> = by_id.into_iter().collect();
        commonest.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
        commonest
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
            .max_by_key(|it| (it.is_err(), it.as_ref().ok().map(|it| it.verdict)));
        serde_json::to_string_pretty(
            &json!({ "verdict": worst.map(word), "programs": programs, "commonest": commonest }),
        )
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let [(_, Ok(only))] = &self.results[..] {
            return only.fmt(formatter);
        }
        let width = self.results.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (name, result) in &self.results {
            writeln!(
                formatter,
                "{}",
                for_terminal(format!("{:<10} {name:<width$}  {}", word(result), gist(result)).trim_end())
            )?;
        }
        for (index, (id, names)) in self.commonest().iter().take(8).enumerate() {
            let heading = if index == 0 { "\nThe commonest causes:\n" } else { "" };
            writeln!(formatter, "{heading}{:>4} {id}: {}", names.len(), for_terminal(&names.join(", ")))?;
        }
        Ok(())
    }
}
