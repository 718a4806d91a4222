//! `not-found`, `picture` and `call-differs`: what can still be said when no experiment finds a cause.

use std::rc::Rc;

use super::shader_logic;
use crate::diagnose::finding::Finding;
use crate::diagnose::words::numbers;
use crate::record::recording::call::Argument;
use crate::replay::history::{History, Played};

/// If more calls than this differ, the programs are written in different ways, and the first tells nothing.
const MOST_CALLS: usize = 3;

pub fn finding(frame: u32, unfollowed: &[String], symptom: String) -> Finding {
    let finding = Finding::error("not-found", frame, "no cause was found for this difference").note(symptom);
    match unfollowed {
        [] => finding,
        _ => finding.note(format!("envmap's experiments cannot follow {}", unfollowed.join(", "))),
    }
}

/// What a picture alone shows.
pub fn symptom(frame: u32, text: &str) -> Finding {
    let (message, fix) =
        text.split_once("\nFix: ").map_or((text, None), |(message, fix)| (message, Some(fix.to_owned())));
    Finding { fix, ..Finding::error("picture", frame, message).sign("picture") }
}

fn is_same(a: &Argument, b: &Argument) -> bool {
    match (a, b) {
        (Argument::List(a), Argument::List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Argument::Number(a), Argument::Number(b)) => (a - b).abs() <= 1e-5 * b.abs().max(1.0),
        _ => a == b,
    }
}

/// For two programs that make the same calls but for a few, in this frame or in the first.
pub fn differing_call(actual: &History, expected: &History, frame: u32, whose: &str) -> Option<Finding> {
    [frame, 1].into_iter().find_map(|frame| {
        let [actual, expected] = [actual, expected].map(|history| {
            history
                .calls
                .iter()
                .filter(|it| it.frame == frame && !it.call.is_fake)
                .cloned()
                .collect::<Vec<Rc<Played>>>()
        });
        let are_alike = |(a, b): &(&Rc<Played>, &Rc<Played>)| {
            a.name() == b.name() && a.call.arguments.iter().zip(&b.call.arguments).all(|(a, b)| is_same(a, b))
        };
        let start = actual.iter().zip(&expected).take_while(are_alike).count();
        let (rest, expected_rest) = (&actual[start..], &expected[start..]);
        let end = rest.iter().rev().zip(expected_rest.iter().rev()).take_while(are_alike).count();
        let (own, theirs) = (&rest[..rest.len() - end], &expected_rest[..expected_rest.len() - end]);
        let differing = own.iter().zip(theirs).filter(|pair| !are_alike(pair)).count();
        let is_in_step = own.len() == theirs.len() && own.iter().zip(theirs).all(|(a, b)| a.name() == b.name());
        if own.len().max(theirs.len()) > MOST_CALLS && !(is_in_step && differing <= actual.len() / 4) {
            return None;
        }
        describe(own.first(), theirs.first(), rest.first(), frame, whose)
    })
}

fn describe(
    own: Option<&Rc<Played>>,
    expected: Option<&Rc<Played>>,
    next: Option<&Rc<Played>>,
    frame: u32,
    whose: &str,
) -> Option<Finding> {
    let error = |message: String| Finding::error("call-differs", frame, message);
    let finding = match (own, expected) {
        (Some(own), Some(expected)) if own.name() == "glShaderSource" && expected.name() == own.name() => {
            let text =
                |played: &Played| played.call.get("string").items().iter().map(|it| it.text()).collect::<String>();
            shader_logic::changed_text(
                error(format!("a shader's text is not {whose}")),
                own,
                &text(own),
                &text(expected),
                whose,
            )
        }
        (Some(own), Some(expected)) => {
            let [own_text, expected_text] = [own, expected].map(|played| in_full(played));
            match own_text == expected_text {
                true => error(format!("`{own_text}` is given other data than in {whose} program")),
                false => error(format!("the program calls `{own_text}` where {whose} calls `{expected_text}`")),
            }
            .at(Some(own), "this is the first call that differs")
        }
        (Some(own), None) => error(format!("{whose} program has no `{}` here", own.call))
            .at(Some(own), "this is the first call that differs"),
        (None, Some(expected)) => error(format!("`{}` is missing", in_full(expected)))
            .at(next, format!("{whose} program calls it just before this")),
        (None, None) => return None,
    };
    Some(finding.note("this comes from comparing the two programs' calls, and was not tried out"))
}

/// With the numbers of a short list written out.
fn in_full(played: &Played) -> String {
    let show = |argument: &Argument| match argument {
        Argument::List(items) if items.len() <= 16 => numbers(&items.iter().map(Argument::number).collect::<Vec<_>>()),
        other => other.to_string(),
    };
    format!("{}({})", played.name(), played.call.arguments.iter().map(show).collect::<Vec<_>>().join(", "))
}
