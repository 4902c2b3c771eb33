//! Fuzzy ART and ARTMAP as plainly as they can be written: the reference for the fast kernel.

use ccf_search::art::{Category, Order, Params, Prediction, Rows, Rules, Task};
use ccf_search::expr::{Expr, Node};
use ccf_search::table::snap;

/// What a choice function can see.
pub struct Scene<'a> {
    /// The complement-coded row.
    pub input: &'a [f64],
    pub point: &'a [f64],
    pub category: &'a Category,
    pub uncommitted: bool,
    pub alpha: f64,
    pub rules: Rules,
}

pub fn activation(expr: &Expr, scene: &Scene) -> f64 {
    evaluate(&mut expr.nodes().iter(), scene).0[0]
}

/// The next subtree's value, a scalar being one number, and whether it contains a `norm`.
fn evaluate(nodes: &mut std::slice::Iter<Node>, scene: &Scene) -> (Vec<f64>, bool) {
    let node = *nodes.next().unwrap();
    let (args, norms): (Vec<_>, Vec<bool>) =
        node.arguments().iter().map(|_| evaluate(nodes, scene)).unzip();
    let has_norm = node == Node::Norm || norms.contains(&true);
    let pairwise = |f: &dyn Fn(f64, f64) -> f64| -> Vec<f64> {
        args[0].iter().zip(&args[1]).map(|(&a, &b)| f(a, b)).collect()
    };
    let guarded = scene.rules == Rules::Standard || !has_norm;
    let value = match node {
        Node::Log | Node::Measure(_) => unreachable!("only rules have these"),
        Node::Input => scene.input.to_vec(),
        Node::Weights => scene.category.weights.clone(),
        Node::Position => scene.point.to_vec(),
        Node::Centroid => scene.category.centroid.clone(),
        Node::Count => vec![scene.category.wins as f64],
        Node::Alpha => vec![scene.alpha],
        Node::Number(value) => vec![value],
        Node::And | Node::Min => pairwise(&|a, b| if a < b { a } else { b }),
        Node::Or | Node::Max => pairwise(&|a, b| if a > b { a } else { b }),
        Node::Norm => vec![sum(&args[0])],
        Node::Add => pairwise(&|a, b| a + b),
        Node::Sub => pairwise(&|a, b| a - b),
        Node::Mul => pairwise(&|a, b| a * b),
        Node::Div => pairwise(&|a, b| if guarded && b == 0.0 { 1.0 } else { a / b }),
        Node::SquaredDistance => vec![sum(&pairwise(&|a, b| (a - b) * (a - b)))],
        Node::AbsoluteDistance => vec![sum(&pairwise(&|a, b| (a - b).abs()))],
        Node::Sqrt => vec![args[0][0].abs().sqrt()],
        Node::IfNew => args[usize::from(!scene.uncommitted)].clone(),
    };
    (value, has_norm)
}

fn sum(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |sum, value| sum + value)
}

/// Node numbers from the highest activation down: NaN last, ties to the lowest number.
fn ranked(activations: &[f64]) -> Vec<usize> {
    let mut nodes: Vec<usize> = (0..activations.len()).collect();
    nodes.sort_by(|&i, &j| {
        let (a, b) = (activations[i], activations[j]);
        b.partial_cmp(&a).unwrap_or(a.is_nan().cmp(&b.is_nan()))
    });
    nodes
}

pub struct Naive<'a> {
    pub expr: &'a Expr,
    pub params: Params,
    pub categories: Vec<Category>,
}

/// A row, with the overlap and activation of every node; the last is the uncommitted one.
struct Contest {
    input: Vec<f64>,
    uncommitted: Category,
    overlaps: Vec<f64>,
    activations: Vec<f64>,
    passes: Vec<bool>,
}

impl Naive<'_> {
    fn contest(&self, rows: Rows, row: usize) -> Contest {
        let (x, point) = (rows.scaled.row(row), rows.points.row(row));
        let input: Vec<f64> = x.iter().copied().chain(x.iter().map(|x| 1.0 - x)).collect();
        let weights = vec![1.0; input.len()];
        let uncommitted = Category { weights, wins: 0, centroid: point.to_vec(), class: 0 };
        let (mut overlaps, mut activations) = (Vec::new(), Vec::new());
        for (number, category) in self.categories.iter().chain([&uncommitted]).enumerate() {
            overlaps.push(input.iter().zip(&category.weights).map(|(a, w)| a.min(*w)).sum::<f64>());
            let Params { alpha, rules, .. } = self.params;
            let uncommitted = number == self.categories.len();
            let scene = Scene { input: &input, point, category, uncommitted, alpha, rules };
            activations.push(activation(self.expr, &scene));
        }
        let passes = overlaps.iter().map(|&m| m >= self.params.rho * x.len() as f64).collect();
        Contest { input, uncommitted, overlaps, activations, passes }
    }

    fn winner(&self, contest: &Contest, class: u32) -> usize {
        let k = self.categories.len();
        if self.params.rules == Rules::Published {
            let mut t = contest.activations.clone();
            for _ in 0..=k {
                let node = t.iter().position(|t| t.is_nan()).unwrap_or_else(|| ranked(&t)[0]);
                if contest.passes[node] {
                    return node;
                }
                t[node] = 0.0;
            }
            return k;
        }
        let mut bar = f64::NEG_INFINITY;
        for node in ranked(&contest.activations).into_iter().take_while(|&node| node != k) {
            let overlap = contest.overlaps[node];
            if contest.passes[node]
                && (overlap > bar || overlap == contest.input.len() as f64 / 2.0)
            {
                if self.categories[node].class == class {
                    return node;
                }
                bar = overlap;
            }
        }
        k
    }

    /// The labels, and the epochs run.
    pub fn train(&mut self, rows: Rows, order: &Order) -> (Vec<u32>, usize) {
        let classifies = self.params.task == Task::Classify;
        let mut labels = vec![0; rows.scaled.rows()];
        for epoch in 0..self.params.epochs {
            let weights = |all: &[Category]| all.iter().map(|c| c.weights.clone()).collect();
            let before: Vec<Vec<f64>> = weights(&self.categories);
            for row in order.epoch(epoch).iter().map(|&row| row as usize) {
                let class = if classifies { rows.classes[row] } else { 0 };
                let contest = self.contest(rows, row);
                let winner = self.winner(&contest, class);
                let mut beta = self.params.beta;
                if winner == self.categories.len() {
                    self.categories.push(Category { class, ..contest.uncommitted });
                    if self.params.rules == Rules::Standard {
                        beta = 1.0;
                    }
                }
                let category = &mut self.categories[winner];
                for (w, a) in category.weights.iter_mut().zip(&contest.input) {
                    *w = snap(beta * a.min(*w) + (1.0 - beta) * *w);
                }
                category.wins += 1;
                for (c, x) in category.centroid.iter_mut().zip(rows.points.row(row)) {
                    *c += (x - *c) / category.wins as f64;
                }
                labels[row] = winner as u32;
            }
            if self.categories.len() == before.len()
                && (!classifies || weights(&self.categories) == before)
            {
                return (labels, epoch + 1);
            }
        }
        (labels, self.params.epochs)
    }

    pub fn predict(&self, rows: Rows) -> Prediction {
        let k = self.categories.len();
        let has_threshold = self.expr.nodes().contains(&Node::IfNew);
        let answer = |row| {
            let contest = self.contest(rows, row);
            let mut passing = ranked(&contest.activations);
            passing.retain(|&node| contest.passes[node]);
            match passing.iter().find(|&&node| node != k) {
                Some(&node) => (node as u32, has_threshold && passing[0] == k),
                None => (ranked(&contest.overlaps[..k])[0] as u32, true),
            }
        };
        let (labels, novel) = (0..rows.scaled.rows()).map(answer).unzip();
        Prediction { labels, novel }
    }
}
