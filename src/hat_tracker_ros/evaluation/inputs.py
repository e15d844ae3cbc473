"""Finding and reading the results and the ground truth that `eval` is given."""

import math
from pathlib import Path
from typing import Any

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import in_any_case
from hat_tracker_ros.offline.annotations import Annotations
from hat_tracker_ros.offline.images import image_files
from hat_tracker_ros.offline.motchallenge import (
    Rows,
    Sequence,
    find_sequences,
    is_sequence,
    read_labels,
    read_named_rows,
)
from hat_tracker_ros.offline.recordings import is_bag, recording_name


def read_truths(path: Path, topic: str | None, frame_rate: float | None) -> dict[str, Annotations]:
    """By the name of each sequence."""
    owner, rate = path.resolve().parent.parent, frame_rate or math.nan
    bags = [path] if is_bag(path) else sorted(filter(is_bag, path.glob("[!.]*")))
    if bags and not any(map(is_sequence, [path, *path.glob("*")])):
        from hat_tracker_ros.offline.bags import annotations, topics

        truths = {
            recording_name(one): annotations.read_annotations(
                one, lambda bag: topics.truth_topic(bag, topic)
            )
            for one in bags
        }
    elif path.is_dir():
        truths = {one.name: _labels(one, one.labels_path) for one in find_sequences(path, rate)}
    elif path.resolve().parent.name.lower() == "gt" and _describes_itself(owner):
        truths = {owner.name: _labels(Sequence.open(owner, rate), path)}
    else:
        truths = {path.stem: _text(path, *read_labels(path), frame_rate=rate)}
    for truth in truths.values():
        if topic and not truth.topic:
            raise InputError(f"--truth-topic needs a bag, and {truth} is none")
        scored = truth.rows.scored_labels()
        truth.check(scored)
        if not len(scored):
            rule = "" if truth.topic else " (with a non-zero 7th column)"
            raise InputError(f"{truth} has no labels to score{rule}")
    return truths


def _describes_itself(folder: Path) -> bool:
    return any(in_any_case(folder, name).exists() for name in ("seqinfo.ini", "img1", "video.mp4"))


def _labels(sequence: Sequence, path: Path) -> Annotations:
    has_images = sequence.video_path.exists() or image_files(sequence.image_folder)
    recording = sequence.folder if has_images else None
    length = sequence.length if has_images or sequence.info_path.exists() else 0
    known: dict[str, Any] = {
        "length": length,
        "frame_rate": sequence.frame_rate,
        "recording": recording,
    }
    return _text(path, *read_labels(path), **known)


def _text(path: Path, rows: Rows, names: dict[int, str], **known: Any) -> Annotations:
    classes = dict(zip(rows.ids.tolist(), rows.classes.tolist(), strict=True))
    by_id = {key: names.get(class_id, "") for key, class_id in classes.items()}
    return Annotations(path, rows, class_names=by_id, **known)


def find_results(path: Path, names: list[str] | None) -> dict[str, Path]:
    """The results for those of the named sequences that have any; with no names, all."""
    if not path.is_dir() or is_bag(path):
        if names and len(names) > 1:
            raise InputError(f"{path} must be a folder, to be scored on {len(names)} sequences")
        return {names[0] if names else recording_name(path): path}
    files = sorted(path.glob("[!.]*"))
    found = {recording_name(one): one for one in files if is_bag(one)}
    found |= {one.stem: one for one in files if one.suffix.lower() == ".txt"}
    if names:
        found = {name: found[name] for name in names if name in found}
    if not found:
        raise InputError(f"{path} has no results, such as {(names or ['run'])[0]}.txt")
    return found


def read_results(path: Path, topic: str | None, frame_rate: float | None) -> Annotations:
    if is_bag(path):
        from hat_tracker_ros.offline.bags import annotations, topics

        results = annotations.read_annotations(path, lambda bag: topics.results_topic(bag, topic))
    else:
        rows, names = read_named_rows(path)
        results = _text(path, rows, dict(enumerate(names)), frame_rate=frame_rate or math.nan)
    if topic and not results.topic:
        raise InputError(f"--results-topic needs a bag, and {path} is none")
    results.check(results.rows)
    return results
