//! `uniform-value` and `buffer-values`: a uniform or a storage buffer holds another value than the reference's.
//! `matrix` has more to say of matrices.

use nalgebra_glm::{Mat4, Vec4};

use super::counterparts::{self, Counterparts};
use super::{Candidates, Diagnosis, Pair, matrix};
use crate::diagnose::finding::{Aspect, Finding, Subject};
use crate::diagnose::meanings::{is_normal_matrix, is_roughly};
use crate::diagnose::played_draw::PlayedDraw;
use crate::diagnose::words::numbers;
use crate::replay::overrides::Override;
use crate::replay::slots::Slot;
use crate::replay::state::DrawState;
use crate::replay::state::uniforms::Uniform;

/// Gives the uniform of this name this value.
pub fn with_value(value: Uniform) -> Override {
    Override::of_draw(move |draw| {
        draw.uniforms
            .iter_mut()
            .filter(|it| it.name == value.name)
            .for_each(|it| it.numbers.clone_from(&value.numbers));
    })
}

pub fn add_fixes<'a>(pair: &'a Pair, candidates: &mut Candidates<'a>) {
    let mut uniforms: Vec<&Uniform> = pair.draw.state.uniforms.iter().collect();
    // Normals and lights are worked out from the matrices that place things, and go wrong with them.
    uniforms.sort_by_key(|uniform| (!uniform.is_matrix(), is_normal_matrix(uniform)));
    let mut unlikely = Vec::new();
    for uniform in uniforms {
        let Counterparts { likely, others } = counterparts::of(pair, uniform);
        let fix = |proper: Uniform| pair.fix(with_value(proper.clone()), move || diagnose(pair, uniform, &proper));
        candidates.likely.extend(likely.map(fix));
        // A wrong product can be put right through either factor, but one of them may be right in another draw.
        let is_right_elsewhere = pair.sides.right_factors.iter().any(|it| Some(it.1) == uniform.matrix());
        if is_right_elsewhere { &mut unlikely } else { &mut candidates.others }.extend(others.into_iter().map(fix));
    }
    candidates.others.append(&mut unlikely);
    for (index, (own, expected)) in pair.draw.state.storage.iter().zip(&pair.expected.storage).enumerate() {
        let bytes = expected.bytes.clone();
        let diagnose = || {
            let message =
                format!("the storage buffer at binding {} has different values from {}", own.binding, pair.whose);
            let finding = pair.draw.error("buffer-values", message).at(pair.draw.filler(own.buffer), "this filled it");
            // A compute shader may have written them, and is then the first suspect.
            let is_downstream = !pair.sides.expected.dispatches.is_empty();
            Diagnosis { is_downstream, ..finding.concerns(Slot::BufferData(own.buffer)).into() }
        };
        let change = Override::of_draw(move |draw| {
            draw.storage.iter_mut().skip(index).take(1).for_each(|it| it.bytes = bytes.clone())
        });
        candidates.likely.extend((own.bytes != expected.bytes).then(|| pair.fix(change, diagnose)));
    }
}

fn diagnose(pair: &Pair, uniform: &Uniform, proper: &Uniform) -> Diagnosis {
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 2e-4 * b.abs().max(1.0);
    if uniform.numbers.iter().zip(&proper.numbers).all(is_near) {
        return Diagnosis::or_rounding([], "uniforms that agree to within 0.0002");
    }
    let (Pair { draw, whose, .. }, name) = (pair, &uniform.name);
    let mut finding = match uniform.is_matrix() {
        true => matrix::finding(pair, uniform, proper),
        false => other_value(draw, uniform, proper, whose),
    };
    for carrier in carriers_of(pair, uniform, proper) {
        finding = finding.spoils(Aspect::Uniform(carrier.clone()));
    }
    finding = finding.about(match (&uniform.numbers[..], &proper.numbers[..]) {
        (&[own], &[right]) if uniform.gl_type == gl::FLOAT => Subject::Number(own, right),
        (own, right) => Subject::Value(Aspect::Uniform(name.clone()), own.to_vec(), right.to_vec()),
    });
    let Some(sender) = draw.sender(uniform) else {
        if let Some((stage, global)) = draw.declaration(name).filter(|(_, global)| !global.initialiser.is_empty()) {
            let line = draw.shader_line(stage, global.line, Some(&global.name));
            finding = finding.at_line(line, "it gets this value here, and the program never sets it");
        }
        return finding.into();
    };
    let was_right = |own: &_, other: &_| {
        DrawState::uniform(own, name) == Some(uniform)
            && DrawState::uniform(other, name).is_some_and(|it| is_roughly(uniform, it))
    };
    if sender.is_refused() {
        finding.at(Some(sender), "this failed, so it keeps an older value").into()
    } else if pair.is_right_within(sender.call.number..draw.state.call, was_right) {
        let message =
            format!("`{name}` is not sent again for this draw, so it still has the value from an earlier draw");
        let finding = Finding { message, notes: vec![finding.message.clone()], ..finding }
            .about(Subject::NotSentAgain(draw.call().place));
        finding
            .related(Some(sender), "the old value was sent here")
            .fix(format!("send `{name}` before this draw"))
            .into()
    } else {
        finding.at(Some(sender), "it is sent here").into()
    }
}

pub fn other_value(draw: &PlayedDraw, uniform: &Uniform, proper: &Uniform, whose: &str) -> Finding {
    let (name, [value, right]) = (&uniform.name, [uniform, proper].map(|it| numbers(&it.numbers)));
    let finding =
        draw.error("uniform-value", format!("the {}'s `{name}` is {value}, and {whose} is {right}", draw.name));
    finding.spoils(Aspect::Uniform(name.clone()))
}

/// The wrong matrices of the draw that take a point along with them, as a wrong view does a light's position.
fn carriers_of<'a>(pair: &'a Pair, uniform: &Uniform, proper: &Uniform) -> Vec<&'a String> {
    let Some((point, right)) = uniform.matrix().zip(proper.matrix()).filter(|_| !uniform.is_matrix()) else {
        return Vec::new();
    };
    let agree = |own: Mat4, expected: Mat4, w: f32| {
        let carried = |matrix: Mat4, point: Mat4| -> Vec4 { matrix * point.column(3).xyz().push(w) };
        (carried(own, point) - carried(expected, right)).amax() < 1e-2 && (own - expected).amax() > 1e-3
    };
    let carries = |matrix: &&Uniform| {
        let (own, Counterparts { likely, others }) =
            (matrix.matrix().unwrap_or_default(), counterparts::of(pair, matrix));
        if own == Mat4::zeros() {
            return point == Mat4::identity();
        }
        likely.iter().chain(&others).filter_map(Uniform::matrix).any(|expected| {
            let ways = [Some((own, expected)), own.try_inverse().zip(expected.try_inverse())];
            ways.into_iter().flatten().any(|(own, expected)| agree(own, expected, 1.0) || agree(own, expected, 0.0))
        })
    };
    pair.draw.state.uniforms.iter().filter(|it| it.is_matrix()).filter(carries).map(|it| &it.name).collect()
}
