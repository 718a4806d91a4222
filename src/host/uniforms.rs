//! The uniforms that the user adds to a shader: their controls, and the values chosen for them.

use std::collections::BTreeMap;

use nalgebra_glm::Vec3;

use crate::assets::shader::declarations::Declaration;
use crate::program::inputs::{CONTROLLABLE, SUPPLIED};
use crate::program::linked::Variable;
use crate::program::{Build, Programs, lighting};
use crate::scenes::{FRAMES_PER_SECOND, Frame};
use crate::settings::{Domain, Numbers, Value};

pub struct Control {
    pub name: String,
    /// What `--set` calls it: its name, or `uniform.NAME` if a setting has that name.
    pub key: String,
    pub type_name: &'static str,
    pub domain: Domain,
    /// The GLSL initialiser's value, or else chapter 7's.
    pub initial: Value,
    /// False while the shader declares it but does not read it.
    pub in_use: bool,
}

#[derive(Default)]
pub struct Uniforms {
    pub controls: Vec<Control>,
    /// Kept as text, since a uniform may change type or vanish while its shader is being edited.
    pub chosen: BTreeMap<String, String>,
}

fn is_named_as_a_colour(name: &str) -> bool {
    ["color", "colour", "tint", "ambient", "diffuse", "specular"].iter().any(|word| name.to_lowercase().contains(word))
}

impl Control {
    pub fn new(name: &str, used: Option<&Variable>, build: &Build, setting_names: &[&str]) -> Option<Self> {
        let declarations: Vec<&Declaration> =
            build.declarations.iter().filter(|declared| declared.name == name).collect();
        let is_its_type = |&(type_name, gl_type): &(&str, u32)| {
            used.map_or_else(|| declarations[0].ty.to_string() == type_name, |used| used.gl_type == gl_type)
        };
        let index = CONTROLLABLE.as_flattened().iter().position(is_its_type)?;
        let (family, count) = (CONTROLLABLE[index / 4][0].0, index % 4 + 1);
        let literal =
            || declarations.iter().find_map(|declared| declared.initial_value()).unwrap_or_else(|| vec![0.0; count]);
        let initial =
            used.map_or_else(literal, |used| build.lighting_default(used).unwrap_or_else(|| used.initial.clone()));

        let colour = family == "float"
            && count >= 3
            && (is_named_as_a_colour(name) || declarations.iter().any(|declared| declared.is_colour));
        let hint = declarations.iter().find_map(|declared| declared.range);
        let (min, max) = hint.unwrap_or(match family {
            "int" => (i32::MIN as f32, i32::MAX as f32),
            "uint" => (0.0, u32::MAX as f32),
            _ => (f32::MIN, f32::MAX),
        });
        let whole = family != "float";
        let numbers = Numbers {
            whole,
            colour,
            slider: hint.is_some(),
            step: f64::from(u8::from(whole)),
            ..Numbers::new(count, min, max)
        };
        let (domain, initial) = match family {
            "bool" => (Domain::Switches(count), Value::Switches(initial.iter().map(|&number| number != 0.0).collect())),
            _ => (Domain::Numbers(numbers), Value::Numbers(initial)),
        };
        let key = if setting_names.contains(&name) { format!("uniform.{name}") } else { name.to_owned() };
        Some(Self {
            name: name.to_owned(),
            key,
            type_name: CONTROLLABLE.as_flattened()[index].0,
            domain,
            initial,
            in_use: used.is_some(),
        })
    }
}

impl Uniforms {
    pub fn find_controls(&mut self, programs: &Programs, setting_names: &[&str]) {
        self.controls.clear();
        for program in programs.iter() {
            let build = &program.build;
            let declared = build.declarations.iter().map(|declared| &declared.name);
            let used = build
                .linked
                .uniforms
                .iter()
                .filter(|uniform| uniform.can_have_a_control())
                .map(|uniform| &uniform.name);
            for name in
                declared.chain(used).filter(|name| !program.spec.sends(name) && !SUPPLIED.contains(&name.as_str()))
            {
                let Some(control) = Control::new(name, build.linked.uniform(name), build, setting_names) else {
                    continue;
                };
                if build.meaning_of(program.spec, name, control.type_name).is_some() {
                    continue;
                }
                match self.controls.iter_mut().find(|known| known.name == *name) {
                    Some(known) if control.in_use && !known.in_use => *known = control,
                    Some(_) => {}
                    None => self.controls.push(control),
                }
            }
        }
    }

    /// What the user chose for this control, if that still fits it.
    pub fn chosen_for(&self, control: &Control) -> Option<Value> {
        control.domain.parse(self.chosen.get(&control.key)?).ok()
    }

    pub fn is_chosen(&self, name: &str) -> bool {
        self.controls.iter().any(|control| control.name == name && self.chosen_for(control).is_some())
    }

    pub fn light_position(&self) -> Vec3 {
        let control = self.controls.iter().find(|control| control.name == lighting::LIGHT_POSITION);
        let value = control.map(|control| self.chosen_for(control).unwrap_or_else(|| control.initial.clone()));
        let numbers = value.map(|value| value.numbers()).unwrap_or_default();
        Vec3::from_fn(|axis, _| numbers.get(axis).map_or(0.0, |&number| number as f32))
    }

    pub fn send(&self, frame: &Frame) {
        for program in frame.programs.iter() {
            let build = &program.build;
            for uniform in build.linked.uniforms.iter().filter(|uniform| uniform.can_have_a_control()) {
                // Another program may have a uniform of the same name and another type.
                let is_its_own =
                    |control: &&Control| control.name == uniform.name && control.type_name == uniform.type_name();
                let control = self.controls.iter().find(is_its_own);
                let numbers = match (uniform.name.as_str(), control.and_then(|control| self.chosen_for(control))) {
                    ("time", _) => vec![f64::from(frame.number) / FRAMES_PER_SECOND],
                    ("frame", _) => vec![frame.number.into()],
                    ("resolution", _) => vec![frame.width.into(), frame.height.into(), 1.0],
                    (_, Some(chosen)) => chosen.numbers(),
                    _ => build.lighting_default(uniform).unwrap_or_else(|| uniform.initial.clone()),
                };
                build.linked.set_uniform(uniform, &numbers);
            }
        }
    }
}
