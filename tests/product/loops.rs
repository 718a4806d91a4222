//! No loop can freeze the window, and one that ends in time changes no pixel.

use std::fs;

use crate::desktop::Desktop;
use crate::gl_4_1::like_a_mac;
use crate::support::*;

/// It does not cap loops as llvmpipe does, so an endless one would never end.
fn on_softpipe(sandbox: Sandbox) -> Sandbox {
    let sandbox = sandbox.with("GALLIUM_DRIVER", "softpipe").with("LIBGL_ALWAYS_SOFTWARE", "1");
    sandbox.with("MESA_GL_VERSION_OVERRIDE", "4.3").with("MESA_GLSL_VERSION_OVERRIDE", "430")
}

const DRIVERS: [fn(Sandbox) -> Sandbox; 3] = [std::convert::identity, on_softpipe, like_a_mac];

#[test]
fn the_loop_that_never_ends_is_named_on_each_driver_wherever_it_is() {
    let vertex = fs::read_to_string(project("glsl/vertShader.glsl")).unwrap();
    let in_main = |statements: &str| {
        format!(
            "#version 430\nuniform int n = 300; out vec4 c;\nvoid main() {{ float s = 0.0;\n{statements}\nc = vec4(s); }}"
        )
    };
    for sandbox in DRIVERS.map(|driver| driver(Sandbox::new())) {
        for (file, text, line) in [
            (
                "fragShader",
                in_main("for (int a = 0; a < n; a++)\nfor (;;)\nfor (int i = 0; i < n; i++) s += sin(s);\ndiscard;"),
                5,
            ),
            ("fragShader", in_main("if (ivec2(gl_FragCoord.xy) == ivec2(33, 31))\ndo s += 1.0; while (s > 0.0);"), 5),
            (
                "fragShader",
                in_main("while (gl_FragCoord.y < 31.0) s++;")
                    .replace("uniform", "layout (origin_upper_left) in vec4 gl_FragCoord; uniform"),
                4,
            ),
            ("fragCShader", in_main("for (uint i = 9u; i >= 0u; i--)\nfor (int j = 0; j < 8; j++) s += sin(s);"), 4),
            (
                "vertShader",
                vertex.replace("position, 1.0);", "position, 1.0); while (point.y > 0.3) point.x += 1e-9;"),
                19,
            ),
        ] {
            let path = format!("mine/{file}.glsl");
            sandbox.write(&path, text);
            sandbox.render_fails(
                "--glsl mine --size 64x64 --cube-map data/skies/probe",
                &[&format!("{path}:{line}:"), "did not end"],
            );
            fs::remove_file(sandbox.path(&path)).unwrap();
        }
    }
}

#[test]
fn a_shader_within_its_budget_keeps_exactly_its_pixels() {
    // Its loop's length varies from pixel to pixel, and the lookup in it needs the neighbours' derivatives.
    let text = "#version 430\nin vec3 vNormal, vVertPos; uniform samplerCube sky; out vec4 c;
        void main() { vec3 way = vNormal; c = vec4(0);
            for (int i = 0; i < 4; i++) c.a += fract(sin(float(i) * 12.9898) * 43758.5453);
            for (float t = 0.0; t < 100.0 + 80.0 * vVertPos.x; t++) way += 0.01 * sin(way.yzx * 5.0);
            if (way.x > 1.0) discard;
            c = texture(sky, way) * fract(c.a); }";
    for sandbox in DRIVERS.map(|driver| driver(Sandbox::new())) {
        sandbox.write("mine/fragShader.glsl", text);
        let options = "--glsl mine --size 96x96 --frames 100 --cube-map data/skies/probe";
        let guarded = sandbox.render(options);
        // What our parser cannot read is drawn as it is.
        sandbox.write("mine/fragShader.glsl", format!("{text}\nsubroutine void F(); subroutine(F) void f() {{}}"));
        assert_mentions(&sandbox.expect(0, &format!("render {options} --out plain.png")).1, &["without the probe"]);
        assert_eq!(differing(&guarded, &open(sandbox.path("plain.png"))), 0);
    }
}

#[test]
fn the_window_reports_the_line_and_the_last_good_shader_keeps_drawing() {
    let desktop = Desktop::new();
    for sandbox in DRIVERS.map(|driver| driver(crate::window::sandbox())) {
        let save = |case: &str| {
            sandbox.write(
                "mine/fragShader.glsl",
                fs::read(sandbox.path(&format!("data/files/{case}/fragShader.glsl"))).unwrap(),
            );
        };
        save("glsl-endless-loop");
        let window =
            desktop.open(&sandbox, "--glsl mine --size 200x200 --pause-at 30 --no-panel --cube-map data/skies/probe");
        window.says(&["fragShader.glsl:5:3: error: this loop did not end within the budget of 20000"]);
        sandbox.write("mine/fragShader.glsl", fragment("", "0, 1, 0"));
        window.shows_in_centre([0, 255, 0]);
        save("slow-band");
        window.says(&["fragShader.glsl:7:22: error"]);
        window.is_titled("envmap: torus, paused at frame 30, shader error");
        window.shows_in_centre([0, 255, 0]);
        // Its loop ends until half a second has passed.
        save("slow-later");
        window.is_titled("envmap: torus, paused at frame 30");
        window.shows("the new shader", |picture| centre(picture) != [0, 255, 0]);
        window.press("Right");
        window.says(&["fragShader.glsl:7:21: error"]);
        window.shows_in_centre([0, 255, 0]);
        window.close();
    }
}

#[test]
fn a_loop_that_a_control_made_too_long_draws_again_when_the_control_moves() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let declarations = "uniform int n = 51;\nfloat f() { float s = 0.0; for (int i = 0; i < n; i++) s++; return s; }";
    sandbox.write("mine/fragShader.glsl", fragment(declarations, "f() / 255.0, 0, 0"));
    let window = desktop.open(&sandbox, "--glsl mine --pause-at 1 --cube-map data/skies/probe");
    crate::panel::open_panel(&window);
    window.type_into("n value", "30000");
    window.says(&["fragShader.glsl:3:28: error"]);
    window.type_into("n value", "102");
    window.press("Tab");
    window.shows_in_centre([102, 0, 0]);
    window.close();
}
