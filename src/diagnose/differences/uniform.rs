//! `uniform-value`: a uniform holds another value than the reference's. `matrix` has more to say of matrices.

use std::rc::Rc;

use super::{Pair, matrix};
use crate::diagnose::experiments::search::Fix;
use crate::diagnose::finding::Aspect;
use crate::diagnose::meanings::{Meaning, assigned, is_normal_matrix_of};
use crate::diagnose::words::numbers;
use crate::replay::Draw;
use crate::replay::uniforms::Uniform;

/// The reference's uniform of the same name, for one that is no matrix of the scene's.
pub fn namesake<'a>(pair: &Pair<'a>, uniform: &Uniform) -> Option<&'a Uniform> {
    let same = pair.expected.uniform(&uniform.name).filter(|it| it.gl_type == uniform.gl_type);
    same.filter(|it| pair.basis.meaning_of(it).is_none())
}

/// `meanings` are those of the actual uniforms.
pub fn fixes<'a>(pair: &'a Pair, meanings: &[Option<Meaning>]) -> Vec<Fix<'a, Draw>> {
    let (Pair { seen, whose, basis, .. }, actual) = (pair, &pair.actual.uniforms);
    let with_meaning =
        |wanted: Meaning| actual.iter().zip(meanings).find(|(_, it)| **it == Some(wanted)).map(|it| it.0);
    let mut fixes = Vec::new();
    for ((uniform, &meaning), expected) in actual.iter().zip(meanings).zip(assigned(actual, meanings, basis)) {
        let expected = namesake(pair, uniform).filter(|_| meaning.is_none()).cloned().unwrap_or(expected);
        if expected.numbers == uniform.numbers {
            continue;
        }
        let is_normal = matches!(meaning, Some(Meaning::Normal | Meaning::WorldNormal));
        let source = with_meaning(Meaning::ModelView).or(with_meaning(Meaning::Model)).filter(|_| is_normal);
        let finding = match meaning {
            // One that is rightly made from a wrong matrix is no second mistake.
            _ if source.and_then(Uniform::matrix).is_some_and(|source| is_normal_matrix_of(uniform, &source)) => None,
            Some(meaning) => Some(matrix::finding(pair, uniform, meaning, source)),
            None => {
                let [value, proper] = [uniform, &expected].map(|it| numbers(&it.numbers));
                Some(seen.error(
                    "uniform-value",
                    format!("the {}'s `{}` is {value}, and {whose} is {proper}", seen.name, uniform.name),
                ))
            }
        };
        let sender = seen.sender(uniform).or_else(|| {
            seen.calls
                .last(|it| it.call.first("target") == gl::UNIFORM_BUFFER)
                .filter(|_| seen.slot_of(uniform).is_none())
        });
        let finding = finding.map(|finding| {
            let finding = match sender {
                Some(sender) if sender.is_refused() => {
                    finding.at(Some(sender), "this failed, so it keeps an older value")
                }
                sender => finding.at(sender, "it is sent here"),
            };
            finding.spoils(Aspect::Uniform(uniform.name.clone()))
        });
        // The reference's shaders may have taken the place of the actual ones, with another name for it.
        let other_name = pair.expected.uniforms.iter().find(|it| meaning.is_some() && basis.meaning_of(it) == meaning);
        fixes.push(Fix::new(finding, move |draw: &mut Draw| {
            let expected =
                other_name.filter(|_| Rc::ptr_eq(&draw.shaders, &pair.expected.shaders)).unwrap_or(&expected);
            for target in draw.uniforms.iter_mut().filter(|target| target.name == expected.name) {
                target.numbers.clone_from(&expected.numbers);
            }
        }));
    }
    fixes
}
