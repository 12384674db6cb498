"""Ground truths, trees, and evolution to a chosen diversity."""

from .dataset import DataSet
from .diversity import Diversity, Identity, Meff, Neff, UnreachableError
from .evolution import evolve, sample
from .fitted import fitted_truth
from .trees import binary_tree, star_tree

__all__ = [
    "DataSet",
    "Diversity",
    "Identity",
    "Meff",
    "Neff",
    "UnreachableError",
    "binary_tree",
    "evolve",
    "fitted_truth",
    "sample",
    "star_tree",
]
