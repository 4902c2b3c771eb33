//! The merging against a naive one, which measures every pair afresh from the rows at each step.

use rand::RngExt;

use super::*;
use crate::Halt;
use crate::art::{Rows, squared_distance};
use crate::expr::Measure::*;
use crate::expr::{Expr, Measures, Role};
use crate::function::{Fixed, Winner};
use crate::random::Seed;
use crate::table::snap;

/// Round clusters, some of which touch and some of which are too far apart to be linked.
fn points(seed: u64) -> Matrix {
    let mut rng = Seed(seed).rng();
    let (rows, width, count) =
        (rng.random_range(20..150), rng.random_range(1..6), rng.random_range(1..7));
    let spread = [0.001, 0.05, 0.3][seed as usize % 3];
    let centres = Matrix::from_fn(count, width, |_, _| rng.random_range(0.0..0.7));
    Matrix::from_fn(rows, width, |row, i| {
        snap(centres.row(row % count)[i] + rng.random_range(0.0..spread))
    })
}

fn with_placement<T>(points: &Matrix, wanted: Option<usize>, work: impl Fn(&Placement) -> T) -> T {
    let general = &Winner::general().function;
    work(&Placement {
        expression: &general.expression,
        params: general.params,
        fixed: Fixed::default(),
        rows: Rows::new(points),
        shuffle: Some(Seed(1)),
        wanted,
        halt: &Halt::default(),
    })
}

struct Naive<'a> {
    graph: &'a Graph,
    points: &'a Matrix,
}

impl Naive<'_> {
    fn links(&self, a: &[usize], b: &[usize]) -> f64 {
        a.iter().flat_map(|&i| b.iter().filter_map(move |j| self.graph.links[i].get(j))).sum()
    }

    fn volume(&self, group: &[usize]) -> f64 {
        self.links(group, &Vec::from_iter(0..self.graph.len()))
    }

    /// The share of the rows, and their mean.
    fn rows(&self, group: &[usize]) -> (f64, Vec<f64>) {
        let rows = self.points.iter().zip(&self.graph.prototypes);
        let own = Vec::from_iter(
            rows.filter(|(_, p)| group.contains(&(**p as usize))).map(|(row, _)| row),
        );
        let mean = |i: usize| own.iter().map(|row| row[i]).sum::<f64>() / own.len() as f64;
        (own.len() as f64 / self.points.rows() as f64, (0..self.points.width()).map(mean).collect())
    }

    fn pair(&self, a: &[usize], b: &[usize]) -> Measures {
        Measures::default().with([
            (Links, self.links(a, b)),
            (VolumeA, self.volume(a).min(self.volume(b))),
            (VolumeB, self.volume(a).max(self.volume(b))),
            (Distance, squared_distance(&self.rows(a).1, &self.rows(b).1) / self.graph.variance),
        ])
    }

    /// The largest share, the variance explained, the cut and the conductance.
    fn level(&self, groups: &[Vec<usize>]) -> [f64; 4] {
        let centre = self.rows(&groups.concat()).1;
        let outward = |group: &[usize]| self.volume(group) - self.links(group, group);
        let between = |(share, mean): (f64, Vec<f64>)| share * squared_distance(&mean, &centre);
        [
            groups.iter().map(|group| self.rows(group).0).fold(0.0, f64::max),
            groups.iter().map(|group| between(self.rows(group))).sum::<f64>() / self.graph.variance,
            groups.iter().map(|group| outward(group)).sum(),
            groups.iter().map(|group| outward(group) / self.volume(group)).fold(0.0, f64::max),
        ]
    }
}

#[test]
fn the_tree_equals_a_naive_one() {
    let rules =
        ["(links + 1e-9) / (volume_a * volume_b * sqrt(distance))", "0 - distance * volume_a"];
    for seed in 0..12 {
        let points = points(seed);
        let graph = with_placement(&points, None, |placement| placement.graph().unwrap());
        let rule = Expr::parse(rules[seed as usize % 2], Role::Merge).unwrap();
        let (tree, naive) = (Tree::new(&graph, &rule, 1), Naive { graph: &graph, points: &points });
        let (merges, levels) = tree.parts();
        let mut groups = Vec::from_iter((0..graph.len()).map(|prototype| vec![prototype]));
        assert!((naive.volume(&groups.concat()) - 1.0).abs() < 1e-12);
        for &merge in merges {
            let fast =
                [Largest, Explained, Cut, Conductance].map(|m| levels[groups.len() - 1].get(m));
            let slow = naive.level(&groups);
            assert!(fast.iter().zip(slow).all(|(a, b)| (a - b).abs() < 1e-9), "{fast:?} {slow:?}");
            let pairs = (0..groups.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let ranked = pairs.map(|(a, b)| {
                let measures = naive.pair(&groups[a], &groups[b]);
                ((measures.get(Links) > 0.0, rule.rank(&measures)), a, b)
            });
            let (_, a, b) =
                ranked.reduce(|best, next| if next.0 > best.0 { next } else { best }).unwrap();
            assert_eq!(merge, (groups[a][0], groups[b][0]), "seed {seed}");
            let gone = groups.remove(b);
            groups[a].extend(gone);
        }
        assert_eq!(groups.len(), 1);
    }
}

#[test]
fn any_wanted_count_is_met_and_each_row_has_its_nearest_prototype() {
    let rules = Winner::general().function.merging.as_ref().unwrap();
    for seed in 0..12 {
        let points = points(seed);
        for wanted in [1, 2, 7, points.rows() / 2, points.rows()] {
            let merged = with_placement(&points, Some(wanted), |p| cluster(p, rules, &[]).unwrap());
            let sizes = crate::stats::sizes(&of_rows(&merged.categories, &merged.prototypes));
            assert_eq!(sizes.len(), wanted, "seed {seed}");
            assert!(!sizes.contains(&0));
            for (point, &own) in points.iter().zip(&merged.prototypes) {
                let distance = |centroid| squared_distance(point, centroid);
                let least = merged.centroids.iter().map(distance).fold(f64::INFINITY, f64::min);
                assert_eq!(distance(merged.centroids.row(own as usize)), least);
            }
        }
    }
}
