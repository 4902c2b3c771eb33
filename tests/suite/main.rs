//! All integration tests, in one binary so that they link once.

mod ari;
mod bounds;
mod grammar;
mod margins;
mod engine;
mod grammar;
mod naive;
mod notation;
mod searches;
mod significance;
mod support;
