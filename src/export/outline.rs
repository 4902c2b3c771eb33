//! Writes an expression as lines that each fit a page, by giving names to its larger parts.

use rustc_hash::FxHashMap;

use crate::expr::{Expr, Node};

/// A subexpression as written.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    pub text: String,
    /// In characters, as a reader sees it.
    pub width: usize,
    /// The lines that it is stacked on, beyond the first.
    pub stacked: usize,
    /// Its outermost symbol, which decides on brackets; `None` for what never needs them.
    pub root: Option<Node>,
    pub has_norm: bool,
}

pub trait Notation {
    fn write(&self, node: Node, arguments: &[Piece]) -> Piece;

    fn fits(&self, piece: &Piece) -> bool;

    /// The name of a part, counted from 1.
    fn name(&self, number: usize) -> String;

    /// The name of a piece that is always set apart, however small.
    fn own_name(&self, _: &Piece) -> Option<&'static str> {
        None
    }
}

#[derive(Debug, Default)]
pub struct Outline {
    /// Names and what they stand for. Each uses only earlier ones.
    pub parts: Vec<(String, String)>,
    pub whole: String,
}

impl Outline {
    pub fn of(expression: &Expr, notation: &impl Notation) -> Self {
        let (parts, names) = Default::default();
        let mut writer = Writer { notation, parts, names, numbered: 0 };
        let whole = writer.next_subtree(&mut expression.nodes()).text;
        Self { parts: writer.parts, whole }
    }
}

const NAME_WIDTH: usize = 3;

struct Writer<'a, N> {
    notation: &'a N,
    parts: Vec<(String, String)>,
    /// By the text that they stand for.
    names: FxHashMap<String, String>,
    numbered: usize,
}

impl<N: Notation> Writer<'_, N> {
    fn next_subtree(&mut self, nodes: &mut &[Node]) -> Piece {
        let node = *nodes.split_off_first().expect("the tree is complete");
        let mut arguments: Vec<_> =
            node.arguments().iter().map(|_| self.next_subtree(nodes)).collect();
        let has_norm = node == Node::Norm || arguments.iter().any(|argument| argument.has_norm);
        let mut piece = self.notation.write(node, &arguments);
        for _ in 0..arguments.len() {
            let largest = arguments.iter_mut().max_by_key(|piece| (piece.stacked, piece.width));
            let Some(largest) = largest.filter(|_| !self.notation.fits(&piece)) else { break };
            if largest.width > NAME_WIDTH {
                *largest = self.named(largest);
                piece = self.notation.write(node, &arguments);
            }
        }
        piece.has_norm = has_norm;
        if self.names.contains_key(&piece.text) || self.notation.own_name(&piece).is_some() {
            return self.named(&piece);
        }
        piece
    }

    fn named(&mut self, piece: &Piece) -> Piece {
        let own_name = self.notation.own_name(piece);
        let name = self.names.entry(piece.text.clone()).or_insert_with(|| {
            self.numbered += usize::from(own_name.is_none());
            let name = own_name.map_or_else(|| self.notation.name(self.numbered), String::from);
            self.parts.push((name.clone(), piece.text.clone()));
            name
        });
        let has_norm = piece.has_norm;
        Piece { text: name.clone(), width: NAME_WIDTH, has_norm, ..Piece::default() }
    }
}

/// `pattern` with its `#1` and `#2` replaced by the arguments.
pub fn fill(pattern: &str, arguments: &[String]) -> String {
    let mut chunks = pattern.split('#');
    let mut text = String::from(chunks.next().unwrap_or_default());
    for chunk in chunks {
        text += &arguments[usize::from(chunk.starts_with('2'))];
        text += &chunk[1..];
    }
    text
}
