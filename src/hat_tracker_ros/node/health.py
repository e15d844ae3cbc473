"""What one camera has been doing, and what that means for its user."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from hat_tracker_ros.errors import FrameError, InputError, last_line
from hat_tracker_ros.node.shared_memory import explain_other_users
from hat_tracker_ros.stream.timeline import OTHER_CLOCK_SECONDS

QUIET_SECONDS = 3.0
HUNG_SECONDS = 10.0
RECENT_SECONDS = 5.0  # how long a bad frame is mentioned
SLOW_SECONDS = 0.2
RATE_WINDOW, LATENCY_WINDOW = 30, 300  # frames
OUTCOMES = (
    "processed",
    "dropped_busy",
    "dropped_reset",
    *(f"rejected_{cause}" for cause in ("late", "encoding", "corrupt", "too_large")),
    "failed",
)
_FASTER = {
    "decoding": "lower the camera's resolution",
    "detector": "set detector.model to a smaller model, such as yolox-nano",
    "embedder": "narrow detector.classes, or set embedder.model to none",
    "camera_motion": "set tracker.camera_motion to false",
    "tracker": "narrow detector.classes, or raise tracker.low_score",
    "publishing": "close what shows ~/overlay or ~/markers",
}


class Report(NamedTuple):
    level: Literal["OK", "WARN", "ERROR", "STALE"]
    message: str
    values: dict[str, object]


class Health:
    """Written by the executor and the worker alike. Each frame ends in one of the OUTCOMES."""

    def __init__(self, can_resize: bool, clock: Callable[[], float] = time.monotonic) -> None:
        """`can_resize` is whether detector.input_size has an effect."""
        self._can_resize, self._clock = can_resize, clock
        self._lock = threading.Lock()
        self._counts = {f"frames_{name}": 0 for name in ("received", *OUTCOMES, "without_image")}
        self._counts |= {"detections": 0, "detections_failed": 0}
        self._seconds: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=LATENCY_WINDOW))
        self.start_listening()

    def start_listening(self) -> None:
        with self._lock:
            self._started = self._clock()
            self._inputs: deque[float] = deque(maxlen=RATE_WINDOW)
            self._outputs: deque[float] = deque(maxlen=RATE_WINDOW)
            self._detections: deque[float] = deque(maxlen=RATE_WINDOW)
            self._state: Mapping[str, object] = {}
            self._trouble, self._trouble_at = "", float("-inf")
            self._failing = ""  # what the trouble was with: frames or detections

    def count(self, name: str) -> None:
        with self._lock:
            self._counts[name] += 1

    def received(self) -> None:
        with self._lock:
            self._counts["frames_received"] += 1
            self._inputs.append(self._clock())

    def detected(self, lag: float, stages: Mapping[str, float] | None = None) -> None:
        """`lag` runs from the image's arrival. Give `stages` unless `processed` will."""
        with self._lock:
            self._counts["detections"] += 1
            self._detections.append(self._clock())
            for name, seconds in {"detector_lag": lag, **(stages or {})}.items():
                self._seconds[name].append(seconds)

    def detector_silence(self) -> float:
        """For how long there have been no detections; 0 unless that is unusually long."""
        with self._lock:
            seconds = self._clock() - max(self._detections, default=self._started)
            return seconds * (seconds > _patience(self._detections))

    def took(self, name: str, seconds: float) -> None:
        with self._lock:
            self._seconds[name].append(seconds)

    def processed(
        self, stages: dict[str, float], latencies: dict[str, float], state: Mapping[str, object]
    ) -> None:
        with self._lock:
            self._counts["frames_processed"] += 1
            self._outputs.append(self._clock())
            self._state = state
            for name, seconds in (stages | latencies).items():
                if name != "stamp_to_publish" or abs(seconds) < OTHER_CLOCK_SECONDS:
                    self._seconds[name].append(seconds)
                else:
                    self._seconds[name].clear()

    def dropped(self, cause: str) -> None:
        self.count(f"frames_dropped_{cause}")

    def skipped(self, error: Exception) -> None:
        outcome = f"rejected_{error.cause}" if isinstance(error, FrameError) else "failed"
        self._note("frames", outcome, error)

    def detection_failed(self, error: Exception) -> None:
        self._note("detections", "failed", error)

    def _note(self, what: str, outcome: str, error: Exception) -> None:
        explanation = str(error)
        if not isinstance(error, FrameError):
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            advice = "if it lasts, restart the node or try another inference.backend"
            explanation = f"{kind}{last_line(error)}; {advice}"
        with self._lock:
            self._counts[f"{what}_{outcome}"] += 1
            self._failing, self._trouble, self._trouble_at = what, explanation, self._clock()

    def report(
        self,
        topic: str,
        publisher: str,
        explain_silence: Callable[[], str],
        busy_seconds: float,
        warnings: Iterable[str | None],
    ) -> Report:
        """`busy_seconds` is the time taken by the frame in hand, whichever camera's it is."""
        with self._lock:
            now = self._clock()
            values = self._values(now)
            is_waiting = not self._inputs
            quiet_for = now - (self._started if is_waiting else self._inputs[-1])
            is_quiet = quiet_for > _patience(self._inputs)
            is_recent = now - self._trouble_at < RECENT_SECONDS
            # An odd bad frame among good ones is no emergency.
            successes = self._outputs if self._failing == "frames" else self._detections
            is_failing = self._trouble_at - max(successes, default=-np.inf) > 1
            skipped = "skipped a frame" if self._failing == "frames" else "a detection failed"
            warnings = [(is_recent and f"{skipped}: {self._trouble}") or None, *warnings]
            warnings.append(self._explain_slowness())
        if busy_seconds > HUNG_SECONDS:
            advice = "restart the node, and try another inference.backend if it recurs"
            return Report("ERROR", f"one frame has taken {busy_seconds:.0f} s; {advice}", values)
        if is_waiting and is_quiet:
            return Report("WARN", _joined([explain_silence(), explain_other_users()]), values)
        if is_waiting:
            return Report("OK", f"waiting for {topic}", values)
        if is_quiet:
            stale = f"nothing on {topic} for {quiet_for:.0f} s; check the {publisher}"
            return Report("STALE", stale, values)
        if is_failing:
            return Report("ERROR", f"{self._failing} are failing: {self._trouble}", values)
        message = _joined(warnings)
        return Report("WARN" if message else "OK", message or "tracking", values)

    def _values(self, now: float) -> dict[str, object]:
        values: dict[str, object] = {
            "input_hz": _rate(self._inputs, now),
            "output_hz": _rate(self._outputs, now),
            "detector_hz": _rate(self._detections, now),
            **self._counts,
            **self._state,
        }
        for name, seconds in self._seconds.items():
            figures = (
                (1000 * np.percentile(seconds, (50, 99))).round(2) if seconds else ["unknown"] * 2
            )
            values[f"{name}_ms"], values[f"{name}_ms_p99"] = figures
        return values

    def _explain_slowness(self) -> str | None:
        # Of the latest frames only, so that the warning follows a change of settings.
        recent = {stage: list(self._seconds.get(stage, ()))[-9:] for stage in _FASTER}
        medians = {stage: np.median(times) for stage, times in recent.items() if len(times) > 2}
        if sum(medians.values()) <= SLOW_SECONDS:
            return None
        stage = max(medians, key=lambda name: medians[name])
        resize = "lower detector.input_size, or " * (stage == "detector" and self._can_resize)
        return (
            f"the pipeline manages only {1 / sum(medians.values()):.1f} Hz, and its {stage} takes "
            f"{1000 * medians[stage]:.0f} ms; {resize}{_FASTER[stage]}"
        )


def _joined(warnings: Iterable[str | None]) -> str:
    return ". Also: ".join(filter(None, warnings))


def _patience(times: deque[float]) -> float:
    """A camera that is always slow has not stopped."""
    return max(QUIET_SECONDS, 3 * float(np.median(np.diff(times))) if len(times) > 3 else 0)


def _rate(times: deque[float], now: float) -> float:
    span = times[-1] - times[0] if times and now - times[-1] < _patience(times) else 0.0
    return round((len(times) - 1) / span, 1) if span else 0.0
