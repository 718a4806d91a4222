//! What one shader did in one run, as read from its log.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use super::lookup::{Lookup, Wrap};
use super::value::Value;
use crate::assets::shader::Stage;
use crate::assets::shader::glsl::{AssignmentKind, Numeric, Scalar};
use crate::assets::shader::instrument::log::{Layout, MAX_STEPS, Role, SITE_BITS, Site};
use crate::host::storage_buffer::Record;
use crate::program::linked::{Linked, bare_name, read_uniform};

/// Lines here are by the parser's count. `Stage::line` gives their files and numbers.
pub struct Trace {
    stages: Rc<[Stage]>,
    index: usize,
    pub inputs: Vec<Step>,
    /// The scalars and vectors among those that it uses.
    pub uniforms: Vec<Step>,
    /// The first few, in the order that they ran, and how many there were.
    pub steps: Vec<Step>,
    pub step_count: usize,
    pub watched: Vec<Step>,
    pub lookups: Vec<Lookup>,
    pub lookup_count: usize,
    /// The first step that holds an infinity and the first that holds a NaN, however late they came.
    pub flaws: Vec<Step>,
    /// The lines that have statements, of which none ran.
    pub not_run: BTreeSet<usize>,
    /// The line of the loop that was stopped, if one used up the budget.
    pub endless_loop: Option<usize>,
    /// The line of the `discard` that ended it.
    pub discarded_at: Option<usize>,
    /// Of a fragment. The colour is as it was before it was clamped and rounded.
    pub colour: [f32; 4],
    pub frag_coord: [f32; 4],
}

#[derive(Clone)]
pub struct Step {
    pub line: usize,
    pub name: String,
    pub value: Value,
    /// `None` for an input, a uniform or a watched value.
    pub kind: Option<AssignmentKind>,
    pub function: Option<String>,
    /// From 1, among all the steps that ran.
    order: usize,
}

fn four_floats(words: &[u32]) -> [f32; 4] {
    std::array::from_fn(|index| f32::from_bits(words[index]))
}

impl Trace {
    pub fn read(stages: Rc<[Stage]>, index: usize, layout: &Layout, header: Record, records: &[Record]) -> Self {
        let [_, step_count, lookup_count, endless_loop] = header.map(|word| word as usize);
        let shader = stages[index].shader.as_ref().expect("it was instrumented");
        let endless_loop = shader.loops.get(endless_loop.wrapping_sub(1)).map(|it| shader.line_of(&it.range));
        let (inputs, steps, watched, lookups, flaws, not_run, colour, frag_coord) = Default::default();
        let mut trace = Self {
            stages: stages.clone(),
            index,
            inputs,
            uniforms: Vec::new(),
            steps,
            step_count,
            watched,
            lookups,
            lookup_count,
            flaws,
            not_run,
            endless_loop,
            discarded_at: None,
            colour,
            frag_coord,
        };
        let (mut rest, mut ran) = (records.as_flattened(), Vec::new());
        while let Some(site) = rest.first().and_then(|&word| layout.sites.get((word % (1 << SITE_BITS)) as usize))
            && let Some((entry, after)) = rest.split_at_checked((1 + site.ty.count()).next_multiple_of(4))
        {
            let words = &entry[1..=site.ty.count()];
            match site.role {
                Role::Ran { first } => {
                    ran.extend((0..96).filter(|bit| words[bit / 32] >> (bit % 32) & 1 == 1).map(|bit| first + bit))
                }
                _ => trace.add(site, (entry[0] >> SITE_BITS) as usize, words, &layout.samplers),
            }
            rest = after;
        }
        trace.not_run = shader.statements.iter().flat_map(|statement| statement.lines.clone()).collect();
        for line in ran.into_iter().filter_map(|index| shader.statements.get(index)).flat_map(|it| it.lines.clone()) {
            trace.not_run.remove(&line);
        }
        if trace.discarded_at.is_some() {
            trace.lookup_count = trace.lookups.len();
        }
        let steps = &trace.steps;
        trace.watched.sort_by_key(|watched| (watched.line, steps.iter().position(|step| step.name == watched.name)));
        trace
    }

    fn add(&mut self, site: &Site, order: usize, words: &[u32], samplers: &[String]) {
        let value = Value { ty: site.ty, words: words.to_vec() };
        let step = Step { line: site.line, name: site.name.clone(), value, kind: None, function: None, order };
        match &site.role {
            Role::FragCoord => self.frag_coord = four_floats(words),
            _ if self.discarded_at.is_some() => {}
            Role::Discard => (self.discarded_at, self.step_count) = (Some(site.line), order),
            Role::Step { kind, function } => {
                let step = Step { kind: Some(*kind), function: function.clone(), ..step };
                self.note_flaw(&step);
                if order <= MAX_STEPS {
                    self.steps.push(step);
                }
            }
            Role::Input => self.inputs.push(step),
            Role::Watched => self.watched.push(step),
            Role::Colour => self.colour = four_floats(words),
            &Role::Lookup { is_cube, is_shadow, dimensions } => {
                let size = [words[1] % 65536, words[1] / 65536];
                self.lookups.push(Lookup {
                    line: site.line,
                    line_number: self.stage().line(site.line).number,
                    function: site.name.clone(),
                    sampler: samplers.get(words[0] as usize).cloned().unwrap_or_default(),
                    is_cube,
                    place: four_floats(&words[3..])[..dimensions].to_vec(),
                    depth_asked: is_shadow.then(|| f32::from_bits(words[3 + dimensions])),
                    depth_stored: None,
                    wraps: [Wrap::Repeat; 2],
                    size,
                    level: f32::from_bits(words[2]).clamp(0.0, size[0].max(size[1]).max(1).ilog2() as f32),
                    colour: four_floats(&words[7..]),
                });
            }
            Role::Ran { .. } => {}
        }
    }

    fn note_flaw(&mut self, step: &Step) {
        let is_worse = |flaw| self.flaws.last().is_none_or(|last| flaw == "NaN" && last.value.flaw() != Some(flaw));
        if step.value.flaw().is_some_and(is_worse) {
            self.flaws.push(step.clone());
        }
    }

    /// Whether it lacks none of the steps that it should list.
    pub fn is_complete(&self) -> bool {
        self.steps.len() >= self.step_count.min(MAX_STEPS)
    }

    /// Takes in the steps that another part of the same run has logged.
    pub fn merge(&mut self, part: Self) {
        self.steps.extend(part.steps);
        self.steps.sort_by_key(|step| step.order);
        let mut flaws = [std::mem::take(&mut self.flaws), part.flaws].concat();
        flaws.sort_by_key(|step| step.order);
        flaws.iter().for_each(|step| self.note_flaw(step));
    }

    /// `linked` has just drawn.
    pub fn read_uniforms(&mut self, linked: &Linked) {
        for uniform in linked.uniforms.iter().filter(|uniform| uniform.can_have_a_control()) {
            let global = self.stage().shader.iter().find_map(|shader| shader.global(bare_name(&uniform.name)));
            let Some((global, ty)) = global.filter(|it| it.is_used).zip(Numeric::named(uniform.type_name())) else {
                continue;
            };
            let bits =
                |number: f64| if ty.scalar == Scalar::Float { (number as f32).to_bits() } else { number as i64 as u32 };
            let words = read_uniform(linked.id(), uniform.location, uniform.gl_type).into_iter().map(bits).collect();
            let (line, name) = (global.line, uniform.name.clone());
            self.uniforms.push(Step { line, name, value: Value { ty, words }, kind: None, function: None, order: 0 });
        }
    }

    pub fn stage(&self) -> &Stage {
        &self.stages[self.index]
    }

    /// Such as `fragShader.glsl:7`.
    pub fn place(&self, line: usize) -> String {
        let line = self.stage().line(line);
        format!("{}:{}", line.file, line.number)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.kind == Some(AssignmentKind::Return) { "" } else { " =" };
        write!(formatter, "{}{sign} {}", self.name, self.value)
    }
}
