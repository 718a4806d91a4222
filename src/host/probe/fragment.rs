//! The fragment that is on top at a pixel, and the draws that get its log.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};

use super::target::Target;
use super::{Answer, Question, Trace};
use crate::assets::shader::ShaderStage;
use crate::assets::shader::instrument::log::Layout;
use crate::assets::shader::instrument::trace::{
    self as tracing, CHOICE_UNIFORM, Discards, LOG_BINDING, Plan, STAGE_RECORDS,
};
use crate::assets::shader::instrument::{Channel, budget};
use crate::host::storage_buffer::{Record, StorageBuffer};
use crate::program::Build;

/// Draws the pixel with this build.
pub type Draw<'a> = dyn FnMut(&Rc<Build>) -> Result<()> + 'a;

/// A copy of a program that logs what it does, or one part of that.
struct Part {
    build: Rc<Build>,
    fragment: Layout,
    vertex: Option<Layout>,
}

impl Part {
    fn new(build: &Build, plan: Plan) -> Result<Self, String> {
        let last = build.stages.last().filter(|last| last.kind == ShaderStage::Fragment);
        let last = last.ok_or("it has no working fragment shader")?;
        if let Err(unreadable) = &last.shader {
            let line = last.line(unreadable.line);
            return Err(format!("envmap's parser cannot read {}:{} ({})", line.file, line.number, unreadable.reason));
        }
        let output = build.colour_output();
        let (logging, (fragment, vertex)) = build.variant(|rewrites| {
            let (fragment, before) = rewrites.split_last_mut().expect("the fragment shader can be read");
            if let ([vertex], 2) = (&mut *before, build.stages.len()) {
                return tracing::add(fragment, Some(vertex), output.as_ref(), plan);
            }
            for stage in before {
                budget::limit(stage, &budget::WINDOW_BUDGET.to_string(), 1);
            }
            tracing::add(fragment, None, output.as_ref(), plan)
        })?;
        Ok(Self { build: Rc::new(logging), fragment, vertex })
    }
}

/// The copies of one program that log. Each part is compiled when it is first needed.
pub struct Instrumented {
    discards: Discards,
    parts: Vec<OnceCell<Result<Part, String>>>,
}

impl Instrumented {
    pub fn new(original: &Build, discards: Discards) -> Self {
        let count = original.stages.iter().flat_map(|stage| &stage.shader).map(tracing::parts_of).max().unwrap_or(1);
        Self { discards, parts: (0..count).map(|_| OnceCell::new()).collect() }
    }

    /// `None` if the program does not draw the pixel. The target must be bound.
    pub fn answer(
        &self,
        original: &Build,
        buffers: &Buffers,
        question: Question,
        draw: &mut Draw,
    ) -> Result<Option<Answer>> {
        let mut answer_of = |part: usize| {
            let plan = Plan { part, discards: self.discards, channel: StorageBuffer::channel() };
            let name = original.stages.last().map_or("the scene", |stage| &stage.source.name);
            let shaders = self.parts[part].get_or_init(|| Part::new(original, plan)).as_ref();
            let shaders = shaders.map_err(|why| anyhow!("cannot probe {name}: {why}"))?;
            Fragment::find(shaders, buffers, draw)?.map(|fragment| fragment.answer(question)).transpose()
        };
        let Some(mut answer) = answer_of(0)? else { return Ok(None) };
        for part in 1..self.parts.len() {
            // The first NaN may have been made in any part.
            if answer.traces().all(Trace::is_complete) && answer.is_all_finite() {
                break;
            }
            let more = answer_of(part)?.context("cannot probe it: it does not do the same each time that it runs")?;
            let pairs = [answer.fragment.as_mut().zip(more.fragment), answer.vertex.as_mut().zip(more.vertex)];
            pairs.into_iter().flatten().for_each(|(trace, part)| trace.merge(part));
        }
        Ok(Some(answer))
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

struct Fragment<'a, 'd> {
    shaders: &'a Part,
    buffers: &'a Buffers,
    draw: &'a mut Draw<'d>,
    /// Its draw, its vertex and its depth's bits.
    identity: Record,
}

impl<'a, 'd> Fragment<'a, 'd> {
    /// `None` if these shaders do not draw the pixel. The target must be bound.
    fn find(shaders: &'a Part, buffers: &'a Buffers, draw: &'a mut Draw<'d>) -> Result<Option<Self>> {
        buffers.log.iter().for_each(|log| log.bind(LOG_BINDING));
        let mut fragment = Self { shaders, buffers, draw, identity: [0; 4] };
        fragment.identity = fragment.draw([0; 4])?;
        let [draw_number, ..] = fragment.identity;
        Ok((draw_number > 0).then_some(fragment))
    }

    fn answer(mut self, question: Question) -> Result<Answer> {
        if let Some(log) = &self.buffers.log {
            [0, STAGE_RECORDS].into_iter().for_each(|header| log.clear_record(header));
            self.draw(self.identity)?;
        }
        let Part { build, fragment, vertex } = self.shaders;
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
        (self.draw)(&self.shaders.build)?;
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
