"""The alarm on rows in time order.

    python benches/alarms.py pumps FOLDER
    python benches/alarms.py smooth

FOLDER has logs of the Skoltech Anomaly Benchmark (Katser and Kozitsin 2020, waico/SKAB), and
`healthy.csv.gz`, its log without faults. The binary is $CCF_SEARCH, else the release build.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from runner import BINARY, run
from scipy.signal import lfilter

PROGRAM = os.environ.get("CCF_SEARCH", str(BINARY))


def novel(table: pd.DataFrame, training_rows: int) -> NDArray[np.bool_]:
    """Which of the later rows a model of the first ones flags."""
    with tempfile.TemporaryDirectory() as folder:
        table[:training_rows].to_csv(f"{folder}/first.csv", index=False)
        table[training_rows:].to_csv(f"{folder}/later.csv", index=False)
        run([PROGRAM], "fit", "--dataset=first.csv", "--no-label", "--out=m.json", folder=folder)
        answers = run([PROGRAM], "predict", "--dataset=later.csv", "--model=m.json", folder=folder)
    return np.array(answers.output["novel"])


def pumps(folder: Path) -> None:
    """The benchmark's protocol: each log's first 400 rows are trained on."""
    flags, faults = [], []
    for path in sorted(folder.glob("*-*.csv*")):
        log = pd.read_csv(path, sep=";")
        flags.append(novel(log.drop(columns=["datetime", "anomaly", "changepoint"]), 400))
        faults.append(log["anomaly"][400:].to_numpy() > 0)
    flag, fault = np.concatenate(flags), np.concatenate(faults)
    f1 = 2 * np.sum(flag & fault) / (flag.sum() + fault.sum())
    print(f"{len(flags)} logs: F1 {f1:.3f}, false alarms {flag[~fault].mean():.3f}", end="")
    print(f", missed {1 - flag[fault].mean():.3f}")
    if (folder / "healthy.csv.gz").exists():
        healthy = pd.read_csv(folder / "healthy.csv.gz", sep=";").drop(columns="datetime")
        for rows in (2000, 5000):
            print(f"healthy, from {rows} rows: {novel(healthy, rows).mean():.3f} novel")


def smooth() -> None:
    """Steady processes of six columns, with lag-one correlations from 0.9 to 0.99."""
    rng, rates = np.random.default_rng(0), []
    for correlation in np.linspace(0.9, 0.99, 10):
        rows = lfilter([1], [1, -correlation], rng.normal(size=(4500, 6)), axis=0)[500:]
        rates.append(novel(pd.DataFrame(rows.round(2)).add_prefix("x"), 2000).mean())
    print(f"mean {np.mean(rates):.3f} novel, at most {max(rates):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["pumps", "smooth"])
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    arguments = parser.parse_args()
    pumps(arguments.folder) if arguments.job == "pumps" else smooth()
