"""Run by CCMgen's Python: prints its Gibbs updates per second on a .braw model, for chains and for branches."""

import sys
import time

import numpy as np
from ccmpred import parameter_handling, raw, sampling

model = raw.parse_msgpack(sys.argv[1])
vector = parameter_handling.structured_to_linear(model.x_single, model.x_pair, nogapstate=True, padding=False)
rows = np.random.default_rng(1).integers(20, size=(200, model.ncol), dtype=np.uint8)


def chains() -> None:
    sampling.gibbs_sample_sequences(vector, rows, 4)


def branches() -> None:
    for row in rows:
        sampling.cext.mutate_sequence(row, vector, 4 * model.ncol, model.ncol)


for work in (chains, branches):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(4 * rows.size / min(times))
