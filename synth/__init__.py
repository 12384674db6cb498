"""Ground truths, trees, and evolution to a chosen diversity."""

from .complex import complex_truth
from .controls import shuffled
from .dataset import DataSet, replicate_seed, write_replicates
from .diversity import Diversity, Identity, Meff, Neff, UnreachableError
from .evolution import evolve, sample, typical_rows
from .fitted import fitted_truth
from .lattice import lattice_truth, potts_from_lattice
from .random import random_truth
from .scenario import Scenario
from .trees import binary_tree, coalescent_tree, star_tree, yule_tree
from .twin import family_tree
from .variants import masked, null_truth, permuted, scaled, with_frequencies_of
from .verify import read_dataset, verify

__all__ = [
    "DataSet",
    "Diversity",
    "Identity",
    "Meff",
    "Neff",
    "Scenario",
    "UnreachableError",
    "binary_tree",
    "coalescent_tree",
    "complex_truth",
    "evolve",
    "family_tree",
    "fitted_truth",
    "lattice_truth",
    "masked",
    "null_truth",
    "permuted",
    "potts_from_lattice",
    "random_truth",
    "read_dataset",
    "replicate_seed",
    "sample",
    "scaled",
    "shuffled",
    "star_tree",
    "typical_rows",
    "verify",
    "with_frequencies_of",
    "write_replicates",
    "yule_tree",
]
