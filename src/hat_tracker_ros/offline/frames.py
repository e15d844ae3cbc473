"""A recording as a stream of frames."""

import sys
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.messages.stamps import plain_header
from hat_tracker_ros.offline.motchallenge import second_half_start
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.tracking.boxes import Array

# Added to the time of a video or sequence in a bag, since to ROS a stamp of 0 means none.
FIRST_STAMP = 10**9  # nanoseconds
_DATES_FROM = 1e9  # seconds


@dataclass(frozen=True)
class Selection:
    """Which frames of a recording to read, and what of them."""

    stride: int = 1
    second_half: bool = False
    detections: bool = False
    images: bool = True
    frame_rate: float | None = None  # in place of the recording's own times
    image_topic: str | None = None
    detections_topic: str | None = None
    depth_topic: str | None = None
    camera_info_topic: str | None = None
    only: frozenset[int] | None = None  # frame numbers, in place of `stride` and `second_half`

    def __post_init__(self) -> None:
        if self.stride < 1:
            raise InputError(f"--stride must be at least 1, got {self.stride}")
        if self.frame_rate is not None and not 0.01 <= self.frame_rate <= 10_000:
            raise InputError(f"--fps must be from 0.01 to 10,000, got {self.frame_rate}")

    @property
    def has_metres(self) -> bool:
        return bool(self.depth_topic or self.camera_info_topic)

    def frame_numbers(self, length: int) -> range:
        return range(second_half_start(length) if self.second_half else 1, length + 1, self.stride)

    def chosen(self, length: int) -> Collection[int]:
        if self.only is None:
            return self.frame_numbers(length)
        return sorted(number for number in self.only if number <= length)

    def wanted(self, length: int) -> Container[int]:
        """Like `chosen`, for a recording that may be longer than it says."""
        return self.only or range(self.frame_numbers(length).start, sys.maxsize, self.stride)


def stamped_frame(
    number: int, stamp: float, image: Array | None, detections: Detections | None = None
) -> Frame:
    """A frame of a recording that has no headers of its own."""
    time = round(stamp * 1e9) + (FIRST_STAMP if stamp < _DATES_FROM else 0)
    return Frame(
        number, stamp, image, detections, header=plain_header(time, "camera"), arrival=time
    )


Locate = Callable[[Result], Result]


@dataclass(frozen=True)
class Source:
    name: str
    frame_rate: float  # of the selected frames; only nominal where their stamps are uneven
    length: int  # a video's is an estimate
    frames: Iterator[Frame]
    inputs: list[Path]  # the files that it is made of, which no output may replace
    class_names: list[str] = field(default_factory=lambda: [""])  # of its own detections
    remarks: Remarks = field(default_factory=Remarks)
    open_depth: Callable[[], AbstractContextManager[Locate | None]] = nullcontext


Write = Callable[[Result], object]
