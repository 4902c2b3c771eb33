"""Scores `discover` beside k-means, a Gaussian mixture and a linear classifier, on the same folds.

Needs scikit-learn, pandas, and Debian's weka and r-cran-mlbench. Runs are kept in --work, and a
finished one is not run again.

    python benches/scores/discover.py --work /tmp/discover [--study DIR] [TABLE ...]
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bench import ROOT, Bench, command_line
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler
from tables import BUILT_IN, MOST_ROWS, OTHERS

# Tables with more rows than this get fewer folds, to save time.
SMALL = 300
FEWER_FOLDS = 4
# For the left-out classes and the shuffled labels, which take many more searches.
SMALL_BUDGET = 1000
LEFT_OUT_CLASSES = 3
STREAMS = 10
FEW_LABELS = 150


def features(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=["class", "fold"], errors="ignore")


def fold_flags(table: pd.DataFrame) -> list[object]:
    if "fold" in table:
        return ["--fold-column", "fold"]
    return ["--folds", FEWER_FOLDS] if len(table) > SMALL else []


def peers(table: pd.DataFrame, summary: Any) -> dict[str, float]:
    """Mean held-out ARI on a run's folds. The two clusterers are told the number of classes."""
    rows, classes = features(table).to_numpy(float), pd.factorize(table["class"])[0]
    count = classes.max() + 1
    models = {
        "k-means": KMeans(count, n_init=10, random_state=0),
        "mixture": GaussianMixture(count, n_init=3, random_state=0),
        "LDA": LinearDiscriminantAnalysis(),
    }
    scores: dict[str, list[float]] = {name: [] for name in models}
    for trial in summary["trials"]:
        held = np.isin(np.arange(len(rows)), trial["held_out_rows"])
        scaled = MinMaxScaler(clip=True).fit(rows[~held]).transform(rows)
        for name, model in models.items():
            labels = model.fit(scaled[~held], classes[~held]).predict(scaled[held])
            scores[name].append(adjusted_rand_score(classes[held], labels))
    return {name: float(np.mean(values)) for name, values in scores.items()}


def new_class(bench: Bench, name: str, table: pd.DataFrame) -> dict[str, float]:
    """Searches and trains on two thirds of the rows, less one class. Then the network goes on
    with the last third, all classes included, and without labels."""
    table = table.drop(columns="fold", errors="ignore")
    classes = table["class"].drop_duplicates().sort_values()
    if len(classes) < 3:
        return {}
    early, late = train_test_split(table, test_size=1 / 3, stratify=table["class"], random_state=0)
    later = bench.save(f"{name}-later", features(late))
    model, results = bench.work / "model.json", []
    for number, left_out in enumerate(classes.sample(LEFT_OUT_CLASSES, random_state=0)):
        run, known = f"{name}-without-{number}", early[early["class"] != left_out]
        bench.run(run, known, "discover", "--folds", 0, "--budget", SMALL_BUDGET)
        first = ["--ccf", bench.work / run, "--dataset", bench.save("first", features(known))]
        is_new = (late["class"] == left_out).to_numpy()
        for seed in range(STREAMS):
            old = bench.ccf("fit", *first, "--no-label", "--seed", seed, "--out", model)
            more = ["--model", model, "--dataset", later, "--no-label", "--seed", seed]
            labels = np.array(bench.ccf("fit", *more)["labels"])
            opened = labels[labels >= old["categories"]]
            has_own = any(is_new[labels == label].mean() > 0.5 for label in set(opened))
            results.append(
                {
                    "ARI with a new class": adjusted_rand_score(late["class"], labels),
                    "opens a category": has_own,
                    "its rows in new ones": np.mean(labels[is_new] >= old["categories"]),
                }
            )
    return {str(key): value for key, value in pd.DataFrame(results).mean().items()}


def from_few_labels(bench: Bench, name: str, table: pd.DataFrame) -> dict[str, float]:
    """Searches on a few rows. Then new networks cluster all the others, without labels."""
    if len(table) < 4 * FEW_LABELS:
        return {}
    few, rest = train_test_split(table, train_size=FEW_LABELS, random_state=0)
    bench.run(f"{name}-few", few, "discover", "--folds", 0)
    command = ["fit", "--ccf", bench.work / f"{name}-few", "--no-label"]
    command += ["--dataset", bench.save("rest", features(rest))]
    labels = [bench.ccf(*command, "--seed", seed)["labels"] for seed in range(STREAMS)]
    return {"few labels": float(np.mean([adjusted_rand_score(rest["class"], x) for x in labels]))}


def measure(bench: Bench, name: str, table: pd.DataFrame) -> dict[str, float]:
    folds = fold_flags(table)
    summary = bench.run(name, table, "discover", *folds)
    result = {
        "rows": len(table),
        "features": features(table).shape[1],
        "classes": table["class"].nunique(),
        "discover": summary["score"]["mean"],
        "sd": summary["score"]["sd"],
        "categories": np.mean([trial["categories"] for trial in summary["trials"]]),
        "tuned stock": summary["baselines"]["tuned"]["mean"],
    }
    result |= peers(table, summary) | new_class(bench, name, table)
    result |= from_few_labels(bench, name, table)
    if len(table) < MOST_ROWS:
        noise = table.assign(**{"class": np.random.default_rng(0).permutation(table["class"])})
        control = bench.run(f"{name}-shuffled", noise, "discover", *folds, "--budget", SMALL_BUDGET)
        result["shuffled"] = control["score"]["mean"]
    if name in BUILT_IN:
        result["nmcs"] = bench.run(f"{name}-nmcs", table, "nmcs", *folds)["score"]["mean"]
        flags = [*folds, "--protocol", "published"]
        published = bench.run(f"{name}-published", table, "discover", *flags)
        result["published protocol"] = published["score"]["mean"]
    return result


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("tables", nargs="*", default=[*BUILT_IN, *OTHERS], metavar="TABLE")
    parser.add_argument(
        "--study",
        type=Path,
        default=ROOT / "datasets",
        help="a folder with iris.csv, wine.csv and glass.csv, whose `fold` column is used",
    )
    options = parser.parse_args()
    if unknown := set(options.tables) - {*BUILT_IN, *OTHERS}:
        parser.error(f"no table {unknown.pop()}; there are {', '.join([*BUILT_IN, *OTHERS])}")
    bench, results = Bench(options.binary, options.work), {}
    for name in options.tables:
        table = pd.read_csv(options.study / f"{name}.csv") if name in BUILT_IN else OTHERS[name]()
        results[name] = measure(bench, name, table)
        print(f"{name} is done", flush=True)
    print(pd.DataFrame(results).T.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
