use std::fs;

use envmap::assets::sky::{FACE_NAMES, Sky, direction, paint_face, seams};
use image::{DynamicImage, ImageEncoder, Rgb, Rgb32FImage, RgbImage, imageops};
use nalgebra_glm::{Vec3, vec3};

use crate::support::*;

const SIDE: u32 = 64;

fn colour_of(direction: Vec3) -> Vec3 {
    direction.normalize() * 120.0 + Vec3::repeat(128.0)
}

fn faces() -> Vec<RgbImage> {
    (0..6)
        .map(|face| paint_face(face, SIDE, |direction| colour_of(direction).map(|value| value.round() as u8).into()))
        .collect()
}

fn load(sandbox: &Sandbox, name: &str) -> Sky {
    Sky::load(Some(&sandbox.path(name))).unwrap_or_else(|error| panic!("{error:#}"))
}

fn base_levels(sky: &Sky) -> Vec<RgbImage> {
    sky.faces.iter().map(|levels| levels[0].clone()).collect()
}

/// The furthest that any texel is from the colour of its direction.
fn worst_error(sky: &Sky) -> f32 {
    let error = |(face, image): (usize, &RgbImage)| {
        let at = |texel: u32| (2 * texel + 1) as f32 / image.width() as f32 - 1.0;
        image
            .enumerate_pixels()
            .map(|(x, y, texel)| (Vec3::from(texel.0.map(f32::from)) - colour_of(direction(face, at(x), at(y)))).amax())
            .fold(0.0, f32::max)
    };
    base_levels(sky).iter().enumerate().map(error).fold(0.0, f32::max)
}

/// `layout` has a face's number in each cell that holds one.
fn sheet(faces: &[RgbImage], layout: &[&str]) -> RgbImage {
    let side = faces[0].width();
    let mut sheet = RgbImage::new(layout[0].len() as u32 * side, layout.len() as u32 * side);
    for (row, cells) in layout.iter().enumerate() {
        for (column, face) in cells.chars().enumerate().filter_map(|(column, cell)| Some((column, cell.to_digit(10)?)))
        {
            imageops::replace(
                &mut sheet,
                &faces[face as usize],
                column as i64 * i64::from(side),
                row as i64 * i64::from(side),
            );
        }
    }
    sheet
}

#[test]
fn every_naming_and_lossless_type_gives_the_same_sky() {
    let (sandbox, faces) = (Sandbox::new(), faces());
    let namings = [
        ("xp xn yp yn zp zn", "{}.png"),
        ("PX NX PY NY PZ NZ", "Sky_{}.TGA"),
        ("posx negx posy negy posz negz", "{}_1k.bmp"),
        ("pos-x neg-x pos-y neg-y pos-z neg-z", "{}.tif"),
        ("xpos xneg ypos yneg zpos zneg", "dawn{}.webp"),
        ("+x -x +y -y +z -z", "cube{}.png"),
        ("right left top bottom front back", "{}.png"),
        ("Right Left Up Down Back Front", "swapped {}.png"),
        ("ft bk up dn rt lf", "soft_{}.png"),
    ];
    for (index, (words, pattern)) in namings.iter().enumerate() {
        words
            .split(' ')
            .zip(&faces)
            .for_each(|(word, face)| sandbox.save(&format!("{index}/{}", pattern.replace("{}", word)), face));
        sandbox.write(&format!("{index}/._xp.png"), "");
        sandbox.save(&format!("{index}/preview.png"), &faces[0]);
        assert!(base_levels(&load(&sandbox, &index.to_string())) == faces, "{words}");
    }
    assert!(base_levels(&load(&sandbox, "0/yn.png")) == faces, "one face stands for its set");
}

#[test]
fn every_cross_and_strip_renders_the_same_pixels_as_its_faces() {
    let (sandbox, faces) = (Sandbox::new(), faces());
    FACE_NAMES.iter().zip(&faces).for_each(|(name, face)| sandbox.save(&format!("six/{name}.png"), face));
    let mut folded = faces.clone();
    imageops::rotate180_in_place(&mut folded[5]);
    let vertical = [".2.", "140", ".3.", ".5."];
    let sheets = [
        sheet(&faces, &[".2..", "1405", ".3.."]),
        sheet(&faces, &["..2.", "5140", "..3."]),
        sheet(&faces, &vertical),
        sheet(&folded, &vertical),
        sheet(&faces, &["012345"]),
        sheet(&faces, &["0", "1", "2", "3", "4", "5"]),
    ];
    let expected = sandbox.render("--size 100x100 --frames 100 --cube-map six");
    for (index, sheet) in sheets.iter().enumerate() {
        sandbox.save("sheet.png", sheet);
        assert!(base_levels(&load(&sandbox, "sheet.png")) == faces, "{index}");
        assert_eq!(differing(&sandbox.render("--size 100x100 --frames 100 --cube-map sheet.png"), &expected), 0);
    }
}

#[test]
fn a_cross_that_is_a_few_pixels_off_has_no_dark_line() {
    let sandbox = Sandbox::new();
    let large: Vec<RgbImage> =
        faces().iter().map(|face| imageops::resize(face, 512, 512, imageops::Triangle)).collect();
    sandbox
        .save("cross.png", &imageops::crop_imm(&sheet(&large, &[".2..", "1405", ".3.."]), 0, 0, 2043, 1535).to_image());
    assert!(worst_error(&load(&sandbox, "cross.png")) < 6.0);
}

fn panorama_direction(x: u32, y: u32) -> Vec3 {
    let (around, down) =
        (((x as f32 + 0.5) / 256.0 - 0.5) * std::f32::consts::TAU, (y as f32 + 0.5) / 128.0 * std::f32::consts::PI);
    vec3(around.sin() * down.sin(), down.cos(), -around.cos() * down.sin())
}

#[test]
fn a_panorama_is_right_in_every_direction_with_no_line_at_its_wrap_or_poles() {
    let sandbox = Sandbox::new();
    sandbox.save(
        "around.png",
        &RgbImage::from_fn(256, 128, |x, y| {
            Rgb(colour_of(panorama_direction(x, y)).map(|value| value.round() as u8).into())
        }),
    );
    assert!(worst_error(&load(&sandbox, "around.png")) <= 1.1);
}

#[test]
fn light_is_tone_mapped_whatever_its_unit() {
    let sandbox = Sandbox::new();
    for (name, unit) in [("a.hdr", 1.0), ("b.exr", 1.0), ("c.hdr", 5000.0), ("d.exr", 0.001)] {
        let light = |x: u32, y: u32| unit * 59_f32.powf(panorama_direction(x, y).y) / 3.0;
        Rgb32FImage::from_fn(256, 128, |x, y| Rgb([light(x, y); 3])).save(sandbox.path(name)).unwrap();
        let faces = base_levels(&load(&sandbox, name));
        let [zenith, high, horizon, nadir] =
            [centre(&faces[2]), faces[2][(0, 0)].0, centre(&faces[0]), centre(&faces[3])].map(|colour| colour[0]);
        assert!(
            zenith < 255 && zenith > high + 10 && (70..170).contains(&horizon) && nadir < 30,
            "{name}: {zenith} {high} {horizon} {nadir}"
        );
    }
}

#[test]
fn odd_sizes_mixed_channels_and_exif_rotation_come_out_right() {
    let (sandbox, faces) = (Sandbox::new(), faces());
    let path = |name: &str| sandbox.place(&format!("sky/{name}"));
    DynamicImage::from(faces[0].clone()).into_rgba8().save(path("xp.png")).unwrap();
    DynamicImage::from(faces[1].clone()).into_rgb16().save(path("xn.png")).unwrap();
    imageops::resize(&faces[2], 47, 45, imageops::Triangle).save(path("yp.bmp")).unwrap();
    faces[3].save(path("yn.png")).unwrap();
    faces[4].save_with_format(path("zp.jpg"), image::ImageFormat::Png).unwrap();
    let mut encoder =
        image::codecs::jpeg::JpegEncoder::new_with_quality(fs::File::create(path("zn.jpg")).unwrap(), 100);
    // One tag: orientation 6, a quarter turn clockwise.
    encoder.set_exif_metadata(b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".to_vec()).unwrap();
    imageops::rotate270(&faces[5]).write_with_encoder(encoder).unwrap();
    assert!(worst_error(&load(&sandbox, "sky")) < 5.0);

    image::GrayImage::from_pixel(1, 1, image::Luma([77])).save(path("yn.png")).unwrap();
    assert!(load(&sandbox, "sky").faces[3][0] == RgbImage::from_pixel(SIDE, SIDE, Rgb([77; 3])));
}

#[test]
fn what_is_no_sky_gets_a_message_that_lists_what_was_found() {
    let (sandbox, faces) = (Sandbox::new(), faces());
    for (name, face) in FACE_NAMES.iter().zip(&faces) {
        ["two/day_", "two/night_", "cut/"].iter().for_each(|start| sandbox.save(&format!("{start}{name}.jpg"), face));
    }
    FACE_NAMES[..5].iter().for_each(|name| sandbox.save(&format!("five/{name}.png"), &faces[0]));
    let whole = fs::read(sandbox.path("data/skies/probe/yp.jpg")).unwrap();
    sandbox.write("cut/yp.jpg", &whole[..whole.len() / 2]);
    sandbox.save("odd.png", &RgbImage::new(300, 200));
    sandbox.save("photo.png", &RgbImage::from_fn(400, 300, |x, y| Rgb([(x / 2) as u8, (y / 2) as u8, 90])));
    sandbox.write("text.png", "hello");
    for (sky, expected) in [
        ("five", &["zn is missing", "xn.png, xp.png"][..]),
        ("two", &["more than one set", "day_xp.jpg", "night_xp.jpg"]),
        ("data/obj", &["no cube faces", "cr.obj"]),
        ("cut", &["cut/yp.jpg", "cut short"]),
        ("odd.png", &["300x200", "no known shape"]),
        ("photo.png", &["400x300", "faces do not meet"]),
        ("text.png", &["cannot read text.png"]),
    ] {
        sandbox.render_fails(&format!("--cube-map {sky}"), expected);
    }
    sandbox.render("--size 8x8 --cube-map two/night_xp.jpg");
}

#[test]
fn an_oversized_sky_is_refused_from_its_header() {
    let sandbox = Sandbox::new();
    sandbox.write("huge.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 16384 +X 32768\n");
    sandbox.refuses_in_little_memory("--cube-map huge.hdr", &["32768x16384", "limit is 268 million"]);
    FACE_NAMES.iter().for_each(|name| {
        sandbox.write(&format!("wide/{name}.hdr"), "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 9000 +X 9000\n")
    });
    sandbox.refuses_in_little_memory("--cube-map wide", &["9000 pixels wide", "limit is 8192"]);
}

#[test]
fn the_built_in_sky_is_small_and_has_no_seam() {
    let faces = base_levels(&Sky::load(None).unwrap());
    assert!(faces.iter().all(|face| face.dimensions() == (1024, 1024)) && seams::are_closed(&faces));
    assert!(
        fs::read_dir(project("cubeMap")).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum::<u64>()
            < 3_000_000
    );
}

#[test]
fn of_faces_that_come_as_jpeg_and_as_tiff_the_jpeg_is_used_as_in_the_book() {
    let sandbox = Sandbox::new();
    for name in FACE_NAMES {
        sandbox.link(sandbox.path(&format!("data/skies/probe/{name}.jpg")), &format!("cubeMap/{name}.jpg"));
        sandbox.save(&format!("cubeMap/{name}.tif"), &RgbImage::new(8, 8));
    }
    let expected = sandbox.render("--size 64x64 --cube-map data/skies/probe");
    assert_eq!(differing(&sandbox.render("--size 64x64"), &expected), 0);
    sandbox.diff("identical", "rendered.png --frames 1");
}
