//! The decoder is included by path: the library links FLIP, whose own copy of stb_image would clash
//! with the oracle's.

#[path = "../src/book/soil2/jpeg.rs"]
mod jpeg;

mod book {
    pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
}

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

#[test]
fn jpeg_decodes_to_the_same_bytes_as_stb_image() {
    let mut random = fastrand::Rng::with_seed(7);
    for (width, height) in [(64, 48), (51, 37)] {
        for (sampling, colour, progressive) in [
            (SamplingFactor::R_4_4_4, ColorType::Rgb, false),
            (SamplingFactor::R_4_2_0, ColorType::Rgb, false),
            (SamplingFactor::R_4_2_0, ColorType::Rgb, true),
            (SamplingFactor::R_4_2_2, ColorType::Rgb, false),
            (SamplingFactor::R_4_4_4, ColorType::Luma, false),
        ] {
            let samples: Vec<u8> = (0..usize::from(width * height) * 3).map(|_| random.u8(..)).collect();
            let mut bytes = Vec::new();
            let mut encoder = Encoder::new(&mut bytes, 90);
            encoder.set_sampling_factor(sampling);
            encoder.set_progressive(progressive);
            encoder.encode(&samples, width, height, colour).unwrap();
            let stb_image::image::LoadResult::ImageU8(oracle) =
                stb_image::image::load_from_memory_with_depth(&bytes, 3, false)
            else {
                panic!("stb refuses it")
            };
            assert!(
                *jpeg::decode(&bytes).unwrap().0.into_rgb8() == oracle.data,
                "{width}x{height} {sampling:?} {colour:?}"
            );
        }
    }
}

#[test]
fn data_that_ends_early_is_refused_and_a_missing_end_marker_is_not() {
    let mut random = fastrand::Rng::with_seed(8);
    let samples: Vec<u8> = (0..64 * 64 * 3).map(|_| random.u8(..)).collect();
    for (progressive, restarts) in [(false, 0), (true, 0), (false, 4)] {
        let mut whole = Vec::new();
        let mut encoder = Encoder::new(&mut whole, 90);
        encoder.set_progressive(progressive);
        encoder.set_restart_interval(restarts);
        encoder.encode(&samples, 64, 64, ColorType::Rgb).unwrap();
        let (image, end) = (jpeg::decode(&whole).unwrap().0, whole.len() - 2);
        assert!(jpeg::decode(&whole[..end]).unwrap().0 == image);
        assert!(jpeg::decode(&[&whole[..], b"a camera's own notes"].concat()).unwrap().0 == image);
        for tail in [&[][..], &[0xff, 0xd9], &[0; 9000]] {
            assert!(
                jpeg::decode(&[&whole[..end - 400], tail].concat()).is_err(),
                "{progressive} {restarts} {}",
                tail.len()
            );
        }
    }
}
