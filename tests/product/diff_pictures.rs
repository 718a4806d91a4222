use envmap::assets::sky::FACE_NAMES;
use image::{Rgb, RgbImage, imageops};

use crate::support::*;

const PROBE: &str = "--cube-map data/skies/probe";

fn frame(sandbox: &Sandbox, options: &str) -> RgbImage {
    sandbox.render(&format!("{PROBE} --size 240x180 {options}"))
}

#[test]
fn a_screenshot_is_matched_to_its_frame_or_angle() {
    let sandbox = Sandbox::new();
    for number in [237, 500, 2000] {
        sandbox.save("shot.png", &frame(&sandbox, &format!("--frames {number}")));
        assert_eq!(sandbox.diff("identical", &format!("shot.png {PROBE}")).json["worst_frame"], number);
    }
    sandbox.diff("different", &format!("shot.png {PROBE} --frames 2001"));
    sandbox.save("shot.png", &frame(&sandbox, "--set spin=false --set rotAmt=0.77531"));
    assert_mentions(&sandbox.expect(0, &format!("diff shot.png {PROBE}")).0, &["angle 0.7753", "clock"]);
}

#[test]
fn a_sky_that_changes_in_a_late_frame_is_drawn_again() {
    let sandbox = Sandbox::new();
    let sky = |last_plain: u32| {
        let declarations = "in vec3 tc; uniform samplerCube sky; uniform int frame;";
        fragment(declarations, &format!("texture(sky, frame > {last_plain} ? -tc : tc).rgb"))
    };
    sandbox.write("turning/fragCShader.glsl", sky(17));
    sandbox.write("steady/fragCShader.glsl", sky(99));
    for shaders in ["turning", "steady"] {
        sandbox
            .expect(0, &format!("render {PROBE} --size 120x90 --frames 1-20 --glsl {shaders} --out {shaders}-frames"));
    }
    sandbox.diff("identical", &format!("steady-frames {PROBE}"));
    sandbox.diff("identical", &format!("turning-frames {PROBE} --glsl turning"));
    let report = sandbox.diff("different", &format!("steady-frames {PROBE} --glsl turning")).json;
    assert_eq!(report["frames"].as_array().unwrap().iter().filter(|it| it["verdict"] == "different").count(), 3);
}

#[test]
fn the_scene_is_found_inside_window_borders() {
    let sandbox = Sandbox::new();
    for (options, scene) in [
        (PROBE, frame(&sandbox, "--frames 90")),
        ("", sandbox.render("--size 300x260 --frames 333")),
        ("--scene lit-cube", sandbox.render("lit-cube")),
    ] {
        let mut shot = RgbImage::from_fn(scene.width() + 90, scene.height() + 75, |x, y| {
            Rgb([40 + (x / 8) as u8, 90, 60 + (y / 5) as u8])
        });
        let title_bar = RgbImage::from_fn(scene.width() + 4, scene.height() + 30, |x, y| {
            if (8..18).contains(&y) && x % 5 == 0 { Rgb([20; 3]) } else { Rgb([225; 3]) }
        });
        imageops::replace(&mut shot, &title_bar, 31, 12);
        imageops::replace(&mut shot, &scene, 33, 40);
        sandbox.save("shot.png", &shot);
        let report = sandbox.diff("identical", &format!("shot.png {options}"));
        assert_mentions(&report.notes, &[&format!("{}x{} part at x=33, y=40", scene.width(), scene.height())]);
    }
}

#[test]
fn what_can_be_told_from_a_picture_is_told() {
    let sandbox = Sandbox::new();
    let right = frame(&sandbox, "--frames 100");
    let recoloured =
        |change: &dyn Fn([u8; 3]) -> [u8; 3]| RgbImage::from_fn(240, 180, |x, y| Rgb(change(right[(x, y)].0)));
    let patched = |x: i64, width: u32, height: u32| {
        let mut picture = right.clone();
        imageops::replace(&mut picture, &RgbImage::from_pixel(width, height, Rgb([255, 0, 255])), x, 0);
        picture
    };
    for (picture, expected) in [
        (imageops::flip_vertical(&right), "flipped upside down"),
        (imageops::flip_horizontal(&right), "flipped left to right"),
        (recoloured(&|[r, g, b]| [b, g, r]), "red and blue channels are swapped"),
        (
            recoloured(&|pixel| pixel.map(|value| ((f32::from(value) / 255.0).powf(1.0 / 2.2) * 255.0).round() as u8)),
            "gamma: each value is the reference's to the power 0.45",
        ),
        (RgbImage::new(240, 180), "all black"),
        (frame(&sandbox, "--frames 100 --glsl sets/glass"), "sky is right but the torus is wrong"),
        (patched(18, 3, 3), "around x=24, y=8"),
        (patched(0, 240, 2), "tiles"),
        (sandbox.render("--size 240x180"), "same sky"),
    ] {
        sandbox.save("shot.png", &picture);
        assert_mentions(&sandbox.diff("different", &format!("shot.png {PROBE}")).causes[0], &[expected]);
    }
}

#[test]
fn a_view_that_is_off_by_less_than_a_pixel_is_not_taken_for_rounding() {
    let sandbox = Sandbox::new();
    for (setting, expected) in [
        ("outer=0.404", "outer radius"),
        ("prec=40", "precision"),
        ("fovy=1.05", "field of view"),
        ("cameraZ=5.02", "camera's distance"),
    ] {
        sandbox.save("shot.png", &frame(&sandbox, &format!("--frames 100 --set {setting}")));
        assert_mentions(&sandbox.diff("different", &format!("shot.png {PROBE}")).causes[0], &[expected]);
    }
}

#[test]
fn cropping_does_not_pass_a_wider_view() {
    let sandbox = Sandbox::new();
    let wide = sandbox.render("--size 400x400 --set fovy=1.056");
    let mut framed = RgbImage::from_pixel(420, 440, Rgb([200; 3]));
    imageops::replace(&mut framed, &wide, 10, 30);
    for (picture, scene) in
        [(wide, "torus"), (framed, "torus"), (sandbox.render("lit-cube --set orbitZoom=0.99"), "lit-cube")]
    {
        sandbox.save("shot.png", &picture);
        sandbox.diff("different", &format!("shot.png --scene {scene} --frames 1"));
    }
}

#[test]
fn another_jpeg_decoder_is_equivalent() {
    let sandbox = Sandbox::new();
    FACE_NAMES
        .iter()
        .for_each(|name| sandbox.save(&format!("decoded/{name}.png"), &open(project(&format!("cubeMap/{name}.jpg")))));
    sandbox.save("shot.png", &sandbox.render("--cube-map decoded --size 400x400 --frames 100"));
    let report = sandbox.diff("equivalent", "shot.png");
    assert!(
        report.causes.is_empty()
            && report.json["differing_pixels"].as_u64() > Some(1000)
            && report.json["worst_frame"] == 100
    );
}

#[test]
fn a_folder_is_compared_frame_by_frame_with_the_sky_beside_it_and_never_with_an_edited_shader() {
    let sandbox = Sandbox::new();
    sandbox.link(sandbox.path("data/skies/probe"), "theirs/cubeMap");
    sandbox.expect(0, &format!("render {PROBE} --size 120x90 --frames 1-5,300 --out theirs/frames"));
    sandbox.expect(0, "init .");
    sandbox.write("glsl/fragShader.glsl", fragment("", "1, 0, 0"));
    assert_mentions(
        sandbox.diff("identical", "theirs/frames").json["sky"].as_str().unwrap(),
        &["theirs/cubeMap", "own files"],
    );
    assert_mentions(&sandbox.diff("different", "theirs/frames --glsl glsl").notes, &["--glsl glsl"]);

    sandbox.rename("theirs/frames/0300.png", "theirs/frames/0200.png");
    assert_eq!(sandbox.diff("different", "theirs/frames").json["worst_frame"], 200);
    sandbox.diff("identical", "theirs/frames --frames 2-4");
}

#[test]
fn frames_that_turn_otherwise_are_different_and_compared_at_their_own_angles() {
    let sandbox = Sandbox::new();
    for (number, angle) in [0.21, 0.2185, 0.2262, 0.2351, 0.243].into_iter().enumerate() {
        sandbox.save(
            &format!("clock/{}.png", number + 1),
            &frame(&sandbox, &format!("--set spin=false --set rotAmt={angle}")),
        );
        sandbox.save(&format!("fast/{}.png", number + 1), &frame(&sandbox, &format!("--frames {}", (number + 1) * 5)));
    }
    assert_mentions(&sandbox.expect(1, &format!("diff clock {PROBE}")).0, &["by the clock", "the images match"]);
    assert_mentions(&sandbox.diff("different", &format!("fast {PROBE}")).causes[0], &["rotates by 0.05"]);
}

#[test]
fn comparing_nothing_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/readme.txt", "");
    sandbox.write("empty.trace", "");
    sandbox.write("cut.trace", "at\x10\0\0\0abc");
    sandbox.fails("diff empty", &["no numbered frames"]);
    sandbox.fails("diff nowhere.png", &["nowhere.png"]);
    sandbox.fails("diff empty/readme.txt", &["give an image"]);
    sandbox.fails("diff empty.trace", &["not an apitrace recording"]);
    sandbox.fails("diff cut.trace", &["not a usable apitrace recording"]);
    sandbox.fails("diff data/golden/probe-640x360 --frames 2", &["no frame 2"]);
    sandbox.fails("diff data/golden/probe-640x360 --size 64x36", &["--size"]);
    sandbox.fails("diff data/lessons/square.png --report data/lessons/square.png", &[".html"]);
}

#[test]
fn the_report_is_one_page_and_names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.save("<img src=x onerror=alert(1)>.png", &RgbImage::new(64, 64));
    sandbox.expect(1, "diff '<img src=x onerror=alert(1)>.png' --scene square --report page.html");
    let page = std::fs::read_to_string(sandbox.path("page.html")).unwrap();
    assert!(page.contains("&lt;img src=x onerror=alert(1)&gt;") && !page.contains("<img src=x"));
    assert_eq!((page.matches("<img ").count(), page.matches("src=\"data:image/png").count()), (3, 3));
    assert!(page.find("all black").unwrap() < page.find("<img ").unwrap());
}

#[test]
fn a_frame_of_an_animated_lesson_is_identical_to_itself_under_any_name() {
    let sandbox = Sandbox::new();
    let options = "--set animate=true --set 'chain=scale(3,3) rotate(80)'";
    let picture = sandbox.render(&format!("transforms --size 120x120 --frames 95 {options}"));
    for name in ["0095.png", "shot.png"] {
        sandbox.save(name, &picture);
        assert_eq!(sandbox.diff("identical", &format!("{name} --scene transforms {options}")).json["worst_frame"], 95);
    }
}

/// The scene in a window with a title bar and rounded corners, on a desktop, scaled, and saved by its name.
fn save_screenshot(sandbox: &Sandbox, scene: &RgbImage, percent: u32, filter: imageops::FilterType, name: &str) {
    let mut shot = RgbImage::from_pixel(scene.width() + 2, scene.height() + 32, Rgb([235; 3]));
    imageops::replace(&mut shot, scene, 1, 31);
    let (width, height) = shot.dimensions();
    for (x, y, pixel) in shot.enumerate_pixels_mut() {
        let outside = |at: u32, length: u32| 9_u32.saturating_sub(at.min(length - 1 - at));
        if outside(x, width).pow(2) + outside(y, height).pow(2) > 81 {
            *pixel = Rgb([150, 40, 90]);
        }
    }
    sandbox.save(name, &imageops::resize(&shot, width * percent / 100, height * percent / 100, filter));
}

#[test]
fn scaling_corners_and_jpeg_are_allowed_for_and_said() {
    let sandbox = Sandbox::new();
    // With another decoder's sky, so that no treatment can match exactly.
    for name in FACE_NAMES {
        sandbox.save(&format!("decoded/{name}.png"), &open(project(&format!("cubeMap/{name}.jpg"))));
    }
    let scene = sandbox.render("--cube-map decoded --size 400x360 --frames 100");
    for (percent, filter, name, said) in [
        (100, imageops::Nearest, "a.png", "rounded corners"),
        (50, imageops::Lanczos3, "b.png", "scaling to about"),
        (137, imageops::Triangle, "c.png", "scaling to about 13"),
        (200, imageops::Nearest, "d.png", "scaling to about 200%"),
        (100, imageops::Nearest, "e.jpg", "JPEG at a quality of about 75"),
        (175, imageops::CatmullRom, "f.jpg", "too fine"),
    ] {
        save_screenshot(&sandbox, &scene, percent, filter, name);
        assert_mentions(&sandbox.diff("equivalent", name).notes, &[said]);
    }
}

#[test]
fn a_subtle_fault_shows_through_scaling_and_jpeg_and_no_other_setting_is_blamed() {
    let sandbox = Sandbox::new();
    for (name, value, percent, file) in [
        ("outer", "0.385", 125, "a.jpg"),
        ("cameraZ", "5.1", 150, "b.png"),
        ("fovy", "1.07", 100, "c.jpg"),
        ("inner", "0.83", 75, "d.jpg"),
        ("prec", "24", 125, "e.png"),
    ] {
        let scene = sandbox.render(&format!("--size 400x400 --frames 100 --set {name}={value}"));
        save_screenshot(&sandbox, &scene, percent, imageops::Triangle, file);
        let cause = &sandbox.diff("different", file).causes[0];
        assert!(cause.contains(name) || !cause.contains("fits better with"), "{name}: {cause}");
    }
}

#[test]
fn cropping_hides_neither_a_small_viewport_nor_paint() {
    let sandbox = Sandbox::new();
    let mut client = RgbImage::new(300, 300);
    imageops::replace(&mut client, &sandbox.render("--size 200x200 --frames 100"), 0, 100);
    save_screenshot(&sandbox, &client, 100, imageops::Nearest, "corner.png");
    assert_eq!(sandbox.diff("different", "corner.png --frames 100").ids(), ["viewport"]);

    for patches in
        [&[(0, 0, 60, 300), (240, 0, 60, 300)][..], &[(0, 0, 300, 60)], &[(0, 240, 60, 60), (240, 240, 60, 60)]]
    {
        let mut painted = sandbox.render("--size 300x300 --frames 100");
        for &(x, y, width, height) in patches {
            imageops::replace(&mut painted, &RgbImage::from_pixel(width, height, Rgb([200, 30, 30])), x, y);
        }
        sandbox.save("painted.png", &painted);
        sandbox.diff("different", "painted.png --frames 100");
    }
}

#[test]
fn a_projects_folder_gets_a_pointer_to_run() {
    let sandbox = Sandbox::new();
    sandbox.write("project/main.cpp", "");
    sandbox.save("project/brick1.jpg", &RgbImage::new(8, 8));
    sandbox.fails("diff project", &["project's folder", "--run"]);
    sandbox.save("project/frame7.png", &sandbox.render("--size 64x64 --frames 7"));
    sandbox.diff("identical", "project");
}

#[test]
fn faint_noise_everywhere_is_different_and_may_be_compression() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(3));
    let mut noisy = frame(&sandbox, "--frames 100");
    noisy.iter_mut().for_each(|value| *value = value.saturating_add_signed(random.i8(-9..=9)));
    sandbox.save("shot.png", &noisy);
    let report = sandbox.diff("different", &format!("shot.png {PROBE} --frames 100"));
    assert_mentions(&(report.causes.concat() + &report.notes), &["may be compression", "envmap header"]);
}

#[test]
fn a_picture_too_large_for_memory_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.save("huge.png", &RgbImage::new(5000, 5000));
    let output =
        sandbox.tool("sh").args(["-c", "ulimit -d 2000000; exec \"$0\" diff huge.png", ENVMAP]).output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["not that much memory"]);
    assert_eq!(output.status.code(), Some(2));
}
