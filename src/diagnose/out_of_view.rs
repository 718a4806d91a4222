//! Where a draw is, if all of it lies outside one side of the view.

use std::fmt;

use nalgebra_glm::Vec4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutOfView {
    Behind,
    TooFar,
    TooNear,
    Left,
    Right,
    Below,
    Above,
}

impl OutOfView {
    /// `positions` are the values of `gl_Position`.
    pub fn of(positions: &[Vec4]) -> Option<Self> {
        let sides = [Self::Behind, Self::TooFar, Self::TooNear, Self::Left, Self::Right, Self::Below, Self::Above];
        sides.into_iter().find(|side| !positions.is_empty() && positions.iter().all(|position| side.holds(position)))
    }

    fn holds(self, position: &Vec4) -> bool {
        let [x, y, z, w] = (*position).into();
        match self {
            Self::Behind => w <= 0.0,
            Self::TooFar => z > w,
            Self::TooNear => z < -w,
            Self::Left => x < -w,
            Self::Right => x > w,
            Self::Below => y < -w,
            Self::Above => y > w,
        }
    }
}

impl fmt::Display for OutOfView {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Behind => "behind the camera",
            Self::TooFar => "beyond the far plane",
            Self::TooNear => "nearer than the near plane",
            Self::Left => "to the left of the view",
            Self::Right => "to the right of the view",
            Self::Below => "below the view",
            Self::Above => "above the view",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draw_is_out_of_view_only_if_all_of_it_is_on_one_side() {
        let side = |positions: [[f32; 4]; 2]| OutOfView::of(&positions.map(Vec4::from));
        assert_eq!(side([[9.0, 0.0, -3.0, -2.0], [0.0, 0.0, -2.0, -1.0]]), Some(OutOfView::Behind));
        assert_eq!(side([[9.0, 0.0, 0.0, 1.0], [2.0, 5.0, 0.0, 1.0]]), Some(OutOfView::Right));
        assert_eq!(side([[9.0, 0.0, 0.0, 1.0], [-9.0, 0.0, 0.0, 1.0]]), None);
    }
}
