"""Streams and the alarm, beside river and scikit-learn.

    python benches/streams.py drift|speed|real|alarm [TABLE.csv ...]

`real` and `alarm` take labelled tables of numbers, whose last column is the class. The binary is
$CCF_SEARCH, else target/release/ccf-search. Times are CPU time, on one thread.
"""

import argparse
import csv
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from river import cluster, neighbors, stream
from sklearn.ensemble import IsolationForest
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MinMaxScaler

from ccf_search import FuzzyART, FuzzyARTMAP

BINARY = os.environ.get("CCF_SEARCH", str(Path(__file__).parents[1] / "target/release/ccf-search"))
FIRST_ROWS = 1000


def drifting(
    rows: int, features: int, seed: int, labelled: float = 0.0, distance: float = 9.0
) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """Four classes of unit variance at least `distance` apart, which drift by 15 in all, and a
    fifth from halfway on. After the first rows, 1% are glitches, whose class is -1."""
    rng = np.random.default_rng(seed)
    while True:
        centres = rng.normal(size=(5, features))
        gaps = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(5, 1)]
        if gaps.min() > 0.3 * gaps.max():
            break
    centres *= distance / gaps.min()
    heading = rng.normal(size=features)
    heading *= 15 / np.linalg.norm(heading)
    clock = np.arange(rows) / rows
    classes = rng.integers(np.where(clock < 0.5, 4, 5))
    X = centres[classes] + clock[:, None] * heading + rng.normal(size=(rows, features))
    is_first = np.arange(rows) < FIRST_ROWS
    names = np.where(is_first | (rng.random(rows) < labelled), np.array(list("abcde"))[classes], "")
    is_glitch = ~is_first & (rng.random(rows) < 0.01)
    X[is_glitch] += rng.uniform(-60, 60, size=(is_glitch.sum(), features))
    table = pd.DataFrame(X.round(3)).add_prefix("x").assign(kind=names)
    return table, np.where(is_glitch, -1, classes)


def run(command: str, folder: Path, source: str = os.devnull, target: str = os.devnull) -> float:
    """The seconds that a command of the binary takes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with open(folder / source) as stdin, open(folder / target, "w") as stdout:
        arguments = [BINARY, *command.split(), "--threads", "1"]
        subprocess.run(
            arguments, cwd=folder, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, check=True
        )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def through(model: Any, rows: list[Any]) -> tuple[list[Any], float]:
    """Each row's answer before it is learned, and the seconds a row."""
    answers, start = [], time.process_time()
    for row in rows:
        answers.append(model.predict_one(row))
        model.learn_one(row)
    return answers, (time.process_time() - start) / len(rows)


def records(X: Any) -> list[Any]:
    return pd.DataFrame(X).rename(columns=str).to_dict("records")  # type: ignore[no-any-return]


def drift(options: argparse.Namespace, folder: Path) -> None:
    table, truth = drifting(
        options.rows, options.features, options.seed, options.labelled, options.distance
    )
    table[:FIRST_ROWS].to_csv(folder / "first.csv", index=False)
    table[FIRST_ROWS:20_000].to_csv(folder / "early.csv", index=False)
    table[FIRST_ROWS:].to_csv(folder / "all.csv", index=False)
    truth, tenth = truth[FIRST_ROWS:], options.rows // 10
    last = np.flatnonzero(truth >= 0)[-tenth:]
    run("discover --dataset first.csv --folds 0 --budget 200 --out run", folder)
    results = {}
    for name, flags in {
        "general, no labels": "--no-label --ignore kind",
        "general": "",
        "classifier": "--task classify --ccf general",
        "discover": "--ccf run",
    }.items():
        run(f"fit --dataset first.csv --out m.json {flags}", folder)
        learn = "stream --model m.json --learn --moving-baseline --out"
        early = run(f"{learn} early.json", folder, "early.csv") / (20_000 - FIRST_ROWS)
        seconds = run(f"{learn} all.json", folder, "all.csv", "out.csv") / len(truth)
        out = pd.read_csv(folder / "out.csv", usecols=["category", "novel", "predicted_class"])
        known = last[truth[last] < 4]
        sizes = [(folder / file).stat().st_size for file in ("early.json", "all.json")]
        results[name] = {
            "ARI": adjusted_rand_score(truth[last], out.category[last]),
            "names": np.mean(out.predicted_class[known] == np.array(list("abcd"))[truth[known]]),
            "glitches": out.novel[truth < 0].mean(),
            "false alarms": out.novel[last].mean(),
            "categories": out.category[last].nunique(),
            "size ratio": sizes[1] / sizes[0],
            "time ratio": seconds / early,
            "µs a row": 1e6 * seconds,
        }
    if options.peers:
        rows = records(table.drop(columns="kind")[FIRST_ROWS:])
        for name, peer in {
            "river KMeans, told 5": cluster.KMeans(5, halflife=0.1, sigma=5, seed=0),
            "river DBSTREAM": cluster.DBSTREAM(1.5 * options.features**0.5, cleanup_interval=100),
        }.items():
            start = time.process_time()
            answers = []
            for number, row in enumerate(rows):
                # DBSTREAM clusters afresh for each answer, so only the last tenth is answered.
                answers.append(peer.predict_one(row) if number >= last[0] else 0)
                peer.learn_one(row)
            seconds = (time.process_time() - start) / len(rows)
            score = adjusted_rand_score(truth[last], np.array(answers)[last])
            results[name] = {"ARI": score, "µs a row": 1e6 * seconds}
    print(pd.DataFrame(results).T.round(3).to_string())


def speed(options: argparse.Namespace, folder: Path) -> None:
    table, _ = drifting(40_000, options.features, options.seed)
    X = table.drop(columns="kind")
    rows = records(X[FIRST_ROWS:])
    models: dict[str, Any] = {
        "river KMeans": cluster.KMeans(5, seed=0),
        "FuzzyART()": FuzzyART().fit(X[:FIRST_ROWS]),
        "FuzzyART(), from no rows": FuzzyART(),
        "FuzzyART(rho=0.7)": FuzzyART(rho=0.7).fit(X[:FIRST_ROWS]),
        "FuzzyARTMAP()": FuzzyARTMAP().fit(X[:FIRST_ROWS], table.kind[:FIRST_ROWS]),
        "FuzzyARTMAP(general)": FuzzyARTMAP("general").fit(X[:FIRST_ROWS], table.kind[:FIRST_ROWS]),
    }
    for name, model in models.items():
        learn, predict = (per_row(call, rows) for call in (model.learn_one, model.predict_one))
        print(f"{name:26} learn_one {learn:6.2f} µs, predict_one {predict:6.2f} µs")
    X.to_csv(folder / "rows.csv", index=False)
    models["FuzzyARTMAP(general)"].save(folder / "m.json")
    ours = run("stream --model m.json --learn", folder, "rows.csv", "out.csv")
    peer, start = cluster.KMeans(5, seed=0), time.process_time()
    with open(folder / "out.csv", "w") as out:
        writer = csv.writer(out)
        for row, _ in stream.iter_csv(folder / "rows.csv", converters=dict.fromkeys(X, float)):
            writer.writerow([*row.values(), peer.predict_one(row)])
            peer.learn_one(row)
    theirs, scale = time.process_time() - start, 1e6 / len(X)
    print(f"CSV to CSV: stream --learn {scale * ours:.2f} µs, river {scale * theirs:.2f} µs")


def per_row(call: Callable[[Any], object], rows: list[Any]) -> float:
    start = time.process_time()
    for row in rows:
        call(row)
    return 1e6 * (time.process_time() - start) / len(rows)


def read(path: Path) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    table = pd.read_csv(path).sample(frac=1, random_state=0)
    return table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1])[0]


def real(options: argparse.Namespace, _: Path) -> None:
    """Each row is answered, then learned. The score is that of the second half."""
    results = {}
    for path in options.tables:
        X, y = read(path)
        rows, half, count = records(MinMaxScaler().fit_transform(X)), len(y) // 2, y.max() + 1
        clusterers = {
            "ARI: ours": FuzzyART(),
            "ours, told k": FuzzyART(categories=count),
            "KMeans, told k": cluster.KMeans(count, halflife=0.1, mu=0.5, sigma=0.1, seed=0),
            "DBSTREAM": cluster.DBSTREAM(0.15 * X.shape[1] ** 0.5, cleanup_interval=100),
        }
        scores = {
            name: adjusted_rand_score(y[half:], through(model, rows)[0][half:])
            for name, model in clusterers.items()
            if options.peers or "ours" in name
        }
        classifiers: dict[str, Any] = {
            "accuracy: prototypes": FuzzyARTMAP("general"),
            "network": FuzzyARTMAP(),
            "KNN": neighbors.KNNClassifier(),
        }
        for name, model in list(classifiers.items())[: 3 if options.peers else 2]:
            right = []
            for row, own in zip(rows, y.tolist(), strict=True):
                right.append(model.predict_one(row) == own)
                model.learn_one(row, own)
            scores[name] = np.mean(right[half:])
        results[path.stem] = scores
    print(pd.DataFrame(results).T.round(3).to_string())


def alarm(options: argparse.Namespace, _: Path) -> None:
    """Each class in turn is left out, and 70% of the other rows are trained on."""
    results = []
    for path in options.tables:
        X, y = read(path)
        for left_out in range(y.max() + 1 if y.max() >= 2 else 0):
            known = np.flatnonzero(y != left_out)
            train, held_out = np.split(known, [len(known) * 7 // 10])
            test = np.concatenate([held_out, np.flatnonzero(y == left_out)])
            is_new, scaled = y[test] == left_out, MinMaxScaler().fit(X[train]).transform(X)
            novelty = {
                "classifier": FuzzyARTMAP(n_jobs=1).fit(X[train], y[train]).novelty(X[test]),
                "general": FuzzyART(n_jobs=1).fit(X[train]).novelty(X[test]),
            }
            rates = {f"{name}: rate": np.mean(n[~is_new] > 0.95) for name, n in novelty.items()}
            if options.peers:
                nearest = NearestNeighbors(n_neighbors=3).fit(scaled[train])
                novelty["3 neighbours"] = nearest.kneighbors(scaled[test])[0].mean(axis=1)
                forest = IsolationForest(random_state=0).fit(scaled[train])
                novelty["isolation forest"] = -forest.score_samples(scaled[test])
            aurocs = {name: roc_auc_score(is_new, n) for name, n in novelty.items()}
            results.append({"table": path.stem, **aurocs, **rates})
    by_table = pd.DataFrame(results).groupby("table").mean()
    by_table.loc["mean"] = by_table.mean()
    print(by_table.round(3).to_string())


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (drift, speed, real, alarm)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--features", type=int, default=8)
    parser.add_argument("--distance", type=float, default=9.0, help="between the nearest classes")
    parser.add_argument("--labelled", type=float, default=0.0, help="the share of later rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        jobs[arguments.job](arguments, Path(scratch))
