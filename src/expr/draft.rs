//! Building a tree in prefix order, by moves that keep it completable within its limits.

use rand::RngExt;

use super::grammar::Move;
use super::{Grammar, Node, Type};
use crate::random::Rng;

/// How the open slots of a [`Draft`] are filled at random.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// Any legal symbol, uniformly.
    Uniform,
    /// The same, but a function at the root if one is legal.
    Grow,
    /// A function wherever one is legal.
    Full,
}

/// The first nodes of a tree.
#[derive(Clone, Debug)]
pub struct Draft<'a> {
    grammar: &'a Grammar,
    nodes: Vec<Node>,
    /// The leftmost slot is last.
    open: Vec<Slot>,
    /// The nodes that are left over if every open slot gets its smallest tree.
    spare: usize,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    wanted: Type,
    max_height: usize,
}

impl<'a> Draft<'a> {
    /// An empty tree of a type that the grammar can make. A terminal has height 0.
    /// Limits that no tree meets are raised to those of the smallest.
    pub fn new(grammar: &'a Grammar, root: Type, max_nodes: usize, max_height: usize) -> Self {
        let least = grammar.least(root);
        let slot = Slot { wanted: root, max_height: max_height.max(least.height) };
        Self {
            grammar,
            nodes: Vec::new(),
            open: vec![slot],
            spare: max_nodes.saturating_sub(least.size),
        }
    }

    /// The nodes so far, in prefix order.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Whether no slot is open.
    pub fn is_complete(&self) -> bool {
        self.open.is_empty()
    }

    /// The symbols that may go in the leftmost open slot, smallest completion first.
    pub fn legal_moves(&self) -> Vec<Node> {
        let Some(&slot) = self.open.last() else { return Vec::new() };
        self.affordable(slot)
            .iter()
            .filter(|entry| entry.height <= slot.max_height)
            .map(|entry| entry.node)
            .collect()
    }

    /// Puts one of the legal moves in the leftmost open slot.
    pub fn play(&mut self, node: Node) {
        let slot = self.open.pop().expect("a legal move has a slot");
        self.spare += self.grammar.least(slot.wanted).size - 1;
        for &wanted in node.arguments().iter().rev() {
            self.spare -= self.grammar.least(wanted).size;
            self.open.push(Slot { wanted, max_height: slot.max_height - 1 });
        }
        self.nodes.push(node);
    }

    /// Fills every open slot at random.
    pub fn complete(mut self, growth: Growth, rng: &mut Rng) -> Vec<Node> {
        self.nodes.reserve(self.open.len() + self.spare.min(64));
        self.open.reserve(self.spare.min(32));
        while let Some(&slot) = self.open.last() {
            let moves = self.affordable(slot);
            let is_legal = |entry: &Move| entry.height <= slot.max_height;
            let prefers_function =
                growth == Growth::Full || (growth == Growth::Grow && self.nodes.is_empty());
            let needs_function =
                prefers_function && moves.iter().any(|entry| entry.height > 0 && is_legal(entry));
            // Drawing again until one fits is uniform over those that do, and needs no list of them.
            let node = loop {
                let entry = &moves[rng.random_range(0..moves.len() as u32) as usize];
                if is_legal(entry) && (entry.height > 0 || !needs_function) {
                    break entry.node;
                }
            };
            self.play(node);
        }
        self.nodes
    }

    /// The moves for a slot that respect the size limit.
    fn affordable(&self, slot: Slot) -> &'a [Move] {
        let moves = self.grammar.moves(slot.wanted);
        let room = moves[0].size + self.spare;
        &moves[..moves.iter().rposition(|entry| entry.size <= room).map_or(0, |last| last + 1)]
    }
}
