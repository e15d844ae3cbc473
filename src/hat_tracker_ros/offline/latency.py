"""A recording as a robot would see it, whose detector takes time."""

import math
from collections.abc import Callable, Iterable, Iterator

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.offline.remarks import Remarks
from hat_tracker_ros.stream.live import LiveEngine

_ROUNDING = 1e-6  # seconds; three frames at 30 Hz are 0.1 s


def with_latency(
    engine: LiveEngine,
    frames: Iterable[Frame],
    detect: Callable[[Frame], Frame],
    latency: float,
    remarks: Remarks,
) -> Iterator[Result]:
    """Boxes become known at the first frame `latency` seconds on, and the detector goes again."""
    rate, pending, started_at = engine.config.detector.max_rate, None, -math.inf
    for frame in frames:
        elapsed = frame.stamp - started_at + _ROUNDING
        if elapsed < 0:  # the recording has looped
            pending, elapsed = None, math.inf
        if pending and elapsed >= latency:
            try:
                engine.add_detections(pending)
            except FrameError as error:
                remarks.add("detected too late", f"frame {pending.number}: {error}")
            pending = None
        engine.add_image(frame)
        if not pending and elapsed >= (1 / rate if rate else 0):
            pending, started_at = detect(frame), frame.stamp
        yield engine.result(frame)
