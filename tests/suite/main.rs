//! All integration tests, in one binary so that they link once.

mod ari;
mod notation;
mod significance;
mod support;
