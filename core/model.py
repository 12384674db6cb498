"""The Potts model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.sampler import Sampler
from .alphabet import Alphabet
from .devices import device_backend
from .errors import PottsbenchError, require_memory
from .numbering import Numbering

ABSENT_FIELD = -1e4
"""The field of a state that a site lacks."""

_LARGEST_PARAMETER = 1e20


@dataclass(frozen=True, eq=False, repr=False, init=False)
class PottsModel:
    """P(x) ∝ exp(−E(x)), with E(x) = −Σ h_i(x_i) − Σ_{i<j} J_ij(x_i, x_j).

    fields: (L, q). pairs: (P, 2), the coupled pairs, with i < j. couplings: (P, q, q), indexed by x_i first.
    """

    alphabet: Alphabet
    fields: NDArray[np.float32]
    pairs: NDArray[np.int32]
    couplings: NDArray[np.float32]
    numbering: Numbering

    def __init__(
        self,
        alphabet: Alphabet,
        fields: Any,
        pairs: Any = (),
        couplings: Any = (),
        numbering: Numbering | None = None,
    ) -> None:
        states = len(alphabet)
        fields, pairs = np.array(fields, np.float32), np.array(pairs, np.int32).reshape(-1, 2)
        couplings = np.asarray(couplings, np.float32) if len(couplings) else np.zeros((0, states, states), np.float32)
        if fields.ndim != 2 or fields.shape[1] != states or couplings.shape != (len(pairs), states, states):
            raise PottsbenchError(
                f"fields {fields.shape} and couplings {couplings.shape} do not fit q = {states} and {len(pairs)} pairs"
            )
        length, (first, second) = len(fields), pairs.T.astype(np.int64)
        numbering = numbering or Numbering.plain(length)
        if length == 0 or len(numbering) != length:
            raise PottsbenchError("a model needs at least one site, and one column number for each")
        places, order = np.unique(first * length + second, return_index=True)
        if len(places) < len(pairs) or not ((first >= 0) & (first < second) & (second < length)).all():
            raise PottsbenchError(f"coupled pairs must be distinct, with i < j, among the {length} sites")
        for values in (fields, couplings):
            if not -_LARGEST_PARAMETER <= values.min(initial=0) <= values.max(initial=0) <= _LARGEST_PARAMETER:
                raise PottsbenchError(f"a field or coupling is not a number between ±{_LARGEST_PARAMETER:g}")
        arrays = {"fields": fields, "pairs": pairs[order], "couplings": couplings[order]}
        for array in arrays.values():
            array.flags.writeable = False
        vars(self).update(arrays, alphabet=alphabet, numbering=numbering)

    @classmethod
    def in_order(
        cls, letters: str, fields: Any, pairs: Any, couplings: Any, numbering: Numbering | None = None
    ) -> "PottsModel":
        """Take arrays whose states are `letters`, with the gap anywhere. Pairs that are all zero are left out."""
        alphabet = Alphabet.of(letters).standard()
        order = np.array([letters.upper().index(letter) for letter in alphabet.letters])
        kept = np.any(couplings, axis=(1, 2))
        return cls(alphabet, fields[:, order], pairs[kept], couplings[kept][:, order[:, None], order], numbering)

    def arrays_in_order(self, letters: str, dense: bool = False) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The fields and couplings of these letters. If `dense`, there is a block for every pair i < j."""
        order = np.array([self.alphabet.letters.index(letter) for letter in letters])
        couplings = self.couplings[:, order[:, None], order]
        if dense:
            is_listed = self.pair_matrix(np.ones(len(self.pairs), bool))[np.triu_indices(self.length, 1)]
            require_memory(16 * len(is_listed) * len(order) ** 2, f"every pair of a model with L = {self.length}")
            listed, couplings = couplings, np.zeros((len(is_listed), len(order), len(order)), np.float32)
            couplings[is_listed] = listed
        return self.fields[:, order], couplings

    def __repr__(self) -> str:
        return f"<PottsModel of {self.length} sites and {len(self.pairs)} coupled pairs over {self.alphabet.letters}>"

    @property
    def length(self) -> int:
        return len(self.fields)

    @cached_property
    def measured(self) -> dict[str, Any]:
        """What `Equilibrium` has found out about it; and `start`, if a fit says where its chains should start."""
        return {}

    @cached_property
    def sampler(self) -> Sampler:
        require_memory(3.5 * self.couplings.nbytes, f"sampling a model with L = {self.length}")
        return device_backend("cpu").sampler(self.fields, self.pairs, self.couplings)

    def sampler_on(self, device: str) -> Sampler:
        return (
            self.sampler if device == "cpu" else device_backend(device).sampler(self.fields, self.pairs, self.couplings)
        )

    def energies(self, codes: NDArray[np.uint8], device: str = "cpu") -> NDArray[np.float64]:
        """E for rows of shape (N, L). Missing data counts as the mean over all letters, which any gauge agrees on."""
        fields, couplings = self.arrays_for(codes)
        return device_backend(device).energies(codes.astype(np.uint8, copy=False).T, fields, self.pairs, couplings)

    def arrays_for(self, codes: NDArray[np.uint8]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The fields and couplings; if these rows have missing data, with one more state that is the mean of all."""
        highest = codes.max(initial=0)
        if codes.shape[1:] != (self.length,) or highest > self.alphabet.gap or codes.min(initial=0) < 0:
            raise PottsbenchError(f"this model needs rows of {self.length} letters of {self.alphabet.letters}")
        if highest < len(self.alphabet):
            return self.fields, self.couplings
        return _with_mean(self.fields, 1), _with_mean(_with_mean(self.couplings, 1), 2)

    def mean_fields(self, frequencies: NDArray[np.floating]) -> NDArray[np.float64]:
        """(L, q): what the couplings add to each site's fields, on average over sites with these frequencies."""
        by_first = np.einsum("pab,pb->pa", self.couplings, frequencies[self.pairs[:, 1]])
        return self.sum_by_site(by_first, np.einsum("pab,pa->pb", self.couplings, frequencies[self.pairs[:, 0]]))

    def sum_by_site(self, by_first: NDArray[np.floating], by_second: NDArray[np.floating]) -> NDArray[np.float64]:
        """(L, q), from what each pair gives its first and its second site, both (P, q)."""
        places = self.pairs.T[:, :, None] * len(self.alphabet) + np.arange(len(self.alphabet))
        sums = np.bincount(places.ravel(), np.append(by_first, by_second), self.fields.size)
        return sums.reshape(self.fields.shape).astype(np.float64)

    def with_mean_fields(self, frequencies: NDArray[np.floating]) -> "PottsModel":
        """The fields that give these site frequencies in the mean-field approximation."""
        return replace(self, fields=np.log(frequencies) - self.mean_fields(frequencies))

    def zero_sum(self) -> "PottsModel":
        """The same distribution in the gauge where fields, and each block's rows and columns, sum to 0."""
        return self._gauge(np.full(len(self.alphabet), 1 / len(self.alphabet), np.float32))

    def lattice_gas(self, reference: int = -1) -> "PottsModel":
        """The same distribution in the gauge where all parameters of the `reference` state are 0."""
        return self._gauge(np.eye(len(self.alphabet), dtype=np.float32)[reference])

    def _gauge(self, weights: NDArray[np.float32]) -> "PottsModel":
        """Make every `weights`-weighted mean over a site's letters vanish."""
        by_first = np.einsum("pab,b->pa", self.couplings, weights)
        by_second = np.einsum("pab,a->pb", self.couplings, weights)
        couplings = self.couplings - by_first[:, :, None]
        couplings -= (by_second - np.einsum("pa,a->p", by_first, weights)[:, None])[:, None, :]
        fields = self.fields + self.sum_by_site(by_first, by_second)
        return replace(self, fields=fields - (fields * weights).sum(axis=1, keepdims=True), couplings=couplings)

    def renumbered(self, numbering: Numbering) -> "PottsModel":
        model = replace(self, numbering=numbering)
        model.measured.update(self.measured)
        return model

    def with_alphabet(self, alphabet: Alphabet) -> "PottsModel":
        """Reorder the letters, or keep only some of them."""
        if alphabet == self.alphabet:
            return self
        if not set(alphabet.letters) <= set(self.alphabet.letters):
            raise PottsbenchError(f"a model over {self.alphabet.letters} has no values for {alphabet.letters}")
        fields, couplings = self.arrays_in_order(alphabet.letters)
        return replace(self, alphabet=alphabet, fields=fields, couplings=couplings)

    def select_sites(self, kept: NDArray[np.bool_]) -> "PottsModel":
        """As if the other sites were missing data. The sites keep their column numbers."""
        if kept.all():
            return self
        within = kept[self.pairs].all(axis=1)
        pairs = (np.cumsum(kept) - 1)[self.pairs[within]]
        return PottsModel(self.alphabet, self.fields[kept], pairs, self.couplings[within], self.numbering.select(kept))

    def covers(self, alphabet: Alphabet, numbering: Numbering) -> bool:
        """Whether these letters and columns, another model's, are all among its own."""
        has_columns = self.numbering.span == numbering.span and np.isin(numbering.columns, self.numbering.columns).all()
        return bool(has_columns) and set(alphabet.letters) <= set(self.alphabet.letters)

    def comparable_to(self, alphabet: Alphabet, numbering: Numbering) -> "PottsModel":
        """Over just those letters and columns."""
        if not self.covers(alphabet, numbering):
            raise PottsbenchError(
                f"the model's {self.length} of {self.numbering.span} columns over {self.alphabet.letters} do not cover "
                f"the truth's {len(numbering)} of {numbering.span} over {alphabet.letters}"
            )
        return self.select_sites(np.isin(self.numbering.columns, numbering.columns)).with_alphabet(alphabet)

    def likeliest_letters(self) -> str:
        """The residue with the largest field in each original column, and a gap in the dropped ones."""
        codes = self.fields[:, : self.alphabet.gap].argmax(axis=1).astype(np.uint8)
        return self.alphabet.decode(self.numbering.spread_rows(codes[None], self.alphabet.gap))

    def masked(self, mask: NDArray[np.bool_]) -> "PottsModel":
        """Only the couplings that the (L, L) `mask` allows, as they are in the zero-sum gauge."""
        model = self.zero_sum()
        kept = mask[model.pairs[:, 0], model.pairs[:, 1]]
        return replace(model, pairs=model.pairs[kept], couplings=model.couplings[kept])

    def reordered(self, sites: NDArray[np.integer], letters: NDArray[np.integer]) -> "PottsModel":
        """Site k takes the part of `sites[k]`, and letter a that of `letters[a]`."""
        pairs, blocks = np.argsort(sites)[self.pairs], self.couplings[:, letters[:, None], letters]
        blocks = np.where((pairs[:, 0] < pairs[:, 1])[:, None, None], blocks, blocks.transpose(0, 2, 1))
        return replace(self, fields=self.fields[np.ix_(sites, letters)], pairs=np.sort(pairs), couplings=blocks)

    def pair_matrix(self, values: NDArray[Any]) -> NDArray[Any]:
        """One value for each coupled pair, as a symmetric (L, L) matrix that is 0 elsewhere."""
        matrix = np.zeros((self.length, self.length), values.dtype)
        matrix[self.pairs[:, 0], self.pairs[:, 1]] = matrix[self.pairs[:, 1], self.pairs[:, 0]] = values
        return matrix

    def coupled(self) -> NDArray[np.bool_]:
        """(L, L): which pairs have a coupling that is not all zero."""
        return self.pair_matrix(np.any(self.couplings, axis=(1, 2)))

    def coupling_norms(self) -> NDArray[np.float64]:
        """(L, L): each block's Frobenius norm, in the zero-sum gauge over the residue states."""
        blocks = self.with_alphabet(self.alphabet.without_gap_state()).zero_sum().couplings
        return self.pair_matrix(np.sqrt(np.einsum("pab,pab->p", blocks, blocks).astype(np.float64)))


def _with_mean(values: NDArray[np.float32], axis: int) -> NDArray[np.float32]:
    return np.concatenate([values, values.mean(axis=axis, keepdims=True)], axis=axis)
