"""Every everyday command, and its library call, on small, usual and large synthetic inputs, on one thread."""

from collections.abc import Callable
from dataclasses import replace

from pottsbench import core, evaluate, infer, synth
from pottsbench.core.io.convert import convert

from .harness import Setting, ours, row, seconds

SIZES = {"small": (300, 30), "usual": (5000, 100), "large": (25_000, 200)}


def features(count: int, length: int) -> dict[str, Callable[[], object]]:
    """Each command line with its call. The calls take their inputs from memory, and compute the weights anew."""
    truth = synth.random_truth(length, degree=6, strength=0.2, seed=1)
    data, model = synth.evolve(truth, synth.yule_tree(count, seed=1), rate=3, seed=1), truth.potts
    data.write("data")
    rows, prediction, split = data.alignment, infer.predict_contacts(data.alignment, "mi"), length // 2
    core.write_prediction(prediction, "given.tsv")
    species = core.partners.random_species(count, 5, seed=1)
    fasta, npz, neff = "data/alignment.fasta", "data/truth.npz", synth.Neff.of(rows).value * 0.9

    def fresh() -> core.Alignment:
        return replace(rows)

    def contacts(method: str) -> Callable[[], object]:
        return lambda: infer.predict_contacts(fresh(), method)

    return {
        f"stats {fasta}": lambda: core.describe(fresh()),
        f"truth random --length {length} --seed 1 -o out.npz": lambda: synth.random_truth(length, seed=1),
        f"truth derive {npz} --null --seed 1 -o out.npz": lambda: synth.null_truth(truth, seed=1),
        f"fit {fasta} --structure data/contacts.tsv --seed 1 -o out.npz": lambda: infer.fit(
            fresh(), "pcd", mask=truth.coupled(), seed=1
        ),
        f"sample {npz} -n {count} -o out.fasta": lambda: synth.sample(truth, count),
        f"evolve {npz} --tree yule -n {count} -o out": lambda: synth.evolve(truth, synth.yule_tree(count)),
        f"evolve {npz} --tree binary -n {count} --neff {neff} --seed 1 -o out": lambda: synth.evolve(
            truth, synth.binary_tree(count), diversity=synth.Neff(neff), seed=1
        ),
        f"evolve {npz} --tree family --like {fasta} -o out": lambda: synth.evolve(
            truth, synth.family_tree(truth, rows)
        ),
        "verify data": lambda: synth.verify("data"),
        **{
            f"contacts {fasta} --method {method} -o out.tsv": contacts(method)
            for method in ("mi", "omes", "mf", "gaussian", "plm")
        },
        "score given.tsv --truth data": lambda: evaluate.score(prediction, truth),
        f"check-model {npz} {fasta} -o checked": lambda: evaluate.check_model(model, fresh()),
        f"energy {npz} {fasta} -o out.tsv": lambda: evaluate.energies_of(model, rows),
        f"mutations {npz} --sequence {fasta} -o out.tsv": lambda: (
            core.mutation_effects(model, rows.rows(slice(1))[0]).delta_energy
        ),
        f"entropy {npz} --seed 1": lambda: core.thermodynamics(model, seed=1),
        f"shuffle {fasta} -o out.fasta": lambda: synth.shuffled(rows),
        f"pair {fasta} --split {split} --random-species 5 --rounds 3 -o out.tsv": lambda: infer.pair_paralogs(
            *core.chains_of(rows, split), (species, species), rounds=3
        ),
        f"convert {npz} out.braw": lambda: convert(npz, "out.braw"),
    }


def main(_: Setting) -> None:
    core.set_threads(1)
    row("command", *(f"N = {count:,}, L = {length}: library s, command s, MB" for count, length in SIZES.values()))
    columns = []
    for size, (count, length) in SIZES.items():
        cells = {}
        for line, call in features(count, length).items():
            in_library = seconds(call, 2 if size == "small" else 1)  # the first call compiles
            usage = ours(f"{line} --threads 1")
            cells[line] = f"{in_library:.2f}, {usage.seconds:.1f}, {usage.megabytes:.0f}"
        columns.append(cells)
    for line, *cells in zip(columns[0], *(own.values() for own in columns), strict=True):
        row(line, *cells)
    core.set_threads(None)
