"""Exported code gives the binary's labels, and exported documents compile.

Needs the package, artlib, pdflatex and Graphviz. CCF_SEARCH names the binary.
"""

import json
import os
import pickle
import random
import subprocess
import sys
import types
from pathlib import Path

import artlib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("CCF_SEARCH", ROOT / "target/debug/ccf-search")).resolve()
SEARCHES = ["nmcs", "gp", "discover"]
POLICIES = [("standard", "cluster"), ("published", "cluster"), ("standard", "classify")]
NEAREST = "if_new(-0.9, 0 - sqdist(x, c_j) * n_j / (n_j + 1))"
HOSTILE = 'a"b\'<i>&amp;\\N\\input{x}%$\n#: end\n"""\x1b\u202e é中😀\\'

pytestmark = pytest.mark.filterwarnings("error")


def run(*command, cwd=None):
    done = subprocess.run(
        [*map(str, command)], cwd=cwd, capture_output=True, text=True, errors="replace", check=False
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


class Bench:
    """A table to train on, rows to predict, and a winner, all in one folder."""

    def __init__(self, folder, train, new, winner):
        self.folder, self.train, self.new, self.winner = folder, train, new, winner
        train.to_csv(folder / "train.csv", index=False)
        new.to_csv(folder / "new.csv", index=False)
        self.edit()

    def edit(self, **fields):
        self.winner = self.winner | fields
        (self.folder / "winner.json").write_text(json.dumps(self.winner))

    def ccf(self, *arguments):
        return run(BINARY, *arguments, cwd=self.folder)

    def export(self, form):
        return self.ccf("export", "winner.json", "--format", form)

    def load(self, form):
        module = types.ModuleType("exported")
        exec(compile(self.export(form), form, "exec"), module.__dict__)  # noqa: S102
        return module

    def fit(self, more=""):
        flags = f"--dataset train.csv --ccf winner.json --order file --out model.json --json {more}"
        return json.loads(self.ccf("fit", *flags.split()))["labels"]

    def predict(self):
        return json.loads(self.ccf("predict", "--model=model.json", "--dataset=new.csv", "--json"))

    def model(self):
        return json.loads((self.folder / "model.json").read_text())

    def fit_space(self, axes):
        """Gives the winner the table's scaling, and random coordinates if `axes` is not 0."""
        self.edit(space=None)
        self.fit()
        model = self.model()
        features = len(model["body"]["network"]["nodes"][0]["weights"]) // 2
        coordinates = np.random.default_rng(1).normal(size=(axes, features)) / features**0.5
        self.edit(space={"scaler": model["scaler"], "coordinates": coordinates.tolist() or None})

    def check(self, convert=np.asarray):
        labels = self.fit()
        categories, expected = self.model()["body"].get("network", {}).get("nodes"), self.predict()
        X, new = convert(self.train.drop(columns="class")), convert(self.new)
        y = [self.train["class"]] if self.winner["task"] == "classify" else []
        context = self.winner["expression"]

        module = self.load("python")
        model = module.fit(X, y=self.train["class"])
        assert model.labels.tolist() == labels, context
        assert module.predict(model, new).tolist() == expected["labels"], context
        assert module.novelty(model, new) == pytest.approx(expected["novelty"], abs=1e-9), context
        assert module.novel(model, new).tolist() == expected["novel"], context
        art = self.load("artlib").DiscoveredART()
        assert art.fit(art.prepare_data(X), *y).labels_.tolist() == labels, context
        assert art.predict(art.prepare_data(new)).tolist() == expected["labels"], context
        for network in [] if hasattr(module, "cluster") else [model, art]:
            assert np.array_equal(network.W, [c["weights"] for c in categories]), context
            if hasattr(network, "centroids") and "centroid" in categories[0]:
                assert np.array_equal(network.centroids, [c["centroid"] for c in categories])
        if y:
            assert module.predict_classes(model, new).tolist() == expected["classes"]
            assert art.predict_classes(art.prepare_data(new)).tolist() == expected["classes"]
        return labels

    def check_documents(self):
        (self.folder / "winner.tex").write_text(self.export("latex"))
        log = run("pdflatex", "-interaction=nonstopmode", "winner.tex", cwd=self.folder)
        assert "Overfull \\hbox" not in log
        (self.folder / "winner.dot").write_text(self.export("dot"))
        drawn = json.loads(run("dot", "-Tjson0", self.folder / "winner.dot"))
        edges = drawn.get("edges", [])
        nodes = [node["label"] for node in drawn["objects"] if "shape" in node]
        assert len(edges) == len(nodes) - (3 if "merging" in self.winner else 1)
        return nodes


@pytest.fixture(scope="session")
def stock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock") / "run"
    flags = "--dataset iris --ccf weber --folds 0 --rho 0.5 --alpha 0.1 --beta 0.5"
    run(BINARY, "score", *flags.split(), "--out", folder)
    return json.loads((folder / "winner.json").read_text())


@pytest.fixture
def bench(tmp_path, stock):
    """Rows with ties, repeats, gaps and a constant column; the new ones leave the range."""
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=70)
    cells = rng.normal(size=(70, 11)) + 2 * rng.normal(size=(3, 11))[classes]
    cells[:, :3] = cells[:, :3].round()
    cells[rng.random(cells.shape) < 0.03] = np.nan
    cells[:, 4] = 7
    cells[30:36] = cells[:6]
    cells[60:, 5:] *= 3
    table = pd.DataFrame(cells).add_prefix("f")
    train = table[:40].assign(**{"class": np.array(["a", "b", "c"])[classes[:40]]})
    return Bench(tmp_path, train, table[40:], stock)


def random_function(rng, extended, depth):
    def vector(depth):
        if depth == 0 or rng.random() < 0.4:
            return rng.choice(["A", "w_j"])
        return f"{rng.choice(['and', 'or'])}({vector(depth - 1)}, {vector(depth - 1)})"

    if depth == 0 or rng.random() < 0.1:
        leaves = ["alpha", "norm(and(A, w_j))", f"norm({vector(2)})", f"norm({vector(2)})"]
        if extended:
            number = rng.choice(["0", "-0", "-1", "2", "0.1", "1e308", "1e-7"])
            leaves += ["n_j", "sqdist(x, c_j)", "absdist(c_j, x)", number]
        return rng.choice(leaves)
    a, b = (random_function(rng, extended, depth - 1) for _ in range(2))
    forms = [f"({a} {sign} {b})" for sign in "+--*//"]
    if extended:
        forms += [f"sqrt({a})", f"min({a}, {b})", f"max({a}, {b})", f"if_new({a}, {b})"]
    return rng.choice(forms)


@pytest.mark.parametrize("method", SEARCHES)
@pytest.mark.parametrize("flags", ["", "--protocol published", "--task classify"])
def test_winners_of_searches(tmp_path, method, flags):
    flags = f"--dataset wine --budget 300 --folds 0 --orders 2 {flags}"
    run(BINARY, method, *flags.split(), "--out", tmp_path / "run")
    wine = pd.read_csv(ROOT / "datasets/wine.csv", dtype={"class": str})
    winner = json.loads(run(BINARY, "export", tmp_path / "run"))
    bench = Bench(tmp_path, wine, wine.drop(columns="class")[::3] * 1.05, winner)
    assert len(set(bench.check())) > 1
    bench.check_documents()


@pytest.mark.parametrize("extended", [False, True])
@pytest.mark.parametrize(("rules", "task"), POLICIES)
def test_random_functions(bench, rules, task, extended):
    rng = random.Random(f"{rules} {task} {extended}")
    partitions = set()
    for number in range(24):
        bench.edit(
            expression=random_function(rng, extended, rng.randint(1, 5)),
            rho=rng.choice([0.0, 0.3, 0.55, 0.7, 1.0]),
            alpha=rng.choice([0.001, 1.0, 30.0]),
            beta=rng.choice([1.0, 0.37]),
            epochs=rng.choice([1, 3, 9]),
            rules=rules,
            task=task,
        )
        if number in (12, 18):
            bench.fit_space(axes=0 if number == 12 else 20)
        partitions.add(tuple(bench.check()))
        if number % 12 == 0:
            bench.check_documents()
    assert len(partitions) > 8


@pytest.mark.parametrize(("rules", "task"), POLICIES)
@pytest.mark.parametrize(
    "expression",
    [
        "norm(and(A, w_j)) / (norm(w_j) - norm(and(A, w_j)))",
        "(norm(A) - norm(w_j)) / (norm(A) - norm(w_j)) * norm(and(A, w_j))",
        "weber + (1e308 * n_j - 1e308 * n_j)",
        "if_new(1e308 * 2 - 1e308 * 2, 0 - 1e308 * norm(w_j))",
        "alpha / (alpha - alpha) - 1 / 0",
        "0 * (norm(w_j) - 9)",
    ],
)
def test_zero_divisors_nan_and_ties(bench, expression, rules, task):
    bench.edit(expression=expression, rules=rules, task=task, beta=1.0, rho=0.6)
    bench.check()


@pytest.mark.parametrize(
    "wrap", ["(0.5 - {})", "1.5 / ({})", "sqrt({})", "max(0 - n_j, {})", "({}) * 1.01"]
)
def test_deepest_expressions(bench, wrap):
    expression = "weber"
    for _ in range(252):
        expression = wrap.format(expression)
    bench.edit(expression=expression, epochs=2)
    bench.check()
    bench.check_documents()


def test_range_that_overflows(bench):
    train = bench.train.assign(f5=np.sin(np.arange(40)) * 1.7e308)
    Bench(bench.folder, train, bench.new, bench.winner).check()


@pytest.mark.parametrize("task", ["cluster", "classify"])
def test_stored_space_with_text_and_hostile_names(bench, task):
    def dressed(table):
        words = np.resize(np.array([HOSTILE, "red", None, "blue", "red"]), len(table))
        return table.rename(columns={"f1": HOSTILE}).assign(colour=words)

    train = dressed(bench.train).replace({"class": {"a": HOSTILE}})
    new = dressed(bench.new).replace({"colour": {"blue": "unseen"}})
    bench = Bench(bench.folder, train, new, bench.winner)
    bench.edit(expression=NEAREST, rho=0.0, task=task)
    bench.fit_space(axes=60)
    bench.edit(expression=NEAREST.replace("0.9", "6"))
    assert 1 < len(set(bench.check())) < 30
    bench.check(convert=lambda table: table.iloc[:, ::-1])
    names = dict.fromkeys(["method", "dataset", "label"], HOSTILE)
    bench.edit(origin=bench.winner["origin"] | names)
    assert HOSTILE in bench.load("python").COLUMNS
    assert bench.check_documents()[:2] == ["if_new", "-6"]
    for form in "python", "artlib", "latex", "dot":
        assert all(line.isprintable() for line in bench.export(form).split("\n"))


def test_exports_are_simplified(bench):
    bench.edit(expression="norm(and(w_j, or(A, w_j))) * (alpha / alpha)")
    assert "    norm_w = norm(w_j)\n    return norm_w\n" in bench.export("python")
    assert "T_j = \\lvert w_j \\rvert\n" in bench.export("latex")
    assert bench.check_documents() == ["norm", "w_j"]


@pytest.mark.parametrize("expression", ["weber", "weber * n_j", NEAREST])
def test_subclass_is_an_artlib_estimator(bench, expression, monkeypatch):
    bench.edit(expression=expression)
    module = bench.load("artlib")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # for pickle
    art = module.DiscoveredART()
    assert isinstance(art, artlib.FuzzyART)
    assert art.get_params() == {"rho": 0.5, "alpha": 0.1, "beta": 0.5}
    raw = bench.train.drop(columns="class").to_numpy()
    X = art.prepare_data(raw)
    labels = art.fit_predict(X).tolist()
    assert art.fit(X).labels_.tolist() == labels
    assert art.n_clusters == len(art.W) == len(art.get_cluster_centers()) > 1
    assert np.allclose(art.restore_data(X)[1, :2], raw[1, :2])
    assert art.category_choice(X[0], art.W[1], art.params)[0] == art.compete(X[0])[0][1]
    assert pickle.loads(pickle.dumps(art)).predict(X).tolist() == art.predict(X).tolist()
    assert clone(art).set_params(rho=0.95).fit(X).n_clusters > art.n_clusters

    streamed = clone(art).partial_fit(X[:15]).partial_fit(X[15:])
    assert streamed.labels_.tolist() == clone(art).fit(X, max_iter=1).labels_.tolist()
    assert sum(streamed.weight_sample_counter_) == len(X)
    streamed.merge(0, 1)
    assert streamed.partial_fit(X).predict(X).max() < streamed.n_clusters

    bounded = clone(art)
    bounded.prepare_data(raw)
    bounded.set_data_bounds(np.full(11, -20.0), np.full(11, 20.0))
    assert bounded.prepare_data(np.full((1, 11), 10.0))[0, 0] == 0.75

    classes = pd.factorize(bench.train["class"])[0]
    artmap = artlib.SimpleARTMAP(clone(art)).fit(X[:30], classes[:30])
    assert [artmap.map[label] for label in artmap.module_a.labels_] == classes[:30].tolist()


@pytest.mark.parametrize("form", ["python", "artlib"])
def test_bad_rows_are_refused(bench, form):
    module = bench.load(form)
    for rows, cause in ([[1, 2], [1, 2]], "constant"), ([[1, 2], [np.inf, 3]], "infinity"):
        with pytest.raises(ValueError, match=cause):
            module.fit(rows) if form == "python" else module.DiscoveredART().prepare_data(rows)


def test_only_merging_and_the_alarm_need_the_package(bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "ccf_search.exports", None)
    X, module = bench.train.drop(columns="class"), bench.load("python")
    model = module.fit(X)
    assert model.labels.tolist() == bench.fit()
    with pytest.raises(ImportError, match="pip install"):
        module.novelty(model, X)
    bench.edit(**json.loads(run(BINARY, "export", "general")))
    module, art = bench.load("python"), bench.load("artlib").DiscoveredART()
    with pytest.raises(ImportError, match="pip install"):
        module.fit(X)
    with pytest.raises(ImportError, match="pip install"):
        art.fit(art.prepare_data(X))


@pytest.mark.parametrize("has_ranges", [False, True])
def test_a_winner_takes_only_its_own_columns(bench, has_ranges):
    def dressed(table):
        colours = np.resize(["red", None, "blue", "red", HOSTILE], len(table))
        return table.assign(colour=colours, sealed=table["f0"] > 0)

    train, chosen = dressed(bench.train), ["f2", "f7", "colour", "sealed"]
    X = train.drop(columns="class")
    bench = Bench(bench.folder, train[[*chosen, "class"]], dressed(bench.new), bench.winner)
    bench.edit(rho=0.7)
    alone = bench.fit()
    if has_ranges:
        bench.fit_space(axes=0)
    bench = Bench(bench.folder, train, bench.new, bench.winner)
    bench.edit(columns=chosen, table_columns=list(X))
    assert bench.check() == bench.check(convert=lambda table: table) == alone
    module, art = bench.load("python"), bench.load("artlib").DiscoveredART()
    assert chosen == module.USED
    model = module.fit(X)
    for rows in X[chosen[::-1]], X[chosen].to_numpy(), X.to_numpy():
        assert module.fit(rows).labels.tolist() == alone
        assert clone(art).fit(clone(art).prepare_data(rows)).labels_.tolist() == alone
        assert module.predict(model, rows).tolist() == module.predict(model, X).tolist()
        assert module.novelty(module.fit(rows), rows).shape == (len(X),)
    for rows, cause in (X.drop(columns="f7"), "lacks.*f7"), (X.to_numpy()[:, :5], "13 columns"):
        with pytest.raises(ValueError, match=cause):
            module.fit(rows)
        with pytest.raises(ValueError, match=cause):
            art.prepare_data(rows)
    assert all("colour" in bench.export(form) for form in ["latex", "dot"])
    bench.check_documents()


def test_classifier_refuses_a_row_without_a_class(bench):
    bench.edit(task="classify")
    with pytest.raises(ValueError, match="needs a class"):
        bench.load("python").fit([[1], [2]], [0, np.nan])


def test_wild_cells_are_left_out_of_the_range(bench):
    rng = np.random.default_rng(0)
    shapes = [rng.normal, rng.exponential, rng.standard_cauchy, rng.lognormal] * 10
    train = pd.DataFrame({f"f{i}": shape(size=120) for i, shape in enumerate(shapes)})
    for number in range(4, 40):
        wild = rng.choice([-999, 8, 30, 1e4]) + rng.normal(size=number // 4) * (number % 2)
        train.iloc[: len(wild), number] = wild
    for name in "f0", "f1":
        train.loc[:5, name] = 50 * 3.0 ** np.arange(6) * (1 if name == "f0" else -1)
    train["class"] = np.resize(["a", "b"], 120)
    bench = Bench(bench.folder, train, train.drop(columns="class")[:20], bench.winner)
    bench.check()
    ranges = bench.load("python").measure(train.drop(columns="class"))
    stored = {own["name"]: (own["min"], own["max"]) for own in bench.model()["scaler"]["columns"]}
    assert {name: (r.low, r.high) for name, r in ranges.items()} == stored
    assert train["f0"][6:].max() < ranges["f0"].high < 50
    narrowed = [name for name, r in ranges.items() if r.high - r.low < np.ptp(train[name])]
    assert 10 < len(narrowed) < 36


@pytest.mark.parametrize(
    ("cells", "is_clear"),
    [
        (["TRUE", "FALSE"], True),
        (["true", "false", ""], True),
        (["None", "Brick", "Stone"], True),
        (["NA", "EU", " US "], True),
        (["01", "02", "x", "y", "z"], True),
        (["1", "2", "", "x", "y", "z"], True),
        (["None", "", "Brick"], False),
        (["01", "1", "x", "y", "z"], False),
    ],
)
def test_text_is_read_as_the_binary_reads_it(bench, cells, is_clear):
    train = bench.train[["f5", "f6", "class"]].assign(kind=np.resize(cells, 40))
    # Without words among them, pandas reads codes as numbers.
    new = train[~train["kind"].isin(["x", "y", "z"])].drop(columns="class")
    bench = Bench(bench.folder, train, new, bench.winner)
    bench.edit(rho=0.7)
    bench.fit_space(axes=0)
    labels, expected = bench.fit(), bench.predict()["labels"]
    module, art = bench.load("python"), bench.load("artlib").DiscoveredART()

    def check(**options):
        X, new = (pd.read_csv(bench.folder / f"{name}.csv", **options) for name in ["train", "new"])
        model = module.fit(X)
        assert model.labels.tolist() == art.fit(art.prepare_data(X)).labels_.tolist() == labels
        assert module.predict(model, new).tolist() == expected

    check(dtype=str, keep_default_na=False)
    if is_clear:
        check()
    else:
        with pytest.raises(ValueError, match="could be any of"):
            check()


@pytest.mark.parametrize("expression", [NEAREST, "weber * n_j"])
def test_artlib_can_wrap_a_function_with_centroids_and_wins(bench, expression):
    bench.edit(expression=expression, beta=1.0)
    new = bench.load("artlib").DiscoveredART
    raw, classes = make_blobs(90, 8, centers=3, cluster_std=0.3, random_state=0)
    X = new().prepare_data(raw)
    alone = new().fit(X, max_iter=1)
    fused = artlib.FusionART([new()], [1.0], [16]).fit(X)
    assert fused.labels_.tolist() == alone.labels_.tolist()
    assert fused.modules[0].wins == alone.wins
    dual, topo = (
        artlib.DualVigilanceART(new(rho=0.95), 0.7),
        artlib.TopoART(new(rho=0.7), 0.5, 30, 3),
    )
    halves = artlib.FusionART([new(rho=0.7), new(rho=0.7)], [0.5, 0.5], [16, 16])
    for wrapper, rows in (dual, X), (topo, X), (halves, np.hstack([X, X])):
        assert adjusted_rand_score(wrapper.fit(rows).labels_, classes) == 1
    assert len(dual.W) > 3


@pytest.mark.parametrize("name", ["moons", "blobs", "wine", "glass"])
def test_merged_prototypes(tmp_path, name):
    if name in ("wine", "glass"):
        train = pd.read_csv(ROOT / f"datasets/{name}.csv", dtype={"class": str})
    else:
        cells, classes = {
            "moons": make_moons(400, noise=0.08, random_state=0),
            "blobs": make_blobs(300, 5, centers=6, random_state=0),
        }[name]
        train = pd.DataFrame(cells).add_prefix("f").assign(**{"class": [f"k{c}" for c in classes]})
    X, new = train.drop(columns="class"), train.drop(columns="class")[::5] * 1.05
    bench = Bench(tmp_path, train, new, json.loads(run(BINARY, "export", "general")))
    module, art = bench.load("python"), bench.load("artlib").DiscoveredART()
    unlabelled = "--no-label --ignore class"
    for flags, options in [
        ("", {"y": train["class"]}),
        (f"{unlabelled} --categories 7", {"categories": 7}),
        (unlabelled, {}),
    ]:
        labels, expected, model = bench.fit(flags), bench.predict(), module.fit(X, **options)
        assert model.labels.tolist() == labels
        assert module.predict(model, new).tolist() == expected["labels"]
        assert module.novelty(model, new) == pytest.approx(expected["novelty"], abs=1e-9)
    assert art.fit(art.prepare_data(X)).labels_.tolist() == labels
    assert art.predict(art.prepare_data(new)).tolist() == expected["labels"]
    assert art.n_clusters == len(set(labels)) > 1
    if name == "moons":
        assert "links" in bench.check_documents()


def test_stored_prototypes_and_rows_out_of_their_reach(bench):
    cells, classes = make_blobs(200, 3, centers=4, cluster_std=0.5, random_state=0)
    train = pd.DataFrame(cells).add_prefix("f").assign(**{"class": [f"k{c}" for c in classes]})
    bench = Bench(bench.folder, train, train.drop(columns="class")[::5] * 1.05, bench.winner)
    bench.edit(expression="if_new(-0.1, 0 - sqdist(x, c_j))", rho=0.0)
    bench.fit_space(axes=0)
    scaled = (cells - cells.min(axis=0)) / np.ptp(cells, axis=0)
    known = np.flatnonzero(classes < 2)[:12]
    stored = {"points": scaled[known].tolist(), "categories": classes[known].tolist()}
    stored |= {"classes": ["k0", "k1"], "spacing": 0.005, "reach": 0.05}
    bench.edit(space=bench.winner["space"] | {"prototypes": stored})
    labels = bench.check()
    assert set(labels) >= {0, 1, 2, 3} and adjusted_rand_score(labels, classes) > 0.9
