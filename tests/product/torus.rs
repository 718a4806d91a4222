use envmap::assets::sky::{FACE_NAMES, paint_face};
use envmap::compare::rounding::beyond_rounding;
use nalgebra_glm::{self as glm, Vec3};

use crate::desktop::Desktop;
use crate::support::*;

const GOLDEN_100: &str = "data/golden/probe-640x360/0100.png";
const PROBE: &str = "--cube-map data/skies/probe --size 640x360";

#[test]
fn the_golden_frames_match_exactly_on_their_own_renderer_and_by_the_picture_rule_on_any() {
    let sandbox = Sandbox::new();
    let is_exact = sandbox.is_on_the_golden_renderer();
    for (sky, size, frames) in [("probe", "640x360", &[1, 100, 157, 400][..]), ("probe-300", "333x517", &[100])] {
        for frame in frames {
            let golden = open(sandbox.path(&format!("data/golden/{sky}-{size}/{frame:04}.png")));
            let ours = sandbox.render(&format!("--cube-map data/skies/{sky} --size {size} --frames {frame}"));
            assert!(!is_exact || differing(&golden, &ours) == 0, "{sky} {frame}");
            sandbox.expect(0, &format!("diff data/golden/{sky}-{size} --cube-map data/skies/{sky} --frames {frame}"));
        }
    }
}

#[test]
fn the_bound_for_other_renderers_catches_a_wrong_face_normal_or_field_of_view() {
    let sandbox = Sandbox::new();
    for (face, name) in FACE_NAMES.iter().enumerate() {
        sandbox.link(
            sandbox.path(&format!("data/skies/probe/{}.jpg", FACE_NAMES[if face == 2 { 3 } else { face }])),
            &format!("wrong/{name}.jpg"),
        );
    }
    let vertex = std::fs::read_to_string(project("glsl/vertShader.glsl")).unwrap();
    sandbox.write("bent/vertShader.glsl", vertex.replace("* normal;", "* (normal + vec3(0.03, 0.0, 0.0));"));
    for wrong in
        ["--cube-map wrong --size 640x360".into(), format!("{PROBE} --glsl bent"), format!("{PROBE} --set fovy=1.05")]
    {
        sandbox.diff("different", &format!("{GOLDEN_100} {wrong} --frames 100"));
    }
    sandbox.diff("different", &format!("{GOLDEN_100} {PROBE} --frames 101"));
}

/// The sky's colour is its direction, so a pixel says where its ray went.
#[test]
fn reflections_match_a_ray_traced_on_the_cpu_from_any_viewpoint() {
    let sandbox = Sandbox::new();
    let colour_of = |direction: Vec3| direction.normalize() * 127.0 + Vec3::repeat(128.0);
    for (face, name) in FACE_NAMES.iter().enumerate() {
        sandbox.save(
            &format!("sky/{name}.png"),
            &paint_face(face, 128, |direction| colour_of(direction).map(|value| value.round() as u8).into()),
        );
    }
    for (yaw, pitch) in [(0.0_f32, 0.0_f32), (70.0, 25.0), (-150.0, -60.0)] {
        let picture = sandbox.render(&format!(
            "--cube-map sky --size 300x300 --frames 100 --set prec=300 --set orbitYaw={yaw} --set orbitPitch={pitch}"
        ));
        let to_world =
            |vector: Vec3| glm::rotate_y_vec3(&glm::rotate_x_vec3(&vector, -pitch.to_radians()), -yaw.to_radians());
        let from_tube = |point: Vec3| {
            let local = glm::rotate_x_vec3(&point, -1.0);
            glm::rotate_x_vec3(&(local - glm::vec3(local.x, 0.0, local.z).normalize() * 0.8), 1.0)
        };
        let mut hits = 0;
        for (x, y, pixel) in picture.enumerate_pixels().step_by(7) {
            let across = |at: u32| ((at as f32 + 0.5) / 150.0 - 1.0) * 30_f32.to_radians().tan();
            let ray = to_world(glm::vec3(across(x), -across(y), -1.0).normalize());
            let (mut point, mut clearance) = (to_world(Vec3::z() * 5.0), f32::MAX);
            for _ in 0..200 {
                let gap = from_tube(point).norm() - 0.4;
                clearance = clearance.min(gap);
                point += ray * gap.min(1.0);
            }
            let normal = from_tube(point).normalize();
            let expected = match () {
                () if clearance > 0.03 => ray,
                () if clearance < 1e-4 && normal.dot(&ray) < -0.5 => {
                    hits += 1;
                    ray - normal * 2.0 * normal.dot(&ray)
                }
                () => continue,
            };
            let error = (Vec3::from(pixel.0.map(f32::from)) - colour_of(expected)).amax();
            assert!(error < 6.0, "yaw {yaw}: pixel {x},{y} is off by {error}");
        }
        assert!(hits > 400, "{hits}");
    }
}

#[test]
fn the_later_editions_uniform_names_give_the_same_pixels() {
    let sandbox = Sandbox::new();
    for file in ["vertShader.glsl", "vertCShader.glsl"] {
        let text = std::fs::read_to_string(project("glsl").join(file)).unwrap();
        sandbox.write(
            &format!("later/{file}"),
            text.replace("normalMat", "norm_matrix").replace("p_matrix", "proj_matrix"),
        );
    }
    assert_eq!(differing(&sandbox.render(&format!("{PROBE} --glsl later")), &sandbox.render(PROBE)), 0);
}

#[test]
fn each_of_the_listings_values_can_be_set() {
    let sandbox = Sandbox::new();
    sandbox.write("white/fragShader.glsl", fragment("", "vec3(1.0)"));
    sandbox.write("white/fragCShader.glsl", fragment("", "vec3(0.0)"));
    // Face on, the torus is a ring.
    let ring = |settings: &str| {
        let picture = sandbox.render(&format!(
            "--glsl white --cube-map data/skies/probe --size 200x200 --set spin=false --set rotAmt=1.5708 {settings}"
        ));
        let white: Vec<Vec3> = picture
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel[0] > 0)
            .map(|(x, y, _)| glm::vec3(x as f32 - 99.5, 99.5 - y as f32, 1.0))
            .collect();
        let sum: Vec3 = white.iter().sum();
        (sum.z, sum.x / sum.z, sum.y / sum.z)
    };
    let (area, ..) = ring("");
    let pixels_a_unit = 100.0 / 30_f32.to_radians().tan() / 5.0;
    let rim = |side: f32| (0.8_f32.atan2(5.0) + side * (0.4 / 0.8_f32.hypot(5.0)).asin()).tan() * 5.0 * pixels_a_unit;
    assert!((area / (std::f32::consts::PI * (rim(1.0).powi(2) - rim(-1.0).powi(2))) - 1.0).abs() < 0.02, "{area}");
    for (setting, scale, x, y) in [
        ("cameraX=1", 1.0, -1.0, 0.0),
        ("cameraY=1", 1.0, 0.0, -1.0),
        ("torLocX=1", 1.0, 1.0, 0.0),
        ("torLocY=-1", 1.0, 0.0, -1.0),
        ("cameraZ=10", 0.25, 0.0, 0.0),
        ("torLocZ=-5", 0.25, 0.0, 0.0),
        ("orbitZoom=0.5", 0.25, 0.0, 0.0),
        ("inner=1.6", 2.0, 0.0, 0.0),
        ("outer=0.2", 0.5, 0.0, 0.0),
        ("prec=4", 0.637, 0.0, 0.0),
        ("fovy=1.5708", 0.333, 0.0, 0.0),
    ] {
        let found = ring(&format!("--set {setting}"));
        assert!((found.0 / area / scale - 1.0).abs() < 0.05, "{setting}: {found:?}");
        assert!(
            (found.1 / pixels_a_unit - x).abs() < 0.05 && (found.2 / pixels_a_unit - y).abs() < 0.05,
            "{setting}: {found:?}"
        );
    }
    assert!(ring("--set prec=8 --set wireframe=true").0 < area / 2.0);
}

#[test]
fn a_frame_is_the_same_in_a_folder_and_a_hidden_window() {
    let sandbox = Sandbox::new();
    let alone = sandbox.render("--size 90x70 --frames 300");
    sandbox.expect(0, "render --size 90x70 --frames 7,299-300,2 --out frames");
    assert_eq!(std::fs::read_dir(sandbox.path("frames")).unwrap().count(), 4);
    assert_eq!(differing(&open(sandbox.path("frames/0300.png")), &alone), 0);

    let desktop = Desktop::new();
    let without_egl = sandbox.with("__EGL_VENDOR_LIBRARY_FILENAMES", "/nowhere").with("DISPLAY", &desktop.name);
    assert_eq!(beyond_rounding(&without_egl.render("--size 90x70 --frames 300"), &alone), None);
}

#[test]
fn init_copies_the_built_in_files_and_never_overwrites() {
    let sandbox = Sandbox::new();
    let built_in = sandbox.render("--size 80x80");
    sandbox.expect(0, "init .");
    assert_eq!(differing(&sandbox.render("--size 80x80"), &built_in), 0);
    sandbox.write("glsl/fragShader.glsl", fragment("", "0, 1, 0"));
    std::fs::remove_file(sandbox.path("cubeMap/yn.jpg")).unwrap();
    assert_mentions(&sandbox.expect(0, "init .").0, &["kept ./glsl/fragShader.glsl", "wrote 1 file"]);
    assert_eq!(centre(&sandbox.render("--size 80x80")), [0, 255, 0]);
}

#[test]
fn another_programs_glsl_folder_is_not_picked_up() {
    let sandbox = Sandbox::new();
    let built_in = sandbox.render("--size 80x80");
    sandbox.write("glsl/fragShader.glsl", fragment("", "0, 1, 0"));
    sandbox.write("cubeMap/notes.txt", "");
    assert_eq!(differing(&sandbox.render("--size 80x80"), &built_in), 0);
}
