//! Removes dead wood, using only rewrites that keep every activation's bits.

mod range;
mod rules;
mod term;

use std::rc::Rc;

pub(crate) use self::range::Range;
use self::rules::{Rewriter, Subject};
use self::term::Term;
use super::{Expr, Node};

impl Expr {
    /// A function that is no larger and has the same activations, for every table and `alpha`.
    ///
    /// With `ieee_division`, as under the published rules, `s / 0` is 1 only where neither operand
    /// contains a `norm`.
    pub fn simplified(&self, ieee_division: bool) -> Expr {
        let rewriter = Rewriter { ieee_division, subject: Subject::Either };
        Expr::new(rewriter.simplify(self.nodes()).nodes())
            .expect("rewrites keep the type and never grow a tree")
    }
}

/// Two forms of a subtree, with the same value.
struct Forms {
    simplest: Rc<Term>,
    /// Contains a `norm` if the original does, for an enclosing division whose guard depends on that.
    faithful: Rc<Term>,
}

impl Rewriter {
    fn simplify(self, mut nodes: &[Node]) -> Rc<Term> {
        self.next_subtree(&mut nodes).simplest
    }

    fn next_subtree(self, nodes: &mut &[Node]) -> Forms {
        let node = *nodes.split_off_first().expect("the tree is complete");
        let subjects =
            if node == Node::IfNew { [Subject::New, Subject::Category] } else { [self.subject; 2] };
        let subjects = &subjects[..node.arguments().len()];
        let args: Vec<Forms> =
            subjects.iter().map(|&subject| self.about(subject).next_subtree(nodes)).collect();

        let simplest_args: Vec<_> = args.iter().map(|arg| arg.simplest.clone()).collect();
        let mut faithful_args = simplest_args.clone();
        if !simplest_args.iter().any(|arg| arg.has_norm)
            && let Some(position) = args.iter().position(|arg| arg.faithful.has_norm)
        {
            faithful_args[position] = args[position].faithful.clone();
        }
        let unchanged = self.term(node, faithful_args.clone());
        let guard_matters =
            self.ieee_division && node == Node::Div && simplest_args[1].range.may_be_zero();
        let simplest =
            self.rewritten(node, if guard_matters { faithful_args } else { simplest_args });
        Forms {
            faithful: if simplest.has_norm == unchanged.has_norm {
                simplest.clone()
            } else {
                unchanged
            },
            simplest,
        }
    }
}
