"""Scores each search beside its baselines: one run on each table of a folder, averaged.

The tables are CSV files with a column named class. Runs are kept in --work, and a finished one is
not run again.

    python benches/scores/methods.py --work /tmp/searches TABLES [--folds 3]
"""

from pathlib import Path

import pandas as pd
from bench import Bench, command_line

METHODS = {
    "random": ("nmcs", "--level", "0"),
    "nmcs": ("nmcs",),
    "gp": ("gp",),
    "discover": ("discover",),
}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--folds", type=int, default=10)
    options = parser.parse_args()
    bench, results = Bench(options.binary, options.work), []
    for path in sorted(options.tables.glob("*.csv")):
        for name, command in METHODS.items():
            run = f"{path.stem}-{name}"
            summary = bench.run(run, pd.read_csv(path), *command, "--folds", options.folds)
            baselines = {name: score["mean"] for name, score in summary["baselines"].items()}
            results.append({"method": name, "score": summary["score"]["mean"]} | baselines)
    print(pd.DataFrame(results).groupby("method", sort=False).mean().round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
