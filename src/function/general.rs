//! The default clusterer: designed by hand, and tuned by a search over many tables.

use std::sync::LazyLock;

use super::Winner;

impl Winner {
    /// The name that stands for [`Self::general`] wherever a function is given.
    pub const GENERAL: &str = "general";

    /// The function that `fit` uses by default. `docs/general.md` says how it was made.
    pub fn general() -> &'static Self {
        static GENERAL: LazyLock<Winner> = LazyLock::new(|| {
            Winner::from_json(include_bytes!("general.json")).expect("it was exported")
        });
        &GENERAL
    }
}
