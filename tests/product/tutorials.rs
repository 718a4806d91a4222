//! Shaders from other tutorials run as pasted, or the user is told why not.

use image::RgbImage;

use crate::desktop::Desktop;
use crate::support::*;

const VIEW: &str = "--size 120x90 --frames 100 --cube-map data/skies/probe";
/// World space and view space differ only once the camera has turned and the torus has moved.
const MOVED: &str = "--set orbitYaw=40 --set orbitPitch=20 --set torLocX=0.5";

fn vertex(uniforms: &str, statements: &str) -> String {
    format!(
        "#version 330 core\nin vec3 aPos, aNormal; out vec3 vVertPos, vNormal;\n{uniforms}\nvoid main() {{ vec4 p = vec4(aPos, 1);\n{statements} }}"
    )
}

/// With no warning.
fn render_quietly(sandbox: &Sandbox, options: &str) -> RgbImage {
    assert_eq!(sandbox.expect(0, &format!("render {options} --out a.png")).1, "", "{options}");
    open(sandbox.path("a.png"))
}

fn largest_step(a: &RgbImage, b: &RgbImage) -> u8 {
    a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
fn separate_matrices_and_a_sky_that_expects_no_translation_give_the_books_picture() {
    let sandbox = Sandbox::new();
    for case in ["model-matrix", "sky-view-keeps-position"] {
        let picture = render_quietly(&sandbox, &format!("{VIEW} --glsl data/files/glsl-{case}"));
        assert_eq!(differing(&picture, &sandbox.render(VIEW)), 0, "{case}");
    }
}

#[test]
fn each_family_of_names_gives_the_same_reflection_from_a_camera_that_has_turned() {
    let sandbox = Sandbox::new();
    let expected = sandbox.render(&format!("{VIEW} {MOVED}"));
    let in_world_space =
        "#version 330 core\nin vec3 vVertPos, vNormal; uniform vec3 cameraPos; uniform samplerCube skybox; out vec4 c;
        void main() { c = texture(skybox, reflect(normalize(vVertPos - cameraPos), normalize(vNormal))); }";
    for (folder, uniforms, statements) in [
        (
            "view",
            "uniform mat4 mvp_matrix, mv_matrix; uniform mat3 normalMat;",
            "gl_Position = mvp_matrix * p; vVertPos = (mv_matrix * p).xyz; vNormal = normalMat * aNormal;",
        ),
        (
            "view",
            "uniform mat4 modelViewMatrix, projectionMatrix; uniform mat3 normalMatrix;",
            "vVertPos = (modelViewMatrix * p).xyz; gl_Position = projectionMatrix * vec4(vVertPos, 1); vNormal = normalMatrix * aNormal;",
        ),
        (
            "world",
            "uniform mat4 model, view, projection; uniform mat3 normalMatrix;",
            "gl_Position = projection * view * model * p; vVertPos = (model * p).xyz; vNormal = normalMatrix * aNormal;",
        ),
        (
            "world",
            "uniform mat4 u_Model = mat4(1.0), uViewProj, u_NormalMatrix;",
            "gl_Position = uViewProj * u_Model * p; vVertPos = (u_Model * p).xyz; vNormal = mat3(u_NormalMatrix) * aNormal;",
        ),
    ] {
        sandbox.write("world/fragShader.glsl", in_world_space);
        sandbox.write(&format!("{folder}/vertShader.glsl"), vertex(uniforms, statements));
        let picture = render_quietly(&sandbox, &format!("{VIEW} {MOVED} --glsl {folder}"));
        assert!(largest_step(&picture, &expected) <= 2, "{uniforms}");
    }
    sandbox.write("own/fragShader.glsl", fragment("uniform vec3 cameraPos = vec3(0.2);", "cameraPos"));
    assert_eq!(centre(&render_quietly(&sandbox, "--size 40x40 --glsl own")), [51; 3]);
}

#[test]
fn what_nothing_fills_and_nothing_reads_is_named() {
    let sandbox = Sandbox::new();
    for (case, warning) in [
        ("storage-buffer", "fragShader.glsl:3:51: warning: nothing fills the storage buffer `Lamps`"),
        ("sky-under-another-name", "fragShaderCubeMap.glsl is not used"),
    ] {
        assert_mentions(
            &sandbox.expect(0, &format!("render {VIEW} --glsl data/files/glsl-{case} --out a.png")).1,
            &[warning],
        );
    }
    sandbox.write("mine/fragShader.glsl", fragment("#include \"../mine/lib.glsl\"", "K, 0, 0"));
    sandbox.write("mine/lib.glsl", "const float K = 1.0;");
    render_quietly(&sandbox, &format!("{VIEW} --glsl mine"));
}

#[test]
fn an_object_that_vanishes_is_explained() {
    for (file, text, reason) in [
        ("vert", vertex("uniform mat4 whole;", "gl_Position = whole * p;"), "it reads zero from `whole`"),
        ("vert", vertex("", "vVertPos = p.xyz;"), "never sets gl_Position"),
        (
            "vert",
            vertex("uniform mat4 mvp;", "gl_Position = mvp * (p + vec4(99, 0, 0, 0));"),
            "no triangle in the picture",
        ),
        (
            "frag",
            "#version 430\nout vec4 c;\nvoid main() { if (gl_FragCoord.z > 0.0) discard; c = vec4(1); }".into(),
            "discards every",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("mine/fragShader.glsl", fragment("", "0, 0, 0"));
        sandbox.write(&format!("mine/{file}Shader.glsl"), text);
        let said = sandbox.expect(0, &format!("render {VIEW} --glsl mine --out a.png")).1;
        assert_mentions(&said, &["Nothing of the object shows", reason]);
    }
}

#[test]
fn the_window_says_why_unfolded_and_lists_what_the_cpp_must_supply() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    sandbox.write("mine/fragShader.glsl", fragment("", "0, 1, 0"));
    sandbox.write("mine/vertShader.glsl", vertex("uniform mat4 whole;", "gl_Position = whole * p;"));
    let window = desktop.open(&sandbox, "--glsl mine --pause-at 1 --cube-map data/skies/probe");
    window.widget("Nothing of the object shows");
    window.widget("mine/vertShader.glsl:3:14: warning: nothing feeds");
    sandbox.write("mine/vertShader.glsl", vertex("uniform mat4 mvp;", "gl_Position = mvp * p;"));
    window.shows_exactly(&sandbox.render("--glsl mine --cube-map data/skies/probe"));
    crate::panel::open_panel(&window);
    window.widget("For the torus, uniform mat4 mvp = pMat * vMat * mMat");
    window.click("brick");
    window.type_into("brickShare value", "0.25");
    for need in
        ["attribute 2: texture coordinates", "uniform float brickShare = 0.25", "texture brick: brick.png on unit 1"]
    {
        window.widget(&format!("For the torus, {need}"));
    }
    window.close();
}
