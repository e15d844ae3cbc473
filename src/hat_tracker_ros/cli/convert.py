"""`hat-tracker convert`."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.offline.background import read_ahead
from hat_tracker_ros.offline.bags.conversion import write_recording, write_updated
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence, is_sequence, read_labels, read_named_rows
from hat_tracker_ros.offline.outputs import BAG_SUFFIXES, protect
from hat_tracker_ros.offline.recordings import find_recordings, is_bag
from hat_tracker_ros.offline.sources import open_source


def run(arguments: Namespace) -> None:
    if arguments.out.suffix.lower() not in BAG_SUFFIXES:
        raise InputError(f"--out must end in .mcap or .db3, got {arguments.out}")
    path, *others = find_recordings(arguments.source)
    if others:
        raise InputError(f"{arguments.source} holds {len(others) + 1} recordings; name one")
    damage = _update(path, arguments) if is_bag(path) else _convert(path, arguments)
    topics = ", ".join(f"{topic.name} ({topic.count})" for topic in Bag(arguments.out).topics)
    print(f"{arguments.out}: {topics}")
    if damage:
        raise InputError(f"{damage}. {arguments.out} holds what could be read")


def _update(path: Path, arguments: Namespace) -> str | None:
    if arguments.labels:
        raise InputError(f"--labels cannot be added to a bag; `eval --source {path}` takes them")
    if arguments.images or arguments.fps:
        raise InputError(f"--images and --fps do not apply to a bag: {path} is copied as it is")
    bag = Bag(path)
    protect(bag.files, arguments.out, "--out")
    records = bag.records({topic.name for topic in bag.topics})
    total = sum(topic.count for topic in bag.topics)
    with atomic_path(arguments.out) as partial:
        write_updated(partial, bag, tqdm(records, total=total, leave=False, disable=None))
    return bag.damage


def _convert(path: Path, arguments: Namespace) -> str | None:
    source = open_source(
        path, Selection(images=arguments.images != "none", frame_rate=arguments.fps)
    )
    labels_path, detections_path = arguments.labels, None
    if is_sequence(path):
        sequence = Sequence.open(path, arguments.fps)
        labels_path = labels_path or _if_there(sequence.labels_path)
        detections_path = _if_there(sequence.detections_path)
    if arguments.images == "none" and not (labels_path or detections_path):
        raise InputError(f"{path} has only images, so --images none would leave nothing")
    protect([*source.inputs, *filter(None, [labels_path])], arguments.out, "--out")
    labels = read_labels(labels_path) if labels_path else None
    detections = read_named_rows(detections_path) if detections_path else None
    with atomic_path(arguments.out) as partial, closing(read_ahead(source.frames)) as frames:
        progress = tqdm(frames, total=source.length, unit="frame", leave=False, disable=None)
        last = write_recording(partial, progress, arguments.images or "jpeg", labels, detections)
        for text, table in ((labels_path, labels), (detections_path, detections)):
            if table and (number := table[0].frames.max(initial=0)) > last:
                raise InputError(f"{text} has frame {number}, past the recording's {last}")
    for line in source.remarks.lines():
        print(f"{source.name}: {line}", file=sys.stderr)
    return source.remarks.damage


def _if_there(path: Path) -> Path | None:
    return path if path.exists() else None
