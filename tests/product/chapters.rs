//! Shaders in the style of the book's other chapters: textures, lighting, and attributes in other places.

use image::{Rgb, RgbImage};

use crate::support::*;

const SMALL: &str = "--cube-map data/skies/probe --size 100x100";

/// Hands `value` on to the fragment shader as `shown`.
fn vertex(inputs: &str, position: &str, value: &str) -> String {
    format!(
        "#version 430\n{inputs}\nuniform mat4 mv_matrix, proj_matrix;\nout vec3 shown;\n\
         void main() {{ shown = {value}; gl_Position = proj_matrix * mv_matrix * vec4({position}.xyz, 1.0); }}"
    )
}

#[test]
fn a_sampler_takes_its_image_from_an_option_or_its_comment_with_t_running_up() {
    let sandbox = Sandbox::new();
    let two_halves = |top: [u8; 3]| RgbImage::from_fn(5, 32, |_, y| Rgb(if y < 16 { top } else { [9; 3] }));
    sandbox.save("mine/my wall.png", &two_halves([200, 0, 0]));
    sandbox.save("other.png", &two_halves([0, 200, 0]));
    let declaration = "layout (binding = 0) uniform sampler2D wall; // \"my wall.png\"";
    // Past 1, it repeats.
    sandbox.write("mine/fragShader.glsl", fragment(declaration, "texture(wall, vec2(0.5, 3.75)).rgb"));
    let picture = sandbox.render(&format!("{SMALL} --glsl mine"));
    assert_eq!((centre(&picture), picture[(3, 3)]), ([200, 0, 0], sandbox.render(SMALL)[(3, 3)]));
    assert_eq!(centre(&sandbox.render(&format!("{SMALL} --glsl mine --texture wall=other.png"))), [0, 200, 0]);
    sandbox.render_fails("--glsl mine --texture wall=gone.png", &["gone.png"]);
    sandbox.render_fails("--glsl mine --texture wal=other.png", &["wal", "wall"]);
}

#[test]
fn a_sampler_with_no_image_gets_ours_and_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/fragShader.glsl", fragment("uniform sampler2D wall;", "texture(wall, vec2(0.3)).rgb"));
    assert_mentions(&sandbox.expect(0, &format!("render {SMALL} --glsl mine --out a.png")).1, &["--texture wall="]);
    assert_ne!(centre(&open(sandbox.path("a.png"))), [0; 3]);
}

#[test]
fn chapter_7s_light_and_gold_are_supplied_and_can_be_changed() {
    let sandbox = Sandbox::new();
    let declarations = "struct Lamp { vec4 ambient, diffuse, specular; vec3 position; };
        struct Stuff { vec4 ambient, diffuse, specular; float shininess; };
        uniform vec4 globalAmbient; uniform Lamp light; uniform Stuff material;";
    let colour =
        "globalAmbient.r * material.diffuse.r, light.diffuse.g * material.shininess / 255.0, -light.position.z / 15.0";
    sandbox.write("mine/fragShader.glsl", fragment(declarations, colour));
    assert_eq!(sandbox.expect(0, &format!("render {SMALL} --glsl mine --out a.png")).1, "");
    // The light is at z = 2, and the camera at z = 5.
    assert_eq!(centre(&open(sandbox.path("a.png"))), [134, 51, 51]);
    let changed = "--set material.shininess=100 --set light.position=0,0,-1";
    assert_eq!(centre(&sandbox.render(&format!("{SMALL} --glsl mine {changed}"))), [134, 100, 102]);
}

#[test]
fn attributes_are_fed_by_what_they_are_wherever_they_are() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/fragShader.glsl", fragment("in vec3 shown;", "shown * 0.4 + 0.5"));
    let picture = |inputs: [&str; 4], value: &str| {
        let placed = inputs.iter().enumerate().map(|(at, input)| format!("layout (location = {at}) in {input};\n"));
        sandbox.write("mine/vertShader.glsl", vertex(&placed.collect::<String>(), "vertPos", value));
        sandbox.render(&format!("{SMALL} --glsl mine --frames 100"))
    };
    let mut seen = Vec::new();
    for value in ["vertNormal.xyz", "vec3(texCoord, 0)", "vertTangent"] {
        let in_chapter_10 = picture(["vec3 vertPos", "vec2 texCoord", "vec3 vertNormal", "vec3 vertTangent"], value);
        let shuffled = picture(["vec3 vertTangent", "vec4 vertNormal", "vec2 texCoord", "vec4 vertPos"], value);
        assert!(in_chapter_10 == shuffled && !seen.contains(&shuffled), "{value}");
        seen.push(shuffled);
    }
}

#[test]
fn labels_are_kept_in_the_picture_when_asked_for() {
    let sandbox = Sandbox::new();
    let (plain, labelled) = (sandbox.render("lit-cube"), sandbox.render("lit-cube --labels"));
    assert!((300..plain.len() as u64 / 30).contains(&differing(&plain, &labelled)));
}
