use envmap::assets::{Mesh, model};
use nalgebra_glm::Vec3;

use crate::support::*;

const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n";
pub const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
    f 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";
const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn load(text: impl AsRef<[u8]>) -> Mesh {
    let sandbox = Sandbox::new();
    sandbox.write("m.obj", text);
    model::load(&sandbox.path("m.obj")).unwrap_or_else(|error| panic!("{error:#}"))
}

/// Each corner's position and normal, and its triangle's normal scaled by the triangle's area.
fn corners(mesh: &Mesh) -> Vec<[Vec3; 3]> {
    let triangle = |indices: &[u32; 3]| {
        let [a, b, c] = indices.map(|index| Vec3::from(mesh.positions[index as usize]));
        indices.map(|index| {
            [mesh.positions[index as usize].into(), mesh.normals[index as usize].into(), (b - a).cross(&(c - a)) / 2.0]
        })
    };
    mesh.indices.as_chunks().0.iter().flat_map(triangle).collect()
}

#[test]
fn a_file_as_people_save_it_gives_the_same_mesh_as_a_clean_one() {
    let clean = corners(&load(TRIANGLE));
    assert!(
        clean.len() == 3
            && clean.iter().all(|[position, normal, _]| *normal == Vec3::z() && (position.norm() - 1.0).abs() < 1e-6)
    );
    for name in [
        "bom_first_v",
        "continuation",
        "cr",
        "dangling_vt_vn",
        "empty_usemtl",
        "latin1",
        "neg",
        "trailing_comment",
        "vt1",
    ] {
        assert_eq!(
            corners(&load(std::fs::read(project(&format!("tests/data/obj/{name}.obj"))).unwrap())),
            clean,
            "{name}"
        );
    }
    let utf16: Vec<u8> = format!("\u{feff}{TRIANGLE}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(corners(&load(utf16)), clean);
    for text in [
        "mtllib gone.mtl\r\nv 0 0 0 1 0 0\r\nv\t1  0 0\r\nv 0 1 0 0.5\r\no a b\r\nf 1 2 \\\r\n3",
        "f 1 2 3\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 9 9 9\nl 1 2 4\np 4\n",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 0\nf 1//1 2//1 3//1\nf 1 1 2\n",
        "v 5000000 7000000 0\nv 5000000.125 7000000 0\nv 5000000 7000000.125 0\nf 1/0/0 2/0/0 3/0/0\n",
    ] {
        assert_eq!(corners(&load(text)), clean, "{text}");
    }
}

#[test]
fn given_normals_stay_with_their_own_faces() {
    let found = corners(&load(std::fs::read(project("tests/data/obj/mixed_normals.obj")).unwrap()));
    assert_eq!(
        found.iter().map(|[_, normal, _]| *normal).collect::<Vec<_>>(),
        [[Vec3::z(); 3], [Vec3::x(); 3]].concat()
    );
}

#[test]
fn hard_edges_stay_hard_unless_a_smoothing_group_says_otherwise() {
    let is_flat = |[_, normal, face]: &[Vec3; 3]| (normal - face.normalize()).norm() < 1e-5;
    let is_round = |[position, normal, _]: &[Vec3; 3]| (normal - position).norm() < 1e-5;
    assert!(corners(&load(CUBE)).iter().all(is_flat));
    assert!(corners(&load(format!("s 1\n{CUBE}"))).iter().all(is_round));
    assert!(corners(&load(CUBE.replace("f 4 3 2 1", "s 1\nf 4 3 2 1\ns 2")))[..6].iter().all(is_flat));

    // Two panels, listed apart, that meet at a shallow angle.
    let roof = "v -1 0 0\nv 0 0.1 0\nv 0 0.1 -1\nf 1 2 3\ng other\nv 0 0.1 0\nv 1 0 0\nv 0 0.1 -1\nf 4 5 6\n";
    assert!(
        corners(&load(roof))
            .iter()
            .filter(|[position, ..]| position.x == 0.0)
            .all(|[_, normal, _]| (normal - Vec3::y()).norm() < 1e-5)
    );
    assert!(corners(&load(format!("s off\n{roof}"))).iter().all(is_flat));
}

#[test]
fn concave_polygons_keep_their_area() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..20 {
        let count = random.usize(2..12) * 2;
        let point = |i: usize| {
            let (angle, radius) =
                (i as f32 / count as f32 * std::f32::consts::TAU, if i.is_multiple_of(2) { 1.0 } else { 0.2 });
            format!("v {} {} {}\n", radius * angle.cos(), radius * angle.sin() * 0.6, radius * angle.sin() * 0.8)
        };
        let face: String = (1..=count).map(|i| format!(" {i}")).collect();
        let found = corners(&load((0..count).map(point).collect::<String>() + "f" + &face));
        // Triangles that spill outside the outline would face the other way, or overlap.
        let (signed, unsigned) = found
            .iter()
            .fold((Vec3::zeros(), 0.0), |(signed, unsigned), [.., area]| (signed + area, unsigned + area.norm()));
        assert!((signed.norm() / unsigned - 1.0).abs() < 1e-4 && signed.z > 0.0, "{count} corners");
    }
}

#[test]
fn open_and_inconsistently_wound_meshes_show_no_holes() {
    let sandbox = Sandbox::new();
    sandbox.write("white/fragShader.glsl", fragment("", "1, 1, 1"));
    sandbox.write("cube.obj", CUBE);
    sandbox.write("mixed.obj", format!("{CORNERS}f 1 2 3 4\nf 8 7 6 5\nf 1 2 6 5\nf 6 7 3 2\nf 7 8 4 3\nf 4 1 5 8\n"));
    sandbox.write("front.obj", TRIANGLE);
    sandbox.write("back.obj", TRIANGLE.replace("1 2 3", "3 2 1"));
    for scene in ["lit-cube", "torus --frames 40 --size 200x200 --cube-map data/skies/probe --glsl white"] {
        for (good, odd) in [("cube", "mixed"), ("front", "back")] {
            let [good, odd] = [good, odd].map(|name| sandbox.render(&format!("{scene} --model {name}.obj")));
            assert!(differing(&good, &odd) < 5 && count(&good, [255, 0, 0]) + count(&good, [255; 3]) > 1000, "{scene}");
        }
    }
}

#[test]
fn tangents_follow_the_texture() {
    let mesh = load("v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 0 1\nvt 1 0\nf 1/1 2/2 3/3\n");
    assert_eq!((mesh.tangents, mesh.tex_coords[2]), (vec![[0.0, 1.0, 0.0]; 3], [1.0, 0.0]));
}

#[test]
fn a_bad_file_gets_its_line_and_cause() {
    let sandbox = Sandbox::new();
    for (text, expected) in [
        ("v 0 0 0\r\nv 1 0 0\r\n\r\nf 1 2 3\r\n", &["bad.obj", "line 4", "index 3 is out of range"][..]),
        ("v 0 0 0\nf -1 -2 -3\n", &["line 2", "-2 is out of range"]),
        ("v 0 0 0\nf 0 1 1\n", &["line 2", "counts from 1"]),
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 1\nf 1//1 2//1 3//2\n", &["line 5", "normal index 2"]),
        ("v 0 \\\n0 0\nv nan 0 0\n", &["line 3", "not a finite number"]),
        ("v 0,5 0 0\n", &["line 1", "comma"]),
        ("v 0 0\n", &["line 1", "needs 3 numbers"]),
        ("v 0 0 0\nv 1 0 0\nl 1 2\n", &["no faces"]),
        ("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", &["any area"]),
        ("Dear reader,\n", &["not an OBJ"]),
        ("glTF\x02\0\0\0", &["line 1", "not an OBJ"]),
    ] {
        sandbox.write("bad.obj", text);
        sandbox.render_fails("lit-cube --model bad.obj", expected);
    }
}

#[test]
fn too_many_triangles_are_refused_before_any_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("huge.obj", format!("{CORNERS}{}", format!("f{}\n", " 1".repeat(1002)).repeat(20_001)));
    sandbox.refuses_in_little_memory("lit-cube --model huge.obj", &["limit of 20 million triangles"]);
}

#[test]
fn an_unfitted_model_keeps_its_own_place_and_size() {
    let sandbox = Sandbox::new();
    // The book's torus, moved along the axis that it rotates about.
    let (torus, mut text) = (Mesh::from(&envmap::book::torus::Torus::new(0.5, 0.25, 24)), String::new());
    for ([x, y, z], [nx, ny, nz]) in torus.positions.iter().zip(&torus.normals) {
        text += &format!("v {} {y} {z}\nvn {nx} {ny} {nz}\n", x + 1.0);
    }
    for [a, b, c] in torus.indices.as_chunks().0.iter().map(|three| three.map(|index| index + 1)) {
        text += &format!("f {a}//{a} {b}//{b} {c}//{c}\n");
    }
    sandbox.write("moved.obj", text);
    sandbox.write("white/fragShader.glsl", fragment("", "1, 1, 1"));
    let render = |options: &str| sandbox.render(&format!("--frames 100 --size 300x300 --glsl white {options}"));
    let expected = render("--set inner=0.5 --set outer=0.25 --set prec=24 --set torLocX=1");
    assert!(differing(&render("--model moved.obj --set fitModel=false"), &expected) < 5);
    assert!(differing(&render("--model moved.obj"), &expected) > 5000);

    sandbox.write("cube.obj", CUBE.replace(" 0", " -1"));
    assert!(
        differing(&sandbox.render("lit-cube --model cube.obj --set fitModel=false"), &sandbox.render("lit-cube")) < 5
    );
}
