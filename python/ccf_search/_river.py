"""What river asks of an estimator, beyond the methods for one row. It need not be installed."""

import copy
import pickle
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal, Self

from sklearn.base import BaseEstimator, clone, is_classifier


class RiverEstimator(BaseEstimator):  # type: ignore[misc]
    _multiclass = True

    def __init_subclass__(
        cls, river: Literal["Classifier", "Clusterer"] | None = None, **options: Any
    ) -> None:
        """Registers the class as one of river's, whose pipelines and metrics take no others.

        To inherit from it would fail scikit-learn's checks, as both libraries define `_more_tags`.
        """
        super().__init_subclass__(**options)
        if river and find_spec("river"):
            getattr(import_module("river.base"), river).register(cls)

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """A copy with the same parameters, but for `new_params`; untrained, unless asked."""
        other: Self = copy.deepcopy(self) if include_attributes else clone(self)
        other.set_params(**(new_params or {}))
        return other

    def _get_params(self) -> dict[str, Any]:
        return dict(self.get_params(deep=False))

    @property
    def _supervised(self) -> bool:
        return bool(is_classifier(self))

    @property
    def _raw_memory_usage(self) -> int:
        return len(pickle.dumps(self))
