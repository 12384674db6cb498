"""Reading with errors that name the file, and writing whole or not at all."""

import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xopen import xopen

from ..errors import PottsbenchError

PathLike = str | os.PathLike[str]

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


@contextmanager
def about(path: PathLike) -> Iterator[None]:
    """Put the file's name before any complaint."""
    try:
        yield
    except (PottsbenchError, OSError) as error:
        raise PottsbenchError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def read_bytes(path: PathLike) -> bytes:
    """The content, unpacked if it is compressed."""
    try:
        with xopen(path, "rb", threads=0) as file:
            return file.read()
    except OSError:
        raise
    except Exception as error:  # each decompressor has error types of its own
        raise PottsbenchError(f"the compressed file is damaged or cut short ({error})") from error


def read_text(path: PathLike) -> str:
    return as_text(read_bytes(path))


def as_text(content: bytes) -> str:
    """With every line ending in a line feed."""
    text = content.decode("utf-8-sig", "replace")
    if "\0" in text:
        raise PottsbenchError("this is not a UTF-8 text file")
    if not text or text.isspace():
        raise PottsbenchError("the file is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def suffix(path: PathLike) -> str:
    """The ending that names the format: `.braw` for `model.braw.gz`."""
    name = Path(os.fspath(path).lower())
    return (name.with_suffix("") if name.suffix in _COMPRESSIONS else name).suffix


def _beside(path: Path) -> Path:
    return path.with_name(f".partial-{secrets.token_hex(4)}-{path.name}")


def write_bytes(path: PathLike, content: bytes | Iterable[bytes]) -> None:
    """Replace the file in one step. It is compressed if its name asks for that."""
    pieces = [content] if isinstance(content, bytes) else content
    with about(path):
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
            Path(path).write_bytes(b"".join(pieces))
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = _beside(target)
        try:
            with xopen(partial, "wb", threads=0) as file:
                for piece in pieces:
                    file.write(piece)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str | Iterable[str]) -> None:
    write_bytes(path, text.encode() if isinstance(text, str) else map(str.encode, text))


def write_json(path: PathLike, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


def earlier_output(path: PathLike, owned: Iterable[str], marker: str) -> list[Path]:
    """The folder's files that match the patterns `owned`; an error unless our JSON file `marker` is there."""
    folder = Path(path)
    if folder.exists() and not folder.is_dir():
        raise PottsbenchError(f"{path}: this is a file, not a folder")
    files = [file for pattern in (marker, *owned) for file in folder.glob(pattern)]
    if files and not ((folder / marker).is_file() and b'"pottsbench ' in (folder / marker).read_bytes()):
        raise PottsbenchError(f"{files[0]} exists and is not an earlier output; choose another folder")
    return files


@contextmanager
def staged_folder(path: PathLike, owned: Iterable[str], marker: str) -> Iterator[Path]:
    """Yield a scratch folder whose content appears at `path` only if the block ends well.

    It replaces an `earlier_output`, and leaves all other files alone.
    """
    folder, earlier = Path(path).resolve(), earlier_output(path, owned, marker)
    with about(path):
        stage = _beside(folder / "output" if folder.exists() else folder)
        stage.mkdir(parents=True)
    try:
        yield stage
        with about(path):
            if not folder.exists():
                stage.rename(folder)
                return
            # The marker goes first and returns last, so it never vouches for a mixture.
            for file in earlier:
                file.unlink(missing_ok=True)
            for file in sorted(stage.rglob("*"), key=lambda file: file == stage / marker):
                if file.is_file():
                    (folder / file.relative_to(stage)).parent.mkdir(parents=True, exist_ok=True)
                    file.replace(folder / file.relative_to(stage))
            for parent in {file.parent for file in earlier}:
                if not any(parent.iterdir()):
                    parent.rmdir()
    finally:
        shutil.rmtree(stage, ignore_errors=True)
