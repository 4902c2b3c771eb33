"""Made-up tables with known clusters: shapes in two or three dimensions, and plain blobs."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Labelled: TypeAlias = tuple[Floats, NDArray[np.int64]]
Shape: TypeAlias = Callable[[Generator, int], list[Floats]]


def arc(rng: Generator, rows: int, radius: float, turns: float = 1.0) -> Floats:
    angle = rng.uniform(0, 2 * np.pi * turns, rows)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def blurred(rng: Generator, parts: list[Floats], low: float, high: float) -> list[Floats]:
    noise = rng.uniform(low, high)
    return [part + rng.normal(0, noise, part.shape) for part in parts]


def centres(rng: Generator, count: int, features: int, gap: float) -> Floats:
    """Random places, of which no two are nearer than `gap`."""
    side, placed = gap / np.sqrt(features), [np.zeros(features)]
    while len(placed) < count:
        place = rng.uniform(-side, side, features)
        if np.linalg.norm(np.array(placed) - place, axis=1).min() >= gap:
            placed.append(place)
        else:
            side *= 1.01
    return np.array(placed)


def moons(rng: Generator, rows: int) -> list[Floats]:
    upper, lower = (arc(rng, rows // 2, 1, 0.5) for _ in range(2))
    return blurred(rng, [upper, np.array([1, 0.5]) - lower], 0.04, 0.11)


def rings(rng: Generator, rows: int) -> list[Floats]:
    radii = rng.uniform(0.0, 1.5) + np.arange(rng.integers(2, 4))
    shares = radii + 1 if rng.random() < 0.5 else np.ones(len(radii))
    sizes = (rows * shares / shares.sum()).astype(int)
    return blurred(rng, [arc(rng, n, r) for n, r in zip(sizes, radii, strict=True)], 0.05, 0.13)


def spirals(rng: Generator, rows: int) -> list[Floats]:
    arms, turns = rng.integers(2, 4), rng.uniform(0.7, 1.3)
    parts = []
    for arm in range(arms):
        along = np.sqrt(rng.uniform(0.05, 1, rows // arms)) * turns
        angle = 2 * np.pi * (along + arm / arms)
        parts.append(arms * along[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]))
    return blurred(rng, parts, 0.03, 0.08)


def chains(rng: Generator, rows: int) -> list[Floats]:
    """Interlocked rings in three dimensions."""
    links = int(rng.integers(2, 5))
    parts = [
        np.insert(arc(rng, rows // links, 1), 1 + link % 2, 0, axis=1) + [1.35 * link, 0, 0]
        for link in range(links)
    ]
    return blurred(rng, parts, 0.03, 0.09)


def stripes(rng: Generator, rows: int) -> list[Floats]:
    """Parallel lines or waves, turned by any angle."""
    count, length, wave = rng.integers(2, 6), rng.uniform(3, 9), rng.choice([0, 0.4])
    angle = rng.choice([0, rng.uniform(0, np.pi)])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    along = rng.uniform(0, length, (count, rows // count))
    parts = [np.column_stack([x, i + wave * np.sin(1.5 * x)]) @ turn for i, x in enumerate(along)]
    return blurred(rng, parts, 0.04, 0.11)


def slanted(rng: Generator, rows: int) -> list[Floats]:
    count, features = int(rng.integers(2, 7)), rng.choice([2, 2, 2, 3, 5])
    turns = [np.linalg.qr(rng.normal(size=(features, features)))[0] for _ in range(2)]
    shear = turns[0] * np.geomspace(1, rng.uniform(2, 5), features) @ turns[1]
    places = centres(rng, count, features, rng.uniform(5.5, 9))
    return [rng.normal(place, 1, (rows // count, features)) @ shear for place in places]


def touching(rng: Generator, rows: int) -> list[Floats]:
    count, features = int(rng.integers(2, 10)), rng.choice([2, 2, 2, 3, 10, 30])
    places = centres(rng, count, features, rng.uniform(3.5, 5))
    return [rng.normal(place, 1, (rows // count, features)) for place in places]


def unequal(rng: Generator, rows: int) -> list[Floats]:
    count, features = int(rng.integers(2, 7)), rng.choice([2, 2, 2, 3, 8])
    shares = rng.permutation(np.geomspace(1, rng.choice([1.5, 8, 25]), count))
    spreads = rng.permutation(np.geomspace(1, rng.choice([1, 0.4, 0.2]), count))
    places = centres(rng, count, features, rng.uniform(4.5, 8))
    return [
        rng.normal(place, spread, (max(15, int(rows * share / shares.sum())), features))
        for place, spread, share in zip(places, spreads, shares, strict=True)
    ]


SHAPES: list[Shape] = [moons, rings, spirals, chains, stripes, slanted, touching, unequal]


def shuffled(rng: Generator, parts: list[Floats]) -> Labelled:
    classes = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    order = rng.permutation(len(classes))
    return np.vstack(parts)[order], classes[order]


def shape(kind: Shape, rng: Generator) -> Labelled:
    return shuffled(rng, kind(rng, int(rng.choice([500, 1000, 1500, 2000, 3000]))))


def blobs(rng: Generator, rows: int, features: int, count: int) -> Labelled:
    """Round clusters of one size, from just clear of one another to far apart."""
    gap = 5 + np.sqrt(features)
    # Scaling stretches a feature that tells nothing, and so draws the blobs out.
    telling = features - int(features > 2 and count <= 5 and rng.random() < 0.5)
    places = centres(rng, count, telling, gap * rng.choice([1, 1, 1.5, 3, 6]))
    places = np.pad(places, ((0, 0), (0, features - telling)))
    # Far groups of near blobs must not pass for the blobs themselves.
    places[: count // 2, 0] += rng.choice([0, 0, 1]) * 2 * np.ptp(places[:, 0])
    return shuffled(rng, [rng.normal(place, 1, (rows // count, features)) for place in places])


def any_blobs(rng: Generator) -> Labelled:
    rows = int(rng.choice([100, 100, 150, 300, 600, 2000, 5000]))
    count = rng.choice([k for k in (2, 2, 3, 3, 4, 5, 8, 10, 15, 20, 30, 40) if 7 * k <= rows])
    return blobs(rng, rows, int(rng.choice([1, 2, 2, 3, 5, 10, 20, 50, 200])), int(count))
