"""Times ccf-search beside its peers, and prints the ratios as Markdown tables.

Needs GNU time, pandas 3.1, and `pip install . artlib deap` in the checkout.
Usage: python benches/speed [SECTION...]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import networks
import package
import scale
import searches
from ours import ROOT, Ours

SECTIONS: dict[str, Callable[[Ours], None]] = {
    "fit": networks.fit,
    "artmap": networks.artmap,
    "predict": networks.predict,
    "training": searches.training,
    "search": searches.search,
    "threads": searches.threads,
    "python": package.overhead,
    "reading": scale.reading,
    "growth": scale.growth,
}


def main() -> None:
    chosen = sys.argv[1:] or list(SECTIONS)
    if not set(chosen) <= set(SECTIONS):
        sys.exit(f"{__doc__}Sections: {', '.join(SECTIONS)}")
    build = ["cargo", "build", "--quiet", "--release", "--bin", "ccf-search", "--bench", "training"]
    subprocess.run(build, cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen:
            SECTIONS[name](Ours(Path(folder)))


main()
