//! Finds each stage's number a place near its triangle, clear of the other numbers and, if it can, of the lines.

use std::f32::consts::TAU;

use nalgebra_glm::{Vec2, vec2};

/// The corners of a stage on the screen: the triangle's, and in 3D the peak.
pub type Corners = Vec<Vec2>;

fn distance_to_line(point: Vec2, [from, to]: [Vec2; 2]) -> f32 {
    let along = (point - from).dot(&(to - from)) / (to - from).norm_squared().max(f32::MIN_POSITIVE);
    (point - from.lerp(&to, along.clamp(0.0, 1.0))).norm()
}

fn edges(corners: &[Vec2]) -> impl Iterator<Item = [Vec2; 2]> {
    (0..corners.len()).flat_map(move |first| corners[..first].iter().map(move |other| [corners[first], *other]))
}

/// For each stage, the centre of its disc and the corner that it points at. `None` where there is no room.
/// The discs lie within `size`.
pub fn place(stages: &[Corners], radius: f32, size: Vec2) -> Vec<Option<(Vec2, Vec2)>> {
    let lines: Vec<[Vec2; 2]> = stages.iter().flat_map(|corners| edges(corners)).collect();
    let is_within = |point: &Vec2, border: f32| point.min() >= border && (size - point).min() >= border;
    let mut places: Vec<Option<(Vec2, Vec2)>> = Vec::new();
    for corners in stages {
        let corners: Corners = corners.iter().copied().filter(|corner| is_within(corner, 0.0)).collect();
        let is_free = |(centre, _): &(Vec2, Vec2)| {
            is_within(centre, radius)
                && places.iter().flatten().all(|(other, _)| (centre - other).norm() > 2.2 * radius)
        };
        let is_off_the_lines =
            |(centre, _): &(Vec2, Vec2)| lines.iter().all(|line| distance_to_line(*centre, *line) > 1.2 * radius);
        let free = || candidates(&corners, radius).filter(is_free);
        let place = free().find(is_off_the_lines).or_else(|| free().next());
        places.push(place);
    }
    places
}

/// The best come first: near a corner, and straight out from the shape.
fn candidates(corners: &[Vec2], radius: f32) -> impl Iterator<Item = (Vec2, Vec2)> {
    let middle = corners.iter().sum::<Vec2>() / corners.len() as f32;
    [1.6, 2.6, 3.8, 5.2].into_iter().flat_map(move |distance| {
        [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6].into_iter().flat_map(move |twelfths: i8| {
            corners.iter().rev().map(move |corner| {
                let outward = corner - middle;
                let angle = outward.y.atan2(outward.x) + f32::from(twelfths) * TAU / 12.0;
                (corner + vec2(angle.cos(), angle.sin()) * distance * radius, *corner)
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_is_in_view_and_clear_of_the_others_even_where_stages_coincide() {
        let (mut random, radius, size) = (fastrand::Rng::with_seed(4), 12.0, vec2(400.0, 280.0));
        for round in 0..100 {
            let mut triangle = || (0..3).map(|_| size.map(|side| side * random.f32())).collect::<Corners>();
            let stages: Vec<Corners> =
                if round % 2 == 0 { vec![triangle(); 10] } else { (0..10).map(|_| triangle()).collect() };
            let places: Vec<(Vec2, Vec2)> = place(&stages, radius, size).into_iter().map(Option::unwrap).collect();
            for (index, (centre, corner)) in places.iter().enumerate() {
                assert!(stages[index].contains(corner) && centre.min() >= radius && (size - centre).min() >= radius);
                assert!(places[..index].iter().all(|(other, _)| (centre - other).norm() > 2.0 * radius));
            }
        }
    }
}
