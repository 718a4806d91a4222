//! One recorded call.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

/// A line of the reader's own code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: Arc<str>,
    pub line: u32,
}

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

    /// Those of a text too, which need not be UTF-8.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
            _ => &[],
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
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
    /// Whether its backtrace shows that a window library called the code that made it. `None` with no backtrace.
    pub is_in_a_callback: Option<bool>,
    /// The reader's line that made it, and then the lines that led there. Empty if that is not known.
    pub lines: Vec<Location>,
}

impl Call {
    /// One that no recording holds.
    pub fn new(name: &str, arguments: &[(&str, f64)]) -> Self {
        let signature = Signature { name: name.into(), parameters: arguments.iter().map(|it| it.0.into()).collect() };
        let arguments = arguments.iter().map(|it| Argument::Number(it.1)).collect();
        Self {
            number: 0,
            signature: signature.into(),
            arguments,
            result: Argument::Null,
            is_fake: true,
            is_in_a_callback: None,
            lines: Vec::new(),
        }
    }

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

    /// An integer argument, or the first of a list of them.
    pub fn first(&self, parameter: &str) -> u32 {
        self.get(parameter).items().first().map_or(0, Argument::int)
    }

    /// As against the window system's.
    pub fn is_gl(&self) -> bool {
        self.name().starts_with("gl") && !self.name().starts_with("glX")
    }

    /// Whether it asks for a number by which later calls name a uniform or a block.
    pub fn finds_a_uniform(&self) -> bool {
        let finders = ["UniformLocation", "UniformBlockIndex", "ProgramResourceLocation", "ProgramResourceIndex"];
        self.name().strip_prefix("glGet").is_some_and(|rest| finders.contains(&rest.trim_end_matches("ARB")))
    }

    pub fn sets_a_uniform(&self) -> bool {
        let name = self.name();
        (name.starts_with("glUniform") || name.starts_with("glProgramUniform"))
            && self.position_of("location").is_some()
    }

    /// Questions, waits and labels cannot.
    pub fn can_change_a_picture(&self) -> bool {
        const IDLE: [&str; 18] = [
            "glAre",
            "glObjectPtrLabel",
            "glStringMarker",
            "glFrameTerminator",
            "glGet",
            "glIs",
            "glCheck",
            "glFlush",
            "glFinish",
            "glDebug",
            "glObjectLabel",
            "glPushDebug",
            "glPopDebug",
            "glValidate",
            "glFence",
            "glClientWait",
            "glWait",
            "glDeleteSync",
        ];
        self.is_gl() && (self.finds_a_uniform() || !IDLE.iter().any(|start| self.name().starts_with(start)))
    }

    pub fn is_swap(&self) -> bool {
        self.name().contains("SwapBuffers") || self.name() == "CGLFlushDrawable"
    }

    pub fn is_draw(&self) -> bool {
        let name = self.name();
        name == "glBegin"
            || (name.contains("Draw") && ["Arrays", "Elements", "TransformFeedback"].iter().any(|it| name.contains(it)))
    }

    /// Whether all that it does is change pixels, so that a frame which nobody looks at can do without it.
    pub fn only_paints(&self) -> bool {
        let name = self.name();
        (self.is_draw() && name != "glBegin") || self.is_clear() || name.starts_with("glBlit")
    }

    /// Whether it clears a framebuffer, as `glClear` and `glClearBufferfv` do.
    pub fn is_clear(&self) -> bool {
        self.name() == "glClear" || (self.name().starts_with("glClear") && self.position_of("drawbuffer").is_some())
    }

    /// For a clear: `GL_COLOR_BUFFER_BIT` and its like.
    pub fn cleared_bits(&self) -> u32 {
        match self.first("buffer") {
            gl::COLOR => gl::COLOR_BUFFER_BIT,
            gl::DEPTH => gl::DEPTH_BUFFER_BIT,
            gl::STENCIL => gl::STENCIL_BUFFER_BIT,
            gl::DEPTH_STENCIL => gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT,
            _ => self.first("mask"),
        }
    }

    pub fn is_dispatch(&self) -> bool {
        self.name().starts_with("glDispatchCompute")
    }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let arguments: Vec<String> = self.arguments.iter().map(Argument::to_string).collect();
        write!(formatter, "{}({})", self.name(), arguments.join(", "))
    }
}
