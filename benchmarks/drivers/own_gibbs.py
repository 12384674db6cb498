"""Prints our Gibbs updates per second on a model, with a number of threads: for chains, and on two trees.

On trees the whole of `evolve` counts: 16,384 leaves, at about two updates a site on each branch.
"""

import sys
import timeit
from functools import partial

import numpy as np

from pottsbench.core import read_model, set_threads
from pottsbench.engine.streams import stream_keys
from pottsbench.synth import binary_tree, evolve, star_tree

model = read_model(sys.argv[1])
set_threads(int(sys.argv[2]))
chains, keys = np.zeros((8192, model.length), np.uint8), stream_keys(1, "benchmark", 8192)
print("rate", 4 * chains.size / min(timeit.repeat(partial(model.sampler.sweep, chains, 4, keys), number=1, repeat=3)))
for tree, rate in ((star_tree(16384), 1.4), (binary_tree(16384), 20)) if "trees" in sys.argv else ():
    work = partial(evolve, model, tree, rate=rate, seed=1)
    print("rate", work().record["updates"] / min(timeit.repeat(work, number=1, repeat=3)))
