"""Run by CCMgen's Python: prints its Gibbs updates per second on a .braw model, for chains and on two trees."""

import sys
import timeit

import numpy as np
from ccmpred import parameter_handling, raw, sampling, trees

model = raw.parse_msgpack(sys.argv[1])
vector = parameter_handling.structured_to_linear(model.x_single, model.x_pair, nogapstate=True, padding=False)
rows = np.random.default_rng(1).integers(20, size=(100, model.ncol), dtype=np.uint8)


def chains() -> None:
    sampling.gibbs_sample_sequences(vector, rows, 4)


def on_tree(kind: str, depth: int) -> tuple:
    """64 leaves, with two updates a site on each branch."""
    tree = getattr(trees, f"create_{kind}_tree")(64, root_name="root")
    branches = [clade.branch_length for clade in tree.find_clades() if clade.name != "root"]
    updates = sum(int(length * 2 * depth * model.ncol) for length in branches)
    return lambda: sampling.mutate_along_phylogeny(tree, rows[0], 2 * depth, vector), updates


for work, updates in ((chains, 4 * rows.size), on_tree("star", 1), on_tree("binary", 6)):
    print("rate", updates / min(timeit.repeat(work, number=1, repeat=3)))
