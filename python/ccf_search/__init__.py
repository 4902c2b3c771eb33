"""Fuzzy ART and Fuzzy ARTMAP for scikit-learn, and a search for better choice functions."""

from ._native import VERSION, Winner
from ._networks import FuzzyART, FuzzyARTMAP
from ._search import ChoiceFunctionSearch

__all__ = ["ChoiceFunctionSearch", "FuzzyART", "FuzzyARTMAP", "Winner"]
__version__ = VERSION
