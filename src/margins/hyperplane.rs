//! A linear classifier, and the margins of rows under it.

use serde::Serialize;

use crate::table::Matrix;

/// A linear classifier of two sides.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hyperplane {
    normal: Vec<f64>,
}

impl Hyperplane {
    /// `direction` is a weight for each feature and then the bias. `None` if it has no length.
    pub fn new(mut direction: Vec<f64>) -> Option<Self> {
        let squared = dot(&direction, &direction);
        if !squared.is_normal() {
            return None;
        }
        direction.iter_mut().for_each(|weight| *weight /= squared.sqrt());
        Some(Self { normal: direction })
    }

    /// `h`, of unit length: a weight for each feature and then the bias.
    pub fn normal(&self) -> &[f64] {
        &self.normal
    }

    /// Whether each row is on the positive side. Rows must be scaled as the training rows were.
    pub fn classify(&self, rows: &Matrix) -> Vec<bool> {
        rows.iter().map(|row| self.height(row) > 0.0).collect()
    }

    /// How many rows it classifies wrongly.
    pub fn errors(&self, rows: &Matrix, positive: &[bool]) -> usize {
        assert_eq!(rows.rows(), positive.len(), "each row has a class");
        self.classify(rows).iter().zip(positive).filter(|(guess, truth)| guess != truth).count()
    }

    /// `y h·x` in [-1, 1], where `x` is the row with a 1 appended, scaled to unit length.
    pub fn margins(&self, rows: &Matrix, positive: &[bool]) -> Vec<f64> {
        self.scaled_heights(rows, &signed_scales(rows, positive))
    }

    /// The margins, given the rows' [`signed_scales`].
    pub(super) fn scaled_heights(&self, rows: &Matrix, scales: &[f64]) -> Vec<f64> {
        let margin = |(row, scale)| f64::clamp(self.height(row) * scale, -1.0, 1.0);
        rows.iter().zip(scales).map(margin).collect()
    }

    fn height(&self, row: &[f64]) -> f64 {
        assert_eq!(row.len() + 1, self.normal.len(), "rows have the training rows' features");
        dot(row, &self.normal) + self.normal[row.len()]
    }
}

/// For each row, its class over its length with a 1 appended. This spares a copy of the table.
pub(super) fn signed_scales(rows: &Matrix, positive: &[bool]) -> Vec<f64> {
    assert_eq!(rows.rows(), positive.len(), "each row has a class");
    let scale = |(row, &positive)| sign(positive) / (dot(row, row) + 1.0).sqrt();
    rows.iter().zip(positive).map(scale).collect()
}

pub(super) fn sign(positive: bool) -> f64 {
    if positive { 1.0 } else { -1.0 }
}

/// Over the length of the shorter.
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn add_scaled(sum: &mut [f64], factor: f64, values: &[f64]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
