"""Where results go."""

import itertools
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from hat_tracker_ros.errors import InputError, require_extra
from hat_tracker_ros.offline.frames import Source

BAG_SUFFIXES = (".mcap", ".db3")
NAME = "{name}"


def output_paths(outs: list[Path], sources: list[Source], has_images: bool) -> list[list[Path]]:
    """Return each source's files, refusing any that cannot or must not be written."""
    paths = [
        list(dict.fromkeys(_path_for(out, source, len(sources)) for out in outs))
        for source in sources
    ]
    every = [path for of_source in paths for path in of_source]
    inputs = [path for source in sources for path in source.inputs]
    for path in every:
        protect(inputs, path, "--out")
        if path.suffix.lower() == ".mp4":
            if not has_images:
                raise InputError(f"--out {path} needs images; leave out --no-images")
            require_extra("video", "writing .mp4", "av")
        elif path.suffix.lower() in BAG_SUFFIXES:
            require_extra("bags", "writing a bag", "rosbags")
    if shared := [path for path, count in Counter(map(Path.resolve, every)).items() if count > 1]:
        raise InputError(f"two results would both go to {shared[0]}; give them different names")
    return paths


def protect(inputs: Collection[Path], path: Path, option: str) -> None:
    if path.exists() and any(one.exists() and path.samefile(one) for one in inputs):
        raise InputError(f"{option} {path} would overwrite the input")


def place_for_partial(path: Path) -> Path:
    """An interrupted run's results never replace a file."""
    marks = itertools.chain([""], map(str, itertools.count(2)))
    others = (path.with_suffix(f".partial{mark}{path.suffix}") for mark in marks)
    return next(one for one in itertools.chain([path], others) if not one.exists())


def _path_for(out: Path, source: Source, source_count: int) -> Path:
    named = Path(str(out).replace(NAME, source.name))
    if out.is_dir() or not out.suffix:
        return named / f"{source.name}.txt"
    if out.suffix.lower() not in (".txt", ".mp4", *BAG_SUFFIXES):
        raise InputError(f"--out must end in .txt, .mp4, .mcap or .db3, or be a folder, got {out}")
    if source_count > 1 and NAME not in str(out):
        raise InputError(
            f"--out must be a folder, or have {NAME} in it, for {source_count} sequences, got {out}"
        )
    return named
