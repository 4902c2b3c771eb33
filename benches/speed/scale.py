"""Reading, and how time and memory grow."""

from functools import partial

import pandas as pd
from common import blob_file, duration, fastest, heading, row, times
from ours import Ours, flags

# One category, so that the command's time is that of reading, scaling and printing the labels.
NO_TRAINING = ("--ccf", "alpha", "--rho", 0, "--epochs", 1, "--order", "file")


def reading(ours: Ours) -> None:
    heading(
        "Reading a CSV file",
        *("Rows × features", "Digits", "Threads", "`read_csv`", "Ours", "Ratio"),
        *("Whole `fit`", "Peak ÷ numbers"),
    )
    for rows, digits, threads in [(10**5, 6, 2), (10**6, 6, 1), (10**6, 6, 2), (10**6, 17, 2)]:
        path = blob_file(ours.folder, rows, 20, digits)
        with pd.option_context("mode.max_threads", threads):
            peer = fastest(partial(pd.read_csv, path))
        command = ("fit", "--dataset", path, *NO_TRAINING)
        whole = ours.best(*command, threads=threads)
        # An upper bound: it includes starting the program and printing the labels.
        own = whole.seconds - whole.output["library_seconds"]
        _, megabytes = ours.with_memory(*command, threads=threads)
        row(
            *(f"{rows:,} × 20", digits, threads, duration(peer), duration(own), times(peer / own)),
            *(duration(whole.seconds), f"{megabytes / (rows * 20 * 8e-6):.1f}"),
        )


def growth(ours: Ours) -> None:
    heading("Ten times the size, whole commands on two threads", "Job", "Sizes", "Time", "Peak MB")
    model = ours.folder / "large-model.json"
    fit = ("fit", "--order", "file", "--epochs", 1)
    search = ("nmcs", "--folds", 0, "--budget", 1000)
    rows, features = [(20_000, 16), (200_000, 16)], [(5_000, 50), (5_000, 500)]
    every_row, searched = [(5_000, 16), (50_000, 16)], [(500, 16), (5_000, 16)]
    for name, command, shapes in [
        ("`fit`, ρ 0.75", (*fit, "--rho", 0.75), rows),
        ("`fit`, ρ 0.75", (*fit, "--rho", 0.75), features),
        ("`fit`, ρ 0.2", (*fit, "--rho", 0.2), rows),
        ("`fit`, ρ 0.75, β 0.3", (*fit, *flags((0.75, 0.01, 0.3))), rows),
        ("`fit`, ρ 0.75, published rules", (*fit, "--rho", 0.75, "--rules", "published"), rows),
        ("`fit`, a category a row", (*fit, "--rho", 0.75, "--ccf", "norm(w_j)"), every_row),
        ("`fit`, ρ 1, saving the model", (*fit, "--rho", 1, "--out", model), every_row),
        ("`fit`, choosing ρ", ("fit", "--ccf", "weber"), rows),
        ("`fit`", ("fit", "--no-label", "--ignore", "class"), rows),
        ("`score --folds 0`: tuning", ("score", "--ccf", "weber", "--folds", 0), searched),
        ("`nmcs --folds 0 --budget 1000`", search, searched),
        ("`nmcs --folds 0 --budget 1000`", search, [(500, 50), (500, 500)]),
    ]:
        tables = [blob_file(ours.folder, *shape) for shape in shapes]
        compare(
            ours,
            name,
            [f"{n:,} × {d}" for n, d in shapes],
            [(*command, "--dataset", t) for t in tables],
        )
    budgets = (10_000, 100_000)
    commands = [("nmcs", "--dataset", "glass", "--folds", 2, "--budget", n) for n in budgets]
    compare(ours, "`nmcs --folds 2`, Glass", [f"budget {n:,}" for n in budgets], [*commands])


def compare(ours: Ours, name: str, sizes: list[str], commands: list[tuple[object, ...]]) -> None:
    results = [ours.with_memory(*command, threads=2) for command in commands]
    seconds = [duration(result.seconds) for result, _ in results]
    megabytes = [str(peak) for _, peak in results]
    row(name, *(" → ".join(cells) for cells in (sizes, seconds, megabytes)))
