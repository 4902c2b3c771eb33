"""Scores the SVM, MDO, and stock and discovered ARTMAP on the same held-out rows.

Needs scikit-learn, pandas, and Debian's weka and r-cran-mlbench.

    python benches/scores/classifiers.py --work /tmp/classifiers
"""

import pandas as pd
from bench import Bench, command_line
from tables import OTHERS

TWO_CLASSES = ["ionosphere", "diabetes", "sonar", "cancer", "wisconsin", "votes"]
SPLITS = 5


def accuracies(bench: Bench, name: str, table: pd.DataFrame, seed: int) -> dict[str, float]:
    dataset = ["--dataset", bench.save(name, table), "--label", "class"]
    margins = bench.ccf("margins", *dataset, "--seed", seed)
    held_out = table.iloc[margins["held_out_rows"]]
    training, run = table.drop(index=held_out.index), f"{name}-classify-{seed}"
    bench.run(run, training, "discover", "--task", "classify", "--folds", 0)
    model = bench.work / "model.json"
    dataset = ["--dataset", bench.save("training", training), "--label", "class"]
    bench.ccf("fit", "--ccf", bench.work / run, *dataset, "--out", model)
    test = bench.ccf("bound", "test", "--model", model, "--dataset", bench.save("new", held_out))
    scores = {classifier["name"]: classifier["accuracy"] for classifier in margins["classifiers"]}
    return scores | {"discovered ARTMAP": 1 - test["errors"] / test["rows"]}


def main() -> None:
    options = command_line(__doc__).parse_args()
    bench, results = Bench(options.binary, options.work), {}
    for name in TWO_CLASSES:
        table = OTHERS[name]()
        splits = [accuracies(bench, name, table, seed) for seed in range(SPLITS)]
        results[name] = pd.DataFrame(splits).mean()
    print(pd.DataFrame(results).T.round(3).to_string())


if __name__ == "__main__":
    main()
