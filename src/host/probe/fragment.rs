//! The fragment that is on top at a pixel, and the draws that get its log.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::target::Target;
use super::{Answer, Instrumented, Question, Space, Trace};
use crate::assets::shader::instrument::trace::{CHOICE_UNIFORM, Layout, STAGE_RECORDS};
use crate::host::renderer::Renderer;
use crate::host::storage_buffer::{Record, StorageBuffer};

pub struct Fragment<'a> {
    renderer: &'a mut Renderer,
    shaders: &'a Instrumented,
    question: Question,
    target: &'a Target,
    /// `None` under OpenGL 4.1, where each record takes a draw.
    log: Option<&'a StorageBuffer>,
    /// Its draw, its vertex and its depth's bits.
    identity: Record,
    is_on_the_backdrop: bool,
    has_camera: bool,
}

impl<'a> Fragment<'a> {
    /// `None` if these shaders do not draw the pixel. The target must be bound.
    pub fn find(
        renderer: &'a mut Renderer,
        shaders: &'a Instrumented,
        question: Question,
        target: &'a Target,
        log: Option<&'a StorageBuffer>,
    ) -> Result<Option<Self>> {
        let info = renderer.info();
        let is_on_the_backdrop = info.has_backdrop && !std::ptr::eq(shaders.spec, info.programs[0]);
        target.set_writes_depth(!is_on_the_backdrop);
        let mut fragment =
            Self { renderer, shaders, question, target, log, identity: [0; 4], is_on_the_backdrop, has_camera: false };
        fragment.identity = fragment.draw([0; 4])?;
        let [draw_number, ..] = fragment.identity;
        Ok((draw_number > 0).then_some(fragment))
    }

    pub fn answer(mut self) -> Result<Answer> {
        if let Some(log) = self.log {
            [0, STAGE_RECORDS].into_iter().for_each(|header| log.clear_record(header));
            self.draw(self.identity)?;
        }
        let Instrumented { build, fragment, vertex, .. } = self.shaders;
        let [_, vertex_index, ..] = self.identity;
        Ok(Answer {
            fragment: Some(self.trace(build.stages.len() - 1, fragment, 0)?),
            vertex: vertex.as_ref().map(|layout| self.trace(0, layout, STAGE_RECORDS)).transpose()?,
            vertex_index,
            is_on_the_backdrop: self.is_on_the_backdrop,
            transforms: build.last_transforms.get().filter(|_| self.has_camera),
            space: if build.works_in_view_space() { Space::View } else { Space::World },
            ..Answer::empty(self.question)
        })
    }

    /// Returns what the fragment shader put out.
    fn draw(&mut self, choice: Record) -> Result<Record> {
        let Instrumented { spec, build, .. } = self.shaders;
        build.linked.set_added(CHOICE_UNIFORM, &choice);
        self.has_camera = self.question.draw(self.renderer, spec, build)?.camera.is_some();
        Ok(self.target.read())
    }

    fn records(&mut self, indices: Range<usize>) -> Result<Vec<Record>> {
        match self.log {
            Some(log) => Ok(log.read(indices)),
            None => indices.map(|index| self.draw([0, 0, 0, index as u32 + 1])).collect(),
        }
    }

    /// `stage` is an index into the build's stages, and `start` is where that one's part of the log begins.
    fn trace(&mut self, stage: usize, layout: &Layout, start: usize) -> Result<Trace> {
        let build = &self.shaders.build;
        let header @ [length, ..] = self.records(start..start + 1)?[0];
        let name = &build.stages[stage].source.name;
        ensure!(length > 0, "cannot probe {name}: it does not do the same each time that it runs");
        let records = self.records(start + 1..start + (length as usize).min(STAGE_RECORDS))?;
        let mut trace = Trace::read(build.stages.clone(), stage, layout, header, &records);
        trace.read_uniforms(&build.linked);
        Ok(trace)
    }
}
