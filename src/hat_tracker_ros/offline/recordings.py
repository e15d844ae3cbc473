"""Telling what a path holds."""

import logging
import re
from pathlib import Path

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import plain_name
from hat_tracker_ros.offline.images import image_files, natural_order
from hat_tracker_ros.offline.motchallenge import is_sequence
from hat_tracker_ros.offline.remarks import some_of

_BAG_ENDINGS = (".mcap", ".db3", ".bag", ".bag.active", ".mcap.zstd", ".db3.zstd")
_VIDEO_ENDINGS = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".flv", ".wmv", ".ogv", ".mxf"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".264", ".h265", ".hevc", ".mjpeg"),
)
_TEXT_SUFFIXES = (".txt", ".csv", ".md", ".json", ".yaml", ".yml", ".ini", ".xml", ".html")

_log = logging.getLogger(__name__)


def find_recordings(path: Path) -> list[Path]:
    """The recording that `path` is, or those directly inside it."""
    if not path.is_dir() or is_sequence(path) or is_bag(path):
        return [path]
    children, images = sorted(path.glob("[!.]*")), image_files(path)
    films = [one for one in children if is_bag(one) or one.name.lower().endswith(_VIDEO_ENDINGS)]
    found = [child for child in children if is_sequence(child)]
    if not found and len(images) > len(films):
        found = [path]
    found = found or films or [child for child in children if image_files(child)]
    if not found:
        raise InputError(f"{path} holds no recording: no seqinfo.ini, bag, video or images")
    others = set(children).difference(images if found == [path] else found)
    if names := sorted(one.name for one in others if one.suffix.lower() not in _TEXT_SUFFIXES):
        _log.warning("%s: left out: %s; name a recording to track it", path, some_of(names))
    return found


def check_is_stored(path: Path) -> None:
    if path.is_file() or path.is_dir():
        return
    if path.exists() or re.match(r"([0-9]{1,2}|-)$|[a-z0-9]+:/", str(path)):
        raise InputError(
            f"cannot read {path}: a camera, pipe or network stream is no recording; "
            "save it to a file first, or publish it as a topic for the node"
        )
    raise InputError(f"cannot read {path}: no such file")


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
