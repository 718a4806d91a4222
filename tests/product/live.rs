use std::fs;

use envmap::assets::sky::FACE_NAMES;
use image::{Rgb, RgbImage};

use crate::desktop::Desktop;
use crate::support::*;
use crate::window::sandbox;

const VIEW: &str = "--glsl mine --size 400x400 --cube-map data/skies/probe";
const SHADER: &str = "mine/fragShader.glsl";

fn red(amount: u8) -> String {
    fragment("", &format!("{amount:3} / 255.0, 0, 0"))
}

fn has_error_text(picture: &RgbImage) -> bool {
    count(picture, [255, 120, 110]) > 20
}

#[test]
fn every_way_of_saving_shows_while_paused() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    sandbox.write(SHADER, red(1));
    let window = desktop.open(&sandbox, &format!("{VIEW} --no-panel --pause-at 7 --set cameraZ=4"));
    let saves: [&dyn Fn(String); 7] = [
        &|text| sandbox.write(SHADER, text),
        &|text| {
            sandbox.write("mine/temporary", text);
            sandbox.rename("mine/temporary", SHADER);
        },
        // vim moves the file away first.
        &|text| {
            sandbox.rename(SHADER, "mine/fragShader.glsl~");
            sandbox.write(SHADER, text);
        },
        // The same length and the same time as before.
        &|text| {
            let modified = sandbox.path(SHADER).metadata().unwrap().modified().unwrap();
            sandbox.write(SHADER, red(99));
            sandbox.write(SHADER, text);
            fs::File::open(sandbox.path(SHADER)).unwrap().set_modified(modified).unwrap();
        },
        &|text| {
            sandbox.write("new/fragShader.glsl", text);
            sandbox.rename("mine", "old");
            sandbox.rename("new", "mine");
        },
        &|text| {
            sandbox.write("elsewhere.glsl", text);
            sandbox.link("../elsewhere.glsl", "mine/link");
            sandbox.rename("mine/link", SHADER);
        },
        &|text| sandbox.write("elsewhere.glsl", text),
    ];
    for (save, amount) in saves.iter().zip(10..) {
        save(red(amount));
        window.shows_in_centre([amount, 0, 0]);
    }
    sandbox.write(SHADER, fragment("#include \"late.glsl\"", "0, green, 0"));
    window.says(&["late.glsl is missing"]);
    for (green, expected) in [("1.0", 255), ("0.2", 51)] {
        sandbox.write("mine/late.glsl", format!("const float green = {green};"));
        window.shows_in_centre([0, expected, 0]);
    }
    window.shows_exactly(&sandbox.render(&format!("{VIEW} --frames 7 --set cameraZ=4")));
    window.close();
}

#[test]
fn a_broken_shader_shows_its_error_and_the_last_good_one_keeps_drawing() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    sandbox.write(SHADER, fragment("", "oops"));
    let window = desktop.open(&sandbox, &format!("{VIEW} --pause-at 1"));
    window.shows("the error", has_error_text);
    window.says(&["mine/fragShader.glsl:5:22: error", "fragColor = vec4(oops, 1.0);"]);

    sandbox.write(SHADER, red(200));
    window.shows("the fix, and no error", |picture| centre(picture) == [200, 0, 0] && !has_error_text(picture));
    sandbox.write(SHADER, fragment("", "again"));
    assert_eq!(centre(&window.shows("the new error", has_error_text)), [200, 0, 0]);
    window.is_titled("envmap: torus, paused at frame 1, shader error");
    window.close();
}

#[test]
fn skies_and_models_reload_and_can_be_dropped_and_a_bad_one_changes_nothing() {
    let (desktop, sandbox) = (Desktop::new(), sandbox());
    FACE_NAMES
        .iter()
        .for_each(|name| sandbox.save(&format!("sky/{name}.png"), &RgbImage::from_pixel(8, 8, Rgb([0, 0, 200]))));
    let window = desktop.open(&sandbox, "--cube-map sky --size 200x200 --no-panel --pause-at 30");
    let expect =
        |options: &str| window.shows_exactly(&sandbox.render(&format!("--size 200x200 --frames 30 {options}")));
    sandbox.save("sky/zn.png", &RgbImage::from_pixel(8, 8, Rgb([0, 200, 0])));
    expect("--cube-map sky");

    let before = sandbox.render("--size 200x200 --frames 30 --cube-map sky");
    sandbox.write("sky/zp.png", "not a picture");
    window.says(&["sky/zp.png"]);
    window.shows_exactly(&before);

    window.drop_file(&sandbox.path("data/skies/probe"));
    expect("--cube-map data/skies/probe");
    sandbox.write("shape.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    window.drop_file(&sandbox.path("shape.obj"));
    expect("--cube-map data/skies/probe --model shape.obj");

    sandbox.write("bad.obj", "v 0 0 0\nf 1 2 3\n");
    window.drop_file(&sandbox.path("bad.obj"));
    window.says(&["bad.obj: line 2"]);
    expect("--cube-map data/skies/probe --model shape.obj");
    sandbox.write("shape.obj", crate::models::CUBE);
    expect("--cube-map data/skies/probe --model shape.obj");
    window.close();
}
