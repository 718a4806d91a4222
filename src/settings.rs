//! A setting is declared once. That gives `--set`, its control in the panel and its help.

use std::fmt;

use anyhow::{Result, anyhow, bail, ensure};
use nalgebra_glm::Vec3;

use crate::chain::{self, Step, parse_number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Numbers(Numbers),
    /// This many booleans.
    Switches(usize),
    Choice(&'static [&'static str]),
    Chain,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Numbers {
    pub count: usize,
    pub min: f32,
    pub max: f32,
    /// What a slider moves by; 0 for no steps.
    pub step: f64,
    pub whole: bool,
    pub colour: bool,
    /// False where the range is too wide for a slider to be of use.
    pub slider: bool,
}

impl Numbers {
    pub const fn new(count: usize, min: f32, max: f32) -> Self {
        Self { count, min, max, step: 0.0, whole: false, colour: false, slider: count == 1 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Doubles, so that every `int` uniform fits. Fractions are `f32` values.
    Numbers(Vec<f64>),
    Switches(Vec<bool>),
    Choice(&'static str),
    Chain(Vec<Step>),
}

impl Kind {
    pub const SWITCH: Self = Self::Switches(1);
    pub const COLOUR: Self = Self::Numbers(Numbers { colour: true, ..Numbers::new(3, 0.0, 1.0) });

    pub const fn float(min: f32, max: f32) -> Self {
        Self::Numbers(Numbers::new(1, min, max))
    }

    pub const fn wide(limit: f32) -> Self {
        Self::Numbers(Numbers { slider: false, ..Numbers::new(1, -limit, limit) })
    }

    pub const fn vec3(min: f32, max: f32) -> Self {
        Self::Numbers(Numbers::new(3, min, max))
    }

    pub const fn whole(min: f32, max: f32) -> Self {
        Self::Numbers(Numbers { whole: true, step: 1.0, ..Numbers::new(1, min, max) })
    }

    pub fn parse(&self, text: &str) -> Result<Value> {
        let parts: Vec<&str> = text.split(',').map(str::trim).collect();
        let expected = || anyhow!("expected {self}");
        match *self {
            Self::Numbers(Numbers { count, min, max, whole, .. }) => {
                let parse = |part: &&str| {
                    let number = if whole { part.parse::<i64>().ok()? as f64 } else { parse_number(part).ok()?.into() };
                    (min..=max).contains(&(number as f32)).then_some(number)
                };
                let numbers: Option<Vec<f64>> = parts.iter().map(parse).collect();
                numbers.filter(|numbers| numbers.len() == count).map(Value::Numbers).ok_or_else(expected)
            }
            Self::Switches(count) => {
                ensure!(parts.len() == count, expected());
                let parse = |part: &&str| match *part {
                    "true" | "on" | "1" => Ok(true),
                    "false" | "off" | "0" => Ok(false),
                    _ => Err(expected()),
                };
                parts.iter().map(parse).collect::<Result<_>>().map(Value::Switches)
            }
            Self::Choice(names) => {
                names.iter().find(|name| **name == text.trim()).map(|name| Value::Choice(name)).ok_or_else(expected)
            }
            Self::Chain => chain::parse(text).map(Value::Chain),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let list = |count: usize| &"x,y,z,w"[..count * 2 - 1];
        match *self {
            Self::Numbers(Numbers { count, min, max, whole, .. }) => {
                let noun = if whole { "whole number" } else { "number" };
                match count {
                    1 => write!(formatter, "a {noun}")?,
                    _ => write!(formatter, "{noun}s {}", list(count))?,
                }
                if min > f32::MIN { write!(formatter, " from {min} to {max}") } else { Ok(()) }
            }
            Self::Switches(1) => write!(formatter, "true or false"),
            Self::Switches(count) => write!(formatter, "{}, each true or false", list(count)),
            Self::Choice(names) => write!(formatter, "one of {}", names.join(", ")),
            Self::Chain => write!(formatter, "steps such as scale(2,2) rotate(45)"),
        }
    }
}

impl fmt::Display for Value {
    /// The text that parses back to exactly this value.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let number = |&n: &f64| if n.fract() == 0.0 && n.abs() < 1e10 { n.to_string() } else { (n as f32).to_string() };
        formatter.write_str(&match self {
            Self::Numbers(numbers) => numbers.iter().map(number).collect::<Vec<_>>().join(","),
            Self::Switches(switches) => switches.iter().map(bool::to_string).collect::<Vec<_>>().join(","),
            Self::Choice(name) => name.to_string(),
            Self::Chain(steps) => steps.iter().map(Step::to_string).collect::<Vec<_>>().join(" "),
        })
    }
}

pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    pub default: &'static str,
    pub help: &'static str,
    /// Whether `init` reads it, and so must run again when it changes.
    pub needs_init: bool,
}

impl Setting {
    pub const fn new(name: &'static str, kind: Kind, default: &'static str, help: &'static str) -> Self {
        Self { name, kind, default, help, needs_init: false }
    }

    pub const fn read_by_init(self) -> Self {
        Self { needs_init: true, ..self }
    }

    fn default_value(&self) -> Value {
        self.kind.parse(self.default).expect("a default fits its own setting")
    }
}

/// The current value of each of a scene's settings. Reading one that the scene did not declare is
/// a bug, and panics.
#[derive(Clone)]
pub struct Settings {
    entries: Vec<(&'static Setting, Value)>,
}

impl Settings {
    pub fn new(declared: &'static [Setting]) -> Self {
        Self { entries: declared.iter().map(|setting| (setting, setting.default_value())).collect() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(setting, _)| setting.name)
    }

    pub fn set(&mut self, name: &str, text: &str) -> Result<()> {
        let Some((setting, value)) = self.entries.iter_mut().find(|(setting, _)| setting.name == name) else {
            bail!("this scene has no setting `{name}`");
        };
        *value =
            setting.kind.parse(text).map_err(|error| anyhow!("{name}={text}: {error:#} ({name}: {})", setting.help))?;
        Ok(())
    }

    /// Changes a number, keeping it in range. Does nothing in a scene without that setting.
    pub fn adjust(&mut self, name: &str, change: impl Fn(f32) -> f32) {
        for (setting, value) in self.entries.iter_mut().filter(|(setting, _)| setting.name == name) {
            if let (Kind::Numbers(range), Value::Numbers(numbers)) = (setting.kind, value) {
                numbers[0] = change(numbers[0] as f32).clamp(range.min, range.max).into();
            }
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&'static Setting, &mut Value)> {
        self.entries.iter_mut().map(|(setting, value)| (*setting, value))
    }

    /// The settings that are not at their defaults.
    pub fn changed(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        let changed = self.entries.iter().filter(|(setting, value)| *value != setting.default_value());
        changed.map(|(setting, value)| (setting.name, value))
    }

    pub fn read_by_init(&self) -> Vec<Value> {
        self.entries.iter().filter(|(setting, _)| setting.needs_init).map(|(_, value)| value.clone()).collect()
    }

    fn value(&self, name: &str) -> &Value {
        let entry = self.entries.iter().find(|(setting, _)| setting.name == name);
        &entry.unwrap_or_else(|| panic!("{name} is not declared")).1
    }

    fn numbers(&self, name: &str) -> &[f64] {
        let Value::Numbers(numbers) = self.value(name) else { panic!("{name} holds no numbers") };
        numbers
    }

    pub fn float(&self, name: &str) -> f32 {
        self.numbers(name)[0] as f32
    }

    pub fn vec3(&self, name: &str) -> Vec3 {
        Vec3::from_iterator(self.numbers(name).iter().map(|&number| number as f32))
    }

    pub fn is_on(&self, name: &str) -> bool {
        matches!(self.value(name), Value::Switches(switches) if switches[0])
    }

    pub fn choice(&self, name: &str) -> &'static str {
        let Value::Choice(choice) = self.value(name) else { panic!("{name} is no choice") };
        choice
    }

    pub fn chain(&self, name: &str) -> &[Step] {
        let Value::Chain(steps) = self.value(name) else { panic!("{name} is no chain") };
        steps
    }
}

/// The known name that `name` most resembles, if it resembles any.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &str| strsim::jaro_winkler(&name.to_lowercase(), &candidate.to_lowercase());
    known.into_iter().filter(|candidate| likeness(candidate) > 0.8).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_their_text_form() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let value = Value::Numbers((0..3).map(|_| f64::from(random.f32() * 2.0 - 1.0)).collect());
            assert_eq!(Kind::vec3(-1.0, 1.0).parse(&value.to_string()).unwrap(), value);
        }
        assert_eq!(Kind::whole(f32::MIN, f32::MAX).parse("16777217").unwrap().to_string(), "16777217");
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for text in ["", "2", "nan", "inf", "0,5", "x"] {
            assert_eq!(Kind::float(0.0, 1.0).parse(text).unwrap_err().to_string(), "expected a number from 0 to 1");
        }
        assert!(Kind::whole(0.0, 9.0).parse("1.5").is_err());
        assert!(Kind::vec3(0.0, 9.0).parse("1,2").is_err());
        assert!(Kind::SWITCH.parse("maybe").is_err());
    }
}
