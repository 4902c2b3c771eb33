"""FuzzyART and FuzzyARTMAP follow scikit-learn's rules, and agree with the command line."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from ccf_search import FuzzyART, FuzzyARTMAP


@parametrize_with_checks([FuzzyART(), FuzzyARTMAP()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("params", "flags"),
    [
        ({}, ""),
        ({"rho": 0.6, "random_state": 7}, "--rho 0.6 --seed 7"),
        ({"rho": 0.6, "beta": 0.5, "shuffle": False}, "--rho 0.6 --beta 0.5 --order file"),
        ({"categories": 4, "orders": 2}, "--categories 4 --orders 2"),
        (
            {"ccf": "difference", "rho": 0.5, "alpha": 0.1, "epochs": 2, "rules": "published"},
            "--ccf difference --rho 0.5 --alpha 0.1 --epochs 2 --rules published",
        ),
    ],
)
def test_labels_are_the_command_lines(cli, wine, params, flags):
    X, y = wine
    X.to_csv("X.csv", index=False)
    expected = cli(f"fit --dataset X.csv --no-label {flags}")
    for rows in (X, X.to_numpy()):
        network = FuzzyART(**params).fit(rows, y)
        assert network.labels_.tolist() == expected["labels"]
        assert (network.rho_, network.n_iter_) == (expected["rho"], expected["epochs"])


@pytest.fixture
def mixed(wine):
    X, y = wine
    rng = np.random.default_rng(0)
    X = X.iloc[:, :3].mask(rng.random((len(X), 3)) < 0.1)
    X["colour"] = rng.choice(["red", 'a "b" <c>', None], len(X))
    X["size"] = pd.Categorical(rng.choice(["small", "large", None], len(X)))
    X["count"] = pd.array(rng.choice([1, 2, 30, None], len(X)), dtype="Int64")
    X["organic"] = rng.random(len(X)) < 0.5
    X["constant"] = 1
    return X, y.str[-1].astype(int).where(rng.random(len(y)) < 0.9)


@pytest.mark.parametrize("kind", [FuzzyART, FuzzyARTMAP])
def test_models_pass_both_ways(cli, mixed, kind):
    X, y = mixed
    X.to_csv("X.csv", index=False)
    X.assign(**{"class": y.astype("Int64")}).to_csv("Xy.csv", index=False)
    table = "X.csv --no-label" if kind is FuzzyART else "Xy.csv --task classify"
    fitted = cli(f"fit --dataset {table} --rho 0.6 --out theirs.json")
    ours = kind(rho=0.6).fit(X, y)
    assert ours.labels_.tolist() == fitted["labels"]
    assert ours.constant_features_ == ["constant"]

    ours.save("ours.json")
    expected = cli("predict --model ours.json --dataset X.csv")
    assert expected["labels"] == cli("predict --model theirs.json --dataset X.csv")["labels"]
    theirs = kind.load("theirs.json")
    assert theirs.predict(X).tolist() == expected.get("classes", expected["labels"])
    assert theirs.is_novel(X).tolist() == expected["novel"]
    assert_array_equal(theirs.predict(X).astype(int), ours.predict(X))
    with pytest.raises(ValueError, match=f"use {kind.__name__}.load"):
        (FuzzyARTMAP if kind is FuzzyART else FuzzyART).load("theirs.json")


def test_a_model_of_an_array_suits_any_header(cli, wine):
    X, _ = wine
    X.to_csv("X.csv", index=False)
    network = FuzzyART(rho=0.6).fit(X.to_numpy())
    network.save(Path("model.json"))
    assert not hasattr(network, "feature_names_in_")
    assert (
        network.predict(X).tolist() == cli("predict --model model.json --dataset X.csv")["labels"]
    )


def test_columns_are_found_by_name(mixed):
    X, _ = mixed
    network = pickle.loads(pickle.dumps(FuzzyART(rho=0.7).fit(X)))
    expected = network.predict(X)
    assert network.feature_names_in_.tolist() == list(X)
    other = X.iloc[:, ::-1].drop(columns="constant").assign(when=pd.Timestamp(0))
    assert_array_equal(network.predict(other), expected)
    assert_array_equal(network.predict(X.to_numpy()), expected)
    gaps = X["colour"].isna()
    assert_array_equal(network.predict(X[gaps].assign(colour=np.nan)), expected[gaps])
    with pytest.raises(ValueError, match=r"lacks.*colour"):
        network.predict(X.drop(columns="colour"))
    with pytest.warns(UserWarning, match="178 cell.*not seen"):
        network.predict(X.assign(colour="blue"))


def test_masked_cells_are_gaps(wine):
    X = np.ma.masked_greater(wine[0].to_numpy(), 1000)
    assert_array_equal(FuzzyART().fit(X).weights_, FuzzyART().fit(X.filled(np.nan)).weights_)


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


FORMS = [
    *(
        lambda X, t=t: X.astype(t)
        for t in ["f4", "f2", ">f8", "i8", "i4", "i2", "u1", "O", "U", "S"]
    ),
    np.asfortranarray,
    lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
    unaligned,
    np.ndarray.tolist,
    pd.DataFrame,
    lambda X: pd.DataFrame(X).convert_dtypes(),
]


@pytest.mark.parametrize("form", FORMS)
def test_any_type_and_layout(form):
    X = np.random.default_rng(0).integers(0, 100, (10_500, 11)).astype(float)
    expected = FuzzyART(rho=0.3, epochs=1).fit(X)
    assert_array_equal(FuzzyART(rho=0.3, epochs=1).fit(form(X)).weights_, expected.weights_)
    assert_array_equal(expected.predict(form(X)), expected.predict(X))


def test_many_rows_are_predicted_as_by_the_command_line(cli):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((5000, 9))).add_prefix("x").assign(t=rng.choice([*"abc"], 5000))
    X.to_csv("X.csv", index=False)
    network = FuzzyART(rho=0.7).fit(X[:500])
    network.save("model.json")
    expected = cli("predict --model model.json --dataset X.csv")
    assert network.predict(X).tolist() == expected["labels"]
    assert network.is_novel(X).tolist() == expected["novel"]
    X.loc[4321, "x2"] = np.inf
    with pytest.raises(ValueError, match='"x2" has an infinity in row 4321'):
        network.predict(X)


@pytest.mark.parametrize(
    ("network", "scoring"), [(FuzzyART(), "adjusted_rand_score"), (FuzzyARTMAP(), None)]
)
def test_grid_search_of_a_pipeline(wine, network, scoring):
    name = f"{type(network).__name__.lower()}__rho"
    pipeline, folds = (
        make_pipeline(SimpleImputer(), network),
        KFold(3, shuffle=True, random_state=0),
    )
    grid = GridSearchCV(
        pipeline, {name: [0.0, 0.9]}, scoring=scoring, cv=folds, error_score="raise"
    )
    grid.fit(*wine)
    alone = type(network)(rho=grid.best_params_[name]).fit(*wine)
    assert_array_equal(grid.best_estimator_[-1].weights_, alone.weights_)
    assert_array_equal(grid.predict(wine[0]), alone.predict(wine[0]))


def test_batches_within_bounds_equal_one_pass(wine):
    X = wine[0].to_numpy()
    params = {"rho": 0.6, "epochs": 1, "shuffle": False}
    stream = FuzzyART(bounds=np.column_stack([X.min(0), X.max(0)]), **params)
    labels = [stream.partial_fit(batch).labels_ for batch in np.split(X, [1, 2, 90])]
    whole = FuzzyART(**params).fit(X)
    assert_array_equal(np.concatenate(labels), whole.labels_)
    assert_array_equal(stream.weights_, whole.weights_)


def test_batches_lose_nothing_in_silence():
    first, second = [[0, 5], [1, 5]], [[0, 5], [3, 6]]
    with pytest.raises(ValueError, match=r"column 2.*constant in the first batch"):
        FuzzyART(rho=0.5).partial_fit(first)
    assert FuzzyART(rho=0.5, bounds=(0, 9)).partial_fit(first).weights_.shape[1] == 4
    with pytest.raises(ValueError, match='"a" holds text, which has no bounds'):
        FuzzyART(rho=0.5, bounds=(0, 9)).partial_fit(pd.DataFrame({"a": ["x", "y"]}))
    with pytest.warns(UserWarning, match="leaves out.*column 2"):
        FuzzyART(rho=0.5).fit(first).partial_fit(first)
    with pytest.warns(UserWarning, match="1 cell.*clipped"):
        FuzzyART(rho=0.5).partial_fit(second).partial_fit([[4, 5]])


def test_batches_bring_new_classes():
    network = FuzzyARTMAP(bounds=(0, 1)).partial_fit([[0.0]], [10], classes=[10, 30])
    assert network.classes_.tolist() == [10, 30]
    network.partial_fit([[1.0]], [2])
    assert network.classes_.tolist() == [2, 10, 30]
    assert network.predict([[0.9], [0.1]]).tolist() == [2, 10]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"rho": 2}, "^rho must be from 0 to 1, not 2"),
        ({"rho": "high"}, "^rho must be a number, not 'high'"),
        ({"epochs": -1}, "^epochs must be a whole number"),
        ({"rules": "mine"}, '^rules must be one of "standard", "published"'),
        ({"rho": 1, "max_categories": 2}, "lower rho, or raise max_categories$"),
        ({"ccf": "nowhere"}, "no file or run named nowhere"),
        ({"ccf": 3}, "^ccf must be"),
        ({"bounds": [(0, 1)] * 3}, "bounds for 3 columns, and 13"),
        ({"bounds": (0, 1, 2)}, "^bounds must be one"),
        ({"bounds": (1, 0)}, "the lower first"),
        ({"n_jobs": 0}, "^n_jobs must be"),
        ({"random_state": -1}, "^random_state must be"),
    ],
)
def test_bad_parameters(wine, params, message):
    with pytest.raises(ValueError, match=message):
        FuzzyART(**params).fit(wine[0])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": ["1", "2", "x"]}), '"a" holds numbers, but has "x" in row 2'),
        (pd.DataFrame({"a": [1j, 2j]}), "'a' has type complex"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), 'two columns are named "a"'),
        (pd.DataFrame(index=[0, 1]), "no feature column"),
        (np.ones((5, 2)), "every feature is constant"),
        (np.broadcast_to(1.0, (10**10, 2)), "200 million cells"),
    ],
)
def test_bad_tables(X, message):
    with pytest.raises(ValueError, match=message):
        FuzzyART().fit(X)
