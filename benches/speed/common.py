"""Tables to time on, clocks, and printing."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Classes = NDArray[np.int64]


def blobs(rows: int, features: int) -> tuple[Floats, Classes]:
    """Ten Gaussian blobs with σ = 0.08. More rows extend the same blobs."""
    rng = np.random.default_rng([2019, features])
    centres = rng.random((10, features))
    classes = rng.integers(10, size=rows)
    return centres[classes] + 0.08 * rng.standard_normal((rows, features)), classes


def blob_file(folder: Path, rows: int, features: int, digits: int = 8) -> Path:
    path = folder / f"blobs-{rows}-{features}-{digits}.csv"
    if not path.exists():
        values, classes = blobs(rows, features)
        header = ",".join([*(f"x{i}" for i in range(features)), "class"])
        formats = [f"%.{digits}g"] * features + ["%d"]
        cells = np.column_stack([values, classes])
        # Renamed once it is whole, since --work keeps files from a run that was interrupted.
        part = path.with_suffix(".part")
        np.savetxt(part, cells, fmt=formats, delimiter=",", header=header, comments="")
        part.rename(path)
    return path


def read(path: Path) -> tuple[Floats, Classes]:
    frame = pd.read_csv(path)
    classes, _ = pd.factorize(frame.pop("class"))
    return np.ascontiguousarray(frame, np.float64), classes


def fastest(work: Callable[[], object]) -> float:
    """The best of up to five runs, or of as many as start within two seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def duration(seconds: float) -> str:
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}" if seconds < 1000 else f"{seconds:,.0f} s"
    return f"{seconds * 1e6:.3g} µs"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
