"""Files of every released format open for ever, and give the answers that they gave."""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from ccf_search import FuzzyART, FuzzyARTMAP, Winner
from ccf_search._rows import FirstRows

RELEASES = [Path(__file__).parents[2] / "tests/released" / name for name in ["4b84097", "48af38d"]]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def stored(path):
    return json.loads(path.read_text())


def table(release, name):
    X = pd.read_csv(release / f"{name}.csv")
    return X, X.pop("class")


@each_release
def test_models_give_their_answers(release):
    for name, answers in stored(release / "answers.json")["models"].items():
        kind, field = (FuzzyARTMAP, "classes") if "artmap" in name else (FuzzyART, "labels")
        model = kind.load(release / f"models/{name}.json")
        assert model.predict(table(release, "new")[0]).tolist() == answers[field], name


@each_release
def test_the_pickle_is_a_whole_estimator(release):
    estimator = pickle.loads((release / "models/estimator.pickle").read_bytes())
    (X, y), answers = table(release, "new"), stored(release / "answers.json")["pickle"]
    assert estimator.predict(X).tolist() == answers
    assert pickle.loads(pickle.dumps(estimator)).predict(X).tolist() == answers
    assert clone(estimator).get_params() == estimator.get_params()
    assert estimator.partial_fit(X, y).score(X, y) > 0.9


@each_release
@pytest.mark.parametrize("source", ["winner.json", "runs/discover"])
def test_a_winner_opens_and_trains(release, source):
    fields, winner = stored(release / "winner.json"), Winner.load(release / source)
    assert json.loads(winner.export("json"))["space"] == fields["space"]
    assert (winner.expression, winner.alpha) == (fields["expression"], fields["alpha"])
    X, y = table(release, "train")
    assert adjusted_rand_score(y, FuzzyART(ccf=winner).fit_predict(X)) > 0.7


def test_a_pickle_from_the_middle_of_a_warm_up_keeps_its_rows():
    X, y = table(RELEASES[1], "train")
    rows, first = X.to_dict("records"), FirstRows()
    first.rows, first.classes = rows[:1], [y[0]]
    old, new = FuzzyARTMAP.__new__(FuzzyARTMAP), FuzzyARTMAP()
    old.__setstate__({"_first_rows": first})
    new.learn_one(rows[0], y[0])
    for row, name in zip(rows[1:], y[1:], strict=True):
        old.learn_one(row, name)
        new.learn_one(row, name)
    assert old.predict(X).tolist() == new.predict(X).tolist()
    assert old.score(X, y) > 0.8
