//! An answer, for `probe --json`.

use serde_json::{Map, Value as Json, json};

use super::{Answer, Lookup, Step, Trace, Value};
use crate::assets::shader::glsl::Scalar;
use crate::assets::sky::TARGETS;

/// JSON has no NaN or infinity, so those are text.
fn float(number: f32) -> Json {
    number.to_string().parse().unwrap_or_else(|_| number.to_string().into())
}

fn floats(numbers: &[f32]) -> Json {
    numbers.iter().copied().map(float).collect()
}

fn value(value: &Value) -> Json {
    let component = |&word: &u32| match value.ty.scalar {
        Scalar::Float | Scalar::Double => float(f32::from_bits(word)),
        Scalar::Int => word.cast_signed().into(),
        Scalar::Uint => word.into(),
        Scalar::Bool => (word != 0).into(),
    };
    if let [only] = &value.words[..] { component(only) } else { value.words.iter().map(component).collect() }
}

fn by_name<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Json {
    steps.into_iter().map(|step| (step.name.clone(), value(&step.value))).collect::<Map<_, _>>().into()
}

fn step(trace: &Trace, step: &Step) -> Json {
    let line = trace.stage().line(step.line);
    json!({
        "line": line.number,
        "name": step.name,
        "value": value(&step.value),
        "type": step.value.ty.to_string(),
        "kind": step.kind.map_or("input".into(), |kind| format!("{kind:?}").to_lowercase()),
        "function": step.function,
        "file": &*line.file,
    })
}

fn lookup(trace: &Trace, lookup: &Lookup) -> Json {
    json!({
        "sampler": lookup.sampler,
        "function": lookup.function,
        "line": lookup.line_number,
        "file": &*trace.stage().line(lookup.line).file,
        "direction": floats(&lookup.place),
        "face": lookup.on_cube().map(|(face, _)| TARGETS[face]),
        "texel": lookup.texel(),
        "level": float(lookup.level),
        "colour": floats(&lookup.colour),
        "depth_asked": lookup.depth_asked.map(float),
        "depth_stored": lookup.depth_stored.map(float),
    })
}

/// The same fields, empty, where nothing is drawn.
fn fields_of(trace: Option<&Trace>) -> Json {
    let list = |items: fn(&Trace) -> Vec<Json>| trace.map(items).unwrap_or_default();
    let not_run = |trace: &Trace| {
        let lines = trace.not_run.iter().map(|&line| trace.stage().line(line));
        lines.map(|line| json!({ "file": &*line.file, "line": line.number })).collect()
    };
    json!({
        "shader": trace.map(|trace| &trace.stage().source.name),
        "inputs": by_name(trace.iter().flat_map(|trace| &trace.inputs)),
        "uniforms": by_name(trace.iter().flat_map(|trace| &trace.uniforms)),
        "steps": list(|trace| trace.steps.iter().map(|it| step(trace, it)).collect()),
        "step_count": trace.map_or(0, |trace| trace.step_count),
        "not_run": list(not_run),
        "lookups": list(|trace| trace.lookups.iter().map(|it| lookup(trace, it)).collect()),
        "lookup_count": trace.map_or(0, |trace| trace.lookup_count),
    })
}

impl Answer {
    pub fn json(&self) -> Json {
        let mut all = fields_of(self.fragment.as_ref());
        all["pixel"] = json!(self.pixel);
        all["frame"] = self.frame.into();
        all["colour"] = floats(&self.colour());
        all["warning"] = self.warning().into();
        all["not_finite"] = self.flaws().into_iter().map(|(trace, flawed)| step(trace, flawed)).collect();
        all["watched"] = by_name(self.watched());
        all["vertex"] = Json::Null;
        if let Some(vertex) = &self.vertex {
            all["vertex"] = fields_of(Some(vertex));
            all["vertex"]["index"] = self.vertex_index.into();
        }
        all
    }
}
