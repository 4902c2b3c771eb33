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

    /// The stream at this place.
    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}

/// Every number below `count` once, in a fixed order of which any start is spread evenly over them.
/// It steps by about the golden ratio of `count`, so it needs no memory and no seed.
pub(crate) fn scattered(count: usize) -> impl Iterator<Item = usize> {
    let gcd = |mut a: usize, mut b: usize| {
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a
    };
    let golden = (count as f64 * 0.618_033_988_749_895) as usize;
    let step = (golden..).find(|&step| gcd(step, count) == 1).expect("count + 1 is one");
    (0..count).map(move |index| index * step % count)
}
