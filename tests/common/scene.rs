//! A copy of `tests/programs/cpp/scene/plain` that can be edited, built, and asked for its own picture.

use std::fs;
use std::sync::LazyLock;

use image::{RgbImage, imageops};
use serde_json::{Value, json};

use crate::desktop::Desktop;
use crate::support::*;

const SIZE: (u32, u32) = (200, 160);
/// The program ends after frame 12, or saves the frame that OWN_FRAME names and ends then.
const SWAP: &str = r#"
    static int frame = 0;
    const char* wanted = getenv("OWN_FRAME");
    if (++frame == (wanted ? atoi(wanted) : 13)) {
        static unsigned char pixels[200 * 160 * 3];
        if (!wanted) return 0;
        glReadPixels(0, 0, 200, 160, GL_RGB, GL_UNSIGNED_BYTE, pixels);
        return fwrite(pixels, sizeof(pixels), 1, stdout) != 1;
    }
    glfwSwapBuffers(window);"#;

static HELPERS: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.link(project("tests/programs/cpp"), "cpp");
    ["scene", "torus"].map(|folder| {
        sandbox.compile(&format!("-c cpp/{folder}/helpers.cpp"));
        fs::read(sandbox.path("helpers.o")).unwrap()
    })
});

pub struct Scene {
    pub sandbox: Sandbox,
    pub desktop: Desktop,
}

impl Scene {
    /// With these edits to its files.
    pub fn new(edits: &[(&str, &str, &str)]) -> Self {
        let desktop = Desktop::new();
        let sandbox = Sandbox::new().with("DISPLAY", &desktop.name);
        for file in fs::read_dir(project("tests/programs/cpp/scene/plain")).unwrap().map(Result::unwrap) {
            sandbox.write(&format!("scene/plain/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
        sandbox.link(project("tests/programs/cpp/scene/helpers.h"), "scene/helpers.h");
        sandbox.link(project("tests/programs/cpp/torus"), "torus");
        HELPERS.iter().zip(["a", "b"]).for_each(|(bytes, name)| sandbox.write(&format!("scene/{name}.o"), bytes));
        let scene = Self { sandbox, desktop };
        scene.edit("main.cpp", "glfwSwapBuffers(window);", &SWAP.replace('\n', " "));
        edits.iter().for_each(|(file, before, after)| scene.edit(file, before, after));
        scene.build();
        scene
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.sandbox.path("scene/plain").join(file)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, file: &str, before: &str, after: &str) {
        assert_mentions(&self.text(file), &[before]);
        self.sandbox.write(&format!("scene/plain/{file}"), self.text(file).replacen(before, after, 1));
    }

    pub fn build(&self) {
        self.sandbox.compile_in("scene/plain", "-g -include cstdio -include cstdlib main.cpp ../a.o ../b.o -o program");
    }

    /// Where this text first is in `main.cpp`.
    pub fn place_of(&self, text: &str) -> Value {
        let line = self.text("main.cpp").lines().position(|line| line.contains(text)).unwrap() + 1;
        json!({ "file": "scene/plain/main.cpp", "line": line })
    }

    pub fn own_picture(&self, frame: u32) -> RgbImage {
        let mut command = self.sandbox.tool(self.sandbox.path("scene/plain/program"));
        // On a display of its own, where it covers no window.
        let apart = Desktop::new();
        command.current_dir(self.sandbox.path("scene/plain")).env("DISPLAY", &apart.name);
        let pixels = command.env("OWN_FRAME", frame.to_string()).output().unwrap().stdout;
        imageops::flip_vertical(&RgbImage::from_raw(SIZE.0, SIZE.1, pixels).unwrap())
    }
}
