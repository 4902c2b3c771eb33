"""Arrays and frames in the forms that the extension reads. Numbers are not copied."""

import re
import warnings
from collections.abc import Container, Mapping
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_random_state, column_or_1d

from ._native import positional_names, reason_to_leave_out

Seed: TypeAlias = int | np.random.RandomState | None
#: Each training column's name, and whether it is text; None for a constant one.
Columns: TypeAlias = list[tuple[str, bool | None]]
Numbers: TypeAlias = tuple[list[str], NDArray[Any]]
#: A name, the distinct cells, each row's position among them, and whether they are text.
Cells: TypeAlias = tuple[str, list[str], NDArray[np.uintp], bool | None]
Block: TypeAlias = Numbers | Cells
#: A name, the distinct classes, and each row's position among them, or -1.
Classes: TypeAlias = tuple[str, list[str], NDArray[np.intp]]

_READ_IN_PLACE = (np.float64, np.float32, np.int64, np.int32, np.uint8)
_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal")
_TIME_OBJECTS = ("date", "datetime", "datetime64", "time", "timedelta", "period")
_CODE = re.compile(r"0\d+")
# With fewer rows, the values of a feature may well all differ.
_ROWS_FOR_IDENTIFIERS = 10
# A shorter frame is copied sooner than pandas hands out its columns one by one.
_LONG_FRAME = 10_000


class Target(NamedTuple):
    classes: Classes
    #: The distinct classes as the user gave them.
    values: list[Any]


def to_blocks(
    X: ArrayLike,
    known: Columns | None,
    owner: str,
    least_rows: int = 1,
    spare: Mapping[str, bool | None] | None = None,
    chosen: Columns | None = None,
) -> list[Block]:
    """Matches X to the `known` columns: by name if both have names, else by position.

    The `spare` ones are read where X has them, as text or not, or as they come. A winner without
    ranges knows only the names of its `chosen` columns, and X is read as it comes.
    """
    spare = spare or {}
    rows = as_pandas(X)
    if not isinstance(rows, pd.DataFrame):
        rows = check_array(
            X,
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
            estimator=owner,
            input_name="X",
        )
    elif len(rows) < least_rows:
        raise ValueError(f"X has {len(rows)} sample(s), and {owner} needs at least {least_rows}")
    rows, names = _match(rows, known, spare, owner)
    kinds = {**dict(known or []), **spare}
    # Whole numbers may be identifiers or dates, where they have a name to be reported by.
    is_screened = known is None and names != positional_names(len(names))
    needed = _match(rows, chosen, (), owner)[1] if chosen else []
    names = names if set(needed) <= set(names) else needed
    if not any(kinds.values()):
        if isinstance(rows, np.ndarray):
            if rows.dtype.kind in "biuf":
                return [_numbers(names, rows)]
        elif len(rows) < _LONG_FRAME and all(
            _is_plain_number(dtype) and (dtype.kind == "f" or not is_screened)
            for dtype in set(rows.dtypes)
        ):
            return [_numbers(names, rows.to_numpy())]
    blocks = []
    for name, (_, column) in zip(names, pd.DataFrame(rows, copy=False).items(), strict=True):
        is_used = known is None or kinds[name] is not None
        block = _block(name, column, kinds.get(name)) if is_used or name in spare else None
        is_judged = known is None and not (block and chosen and (name, False) in chosen)
        if is_judged and (reason := _reason_to_leave_out(block, column, is_screened)):
            warnings.warn(f"left out {name!r} ({reason})", stacklevel=4)
            block = None
        elif is_used and block is None:
            raise ValueError(f"column {name!r} holds dates or times, but did not in training")
        # As a constant, a column that is left out keeps its place among the model's columns.
        blocks.append(block or ([name], np.broadcast_to(np.nan, (len(column), 1))))
    return blocks


def to_target(y: ArrayLike | None, parameter: str = "y") -> Target:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    name = getattr(y, "name", None)
    if isinstance(y, np.ma.MaskedArray):
        y = y.tolist()
    if isinstance(y, list | tuple):
        # NumPy would turn a NaN among text into the class "nan".
        y = np.array([None if cell is np.ma.masked else cell for cell in y], dtype=object)
    if not isinstance(y, pd.Series):
        y = column_or_1d(np.asarray(y), warn=True)
    codes, distinct = pd.factorize(y)
    values = list(distinct)
    if any(isinstance(value, float | np.floating) and not value.is_integer() for value in values):
        raise ValueError(f"Unknown label type: continuous. {parameter} must hold classes")
    texts = [to_text(value) for value in values]
    return Target((name if isinstance(name, str) else "class", texts, codes), values)


def to_codes(classes: NDArray[Any], names: list[str]) -> NDArray[np.intp]:
    """Each class as its position among `names`, or -2."""
    places = {name: place for place, name in enumerate(names)}
    codes, distinct = pd.factorize(classes)
    return np.asarray(np.array([places.get(to_text(value), -2) for value in distinct])[codes])


def to_text(value: object) -> str:
    """As in a file. pandas makes floats of whole numbers as soon as one is missing."""
    is_whole = isinstance(value, float | np.floating) and value.is_integer()
    return f"{value:z.0f}" if is_whole else str(value)


def to_seed(random_state: Seed) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def has_names(columns: Columns) -> bool:
    return [name for name, _ in columns] != positional_names(len(columns))


def by_position(labels: list[str], known: list[str]) -> list[str]:
    """If the `known` columns have no names, they go by the labels 0, 1, 2 and so on."""
    names = {str(place): name for place, name in enumerate(known)}
    is_numbered = known == positional_names(len(known)) and names.keys() >= set(labels)
    return [names[label] for label in labels] if is_numbered else labels


def as_pandas(X: Any) -> Any:
    """Any library's frame as one of pandas. Anything else is returned as it is."""
    if isinstance(X, list) and any(isinstance(row, np.ma.MaskedArray) for row in X):
        X = np.ma.stack(X)
    if isinstance(X, np.ma.MaskedArray) and X.ndim == 2:
        # A frame has gaps where the mask was; a plain array would show what it hid.
        return pd.DataFrame(X)
    if isinstance(X, np.ndarray | list | pd.DataFrame):
        return X
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    elif not isinstance(frame, nw.DataFrame):
        if not (hasattr(X, "__arrow_c_stream__") and hasattr(X, "column_names")):
            return X
        frame = nw.from_arrow(X, backend="pyarrow")
    return pd.DataFrame({c.name: _cells(c) for c in frame.iter_columns()}, copy=False)


def _cells(column: Any) -> Any:
    """`column` is a series of narwhals, whose stable API declares the unstable type for it."""
    if column.dtype.is_temporal():
        return np.zeros(len(column), "datetime64[s]")
    if column.dtype == nw.Decimal:
        return column.cast(nw.Float64).to_numpy()
    if column.dtype in (nw.Categorical, nw.Enum):
        return pd.Categorical(column.cast(nw.String).to_numpy())
    if column.dtype == nw.String:
        return pd.array(column.to_numpy(), dtype="string")
    return column.to_numpy()


def _reason_to_leave_out(block: Block | None, column: Any, is_named: bool) -> str | None:
    """As for a file's column, but floats and categoricals are features whatever they look like."""
    if block is None:
        return "dates or times"
    if column.dtype.kind == "f" or (len(block) == 2 and not is_named):
        return None
    reason = reason_to_leave_out(block)
    is_declared = isinstance(column.dtype, pd.CategoricalDtype)
    if reason == "identifier":
        is_evident = is_named and len(column) >= _ROWS_FOR_IDENTIFIERS and not is_declared
        return "identifier; as floats or a categorical, it is used" if is_evident else None
    return reason


def _match(
    rows: Any, known: Columns | None, spare: Container[str], owner: str
) -> tuple[Any, list[str]]:
    width = rows.shape[1]
    labels = [str(label) for label in rows.columns] if isinstance(rows, pd.DataFrame) else []
    # A label of any type is a name, but 0, 1, 2 and so on are what pandas gives for none.
    is_named = bool(labels) and rows.columns.tolist() != list(range(width))
    if known is None:
        return rows, labels if is_named else positional_names(width)
    used = {name for name, is_text in known if is_text is not None}
    names = by_position(labels, [name for name, _ in known]) if is_named else labels
    missing = used.difference(names)
    if not missing:
        places = [place for place, name in enumerate(names) if name in used or name in spare]
        return rows if len(places) == width else rows.iloc[:, places], [names[p] for p in places]
    if is_named and has_names(known):
        raise ValueError(f"X lacks the columns {sorted(missing)}, which training used")
    if width == len(used):
        return rows, [name for name, _ in known if name in used]
    if width != len(known):
        raise ValueError(
            f"X has {width} features, but {owner} is expecting {len(known)} features as input"
        )
    return rows, [name for name, _ in known]


def _is_plain_number(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _is_declared_text(dtype: Any) -> bool:
    """pandas gives `object` or `str` to any column that it cannot read as numbers, such as one with
    "?" for a gap, so those declare nothing."""
    return isinstance(dtype, pd.CategoricalDtype) or "string" in dtype.name


def _numbers(names: list[str], array: NDArray[Any]) -> Numbers:
    dtype = array.dtype if array.dtype in _READ_IN_PLACE else np.float64
    return names, np.require(array, dtype, ["ALIGNED", "ENSUREARRAY"])


def _block(name: str, column: Any, is_text: bool | None) -> Block | None:
    """None for dates and times."""
    dtype = column.dtype
    if dtype.kind in "mM" or (not is_text and pd.api.types.infer_dtype(column) in _TIME_OBJECTS):
        return None
    if dtype.kind in "cV":
        raise ValueError(f"column {name!r} has type {dtype}; turn it into real numbers or text")
    if not is_text:
        if _is_plain_number(dtype):
            return _numbers([name], column.to_numpy()[:, None])
        if _is_declared_text(dtype):
            is_text = is_text is None
        elif (
            dtype.kind in "iuf"
            or (dtype.kind == "b" and is_text is False)
            or pd.api.types.infer_dtype(column) in _NUMERIC_OBJECTS
        ):
            return _numbers([name], column.to_numpy(np.float64, na_value=np.nan)[:, None])
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        message = f"the X argument must be made of strings and numbers; column {name!r} is not"
        raise TypeError(message) from error
    # A gap's code is -1, so it becomes the first text, the empty one.
    texts = [
        "",
        *(cell.decode() if isinstance(cell, bytes) else to_text(cell) for cell in distinct),
    ]
    if is_text is None and any(map(_CODE.fullmatch, texts)):
        is_text = True
    return name, texts, (codes + 1).astype(np.uintp), is_text
