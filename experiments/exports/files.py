"""Saving a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from experiments.errors import CredenceError


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(2**18), b"")


def save(chunks: Iterable[bytes], path: Path) -> None:
    """A file that is already there stays as it is until the new one is complete."""
    try:
        if path.is_dir():
            raise CredenceError(f"{path} is a folder. Name a file.")
        if path.exists() and not path.is_file():
            raise CredenceError(f"{path} isn't a regular file. For standard output, use --out -")
        _replace(chunks, path.resolve())
    except OSError as error:
        raise CredenceError(f"Cannot write {path}: {error.strerror}.") from None


def _replace(chunks: Iterable[bytes], path: Path) -> None:
    partial = path.with_name(f".credence-{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
