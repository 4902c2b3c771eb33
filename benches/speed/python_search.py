"""A candidate's fitness as a Python user gets it today: DEAP driving a subclass of artlib."""

import ast
import builtins
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from artlib import FuzzyART
from artlib.common.utils import fuzzy_and, l1norm
from common import Classes, Floats
from deap import gp
from ours import Parameters
from sklearn.metrics import adjusted_rand_score

ORDERS, EPOCHS = 8, 9
OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "protected_div"}


def protected_div(a: float, b: float) -> float:
    return 1.0 if b == 0 else a / b


def primitives() -> Any:
    vector = np.ndarray
    symbols = gp.PrimitiveSetTyped("choice", [vector, vector, float], float)
    symbols.context["__builtins__"] = builtins  # numba imports when it first compiles
    symbols.renameArguments(ARG0="A", ARG1="w_j", ARG2="alpha")
    for function in (operator.add, operator.sub, operator.mul, protected_div):
        symbols.addPrimitive(function, [float, float], float)
    symbols.addPrimitive(fuzzy_and, [vector, vector], vector, name="fuzzy_and")
    symbols.addPrimitive(np.maximum, [vector, vector], vector, name="fuzzy_or")
    symbols.addPrimitive(l1norm, [vector], float, name="norm")
    return symbols


def prefix(node: ast.expr) -> str:
    if isinstance(node, ast.BinOp):
        return f"{OPERATORS[type(node.op)]}({prefix(node.left)}, {prefix(node.right)})"
    return ast.unparse(node)


def deap_tree(text: str) -> Any:
    python = text.replace("and(", "fuzzy_and(").replace("or(", "fuzzy_or(")
    return gp.PrimitiveTree.from_string(prefix(ast.parse(python, mode="eval").body), primitives())


class EvolvedART(FuzzyART):  # type: ignore[misc]
    choice: Callable[[Floats, Floats, float], float]
    uncommitted: float

    def category_choice(self, i: Floats, w: Floats, params: dict[str, float]) -> tuple[float, None]:
        # artlib has no uncommitted node. It skips a NaN, so this gives both sides the same work.
        activation = self.choice(i, w, params["alpha"])
        return (activation if activation >= self.uncommitted else np.nan), None


def evaluate(
    tree: Any, coded: Floats, classes: Classes, parameters: Parameters
) -> tuple[float, float, float] | None:
    """The mean ARI, categories and epochs over the orders, or None past one category a row."""
    choice = gp.compile(tree, primitives())
    rng = np.random.default_rng(0)
    results = []
    for _ in range(ORDERS):
        network = EvolvedART(*parameters)
        network.choice = choice
        network.uncommitted = choice(coded[0], np.ones(coded.shape[1]), parameters[1])
        categories = epochs = 0
        while epochs < EPOCHS:
            order = rng.permutation(len(coded))
            # Row by row once it is close, so that it is stopped as early as ours.
            step = 1 if categories > 0.9 * len(coded) else len(coded)
            for start in range(0, len(coded), step):
                network.partial_fit(coded[order[start : start + step]])
                if network.n_clusters > len(coded):
                    return None
            epochs += 1
            if network.n_clusters == categories:
                break
            categories = network.n_clusters
        score = adjusted_rand_score(classes[order], network.labels_[-len(coded) :])
        results.append((score, categories, epochs))
    mean = np.mean(results, axis=0)
    return mean[0], mean[1], mean[2]
