//! `inspect` and `probe --run`, on `tests/programs/cpp/scene/plain`. Each picture is held to the program's own.

use serde_json::{Value, json};

use crate::census;
use crate::desktop::{Window, wait_for};
use crate::scene::Scene;
use crate::support::*;

impl Scene {
    fn json(&self, arguments: &str) -> Value {
        self.sandbox.expect(0, &format!("{arguments} --run scene/plain/program --json")).0.parse().unwrap()
    }

    fn open(&self, options: &str) -> Window<'_> {
        let window = self.desktop.open(&self.sandbox, &format!("inspect --run scene/plain/program {options}"));
        window.says(&["frames 1 to 12"]);
        window
    }
}

fn named<'a>(facts: &'a Value, name: &str) -> &'a Value {
    facts.as_array().unwrap().iter().find(|fact| fact["name"] == name).expect(name)
}

fn fates(answer: &Value) -> Vec<(u64, &str)> {
    let history = answer["history"].as_array().unwrap().iter();
    history.map(|it| (it["draw"].as_u64().unwrap(), it["fate"].as_str().unwrap())).collect()
}

fn wait_for_count(window: &Window, text: &str, count: usize) {
    wait_for(text, || (window.terminal().matches(text).count() == count).then_some(()));
}

#[test]
fn each_draw_is_told_in_the_books_words_with_the_lines_that_set_its_values() {
    let scene = Scene::new(&[
        ("main.cpp", "perspective(0.9f, 1.25f, 0.5f, 50.0f)", "perspective(1.0472f, 1.5f, 0.1f, 1000.0f)"),
        ("main.cpp", "GL_TRIANGLES, 36,", "GL_TRIANGLES, 30,"),
        ("main.cpp", "translation(1.5f, 0.7f, 2.0f)", "translation(1.5f, 0.7f, 20.0f)"),
        ("main.cpp", "\"phase\"", "\"phaze\""),
    ]);
    let all = scene.json("inspect --frames 3");
    let draws = all["draws"].as_array().unwrap();
    assert_eq!((&all["frame"], draws.len()), (&json!(3), 8));
    assert_mentions(draws[0]["target"].as_str().unwrap(), &["depth only, 256x256"]);
    assert_eq!(draws[4]["callers"][0], scene.place_of("torusPose, MARBLE"));
    assert_eq!(draws[5]["location"], scene.place_of("glDrawElementsInstanced"));
    assert_eq!(draws[5]["summary"], "30 of 36 indices, as GL_TRIANGLES, 4 instances");
    assert_eq!([&draws[4]["unseen"], &draws[7]["unseen"]], [&Value::Null, &json!("behind the camera")]);
    let projection = named(&draws[4]["uniforms"], "projection");
    assert_eq!(projection["text"], "60 degrees, aspect 1.5, from 0.1 to 1000");
    assert_eq!(projection["location"], scene.place_of("litProgram, \"projection\""));
    assert_eq!(named(&draws[4]["uniforms"], "normalMatrix")["text"], "the inverse transpose of modelView");
    let state: Vec<&Value> = draws[7]["state"].as_array().unwrap().iter().map(|fact| &fact["name"]).collect();
    assert_eq!(state, ["GL_DEPTH_TEST", "GL_CULL_FACE", "GL_BLEND", "glBlendFunc"]);
    assert_eq!(named(&draws[7]["state"], "glBlendFunc")["location"], scene.place_of("glBlendFunc"));
    assert_mentions(&draws[6]["findings"].to_string(), &["phaze"]);
    assert_eq!(draws[4]["findings"], json!([]));
    scene.sandbox.fails("inspect --run scene/plain/program --frames 13 --json", &["frames 1 to 12 only"]);
    scene.sandbox.fails("inspect scene/plain/program --json", &["--run"]);
}

#[test]
fn a_pixel_has_each_draw_that_reached_it_and_the_probe_gives_the_programs_own_colour() {
    let scene = Scene::new(&[]);
    let own = scene.own_picture(2);
    let probe = |arguments: &str| scene.json(&format!("probe {arguments} --frames 2"));
    // The floor in shadow, the third post, and the tessellated flag.
    for ((x, y), draw) in [((88, 81), 2), ((80, 112), 5), ((100, 22), 6)] {
        let answer = probe(&format!("{x},{y}"));
        let colour = [0, 1, 2].map(|channel| (answer["colour"][channel].as_f64().unwrap() * 255.0).round() as u8);
        assert_eq!((&answer["draw"], &answer["picture_colour"]), (&json!(draw), &json!(own[(x, y)].0)), "{x},{y}");
        assert!(colour.iter().zip(own[(x, y)].0).all(|(ours, own)| ours.abs_diff(own) <= 1), "{x},{y}: {colour:?}");
        let shadow = &answer["lookups"][1];
        match draw {
            2 => assert!(shadow["depth_asked"].as_f64().unwrap() > shadow["depth_stored"].as_f64().unwrap() + 0.005),
            5 => assert_eq!(answer["vertex"]["inputs"]["offset"], json!([-0.8, 0.2, 0.4])),
            _ => assert_eq!(answer["vertex"], Value::Null),
        }
    }
    assert_eq!(fates(&probe("80,112")), [(2, "covered later"), (5, "shown")]);
    assert_eq!(fates(&probe("140,105")), [(2, "shown"), (7, "blended")]);
    let nothing = probe("2,2 --out figure.png");
    assert_eq!((&nothing["draw"], &nothing["picture_colour"]), (&Value::Null, &json!(own[(2, 2)].0)));
    assert_eq!(open(scene.sandbox.path("figure.png"))[(100, 100)], own[(100, 100)]);

    scene.edit("lit.frag", "vec3 toLight", "if (opacity < 1.0) discard;\nvec3 toLight");
    scene.edit("flag.tese", "ccw", "cw");
    scene.edit("post.vert", "gl_Position = ", "gl_Position = vec4(0, 0, 0.9, 0) + ");
    assert_eq!(fates(&probe("100,22")), [(6, "culled")]);
    assert_eq!(fates(&probe("80,112")), [(2, "shown"), (5, "hidden by depth")]);
    let discarded = probe("140,105 --draw 7");
    assert_eq!(fates(&discarded), [(2, "shown"), (7, "discarded")]);
    assert_mentions(discarded["warning"].as_str().unwrap(), &["lit.frag:19 discards"]);
    assert_eq!((&discarded["step_count"], &discarded["lookups"]), (&json!(1), &json!([])));
}

#[test]
fn it_steps_both_ways_and_each_save_gives_what_the_program_would_draw() {
    let idle = "glUniform1f(glGetUniformLocation(litProgram, \"dusk\"), 0.25f); bindShape(buffers);\n    glDrawElements(GL_TRIANGLES, shape.indices.size(), GL_UNSIGNED_INT, nullptr);\n}\n\nvoid drawPosts";
    let scene = Scene::new(&[("main.cpp", &idle[idle.find("bindShape").unwrap()..], idle)]);
    let window = scene.open("--no-panel --pause-at 9");
    window.shows_exactly(&scene.own_picture(9));
    for (keys, frame) in [("Left", 8), ("shift+Left", 1), ("Right", 2), ("shift+Right", 12), ("Left Left", 10)] {
        window.xdotool("windowfocus --sync WINDOW");
        window.press(keys);
        window.shows_exactly(&scene.own_picture(frame));
    }
    for (file, before, after) in [
        ("lit.frag", "0.3 + 0.7", "0.1 + 0.9"),
        ("depth.vert", "vec4(position, 1.0)", "vec4(position * 0.5, 1.0)"),
        ("flag.tese", "sin(", "cos("),
        (
            "paint.frag",
            "out vec4",
            "uniform int n = 3; float f() { float s = 0.0; for (int i = 0; i < n; i++) s += 0.1; return s; }\nout vec4",
        ),
        ("paint.frag", "vec4(paint", "vec4(f() + paint"),
    ] {
        scene.edit(file, before, after);
        window.shows_exactly(&scene.own_picture(10));
    }
    let good = scene.own_picture(10);
    scene.edit("paint.frag", "i < n; i++", "i < n; i += n - 3");
    window.says(&["did not end within the budget", "paint.frag:"]);
    scene.edit("lit.frag", "0.1 + 0.9", "0.1 + dusk");
    window.says(&["lit.frag:22:", "`dusk' undeclared"]);
    window.is_titled("envmap: program, paused at frame 10, shader error");
    window.shows_exactly(&good);
    scene.edit("paint.frag", "i += n - 3", "i++");
    assert_eq!(window.terminal().matches("recording scene").count(), 1);

    // The recording has no value for a uniform that was idle.
    scene.edit("lit.frag", "uniform int pattern;", "uniform int pattern; uniform float dusk;");
    wait_for_count(&window, "frames 1 to 12", 2);
    window.shows_exactly(&scene.own_picture(10));
    scene.edit("main.cpp", "+= 0.05f", "+= 0.2f");
    scene.build();
    wait_for_count(&window, "frames 1 to 12", 3);
    window.shows_exactly(&scene.own_picture(10));
    window.is_titled("envmap: program, paused at frame 10");
    window.xdotool("windowfocus --sync WINDOW");
    window.press("space");
    window.shows_exactly(&scene.own_picture(1));
    window.close();
}

/// Windows has no pbuffer, and replays in a hidden window.
#[test]
fn trails_are_right_after_a_step_back_and_a_save_and_in_a_hidden_window_too() {
    let mut scene = Scene::new(&[
        (
            "main.cpp",
            "glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH",
            "glClear((angle < 0.07f ? GL_COLOR_BUFFER_BIT : 0) | GL_DEPTH",
        ),
        ("main.cpp", "translation(-1.4f, 1.3f", "translation(-1.4f + 5.0f * angle, 1.3f"),
    ]);
    for variable in ["UNUSED", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
        scene.sandbox.variables.push((variable, "/nonexistent".into()));
        let window = scene.open("--no-panel --pause-at 9");
        window.shows_exactly(&scene.own_picture(9));
        window.xdotool("windowfocus --sync WINDOW");
        window.press("Left");
        window.shows_exactly(&scene.own_picture(8));
        scene.edit("lit.frag", "vec4(surface", "vec4(surface.gbr");
        window.shows_exactly(&scene.own_picture(8));
        window.click_scene((140, 105));
        window.says(&["pixel 140,105 of frame 8", "blended"]);
        window.close();
    }
}

/// Program 8.1 attaches its shadow map in every frame. This one takes 16 MB.
#[test]
fn memory_does_not_grow_with_the_frames_that_are_played() {
    let attach = "glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, shadowMap, 0); glViewport(0, 0, 256";
    let scene = Scene::new(&[
        ("main.cpp", "COMPONENT24, 256, 256", "COMPONENT24, 2048, 2048"),
        ("main.cpp", "glViewport(0, 0, 256", attach),
    ]);
    let window = scene.open("--no-panel --pause-at 3");
    let megabytes_at = |frame: u32| {
        window.xdotool("windowfocus --sync WINDOW");
        window.press("Right");
        window.is_titled(&format!("envmap: program, paused at frame {frame}"));
        census::kilobytes(window.process_id(), "RssAnon") / 1000
    };
    let megabytes: Vec<u64> = (4..=12).map(megabytes_at).collect();
    assert!(megabytes[8] < megabytes[0] + 48, "{megabytes:?}");
    window.shows_exactly(&scene.own_picture(12));
}

#[test]
fn the_panel_shows_a_draws_target_a_pixels_history_and_a_new_uniforms_control() {
    let scene = Scene::new(&[("main.cpp", "\"phase\"", "\"phaze\"")]);
    let window = scene.open("--pause-at 2");
    let (outline, background) = ([255, 140, 240], scene.own_picture(2)[(0, 0)].0);
    // The shadow map is shown a little smaller, which blends the outline's colour.
    let is_outline = |pixel: &image::Rgb<u8>| pixel[0] > 220 && pixel[1] < 170 && pixel[2] > 200;
    window.click("6: main.cpp");
    window.widget("Where, and how to fix it");
    window.point_at((5, 5));
    window.xdotool("click 3");
    window.click("1: main.cpp");
    window.shows("the shadow map", |it| {
        count(it, [255; 3]) > 20_000 && it.pixels().any(is_outline) && count(it, background) == 0
    });
    window.widget("Draw 1, into framebuffer");
    window.point_at((5, 5));
    window.xdotool("click 3");
    window.shows("the window's picture", |it| count(it, outline) == 0 && count(it, background) > 5000);
    window.click_scene((140, 105));
    window.widget("Draw 7, into the window");
    window.click("2: shown");
    window.widget("Draw 2, into the window");
    window.widget("shadowMap, line 21");

    scene.edit("paint.frag", "out vec4", "uniform float glow = 0.0;\nout vec4");
    scene.edit("paint.frag", "vec4(paint", "vec4(glow > 0.5 ? vec3(1, 0, 1) : paint");
    window.says(&["shaders reloaded"]);
    window.type_into("glow value", "1");
    window.shows("the control's value", |it| count(it, [255, 0, 255]) > 500);
    window.close();
}
