//! The linear reference: would a plain hyperplane do, and how safely?
//!
//! [`Comparison::of`] answers for a table. [`Margins::of`] does the linear part, on scaled rows
//! that each have a class in `positive`: `true` is +1 and `false` is -1.
//!
//! ```
//! use ccf_search::{Halt, margins::Margins, random::Seed, stats::bound_test, table::Matrix};
//!
//! let training = Matrix::from_fn(4, 1, |row, _| [0.0, 0.2, 0.8, 1.0][row]);
//! let positive = [false, false, true, true];
//! let margins = Margins::of(&training, &positive, 0.05, Seed(0), &Halt::default())?;
//!
//! let held_out = Matrix::from_fn(2, 1, |row, _| [0.1, 0.9][row]);
//! let errors = margins.svm.plane.errors(&held_out, &[false, true]);
//! assert_eq!(errors, 0);
//! assert!(bound_test(errors as u64, 2, 0.05, Some(1))?.uninformative);
//! # Ok::<(), ccf_search::Error>(())
//! ```

mod comparison;
mod histogram;
mod hyperplane;
mod mdo;
mod profile;
mod svm;

pub use comparison::{Comparison, Contender};
pub use histogram::Bin;
pub use hyperplane::Hyperplane;
pub use mdo::Mdo;
pub use profile::{Profile, Projection, flip_probability};
use serde::Serialize;
pub use svm::Svm;

use crate::random::Seed;
use crate::stats::{check_fraction, mean};
use crate::table::Matrix;
use crate::{Halt, Result};

/// Both classifiers, and the margins that each leaves on the training rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Margins {
    /// The training rows.
    pub rows: usize,
    /// The linear SVM.
    pub svm: Svm,
    /// The plane that MDO reached from it.
    pub mdo: Mdo,
    /// The SVM's margins.
    pub svm_margins: Distribution,
    /// MDO's.
    pub mdo_margins: Distribution,
}

/// The margins that one plane leaves.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Distribution {
    /// The rows on the wrong side.
    pub training_errors: usize,
    /// The least margin.
    pub smallest: f64,
    /// The mean margin.
    pub mean: f64,
    /// The SVM's and MDO's have the same edges, one of which is 0.
    pub histogram: Vec<Bin>,
    /// Their projection profile.
    pub profile: Profile,
}

impl Margins {
    /// Trains the SVM, then MDO from it. `delta` is the risk in the profile's VC term.
    pub fn of(
        rows: &Matrix,
        positive: &[bool],
        delta: f64,
        seed: Seed,
        halt: &Halt,
    ) -> Result<Self> {
        Self::of_groups(rows, positive, (&[], false), delta, seed, halt)
    }

    /// The same, for rows that are not all independent: with their groups, and whether they are serial.
    fn of_groups(
        rows: &Matrix,
        positive: &[bool],
        dependence: (&[u32], bool),
        delta: f64,
        seed: Seed,
        halt: &Halt,
    ) -> Result<Self> {
        check_fraction("delta", delta)?;
        let svm = Svm::train_on_groups(rows, positive, dependence, seed, halt)?;
        let mdo = Mdo::train(&svm.plane, rows, positive, halt)?;
        let [of_svm, of_mdo] = [&svm.plane, &mdo.plane].map(|plane| plane.margins(rows, positive));
        let reach = of_svm.iter().chain(&of_mdo).fold(0.0, |reach, margin| margin.abs().max(reach));
        let describe = |plane: &Hyperplane, margins: &[f64]| -> Result<Distribution> {
            Ok(Distribution {
                training_errors: plane.errors(rows, positive),
                smallest: margins.iter().copied().fold(1.0, f64::min),
                mean: mean(margins),
                histogram: histogram::histogram(margins, reach),
                profile: Profile::of(margins, delta)?,
            })
        };
        let svm_margins = describe(&svm.plane, &of_svm)?;
        let mdo_margins = describe(&mdo.plane, &of_mdo)?;
        Ok(Self { rows: rows.rows(), svm, mdo, svm_margins, mdo_margins })
    }
}
