//! A setting is declared once, as a typed field. That gives `--set`, its control in the panel and its help.

mod value;

use std::any::Any;

use anyhow::{Result, anyhow};
use nalgebra_glm::Vec3;

use crate::chain::Step;
pub use value::{Domain, Numbers, Value};

/// A type that a setting can have. It is only ever given values from the setting's own `Domain`.
pub trait Field {
    fn value(&self) -> Value;
    fn assign(&mut self, value: &Value);
}

impl Field for f32 {
    fn value(&self) -> Value {
        Value::Numbers(vec![f64::from(*self)])
    }

    fn assign(&mut self, value: &Value) {
        *self = value.numbers()[0] as f32;
    }
}

impl Field for u32 {
    fn value(&self) -> Value {
        Value::Numbers(vec![f64::from(*self)])
    }

    fn assign(&mut self, value: &Value) {
        *self = value.numbers()[0] as u32;
    }
}

impl Field for Vec3 {
    fn value(&self) -> Value {
        Value::Numbers(self.iter().map(|&number| number.into()).collect())
    }

    fn assign(&mut self, value: &Value) {
        *self = Vec3::from_iterator(value.numbers().into_iter().map(|number| number as f32));
    }
}

impl Field for bool {
    fn value(&self) -> Value {
        Value::Switches(vec![*self])
    }

    fn assign(&mut self, value: &Value) {
        *self = value.numbers()[0] != 0.0;
    }
}

impl Field for Vec<Step> {
    fn value(&self) -> Value {
        Value::Chain(self.clone())
    }

    fn assign(&mut self, value: &Value) {
        if let Value::Chain(steps) = value {
            self.clone_from(steps);
        }
    }
}

/// One field of a scene's settings, as `--set` and the panel see it.
pub struct Setting<'a> {
    pub name: &'static str,
    pub domain: Domain,
    pub help: &'static str,
    pub default: Value,
    pub field: &'a mut dyn Field,
}

impl Setting<'_> {
    pub fn set(&mut self, text: &str) -> Result<()> {
        let Self { name, help, .. } = self;
        let value = self.domain.parse(text).map_err(|error| anyhow!("{name}={text}: {error:#} ({name}: {help})"))?;
        self.field.assign(&value);
        Ok(())
    }
}

/// A struct that `settings!` has declared.
pub trait Settings: Any {
    fn list(&mut self) -> Vec<Setting<'_>>;
}

/// Declares a struct of settings. Each field has its help as a doc comment, then its type, its default, its
/// name for `--set`, and the values that it takes.
macro_rules! settings {
    (pub struct $name:ident {
        $(#[doc = $help:literal] $field:ident: $type:ty = $default:expr, $key:literal, $domain:expr;)*
    }) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(#[doc = $help] pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::settings::Settings for $name {
            fn list(&mut self) -> Vec<$crate::settings::Setting<'_>> {
                let defaults = Self::default();
                vec![$($crate::settings::Setting {
                    name: $key,
                    domain: $domain,
                    help: $help.trim(),
                    default: $crate::settings::Field::value(&defaults.$field),
                    field: &mut self.$field,
                },)*]
            }
        }
    };
}
pub(crate) use settings;

/// Declares an enum that a setting can hold, with each variant's name for `--set`.
macro_rules! choices {
    (pub enum $name:ident { $($variant:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub const DOMAIN: $crate::settings::Domain = $crate::settings::Domain::Choice(&[$($text,)*]);

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl $crate::settings::Field for $name {
            fn value(&self) -> $crate::settings::Value {
                $crate::settings::Value::Choice(self.name())
            }

            fn assign(&mut self, value: &$crate::settings::Value) {
                match value {
                    $($crate::settings::Value::Choice($text) => *self = Self::$variant,)*
                    _ => {}
                }
            }
        }
    };
}
pub(crate) use choices;

/// The known name that `name` most resembles, if it resembles any.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &str| strsim::jaro_winkler(&name.to_lowercase(), &candidate.to_lowercase());
    known.into_iter().filter(|candidate| likeness(candidate) > 0.8).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
