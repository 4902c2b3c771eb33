//! The SIMD engine against the shared vectors and against the naive network.

use ccf_search::Halt;
use ccf_search::art::{
    Coordinates, Engine, Limits, Online, Order, Params, Rows, Rules, Stopped, Task, simd_levels,
};
use ccf_search::expr::{Expr, Node, Type};
use ccf_search::random::{Rng, Seed};
use ccf_search::table::{Column, Label, Matrix, Scaler, Table, snap};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use crate::naive::Naive;
use crate::support::{decode, vectors};

fn table_of(rows: &Value) -> Table {
    let rows: Vec<Vec<f64>> = decode(rows);
    let column = |i: usize| Column::numbers(format!("x{i}"), rows.iter().map(|r| r[i]).collect());
    Table::new("vectors", (0..rows[0].len()).map(column).collect(), None).unwrap()
}

#[test]
fn passes_every_training_vector_at_every_level() {
    let vectors = vectors("training");
    for case in vectors["cases"].as_array().unwrap() {
        let source = &vectors["tables"][case["table"].as_str().unwrap()];
        let table = table_of(&source["rows"]);
        let scaler = Scaler::fit(&table).unwrap();
        let scaled = scaler.apply(&table).unwrap().matrix;
        let new = scaler.apply(&table_of(&source["new_rows"])).unwrap().matrix;
        let names: Vec<Option<String>> = decode(&source["classes"]);
        let label = Label::from_names("class", names);
        let mut fields = case.clone();
        fields["epochs"] = case["max_epochs"].clone();
        let params: Params = decode(&fields);
        for level in simd_levels() {
            let engine =
                Engine::new(&decode(&case["ccf"]), &params, scaled.width()).with_level(level);
            let classes = label.complete().unwrap_or_default();
            let rows = Rows { classes: &classes, ..Rows::new(&scaled) };
            let order = Order::file(scaled.rows());
            let trained = engine.train(rows, &[order], &Limits::default()).unwrap().remove(0);
            let predicted =
                engine.predict(&trained.network, Rows::new(&new), &Halt::default()).unwrap();
            let mut actual = json!({
                "labels": trained.labels, "categories": trained.network.len(),
                "epochs": trained.epochs, "new_labels": predicted.labels, "new_novel": predicted.novel,
            });
            if params.task == Task::Classify {
                let codes = predicted.labels.iter().map(|&c| trained.network.classes()[c as usize]);
                actual["new_classes"] =
                    codes.map(|code| json!(label.classes[code as usize])).collect();
            }
            assert_eq!(
                actual, case["expected"],
                "{} on {} at {level:?}",
                case["name"], case["table"]
            );
        }
    }
}

/// Includes the literals that make zeros, infinities and NaN.
fn random_function(rng: &mut Rng, extended: bool) -> Expr {
    use Node::*;
    let mut symbols = vec![Input, Weights, And, Or, Norm, Norm, Norm, Alpha, Add, Sub, Mul, Div];
    symbols.extend([Number(*[0.0, -0.0, 1.0, -2.5, 1e308].choose(rng).unwrap())]);
    if extended {
        symbols.extend([Position, Centroid, Count, SquaredDistance, AbsoluteDistance]);
        symbols.extend([Sqrt, Min, Max, IfNew]);
    }
    let size = rng.random_range(1..40);
    let (mut nodes, mut open) = (Vec::new(), vec![Type::Scalar]);
    while let Some(wanted) = open.pop() {
        let fits = |node: &&Node| {
            node.result() == wanted && (nodes.len() < size || node.arguments().len() < 2)
        };
        let node = **symbols.iter().filter(fits).collect::<Vec<_>>().choose(rng).unwrap();
        open.extend(node.arguments().iter().rev());
        nodes.push(node);
    }
    Expr::new(nodes).unwrap()
}

/// Blobs, on a coarse grid in some tables so that rows repeat and activations tie.
fn random_rows(rng: &mut Rng, rows: usize, features: usize) -> Matrix {
    let centres = Matrix::from_fn(4, features, |_, _| rng.random());
    let spread = *[0.1, 0.4, 2.0].choose(rng).unwrap();
    let grid = *[2.0, 10.0, 1e9].choose(rng).unwrap();
    Matrix::from_fn(rows, features, |row, i| {
        let value = centres.row(row % 4)[i] + spread * (rng.random::<f64>() - 0.5);
        snap((value.clamp(0.0, 1.0) * grid).round() / grid)
    })
}

fn random_params(rng: &mut Rng) -> Params {
    let policies = [
        (Rules::Standard, Task::Cluster),
        (Rules::Published, Task::Cluster),
        (Rules::Standard, Task::Classify),
    ];
    let (rules, task) = *policies.choose(rng).unwrap();
    Params {
        rho: *[0.0, 0.5, 0.9, 1.0, rng.random(), rng.random_range(0.6..1.0)].choose(rng).unwrap(),
        alpha: *[0.001, 1.0, rng.random_range(0.01..20.0)].choose(rng).unwrap(),
        beta: *[1.0, rng.random_range(0.05..1.0)].choose(rng).unwrap(),
        epochs: rng.random_range(1..4),
        rules,
        task,
    }
}

fn assert_fast_equals_naive(
    rng: &mut Rng,
    expr: &Expr,
    params: Params,
    count: usize,
    features: usize,
) {
    let all = random_rows(rng, count + 20, features);
    let scaled = all.select(&(0..count).collect::<Vec<_>>());
    let dimensions = rng.random_range(1..12);
    let points = Matrix::from_fn(all.rows(), dimensions, |row, i| {
        all.row(row)[i % features] * (i as f64 - 2.5)
    });
    let classes: Vec<u32> = (0..count).map(|_| rng.random_range(0..3)).collect();
    let rows = Rows { scaled: &scaled, points: &points, classes: &classes };
    let new_rows = Rows { scaled: &all, ..rows };
    let orders = [Order::file(count), Order::shuffled(count, Seed(rng.random()))];
    for (number, order) in orders.iter().enumerate() {
        let mut naive = Naive { expr, params, categories: Vec::new() };
        let (labels, epochs) = naive.train(rows, order);
        let prediction = naive.predict(new_rows);
        for level in simd_levels() {
            let case = format!("{expr} with {params:?} on {count} x {features} at {level:?}");
            let engine = Engine::new(expr, &params, features).with_level(level);
            let trained = engine.train(rows, &orders, &Limits::default()).unwrap().remove(number);
            assert_eq!((&trained.labels, trained.epochs), (&labels, epochs), "{case}");
            let categories: Vec<_> = trained.network.categories().collect();
            assert_eq!(categories.len(), naive.categories.len(), "{case}");
            for (fast, naive) in categories.iter().zip(&naive.categories) {
                assert_eq!(fast.weights, naive.weights, "{case}");
                assert!(fast.wins == 0 || fast.wins == naive.wins, "{case}");
                assert!(fast.centroid.is_empty() || fast.centroid == naive.centroid, "{case}");
            }
            let restored = engine.restore(&categories, dimensions).unwrap();
            assert_eq!(restored, trained.network, "{case}");
            let predicted = engine.predict(&restored, new_rows, &Halt::default()).unwrap();
            assert_eq!(predicted, prediction, "{case}");
            let mut online = Online::new(engine.clone(), engine.restore(&[], dimensions).unwrap());
            for row in
                (0..epochs).flat_map(|epoch| order.epoch(epoch).into_owned()).map(|r| r as usize)
            {
                online.learn(scaled.row(row), points.row(row), classes[row]);
            }
            assert_eq!(online.network(), &trained.network, "{case}");
            let chosen =
                all.iter().zip(points.iter()).map(|(row, point)| online.choose(row, point));
            assert_eq!(chosen.collect::<Vec<_>>(), prediction.labels, "{case}");
            online.remove(0);
            assert_eq!(online.network(), &engine.restore(&categories[1..], dimensions).unwrap());
            let lean =
                engine.labels_only().train(rows, &orders[number..=number], &Limits::default());
            assert_eq!(lean.unwrap()[0].labels, labels, "{case}");
        }
    }
}

#[test]
fn equals_the_naive_network_on_random_functions() {
    for case in 0..400 {
        let rng = &mut Seed(1).at(case).rng();
        let expr = random_function(rng, case % 3 == 0);
        let (rows, features) = (rng.random_range(1..40), rng.random_range(1..20));
        let params = random_params(rng);
        assert_fast_equals_naive(rng, &expr, params, rows, features);
    }
}

/// Enough categories for the byte screen, and enough calm rows for looking ahead.
#[test]
fn equals_the_naive_network_on_larger_tables() {
    let functions = ["weber", "difference", "norm(and(A, w_j)) - norm(w_j) - alpha", "0"];
    for case in 0..48 {
        let rng = &mut Seed(2).at(case).rng();
        let expr = functions[case % functions.len()].parse().unwrap();
        let features = *[2, 5, 8, 13, 41].choose(rng).unwrap();
        let params = random_params(rng);
        assert_fast_equals_naive(rng, &expr, params, 200, features);
    }
}

/// Enough categories for the distance screen, with functions that it bounds for all, some or no
/// counts, and thresholds that rows on a grid meet exactly.
#[test]
fn equals_the_naive_network_on_distance_functions() {
    let functions = [
        "if_new(0 - alpha, 0 - sqdist(x, c_j))",
        "if_new(0 - alpha, 0 - sqdist(x, c_j) * n_j)",
        "if_new(0 - alpha, (alpha - sqdist(x, c_j)) * sqrt(n_j))",
        "if_new(0 - alpha, 0.01 / sqrt(n_j) - sqrt(sqdist(x, c_j)))",
        "if_new(0 - alpha, absdist(x, c_j) / (-1 - 1 / n_j))",
        "if_new(0 - alpha, 0 - sqrt(absdist(x, c_j)) - sqrt(absdist(x, c_j)) / n_j)",
        "if_new(0 - alpha, (n_j - 3) * sqdist(x, c_j))",
        "if_new(0 - alpha, sqdist(x, c_j) / (n_j - 2))",
        "if_new(0 - alpha, 1e15 - sqdist(x, c_j) - 1e15)",
        "if_new(1e6 - alpha, 1e6 - sqdist(x, c_j))",
        "if_new(0 - alpha, 1e14 * sqdist(x, c_j) - (1e14 + 1) * sqdist(x, c_j))",
        "if_new(0 - alpha, 0 - sqdist(x, c_j) * 1e308 / 1e308)",
        "if_new(0 - alpha, 0 - sqdist(x, c_j) - absdist(x, c_j))",
        "n_j - sqdist(x, c_j) / alpha",
    ];
    for case in 0..5 * functions.len() {
        let rng = &mut Seed(8).at(case).rng();
        let expr = functions[case % functions.len()].parse().unwrap();
        let params = Params {
            rho: *[0.0, 0.0, 0.85].choose(rng).unwrap(),
            alpha: *[0.001, 0.0625, 0.5625].choose(rng).unwrap(),
            ..random_params(rng)
        };
        let features = *[2, 5, 9].choose(rng).unwrap();
        assert_fast_equals_naive(rng, &expr, params, 110, features);
    }
}

#[test]
fn coordinates_are_the_plain_sums() {
    let rng = &mut Seed(9).rng();
    for (rows, features, width) in [(0, 2, 2), (1, 1, 1), (7, 5, 3), (9, 3, 8), (14, 20, 19)] {
        let scaled = random_rows(rng, rows, features);
        let weights = Matrix::from_fn(width, features, |_, _| rng.random_range(-3.0..3.0));
        let sums = Matrix::from_fn(rows, width, |row, axis| {
            scaled.row(row).iter().zip(weights.row(axis)).fold(0.0, |sum, (x, w)| sum + w * x)
        });
        let axes = weights.iter().map(<[f64]>::to_vec).collect();
        assert_eq!(Coordinates { axes }.apply(&scaled), sums);
    }
}

#[test]
fn orders_that_threads_share_come_back_in_their_order() {
    let scaled = random_rows(&mut Seed(5).rng(), 2500, 3);
    let engine = Engine::new(&Expr::weber(), &Params { rho: 0.7, ..Params::default() }, 3);
    let orders: Vec<Order> = (0..5).map(|seed| Order::shuffled(2500, Seed(seed))).collect();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| engine.train(Rows::new(&scaled), &orders, &Limits::default()).unwrap())
    });
    assert!(one == three && one[0] != one[1]);
}

#[test]
fn training_further_is_training_on_all_rows() {
    let scaled = random_rows(&mut Seed(3).rng(), 300, 9);
    let params = Params { rho: 0.85, beta: 0.7, epochs: 1, ..Params::default() };
    let (engine, limits) = (Engine::new(&Expr::weber(), &params, 9), Limits::default());
    let train = |scaled| engine.train(Rows::new(scaled), &[Order::file(scaled.rows())], &limits);
    let [first, second] = [0..200, 200..300].map(|rows| scaled.select(&rows.collect::<Vec<_>>()));
    let begun = train(&first).unwrap().remove(0).network;
    let ended = engine.train_further(begun, Rows::new(&second), &Order::file(100), &limits);
    assert_eq!(ended.unwrap().network, train(&scaled).unwrap()[0].network);
}

#[test]
fn stops_at_the_category_limit_and_on_request() {
    let scaled = random_rows(&mut Seed(4).rng(), 2000, 6);
    let params = Params { epochs: 1, ..Params::default() };
    let engine = Engine::new(&"norm(w_j)".parse().unwrap(), &params, 6);
    let train = |limits| engine.train(Rows::new(&scaled), &[Order::file(2000)], &limits).err();
    assert_eq!(train(Limits { categories: 2000, ..Limits::default() }), None);
    let one_less = Limits { categories: 1999, ..Limits::default() };
    assert_eq!(train(one_less), Some(Stopped::TooManyCategories));
    let cancelled = Limits::default();
    cancelled.halt.cancel();
    assert_eq!(train(cancelled), Some(Stopped::Halted));
}
