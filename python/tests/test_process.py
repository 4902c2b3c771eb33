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

SMALL_BATCHES = """
def work(_):
    network = FuzzyART(rho=0.1).partial_fit(X[:50]).partial_fit(X[50:150])
    network.learn_one(X[0])
    return network.predict(X[:150]).tolist()
expected = work(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, range(2)) == [expected] * 2)
"""

THREADS = """
from concurrent.futures import ThreadPoolExecutor
network = FuzzyART(rho=0.1).fit(X[:200])
expected, answers = network.predict(X[:10_000]), set()
with ThreadPoolExecutor(2) as pool:
    batches = [pool.submit(network.predict, X[:10_000]) for _ in range(4)]
    while not batches[-1].done():
        answers.add(network.predict_one(X[0]))
print(answers == {expected[0]} and all((own.result() == expected).all() for own in batches))
"""

WITHOUT_RIVER = """
network = FuzzyARTMAP().fit(X[:9], y[:9])
print(network.predict_one(X[1]))
"""


def run(script, before=""):
    command = [sys.executable, "-c", before + PRELUDE + script]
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


@pytest.mark.parametrize("script", [FORK, SMALL_BATCHES], ids=["fit", "partial_fit"])
def test_a_forked_child_works(script):
    assert run(script) == "True\n"


def test_threads_predict_batches_and_rows_at_once():
    assert run(THREADS) == "True\n"


def test_river_is_optional():
    assert run(WITHOUT_RIVER, before="import sys; sys.modules['river'] = None") == "1\n"
