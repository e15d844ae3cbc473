"""Telling what a path holds."""

import re
from pathlib import Path

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import plain_name
from hat_tracker_ros.offline.images import image_files, natural_order
from hat_tracker_ros.offline.motchallenge import is_sequence

_BAG_ENDINGS = (".mcap", ".db3", ".bag", ".bag.active", ".mcap.zstd", ".db3.zstd")
_VIDEO_ENDINGS = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".ts")


def find_recordings(path: Path) -> list[Path]:
    """The recording that `path` is, or those directly inside it."""
    if not path.is_dir() or is_sequence(path) or is_bag(path):
        return [path]
    children = sorted(path.glob("[!.]*"))
    if sequences := [child for child in children if is_sequence(child)]:
        return sequences
    films = [one for one in children if is_bag(one) or one.name.lower().endswith(_VIDEO_ENDINGS)]
    if len(image_files(path)) > len(films):
        return [path]
    if found := films or [child for child in children if image_files(child)]:
        return found
    raise InputError(f"{path} holds no recording: no seqinfo.ini, bag, video or images")


def is_bag(path: Path) -> bool:
    """Without metadata.yaml, a folder is a bag if its files are numbered as a recorder does."""
    if not path.is_dir():
        return path.name.lower().endswith(_BAG_ENDINGS)
    if is_sequence(path):
        return False
    names = [re.fullmatch(r"(.*)_(\d+)(\.[a-z3]+){1,2}", file.name) for file in bag_files(path)]
    if not names or (path / "metadata.yaml").is_file():
        return bool(names)
    series = {(name[1], int(name[2])) if name else None for name in names}
    return bool(names[0] and series == {(names[0][1], index) for index in range(len(names))})


def recording_name(path: Path) -> str:
    return plain_name(path) if path.is_dir() else Path(path.name.removesuffix(".zstd")).stem


def bag_files(folder: Path) -> list[Path]:
    files = (file for file in folder.glob("[!.]*") if file.is_file() and is_bag(file))
    return sorted(files, key=natural_order)
