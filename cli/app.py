"""The table of commands, and the one place where failures become messages.

Commands import the library only when they run, which keeps `--help` quick.
"""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import metadata

from cyclopts import App, CycloptsError, Parameter

from . import analyse, ccm, experiments, models, partners, plugins, simulate, truths
from .display import reporting, tell
from .options import COMMAND_LINE

app = App(
    name="pottsbench",
    help="Simulate protein alignments whose couplings are known, and score inference methods against them.",
    version=lambda: metadata.version("pottsbench"),
    default_parameter=Parameter(negative=()),
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
)
for place, command in enumerate(
    (
        experiments.demo,
        experiments.run,
        analyse.stats,
        simulate.fit,
        truths.app,
        simulate.sample,
        simulate.evolve,
        simulate.verify,
        analyse.contacts,
        analyse.score,
        models.check_model,
        models.energy,
        models.mutations,
        models.entropy,
        models.design,
        models.shuffle,
        partners.join,
        partners.interface,
        partners.pair,
        analyse.convert,
        plugins.methods,
        experiments.study,
        experiments.report,
        experiments.compare,
    )
):
    app.command(command)
    app[command.name[0] if isinstance(command, App) else command.__name__.replace("_", "-")].sort_key = place
for place, command in enumerate((ccm.ccmgen, ccm.ccmpred), 100):
    app.command(command, sort_key=place, help_flags=(), version_flags=())


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0, 1 for a failure, 2 for a malformed command, 130 for Ctrl-C."""
    if arguments is None:
        arguments = sys.argv[1:]
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial outputs are removed
        # Importing Numba makes many objects and no garbage. Searching them takes a fifth of a short command.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
    COMMAND_LINE.set(tuple(arguments))
    try:
        with reporting():
            status = app(
                arguments,
                exit_on_error=False,
                print_error=False,
                result_action="return_value",
            )
            sys.stdout.flush()
    except CycloptsError as error:
        tell(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        tell("interrupted")
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        from ..core import PottsbenchError

        if not isinstance(error, PottsbenchError | OSError | MemoryError):
            raise
        tell(f"error: {str(error) or 'out of memory'}")
        return 1
    return status or 0
