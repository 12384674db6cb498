"""Options that several commands share."""

import shlex
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter, validators

if TYPE_CHECKING:
    from ..core import Alignment, Alphabet

COMMAND_LINE: ContextVar[tuple[str, ...]] = ContextVar("command_line")

_POSITIVE = validators.Number(gte=1)
_SET_BY_OPTIONS = ("seed", "gaps", "mask", "checkpoint", "method", "correction")

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Count = Annotated[int | None, Parameter(name=["--count", "-n"], validator=_POSITIVE)]
Threads = Annotated[
    int | None, Parameter(help="All cores by default. Sequences never depend on it.", validator=_POSITIVE)
]
Seed = Annotated[int | None, Parameter(help="Decides every random number. By default one is drawn and recorded.")]
Json = Annotated[bool, Parameter(name="--json", help="Print the figures as JSON.")]
Sweeps = Annotated[int | None, Parameter(help="The burn-in. By default it is measured.", validator=_POSITIVE)]
Chain = Annotated[str | None, Parameter(help="The structure's chain. By default, the one that matches best.")]
Atoms = Annotated[
    Literal["cb", "heavy"] | None,
    Parameter(help="Measure distances between Cβ atoms, or the nearest heavy atoms; those for RNA by default."),
]
Device = Annotated[Literal["cpu", "cuda"], Parameter(help="Where sampling runs. `cuda` needs an NVIDIA card.")]
Gaps = Annotated[Literal["missing", "state"], Parameter(help="Whether a gap is missing data or one more state.")]
ContactCutoff = Annotated[float, Parameter(help="Residues closer than this, in Å, are in contact.")]
MinSeparation = Annotated[int, Parameter(help="Pairs fewer columns apart than this are not scored.")]
MethodName = Annotated[
    str,
    Parameter(help="One that `methods` lists, `path/to/file.py:name`, or a command with `{alignment}` and `{output}`."),
]
TimeLimit = Annotated[
    float | None, Parameter(help="Seconds that one call of a method may take; for plug-ins, 3600 by default.")
]
CheckpointFile = Annotated[Path | None, Parameter(help="A long fit saves its state in this file, and resumes from it.")]
Settings = Annotated[
    tuple[str, ...],
    Parameter(name="--set", help="A parameter of the method, as NAME=VALUE. Repeatable.", show_default=False),
]


@Parameter(name="*", group="Reading the alignment")
@dataclass(frozen=True)
class Reading:
    alphabet: str | None = None
    """`protein`, `rna`, `dna` or the letters themselves. By default it is recognised."""
    max_row_gaps: float = 1.0
    """Drop rows with a larger share of gaps."""
    max_column_gaps: float = 1.0
    """Then drop columns with a larger share of gaps. Outputs keep the original numbering."""
    query: str | None = None
    """First keep only the columns where this row has a residue: its name, or `first`."""
    weights: Path | None = None
    """A file with one weight for each row, in place of those by 80 % identity."""

    def read(self, path: Path, alphabet: "Alphabet | None" = None) -> "Alignment":
        """`alphabet` is the one to expect, unless the user gave another."""
        from ..core import read_alignment, read_weights
        from ..core.io.files import about

        alignment = read_alignment(path, self.alphabet or alphabet)
        weights = self.weights and read_weights(self.weights)
        with about(path):
            alignment = alignment if weights is None else replace(alignment, given_weights=weights)
            alignment = alignment.query_columns(self.query) if self.query else alignment
            return alignment.filter_gaps(max_row_gaps=self.max_row_gaps, max_column_gaps=self.max_column_gaps)


AS_IT_IS = Reading()


@Parameter(name="*", group="Reading the alignment")
@dataclass(frozen=True)
class PaperReading(Reading):
    max_row_gaps: float = 0.75
    """Drop rows with a larger share of gaps."""
    max_column_gaps: float = 0.5
    """Then drop columns with a larger share of gaps. Outputs keep the original numbering."""


AS_IN_THE_PAPER = PaperReading()


def refuse(message: str) -> Exception:
    from ..core import PottsbenchError

    return PottsbenchError(message)


def parse_settings(settings: tuple[str, ...], device: str = "cpu") -> dict[str, Any]:
    settings = settings if device == "cpu" else (*settings, f"device={device}")
    for setting in settings:
        if "=" not in setting or setting.partition("=")[0] in _SET_BY_OPTIONS:
            raise refuse(f"--set takes a method's or correction's own NAME=VALUE, not {setting!r}")
    return {name.replace("-", "_"): value for name, _, value in (setting.partition("=") for setting in settings)}


def at_most_one(**options: object) -> None:
    given = [f"--{name.replace('_', '-')}" for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise refuse(f"{' and '.join(given)} cannot be given together")


def check_output_file(output: Path, *inputs: Path | None) -> None:
    """Fail before the work, not after it."""
    if output.is_dir():
        raise refuse(f"{output}: this is a folder; give a file's name")
    if output.is_file() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise refuse(f"{output}: the output would replace an input")


def command_with_seed(seed: int) -> str:
    """The command being run, in a form that repeats it."""
    arguments = COMMAND_LINE.get()
    has_seed = any(argument.partition("=")[0] == "--seed" for argument in arguments)
    return shlex.join(["pottsbench", *arguments, *([] if has_seed else ["--seed", str(seed)])])
