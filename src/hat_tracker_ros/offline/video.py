"""Reading video files. Frames, their times and their count are the decoder's."""

import struct
from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import cv2

from hat_tracker_ros.errors import FrameError, InputError
from hat_tracker_ros.limits import check_image_size
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.pictures import as_bgr

_USUAL_FRAME_RATE = 25.0
_MAX_FAILURES = 1000  # in a row; the decoder reports damage and the end alike
_ROUNDING = 0.0015  # seconds; Matroska keeps times in milliseconds
_STEADY_STEPS = 3  # for each gap, or the rate is not constant
_GREY_16 = int.from_bytes(b"Y1\0\x10", "little")


class Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as capture:
            self.frame_rate: float = capture.get(cv2.CAP_PROP_FPS) or _USUAL_FRAME_RATE
            # Some containers work this out from a duration that includes the sound.
            self.stated_length = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
            sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
            try:
                check_image_size(*(int(capture.get(side)) for side in sides))
            except FrameError as error:
                raise InputError(f"cannot read {path}: {error}") from None
            if next(self._decoded(capture), None) is None:
                raise InputError(f"cannot read {path}: it is not a video, or it is damaged")
        with path.open("rb") as file:
            self._is_avi = file.read(4) == b"RIFF"
            is_cut = _stated_size(file) > path.stat().st_size
        if is_cut and self.length < self.stated_length:
            raise InputError(
                f"{path} is cut short: it has {self.length} of its {self.stated_length} frames. "
                "`ffmpeg -i IN -c copy OUT` saves those"
            )

    @cached_property
    def length(self) -> int:
        """The last frame's number. This decodes the whole file."""
        with self._open() as capture:
            return max(number for number, _ in self._numbered(capture, Remarks()))

    def frames(
        self, wanted: Container[int], remarks: Remarks | None = None
    ) -> Iterator[tuple[int, float, Array]]:
        """Yield the number (from 1), the time in seconds and the BGR image of wanted frames."""
        with self._open() as capture:
            for number, stamp in self._numbered(capture, remarks or Remarks()):
                if number in wanted:
                    yield number, stamp, as_bgr(capture.retrieve()[1])

    def _numbered(self, capture: cv2.VideoCapture, remarks: Remarks) -> Iterator[tuple[int, float]]:
        """At a constant rate a frame's time gives its number, so lost frames shift no others."""
        period = 1 / self.frame_rate
        number, stamp, origin, is_constant, steps, gaps = 0, -period, 0.0, True, 0, 0
        for time, failures in self._decoded(capture):
            if self._is_avi and not number:
                origin = time  # AVI has no times, so the decoder's delay shows in them
            time -= origin
            place = round(time / period) + 1
            is_constant &= abs(time - (place - 1) * period) < _ROUNDING and place > number
            if number and place > number + 1:
                gaps += 1
                is_constant &= steps >= _STEADY_STEPS * gaps
            missing = place - number - 1 if is_constant else failures
            if failures:
                remarks.damage = remarks.damage or f"{self.path} is damaged near frame {number + 1}"
            if missing:
                cause = "the video is damaged there, or they were never recorded"
                remarks.add("missing", f"frame {number + 1}: {cause}", missing)
            number, steps = number + missing + 1, steps + 1
            stamp = time if time > stamp else stamp + period
            yield number, stamp
        stated = self.stated_length
        if self._is_avi and number < stated - 2:
            problem = f"only {number} of its {stated} frames were found, so numbers may be shifted"
            remarks.damage = f"{self.path} is damaged: {problem}"
        elif stamp + 3 * period + 0.1 < stated * period:
            remarks.notes.append(
                f"the picture ends at frame {number}, after {stamp + period:.2f} of "
                f"{stated * period:.2f} s: it is cut short, unless it was trimmed or its sound "
                "lasts longer"
            )

    def _decoded(self, capture: cv2.VideoCapture) -> Iterator[tuple[float, int]]:
        """Each frame's time, and how many could not be decoded just before it."""
        failures = 0
        while failures < _MAX_FAILURES:
            if capture.grab():
                yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, failures
                failures = 0
            else:
                failures += 1

    @contextmanager
    def _open(self) -> Iterator[cv2.VideoCapture]:
        try:
            file = self.path.open("rb")
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {str(error.strerror).lower()}") from error
        with file:
            # A name could be taken for a URL, a pattern or a format, or not be UTF-8.
            capture = cv2.VideoCapture(f"/dev/fd/{file.fileno()}", cv2.CAP_FFMPEG)
            if capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16:
                capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)  # which would keep only the top byte
            try:
                yield capture
            finally:
                capture.release()


def _stated_size(file: BinaryIO) -> int:
    """Where the parts of an AVI or MP4 file say that they end; 0 for other files."""
    end = file.seek(0)
    while len(head := file.read(16)) == 16:
        if head.startswith(b"RIFF"):
            size = 8 + struct.unpack_from("<I", head, 4)[0]
        elif end or head[4:8] in (b"ftyp", b"moov", b"wide"):
            size, _, large = struct.unpack(">IIQ", head)
            size = large if size == 1 else size
        else:
            break
        if not 8 <= size < 2**40:
            break
        end = file.seek(end + size)
    return end
