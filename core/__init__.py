"""The central types, their statistics, and their files."""

from ..engine.threads import set_threads
from .alignment import Alignment
from .alphabet import DNA, PROTEIN, RNA, Alphabet
from .contacts import ContactMap
from .diversity import describe, identity, meff, neff, neff_ccmgen
from .errors import PottsbenchError
from .io.alignments import read_alignment, read_weights, write_alignment
from .io.arrays import read_array
from .io.folds import read_contact_list, read_folds
from .io.models import read_model, read_truth, write_model
from .io.predictions import read_prediction, write_prediction
from .io.structures import read_structure
from .io.tree_objects import as_tree, to_dendropy, to_ete
from .io.trees import read_tree, write_tree
from .lattice import LatticeProtein
from .model import PottsModel
from .numbering import Numbering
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
    "Numbering",
    "PottsModel",
    "PottsbenchError",
    "Prediction",
    "Structure",
    "Tree",
    "Truth",
    "as_tree",
    "describe",
    "identity",
    "meff",
    "neff",
    "neff_ccmgen",
    "read_alignment",
    "read_array",
    "read_contact_list",
    "read_folds",
    "read_model",
    "read_prediction",
    "read_structure",
    "read_tree",
    "read_truth",
    "read_weights",
    "set_threads",
    "to_dendropy",
    "to_ete",
    "write_alignment",
    "write_model",
    "write_prediction",
    "write_tree",
]
