use std::fs;

use crate::desktop::Desktop;
use crate::support::*;

#[test]
fn bad_arguments_are_named_with_the_way_out() {
    let sandbox = Sandbox::new();
    for (arguments, expected) in [
        ("--set cameraz=4", &["no setting `cameraz`", "Did you mean `cameraZ`"][..]),
        ("--set prec=2", &["prec=2", "from 3 to 1024"]),
        ("--set fovy=60", &["fovy=60", "radians"]),
        ("--set cameraZ=nan", &["expected a number"]),
        ("--set cameraZ", &["NAME=VALUE"]),
        ("lit-cube --set scale=1,2", &["x,y,z"]),
        ("transforms --set chain=spin(3)", &["spin", "translate, scale"]),
        ("--size 0x10", &["from 1 to"]),
        ("--size 20000x10", &["16384"]),
        ("--frames 0", &["frames run from 1"]),
        ("--frames 1-3", &["holds one frame", "folder"]),
        ("--glsl nowhere", &["nowhere", "envmap init"]),
        ("--glsl data", &["none of this scene's shaders", "fragShader.glsl"]),
        ("--cube-map nowhere", &["nowhere", "six faces"]),
        ("--model nowhere.obj", &["nowhere.obj"]),
        ("square --model data/obj/neg.obj", &["no place for a model"]),
        ("teapot", &["lit-cube"]),
    ] {
        sandbox.render_fails(arguments, expected);
    }
}

#[test]
fn an_output_that_cannot_be_written_loses_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "mine");
    sandbox.fails("render square --out file/a.png", &["cannot write file/a.png"]);
    sandbox.fails("render square --out file", &["cannot write file"]);
    sandbox.fails("render square --out a.jpg", &["FILE.png"]);
    assert_eq!(fs::read(sandbox.path("file")).unwrap(), b"mine");

    sandbox.save("panorama.png", &image::RgbImage::new(8, 4));
    sandbox.fails("render --cube-map panorama.png --out panorama.png", &["part of the sky"]);
}

#[test]
fn no_display_and_too_old_a_driver_are_explained() {
    Sandbox::new().fails("", &["no display", "envmap render"]);
    Sandbox::new().with("DISPLAY", "nonsense").fails("run", &["cannot open the display", "envmap render"]);
    let old = || {
        Sandbox::new()
            .with("MESA_GL_VERSION_OVERRIDE", "4.0")
            .with("__EGL_VENDOR_LIBRARY_FILENAMES", "/usr/share/glvnd/egl_vendor.d/50_mesa.json")
    };
    old().render_fails("", &["needs OpenGL 4.3", "driver"]);
    let desktop = Desktop::new();
    old().with("DISPLAY", &desktop.name).fails("run", &["needs OpenGL 4.3"]);
}

#[test]
fn scenes_lists_every_setting_and_every_preset_draws_without_a_warning() {
    let sandbox = Sandbox::new();
    let listing = sandbox.expect(0, "scenes").0;
    for info in envmap::scenes::SCENES {
        let mut instance = envmap::scenes::Instance::new(info);
        for setting in instance.settings() {
            assert_mentions(&listing, &[&format!("{}={}", setting.name, setting.default), &setting.domain.to_string()]);
        }
        let mut views = vec![Vec::new()];
        for preset in 0..instance.scene.preset_names().len() {
            instance.apply_preset(preset);
            views.push(instance.changed());
        }
        for settings in views {
            let options: String = settings.iter().map(|(name, value)| format!(" --set '{name}={value}'")).collect();
            assert_eq!(sandbox.expect(0, &format!("render {} --size 200x200 --out a.png{options}", info.name)).1, "");
            assert!(count(&open(sandbox.path("a.png")), [0; 3]) < 39_900, "{options}");
        }
    }
}

#[test]
fn the_version_is_told_and_bash_completes_commands_options_and_scenes() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.expect(0, "--version").0, format!("envmap {}\n", env!("CARGO_PKG_VERSION")));
    sandbox.write("envmap.bash", sandbox.expect(0, "completions bash").0);
    for (typed, expected) in
        [("ren", "render"), ("render --sam", "--samples"), ("render lit", "lit-cube"), ("tor", "torus")]
    {
        let script = format!(
            "source envmap.bash; COMP_WORDS=(envmap {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _envmap envmap ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[*]}}"
        );
        assert_eq!(
            sandbox.tool("bash").args(["-c", &script]).output().unwrap().stdout,
            format!("{expected}\n").as_bytes()
        );
    }
    for shell in ["zsh", "fish", "powershell"] {
        assert_mentions(&sandbox.expect(0, &format!("completions {shell}")).0, &["cube-map"]);
    }
}
