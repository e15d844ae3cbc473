"""Results and ground truth as a `vision_msgs/Detection2DArray` topic."""

import array
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import FrameError, InputError
from hat_tracker_ros.messages.stamps import nanoseconds
from hat_tracker_ros.messages.topics import SETTINGS_TOPIC
from hat_tracker_ros.offline import motchallenge
from hat_tracker_ros.offline.annotations import Annotations
from hat_tracker_ros.offline.bags.decoding import decode
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.records import Record, Topic
from hat_tracker_ros.offline.bags.topics import has_camera
from hat_tracker_ros.offline.motchallenge import Rows
from hat_tracker_ros.tracking.boxes import Array, from_centres

# Class names carry MOTChallenge's marks, since a labelling tool may well leave every score at 0.
DISTRACTOR, UNSCORED = "distractor", "unscored"


def read_annotations(path: Path, choose: Callable[[Bag], Topic]) -> Annotations:
    bag = Bag(path)
    topic, stamps, values = choose(bag), list[int](), array.array("d")
    keys, class_names = dict[str, int](), dict[int, str]()
    settings = None
    for record in bag.records({topic.name, SETTINGS_TOPIC}):
        message = decode(record)
        if record.topic.name == SETTINGS_TOPIC:
            settings = message.data
            continue
        stamps.append(nanoseconds(message.header))
        number = len(stamps)
        for found in message.detections:
            if not found.id:
                problem = f"a box in message {number} of {topic.name} has no id"
                raise InputError(f"{path}: {problem}; detections cannot be scored as tracks")
            key = keys.setdefault(found.id, len(keys))
            name = found.results[0].hypothesis.class_id if found.results else ""
            box, class_names[key] = (
                found.bbox,
                class_names.get(key, "") if name == UNSCORED else name,
            )
            values.extend((number, key, box.center.position.x, box.center.position.y))
            values.extend((box.size_x, box.size_y, name not in (DISTRACTOR, UNSCORED)))
            values.append(motchallenge.DISTRACTOR if name == DISTRACTOR else 1)
    if not stamps:
        raise InputError(bag.damage or f"{path} has no messages on {topic.name}")
    table = np.reshape(values, (-1, 8))
    frames, ids, classes = table[:, [0, 1, 7]].astype(int).T
    boxes = from_centres(table[:, 2:4], table[:, 4:6])
    return Annotations(
        path,
        Rows(frames, ids, boxes, table[:, 6], classes),
        len(stamps),
        recording=path if has_camera(bag) else None,
        stamps=np.array(stamps),
        topic=topic.name,
        id_names=dict(enumerate(keys)),
        class_names=class_names,
        settings=settings,
        damage=bag.damage,
    )


def read_stamps(path: Path, choose: Callable[[Bag], Topic]) -> Array:
    """Each message's stamp in nanoseconds; -1 where it cannot be read."""

    def stamp(record: Record) -> int:
        try:
            return nanoseconds(decode(record).header)
        except FrameError:
            return -1

    bag = Bag(path)
    return np.array([stamp(record) for record in bag.records({choose(bag).name})], np.int64)
