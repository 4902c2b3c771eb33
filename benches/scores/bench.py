"""Runs the release build in a folder of its own."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

sys.path.append(str(Path(__file__).resolve().parents[1]))

import runner

ROOT = runner.ROOT


def command_line(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--work", type=Path, required=True, help="where runs and tables go")
    parser.add_argument("--binary", type=Path, default=runner.BINARY)
    return parser


@dataclass
class Bench:
    binary: Path
    work: Path

    def __post_init__(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)

    def ccf(self, *arguments: object) -> Any:
        return runner.run([self.binary], *arguments).output

    def save(self, name: str, table: pd.DataFrame) -> Path:
        table.to_csv(self.work / f"{name}.csv", index=False)
        return self.work / f"{name}.csv"

    def run(self, name: str, table: pd.DataFrame, method: str, *flags: object) -> Any:
        folder = self.work / name
        if folder.exists():
            return self.ccf("resume", folder)
        dataset = ["--dataset", self.save(name, table), "--label", "class"]
        return self.ccf(method, *dataset, *flags, "--out", folder)
