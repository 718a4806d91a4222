//! Asks the user's own shaders what they did at one pixel. One draw finds the fragment that is on top, and in a second
//! that fragment and one of its vertices write a log.

mod answer;
mod arrows;
mod fragment;
mod json;
mod target;
mod text;
mod trace;
mod value;

use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};

use super::renderer::Renderer;
use super::shown::has_long_loops;
use super::storage_buffer::StorageBuffer;
use crate::assets::shader::instrument::trace::{self as tracing, LOG_BINDING, Layout, STAGE_RECORDS};
use crate::assets::shader::instrument::{Channel, budget};
use crate::program::{Build, Program, ProgramSpec, Variants};
use crate::scenes::Readout;
use crate::system::framebuffer;
use crate::system::gl_query::{check_errors, integer};
pub use answer::Answer;
pub use arrows::{Arrow, ArrowKind, Figure, Overlay, Space};
use fragment::Fragment;
use target::Target;
pub use trace::{Lookup, Step, Trace};
pub use value::{Value, show_numbers};

/// What is kept from one pick to the next.
#[derive(Default)]
pub struct Probe {
    instrumented: Variants<Result<Instrumented, String>>,
    target: Option<Target>,
    log: Option<StorageBuffer>,
}

struct Instrumented {
    spec: &'static ProgramSpec,
    build: Rc<Build>,
    fragment: Layout,
    vertex: Option<Layout>,
}

fn instrument(program: &Program) -> Result<Instrumented, String> {
    let stages = &program.build.stages;
    let Some(last) = stages.last() else { return Err("it has no working shaders".into()) };
    if let Err(unreadable) = &last.shader {
        let line = last.line(unreadable.line);
        return Err(format!("envmap's parser cannot read {}:{} ({})", line.file, line.number, unreadable.reason));
    }
    let output = program.build.colour_output().ok_or("it declares no `out vec4` for the probe to read")?;
    let (build, (fragment, vertex)) = program.build.variant(program.spec, |rewrites| {
        let (fragment, before) = rewrites.split_last_mut().expect("the fragment shader can be read");
        if let ([vertex], 2) = (&mut *before, stages.len()) {
            return tracing::add(fragment, Some(vertex), &output, StorageBuffer::channel());
        }
        for stage in before {
            budget::limit(stage, &budget::WINDOW_BUDGET.to_string(), 1);
        }
        tracing::add(fragment, None, &output, StorageBuffer::channel())
    })?;
    Ok(Instrumented { spec: program.spec, build: Rc::new(build), fragment, vertex })
}

/// One pixel of one frame.
#[derive(Clone, Copy)]
pub struct Question {
    pub frame: u32,
    pub size: (u32, u32),
    /// From the top left.
    pub pixel: (u32, u32),
}

impl Question {
    /// From the bottom left, as GL counts.
    fn place(&self) -> (i32, i32) {
        (self.pixel.0 as i32, (self.size.1 - 1 - self.pixel.1) as i32)
    }

    fn draw(&self, renderer: &mut Renderer, spec: &'static ProgramSpec, build: &Rc<Build>) -> Result<Readout> {
        let (x, y) = self.place();
        renderer.draw_alone(spec, build, self.frame, self.size, [x, y, 1, 1])
    }

    /// A program has missed the pixel if that keeps its colour, whether it was black or white.
    fn is_surely_missed_by(&self, renderer: &mut Renderer, program: &Program) -> bool {
        let (x, y) = self.place();
        let keeps = |grey: f32| {
            framebuffer::clear(gl::COLOR_BUFFER_BIT, grey);
            self.draw(renderer, program.spec, &program.build).is_ok() && framebuffer::read_pixel(x, y)[..3] == [grey; 3]
        };
        program.build.is_stand_in() || (!has_long_loops(&program.build) && [0.0, 1.0].into_iter().all(keeps))
    }
}

impl Probe {
    /// It draws over the current framebuffer, whose size is `scratch`.
    pub fn ask(&mut self, renderer: &mut Renderer, question: Question, scratch: (u32, u32)) -> Result<Answer> {
        let Question { size: (width, height), pixel: (left, top), .. } = question;
        ensure!(left < width && top < height, "{left},{top} is outside the {width}x{height} picture");
        let usable = renderer.usable_programs();
        let programs = self.candidates(renderer, usable.iter().collect(), question, scratch);
        let answer = self.with_the_top_fragment(renderer, &programs, question, |fragment| fragment.answer())?;
        Ok(answer.unwrap_or_else(|| Answer::empty(question)))
    }

    /// The compiled shaders stay.
    pub fn free_buffers(&mut self) {
        (self.target, self.log) = (None, None);
    }

    /// The programs that may draw the pixel. A scene lists the object's before its backdrop's.
    fn candidates<'p>(
        &self,
        renderer: &mut Renderer,
        mut programs: Vec<&'p Program>,
        question: Question,
        scratch: (u32, u32),
    ) -> Vec<&'p Program> {
        let (x, y) = question.place();
        // The driver has compiled the user's programs for this framebuffer, so ruling one out here saves a compile.
        let has_room = x < scratch.0 as i32 && y < scratch.1 as i32 && integer(gl::SAMPLES) <= 1;
        while has_room
            && programs.len() > 1
            && !self.instrumented.has(programs[0])
            && question.is_surely_missed_by(renderer, programs[0])
        {
            programs.remove(0);
        }
        programs
    }

    /// `None` if none of the programs draws the pixel.
    fn with_the_top_fragment<T>(
        &mut self,
        renderer: &mut Renderer,
        programs: &[&Program],
        question: Question,
        work: impl FnOnce(Fragment) -> Result<T>,
    ) -> Result<Option<T>> {
        // A picture may reach beyond its framebuffer.
        let (pixel, height) = (question.place(), question.size.1);
        self.target.take_if(|target| (target.pixel, target.height) != (pixel, height));
        let target = &*self.target.get_or_insert_with(|| Target::new(pixel, height));
        if StorageBuffer::channel() == Channel::StorageBuffer {
            self.log.get_or_insert_with(|| StorageBuffer::new(2 * STAGE_RECORDS)).bind(LOG_BINDING);
        }
        target.while_bound(|| {
            check_errors("making room for the probe")?;
            for program in programs {
                let name = program.build.stages.last().map_or("the scene", |stage| &stage.source.name);
                let shaders = self.instrumented.of(program, instrument).as_ref();
                let shaders = shaders.map_err(|why| anyhow!("cannot probe {name}: {why}"))?;
                if let Some(fragment) = Fragment::find(renderer, shaders, question, target, self.log.as_ref())? {
                    return work(fragment).map(Some);
                }
            }
            Ok(None)
        })
    }
}
