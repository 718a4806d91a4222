//! Mesa, held to the version that a Mac has.

use crate::desktop::Desktop;
use crate::support::*;
use crate::window::sandbox;

pub fn like_a_mac(sandbox: Sandbox) -> Sandbox {
    sandbox.with("MESA_GL_VERSION_OVERRIDE", "4.1").with("MESA_GLSL_VERSION_OVERRIDE", "410")
}

#[test]
fn every_scene_and_shader_set_has_the_same_pixels_and_the_fallback_is_told() {
    let (new, old) = (sandbox(), like_a_mac(sandbox()));
    let sets =
        ["glass", "dispersion", "rough-metal", "normal-colours", "normal-lines", "brick", "lit-chrome", "normal-map"]
            .map(|set| format!("--glsl sets/{set}"));
    let scenes =
        ["torus", "lit-cube --set showNormals=true", "transforms", "square", "torus --samples 4"].map(String::from);
    for options in scenes.iter().chain(&sets).map(|options| format!("{options} --size 120x90 --frames 100")) {
        let said = old.expect(0, &format!("render {options} --out old.png")).1;
        assert!(said.contains("uses 4.1") && said.lines().count() == 1, "{options}: {said}");
        assert_eq!(differing(&open(old.path("old.png")), &new.render(&options)), 0, "{options}");
    }
}

#[test]
fn bindings_still_choose_the_texture_unit() {
    let (new, old) = (sandbox(), like_a_mac(sandbox()));
    for (declaration, is_the_sky) in [
        ("layout (binding = 0) uniform samplerCube t;", true),
        ("#define UNIT 0\nlayout(location = 7,\n  binding = UNIT) uniform samplerCube t;", true),
        ("layout (binding = 1) uniform samplerCube t;", false),
        ("#define AT(n) layout (binding = n)\nAT(1) uniform highp samplerCube s, t;", false),
    ] {
        let pictures = [&new, &old].map(|sandbox| {
            sandbox.write("mine/fragShader.glsl", fragment(declaration, "texture(t, vec3(0, 1, 0)).rgb"));
            sandbox.render("--glsl mine --size 40x40")
        });
        assert!(pictures[0] == pictures[1] && (centre(&pictures[1]) != [0; 3]) == is_the_sky, "{declaration}");
    }
    let clash = "layout (binding = 0) uniform samplerCube t; layout (binding = 0) uniform sampler2D u;";
    let pictures = [new, old].map(|sandbox| {
        sandbox.write("mine/fragShader.glsl", fragment(clash, "(texture(t, vec3(1)) * texture(u, vec2(1))).rgb"));
        sandbox.render("--glsl mine --size 40x40")
    });
    assert!(pictures[0] == pictures[1] && centre(&pictures[0]) != [0; 3]);
}

#[test]
fn the_window_opens_reloads_and_places_errors_in_the_users_own_text() {
    let (desktop, old) = (Desktop::new(), like_a_mac(sandbox()));
    old.expect(0, "init .");
    let window = desktop.open(&old, "--pause-at 20");
    window.says(&["uses 4.1"]);
    window.press("Tab");
    window.shows("the panel", |picture| count(picture, crate::panel::PANEL_GREY) > 50_000);
    window.press("Tab");
    window.shows_exactly(&sandbox().render("--frames 20"));
    old.write(
        "glsl/fragShader.glsl",
        fragment("layout (binding = 0) uniform samplerCube t; float k = oops;", "0, k, 0"),
    );
    window.says(&["fragShader.glsl:2:55: error", "| layout (binding = 0) uniform"]);
    old.write("glsl/fragShader.glsl", fragment("layout (binding = 0) uniform samplerCube t;", "0, 1, 0"));
    window.shows_in_centre([0, 255, 0]);
    window.close();
}
