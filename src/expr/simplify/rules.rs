//! The rewrites. Each must hold for NaN, the infinities and both zeros, unless a range rules them out.

use std::rc::Rc;

use super::range::{Range, SMALLEST_POSITIVE};
use super::term::Term;
use crate::expr::Node::{self, *};

/// Above every norm and count.
const LARGE: f64 = u64::MAX as f64;

/// Whose activation a subtree is used for, as far as the enclosing `if_new` tells.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Either,
    New,
    Category,
}

#[derive(Clone, Copy)]
pub(super) struct Rewriter {
    pub ieee_division: bool,
    pub subject: Subject,
}

impl Rewriter {
    pub fn about(self, subject: Subject) -> Self {
        Self { subject, ..self }
    }

    /// The node on these arguments, as it stands.
    pub fn term(self, node: Node, args: Vec<Rc<Term>>) -> Rc<Term> {
        let has_norm = node == Norm || args.iter().any(|arg| arg.has_norm);
        let range = match (node, &args[..]) {
            (Number(value), _) => Range::around([value]),
            (Alpha, _) => Range::around([SMALLEST_POSITIVE, f64::MAX]),
            (Count, _) => Range::around(match self.subject {
                Subject::Either => [0.0, LARGE],
                Subject::New => [0.0, 0.0],
                Subject::Category => [1.0, LARGE],
            }),
            // A vector that is at least `A` has a norm of at least `d`.
            (Norm, [vector]) => {
                Range::around([if vector.takes_larger()[0] { 1.0 } else { 0.0 }, LARGE])
            }
            (SquaredDistance | AbsoluteDistance, _) => Range::around([0.0, f64::INFINITY]),
            (Add, [a, b]) => a.range.combine(b.range, |a, b| a + b),
            (Sub, [a, b]) if b.is_at_most(a) && a.range.is_finite() => {
                Range::around([0.0, a.range.high - b.range.low])
            }
            (Sub, [a, b]) => a.range.combine(b.range, |a, b| a - b),
            (Mul, [a, b]) => a.range.times(b.range),
            (Div, [a, b]) => a.range.over(b.range, self.is_guarded(a, b)),
            (Min, [a, b]) => a.range.select(b.range, |a, b| if a < b { a } else { b }),
            (Max, [a, b]) => a.range.select(b.range, |a, b| if a > b { a } else { b }),
            (Sqrt, [a]) => a.range.root(),
            (IfNew, [a, b]) => a.range.union(b.range),
            _ => Range::ANY,
        };
        Rc::new(Term { node, args, range, has_norm })
    }

    /// The simplest known equal of the node on these arguments, which are simplified already.
    pub fn rewritten(self, node: Node, args: Vec<Rc<Term>>) -> Rc<Term> {
        let term = self.term(node, args);
        if term.range.is_finite() && term.range.is(term.range.low) {
            return self.leaf(Number(term.range.low));
        }
        let rewritten = match (node, &term.args[..]) {
            (And | Or, _) => Some(self.vector(term.takes_larger())),
            (Centroid, _) if self.subject == Subject::New => Some(self.leaf(Position)),
            (SquaredDistance | AbsoluteDistance, [p, q]) if p == q => Some(self.leaf(Number(0.0))),
            (SquaredDistance | AbsoluteDistance, _) => {
                Some(self.term(node, [Position, Centroid].map(|p| self.leaf(p)).into()))
            }
            (Add, [a, b]) => self.sum(a, b).or_else(|| self.sum(b, a)),
            (Sub, [a, b]) => self.difference(a, b),
            (Mul, [a, one] | [one, a]) if one.range.is(1.0) => Some(a.clone()),
            (Div, [a, b]) => self.quotient(a, b),
            (Min | Max, [a, b]) => extreme(node, a, b).cloned(),
            (Sqrt, [a]) => a.negated().map(|a| self.rewritten(Sqrt, vec![a.clone()])),
            (IfNew, [a, b]) => self.branch(a, b),
            _ => None,
        };
        rewritten.unwrap_or(term)
    }

    fn leaf(self, node: Node) -> Rc<Term> {
        self.term(node, Vec::new())
    }

    fn is_guarded(self, dividend: &Term, divisor: &Term) -> bool {
        !(self.ieee_division && (dividend.has_norm || divisor.has_norm))
    }

    fn vector(self, takes_larger: [bool; 2]) -> Rc<Term> {
        let both = |node| self.term(node, vec![self.leaf(Input), self.leaf(Weights)]);
        // The uncommitted node's weights are all 1, so there `A` is never the larger.
        match (takes_larger, self.subject) {
            ([true, false], _) | ([false, false], Subject::New) => self.leaf(Input),
            ([false, true], _) | ([true, true], Subject::New) => self.leaf(Weights),
            ([false, false], _) => both(And),
            ([true, true], _) => both(Or),
        }
    }

    fn sum(self, a: &Rc<Term>, b: &Rc<Term>) -> Option<Rc<Term>> {
        // Only -0 can tell which zero is added to it.
        let ignores_zeros = !a.range.holds(-0.0);
        if b.range.is(-0.0) || (b.range.is_zero() && ignores_zeros) {
            Some(a.clone())
        } else if let Some(b) = b.negated().filter(|_| ignores_zeros) {
            Some(self.rewritten(Sub, vec![a.clone(), b.clone()]))
        } else if a == b && !a.args.is_empty() {
            Some(self.term(Mul, vec![self.leaf(Number(2.0)), a.clone()]))
        } else {
            a.norm_difference().filter(|&(_, taken)| taken == b).map(|(whole, _)| whole.clone())
        }
    }

    fn difference(self, a: &Rc<Term>, b: &Rc<Term>) -> Option<Rc<Term>> {
        let ignores_zeros = !a.range.holds(-0.0);
        if b.range.is(0.0) || (b.range.is_zero() && ignores_zeros) {
            Some(a.clone())
        } else if a == b && a.range.is_finite() {
            Some(self.leaf(Number(0.0)))
        } else if let Some(b) = b.negated().filter(|_| ignores_zeros) {
            Some(self.rewritten(Add, vec![a.clone(), b.clone()]))
        } else {
            b.norm_difference().filter(|&(whole, _)| whole == a).map(|(_, taken)| taken.clone())
        }
    }

    fn quotient(self, a: &Rc<Term>, b: &Rc<Term>) -> Option<Rc<Term>> {
        if b.range.is(1.0) {
            return Some(a.clone());
        }
        let cancels =
            a == b && a.range.is_finite() && (self.is_guarded(a, b) || !b.range.may_be_zero());
        cancels.then(|| self.leaf(Number(1.0)))
    }

    fn branch(self, new: &Rc<Term>, category: &Rc<Term>) -> Option<Rc<Term>> {
        match self.subject {
            Subject::New => Some(new.clone()),
            Subject::Category => Some(category.clone()),
            // One branch may serve for both. Its ranges held for its own side, so they are worked out again.
            Subject::Either => [(category, Subject::New, new), (new, Subject::Category, category)]
                .into_iter()
                .find(|&(branch, subject, other)| {
                    self.about(subject).simplify(&branch.nodes()) == *other
                })
                .map(|(branch, ..)| self.simplify(&branch.nodes())),
        }
    }
}

/// The argument that `min(a, b)` or `max(a, b)` always equals.
fn extreme<'a>(node: Node, a: &'a Rc<Term>, b: &'a Rc<Term>) -> Option<&'a Rc<Term>> {
    if a == b || (a.node == node && a.args[1] == *b) {
        Some(a)
    } else if b.node == node && b.args[0] == *a {
        Some(b)
    } else {
        let (low, high) = [(a, b), (b, a)].into_iter().find(|(low, high)| low.is_at_most(high))?;
        Some(if node == Min { low } else { high })
    }
}
