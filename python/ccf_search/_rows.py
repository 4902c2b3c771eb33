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


def to_frame(row: Any) -> pd.DataFrame:
    return pd.DataFrame([dict(row) if hasattr(row, "keys") else list(row)])


@dataclass
class FirstRows:
    """Kept until there are enough, so that the model can be fitted again each time they double."""

    frames: list[pd.DataFrame] = field(default_factory=list)
    classes: list[Any] = field(default_factory=list)
    fitted: int = 0

    def add(self, frame: pd.DataFrame, classes: list[Any] | None) -> None:
        self.frames.append(frame)
        self.classes += [None] * len(frame) if classes is None else classes

    @property
    def are_due(self) -> bool:
        return len(self.classes) >= 2 * self.fitted or self.are_enough

    @property
    def are_enough(self) -> bool:
        return len(self.classes) >= _ENOUGH_ROWS

    def frame(self) -> pd.DataFrame:
        self.frames = [pd.concat(self.frames, ignore_index=True)]
        return self.frames[0]
