//! Random streams that depend on the position of the work, never on a thread.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A named generator: `StdRng` and `SmallRng` may change between versions of `rand`.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// A place in the tree of streams that grows from `--seed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    /// The branch for one purpose, such as "folds".
    pub fn named(self, purpose: &str) -> Self {
        Self(xxh3_64_with_seed(purpose.as_bytes(), self.0))
    }

    /// The branch for one position: a repeat, a fold, a slot.
    pub fn at(self, position: usize) -> Self {
        Self(xxh3_64_with_seed(&(position as u64).to_le_bytes(), self.0))
    }

    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}
