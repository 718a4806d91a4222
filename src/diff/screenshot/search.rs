//! The one search by which a screenshot is fitted: for its angle, for a setting, and for its edges.

use anyhow::Result;

const MOST_STEPS: usize = 8;

/// The best candidate so far.
pub struct Fit<T> {
    pub candidate: T,
    pub error: f64,
}

impl<T> Fit<T> {
    /// Takes `other` if it is better. True if it was.
    pub fn consider(&mut self, other: T, error: f64) -> bool {
        let is_better = error < self.error;
        if is_better {
            *self = Self { candidate: other, error };
        }
        is_better
    }

    /// Moves one number by each stride in turn, in whichever direction helps and for as long as it does. True if it
    /// moved at all.
    pub fn descend(
        &mut self,
        strides: impl IntoIterator<Item = f32>,
        moved: impl Fn(&T, f32) -> T,
        mut error_of: impl FnMut(&T) -> Result<f64>,
    ) -> Result<bool> {
        let mut has_moved = false;
        for stride in strides {
            for direction in [stride, -stride] {
                let mut steps = 0;
                while steps < MOST_STEPS && self.error > 0.0 {
                    // A long way is covered by steps that grow.
                    let other = moved(&self.candidate, direction * (1 << (steps / 2)) as f32);
                    let error = error_of(&other)?;
                    if !self.consider(other, error) {
                        break;
                    }
                    steps += 1;
                }
                if steps > 0 {
                    has_moved = true;
                    break;
                }
            }
        }
        Ok(has_moved)
    }
}

/// From `first` down to `last`, each half the one before.
pub fn halving(first: f32, last: f32) -> impl Iterator<Item = f32> {
    std::iter::successors(Some(first), |stride| Some(stride / 2.0)).take_while(move |&stride| stride >= last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_is_found_from_far_on_either_side() {
        for least in [-9.3, 0.02, 14.6] {
            let error_of = |value: &f32| Ok(f64::from((value - least).abs()));
            let mut fit = Fit { candidate: 0.0, error: error_of(&0.0).unwrap() };
            fit.descend(halving(1.0, 1e-3), |value, change| value + change, error_of).unwrap();
            assert!((fit.candidate - least).abs() < 2e-3, "{least}");
        }
    }
}
