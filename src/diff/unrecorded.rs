//! The verdict on a program where there is no apitrace, from the pictures that `envmap.h` hands over.

use anyhow::{Result, bail};
use image::RgbImage;

use super::FIRST_LOOK;
use super::against::NEEDS_THE_HEADER;
use super::reference::Reference;
use crate::compare::Verdict;
use crate::diagnose::differences::{not_found, window};
use crate::diagnose::symptoms;
use crate::record::environment::RunEnvironment;
use crate::record::handover::{Handover, Stopped};
use crate::record::launch;
use crate::record::launch::Executable;
use crate::report::outcome::ReportBuilder;
use crate::system::terminal::Progress;

pub enum Expected<'a, 'r> {
    Port(&'a mut Reference<'r>),
    Program(&'a Executable),
}

fn waits_for_events(picture: &Result<RgbImage>) -> bool {
    picture.as_ref().is_err_and(|error| error.downcast_ref().is_some_and(|stopped: &Stopped| stopped.waits_for_events))
}

/// `frames` are in order.
pub fn compare(
    program: &Executable,
    mut expected: Expected,
    frames: &[u32],
    environment: &RunEnvironment,
    report: &mut ReportBuilder,
) -> Result<()> {
    let last = frames[frames.len() - 1];
    let mut actual = Handover::start_unrecorded(program, last, environment)?;
    let mut beside = match expected {
        Expected::Program(reference) => Some(Handover::start_unrecorded(reference, last, environment)?),
        Expected::Port(_) => None,
    };
    let mut progress = Progress::new("comparing", frames.len());
    for &frame in frames {
        let picture = actual.picture(frame);
        if waits_for_events(&picture) && beside.as_mut().is_some_and(|it| waits_for_events(&it.picture(frame))) {
            report.note("Both then wait for an event such as a key, so there are no more frames.".into());
            break;
        }
        let picture = picture?;
        let reference = match (&mut expected, &mut beside) {
            (Expected::Port(port), _) => port.picture(frame, picture.dimensions())?,
            (_, beside) => beside.as_mut().expect("it was started").picture(frame)?,
        };
        report.comparison.add(frame, 0, picture, reference);
        progress.advance();
        if frame >= FIRST_LOOK && frame < last && report.comparison.verdict() == Verdict::Different {
            report.note(format!("It was stopped after {frame} frames, since it differs by then."));
            break;
        }
    }
    if actual.rerun.overrides_profile {
        report.note(launch::profile_note());
    }
    report.findings.extend(window::samples(
        actual.samples,
        beside.map_or(1, |reference| reference.samples),
        report.whose,
    ));
    if let Some(worst) = report.comparison.exhibits.iter().find(|it| it.verdict == Verdict::Different) {
        let coverage = match expected {
            Expected::Port(port) => port.coverage(worst.frame, worst.actual.dimensions())?,
            Expected::Program(reference) => {
                let again = Handover::start_unrecorded(reference, worst.frame, environment)?.picture(worst.frame)?;
                if again != worst.expected {
                    bail!(NEEDS_THE_HEADER);
                }
                Vec::new()
            }
        };
        report.findings.add(match [&worst.actual, &worst.expected].map(|picture| picture.dimensions()) {
            [actual, expected] if actual != expected => window::size(actual, expected, report.whose, worst.since),
            _ => not_found::symptom(worst.since, &symptoms::describe(&worst.actual, &worst.expected, &coverage)),
        });
    }
    if report.verdict() != Verdict::Identical {
        report.note("With no apitrace, only pictures were compared. Naming the call at fault needs apitrace.".into());
    }
    Ok(())
}
