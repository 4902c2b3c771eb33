"""The networks, as scikit-learn estimators."""

import warnings
from os import PathLike
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ._data import Seed, Target, has_names, to_blocks, to_seed, to_target, to_text
from ._native import Model, Winner, resolve

Path: TypeAlias = str | PathLike[str]
Ccf: TypeAlias = Path | Winner
Rules: TypeAlias = Literal["standard", "published"]


class _Network(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[str]

    def __init__(
        self,
        ccf: Ccf = "weber",
        *,
        rho: float | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        epochs: int | None = None,
        rules: Rules | None = None,
        bounds: ArrayLike | None = None,
        max_categories: int | None = None,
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
        self.shuffle = shuffle
        self.orders = orders
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a model that `save` or `ccf-search fit --out` wrote."""
        model = Model.load(path)
        if bool(model.classes) != (cls._task == "classify"):
            other = "FuzzyARTMAP" if model.classes else "FuzzyART"
            raise ValueError(f"{path} holds another kind of model; use {other}.load")
        network = cls(**model.params)
        network._keep(model, None)
        return network

    def save(self, path: Path) -> None:
        """Writes the model that `ccf-search predict` and `inspect` read."""
        self._fitted().save(path)

    def is_novel(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Whether each row is one that training would open a new category for."""
        return self._answer(X)[1]

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        columns = self._fitted().columns
        if not has_names(columns):
            raise AttributeError("the training columns had no names")
        return np.array([name for name, _ in columns], dtype=object)

    @property
    def weights_(self) -> NDArray[np.float64]:
        """A row for each category: its complement-coded weights over the scaled features."""
        return self._fitted().weights

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model

    def _train(self, X: ArrayLike, target: Target | None, *, is_batch: bool) -> Self:
        earlier: Model | None = getattr(self, "_model", None) if is_batch else None
        ccf = None if earlier or self.ccf is None else resolve(self.ccf)
        known = earlier.columns if earlier else ccf._columns if isinstance(ccf, Winner) else None
        has_scaling = known is not None or self.bounds is not None
        blocks = to_blocks(X, known, type(self).__name__, 1 if has_scaling else 2)
        params = self.get_params(deep=False) | {
            "ccf": ccf,
            "task": self._task,
            "random_state": to_seed(self.random_state),
            "bounds": None if earlier else self._bounds(),
        }
        model, labels, epochs, clipped, unseen = Model.fit(
            blocks, target.classes if target else None, params, is_batch, earlier
        )
        self._keep(model, target.values if target else None)
        self.labels_, self.n_iter_ = labels, epochs
        if clipped:
            _warn(f"{clipped} cell(s) lie outside the model's range, and were clipped to it")
        if is_batch and self.constant_features_:
            _warn(f"the model leaves out {self.constant_features_}, which were constant in fit")
        _warn_of_unseen(unseen)
        return self

    def _bounds(self) -> object:
        return None if self.bounds is None else np.atleast_2d(self.bounds).tolist()

    def _keep(self, model: Model, classes: list[Any] | None) -> None:
        """`classes` are the values that the user gave for them, if any."""
        self._model = model
        params, columns = model.params, model.columns
        self.rho_: float = params["rho"]
        self.alpha_: float = params["alpha"]
        self.beta_: float = params["beta"]
        self.n_categories_ = len(model.category_classes)
        self.n_features_in_ = len(columns)
        self.constant_features_ = [name for name, is_text in columns if is_text is None]

    def _answer(self, X: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        model = self._fitted()
        blocks = to_blocks(X, model.columns, type(self).__name__)
        labels, novel, unseen = model.predict(blocks, {"n_jobs": self.n_jobs})
        _warn_of_unseen(unseen)
        return labels, novel


class FuzzyART(ClusterMixin, _Network):  # type: ignore[misc]
    """Fuzzy ART clustering, with any choice function. It scales raw features itself.

    Parameters
    ----------
    ccf : expression text, "weber", "difference", a winner's file, a run's folder, or a Winner
        The choice function. A winner brings its own rho, alpha, beta, epochs and rules.
    rho : float from 0 to 1, optional
        Vigilance: higher makes more categories. If nothing sets it, `fit` chooses it.
    alpha, beta : float, optional
        The choice parameter (0.001) and the learning rate (1).
    categories : int, optional
        Choose rho to give about this many categories.
    epochs : int, optional
        The most passes over the rows (9).
    rules : "standard" or "published", optional
        The details of training.
    bounds : a (min, max) pair, or one for each feature, optional
        The range to scale by, in place of that of the first rows.
    max_categories : int, optional
        Refuse to make more categories than this (100,000).
    shuffle : bool
        False presents the rows in the given order.
    orders : int, optional
        Keep the best of this many shuffled orders (1 if rho is set, else 8).
    random_state : int, RandomState or None
        An int is the command line's `--seed`.
    n_jobs : int, optional
        Threads (all cores). The result does not depend on it.

    Attributes
    ----------
    labels_ : each training row's category in the last epoch
    n_categories_, n_iter_, rho_, alpha_, beta_, weights_ : the trained network
    constant_features_ : the columns that are left out, because they were constant
    """

    _task = "cluster"

    def __init__(
        self,
        ccf: Ccf = "weber",
        *,
        rho: float | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        categories: int | None = None,
        epochs: int | None = None,
        rules: Rules | None = None,
        bounds: ArrayLike | None = None,
        max_categories: int | None = None,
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
        """Goes on training. The first batch settles rho, and the scaling unless `bounds` does."""
        return self._train(X, None, is_batch=True)

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """Each row's category. The network does not learn from them."""
        return self._answer(X)[0]


class FuzzyARTMAP(ClassifierMixin, _Network):  # type: ignore[misc]
    """Fuzzy ARTMAP classification, with any choice function.

    The parameters and attributes are those of `FuzzyART`, without `categories` and with `classes_`.
    `rho` is the baseline vigilance (0). `fit` keeps the best of `orders` (8) shuffled orders.
    """

    _task = "classify"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains a new network. Rows whose class is missing are skipped."""
        return self._train(X, to_target(y), is_batch=False)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Goes on training. Any batch may bring new classes; `classes` lists them in advance."""
        target = to_target(y)
        listed = [] if classes is None else to_target(classes, "classes").values
        values = [*getattr(self, "classes_", []), *listed, *target.values]
        return self._train(X, target._replace(values=values), is_batch=True)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's class."""
        categories = self._answer(X)[0]
        return self._answers[categories]

    def _keep(self, model: Model, classes: list[Any] | None) -> None:
        super()._keep(model, classes)
        # The model knows classes by their text; the user gets back the values that they gave.
        given = {to_text(value): value for value in [*model.classes, *(classes or [])]}
        self.classes_: NDArray[Any] = np.unique(list(given.values()))
        answers = np.array([given[name] for name in model.classes], dtype=self.classes_.dtype)
        self._answers = answers[model.category_classes]


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


def _warn_of_unseen(cells: int) -> None:
    if cells:
        message = f"{cells} cell(s) hold text that the model has not seen, and match no value"
        warnings.warn(message, stacklevel=4)
