"""Frames of pandas, polars and Arrow."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_wine

from ccf_search import FuzzyART, FuzzyARTMAP

LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.Table.from_pandas,
    "arrow batch": pa.RecordBatch.from_pandas,
}
each_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)


@pytest.fixture(scope="module")
def wine():
    X, y = load_wine(return_X_y=True, as_frame=True)
    rng = np.random.default_rng(0)
    X["cask"] = rng.choice(["oak", "steel", None], len(X))
    X["hill"] = pd.Categorical(rng.choice(["1", "2", None], len(X)))
    X["sealed"] = rng.random(len(X)) < 0.5
    X["age"] = pd.array(rng.choice([3, 5, None], len(X)), dtype="Int64")
    return X, y


@each_library
def test_columns_are_matched_by_name(wine, convert):
    X, y = wine
    network = FuzzyARTMAP().fit(convert(X), y)
    assert list(network.feature_names_in_) == list(X.columns)
    assert np.array_equal(network.weights_, FuzzyARTMAP().fit(X, y).weights_)
    assert network.score(convert(X.iloc[:, ::-1].assign(spare=1)), y) == 1
    with pytest.raises(ValueError, match="lacks the columns.*ash"):
        network.predict(convert(X.rename(columns={"ash": "soot"})))


@each_library
def test_dates_and_identifiers_are_left_out_and_reported(wine, convert):
    X, y = wine
    times = pd.date_range("2024-03-01", periods=len(X), freq="h")
    extra = {
        "when": times,
        "day": times.date,
        "clock": [datetime.time(8, n % 2) for n in range(len(X))],
        "typed": times.strftime("%d.%m.%Y"),
        "n": np.random.default_rng(0).permutation(len(X)),
    }
    wide = X.assign(**extra)
    with pytest.warns(UserWarning, match="left out") as warned:
        network = FuzzyARTMAP().fit(convert(wide), y)
    assert [str(warning.message).split("'")[1] for warning in warned] == list(extra)
    assert np.array_equal(network.weights_, FuzzyARTMAP().fit(X, y).weights_)
    assert network.score(convert(wide), y) == network.score(wide.to_numpy(), y) == 1


def test_floats_are_features_whatever_they_look_like():
    X = pd.DataFrame({"id": np.arange(20.0), "x": np.arange(20) % 3})
    assert FuzzyARTMAP().fit(X, X.id > 9).constant_features_ == []


@each_library
def test_declared_types_hold_as_on_the_command_line(cli, convert):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "code": pd.array(rng.choice(["101", "0101", "A7"], 60), dtype="string"),
            "ward": pd.array(rng.choice(["1", "2", "30", None], 60), dtype="string"),
            "size": rng.random(60),
            "wait": pd.to_timedelta(rng.integers(99, size=60), unit="s"),
        }
    )
    X.to_parquet("X.parquet")
    expected = cli("fit --dataset X.parquet --no-label --rho 0.8")["labels"]
    with pytest.warns(UserWarning, match="left out 'wait'"):
        network = FuzzyART(rho=0.8).fit(convert(X))
    assert (network.labels_.tolist(), network.weights_.shape[1]) == (expected, 2 * (3 + 4 + 1))


@pytest.mark.parametrize("dtype", [object, str])
def test_undeclared_text_is_numbers_unless_it_has_codes(dtype):
    for cells, features in (["1.5", "?", "3"], 1), (["101", "0101", "A7"], 3):
        X = pd.DataFrame({"a": cells}, dtype=dtype)
        assert FuzzyART(rho=0.5).fit(X).weights_.shape[1] == 2 * features
