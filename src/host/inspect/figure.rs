//! `probe --out`, for the reader's own program.

use std::path::Path;

use anyhow::Result;
use image::RgbImage;

use super::inspection::Inspection;
use super::screen::Screen;
use crate::host::panel::Labeller;
use crate::host::probe::{Answer, Figure, Overlay};
use crate::host::renderer::read_picture;
use crate::scenes::Readout;
use crate::system::context::Offscreen;
use crate::system::output::Draft;

impl Inspection {
    /// The picture with the pixel ringed and its draw outlined, and the cube map unfolded if the shader reads one.
    pub fn save_figure(&mut self, answer: &Answer, draw: Option<usize>, out: &Path) -> Result<()> {
        let (picture, textures) = match draw {
            Some(index) => self.view(answer.frame, index).map(|view| (view.target.image, view.textures))?,
            None => (self.player.observe(answer.frame)?.picture.clone(), Vec::new()),
        };
        let cube = textures.into_iter().find(|faces| faces.len() == 6).unwrap_or_default();
        let (sky, size): (Vec<RgbImage>, _) = (cube.into_iter().map(|face| face.image).collect(), picture.dimensions());
        let mut context = Offscreen::new(size, 1)?;
        let mut screen = Screen::default();
        screen.load(&(&picture).into());
        screen.show(size);
        let figure = Figure { answer, arrows: &[], sky: &sky };
        let overlay = Overlay { readout: &Readout::default(), has_labels: false, probe: Some(figure) };
        Labeller::new(|name| context.function(name))?.draw(&overlay, size, 1.0);
        Draft::new(out)?.write_png(&read_picture(size)?)?.finish()
    }
}
