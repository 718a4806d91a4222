//! Checks against material that cannot be published with the project: the book's recordings,
//! shaders and sky, and other people's skies and models. `ENVMAP_REFERENCE` is its folder.

use envmap::assets::sky::{Sky, seams};
use envmap::assets::{listing, model};
use nalgebra_glm::Vec3;

use crate::support::*;

fn sandbox() -> Sandbox {
    let folder =
        std::fs::canonicalize(std::env::var_os("ENVMAP_REFERENCE").expect("ENVMAP_REFERENCE is not set")).unwrap();
    let sandbox = crate::window::sandbox();
    sandbox.link(folder.join("book"), "book");
    sandbox.link(folder.join("corpus"), "corpus");
    sandbox.link(folder.join("cases"), "cases");
    sandbox
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn a_sample_of_each_recording_is_identical_with_our_shaders_and_the_books() {
    let sandbox = sandbox();
    for (sky, size, frames) in [
        ("lake", "800x800", "1,100,157,314,471,629"),
        ("probe", "640x360", "1-20,157,400,629"),
        ("probe-300", "333x517", "1,2,50,100"),
    ] {
        for shaders in ["", "--glsl book/glsl"] {
            sandbox.diff(
                "identical",
                &format!("book/traces/{sky}-{size}.trace --cube-map book/skies/{sky} --frames {frames} {shaders}"),
            );
        }
    }
    let lake = "book/traces/lake-800x800.trace --cube-map book/skies/lake --frames 1,100,157 --glsl book/glsl";
    sandbox.with("MESA_GL_VERSION_OVERRIDE", "4.1").diff("identical", lake);
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn the_port_makes_the_calls_of_the_books_recording_and_draws_its_pixels() {
    let sandbox = sandbox();
    crate::port::record(&sandbox, "book/skies/lake");
    let books = "book/traces/lake-800x800.trace";
    for frame in 1..=3 {
        let calls = crate::port::calls_of_frame(&sandbox, "port.trace", frame);
        assert_eq!(calls.len(), 38);
        assert_eq!(calls, crate::port::calls_of_frame(&sandbox, books, frame));
    }
    for recording in ["port.trace", books] {
        sandbox.diff("identical", &format!("{recording} --cube-map book/skies/lake --frames 1-10"));
    }
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn each_of_the_books_mistakes_is_named() {
    let sandbox = sandbox();
    for sky in ["", "--cube-map book/skies/probe"] {
        assert!(sandbox.diff("identical", &format!("book/mistakes/correct.trace {sky}")).causes.is_empty());
        for (mistake, cause) in [
            ("cube-map-never-loaded", "no loaded cube map"),
            ("faces-swapped", "+Y holds yn, and should hold yp"),
            ("fov-in-degrees", "60 was passed in degrees"),
            ("normal-matrix-is-model-view", "`normalMat` equals `mv_matrix`, and should be its inverse transpose"),
            ("not-seamless", "GL_TEXTURE_CUBE_MAP_SEAMLESS"),
            ("reflection-sign", "vec3 r = -reflect("),
            ("rotation-by-clock", "by the clock"),
            ("uniform-name-misspelt", "no `normalMatrix`"),
            ("winding-reversed", "glFrontFace(GL_CW)"),
        ] {
            let causes = sandbox.diff("different", &format!("book/mistakes/{mistake}.trace --frames 1-3 {sky}")).causes;
            assert_eq!(causes.len(), 1, "{causes:#?}");
            assert_mentions(&causes[0], &[cause]);
        }
    }
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn right_recordings_in_other_styles_pass() {
    for style in ["world-space", "dsa", "sampler-object", "blank-swap", "resized", "windows"] {
        let said =
            sandbox().expect(0, &format!("diff cases/recordings/right-{style}.trace --cube-map book/skies/probe")).0;
        assert!(!said.contains("error[") && !said.contains("warning["), "{said}");
    }
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn wrong_recordings_in_other_styles_have_their_causes_and_no_other() {
    for (case, ids, words) in [
        ("world-space-matrix-order", "shader-logic", "view * model"),
        ("dsa-matrix-order", "matrix-order", "mMat * vMat"),
        ("link-error", "shader-link", "vNorm"),
        ("empty-shaders", "shader-empty", "working folder"),
        ("mipmap-target", "texture-mipmaps", "glGenerateMipmap(GL_TEXTURE_2D)"),
        ("rgba-as-rgb", "texture-format", "four channels"),
        ("unequal-faces/program", "texture-face-size", "black"),
        ("unpack-alignment/program", "texture-alignment", "250"),
        ("swapped-files/program", "face-files", "xp holds xn"),
        ("stride", "attribute-stride", "stride of 3"),
        ("sky-last-depth-less", "depth-function", "xyww"),
        ("depth-mask", "depth-mask", "glDepthMask(GL_FALSE)"),
        ("two-mistakes", "index-type texture-mipmaps", "GL_UNSIGNED_SHORT"),
        ("multisampled", "samples", "4 samples"),
        ("random-turn", "motion", "the images match"),
        ("slow-clock", "motion", "the images match"),
        ("brick-wrong-unit", "texture-unbound", "bound to unit 2"),
    ] {
        let reference = match case {
            "brick-wrong-unit" => "--against cases/recordings/brick-solution.trace",
            _ if case.contains('/') => "",
            _ => "--cube-map book/skies/probe",
        };
        let report = sandbox().diff("different", &format!("cases/recordings/{case}.trace {reference}"));
        assert_eq!(report.ids().join(" "), ids, "{case}: {:#?}", report.causes);
        assert_mentions(&report.causes.join("\n"), &[words]);
    }
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn each_finding_is_at_the_guilty_call_and_check_finds_those_that_need_no_reference() {
    let sandbox = sandbox();
    for (case, ids, call, is_found_by_check) in [
        ("buffer-overwritten", "buffer-overwritten", "3rd `glBufferData`", true),
        ("location-never-asked", "uniform-location", "5th `glUniformMatrix4fv`", true),
        ("guessed-locations", "uniform-location", "`glUniformMatrix4fv`", true),
        ("attrib-bound-after-link", "attribute-location", "1st `glBindAttribLocation`", true),
        ("dangling-source", "shader-source", "`glShaderSource`", true),
        ("samplers-share-unit", "sampler-clash", "1st `glUniform1i`", true),
        ("storage-per-face", "texture-missing", "1st `glTexStorage2D`", true),
        ("arrays-for-elements", "draw-mode", "2nd `glDrawArrays`", false),
        ("torus-index-slip", "shape", "4th `glBufferData`", false),
        ("normal-not-transformed", "shader-logic", "`vNormal` is in model space; the book's is in view space", false),
        ("stray-draw-bad-normals", "attribute-values", "3rd `glBufferData`", false),
        ("stale-normal-matrix", "matrix-normal draw-extra", "2nd `glDrawElements`", true),
        ("many-edits", "attribute-buffer matrix-value matrix-value winding shape", "7th `glBindBuffer`", true),
    ] {
        let report = sandbox.diff("different", &format!("cases/recordings/{case}.trace --cube-map book/skies/probe"));
        assert_eq!(report.ids().join(" "), ids, "{case}: {:#?}", report.causes);
        assert_mentions(&report.causes[0].lines().take(2).collect::<String>(), &[call]);
        if is_found_by_check {
            assert_eq!(sandbox.check("failed", &format!("cases/recordings/{case}.trace")).ids(), report.ids()[..1]);
        }
    }
    // Reading past a buffer's end is undefined. A compatibility context may do without a vertex array.
    for (case, id, verdict, severity) in [
        ("sky-buffer-short", "attribute-buffer", "failed", "error"),
        ("no-vertex-array", "vertex-array", "passed", "warning"),
    ] {
        let recording = format!("cases/recordings/{case}.trace");
        assert_eq!(
            sandbox.diff("identical", &format!("{recording} --cube-map book/skies/probe")).ids_of("warning"),
            [id]
        );
        assert_eq!(sandbox.check(verdict, &recording).ids_of(severity), [id]);
    }
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn screenshots_as_desktops_make_them_get_their_verdicts() {
    let sandbox = sandbox();
    let shots = listing::visible_entries(&sandbox.path("cases/screenshots")).unwrap();
    assert!(!shots.is_empty());
    for name in shots.iter().map(|path| listing::file_name(path)) {
        sandbox.expect(
            i32::from(!name.starts_with("right-")),
            &format!("diff cases/screenshots/{name} --cube-map book/skies/lake"),
        );
    }
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn each_tiny_program_is_identical_to_itself_and_different_from_its_twin() {
    let pair = |actual: &str, name: &str| {
        format!("cases/recordings/pairs/{name}-{actual}.trace --against cases/recordings/pairs/{name}-good.trace")
    };
    for (name, call) in [("point", "glPointSize("), ("tess", "glPatchParameteri("), ("blend", "glBlendFunc(")] {
        sandbox().diff("identical", &pair("good", name));
        assert_mentions(&sandbox().diff("different", &pair("bad", name)).causes.concat(), &[call]);
    }
    sandbox().diff("identical", &pair("good", "inst"));
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn the_brick_exercise_matches_its_solution_in_every_pixel() {
    sandbox().diff("identical", "cases/recordings/brick-solution.trace --glsl brick --cube-map book/skies/probe");
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn a_recording_that_is_cut_short_says_so() {
    let sandbox = sandbox();
    sandbox.tool("apitrace").args(["repack", "book/traces/probe-640x360.trace", "plain.trace"]).output().unwrap();
    let whole = std::fs::read(sandbox.path("plain.trace")).unwrap();
    sandbox.write("early.trace", &whole[..whole.len() / 2]);
    sandbox.fails("diff early.trace", &["cut short"]);
    sandbox.write("late.trace", [&whole[..], &[9, 0, 0, 0, 1]].concat());
    assert_mentions(&sandbox.diff("identical", "late.trace --frames 1").notes, &["cut short after frame"]);
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn real_skies_load_with_their_seams_closed() {
    let sandbox = sandbox();
    let singles = [
        "cinder_horizontal_cross.jpg",
        "cinder_humus_sf.jpg",
        "cinder_vertical.hdr",
        "cinder_vertical_cross.png",
        "dresden_square_1k.hdr",
        "lakeIslandSkyBox.jpg",
    ];
    for name in ["drei_px", "logl_words", "quake_miramar", "wf_pos-x"]
        .map(String::from)
        .into_iter()
        .chain(singles.map(|name| format!("single/{name}")))
    {
        let sky = Sky::load(Some(&sandbox.path(&format!("corpus/skies/{name}")))).unwrap();
        let faces: Vec<_> = sky.faces.iter().map(|levels| levels[0].clone()).collect();
        // A seam should be no more of a step than lies between any two texels a few apart.
        let step = |face: &image::RgbImage| {
            face.iter().zip(&face.as_raw()[9..]).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>()
                / face.len() as f64
        };
        let (across, within) = (f64::from(seams::mismatch(&faces)), faces.iter().map(step).sum::<f64>() / 6.0);
        assert!(
            across < within + 1.0 && seams::put_in_order(faces.clone()) == faces,
            "{name}: {across} across, {within} within"
        );
    }
}

#[test]
#[ignore = "needs ENVMAP_REFERENCE"]
fn real_models_load_unless_they_have_no_surface_or_a_bad_number() {
    let sandbox = sandbox();
    let mut refused = Vec::new();
    for folder in ["assimp", "book", "common3d", "tinyobjloader", "tobj", "webglfundamentals"] {
        for path in listing::visible_entries(&sandbox.path(&format!("corpus/obj/{folder}")))
            .unwrap()
            .iter()
            .filter(|path| path.extension().is_some_and(|found| found == "obj"))
        {
            match model::load(path) {
                Ok(mesh) => assert!(
                    mesh.normals.iter().chain(&mesh.tangents).all(|&unit| (Vec3::from(unit).norm() - 1.0).abs() < 1e-4),
                    "{path:?}"
                ),
                Err(_) => refused.push(listing::file_name(path)),
            }
        }
    }
    refused.sort();
    assert_eq!(
        refused,
        [
            "line-prim.obj",
            "lines.obj",
            "number_formats.obj",
            "point_cloud.obj",
            "points-prim.obj",
            "testline.obj",
            "testpoints.obj"
        ]
    );
}
