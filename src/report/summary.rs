//! The results of one `diff` or `check`, for one subject or for a class of them.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use super::figures::Figures;
use super::group::Group;
use super::outcome::{Outcome, for_terminal};

#[derive(Default)]
pub struct Summary {
    /// Sorted by their groups.
    pub rows: Vec<Row>,
}

pub struct Row {
    /// As it was given.
    pub name: String,
    pub group: Group,
    /// Its outcome, or why it has none.
    pub result: Result<Outcome, String>,
    /// Only if there is to be a page.
    pub(super) figures: Option<Figures>,
}

impl Row {
    /// Its verdict, or "error".
    pub fn verdict(&self) -> &'static str {
        self.result.as_ref().map_or("error", |outcome| outcome.verdict)
    }

    /// The first thing that is wrong, where, and how many more there are.
    fn gist(&self) -> String {
        let outcome = match &self.result {
            Ok(outcome) => outcome,
            Err(error) => return error.lines().next().unwrap_or_default().to_owned(),
        };
        let Some(first) = outcome.findings.first() else { return outcome.caveat.trim().to_owned() };
        let place = first.location.as_ref().map(|it| format!("{}:{}: ", it.file, it.line)).unwrap_or_default();
        let more = if outcome.findings.len() > 1 {
            format!(" (and {} more)", outcome.findings.len() - 1)
        } else {
            String::new()
        };
        format!("{place}{}{}{more}", if first.is_error() { "" } else { "warning: " }, first.message)
    }

    fn json(&self) -> Value {
        let mut entry = match &self.result {
            Ok(outcome) => json!(outcome),
            Err(error) => json!({ "verdict": "error", "error": error }),
        };
        (entry["reference"], entry["group"]) = (json!(self.name), json!(self.group.words()));
        entry
    }
}

impl Summary {
    /// The worst of them.
    pub fn exit_status(&self) -> u8 {
        self.rows.iter().map(|row| row.result.as_ref().map_or(2, |it| u8::from(it.is_failure))).max().unwrap_or(2)
    }

    /// The rows of each group that has any.
    pub fn groups(&self) -> impl Iterator<Item = (Group, &[Row])> {
        self.rows.chunk_by(|a, b| a.group == b.group).map(|rows| (rows[0].group, rows))
    }

    /// Each error's id and the subjects that have it, the commonest first.
    pub fn commonest(&self) -> Vec<(&'static str, Vec<&str>)> {
        let mut by_id: BTreeMap<&'static str, Vec<&str>> = BTreeMap::new();
        for Row { name, result, .. } in &self.rows {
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
        let outcomes = || self.rows.iter().flat_map(|row| &row.result);
        let first = outcomes().next().map_or(&[][..], |outcome| &outcome.notes);
        first.iter().filter(|note| outcomes().all(|outcome| outcome.notes.contains(note))).cloned().collect()
    }

    pub fn json(&self) -> serde_json::Result<String> {
        if let [Row { result: Ok(only), .. }] = &self.rows[..] {
            return serde_json::to_string_pretty(only);
        }
        let programs: Vec<Value> = self.rows.iter().map(Row::json).collect();
        let commonest: Vec<Value> =
            self.commonest().iter().map(|(id, names)| json!({ "id": id, "programs": names })).collect();
        let badness = |Row { result, .. }: &&Row| {
            (result.is_err(), result.as_ref().ok().map(|it| (it.is_failure, it.verdict == "equivalent")))
        };
        let worst = self.rows.iter().max_by_key(badness).map(Row::verdict);
        serde_json::to_string_pretty(&json!({ "verdict": worst, "programs": programs, "commonest": commonest }))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let [Row { result: Ok(only), .. }] = &self.rows[..] {
            return only.fmt(formatter);
        }
        let width = self.rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0);
        for (group, rows) in self.groups() {
            writeln!(formatter, "\n{} ({}):", group.words(), rows.len())?;
            for row in rows {
                let line = format!("{:<10} {:<width$}  {}", row.verdict(), row.name, row.gist());
                writeln!(formatter, "{}", for_terminal(line.trim_end()))?;
            }
        }
        for (index, (id, names)) in self.commonest().iter().take(8).enumerate() {
            let heading = if index == 0 { "\nThe commonest causes:\n" } else { "" };
            writeln!(formatter, "{heading}{:>4} {id}: {}", names.len(), for_terminal(&names.join(", ")))?;
        }
        Ok(())
    }
}
