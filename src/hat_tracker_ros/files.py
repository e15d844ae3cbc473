"""Reading text, and writing files that appear whole or not at all."""

import errno
import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hat_tracker_ros.errors import InputError

_SCRATCH = ".partial-"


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
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(path.parent)
            # Named only once it is locked, or another run could take it for abandoned.
            new = Path(tempfile.mkdtemp(prefix=".", dir=path.parent))
            stack.enter_context(_locked(new))
            folder = new.rename(new.with_name(_SCRATCH + new.name[1:]))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
        except OSError as error:
            raise InputError(f"cannot write in {path.parent}: {error.strerror}") from error
        with naming_full_disk(path):
            yield folder / path.name


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENAMETOOLONG):
            raise
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _remove_abandoned(parent: Path) -> None:
    """The scratch folders of runs that were killed. A lock ends with its process."""
    for folder in parent.glob(_SCRATCH + "[a-z0-9_]" * 8):
        with _locked(folder) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Yield whether the lock is held. Some network disks have none."""
    with ExitStack() as stack:
        is_held = False
        with suppress(OSError):
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_held = True
        yield is_held
