"""What the estimators share: their parameters, fitting, files and the alarm."""

import json
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from types import MappingProxyType
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ._data import Block, Seed, Target, has_names, to_blocks, to_seed, to_target, to_text
from ._native import Model, WarmUp, Winner, resolve

Path: TypeAlias = str | PathLike[str]
Ccf: TypeAlias = Path | Winner
Rules: TypeAlias = Literal["standard", "published"]
#: A model, its rows' categories, the epochs, the cells clipped and unseen, and notes on wild ones.
Fit: TypeAlias = tuple[Model, NDArray[np.int64], int, int, int, list[str]]

FALSE_ALARMS = 0.01
_CACHED = ("_ready", "_stream")


class Estimator(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[str]
    #: The first rows of a stream, while they are too few to settle the model.
    _warm_up: WarmUp | None = None
    #: The classes of those that came before there was a model.
    _early_classes: Sequence[Any] = ()
    #: The columns that only the alarm reads, and whether each is text.
    _spare: Mapping[str, bool | None] = MappingProxyType({})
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
        self.ccf = ccf
        self.rho = rho
        self.alpha = alpha
        self.beta = beta
        self.epochs = epochs
        self.rules = rules
        self.bounds = bounds
        self.max_categories = max_categories
        self.false_alarms = false_alarms
        self.moving_baseline = moving_baseline
        self.serial = serial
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

    def explain(self, X: ArrayLike) -> list[list[dict[str, Any]]]:
        """For each novel row, the three columns that contribute most; for another row, none.

        Each is a dict of the `column`, its `value`, and what was `expected`, in the table's units.
        """
        model, params = self._fitted(), {"n_jobs": self.n_jobs}
        reasons: list[list[dict[str, Any]]] = json.loads(
            model.explain(self._blocks(X), self.false_alarms, params)
        )
        return reasons

    @property
    def wandering_features_(self) -> list[str]:
        return self._fitted().wandering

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

    def _fit_params(self) -> dict[str, Any]:
        ccf = None if self.ccf is None else resolve(self.ccf)
        bounds = None if self.bounds is None else np.atleast_2d(self.bounds).tolist()
        return self._params(ccf=ccf, random_state=to_seed(self.random_state), bounds=bounds)

    def _train(
        self, X: ArrayLike, target: Target | None, *, is_batch: bool, warns: bool = True
    ) -> Self:
        """Fits a new model. The first batch of a stream may not have a constant column."""
        params = self._fit_params()
        winner = params["ccf"] if isinstance(params["ccf"], Winner) else None
        columns = winner._columns if winner else None
        known, chosen = (columns, None) if winner and winner._has_ranges else (None, columns)
        least_rows = 2 if known is None and self.bounds is None else 1
        spare = {name: None for name, is_text in known or [] if is_text is None}
        blocks = to_blocks(X, known, type(self).__name__, least_rows, spare, chosen)
        fit = Model.fit(blocks, target.classes if target else None, params, is_batch)
        self._adopt(fit, target.values if target else [], warns=warns)
        return self

    def _adopt(self, fit: Fit, classes: list[Any], *, warns: bool) -> None:
        model, self.labels_, self.n_iter_, clipped, unseen, wild = fit
        self._keep(model, classes)
        self._warm_up = None
        if warns:
            self._has_warned = bool(wild or clipped or unseen)
            for sentence in wild:
                warn(sentence, 5)
            warn_of_cells(0 if wild else clipped, unseen)

    def _keep(self, model: Model, classes: list[Any]) -> None:
        """`classes` are the values that the user gave for them, if any."""
        self._model = model
        self._fitted_with = (self.ccf, getattr(self, "categories", None))
        self._columns, self._spare = model.columns, model.spare
        self.rho_, self.alpha_, self.beta_ = model.network
        self.n_features_in_ = len(self._columns)
        self.constant_features_ = model.constant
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

    def _blocks(self, X: ArrayLike) -> list[Block]:
        return to_blocks(X, self._columns, type(self).__name__, 1, self._spare)

    def _answer(
        self,
        X: ArrayLike,
        figures: Literal["novelty", "probabilities"] | None = None,
        *,
        warns: bool = True,
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        model = self._fitted()
        labels, numbers, unseen = model.predict(self._blocks(X), figures, {"n_jobs": self.n_jobs})
        warn_of_cells(0, unseen if warns else 0)
        return labels, numbers


def warn(message: str, depth: int = 4) -> None:
    warnings.warn(message, stacklevel=depth)


def warn_of_cells(clipped: int, unseen: int) -> None:
    if clipped:
        warn(f"{clipped} cell(s) lie outside the model's range, and were clipped to it", 5)
    if unseen:
        warn(f"{unseen} cell(s) hold text that the model has not seen, and match no value", 5)
