"""Reading video files."""

import logging
from collections.abc import Container, Iterator
from pathlib import Path

import cv2

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.boxes import Array

_LISTS_ITS_FRAMES = (".mp4", ".m4v", ".mov")
_COUNTS_ITS_FRAMES = (*_LISTS_ITS_FRAMES, ".avi")
_USUAL_FRAME_RATE = 25.0

_log = logging.getLogger(__name__)


class Video:
    """A video file that was found readable to its end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        capture = self._open()
        self.frame_rate = capture.get(cv2.CAP_PROP_FPS) or _USUAL_FRAME_RATE
        declared = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        # FFmpeg would render a text file as ANSI art.
        is_text = int(capture.get(cv2.CAP_PROP_FOURCC)) == int.from_bytes(b"ansi", "little")
        if is_text or not capture.grab():
            raise InputError(f"cannot read {path}: it is not a video, or it is damaged")
        if path.suffix.lower() in _LISTS_ITS_FRAMES and self._ends_after(declared):
            self.length = declared
            return
        self.length, duration = self._scan()
        if self.length < declared and duration < (declared - 2) / self.frame_rate:
            problem = f"{path} is cut short: it has {self.length} of its {declared} frames"
            if path.suffix.lower() in _COUNTS_ITS_FRAMES:
                raise InputError(f"{problem}. `ffmpeg -i IN -c copy OUT` saves those")
            # Other containers only estimate the count, from a duration that includes the sound.
            _log.warning("%s, unless its sound outlasts its picture", problem)

    def frames(self, wanted: Container[int]) -> Iterator[tuple[int, float, Array]]:
        """Yield the number (from 1), the time in seconds and the BGR image of wanted frames."""
        capture = self._open()
        number, stamp = 0, -1 / self.frame_rate
        while capture.grab():
            number += 1
            recorded = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            stamp = recorded if recorded > stamp else stamp + 1 / self.frame_rate
            if number in wanted:
                yield number, stamp, capture.retrieve()[1]
        if number < self.length and any(capture.grab() for _ in range(self.length - number)):
            raise InputError(f"cannot read {self.path}: frame {number + 1} is damaged")

    def _ends_after(self, count: int) -> bool:
        """Whether the last frame is where that many would put it. This reads only the end."""
        _, duration = self._scan(first=count - 1)
        return count > 3 and abs(duration * self.frame_rate - (count - 1)) < 0.1

    def _scan(self, first: int = 0) -> tuple[int, float]:
        """Count packets without decoding them, and find the last one's time."""
        capture = self._open()
        capture.set(cv2.CAP_PROP_FORMAT, -1)
        if first > 0:
            capture.set(cv2.CAP_PROP_POS_FRAMES, first)
        count, duration = 0, 0.0
        while capture.grab():
            count += 1
            duration = max(duration, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        return count, duration

    def _open(self) -> cv2.VideoCapture:
        if not self.path.is_file():
            raise InputError(f"cannot read {self.path}: no such file")
        # An absolute path can never be taken for a URL.
        return cv2.VideoCapture(str(self.path.resolve()), cv2.CAP_FFMPEG)
