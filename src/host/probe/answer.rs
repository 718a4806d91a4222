//! What a fragment shader did at one pixel.

use std::fmt;

use nalgebra_glm::{self as glm, Mat4, Vec3};
use serde_json::{Map, Value, json};

use super::Question;
use crate::assets::sky::{self, TARGETS};

#[derive(Default)]
pub struct Answer {
    pub pixel: (u32, u32),
    pub size: (u32, u32),
    pub frame: u32,
    /// `None` where nothing is drawn.
    pub shader: Option<String>,
    pub is_on_the_backdrop: bool,
    /// Before it is clamped and rounded.
    pub colour: [f32; 4],
    pub frag_coord: [f32; 4],
    pub inputs: Vec<(String, Vec<f32>)>,
    pub watched: Vec<(String, Vec<f32>)>,
    /// The first few, and how many there were.
    pub lookups: Vec<Lookup>,
    pub lookup_count: usize,
    /// The view and the projection.
    pub camera: Option<(Mat4, Mat4)>,
}

pub struct Lookup {
    pub sampler: String,
    pub is_cube: bool,
    pub line: u32,
    /// A direction, or s and t.
    pub place: [f32; 3],
    /// Of level 0.
    pub size: [u32; 2],
    pub level: f32,
    pub colour: [f32; 4],
}

/// The chapter's Figure 1, in world space. The vectors have length 1.
pub struct Figure {
    pub point: Vec3,
    pub view: Vec3,
    /// The input whose name says that it is the normal.
    pub normal: Option<Vec3>,
    /// Each direction in which the shader looked into a cube map.
    pub reflections: Vec<Vec3>,
}

impl Lookup {
    /// The face, and how far across and down it the lookup lands, from 0 to 1.
    pub fn on_cube(&self) -> Option<(usize, [f32; 2])> {
        let (face, s, t) = sky::face_at(Vec3::from(self.place)).filter(|_| self.is_cube)?;
        Some((face, [(s + 1.0) / 2.0, (t + 1.0) / 2.0]))
    }

    /// In level 0, from the top left of the image file.
    pub fn texel(&self) -> Option<[u32; 2]> {
        let [s, t, _] = self.place;
        let share = if self.is_cube { self.on_cube()?.1 } else { [s.rem_euclid(1.0), 1.0 - t.rem_euclid(1.0)] };
        let texel =
            [0, 1].map(|axis| ((share[axis] * self.size[axis] as f32) as u32).min(self.size[axis].saturating_sub(1)));
        share.iter().all(|share| share.is_finite()).then_some(texel)
    }

    fn coordinates(&self) -> &[f32] {
        &self.place[..if self.is_cube { 3 } else { 2 }]
    }
}

impl fmt::Display for Lookup {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}, line {}, at {}", self.sampler, self.line, show_numbers(self.coordinates()))?;
        let face = self.on_cube().map(|(face, _)| format!("face {}, ", TARGETS[face])).unwrap_or_default();
        match self.texel() {
            Some([x, y]) => write!(formatter, "{face}texel {x},{y}, level {:.2}", self.level),
            None => write!(formatter, "which leads to no texel"),
        }
    }
}

pub fn show_numbers(numbers: &[f32]) -> String {
    let show = |number: &f32| {
        if *number != 0.0 && !(1e-3..1e5).contains(&number.abs()) {
            format!("{number:.2e}")
        } else {
            format!("{:.4}", number + 0.0)
        }
    };
    numbers.iter().map(show).collect::<Vec<_>>().join(" ")
}

/// JSON has no NaN or infinity, so those are text.
fn to_json(numbers: &[f32]) -> Value {
    let one = |number: &f32| number.to_string().parse().unwrap_or_else(|_| Value::from(number.to_string()));
    if let [only] = numbers { one(only) } else { numbers.iter().map(one).collect() }
}

impl Answer {
    /// Where nothing is drawn.
    pub fn empty(Question { frame, size, pixel }: Question) -> Self {
        Self { pixel, size, frame, colour: [0.0, 0.0, 0.0, 1.0], ..Self::default() }
    }

    pub fn warning(&self) -> Option<String> {
        let what = self
            .colour
            .iter()
            .find(|channel| !channel.is_finite())
            .map(|it| if it.is_nan() { "NaN" } else { "infinity" })?;
        Some(format!(
            "The output holds {what}, and each driver shows that in its own way. showNaN=true marks all such pixels."
        ))
    }

    pub fn figure(&self) -> Option<Figure> {
        let (view, projection) = self.camera.filter(|_| self.shader.is_some())?;
        let [x, y, _, inverse_depth] = self.frag_coord;
        let across = |at: f32, side: u32, scale: f32| (2.0 * at / side as f32 - 1.0) / scale;
        let seen_at = glm::vec3(across(x, self.size.0, projection.m11), across(y, self.size.1, projection.m22), -1.0)
            / inverse_depth;
        let to_world = glm::inverse(&view);
        let unit = |vector: Vec3| vector.try_normalize(1e-12).filter(|unit| unit.x.is_finite());
        let normal =
            self.inputs.iter().find(|(name, numbers)| name.to_lowercase().contains("norm") && numbers.len() >= 3);
        Some(Figure {
            point: (to_world * seen_at.push(1.0)).xyz(),
            view: unit(to_world.transform_vector(&-seen_at))?,
            normal: normal.and_then(|(_, numbers)| unit(to_world.transform_vector(&glm::make_vec3(&numbers[..3])))),
            reflections: self.lookups.iter().filter(|it| it.is_cube).filter_map(|it| unit(it.place.into())).collect(),
        })
    }

    pub fn json(&self) -> Value {
        let named = |values: &[(String, Vec<f32>)]| {
            values.iter().map(|(name, numbers)| (name.clone(), to_json(numbers))).collect::<Map<_, _>>()
        };
        let lookup = |lookup: &Lookup| {
            json!({
                "sampler": lookup.sampler,
                "line": lookup.line,
                "direction": to_json(lookup.coordinates()),
                "face": lookup.on_cube().map(|(face, _)| TARGETS[face]),
                "texel": lookup.texel(),
                "level": to_json(&[lookup.level]),
                "colour": to_json(&lookup.colour),
            })
        };
        json!({
            "pixel": self.pixel,
            "frame": self.frame,
            "shader": self.shader,
            "colour": to_json(&self.colour),
            "warning": self.warning(),
            "inputs": named(&self.inputs),
            "watched": named(&self.watched),
            "lookups": self.lookups.iter().map(lookup).collect::<Value>(),
            "lookup_count": self.lookup_count,
        })
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ((x, y), frame) = (self.pixel, self.frame);
        writeln!(
            formatter,
            "pixel {x},{y} of frame {frame}: {}",
            self.shader.as_deref().unwrap_or("nothing is drawn there")
        )?;
        writeln!(formatter, "  colour  {}", show_numbers(&self.colour))?;
        for (label, values) in [("input ", &self.inputs), ("watch ", &self.watched)] {
            for (name, numbers) in values {
                writeln!(formatter, "  {label}  {name} = {}", show_numbers(numbers))?;
            }
        }
        for lookup in &self.lookups {
            writeln!(formatter, "  lookup  {}", lookup.to_string().replace('\n', ": "))?;
        }
        if self.lookup_count > self.lookups.len() {
            writeln!(formatter, "  ...and {} more lookups", self.lookup_count - self.lookups.len())?;
        }
        self.warning().map_or(Ok(()), |warning| writeln!(formatter, "  warning {warning}"))
    }
}
