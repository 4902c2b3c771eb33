"""The networks, as scikit-learn estimators."""

import warnings
from collections.abc import Iterable
from numbers import Real
from os import PathLike
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from ._data import Block, Seed, Target, has_names, to_blocks, to_seed, to_target, to_text
from ._native import Model, Winner, resolve
from ._rows import FEW_ROWS, FirstRows, Row, to_frame

Path: TypeAlias = str | PathLike[str]
Ccf: TypeAlias = Path | Winner
Rules: TypeAlias = Literal["standard", "published"]

_FALSE_ALARMS = 0.01
_CACHED = ("_ready", "_stream")


class _Network(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[str]
    #: The first rows of a stream, while they are too few to settle the model.
    _first_rows: FirstRows | None = None
    #: The model, while it has the estimator's parameters.
    _ready: Model | None = None
    #: The same, once the first rows are past, so that it takes single rows as they are.
    _stream: Model | None = None

    def __init__(
        self,
        ccf: Ccf | None = None,
        *,
        rho: float | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        epochs: int | None = None,
        rules: Rules | None = None,
        bounds: ArrayLike | None = None,
        max_categories: int | None = None,
        false_alarms: float = _FALSE_ALARMS,
        unlabelled: object = None,
        all_rows: bool = False,
        keep_ranges: bool = False,
        shuffle: bool = True,
        orders: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.ccf = ccf
        self.rho = rho
        self.alpha = alpha
        self.beta = beta
        self.epochs = epochs
        self.rules = rules
        self.bounds = bounds
        self.max_categories = max_categories
        self.false_alarms = false_alarms
        self.unlabelled = unlabelled
        self.all_rows = all_rows
        self.keep_ranges = keep_ranges
        self.shuffle = shuffle
        self.orders = orders
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __setattr__(self, name: str, value: object) -> None:
        # A parameter may have changed. Checking them all would take longer than learning a row.
        for cached in _CACHED:
            self.__dict__.pop(cached, None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: v for name, v in super().__getstate__().items() if name not in _CACHED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of format 1 lacks the later parameters, and holds its classes as an array.
        super().__setstate__(type(self)().get_params(deep=False) | state)
        if "_model" in state and "_given" not in state:
            self._keep(self._model, list(state.get("classes_", [])))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a model that `save`, `ccf-search fit --out` or `stream --out` wrote."""
        model = Model.load(path)
        if model.is_classifier != (cls._task == "classify"):
            other = "FuzzyARTMAP" if model.is_classifier else "FuzzyART"
            raise ValueError(f"{path} holds another kind of model; use {other}.load")
        network = cls(**model.params)
        network._keep(model, [])
        return network

    def save(self, path: Path) -> None:
        """Writes the model that `ccf-search predict`, `stream` and `inspect` read."""
        self._fitted().save(path, self.false_alarms)

    def novelty(self, X: ArrayLike) -> NDArray[np.float64]:
        """For each row, the share of ordinary rows that are less strange: from 0 to 1."""
        return self._answer(X, "novelty")[1]

    def is_novel(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Whether each row is stranger than all but `false_alarms` of the ordinary ones."""
        if warning := self._fitted().calibration_warning(self.false_alarms):
            warnings.warn(warning, stacklevel=2)
        novelty = self.novelty(X)
        return (novelty > 1 - self.false_alarms) | (novelty >= 1)

    def learn_one(self, x: Row, y: object = None) -> None:
        """Learns from one row, a dict or a sequence, and from its class if it has one."""
        stream = self._stream
        if stream is not None and y is None:
            return stream.learn_one(x)
        if stream is not None and (name := self._names.get(y)):
            return stream.learn_one(x, name)
        return self._learn_unusual_row(x, y)

    def novelty_one(self, x: Row) -> float:
        """The novelty of one row; 0 before anything is learned."""
        return self._model.novelty_one(x) if hasattr(self, "_model") else 0.0

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        columns = self._fitted().columns
        if not has_names(columns):
            raise AttributeError("the training columns had no names")
        return np.array([name for name, _ in columns], dtype=object)

    @property
    def categories_(self) -> NDArray[np.int64]:
        """The categories' numbers. They run from 0, until a stream forgets one."""
        return self._fitted().categories

    @property
    def n_categories_(self) -> int:
        return len(self.categories_)

    @property
    def weights_(self) -> NDArray[np.float64]:
        """A row for each category: its complement-coded weights over the scaled features."""
        return self._fitted().weights

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fitted(self) -> Model:
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        return self._model

    def _params(self, **overrides: object) -> dict[str, Any]:
        return {**self.get_params(deep=False), "task": self._task, **overrides}

    def _train(
        self, X: ArrayLike, target: Target | None, *, is_batch: bool, is_refit: bool = False
    ) -> Self:
        """Fits a new model. The first batch of a stream may not have a constant column.

        A refit of a stream's first rows does not warn of their cells again.
        """
        ccf = None if self.ccf is None else resolve(self.ccf)
        known = ccf._columns if isinstance(ccf, Winner) else None
        has_scaling = known is not None or self.bounds is not None
        blocks = to_blocks(X, known, type(self).__name__, 1 if has_scaling else 2)
        bounds = None if self.bounds is None else np.atleast_2d(self.bounds).tolist()
        params = self._params(ccf=ccf, random_state=to_seed(self.random_state), bounds=bounds)
        model, labels, epochs, clipped, unseen, wild = Model.fit(
            blocks, target.classes if target else None, params, is_batch
        )
        self._keep(model, target.values if target else [])
        self.labels_, self.n_iter_ = labels, epochs
        self.__dict__.pop("_first_rows", None)
        if not (is_refit and getattr(self, "_has_warned", False)):
            self._has_warned = bool(wild or clipped or unseen)
            for sentence in wild:
                _warn(sentence)
            _warn_of_cells(0 if wild else clipped, unseen)
        return self

    def _learn_batch(self, X: Any, y: ArrayLike | None, listed: Iterable[object] = ()) -> Self:
        """`listed` are classes that are named in advance."""
        target = None if y is None else self._target(y)
        if target is not None:
            target = target._replace(values=[*listed, *target.values])
        if not hasattr(self, "_model"):
            self._train(X, target, is_batch=True)
            if self.rho is None and len(self.labels_) < FEW_ROWS:
                self._first_rows = FirstRows(fitted=len(self.labels_))
                self._first_rows.add_batch(self._frame(X), _row_classes(target))
            return self
        model = self._configured()
        labels, clipped, unseen = model.learn(self._blocks(X), target.classes if target else None)
        self._note_classes(target.values if target else [])
        if self._first_rows is not None:
            self._first_rows.add_batch(self._frame(X), _row_classes(target))
            labels = self.labels_[-len(labels) :] if self._fit_first_rows() else labels
        self.labels_, self.n_iter_ = labels, 1
        self._ready = model if model is self._model else None
        if self.constant_features_:
            _warn(f"the model leaves out {self.constant_features_}, which were constant in fit")
        _warn_of_cells(clipped, unseen)
        return self

    def _learn_unusual_row(self, x: Row, y: object) -> None:
        """A row at the start of a stream, after a change of parameters, or with a new class."""
        is_known = y is None or (hasattr(self, "_model") and y in self._names)
        target = None if is_known else self._target(np.array([y], dtype=object))
        if target is not None and not target.values:
            target = y = None
        if hasattr(self, "_model"):
            self._configured().learn_one(x, None if y is None else to_text(y))
            if target is not None:
                self._note_classes(target.values)
        elif self._first_rows is None:
            if self.rho is not None and self.bounds is not None:
                self._train(to_frame([x]), target, is_batch=True)
                return
            self._first_rows = FirstRows()
        if self._first_rows is None:
            self.__dict__.update(_ready=self._model, _stream=self._model)
        else:
            self._first_rows.add(x, y)
            self._fit_first_rows()

    def _fit_first_rows(self) -> bool:
        """Fits again if the first rows have multiplied, and they are enough to fit at all."""
        first = self._first_rows
        if first is None or not first.are_due:
            return False
        frame, target = to_frame(first.rows), to_target(first.classes)
        least = max(getattr(self, "categories", None) or 1, 2 if self.bounds is None else 1)
        can_fit = len(frame.drop_duplicates()) >= least
        if not first.are_enough and not (can_fit and (target.values or self._task == "cluster")):
            return False
        target = target._replace(values=[*getattr(self, "_given", {}).values(), *target.values])
        self._train(frame, target if target.values else None, is_batch=False, is_refit=True)
        if not first.are_enough:
            first.fitted, self._first_rows = len(frame), first
        return True

    def _configured(self) -> Model:
        """The model, with the parameters that the estimator has now."""
        if self._ready is None:
            ccf, categories = self.ccf, getattr(self, "categories", None)
            same_ccf, same_categories = (
                now is then or now == then
                for now, then in zip((ccf, categories), self._fitted_with, strict=True)
            )
            default = "weber" if self._task == "classify" else "general"
            self._model.configure(
                self._params(
                    ccf=None if same_ccf else default if ccf is None else ccf,
                    categories=None if same_categories else categories,
                    random_state=None,
                )
            )
            self.rho_, self.alpha_, self.beta_ = self._model.network
            self._ready = self._model
        return self._model

    def _keep(self, model: Model, classes: list[Any]) -> None:
        """`classes` are the values that the user gave for them, if any."""
        self._model = model
        self._fitted_with = (self.ccf, getattr(self, "categories", None))
        self._columns = model.columns
        self.rho_, self.alpha_, self.beta_ = model.network
        self.n_features_in_ = len(self._columns)
        self.constant_features_ = [name for name, is_text in self._columns if is_text is None]
        #: The model knows classes by their text; the user gets back the values that they gave.
        self._given: dict[str, Any] = {}
        self._note_classes(classes)

    def _note_classes(self, values: list[Any]) -> None:
        self._given.update({to_text(value): value for value in values})
        names = self._model.classes
        if not all(name in self._given for name in names):
            # Those of a loaded model are text, so all are.
            self._given = {name: name for name in [*names, *self._given]}
        self._values = [self._given[name] for name in names]
        self._names = {value: name for name, value in self._given.items()}
        self._names |= {value: to_text(value) for value in values}

    def _target(self, y: ArrayLike | None, parameter: str = "y") -> Target:
        """The classes of `y`, less those that mark a row as having none."""
        target = to_target(y, parameter)
        if self.unlabelled is None:
            return target
        is_list = isinstance(self.unlabelled, list | tuple | set)
        marks: Any = self.unlabelled if is_list else [self.unlabelled]
        name, texts, codes = target.classes
        kept = [at for at, text in enumerate(texts) if text not in set(map(to_text, marks))]
        # The last place is for the code -1.
        places = np.full(len(texts) + 1, -1, dtype=np.intp)
        places[kept] = range(len(kept))
        classes = (name, [texts[at] for at in kept], places[codes])
        return Target(classes, [target.values[at] for at in kept])

    def _frame(self, X: Any) -> pd.DataFrame:
        """A copy of a few rows, from any library."""
        if isinstance(X, pd.DataFrame):
            return X.copy()
        names = getattr(X, "column_names", None) or getattr(X, "columns", None)
        return pd.DataFrame(np.array(X), columns=names).infer_objects()

    def _blocks(self, X: ArrayLike) -> list[Block]:
        return to_blocks(X, self._columns, type(self).__name__)

    def _answer(
        self, X: ArrayLike, figures: Literal["novelty", "probabilities"] | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        model = self._fitted()
        labels, numbers, unseen = model.predict(self._blocks(X), figures, {"n_jobs": self.n_jobs})
        _warn_of_cells(0, unseen)
        return labels, numbers


class FuzzyART(ClusterMixin, _Network):  # type: ignore[misc]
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
        false_alarms: float = _FALSE_ALARMS,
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


class FuzzyARTMAP(ClassifierMixin, _Network):  # type: ignore[misc]
    """Fuzzy ARTMAP classification, with any choice function.

    The parameters and attributes are those of `FuzzyART`, without `categories` and with `classes_`.
    `rho` is the baseline vigilance (0). `fit` keeps the best of `orders` (8) shuffled orders.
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
            return self._first_rows.classes[-1] if self._first_rows else None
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
        places = {name: place for place, name in enumerate(names)}
        guessed, distinct = pd.factorize(self.predict(X))
        guesses = np.array([places.get(to_text(value), -2) for value in distinct])[guessed]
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


def _row_classes(target: Target | None) -> list[Any] | None:
    """Each row's class as the user gave it, or None."""
    if target is None:
        return None
    _, names, codes = target.classes
    given = {to_text(value): value for value in target.values}
    return [given[names[code]] if code >= 0 else None for code in codes]


def _warn(message: str, depth: int = 4) -> None:
    warnings.warn(message, stacklevel=depth)


def _warn_of_cells(clipped: int, unseen: int) -> None:
    if clipped:
        _warn(f"{clipped} cell(s) lie outside the model's range, and were clipped to it", 5)
    if unseen:
        _warn(f"{unseen} cell(s) hold text that the model has not seen, and match no value", 5)
