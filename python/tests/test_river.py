"""The estimators in river's pipelines, and under its metrics."""

import numpy as np
import pandas as pd
import pytest
from river import compose, evaluate, feature_extraction, metrics, preprocessing
from sklearn.datasets import make_blobs

from ccf_search import FuzzyART, FuzzyARTMAP


def blobs():
    X, y = make_blobs(500, 4, centers=3, random_state=1)
    return list(zip(pd.DataFrame(X).to_dict("records"), y.tolist(), strict=True))


@pytest.mark.parametrize(
    ("network", "metric", "least"),
    [
        (FuzzyARTMAP(), metrics.Accuracy(), 0.95),
        (FuzzyARTMAP(), metrics.CrossEntropy() + metrics.MacroF1(), 0.95),
        (FuzzyART(), metrics.AdjustedRand(), 0.2),
    ],
)
def test_progressive_validation_of_a_pipeline(network, metric, least):
    model = (preprocessing.StandardScaler() | network).clone()
    score = evaluate.progressive_val_score(blobs(), model, metric.clone())
    assert np.ravel(score.get())[-1] > least
    assert model[-1].n_categories_ >= 3 and not hasattr(network, "categories_")


def test_progressive_validation_alone():
    score = evaluate.progressive_val_score(
        blobs(), FuzzyARTMAP(), metrics.Accuracy(), measure_memory=True
    )
    assert score.get() > 0.95


@pytest.mark.parametrize(
    "encoder",
    [
        preprocessing.OneHotEncoder(),
        preprocessing.OneHotEncoder(drop_zeros=True),
        preprocessing.FeatureHasher(seed=0),
        feature_extraction.BagOfWords(on="colour"),
        feature_extraction.TFIDF(on="colour"),
    ],
    ids=str,
)
def test_the_zeros_that_an_encoder_omits_are_no_gaps(encoder):
    rng = np.random.default_rng(0)
    colours = rng.choice(["red", "green", "blue"], 600, p=[0.7, 0.2, 0.1]).tolist()
    rows = [({"colour": colour, "noise": rng.random()}, colour) for colour in colours]
    model = (compose.Select("colour") | encoder) + compose.Select("noise") | FuzzyARTMAP()
    assert evaluate.progressive_val_score(rows, model, metrics.Accuracy()).get() > 0.95
    assert [model.predict_one(row) for row, _ in rows] == colours
    assert model[-1].constant_features_ == []


def test_rho_and_bounds_do_not_hold_an_encoder_to_its_first_row():
    colours = ["red", "red", "green", "red", "blue"] * 60
    model = preprocessing.OneHotEncoder(drop_zeros=True) | FuzzyARTMAP(rho=0.5, bounds=(0, 1))
    model.learn_one({}, "red")
    for colour in colours:
        model.learn_one({"colour": colour}, colour)
    assert [model.predict_one({"colour": colour}) for colour in colours] == colours


def test_a_measurement_that_is_absent_is_a_gap():
    rows, absent, empty = blobs(), FuzzyARTMAP(), FuzzyARTMAP()
    for number, (row, own) in enumerate(rows):
        row = {key: cell + 50 for key, cell in row.items()}
        empty.learn_one(row | ({3: None} if number % 3 else {}), own)
        absent.learn_one({key: row[key] for key in range(3 if number % 3 else 4)}, own)
    assert np.array_equal(absent.weights_, empty.weights_)
