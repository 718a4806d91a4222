//! The values that the program's uniforms and attributes may have to hold, going by those of the reference's draw. For
//! shaders that are written differently these are only guesses, and an override must prove one.

use nalgebra_glm::{self as glm, Mat4, Vec3};

use super::{Likeness, Pair, partners};
use crate::diagnose::meanings::{MATRICES, Meaning, candidates, inverse_transpose, is_affine, is_near, is_roughly};
use crate::diagnose::surface;
use crate::program::Attribute;
use crate::replay::state::DrawState;
use crate::replay::state::uniforms::Uniform;
use crate::replay::state::vertices::Array;

/// A draw with more has an array of them, such as bones.
const MOST_MULTIPLIED: usize = 5;

#[derive(Default)]
pub struct Counterparts {
    /// `None` if the uniform seems right as it is, or if nothing tells what it should be.
    pub likely: Option<Uniform>,
    pub others: Vec<Uniform>,
}

/// Each of the draw's inputs, with the reference's that does the same job.
pub fn arrays_of<'a>(pair: &Pair<'a>) -> Vec<(&'a Array, &'a Array)> {
    let by_kind =
        |own: &Array, other: &Array| own.kind == other.kind && own.kind.is_some() && own.divisor == other.divisor;
    let tests: [Likeness<Array>; 5] = [
        &|own, other| own.name == other.name,
        &by_kind,
        &|own, other| own.kind == other.kind && own.kind.is_some(),
        &|own, other| (own.size, own.divisor) == (other.size, other.divisor),
        &|_, _| true,
    ];
    partners(&pair.draw.state.vertices.arrays, &pair.expected.vertices.arrays, &tests)
}

/// From clip space to a shadow map's coordinates.
pub fn bias() -> Mat4 {
    glm::translation(&Vec3::repeat(0.5)) * glm::scaling(&Vec3::repeat(0.5))
}

fn matrices(draw: &DrawState) -> Vec<Mat4> {
    draw.uniforms.iter().filter(|it| it.is_matrix()).filter_map(Uniform::matrix).take(MOST_MULTIPLIED).collect()
}

/// A draw's matrices, and the products of two or three that a shader may make, each with its factors. Only the first
/// factor may project.
fn factorised_products(draw: &DrawState) -> Vec<(Mat4, Vec<Mat4>)> {
    let factors = matrices(draw);
    let mut chains: Vec<Vec<usize>> = (0..factors.len()).map(|index| vec![index]).collect();
    for length in 1..3 {
        for chain in chains.clone().iter().filter(|chain| chain.len() == length) {
            let may_follow = |next: &usize| !chain.contains(next) && is_affine(&factors[*next]);
            chains.extend((0..factors.len()).filter(may_follow).map(|next| [&chain[..], &[next]].concat()));
        }
    }
    let chains = chains.iter().map(|chain| chain.iter().map(|&index| factors[index]).collect::<Vec<_>>());
    let mut products: Vec<(Mat4, Vec<Mat4>)> = chains.map(|chain| (chain.iter().product(), chain)).collect();
    products.extend(products.clone().into_iter().filter(|it| !is_affine(&it.0)).map(|it| (bias() * it.0, it.1)));
    products
}

pub fn products(draw: &DrawState) -> Vec<Mat4> {
    factorised_products(draw).into_iter().map(|it| it.0).collect()
}

/// The matrices of a draw that are surely right, since a product of them is one that the reference has too.
pub fn right_factors(own: &DrawState, expected: &DrawState) -> Vec<Mat4> {
    let proper = products(expected);
    let is_right =
        |(product, factors): &(Mat4, Vec<Mat4>)| factors.len() > 1 && proper.iter().any(|it| is_near(product, it));
    factorised_products(own).into_iter().filter(is_right).flat_map(|it| it.1).collect()
}

/// What the program has done to the reference's vertices, if its own are those moved, rotated or scaled.
fn baked_in(pair: &Pair) -> Option<Mat4> {
    let [own, expected] = [&pair.draw.state.vertices, &pair.expected.vertices].map(|it| surface::positions(it));
    let pairs = || own.iter().zip(&expected).map(|(own, expected)| (own.push(1.0), expected.push(1.0)));
    // The least squares fit.
    let moments: Mat4 = pairs().map(|(_, from)| from * from.transpose()).sum();
    let fit = pairs().map(|(to, from)| to * from.transpose()).sum::<Mat4>() * moments.try_inverse()?;
    let is_exact = own.len() == expected.len() && pairs().all(|(to, from)| (fit * from - to).amax() < 1e-3);
    (is_exact && !is_near(&fit, &Mat4::identity())).then_some(fit)
}

/// Whether the program does a matrix's work itself, and uploads the result in each frame.
pub fn moves_its_vertices(pair @ Pair { draw, .. }: &Pair) -> bool {
    let filler = draw.state.vertices.array(Attribute::Position).and_then(|array| draw.filler(array.buffer));
    filler.is_some_and(|it| it.frame > 1 && it.frame == draw.frame) && baked_in(pair).is_some()
}

/// First those that the uniform's name allows, and then further guesses.
fn matrix_pool(pair: &Pair, uniform: &Uniform) -> (Vec<Mat4>, Vec<Mat4>) {
    let (meanings, of_the_reference) = (candidates(uniform), products(pair.expected));
    let mut pool: Vec<Mat4> = meanings.iter().map(|&meaning| pair.basis.value(meaning)).collect();
    // The basis has the identity for what the reference does not tell.
    pool.retain(|matrix| *matrix != Mat4::identity() || uniform.matrix() == Some(*matrix));
    let mut guesses = Vec::new();
    if meanings.is_empty() || meanings == MATRICES {
        pool.extend(&of_the_reference);
        pool.extend(of_the_reference.iter().filter(|it| is_affine(it)).map(inverse_transpose));
    }
    if matches!(meanings, [] | [Meaning::Model, ..]) || meanings == MATRICES {
        // The reference may hold the product of this and another of the program's.
        let others = pair.draw.state.uniforms.iter().filter(|it| it.is_matrix() && it.name != uniform.name);
        for undo in others.take(MOST_MULTIPLIED).filter_map(|it| it.matrix()?.try_inverse()) {
            let wholes = matrices(pair.expected).into_iter().flat_map(|whole| [whole, glm::inverse(&bias()) * whole]);
            guesses.extend(wholes.flat_map(|whole| [undo * whole, whole * undo]));
        }
        guesses.retain(|guess| uniform.matrix().is_some_and(|own| is_affine(&own) == is_affine(guess)));
    }
    if let Some(undo) = baked_in(pair).and_then(|baked| baked.try_inverse()) {
        pool = pool.iter().flat_map(|it| [it * undo, it * inverse_transpose(&undo), *it]).collect();
    }
    (pool, guesses)
}

/// The reference's values of about this type: a point or a direction in world space and in view space too.
fn value_pool(pair: &Pair, uniform: &Uniform) -> Vec<Uniform> {
    let holding = |numbers: &[f64]| Uniform { numbers: numbers.to_vec(), ..uniform.clone() };
    if uniform.matrix().is_none() {
        // A number that chooses among cases may be another in each program.
        let is_choice = [gl::INT, gl::BOOL, gl::UNSIGNED_INT].contains(&uniform.gl_type);
        let of_frame = pair.sides.expected.draws.iter().chain(pair.sides.draws).filter(|_| is_choice);
        let all = [pair.expected].into_iter().chain(of_frame).flat_map(|draw| &draw.uniforms);
        return all.filter(|it| it.gl_type == uniform.gl_type).map(|it| holding(&it.numbers)).collect();
    }
    let vectors = pair.expected.uniforms.iter().filter(|it| !it.is_matrix());
    let mut pool: Vec<Uniform> =
        vectors.clone().filter(|it| it.gl_type == uniform.gl_type).map(|it| holding(&it.numbers)).collect();
    let points: Vec<Vec3> =
        vectors.filter_map(|it| Some(it.matrix()?.column(3).xyz())).chain([Vec3::zeros()]).collect();
    let (view, inverse) = (pair.basis.view, glm::inverse(&pair.basis.view));
    for (space, w) in [(Mat4::identity(), 1.0), (view, 1.0), (inverse, 1.0), (view, 0.0), (inverse, 0.0)] {
        let moved = points.iter().map(|point| (space * point.push(w)).xyz()).filter(|point| *point != Vec3::zeros());
        pool.extend(moved.map(|point| uniform.holding(&glm::translation(&point))));
    }
    pool
}

pub fn of(pair: &Pair, uniform: &Uniform) -> Counterparts {
    let namesake = pair.expected.uniform(&uniform.name).filter(|it| it.gl_type == uniform.gl_type);
    let namesake = namesake.map(|it| Uniform { numbers: it.numbers.clone(), ..uniform.clone() });
    if pair.draw.state.shaders.sources == pair.expected.shaders.sources {
        return Counterparts { likely: namesake.filter(|it| it != uniform), others: Vec::new() };
    }
    let held = |matrices: Vec<Mat4>| matrices.iter().map(|it| uniform.holding(it)).collect::<Vec<_>>();
    let (mut pool, guesses) = match uniform.is_matrix().then(|| matrix_pool(pair, uniform)) {
        Some((pool, guesses)) => (held(pool), held(guesses)),
        None => (value_pool(pair, uniform), Vec::new()),
    };
    // Such a matrix is only a part of one of the reference's, so no value of the pool is likely to be meant for it.
    let is_it = |(call, matrix): &(u64, Mat4)| *call == pair.draw.state.call && Some(*matrix) == uniform.matrix();
    let is_right_factor = !guesses.is_empty() && pair.sides.right_factors.iter().any(is_it);
    let gap =
        |other: &Uniform| other.numbers.iter().zip(&uniform.numbers).map(|(a, b)| (a - b).abs().min(10.0)).sum::<f64>();
    pool.sort_by(|a, b| gap(a).total_cmp(&gap(b)));
    // A value that the reference has too is right, but for rounding. A lone number has too little to go by.
    let nearest = pool
        .first()
        .filter(|nearest| uniform.numbers.len() > 1 && (uniform.matrix().is_some() || is_roughly(uniform, nearest)));
    let is_known =
        nearest.is_some_and(|nearest| is_roughly(uniform, nearest)) && (uniform.is_matrix() || namesake.is_none());
    let likely =
        if is_known { nearest.cloned() } else { namesake.clone().or(nearest.filter(|_| !is_right_factor).cloned()) };
    let mut others: Vec<Uniform> = Vec::new();
    for other in namesake.into_iter().chain(pool).chain(guesses.into_iter().filter(|_| !is_right_factor)) {
        if !others.iter().chain(&likely).chain([uniform]).any(|known| is_roughly(known, &other)) {
            others.push(other);
        }
    }
    Counterparts { likely: likely.filter(|it| it != uniform), others }
}
