//! Paints magenta where a fragment shader's colour would hold NaN or infinity.

use super::{ColourOutput, Rewrite};

pub fn add(fragment: &mut Rewrite, output: &ColourOutput) {
    // By its bits, since a compiler may assume that isnan() is false.
    let exponents = format!("floatBitsToUint({}) & 0x7f800000u", output.as_vec4());
    fragment.at_end +=
        &format!("if (any(equal({exponents}, uvec4(0x7f800000u)))) {}\n", output.set("vec4(1, 0, 1, 1)"));
}
