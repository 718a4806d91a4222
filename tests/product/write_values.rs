//! "Write values" changes only numbers, or else nothing.

use std::fs;

use crate::desktop::Desktop;
use crate::panel::open_panel;
use crate::support::*;

#[test]
fn only_the_numbers_that_were_asked_for_change_or_the_reason_is_given() {
    let desktop = Desktop::new();
    let case =
        |name: &str| fs::read_to_string(project(&format!("tests/data/files/write-{name}/fragShader.glsl"))).unwrap();
    let in_a_struct =
        fragment("struct S { int n; vec2 v; };\nuniform S a = S(1 + 1, vec2(/* x */ .1, 2e-1));", "a.v, a.n");
    let as_an_int = fragment("uniform float a = float(int(1));", "a, 0, 0");
    for (before, set, outcome) in [
        (case("comments"), "a=0.7,0.2,0.3", Ok(("0.1", "0.7"))),
        (case("ifinit"), "a=0.7", Ok(("0.1", "0.7"))),
        (case("twotypes"), "a=0.7", Ok(("0.1", "0.7"))),
        (in_a_struct, "a.v=0.7,0.2", Ok((" .1", " 0.7"))),
        (case("macro2"), "a=0.7", Err("fragShader.glsl:5: cannot change `a`: a macro gives its value")),
        (as_an_int, "a=0.7", Err("`a` would get another value")),
    ] {
        let sandbox = crate::window::sandbox();
        let sky = fs::read_to_string(project("tests/data/files/write-twotypes/fragCShader.glsl")).unwrap();
        let sky = if before == case("twotypes") { sky } else { fragment("", "0, 0, 0") };
        sandbox.write("mine/fragShader.glsl", &before);
        sandbox.write("mine/fragCShader.glsl", &sky);
        let window =
            desktop.open(&sandbox, &format!("--glsl mine --pause-at 1 --cube-map data/skies/probe --set {set}"));
        open_panel(&window);
        window.click("Write values into the shader");
        match outcome {
            Ok(_) => window.says(&["Wrote a"]),
            Err(reason) => window.says(&["Nothing was written", reason]),
        }
        window.close();
        let read = |name: &str| fs::read_to_string(sandbox.path(name)).unwrap();
        assert_eq!(read("mine/fragShader.glsl"), outcome.map_or(before.clone(), |(old, new)| before.replace(old, new)));
        assert_eq!(read("mine/fragCShader.glsl"), sky);
    }
}
