//! The report and the exports, through the real binary. `python/tests` runs the exported code.

use ccf_search::Halt;
use ccf_search::report::Report;
use serde_json::Value;

use crate::comparing::suite_run;
use crate::released::released;
use crate::support::Sandbox;

const QUICK: &str = "--rho 0.5 --alpha 0.1 --beta 0.5 --orders 2";

/// The page about these runs, checked for what every page must hold to.
#[track_caller]
fn page(sandbox: &Sandbox, runs: &str) -> String {
    sandbox.run(&format!("report {runs} --out page.html"));
    let page = sandbox.read("page.html");
    for banned in ["<script", "<link", "<img", "http:", "https:", "url(", "NaN", "inf%"] {
        assert!(!page.contains(banned), "the page has {banned}");
    }
    assert!(page.len() < 500_000, "the page has {} bytes", page.len());
    page
}

/// The titles of the figures.
fn figures(page: &str) -> Vec<&str> {
    page.split("<figure><h3>").skip(1).map(|rest| rest.split_once('<').unwrap().0).collect()
}

fn verdict(page: &str) -> &str {
    let (_, rest) = page.split_once("</h1><div class=\"verdict\">").unwrap();
    rest.split_once("</div>").unwrap().0
}

fn shown(figure: &Value) -> String {
    format!("{:.3}", figure.as_f64().unwrap().abs())
}

#[test]
fn several_runs_get_every_part_and_the_figures_of_compare() {
    let sandbox = Sandbox::new();
    let flags = format!("--dataset wine --folds 3 {QUICK}");
    let a = sandbox.json(&format!("nmcs {flags} --budget 150 --out a"));
    let b = sandbox.json(&format!("gp {flags} --budget 150 --out b"));
    sandbox.run(&format!("score {flags} --ccf alpha --out c"));
    sandbox.run(&format!("score --dataset wine --folds 0 {QUICK} --ccf weber --out d"));
    let page = page(&sandbox, "a b c d");
    let front = "The best short function of each size";
    assert_eq!(
        figures(&page).into_iter().filter(|&title| title != front).collect::<Vec<_>>(),
        [
            "As a tree",
            "Activation of the winner",
            "Activation of the stock function",
            "Best score against evaluations",
            "Score against size",
            "Each trial’s score",
            "Mean ± standard deviation",
            "Tests",
            "Rows by category",
            "Rows by class",
            "Categories against classes",
        ]
    );
    let is_a = a["score"]["mean"].as_f64() >= b["score"]["mean"].as_f64();
    let (lead, name) = if is_a { (&a, "A (nmcs)") } else { (&b, "B (gp)") };
    assert!(verdict(&page).contains(&format!("run {name}")), "{}", verdict(&page));
    assert!(verdict(&page).contains(&format!("<strong>{}", shown(&lead["score"]["mean"]))));
    assert!(page.contains(&format!("<pre>{}<", lead["winner"]["simplified"].as_str().unwrap())));
    for test in sandbox.json("compare a b c")["comparisons"].as_array().unwrap() {
        assert!(page.contains(&format!("{} to ", shown(&test["interval"][0]))));
    }
    assert!(page.contains(&format!("<pre>ccf-search gp {flags} --budget 150</pre>")));
}

#[test]
fn a_page_claims_no_more_than_its_run_measured() {
    let sandbox = Sandbox::new();
    let report = |name: &str, flags: &str| {
        sandbox.run(&format!("{flags} --dataset iris {QUICK} --out {name}"));
        page(&sandbox, name)
    };
    let unscored = report("a", "nmcs --budget 50 --folds 0");
    assert!(verdict(&unscored).contains("no score") && !figures(&unscored).contains(&"Tests"));
    let published = report("b", "gp --budget 120 --folds 2 --protocol published");
    assert!(verdict(&published).contains("does not say how the function will do on new rows"));
    assert!(!verdict(&published).contains("held-out") && !published.contains(">tuned<"));
    let classifier = report("c", "score --ccf 'weber * n_j' --folds 2 --task classify");
    assert!(verdict(&classifier).contains("held-out accuracy") && !classifier.contains("ARI"));
    assert!(!classifier.contains("Activation of") && !classifier.contains("The search"));
}

#[test]
fn the_front_lists_the_sizes_that_export_takes() {
    let sandbox = Sandbox::new();
    let flags = format!("--dataset iris --budget 400 --max-nodes 25 --folds 0 {QUICK}");
    let run = sandbox.json(&format!("gp {flags} --out run"));
    let page = page(&sandbox, "run");
    let (_, front) = page.split_once("class=\"front\"").unwrap();
    let (front, _) = front.split_once("</table>").unwrap();
    let rows: Vec<_> = front.split("<th scope=\"row\">").skip(1).collect();
    assert_eq!(rows.len(), run["front"].as_array().unwrap().len());
    for row in rows {
        let (size, _) = row.split_once('<').unwrap();
        let function = sandbox.json(&format!("export run --size {size}"));
        assert!(row.contains(&format!(">{}</code>", function["simplified"].as_str().unwrap())));
    }
}

#[test]
fn the_map_shows_where_a_new_category_wins() {
    let sandbox = Sandbox::new();
    let grey_cells = |name: &str, ccf: &str| {
        sandbox.run(&format!("score --dataset iris --folds 0 {QUICK} --ccf '{ccf}' --out {name}"));
        let page = page(&sandbox, name);
        let (winner, _) = page.split_once("Activation of the stock function").unwrap();
        winner.matches("color=\"#8a929d66\"").count()
    };
    // Both norms run from 2 to 4 in 30 steps, and the overlap is never the larger.
    assert_eq!(grey_cells("a", "if_new(3, norm(w_j))"), (1..=15).sum::<usize>());
    assert_eq!(grey_cells("b", "if_new(3, norm(and(A, w_j)))"), (16..=30).sum::<usize>());
    assert_eq!(grey_cells("c", "if_new(3.99, norm(or(A, w_j)))"), 0);
}

#[test]
fn a_large_table_with_many_classes_makes_a_small_page() {
    let sandbox = Sandbox::new();
    let row = |row: usize| format!("{},{},k{}\n", row * 37 % 101, row * 53 % 997, row * 7 % 30);
    sandbox.write("big.csv", "x,y,class\n".to_owned() + &String::from_iter((0..12_000).map(row)));
    let flags = "--rho 0.9 --alpha 0.1 --beta 1 --orders 1 --epochs 1 --folds 0";
    sandbox.run(&format!("score --dataset big.csv --ccf weber {flags} --out run"));
    let page = page(&sandbox, "run");
    assert!(page.contains("a sample of 10,000 of the 12,000") && page.contains(">20 others<"));
    assert_eq!(page.matches("class=\"count").count(), 11 * 11);
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    let name = "<script>\"\"\\\n&lt;";
    let row = |row: usize| format!("{}.5,\"{name}{}\"\n", row * 7 % 11, row % 2);
    let rows = String::from_iter((0..24).map(row));
    sandbox.write("<img>.csv", format!("\"x{name}\",\"{name}\"\n{rows}"));
    sandbox.run(&format!("score --dataset <img>.csv --label 2 --ccf weber {QUICK} --out <link>"));
    assert!(page(&sandbox, "<link>").contains("&lt;script&gt;&quot;\\\n&amp;lt;1"));
    for format in ["python", "artlib", "latex", "dot"] {
        let text = sandbox.run(&format!("export <link> --format {format}"));
        let lines: Vec<_> = text.lines().filter(|line| line.contains("&lt;")).collect();
        assert!(matches!(lines[..], [line] if line.starts_with(['#', '%', '/'])), "{lines:?}");
        assert!(lines[0].contains(r#""<script>\"\\\n&lt;""#));
    }
}

#[test]
fn json_keeps_the_tree_as_found_and_other_formats_simplify() {
    let sandbox = Sandbox::new();
    let ccf = "norm(and(A, A)) - (alpha + -2e-7) * norm(w_j) / n_j";
    sandbox.run(&format!("score --dataset iris --folds 0 {QUICK} --ccf '{ccf}' --out run"));
    let winner = sandbox.json("export run");
    assert_eq!(winner["expression"], ccf);
    assert_eq!(winner["simplified"], ccf.replace("and(A, A)", "A"));
    let export = |format: &str| sandbox.run(&format!("export run --format {format}"));
    assert!(export("python").contains("return d - div((alpha + -2e-7) * norm_w, n_j)\n"));
    assert!(export("latex").contains(
        r"\lvert A \rvert - \dfrac{(\alpha + (-2 \times 10^{-7})) \cdot \lvert w_j \rvert}{n_j}"
    ));
    assert_eq!(export("dot").matches(" -> ").count(), 10);
    assert_eq!(sandbox.json("export run --format dot")["text"], export("dot"));
}

#[test]
fn bad_requests_are_refused() {
    let sandbox = Sandbox::new();
    for table in ["iris", "wine"] {
        sandbox
            .run(&format!("score --dataset {table} --folds 0 {QUICK} --ccf weber --out {table}"));
    }
    sandbox.refuses("report iris wine --out page.html", "the contents of the table");
    sandbox.refuses("report iris iris/ --out page.html", "named twice");
    sandbox.refuses("report glass --out page.html", "there is no run glass");
    sandbox.refuses("report iris --out iris/winner.json", "belongs to the run");
    sandbox.refuses("report iris --out nowhere/page.html", "cannot write");
    assert!(!sandbox.path("page.html").exists());
}

#[test]
fn a_page_about_suites_needs_no_table_and_shows_the_rules() {
    let mut runs = vec![suite_run("gp", &[0.3; 8]), suite_run("nmcs", &[0.625; 8])];
    let merging = ccf_search::function::Merging::parse("links / volume_a", "explained - k");
    runs[1].final_search.winner.function.merging = Some(merging.unwrap());
    let winner = runs[1].final_search.winner.clone();
    let page = Report::new(runs).unwrap().page(|| unreachable!(), &Halt::default()).unwrap().html;
    let verdict = verdict(&page);
    assert!(verdict.contains("Over 8 tables, nmcs has the best mean rank."), "{verdict}");
    assert!(verdict.contains("It scores better than gp, stock."), "{verdict}");
    assert!(page.contains("t07</th><td>0.300</td><td><b>0.625</b></td><td>0.100</td>"));
    assert!(page.contains("The winner of run B") && page.contains("stop: explained - k"));

    use ccf_search::export::{Format, export};
    assert!(export(&winner, Format::Latex).contains(r"S = \mathit{explained} - \mathit{k}"));
    assert!(export(&winner, Format::Dot).contains("merge2 [label=\"volume_a\""));
}

#[test]
fn figures_are_saved_as_files_of_their_own() {
    let sandbox = released();
    let saved = sandbox.json("report runs/gp runs/nmcs --figures new/figures");
    let paths = saved["figures"].as_array().unwrap();
    assert!(paths.contains(&"new/figures/each-trials-score.svg".into()) && paths.len() == 8);
    for path in paths {
        let svg = sandbox.read(path.as_str().unwrap());
        assert!(svg.starts_with("<svg xmlns=") && !svg.contains("<div") && !svg.contains("var("));
    }
    sandbox.refuses("report runs/gp --figures train.csv", "must name a folder");
}

#[test]
fn a_page_about_a_model_says_what_sets_each_category_apart() {
    let sandbox = Sandbox::new();
    // The middle class has the mean size, so no difference of means would find it.
    let row = |n: usize| {
        let (class, colour) = (n % 3, if n % 3 == 2 { "<b>red" } else { "blue" });
        format!("{}.5,{colour},{},k{class}\n", 1000 * (class + 1) + n / 3, n / 3 % 5)
    };
    sandbox.write(
        "t.csv",
        format!("size,colour,noise,class\n{}", String::from_iter((0..30).map(row))),
    );
    sandbox.run("fit --dataset t.csv --task classify --order file --out m.json");
    let page = page(&sandbox, "m.json --dataset t.csv");
    assert!(
        verdict(&page).contains("30 rows in 3 categories") && page.contains("accuracy is 1.000")
    );
    let of = |class: &str| page.split(&format!(": {class}</th>")).nth(1).unwrap();
    let size = "<b>size</b> is 2001.5 to 2008.5 <span class=\"note\">in 80% of its rows, and 0% of";
    assert!(
        of("k1").starts_with(&format!("<td>10</td><td>33%</td><td><div>{size}")),
        "{}",
        of("k1")
    );
    assert!(
        of("k2").contains("<td><div><b>colour</b> is “&lt;b&gt;red”") && !page.contains("<b>noise")
    );
    sandbox.refuses("report m.json --out page.html", "--dataset");
}

#[test]
fn every_kind_of_model_has_a_page() {
    let sandbox = released();
    sandbox.run("fit --dataset train.csv --no-label --ignore class --out models/default.json");
    for name in ["stock", "published", "discover", "artmap", "discovered-artmap", "default"] {
        let page = page(&sandbox, &format!("models/{name}.json --dataset new.csv"));
        assert_eq!(
            figures(&page)[..4],
            ["What sets each apart", "Medians", "Sizes", "Rows by category"]
        );
    }
}
