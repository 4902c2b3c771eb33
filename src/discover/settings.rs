//! The numbers that steer `discover`. Fitness is in units of ARI or accuracy.

use std::ops::Range;

/// What a search may spend.
pub struct Effort {
    /// The most rows that a network is trained on in the race.
    pub race_rows: usize,
    /// The same when the winner is selected.
    pub selection_rows: usize,
    /// The work that each candidate of the budget pays for, for each order of an instance, in about
    /// nanoseconds. A costly table therefore gets fewer candidates.
    pub work_per_order: f64,
}

impl Effort {
    /// On a small table, or where every row is asked for.
    pub const FULL: Self = Self { race_rows: 600, selection_rows: 5000, work_per_order: 2.5e5 };
    /// A classifier's categories grow with the rows, which makes its training quadratic.
    pub const FULL_CLASSIFIER: Self = Self { selection_rows: 1000, ..Self::FULL };
    /// Under a budget of rows.
    pub const SAMPLED: Self = Self { race_rows: 400, selection_rows: 1500, work_per_order: 1e5 };
    pub const SAMPLED_CLASSIFIER: Self =
        Self { race_rows: 250, selection_rows: 600, ..Self::SAMPLED };
}

/// How a design is measured.
pub mod instance {
    /// The inner folds: one validates, and the others are trained on. At least 2.
    pub const FOLDS: usize = 5;
    /// There are fewer folds until each has this many rows. ARI says little about a handful.
    pub const FOLD_ROWS: usize = 8;
    /// How many times the rows are dealt into folds.
    pub const ROUNDS: usize = 6;
    /// Past this many cells, one round is enough, and a second is costly.
    pub const MANY_CELLS: usize = 200_000;
    /// An instance has half of the run's orders, and at most this many.
    pub const MOST_ORDERS: usize = 32;
    /// A long stream or a classifier is slower to train and depends less on the order, so it has
    /// one order for this many.
    pub const SLOW_ORDERS: usize = 4;
    /// A small batch is quick to train and noisy to grade, so it has up to this many times more.
    pub const BATCHES_PER_ORDER: usize = 4;
    /// A winner is mostly used on more rows than it was found on. Among those, stray rows open
    /// categories that can go on to split a class. So one split in this many has a long stream.
    pub const LONG_EVERY: usize = 4;
    /// The length of that stream.
    pub const LONG_ROWS: usize = 1500;
    /// Half of the networks meet outliers as if they had won this many times the rows.
    pub const AGEING: u64 = 1000;
}

/// What is taken off a design's score.
pub mod cost {
    /// For each doubling of the categories past the number of classes.
    pub const SPARE_CATEGORIES: f64 = 0.008;
    /// The share of its ARI that a network loses if it cannot tell outliers from known rows.
    pub const MISSED_NOVELTY: f64 = 0.15;
    /// For each node of the formula.
    pub const NODE: f64 = 0.0004;
    /// For mixing the features. Such coordinates are harder to read than a weight for each
    /// feature, and inner folds flatter them more.
    pub const MIXING: f64 = 0.015;
}

/// Made-up rows. Distances are in units of a row's usual distance from its class's mean.
pub mod synthetic {
    /// The outliers of an instance. At least 2.
    pub const OUTLIERS: usize = 24;
    /// How far the nearest of them is moved.
    pub const NEAREST_OUTLIER: f64 = 1.2;
    /// And the farthest.
    pub const FARTHEST_OUTLIER: f64 = 3.0;
    /// The least that a copy in a long stream is moved.
    pub const NEAREST_COPY: f64 = 0.4;
}

/// How the budget is spent.
pub mod race {
    /// The instances that a design must run to be bred from.
    pub const INSTANCES: usize = 30;
    /// After the first instance: one in how many of a generation go on, and up to which instance.
    pub const RUNGS: [(usize, usize); 3] = [(3, 3), (8, 8), (30, INSTANCES)];
    /// The least and the most designs in a generation.
    pub const GENERATION: (usize, usize) = (10, 60);
    /// Generations are made smaller until the budget has this many.
    pub const GENERATIONS: usize = 20;
    /// One part in this many of the budget founds the families.
    pub const OPENING: usize = 6;
    /// The work of so many more candidates is granted, so that a small budget is not cut.
    pub const SMALL_BUDGET: usize = 2000;
    /// The memory of what has been tried starts over at this size, about 10 MB.
    pub const REMEMBERED: usize = 200_000;
}

/// Which designs breed.
pub mod population {
    /// The designs that a family keeps.
    pub const FAMILY_SIZE: usize = 8;
    /// The share of a search after which only the two best families breed.
    pub const NARROWED: f64 = 0.6;
    /// The chance that a parent comes from the front, whatever its family.
    pub const FROM_FRONT: f64 = 0.08;
    /// A family that is this far behind the best cannot be there by bad luck.
    pub const OUT_OF_REACH: f64 = 0.04;
    /// The leading families whose mean design joins the shortlist.
    pub const CENTRES: usize = 3;
}

/// How a child differs from its parent. A step is the logarithm of a factor.
pub mod variation {
    use super::Range;

    /// The step from a starting form to the rest of its family.
    pub const OPENING_STEP: f64 = 1.2;
    /// A child's step is 2 to a power in this range.
    pub const STEP_POWERS: Range<f64> = -3.5..0.3;
    /// The chance of an edit to a tree that has constants to tune.
    pub const EDIT: f64 = 0.3;
    /// The same for a tree that has none.
    pub const EDIT_WITHOUT_CONSTANTS: f64 = 0.75;
    /// The chance that an edited tree's numbers move too.
    pub const NUDGE_AFTER_EDIT: f64 = 0.3;
    /// The chance that any one number moves.
    pub const MOVE: f64 = 0.6;
    /// The chance that vigilance is turned on or off.
    pub const TOGGLE_VIGILANCE: f64 = 0.03;
    /// Where ρ then starts.
    pub const FRESH_RHO: Range<f64> = 0.0..0.9;
    /// The share of the way to its mate by which a child steps away from it.
    pub const EXTRAPOLATION: f64 = 0.6;
    /// The edits that are tried for one within the size limit.
    pub const EDIT_TRIES: usize = 8;
    /// The greatest height of a random tree.
    pub const TREE_HEIGHT: usize = 5;

    /// A number that is searched: how far it moves for each step, and where it must stay.
    pub struct Gene {
        pub reach: f64,
        pub least: f64,
        pub most: f64,
    }

    /// The reach of a factor on all constants, since those that are compared must move together.
    pub const ALL_CONSTANTS: f64 = 0.8;
    /// The reach of each constant.
    pub const CONSTANT: f64 = 0.6;
    pub const ALPHA: Gene = Gene { reach: 3.0, least: 1e-3, most: 100.0 };
    pub const BETA: Gene = Gene { reach: 1.0, least: 0.05, most: 1.0 };
    /// It is `1 - ρ` that is multiplied.
    pub const RHO: Gene = Gene { reach: 0.5, least: 0.0, most: 0.99 };
    pub const KNEE: Gene = Gene { reach: 3.0, least: 1e-3, most: 3.0 };
    /// Above 0, so that no direction is ever left out of a distance.
    pub const FLOOR: Gene = Gene { reach: 1.5, least: 0.02, most: 1.0 };
    /// It can be negative, so it is `tilt + most` that is multiplied.
    pub const TILT: Gene = Gene { reach: 0.3, least: -1.0, most: 3.0 };
    pub const EMPHASIS: Gene = Gene { reach: 2.5, least: 1e-3, most: 1e3 };
}

/// How the winner is chosen from the shortlist.
pub mod selection {
    /// Instances are run in rounds of this many, so that a halt leaves all designs with the same.
    pub const ROUND: usize = 5;
    /// There are as many rounds as the budget, up to this, has twice the rows; and at least two.
    pub const MOST_BUDGET: usize = 10_000;
    /// A smaller table counts as this many rows in that.
    pub const LEAST_ROWS: usize = 300;
    /// A difference in fitness that is too small to matter, however sure it is.
    pub const NEGLIGIBLE: f64 = 0.002;
    /// Under a time limit, the share that is left for it.
    pub const TIME: f64 = 0.2;
}

/// The coordinates.
pub mod coordinates {
    /// The most that are fitted. It keeps the work linear in the number of features.
    pub const MOST_AXES: usize = 64;
    /// With fewer rows than this for each feature, free weights would fit their noise.
    pub const ROWS_PER_WEIGHT: usize = 15;
    /// Clipping makes a new class outside the training range look like the edge of a known one. So a
    /// function without boxes has each range extended at both ends by this many times its length.
    pub const MARGIN: f64 = crate::table::Scaler::MARGIN;
}

/// Where one category for each class is too crude, a class is made of many prototypes.
pub mod prototypes {
    /// The function that groups rows of no known class.
    pub const FORM: &str = "if_new(-5, 0 - sqdist(x, c_j))";
    /// A smaller budget asks for a look at the first designs alone.
    pub const LEAST_BUDGET: usize = 50;
    /// The bases that are tried: discriminants, shrunk little and much, and the features.
    pub const BASES: [usize; 3] = [0, 4, 12];
    /// With each, the shares of a distance that all axes have alike.
    pub const FLOORS: [f64; 3] = [1.0, 0.5, 0.15];
    /// The squared distances between prototypes, each with the fewest rows that one may have. The
    /// first gives the fewest prototypes.
    pub const SPACINGS: [(f64, u32); 8] =
        [(2.0, 3), (1.0, 3), (0.5, 3), (1.0, 1), (0.25, 3), (0.5, 1), (0.25, 1), (0.08, 1)];
    /// The one with which the coordinates are chosen.
    pub const FIRST_SPACING: (f64, u32) = (0.25, 1);
    /// What more prototypes must add to the ARI.
    pub const FINER: f64 = 0.005;
    /// Inner folds are used until they have had so many rows, within these limits on their number.
    pub const VALIDATION_ROWS: usize = 1500;
    pub const SPLITS: (usize, usize) = (2, 10);
    /// They must add this to the formula's ARI, since they are harder to read,
    pub const COST: f64 = 0.02;
    /// and this over the root of the rows, since the best of many tries is partly lucky.
    pub const LUCK: f64 = 0.6;
    /// With so many rows luck is small. If strays then give the formula so many categories for each
    /// class, prototypes need only match its ARI.
    pub const CLUTTERED: (usize, f64) = (2000, 1.2);
    /// The reach is so many times the squared distance within which this share of new rows lies.
    pub const REACH: (f64, f64) = (1.25, 0.99);
    /// Stored centroids are rounded to parts of this.
    pub const DIGITS: f64 = 1e4;
}
