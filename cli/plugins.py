"""The command that lists and checks methods and corrections."""

from .display import show, working
from .options import Json, Settings, Threads, parse_settings, refuse


def methods(
    *, check: str | None = None, settings: Settings = (), as_json: Json = False, threads: Threads = None
) -> None:
    """List every method and correction with its parameters, or check one against the contract.

    Parameters
    ----------
    check
        A method's name, `path/to/file.py:name`, or a command with `{alignment}` and `{output}`.
    """
    from ..infer import Plugin, PluginError, check_method, registry

    if check:
        try:
            with working(threads):
                print(*(f"ok: {name}" for name in check_method(check, **parse_settings(settings))), sep="\n")
        except AssertionError as error:
            raise refuse(str(error)) from error
        return
    listing = {"method": {}, "correction": {}}
    for kind in ("method", "correction"):
        for name in registry.names(kind):
            try:
                plugin = Plugin.find(kind, name)
                summary, defaults = plugin.summary, {key: repr(own.default) for key, own in plugin.parameters.items()}
            except PluginError as error:
                summary, defaults = str(error), {}
            listing[kind][name] = {"summary": summary, "parameters": defaults}
    if as_json:
        show(listing, as_json)
        return
    for kind, entries in listing.items():
        print(f"{kind.capitalize()}s")
        for name, entry in entries.items():
            print(f"  {name:<10}{entry['summary']}")
            if entry["parameters"]:
                print(" " * 12 + " ".join(f"{key}={value}" for key, value in entry["parameters"].items()))
