//! Rows of numbers, as the network takes them.

/// Rounds to a multiple of 2^-36. On that grid every L1 norm is exact in any order of summation.
#[inline(always)]
pub fn snap(value: f64) -> f64 {
    (value + SNAP) - SNAP
}

/// The distance between neighbouring values after snapping.
pub const GRID: f64 = 1.0 / (1u64 << 36) as f64;

/// Adding this leaves 36 bits after the binary point.
pub const SNAP: f64 = 65536.0;

/// A dense row-major matrix with at least one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    width: usize,
    /// The rows, then [`Self::SPARE`] zeros.
    values: Vec<f64>,
}

impl Matrix {
    /// Values after the last row, so that whole SIMD vectors can be loaded from any row.
    pub const SPARE: usize = 8;

    /// All zero.
    pub fn zeros(rows: usize, width: usize) -> Self {
        assert!(width > 0, "a matrix needs a column");
        Self { width, values: vec![0.0; rows * width + Self::SPARE] }
    }

    /// From whole rows, one after the other.
    pub fn from_values(width: usize, mut values: Vec<f64>) -> Self {
        assert!(width > 0 && values.len().is_multiple_of(width), "a matrix has whole rows");
        values.extend([0.0; Self::SPARE]);
        Self { width, values }
    }

    /// From the value at each row and column.
    pub fn from_fn(rows: usize, width: usize, mut cell: impl FnMut(usize, usize) -> f64) -> Self {
        let mut matrix = Self::zeros(rows, width);
        for (index, value) in matrix.values_mut().iter_mut().enumerate() {
            *value = cell(index / width, index % width);
        }
        matrix
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        (self.values.len() - Self::SPARE) / self.width
    }

    /// The number of columns.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }

    /// The row and whatever follows it, up to a multiple of [`Self::SPARE`] values.
    #[inline(always)]
    pub fn padded_row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width.next_multiple_of(Self::SPARE)]
    }

    /// All rows, one after the other.
    pub fn values(&self) -> &[f64] {
        &self.values[..self.values.len() - Self::SPARE]
    }

    /// The same, to change.
    pub fn values_mut(&mut self) -> &mut [f64] {
        let end = self.values.len() - Self::SPARE;
        &mut self.values[..end]
    }

    /// Each row in turn.
    pub fn iter(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values().chunks_exact(self.width)
    }

    /// A copy of the given columns of the given rows.
    pub fn gather(&self, rows: impl ExactSizeIterator<Item = usize>, columns: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * columns.len() + Self::SPARE);
        for row in rows.map(|row| self.row(row)) {
            values.extend(columns.iter().map(|&column| row[column]));
        }
        Self::from_values(columns.len(), values)
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut chosen = Self::zeros(rows.len(), self.width);
        for (target, &row) in chosen.values_mut().chunks_exact_mut(self.width).zip(rows) {
            target.copy_from_slice(self.row(row));
        }
        chosen
    }
}
