//! What the shaders did at one pixel.

use super::{Question, Space, Step, Trace};
use crate::assets::shader::instrument::budget::WINDOW_BUDGET;
use crate::program::Transforms;

pub struct Answer {
    pub pixel: (u32, u32),
    pub size: (u32, u32),
    pub frame: u32,
    /// `None` where nothing is drawn.
    pub fragment: Option<Trace>,
    /// The pixel's colour, if nothing is drawn.
    pub background: [f32; 4],
    /// At one corner of the triangle. `None` if another stage lies between the two.
    pub vertex: Option<Trace>,
    /// That corner's `gl_VertexID`.
    pub vertex_index: u32,
    pub is_on_the_backdrop: bool,
    /// Where the scene is seen through one camera.
    pub transforms: Option<Transforms>,
    /// The one that the shaders' vectors are taken to be in.
    pub space: Space,
}

impl Answer {
    /// Where nothing is drawn.
    pub fn empty(Question { frame, size, pixel }: Question) -> Self {
        let (fragment, vertex, transforms) = (None, None, None);
        Self {
            pixel,
            size,
            frame,
            fragment,
            background: [0.0, 0.0, 0.0, 1.0],
            vertex,
            vertex_index: 0,
            is_on_the_backdrop: false,
            transforms,
            space: Space::World,
        }
    }

    /// In the order that they ran.
    pub fn traces(&self) -> impl DoubleEndedIterator<Item = &Trace> {
        self.vertex.iter().chain(&self.fragment)
    }

    pub fn shader(&self) -> Option<&str> {
        self.fragment.as_ref().map(|trace| trace.stage().source.name.as_str())
    }

    /// Before it is clamped and rounded.
    pub fn colour(&self) -> [f32; 4] {
        self.fragment.as_ref().map_or(self.background, |trace| trace.colour)
    }

    pub fn watched(&self) -> impl Iterator<Item = &Step> {
        self.traces().flat_map(|trace| &trace.watched)
    }

    /// Where the first infinity and the first NaN were made, or came in.
    pub fn flaws(&self) -> Vec<(&Trace, &Step)> {
        let mut found: Vec<(&Trace, &Step)> = Vec::new();
        for trace in self.traces() {
            for step in trace.inputs.iter().filter(|input| input.value.flaw().is_some()).chain(&trace.flaws) {
                if found.iter().all(|(_, known)| known.value.flaw() != step.value.flaw()) {
                    found.push((trace, step));
                }
            }
        }
        found
    }

    pub fn is_all_finite(&self) -> bool {
        let is_flawed = !self.flaws().is_empty() || self.watched().any(|step| step.value.flaw().is_some());
        !is_flawed && self.colour().iter().all(|channel| channel.is_finite())
    }

    pub fn warning(&self) -> Option<String> {
        let mut sentences = Vec::new();
        for (trace, step) in self.flaws() {
            let (flaw, place, name) = (step.value.flaw().unwrap_or_default(), trace.place(step.line), &step.name);
            sentences.push(match step.kind {
                Some(_) => format!("{place} makes the first {flaw}, in `{name}`."),
                None => format!("The input `{name}` ({place}) comes in with {flaw}."),
            });
        }
        if let Some(channel) = self.colour().into_iter().find(|channel| !channel.is_finite()) {
            let flaw = if channel.is_nan() { "NaN" } else { "infinity" };
            sentences.push(format!(
                "The output holds {flaw}, and each driver shows that in its own way. showNaN=true marks all such pixels."
            ));
        }
        for place in self.traces().filter_map(|trace| Some(trace.place(trace.endless_loop?))) {
            sentences.push(format!("The loop at {place} was stopped after {WINDOW_BUDGET} iterations."));
        }
        for place in self.traces().filter_map(|trace| Some(trace.place(trace.discarded_at?))) {
            sentences.push(format!("{place} discards this fragment."));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}
