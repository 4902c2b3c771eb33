"""Files of format 1 open for ever, and give the answers that they gave."""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from ccf_search import FuzzyART, FuzzyARTMAP, Winner

RELEASED = Path(__file__).parents[2] / "tests/released/4b84097"
ANSWERS = json.loads((RELEASED / "answers.json").read_text())


def table(name):
    X = pd.read_csv(RELEASED / f"{name}.csv")
    return X, X.pop("class")


@pytest.mark.parametrize("name", ANSWERS["models"])
def test_a_model_gives_its_answers(name):
    answers = ANSWERS["models"][name]
    kind, field = (FuzzyARTMAP, "classes") if "classes" in answers else (FuzzyART, "labels")
    model = kind.load(RELEASED / f"models/{name}.json")
    assert model.predict(table("new")[0]).tolist() == answers[field]


def test_the_pickle_is_a_whole_estimator():
    estimator = pickle.loads((RELEASED / "models/estimator.pickle").read_bytes())
    X, y = table("new")
    assert estimator.predict(X).tolist() == ANSWERS["pickle"]
    assert pickle.loads(pickle.dumps(estimator)).predict(X).tolist() == ANSWERS["pickle"]
    assert clone(estimator).get_params()["ccf"] == "weber"
    assert estimator.partial_fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("source", ["winner.json", "runs/discover"])
def test_a_winner_opens_and_trains(source):
    stored = json.loads((RELEASED / "winner.json").read_text())
    winner = Winner.load(RELEASED / source)
    assert json.loads(winner.export("json"))["space"] == stored["space"]
    assert (winner.expression, winner.alpha) == (stored["expression"], stored["alpha"])
    X, y = table("train")
    assert adjusted_rand_score(y, FuzzyART(ccf=winner).fit_predict(X)) > 0.7
