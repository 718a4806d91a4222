//! Asks the user's own fragment shader what it did at one pixel.
#![allow(unsafe_code)]

mod answer;

use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};

use super::context::Offscreen;
use super::renderer::{Assets, Renderer};
use super::{Request, framebuffer};
use crate::assets::shader::instrument::{
    self, COLOUR_SLOT, FRAG_COORD_SLOT, Instrumented, LOOKUP_SLOTS, MAX_LOOKUPS, VALUE_SLOTS,
};
use crate::assets::shader::{Severity, ShaderStage};
use crate::book::gl_objects::{Framebuffer, Renderbuffer};
use crate::gl_query::{check_errors, integer};
use crate::program::{Build, Program, ProgramSpec, Variants};
use crate::scenes::Readout;
pub use answer::{Answer, Lookup, show_numbers};

/// What is kept from one pick to the next. It holds nothing until a pixel is picked.
#[derive(Default)]
pub struct Probe {
    instrumented: Variants<Result<(Rc<Build>, Instrumented), String>>,
    target: Option<Target>,
}

/// A picture of floats.
struct Target {
    size: (u32, u32),
    framebuffer: Framebuffer,
    _storage: [Renderbuffer; 2],
}

impl Target {
    fn new(size: (u32, u32)) -> Self {
        let framebuffer = Framebuffer::generate();
        unsafe { gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer.id()) };
        let parts = [(gl::RGBA32F, gl::COLOR_ATTACHMENT0), (gl::DEPTH_COMPONENT24, gl::DEPTH_ATTACHMENT)];
        let storage = parts.map(|(format, attachment)| unsafe {
            let storage = Renderbuffer::generate();
            gl::BindRenderbuffer(gl::RENDERBUFFER, storage.id());
            gl::RenderbufferStorage(gl::RENDERBUFFER, format, size.0 as i32, size.1 as i32);
            gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, attachment, gl::RENDERBUFFER, storage.id());
            storage
        });
        Self { size, framebuffer, _storage: storage }
    }
}

fn instrument(program: &Program) -> Result<(Rc<Build>, Instrumented), String> {
    let sources = &program.build.sources;
    let [(_, vertex), .., (_, fragment)] = &sources[..] else { return Err("it has no working shaders".into()) };
    let instrumented = instrument::for_probe(vertex, fragment, sources.len() == 2)?;
    let changed =
        [(ShaderStage::Vertex, instrumented.vertex.clone()), (ShaderStage::Fragment, instrumented.fragment.clone())];
    match program.variant(&changed) {
        Ok(build) => Ok((Rc::new(build), instrumented)),
        Err(said) => Err(said
            .into_iter()
            .filter(|it| it.severity == Severity::Error)
            .map(|it| it.message)
            .take(2)
            .collect::<Vec<_>>()
            .join("; ")),
    }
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
    fn place(&self) -> (u32, u32) {
        (self.pixel.0, self.size.1 - 1 - self.pixel.1)
    }

    /// What the pixel holds after this build has drawn alone.
    fn draw(
        &self,
        renderer: &mut Renderer,
        spec: &'static ProgramSpec,
        build: &Rc<Build>,
    ) -> Result<([f32; 4], Readout)> {
        let (x, y) = (self.place().0 as i32, self.place().1 as i32);
        let readout = renderer.draw_alone(spec, build, self.frame, self.size, [x, y, 1, 1])?;
        Ok((framebuffer::read_pixel(x, y), readout))
    }

    /// A program has missed the pixel if that keeps its colour, whether it was black or white.
    fn is_missed_by(&self, renderer: &mut Renderer, spec: &'static ProgramSpec) -> bool {
        let build = renderer.programs.get(spec).build.clone();
        [0.0, 1.0].into_iter().all(|grey| {
            framebuffer::clear(gl::COLOR_BUFFER_BIT, grey);
            self.draw(renderer, spec, &build).is_ok_and(|(colour, _)| colour[..3] == [grey; 3])
        })
    }
}

impl Probe {
    /// It draws over the current framebuffer, whose size is `scratch`.
    pub fn ask(&mut self, renderer: &mut Renderer, question: Question, scratch: (u32, u32)) -> Result<Answer> {
        let Question { size: (width, height), pixel: (left, top), .. } = question;
        ensure!(left < width && top < height, "{left},{top} is outside the {width}x{height} picture");
        let ((x, y), mut specs) = (question.place(), renderer.info().programs);
        // The driver has compiled the user's programs for this framebuffer, so ruling one out here saves a compile.
        let has_room = x < scratch.0 && y < scratch.1 && integer(gl::SAMPLES) <= 1;
        while has_room && specs.len() > 1 && question.is_missed_by(renderer, specs[0]) {
            specs = &specs[1..];
        }

        let before = integer(gl::DRAW_FRAMEBUFFER_BINDING) as u32;
        // A picture may reach beyond its framebuffer.
        self.target.take_if(|target| target.size != (x + 1, y + 1));
        let target = self.target.get_or_insert_with(|| Target::new((x + 1, y + 1)));
        unsafe { gl::BindFramebuffer(gl::FRAMEBUFFER, target.framebuffer.id()) };
        let answer = check_errors("making room for the probe").and_then(|()| self.ask_each(renderer, specs, question));
        unsafe {
            gl::DepthMask(gl::TRUE);
            gl::BindFramebuffer(gl::FRAMEBUFFER, before);
        }
        answer
    }

    /// A scene lists the object's program before its backdrop's.
    fn ask_each(
        &mut self,
        renderer: &mut Renderer,
        specs: &[&'static ProgramSpec],
        question: Question,
    ) -> Result<Answer> {
        framebuffer::clear(gl::COLOR_BUFFER_BIT, 0.0);
        for &spec in specs {
            let program = renderer.programs.get(spec);
            let shader = program.build.sources.last().map_or(String::new(), |(_, source)| source.name.clone());
            let made = self.instrumented.of(program, instrument);
            let (build, layout) = made.as_ref().map_err(|why| anyhow!("cannot probe {shader}: {why}"))?;
            let is_on_the_backdrop = renderer.info().has_backdrop && !std::ptr::eq(spec, renderer.info().programs[0]);
            // A backdrop leaves no depth, and clearing one pixel's after it would cost a compile.
            unsafe { gl::DepthMask(u8::from(!is_on_the_backdrop)) };
            let mut camera = None;
            let read = |slot: usize| -> Result<[f32; 4]> {
                if let Some(chooser) = build.linked.uniform(instrument::SLOT_UNIFORM) {
                    build.linked.set_uniform(chooser, &[slot as f64]);
                }
                let (record, readout) = question.draw(renderer, spec, build)?;
                camera = readout.camera;
                Ok(record)
            };
            if let Some(answer) = read_answer(question, layout, read)? {
                return Ok(Answer { shader: Some(shader), is_on_the_backdrop, camera, ..answer });
            }
        }
        Ok(Answer::empty(question))
    }
}

/// `None` if the shader did not run at the pixel.
fn read_answer(
    question: Question,
    layout: &Instrumented,
    mut read: impl FnMut(usize) -> Result<[f32; 4]>,
) -> Result<Option<Answer>> {
    let [is_drawn, lookups, reached, _] = read(0)?;
    if is_drawn != 1.0 {
        return Ok(None);
    }
    let mut answer = Answer { lookup_count: lookups as usize, ..Answer::empty(question) };
    (answer.colour, answer.frag_coord) = (read(COLOUR_SLOT)?, read(FRAG_COORD_SLOT)?);
    for (index, shown) in layout.shown.iter().enumerate().filter(|(index, _)| reached as u32 >> index & 1 == 1) {
        let mut numbers = Vec::new();
        for column in 0..shown.columns {
            numbers.extend(&read(VALUE_SLOTS + 4 * index + column)?[..shown.rows]);
        }
        if shown.is_input { &mut answer.inputs } else { &mut answer.watched }.push((shown.name.clone(), numbers));
    }
    for first in (LOOKUP_SLOTS..).step_by(3).take(answer.lookup_count.min(MAX_LOOKUPS)) {
        let ([s, t, r, level], colour, [sampler, line, width, height]) =
            (read(first)?, read(first + 1)?, read(first + 2)?);
        let (sampler, is_cube) = layout.samplers.get(sampler as usize).cloned().unwrap_or_default();
        let size = [width as u32, height as u32];
        answer.lookups.push(Lookup { sampler, is_cube, line: line as u32, place: [s, t, r], size, level, colour });
    }
    Ok(Some(answer))
}

/// `envmap probe`.
pub fn probe(request: &Request, frame: u32, pixel: (u32, u32)) -> Result<Answer> {
    let (_context, assets) = Assets::load_beside(request, || Offscreen::new((1, 1), 1))?;
    let mut renderer = Renderer::new(request, assets)?;
    renderer.require_working_shaders()?;
    Probe::default().ask(&mut renderer, Question { frame, size: request.size(), pixel }, (1, 1))
}
