//! The chosen draw's textures, as egui has them.

use egui::TextureHandle;

use super::widgets;
use crate::host::inspect::draw::Draw;
use crate::replay::pictures::Picture;

#[derive(Default)]
pub struct Thumbnails {
    version: u64,
    pub textures: Vec<Vec<TextureHandle>>,
}

impl Thumbnails {
    pub fn update(&mut self, context: &egui::Context, draw: &Draw, version: u64) {
        if version != self.version {
            let upload = |picture: &Picture| widgets::upload(context, &picture.image);
            let textures = draw.textures.iter().map(|it| it.pictures.iter().map(upload).collect()).collect();
            *self = Self { version, textures };
        }
    }
}
