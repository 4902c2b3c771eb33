"""How an estimator goes on learning, from single rows and from batches."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._data import Columns, Target, to_text
from ._estimator import Estimator, warn, warn_of_cells
from ._native import Model, WarmUp, Winner, resolve
from ._river import RiverEstimator
from ._rows import FirstRows, Row, named_cells, rows_of, sparse_columns

# `rho` and `bounds` settle a model at its first row, but an encoder names a column only once it is
# not 0. So many rows may still bring one.
_WATCHED_ROWS = 256


class Learner(Estimator, RiverEstimator):
    #: The rows of the warm-up as they came, each with its class.
    _first_rows: Sequence[tuple[dict[str, str], str | None]] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(first := state.get("_first_rows"), FirstRows):
            self._first_rows, self._warm_up = (), (warm_up := WarmUp())
            self._early_classes = [y for y in first.classes if y is not None]
            for row, y in zip(first.rows, first.classes, strict=True):
                cells = list(row.values()) if list(row) == list(range(len(row))) else row
                self._keep_row(warm_up, cells, None if y is None else to_text(y))
            if hasattr(self, "_model"):
                warm_up.mark_as_fitted()

    def learn_one(self, x: Row, y: object = None) -> None:
        """Learns from one row, a dict or a sequence, and from its class if it has one."""
        stream = self._stream
        y = None if y is np.ma.masked else y
        if stream is not None and y is None:
            return stream.learn_one(x)
        if stream is not None and (name := self._names.get(y)):
            return stream.learn_one(x, name)
        return self._learn_unusual_row(x, y)

    def novelty_one(self, x: Row) -> float:
        """The novelty of a stream's next row; 0 before anything is learned."""
        return self._model.novelty_one(x) if hasattr(self, "_model") else 0.0

    def _learn_batch(self, X: Any, y: ArrayLike | None, listed: Iterable[object] = ()) -> Self:
        """`listed` are classes that are named in advance."""
        target = None if y is None else self._target(y)
        if target is not None:
            target = target._replace(values=[*listed, *target.values])
        if not hasattr(self, "_model"):
            self._train(X, target, is_batch=True)
            if self.rho is None and len(self.labels_) < WarmUp.FEW_ROWS:
                self._warm_up = warm_up = WarmUp()
                self._first_rows = ()
                self._keep_rows(warm_up, rows_of(X), target)
                warm_up.mark_as_fitted()
            return self
        model = self._configured()
        labels, clipped, unseen = model.learn(self._blocks(X), target.classes if target else None)
        self._note_classes(target.values if target else [])
        if self._warm_up is not None:
            self._keep_rows(self._warm_up, rows_of(X), target)
            labels = self.labels_[-len(labels) :] if self._refit(self._warm_up) else labels
        self.labels_, self.n_iter_ = labels, 1
        self._ready = model if model is self._model else None
        if self.constant_features_:
            warn(f"the model leaves out {self.constant_features_}, which were constant in fit")
        warn_of_cells(clipped, unseen)
        return self

    def _learn_unusual_row(self, x: Row, y: object) -> None:
        """A row at the start of a stream, after a change of parameters, or with a new class."""
        is_known = y is None or (hasattr(self, "_model") and y in self._names)
        if not (is_known or self._target(np.array([y], dtype=object)).values):
            y = None
        name = None if y is None else to_text(y)
        if hasattr(self, "_model"):
            self._configured().learn_one(x, name)
            self._note_classes([] if is_known or y is None else [y])
        else:
            self._warm_up = self._warm_up or WarmUp()
            self._early_classes = [*self._early_classes, *([] if y is None else [y])]
        if self._warm_up is None:
            self.__dict__.update(_ready=self._model, _stream=self._model)
        else:
            self._keep_row(self._warm_up, x, name)
            self._refit(self._warm_up)

    def _keep_rows(self, warm_up: WarmUp, rows: list[Any], target: Target | None) -> None:
        _, names, codes = target.classes if target else ("", [], np.full(len(rows), -1))
        for row, code in zip(rows, codes, strict=True):
            self._keep_row(warm_up, row, names[code] if code >= 0 else None)

    def _keep_row(self, warm_up: WarmUp, row: Any, name: str | None) -> None:
        cells = named_cells(row, self._known_columns())
        warm_up.push(list(cells.items()), name)
        self._first_rows = [*self._first_rows, (cells, name)]

    def _known_columns(self) -> Columns:
        if hasattr(self, "_model"):
            return self._columns
        winner = None if self.ccf is None else resolve(self.ccf)
        return (winner._columns or []) if isinstance(winner, Winner) else []

    def _refit(self, warm_up: WarmUp) -> bool:
        """Takes the model that the first rows give, if a new one is due."""
        rows = [cells for cells, _ in self._first_rows]
        is_due = self._brings_a_column(rows) if warm_up.is_over else warm_up.is_due
        fit = None
        if is_due and any(rows):
            # Only the rows together show which of the absent cells are zeros.
            zeros, filled = dict.fromkeys(sparse_columns(rows), "0"), WarmUp()
            for cells, name in self._first_rows:
                filled.push(list((cells | zeros | cells).items()), name)
            if fit := filled.refit(self._fit_params()):
                given = getattr(self, "_given", {}).values() or self._early_classes
                self._adopt(fit, list(given), warns=not getattr(self, "_has_warned", False))
                self._warm_up = warm_up = filled
        if warm_up.is_over and len(rows) >= _WATCHED_ROWS:
            self._warm_up, self._first_rows = None, ()
        return fit is not None

    def _brings_a_column(self, rows: list[dict[str, str]]) -> bool:
        """Whether the last row has an encoder's column that is new, and that the bounds cover."""
        new = rows[-1].keys() - {name for name, _ in self._columns}
        return bool(new and np.asarray(self.bounds).size == 2 and new & set(sparse_columns(rows)))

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
