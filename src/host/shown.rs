//! Which shaders a picture is really drawn with: the user's, with a budget for their loops and `showNaN`'s paint, or
//! the last good ones once a loop has run out.

use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use anyhow::{Context, Result, bail};

use super::loop_report::{Draw, LoopReport, Outcome};
use super::storage_buffer::StorageBuffer;
use crate::assets::shader::instrument::budget::{self, RENDER_BUDGET, WINDOW_BUDGET};
use crate::assets::shader::instrument::loud_nan;
use crate::assets::shader::{Diagnostic, Place, Severity, ShaderStage};
use crate::program::{Build, Program, ProgramSpec, Programs, Variants};
use crate::system::terminal::say;

/// The loops of a scene's second program are numbered from this on, and so on.
const LOOPS_A_PROGRAM: usize = 8192;
/// How many builds of a program are kept to fall back on.
const MOST_KEPT: usize = 3;

/// What becomes of a loop that runs too long.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum LoopPolicy {
    /// The shaders are drawn exactly as they are.
    #[default]
    Unlimited,
    /// It is an error in its shader, and the last good one draws.
    FallBack,
    /// The draw fails.
    Fail,
}

#[derive(Clone)]
pub struct Variant {
    pub build: Rc<Build>,
    pub loops: Vec<Place>,
}

/// What drawing has shown to be wrong with a build. An error sets the build aside.
struct Remark {
    build: Weak<Build>,
    diagnostic: Diagnostic,
}

#[derive(Default)]
pub struct Shown {
    pub policy: LoopPolicy,
    shows_nan: bool,
    /// `None` for a build that needs nothing added.
    variants: Variants<Option<Result<Variant, String>>>,
    report: Option<LoopReport>,
    /// The builds that have drawn a whole frame, the latest last.
    good: Vec<(&'static ProgramSpec, Rc<Build>)>,
    remarks: Vec<Remark>,
    /// The values of the user's uniforms in the last frame.
    chosen: BTreeMap<String, String>,
}

pub fn has_long_loops(build: &Build) -> bool {
    build.stages.iter().any(|stage| stage.shader.as_ref().is_ok_and(budget::is_needed))
}

pub fn ran_out(place: &Place, budget: u32) -> Diagnostic {
    let message = format!("this loop did not end within the budget of {budget} iterations; check its condition");
    Diagnostic::error(Some(place.clone()), message)
}

/// With `first_loop`, its loops get a budget, and are numbered from that on.
pub fn make_variant(build: &Build, first_loop: Option<usize>, shows_nan: bool) -> Result<Variant, String> {
    let output = build.colour_output();
    let (build, loops) = build.variant(|stages| {
        let fragment = stages.last_mut().filter(|last| last.stage.kind == ShaderStage::Fragment);
        if let Some((fragment, output)) = fragment.zip(output.as_ref()).filter(|_| shows_nan) {
            loud_nan::add(fragment, output);
        }
        let guard = |first| budget::guard(stages, StorageBuffer::channel(), output.as_ref(), first);
        first_loop.map(guard).unwrap_or_default()
    })?;
    Ok(Variant { build: Rc::new(build), loops })
}

impl Shown {
    /// A loop that has run out gets another chance when a control moves.
    pub fn follow(&mut self, shows_nan: bool, chosen: &BTreeMap<String, String>) {
        if shows_nan != self.shows_nan {
            (self.shows_nan, self.variants) = (shows_nan, Variants::default());
        }
        if *chosen != self.chosen {
            self.chosen = chosen.clone();
            self.remarks.retain(|remark| remark.diagnostic.severity != Severity::Error);
        }
        self.remarks.retain(|remark| remark.build.strong_count() > 0);
    }

    fn remarks_on<'a>(&'a self, build: &'a Rc<Build>) -> impl Iterator<Item = &'a Diagnostic> {
        self.remarks.iter().filter(|remark| remark.build.as_ptr() == Rc::as_ptr(build)).map(|remark| &remark.diagnostic)
    }

    pub fn diagnostics<'a>(&'a self, programs: &'a Programs) -> impl Iterator<Item = &'a Diagnostic> {
        programs.iter().flat_map(|program| self.remarks_on(&program.build))
    }

    /// Each program's own build, or the one that it falls back on.
    pub fn usable(&mut self, programs: &Programs) -> Programs {
        programs.with_builds(|program| {
            let earlier = self.good.iter().rev().filter(|(spec, _)| std::ptr::eq(*spec, program.spec));
            let mut candidates = std::iter::once(&program.build).chain(earlier.map(|(_, build)| build));
            let found =
                candidates.find(|build| self.remarks_on(build).all(|it| it.severity != Severity::Error)).cloned();
            found.unwrap_or_else(|| self.good.push_mut((program.spec, Rc::new(Build::stand_in()))).1.clone())
        })
    }

    fn budget(&self) -> u32 {
        if self.policy == LoopPolicy::Fail { RENDER_BUDGET } else { WINDOW_BUDGET }
    }

    fn variant(&mut self, program: &Program, index: usize) -> Option<Variant> {
        let is_limited = self.policy != LoopPolicy::Unlimited && has_long_loops(&program.build);
        let made = self.variants.of(program, |program| {
            let first_loop = is_limited.then_some(1 + index * LOOPS_A_PROGRAM);
            let variant =
                (is_limited || self.shows_nan).then(|| make_variant(&program.build, first_loop, self.shows_nan))?;
            if let Err(why) = &variant {
                let message = format!("envmap could not add the loop budget or showNaN to this shader: {why}");
                let warning = Diagnostic::warning(None, message);
                say(&warning);
                self.remarks.push(Remark { build: Rc::downgrade(&program.build), diagnostic: warning });
            } else if is_limited {
                self.report = Some(LoopReport::new());
            }
            Some(variant)
        });
        made.clone()?.ok()
    }

    /// With all that is added to them, and the places of each one's loops.
    fn with_variants(&mut self, usable: &Programs) -> (Programs, Vec<Vec<Place>>) {
        let mut loops = Vec::new();
        let programs = usable.with_builds(|program| {
            let as_it_is = || Variant { build: program.build.clone(), loops: Vec::new() };
            let variant = self.variant(program, loops.len()).unwrap_or_else(as_it_is);
            loops.push(variant.loops);
            variant.build
        });
        (programs, loops)
    }

    /// The programs as they are drawn, ready for a draw that no loop can hold up.
    pub fn programs(&mut self, programs: &Programs) -> Programs {
        let usable = self.usable(programs);
        let (programs, _) = self.with_variants(&usable);
        self.report.iter().for_each(|report| report.arm(&programs.builds(), self.budget()));
        programs
    }

    pub fn draw<T>(
        &mut self,
        programs: &Programs,
        size: (u32, u32),
        mut draw: impl FnMut(&Programs, Option<[i32; 4]>) -> Result<T>,
    ) -> Result<T> {
        loop {
            let (usable, budget) = (self.usable(programs), self.budget());
            let (drawn, loops) = self.with_variants(&usable);
            let draw: &mut Draw<T> = &mut |part| draw(&drawn, part);
            let outcome = match self.report.as_mut().filter(|_| loops.iter().any(|loops| !loops.is_empty())) {
                Some(report) => report.draw(&drawn.builds(), budget, size, draw)?,
                None => Outcome::Drawn(draw(None)?),
            };
            let number = match outcome {
                Outcome::RanOut(number) => number - 1,
                Outcome::Drawn(result) => {
                    usable.iter().for_each(|program| self.note_good(program));
                    return Ok(result);
                }
            };
            let culprit = usable.iter().zip(&loops).nth(number / LOOPS_A_PROGRAM);
            let culprit = culprit.and_then(|(program, loops)| Some((program, loops.get(number % LOOPS_A_PROGRAM)?)));
            let (program, place) = culprit.context("a shader has written over the report of its loops")?;
            let error = ran_out(place, budget);
            if self.policy == LoopPolicy::Fail {
                bail!("a shader is broken; fix it, or pass another --glsl\n{error}");
            }
            self.remarks.push(Remark { build: Rc::downgrade(&program.build), diagnostic: error });
        }
    }

    /// The latest build with no long loop is always kept, since it can never run out.
    fn note_good(&mut self, program: &Program) {
        let is_its = |(spec, _): &(&ProgramSpec, Rc<Build>)| std::ptr::eq(*spec, program.spec);
        if self.good.iter().any(|(_, build)| Rc::ptr_eq(build, &program.build)) {
            return;
        }
        if !has_long_loops(&program.build) {
            self.good.retain(|kept| !is_its(kept));
        }
        let kept: Vec<usize> = (0..self.good.len()).filter(|&index| is_its(&self.good[index])).collect();
        if kept.len() == MOST_KEPT {
            self.good.remove(kept[1]);
        }
        self.good.push((program.spec, program.build.clone()));
    }
}
