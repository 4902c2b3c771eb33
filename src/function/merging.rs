//! The rules by which a network's prototypes become categories.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::Result;
use crate::expr::{Expr, Role};

/// The two rules of a function whose categories are made of several prototypes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Merging {
    /// The pair of groups for which this is highest merges next.
    #[serde(deserialize_with = "merge_rule")]
    pub merge: Expr,
    /// The number of groups for which this is highest is the number of categories.
    #[serde(deserialize_with = "stop_rule")]
    pub stop: Expr,
}

impl Merging {
    /// From the two rules' text.
    pub fn parse(merge: &str, stop: &str) -> Result<Self> {
        Ok(Self { merge: Expr::parse(merge, Role::Merge)?, stop: Expr::parse(stop, Role::Stop)? })
    }
}

fn merge_rule<'de, D: Deserializer<'de>>(text: D) -> Result<Expr, D::Error> {
    Expr::parse(&String::deserialize(text)?, Role::Merge).map_err(de::Error::custom)
}

fn stop_rule<'de, D: Deserializer<'de>>(text: D) -> Result<Expr, D::Error> {
    Expr::parse(&String::deserialize(text)?, Role::Stop).map_err(de::Error::custom)
}
