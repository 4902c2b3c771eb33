"""Single rows, and the first rows of a stream."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from ._data import to_text

Row: TypeAlias = Mapping[Any, Any] | ArrayLike

#: A first batch with fewer rows cannot settle the scaling and the categories.
FEW_ROWS = 20
_ENOUGH_ROWS = 256


def cell_text(cell: Any) -> str:
    """A gap is the empty text."""
    if not pd.api.types.is_scalar(cell):
        raise ValueError(f"x must be one row of numbers and text, and holds {cell!r}")
    return "" if pd.isna(cell) else to_text(cell)


def to_frame(rows: list[Any]) -> pd.DataFrame:
    return pd.DataFrame([_copy(row) for row in rows])


def _copy(row: Any) -> dict[Any, Any]:
    return dict(row) if hasattr(row, "keys") else dict(enumerate(row))


@dataclass
class FirstRows:
    """Kept until there are enough, so that the model can be fitted again as they multiply."""

    rows: list[dict[Any, Any]] = field(default_factory=list)
    classes: list[Any] = field(default_factory=list)
    fitted: int = 0

    def add(self, row: Row, y: object) -> None:
        self.rows.append(_copy(row))
        self.classes.append(y)

    def add_batch(self, frame: pd.DataFrame, classes: list[Any] | None) -> None:
        self.rows += frame.to_dict("records")
        self.classes += [None] * len(frame) if classes is None else classes

    @property
    def are_due(self) -> bool:
        return len(self.rows) >= 4 * self.fitted or self.are_enough

    @property
    def are_enough(self) -> bool:
        return len(self.rows) >= _ENOUGH_ROWS
