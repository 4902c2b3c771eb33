"""Training and prediction on large tables, against artlib's C++."""

import re
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from artlib.optimized.backends.cpp.FuzzyART import FuzzyART
from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP
from common import Classes, Floats, blob_file, duration, fastest, heading, read, row, times
from ours import CommandFailed, Ours, flags

ALPHA = 0.01
ONE_EPOCH = ("--epochs", 1, "--order", "file")
# Rows, features and ρ. The most of all three at once would take artlib hours.
SHAPES = [
    (5_000, 4, 0.6),
    (200_000, 4, 0.6),
    (50_000, 4, 0.9),
    (5_000, 8, 0.75),
    (200_000, 8, 0.6),
    (50_000, 12, 0.75),
    (20_000, 16, 0.75),
    (20_000, 16, 0.9),
    (5_000, 30, 0.6),
    (20_000, 30, 0.8),
    (10_000, 64, 0.6),
    (20_000, 100, 0.75),
    (5_000, 100, 0.9),
]


def prepared(path: Path) -> tuple[Floats, Classes]:
    """Read, scaled and complement-coded, as artlib needs its rows."""
    values, classes = read(path)
    return FuzzyART(0.5, ALPHA, 1.0).prepare_data(values), classes


def large_functions(ours: Ours) -> list[str]:
    """Random functions of 38 to 40 nodes that depend on the row and on the category."""
    random = ("nmcs", "--level", 0, "--search", "formula")
    search = (*random, "--dataset", "iris", "--folds", 0, "--budget", 3000)
    return [
        text
        for text in ours.proposals(*search, *flags((0.5, 1, 1)))
        if len(re.findall(r"\w+|[-+*/]", text)) >= 38 and "norm(and(A, w_j))" in text
    ]


def fit(ours: Ours) -> None:
    heading(
        "`fit`, one epoch",
        *("Rows × features", "ρ", "Categories: ours, artlib's", "Same labels", "artlib"),
        *("Stock function", "40 nodes", "Whole command"),
    )
    candidates = large_functions(ours)
    ratios = []
    for rows, features, rho in SHAPES:
        path = blob_file(ours.folder, rows, features)
        coded, _ = prepared(path)
        peer = FuzzyART(rho, ALPHA, 1.0)
        peer_seconds = fastest(partial(peer.fit, coded))
        command = ("fit", "--dataset", path, *flags((rho, ALPHA, 1)), *ONE_EPOCH)
        stock = ours.best(*command)
        large = time_large_functions(ours, command, candidates, len(peer.W))
        whole = (fastest(partial(prepared, path)) + peer_seconds) / stock.seconds
        ratios.append((peer_seconds / stock.output["train_seconds"], peer_seconds / large, whole))
        same = np.mean(peer.labels_ == stock.output["labels"])
        categories = f"{stock.output['categories']:,}, {len(peer.W):,}"
        shape = f"{rows:,} × {features}"
        row(shape, rho, categories, f"{same:.0%}", duration(peer_seconds), *map(times, ratios[-1]))
    means = (times(geometric_mean(column)) for column in zip(*ratios, strict=True))
    row("**Geometric mean**", "", "", "", "", *means)


def time_large_functions(
    ours: Ours, command: tuple[object, ...], candidates: list[str], categories: int
) -> float:
    """The geometric mean of the first three that make within 20% as many categories."""
    seconds: list[float] = []
    for text in candidates:
        bounded = (*command, "--ccf", text, "--max-categories", int(1.2 * categories))
        try:
            if ours.run(*bounded).output["categories"] >= 0.8 * categories:
                seconds.append(ours.best(*bounded).output["train_seconds"])
        except CommandFailed as refusal:
            if "--max-categories" not in str(refusal).partition("\n")[2]:
                raise
        if len(seconds) == 3:
            break
    return geometric_mean(seconds)


def artmap(ours: Ours) -> None:
    columns = ("Rows × features", "ρ", "Categories: ours, artlib's", "artlib", "Ratio")
    heading("`fit --task classify`, one epoch", *columns)
    ratios = []
    for rows, features in [(50_000, 4), (100_000, 8), (20_000, 30)]:
        path = blob_file(ours.folder, rows, features)
        coded, classes = prepared(path)
        for rho in (0.0, 0.5, 0.75):
            peer = FuzzyARTMAP(rho, ALPHA, 1.0)
            peer_seconds = fastest(partial(peer.fit, coded, classes))
            command = ("fit", "--task", "classify", "--dataset", path, *flags((rho, ALPHA, 1)))
            output = ours.best(*command, *ONE_EPOCH).output
            ratios.append(peer_seconds / output["train_seconds"])
            categories = f"{output['categories']:,}, {len(peer.module_a.W):,}"
            row(
                f"{rows:,} × {features}", rho, categories, duration(peer_seconds), times(ratios[-1])
            )
    row("**Geometric mean**", "", "", "", times(geometric_mean(ratios)))


def predict(ours: Ours) -> None:
    columns = ("Features", "ρ", "Categories", "artlib", "Ratio", "Whole command")
    heading("`predict`, a million rows", *columns)
    for features, rho, training_rows in [(4, 0.6, 20_000), (8, 0.75, 5_000), (20, 0.85, 1_000)]:
        training = blob_file(ours.folder, training_rows, features)
        new = blob_file(ours.folder, 1_000_000, features)
        model = ours.folder / f"model-{features}.json"
        ours.run("fit", "--dataset", training, *flags((rho, ALPHA, 1)), *ONE_EPOCH, "--out", model)
        result = ours.best("predict", "--model", model, "--dataset", new)
        peer = FuzzyART(rho, ALPHA, 1.0)
        peer.fit(peer.prepare_data(read(training)[0]))
        scaled = np.clip((read(new)[0] - peer.d_min_) / (peer.d_max_ - peer.d_min_), 0, 1)
        peer_seconds = fastest(partial(peer.predict, np.hstack([scaled, 1 - scaled])))
        ratio = peer_seconds / result.output["predict_seconds"]
        whole = (fastest(partial(prepared, new)) + peer_seconds) / result.seconds
        row(features, rho, len(peer.W), duration(peer_seconds), times(ratio), times(whole))
