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
from hat_tracker_ros.offline.bags.annotations import DISTRACTOR, UNSCORED
from hat_tracker_ros.offline.bags.decoding import decode
from hat_tracker_ros.offline.bags.definitions import TRACK_STATES, Package, make_header, typestore
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.records import Record, Topic
from hat_tracker_ros.offline.bags.topics import TRUTH_TOPIC
from hat_tracker_ros.offline.bags.writer import bag_writer, image_message
from hat_tracker_ros.offline.motchallenge import DISTRACTOR_CLASSES, Rows
from hat_tracker_ros.tracking import Tracks

IMAGE_TOPIC, DETECTIONS_TOPIC = "/camera/image_raw", "/detections"
_CLASS_NAMES = ("", UNSCORED, DISTRACTOR)  # the text files name no class


def write_recording(
    path: Path, frames: Iterable[Frame], encoding: str, labels: Rows | None, detections: Rows | None
) -> None:
    """Every frame gets a message on each topic, even an empty one."""
    image_topic = IMAGE_TOPIC if encoding == "raw" else f"{IMAGE_TOPIC}/compressed"
    labelled = None if labels is None else labels.by_frame()
    detected = None if detections is None else detections.by_frame()
    with bag_writer(path) as bag:
        for frame in frames:
            time = frame.arrival
            header = make_header(nanoseconds(frame.header), frame.header.frame_id)
            if frame.image is not None and encoding != "none":
                bag.add(image_topic, time, image_message(header, frame.image, encoding))
            if detected is not None:
                bag.add(DETECTIONS_TOPIC, time, _boxes(header, detected[frame.number], False))
            if labelled is not None:
                bag.add(TRUTH_TOPIC, time, _boxes(header, labelled[frame.number], True))


def _boxes(header: Any, rows: Rows, are_labels: bool) -> Any:
    is_unscored = (rows.scores == 0) | (rows.classes != 1)
    marks = np.where(np.isin(rows.classes, DISTRACTOR_CLASSES), 2, is_unscored) * are_labels
    tracks = Tracks(rows.ids, rows.boxes, rows.scores, marks, np.arange(len(rows)))
    message = detection_array(Package, header, tracks, _CLASS_NAMES)
    if not are_labels:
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
