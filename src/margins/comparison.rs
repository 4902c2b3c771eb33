//! The SVM, MDO and ARTMAP on the same held-out rows of one table.

use rand::seq::SliceRandom;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Margins;
use crate::art::Task;
use crate::evaluate::{deal, independent_groups, is_split_by_blocks, near_held_out, row_groups};
use crate::model::{FitOptions, Model};
use crate::random::Seed;
use crate::stats::{TestBound, bound_test, check_fraction};
use crate::table::{Feature, Matrix, Scaler, Table, counted, match_names};
use crate::{Halt, Result, refuse};

/// One part in this many is held out.
const PARTS: usize = 3;
/// On noisy rows ARTMAP's time is quadratic, so it sees no more than this many.
const MOST_ARTMAP_ROWS: usize = 20_000;
/// Past this many rows ARTMAP trains in one order, where `fit` keeps the best of several.
const MOST_ROWS_FOR_ORDERS: usize = 4000;
const LISTED_CLASSES: usize = 12;

/// The result of `margins`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The table's name.
    pub dataset: String,
    /// The class that stands against the rest.
    pub positive: String,
    /// `None` where several classes make up the other side.
    pub negative: Option<String>,
    /// The SVM, MDO and ARTMAP, in that order.
    pub classifiers: Vec<Contender>,
    /// The size of ARTMAP's network.
    pub artmap_categories: usize,
    /// What each weight of a normal is for, but for the last, the bias. Each runs from -1 to 1.
    pub features: Vec<String>,
    /// Of the training rows.
    #[serde(flatten)]
    pub margins: Margins,
    /// Rows of the table, from 0.
    pub held_out_rows: Vec<usize>,
    /// Whether those are contiguous blocks of serial rows.
    pub serial: bool,
}

/// How one classifier did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Contender {
    /// "SVM", "MDO" or "ARTMAP".
    pub name: &'static str,
    /// If this is fewer than the training rows, they were a seeded sample.
    pub trained_on_rows: usize,
    /// Over all the training rows.
    pub training_errors: usize,
    /// On the held-out rows.
    pub accuracy: f64,
    /// What its errors on the held-out rows guarantee.
    #[serde(flatten)]
    pub bound: TestBound,
}

impl Comparison {
    /// Holds out a stratified third of the labelled rows. `positive` names the class that stands
    /// against the rest, and may be left out where there are two.
    pub fn of(
        table: Table,
        positive: Option<&str>,
        delta: f64,
        seed: Seed,
        halt: &Halt,
    ) -> Result<Self> {
        check_fraction("delta", delta)?;
        let (table, positive, negative) = two_sided(table, positive)?;
        let labelled = table.labelled_rows();
        let codes = &table.label.as_ref().expect("it has two sides").codes;
        let sides: Vec<u32> = codes.iter().flatten().copied().collect();
        let groups = row_groups(&table).unwrap_or_default();
        let groups_of =
            |rows: &[usize]| Vec::from_iter(rows.iter().filter_map(|&r| groups.get(r).copied()));
        let is_serial = is_split_by_blocks(&table);
        let parts = deal(&sides, &groups_of(&labelled), is_serial, PARTS, seed.named("held out"));
        let is_held_out = Vec::from_iter(parts.iter().map(|&part| part == 0));
        let rows_where = |marks: &[bool], wanted: bool| -> Vec<usize> {
            labelled.iter().zip(marks).filter(|(_, is)| **is == wanted).map(|(&r, _)| r).collect()
        };
        let held_out_rows = rows_where(&is_held_out, true);
        let mut training_rows = rows_where(&is_held_out, false);
        if is_serial {
            // Blocks can part copies.
            let copied = FxHashSet::from_iter(groups_of(&held_out_rows));
            training_rows = rows_where(&near_held_out(&sides, &is_held_out, PARTS), false);
            training_rows.retain(|&row| groups.get(row).is_none_or(|g| !copied.contains(g)));
        }
        // The bounds need independent rows, so one stands for each group. They go first.
        let (units, mut seen) = (independent_groups(&table, is_serial), FxHashSet::default());
        let mut shuffled = held_out_rows.clone();
        shuffled.shuffle(&mut seed.named("tested").rng());
        let (mut tested, others): (Vec<usize>, Vec<usize>) =
            shuffled.iter().partition(|&&row| seen.insert(units[row]));
        let count = tested.len();
        if is_serial {
            tested.extend(others);
        }
        if training_rows.is_empty() {
            refuse!("all labelled rows are copies or of one " [group] ", so none can be held out");
        }
        let truth =
            |rows: &[usize]| rows.iter().map(|&row| codes[row] == Some(1)).collect::<Vec<_>>();
        let (training_truth, held_out_truth) = (truth(&training_rows), truth(&tested));
        let (training, held_out) = (table.select(&training_rows), table.select(&tested));
        drop(table);

        let scaler = Scaler::fit(&training)?;
        let (rows, new_rows) = (centred(&scaler, &training)?, centred(&scaler, &held_out)?);
        let margins = Margins::of_groups(
            &rows,
            &training_truth,
            (&groups_of(&training_rows), is_serial),
            delta,
            seed,
            halt,
        )?;
        let (artmap, artmap_rows) = train_artmap(&training, seed, halt)?;
        let by_artmap = |table| -> Result<Vec<bool>> {
            let labels = artmap.predict(table, halt)?.labels;
            Ok(labels.iter().map(|&category| artmap.class_of(category) == Some(SIDES[1])).collect())
        };

        let positives = held_out_truth[..count].iter().filter(|&&is| is).count();
        let contender = |name, trained_on_rows, [old, new]: [Vec<bool>; 2]| -> Result<Contender> {
            let errors = disagreements(&new[..count], &held_out_truth);
            let commonest = positives.max(count - positives) as u64;
            Ok(Contender {
                name,
                trained_on_rows,
                training_errors: disagreements(&old, &training_truth),
                accuracy: (new.len() - disagreements(&new, &held_out_truth)) as f64
                    / new.len() as f64,
                bound: bound_test(errors as u64, count as u64, delta, Some(commonest))?,
            })
        };
        let Margins { svm, mdo, .. } = &margins;
        let classifiers = vec![
            contender(
                "SVM",
                svm.trained_on_rows,
                [&rows, &new_rows].map(|r| svm.plane.classify(r)),
            )?,
            contender("MDO", margins.rows, [&rows, &new_rows].map(|r| mdo.plane.classify(r)))?,
            contender("ARTMAP", artmap_rows, [by_artmap(&training)?, by_artmap(&held_out)?])?,
        ];
        Ok(Self {
            dataset: training.name,
            positive,
            negative,
            classifiers,
            artmap_categories: artmap.categories.len(),
            features: scaler.features().into_iter().map(feature_name).collect(),
            margins,
            held_out_rows,
            serial: is_serial,
        })
    }

    /// The two sides and the split, in a sentence.
    pub fn headline(&self) -> String {
        let rest = self.negative.as_ref().map_or("the rest".into(), |class| format!("{class:?}"));
        format!(
            "{:?} against {rest}: {} training rows, {} held out.",
            self.positive,
            self.margins.rows,
            self.held_out_rows.len()
        )
    }

    /// One row of cells for each classifier, under [`Self::HEADINGS`].
    pub fn scores(&self) -> impl Iterator<Item = Vec<String>> {
        self.classifiers.iter().map(
            |Contender { name, training_errors, accuracy, bound, .. }| {
                // Rounded up, so that it promises no more than the bound does.
                let limit = (bound.error_at_most * 1e4).ceil() / 1e4;
                let remark = if bound.uninformative { " (uninformative)" } else { "" };
                vec![
                    name.to_string(),
                    training_errors.to_string(),
                    bound.errors.to_string(),
                    format!("{accuracy:.3}"),
                    format!("{limit:.4}{remark}"),
                ]
            },
        )
    }

    /// Those of [`Self::scores`].
    pub const HEADINGS: [&str; 5] =
        ["Classifier", "Training errors", "Held-out errors", "Accuracy", "Error at most"];

    /// What a reader needs to know about the scores.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = vec![format!(
            "Each limit holds for new rows from the same source, except with probability {}.",
            self.classifiers[0].bound.delta
        )];
        let (tested, held_out) = (self.classifiers[0].bound.rows, self.held_out_rows.len());
        if tested < held_out as u64 {
            remarks.push(match self.serial {
                true => format!("Neighbouring rows count once, so the errors and limits are of {tested} of the {held_out} held-out rows."),
                false => format!("Copies and rows of one group count once, so {tested} of the {held_out} held-out rows were tested."),
            });
        }
        if self.classifiers.iter().any(|contender| contender.bound.uninformative) {
            remarks.push("An uninformative limit is no better than guessing one side.".into());
        }
        for Contender { name, trained_on_rows, .. } in &self.classifiers {
            if *trained_on_rows < self.margins.rows {
                remarks.push(format!("{name} trained on a sample of {trained_on_rows} rows."));
            }
        }
        remarks
    }
}

const SIDES: [&str; 2] = ["negative", "positive"];

/// The table with [`SIDES`] for its classes, and the names of the positive and the other class.
fn two_sided(mut table: Table, positive: Option<&str>) -> Result<(Table, String, Option<String>)> {
    let Some(label) = &mut table.label else {
        refuse!("`margins` needs each row's class; give the classes with "[label]);
    };
    let counts = label.counts();
    let present: Vec<usize> = (0..counts.len()).filter(|&class| counts[class] > 0).collect();
    let mut names: Vec<String> =
        present.iter().take(LISTED_CLASSES).map(|&c| format!("{:?}", label.classes[c])).collect();
    names.extend((present.len() > LISTED_CLASSES).then(|| "...".into()));
    let names = names.join(", ");
    let chosen = match (positive, &present[..]) {
        (_, [] | [_]) => refuse!("`margins` needs two classes; give another column as "[label]),
        (None, &[_, second]) => second,
        (None, _) => refuse!("a hyperplane has two sides, so give " [positive] " one of {names}"),
        (Some(name), _) => {
            match match_names(&[name.into()], &label.classes)[0].filter(|&c| counts[c] > 0) {
                Some(class) => class,
                None => refuse!("there is no class {name:?}; give " [positive] " one of {names}"),
            }
        }
    };
    let name = label.classes[chosen].clone();
    let rest = counts.iter().sum::<usize>() - counts[chosen];
    if counts[chosen].min(rest) < PARTS {
        let own = counted(counts[chosen], "row");
        refuse!(
            "{name:?} has {own} and the rest {rest}, and holding out a third needs {PARTS} of \
             each; add rows, or choose another class with "[positive]
        );
    }
    let other = present.iter().find(|&&class| class != chosen && present.len() == 2);
    let other = other.map(|&class| label.classes[class].clone());
    for code in label.codes.iter_mut().flatten() {
        *code = u32::from(*code as usize == chosen);
    }
    label.classes = SIDES.map(String::from).to_vec();
    Ok((table, name, other))
}

/// Features from -1 to 1. In [0, 1] all rows point much the same way, and every margin is small.
fn centred(scaler: &Scaler, table: &Table) -> Result<Matrix> {
    let mut matrix = scaler.apply(table)?.matrix;
    matrix.values_mut().iter_mut().for_each(|value| *value = 2.0 * *value - 1.0);
    Ok(matrix)
}

/// The stock classifier, and the number of rows that it trained on.
fn train_artmap(training: &Table, seed: Seed, halt: &Halt) -> Result<(Model, usize)> {
    let mut rows: Vec<usize> = (0..training.rows()).collect();
    rows.shuffle(&mut seed.named("artmap sample").rng());
    rows.truncate(MOST_ARTMAP_ROWS);
    let options = FitOptions {
        task: Some(Task::Classify),
        orders: (rows.len() > MOST_ROWS_FOR_ORDERS).then_some(1),
        seed: seed.0,
        ..FitOptions::default()
    };
    let shuffled = Table { serial: Some(false), ..training.select(&rows) };
    Ok((Model::fit(shuffled, &options, halt)?.model, rows.len()))
}

fn disagreements(guesses: &[bool], truth: &[bool]) -> usize {
    guesses.iter().zip(truth).filter(|(guess, truth)| guess != truth).count()
}

fn feature_name(feature: Feature) -> String {
    match feature {
        Feature::Number { column, .. } => column.into(),
        Feature::Text { column, value } => format!("{column} = {value}"),
    }
}
