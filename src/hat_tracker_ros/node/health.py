"""What the node has been doing, and what that means for its user."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

QUIET_SECONDS = 3.0
HUNG_SECONDS = 30.0
RATE_WINDOW = 30  # frames


@dataclass(frozen=True)
class Report:
    level: Literal["OK", "WARN", "ERROR", "STALE"]
    message: str
    values: dict[str, object]


class Health:
    """Written by the executor and the worker alike."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._started = clock()
        self._counts = dict.fromkeys(("received", "processed", "dropped", "failed"), 0)
        self._inputs: deque[float] = deque(maxlen=RATE_WINDOW)
        self._outputs: deque[float] = deque(maxlen=RATE_WINDOW)
        self._latest: dict[str, object] = {}
        self._failure: str | None = None
        self._unstamped = False
        self._busy_since: float | None = None

    def received(self, displaced_another: bool, has_stamp: bool) -> None:
        with self._lock:
            self._counts["received"] += 1
            self._counts["dropped"] += displaced_another
            self._inputs.append(self._clock())
            self._unstamped = not has_stamp

    def began(self) -> None:
        with self._lock:
            self._busy_since = self._clock()

    def processed(self, track_count: int, stage_seconds: dict[str, float]) -> None:
        with self._lock:
            self._counts["processed"] += 1
            self._outputs.append(self._clock())
            stages = {f"{stage}_ms": round(1000 * s, 1) for stage, s in stage_seconds.items()}
            self._latest = {"tracks": track_count, **stages}
            self._failure = self._busy_since = None

    def failed(self, cause: str) -> None:
        with self._lock:
            self._counts["failed"] += 1
            self._failure, self._busy_since = cause, None

    def report(self, topic: str, image_topics: Callable[[], list[str]]) -> Report:
        with self._lock:
            now = self._clock()
            quiet_for = now - (self._inputs[-1] if self._inputs else self._started)
            flowing = quiet_for < QUIET_SECONDS
            values: dict[str, object] = {
                "topic": topic,
                "input_hz": _rate(self._inputs) if flowing else 0.0,
                "output_hz": _rate(self._outputs) if flowing and not self._failure else 0.0,
                **{f"frames_{name}": count for name, count in self._counts.items()},
                **self._latest,
            }
            if self._busy_since is not None and now - self._busy_since > HUNG_SECONDS:
                hung = f"one frame has taken {now - self._busy_since:.0f} s; restart the node"
                return Report("ERROR", hung, values)
            if not self._inputs and flowing:
                return Report("OK", f"waiting for images on {topic}", values)
            if not self._inputs:
                found = ", ".join(image_topics()) or "none"
                advice = f"start the camera or set image:=TOPIC (image topics now: {found})"
                return Report("WARN", f"no images on {topic}; {advice}", values)
            if not flowing:
                stale = f"no image on {topic} for {quiet_for:.0f} s; check the camera"
                return Report("STALE", stale, values)
            if self._failure:
                return Report("ERROR", f"the last frame failed: {self._failure}", values)
            if self._unstamped:
                advice = "using arrival times; set header.stamp in the camera driver"
                return Report("WARN", f"the images have no stamps: {advice}", values)
            return Report("OK", "tracking", values)


def _rate(times: deque[float]) -> float:
    span = times[-1] - times[0] if times else 0.0
    return round((len(times) - 1) / span, 1) if span else 0.0
