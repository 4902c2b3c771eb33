//! All integration tests, in one binary so that they link once.

mod ari;
mod bounds;
mod grammar;
mod margins;
mod notation;
mod searches;
mod significance;
mod support;
