"""Alphabets, and how one is recognised from the letters of a file."""

import string
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .errors import PottsbenchError

GAP = "-"
MAX_STATES = 32
INVALID = 255
"""The code of a character that is neither a letter nor missing data."""

_GAP_SIGNS = "-.~?*"
_NUCLEOTIDE_CODES = "ACGTUNRYSWKMBDHVX"


@dataclass(frozen=True)
class Alphabet:
    """The q states of a site. Letter k has the code k, and a gap, as missing data, has the code q.

    An alphabet that ends in `-` treats the gap as a state, and so has no missing data.
    """

    letters: str

    def __post_init__(self) -> None:
        allowed = set(string.ascii_uppercase + string.digits + "!$&+=@^_")
        if not set(self.residues) <= allowed or len(set(self.letters)) != len(self.letters):
            raise PottsbenchError(f"an alphabet needs distinct capital letters or digits, not {self.letters!r}")
        if not 2 <= len(self) <= MAX_STATES:
            raise PottsbenchError(f"an alphabet needs 2 to {MAX_STATES} letters, not {len(self)}")

    def __len__(self) -> int:
        return len(self.letters)

    @classmethod
    def of(cls, name: "str | Alphabet") -> "Alphabet":
        """`protein`, `rna`, `dna`, or the letters themselves."""
        if isinstance(name, Alphabet):
            return name
        named = {"PROTEIN": PROTEIN, "RNA": RNA, "DNA": DNA}.get(name.upper())
        return named or cls(name.upper().replace(GAP, "") + GAP * (GAP in name))

    @property
    def residues(self) -> str:
        """The letters without the gap."""
        return self.letters.removesuffix(GAP)

    @property
    def gap(self) -> int:
        """The code of a gap, whether it is a state or missing data."""
        return len(self.residues)

    @property
    def has_gap_state(self) -> bool:
        return self.letters.endswith(GAP)

    @property
    def gap_first(self) -> str:
        """The letters in the order that most other programs have."""
        return GAP * self.has_gap_state + self.residues

    def standard(self) -> "Alphabet":
        """In the usual order, if these are the letters of protein, RNA or DNA."""
        usual = next(
            (each.letters for each in (PROTEIN, RNA, DNA) if set(each.letters) == set(self.residues)), self.residues
        )
        return Alphabet(usual + GAP * self.has_gap_state)

    def with_gap_state(self) -> "Alphabet":
        return Alphabet(self.residues + GAP)

    def without_gap_state(self) -> "Alphabet":
        return Alphabet(self.residues)

    @cached_property
    def codes(self) -> bytes:
        """A table for `bytes.translate`. Case is ignored, and ambiguous letters are gaps."""
        residues = set(self.residues)
        code_of = dict.fromkeys(_GAP_SIGNS + "X", self.gap)
        if residues == set(PROTEIN.letters):
            code_of |= dict.fromkeys("BJOUZ", self.gap)
        elif residues in (set(RNA.letters), set(DNA.letters)):
            code_of |= dict.fromkeys(_NUCLEOTIDE_CODES, self.gap)
            code_of |= dict.fromkeys("TU", self.residues.replace("U", "T").index("T"))
        code_of |= {letter: code for code, letter in enumerate(self.residues)}
        return bytes(code_of.get(bytes([byte]).upper().decode("latin-1"), INVALID) for byte in range(256))

    def decode(self, codes: NDArray[np.uint8]) -> str:
        return codes.tobytes().translate((self.residues + GAP).encode().ljust(256)).decode()


PROTEIN = Alphabet("ACDEFGHIKLMNPQRSTVWY")
RNA = Alphabet("ACGU")
DNA = Alphabet("ACGT")


def class_alphabet(size: int) -> Alphabet:
    """A, B, C and so on, for states that are no residues."""
    if size > MAX_STATES:
        raise PottsbenchError(f"{size} states are more than the limit of {MAX_STATES}")
    return Alphabet((string.ascii_uppercase + string.digits)[:size])


def recognise(characters: bytes) -> Alphabet:
    """Nucleotides, protein, or a reduced alphabet written as ABC… or in digits."""
    # The odd stride passes through every column of a large alignment.
    sample = characters[:: 1 if len(characters) < 2**20 else 2 * (len(characters) // 2**19) + 1].upper()
    counts = np.bincount(np.frombuffer(sample, np.uint8), minlength=256)

    def count(letters: str) -> int:
        return int(counts[list(letters.encode())].sum())

    def present(among: str) -> str:
        return "".join(c for c in among if count(c) or c.encode() in characters or c.lower().encode() in characters)

    letters, odd = count(string.ascii_uppercase), count("BJOUZ")
    if not letters and len(digits := present(string.digits)) > 1:
        return Alphabet(digits)
    if count(_NUCLEOTIDE_CODES) == letters and count("ACGTUNX") >= 0.95 * letters:
        return RNA if count("U") > count("T") else DNA
    if odd > 0.02 * letters and string.ascii_uppercase.startswith(used := present(string.ascii_uppercase)):
        return Alphabet(used)
    if odd > 0.05 * letters + 10:
        raise PottsbenchError("the letters are not those of protein, RNA or DNA; give the alphabet (--alphabet)")
    return PROTEIN
