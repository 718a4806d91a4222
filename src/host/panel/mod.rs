//! Everything drawn over or beside the scene, with egui: the side panel, the hint and the messages.

mod chain_editor;
mod colours;
mod contents;
mod draws;
mod figure;
mod input;
mod labels;
mod messages;
mod painter;
mod places;
mod probe;
mod replay;
mod scene;
mod side;
mod thumbnails;
mod widgets;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use glfw::WindowEvent;

use crate::system::context::GlWindow;
pub use contents::Contents;
use input::Input;
pub use labels::Labeller;
use painter::Painter;
use side::Side;

/// In points.
const WIDTH: f32 = 310.0;
const HINT_TIME: Duration = Duration::from_secs(4);
const REMINDER_TIME: Duration = Duration::from_secs(2);

pub struct Panel {
    context: egui::Context,
    input: Input,
    side: Side,
    /// Made when there is first something to show.
    painter: Option<Painter>,
    /// Whether anything lay over the last frame.
    is_showing: bool,
    /// With `--no-panel`.
    is_disabled: bool,
    is_open: bool,
    was_ever_open: bool,
    /// How much the window was widened by, in screen coordinates.
    widened_by: i32,
    hint_until: Option<Instant>,
    repaint_at: Option<Instant>,
    places_file: Option<PathBuf>,
    copied: Option<String>,
}

impl Panel {
    pub fn new(is_disabled: bool) -> Self {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        context.options_mut(|options| options.zoom_with_keyboard = false);
        context.all_styles_mut(|style| {
            style.animation_time = 0.0;
            style.interaction.selectable_labels = false;
            style.spacing.item_spacing.x = 5.0;
            style.visuals.override_text_color = Some(egui::Color32::from_gray(215));
        });
        let places_file = std::env::var_os("ENVMAP_WIDGETS").map(PathBuf::from);
        if places_file.is_some() {
            context.enable_accesskit();
        }
        Self {
            places_file,
            copied: None,
            context,
            input: Input::new(),
            side: Side::default(),
            painter: None,
            is_showing: false,
            is_disabled,
            is_open: false,
            was_ever_open: false,
            widened_by: 0,
            hint_until: (!is_disabled).then(|| Instant::now() + HINT_TIME),
            repaint_at: None,
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_showing(&self) -> bool {
        self.is_showing || self.hint_until.is_some()
    }

    /// The window widens to make room, as far as the screen allows. The scene gives up the rest.
    pub fn toggle(&mut self, window: &mut GlWindow) {
        if self.is_disabled {
            return;
        }
        (self.is_open, self.was_ever_open, self.hint_until) = (!self.is_open, true, None);
        self.context.memory_mut(|memory| memory.stop_text_input());
        let wanted = WIDTH * self.input.pixels_per_point(window) / input::pixels_per_screen_unit(window);
        self.widened_by = window.widen(if self.is_open { wanted.round() as i32 } else { -self.widened_by }).max(0);
    }

    /// The part of the framebuffer's width that is the panel's.
    pub fn docked_pixels(&self, window: &GlWindow) -> u32 {
        let wanted = (WIDTH * self.input.pixels_per_point(window)).round() as u32;
        if self.is_open { wanted.min(window.framebuffer_size().0.saturating_sub(1)) } else { 0 }
    }

    pub fn set_zoom(&mut self, zoom: f32) {
        // A slider that moved from under the pointer as it was dragged would run away.
        if !self.context.input(|input| input.pointer.any_down()) {
            // Each size of text takes its own room in egui's font texture.
            self.input.zoom = (zoom * 4.0).round() / 4.0;
        }
    }

    pub fn note_frame_time(&mut self, time: Duration) {
        let mean = &mut self.side.frame_time;
        *mean = if mean.is_zero() { time } else { (*mean * 7 + time) / 8 };
    }

    pub fn feed(&mut self, event: &WindowEvent, window: &GlWindow) {
        self.input.feed(event, window, self.has_keyboard());
        if !self.is_showing && !self.is_open {
            self.input.keep_only_releases();
        }
        // Until the user has found the panel, reaching for the mouse brings the hint back.
        if matches!(event, WindowEvent::CursorPos(..)) && !self.was_ever_open && !self.is_disabled {
            self.hint_until = self.hint_until.max(Some(Instant::now() + REMINDER_TIME));
        }
    }

    /// In points.
    pub fn cursor(&self) -> egui::Pos2 {
        self.input.cursor
    }

    pub fn cursor_pixel(&self, window: &GlWindow) -> (u32, u32) {
        let pixel = self.cursor() * self.input.pixels_per_point(window);
        ((pixel.x + 0.01) as u32, (pixel.y + 0.01) as u32)
    }

    /// The sampler whose control is under the pointer.
    pub fn sampler_at_cursor(&self) -> Option<&str> {
        let target = self.side.drop_targets.iter().find(|(place, _)| self.is_open && place.contains(self.cursor()));
        target.map(|(_, sampler)| sampler.as_str())
    }

    pub fn has_keyboard(&self) -> bool {
        self.is_open && self.context.wants_keyboard_input()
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

    /// What is to go on the clipboard, once.
    pub fn take_copied(&mut self) -> Option<String> {
        self.copied.take()
    }

    pub fn show(&mut self, window: &mut GlWindow, controller: &mut impl Contents) -> Result<()> {
        self.hint_until.take_if(|until| *until <= Instant::now());
        self.is_showing = match self.is_disabled {
            // A black window would explain nothing.
            true => controller.has_no_picture(),
            false => self.is_open || self.hint_until.is_some() || controller.messages().has_any(),
        };
        if !self.is_showing {
            self.input.keep_only_releases();
            self.repaint_at = None;
            return Ok(());
        }
        let input = self.input.take(window);
        let had_input = !input.events.is_empty();
        let mut output = self.context.run(input, |context| {
            if self.is_open {
                let panel = egui::SidePanel::right("panel").exact_width(WIDTH).resizable(false);
                let scrolled = egui::ScrollArea::vertical().auto_shrink(false);
                panel.show(context, |ui| scrolled.show(ui, |ui| controller.side(ui, &mut self.side)));
            }
            let over_the_scene = egui::CentralPanel::default().frame(egui::Frame::NONE);
            over_the_scene.show(context, |ui| {
                let (scene, with_hint) = (ui.available_rect_before_wrap(), self.hint_until.is_some());
                let free = controller.draw_over(&ui.painter().with_clip_rect(scene), scene, with_hint);
                let hint = with_hint.then(|| controller.hint()).flatten();
                if controller.messages().show(ui, free, hint, self.is_open) {
                    controller.dismiss_problems();
                }
            });
        });
        if let Some(refusal) = widgets::take_refusal(&self.context) {
            controller.announce(refusal);
        }
        if let Some((file, tree)) = self.places_file.as_ref().zip(output.platform_output.accesskit_update.take()) {
            places::write(file, &self.context, &tree)?;
        }
        // A widget may have changed a setting after the scene was drawn.
        let delay =
            if had_input { Duration::ZERO } else { output.viewport_output[&egui::ViewportId::ROOT].repaint_delay };
        self.repaint_at = Instant::now().checked_add(delay);
        for command in output.platform_output.commands.drain(..) {
            if let egui::OutputCommand::CopyText(text) = command {
                self.copied = Some(text);
            }
        }
        let painter = match &mut self.painter {
            Some(painter) => painter,
            unmade => unmade.insert(Painter::new(|name| window.function(name))?),
        };
        painter.paint(&self.context, window.framebuffer_size(), output);
        Ok(())
    }
}
