//! The chapter's Figure 1 for one pixel: the point that is seen there, and the directions at it.

use anyhow::{Context, Result, bail};
use image::RgbImage;
use nalgebra_glm::{self as glm, Vec3};

use super::{Answer, Step, Trace};
use crate::assets::shader::ShaderStage;
use crate::scenes::Readout;

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Model,
    World,
    View,
}

impl Space {
    pub const ALL: [(Self, &str); 3] = [(Self::Model, "model"), (Self::World, "world"), (Self::View, "view")];
}

/// A value that the user wants to see as a direction. It is named, so that it outlasts a save.
#[derive(Clone, PartialEq)]
pub struct Arrow {
    pub stage: ShaderStage,
    pub name: String,
    /// Which of the values of that name, from 0.
    pub occurrence: usize,
    pub space: Space,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ArrowKind {
    View,
    Normal,
    Reflection,
    Chosen,
}

pub struct Figure<'a> {
    pub answer: &'a Answer,
    pub arrows: &'a [Arrow],
    /// The faces of the unfolded cube.
    pub sky: &'a [RgbImage],
}

/// What is drawn over a picture that is saved.
pub struct Overlay<'a> {
    pub readout: &'a Readout,
    pub has_labels: bool,
    pub probe: Option<Figure<'a>>,
}

impl Trace {
    /// Its inputs and uniforms, and then its steps.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.inputs.iter().chain(&self.uniforms).chain(&self.steps)
    }
}

impl Answer {
    /// For one of the trace's own `values`, if that is a direction.
    pub fn arrow_for(&self, trace: &Trace, value: &Step) -> Option<Arrow> {
        value.value.direction()?;
        let occurrence = trace.values().filter(|it| it.name == value.name).position(|it| std::ptr::eq(it, value))?;
        let stage = trace.stage().kind;
        let space = if stage == ShaderStage::Vertex && trace.inputs.iter().any(|input| std::ptr::eq(input, value)) {
            Space::Model
        } else if value.name.to_lowercase().contains("world") {
            Space::World
        } else {
            self.space
        };
        Some(Arrow { stage, name: value.name.clone(), occurrence, space })
    }

    /// For the last value of a name, written `NAME` or `NAME:SPACE`.
    pub fn arrow_named(&self, text: &str) -> Result<Arrow> {
        let (name, space) = text.split_once(':').map_or((text, None), |(name, space)| (name, Some(space)));
        let values = || self.traces().flat_map(|trace| trace.values().map(move |value| (trace, value)));
        let found = values().rev().filter(|(_, it)| it.name == name).find_map(|(trace, it)| self.arrow_for(trace, it));
        let Some(mut arrow) = found else {
            let directions = values().filter(|(_, it)| it.value.direction().is_some()).map(|(_, it)| it.name.as_str());
            let known: Vec<&str> = directions.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
            bail!("no vec3 or vec4 is named `{name}` at that pixel; there are: {}", known.join(", "));
        };
        if let Some(space) = space {
            let known = Space::ALL.into_iter().find(|(_, name)| *name == space);
            arrow.space = known.with_context(|| format!("`{space}` is not a space; write model, world or view"))?.0;
        }
        Ok(arrow)
    }

    /// The input whose name says that it is the normal, or else the vertex shader's last such value.
    fn normal(&self) -> Option<Arrow> {
        let inputs = self.fragment.iter().flat_map(|trace| trace.inputs.iter().map(move |value| (trace, value)));
        let steps = self.vertex.iter().flat_map(|trace| trace.steps.iter().rev().map(move |value| (trace, value)));
        let mut normals = inputs.chain(steps).filter(|(_, value)| value.name.to_lowercase().contains("norm"));
        normals.find_map(|(trace, value)| self.arrow_for(trace, value))
    }

    fn in_world_space(&self, arrow: &Arrow) -> Option<Vec3> {
        let (trace, transforms) = (self.traces().find(|trace| trace.stage().kind == arrow.stage)?, self.transforms?);
        let direction = trace.values().filter(|it| it.name == arrow.name).nth(arrow.occurrence)?.value.direction()?;
        Some(match arrow.space {
            Space::Model => transforms.model.transform_vector(&direction),
            Space::World => direction,
            Space::View => glm::inverse(&transforms.view).transform_vector(&direction),
        })
    }

    /// The point that is seen, in world space, and the way from there to the eye.
    pub fn point_and_view(&self) -> Option<(Vec3, Vec3)> {
        let ([.., inverse_depth], transforms) = (self.fragment.as_ref()?.frag_coord, self.transforms?);
        let (x, y) = (self.pixel.0 as f32 + 0.5, (self.size.1 - self.pixel.1) as f32 - 0.5);
        let across = |at: f32, side: u32, scale: f32| (2.0 * at / side as f32 - 1.0) / scale;
        let (projection, to_world) = (transforms.projection, glm::inverse(&transforms.view));
        let seen_at = glm::vec3(across(x, self.size.0, projection.m11), across(y, self.size.1, projection.m22), -1.0)
            / inverse_depth;
        Some(((to_world * seen_at.push(1.0)).xyz(), to_world.transform_vector(&-seen_at)))
    }
}

impl Figure<'_> {
    /// In world space and of length 1, with their labels.
    pub fn directions(&self) -> Vec<(Vec3, ArrowKind, &str)> {
        let (answer, mut all) = (self.answer, Vec::new());
        all.extend(answer.point_and_view().map(|(_, view)| (view, ArrowKind::View, "view")));
        all.extend(
            answer.normal().and_then(|it| answer.in_world_space(&it)).map(|way| (way, ArrowKind::Normal, "normal")),
        );
        let lookups = answer.traces().flat_map(|trace| &trace.lookups);
        all.extend(
            lookups.filter_map(|lookup| lookup.direction()).map(|way| (way, ArrowKind::Reflection, "reflection")),
        );
        all.extend(
            self.arrows.iter().filter_map(|it| Some((answer.in_world_space(it)?, ArrowKind::Chosen, it.name.as_str()))),
        );
        let unit = |way: Vec3| way.try_normalize(1e-12).filter(|unit| unit.x.is_finite());
        all.into_iter().filter_map(|(way, kind, label)| Some((unit(way)?, kind, label))).collect()
    }
}
