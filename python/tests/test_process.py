"""Ctrl-C, threads and forks. Each test is a script, so that a hang cannot stop the others."""

import subprocess
import sys

import pytest

PRELUDE = """
import multiprocessing, signal, threading
import numpy as np
from ccf_search import *
X = np.random.default_rng(0).random((100_000, 40))
y = np.arange(len(X)) % 3
"""

# The timer is Python code, so it can fire only while the work has released the GIL.
INTERRUPT = """
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    {endless}
except KeyboardInterrupt:
    print(FuzzyART(rho=1).fit(X[:9]).n_categories_)
"""

FORK = """
def work(_):
    return FuzzyART(rho=0.1, epochs=1).fit(X[:8000]).predict(X[:8000]).tolist()
expected = work(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, range(2)) == [expected] * 2)
"""


def run(script):
    command = [sys.executable, "-c", PRELUDE + script]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=60, check=True).stdout


@pytest.mark.parametrize(
    "endless",
    [
        "FuzzyART(rho=0.5, beta=1e-4, epochs=10**9, rules='published').fit(X)",
        "ChoiceFunctionSearch(budget=10**12).fit(X[:300], y[:300])",
    ],
)
def test_ctrl_c_stops_the_work(endless):
    assert run(INTERRUPT.format(endless=endless)) == "9\n"


def test_a_forked_child_works():
    assert run(FORK) == "True\n"
