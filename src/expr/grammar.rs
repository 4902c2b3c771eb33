//! The symbols that a search may use.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{MAX_NODES, Node, Role, Type};
use crate::sorting;
use crate::{Error, Result, files, message, refuse};

const MAX_CONSTANTS: usize = 1000;

/// A set of symbols that can make a scalar. It is stored in the layout of a grammar file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "GrammarFile", into = "GrammarFile")]
pub struct Grammar {
    symbols: Vec<Node>,
    /// For each type, its symbols from the smallest completion to the largest.
    moves: [Vec<Move>; Type::ALL.len()],
}

/// A symbol, with the least size and height of a tree that has it as its root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Move {
    pub node: Node,
    pub size: usize,
    pub height: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct GrammarFile {
    symbols: Vec<String>,
    #[serde(default)]
    constants: Vec<f64>,
}

impl Grammar {
    /// The symbols of the 2019 paper.
    pub fn paper() -> Self {
        Self::from_toml(include_bytes!("../../grammar/paper.toml"))
            .expect("a built-in grammar is valid")
    }

    /// Every symbol of a choice function, and five constants.
    pub fn extended() -> Self {
        Self::from_toml(include_bytes!("../../grammar/extended.toml"))
            .expect("a built-in grammar is valid")
    }

    /// Every symbol of a merge rule or a stop rule, and a few constants.
    pub(crate) fn of_rule(role: Role) -> Self {
        let constants = [0.01, 0.1, 1.0, 2.0].map(Node::Number);
        Self::new(role.symbols().chain(constants).collect()).expect("a constant is a scalar")
    }

    /// `paper`, `extended`, or the path of a grammar file.
    pub fn load(source: &str) -> Result<Self> {
        match source {
            "paper" => Ok(Self::paper()),
            "extended" => Ok(Self::extended()),
            path => {
                let toml = files::read_text(Path::new(path), "grammar").map_err(|e| {
                    Error::input(
                        message!((e) "; " [grammar] " takes paper, extended or a TOML file"),
                    )
                })?;
                Self::from_toml(&toml).map_err(|e| Error::input(format!("bad grammar {path}: {e}")))
            }
        }
    }

    /// Reads the contents of a grammar file.
    pub fn from_toml(toml: &[u8]) -> Result<Self> {
        let file: GrammarFile = toml::from_slice(toml).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = 1 + toml.iter().take(offset).filter(|&&byte| byte == b'\n').count();
            let cause = error.message().replace(char::is_control, " ");
            Error::input(format!(
                "line {line}: {cause:.200}; a grammar reads like symbols = [\"A\", \"w_j\", \"and\", \"norm\", \"/\"]"
            ))
        })?;
        file.try_into()
    }

    /// Keeps the symbols whose arguments can be made, and works out the least that each costs.
    fn new(mut symbols: Vec<Node>) -> Result<Self> {
        // Each round finds at least one more type, and the smallest tree of a type is also its lowest.
        let mut moves: [Vec<Move>; Type::ALL.len()] = Default::default();
        for _ in 0..=moves.len() {
            let known = std::mem::take(&mut moves);
            for &node in &symbols {
                let arguments =
                    node.arguments().iter().map(|&argument| known[argument as usize].first());
                if let Some(arguments) = arguments.collect::<Option<Vec<_>>>() {
                    let size = 1 + arguments.iter().map(|least| least.size).sum::<usize>();
                    let height = arguments.iter().map(|least| least.height + 1).max().unwrap_or(0);
                    moves[node.result() as usize].push(Move { node, size, height });
                }
            }
            moves
                .iter_mut()
                .for_each(|moves| sorting::sort_by_key(moves, |entry| (entry.size, entry.height)));
        }
        if moves[Type::Scalar as usize].is_empty() {
            refuse!(
                "its symbols cannot make a scalar; add `alpha`, a constant, or `norm` and a vector such as `w_j`"
            );
        }
        symbols.retain(|&node| {
            let is_usable = moves[node.result() as usize].iter().any(|entry| entry.node == node);
            if !is_usable {
                log::warn!(
                    "the grammar has no terminal for the arguments of `{node}`, so it is left out"
                );
            }
            is_usable
        });
        Ok(Self { symbols, moves })
    }

    /// The symbols that can be completed, constants last.
    pub fn symbols(&self) -> &[Node] {
        &self.symbols
    }

    /// Refuses a size limit that is out of range, or within which the grammar has no scalar.
    pub fn check(&self, max_nodes: usize) -> Result<()> {
        if !(1..=MAX_NODES).contains(&max_nodes) {
            refuse!([max_nodes] " must be from 1 to {MAX_NODES}, not {max_nodes}");
        }
        let size = self.least(Type::Scalar).size;
        if size > max_nodes {
            refuse!(
                "the grammar's smallest scalar has {size} nodes, but " [max_nodes] " is {max_nodes}; \
                 raise it, or add `alpha` or a constant to the grammar"
            );
        }
        Ok(())
    }

    /// The height of the lowest scalar: 0 if there is a scalar terminal.
    pub fn least_height(&self) -> usize {
        self.least(Type::Scalar).height
    }

    pub(super) fn moves(&self, result: Type) -> &[Move] {
        &self.moves[result as usize]
    }

    /// The root of the smallest tree of a type that the grammar can make.
    pub(super) fn least(&self, result: Type) -> Move {
        self.moves(result)[0]
    }
}

impl TryFrom<GrammarFile> for Grammar {
    type Error = Error;

    fn try_from(file: GrammarFile) -> Result<Self> {
        if file.constants.len() > MAX_CONSTANTS {
            refuse!("it has {} constants, and the limit is {MAX_CONSTANTS}", file.constants.len());
        }
        if !file.constants.iter().all(|constant| constant.is_finite()) {
            refuse!("every constant must be a finite number");
        }
        let mut symbols = Vec::new();
        let named = file.symbols.iter().map(|name| {
            Node::spelled(name)
                .filter(|&node| Role::Choice.allows(node))
                .ok_or_else(|| unknown_symbol(name))
        });
        for node in named.chain(file.constants.iter().map(|&value| Ok(Node::Number(value)))) {
            let node = node?;
            if symbols.contains(&node) {
                refuse!("`{node}` is listed twice; remove one");
            }
            symbols.push(node);
        }
        Self::new(symbols)
    }
}

fn unknown_symbol(name: &str) -> Error {
    let name: String = name.chars().take(40).collect();
    let known = Vec::from_iter(Role::Choice.symbols().map(|node| node.to_string())).join(", ");
    Error::input(format!(
        "unknown symbol {name:?}; the symbols are {known}, and numbers go under `constants`"
    ))
}

impl From<Grammar> for GrammarFile {
    fn from(grammar: Grammar) -> Self {
        let mut file = Self { symbols: Vec::new(), constants: Vec::new() };
        for node in grammar.symbols {
            match node {
                Node::Number(value) => file.constants.push(value),
                _ => file.symbols.push(node.to_string()),
            }
        }
        file
    }
}
