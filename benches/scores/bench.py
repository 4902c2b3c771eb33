"""Runs the release build in a folder of its own."""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

ROOT = Path(__file__).resolve().parents[2]


def command_line(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--work", type=Path, required=True, help="where runs and tables go")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/ccf-search")
    return parser


@dataclass
class Bench:
    binary: Path
    work: Path

    def __post_init__(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)

    def ccf(self, *arguments: object) -> Any:
        command = [str(word) for word in (self.binary, *arguments, "--json")]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(command)}\n{done.stderr}")
        return json.loads(done.stdout)

    def save(self, name: str, table: pd.DataFrame) -> Path:
        table.to_csv(self.work / f"{name}.csv", index=False)
        return self.work / f"{name}.csv"

    def run(self, name: str, table: pd.DataFrame, method: str, *flags: object) -> Any:
        folder = self.work / name
        if folder.exists():
            return self.ccf("resume", folder)
        dataset = ["--dataset", self.save(name, table), "--label", "class"]
        return self.ccf(method, *dataset, *flags, "--out", folder)
