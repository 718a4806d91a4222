//! The values that a setting or a uniform takes, and their text form.

use std::fmt;

use anyhow::{Result, anyhow, ensure};

use crate::chain::{self, Step, parse_number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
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

impl Domain {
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

impl fmt::Display for Domain {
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

impl Value {
    /// As a uniform would take it.
    pub fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Numbers(numbers) => numbers.clone(),
            Self::Switches(switches) => switches.iter().map(|&switch| switch.into()).collect(),
            Self::Choice(_) | Self::Chain(_) => Vec::new(),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_their_text_form() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let value = Value::Numbers((0..3).map(|_| f64::from(random.f32() * 2.0 - 1.0)).collect());
            assert_eq!(Domain::vec3(-1.0, 1.0).parse(&value.to_string()).unwrap(), value);
        }
        assert_eq!(Domain::whole(f32::MIN, f32::MAX).parse("16777217").unwrap().to_string(), "16777217");
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for text in ["", "2", "nan", "inf", "0,5", "x"] {
            assert_eq!(Domain::float(0.0, 1.0).parse(text).unwrap_err().to_string(), "expected a number from 0 to 1");
        }
        assert!(Domain::whole(0.0, 9.0).parse("1.5").is_err());
        assert!(Domain::vec3(0.0, 9.0).parse("1,2").is_err());
        assert!(Domain::SWITCH.parse("maybe").is_err());
    }
}
