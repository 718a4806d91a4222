//! How a class is sorted: a broken program is told from one that only looks different.

use super::outcome::Outcome;
use crate::record::built::NotBuilt;
use crate::record::handover::Stopped;

/// In the order that they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// `check` would fail it, or it crashed or hung.
    Mistake,
    Differs,
    Same,
    /// `check`'s, which compares nothing.
    Passed,
    NotBuilt,
    NoVerdict,
}

impl Group {
    pub fn of_outcome(outcome: &Outcome) -> Self {
        match (outcome.is_failure, outcome.compared.is_some()) {
            (true, true) if !outcome.has_mistake => Self::Differs,
            (true, _) => Self::Mistake,
            (false, true) => Self::Same,
            (false, false) => Self::Passed,
        }
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        if error.is::<NotBuilt>() {
            Self::NotBuilt
        } else if error.downcast_ref().is_some_and(|stopped: &Stopped| stopped.is_a_mistake) {
            Self::Mistake
        } else {
            Self::NoVerdict
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Mistake => "has a mistake",
            Self::Differs => "differs",
            Self::Same => "the same",
            Self::Passed => "no mistake found",
            Self::NotBuilt => "not built",
            Self::NoVerdict => "no verdict",
        }
    }
}
