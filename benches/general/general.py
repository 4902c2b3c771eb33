"""Repeats the search that tuned `general`, and scores it. Fails if a score has fallen."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import generated
import numpy as np
import pandas as pd
import public
from peers import peers
from sklearn.metrics import adjusted_rand_score

sys.path.append(str(Path(__file__).resolve().parents[1]))

import runner

Tables: TypeAlias = Iterator[tuple[str, pd.DataFrame]]

# The tables that are scored come from other seeds than those that were searched on.
SEARCH_SEED, SCORE_SEED = 100, 200
# `general`'s score is its mean over these seeds of `fit`.
FIT_SEEDS = range(5)
# The least mean ARI, by itself and told the count. On set-aside tables one would guide design.
FLOORS = {"design": (0.51, 0.495), "shapes": (0.955, 0.955), "blobs": (0.99, 0.99)}
# Rows and blobs. These are where a stop rule most often fails.
SMALL_BLOBS = [(100, 2), (100, 2), (100, 3), (100, 12), (200, 20), (300, 40), (1000, 40)]
SEARCH = ["--folds", "0", "--budget", "4000", "--max-nodes", "60"]
# One more start: `discover`'s own forms, and a term for groups that are wholly apart. Without it,
# chance gaps split the blobs of a small table.
START = {
    "expression": "0 - if_new(alpha, sqdist(x, c_j) * sqrt(sqrt(n_j)))",
    "rho": 0,
    "alpha": 1,
    "beta": 1,
    "rules": "standard",
    "merging": {
        "merge": "links / (volume_a * volume_b)",
        "stop": "5 * log((next_eigenvalue + 0.1) / (eigenvalue + 0.1))"
        " + 0.2 * log((next_conductance + 0.003) / (conductance + 0.003))"
        " + 0.75 * log(1.03 - explained) - 9 * largest * concentration - 3.5 * cut"
        " + 0.5 * max(0, explained - 0.6) * log((next_conductance + 1e-6) / (conductance + 1e-6))",
    },
}


def frame(table: generated.Labelled) -> pd.DataFrame:
    rows, classes = table
    columns = [f"x{number + 1}" for number in range(rows.shape[1])]
    return pd.DataFrame(rows.round(4), columns=columns).assign(**{"class": classes})


def real(sources: dict[str, tuple[str, int]]) -> Tables:
    return ((name, public.load(*source)) for name, source in sources.items())


def shapes(seed: int, each: int) -> Tables:
    rng = np.random.default_rng(seed)
    for kind in generated.SHAPES:
        for number in range(each):
            yield f"{kind.__name__}-{number}", frame(generated.shape(kind, rng))


def blob_grid() -> Tables:
    rng = np.random.default_rng(SCORE_SEED)
    for rows in (100, 1000, 10_000, 1_000_000):
        for features in (2, 5, 20, 200):
            for count in (2, 3, 10, 40):
                if rows >= 10 * count and rows * features <= 20_000_000:
                    table = generated.blobs(rng, rows, features, count)
                    yield f"{rows}x{features}-{count}", frame(table)


def ccf(binary: Path, *arguments: object) -> Any:
    return runner.run([binary], *arguments).output


def search(binary: Path, work: Path) -> None:
    """Writes `general.json` into the work folder."""
    rng = np.random.default_rng(SEARCH_SEED)
    blobs = ((f"blobs-{number}", frame(generated.any_blobs(rng))) for number in range(32))
    small = (
        (f"small-{number}", frame(generated.blobs(rng, rows, 2 + number % 3, count)))
        for number, (rows, count) in enumerate(SMALL_BLOBS * 9)
    )
    tables = dict([*real(public.DESIGN), *shapes(SEARCH_SEED, 4), *blobs, *small])
    # Three more samples of each real table, or the generated ones would outweigh them.
    for name in public.DESIGN:
        rows = min(int(0.8 * len(tables[name])), 1000)
        tables |= {f"{name}-{n}": tables[name].sample(rows, random_state=n) for n in range(3)}
    (work / "tables").mkdir()
    for name, table in tables.items():
        table.to_csv(work / "tables" / f"{name}.csv", index=False)
    dataset = ["--dataset", work / "tables", "--label", "class"]
    (work / "start.json").write_text(json.dumps(START))
    ccf(
        binary, "discover", *dataset, *SEARCH, "--start", work / "start.json", "--out", work / "run"
    )
    winner = ccf(binary, "export", work / "run")
    # Nobody will score it on the generated tables, so only the real ones need to be recognised.
    fingerprints = zip(sorted(tables), winner["origin"]["fingerprints"], strict=True)
    winner["origin"]["fingerprints"] = [one for name, one in fingerprints if name in public.DESIGN]
    (work / "general.json").write_text(json.dumps(winner, indent=2) + "\n")


def score(binary: Path, work: Path, tables: Tables, *, has_peers: bool) -> pd.DataFrame:
    """Each table's ARIs. No clusterer sees a label."""
    results = {}
    for name, table in tables:
        classes = table.pop("class")
        table.to_parquet(work / "table.parquet", index=False)
        fit = ["fit", "--dataset", work / "table.parquet", "--no-label"]
        told = ["--categories", classes.nunique()]
        labels = {
            method: [ccf(binary, *fit, *flags, "--seed", seed)["labels"] for seed in FIT_SEEDS]
            for method, flags in [("general", []), ("general told k", told)]
        }
        if has_peers:
            labels["weber"] = [ccf(binary, *fit, "--ccf", "weber")["labels"]]
            others = peers(table.to_numpy(float), classes.nunique())
            labels |= {method: [own] for method, own in others.items()}
        results[name] = {
            method: np.mean([adjusted_rand_score(classes, one) for one in own])
            for method, own in labels.items()
        }
    return pd.DataFrame(results).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "job", choices=["search", "design", "first", "second", "third", "shapes", "blobs"]
    )
    parser.add_argument("--work", type=Path, required=True, help="where runs and tables go")
    parser.add_argument("--binary", type=Path, default=runner.BINARY)
    parser.add_argument("--peers", action="store_true", help="also score the other clusterers")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    if options.job == "search":
        search(options.binary, options.work)
        return
    tables = {
        "design": real(public.DESIGN),
        "first": real(public.FIRST),
        "second": real(public.SECOND),
        "third": real(public.THIRD),
        "shapes": shapes(SCORE_SEED, 5),
        "blobs": blob_grid(),
    }
    scores = score(options.binary, options.work, tables[options.job], has_peers=options.peers)
    print(pd.concat([scores, scores.agg(["mean", "min"])]).round(3).to_string())
    for method, floor in zip(scores, FLOORS.get(options.job, ()), strict=False):
        if scores[method].mean() < floor:
            sys.exit(f"{method} has fallen under {floor}")


if __name__ == "__main__":
    main()
