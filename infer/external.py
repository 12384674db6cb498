"""An external program as a method."""

import re
import shlex
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from ..core import Alignment, Numbering, PottsbenchError, read_prediction, write_alignment
from .contract import Inference
from .isolation import run_program


@dataclass(frozen=True)
class Program:
    """A command in which `{alignment}`, `{output}` and perhaps `{seed}` are filled in.

    The alignment is FASTA, or the format of an ending written after it, as in `{alignment}.aln`. The output is any
    scores or model that `read_prediction` takes, and may be given an ending in the same way.
    """

    template: str
    time_limit: float

    def __post_init__(self) -> None:
        if "{alignment}" not in self.template or "{output}" not in self.template:
            raise PottsbenchError(f"the command {self.template!r} needs both {{alignment}} and {{output}}")
        try:
            shlex.split(self.template)
        except ValueError as error:
            raise PottsbenchError(f"the command {self.template!r} cannot be split into words: {error}") from error

    def __call__(self, alignment: Alignment, *, seed: int = 0) -> Inference:
        """An external program."""
        with tempfile.TemporaryDirectory() as folder:
            values = {"alignment": f"{folder}/alignment", "output": f"{folder}/output", "seed": str(seed % 2**31)}
            source, result = (
                values[name] + re.findall(rf"{{{name}}}([\w.]*)", self.template)[-1] for name in ("alignment", "output")
            )
            write_alignment(replace(alignment, numbering=Numbering.plain(alignment.length)), source)
            words = [
                re.sub(r"{(alignment|output|seed)}", lambda match: values[match[1]], word)
                for word in shlex.split(self.template)
            ]
            run_program(words, self.time_limit)
            if not Path(result).exists():
                raise PottsbenchError("it wrote nothing to {output}")
            return Inference.of_prediction(read_prediction(result), Numbering.plain(alignment.length))
