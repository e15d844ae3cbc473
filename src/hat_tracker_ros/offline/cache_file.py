"""Observed frames in a gzip file: a line of JSON and the embeddings of each, then a summary."""

import gzip
import json
import logging
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np

from hat_tracker_ros.files import scratch_path
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.messages.stamps import nanoseconds, plain_header
from hat_tracker_ros.offline.frames import Source
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.tracking import Detections, ScoreScale

_log = logging.getLogger(__name__)


class CacheFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with gzip.open(path) as file:  # reading to the end checks the sum
            summary = json.loads(deque(file, maxlen=1).pop())
        self.class_names, self.remarks = summary["class_names"], Remarks(**summary["remarks"])

    @classmethod
    def open(cls, path: Path) -> "CacheFile | None":
        """None unless the file is there and is as it was written."""
        try:
            return cls(path) if path.exists() else None
        except (OSError, EOFError, IndexError, zlib.error):
            _log.warning("%s is damaged; making it again", path)
            return None

    def __iter__(self) -> Iterator[Frame]:
        """The frames have no images."""
        with gzip.open(self._path) as file:
            while isinstance(values := json.loads(file.readline()), list):
                yield _read(values, file)


@contextmanager
def saving(path: Path, source: Source) -> Iterator[Callable[[Frame], object]]:
    with scratch_path(path) as partial:
        with gzip.open(partial, "wb", compresslevel=0) as file:  # embeddings hardly compress
            yield lambda frame: file.write(_written(frame))
            summary = {"class_names": source.class_names, "remarks": asdict(source.remarks)}
            file.write(json.dumps(summary).encode())
        if not source.remarks.damage:  # a failing disk may read better next time
            partial.replace(path)


def _written(frame: Frame) -> bytes:
    """JSON gives every float back exactly."""
    found, motion = frame.detections, frame.camera_motion
    assert found is not None
    embeddings = np.empty((0, 0)) if frame.embeddings is None else frame.embeddings
    rows = np.flatnonzero(embeddings.any(axis=1))  # weak detections have only zeros
    header, scale = (nanoseconds(frame.header), frame.header.frame_id), astuple(frame.score_scale)
    values = [frame.number, frame.stamp, frame.arrival, header, scale, motion]
    values += [found.boxes, found.scores, found.class_ids, rows, embeddings.shape[1]]
    values.append([frame.image_size, frame.rotation, frame.unwanted])
    line = json.dumps(values, default=np.ndarray.tolist).encode()
    return b"%b\n%b\n" % (line, embeddings[rows].astype("<f4").tobytes())


def _read(values: list[Any], file: gzip.GzipFile) -> Frame:
    number, stamp, arrival, header, scale, motion, *columns, rows, width, rest = values
    embeddings = np.zeros((len(columns[0]), width), np.float32)
    data = file.read(4 * width * len(rows) + 1)[:-1]
    embeddings[rows] = np.frombuffer(data, "<f4").reshape(len(rows), width)
    found = Detections(columns[0], columns[1], columns[2])
    scale, motion = ScoreScale(*map(tuple, scale)), motion and np.array(motion)
    frame = Frame(number, stamp, None, found, scale, plain_header(*header), arrival, motion)
    size, frame.rotation, frame.unwanted = rest
    frame.image_size, frame.embeddings = size and tuple(size), embeddings if width else None
    return frame
