//! A chain of transformations, in the order that they happen to the object, and its text form:
//! `scale(2,2) rotate(45) translate(0.3)`.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use nalgebra_glm::{self as glm, Mat4, Vec3};

use crate::math::rotation_degrees;

pub const MAX_STEPS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Translate,
    Scale,
    Rotate,
    Shear,
    RotateAbout,
    RotateAxis,
}

pub struct Parameter {
    pub name: &'static str,
    pub default: f32,
    pub min: f32,
    pub max: f32,
}

const fn length(name: &'static str, default: f32) -> Parameter {
    Parameter { name, default, min: -100.0, max: 100.0 }
}

const ANGLE: Parameter = Parameter { name: "angle", default: 45.0, min: -720.0, max: 720.0 };

impl Operation {
    pub const ALL: [Self; 6] =
        [Self::Translate, Self::Scale, Self::Rotate, Self::Shear, Self::RotateAbout, Self::RotateAxis];

    pub fn name(self) -> &'static str {
        match self {
            Self::Translate => "translate",
            Self::Scale => "scale",
            Self::Rotate => "rotate",
            Self::Shear => "shear",
            Self::RotateAbout => "rotateAbout",
            Self::RotateAxis => "rotateAxis",
        }
    }

    pub fn parameters(self) -> &'static [Parameter] {
        match self {
            Self::Translate => const { &[length("dx", 0.0), length("dy", 0.0), length("dz", 0.0)] },
            Self::Scale => const { &[length("sx", 1.0), length("sy", 1.0), length("sz", 1.0)] },
            Self::Rotate => const { &[ANGLE, length("vx", 0.0), length("vy", 0.0), length("vz", 1.0)] },
            // The cotangent has no value at 0 and 180 degrees.
            Self::Shear => &[Parameter { name: "theta", default: 45.0, min: 1.0, max: 179.0 }],
            Self::RotateAbout => const { &[ANGLE, length("xf", 0.0), length("yf", 0.0), length("zf", 0.0)] },
            Self::RotateAxis => {
                const {
                    &[
                        ANGLE,
                        length("ax", 0.0),
                        length("ay", 0.0),
                        length("az", 1.0),
                        length("xf", 0.0),
                        length("yf", 0.0),
                        length("zf", 0.0),
                    ]
                }
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub operation: Operation,
    /// One for each of the operation's parameters.
    pub arguments: Vec<f32>,
}

impl Step {
    /// Arguments left off the end take their defaults.
    pub fn new(operation: Operation, given: &[f32]) -> Self {
        let defaults = operation.parameters()[given.len()..].iter().map(|parameter| parameter.default);
        Self { operation, arguments: given.iter().copied().chain(defaults).collect() }
    }

    fn vector(&self, first: usize) -> Vec3 {
        Vec3::from_column_slice(&self.arguments[first..first + 3])
    }

    /// A point on a rotation's axis, and the axis's direction.
    pub fn axis(&self) -> Option<(Vec3, Vec3)> {
        match self.operation {
            Operation::Rotate => Some((Vec3::zeros(), self.vector(1))),
            Operation::RotateAbout => Some((self.vector(1), Vec3::z())),
            Operation::RotateAxis => Some((self.vector(4), self.vector(1))),
            Operation::Translate | Operation::Scale | Operation::Shear => None,
        }
    }

    /// The step's matrix when `part` of it is done, from 0 (the identity) to 1.
    pub fn matrix(&self, part: f32) -> Mat4 {
        if let Some((point, direction)) = self.axis() {
            let rotation = rotation_degrees(self.arguments[0] * part, &direction);
            return glm::translation(&point) * rotation * glm::translation(&-point);
        }
        match self.operation {
            Operation::Translate => glm::translation(&(self.vector(0) * part)),
            Operation::Scale => glm::scaling(&glm::lerp(&Vec3::repeat(1.0), &self.vector(0), part)),
            _ => {
                let mut shear = Mat4::identity();
                shear[(0, 1)] = part * (1.0 / f64::from(self.arguments[0]).to_radians().tan()) as f32;
                shear
            }
        }
    }

    /// The same transformation as the lecture builds it, from translations and turns about x, y and z.
    pub fn unfolded(&self) -> Vec<Self> {
        let (Operation::RotateAbout | Operation::RotateAxis, Some((point, axis))) = (self.operation, self.axis())
        else {
            return vec![self.clone()];
        };
        if axis == Vec3::zeros() {
            return vec![self.clone()];
        }
        let turn = |degrees: f32, about: Vec3| Self::new(Operation::Rotate, &[degrees, about.x, about.y, about.z]);
        let mut steps = vec![turn(self.arguments[0], Vec3::z())];
        if self.operation == Operation::RotateAxis {
            // d is the length of the axis's shadow on the y-z plane. An axis along x casts none,
            // and is in the x-z plane already.
            let d = axis.y.hypot(axis.z);
            let theta_x = if d == 0.0 { 0.0 } else { axis.y.atan2(axis.z).to_degrees() };
            let theta_y = axis.x.atan2(d).to_degrees();
            steps.splice(0..0, [turn(theta_x, Vec3::x()), turn(-theta_y, Vec3::y())]);
            steps.extend([turn(theta_y, Vec3::y()), turn(-theta_x, Vec3::x())]);
        }
        if point != Vec3::zeros() {
            steps.insert(0, Self::new(Operation::Translate, (-point).as_slice()));
            steps.push(Self::new(Operation::Translate, point.as_slice()));
        }
        steps
    }

    fn parse(text: &str) -> Result<Self> {
        let (name, list) = text.split_once('(').context("a step looks like rotate(45)")?;
        let Some(operation) = Operation::ALL.into_iter().find(|operation| operation.name() == name.trim()) else {
            bail!("`{}` is not one of {}", name.trim(), Operation::ALL.map(Operation::name).join(", "));
        };
        let given = list.split(',').map(parse_number).collect::<Result<Vec<f32>>>()?;
        let parameters = operation.parameters();
        let names: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
        // A partial axis would silently mix with the default one.
        let splits_axis =
            matches!(operation, Operation::Rotate | Operation::RotateAxis) && matches!(given.len(), 2 | 3);
        ensure!(given.len() <= parameters.len() && !splits_axis, "it takes {}", names.join(","));
        for (value, Parameter { name, min, max, .. }) in given.iter().zip(parameters) {
            ensure!((min..=max).contains(&value), "{name} must be from {min} to {max}");
        }
        Ok(Self::new(operation, &given))
    }
}

impl fmt::Display for Step {
    /// A precision, as in `{:.2}`, rounds the arguments.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let scale = formatter.precision().map(|digits| 10_f32.powi(digits as i32));
        let show = |&value: &f32| (scale.map_or(value, |scale| (value * scale).round() / scale) + 0.0).to_string();
        let arguments: Vec<String> = self.arguments.iter().map(show).collect();
        write!(formatter, "{}({})", self.operation.name(), arguments.join(","))
    }
}

pub fn parse(text: &str) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for piece in text.split_inclusive(')') {
        let piece = piece.trim_matches(|c: char| c.is_whitespace() || c == ';' || c == ',');
        if !piece.is_empty() {
            let inside = piece.strip_suffix(')').context("a step looks like rotate(45)");
            steps.push(inside.and_then(Step::parse).with_context(|| format!("in `{piece}`"))?);
        }
    }
    ensure!(steps.len() <= MAX_STEPS, "a chain has at most {MAX_STEPS} steps");
    Ok(steps)
}

/// The matrix of the whole chain. Each later step multiplies from the left.
pub fn product(steps: &[Step]) -> Mat4 {
    steps.iter().fold(Mat4::identity(), |so_far, step| step.matrix(1.0) * so_far)
}

pub fn parse_number(text: &str) -> Result<f32> {
    let number = text.trim().parse::<f32>().ok().filter(|number| number.is_finite());
    number.with_context(|| format!("`{}` is not a number", text.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(chain: &str, [x, y, z]: [f32; 3]) -> Vec3 {
        (product(&parse(chain).unwrap()) * glm::vec4(x, y, z, 1.0)).xyz()
    }

    #[test]
    fn steps_move_points_as_the_lecture_says() {
        for (chain, from, to) in [
            ("scale(2,3) rotate(90) translate(1)", [1.0, 1.0, 0.0], [-2.0, 2.0, 0.0]),
            ("translate(1); rotate(90); scale(2,3)", [1.0, 1.0, 0.0], [-2.0, 6.0, 0.0]),
            ("shear(30)", [1.0, 2.0, 3.0], [1.0 + 2.0 * 3_f32.sqrt(), 2.0, 3.0]),
            ("rotateAbout(90,1,1)", [2.0, 1.0, 5.0], [1.0, 2.0, 5.0]),
            ("rotateAxis(120,1,1,1)", [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]),
        ] {
            assert!((apply(chain, from) - Vec3::from(to)).norm() < 1e-5, "{chain}");
        }
    }

    #[test]
    fn the_unfolded_rotation_equals_the_direct_one() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut number = || random.f32() * 4.0 - 2.0;
        let mut axes = vec![[1.0, 0.0, 0.0], [-3.0, -0.0, -0.0], [1.0, 1e-20, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, -1.0]];
        axes.extend((0..500).map(|_| [number(), number(), number()]));
        for [x, y, z] in axes {
            let step = Step::new(Operation::RotateAxis, &[number() * 180.0, x, y, z, number(), number(), number()]);
            let parts = step.unfolded();
            assert_eq!(parts.len(), 7);
            assert!(parts.iter().filter_map(Step::axis).all(|(_, axis)| axis.abs().sum() == 1.0));
            assert!((product(&parts) - step.matrix(1.0)).iter().all(|error| error.abs() < 1e-5), "{step}");
            assert_eq!(parse(&step.to_string()).unwrap(), [step]);
        }
    }

    #[test]
    fn a_rotation_about_a_point_is_three_steps() {
        let parts = parse("rotateAbout(30,1,2)").unwrap()[0].unfolded();
        assert_eq!(parts, parse("translate(-1,-2) rotate(30) translate(1,2)").unwrap());
    }

    #[test]
    fn bad_steps_are_named() {
        for (chain, cause) in [
            ("spin(3)", "not one of"),
            ("shear(0)", "theta must be"),
            ("rotate(1,1)", "angle,vx,vy,vz"),
            ("scale(nan)", "not a number"),
            ("scale(2", "looks like"),
        ] {
            assert!(format!("{:#}", parse(chain).unwrap_err()).contains(cause), "{chain}");
        }
    }
}
