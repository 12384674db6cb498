"""Lists of scored pairs, 1-based: a table with the columns i, j and score, or CASP's RR."""

import re
import string
import textwrap

import numpy as np

from ..alphabet import GAP
from ..errors import PottsbenchError
from ..numbering import MAX_LENGTH
from ..prediction import Prediction
from .tables import Rows, whole_number

# By falling preference. The first name is ours; `a_i` and `cn` are EVcouplings'.
_NAMES = {
    "i": ("i",),
    "j": ("j",),
    "score": ("score", "cn", "di"),
    "letter_i": ("letter_i", "a_i"),
    "letter_j": ("letter_j", "a_j"),
}
_WITHOUT_HEADER = {3: ["i", "j", "score"], 6: ["i", "a_i", "j", "a_j", "fn", "cn"]}


def parse_table(rows: Rows) -> Prediction:
    """A header names the columns, and may follow a title. Without one, they are i, j and score, or plmc's six."""
    headers = [[name.lower() for name in fields] for _, fields in rows[:10]]
    start = next(
        (place for place, names in enumerate(headers) if {"i", "j"} <= set(names) and not names[0].isdigit()), None
    )
    header = _WITHOUT_HEADER.get(len(headers[0]) * headers[0][0].isdigit(), []) if start is None else headers[start]
    place = {
        role: next((header.index(name) for name in names if name in header), None) for role, names in _NAMES.items()
    }
    i, j, score, *letter_places = place.values()
    if i is None or j is None or score is None:
        raise PottsbenchError(
            f"line {rows[start or 0][0]}: expected a matrix, CASP RR, or a table with columns i, j and score"
        )
    rows = rows if start is None else rows[start + 1 :]
    for line, fields in rows:
        if not max(each or 0 for each in place.values()) < len(fields) <= len(header):
            raise PottsbenchError(f"line {line} has {len(fields)} fields, not {len(header)} ({', '.join(header)})")
    scores = _matrix([(line, [fields[i], fields[j], fields[score]]) for line, fields in rows])
    ends = [(site, letter) for site, letter in zip((i, j), letter_places, strict=True) if letter is not None]
    letters = {whole_number(fields[site]): fields[letter][:1] for _, fields in rows for site, letter in ends}
    sequence = "".join(letters.get(site + 1) or GAP for site in range(len(scores)))
    return Prediction(scores, sequence if sequence.strip(GAP) else None, is_list=True)


def parse_rr(rows: Rows) -> Prediction:
    """Reads the classic five columns, and the three or thirteen of CASP14."""
    pairs = [
        (line, [*(field.lstrip(string.ascii_letters) for field in fields[:2]), fields[4 if len(fields) == 5 else 2]])
        for line, fields in rows
        if len(fields) > 2 and fields[0][-1].isdigit()
    ]
    lines = [fields[0] for _, fields in rows if len(fields) == 1 and re.fullmatch(r"[A-Z0-9]+", fields[0])]
    sequence = "".join(lines[:-1] if rows[-1][1] == ["END"] else lines)
    return Prediction(_matrix(pairs), sequence or None, is_list=True)


def _matrix(rows: Rows) -> np.ndarray:
    values: dict[tuple[int, int], float] = {}
    # With `;` or tabs between the fields, a comma can only be a decimal one, unless other scores have points.
    decimal = "." if any("." in fields[2] for _, fields in rows) else ","
    for line, (first, second, score) in rows:
        try:
            i, j, value = whole_number(first), whole_number(second), float(score.replace(decimal, "."))
        except ValueError:
            raise PottsbenchError(
                f"line {line}: expected two positions and a score, not {first} {second} {score}"
            ) from None
        if not (1 <= i <= MAX_LENGTH and 1 <= j <= MAX_LENGTH):
            raise PottsbenchError(f"line {line}: positions run from 1 to {MAX_LENGTH:,}, not {i} and {j}")
        if values.setdefault((min(i, j) - 1, max(i, j) - 1), value) not in (value,):
            raise PottsbenchError(f"line {line}: the pair {i}, {j} was listed before, with another score")
    if not values:
        raise PottsbenchError("there are no scored pairs")
    first, second = np.array(list(values)).T
    scores = np.full((second.max() + 1,) * 2, np.nan)
    scores[first, second] = scores[second, first] = list(values.values())
    return scores


def render_table(prediction: Prediction) -> str:
    letters = prediction.sequence or "X" * len(prediction.scores)
    lines = [f"{i + 1}\t{j + 1}\t{score:.9g}\t{letters[i]}\t{letters[j]}\n" for i, j, score in prediction.ranked()]
    return "i\tj\tscore\tletter_i\tletter_j\n" + "".join(lines)


def render_rr(prediction: Prediction) -> str:
    ranked = prediction.ranked()
    highest, lowest = (ranked[0][2], ranked[-1][2]) if ranked else (1, 0)
    lines = [
        "PFRMAT RR",
        "TARGET T0000",
        "AUTHOR pottsbench",
        "REMARK Coupling scores scaled linearly to lie between 0 and 1; they are not probabilities.",
        f"METHOD {prediction.details.get('method', 'unknown')}",
        "MODEL 1",
        *textwrap.wrap((prediction.sequence or "").replace(GAP, "X"), 50),
        *(f"{i + 1} {j + 1} 0 8 {(score - lowest) / (highest - lowest or 1):.9f}" for i, j, score in ranked),
        "END",
    ]
    return "\n".join(lines) + "\n"
