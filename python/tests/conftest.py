import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("CCF_SEARCH", ROOT / "target/debug/ccf-search")).resolve()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the binary in the test's own folder, and gives its JSON."""
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        command = [BINARY, *arguments.split(), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def wine():
    X = pd.read_csv(ROOT / "datasets/wine.csv")
    return X, X.pop("class")
