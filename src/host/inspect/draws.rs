//! Describes a frame's draws.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::draw::{Draw, Fact, Row, Shader, Texture};
use super::inspection::Inspection;
use super::words;
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::constant;
use crate::replay::history::Played;
use crate::replay::slots::Slot;
use crate::replay::state::samplers::Sampler;
use crate::replay::state::switches::Switch;
use crate::replay::state::uniforms::{Place, Shape, Uniform};
use crate::replay::state::vertices::Array;
use crate::replay::state::{DrawState, FrameState};

/// So many draws that paint nothing are asked where they are.
const MOST_DRAWS_LOCATED: usize = 100;

pub(super) fn played<'a>(draw: &'a DrawState, frame: &'a FrameState) -> PlayedDraw<'a> {
    PlayedDraw::new(draw, &frame.history, frame.number, "draw")
}

impl Inspection {
    pub fn rows(&mut self, frame: u32) -> Result<Vec<Row>> {
        self.find_shaders(frame)?;
        let state = self.player.observe(frame)?;
        let mut whereabouts = self.whereabouts_of_the_unseen(&state)?;
        let row = |draw: &Rc<DrawState>| {
            let unseen = whereabouts.remove(&draw.call).or_else(|| words::why_unseen(draw));
            Row { unseen, ..self.row(&played(draw, &state)) }
        };
        Ok(state.draws.iter().map(row).collect())
    }

    pub(super) fn row(&self, draw: &PlayedDraw) -> Row {
        let call = draw.call();
        let findings = self.findings.iter().filter(|it| it.places.contains(&call.place));
        Row {
            location: self.code.line_of(call),
            callers: self.code.callers_of(call),
            call: words::call(&call.call),
            summary: words::vertices(&draw.state.vertices),
            target: words::target(&draw.state.target, draw.calls),
            unseen: None,
            findings: findings.cloned().collect(),
            is_in_a_helper: !call.callers.is_empty(),
        }
    }

    /// By call: where each draw is that paints nothing because it is out of view.
    fn whereabouts_of_the_unseen(&mut self, frame: &FrameState) -> Result<HashMap<u64, String>> {
        let is_unseen = |draw: &&Rc<DrawState>| draw.shows_nothing() && !draw.was_refused;
        let (mut capturing, mut wanted) = (HashMap::new(), HashMap::new());
        for draw in frame.draws.iter().filter(is_unseen).take(MOST_DRAWS_LOCATED) {
            let shaders = capturing.entry(draw.program()).or_insert_with(|| draw.shaders.capturing_positions());
            wanted.extend(shaders.clone().map(|shaders| (draw.call, shaders)));
        }
        let mut found = HashMap::new();
        let Some(&first) = wanted.keys().min() else { return Ok(found) };
        self.player.replay(first, &mut |step| {
            let clip_space = wanted.get(&step.call.number).and_then(|capturing| step.clip_space(&[], capturing));
            let place = clip_space.and_then(|it| words::out_of_view(&it.positions));
            found.extend(place.map(|place| (step.call.number, place)));
            step.make();
        })?;
        Ok(found)
    }

    /// Without its textures' pictures. `row` is its own, from `rows`.
    pub fn draw(&mut self, frame: u32, index: usize, row: Row) -> Result<Draw> {
        let state = self.player.observe(frame)?;
        let draw = &played(&state.draws[index], &state);
        let program = self.player.programs(frame)?.used_by(draw.state, &state);
        let own_shaders = program.into_iter().flat_map(|program| self.shaders.shaders_of(program));
        let shaders = own_shaders.map(|it| Shader {
            stage: it.stage.name(),
            name: it.name.clone(),
            why_not_live: it.why_not_live.clone(),
        });
        Ok(Draw {
            row,
            shaders: shaders.collect(),
            attributes: draw.state.vertices.arrays.iter().map(|array| self.attribute(draw, array)).collect(),
            uniforms: draw.state.uniforms.iter().map(|uniform| self.uniform(draw, uniform)).collect(),
            textures: draw.state.samplers.iter().map(|sampler| self.texture(draw, sampler)).collect(),
            state: self.switches(draw),
        })
    }

    fn fact(&self, name: &str, text: String, setter: Option<&Rc<Played>>, otherwise: &str) -> Fact {
        let setter = setter.filter(|played| !played.call.is_fake);
        let set_by = setter.map_or(otherwise.to_owned(), |played| words::call(&played.call));
        let location = setter.and_then(|played| self.code.line_of(played));
        Fact { name: name.to_owned(), text, location, set_by, ..Fact::default() }
    }

    fn attribute(&self, draw: &PlayedDraw, array: &Array) -> Fact {
        let pointer = draw.pointer(array).filter(|_| array.is_enabled);
        self.fact(&array.name, words::attribute(array, draw.calls), pointer, "never set")
    }

    fn uniform(&self, draw: &PlayedDraw, uniform: &Uniform) -> Fact {
        let setter = match uniform.place {
            Place::Location(location) => draw.calls.writer(Slot::Uniform(uniform.program, location)),
            Place::Block { .. } => draw.sender(uniform),
        };
        let has_initialiser = || draw.declaration(&uniform.name).is_some_and(|(_, it)| !it.initialiser.is_empty());
        let otherwise = if setter.is_none() && has_initialiser() { "set in the shader" } else { "never set" };
        let value: Vec<f32> = uniform.numbers.iter().map(|&number| number as f32).collect();
        let height = Shape::of(uniform.gl_type).filter(|shape| shape.columns > 1).map_or(0, |shape| shape.rows);
        let rows = (0..height).map(|row| value.iter().copied().skip(row).step_by(height).collect()).collect();
        Fact {
            value,
            rows,
            ..self.fact(&uniform.name, words::uniform(uniform, &draw.state.uniforms), setter, otherwise)
        }
    }

    fn texture(&self, draw: &PlayedDraw, sampler: &Sampler) -> Texture {
        let binder = draw.calls.writer(Slot::TextureBinding(sampler.unit, sampler.target));
        let slots = [Slot::TextureImage(sampler.texture), Slot::Painted(sampler.texture)];
        let filler = slots.into_iter().filter_map(|slot| draw.calls.writer(slot)).max_by_key(|it| it.call.number);
        // A loader's own line is the same for every texture.
        let filled_at = filler.and_then(|it| it.callers.first().or(it.call.lines.first())).map(|it| self.code.line(it));
        let binding = self.fact(&sampler.name, words::texture(sampler, draw.calls), binder, "never bound");
        Texture { binding, filled_at, pictures: Vec::new() }
    }

    fn switches(&self, draw: &PlayedDraw) -> Vec<Fact> {
        let (DrawState { switches, target, .. }, mut defaults) = (draw.state, self.player.default_switches.clone());
        defaults[Switch::Viewport] = vec![0.0, 0.0, target.size.0.into(), target.size.1.into()];
        let matters = |switch: &Switch| match switch {
            Switch::PolygonOffset => switches.is_on(gl::POLYGON_OFFSET_FILL) || switches.is_on(gl::POLYGON_OFFSET_LINE),
            Switch::PatchVertices | Switch::PatchLevels(_) => draw.state.vertices.call.mode == gl::PATCHES,
            _ => switch.needs().is_none_or(|capability| switches.is_on(capability)),
        };
        let describe = |switch: Switch| {
            let setter = draw.calls.writer(Slot::Switch(switch));
            let (name, text) = match switch {
                Switch::Capability(name) => (constant(name), if switches.is_on(name) { "on" } else { "off" }.into()),
                _ => (switch.function().into(), words::setting(&switches[switch], setter.map(|it| &it.call))),
            };
            self.fact(&name, text, setter, "from the window")
        };
        switches.differences(&defaults).into_iter().filter(matters).map(describe).collect()
    }
}
