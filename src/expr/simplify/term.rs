//! A tree whose subtrees can be shared, with what is known of each one's value.

use std::rc::Rc;

use super::range::Range;
use crate::expr::Node::{self, *};

pub(super) struct Term {
    pub node: Node,
    pub args: Vec<Rc<Term>>,
    pub range: Range,
    pub has_norm: bool,
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node && self.args == other.args
    }
}

impl Term {
    /// In prefix order.
    pub fn nodes(&self) -> Vec<Node> {
        let (mut nodes, mut open) = (Vec::new(), vec![self]);
        while let Some(term) = open.pop() {
            nodes.push(term.node);
            open.extend(term.args.iter().rev().map(Rc::as_ref));
        }
        nodes
    }

    /// Whether a vector takes the larger element where that is `A`'s, and where it is `w_j`'s.
    /// These two facts fix the vector, however it is written.
    pub fn takes_larger(&self) -> [bool; 2] {
        match self.node {
            Input => [true, false],
            Weights => [false, true],
            node => {
                let (a, b) = (self.args[0].takes_larger(), self.args[1].takes_larger());
                [0, 1].map(|side| if node == And { a[side] && b[side] } else { a[side] || b[side] })
            }
        }
    }

    /// Whether this is always less than `other`, or else the same bits. Neither can then be NaN.
    pub fn is_at_most(&self, other: &Self) -> bool {
        let (a, b) = (self.range, other.range);
        let zeros_may_differ = [0.0, -0.0].into_iter().any(|zero| a.holds(zero) && b.holds(-zero));
        let is_argument = |term: &Self, parent: &Self| parent.args.iter().any(|arg| **arg == *term);
        let smaller_norm = || {
            let (a, b) = (self.args[0].takes_larger(), other.args[0].takes_larger());
            a[0] <= b[0] && a[1] <= b[1]
        };
        !(a.may_be_nan || b.may_be_nan || zeros_may_differ)
            && (a.high <= b.low
                || (self.node == Min && is_argument(other, self))
                || (other.node == Max && is_argument(self, other))
                || (self.node == Norm && other.node == Norm && smaller_norm()))
    }

    /// The `s` of `0 - s` or `-1 * s`. These equal `-s` but for the sign of a zero.
    pub fn negated(&self) -> Option<&Rc<Self>> {
        match (self.node, &self.args[..]) {
            (Sub, [zero, s]) if zero.range.is_zero() => Some(s),
            (Mul, [minus_one, s] | [s, minus_one]) if minus_one.range.is(-1.0) => Some(s),
            (Div, [s, minus_one]) if minus_one.range.is(-1.0) => Some(s),
            _ => None,
        }
    }

    /// The operands of a difference of two norms, which is free of rounding.
    pub fn norm_difference(&self) -> Option<(&Rc<Self>, &Rc<Self>)> {
        match (self.node, &self.args[..]) {
            (Sub, [a, b]) if a.node == Norm && b.node == Norm => Some((a, b)),
            _ => None,
        }
    }
}
