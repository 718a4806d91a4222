//! The colours of text over the picture.

use egui::Color32;

pub const PLAIN: Color32 = Color32::from_gray(225);
pub const WARNING: Color32 = Color32::from_rgb(255, 210, 100);
pub const ERROR: Color32 = Color32::from_rgb(255, 120, 110);
