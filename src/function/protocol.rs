//! How a function was scored.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::art::Rules;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
/// How a run's trials are scored.
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// Score on rows that the search never saw.
    #[default]
    HeldOut,
    /// Score as the published study did, mostly on rows that the search saw.
    Published,
}

impl Protocol {
    /// The rules that it implies, where nothing else sets them.
    pub fn rules(self) -> Rules {
        match self {
            Self::HeldOut => Rules::Standard,
            Self::Published => Rules::Published,
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
