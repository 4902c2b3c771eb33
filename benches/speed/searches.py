"""Searches on the built-in tables."""

import random
import time
from functools import partial
from statistics import mean, stdev

import numpy as np
import python_search
from artlib.optimized.backends.cpp.FuzzyART import FuzzyART
from common import blob_file, duration, fastest, heading, row, times
from networks import prepared
from ours import ROOT, Ours, Parameters, flags

STUDY: dict[str, Parameters] = {
    "iris": (0.486, 0.919, 0.982),
    "wine": (0.375, 0.862, 0.980),
    "glass": (0.656, 0.947, 0.908),
}
# artlib has no uncommitted node. With these it never wins a contest, so the work is the same.
EQUAL_WORK: Parameters = (0.65, 0.01, 1.0)
SAMPLE = 60


def training(ours: Ours) -> None:
    columns = ("Table", "ρ, α, β", "Categories: ours, artlib's", "Epochs", "Ours", "Ratio")
    heading("One training inside a search, caches off", *columns)
    rng = np.random.default_rng(0)
    for table, study in STUDY.items():
        coded, _ = prepared(ROOT / "datasets" / f"{table}.csv")
        for parameters in (EQUAL_WORK, study):
            [own] = ours.trainings(table, parameters, ["weber"])
            peers = [FuzzyART(*parameters) for _ in range(30)]
            epoch = mean(fastest(partial(peer.fit, rng.permutation(coded))) for peer in peers)
            categories = f"{own['categories']:.1f}, {mean(len(peer.W) for peer in peers):.1f}"
            ratio = times(epoch * own["epochs"] / own["seconds"])
            shown = ", ".join(map(str, parameters))
            row(table, shown, categories, f"{own['epochs']:.1f}", duration(own["seconds"]), ratio)


def search(ours: Ours) -> None:
    heading(
        "A whole search of 10,000 candidates, one thread",
        *("Table", "Method", "Distinct", "Stopped: ours, Python's", "Categories", "Epochs"),
        *("Python", "Ours", "Ratio"),
    )
    for table, parameters in STUDY.items():
        coded, classes = prepared(ROOT / "datasets" / f"{table}.csv")
        evaluate = partial(
            python_search.evaluate, coded=coded, classes=classes, parameters=parameters
        )
        evaluate(python_search.deap_tree("norm(and(A, w_j)) / norm(w_j)"))  # numba compiles here
        for method in ("nmcs", "gp"):
            paper = ("--search", "formula", "--no-prune")
            command = (method, "--dataset", table, "--folds", 0, *paper, *flags(parameters))
            distinct = ours.proposals(*command)
            sample = random.Random(0).sample(distinct, SAMPLE)
            theirs, seconds = [], []
            for tree in map(python_search.deap_tree, sample):
                started = time.perf_counter()
                theirs.append(evaluate(tree))
                seconds.append(time.perf_counter() - started)
            own = ours.trainings(table, parameters, sample)
            both = [(a, b) for a, b in zip(own, theirs, strict=True) if a and b]
            work = [
                f"{mean(a[key] for a, _ in both):.1f}, {mean(b[index] for _, b in both):.1f}"
                for key, index in [("categories", 1), ("epochs", 2)]
            ]
            peer, error = (
                mean(seconds) * len(distinct),
                stdev(seconds) / mean(seconds) / SAMPLE**0.5,
            )
            total = ours.best(*command).seconds
            row(
                *(table, method, f"{len(distinct):,}", f"{own.count(None)}, {theirs.count(None)}"),
                *(*work, f"{duration(peer)} ± {error:.0%}", duration(total), times(peer / total)),
            )


def threads(ours: Ours) -> None:
    heading("Two threads against one", "Command", "One thread", "Two", "Ratio")
    large, short = blob_file(ours.folder, 2_500, 16), ("--folds", 0, "--budget", 1000)
    for name, command in {
        "nmcs, Wine": ("nmcs", "--dataset", "wine"),
        "nmcs --folds 0, Wine": ("nmcs", "--dataset", "wine", "--folds", 0),
        "gp, Wine": ("gp", "--dataset", "wine"),
        "gp --folds 0, Wine": ("gp", "--dataset", "wine", "--folds", 0),
        "discover --folds 0, Wine": ("discover", "--dataset", "wine", "--folds", 0),
        "nmcs --folds 0 --budget 1000, 2,500 × 16": ("nmcs", "--dataset", large, *short),
    }.items():
        one, two = (ours.best(*command, threads=count).seconds for count in (1, 2))
        row(name, duration(one), duration(two), f"{one / two:.2f}×")
