//! In a process of its own, so that no other test's memory is counted.

#[path = "common/census.rs"]
mod census;

use std::fs;

use envmap::assets::Mesh;
use envmap::assets::sky::Sky;
use envmap::host::Request;
use envmap::host::reload::ShaderWatch;
use envmap::host::renderer::{Assets, Renderer};
use envmap::scenes::SCENES;
use envmap::system::context::Offscreen;

#[test]
fn a_thousand_reloads_leak_no_gl_object_and_no_memory() {
    let folder = tempfile::tempdir().unwrap();
    let save = |red: &str| {
        let text = format!(
            "#version 430\nuniform float red = {red} / 255.0;\nout vec4 colour;\n\
                void main() {{ colour = vec4(red, 0, 0, 1); }}"
        );
        fs::write(folder.path().join("fragShader.glsl"), text).unwrap();
    };
    save("0");
    let _context = Offscreen::new((32, 32), 1).unwrap();
    let request = Request { glsl: Some(folder.path().into()), ..Request::new(SCENES[0]) };
    let (mut renderer, mut watch) =
        (Renderer::new(&request, Assets::load(&request).unwrap()).unwrap(), ShaderWatch::default());

    let mut reload = |rounds: std::ops::Range<u32>| {
        for round in rounds {
            let is_broken = round % 4 == 2;
            save(&if is_broken { "oops".into() } else { (round % 256).to_string() });
            let saved = std::time::Instant::now();
            while watch.poll(renderer.programs.files_seen().iter()).is_none() {
                assert!(saved.elapsed().as_secs() < 40, "the save was never seen");
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
            renderer.rebuild(|seen| seen.path.ends_with("fragShader.glsl"));
            if round % 10 == 0 {
                renderer.sky.replace(Sky::from_faces(vec![image::RgbImage::new(128, 128); 6]));
                renderer.model = Some(Mesh::from(&envmap::book::torus::Torus::new(0.6, 0.4, 30)).into());
            }
            let expected = (round - u32::from(is_broken)) % 256;
            assert_eq!(renderer.picture(1, (32, 32)).unwrap()[(16, 16)].0, [expected as u8, 0, 0]);
        }
        (census::live_objects(), census::kilobytes(std::process::id(), "RssAnon"))
    };
    // The first hundred fill the driver's caches.
    let (objects, memory) = reload(1..101);
    let (objects_after, memory_after) = reload(101..1101);
    assert_eq!(objects_after, objects);
    assert!(memory_after < memory + 2048, "{memory} kB grew to {memory_after} kB");
}
