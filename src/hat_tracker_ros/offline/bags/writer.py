"""Writing a ROS 2 bag as one `.mcap` or `.db3` file."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import TypesysError

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.bags.decoding import embedded_types
from hat_tracker_ros.offline.bags.definitions import COMPRESSED_IMAGE, IMAGE, builder, typestore
from hat_tracker_ros.offline.bags.records import Record, Topic
from hat_tracker_ros.tracking.boxes import Array

_STORAGE = {".mcap": StoragePlugin.MCAP, ".db3": StoragePlugin.SQLITE3}
_LAST_VERSION_FOR_HUMBLE = 8  # the next spells QoS in a way that Humble cannot parse


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[tuple[str, str], Connection] = {}

    def add(self, name: str, time: int, message: Any) -> None:
        kind = message.__msgtype__
        self.add_record(Record(Topic(name, kind), time, typestore().serialize_cdr(message, kind)))

    def add_record(self, record: Record) -> None:
        self._writer.write(self.declare(record.topic), record.time, record.data)

    def declare(self, topic: Topic) -> Connection:
        key = topic.name, topic.kind
        if key not in self._connections:
            definition, digest = _description(topic)
            self._connections[key] = self._writer.add_connection(
                *key, msgdef=definition, rihs01=digest, offered_qos_profiles=topic.qos
            )
        return self._connections[key]


def _description(topic: Topic) -> tuple[str, str]:
    """The type's definition, empty if nothing knows it, and its hash."""
    store, kind = typestore(), topic.kind
    if not topic.definition and kind in store.types:
        return store.generate_msgdef(kind, ros_version=2)[0], store.hash_rihs01(kind)
    try:
        return topic.definition, embedded_types(kind, topic.definition).hash_rihs01(kind)
    except (TypesysError, KeyError):  # IDL, or a service's events
        return topic.definition, "RIHS01_" + "0" * 64


@contextmanager
def bag_writer(path: Path, custom_data: Mapping[str, str] | None = None) -> Iterator[BagWriter]:
    """`path` must lie in a scratch folder, as `files.atomic_path` gives it."""
    suffix = path.suffix.lower()
    if suffix == ".db3" and set("?#%") & set(str(path.parent)):
        # rosbags would take the path for a URI, and write somewhere else.
        raise InputError(
            f"cannot write {path.name}: the folder of a .db3 file must have no ?, # or %"
        )
    folder = path.parent / "bag" / "bag"  # its metadata cannot hold every name
    writer = Writer(folder, version=_LAST_VERSION_FOR_HUMBLE, storage_plugin=_STORAGE[suffix])  # type: ignore[arg-type]
    for key, value in (custom_data or {}).items():
        writer.set_custom_data(key, str(value))
    try:
        with writer:
            yield BagWriter(writer)
    except sqlite3.Error as error:  # such as a full disk
        raise InputError(f"cannot write {path.parents[1] / path.name}: {error}") from error
    (folder / f"bag{suffix}").rename(path)


def image_message(header: Any, bgr: Array, encoding: str) -> Any:
    """`encoding` is raw, jpeg or png."""
    if encoding == "raw":
        height, width = bgr.shape[:2]
        layout = {"height": height, "width": width, "step": 3 * width, "encoding": "bgr8"}
        return builder(IMAGE)(header=header, data=bgr.ravel(), **layout)
    data = cv2.imencode(f".{encoding}", bgr)[1].ravel()
    name = f"bgr8; {encoding} compressed bgr8"
    return builder(COMPRESSED_IMAGE)(header=header, format=name, data=data)
