"""Finding methods and corrections by name, and checking the parameters given to them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any, Literal

from ..core import PottsbenchError

Kind = Literal["method", "correction"]

_SUPPLIED = ("seed", "mask")


@cache
def _entry_points(kind: Kind) -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group=f"pottsbench.{kind}s")}


@dataclass(frozen=True)
class Plugin:
    """A method or a correction, built in or not."""

    kind: Kind
    name: str
    function: Callable[..., Any]

    @classmethod
    def find(cls, kind: Kind, source: "str | Callable[..., Any] | Plugin") -> "Plugin":
        if isinstance(source, Plugin):
            return source
        if callable(source):
            return cls(kind, getattr(source, "__name__", type(source).__name__), source)
        if source not in _entry_points(kind):
            raise PottsbenchError(
                f"there is no {kind} {source!r}; choose from {', '.join(sorted(_entry_points(kind)))}"
            )
        return cls(kind, source, _entry_points(kind)[source].load())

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
