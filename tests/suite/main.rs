//! All integration tests, in one binary so that they link once.

mod ari;
mod bounds;
mod centroids;
mod command_line;
mod comparing;
mod discover;
mod engine;
mod experiment;
mod generalization;
mod grammar;
mod interruptions;
mod margins;
mod models;
mod naive;
mod notation;
mod outputs;
mod reading;
mod released;
mod report;
mod runs;
mod scaling;
mod searches;
mod significance;
mod simplify;
mod support;
