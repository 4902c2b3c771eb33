"""The Python package against the library that it wraps."""

from functools import partial

from common import blob_file, duration, fastest, heading, read, row
from ours import Ours

from ccf_search import FuzzyART


def python(ours: Ours) -> None:
    columns = ("Rows × features", "ρ", "Library `fit`", "Python", "Library `predict`", "Python")
    heading("Python's time over the library's, scaling included, one thread", *columns)
    model = ours.folder / "wrapped.json"
    for rows, features, rho in [(200_000, 8, 0.6), (50_000, 30, 0.5), (20_000, 100, 0.75)]:
        path = blob_file(ours.folder, rows, features)
        table, values = ("--dataset", path, "--ignore", "class"), read(path)[0]
        settings = ("--rho", rho, "--epochs", 1, "--order", "file", "--no-label", "--out", model)
        network = FuzzyART(rho=rho, epochs=1, shuffle=False, n_jobs=1)
        cells = []
        for command, method in [
            (("fit", *table, *settings), network.fit),
            (("predict", *table, "--model", model), network.predict),
        ]:
            library = ours.best(*command).output["library_seconds"]
            cells += [duration(library), f"{fastest(partial(method, values)) / library:.2f}×"]
        row(f"{rows:,} × {features}", rho, *cells)
