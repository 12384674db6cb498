"""The words and colours that figures, reports and tables share. Colours are Okabe and Ito's."""

from typing import NamedTuple

BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000",
)  # fmt: skip
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK)

CONDITIONS = {
    "real": "Family",
    "star": "Star tree",
    "binary": "Binary tree",
    "twin": "Twin",
    "independent": "Independent",
    "independent_10x": "Independent, 10 N",
}

_CORRECTIONS = {"none": "raw", "apc": "APC", "entropy": "entropy-corrected"}


class Source(NamedTuple):
    name: str
    meaning: str
    colour: str | None = None  # only the sources that are drawn have one


SOURCES = {
    "entropic": Source("Entropy", "entropy-corrected less raw, mean of the two trees", BLUE),
    "entropic_star": Source("Entropy, star tree", "the same, on the star tree alone"),
    "entropic_binary": Source("Entropy, binary tree", "the same, on the binary tree alone"),
    "entropic_twin": Source("Entropy, twin", "the same, on the twin"),
    "phylogenetic": Source("Phylogeny", "star less binary tree", VERMILION),
    "shared_root": Source("Shared root", "independent sequences less the star tree", ORANGE),
    "binary_against_independent": Source("Phylogeny and root", "independent sequences less the binary tree"),
    "phylogenetic_twin": Source("Twin's tree and gaps", "star tree less the twin", PURPLE),
    "sampling": Source("Sample size", "10 N less N independent sequences", GREEN),
    "sampling_raw": Source("Sample size, raw scores", "the same, with no correction"),
}


def correction_label(name: str) -> str:
    return _CORRECTIONS.get(name, name)


def with_interval(figure: dict[str, float | None], digits: int = 3) -> str:
    """`0.120 ± 0.015`, from the result of `noise.interval`."""
    mean, high = figure["mean"] or 0, figure["high"]
    return number(mean, digits) + ("" if high in (None, mean) else f" ± {high - mean:.{digits}f}")


def number(value: float | None, digits: int = 3) -> str:
    return "–" if value is None else f"{value:z.{digits}f}".replace("-", "−")
