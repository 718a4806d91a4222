//! What the window's keys and mouse do.

use glfw::{Action, Key, MouseButton, WindowEvent};

use super::Session;
use crate::host::panel::Contents;
use crate::host::subject::Gesture;

/// A press that moves by less than this many points is a click.
const CLICK_SLACK: f32 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Press {
    Click,
    Drag,
}

/// What is printed on the key. On a layout with no Latin letters, that of its place on a US keyboard.
fn letter(key: Key) -> Option<String> {
    let printed = key.get_name()?;
    Some(if printed.is_ascii() { printed } else { format!("{key:?}") }.to_lowercase())
}

fn is_sign(key: Key, on_the_keypad: Key, signs: &[&str]) -> bool {
    key == on_the_keypad || key.get_name().is_some_and(|name| signs.contains(&name.as_str()))
}

impl<S: Contents> Session<S> {
    pub fn handle(&mut self, event: WindowEvent) {
        let (is_typing, is_over_panel) = (self.panel.has_keyboard(), self.panel.has_pointer());
        self.panel.feed(&event, &self.gl_window);
        let controller = &mut self.controller;
        match event {
            WindowEvent::Key(Key::Tab, _, Action::Press, _) => self.panel.toggle(&mut self.gl_window),
            WindowEvent::Key(key, _, action @ (Action::Press | Action::Repeat), modifiers) if !is_typing => {
                let is_shifted = modifiers.contains(glfw::Modifiers::Shift);
                let stride = if is_shifted { 10 } else { 1 };
                match key {
                    Key::Left | Key::Up | Key::PageUp => controller.advance(-stride),
                    Key::Right | Key::Down | Key::PageDown => controller.advance(stride),
                    _ if is_sign(key, Key::KpAdd, &["+", "="]) => controller.respond(Gesture::Zoom(1.0)),
                    _ if is_sign(key, Key::KpSubtract, &["-"]) => controller.respond(Gesture::Zoom(-1.0)),
                    Key::Comma => controller.picked().into_iter().for_each(|pick| pick.step_by(-stride)),
                    Key::Period => controller.picked().into_iter().for_each(|pick| pick.step_by(stride)),
                    // Ctrl+S, meant for the editor, must not leave a screenshot behind.
                    _ if action == Action::Repeat
                        || modifiers.intersects(glfw::Modifiers::Control | glfw::Modifiers::Super) => {}
                    Key::F11 => self.gl_window.toggle_full_screen(),
                    Key::Escape if self.gl_window.is_full_screen() => self.gl_window.toggle_full_screen(),
                    Key::Escape => self.gl_window.window.set_should_close(true),
                    Key::Space if controller.is_moving() => controller.toggle_play(),
                    _ => match letter(key) {
                        Some(letter) if letter == "f" => self.gl_window.toggle_full_screen(),
                        Some(letter) => controller.respond(Gesture::Letter(letter, is_shifted)),
                        None => {}
                    },
                }
            }
            WindowEvent::MouseButton(MouseButton::Button1, Action::Press, _) => {
                // The first click beside an open menu or field only closes that.
                self.press = (!is_over_panel).then_some(if is_typing { Press::Drag } else { Press::Click });
            }
            WindowEvent::MouseButton(MouseButton::Button1, ..) => match self.press.take() {
                Some(Press::Click) => controller.click(self.panel.cursor_pixel(&self.gl_window)),
                Some(Press::Drag) | None => {}
            },
            WindowEvent::MouseButton(MouseButton::Button2, Action::Press, _) if !is_over_panel => {
                controller.clear_pick()
            }
            WindowEvent::CursorPos(..) => {
                let to = self.panel.cursor();
                match (self.press, self.pointer) {
                    (Some(Press::Click), Some(from)) if from.distance(to) < CLICK_SLACK => return,
                    (Some(_), Some(from)) => {
                        self.press = Some(Press::Drag);
                        controller.respond(Gesture::Drag(to.x - from.x, to.y - from.y));
                    }
                    _ => {}
                }
                self.pointer = Some(to);
            }
            WindowEvent::CursorEnter(_) if self.press.is_none() => self.pointer = None,
            WindowEvent::Scroll(_, notches) if !is_over_panel => controller.respond(Gesture::Scroll(notches as f32)),
            WindowEvent::Iconify(is_minimised) => self.is_minimised = is_minimised,
            WindowEvent::FileDrop(paths) => {
                controller.respond(Gesture::Drop(paths, self.panel.sampler_at_cursor().map(String::from)))
            }
            _ => {}
        }
        self.controller.take_screenshot(&mut self.gl_window);
    }
}
