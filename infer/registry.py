"""Finding methods and corrections by name, and checking the parameters given to them."""

import hashlib
import inspect
import os
import runpy
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any, Literal

from ..core import PottsbenchError
from ..core.errors import require_positive
from ..engine.threads import thread_count
from .external import Program
from .isolation import call_in_process

Kind = Literal["method", "correction"]

TIME_LIMIT = 3600.0
"""Seconds that a plug-in from a file, a package or a command may take for one alignment."""

_SUPPLIED = ("seed", "mask", "checkpoint")


class PluginError(PottsbenchError):
    """Someone's method or correction failed. The message starts with its name."""


@cache
def _entry_points(kind: Kind) -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group=f"pottsbench.{kind}s")}


def names(kind: Kind) -> list[str]:
    """Of all that are installed."""
    return sorted(_entry_points(kind))


def _from_file(file: Path, name: str) -> Callable[..., Any]:
    # Its neighbours can be imported, as when it is run as a script.
    if (folder := str(file.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    function = runpy.run_path(str(file)).get(name)
    if not callable(function):
        raise PottsbenchError(f"the file defines no function {name!r}")
    return function


def _describe(error: BaseException) -> str:
    return str(error) if isinstance(error, PottsbenchError) else f"{type(error).__name__}: {error}"


def _found_again(kind: Kind, name: str, source: Any, time_limit: float | None) -> "Plugin":
    return replace(Plugin.find(kind, source, time_limit), name=name)


@dataclass(frozen=True)
class Plugin:
    """A method or a correction, built in or not.

    source: the text by which it was found, if any. time_limit: if set, each call gets a process of its own.
    """

    kind: Kind
    name: str
    function: Callable[..., Any]
    source: str | None = None
    time_limit: float | None = None

    @classmethod
    def find(cls, kind: Kind, source: "str | Callable[..., Any] | Plugin", time_limit: float | None = None) -> "Plugin":
        """Take a registered name, `path/to/file.py:name`, a command template, or the callable itself.

        Built-ins and callables run in this process, unless they are given a `time_limit`.
        """
        if isinstance(source, Plugin):
            return source
        if time_limit is not None:
            require_positive("the time limit", time_limit)
        if callable(source):
            return cls(kind, getattr(source, "__name__", type(source).__name__), source, None, time_limit)
        if kind == "method" and "{" in source:
            program = Program(source, time_limit or TIME_LIMIT)
            return cls(kind, Path(shlex.split(source)[0]).name, program, source)
        file, _, name = source.rpartition(":")
        entry = _entry_points(kind).get(source)
        if not (entry or file.endswith(".py")):
            known = ", ".join(names(kind))
            raise PottsbenchError(f"there is no {kind} {source!r}; choose from {known}, or give path/to/file.py:name")
        try:
            function = entry.load() if entry else _from_file(Path(file), name)
        except (Exception, SystemExit) as error:
            raise PluginError(f"{source} cannot be loaded: {_describe(error)}") from error
        is_built_in = entry and entry.module.startswith("pottsbench.")
        return cls(kind, name, function, source, time_limit or (None if is_built_in else TIME_LIMIT))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process finds it again by its source, if it has one."""
        return _found_again, (
            self.kind,
            self.name,
            self.source or self.function,
            getattr(self.function, "time_limit", None),
        )

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            if self.time_limit:
                return call_in_process(lambda: self._call_here(arguments, keywords), self.time_limit)
            return self._call_here(arguments, keywords)
        except Exception as error:
            raise PluginError(f"{self.name} failed: {_describe(error)}") from error

    def _call_here(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        from threadpoolctl import threadpool_limits

        with threadpool_limits(thread_count()):
            return self.function(*arguments, **keywords)

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    def checksum(self) -> str:
        """Of its code: a program's files; a file and the neighbours it imports; or another package's sources."""
        if isinstance(self.function, Program):
            files = [Path(shutil.which(word) or word) for word in shlex.split(self.function.template)]
        elif entry := _entry_points(self.kind).get(self.source or ""):
            own, package = (sys.modules[name] for name in (entry.module, entry.module.partition(".")[0]))
            folders = [] if package.__name__ == "pottsbench" else getattr(package, "__path__", [])
            files = [
                Path(own.__file__ or ""),
                *sorted(file for folder in folders for file in Path(folder).rglob("*.py")),
            ]
        else:
            script = Path((self.source or "").rpartition(":")[0])
            finder = ModuleFinder([str(script.parent)])
            finder.run_script(str(script))
            files = sorted(Path(file) for module in finder.modules.values() if (file := vars(module)["__file__"]))
        return hashlib.sha256(b"".join(file.read_bytes() for file in files if os.path.isfile(file))).hexdigest()  # noqa: PTH113

    def takes(self, name: str) -> bool:
        return name in inspect.signature(self.function).parameters

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """Those that users may set."""
        declared = list(inspect.signature(self.function, eval_str=True).parameters.values())
        own = declared[1 if self.kind == "method" else 2 :]
        return {each.name: each for each in own if each.name not in _SUPPLIED and each.default is not each.empty}

    def checked(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values in their declared types; text, as from a command line, is converted."""
        known = self.parameters
        for name in values.keys() - known.keys():
            raise PottsbenchError(f"{self.name} has no parameter {name!r}; it has {', '.join(known) or 'none'}")
        return {name: self._converted(known[name], value) for name, value in values.items()}

    def _converted(self, parameter: inspect.Parameter, value: Any) -> Any:
        declared = parameter.annotation if parameter.annotation is not parameter.empty else type(parameter.default)
        if type(value) is declared or declared is type(None):
            return value
        from pydantic import ConfigDict, TypeAdapter, ValidationError

        try:
            return TypeAdapter(declared, config=ConfigDict(arbitrary_types_allowed=True)).validate_python(value)
        except ValidationError as error:
            raise PottsbenchError(f"{self.name}: {parameter.name}={value!r}: {error.errors()[0]['msg']}") from None
