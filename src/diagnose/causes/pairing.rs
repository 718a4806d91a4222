//! Which of the reference's draws each of the program's stands for.

use std::collections::HashSet;
use std::rc::Rc;

use crate::diagnose::differences::counterparts::products;
use crate::diagnose::meanings::is_affine;
use crate::replay::state::DrawState;

/// Hashes of the values that a draw is given and of the products of its matrices, under whatever names.
fn fingerprints(draw: &DrawState) -> HashSet<u64> {
    let hash = |numbers: &mut dyn Iterator<Item = f64>| {
        ahash::RandomState::with_seed(1)
            .hash_one(numbers.map(|number| (number * 137.0).round() as i64).collect::<Vec<_>>())
    };
    let mut prints: HashSet<u64> = draw.uniforms.iter().map(|it| hash(&mut it.numbers.iter().copied())).collect();
    for matrix in products(draw) {
        prints.insert(hash(&mut matrix.iter().map(|&number| number.into())));
        // An object's scale is the same from any camera.
        let scale = matrix.column_iter().take(3).map(|column| column.norm().into());
        prints.extend(is_affine(&matrix).then(|| hash(&mut scale.clone())));
    }
    prints
}

/// How alike two draws are, apart from their uniforms.
fn likeness(own: &DrawState, other: &DrawState) -> usize {
    let kind_of_target = |draw: &DrawState| (draw.target.is_window, draw.target.draw_buffers.len());
    let kind_of_call = |draw: &DrawState| (draw.vertices.primitive(), draw.vertices.call.instances > 1);
    let agreements = [
        (own.vertices.call.count() == other.vertices.call.count(), 8),
        (kind_of_call(own) == kind_of_call(other), 6),
        (kind_of_target(own) == kind_of_target(other), 6),
        (own.shaders.sources == other.shaders.sources, 4),
        (own.vertices.arrays.len() == other.vertices.arrays.len(), 4),
        (own.samplers.len() == other.samplers.len(), 2),
    ];
    agreements.iter().filter(|(agrees, _)| *agrees).map(|(_, weight)| weight).sum()
}

/// Each of the reference's is taken once: the most alike first, and of those the nearest in the frame's order.
pub fn partners(actual: &[Rc<DrawState>], expected: &[Rc<DrawState>]) -> Vec<Option<usize>> {
    let expected_prints: Vec<_> = expected.iter().map(|draw| fingerprints(draw)).collect();
    let mut pairs = Vec::new();
    for (index, draw) in actual.iter().enumerate() {
        let prints = fingerprints(draw);
        for (partner, other) in expected.iter().enumerate() {
            let score = likeness(draw, other) + prints.intersection(&expected_prints[partner]).count();
            pairs.push((std::cmp::Reverse(score), index.abs_diff(partner), index, partner));
        }
    }
    pairs.sort_unstable();
    let (mut partners, mut is_taken) = (vec![None; actual.len()], vec![false; expected.len()]);
    for (.., index, partner) in pairs {
        if partners[index].is_none() && !is_taken[partner] {
            (partners[index], is_taken[partner]) = (Some(partner), true);
        }
    }
    partners
}
