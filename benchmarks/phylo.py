"""The `phylo` correction with the Gaussian method: chosen on twins, and judged on other, real families."""

from collections import defaultdict

import numpy as np

from pottsbench.core import Alignment, Prediction, Truth
from pottsbench.evaluate import score, score_on_structure
from pottsbench.evaluate.labels import with_interval
from pottsbench.evaluate.noise import interval
from pottsbench.infer import fit
from pottsbench.infer.corrections import apc
from pottsbench.synth import Scenario
from pottsbench.synth.phylo import null_mean, without_null

from .harness import Setting, row


def variants(alignment: Alignment, nulls: tuple[str, ...]) -> dict[str, Prediction]:
    fitted = fit(alignment, "gaussian", seed=1)
    scores, context = fitted.inference.scores, fitted.context
    found = {"apc": apc(scores, context)}
    for kind in nulls:
        null = null_mean(context, 3, kind)
        for share in (0.25, 0.5, 0.75, 1):
            found[f"{kind}, share {share}"] = without_null(scores, null, share, context)
        corrected = apc(null, context)
        found[f"{kind}, regressed after APC"] = (
            found["apc"] - corrected * np.triu(found["apc"] * corrected, 1).sum() / np.triu(corrected**2, 1).sum()
        )
    return {name: Prediction(context.alignment.numbering.spread_matrix(own, np.nan)) for name, own in found.items()}


def report(title: str, precisions: dict[str, list[dict[str, float]]]) -> None:
    row(title, "gain over APC at the top L", "at L/2")
    for name, own in precisions.items():
        gains = [[a[depth] - b[depth] for a, b in zip(own, precisions["apc"], strict=True)] for depth in ("L", "L/2")]
        row(name, *(with_interval(interval(values)) for values in gains))


def main(setting: Setting) -> None:
    for_twins = [name for name, _, length in setting.families() if length <= 110][:20]
    on_twins, on_real = defaultdict(list), defaultdict(list)
    for name in for_twins:
        truth: Truth = setting.truth(name)
        twin = Scenario(truth, "family", like=setting.family(name).filter_gaps(), copy_gaps=True)(1).alignment
        for variant, prediction in variants(twin, ("twin",)).items():
            on_twins[variant].append(score(prediction, truth).contacts.precision)
    report("20 twins", on_twins)
    others = sorted((length, name) for name, _, length in setting.families() if name not in for_twins)
    for _, name in others[:40]:
        family, structure = setting.family(name).filter_gaps(), setting.structure(name)
        for variant, prediction in variants(family, ("twin", "shuffle")).items():
            on_real[variant].append(score_on_structure(prediction, structure, family).contacts.precision)
    report("40 real families", on_real)
