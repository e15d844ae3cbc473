"""Reading text, and writing files that appear whole or not at all."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hat_tracker_ros.errors import InputError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"cannot read {path}: it is not UTF-8 text") from error


def short_key(*values: object) -> str:
    """For the name of a cached file that was made from these values."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def plain_name(path: Path) -> str:
    """The last part of a path, even of `.`, without following links."""
    return Path(os.path.normpath(path.absolute())).name


def in_any_case(folder: Path, *names: str) -> Path:
    """`folder / names`, spelled as it is on the disk."""
    for name in names:
        others = (one for one in folder.glob("*") if one.name.lower() == name.lower())
        folder = folder / name if (folder / name).exists() else min(others, default=folder / name)
    return folder


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    with scratch_path(path) as partial:
        yield partial
        partial.replace(path)


@contextmanager
def scratch_path(path: Path) -> Iterator[Path]:
    """Yield a path of the same name and on the same disk, in a folder that is then removed."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent)
    except OSError as error:
        raise InputError(f"cannot write in {path.parent}: {error.strerror}") from error
    with scratch as folder:
        yield Path(folder) / path.name
