//! Asks the user's own shaders what they did at one pixel. One draw finds the fragment that is on top, and in a second
//! that fragment and one of its vertices write a log.

mod answer;
mod arrows;
mod json;
mod target;
mod text;
mod trace;
mod value;

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};

use super::framebuffer;
use super::renderer::Renderer;
use super::shown::has_long_loops;
use super::storage_buffer::{Record, StorageBuffer};
use crate::assets::shader::instrument::trace::{self as tracing, CHOICE_UNIFORM, LOG_BINDING, Layout, STAGE_RECORDS};
use crate::assets::shader::instrument::{Channel, budget};
use crate::assets::shader::{ShaderStage, Stage};
use crate::gl_query::{check_errors, integer};
use crate::program::{Build, Program, ProgramSpec, Variants};
use crate::scenes::Readout;
pub use answer::Answer;
pub use arrows::{Arrow, ArrowKind, Figure, Overlay, Space};
use target::Target;
pub use trace::{Lookup, Step, Trace};
pub use value::{Value, show_numbers};

/// What is kept from one pick to the next. It holds nothing until a pixel is picked.
#[derive(Default)]
pub struct Probe {
    instrumented: Variants<Result<Rc<Instrumented>, String>>,
    target: Option<Target>,
    log: Option<StorageBuffer>,
}

struct Instrumented {
    build: Rc<Build>,
    fragment: Layout,
    vertex: Option<Layout>,
}

fn instrument(program: &Program) -> Result<Rc<Instrumented>, String> {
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
    Ok(Rc::new(Instrumented { build: Rc::new(build), fragment, vertex }))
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
        let ((x, y), usable) = (question.place(), renderer.usable_programs());
        // A scene lists the object's program before its backdrop's.
        let mut programs: Vec<&Program> = usable.iter().collect();
        // The driver has compiled the user's programs for this framebuffer, so ruling one out here saves a compile.
        let has_room = x < scratch.0 as i32 && y < scratch.1 as i32 && integer(gl::SAMPLES) <= 1;
        while has_room
            && programs.len() > 1
            && !self.instrumented.has(programs[0])
            && question.is_surely_missed_by(renderer, programs[0])
        {
            programs.remove(0);
        }

        // A picture may reach beyond its framebuffer.
        let target = self.target.take().filter(|target| (target.pixel, target.height) == ((x, y), height));
        let target = target.unwrap_or_else(|| Target::new((x, y), height));
        let answer = target.while_bound(|| {
            check_errors("making room for the probe")?;
            let mut answers = programs.iter().map(|program| self.ask_one(renderer, program, question, &target));
            answers.find_map(Result::transpose).unwrap_or_else(|| Ok(Answer::empty(question)))
        });
        self.target = Some(target);
        answer
    }

    /// `None` if this program does not draw the pixel.
    fn ask_one(
        &mut self,
        renderer: &mut Renderer,
        program: &Program,
        question: Question,
        target: &Target,
    ) -> Result<Option<Answer>> {
        let name = program.build.stages.last().map_or("the scene", |stage| &stage.source.name);
        let made =
            self.instrumented.of(program, instrument).clone().map_err(|why| anyhow!("cannot probe {name}: {why}"))?;
        let (build, info) = (&made.build, renderer.info());
        let is_on_the_backdrop = info.has_backdrop && !std::ptr::eq(program.spec, info.programs[0]);
        target.set_writes_depth(!is_on_the_backdrop);
        if StorageBuffer::channel() == Channel::StorageBuffer {
            self.log.get_or_insert_with(|| StorageBuffer::new(2 * STAGE_RECORDS)).bind(LOG_BINDING);
        }
        let mut has_camera = false;
        let mut draw = |choice: Record| -> Result<Record> {
            build.linked.set_added(CHOICE_UNIFORM, &choice);
            has_camera = question.draw(renderer, program.spec, build)?.camera.is_some();
            Ok(target.read())
        };
        let on_top @ [draw_number, vertex_index, ..] = draw([0; 4])?;
        if draw_number == 0 {
            return Ok(None);
        }
        if let Some(log) = &self.log {
            [0, STAGE_RECORDS].into_iter().for_each(|header| log.clear_record(header));
            draw(on_top)?;
        }
        let mut read = |indices: Range<usize>| match &self.log {
            Some(log) => Ok(log.read(indices)),
            None => indices.map(|index| draw([0, 0, 0, index as u32 + 1])).collect::<Result<Vec<Record>>>(),
        };
        let mut trace_of = |kind: ShaderStage, layout: &Layout, start: usize| -> Result<Trace> {
            let header = read(start..start + 1)?[0];
            ensure!(header[0] > 0, "cannot probe {name}: it does not do the same each time that it runs");
            let records = read(start + 1..start + (header[0] as usize).min(STAGE_RECORDS))?;
            let index = build.stages.iter().position(|stage: &Stage| stage.kind == kind).expect("it was instrumented");
            let mut trace = Trace::read(build.stages.clone(), index, layout, header, &records);
            trace.read_uniforms(&build.linked);
            Ok(trace)
        };
        let fragment = trace_of(ShaderStage::Fragment, &made.fragment, 0)?;
        let vertex =
            made.vertex.as_ref().map(|layout| trace_of(ShaderStage::Vertex, layout, STAGE_RECORDS)).transpose()?;
        Ok(Some(Answer {
            fragment: Some(fragment),
            vertex,
            vertex_index,
            is_on_the_backdrop,
            transforms: build.last_transforms.get().filter(|_| has_camera),
            space: if build.works_in_view_space() { Space::View } else { Space::World },
            ..Answer::empty(question)
        }))
    }
}
