"""The Python package's centroids against scikit-learn's k-means, on arrays and one thread."""

from functools import partial

from common import Floats, blobs, duration, fastest, heading, row, times
from ours import Ours
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from ccf_search import FuzzyART

# The plainest distance function, and one that weighs each category by its size.
FUNCTIONS = [
    "if_new(0 - alpha, 0 - sqdist(x, c_j))",
    "if_new(0, (alpha - sqdist(x, c_j)) * sqrt(n_j))",
]


def minibatch(_: Ours) -> None:
    columns = ("Rows × features", "`MiniBatchKMeans`", "Its ARI", "Ours", "Our ARI", "Ratio")
    heading("Default `fit`, against `MiniBatchKMeans` told k", *columns)
    for rows, features in [(1_000_000, 20), (1_000_000, 2), (100_000, 200), (10_000, 20)]:
        values, classes = blobs(rows, features)
        seconds, cells = [], []
        for model in (MiniBatchKMeans(10, random_state=0), FuzzyART(n_jobs=1)):
            with threadpool_limits(1):
                seconds.append(fastest(partial(model.fit, values)))
            cells += [duration(seconds[-1]), f"{adjusted_rand_score(classes, model.labels_):.3f}"]
        row(f"{rows:,} × {features}", *cells, times(seconds[0] / seconds[1]))


def kmeans(_: Ours) -> None:
    columns = ("Rows × features", "Centres", "`KMeans.predict`", "Nearest centroid", "With `n_j`")
    heading("`predict` with a distance function, against `KMeans` with as many centres", *columns)
    for rows, features in [(1_000_000, 2), (1_000_000, 20), (100_000, 200)]:
        values = blobs(rows, features)[0]
        for centres in (10, 100, 400):
            peer = KMeans(centres, n_init=1, random_state=0).fit(values[:5000])
            with threadpool_limits(1):
                peer_seconds = fastest(partial(peer.predict, values))
            cells = []
            for function in FUNCTIONS:
                network, count = with_at_least(centres, function, values[:5000])
                ratio = peer_seconds / fastest(partial(network.predict, values))
                cells.append(times(ratio) + (f" with {count}" if count != centres else ""))
            row(f"{rows:,} × {features}", centres, duration(peer_seconds), *cells)


def with_at_least(centres: int, function: str, values: Floats) -> tuple[FuzzyART, int]:
    """A network with that many categories or a few more, and its count, by bisecting α."""
    low, high, found = 1e-6, 1e3, []
    for _ in range(16):
        alpha = (low * high) ** 0.5
        network = FuzzyART(ccf=function, rho=0, alpha=alpha, epochs=1, shuffle=False, n_jobs=1)
        count = network.fit(values).n_categories_
        if count >= centres:
            low = alpha
            found.append((network, count))
        else:
            high = alpha
    return min(found, key=lambda pair: pair[1])
