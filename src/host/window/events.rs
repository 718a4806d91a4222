//! What the window's keys and mouse do.

use glfw::{Action, Key, MouseButton, WindowEvent};

use super::Session;

/// What is printed on the key. On a layout with no Latin letters, that of its place on a US keyboard.
fn letter(key: Key) -> Option<String> {
    let printed = key.get_name()?;
    Some(if printed.is_ascii() { printed } else { format!("{key:?}") }.to_lowercase())
}

impl Session {
    pub fn handle(&mut self, event: WindowEvent) {
        let (is_typing, is_over_panel) = (self.panel.has_keyboard(), self.panel.has_pointer());
        self.panel.feed(&event, &self.gl_window);
        let controller = &mut self.controller;
        match event {
            WindowEvent::Key(Key::Tab, _, Action::Press, _) => self.panel.toggle(&mut self.gl_window),
            WindowEvent::Key(key, _, action @ (Action::Press | Action::Repeat), modifiers) if !is_typing => {
                let stride = if modifiers.contains(glfw::Modifiers::Shift) { 10 } else { 1 };
                match key {
                    Key::Left => controller.step(-stride),
                    Key::Right => controller.step(stride),
                    // Ctrl+S, meant for the editor, must not leave a screenshot behind.
                    _ if action == Action::Repeat
                        || modifiers.intersects(glfw::Modifiers::Control | glfw::Modifiers::Super) => {}
                    Key::Escape => self.gl_window.window.set_should_close(true),
                    Key::Space => controller.toggle_play(),
                    _ => match letter(key).as_deref() {
                        Some("r") => controller.reset(),
                        Some("w") => {
                            controller.studio.instance.fill.wireframe ^= controller.studio.info().has_wireframe
                        }
                        Some("s") => controller.save_screenshot(),
                        Some("c") => controller.copy_render_command(),
                        _ => {}
                    },
                }
            }
            WindowEvent::MouseButton(MouseButton::Button1, action, _) => {
                self.is_dragging = action == Action::Press && !is_over_panel;
            }
            WindowEvent::CursorPos(..) => {
                let to = self.panel.cursor();
                if let Some(from) = self.pointer.replace(to).filter(|_| self.is_dragging) {
                    controller.studio.instance.orbit.drag(to.x - from.x, to.y - from.y);
                }
            }
            WindowEvent::CursorEnter(_) if !self.is_dragging => self.pointer = None,
            WindowEvent::Scroll(_, notches) if !is_over_panel => {
                controller.studio.instance.orbit.scroll(notches as f32)
            }
            WindowEvent::Iconify(is_minimised) => self.is_minimised = is_minimised,
            WindowEvent::FileDrop(paths) => controller.open_dropped(paths),
            _ => {}
        }
    }
}
