"""Single rows, batches, the alarm and probabilities."""

import copy
import io
import pickle
import subprocess
import warnings

import numpy as np
import pandas as pd
import pytest
from conftest import BINARY
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from ccf_search import FuzzyART, FuzzyARTMAP


def blobs(rows, count=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(count, size=rows)
    X = 12 * np.eye(4)[y] + rng.normal(size=(rows, 4))
    return pd.DataFrame(X.round(3), columns=[*"abcd"]), y


@pytest.mark.parametrize("network", [FuzzyART(), FuzzyART(rho=0.7), FuzzyARTMAP()])
def test_rows_batches_and_the_command_line_learn_alike(cli, network):
    by_row = copy.deepcopy(network).fit(*blobs(200))
    by_row.save("first.json")
    by_batch, by_array = pickle.loads(pickle.dumps(by_row)), copy.deepcopy(by_row)
    X, _ = blobs(700, count=4, seed=1)
    for row, cells in zip(X.to_dict("records"), X.to_numpy(), strict=True):
        by_row.learn_one(row)
        by_array.learn_one(cells)
    for batch in (X[:1], X[1:100], X[100:]):
        by_batch.partial_fit(batch, [None] * len(batch))
    command = [BINARY, "stream", "--model", "first.json", "--learn", "--out", "last.json"]
    text = X.to_csv(index=False).encode()
    done = subprocess.run(command, input=text, capture_output=True, check=True)
    assert len(pd.read_csv(io.BytesIO(done.stdout))) == len(X)
    for other in (by_batch, by_array, type(network).load("last.json")):
        assert_array_equal(other.novelty(X), by_row.novelty(X))
        assert_array_equal(other.weights_, by_row.weights_)
    assert by_row.n_categories_ > 3 or isinstance(network, FuzzyARTMAP)
    assert by_row.novelty_one(X.iloc[0]) == by_row.novelty(X[:1])[0]


def test_a_stream_can_start_from_nothing():
    X, y = blobs(600)
    clusterer, classifier, categories, classes = FuzzyART(), FuzzyARTMAP(), [], []
    for row, own in zip(X.to_dict("records"), y.tolist(), strict=True):
        categories.append(clusterer.predict_one(row))
        classes.append(classifier.predict_one(row))
        clusterer.learn_one(row)
        classifier.learn_one(row, own)
    assert classes[:2] == [None, y[0]]
    assert classes[30:] == y[30:].tolist()
    assert adjusted_rand_score(y[300:], categories[300:]) == 1


def test_the_baseline_moves_only_if_asked_or_never_fitted():
    X, y = blobs(3000)
    X["a"] += np.arange(3000).clip(500) / 100
    for network, moves in [
        (FuzzyART().fit(X[:500]), False),
        (FuzzyART(moving_baseline=True).fit(X[:500]), True),
        (FuzzyART().partial_fit(X[:500]), True),
        (FuzzyARTMAP("general").fit(X[:500], y[:500]), False),
    ]:
        network.partial_fit(X[500:], y[500:])
        novel = network.is_novel(X[-100:]).mean()
        assert novel < 0.1 if moves else novel > 0.6
        assert adjusted_rand_score(y[-100:], network.predict(X[-100:])) == 1


def test_explain_names_any_column_and_single_rows_follow_a_log():
    X, _ = blobs(1500)
    X["trips"], X["temp"] = 0.0, np.arange(1500) / 10 + X.pop("d") / 10
    network, later = FuzzyART(serial=True).fit(X[:1000]), X[1000:].copy()
    assert network.wandering_features_ == ["temp"]
    later.loc[1001, "trips"], later.loc[1400:, "temp"] = 1, later.temp + 5
    reasons, novelty = network.explain(later), network.novelty(later)
    assert reasons[1][0] == {"column": "trips", "value": 1, "expected": 0}
    assert [len(reasons[400]), reasons[400][0]["column"]] == [3, "temp"]
    assert [bool(own) for own in reasons] == network.is_novel(later).tolist()
    for row, expected in zip(later.to_dict("records"), novelty, strict=True):
        assert network.novelty_one(row) == expected
        network.learn_one(row)
    assert FuzzyART(serial=False).fit(X).wandering_features_ == []


def test_one_row_in_any_form():
    X, y = blobs(100)
    X["kind"], X["constant"] = np.array([*"uvw"])[y], 1
    network = FuzzyARTMAP().fit(X, y)
    row = X.iloc[0].to_dict()
    for form in (row, X.iloc[0], list(row.values()), row | {"extra": 1, "kind": None, "a": pd.NA}):
        assert network.predict_one(form) == y[0]
    assert network.novelty_one({}) == 1
    assert_allclose(list(network.predict_proba_one(row).values()), network.predict_proba(X[:1])[0])
    for bad, message in [({"z": 1}, "none of"), ([1], "1 features"), ({"a": np.inf}, "finite")]:
        with pytest.raises(ValueError, match=message):
            network.learn_one(bad, 0)


def test_false_alarms_can_be_set_after_fitting():
    network, (X, _) = FuzzyART().fit(blobs(1000)[0]), blobs(2000, seed=1)
    assert 0.15 < network.set_params(false_alarms=0.2).is_novel(X).mean() < 0.25
    with pytest.warns(UserWarning, match="too few"):
        assert network.set_params(false_alarms=1e-4).is_novel(X + 1e6).all()


def test_classes_may_be_mixed_missing_or_marked():
    X, y = blobs(90)
    mixed = np.array([1, "two", 3], dtype=object)[y]
    network = FuzzyARTMAP().fit(X, mixed)
    assert network.classes_.tolist() == [1, 3, "two"]
    assert network.predict(X).tolist() == mixed.tolist()
    assert network.classes_[network.predict_proba(X).argmax(axis=1)].tolist() == mixed.tolist()
    assert network.score(X, [None, "two" if y[1] != 1 else 1, *mixed[2:]]) == 88 / 89
    marked = np.where(np.arange(90) % 2, y, -1)
    network = FuzzyARTMAP(unlabelled=-1).fit(X, marked)
    network.learn_one(X.iloc[0], -1)
    assert (network.classes_.tolist(), network.score(X, marked)) == ([0, 1, 2], 1)


def test_a_later_batch_never_ignores_a_parameter():
    X, _ = blobs(90)
    network = FuzzyART(rho=0.5, n_jobs=-2).partial_fit(X)
    assert network.set_params(rho=0.95).partial_fit(X).n_categories_ > 20
    with pytest.raises(ValueError, match="keeps its choice function"):
        network.set_params(ccf="difference").partial_fit(X)


def test_wild_cells_are_named():
    X, _ = blobs(300)
    X.loc[4, "b"] = -999
    with pytest.warns(UserWarning, match='"b" has 1 wild cell.*-999 in row 5'):
        assert FuzzyART().fit(X).n_categories_ == 3


def test_refits_of_the_first_rows_name_a_wild_cell_once():
    (X, _), network = blobs(1100), FuzzyART()
    X.loc[4, "b"] = -999
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for row in X.to_dict("records"):
            network.learn_one(row)
    assert ["wild cell" in str(warning.message) for warning in caught] == [True]


@pytest.mark.parametrize("keys", [(1, 2, 3, 4), (3, 0, 2, 1), (10, 2.5, ("a", 1), None)])
def test_keys_and_column_labels_of_any_type_are_names(keys):
    X, y = blobs(400)
    X.columns = pd.Index(keys, dtype=object)
    rows = [dict(zip(keys, cells, strict=True)) for cells in X.to_numpy()]
    fitted, streamed = FuzzyARTMAP().fit(X, y), FuzzyARTMAP()
    for row, own in zip(rows, y, strict=True):
        streamed.learn_one(row, own)
    for network in fitted, streamed:
        backwards = [dict(reversed(row.items())) | {99: 0} for row in rows]
        assert [network.predict_one(row) for row in backwards] == y.tolist()
        assert network.score(X.iloc[:, ::-1], y) == network.score(X.to_numpy(), y) == 1
        assert network.predict_one(X.iloc[0, ::-1]) == y[0]
    with pytest.raises(ValueError, match="lacks the columns"):
        fitted.predict(X.iloc[:, 1:].assign(other=0))


def test_columns_without_names_go_by_their_numbers_else_by_order():
    X, y = blobs(100)
    frame = pd.DataFrame(X.to_numpy())
    network = FuzzyARTMAP().fit(frame, y)
    for other in frame.iloc[:, ::-1], frame.set_axis([1, 2, 3, 4], axis=1), X:
        assert network.score(other, y) == 1
        assert [network.predict_one(row) for row in other.to_dict("records")] == y.tolist()


@pytest.mark.filterwarnings("error")
def test_masked_classes_and_cells_of_one_row_are_gaps():
    X, y = blobs(90)
    X, hidden = X.to_numpy(), np.ma.masked_equal(np.where(np.arange(90) % 9, y, 7), 7)
    for classes in hidden, list(hidden):
        network = FuzzyARTMAP().fit(X, classes)
        assert (network.classes_.tolist(), network.score(X, classes)) == ([0, 1, 2], 1)
    row = np.ma.masked_greater([*X[0, :3], 1e6], 1e5)
    expected = network.novelty_one(row.filled(np.nan))
    assert network.novelty_one(row) == network.novelty_one(dict(enumerate(row))) == expected < 1
    assert network.novelty([row]) == expected
    network.learn_one(row, hidden[0])
    assert network.classes_.tolist() == [0, 1, 2]
