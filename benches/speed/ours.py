"""Times the release build."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1]))

import runner
from runner import BINARY, ROOT, CommandFailed, Result

__all__ = ["BINARY", "ROOT", "CommandFailed", "Ours", "Parameters", "flags"]

Parameters = tuple[float, float, float]


def flags(parameters: Parameters) -> list[object]:
    rho, alpha, beta = parameters
    return ["--rho", rho, "--alpha", alpha, "--beta", beta]


@dataclass
class Ours:
    binary: Path
    folder: Path

    def run(self, *arguments: object, threads: int = 1, under: tuple[str, ...] = ()) -> Result:
        with tempfile.TemporaryDirectory(dir=self.folder) as runs:
            return runner.run([*under, self.binary], *arguments, "--threads", threads, folder=runs)

    def best(self, *arguments: object, threads: int = 1) -> Result:
        """The least of each time over up to seven runs, or over as many as start in ten seconds."""
        results: list[Result] = []
        while len(results) < 7 and sum(result.seconds for result in results) < 10:
            results.append(self.run(*arguments, threads=threads))
        output = results[0].output
        for key in {"train_seconds", "predict_seconds", "library_seconds"} & output.keys():
            output[key] = min(result.output[key] for result in results)
        return Result(output, min(result.seconds for result in results))

    def with_memory(self, *arguments: object, threads: int = 1) -> tuple[Result, int]:
        """Also the peak in megabytes. GNU time measures it: a forked child inherits our own."""
        report = self.folder / "memory"
        result = self.run(
            *arguments, threads=threads, under=("time", "-f", "%M", "-o", str(report))
        )
        return result, round(int(report.read_text()) * 1.024 / 1000)

    def trainings(self, table: str, parameters: Parameters, functions: list[str]) -> list[Any]:
        """Through the library; see training.rs."""
        command = ["cargo", "bench", "--quiet", "--bench", "training", "--", table]
        command += [*map(str, parameters), *functions]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def proposals(self, *arguments: object) -> list[str]:
        """The distinct candidates of a search, in order."""
        trace = self.folder / "trace.jsonl"
        trace.unlink(missing_ok=True)
        self.run(*arguments, "--trace", trace)
        lines = trace.read_text().splitlines()
        return list(dict.fromkeys(json.loads(line)["expression"] for line in lines))
