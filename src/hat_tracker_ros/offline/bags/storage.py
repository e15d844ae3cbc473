"""Opening one file of a bag, whatever its format."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import McapReader

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.bags.compression import ZSTD_MAGIC, unpacked_file
from hat_tracker_ros.offline.bags.records import Part, Record, Topic
from hat_tracker_ros.offline.bags.scanning import (
    MCAP_MAGIC,
    ROS1_MAGIC,
    McapScan,
    Ros1Scan,
    scanned_part,
)
from hat_tracker_ros.offline.bags.sqlite import SQLITE_MAGIC, sqlite_part


@contextmanager
def open_part(path: Path) -> Iterator[Part]:
    with path.open("rb") as file:
        start = file.read(len(SQLITE_MAGIC))
    with ExitStack() as stack:
        if start.startswith(ZSTD_MAGIC):
            yield stack.enter_context(open_part(stack.enter_context(unpacked_file(path))))
        elif start.startswith(SQLITE_MAGIC):
            yield stack.enter_context(sqlite_part(path))
        elif start.startswith(MCAP_MAGIC):
            yield _indexed_part(McapReader(path), stack) or scanned_part(path, McapScan)
        elif start.startswith(ROS1_MAGIC):
            yield _indexed_part(rosbag1.Reader(path), stack) or scanned_part(path, Ros1Scan)
        else:
            raise InputError("it is not an MCAP, sqlite3 or ROS 1 bag" if start else "it is empty")


def _indexed_part(reader: McapReader | rosbag1.Reader, stack: ExitStack) -> Part | None:
    try:
        reader.open()
    except Exception:  # damaged bytes can fail in any way
        return None
    stack.callback(reader.close)
    if isinstance(reader, McapReader) and not any(one.channel_count for one in reader.chunks):
        return None
    if not reader.connections:  # an MCAP summary need not repeat them
        return None
    topics = {
        one.id: Topic(
            one.topic,
            one.msgtype,
            one.msgcount,
            one.msgdef.data,
            getattr(one.ext, "offered_qos_profiles", ()),
            isinstance(reader, rosbag1.Reader),
        )
        for one in reader.connections
    }

    def records(names: Collection[str]) -> Iterator[Record]:
        if chosen := [one for one in reader.connections if one.topic in names]:
            for connection, time, data in reader.messages(chosen):
                yield Record(topics[connection.id], time, data)

    return Part(list(topics.values()), records)
