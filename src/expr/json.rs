//! Expressions in JSON: as text, which is what gets read back, and as a typed tree for other programs.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Expr, Node, Type, fold};

impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Expr {
    fn schema_name() -> Cow<'static, str> {
        "Expr".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "description": "An expression in text form.",
            "examples": [Expr::weber()],
        })
    }
}

/// One node of a typed tree. The tree is a list in prefix order, so its root comes first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TreeNode {
    /// The symbol as the text form prints it, or `number` for a literal.
    pub op: String,
    /// The type of its value.
    #[serde(rename = "type")]
    pub result: Type,
    /// A literal's value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// The positions of the arguments in the list, counted from 0.
    pub args: Vec<usize>,
}

impl Expr {
    /// The typed tree. It is flat because JSON readers refuse nesting as deep as an expression's may be.
    pub fn tree(&self) -> Vec<TreeNode> {
        let mut tree = Vec::with_capacity(self.size());
        fold(self.nodes(), |node, args| {
            let (op, value) = match node {
                Node::Number(value) => ("number".into(), Some(value)),
                _ => (node.to_string(), None),
            };
            tree.push(TreeNode { op, result: node.result(), value, args: args.to_vec() });
            self.size() - tree.len()
        });
        tree.reverse();
        tree
    }
}
