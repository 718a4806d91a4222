//! Pictures in, verdict out. It knows nothing of causes.

pub mod pixels;
