use crate::support::*;

const SMALL: &str = "--glsl mine --size 64x64 --cube-map data/skies/probe";

fn with_fragment(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("mine/fragShader.glsl", text);
    sandbox
}

#[test]
fn encodings_line_ends_and_comments_make_no_difference() {
    let clean = fragment("// café\n/* 日本語 */", "0.2, 0.4, 0.6");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>()
    };
    // In Shift JIS this character ends in the byte of a backslash.
    let shift_jis = encoding_rs::SHIFT_JIS.encode(&fragment("// 表", "0.2, 0.4, 0.6")).0.into_owned();
    for bytes in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("// first\n\n{}", clean.trim_end()).into_bytes(),
        encoding_rs::WINDOWS_1252.encode(&clean).0.into_owned(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        shift_jis,
    ] {
        assert_eq!(centre(&with_fragment(&bytes).render(SMALL)), [51, 102, 153], "{bytes:?}");
    }
}

#[test]
fn mistakes_are_placed_by_file_line_and_column() {
    for (text, expected) in [
        (fragment("", "0.2,\u{a0}0.4, 0.6"), &["mine/fragShader.glsl:5:26: error: a no-break space"][..]),
        (fragment("", "1.0 \u{2013} 0.4, 0, 0"), &["fragShader.glsl:5:26: error: a typographic dash"]),
        (
            fragment("", "0.0,  /* é */ \t oops, 0.0"),
            &["fragShader.glsl:5:38: error", "oops", "    5 |     fragColor = "],
        ),
        (fragment("#line 900", "oops"), &["fragShader.glsl:5:22: error"]),
        (fragment("/* open", "0, 0, 0"), &["fragShader.glsl:2:1: error: this comment is never closed"]),
        (fragment("#include \"gone.glsl\"", "0, 0, 0"), &["fragShader.glsl:2:1: error", "mine/gone.glsl is missing"]),
        (fragment("in vec2 vNormal;", "vNormal, 0"), &["cannot link", "vNormal"]),
        (fragment("uniform mat3 v_matrix;", "v_matrix[0]"), &["fragShader.glsl:2:14: error", "as a mat4"]),
        (String::new(), &["mine/fragShader.glsl is empty"]),
    ] {
        with_fragment(text).render_fails(SMALL, expected);
    }
}

#[test]
fn includes_are_followed_and_errors_traced_through_them() {
    let sandbox = with_fragment(fragment(
        "#include \"lib/a.glsl\"\n#include \"lib/b.glsl\"\n#if 0\n#include \"gone\"\n#endif",
        "a()",
    ));
    sandbox.write("mine/lib/a.glsl", "#include \"b.glsl\"\nvec3 a() { return vec3(b, 0, 0); }");
    sandbox.write("mine/lib/b.glsl", "#pragma once\nconst float b = 1.0;");
    assert_eq!(centre(&sandbox.render(SMALL)), [255, 0, 0]);

    sandbox.write("mine/lib/a.glsl", "#include \"b.glsl\"\n\nvec3 a() { return vec3(c); }");
    sandbox.render_fails(SMALL, &["mine/lib/a.glsl:3:24: error"]);

    sandbox.write("mine/lib/b.glsl", "#include \"a.glsl\"\n");
    sandbox.render_fails(SMALL, &["include cycle: mine/lib/a.glsl -> mine/lib/b.glsl -> mine/lib/a.glsl"]);
}

#[test]
fn a_misnamed_file_is_not_quietly_replaced_by_the_built_in_one() {
    for name in ["vertshader.glsl", "vertShader.glsl.txt"] {
        let sandbox = with_fragment(fragment("", "0, 0, 0"));
        sandbox.write(&format!("mine/{name}"), "");
        sandbox.render_fails(SMALL, &[name, "should be named vertShader.glsl"]);
    }
}

#[test]
fn warnings_show_every_time_and_so_does_what_nothing_feeds() {
    let sandbox = with_fragment(fragment(
        "uniform mat4 t_matrix;\nuniform float k;\nfloat f() { float u; return u; }",
        "t_matrix[0].x, k, f()",
    ));
    let vertex = std::fs::read_to_string(project("glsl/vertShader.glsl")).unwrap();
    sandbox.write(
        "mine/vertShader.glsl",
        vertex
            .replace("void main", "layout (location = 7) in vec4 extra;\nvoid main")
            .replace("position, 1.0)", "position, 1.0) + extra"),
    );
    for _ in 0..2 {
        let said = sandbox.expect(0, &format!("render {SMALL} --out a.png")).1;
        assert_mentions(
            &said,
            &[
                "fragShader.glsl:4:",
                "warning",
                "2:14: warning: nothing feeds the uniform `t_matrix`",
                "uniform `k`",
                "attribute `extra` at location 7",
            ],
        );
    }
    assert!(!sandbox.expect(0, &format!("render {SMALL} --set k=1 --out a.png")).1.contains("`k`"));
}

#[test]
fn uniforms_start_from_their_initialisers_and_can_be_set() {
    let declarations = "uniform float k = 0.1 + 0.1; // 0..1\nuniform ivec2 n = ivec2(1, 102);\n\
        uniform bool on = true;\nuniform uint spare;\nuniform float inner = 1.0;";
    let sandbox = with_fragment(fragment(declarations, "k * inner, n.y / 255.0, on"));
    assert_eq!(centre(&sandbox.render(SMALL)), [51, 102, 255]);
    assert_eq!(
        centre(
            &sandbox
                .render(&format!("{SMALL} --set k=1 --set n=0,7 --set on=false --set spare=3 --set uniform.inner=0.6"))
        ),
        [153, 7, 0]
    );
    sandbox.render_fails(&format!("{SMALL} --set k=2"), &["k=2", "from 0 to 1"]);
    sandbox.render_fails(&format!("{SMALL} --set n=1.5,2"), &["whole numbers x,y"]);
}

#[test]
fn time_frame_and_resolution_come_from_the_frame_number_and_size() {
    let sandbox = with_fragment(fragment(
        "uniform float time;\nuniform int frame;\nuniform vec2 resolution;",
        "vec3(time, frame, resolution.x) / 255.0",
    ));
    assert_eq!(centre(&sandbox.render(&format!("{SMALL} --frames 240 --set spin=false"))), [4, 240, 64]);
}

#[test]
fn texture_coordinates_and_tangents_are_attributes_2_and_3() {
    let sandbox = with_fragment(fragment("in vec3 probe;", "probe"));
    let vertex = "#version 430\nlayout (location = 0) in vec4 p;\nlayout (location = 2) in vec2 st;\n\
        layout (location = 3) in vec3 tangent;\n\
        uniform mat4 mv_matrix, proj_matrix;\nout vec3 probe;\nvoid main() { probe = vec3(st.s / 2, tangent.x, \
        tangent.z); gl_Position = proj_matrix * mv_matrix * p; }";
    sandbox.write("mine/vertShader.glsl", vertex);
    // The point nearest the camera is three quarters of the way round, heading for +x.
    let [s, x, z] = centre(&sandbox.render("--glsl mine --size 301x301"));
    assert!(s.abs_diff(191) <= 1 && x >= 254 && z <= 1, "{s} {x} {z}");
}

#[test]
fn geometry_and_tessellation_stages_are_picked_up_by_name() {
    let sandbox = with_fragment(fragment("in vec3 paint;", "paint"));
    let control = "#version 430\nlayout (vertices = 3) out;\nvoid main() { gl_out[gl_InvocationID].gl_Position = \
        gl_in[gl_InvocationID].gl_Position;\n\
        gl_TessLevelOuter = float[](2, 2, 2, 2); gl_TessLevelInner = float[](2, 2); }";
    let evaluation = "#version 430\nlayout (triangles) in;\nout vec3 paint;\nvoid main() { paint = vec3(0, 0, 1);\n\
        gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord; }";
    sandbox.write("mine/tessCShader.glsl", control);
    sandbox.write("mine/tessEShader.glsl", evaluation);
    assert_eq!(centre(&sandbox.render(SMALL)), [0, 0, 255]);

    let geometry = "#version 430\nlayout (triangles) in;\nlayout (triangle_strip, max_vertices = 3) out;\n\
        out vec3 paint;\n\
        void main() { for (int i = 0; i < gl_in.length(); i++) { paint = vec3(1, 1, 0); gl_Position = \
        gl_in[i].gl_Position; EmitVertex(); } }";
    sandbox.write("mine/geomShader.glsl", geometry);
    assert_eq!(centre(&sandbox.render(SMALL)), [255, 255, 0]);
    sandbox.write("mine/geomShader.glsl", geometry.replace("(triangles)", "(points)"));
    sandbox.render_fails(SMALL, &["layout (triangles) in;"]);
}

#[test]
fn each_shader_set_changes_the_torus_and_leaves_the_sky() {
    let sandbox = Sandbox::new();
    let options = "--size 160x160 --frames 100 --cube-map data/skies/probe";
    let mut seen = vec![sandbox.render(options)];
    for set in
        ["glass", "dispersion", "rough-metal", "normal-colours", "normal-lines", "brick", "lit-chrome", "normal-map"]
    {
        assert_eq!(
            sandbox.expect(0, &format!("render {options} --glsl sets/{set} --out set.png")).1,
            "",
            "{set} has no warning"
        );
        let picture = open(sandbox.path("set.png"));
        assert!(seen.iter().all(|other| (1500..5000).contains(&differing(other, &picture))), "{set}");
        seen.push(picture);
    }
    // Glass that bends nothing is invisible, but for what its rim mirrors.
    let clear = sandbox.render(&format!("{options} --glsl sets/glass --set refractiveIndex=1 --set tint=1,1,1"));
    assert_eq!(clear[(80, 100)], sandbox.render(&format!("{options} --set torLocZ=50"))[(80, 100)]);
}
