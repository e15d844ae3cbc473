"""MOTChallenge text files and sequence folders."""

import configparser
import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import in_any_case, plain_name, read_text
from hat_tracker_ros.offline.images import numbered_images
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.offline.text_table import read_table
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.tracking import Tracks
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.columns import Columns

# MOT17's person on a vehicle, static person, distractor and reflection: neither hit nor miss.
_MOT17_DISTRACTORS = (2, 7, 8, 12)
DISTRACTOR = -2
_INFO = "seqinfo.ini"


@dataclass(frozen=True)
class Rows(Columns):
    """A table of boxes: detections, labels or results."""

    frames: Array
    ids: Array
    boxes: Array  # xyxy
    scores: Array  # in labels, 0 marks a box that is not scored
    classes: Array  # in labels; 1 where the file has none, and DISTRACTOR as in MOT17

    def by_frame(self) -> dict[int, "Rows"]:
        """Group by frame number; a frame with no rows gives an empty table."""
        order = np.argsort(self.frames, kind="stable")
        numbers, starts = np.unique(self.frames[order], return_index=True)
        groups = (self[group] for group in np.split(order, starts[1:]))
        return defaultdict(lambda: self[order[:0]], zip(numbers.tolist(), groups, strict=False))

    def scored_labels(self) -> "Rows":
        return self[self.scores != 0]


def read_rows(path: Path) -> Rows:
    return read_named_rows(path)[0]


def read_named_rows(path: Path) -> tuple[Rows, list[str]]:
    """Detections or results, and the names that their classes index."""
    table, names = read_table(path)
    return _rows(table, np.nan_to_num(table[:, 7]) * bool(names)), ["", *names]


def read_labels(path: Path) -> tuple[Rows, dict[int, str]]:
    """With the names of the classes, where they are known."""
    table, texts = read_table(path)
    # MOT15 has ten columns, and keeps world coordinates where later sets keep the class.
    classes = np.where(np.isnan(table[:, 9]) & (table[:, 7] >= 0), table[:, 7], 1).clip(max=2**31)
    if texts and all(text.isdecimal() and len(text) < 10 for text in texts):
        classes, texts = np.array([1, *map(int, texts)])[np.nan_to_num(table[:, 7]).astype(int)], []
    rows, listed = _rows(table, classes), in_any_case(path.parent, "labels.txt")
    if not texts and listed.is_file() and not listed.samefile(path):  # as CVAT exports them
        texts = [line.strip() for line in read_text(listed).strip().splitlines()]
    others = rows.classes != 1
    # MOT17 scores pedestrians alone, and marks all else with 0.
    if texts or not others.any() or rows.scores[others].any():
        return rows, dict(enumerate(texts, 1))
    rows.classes[np.isin(rows.classes, _MOT17_DISTRACTORS)] = DISTRACTOR
    return rows, {}


def _rows(table: Array, classes: Array) -> Rows:
    boxes = np.hstack([table[:, 2:4], table[:, 2:4] + table[:, 4:6]])
    frames, ids = table[:, :2].astype(int).T
    return Rows(frames, ids, boxes, np.nan_to_num(table[:, 6], nan=1.0), classes.astype(int))


def format_rows(frame_number: int, tracks: Tracks) -> str:
    return "".join(
        f"{frame_number},{track_id},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},{score:.4f}"
        ",-1,-1,-1\n"
        for track_id, (x1, y1, x2, y2), score in zip(
            tracks.ids.tolist(), tracks.boxes.tolist(), tracks.scores.tolist(), strict=True
        )
    )


@dataclass(frozen=True)
class Sequence:
    folder: Path
    frame_rate: float
    length: int
    image_folder: Path

    @classmethod
    def open(cls, folder: Path, frame_rate: float | None = None) -> "Sequence":
        """`frame_rate` goes before the sequence's own. NaN lets it be unknown."""
        path = in_any_case(folder, _INFO)
        if not path.exists():
            return cls(folder, math.nan, 0, in_any_case(folder, "img1"))._measured(frame_rate)
        parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
        try:
            parser.read_string("\n".join(map(str.strip, read_text(path).splitlines())), path.name)
        except configparser.Error as error:
            raise InputError(
                f"{path} is not an INI file: {' '.join(str(error).split())}"
            ) from error
        info = {key: value for name in parser.sections() for key, value in parser.items(name)}

        def positive(key: str) -> float:
            text = info.get(key.lower(), "").strip("\"'")
            if not re.fullmatch(r"\d+(\.\d*)?", text) or float(text) == 0:
                raise InputError(f"{path}: {key} must be a number above 0, got {text!r}")
            return float(text)

        images = in_any_case(folder, info.get("imdir", "img1").strip("\"'"))
        rate = frame_rate if frame_rate and frame_rate > 0 else positive("frameRate")
        return cls(folder, rate, int(positive("seqLength")), images)

    def _measured(self, frame_rate: float | None) -> "Sequence":
        length = max(numbered_images(self.image_folder, Remarks()), default=0)
        if self.video_path.exists():
            video = Video(self.video_path)
            frame_rate, length = frame_rate or video.frame_rate, length or video.length
        if frame_rate is None:
            raise InputError(
                f"{self.folder} has no seqinfo.ini to tell its frame rate; "
                "add one with frameRate and seqLength, or give --fps"
            )
        texts = (path for path in (self.labels_path, self.detections_path) if path.exists())
        length = length or max((read_rows(p).frames.max(initial=0) for p in texts), default=0)
        return replace(self, frame_rate=frame_rate, length=int(length))

    @property
    def name(self) -> str:
        return plain_name(self.folder)

    @property
    def info_path(self) -> Path:
        return in_any_case(self.folder, _INFO)

    @property
    def video_path(self) -> Path:
        return in_any_case(self.folder, "video.mp4")

    @property
    def labels_path(self) -> Path:
        return in_any_case(self.folder, "gt", "gt.txt")

    @property
    def detections_path(self) -> Path:
        return in_any_case(self.folder, "det", "det.txt")

    def first_half(self) -> "Sequence":
        return replace(self, length=second_half_start(self.length) - 1)

    def stamp(self, frame_number: int) -> float:
        return (frame_number - 1) / self.frame_rate

    def labels(self) -> Rows:
        return read_labels(self.labels_path)[0]

    def detections(self) -> Rows:
        return read_rows(self.detections_path)

    def named_detections(self) -> tuple[Rows, list[str]]:
        """With the names that their classes index; "" unless a header names that column."""
        return read_named_rows(self.detections_path)


def second_half_start(length: int) -> int:
    """The first frame of the validation half, as the MOT17 literature splits a sequence."""
    return length // 2 + 2


def is_sequence(folder: Path) -> bool:
    marks = ([_INFO], ["img1"], ["gt", "gt.txt"], ["det", "det.txt"])
    return folder.is_dir() and any(in_any_case(folder, *mark).exists() for mark in marks)


def find_sequences(folder: Path, frame_rate: float | None = None) -> list[Sequence]:
    """The sequence that `folder` is, or those directly inside it, sorted by name."""
    found = [folder] if is_sequence(folder) else sorted(filter(is_sequence, folder.glob("*")))
    if not found:
        raise InputError(f"{folder} is no MOTChallenge sequence: found no seqinfo.ini in it")
    return [Sequence.open(path, frame_rate) for path in found]
