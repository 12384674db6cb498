"""The central types, their statistics, and their files."""

from ..engine.threads import set_threads
from .alignment import Alignment
from .alphabet import DNA, PROTEIN, RNA, Alphabet
from .annealing import anneal, thermodynamics
from .contacts import ContactMap
from .diversity import describe, identity, meff, neff, neff_ccmgen
from .errors import PottsbenchError
from .io.alignments import read_alignment, read_weights, read_wild_type, write_alignment
from .io.arrays import read_array
from .io.folds import read_contact_list, read_folds
from .io.measurements import read_measurements, read_mutants
from .io.models import read_model, read_truth, write_model
from .io.predictions import read_prediction, write_prediction
from .io.structures import read_structure
from .io.tree_objects import as_tree, to_dendropy, to_ete
from .io.trees import read_tree, write_tree
from .lattice import LatticeProtein
from .model import PottsModel
from .mutations import MutationEffects, WildType, mutation_effects
from .numbering import Numbering
from .partners import chains_of, join, species_of
from .prediction import Prediction
from .structure import Chain, ContactList, Structure
from .tree import Tree
from .truth import Model, Truth

__all__ = [
    "DNA",
    "PROTEIN",
    "RNA",
    "Alignment",
    "Alphabet",
    "Chain",
    "ContactList",
    "ContactMap",
    "LatticeProtein",
    "Model",
    "MutationEffects",
    "Numbering",
    "PottsModel",
    "PottsbenchError",
    "Prediction",
    "Structure",
    "Tree",
    "Truth",
    "WildType",
    "anneal",
    "as_tree",
    "chains_of",
    "describe",
    "identity",
    "join",
    "meff",
    "mutation_effects",
    "neff",
    "neff_ccmgen",
    "read_alignment",
    "read_array",
    "read_contact_list",
    "read_folds",
    "read_measurements",
    "read_model",
    "read_mutants",
    "read_prediction",
    "read_structure",
    "read_tree",
    "read_truth",
    "read_weights",
    "read_wild_type",
    "set_threads",
    "species_of",
    "thermodynamics",
    "to_dendropy",
    "to_ete",
    "write_alignment",
    "write_model",
    "write_prediction",
    "write_tree",
]
