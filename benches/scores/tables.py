"""Real tables, each with its classes in a column named "class"."""

import io
import subprocess
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from scipy.io import arff
from sklearn.datasets import load_breast_cancer

WEKA = Path("/usr/share/doc/weka/examples")
MOST_ROWS = 5000


def weka(name: str) -> pd.DataFrame:
    table = pd.DataFrame(arff.loadarff(WEKA / f"{name}.arff")[0])
    return table.assign(**{"class": table["class"].str.decode("ascii")})


def mlbench(name: str, label: str) -> pd.DataFrame:
    """Complete rows, with factors as their numbers."""
    script = f'data({name}, package="mlbench"); write.csv(na.omit(data.matrix({name})))'
    text = subprocess.check_output(["Rscript", "-e", script], text=True)
    table = pd.read_csv(io.StringIO(text), index_col=0).rename(columns={label: "class"})
    return table.sample(MOST_ROWS, random_state=0) if len(table) > MOST_ROWS else table


BUILT_IN = ["iris", "wine", "glass"]
OTHERS: dict[str, Callable[[], pd.DataFrame]] = {
    "ionosphere": lambda: weka("ionosphere"),
    "diabetes": lambda: weka("diabetes"),
    "segment": lambda: weka("segment-challenge"),
    "vehicle": lambda: mlbench("Vehicle", "Class"),
    "vowel": lambda: mlbench("Vowel", "Class").drop(columns="V1"),
    # No setting was chosen by the scores of the rest.
    "sonar": lambda: mlbench("Sonar", "Class"),
    "zoo": lambda: mlbench("Zoo", "type"),
    "cancer": lambda: load_breast_cancer(as_frame=True).frame.rename(columns={"target": "class"}),
    "satellite": lambda: mlbench("Satellite", "classes"),
    "letter": lambda: mlbench("LetterRecognition", "lettr"),
    "wisconsin": lambda: mlbench("BreastCancer", "Class").drop(columns="Id"),
    "votes": lambda: mlbench("HouseVotes84", "Class"),
    "soybean": lambda: mlbench("Soybean", "Class"),
}
