"""Observations in a file: a line of JSON for each frame, and a summary beside it."""

import base64
import json
import logging
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np

from hat_tracker_ros.files import scratch_path
from hat_tracker_ros.offline.frames import Frame, Origin, Remarks, Source
from hat_tracker_ros.pipeline import Observation
from hat_tracker_ros.tracking import Detections, ScoreScale

_log = logging.getLogger(__name__)


class Saved:
    def __init__(self, path: Path, summary: dict[str, Any]) -> None:
        self._path = path
        self.class_names: list[str] = summary["class_names"]
        self.remarks = Remarks(**summary["remarks"])

    @classmethod
    def open(cls, path: Path) -> "Saved | None":
        """None unless the file is there and is as it was written."""
        if not path.exists():
            return None
        try:
            text, _, expected = path.with_suffix(".summary").read_bytes().rpartition(b"\n")
            checksum = 0
            with path.open("rb") as file:
                while block := file.read(2**20):
                    checksum = zlib.crc32(block, checksum)
            if zlib.crc32(text, checksum) == int(expected):
                return cls(path, json.loads(text))
        except (OSError, ValueError):
            pass
        _log.warning("%s is damaged; making it again", path)
        return None

    def __iter__(self) -> Iterator[tuple[Frame, Observation]]:
        """The frames have no images."""
        with self._path.open("rb") as file:
            for line in file:
                yield _restored(json.loads(line))


@contextmanager
def saving(path: Path, source: Source) -> Iterator[Callable[[Frame, Observation], None]]:
    checksum = 0
    with scratch_path(path) as partial, partial.open("wb") as file:

        def save(frame: Frame, observation: Observation) -> None:
            nonlocal checksum
            line = json.dumps(_plain(frame, observation)).encode() + b"\n"
            checksum = zlib.crc32(line, checksum)
            file.write(line)

        yield save
        if source.remarks.damage:  # a failing disk may read better next time
            return
        file.close()
        about = {"class_names": source.class_names, "remarks": asdict(source.remarks)}
        text = json.dumps(about).encode()
        path.with_suffix(".summary").write_bytes(b"%b\n%d" % (text, zlib.crc32(text, checksum)))
        partial.replace(path)


def _plain(frame: Frame, observation: Observation) -> list[Any]:
    """JSON gives every float back exactly."""
    found, motion = observation
    looks = None
    if found.embeddings is not None:
        rows = np.flatnonzero(found.embeddings.any(axis=1))  # weak detections have only zeros
        values = base64.b64encode(found.embeddings[rows].astype("<f4").tobytes()).decode()
        looks = found.embeddings.shape[1], rows.tolist(), values
    columns = [column.tolist() for column in (found.boxes, found.scores, found.class_ids)]
    scale = frame.score_scale and astuple(frame.score_scale)
    affine = None if motion is None else motion.tolist()
    return [
        frame.number,
        frame.stamp,
        frame.origin,
        scale,
        columns,
        found.image_size,
        looks,
        affine,
    ]


def _restored(values: list[Any]) -> tuple[Frame, Observation]:
    number, stamp, origin, scale, (boxes, scores, class_ids), size, looks, affine = values
    embeddings = None
    if looks:
        width, rows, text = looks
        embeddings = np.zeros((len(boxes), width), np.float32)
        embeddings[rows] = np.frombuffer(base64.b64decode(text), "<f4").reshape(-1, width)
    found = Detections(boxes, scores, class_ids, embeddings, size and tuple(size))
    score_scale = scale and ScoreScale(*map(tuple, scale))
    frame = Frame(number, stamp, None, None, score_scale, origin and Origin(*origin))
    return frame, Observation(found, affine and np.array(affine))
