//! One recorded call.

use std::fmt;
use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Argument {
    #[default]
    Null,
    /// Every integer that GL takes, and every pointer, fits exactly.
    Number(f64),
    /// A GL constant or a set of flags, and its name.
    Named(f64, Rc<str>),
    Text(Rc<str>),
    Bytes(Rc<Vec<u8>>),
    List(Vec<Argument>),
}

impl Argument {
    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) | Self::Named(number, _) => *number,
            _ => 0.0,
        }
    }

    /// As a `GLuint` or a `GLenum`.
    pub fn int(&self) -> u32 {
        self.number() as i64 as u32
    }

    /// A list's items, or else the value alone.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => write!(formatter, "0"),
            Self::Number(number) if number.fract() == 0.0 => write!(formatter, "{number}"),
            Self::Number(number) => write!(formatter, "{}", *number as f32),
            Self::Named(_, name) => write!(formatter, "{name}"),
            Self::Text(text) => write!(formatter, "{:?}", text.chars().take(60).collect::<String>()),
            Self::Bytes(_) | Self::List(_) => write!(formatter, "..."),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Signature {
    pub name: Rc<str>,
    pub parameters: Vec<Rc<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub number: u64,
    pub signature: Rc<Signature>,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    pub result: Argument,
    /// Added by apitrace, not made by the program.
    pub is_fake: bool,
}

impl Call {
    pub fn name(&self) -> &str {
        &self.signature.name
    }

    pub fn position_of(&self, parameter: &str) -> Option<usize> {
        self.signature.parameters.iter().position(|name| **name == *parameter)
    }

    /// `Null` if the function has no such parameter.
    pub fn get(&self, parameter: &str) -> &Argument {
        const NULL: &Argument = &Argument::Null;
        self.position_of(parameter).map_or(NULL, |index| &self.arguments[index])
    }

    pub fn is_swap(&self) -> bool {
        self.name().contains("SwapBuffers") || self.name() == "CGLFlushDrawable"
    }

    pub fn is_draw(&self) -> bool {
        let name = self.name();
        name == "glBegin" || (name.contains("Draw") && (name.contains("Arrays") || name.contains("Elements")))
    }

    /// Whether all that it does is change pixels, so that a frame which nobody looks at can do without it.
    pub fn only_paints(&self) -> bool {
        let name = self.name();
        (self.is_draw() && name != "glBegin") || name == "glClear" || name.starts_with("glBlit")
    }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let arguments: Vec<String> = self.arguments.iter().map(Argument::to_string).collect();
        write!(formatter, "{}({})", self.name(), arguments.join(", "))
    }
}
