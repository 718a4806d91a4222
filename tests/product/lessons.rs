use image::{RgbImage, imageops};

use crate::desktop::Desktop;
use crate::support::*;

const WHITE: [u8; 3] = [255; 3];
const STRETCHED: &str = "lit-cube --set translate=0,0,0 --set angle=45 --set scale=1,2,1 --set orbitZoom=0.7";

/// Left, right, bottom and top of the pixels of a colour, from -1 to 1.
fn extent(picture: &RgbImage, colour: [u8; 3]) -> [f32; 4] {
    let points = picture.enumerate_pixels().filter(|(.., pixel)| pixel.0 == colour);
    let points = points.map(|(x, y, _)| {
        ((x as f32 + 0.5) / picture.width() as f32 * 2.0 - 1.0, 1.0 - (y as f32 + 0.5) / picture.height() as f32 * 2.0)
    });
    points.fold([9.0, -9.0, 9.0, -9.0], |[left, right, bottom, top], (x, y)| {
        [x.min(left), x.max(right), y.min(bottom), y.max(top)]
    })
}

#[track_caller]
fn assert_extent(picture: &RgbImage, colour: [u8; 3], expected: [f32; 4]) {
    assert_close(extent(picture, colour), expected);
}

#[track_caller]
fn assert_close(found: [f32; 4], expected: [f32; 4]) {
    assert!(
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.012),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn the_lit_cube_matches_the_lesson_but_for_a_few_edge_pixels() {
    let sandbox = Sandbox::new();
    let (ours, theirs) = (sandbox.render("lit-cube"), open(sandbox.path("data/lessons/lit-cube.png")));
    assert!(differing(&ours, &theirs) <= 30);
    let reds = [0, 51, 204, 255].map(|red| count(&ours, [red, 0, 0]));
    assert!(reds.iter().all(|&pixels| pixels > 4000) && reds.iter().sum::<usize>() == 400 * 400, "{reds:?}");
    sandbox.diff("equivalent", "data/lessons/lit-cube.png --scene lit-cube");
}

#[test]
fn only_the_inverse_transpose_lights_the_stretched_cube_rightly() {
    let sandbox = Sandbox::new();
    // The face that was +x has the normal (2, 1, 0) once stretched. The model matrix gives (1, 2, 0).
    let red = |normal_y: f32| (255.0 * (0.2 + 0.6 * normal_y)).round() as u8;
    let faces = |picture: &RgbImage| (1..=255).filter(|&red| count(picture, [red, 0, 0]) > 100).collect::<Vec<u8>>();
    let columns = sandbox.render(&format!("{STRETCHED} --size 900x300 --set normals=side-by-side"));
    for (column, (method, normal_y)) in
        [("untransformed", 0.0), ("model-matrix", 2.0 / 5_f32.sqrt()), ("inverse-transpose", 1.0 / 5_f32.sqrt())]
            .into_iter()
            .enumerate()
    {
        let picture = sandbox.render(&format!("{STRETCHED} --size 300x300 --set normals={method}"));
        assert_eq!(picture[(190, 105)].0, [red(normal_y), 0, 0], "{method}");
        let column = imageops::crop_imm(&columns, column as u32 * 300, 0, 300, 300).to_image();
        assert_eq!(faces(&column), faces(&picture), "{method}");
    }
    assert!(count(&sandbox.render(&format!("{STRETCHED} --set showNormals=true")), [255, 255, 0]) > 60);
}

#[test]
fn zeros_are_explained_and_mirrors_keep_their_light() {
    let sandbox = Sandbox::new();
    for (setting, explanation, red) in [
        ("scale=1,0,1", "no inverse", 204),
        ("axis=0,0,0", "not rotated", 255),
        ("lightDirection=0,0,0", "only the ambient", 51),
    ] {
        assert_mentions(&sandbox.expect(0, &format!("render lit-cube --set {setting} --out a.png")).1, &[explanation]);
        assert!(count(&open(sandbox.path("a.png")), [red, 0, 0]) > 4000, "{setting}");
    }
    assert!(differing(&sandbox.render("lit-cube --set scale=-1,1,1"), &sandbox.render("lit-cube")) < 20);
    assert_eq!(count(&sandbox.render("lit-cube --set scale=0,0,0 --set showNormals=true"), [0; 3]), 400 * 400);
}

#[test]
fn the_square_matches_both_pictures_exactly() {
    let sandbox = Sandbox::new();
    sandbox.diff("identical", "data/lessons/square.png --scene square");
    sandbox.diff(
        "identical",
        "data/lessons/square-x0.3-y-0.25.png --scene square --set translateX=0.3 --set translateY=-0.25",
    );
    sandbox.diff("different", "data/lessons/square.png --scene square --set translateX=0.01");
}

#[test]
fn both_approaches_agree_on_translation_and_the_library_does_more() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(6));
    for _ in 0..5 {
        let moved = format!(
            "square --set translateX={} --set translateY={}",
            random.i32(-100..=100) as f32 / 100.0,
            random.i32(-100..=100) as f32 / 100.0
        );
        let mut green = sandbox.render(&format!("{moved} --set approach=library"));
        green.pixels_mut().for_each(|pixel| pixel.0.swap(0, 1));
        assert_eq!(differing(&green, &sandbox.render(&moved)), 0);
    }
    let turned =
        sandbox.render("square --set approach=library --set translateX=0.2 --set rotation=90 --set scaleX=0.5");
    assert_extent(&turned, [0, 255, 0], [-0.3, 0.7, -0.25, 0.25]);
}

#[test]
fn the_lectures_triangles_are_where_its_matrices_put_them() {
    let picture = Sandbox::new().render("transforms");
    let height = 0.2 * 3_f32.sqrt();
    assert_extent(&picture, WHITE, [-height, height, -0.2, 0.2 + height]);
    assert_eq!(count(&picture, WHITE) + count(&picture, [0; 3]), 400 * 400);
}

/// As `extent`, of the white triangle in a chain's own units. `start` is the same picture before the first step.
fn extent_in_chain(picture: &RgbImage, start: &RgbImage) -> [f32; 4] {
    let middles_of_lines = |picture: &RgbImage| {
        let ([left, right, bottom, top], width) = (extent(picture, WHITE), 5.0);
        let (across, up) = (width / picture.width() as f32, width / picture.height() as f32);
        [left + across, right - across, bottom + up, top - up]
    };
    let ([left, right, bottom, top], found) = (middles_of_lines(start), middles_of_lines(picture));
    let x = |at: f32| -0.1 + 0.2 * (at - left) / (right - left);
    let y = |at: f32| 0.1 * 3_f32.sqrt() * (at - bottom) / (top - bottom);
    [x(found[0]), x(found[1]), y(found[2]), y(found[3])]
}

#[test]
fn a_chain_plays_step_by_step_and_its_order_matters() {
    let sandbox = Sandbox::new();
    let render = |options: &str| {
        sandbox
            .render(&format!("transforms --size 1600x800 --set 'chain=scale(2,2) rotate(90) translate(0.4)' {options}"))
    };
    let (height, start, done) = (0.2 * 3_f32.sqrt(), render("--set progress=0"), render(""));
    assert_close(extent_in_chain(&render("--set animate=true --frames 60"), &start), [-0.2, 0.2, 0.0, height]);
    assert_close(extent_in_chain(&render("--set progress=0.666667"), &start), [-height, 0.0, -0.2, 0.2]);
    assert_close(extent_in_chain(&done, &start), [0.4 - height, 0.4, -0.2, 0.2]);
    assert!(differing(&done, &render("--set ghosts=false")) > 3000);
    let reversed = |options: &str| {
        imageops::crop_imm(&render(&format!("--set reverse=true {options}")), 800, 0, 800, 800).to_image()
    };
    assert_close(extent_in_chain(&reversed(""), &reversed("--set progress=0")), [-height, 0.0, 0.6, 1.0]);
}

#[test]
fn the_keys_step_through_a_chain_whose_labels_show_with_the_panel_closed() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let chain = "transforms --set 'chain=scale(2,2) rotate(90) translate(0.4)' --set reverse=true";
    let stage = |stage: u8| sandbox.render(&format!("{chain} --labels --set progress={}", f32::from(stage) / 3.0));
    let window = desktop.open(&sandbox, &format!("{chain} --set animate=true --pause-at 90"));
    // Page Up and Page Down are Prior and Next to X11. After the last stage comes the first.
    for (keys, expected) in [("Prior", 1), ("Left", 0), ("Next Right", 2), ("Down", 3), ("Next", 0), ("Up", 3)] {
        window.press(keys);
        window.shows_exactly(&stage(expected));
    }
    window.press("s");
    window.says(&["Saved envmap-transforms.png"]);
    assert_eq!(differing(&open(sandbox.path("envmap-transforms.png")), &stage(3)), 0);
    window.close();
}

#[test]
fn no_preset_is_cropped_or_runs_under_its_matrices_or_captions() {
    let sandbox = Sandbox::new();
    let is_object = |pixel: &image::Rgb<u8>| pixel.0.contains(&255) || (pixel[0] > 0 && pixel.0[1..] == [0, 0]);
    for info in envmap::scenes::SCENES {
        let mut instance = envmap::scenes::Instance::new(info);
        for (index, name) in instance.scene.preset_names().into_iter().enumerate() {
            instance.apply_preset(index);
            let settings: String =
                instance.changed().iter().map(|(name, value)| format!(" --set '{name}={value}'")).collect();
            for (width, height) in [(400, 400), (960, 540)] {
                let options = format!("{} --size {width}x{height}{settings}", info.name);
                let picture = sandbox.render(&options);
                let rows = || picture.enumerate_pixels().filter(|(.., pixel)| is_object(pixel));
                let has_captions = ["chain", "side-by-side"].iter().any(|word| settings.contains(word));
                let (top, bottom) = (if has_captions { height * 6 / 100 } else { 0 }, height * 76 / 100);
                assert!(rows().count() > 100, "{name}");
                assert!(rows().all(|(x, y, _)| x > 0 && x < width - 1 && y > top && y < bottom), "{name}: {options}");
            }
        }
    }
}

#[test]
fn an_unfolded_rotation_ends_where_the_direct_one_does() {
    let sandbox = Sandbox::new();
    for axis in ["1,2,3,0.1,0.2,0", "1,0,0"] {
        let chain = format!("transforms --set 'chain=scale(3,3,3) rotateAxis(70,{axis})'");
        let direct = extent(&sandbox.render(&format!("{chain} --set unfold=false")), WHITE);
        assert_extent(&sandbox.render(&chain), WHITE, direct);
    }
}

#[test]
fn a_lessons_shaders_are_found_in_its_subfolder_or_in_the_folder_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/square/fragShader.glsl", fragment("", "0, 0, 1"));
    assert_eq!(centre(&sandbox.render("square --glsl mine")), [0, 0, 255]);
    assert_eq!(centre(&sandbox.render("square --glsl mine/square")), [0, 0, 255]);
}
