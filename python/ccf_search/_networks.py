"""The networks, as scikit-learn estimators."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, ClusterMixin
from sklearn.metrics import accuracy_score

from ._data import Seed, to_codes, to_target, to_text
from ._estimator import FALSE_ALARMS, Ccf, Rules
from ._native import Model
from ._rows import Row
from ._streams import Learner


class FuzzyART(ClusterMixin, Learner, river="Clusterer"):  # type: ignore[misc]
    """Fuzzy ART clustering, with any choice function. It scales raw features itself.

    Parameters
    ----------
    ccf : expression text, a name, a winner's file, a run's folder, or a Winner, optional
        The choice function. A winner brings its own rho, alpha, beta, epochs and rules. The default
        is "general", or "weber" if one of those is set.
    rho : float from 0 to 1, optional
        Vigilance: higher makes more categories. If nothing sets it, `fit` chooses it.
    alpha, beta : float, optional
        The choice parameter (0.001) and the learning rate (1).
    categories : int, optional
        The number of categories. A function that does not merge comes as near as rho can.
    epochs : int, optional
        The most passes over the rows (9).
    rules : "standard" or "published", optional
        The details of training.
    bounds : a (min, max) pair, or one for each feature, optional
        The range to scale by, in place of that of the first rows.
    max_categories : int, optional
        The limit (100,000). `fit` refuses to pass it, and a stream evicts the least useful.
    false_alarms : float
        The share of ordinary rows that `is_novel` flags.
    moving_baseline : bool
        Let the alarm follow the rows that are learned, so that only glitches stay novel. It does so
        anyway in an estimator that was never fitted.
    serial : bool, optional
        Whether rows depend on their neighbours, as in a log. If it is not set, `fit` tests that.
    unlabelled : a value or a list of them, optional
        What marks a row of `y` as having no class, such as -1.
    all_rows : bool
        Train on every row, also where the function suits a sample.
    keep_ranges : bool
        Use a winner's stored ranges, also for rows that seem to be in other units.
    shuffle : bool
        False presents the rows in the given order.
    orders : int, optional
        Keep the best of this many shuffled orders (1 if rho is set, else 8).
    random_state : int, RandomState or None
        An int is the command line's `--seed`.
    n_jobs : int, optional
        Threads (all cores; -2 is all but one). The result does not depend on it.

    Attributes
    ----------
    labels_ : each training row's category in the last epoch
    categories_, n_categories_, n_iter_, rho_, alpha_, beta_, weights_ : the trained network
    wandering_features_ : the columns that the alarm judges by their change from the row before
    constant_features_ : the columns that are left out, because they were constant
    """

    _task = "cluster"

    def __init__(
        self,
        ccf: Ccf | None = None,
        *,
        rho: float | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        categories: int | None = None,
        epochs: int | None = None,
        rules: Rules | None = None,
        bounds: ArrayLike | None = None,
        max_categories: int | None = None,
        false_alarms: float = FALSE_ALARMS,
        moving_baseline: bool = False,
        serial: bool | None = None,
        unlabelled: object = None,
        all_rows: bool = False,
        keep_ranges: bool = False,
        shuffle: bool = True,
        orders: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            ccf,
            rho=rho,
            alpha=alpha,
            beta=beta,
            epochs=epochs,
            rules=rules,
            bounds=bounds,
            max_categories=max_categories,
            false_alarms=false_alarms,
            moving_baseline=moving_baseline,
            serial=serial,
            unlabelled=unlabelled,
            all_rows=all_rows,
            keep_ranges=keep_ranges,
            shuffle=shuffle,
            orders=orders,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.categories = categories

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Trains a new network. `y` is ignored."""
        return self._train(X, None, is_batch=False)

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learns from each row in turn. The first batch is fitted, and settles the scaling."""
        return self._learn_batch(X, None)

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """Each row's category. The network does not learn from them."""
        return self._answer(X)[0]

    def predict_one(self, x: Row) -> int:
        """The category of one row, a dict or a sequence; 0 before anything is learned."""
        model: Model | None = self.__dict__.get("_model")
        return 0 if model is None else model.predict_one(x)[0]


class FuzzyARTMAP(ClassifierMixin, Learner, river="Classifier"):  # type: ignore[misc]
    """Fuzzy ARTMAP classification, with any choice function.

    The parameters and attributes are those of `FuzzyART`, without `categories` and with `classes_`.
    `rho` is the baseline vigilance (0). `fit` keeps the best of `orders` (8) shuffled orders.
    With `ccf="general"` it keeps prototypes for each class, which can follow a drift.
    """

    _task = "classify"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains a new network. Rows whose class is missing are skipped."""
        return self._train(X, self._target(y), is_batch=False)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learns from each row in turn. Any may bring a class; `classes` lists them in advance."""
        if y is None:
            to_target(y)
        listed = [] if classes is None else self._target(classes, "classes").values
        return self._learn_batch(X, y, listed)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's class: the likeliest one, if a stream has left its category without a name."""
        categories, model = self._answer(X)[0], self._model
        places = model.category_classes[np.searchsorted(model.categories, categories)]
        if (places < 0).any():
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        answers: NDArray[Any] = np.array(self._values, dtype=self.classes_.dtype)[places]
        return answers

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`. That of `predict` is the highest."""
        own = self._answer(X, "probabilities")[1].reshape(-1, len(self._values))
        places = {to_text(value): place for place, value in enumerate(self.classes_)}
        probabilities = np.zeros((len(own), len(places)))
        probabilities[:, [places[to_text(value)] for value in self._values]] = own
        return probabilities

    def predict_one(self, x: Row) -> Any:
        """The class of one row, a dict or a sequence; None if its category has no name."""
        model: Model | None = self.__dict__.get("_model")
        if model is None:
            return self._early_classes[-1] if self._early_classes else None
        place = model.predict_one(x)[1]
        return None if place is None else self._values[place]

    def predict_proba_one(self, x: Row) -> dict[Any, float]:
        """The probability of each class for one row."""
        if not hasattr(self, "_model"):
            return {}
        return dict(zip(self._values, self._model.probabilities_one(x), strict=True))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of `predict` over the rows that have a class."""
        (_, names, codes), _ = self._target(y)
        guesses = to_codes(self.predict(X), names)
        weights = np.where(codes >= 0, 1.0 if sample_weight is None else sample_weight, 0.0)
        if not weights.any():
            raise ValueError("y has no row with a class")
        return float(accuracy_score(codes, guesses, sample_weight=weights))

    @property
    def classes_(self) -> NDArray[Any]:
        """In sorted order, numbers before text."""
        self._fitted()
        values = list(self._given.values())
        if len({(isinstance(v, str), isinstance(v, bool | np.bool_)) for v in values}) == 1:
            return np.unique(values)
        values.sort(key=lambda value: (0, value) if isinstance(value, Real) else (1, str(value)))
        return np.array(values, dtype=object)
