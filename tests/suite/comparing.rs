//! Comparing runs over folds and over tables.

use ccf_search::experiment::TableScore;
use ccf_search::export::ScoreTable;
use ccf_search::run::{Folder, Ranking, Summary, Verdict, compare};
use ccf_search::stats::{corrected_paired, friedman, holm, mean_ranks, wilcoxon};
use serde_json::{Value, json};

use crate::released::released;
use crate::support::{Sandbox, assert_close, decode, vectors};

/// A run of three folds, with these scores.
fn run(name: &str, scores: [f64; 3]) -> Summary {
    let mut summary = Folder::new(released().path("runs/nmcs")).summary().unwrap();
    summary.trials.iter_mut().zip(scores).for_each(|(trial, score)| trial.score = score);
    Summary { run: name.into(), ..summary }
}

/// A run on a suite, with these scores on its tables. Its stock baseline has 0.1 on each.
pub fn suite_run(method: &str, scores: &[f64]) -> Summary {
    let mut summary = Summary { method: method.into(), ..run(method, [0.5, 0.6, 0.7]) };
    for (number, &score) in scores.iter().enumerate() {
        let trial = &mut summary.trials[number % 3];
        let (table, mut baselines) = (format!("t{number:02}"), trial.baselines);
        (baselines.stock, baselines.tuned) = (0.1, None);
        trial.held_out_rows.clear();
        summary.tables.push(table.clone());
        trial.held_out_tables.push(table.clone());
        let table_digest = table.clone();
        trial.table_scores.push(TableScore {
            table,
            table_digest,
            score,
            baselines,
            categories: 2.0,
        });
    }
    summary
}

#[test]
fn rank_tests_are_those_of_scipy() {
    let cases = vectors("ranks");
    for case in cases["wilcoxon"].as_array().unwrap() {
        let [a, b]: [Vec<f64>; 2] = [decode(&case["a"]), decode(&case["b"])];
        let (test, mirrored) = (wilcoxon(&a, &b), wilcoxon(&b, &a));
        assert_eq!(test.statistic, case["statistic"]);
        assert_close(test.p, decode(&case["p"]));
        assert_eq!((mirrored.p, mirrored.lead), (test.p, -test.lead));
    }
    for case in cases["friedman"].as_array().unwrap() {
        let scores: Vec<Vec<f64>> = decode(&case["scores"]);
        assert_eq!(json!(mean_ranks(&scores)), case["mean_ranks"]);
        assert_close(friedman(&scores).statistic, decode(&case["statistic"]));
        assert_close(friedman(&scores).p, decode(&case["p"]));
    }
    let same = vec![vec![0.5; 20]; 3];
    assert_eq!((wilcoxon(&same[0], &same[1]).p, friedman(&same).p), (1.0, 1.0));
}

#[test]
fn the_order_of_two_runs_does_not_matter_when_one_took_a_sample() {
    let scores = [[0.9, 0.8, 0.85], [0.5, 0.45, 0.6]];
    let (whole, mut sampled) = (run("whole", scores[0]), run("sampled", scores[1]));
    sampled.trials.iter_mut().for_each(|trial| trial.training_rows = 5);
    let forth = compare(&[whole.clone(), sampled.clone()]).unwrap().remove(0);
    let back = compare(&[sampled, whole]).unwrap().remove(0);
    assert_eq!(forth.paired, Some(corrected_paired(&scores[0], &scores[1], 0.5)));
    assert_eq!((back.p_adjusted, back.interval[0]), (forth.p_adjusted, -forth.interval[1]));
}

#[test]
fn an_interval_without_zero_beside_an_unclear_verdict_is_explained() {
    let runs = [run("a", [0.9, 0.8, 0.85]), run("b", [0.5, 0.45, 0.6]), run("c", [0.2, 0.9, 0.6])];
    let tests = compare(&runs).unwrap();
    assert!(tests[0].interval[0] > 0.0 && tests[0].verdict == Verdict::Unclear);
    assert!(tests[0].note.unwrap().contains("Holm"));
    assert!(tests[1..].iter().all(|test| test.note.is_none()));
}

#[test]
fn runs_on_suites_are_ranked_over_the_tables_that_they_share() {
    let high: Vec<f64> = (0..9).map(|table| 0.5 + f64::from(table * table) / 200.0).collect();
    let low = [0.3; 8];
    let ranking = Ranking::new(&[suite_run("gp", &low), suite_run("nmcs", &high)]).unwrap();
    assert_eq!((ranking.tables.len(), &ranking.left_out[..]), (8, &["t08".to_owned()][..]));
    let ranks: Vec<_> = ranking.methods.iter().map(|m| (m.name.as_str(), m.mean_rank)).collect();
    assert_eq!(ranks, [("gp", 2.0), ("nmcs", 1.0), ("stock", 3.0)]);
    assert_eq!(ranking.methods[1].scores, high[..8]);
    assert_eq!(ranking.friedman.unwrap().statistic, 16.0);
    let test = &ranking.comparisons[0];
    assert_eq!((test.losses, test.p_adjusted, test.verdict), (8, 6.0 / 256.0, Verdict::Worse));
    assert_eq!(ranking.caveat(), None);
    let few = Ranking::new(&[suite_run("gp", &low[..5])]).unwrap();
    assert!(few.caveat().unwrap().contains("at least 6 tables"));
}

#[test]
fn runs_on_several_tables_are_grouped_into_methods() {
    let sandbox = Sandbox::new();
    let mut runs = String::new();
    for table in ["iris", "wine"] {
        for (name, command) in
            ["nmcs --max-nodes 9", "nmcs --max-nodes 16", "gp"].iter().enumerate()
        {
            let flags = "--budget 9 --folds 2 --orders 1 --rho 0.3 --alpha 1 --beta 1";
            sandbox.run(&format!("{command} --dataset {table} {flags} --out {table}{name}"));
            runs += &format!(" {table}{name}");
        }
    }
    let result = sandbox.json(&format!("compare {runs}"));
    let each = |list: &str, pointer: &str| -> Vec<Value> {
        let items = result[list].as_array().unwrap().iter();
        items.map(|item| item.pointer(pointer).unwrap().clone()).collect()
    };
    assert_eq!(result["tables"], json!(["iris", "wine"]));
    let names = ["nmcs max_nodes=9", "nmcs max_nodes=16", "gp", "stock", "tuned"];
    assert_eq!(each("methods", "/name")[..5], names);
    assert_close(decode(&each("methods", "/scores/1")[2]), decode(&each("runs", "/score/mean")[5]));
    let p: Vec<f64> = each("comparisons", "/wilcoxon/p").iter().map(decode).collect();
    assert_eq!(each("comparisons", "/p_adjusted"), holm(&p));
    assert!(sandbox.run(&format!("compare {runs}")).contains("mean rank"));
    let csv = sandbox.run(&format!("compare {runs} --format csv"));
    assert!(csv.contains(&format!("\nwine,{},", each("methods", "/scores/1")[0])), "{csv}");
    let latex = sandbox.run("compare iris0 iris1 iris2 --format latex");
    for row in ["NMCS max\\_nodes=9", "GP", "Stock function, tuned"] {
        assert!(latex.contains(&format!("\n{row} & $")), "{latex}");
    }
    assert!(latex.contains("\\mathbf{") && latex.contains("\\pm 0."), "{latex}");
    assert!(sandbox.run(&format!("compare {runs} --format latex")).contains("\nwine & $"));
    sandbox.refuses("compare iris0 wine2", "run every method on iris, wine");
}

#[test]
fn names_stay_text_in_a_table_of_scores() {
    let table = ScoreTable {
        headings: vec!["table".into(), "=cmd(),\"".into()],
        rows: vec![
            ("[a_b] 5% \\input{x} é中\n".into(), vec![Some(-0.25)]),
            ("@x".into(), vec![None]),
        ],
        totals: Vec::new(),
    };
    let csv = "table,\"'=cmd(),\"\"\"\n\"[a_b] 5% \\input{x} é中\n\",-0.25\n'@x,\n";
    assert_eq!(table.csv(), csv);
    let row = r"{[}a\_b] 5\% \textbackslash{}input\{x\} é\ifdefined\Umathcode 中\else(U+4E2D)\fi{}";
    let runs = [Summary { dataset: table.rows[0].0.clone(), ..run("r", [0.9, 0.8, 0.85]) }];
    assert!(ccf_search::export::latex_of_runs(&runs, &[]).contains(&format!("& {row}(U+000A): ")));
}

#[test]
fn the_conclusion_allows_for_the_plain_baselines() {
    let mut summary = run("r", [0.9, 0.8, 0.85]);
    summary.final_search.winner.train = 0.9;
    let set = |summary: &mut Summary, commonest: [f64; 3]| {
        for (trial, commonest) in summary.trials.iter_mut().zip(commonest) {
            let baselines = &mut trial.baselines;
            (baselines.tuned, baselines.commonest_class) =
                (Some(trial.score - 0.1), Some(commonest));
            baselines.nearest_centroid = Some(trial.score);
        }
    };
    set(&mut summary, [0.3; 3]);
    assert!(summary.conclusion().starts_with("The search helped: it scores better than the tuned"));
    assert_eq!(summary.remarks().len(), 1);
    assert!(summary.remarks()[0].contains("adds nothing clear to plain nearest centroid"));
    // Lower than the tuned baseline on average, but not clearly beaten.
    set(&mut summary, [0.3, 0.9, 0.9]);
    assert!(summary.conclusion().contains("no clear difference from always guessing"));
    summary.final_search.labels_as_stock = true;
    let remarks = summary.remarks().join(" ");
    assert!(remarks.contains("the stock function") && remarks.contains("ccf-search discover"));
}

#[test]
fn a_method_meets_only_its_own_starting_forms() {
    let from = |method, score, start| {
        let mut run = suite_run(method, &[score; 8]);
        let tables = run.trials.iter_mut().flat_map(|trial| &mut trial.table_scores);
        tables.for_each(|table| table.baselines.starting_forms = Some(start));
        run
    };
    let runs = [from("discover", 0.8, 0.8), from("nmcs", 0.5, 0.25), from("gp", 0.5, 0.25)];
    let tests = Ranking::new(&runs).unwrap().comparisons;
    let starts = tests.iter().filter(|test| test.b.starts_with("starting_forms"));
    let expected = [
        ("discover", "starting_forms of discover", 0),
        ("nmcs", "starting_forms of nmcs, gp", 8),
        ("gp", "starting_forms of nmcs, gp", 8),
    ];
    assert_eq!(Vec::from_iter(starts.map(|test| (&*test.a, &*test.b, test.wins))), expected);
}

#[test]
fn a_useless_winner_is_called_so() {
    let remarks = |scores, train, categories| {
        let mut summary = run("r", scores);
        summary.trials.iter_mut().for_each(|trial| trial.baselines.tuned = Some(0.9));
        (summary.final_search.winner.train, summary.final_search.categories) = (train, categories);
        summary.remarks().into_iter().find(|remark| remark.contains("larger `--budget`"))
    };
    assert_eq!(remarks([0.9; 3], 0.9, 3.0), None);
    assert!(remarks([0.9; 3], 0.0, 1.1).unwrap().contains("all rows in one category"));
    assert!(remarks([0.9; 3], 0.4, 3.0).unwrap().contains("(0.400 against 0.900)"));
    assert!(remarks([0.5; 3], 0.9, 3.0).unwrap().contains("far below the tuned baseline"));
}
