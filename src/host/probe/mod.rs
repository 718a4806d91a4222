//! Asks the user's own shaders what they did at one pixel. One draw finds the fragment that is on top, and in a second
//! that fragment and one of its vertices write a log.

mod answer;
mod arrows;
mod fragment;
mod json;
mod lookup;
mod pick;
mod target;
mod text;
mod trace;
mod value;

use std::rc::Rc;

use anyhow::{Result, bail, ensure};

use super::renderer::Renderer;
use super::shown::has_long_loops;
use crate::assets::shader::instrument::trace::Discards;
use crate::program::{Build, Program, ProgramSpec, Variants};
use crate::scenes::Readout;
use crate::system::framebuffer;
use crate::system::gl_query::{check_errors, integer};
pub use answer::Answer;
pub use arrows::{Arrow, ArrowKind, Figure, Overlay, Space};
pub use fragment::{Buffers, Instrumented};
pub use lookup::{Lookup, Wrap};
pub use pick::Pick;
pub use trace::{Step, Trace};
pub use value::{Value, show_numbers};

/// For our own scenes: what is kept from one pick to the next.
#[derive(Default)]
pub struct Probe {
    instrumented: Variants<Instrumented>,
    buffers: Option<Buffers>,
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
    pub fn check(&self) -> Result<()> {
        let Self { size: (width, height), pixel: (left, top), .. } = self;
        ensure!(left < width && top < height, "{left},{top} is outside the {width}x{height} picture");
        Ok(())
    }

    /// From the bottom left, as GL counts.
    pub fn place(&self) -> (i32, i32) {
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
        question.check()?;
        let usable = renderer.usable_programs();
        let programs = self.candidates(renderer, usable.iter().collect(), question, scratch);
        self.top_fragment(renderer, &programs, question)
    }

    /// The compiled shaders stay.
    pub fn free_buffers(&mut self) {
        self.buffers = None;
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

    fn top_fragment(&mut self, renderer: &mut Renderer, programs: &[&Program], question: Question) -> Result<Answer> {
        // A picture may reach beyond its framebuffer.
        self.buffers.take_if(|it| (it.target.pixel, it.target.height) != (question.place(), question.size.1));
        let buffers = &*self.buffers.get_or_insert_with(|| Buffers::new(question));
        buffers.target.while_bound(|| {
            check_errors("making room for the probe")?;
            for program in programs {
                let (info, build) = (renderer.info(), &program.build);
                if let Some(last) =
                    build.stages.last().filter(|it| it.shader.is_ok() && build.colour_output().is_none())
                {
                    bail!("cannot probe {}: it declares no `out vec4` for the probe to read", last.source.name);
                }
                let shaders = self.instrumented.of(program, |_| Instrumented::new(build, Discards::Vanish));
                let is_on_the_backdrop = info.has_backdrop && !std::ptr::eq(program.spec, info.programs[0]);
                buffers.target.set_writes_depth(!is_on_the_backdrop);
                let mut transforms = None;
                let mut draw = |logging: &Rc<Build>| {
                    let camera = question.draw(renderer, program.spec, logging)?.camera;
                    transforms = camera.and(logging.last_transforms.get());
                    Ok(())
                };
                if let Some(answer) = shaders.answer(build, buffers, question, &mut draw)? {
                    let space = if build.works_in_view_space() { Space::View } else { Space::World };
                    return Ok(Answer { is_on_the_backdrop, transforms, space, ..answer });
                }
            }
            Ok(Answer::empty(question))
        })
    }
}
