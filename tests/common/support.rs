//! Runs envmap in a scratch folder, and checks pictures.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use envmap::compare::pixels::Difference;
use image::{ImageError, RgbImage};
use serde_json::Value;

pub const ENVMAP: &str = env!("CARGO_BIN_EXE_envmap");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Not by `image::open`, which would compile every decoder again in each test program.
pub fn open(path: impl AsRef<Path>) -> RgbImage {
    let image = fs::read(&path).map_err(ImageError::from).and_then(|bytes| image::load_from_memory(&bytes));
    image.unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display())).into_rgb8()
}

pub fn differing(a: &RgbImage, b: &RgbImage) -> u64 {
    Difference::between(a, b).pixels
}

pub fn count(image: &RgbImage, colour: [u8; 3]) -> usize {
    image.pixels().filter(|pixel| pixel.0 == colour).count()
}

pub fn centre(image: &RgbImage) -> [u8; 3] {
    image[(image.width() / 2, image.height() / 2)].0
}

/// A fragment shader with these declarations, whose colour is this expression.
pub fn fragment(declarations: &str, colour: &str) -> String {
    format!(
        "#version 430\n{declarations}\nout vec4 fragColor;\nvoid main() {{\n    fragColor = vec4({colour}, 1.0);\n}}\n"
    )
}

#[track_caller]
pub fn assert_mentions(text: &str, expected: &[&str]) {
    for part in expected {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// An empty working folder, but for the links `data` (the tests' own) and `sets` (the project's `glsl`).
pub struct Sandbox {
    folder: tempfile::TempDir,
    /// The words that start envmap.
    pub envmap: Vec<OsString>,
    pub variables: Vec<(&'static str, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap(), envmap: vec![ENVMAP.into()], variables: Vec::new() };
        sandbox.link(project("tests/data"), "data");
        sandbox.link(project("glsl"), "sets");
        sandbox
    }

    pub fn with(mut self, variable: &'static str, value: &str) -> Self {
        self.variables.push((variable, value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The path, with its folder made.
    pub fn place(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.path(name)
    }

    pub fn link(&self, target: impl AsRef<Path>, name: &str) {
        std::os::unix::fs::symlink(target, self.place(name)).unwrap();
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.place(name), contents).unwrap();
    }

    pub fn write_script(&self, name: &str, line: &str) {
        self.write(name, format!("#!/bin/sh\n{line}\n"));
        fs::set_permissions(self.path(name), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn save(&self, name: &str, image: &RgbImage) {
        image.save(self.place(name)).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn tool(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .envs(self.variables.clone());
        command
    }

    /// Runs g++ with these arguments, linking with GLEW and GLFW.
    #[track_caller]
    pub fn compile(&self, arguments: &str) {
        self.compile_in(".", arguments);
    }

    pub fn compile_in(&self, folder: &str, arguments: &str) {
        let output = self
            .tool("g++")
            .current_dir(self.path(folder))
            .args(arguments.split_whitespace())
            .args(["-lGLEW", "-lglfw", "-lGL"])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// `arguments` are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.tool(&self.envmap[0]);
        command.args(&self.envmap[1..]).args(shlex::split(arguments).unwrap());
        command
    }

    /// Standard output, then standard error.
    #[track_caller]
    pub fn expect(&self, status: i32, arguments: &str) -> (String, String) {
        let Output { status: got, stdout, stderr } = self.command(arguments).output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8_lossy(&stdout).into_owned(), String::from_utf8_lossy(&stderr).into_owned());
        assert!(
            got.code() == Some(status) && !stderr.contains("panicked"),
            "envmap {arguments}: {got}\n{stdout}{stderr}"
        );
        (stdout, stderr)
    }

    #[track_caller]
    pub fn render(&self, arguments: &str) -> RgbImage {
        self.expect(0, &format!("render {arguments} --out rendered.png"));
        open(self.path("rendered.png"))
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str, expected: &[&str]) {
        assert_mentions(&self.expect(2, arguments).1, expected);
    }

    /// Fails as `fails` does, and leaves no picture.
    #[track_caller]
    pub fn render_fails(&self, arguments: &str, expected: &[&str]) {
        self.fails(&format!("render {arguments} --out refused.png"), expected);
        assert!(!self.path("refused.png").exists());
    }

    /// As `render_fails`, with too little memory to load anything large.
    #[track_caller]
    pub fn refuses_in_little_memory(&self, arguments: &str, expected: &[&str]) {
        let script = format!("ulimit -d 400000; exec \"$0\" render {arguments} --out refused.png");
        let output = self
            .tool("sh")
            .args(["-c", &script, ENVMAP])
            .env("LP_NUM_THREADS", "1")
            .env("RAYON_NUM_THREADS", "2")
            .output()
            .unwrap();
        assert_mentions(&String::from_utf8_lossy(&output.stderr), expected);
        assert_eq!(output.status.code(), Some(2));
    }

    /// Whether envmap draws with the renderer that made the golden frames.
    pub fn is_on_the_golden_renderer(&self) -> bool {
        self.save("any.png", &self.render("square"));
        let renderer = &self.diff("identical", "any.png --scene square").json["renderer"];
        let is_golden = cfg!(target_arch = "x86_64") && renderer == "llvmpipe (LLVM 15.0.6, 256 bits)";
        if !is_golden {
            // Unlike `eprintln!`, this shows when the test passes.
            envmap::system::terminal::say(format_args!(
                "\nwarning: the golden frames were NOT compared exactly: {renderer} is not the renderer that made them"
            ));
        }
        is_golden
    }

    #[track_caller]
    pub fn diff(&self, verdict: &str, arguments: &str) -> Report {
        self.judge("diff", verdict, arguments)
    }

    #[track_caller]
    pub fn check(&self, verdict: &str, arguments: &str) -> Report {
        self.judge("check", verdict, arguments)
    }

    #[track_caller]
    fn judge(&self, command: &str, verdict: &str, arguments: &str) -> Report {
        let json: Value = serde_json::from_str(
            &self
                .expect(i32::from(["different", "failed"].contains(&verdict)), &format!("{command} {arguments} --json"))
                .0,
        )
        .unwrap();
        assert_eq!(json["verdict"], verdict, "{arguments}: {json:#}");
        let list = |key: &str| {
            json[key].as_array().unwrap().iter().map(|text| text.as_str().unwrap().to_owned()).collect::<Vec<_>>()
        };
        Report { causes: list("causes"), notes: list("notes").join("\n"), json }
    }
}

pub struct Report {
    pub causes: Vec<String>,
    pub notes: String,
    pub json: Value,
}

impl Report {
    /// Those of the errors.
    pub fn ids(&self) -> Vec<&str> {
        self.ids_of("error")
    }

    pub fn ids_of(&self, severity: &str) -> Vec<&str> {
        let findings =
            self.json["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == severity);
        findings.map(|finding| finding["id"].as_str().unwrap()).collect()
    }
}
