"""The command lines of CCMgen and CCMpredPy, translated onto the library.

They are parsed by argparse, as the originals are, so that abbreviations and optional values behave alike.
"""

from typing import Annotated

from cyclopts import Parameter

Words = Annotated[str, Parameter(allow_leading_hyphen=True)]


def ccmgen(*words: Words) -> None:
    """Run a command line of CCMgen."""
    from .ccmgen_flags import run

    run(words)


def ccmpred(*words: Words) -> None:
    """Run a command line of CCMpredPy."""
    from .ccmpred_flags import run

    run(words)
