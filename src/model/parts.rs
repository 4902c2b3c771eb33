//! Applies a model to rows that another program holds, without copying them all at once.

use std::ops::Range;
use std::time::Instant;

use rayon::prelude::*;

use super::{Adjusted, Model, Predicted};
use crate::evaluate::{TASK_ROWS, answer};
use crate::table::Table;
use crate::{Halt, Result};

impl Model {
    /// As [`Self::predict`], for `rows` rows that `part` hands over a few at a time, so that they
    /// stay in the cache from there to the answer. `predict_seconds` includes that and the scaling.
    pub fn predict_in_parts(
        &self,
        rows: usize,
        part: impl Fn(Range<usize>) -> Result<Table> + Sync,
        halt: &Halt,
    ) -> Result<Predicted> {
        let (engine, network) = self.restore()?;
        let clock = Instant::now();
        let points_of = |_: &_, part: &_| self.coordinates.as_ref().map(|axes| axes.apply(part));
        let task = |first: usize| {
            let (scaled, adjusted) = self.scale(&part(first..rows.min(first + TASK_ROWS))?)?;
            Ok((answer(&engine, &network, &scaled, points_of, halt)?, adjusted))
        };
        let parts: Vec<_> =
            (0..rows).into_par_iter().step_by(TASK_ROWS).map(task).collect::<Result<_>>()?;
        let (mut labels, mut novel) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        let mut adjusted = Adjusted { clipped: 0, filled: 0, unseen: 0 };
        for (prediction, counts) in parts {
            labels.extend(prediction.labels.iter().map(|&p| self.prototype_categories[p as usize]));
            novel.extend(prediction.novel);
            adjusted.clipped += counts.clipped;
            adjusted.filled += counts.filled;
            adjusted.unseen += counts.unseen;
        }
        Ok(Predicted { labels, novel, adjusted, predict_seconds: clock.elapsed().as_secs_f64() })
    }
}
