"""Making a bag of a recording and its labels, and bringing an older bag up to date."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.messages.stamps import nanoseconds
from hat_tracker_ros.messages.tracks import detection_array
from hat_tracker_ros.offline import motchallenge
from hat_tracker_ros.offline.bags.annotations import DISTRACTOR, UNSCORED
from hat_tracker_ros.offline.bags.decoding import decode
from hat_tracker_ros.offline.bags.definitions import TRACK_STATES, Package, make_header, typestore
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.records import Record, Topic
from hat_tracker_ros.offline.bags.topics import TRUTH_TOPIC
from hat_tracker_ros.offline.bags.writer import bag_writer, image_message
from hat_tracker_ros.offline.motchallenge import Rows
from hat_tracker_ros.tracking import Tracks

IMAGE_TOPIC, DETECTIONS_TOPIC = "/camera/image_raw", "/detections"


def write_recording(
    path: Path,
    frames: Iterable[Frame],
    encoding: str,
    labels: tuple[Rows, dict[int, str]] | None,
    detections: tuple[Rows, list[str]] | None,
) -> int:
    """Every frame gets a message on each topic, even an empty one. Return the last one's number."""
    image_topic = IMAGE_TOPIC if encoding == "raw" else f"{IMAGE_TOPIC}/compressed"
    tables = {DETECTIONS_TOPIC: detections, TRUTH_TOPIC: labels and _marked(*labels)}
    grouped = {topic: (one[0].by_frame(), one[1]) for topic, one in tables.items() if one}
    number = 0
    with bag_writer(path) as bag:
        for frame in frames:
            time, number = frame.arrival, frame.number
            header = make_header(nanoseconds(frame.header), frame.header.frame_id)
            if frame.image is not None and encoding != "none":
                bag.add(image_topic, time, image_message(header, frame.image, encoding))
            for topic, (rows, names) in grouped.items():
                bag.add(topic, time, _boxes(header, rows[number], names, topic == TRUTH_TOPIC))
    return number


def _marked(rows: Rows, names: dict[int, str]) -> tuple[Rows, list[str]]:
    """Labels whose class names carry MOTChallenge's marks too."""
    keys, classes = np.unique(rows.classes, return_inverse=True)
    classes = np.where(
        rows.classes == motchallenge.DISTRACTOR, 1, (classes + 2) * (rows.scores != 0)
    )
    named = [names.get(key, "") for key in keys.tolist()]
    return replace(rows, classes=classes), [UNSCORED, DISTRACTOR, *named]


def _boxes(header: Any, rows: Rows, names: list[str], has_ids: bool) -> Any:
    tracks = Tracks(rows.ids, rows.boxes, rows.scores, rows.classes, np.arange(len(rows)))
    message = detection_array(Package, header, tracks, names)
    if not has_ids:
        for detection in message.detections:
            detection.id = ""
    return message


def write_updated(path: Path, bag: Bag, records: Iterable[Record]) -> None:
    """Copy every message as it is, but give track states the fields that they lack, unset."""
    if any(topic.is_ros1 for topic in bag.topics):
        raise InputError(f"{bag.path} is a ROS 1 bag: track it as it is, or use rosbags-convert")
    qos = {topic.name: topic.qos for topic in bag.topics}  # metadata.yaml overrides the files

    def updated(topic: Topic) -> Topic:
        definition = "" if topic.kind == TRACK_STATES else topic.definition
        return replace(topic, definition=definition, qos=qos.get(topic.name, topic.qos))

    with bag_writer(path, bag.custom_data) as writer:
        for record in records:
            data = record.data
            if record.topic.kind == TRACK_STATES:
                data = typestore().serialize_cdr(decode(record), TRACK_STATES)
            writer.add_record(Record(updated(record.topic), record.time, data))
        for topic in bag.topics:  # those with no messages
            writer.declare(updated(topic))
