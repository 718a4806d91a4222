//! The override that gives a draw other shaders, and feeds them as the program would.

use std::rc::Rc;

use super::{Pair, counterparts};
use crate::assets::shader::glsl::Layout;
use crate::replay::history::Played;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::DrawState;
use crate::replay::state::programs::{Input, Shaders};
use crate::replay::state::samplers::{self, Sampler};
use crate::replay::state::uniforms::{Shape, Uniform};
use crate::replay::state::vertices::{Array, Vertices};

/// Each input gets the draw's value of its name.
pub fn with_shaders(pair: &Pair, shaders: Rc<Shaders>) -> Override {
    Override::Shaders(Rc::new(feeding_by_name(pair, shaders)))
}

/// For the draw's own shaders, edited. An input whose `layout` number or initialiser is edited gets what that gives it.
/// GL's state must be that of the draw.
pub fn with_edited(pair @ Pair { draw, .. }: &Pair, shaders: Rc<Shaders>) -> Override {
    let declared = |name: &str| draw.declaration(name).map(|it| it.1);
    let is_moved = |layout: Option<Layout>, to: u32| matches!(layout, Some(Layout::Number(from)) if from as u32 != to);
    let initial: Vec<Uniform> = shaders.uniforms.iter().map(|it| it.read(|_| Rc::default())).collect();

    let mut inputs = shaders.inputs.clone();
    inputs.retain(|input| is_moved(declared(&input.name).map(|it| it.location), input.location));
    let arrays = Vertices::read(&draw.call().call, &inputs, |it| draw.contents(it).unwrap_or_default().into()).arrays;
    let mut samplers = samplers::read(&initial);
    samplers.retain(|sampler| is_moved(declared(&sampler.name).map(|it| it.binding), sampler.unit));
    let is_never_sent = |old: &Uniform| draw.slot_of(old).is_some() && draw.sender(old).is_none();
    let is_edited = |new: &Uniform| {
        draw.state.uniform(&new.name).is_some_and(|old| is_never_sent(old) && old.numbers != new.numbers)
    };
    let uniforms: Vec<Uniform> = initial.into_iter().filter(is_edited).collect();

    let feed = feeding_by_name(pair, shaders);
    Override::Shaders(Rc::new(move |draw| {
        // The first of a name is the one that counts.
        Rc::make_mut(&mut draw.vertices).arrays.splice(..0, arrays.clone());
        draw.samplers.splice(..0, samplers.clone());
        draw.uniforms.splice(..0, uniforms.clone());
        feed(draw);
    }))
}

/// For a uniform that the draw's own shaders do not use. GL gives it the location -1, so what the program sends to it
/// may be mixed up with the values of other such uniforms.
fn value_of_unused(pair: &Pair, uniform: &Uniform) -> Option<Uniform> {
    let value = |played: &Rc<Played>| {
        let arguments =
            ["value", "v0", "v1", "v2", "v3"].into_iter().filter(|it| played.call.position_of(it).is_some());
        let numbers: Vec<f64> = arguments.flat_map(|it| played.call.get(it).items()).map(|it| it.number()).collect();
        (numbers.len() == uniform.numbers.len()).then(|| Uniform { numbers, ..uniform.clone() })
    };
    let sent = pair.draw.calls.attempts(Slot::Uniform(pair.draw.state.program(), -1)).rev().find_map(value);
    sent.filter(|_| pair.expected.uniform(&uniform.name).is_none()).or_else(|| counterparts::of(pair, uniform).likely)
}

/// An input that the draw's own shaders do not use gets the reference's data.
fn feeding_by_name(pair: &Pair, shaders: Rc<Shaders>) -> impl Fn(&mut DrawState) + use<> {
    let is_new = |it: &&Uniform| Shape::of(it.gl_type).is_some() && pair.draw.state.uniform(&it.name).is_none();
    let uniforms: Vec<_> = shaders.uniforms.iter().filter(is_new).filter_map(|it| value_of_unused(pair, it)).collect();
    let sampler = |new: &Uniform| {
        let of_its_type = pair.expected.samplers.iter().filter(|it| it.gl_type == new.gl_type);
        Some(Sampler { name: new.name.clone(), ..of_its_type.max_by_key(|it| it.name == new.name)?.clone() })
    };
    let array = |input: &Input| {
        let alike = pair.expected.vertices.arrays.iter().filter(|it| it.name == input.name || it.kind == input.kind);
        Some(Array { name: input.name.clone(), ..alike.min_by_key(|it| it.name != input.name)?.clone() })
    };
    let samplers: Vec<Sampler> = shaders.uniforms.iter().filter_map(sampler).collect();
    let arrays: Vec<Array> = shaders.inputs.iter().filter_map(array).collect();
    move |draw: &mut DrawState| {
        draw.uniforms.extend_from_slice(&uniforms);
        draw.samplers.extend_from_slice(&samplers);
        Rc::make_mut(&mut draw.vertices).arrays.extend_from_slice(&arrays);
        draw.switch_to(&shaders);
    }
}
