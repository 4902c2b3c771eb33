//! The scores of runs as a table for a spreadsheet.

use crate::run::{Ranking, Summary, baseline_names};
use crate::table::spreadsheet_safe;

/// Rows of numbers, each after its name.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreTable {
    /// The first heads the rows' names.
    pub headings: Vec<String>,
    /// The tables or the runs. A missing figure is `None`.
    pub rows: Vec<(String, Vec<Option<f64>>)>,
    /// Rows that sum up the others.
    pub totals: Vec<(String, Vec<Option<f64>>)>,
}

impl ScoreTable {
    /// A row for each table, and a column for each method.
    pub fn of_ranking(Ranking { tables, methods, .. }: &Ranking) -> Self {
        let row = |(position, table): (usize, &String)| {
            (table.clone(), methods.iter().map(|method| Some(method.scores[position])).collect())
        };
        let names = methods.iter().map(|method| method.name.clone());
        Self {
            headings: ["table".into()].into_iter().chain(names).collect(),
            rows: tables.iter().enumerate().map(row).collect(),
            totals: vec![
                ("mean".into(), methods.iter().map(|method| Some(method.mean)).collect()),
                ("mean rank".into(), methods.iter().map(|method| Some(method.mean_rank)).collect()),
            ],
        }
    }

    /// A row for each run on one table, with the mean and deviation of its score and baselines.
    pub fn of_runs(runs: &[Summary]) -> Self {
        let baselines = baseline_names(runs);
        let row = |run: &Summary| {
            let spreads = [run.score].into_iter().chain(baselines.iter().map(|b| run.baseline(b)));
            let figures = spreads.flat_map(|spread| [spread.map(|s| s.mean), spread.map(|s| s.sd)]);
            (run.run.clone(), figures.collect())
        };
        let figures = ["score"]
            .iter()
            .chain(&baselines)
            .flat_map(|&name| [name.into(), format!("{name} sd")]);
        Self {
            headings: ["run".into()].into_iter().chain(figures).collect(),
            rows: runs.iter().map(row).collect(),
            totals: Vec::new(),
        }
    }

    /// With every digit. No name can be taken for a formula.
    pub fn csv(&self) -> String {
        let mut out = csv::Writer::from_writer(Vec::new());
        let mut write = |cells: Vec<String>| out.write_record(cells).expect("rows are as wide");
        write(self.headings.iter().map(|heading| spreadsheet_safe(heading).into()).collect());
        for (name, figures) in self.rows.iter().chain(&self.totals) {
            let figures = figures.iter().map(|figure| figure.map_or("".into(), |f| f.to_string()));
            write([spreadsheet_safe(name).into()].into_iter().chain(figures).collect());
        }
        String::from_utf8(out.into_inner().expect("memory can be written")).expect("it was text")
    }
}
