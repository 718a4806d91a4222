//! Cuts the faces out of a single image: a cross, a strip or a panorama.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use image::{DynamicImage, GenericImageView, ImageFormat, RgbImage, Rgba, imageops};

use super::{check_face_side, panorama, seams, tone};
use crate::assets::picture;

/// A grid of square cells, and the column and row of each face.
struct Grid {
    columns: u32,
    rows: u32,
    cells: [(u32, u32); 6],
}

const HORIZONTAL_CROSS: Grid = Grid { columns: 4, rows: 3, cells: super::CROSS_CELLS };
/// The same, with the top and bottom one column further right.
const LATE_CROSS: Grid = Grid { columns: 4, rows: 3, cells: [(3, 1), (1, 1), (2, 0), (2, 2), (2, 1), (0, 1)] };
const VERTICAL_CROSS: Grid = Grid { columns: 3, rows: 4, cells: [(2, 1), (0, 1), (1, 0), (1, 2), (1, 1), (1, 3)] };
const ROW: Grid = Grid { columns: 6, rows: 1, cells: [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)] };
const COLUMN: Grid = Grid { columns: 1, rows: 6, cells: [(0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (0, 5)] };

const KNOWN_SHAPES: &str =
    "A sky is a folder of six faces, a cross (4:3 or 3:4), a strip (6:1 or 1:6) or a panorama (2:1)";

/// The book's own crosses are a few pixels off their ratio.
fn has_ratio((width, height): (u32, u32), across: u32, down: u32) -> bool {
    let ratio = f64::from(width) * f64::from(down) / (f64::from(height) * f64::from(across));
    (ratio - 1.0).abs() < 0.015 && width >= across && height >= down
}

/// The grid that an image of this size holds, or `None` for a panorama.
fn grid_for(size: (u32, u32)) -> Result<Option<&'static Grid>> {
    let grids: [&Grid; 4] = [&HORIZONTAL_CROSS, &VERTICAL_CROSS, &ROW, &COLUMN];
    match grids.into_iter().find(|grid| has_ratio(size, grid.columns, grid.rows)) {
        Some(grid) => check_face_side(size.0 / grid.columns).map(|()| Some(grid)),
        None if has_ratio(size, 2, 1) => Ok(None),
        None => bail!("it is {}x{}, which is no known shape. {KNOWN_SHAPES}", size.0, size.1),
    }
}

pub fn faces_of_image(path: &Path) -> Result<Vec<RgbImage>> {
    // Refuse before decoding. EXIF may yet turn the image on its side.
    let (width, height) = picture::dimensions(path)?;
    if !has_ratio((height, width), 2, 1) {
        grid_for((width, height))?;
    }
    let image = picture::open(path)?;
    let Some(mut grid) = grid_for(image.dimensions())? else {
        return Ok(panorama::faces(&tone::to_display(vec![image]).remove(0)));
    };
    if grid.columns == 4 && LATE_CROSS.blank_spare_cells(&image) > grid.blank_spare_cells(&image) {
        grid = &LATE_CROSS;
    }
    let is_cross = grid.columns * grid.rows == 12;
    let is_exact =
        image.width() * grid.rows == image.height() * grid.columns && image.width().is_multiple_of(grid.columns);
    let mut faces = grid.faces(&image, is_cross && !is_exact);
    // A lossless cross is taken at its word. A JPEG may have been scaled, and the blank smeared into it.
    if is_cross
        && is_exact
        && ImageFormat::from_path(path).ok() == Some(ImageFormat::Jpeg)
        && !seams::are_closed(&faces)
    {
        let trimmed = grid.faces(&image, true);
        if seams::mismatch(&trimmed) < seams::mismatch(&faces) / 2.0 {
            faces = trimmed;
        }
    }
    // Photographs are 4:3 too.
    ensure!(
        !is_cross || grid.blank_spare_cells(&image) >= 4 || seams::are_closed(&faces),
        "it is {}x{} like a cross, but its corners are not blank and its faces do not meet. {KNOWN_SHAPES}",
        image.width(),
        image.height()
    );
    Ok(faces)
}

fn alike(a: Rgba<u8>, b: Rgba<u8>, within: u8) -> bool {
    (a[3] == 0 && b[3] == 0) || (0..4).all(|channel| a[channel].abs_diff(b[channel]) <= within)
}

impl Grid {
    fn faces(&self, image: &DynamicImage, trimmed: bool) -> Vec<RgbImage> {
        let mut faces = tone::to_display(self.cells.map(|cell| self.cut(image, cell, trimmed)).into());
        if self.rows == 4 {
            // Folding the cross leaves -Z upside down, but some files store it upright.
            let upright = seams::mismatch(&faces);
            imageops::rotate180_in_place(&mut faces[5]);
            if upright < seams::mismatch(&faces) {
                imageops::rotate180_in_place(&mut faces[5]);
            }
        }
        faces
    }

    /// Left, top, right and bottom; the last two lie just outside.
    fn bounds(&self, image: &DynamicImage, (column, row): (u32, u32)) -> [u32; 4] {
        let x = |column: u32| (image.width() * column + self.columns / 2) / self.columns;
        let y = |row: u32| (image.height() * row + self.rows / 2) / self.rows;
        [x(column), y(row), x(column + 1), y(row + 1)]
    }

    /// How many of the cells that hold no face are mostly one colour. They may carry a caption.
    fn blank_spare_cells(&self, image: &DynamicImage) -> usize {
        let is_blank = |cell: &(u32, u32)| {
            let [left, top, right, bottom] = self.bounds(image, *cell);
            let sample = |i: u32| {
                image.get_pixel(
                    left + (right - left) * (i % 16 * 2 + 1) / 32,
                    top + (bottom - top) * (i / 16 * 2 + 1) / 32,
                )
            };
            (0..256).filter(|&i| alike(sample(i), image.get_pixel(0, 0), 3)).count() > 200
        };
        let cells = (0..self.columns * self.rows).map(|i| (i % self.columns, i / self.columns));
        cells.filter(|cell| !self.cells.contains(cell)).filter(is_blank).count()
    }

    fn cut(&self, image: &DynamicImage, cell: (u32, u32), trimmed: bool) -> DynamicImage {
        let [mut left, mut top, mut right, mut bottom] = self.bounds(image, cell);
        if trimmed {
            let margin = image.get_pixel(0, 0);
            // The true edges are a few pixels off, and the blank around the cross would draw a line.
            let is_margin = |pixels: &mut dyn Iterator<Item = (u32, u32)>| {
                let (blank, all) = pixels.fold((0, 0), |(blank, all), (x, y)| {
                    (blank + u32::from(alike(image.get_pixel(x, y), margin, 12)), all + 1)
                });
                blank * 10 > all * 9
            };
            for _ in 0..(right - left) / 100 {
                left += u32::from(is_margin(&mut (top..bottom).map(|y| (left, y))));
                right -= u32::from(is_margin(&mut (top..bottom).map(|y| (right - 1, y))));
                top += u32::from(is_margin(&mut (left..right).map(|x| (x, top))));
                bottom -= u32::from(is_margin(&mut (left..right).map(|x| (x, bottom - 1))));
            }
            // Where no other face adjoins, the outermost pixels are blends of face and blank.
            let width = ((right - left) / 100).min(2);
            let blend = |across: i32, down: i32| {
                if self.cells.contains(&(cell.0.wrapping_add_signed(across), cell.1.wrapping_add_signed(down))) {
                    0
                } else {
                    width
                }
            };
            [left, top, right, bottom] =
                [left + blend(-1, 0), top + blend(0, -1), right - blend(1, 0), bottom - blend(0, 1)];
        }
        image.crop_imm(left, top, right - left, bottom - top)
    }
}
