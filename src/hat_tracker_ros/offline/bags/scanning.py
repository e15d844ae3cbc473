"""MCAP and ROS 1 files read from the front, for those with no index, which rosbags refuses."""

import bz2
import io
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import lz4.frame  # type: ignore[import-untyped]
from rosbags.rosbag1.reader import Header, RecordType, normalize
from rosbags.rosbag2.metadata import parse_qos
from rosbags.rosbag2.storage_mcap import read_bytes, read_string
from rosbags.typesys.msg import normalize_msgtype

from hat_tracker_ros.offline.bags.compression import zstd
from hat_tracker_ros.offline.bags.records import Part, Record, Topic

MCAP_MAGIC, ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6
# These give what there is of a chunk that was cut off.
_DECOMPRESSORS = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


class _Scan:
    """One pass over a file, which ends at the first record that cannot be read."""

    magic: bytes

    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = path.stat().st_size
        self.topics: dict[int, Topic] = {}
        self.is_whole = False

    def records(self) -> Iterator[Record]:
        with self._path.open("rb") as file:
            file.seek(len(self.magic))
            try:
                for channel, time, data in self._messages(file):
                    self.topics[channel].count += 1
                    yield Record(self.topics[channel], time, data)
            except Exception:  # damaged bytes can fail in any way
                self.is_whole = False

    def _messages(self, stream: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
        raise NotImplementedError

    def _body(self, stream: BinaryIO, length: str, may_be_cut: bool) -> bytes:
        (size,) = struct.unpack(length, stream.read(struct.calcsize(length)))
        body = stream.read(size if isinstance(stream, io.BytesIO) else min(size, self._size))
        if len(body) < size and not may_be_cut:
            raise EOFError
        return body


class McapScan(_Scan):
    magic = MCAP_MAGIC

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas = {0: ("", "")}

    def _messages(self, stream: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
        # After a loss of power the file may end in zeros.
        while (operation := stream.read(1)).strip(b"\0"):
            body = io.BytesIO(self._body(stream, "<Q", operation[0] == _CHUNK))
            if operation[0] == _MESSAGE:
                channel, _, time, _ = struct.unpack("<HIQQ", body.read(22))
                yield channel, time, body.read()
            elif operation[0] == _CHUNK:
                body.seek(28)
                compression = read_string(body)
                yield from self._messages(_unpacked(self._body(body, "<Q", True), compression))
            elif operation[0] == _SCHEMA:
                (key,) = struct.unpack("<H", body.read(2))
                kind, _, definition = (read_string(body) for _ in range(3))
                self._schemas[key] = kind, definition
            elif operation[0] == _CHANNEL:
                self._add_channel(body)
            elif operation[0] == _FOOTER:
                self.is_whole = stream.read() == MCAP_MAGIC

    def _add_channel(self, body: BinaryIO) -> None:
        key, schema = struct.unpack("<HH", body.read(4))
        name, encoding, notes = read_string(body), read_string(body), io.BytesIO(read_bytes(body))
        extras = {}
        while notes.tell() < len(notes.getbuffer()):
            label = read_string(notes)
            extras[label] = read_string(notes)
        kind, definition = self._schemas[schema]
        if encoding == "ros1":
            kind = normalize_msgtype(kind)
        qos = parse_qos(extras.get("offered_qos_profiles", ""))
        self.topics.setdefault(key, Topic(name, kind, 0, definition, qos, encoding == "ros1"))


class Ros1Scan(_Scan):
    magic = ROS1_MAGIC

    def _messages(self, stream: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
        while stream.read(1):
            stream.seek(-1, io.SEEK_CUR)
            header = Header.read(stream)
            operation = header.get_uint8("op")
            if operation == RecordType.CONNECTION:
                about = Header.read(stream)
                name = normalize(header.get_string("topic"))
                kind = normalize_msgtype(about.get_string("type"))
                topic = Topic(name, kind, 0, about.get_string("message_definition"), is_ros1=True)
                self.topics.setdefault(header.get_uint32("conn"), topic)
                continue
            body = self._body(stream, "<I", operation == RecordType.CHUNK)
            if operation == RecordType.MSGDATA:
                yield header.get_uint32("conn"), header.get_time("time"), body
            elif operation == RecordType.CHUNK:
                yield from self._messages(_unpacked(body, header.get_string("compression")))


def _unpacked(chunk: bytes, compression: str) -> BinaryIO:
    is_plain = compression in ("", "none")
    return io.BytesIO(chunk if is_plain else _DECOMPRESSORS[compression]().decompress(chunk))


def scanned_part(path: Path, scan: type[_Scan]) -> Part:
    survey = scan(path)
    for _ in survey.records():
        pass

    def records(names: Collection[str]) -> Iterator[Record]:
        return (record for record in scan(path).records() if record.topic.name in names)

    return Part(list(survey.topics.values()), records, survey.is_whole)
