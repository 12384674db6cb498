"""The main job on a lattice protein, which needs no input."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.io.files import PathLike
from ..engine.streams import derive_seed, resolve_seed
from ..evaluate import Results
from ..infer import Correction, Method, Plugin, fit
from ..synth import evolve, lattice_truth, yule_tree
from .main_job import measure_noise

_ROWS = 1500
_RATE = 1.0
_SWEEPS = 64  # enough to fold; one family descends from one root, so no more is needed


def demo(
    output: PathLike,
    *,
    methods: Sequence[str | Method | Plugin] = ("plm",),
    corrections: Sequence[str | Correction] = (),
    replicates: int = 5,
    seed: int | None = None,
    command: str | None = None,
) -> Results:
    """Evolve a lattice protein's family on a Yule tree, and treat it as `run` treats a real one."""
    seed = resolve_seed(seed)
    lattice = lattice_truth(seed=derive_seed(seed, "lattice"))
    tree = yule_tree(_ROWS, seed=derive_seed(seed, "tree"))
    family = evolve(lattice, tree, rate=_RATE, sweeps=_SWEEPS, seed=derive_seed(seed, "family")).alignment
    fitted = fit(family, "pcd", mask=lattice.contacts and lattice.contacts.touching, seed=derive_seed(seed, "truth"))
    truth = replace(lattice, model=fitted.model, origin=lattice.origin | {"kind": "lattice fit", "fit": fitted.details})
    name = f"lattice fold {lattice.origin['fold']}"
    return measure_noise(
        lambda: truth,
        family,
        output,
        methods=methods,
        corrections=corrections,
        replicates=replicates,
        seed=seed,
        name=name,
        command=command,
    )
