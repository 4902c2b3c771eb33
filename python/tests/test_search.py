"""ChoiceFunctionSearch agrees with the command line, and their files fit the schemas."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft202012Validator
from sklearn import config_context, metrics
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from ccf_search import ChoiceFunctionSearch, FuzzyART, Winner

SMALL = {"budget": 60, "folds": 2, "orders": 2, "random_state": 3}
SMALL_FLAGS = "--dataset wine --budget 60 --folds 2 --orders 2 --seed 3"
OWN = {
    "discover": {"start": "difference", "batch_rows": 40, "max_nodes": 20},
    "nmcs": {"level": 1, "max_nodes": 12, "grammar": "extended", "beta": 0.5},
    "gp": {"population": 12, "offspring": 6, "crossover": 0.5, "max_height": 4, "repeats": 2},
}


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("task", ["cluster", "classify"])
@pytest.mark.parametrize("method", OWN)
def test_a_search_is_the_command_lines(cli, wine, method, task):
    X, y = wine
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in OWN[method].items())
    expected = cli(f"{method} {SMALL_FLAGS} {flags} --task {task} --out run")
    search = ChoiceFunctionSearch(method, task=task, **SMALL, **OWN[method]).fit(X, y)
    search = pickle.loads(pickle.dumps(search))
    assert search.summary_["trials"] == expected["trials"]
    assert search.winner_.expression == expected["winner"]["expression"]
    assert search.best_score_ == expected["score"]["mean"]
    assert search.baselines_ == {name: b["mean"] for name, b in expected["baselines"].items()}

    search.winner_.save("winner.json")
    fitted = cli("fit --dataset wine --ccf winner.json --seed 3 --out model.json")
    assert search.best_estimator_.labels_.tolist() == fitted["labels"]
    predicted = cli("predict --dataset wine --model model.json")
    answers = predicted["classes" if task == "classify" else "labels"]
    assert search.predict(X).tolist() == answers

    for kind, file in [("winner", "run/winner.json"), ("model", "model.json")]:
        schema = cli(f"schema {kind}")
        Draft202012Validator.check_schema(schema)
        validator, document = Draft202012Validator(schema), read(file)
        validator.validate(document)
        assert not validator.is_valid(document | {"rho": "high"})
        assert not validator.is_valid({k: v for k, v in document.items() if k != "expression"})


def test_winners_come_from_the_command_line(cli, wine):
    X, _ = wine
    cli(f"discover {SMALL_FLAGS} --out run")
    expected = cli("fit --dataset wine --ccf run --order file")["labels"]
    winner = Winner.load("run")
    for ccf in ["run", Path("run"), "run/winner.json", winner]:
        for rows in (X, X.to_numpy()):
            assert clone(FuzzyART(ccf, shuffle=False)).fit(rows).labels_.tolist() == expected
    assert winner.export("latex") == cli("export run --format latex")["text"]
    network = FuzzyART("run").fit(X)
    Path("run").rename("gone")
    assert network.partial_fit(X).rho_ == winner.rho


def test_a_kept_run_serves_the_command_line(cli, wine):
    search = ChoiceFunctionSearch("nmcs", out="ours", **SMALL).fit(*wine)
    cli(f"gp {SMALL_FLAGS} --out theirs")
    assert cli("compare ours theirs")["comparisons"][0]["paired"] is not None
    assert Winner.load("ours") == search.winner_
    with pytest.raises(ValueError, match="ours"):
        search.fit(*wine)


def test_folds(wine):
    X, y = wine
    search = ChoiceFunctionSearch("nmcs", budget=5, orders=1)
    trials = search.fit(X, y, fold_column=np.arange(178) % 3).summary_["trials"]
    assert [trial["held_out_rows"] for trial in trials] == [[*range(k, 178, 3)] for k in range(3)]
    with pytest.raises(ValueError, match="each row of X a fold"):
        search.fit(X, y, fold_column=[0, 1])
    search.set_params(folds=0).fit(X, y)
    assert (search.best_score_, search.baselines_) == (None, {})


def test_a_time_limit_ends_an_endless_search(wine):
    search = ChoiceFunctionSearch("nmcs", budget=10**12, folds=0, time_limit=0.5).fit(*wine)
    assert 0 < search.summary_["evaluations"] < 10**12


def test_cross_validation_of_a_classifier_search(wine):
    search = ChoiceFunctionSearch("gp", task="classify", budget=20, folds=0, orders=1)
    assert cross_val_score(search, *wine, cv=2, error_score="raise").min() > 0.6
    with config_context(enable_metadata_routing=True):
        for model in search, make_pipeline(search):
            assert cross_val_score(model, *wine, cv=2, error_score="raise").min() > 0.6


def test_only_a_classifier_search_has_probabilities(wine):
    X, y = wine
    search = ChoiceFunctionSearch("nmcs", task="classify", budget=20, folds=0, orders=1).fit(X, y)
    assert (search.classes_[search.predict_proba(X).argmax(axis=1)] == search.predict(X)).all()
    wrong = y.mask(y.index < 50, "other")
    assert search.score(X, wrong, sample_weight=y.index >= 50) == search.score(X[50:], y[50:])
    assert not hasattr(ChoiceFunctionSearch(), "predict_proba")


@pytest.mark.parametrize("serial", [False, True])
def test_serial_rows_are_held_out_in_blocks(serial):
    X, y = np.random.default_rng(0).random((200, 3)), np.arange(200) % 2
    search = ChoiceFunctionSearch("nmcs", budget=2, folds=2, orders=1, serial=serial).fit(X, y)
    rows = search.summary_["trials"][0]["held_out_rows"]
    assert (np.mean(np.diff(rows) == 1) > 0.8) == serial
    assert search.best_estimator_.serial == serial


@pytest.mark.parametrize("has_ranges", [False, True])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_winner_needs_only_its_own_columns(tmp_path, wine, has_ranges, is_named):
    X, y = wine
    X = X if is_named else X.set_axis([f"column {n + 1}" for n in range(13)], axis=1)
    search = ChoiceFunctionSearch("nmcs", budget=200, folds=0, orders=2)
    winner = search.fit(X if is_named else X.to_numpy(), y).winner_
    own = X[winner.columns]
    assert 0 < own.shape[1] < 13
    printed = FuzzyART(winner.simplified, rho=winner.rho, alpha=winner.alpha, beta=winner.beta)
    printed.fit(own).save(tmp_path / "model.json")
    if has_ranges:
        space = {"scaler": read(tmp_path / "model.json")["scaler"], "coordinates": None}
        winner = Winner(json.dumps(json.loads(winner.export("json")) | {"space": space}))
    whole = FuzzyART(winner).fit(X)
    assert whole.labels_.tolist() == printed.labels_.tolist()
    for rows in own, own.to_numpy(), X.to_numpy(), X.iloc[:, ::-1].assign(more=X.index % 3):
        network = FuzzyART(winner).fit(rows)
        assert network.labels_.tolist() == whole.labels_.tolist()
        assert whole.predict(rows).tolist() == network.predict(own).tolist()
    for row in own.iloc[100], own.to_numpy()[100], X.to_numpy()[100]:
        assert whole.predict_one(row) == whole.predict(X)[100]
    streams = [FuzzyART(winner), FuzzyART(winner)]
    for stream, rows in zip(streams, (X, own), strict=True):
        for row in rows.to_numpy()[::4]:
            stream.learn_one(row)
    assert streams[0].predict(X).tolist() == streams[1].predict(own).tolist()
    if is_named:
        with pytest.raises(ValueError, match=f"lacks the columns.*{winner.columns[0]}"):
            FuzzyART(winner).fit(X.drop(columns=winner.columns[0]))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"method": "magic"}, '^method must be one of "discover", "nmcs", "gp"'),
        ({"budget": 0}, "^budget must be at least 1"),
        ({"level": 1}, '^level needs method="nmcs"'),
        ({"time_limit": "soon"}, "^time_limit must be"),
        ({"time_limit": -1}, "^time_limit must be"),
        ({"folds": 100}, "use fewer folds, or folds=0"),
        (
            {"task": "classify", "protocol": "published"},
            'task="classify" needs protocol="held-out"',
        ),
    ],
)
def test_bad_parameters(wine, params, message):
    with pytest.raises(ValueError, match=message):
        ChoiceFunctionSearch(**params).fit(*wine)


def test_one_class_is_refused(wine):
    with pytest.raises(ValueError, match=r"fewer than two classes.*give another as y"):
        ChoiceFunctionSearch().fit(wine[0], np.zeros(178))


def test_a_list_of_tables_is_a_suite():
    from sklearn.datasets import make_blobs
    from sklearn.metrics import adjusted_rand_score

    pairs = [make_blobs(90, 6, centers=count, random_state=count) for count in (2, 3, 4)]
    search = ChoiceFunctionSearch(budget=30, orders=1)
    summary = search.fit([X for X, _ in pairs], [y for _, y in pairs]).summary_
    held_out = [name for trial in summary["trials"] for name in trial["held_out_tables"]]
    assert sorted(held_out) == ["table-0", "table-1", "table-2"]
    assert search.fit(pairs).summary_ == summary
    X, y = make_blobs(200, 9, centers=5, random_state=0)
    assert adjusted_rand_score(y, search.best_estimator_.fit_predict(X)) == 1


def test_groups_stay_in_one_fold_and_marked_rows_take_no_part() -> None:
    patients = np.arange(90) % 30
    rng = np.random.default_rng(0)
    X = rng.random((30, 3))[patients] + 0.001 * rng.random((90, 3))
    y = np.where(patients < 3, -1, patients % 2)
    search = ChoiceFunctionSearch("nmcs", budget=20, folds=3, orders=2, unlabelled=-1)
    search.set_params(all_rows=True).fit(X, y, groups=patients)
    folds = [set(patients[trial["held_out_rows"]]) for trial in search.summary_["trials"]]
    assert sorted(patient for fold in folds for patient in fold) == list(range(3, 30))
    assert search.summary_["settings"]["all_rows"]
    assert search.score(X, y) == search.score(X[y >= 0], y[y >= 0])


def test_the_search_names_its_columns_and_takes_a_list_of_parts():
    X, y = load_wine(return_X_y=True, as_frame=True)
    options = {"method": "nmcs", "budget": 400, "folds": 2}
    search = ChoiceFunctionSearch(**options).fit(X, y)
    assert 0 < len(search.winner_.columns) < 13
    assert "stock_on_columns" in search.baselines_
    assert (search.predict(X[search.winner_.columns]) == search.predict(X)).all()
    assert ChoiceFunctionSearch(**options, search=["formula"]).fit(X, y).winner_.columns == []
    with pytest.raises(ValueError, match="no part to search"):
        ChoiceFunctionSearch(**options, search="rows").fit(X, y)


@pytest.mark.parametrize(
    ("task", "name", "metric"),
    [
        ("cluster", "ami", metrics.adjusted_mutual_info_score),
        ("classify", "balanced-accuracy", metrics.balanced_accuracy_score),
    ],
)
def test_a_function_as_the_fitness_grades_everything(task, name, metric):
    X, y = load_wine(return_X_y=True)
    y, seen = np.array(["c", "a", "b"])[y], set()

    def own(y_true, y_pred):
        seen.update(y_true)
        return metric(y_true, y_pred) - 10

    options = {"task": task, "budget": 1, "folds": 2, "orders": 1, "search": "formula"}
    options |= {"method": "nmcs", "rho": 0.5, "alpha": 1, "beta": 1}
    named, given = [ChoiceFunctionSearch(**options, fitness=f).fit(X, y) for f in (name, own)]
    assert seen == {"a", "b", "c"}
    assert given.best_score_ == pytest.approx(named.best_score_ - 10)
    assert given.baselines_["stock"] == pytest.approx(named.baselines_["stock"] - 10)
    assert given.score(X, y) == pytest.approx(named.score(X, y) - 10)


def test_an_exception_in_the_fitness_reaches_the_caller():
    def broken(y_true, y_pred):
        raise KeyError("mine")

    X, y = load_wine(return_X_y=True)
    with pytest.raises(KeyError, match="mine"):
        ChoiceFunctionSearch("nmcs", fitness=broken).fit(X, y)
    with pytest.raises(ValueError, match="finite"):
        ChoiceFunctionSearch("nmcs", fitness=lambda *_: np.nan).fit(X, y)
