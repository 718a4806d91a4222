//! The calls that a recording has made so far, and which of them last wrote each thing that a draw reads.

use std::collections::HashMap;
use std::rc::Rc;

use gl::types::{GLenum, GLuint};

use super::slots::Slot;
use crate::record::recording::call::Call;
use crate::record::recording::lines::Location;

/// A call as it was recorded, and what the driver made of it.
pub struct Played {
    pub call: Call,
    pub frame: u32,
    /// From 1, among its frame's calls of the same function.
    pub ordinal: u32,
    /// How far it is from the end of its frame. That is the same in every frame, the first with its set-up too.
    pub place: u64,
    /// If its line is in a helper: the lines that led there, innermost first.
    pub callers: Vec<Location>,
    pub error: Option<GlError>,
    /// What it wrote, or tried to.
    pub slots: Vec<Slot>,
    /// The program that it names, or else the one in use.
    pub program: GLuint,
    /// The location that it names or was given, as our driver numbers them.
    pub location: Option<i32>,
}

pub struct GlError {
    pub code: GLenum,
    /// The driver's own words, where it gives any.
    pub message: Option<String>,
}

impl Played {
    pub fn name(&self) -> &str {
        self.call.name()
    }

    pub fn is_refused(&self) -> bool {
        self.error.is_some()
    }

    /// The line that tells it from the other calls of a helper.
    pub fn own_line(&self) -> Option<&Location> {
        self.callers.first().or(self.call.lines.first())
    }
}

#[derive(Clone, Default)]
pub struct History {
    pub calls: Vec<Rc<Played>>,
    /// From each kind of object and the recording's number for one, to the number that our driver gave.
    pub names: HashMap<(&'static str, u32), u32>,
}

impl History {
    pub fn all(&self) -> Calls<'_> {
        Calls { calls: &self.calls, history: self }
    }

    /// The call of this number, or the last one before it.
    pub fn at(&self, number: u64) -> Option<&Rc<Played>> {
        self.all().up_to(number).iter().next_back()
    }
}

/// A stretch of the history.
#[derive(Clone, Copy)]
pub struct Calls<'a> {
    calls: &'a [Rc<Played>],
    history: &'a History,
}

impl<'a> Calls<'a> {
    pub fn iter(self) -> std::slice::Iter<'a, Rc<Played>> {
        self.calls.iter()
    }

    /// With that call itself.
    pub fn up_to(self, number: u64) -> Self {
        Self { calls: &self.calls[..self.calls.partition_point(|played| played.call.number <= number)], ..self }
    }

    pub fn before(self, played: &Played) -> Self {
        self.up_to(played.call.number.saturating_sub(1))
    }

    pub fn after(self, played: &Played) -> Self {
        Self { calls: &self.calls[self.up_to(played.call.number).calls.len()..], ..self }
    }

    /// For a stretch that ends with a draw: the calls that prepare it, which are those since the draw before.
    pub fn since_previous_draw(self) -> Self {
        let Some((_, earlier)) = self.calls.split_last() else { return self };
        let start = earlier.iter().rposition(|played| played.call.is_draw()).map_or(0, |index| index + 1);
        Self { calls: &earlier[start..], ..self }
    }

    pub fn contains(self, played: &Played) -> bool {
        self.calls.binary_search_by_key(&played.call.number, |it| it.call.number).is_ok()
    }

    pub fn last(self, is_it: impl Fn(&Played) -> bool) -> Option<&'a Rc<Played>> {
        self.iter().rfind(|played| is_it(played))
    }

    /// The program's last call of a function whose name begins so.
    pub fn named(self, start: &str) -> Option<&'a Rc<Played>> {
        self.last(|played| played.name().starts_with(start) && !played.call.is_fake)
    }

    /// Those that wrote it, or tried to.
    pub fn attempts(self, slot: Slot) -> impl DoubleEndedIterator<Item = &'a Rc<Played>> {
        self.iter().filter(move |played| played.slots.contains(&slot))
    }

    pub fn last_attempt(self, slot: Slot) -> Option<&'a Rc<Played>> {
        self.attempts(slot).next_back()
    }

    /// The call that gave it the value that it has.
    pub fn writer(self, slot: Slot) -> Option<&'a Rc<Played>> {
        self.attempts(slot).rfind(|played| !played.is_refused())
    }

    /// Each object of a kind: the program's own number for it, and our driver's.
    pub fn objects(self, kind: &'static str) -> Vec<(u32, GLuint)> {
        let mut objects: Vec<_> =
            self.history.names.iter().filter(|it| it.0.0 == kind).map(|it| (it.0.1, *it.1)).collect();
        objects.sort_unstable();
        objects
    }

    /// The call that first bound one of our driver's objects. A program sets an object up just after that.
    pub fn first_binding(self, kind: &'static str, ours: GLuint) -> Option<&'a Rc<Played>> {
        let (name, _) = self.objects(kind).into_iter().rfind(|it| it.1 == ours)?;
        self.iter().find(|it| it.name().starts_with("glBind") && name != 0 && it.call.first(kind) == name)
    }

    /// What the program itself calls one of our driver's objects, such as "buffer 3".
    pub fn name_of(self, kind: &'static str, ours: GLuint) -> String {
        format!("{kind} {}", self.objects(kind).iter().rfind(|it| it.1 == ours).map_or(ours, |it| it.0))
    }
}
