"""Runs the release build, for every benchmark."""

import json
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BINARY = ROOT / "target" / "release" / "ccf-search"


class CommandFailed(Exception):
    """Its text is the command, and then the command's message."""


@dataclass
class Result:
    output: Any
    seconds: float


def run(program: Sequence[object], *arguments: object, folder: str | None = None) -> Result:
    """A command's JSON output and wall time. `program` is the binary, after any wrapper."""
    command = [str(word) for word in (*program, *arguments, "--json")]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode != 0:
        raise CommandFailed(f"{' '.join(command)}\n{done.stderr.decode()}")
    return Result(json.loads(done.stdout), seconds)
