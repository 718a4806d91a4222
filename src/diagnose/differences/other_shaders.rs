//! The override that gives a draw other shaders, and feeds them as the program would.

use std::rc::Rc;

use super::{Pair, counterparts};
use crate::assets::shader::glsl::Layout;
use crate::replay::history::Played;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::DrawState;
use crate::replay::state::programs::Shaders;
use crate::replay::state::samplers::{self, Sampler};
use crate::replay::state::uniforms::{Place, Shape, Uniform};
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
    let is_new =
        |uniform: &&Uniform| Shape::of(uniform.gl_type).is_some() && pair.draw.state.uniform(&uniform.name).is_none();
    let best_guess = |uniform: &Uniform| value_of_unused(pair, uniform);
    let (added, donor): (Vec<Uniform>, _) =
        (shaders.uniforms.iter().filter(is_new).filter_map(best_guess).collect(), pair.expected.clone());
    move |draw: &mut DrawState| {
        let value = |new: &Uniform| {
            let known =
                draw.uniforms.iter().chain(&added).find(|it| (&it.name, it.gl_type) == (&new.name, new.gl_type));
            Shape::of(new.gl_type).and(known).map(|known| Uniform { numbers: known.numbers.clone(), ..new.clone() })
        };
        let sampler = |new: &Uniform| {
            let Place::Location(location) = new.place else { return None };
            let of_its_type = || draw.samplers.iter().chain(&donor.samplers).filter(|it| it.gl_type == new.gl_type);
            let known = of_its_type().find(|it| it.name == new.name).or(of_its_type().next_back())?;
            Some(Sampler { name: new.name.clone(), program: new.program, location, ..known.clone() })
        };
        let known_arrays = || draw.vertices.arrays.iter().chain(&donor.vertices.arrays);
        let arrays = shaders.inputs.iter().filter_map(|input| {
            let known =
                known_arrays().find(|it| it.name == input.name).or(known_arrays().find(|it| it.kind == input.kind))?;
            Some(Array { location: input.location, ..known.clone() })
        });
        let (arrays, uniforms) = (arrays.collect(), shaders.uniforms.iter().filter_map(value).collect());
        (draw.samplers, draw.uniforms) = (shaders.uniforms.iter().filter_map(sampler).collect(), uniforms);
        Rc::make_mut(&mut draw.vertices).arrays = arrays;
        draw.shaders = shaders.clone();
    }
}
