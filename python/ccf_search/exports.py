"""What exported modules call for merging and for the alarm. They outlive a release, so it stays."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Winner
from ._networks import FuzzyART, FuzzyARTMAP


class Trained:
    """The model of `ccf-search fit --order file --all-rows`, given a winner's JSON.

    The `options` are parameters of `FuzzyART`. Like the rest of an export, it takes wild cells and
    unseen text without a warning.
    """

    def __init__(self, winner: str, X: ArrayLike, y: ArrayLike | None, **options: Any) -> None:
        kind = FuzzyARTMAP if json.loads(winner)["task"] == "classify" else FuzzyART
        network = kind(Winner(winner), shuffle=False, all_rows=True, keep_ranges=True, **options)
        target = None if y is None else network._target(y)
        self._network = network._train(X, target, is_batch=False, warns=False)
        self.labels: NDArray[np.int64] = network.labels_
        self.categories: NDArray[np.int64] = network.categories_

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """Each row's category."""
        return self._network._answer(X, warns=False)[0]

    def novelty(self, X: ArrayLike) -> NDArray[np.float64]:
        """For each row, the share of ordinary rows that are less strange."""
        return self._network._answer(X, "novelty", warns=False)[1]
