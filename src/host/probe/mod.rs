//! Asks the user's own fragment shader what it did at one pixel.
#![allow(unsafe_code)]

mod answer;

use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};

use super::Request;
use super::context::Offscreen;
use super::studio::{Assets, Studio};
use crate::assets::shader::instrument::{
    self, COLOUR_SLOT, FRAG_COORD_SLOT, Instrumented, LOOKUP_SLOTS, MAX_LOOKUPS, VALUE_SLOTS,
};
use crate::assets::shader::{Severity, ShaderStage};
use crate::book::gl_objects::{Framebuffer, Renderbuffer};
use crate::gl_query::{check_errors, integer};
use crate::program::{Build, Program, Variants};
pub use answer::{Answer, Lookup, show_numbers};

/// What is kept from one pick to the next. It holds nothing until a pixel is picked.
#[derive(Default)]
pub struct Probe {
    instrumented: Variants<Result<(Rc<Build>, Instrumented), String>>,
    nothing: Option<Rc<Build>>,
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

impl Probe {
    /// `pixel` counts from the top left.
    pub fn ask(&mut self, studio: &mut Studio, frame: u32, size: (u32, u32), pixel: (u32, u32)) -> Result<Answer> {
        ensure!(
            pixel.0 < size.0 && pixel.1 < size.1,
            "{},{} is outside the {}x{} picture",
            pixel.0,
            pixel.1,
            size.0,
            size.1
        );
        let before = integer(gl::DRAW_FRAMEBUFFER_BINDING) as u32;
        self.target.take_if(|target| target.size != size);
        let target = self.target.get_or_insert_with(|| Target::new(size));
        unsafe { gl::BindFramebuffer(gl::FRAMEBUFFER, target.framebuffer.id()) };
        let answer =
            check_errors("making room for the probe").and_then(|()| self.ask_each_program(studio, frame, size, pixel));
        unsafe { gl::BindFramebuffer(gl::FRAMEBUFFER, before) };
        answer
    }

    /// A scene lists the object's program before its backdrop's.
    fn ask_each_program(
        &mut self,
        studio: &mut Studio,
        frame: u32,
        size: (u32, u32),
        pixel: (u32, u32),
    ) -> Result<Answer> {
        let nothing = self.nothing.get_or_insert_with(|| Rc::new(Build::stand_in())).clone();
        let (x, y) = (pixel.0 as i32, (size.1 - 1 - pixel.1) as i32);
        for (index, spec) in studio.info().programs.iter().enumerate() {
            let program = studio.programs.get(spec);
            let shader = program.build.sources.last().map_or(String::new(), |(_, source)| source.name.clone());
            let made = self.instrumented.of(program, instrument);
            let (build, layout) = made.as_ref().map_err(|why| anyhow!("cannot probe {shader}: {why}"))?;
            let programs = studio
                .programs
                .with_builds(|it| if std::ptr::eq(it.spec, *spec) { build.clone() } else { nothing.clone() });
            let mut camera = None;
            let mut read = |slot: usize| -> Result<[f32; 4]> {
                if let Some(chooser) = build.linked.uniform(instrument::SLOT_UNIFORM) {
                    build.linked.set_uniform(chooser, &[slot as f64]);
                }
                camera = studio.draw_with(&programs, frame, size, Some([x, y, 1, 1]))?.camera;
                let mut record = [0.0; 4];
                unsafe { gl::ReadPixels(x, y, 1, 1, gl::RGBA, gl::FLOAT, record.as_mut_ptr().cast()) };
                Ok(record)
            };
            let [is_drawn, lookups, reached, _] = read(0)?;
            if is_drawn != 1.0 {
                continue;
            }
            let mut answer = Answer {
                pixel,
                size,
                frame,
                shader: Some(shader),
                lookup_count: lookups as usize,
                ..Answer::default()
            };
            (answer.colour, answer.frag_coord) = (read(COLOUR_SLOT)?, read(FRAG_COORD_SLOT)?);
            for (index, shown) in layout.shown.iter().enumerate().filter(|(index, _)| reached as u32 >> index & 1 == 1)
            {
                let mut numbers = Vec::new();
                for column in 0..shown.columns {
                    numbers.extend(&read(VALUE_SLOTS + 4 * index + column)?[..shown.rows]);
                }
                if shown.is_input { &mut answer.inputs } else { &mut answer.watched }
                    .push((shown.name.clone(), numbers));
            }
            for first in (LOOKUP_SLOTS..).step_by(3).take(answer.lookup_count.min(MAX_LOOKUPS)) {
                let ([s, t, r, level], colour, [sampler, line, width, height]) =
                    (read(first)?, read(first + 1)?, read(first + 2)?);
                let (sampler, is_cube) = layout.samplers.get(sampler as usize).cloned().unwrap_or_default();
                let size = [width as u32, height as u32];
                answer.lookups.push(Lookup {
                    sampler,
                    is_cube,
                    line: line as u32,
                    place: [s, t, r],
                    size,
                    level,
                    colour,
                });
            }
            answer.is_on_the_backdrop = studio.info().has_backdrop && index > 0;
            return Ok(Answer { camera, ..answer });
        }
        let colour = [0.0, 0.0, 0.0, 1.0];
        Ok(Answer { pixel, size, frame, colour, ..Answer::default() })
    }
}

/// `envmap probe`.
pub fn probe(request: &Request, frame: u32, pixel: (u32, u32)) -> Result<Answer> {
    let (_context, assets) = Assets::load_beside(request, || Offscreen::new((1, 1), 1))?;
    let mut studio = Studio::new(request, assets)?;
    studio.require_working_shaders()?;
    Probe::default().ask(&mut studio, frame, request.size(), pixel)
}
