"""How closely simulated alignments match real families: by search on two trees, and as twins."""

import time

import numpy as np

from pottsbench.core import describe, write_model
from pottsbench.synth import Identity, Meff, Neff, Scenario, UnreachableError

from .harness import POTTSBENCH, Setting, row, run


def main(setting: Setting) -> None:
    names = [name for name, _, length in setting.families() if length <= 110][:20]
    row("family", "tree", "relative error in Neff", "M", "identity", "s")
    for name in names[:10]:
        family, truth = setting.family(name).filter_gaps(), setting.truth(name)
        for tree in ("star", "binary"):
            start, cells = time.perf_counter(), []
            for target in (Neff.of(family), Meff.of(family), Identity.of(family)):
                try:
                    cells.append(
                        target.measure(Scenario(truth, tree, diversity=target, like=family)(1).alignment) / target.value
                        - 1
                    )
                except UnreachableError as error:
                    cells.append(str(error))
            row(name, tree, *cells, time.perf_counter() - start)

    row("twin of", "relative error in M", "in Neff", "error in identity")
    errors = []
    for name in names:
        family = setting.family(name).filter_gaps()
        real, twin = describe(family), Scenario(setting.truth(name), "family", like=family, copy_gaps=True)(1).diversity
        errors.append(
            [twin["meff"] / real["meff"] - 1, twin["neff"] / real["neff"] - 1, twin["identity"] - real["identity"]]
        )
        row(name, *errors[-1])
    row("median of absolute errors", *np.median(np.abs(errors), axis=0).tolist())

    largest = max(setting.families(), key=lambda family: family[1])[0]
    write_model(setting.truth(largest), "largest.npz")
    like = setting.data / f"psicov/{largest}.aln.gz"
    usage = run(*POTTSBENCH, "evolve", "largest.npz", "--tree", "family", "--like", like, "--copy-gaps", "-o", "twin")
    row(f"twin of {largest}: s", usage.seconds, "MB", usage.megabytes)
