"""One recording's boxes with identities: results or ground truth."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.limits import MAX_DETECTIONS
from hat_tracker_ros.offline.motchallenge import Rows
from hat_tracker_ros.tracking.boxes import Array


@dataclass(frozen=True)
class Annotations:
    path: Path
    rows: Rows  # a bag's frame numbers count its messages
    length: int = 0  # in frames; 0 if unknown
    frame_rate: float = math.nan
    recording: Path | None = None  # where its images may be
    class_names: dict[int, str] = field(default_factory=dict)  # by ID
    # Only a bag has the rest.
    stamps: Array | None = None  # each frame's, in nanoseconds
    topic: str = ""
    id_names: dict[int, str] = field(default_factory=dict)  # its IDs are text, which `rows` numbers
    settings: str | None = None  # that differed from the defaults; None if they were not recorded
    damage: str | None = None

    def __str__(self) -> str:
        return f"{self.topic} in {self.path}" if self.topic else str(self.path)

    def id_name(self, key: int) -> str:
        return self.id_names.get(key, str(key))

    def check(self, rows: Rows) -> None:
        """Refuse rows of these annotations that no metric is defined for."""
        if len(broken := rows.frames[~np.isfinite(rows.boxes).all(axis=1)]):
            raise InputError(f"{self}: a box in frame {broken[0]} is not finite")
        frames, counts = np.unique(rows.frames, return_counts=True)
        if counts.max(initial=0) > MAX_DETECTIONS:
            problem = f"has {counts.max():,} boxes, over the limit of {MAX_DETECTIONS:,}"
            raise InputError(f"{self}: frame {frames[counts.argmax()]} {problem}")
        pairs, counts = np.unique(
            np.column_stack([rows.frames, rows.ids]), axis=0, return_counts=True
        )
        if len(doubled := pairs[counts > 1]):
            frame, key = doubled[0].tolist()
            raise InputError(f"{self}: frame {frame} has ID {self.id_name(key)} more than once")
