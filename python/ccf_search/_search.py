"""The search for a choice function, as a scikit-learn estimator."""

import json
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import (
    accuracy_score,
    adjusted_mutual_info_score,
    adjusted_rand_score,
    balanced_accuracy_score,
)
from sklearn.utils import ClassifierTags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._data import Seed, Target, to_blocks, to_codes, to_seed, to_target
from ._estimator import Ccf, Path, Rules
from ._native import search as run_search
from ._networks import FuzzyART, FuzzyARTMAP

Metric = Callable[..., float]
_METRICS: dict[str, Metric] = {
    "ari": adjusted_rand_score,
    "ami": adjusted_mutual_info_score,
    "accuracy": accuracy_score,
    "balanced-accuracy": balanced_accuracy_score,
}


class ChoiceFunctionSearch(BaseEstimator):  # type: ignore[misc]
    """Searches for a choice function, scores the search on held-out rows, and trains the winner.

    The parameters are the flags of `ccf-search discover`, `nmcs` and `gp`. None is the flag's
    default.

    Parameters
    ----------
    method : "discover", "nmcs" or "gp"
    task : "cluster" or "classify"
        Fuzzy ART or Fuzzy ARTMAP.
    search : text or a list of it, optional
        The parts to search, of "formula", "columns", "parameters" and "coordinates".
    fitness : "ari", "ami", "accuracy", "balanced-accuracy" or a function, optional
        What to maximise and to score by: by default the ARI, or a classifier's accuracy. A function
        takes `(y_true, y_pred)` as scikit-learn's metrics do, and is called for every network.
    budget : int, optional
        The candidates that each search proposes (10,000).
    time_limit : seconds, or text such as "20m", optional
        For all the searches together.
    max_nodes, grammar : optional
        The largest function, and its symbols: "paper", "extended" or a TOML file.
    start, batch_rows : optional
        For "discover": functions to start from, and the rows that a network should learn from.
    level : int, optional
        For "nmcs": the depth of nesting.
    population, offspring, crossover, max_height : optional
        For "gp".
    rho, alpha, beta, epochs, rules : optional
        As in `FuzzyART`. The first three are tuned unless they are set.
    protocol, folds, repeats, orders : optional
        How the search is scored. `folds=0` does only the final search, and gives no score.
    all_rows : bool
        Use every row of a large table, and not samples.
    serial : bool, optional
        Whether rows depend on their neighbours, so that folds are blocks. If unset, it is tested.
    unlabelled : a value or a list of them, optional
        Values of `y`, such as -1, that mark a row as having no class.
    out : path, optional
        Keep the run in this new folder, for `ccf-search report`, `compare` and `resume`.
    random_state : int, RandomState or None
        An int is the command line's `--seed`.
    n_jobs : int, optional
        Threads (all cores). The result does not depend on it.

    Attributes
    ----------
    best_estimator_ : FuzzyART or FuzzyARTMAP
        The winner, trained on all rows. After a suite it is untrained, and suits any table.
    winner_ : Winner
    best_score_ : float or None
        The trials' mean score, on rows that their searches never saw unless `protocol="published"`.
    baselines_ : dict
        The same mean for each baseline, such as the "stock" function and that function "tuned".
    summary_ : dict
        The contents of `summary.json`, with every trial.
    """

    # For pickles that are older than these parameters.
    search: str | Sequence[str] | None = None
    fitness: str | Metric | None = None
    serial: bool | None = None

    def __init__(
        self,
        method: Literal["discover", "nmcs", "gp"] = "discover",
        *,
        task: Literal["cluster", "classify"] = "cluster",
        search: str | Sequence[str] | None = None,
        fitness: str | Metric | None = None,
        budget: int | None = None,
        time_limit: float | str | None = None,
        max_nodes: int | None = None,
        grammar: Path | None = None,
        start: Ccf | Sequence[Ccf] | None = None,
        batch_rows: int | None = None,
        level: int | None = None,
        population: int | None = None,
        offspring: int | None = None,
        crossover: float | None = None,
        max_height: int | None = None,
        rho: float | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        epochs: int | None = None,
        rules: Rules | None = None,
        protocol: Literal["held-out", "published"] = "held-out",
        folds: int | None = None,
        repeats: int | None = None,
        orders: int | None = None,
        all_rows: bool = False,
        serial: bool | None = None,
        unlabelled: object = None,
        out: Path | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.task = task
        self.search = search
        self.fitness = fitness
        self.budget = budget
        self.time_limit = time_limit
        self.max_nodes = max_nodes
        self.grammar = grammar
        self.start = start
        self.batch_rows = batch_rows
        self.level = level
        self.population = population
        self.offspring = offspring
        self.crossover = crossover
        self.max_height = max_height
        self.rho = rho
        self.alpha = alpha
        self.beta = beta
        self.epochs = epochs
        self.rules = rules
        self.protocol = protocol
        self.folds = folds
        self.repeats = repeats
        self.orders = orders
        self.all_rows = all_rows
        self.serial = serial
        self.unlabelled = unlabelled
        self.out = out
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any = None,
        fold_column: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Runs the search on one table, or on a suite of them.

        A suite is a list of tables with a list of their classes, or a list of `(X, y)` pairs, or a
        dict of such pairs by name. On one table, `fold_column` gives each row's fold in place of a
        stratified split, and rows with the same value in `groups` stay in one fold.
        """
        suite, seed = _suite(X, y), to_seed(self.random_state)
        if suite and not (fold_column is None and groups is None):
            raise ValueError("a suite's folds hold out whole tables; give no fold_column or groups")
        tables = suite or {"": (X, y)}
        kind = FuzzyARTMAP if self.task == "classify" else FuzzyART
        network = kind(
            serial=self.serial, unlabelled=self.unlabelled, random_state=seed, n_jobs=self.n_jobs
        )
        targets = {name: network._target(classes) for name, (_, classes) in tables.items()}
        folds = None if fold_column is None else to_target(fold_column, "fold_column").classes
        grouped = None if groups is None else to_target(groups, "groups").classes
        owner = type(self).__name__
        datasets = [
            (name, to_blocks(rows, None, owner, 2), targets[name].classes, folds, grouped)
            for name, (rows, _) in tables.items()
        ]
        params = self.get_params(deep=False) | {"random_state": seed}
        if self.start is not None and not isinstance(self.start, list | tuple):
            params["start"] = [self.start]
        if isinstance(self.search, list | tuple):
            params["search"] = ",".join(self.search)
        if callable(self.fitness):
            name = getattr(self.fitness, "__name__", None) or repr(self.fitness)
            bind = partial(self._on_numbers, self.fitness, next(iter(targets.values())))
            params |= {"fitness": None, "metric": (name, bind)}
        command = f"# In Python: {' '.join(repr(self).split())}.fit(X, y)"
        self.winner_, summary = run_search(datasets, params, command)

        self.summary_: dict[str, Any] = json.loads(summary)
        score, baselines = self.summary_["score"], self.summary_["baselines"] or {}
        self.best_score_: float | None = score["mean"] if score else None
        self.baselines_: dict[str, float] = {name: b["mean"] for name, b in baselines.items()}
        network.set_params(ccf=self.winner_)
        self.best_estimator_: FuzzyART | FuzzyARTMAP = network
        if not suite:
            # As in `ccf-search fit`, the classes pick the best of the presentation orders.
            network._train(X, targets[""], is_batch=False)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's category, or its class if the task is to classify."""
        return self._best().predict(X)

    @available_if(lambda self: self.task == "classify")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`."""
        return np.asarray(self._best().predict_proba(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The fitness of `predict` on the labelled rows. The ARI and the AMI take no weights."""
        best = self._best()
        (_, names, codes), values = best._target(y)
        if not (known := codes >= 0).any():
            raise ValueError("y has no row with a class")
        fitness = self.fitness or ("accuracy" if self.task == "classify" else "ari")
        metric = fitness if callable(fitness) else _METRICS[fitness]
        if sample_weight is not None:
            if fitness in ("ari", "ami"):
                raise ValueError(f"fitness={fitness!r} cannot weigh rows; give no sample_weight")
            metric = partial(metric, sample_weight=np.asarray(sample_weight)[known])
        answers = best.predict(X)[known]
        if callable(fitness):
            return float(metric(np.asarray(values)[codes[known]], answers))
        # By number, since scikit-learn's metrics refuse classes of mixed types.
        return float(
            metric(codes[known], to_codes(answers, names) if self.task == "classify" else answers)
        )

    def _on_numbers(self, metric: Metric, target: Target, names: list[str]) -> Metric:
        """The metric for the library, which numbers the classes in the order of `names`."""
        by_name = dict(zip(target.classes[1], target.values, strict=True))
        values = np.asarray([by_name.get(name, name) for name in names])

        def score(classes: NDArray[Any], answers: NDArray[Any]) -> float:
            predicted = values[answers] if self.task == "classify" else answers.astype(np.int64)
            result = float(metric(values[classes], predicted))
            if not math.isfinite(result):
                raise ValueError(f"fitness must return a finite number, not {result}")
            return result

        return score

    @property
    def classes_(self) -> NDArray[Any]:
        return np.asarray(self._best().classes_)

    @property
    def n_features_in_(self) -> int:
        return self._best().n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        return self._best().feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        if self.task == "classify":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def _best(self) -> FuzzyART | FuzzyARTMAP:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_


def _suite(X: Any, y: Any) -> dict[str, tuple[Any, Any]]:
    """Each table's rows and classes by name; empty where X is the rows of one table."""

    def is_table(item: Any) -> bool:
        return len(getattr(item, "shape", ())) == 2

    def is_pair(item: Any) -> bool:
        return isinstance(item, list | tuple) and len(item) == 2 and is_table(item[0])

    if isinstance(X, dict) and y is None and all(map(is_pair, X.values())):
        return {str(name): pair for name, pair in X.items()}
    if not isinstance(X, list | tuple) or len(X) == 0:
        return {}
    if all(map(is_table, X)):
        if y is None or len(y) != len(X):
            raise ValueError(f"X has {len(X)} tables, so y must be a list of their classes")
        X = list(zip(X, y, strict=True))
    elif y is not None or not all(map(is_pair, X)):
        return {}
    return {f"table-{number:0{len(str(len(X) - 1))}}": pair for number, pair in enumerate(X)}
