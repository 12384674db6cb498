"""Two protein families as one alignment: whose rows belong together, by species or by name."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..engine.streams import permutation
from .alignment import Alignment
from .errors import PottsbenchError, require_at_least
from .numbering import Numbering

_logger = logging.getLogger(__name__)

Labels = Sequence[str | None]
"""One for each row; None where a row has none."""

# The first that most names have is used for all of them.
_SPECIES_PATTERNS = (
    r"\b(?:OX|TaxID)=(\d+)",
    r"\b(?:OS|Tax)=(.+?)(?: \w+=|$)",
    r"\[([^\[\]]+)\]$",
    r"^(?!(?:sp|tr|up|gi|ref|gb|emb|dbj|pdb)\|)[^|]*\|([^|]+)",
    r"^\S*[A-Z0-9]_([A-Z0-9]{3,5})(?:/\d|\s|$)",
)


def species_of(alignment: Alignment, rule: str | None = None) -> list[str | None]:
    """Each row's species, from its name.

    rule: the number of a `|`-separated field, or a regular expression whose first group is the species. By default
    UniProt's, UniRef's, NCBI's and Pfam's names are recognised, and `name|species`.
    """
    if rule and rule.isdigit() and int(rule) > 0:
        rule = rf"^(?:[^|]*\|){{{int(rule) - 1}}}([^|]+)"
    for pattern in [rule] if rule else _SPECIES_PATTERNS:
        try:
            matches = list(map(re.compile(pattern).search, alignment.names))
        except re.error as error:
            raise PottsbenchError(
                f"the species rule {rule!r} is no field number or regular expression: {error}"
            ) from error
        labels = [(match and (match[min(1, match.re.groups)] or "").strip()) or None for match in matches]
        if 2 * (missing := labels.count(None)) <= len(labels):
            if missing:
                _logger.info("%d of %d rows name no species, and are left out.", missing, len(labels))
            return labels
    raise PottsbenchError(f"names such as {alignment.names[-1][:60]!r} show no species; say where it is with --species")


def identifiers(alignment: Alignment) -> list[str | None]:
    """Each name's first word, without a range of residues such as `/24-286`."""
    return [re.sub(r"/\d+-\d+$", "", name.split()[0]) if name.strip() else None for name in alignment.names]


def random_species(count: int, size: int, seed: int) -> list[str | None]:
    """Groups of `size` rows at random, which stand in for species where simulated rows have none."""
    require_at_least("the size of a species", size, 2)
    return [f"group{place // size + 1}" for place in permutation(seed, "species", count).tolist()]


def shared_groups(first: Labels, second: Labels) -> dict[str, tuple[list[int], list[int]]]:
    """For each label that both have, its rows in the first and in the second."""
    groups = defaultdict(lambda: ([], []))
    for side, labels in enumerate((first, second)):
        for row, label in enumerate(labels):
            groups[label][side].append(row)
    shared = {label: rows for label, rows in groups.items() if label is not None and all(rows)}
    if not shared:
        examples = [next(filter(None, labels), None) for labels in (first, second)]
        raise PottsbenchError(
            f"the two alignments share no species or name; they have {examples[0]!r} and {examples[1]!r}"
        )
    return shared


def side_by_side(first: Alignment, second: Alignment, rows: NDArray[np.integer]) -> Alignment:
    """Row k joins `rows[k, 0]` of the first to `rows[k, 1]` of the second, whose columns are numbered on."""
    if first.alphabet != second.alphabet:
        raise PottsbenchError(
            f"one alignment is over {first.alphabet.letters}, and the other over {second.alphabet.letters}"
        )
    names = [(first.names[a], second.names[b]) for a, b in rows.tolist()]
    return Alignment(
        np.hstack([first.codes[rows[:, 0]], second.codes[rows[:, 1]]]),
        first.alphabet,
        [a if a == b else f"{a} & {b}" for a, b in names],
        first.numbering.followed_by(second.numbering),
    )


def join(first: Alignment, second: Alignment, by: str = "species", *, species: str | None = None) -> Alignment:
    """Join the rows that share their `species` or their `name`, where each family has exactly one such row.

    species: the rule of `species_of`.
    """
    if by not in ("species", "name") or (species and by == "name"):
        raise PottsbenchError("alignments are joined by 'name', or by 'species', which alone takes a species rule")
    groups = shared_groups(
        *(species_of(each, species) if by == "species" else identifiers(each) for each in (first, second))
    )
    rows = [(a[0], b[0]) for a, b in groups.values() if len(a) == len(b) == 1]
    if not rows:
        raise PottsbenchError(f"every shared {by} has several rows; match those with `pair`")
    if len(rows) < len(groups):
        _logger.warning(
            "%d of %d shared %s values have several rows, and are left out; `pair` matches them.",
            len(groups) - len(rows),
            len(groups),
            by,
        )
    return side_by_side(first, second, np.array(rows))


def check_split(split: int, span: int) -> None:
    if not 0 < split < span:
        raise PottsbenchError(f"the first protein must end within the {span} columns, not at {split}")


def chains_of(joined: Alignment, split: int) -> tuple[Alignment, Alignment]:
    """The first `split` original columns and the rest, each numbered from its own start."""
    columns, span = joined.numbering.columns, joined.numbering.span
    check_split(split, span)
    first, second = (
        Alignment(joined.codes[:, kept], joined.alphabet, joined.names, Numbering(columns[kept] - start, size))
        for kept, start, size in ((columns < split, 0, split), (columns >= split, split, span - split))
    )
    return first, second
