//! The fragment that is on top at a pixel, and the draws that get its log.

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::target::Target;
use super::{Answer, Question, Trace};
use crate::assets::shader::ShaderStage;
use crate::assets::shader::instrument::trace::{
    self as tracing, CHOICE_UNIFORM, Discards, LOG_BINDING, Layout, STAGE_RECORDS,
};
use crate::assets::shader::instrument::{Channel, budget};
use crate::host::storage_buffer::{Record, StorageBuffer};
use crate::program::Build;

/// A copy of a program that logs what it does.
pub struct Instrumented {
    pub build: Rc<Build>,
    fragment: Layout,
    vertex: Option<Layout>,
}

impl Instrumented {
    pub fn new(build: &Build, discards: Discards) -> Result<Self, String> {
        let last = build.stages.last().filter(|last| last.kind == ShaderStage::Fragment);
        let last = last.ok_or("it has no working fragment shader")?;
        if let Err(unreadable) = &last.shader {
            let line = last.line(unreadable.line);
            return Err(format!("envmap's parser cannot read {}:{} ({})", line.file, line.number, unreadable.reason));
        }
        let (output, channel) = (build.colour_output(), StorageBuffer::channel());
        let (logging, (fragment, vertex)) = build.variant(|rewrites| {
            let (fragment, before) = rewrites.split_last_mut().expect("the fragment shader can be read");
            if let ([vertex], 2) = (&mut *before, build.stages.len()) {
                return tracing::add(fragment, Some(vertex), output.as_ref(), discards, channel);
            }
            for stage in before {
                budget::limit(stage, &budget::WINDOW_BUDGET.to_string(), 1);
            }
            tracing::add(fragment, None, output.as_ref(), discards, channel)
        })?;
        Ok(Self { build: Rc::new(logging), fragment, vertex })
    }
}

/// Where the shaders put their answers.
pub struct Buffers {
    pub target: Target,
    /// `None` under OpenGL 4.1, where each record takes a draw.
    log: Option<StorageBuffer>,
}

impl Buffers {
    pub fn new(question: Question) -> Self {
        let has_log = StorageBuffer::channel() == Channel::StorageBuffer;
        let log = has_log.then(|| StorageBuffer::new(2 * STAGE_RECORDS));
        Self { target: Target::new(question.place(), question.size.1), log }
    }
}

pub struct Fragment<'a> {
    shaders: &'a Instrumented,
    buffers: &'a Buffers,
    /// Draws the pixel with `shaders`.
    draw: &'a mut dyn FnMut() -> Result<()>,
    /// Its draw, its vertex and its depth's bits.
    identity: Record,
}

impl<'a> Fragment<'a> {
    /// `None` if these shaders do not draw the pixel. The target must be bound.
    pub fn find(
        shaders: &'a Instrumented,
        buffers: &'a Buffers,
        draw: &'a mut dyn FnMut() -> Result<()>,
    ) -> Result<Option<Self>> {
        buffers.log.iter().for_each(|log| log.bind(LOG_BINDING));
        let mut fragment = Self { shaders, buffers, draw, identity: [0; 4] };
        fragment.identity = fragment.draw([0; 4])?;
        let [draw_number, ..] = fragment.identity;
        Ok((draw_number > 0).then_some(fragment))
    }

    pub fn answer(mut self, question: Question) -> Result<Answer> {
        if let Some(log) = &self.buffers.log {
            [0, STAGE_RECORDS].into_iter().for_each(|header| log.clear_record(header));
            self.draw(self.identity)?;
        }
        let Instrumented { build, fragment, vertex } = self.shaders;
        let [_, vertex_index, ..] = self.identity;
        Ok(Answer {
            fragment: Some(self.trace(build.stages.len() - 1, fragment, 0)?),
            vertex: vertex.as_ref().map(|layout| self.trace(0, layout, STAGE_RECORDS)).transpose()?,
            vertex_index,
            ..Answer::empty(question)
        })
    }

    /// Returns what the fragment shader put out.
    fn draw(&mut self, choice: Record) -> Result<Record> {
        self.shaders.build.linked.set_added(CHOICE_UNIFORM, &choice);
        (self.draw)()?;
        Ok(self.buffers.target.read())
    }

    fn records(&mut self, indices: Range<usize>) -> Result<Vec<Record>> {
        match &self.buffers.log {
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
