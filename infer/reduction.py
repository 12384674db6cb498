"""Fewer states at each site, and the way back to the full alphabet."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, Alphabet, PottsbenchError, PottsModel, meff, progress
from ..core.alphabet import class_alphabet
from ..core.errors import require_at_least
from ..core.statistics import entropy, pair_counts, site_frequencies

Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Reduction:
    """classes: (L, q), each letter's class at each site; 0 is the commonest. frequencies: (L, q), of letters."""

    alphabet: Alphabet
    classes: NDArray[np.int64]
    frequencies: Doubles

    @classmethod
    def by_frequency(cls, alignment: Alignment, least: float = 0.05) -> "Reduction":
        """Pool the letters rarer than `least`."""
        frequencies = _frequencies(alignment)
        return cls._pooled(alignment.alphabet, frequencies, (frequencies >= least).sum(axis=1))

    @classmethod
    def by_entropy(cls, alignment: Alignment, share: float = 0.9) -> "Reduction":
        """Keep the fewest letters that, with the rest pooled, hold this share of each site's entropy."""
        frequencies = _frequencies(alignment)
        falling = -np.sort(-frequencies)
        pooled = np.maximum(1 - np.cumsum(falling, axis=1), 0)
        held = np.cumsum(entropy(falling[..., None]), axis=1) + entropy(pooled[..., None])
        return cls._pooled(alignment.alphabet, frequencies, 1 + (held < share * held[:, -1:]).sum(axis=1))

    @classmethod
    def by_mutual_information(cls, alignment: Alignment, states: int) -> "Reduction":
        """Merge two classes at a time, at each site in turn, so that its MI with every other site changes least.

        This is the reduction of Mi3-GPU (Haldane and Levy).
        """
        require_at_least("the number of states", states, 2)
        length, size = alignment.length, len(alignment.alphabet)
        classes = np.tile(np.arange(size), (length, 1))
        lost = np.zeros((length, length))  # the MI that each pair has lost so far
        with progress.task("Merging letters", max(size - states, 0) * length) as advance:
            for remaining in range(size, states, -1):
                for site in range(length):
                    pairs = np.stack([np.full(length, site), np.arange(length)], axis=1)
                    joint = pair_counts(alignment, pairs, alignment.weights).astype(float)
                    joint = np.eye(remaining)[classes[site]].T @ joint @ np.eye(remaining)[classes]
                    joint /= np.maximum(joint.sum(axis=(1, 2), keepdims=True), 1e-300)
                    a, b = np.triu_indices(remaining, 1)
                    own = _information(joint)
                    losses = own[:, a] + own[:, b] - _information(joint[:, a] + joint[:, b])
                    losses[site] = 0
                    best = np.square(lost[site, :, None] + losses).sum(axis=0).argmin()
                    lost[site] = lost[:, site] = lost[site] + losses[:, best]
                    classes[site, classes[site] == b[best]] = a[best]
                    classes[site, classes[site] > b[best]] -= 1
                    advance(1)
        return cls._ranked(alignment.alphabet, classes, _frequencies(alignment))

    @classmethod
    def _pooled(cls, alphabet: Alphabet, frequencies: Doubles, kept: NDArray[np.int64]) -> "Reduction":
        ranks = np.argsort(np.argsort(-frequencies, kind="stable"))
        return cls._ranked(alphabet, np.minimum(ranks, np.maximum(kept, 1)[:, None]), frequencies)

    @classmethod
    def _ranked(cls, alphabet: Alphabet, classes: NDArray[np.int64], frequencies: Doubles) -> "Reduction":
        ranks = np.argsort(np.argsort(-cls(alphabet, classes, frequencies).class_frequencies, kind="stable"))
        return cls(alphabet, np.take_along_axis(ranks, classes, axis=1), frequencies)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return self.classes.max(axis=1) + 1

    @property
    def class_frequencies(self) -> Doubles:
        """(L, the largest size), with 0 for the classes that a site lacks."""
        return np.einsum("ia,iac->ic", self.frequencies, np.eye(self.sizes.max())[self.classes])

    def apply(self, alignment: Alignment) -> Alignment:
        """The rows in the letters A, B, C, … They keep the weights of the full rows."""
        if (alignment.length, len(alignment.alphabet)) != self.classes.shape:
            raise PottsbenchError("this reduction is for another length or alphabet")
        size = int(self.sizes.max())
        table = np.pad(self.classes, ((0, 0), (0, 1)), constant_values=size).astype(np.uint8)
        codes = table[np.arange(alignment.length), alignment.codes]
        return Alignment(codes, class_alphabet(size), alignment.names, alignment.numbering, alignment.weights)

    def expand(self, model: PottsModel) -> PottsModel:
        """A class's letters share its couplings, and divide its probability by their frequencies."""
        first, second = self.classes[model.pairs.T]
        couplings = model.couplings[np.arange(len(first))[:, None, None], first[:, :, None], second[:, None, :]]
        shares = self.frequencies / np.take_along_axis(self.class_frequencies, self.classes, axis=1)
        fields = np.take_along_axis(model.fields, self.classes, axis=1) + np.log(shares)
        return PottsModel(self.alphabet, fields, model.pairs, couplings, model.numbering).zero_sum()

    def scores(self, model: PottsModel) -> Doubles:
        """The reduced model's zero-sum coupling norms. In the expanded one, a pool would count once for each letter."""
        counted = np.zeros(model.fields.shape)
        np.put_along_axis(counted, self.classes[:, : self.alphabet.gap], 1, axis=1)
        first, second = counted[model.pairs.T]
        blocks = model.couplings * first[:, :, None] * second[:, None, :]
        blocks -= blocks.sum(axis=2, keepdims=True) * (second / second.sum(axis=1, keepdims=True))[:, None, :]
        blocks -= blocks.sum(axis=1, keepdims=True) * (first / first.sum(axis=1, keepdims=True))[:, :, None]
        return model.pair_matrix(np.linalg.norm(blocks, axis=(1, 2)))


def _frequencies(alignment: Alignment) -> Doubles:
    return site_frequencies(alignment, alignment.weights, 1 / (meff(alignment) + 1))


def _information(joint: Doubles) -> Doubles:
    """Each class's part of the MI, but for a term that merging leaves as it is. Sums the last axis away."""
    return entropy(joint.sum(axis=-1, keepdims=True)) - entropy(joint)
