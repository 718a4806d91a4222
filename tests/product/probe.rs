use envmap::book::prog9_3::FOVY;
use envmap::math::rot_amt;
use nalgebra_glm::{self as glm, Vec3, vec3};
use serde_json::{Value, json};

use crate::desktop::Desktop;
use crate::support::*;

const PROBE: &str = "--cube-map data/skies/probe";

fn probe(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.expect(0, &format!("probe {arguments} {PROBE} --json")).0).unwrap()
}

fn vector(numbers: &Value) -> Vec3 {
    Vec3::from_fn(|axis, _| numbers[axis].as_f64().unwrap() as f32)
}

/// The ray from the eye through a pixel of the book's window.
fn ray_through(x: u32, y: u32) -> Vec3 {
    let across = |at: u32| ((at as f32 + 0.5) / 400.0 - 1.0) * (FOVY / 2.0).tan();
    vec3(across(x), -across(y), -1.0).normalize()
}

/// Where a ray first meets a perfectly smooth torus, and the normal there.
fn hit(ray: Vec3, frame: u32) -> (Vec3, Vec3) {
    let (centre, axis) = (vec3(0.0, 0.0, -5.0), glm::rotate_x_vec3(&Vec3::y(), rot_amt(frame)));
    let from_ring = |point: Vec3| {
        let local = point - centre;
        local - (local - axis * local.dot(&axis)).normalize() * 0.8
    };
    let point = (0..200).fold(Vec3::zeros(), |point, _| point + ray * (from_ring(point).norm() - 0.4));
    (point, from_ring(point).normalize())
}

#[test]
fn the_inputs_and_the_lookup_are_those_of_the_ray_that_the_cpu_traces() {
    let sandbox = Sandbox::new();
    for (x, y, frame) in [(300, 400, 100), (420, 490, 100), (400, 400, 1), (500, 370, 250)] {
        let options = format!("--frames {frame} --set prec=300");
        let answer = probe(&sandbox, &format!("{x},{y} {options}"));
        let (ray, lookup) = (ray_through(x, y), &answer["lookups"][0]);
        let (point, normal) = hit(ray, frame);
        assert!((vector(&answer["inputs"]["vVertPos"]) - point).norm() < 2e-3, "{answer:#}");
        assert!((vector(&answer["inputs"]["vNormal"]).normalize() - normal).norm() < 2e-3, "{answer:#}");
        assert!((vector(&lookup["direction"]) - glm::reflect_vec(&ray, &normal)).norm() < 5e-3, "{answer:#}");
        let drawn = sandbox.render(&format!("{PROBE} {options}"))[(x, y)].0;
        assert!((vector(&answer["colour"]) * 255.0 - Vec3::from(drawn.map(f32::from))).amax() <= 0.51, "{answer:#}");
    }
}

#[test]
fn the_face_and_texel_are_those_of_the_image_file() {
    let sandbox = Sandbox::new();
    let answer = probe(&sandbox, "60,700");
    let lookup = &answer["lookups"][0];
    assert!((vector(&lookup["direction"]).normalize() - ray_through(60, 700)).norm() < 1e-4);
    assert_eq!(lookup["face"], "-Z");
    let [x, y]: [u32; 2] = serde_json::from_value(lookup["texel"].clone()).unwrap();
    let texel = open(sandbox.path("data/skies/probe/zn.jpg"))[(x, y)].0;
    assert!((vector(&lookup["colour"]) * 255.0 - Vec3::from(texel.map(f32::from))).amax() < 3.0, "{answer:#}");
}

#[test]
fn it_shows_what_the_users_own_shader_does() {
    let sandbox = Sandbox::new();
    let text = "#version 430\nuniform samplerCube sky; uniform sampler2D wall; uniform float zero = 0.0;\nout vec4 c;
        vec4 above(samplerCube map) { return textureLod(map, vec3(0, 2, 0), 3.0); }
        void main() {
            float sum = 0.0;
            for (int i = 0; i < 2; i++) sum += texture(wall, vec2(0.25, i)).a;
            vec2 twice = vec2(2.0 * sum, -7.5); // a remark // watch
            if (zero > 1.0) { float never = 1.0; } // watch
            c = vec4(above(sky).a * 3.0, zero / zero, 1.0 / zero, twice.x);
        }";
    sandbox.write("mine/fragShader.glsl", text);
    let answer = probe(&sandbox, "400,400 --glsl mine");
    assert_eq!(answer["watched"], json!({ "twice": [4, -7.5] }));
    assert_eq!(answer["colour"], json!([3, "NaN", "inf", 4]));
    assert_mentions(answer["warning"].as_str().unwrap(), &["NaN"]);
    assert_eq!((&answer["lookup_count"], &answer["lookups"][1]["direction"]), (&json!(3), &json!([0.25, 1])));
    let last = &answer["lookups"][2];
    assert_eq!([&last["face"], &last["level"], &last["line"]], [&json!("+Y"), &json!(3), &json!(4)]);
    assert_eq!(centre(&sandbox.render("--glsl mine --size 50x50 --set showNaN=true")), [255, 0, 255]);
    assert!(sandbox.render("--size 50x50 --set showNaN=true") == sandbox.render("--size 50x50"));
}

#[test]
fn every_set_and_lesson_can_be_probed_and_gives_the_colour_that_is_drawn() {
    let sandbox = Sandbox::new();
    let sets = ["glass", "dispersion", "rough-metal", "normal-lines", "brick", "lit-chrome", "normal-map"];
    let sets = sets.map(|set| ("torus", format!("--glsl {set}")));
    for (scene, options) in sets.into_iter().chain([("lit-cube", String::new()), ("square", String::new())]) {
        let answer = probe(&sandbox, &format!("50,50 --size 100x100 --scene {scene} {options}"));
        let drawn = centre(&sandbox.render(&format!("{scene} {PROBE} --size 100x100 {options}")));
        let clamped = vector(&answer["colour"]).map(|channel| channel.clamp(0.0, 1.0) * 255.0);
        assert!((clamped - Vec3::from(drawn.map(f32::from))).amax() <= 1.0, "{scene} {options}: {answer:#}");
    }
    sandbox.fails("probe 800,3", &["outside the 800x800 picture"]);
}

#[test]
fn a_click_picks_a_pixel_that_follows_saves_and_frames_and_clearing_it_leaves_no_trace() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let save = |factor: u32| {
        let declarations =
            format!("uniform int frame;\nfloat f() {{\nfloat k = frame * {factor}; // watch\nreturn k; }}");
        sandbox.write("mine/fragShader.glsl", fragment(&declarations, "f(), 0, 0"));
    };
    save(2);
    let window = desktop.open(&sandbox, &format!("{PROBE} --glsl mine --pause-at 3"));
    window.click_scene((400, 400));
    window.says(&["k = 6.0000", "pixel 400,400 of frame 3"]);
    crate::panel::open_panel(&window);
    save(5);
    window.widget("15.0000");
    window.press("Right");
    window.widget("20.0000");
    window.press("Tab");
    window.xdotool("click 3");
    window.shows_exactly(&sandbox.render(&format!("{PROBE} --glsl mine --frames 4")));
    window.close();
}

#[test]
fn a_click_names_the_shader_that_drew_the_pixel_even_if_it_drew_black_or_white_at_the_far_plane() {
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let at_the_far_plane =
        |grey: u8| format!("#version 430\nout vec4 c; void main() {{ c = vec4({grey}); gl_FragDepth = 1.0; }}");
    sandbox.write("mine/fragShader.glsl", at_the_far_plane(0));
    let window = desktop.open(&sandbox, &format!("{PROBE} --glsl mine --pause-at 3"));
    window.click_scene((60, 700));
    window.says(&["face -Z", "pixel 60,700 of frame 3: (built in) glsl/fragCShader.glsl"]);
    window.click_scene((400, 400));
    window.says(&["pixel 400,400 of frame 3: mine/fragShader.glsl\n  colour  0.0000"]);
    sandbox.write("mine/fragShader.glsl", at_the_far_plane(1));
    window.says(&["shaders reloaded"]);
    window.click_scene((380, 400));
    window.says(&["pixel 380,400 of frame 3: mine/fragShader.glsl\n  colour  1.0000"]);
    window.close();
}

const AT_THE_CASES_PIXEL: &str = "72,100 --size 200x200 --frames 100 --glsl data/files/probe";

/// Each as `LINE NAME=VALUE`.
fn steps_of(trace: &Value) -> Vec<String> {
    let show = |step: &Value| format!("{} {}={}", step["line"], step["name"].as_str().unwrap(), step["value"]);
    trace["steps"].as_array().unwrap().iter().map(show).collect()
}

fn samplers_of(answer: &Value) -> Vec<(&str, bool)> {
    let lookups = answer["lookups"].as_array().unwrap().iter();
    lookups.map(|lookup| (lookup["sampler"].as_str().unwrap(), lookup["face"].is_string())).collect()
}

#[test]
fn awkward_shaders_give_their_rendered_colour_each_lookup_and_exact_values() {
    let sandbox = Sandbox::new();
    let (none, sky) = (json!({}), &[("sky", true)][..]);
    for (case, samplers, watched) in [
        ("bigint", &[][..], json!({ "h": 4_000_000_001_u32, "j": 16_777_217 })),
        ("forloop2", &[], json!({ "s": 0.4, "i": 4 })),
        ("reassign", &[], json!({ "c": [0.1, 0.1, 0.1], "k": 0.75 })),
        ("helper", &[("wall", false), ("sky", true)], none.clone()),
        ("macroalias", sky, none.clone()),
        ("macrotex2", sky, none.clone()),
        ("offsetbias", &[("w", false)], none.clone()),
        ("proj", &[("w", false)], none.clone()),
        ("twosamp", &[("a", false), ("b", false)], none.clone()),
        ("outmacro", &[], none.clone()),
        ("twoouts", &[], none.clone()),
        ("v330", &[], none.clone()),
    ] {
        let answer = probe(&sandbox, &format!("{AT_THE_CASES_PIXEL}-{case}"));
        assert_eq!((&samplers_of(&answer)[..], &answer["watched"]), (samplers, &watched), "{case}");
        let drawn = sandbox.render(&format!("{PROBE} {}-{case}", &AT_THE_CASES_PIXEL["72,100".len()..]))[(72, 100)].0;
        assert!((vector(&answer["colour"]) * 255.0 - Vec3::from(drawn.map(f32::from))).amax() <= 1.0, "{case}");
    }
    let answer = probe(&sandbox, &format!("{AT_THE_CASES_PIXEL}-struct"));
    assert_eq!(answer["watched"], json!({ "h.p": answer["inputs"]["vVertPos"] }));
    let watched = &probe(&sandbox, &format!("{AT_THE_CASES_PIXEL}-structvar"))["watched"];
    assert_eq!(["h.t", "a[1]", "y"].map(|name| watched[name].as_f64().unwrap()), [0.5, 2.0, 0.2]);
}

#[test]
fn every_style_of_statement_is_followed_under_opengl_4_1_too() {
    let answer = probe(&Sandbox::new(), &format!("{AT_THE_CASES_PIXEL}-every-style"));
    let steps = steps_of(&answer);
    let mut rest = steps.iter();
    for expected in
        "17 PI=3.14159, 24 w[1]=0.75, 6 calls=1, 8 i=2, 11 h.id=2, 11 return=true, 27 hit=true, 27 h.t=0.5, \
        28 m=2, 29 n=1, 29 a=0, 29 n=2, 29 b=2, 30 n=1, 30 w[--n]=1.5, 31 r[1].x=9, 31 r=[2,3,10,5], 35 m=1, 37 m=0.5, \
        39 calls=5, 39 n=0, 39 g.xz=[1,0], 43 m=0.125, 44 n=2, 45 go=false, 46 fr=0.5, 46 ip=2, \
        47 u=[4294967295,2147483648], 47 neg=-2147483648, 49 bb=[true,false]"
            .split(", ")
    {
        assert!(rest.any(|step| step == expected), "{expected} is not next in {steps:#?}");
    }
    let not_run: Vec<&Value> = answer["not_run"].as_array().unwrap().iter().map(|line| &line["line"]).collect();
    assert_eq!(not_run, [13, 33, 42]);
    assert_eq!(samplers_of(&answer), [[("sky", true); 4].as_slice(), &[("tex[1]", false)]].concat());

    let options = format!("{AT_THE_CASES_PIXEL}-helper");
    assert_eq!(probe(&crate::gl_4_1::like_a_mac(Sandbox::new()), &options), probe(&Sandbox::new(), &options));
}

#[test]
fn the_line_that_first_makes_a_nan_is_named_however_late_it_runs() {
    let sandbox = Sandbox::new();
    let answer = probe(&sandbox, &format!("{AT_THE_CASES_PIXEL}-nan"));
    assert_mentions(answer["warning"].as_str().unwrap(), &["fragShader.glsl:7 makes the first NaN, in `rim`"]);
    let late = "uniform int n = 3000;\nfloat f() { float s = 0.0; for (int i = 0; i < n; i++)\ns +=\n1.0; // watch\n\
        float far = 1.0 / (s - 3000.0);\nfloat worse = sqrt(-s);\nreturn far + worse; }";
    sandbox.write("mine/fragShader.glsl", fragment(late, "f(), 0, 0"));
    let answer = probe(&sandbox, "400,400 --glsl mine");
    assert_mentions(answer["warning"].as_str().unwrap(), &[":6 makes the first infinity", ":7 makes the first NaN"]);
    assert_eq!(
        (steps_of(&answer).len(), &answer["step_count"], &answer["watched"]),
        (1000, &json!(6006), &json!({ "s": 3000 }))
    );
}

#[test]
fn the_vertex_shader_shows_the_normal_and_n_dot_l_of_the_column_that_is_picked() {
    let sandbox = Sandbox::new();
    let vertex = &probe(&sandbox, "200,100 --scene lit-cube")["vertex"];
    assert_mentions(&steps_of(vertex).join(" "), &["worldNormal=[0,0,1]", "squareness=0.8"]);
    assert_eq!(vertex["uniforms"]["u_LightDirection"], json!([0, 0.6, 0.8]));
    let options = "--scene lit-cube --size 600x300 --set normals=side-by-side --set translate=0,0,0 --set scale=1,2,1 --set angle=45";
    let picture = sandbox.render(&options["--scene".len()..]);
    let mut seen = Vec::new();
    for x in [115, 315, 515] {
        let answer = probe(&sandbox, &format!("{x},85 {options}"));
        let lit = answer["vertex"]["steps"].as_array().unwrap().iter().find(|step| step["name"] == "v_Color").unwrap();
        assert!((vector(&lit["value"]).x.min(1.0) * 255.0 - f32::from(picture[(x, 85)][0])).abs() <= 1.0, "{answer:#}");
        assert!(!seen.contains(lit), "{lit}");
        seen.push(lit.clone());
    }
}

#[test]
fn a_shader_that_our_parser_cannot_read_still_draws_and_the_probe_says_why_not() {
    let sandbox = Sandbox::new();
    let subroutine = "subroutine float F();\nsubroutine(F) float one() { return 0.2; }\nsubroutine uniform F f;";
    sandbox.write("mine/fragShader.glsl", fragment(subroutine, "f(), 0, 0"));
    let said = sandbox.expect(0, "render --glsl mine --size 40x40 --out a.png").1;
    assert_mentions(&said, &["fragShader.glsl:3:1: warning", "It still draws"]);
    assert_eq!(centre(&open(sandbox.path("a.png"))), [51, 0, 0]);
    sandbox.fails("probe 400,400 --glsl mine", &["parser cannot read mine/fragShader.glsl:3"]);
}

#[test]
fn the_user_steps_along_the_lines_chooses_an_arrow_and_saves_the_figure() {
    const CHOSEN_ARROW: [u8; 3] = [255, 140, 240];
    let (desktop, sandbox) = (Desktop::new(), crate::window::sandbox());
    let declarations =
        "vec3 f() {\nvec3 way = vec3(0, 1, 0);\nfor (int i = 0; i < 2; i++) way.x += 0.25;\nreturn way; }";
    sandbox.write("mine/fragShader.glsl", fragment(declarations, "f()"));
    let options = format!("{PROBE} --glsl mine");
    let window = desktop.open(&sandbox, &format!("{options} --pause-at 3"));
    window.click_scene((400, 400));
    crate::panel::open_panel(&window);
    window.widget("way.x = 0.5000");
    for _ in 0..3 {
        window.click("Back");
    }
    window.press("comma");
    window.widget("step 4 of 8");
    window.widget("way.x = 0.2500");
    window.click("arrow for way");
    window.widget("is in");
    window.press("s");
    window.says(&["Saved envmap-torus-0003.png"]);
    window.close();

    sandbox.expect(0, &format!("probe 400,400 --frames 3 {options} --arrow way --out figure.png"));
    let figure = open(sandbox.path("figure.png"));
    assert!(count(&figure, CHOSEN_ARROW) > 100 && figure == open(sandbox.path("envmap-torus-0003.png")));
    sandbox.fails(&format!("probe 400,400 {options} --arrow gone --out figure.png"), &["`gone`", "way"]);
}

#[test]
fn globals_a_redeclared_frag_coord_and_an_idle_sampler_do_not_mislead_it() {
    let sandbox = Sandbox::new();
    let declarations =
        "layout (origin_upper_left) in vec4 gl_FragCoord; uniform sampler3D volume; uniform samplerCube sky;
        float t = 1.0; float next() { vec4 idle = texture(volume, vec3(0)); return t *= 2.0; } float u = next();";
    sandbox.write("mine/fragShader.glsl", fragment(declarations, "u, gl_FragCoord.y, texture(sky, vec3(1)).a"));
    let answer = probe(&sandbox, "400,390 --glsl mine");
    assert_eq!((steps_of(&answer)[0].as_str(), &answer["colour"]), ("3 t=1", &json!([2, 390.5, 1, 1])));
    assert_eq!(samplers_of(&answer), [("volume", false), ("sky", true)]);
}

#[test]
fn a_long_shader_is_logged_in_parts_that_join_up_in_order() {
    let sandbox = Sandbox::new();
    // The helper's lines come first in the text, and run last.
    let adding = |count: usize| "x += 1.0;\n".repeat(count);
    let long = format!(
        "float late(float x) {{\n{}return x; }}\nfloat f(float x) {{\n{}return late(x); }}",
        adding(2000),
        adding(300)
    );
    sandbox.write("mine/fragShader.glsl", fragment(&long, "f(0.0), 0, 0"));
    let answer = probe(&sandbox, "400,400 --glsl mine");
    let sums = answer["steps"].as_array().unwrap().iter().filter(|step| step["kind"] == "assignment");
    assert!(sums.map(|step| step["value"].as_f64().unwrap() as u32).eq(1..=998));
    assert_eq!((&answer["step_count"], &answer["colour"][0]), (&json!(2305), &json!(2300)));
}

/// AMD's Windows driver is built on glslang, which is stricter than Mesa.
#[test]
fn glslang_accepts_the_shaders_that_envmap_writes() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("given")).unwrap();
    // Mesa writes each shader that it is given into this folder.
    let folder = sandbox.path("given").display().to_string();
    let sandbox = sandbox.with("MESA_SHADER_DUMP_PATH", &folder).with("MESA_SHADER_CACHE_DISABLE", "true");
    let body = "uniform samplerCube sky; uniform int n = 3; in vec3 vNormal;
        vec3 f() { vec3 sum = vec3(0); for (int i = 0; i < n; i++) sum += texture(sky, vNormal).rgb; if (n < 0) discard; return sum; }";
    for version in ["330", "400", "410", "420", "430"] {
        sandbox.write("mine/fragShader.glsl", fragment(body, "f()").replace("430", version));
        sandbox.expect(0, "probe 20,20 --size 40x40 --glsl mine --set showNaN=true --out figure.png");
    }
    sandbox.expect(0, &format!("probe {AT_THE_CASES_PIXEL}-every-style"));
    let given = sandbox.path("given").read_dir().unwrap().map(|file| file.unwrap().path());
    let ours: Vec<_> = given.filter(|path| std::fs::read_to_string(path).unwrap().contains("envmap_main")).collect();
    assert!(ours.len() > 10, "{ours:?}");
    for path in ours {
        let stage = if path.file_name().unwrap().to_string_lossy().starts_with("VS") { "vert" } else { "frag" };
        let said = sandbox.tool("glslangValidator").args(["-S", stage]).arg(&path).output().expect("see scripts/test");
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(said.status.success(), "{}\n{text}", String::from_utf8_lossy(&said.stdout));
    }
}
