//! The experiment behind every cause: which few overrides turn the program's picture into the reference's?

use std::collections::HashMap;

use anyhow::Result;

/// How many fixes are added or left out, one after another, in the hope of a match.
const MOST_STEPS: usize = 6;
const MOST_PAIRS: usize = 150;

pub struct Fewest {
    /// The indices of the fixes, in order.
    pub chosen: Vec<usize>,
    /// False if no set that was tried gives the reference's picture.
    pub is_whole: bool,
}

struct Search<'a> {
    distance: &'a mut dyn FnMut(&[usize]) -> Result<u64>,
    tried: HashMap<Vec<usize>, u64>,
}

/// As few of `count` fixes as will do, preferring the earlier ones. A difference that is only another style is never
/// among them. The first `likely` may all be needed together; the others are tried one at a time. `distance` is how far
/// the picture is from the reference's with some of them, and 0 for a match.
///
/// If there is no match, it gives those of the likely ones that bring the picture nearer.
pub fn fewest(likely: usize, count: usize, mut distance: impl FnMut(&[usize]) -> Result<u64>) -> Result<Fewest> {
    let mut search = Search { distance: &mut distance, tried: HashMap::new() };
    let matching = search.any_match(likely, count)?;
    let is_whole = matching.is_some();
    Ok(Fewest { chosen: search.reduce(matching.unwrap_or_else(|| (0..likely).collect()))?, is_whole })
}

/// With a fix that it lacks, or without one that it has.
fn toggled(set: &[usize], fix: usize) -> Vec<usize> {
    let mut set = set.to_vec();
    match set.binary_search(&fix) {
        Ok(place) => _ = set.remove(place),
        Err(place) => set.insert(place, fix),
    }
    set
}

impl Search<'_> {
    fn distance(&mut self, set: &[usize]) -> Result<u64> {
        if !self.tried.contains_key(set) {
            self.tried.insert(set.to_vec(), (self.distance)(set)?);
        }
        Ok(self.tried[set])
    }

    fn first_match(&mut self, sets: impl IntoIterator<Item = Vec<usize>>) -> Result<Option<Vec<usize>>> {
        for set in sets {
            if self.distance(&set)? == 0 {
                return Ok(Some(set));
            }
        }
        Ok(None)
    }

    fn any_match(&mut self, likely: usize, count: usize) -> Result<Option<Vec<usize>>> {
        let all: Vec<usize> = (0..likely).collect();
        let plainest = [Vec::new()].into_iter().chain((0..likely).map(|fix| vec![fix])).chain([all.clone()]);
        let with_one_more = (likely..count).flat_map(|fix| [vec![fix], toggled(&all, fix)]);
        if let Some(set) = self.first_match(plainest.chain(with_one_more))? {
            return Ok(Some(set));
        }
        for _ in 0..MOST_STEPS {
            let nearest =
                self.tried.iter().min_by_key(|(set, distance)| (**distance, set.len(), *set)).map(|it| it.0.clone());
            let nearest = nearest.unwrap_or_default();
            if let Some(set) = self.first_match((0..count).map(|fix| toggled(&nearest, fix)))? {
                return Ok(Some(set));
            }
        }
        // Two fixes may do nothing apart, as when either mistake alone hides the draw.
        let pairs = (0..count).flat_map(|second| (0..second).map(move |first| [first, second]));
        let pairs = pairs.map(
            |[first, second]| if first < likely { vec![first, second] } else { [&all[..], &[first, second]].concat() },
        );
        self.first_match(pairs.take(MOST_PAIRS))
    }

    /// Leaves out each fix without which the picture is as near.
    fn reduce(&mut self, mut set: Vec<usize>) -> Result<Vec<usize>> {
        // Two choices may be right together and wrong apart, so pairs are left out too.
        let singles: Vec<Vec<usize>> = set.iter().rev().map(|&fix| vec![fix]).collect();
        let pairs: Vec<Vec<usize>> =
            set.iter().flat_map(|&a| set.iter().filter(move |&&b| b < a).map(move |&b| vec![a, b])).collect();
        for left_out in singles.into_iter().chain(pairs.into_iter().take(MOST_PAIRS)) {
            let fewer: Vec<usize> = set.iter().copied().filter(|fix| !left_out.contains(fix)).collect();
            if fewer.len() + left_out.len() == set.len() && self.distance(&fewer)? <= self.distance(&set)? {
                set = fewer;
            }
        }
        Ok(set)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fix N flips bit N. Bit 0 is harmless, bits 1 and 2 are right together, and the rest are mistakes.
    fn search(wrong: u32, likely: usize) -> (Vec<usize>, bool) {
        let distance = |set: &[usize]| {
            let left = set.iter().fold(wrong, |left, fix| left ^ (wrong & 1 << fix));
            Ok(u64::from((left >> 3).count_ones() + ((left >> 1 ^ left >> 2) & 1)))
        };
        let Fewest { chosen, is_whole } = fewest(likely, 7, distance).unwrap();
        (chosen, is_whole)
    }

    #[test]
    fn every_mistake_is_found_and_no_style() {
        for likely in [0, 4, 7] {
            assert_eq!(search(0b000_0111, likely), (vec![], true));
            assert_eq!(search(0b010_0111, likely), (vec![5], true));
            assert_eq!(search(0b101_1111, likely), (vec![3, 4, 6], true));
        }
    }

    #[test]
    fn with_no_match_only_likely_fixes_that_help_are_given() {
        assert_eq!(search(0b1010_1001, 4), (vec![3], false));
    }
}
