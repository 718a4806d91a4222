//! Everything drawn over the scene, with egui: the side panel, the hint and the messages.

mod chain_editor;
mod input;
mod messages;
mod painter;
mod side;
mod widgets;

use std::time::{Duration, Instant};

use anyhow::Result;
use glfw::WindowEvent;

use super::context::GlWindow;
use super::controller::Controller;
use input::Input;
use painter::Painter;

/// In points.
const WIDTH: f32 = 310.0;
/// A narrower window grows to make room, since the panel would hide its picture.
const OVERLAY_FROM_WIDTH: f32 = 700.0;
const HINT_TIME: Duration = Duration::from_secs(4);

pub struct Panel {
    context: egui::Context,
    input: Input,
    /// Made when there is first something to show.
    painter: Option<Painter>,
    /// Whether anything lay over the last frame.
    is_showing: bool,
    /// With `--no-panel`.
    is_disabled: bool,
    is_open: bool,
    /// How much the window was widened by, in screen coordinates.
    widened_by: i32,
    hint_until: Option<Instant>,
    repaint_at: Option<Instant>,
    frame_time: Duration,
}

impl Panel {
    pub fn new(is_disabled: bool) -> Self {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        context.global_style_mut(|style| {
            style.animation_time = 0.0;
            style.interaction.selectable_labels = false;
            style.visuals.override_text_color = Some(egui::Color32::from_gray(215));
        });
        Self {
            context,
            input: Input::new(),
            painter: None,
            is_showing: false,
            is_disabled,
            is_open: false,
            widened_by: 0,
            hint_until: (!is_disabled).then(|| Instant::now() + HINT_TIME),
            repaint_at: None,
            frame_time: Duration::ZERO,
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_showing(&self) -> bool {
        self.is_showing
    }

    pub fn toggle(&mut self, window: &mut GlWindow) {
        if self.is_disabled {
            return;
        }
        self.is_open ^= true;
        self.hint_until = None;
        self.context.memory_mut(|memory| memory.stop_text_input());
        let (width, height) = window.window.get_size();
        let points = input::points_per_screen_unit(window);
        let widening = if self.is_open && width as f32 * points < OVERLAY_FROM_WIDTH {
            (WIDTH / points).round() as i32
        } else {
            0
        };
        if widening != self.widened_by {
            window.resize((width - self.widened_by + widening).max(1), height);
            self.widened_by = widening;
        }
    }

    /// The part of the framebuffer's width that is the panel's alone.
    pub fn docked_pixels(&self, window: &GlWindow) -> u32 {
        match self.widened_by {
            0 => 0,
            units => (units as f32 * input::pixels_per_screen_unit(window)).round() as u32,
        }
    }

    pub fn note_frame_time(&mut self, time: Duration) {
        self.frame_time = if self.frame_time.is_zero() { time } else { (self.frame_time * 7 + time) / 8 };
    }

    pub fn feed(&mut self, event: &WindowEvent, window: &GlWindow) {
        self.input.feed(event, window, self.has_keyboard());
        if !self.is_showing && !self.is_open {
            self.input.keep_only_releases();
        }
    }

    /// In points.
    pub fn cursor(&self) -> egui::Pos2 {
        self.input.cursor
    }

    pub fn has_keyboard(&self) -> bool {
        self.is_open && self.context.text_edit_focused()
    }

    /// Asked of the last layout and the latest cursor, since a click can arrive before egui runs.
    pub fn has_pointer(&self) -> bool {
        let is_over_side = self.is_open && self.cursor().x >= self.context.content_rect().right() - WIDTH;
        let is_over_popup =
            self.context.layer_id_at(self.cursor()).is_some_and(|layer| layer.order != egui::Order::Background);
        is_over_side || (self.is_showing && is_over_popup)
    }

    /// Whether it is about to want drawing, as it does while it scrolls.
    pub fn is_animating(&self) -> bool {
        self.repaint_at.is_some_and(|due| due <= Instant::now() + Duration::from_millis(20))
    }

    pub fn wants_repaint(&self) -> bool {
        [self.repaint_at, self.hint_until].into_iter().flatten().any(|due| due <= Instant::now())
    }

    pub fn show(&mut self, window: &mut GlWindow, controller: &mut Controller) -> Result<()> {
        self.hint_until.take_if(|until| *until <= Instant::now());
        self.is_showing = match self.is_disabled {
            // Without its shaders there is no scene, and a black window would explain nothing.
            true => controller.studio.programs.iter().any(|program| program.build.is_stand_in),
            false => self.is_open || self.hint_until.is_some() || messages::has_any(controller),
        };
        if !self.is_showing {
            self.input.keep_only_releases();
            self.repaint_at = None;
            return Ok(());
        }
        let input = self.input.take(window);
        let had_input = !input.events.is_empty();
        let mut output = self.context.run_ui(input, |ui| {
            if self.is_open {
                let panel = egui::Panel::right("panel").exact_size(WIDTH).resizable(false);
                panel.show(ui, |ui| {
                    egui::ScrollArea::vertical()
                        .auto_shrink(false)
                        .show(ui, |ui| side::show(ui, controller, self.frame_time))
                });
            }
            messages::show(ui, controller, self.hint_until.is_some(), self.is_open);
        });
        // A widget may have changed a setting after the scene was drawn.
        let delay =
            if had_input { Duration::ZERO } else { output.viewport_output[&egui::ViewportId::ROOT].repaint_delay };
        self.repaint_at = Instant::now().checked_add(delay);
        for command in output.platform_output.commands.drain(..) {
            if let egui::OutputCommand::CopyText(text) = command {
                controller.to_copy = Some(text);
            }
        }
        let primitives = self.context.tessellate(output.shapes, output.pixels_per_point);
        let painter = match &mut self.painter {
            Some(painter) => painter,
            unmade => unmade.insert(Painter::new(window)?),
        };
        painter.paint(window.framebuffer_size(), output.pixels_per_point, &primitives, &mut output.textures_delta);
        Ok(())
    }
}
