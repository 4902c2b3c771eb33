"""Single rows."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._data import to_text
from ._native import positional_names

Row: TypeAlias = Mapping[Any, Any] | ArrayLike


def cell_text(cell: Any) -> str:
    """A gap is the empty text."""
    if not pd.api.types.is_scalar(cell):
        raise ValueError(f"x must be one row of numbers and text, and holds {cell!r}")
    return "" if pd.isna(cell) else to_text(cell)


def named_cells(row: Any, known: list[str]) -> list[tuple[str, str]]:
    """Each cell's column and text. A row without names takes the `known` ones, if there are any."""
    cells = dict(row) if hasattr(row, "keys") else dict(enumerate(row))
    names = [str(key) for key in cells]
    if not any(isinstance(key, str) for key in cells):
        places = known or positional_names(max(cells, default=0) + 1)
        names = [places[key] for key in cells]
    return list(zip(names, map(cell_text, cells.values()), strict=True))


def rows_of(X: Any) -> list[Any]:
    """A few rows, from any library."""
    if not isinstance(X, pd.DataFrame):
        names = getattr(X, "column_names", None) or getattr(X, "columns", None)
        X = pd.DataFrame(np.array(X), columns=names)
    return list(X.to_dict("records"))
