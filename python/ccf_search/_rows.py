"""Single rows."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._data import Columns, as_pandas, by_position, has_names, to_text
from ._native import positional_names

Row: TypeAlias = Mapping[Any, Any] | ArrayLike


def cell_text(cell: Any) -> str:
    """A gap is the empty text."""
    if isinstance(cell, np.ndarray) and cell.ndim == 0:
        cell = cell.tolist()
    if not pd.api.types.is_scalar(cell):
        raise ValueError(f"x must be one row of numbers and text, and holds {cell!r}")
    return "" if pd.isna(cell) else to_text(cell)


def named_cells(row: Any, known: Columns) -> dict[str, str]:
    """Each column's cell as text. Where either side has no names, the cells go by their order."""
    is_mapping, names = hasattr(row, "keys"), [name for name, _ in known]
    cells = dict(row) if is_mapping else dict(enumerate(row))
    keys = by_position([str(key) for key in cells], names)
    if is_mapping and (not known or has_names(known) or set(keys) <= set(names)):
        names = keys
    elif len(cells) != len(names):
        used = [name for name, is_text in known if is_text is not None]
        names = used if len(cells) == len(used) else positional_names(len(cells))
    return dict(zip(names, map(cell_text, cells.values()), strict=True))


def sparse_columns(rows: list[dict[str, str]]) -> list[str]:
    """Those whose zeros an encoder has left out: indicators, small counts, and words' weights.

    With the zeros, the median of such a column is 0, 1 or between them, and by that the extension
    knows it in later rows. A measurement that is sometimes absent has other values.
    """
    cells = defaultdict(list)
    for row in rows:
        for name, cell in row.items():
            cells[name].append(cell)

    def is_sparse(texts: list[str]) -> bool:
        values = pd.to_numeric(np.array(texts, dtype=object), errors="coerce")
        # A hasher turns the sign of half of its columns.
        values = -values if values.max() <= 0 else values
        median = np.median(np.pad(values, (0, len(rows) - len(values))))
        return bool(0 <= values.min() <= 1 and median in (0, 0.5, 1))

    return [name for name, texts in cells.items() if len(texts) < len(rows) and is_sparse(texts)]


def rows_of(X: Any) -> list[Any]:
    """A few rows, from any library."""
    frame = pd.DataFrame(as_pandas(X))
    rows = frame.to_dict("records")
    is_named = frame.columns.tolist() != list(range(frame.shape[1]))
    return list(rows) if is_named else [list(row.values()) for row in rows]


class FirstRows:
    """A stream's warm-up, as pickles of format 2 hold it."""

    rows: list[dict[Any, Any]]
    classes: list[Any]
