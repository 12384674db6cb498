"""What the user sees: figures on stdout; messages and progress bars on stderr."""

import json
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


def tell(message: str) -> None:
    print("pottsbench:", " ".join(message.split()), file=sys.stderr)


def show(figures: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(figures, indent=1))
        return
    width = max(map(len, figures))
    for name, value in figures.items():
        if value not in (None, {}):
            print(f"{name:<{width}}  {_text(value)}")


def _text(value: Any) -> str:
    if isinstance(value, Mapping) and value.keys() == {"value", "error"}:
        return f"{value['value']:.4f} ± {value['error']:.4f}"
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_text(own)}" for name, own in value.items() if own is not None)
    if isinstance(value, float):
        return f"{value:.4f}" if abs(value) >= 0.01 else f"{value:.3g}"
    return str(value)


class _Messages(logging.Handler):
    """Tells each message once, however many replicates repeat it."""

    def __init__(self) -> None:
        super().__init__()
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if message not in self._told:
            self._told.add(message)
            tell(message)


@contextmanager
def reporting() -> Iterator[None]:
    """Pass the library's messages on to stderr."""
    logger, handler = logging.getLogger("pottsbench"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def working(threads: int | None) -> Iterator[None]:
    """Run library calls on that many threads, with progress bars if stderr is a terminal."""
    from ..core import progress, set_threads

    set_threads(threads)
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def task(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
        bar = bars.add_task(description, total=total)
        try:
            yield lambda amount: bars.advance(bar, amount)
        finally:
            bars.remove_task(bar)

    with bars, progress.shown_on(task):
        yield
