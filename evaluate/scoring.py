"""A prediction's score against a truth or a structure."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, ContactList, ContactMap, PottsbenchError, PottsModel, Prediction, Structure, Truth
from ..core.contacts import CONTACT_CUTOFF, MIN_SEPARATION
from ..core.errors import require_at_least
from ..core.statistics import agreement
from .ranking import HEADLINES, Accuracy


@dataclass(frozen=True, eq=False)
class Score:
    """Accuracy against the structure's `contacts` and the model's `coupled` pairs, where the truth has them.

    true_couplings: how well the true couplings themselves find the contacts. This is no ceiling.
    recovery: how the inferred couplings agree with the true ones, if the prediction has a model.
    chance_among_possible: on a lattice, the chance level of guessing only pairs that can touch.
    """

    contacts: Accuracy | None
    coupled: Accuracy | None = None
    true_couplings: Accuracy | None = None
    recovery: dict[str, dict[str, float | None]] | None = None
    chance_among_possible: float | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: part.to_json() if isinstance(part, Accuracy) else part for name, part in vars(self).items()}

    def __str__(self) -> str:
        rows = {
            "contacts": self.contacts,
            "coupled pairs": self.coupled,
            "contacts, by true J": self.true_couplings,
        }
        lines = [f"{'precision on':<20}" + "".join(f"{name:>9}" for name in (*HEADLINES, "average", "chance"))]
        for name, accuracy in rows.items():
            if accuracy:
                figures = (*accuracy.precision.values(), accuracy.average_precision, accuracy.chance)
                lines.append(f"{name:<20}" + "".join(f"{figure:9.3f}" for figure in figures))
        if self.chance_among_possible:
            lines.append(f"chance among the pairs that can touch on the lattice: {self.chance_among_possible:.3f}")
        for name, figures in (self.recovery or {}).items():
            known = ", ".join(f"{kind} {value:.3g}" for kind, value in figures.items() if value is not None)
            lines.append(f"J on {name.replace('_', ' ')}: {known or 'undefined'}")
        return "\n".join(lines)


def score(
    prediction: Prediction | PottsModel,
    truth: Truth | PottsModel,
    *,
    contact_cutoff: float | None = None,
    min_separation: int | None = None,
) -> Score:
    """Score the pairs of resolved columns. The cutoff and the separation are the truth's own by default."""
    truth = Truth.of(truth)
    prediction = prediction if isinstance(prediction, Prediction) else Prediction.of(prediction)
    model, contacts = truth.model, truth.contacts
    if contact_cutoff is not None:
        if contacts is None or contacts.distances is None:
            raise PottsbenchError("this truth has no distances, so it takes no contact cutoff")
        contacts = contacts.at_cutoff(contact_cutoff)
    scored = scored_pairs(truth.places, contacts, truth.min_separation if min_separation is None else min_separation)
    columns = model.numbering.columns
    scores = prediction.scores_over(model.numbering.span)[np.ix_(columns, columns)]

    def accuracy(of: NDArray[np.float64], true: NDArray[np.bool_]) -> Accuracy:
        return Accuracy.of(of[scored], true[scored], model.length)

    result = Score(contacts and accuracy(scores, contacts.touching))
    if contacts and contacts.possible is not None:
        result = replace(result, chance_among_possible=float(contacts.touching[scored & contacts.possible].mean()))
    if not isinstance(model, PottsModel) or not model.couplings.any():
        return result
    return replace(
        result,
        coupled=accuracy(scores, model.coupled()),
        true_couplings=contacts and accuracy(model.coupling_norms(), contacts.touching),
        recovery=prediction.model and recovery(prediction.model, model),
    )


def score_on_structure(
    prediction: Prediction,
    structure: Structure | ContactList,
    alignment: Alignment | None = None,
    *,
    contact_cutoff: float = CONTACT_CUTOFF,
    min_separation: int = MIN_SEPARATION,
) -> Score:
    """Columns are matched to residues by the `alignment`, or else by the sequence that the prediction holds."""
    if alignment is None and isinstance(structure, ContactList):
        span = max(len(prediction.scores), (structure.pairs.max() + 1) * prediction.is_list)
        alignment = Alignment.from_rows(["A" * span])
    elif alignment is None and isinstance(structure, Structure):
        sequence = prediction.sequence or structure.chains[0].sequence
        if not prediction.sequence and (len(structure.chains) > 1 or len(sequence) != len(prediction.scores)):
            raise PottsbenchError(
                "the prediction holds no sequence, and the structure is not one chain of its length; "
                "give the alignment it was made from (--alignment)"
            )
        alignment = Alignment.from_rows([sequence])
    assert alignment is not None
    contacts, columns = structure.contact_map(alignment, cutoff=contact_cutoff), alignment.numbering.columns
    scored = scored_pairs(columns, contacts, min_separation)
    scores = prediction.scores_over(alignment.numbering.span)[np.ix_(columns, columns)]
    return Score(Accuracy.of(scores[scored], contacts.touching[scored], alignment.length))


def scored_pairs(places: NDArray[np.int64], contacts: ContactMap | None, min_separation: int) -> NDArray[np.bool_]:
    """(L, L): the pairs i < j that count, given each column's place along the chain."""
    require_at_least("the minimum separation", min_separation, 1)
    scored = np.triu(np.abs(places - places[:, None]) >= min_separation)
    if contacts:
        scored &= contacts.resolved & contacts.resolved[:, None]
    if not scored.any():
        raise PottsbenchError(f"no two columns are {min_separation} apart; lower the minimum (--min-separation)")
    return scored


def recovery(inferred: PottsModel, true: PottsModel) -> dict[str, dict[str, float | None]]:
    """Compare couplings in the zero-sum gauge over the residues, at any separation.

    `all_pairs` are those that either model couples; the other counts as 0 there.
    """
    if not set(true.alphabet.residues) <= set(inferred.alphabet.letters):
        raise PottsbenchError(
            f"the model is over {inferred.alphabet.letters}, but the truth over {true.alphabet.letters}"
        )
    models = [model.with_alphabet(true.alphabet.without_gap_state()).zero_sum() for model in (true, inferred)]
    keys = [model.numbering.columns[model.pairs] @ np.array([true.numbering.span, 1]) for model in models]
    either = np.union1d(*keys)
    blocks = np.zeros((2, len(either), *models[0].couplings.shape[1:]), np.float32)
    for own, model, own_keys in zip(blocks, models, keys, strict=True):
        own[np.searchsorted(either, own_keys)] = model.couplings
    is_coupled = np.any(blocks[0], axis=(1, 2))
    return {"coupled_pairs": agreement(*blocks[:, is_coupled]), "all_pairs": agreement(*blocks)}
