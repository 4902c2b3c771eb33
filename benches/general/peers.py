"""The clusterers that `general` is measured against, on features scaled to [0, 1]."""

import random
from typing import Any

import igraph
from generated import Floats
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import minmax_scale

COUNTS = [2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 26, 32]
NEIGHBOURS = 15


def peers(rows: Floats, classes: int) -> dict[str, Any]:
    """Each one's labels. Only the last is told the number of classes."""
    rows = minmax_scale(rows)
    by_count = [KMeans(k, n_init=3, random_state=0).fit_predict(rows) for k in COUNTS]
    mixtures = [
        GaussianMixture(k, covariance_type="diag", random_state=0).fit(rows) for k in COUNTS
    ]
    edges = zip(*kneighbors_graph(rows, NEIGHBOURS).nonzero(), strict=True)
    graph = igraph.Graph(len(rows), list(edges)).simplify()
    # igraph draws from Python's own generator.
    random.seed(0)
    return {
        "k-means by silhouette": max(by_count, key=lambda labels: silhouette_score(rows, labels)),
        "mixture by BIC": min(mixtures, key=lambda mixture: mixture.bic(rows)).predict(rows),
        "Leiden": graph.community_leiden("modularity").membership,
        "HDBSCAN": HDBSCAN(max(5, len(rows) // 100), copy=True).fit_predict(rows),
        "k-means told k": KMeans(classes, n_init=10, random_state=0).fit_predict(rows),
    }
