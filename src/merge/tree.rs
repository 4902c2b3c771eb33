//! Merges groups of prototypes two at a time, and measures each level on the way.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BinaryHeap};

use super::graph::Graph;
use super::spectrum::MOST_REFINED;
use crate::art::squared_distance;
use crate::expr::Measure::*;
use crate::expr::{Expr, Measures};

/// Another count is worth naming if the stop rule is within this of its highest, up to so many.
const NEARLY_AS_GOOD: f64 = 0.3;
const ALTERNATIVES: usize = 2;

/// Few rows pass for normal whatever their shape, so a level stands all the same if the next
/// eigenvalue is this many times its own, and this much more.
const CLEAR_RATIO: f64 = 4.0;
const CLEAR_GAP: f64 = 0.15;

/// The order in which a graph's prototypes merge.
pub(crate) struct Tree {
    /// A group is known by its lowest prototype, so the second of a pair joins the first.
    merges: Vec<(usize, usize)>,
    /// The measures with 1, 2, 3 and more groups, without the spectrum's. Empty if the merging was
    /// ended early.
    levels: Vec<Measures>,
}

impl Tree {
    /// Merges until there are `fewest` groups. While any two groups are linked, only those merge.
    pub fn new(graph: &Graph, rule: &Expr, fewest: usize) -> Self {
        let mut forest = Forest::new(graph, rule);
        let (mut merges, mut levels) = (Vec::new(), Vec::new());
        for count in (fewest..=graph.len()).rev() {
            if fewest == 1 {
                levels.push(forest.measures(count));
            }
            if count > fewest {
                merges.push(forest.merge_best());
            }
        }
        levels.reverse();
        Self { merges, levels }
    }

    /// The number of groups for which the stop rule is highest, then those that are nearly as good.
    /// It is 1 for a normal cloud.
    pub fn stop(&self, graph: &Graph, rule: &Expr) -> Vec<usize> {
        let mut ranks =
            Vec::from_iter(self.levels(graph).map(|(count, own)| (count, rule.rank(&own), own)));
        crate::sorting::sort_best_first(&mut ranks, |level| level.1);
        let Some(&(_, rank, best)) = ranks.first() else { return vec![graph.len()] };
        let is_clear = best.get(NextEigenvalue) > CLEAR_RATIO * best.get(Eigenvalue) + CLEAR_GAP;
        if graph.is_normal && !is_clear {
            return vec![1];
        }
        let near = ranks.iter().take_while(|level| level.1 >= rank - NEARLY_AS_GOOD);
        near.take(1 + ALTERNATIVES).map(|level| level.0).collect()
    }

    /// The counts to choose from, 2 to two thirds of the prototypes, with their measures.
    pub fn levels(&self, graph: &Graph) -> impl Iterator<Item = (usize, Measures)> {
        let conductance = |count: usize| self.levels[count - 1].get(Conductance);
        // By Cheeger's inequalities, a level's conductance can stand in for its eigenvalue.
        let eigenvalue = move |count: usize| {
            graph.spectrum().map_or(conductance(count), |own| own.eigenvalues[count - 1])
        };
        (2..=2 * graph.len() / 3).map(move |count| {
            let measures = self.levels[count - 1].with([
                (NextConductance, conductance(count + 1)),
                (Eigenvalue, eigenvalue(count)),
                (NextEigenvalue, eigenvalue(count + 1)),
            ]);
            (count, measures)
        })
    }

    /// Each prototype's category where there are `count`, numbered from the largest.
    pub fn cut(&self, graph: &Graph, count: usize) -> Vec<u32> {
        let mut groups: Vec<u32> = (0..graph.len() as u32).collect();
        for &(a, b) in self.merges[..graph.len() - count].iter().rev() {
            groups[b] = groups[a];
        }
        number_by_size(&mut groups, &graph.shares);
        if (2..=MOST_REFINED).contains(&count)
            && let Some(spectrum) = graph.spectrum()
        {
            spectrum.refine(&mut groups, count, &graph.shares);
            number_by_size(&mut groups, &graph.shares);
        }
        groups
    }
}

pub(super) fn number_by_size(groups: &mut [u32], shares: &[f64]) {
    let mut sizes = vec![0.0; groups.len()];
    groups.iter().zip(shares).for_each(|(&group, share)| sizes[group as usize] += share);
    let mut falling: Vec<usize> = (0..sizes.len()).collect();
    crate::sorting::sort_best_first(&mut falling, |&group| sizes[group]);
    let mut numbers = vec![0; sizes.len()];
    falling.into_iter().zip(0..).for_each(|(group, number)| numbers[group] = number);
    groups.iter_mut().for_each(|group| *group = numbers[*group as usize]);
}

/// Prototypes that have merged.
struct Group {
    share: f64,
    mean: Vec<f64>,
    /// All its links, and those of them that go to each other group.
    volume: f64,
    links: BTreeMap<usize, f64>,
    outward: f64,
    /// The number of merges when it last changed.
    changed: usize,
}

/// A pair that may merge. The greatest has the highest rank, then the lowest numbers.
struct Pair {
    rank: f64,
    groups: Reverse<(usize, usize)>,
    /// The number of merges when it was ranked.
    ranked: usize,
}

/// The groups so far. One that has joined another is `None`.
struct Forest<'a> {
    graph: &'a Graph,
    rule: &'a Expr,
    groups: Vec<Option<Group>>,
    /// Out-of-date pairs stay until they come up.
    pairs: BinaryHeap<Pair>,
    merges: usize,
    /// The variance of the groups' means.
    between: f64,
}

impl<'a> Forest<'a> {
    fn new(graph: &'a Graph, rule: &'a Expr) -> Self {
        let group = |number: usize| {
            let mut links = graph.links[number].clone();
            let volume = links.values().sum();
            links.remove(&number);
            let (share, mean) = (graph.shares[number], graph.means.row(number).to_vec());
            Some(Group { share, mean, volume, outward: links.values().sum(), links, changed: 0 })
        };
        let between = crate::stats::weighted_variance(&graph.means, &graph.shares);
        let groups = (0..graph.len()).map(group).collect();
        let mut forest = Self { graph, rule, groups, pairs: BinaryHeap::new(), merges: 0, between };
        for (a, links) in graph.links.iter().enumerate() {
            links.range(a + 1..).for_each(|(&b, _)| forest.offer(a, b));
        }
        forest
    }

    fn group(&self, number: usize) -> &Group {
        self.groups[number].as_ref().expect("it has not joined another")
    }

    fn offer(&mut self, a: usize, b: usize) {
        let (first, second) = (self.group(a), self.group(b));
        let measures = Measures::default().with([
            (Links, first.links[&b]),
            (VolumeA, first.volume.min(second.volume)),
            (VolumeB, first.volume.max(second.volume)),
            (Distance, squared_distance(&first.mean, &second.mean) / self.graph.variance),
            (Concentration, self.graph.concentration),
        ]);
        let (rank, groups) = (self.rule.rank(&measures), Reverse((a.min(b), a.max(b))));
        self.pairs.push(Pair { rank, groups, ranked: self.merges });
    }

    fn merge_best(&mut self) -> (usize, usize) {
        loop {
            let Some(Pair { groups: Reverse((a, b)), ranked, .. }) = self.pairs.pop() else {
                self.link_all();
                continue;
            };
            let is_current =
                |one: usize| self.groups[one].as_ref().is_some_and(|g| g.changed <= ranked);
            if is_current(a) && is_current(b) {
                self.merge(a, b);
                return (a, b);
            }
        }
    }

    /// Once no two groups are linked, any two may merge, with links of 0.
    fn link_all(&mut self) {
        let left = Vec::from_iter((0..self.groups.len()).filter(|&one| self.groups[one].is_some()));
        for (group, &own) in self.groups.iter_mut().flatten().zip(&left) {
            group.links =
                left.iter().filter(|&&other| other != own).map(|&one| (one, 0.0)).collect();
        }
        for (place, &a) in left.iter().enumerate() {
            left[place + 1..].iter().for_each(|&b| self.offer(a, b));
        }
    }

    fn merge(&mut self, a: usize, b: usize) {
        let [mut kept, gone] = [a, b].map(|one| self.groups[one].take().expect("it is current"));
        let share = kept.share + gone.share;
        self.between -= kept.share * gone.share / share * squared_distance(&kept.mean, &gone.mean);
        for (mean, other) in kept.mean.iter_mut().zip(&gone.mean) {
            *mean = (kept.share * *mean + gone.share * other) / share;
        }
        kept.links.remove(&b);
        for (&other, &link) in gone.links.iter().filter(|(other, _)| **other != a) {
            *kept.links.entry(other).or_default() += link;
            let theirs = &mut self.groups[other].as_mut().expect("it has links").links;
            theirs.remove(&b);
            *theirs.entry(a).or_default() += link;
        }
        self.merges += 1;
        let neighbours: Vec<usize> = kept.links.keys().copied().collect();
        let (volume, outward) = (kept.volume + gone.volume, kept.links.values().sum());
        self.groups[a] = Some(Group { share, volume, outward, changed: self.merges, ..kept });
        neighbours.into_iter().for_each(|other| self.offer(a, other));
    }

    fn measures(&self, count: usize) -> Measures {
        let (mut largest, mut cut, mut conductance) = (0f64, 0.0, 0f64);
        for group in self.groups.iter().flatten() {
            largest = largest.max(group.share);
            cut += group.outward;
            conductance = conductance.max(group.outward / group.volume);
        }
        Measures::default().with([
            (Groups, count as f64),
            (Largest, largest),
            (Explained, self.between / self.graph.variance),
            (Cut, cut),
            (Conductance, conductance),
            (Concentration, self.graph.concentration),
        ])
    }
}

impl Ord for Pair {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.total_cmp(&other.rank).then(self.groups.cmp(&other.groups))
    }
}

impl PartialOrd for Pair {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Pair {}
