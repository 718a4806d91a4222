//! What a subject puts in the panel, and over its picture.

use egui::{Painter, Rect, Ui};

use super::messages::Messages;
use super::side::Side;
use crate::host::subject::Subject;
use crate::system::context::GlWindow;

pub trait Contents: Subject {
    fn side(&mut self, ui: &mut Ui, side: &mut Side);
    /// Draws labels and figures over `scene`. Returns the part of it that is left for messages.
    fn draw_over(&self, painter: &Painter, scene: Rect, with_hint: bool) -> Rect;
    fn messages(&self) -> Messages;
    fn hint(&self) -> Option<String>;
    fn dismiss_problems(&mut self);
    /// Whether an error has left nothing to draw.
    fn has_no_picture(&self) -> bool;

    /// If one has been asked for, and it needs the window to draw its labels.
    fn take_screenshot(&mut self, _window: &mut GlWindow) {}
}
