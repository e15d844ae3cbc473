"""One camera from configure to cleanup: frames in, tracks out."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.frame import Result
from hat_tracker_ros.messages.detections import DetectionReader
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.messages.topics import METRIC_TOPICS
from hat_tracker_ros.node.health import QUIET_SECONDS, Health, Report
from hat_tracker_ros.node.inputs import Subscriptions
from hat_tracker_ros.node.outputs import Outputs
from hat_tracker_ros.node.target_outputs import TargetOutputs
from hat_tracker_ros.node.topics import CameraTopics
from hat_tracker_ros.node.transforms import Transforms
from hat_tracker_ros.node.worker import Worker
from hat_tracker_ros.stream.calibration import Calibration, DepthTopics
from hat_tracker_ros.stream.engine import CameraEngine
from hat_tracker_ros.stream.inputs import Inputs, Messages
from hat_tracker_ros.stream.locator import Locator
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.stream.rotation import in_source_pixels
from hat_tracker_ros.stream.silence import DetectorSilence, Unanswered
from hat_tracker_ros.tracking import Rig

_FUNNEL_SECONDS = 30.0  # so that a loss of boxes is named within a minute


class Shared(NamedTuple):
    """What the cameras of a node have in common."""

    node: Node
    config: Config  # as it was at configure
    models: Models
    rig: Rig
    reader: DetectionReader
    target_outputs: TargetOutputs
    worker: Worker
    detector_worker: Worker  # idle where every frame is detected
    transforms: Transforms


class Camera:
    """Detects every frame, and publishes its tracks then.

    Frames belong to an epoch, which reset and deactivate end without waiting for the worker.
    """

    engine_kind = CameraEngine

    def __init__(self, shared: Shared, topics: CameraTopics, outputs: Outputs) -> None:
        self._shared, self.topics, self._outputs = shared, topics, outputs
        self._node, self._worker = shared.node, shared.worker
        self._capacity = shared.config.node.queue_size
        rotation = shared.config.cameras.rotation_of(topics.name)
        self._inputs = Inputs(bool(topics.image and topics.detections), rotation, shared.reader)
        names = self._inputs.reader.class_names
        self.engine = self.engine_kind(shared.config, shared.models, names, shared.rig)
        self.engine.funnel.span = _FUNNEL_SECONDS
        outputs.start(self.engine.class_names)
        self._subscriptions: Subscriptions | None = None
        self._locator, self._calibration = self._new_geometry()
        detector, self._publishing, self._epoch = shared.models.detector, threading.Lock(), 0
        self._health = Health(can_resize=bool(detector and detector.takes_any_size))
        self._published: Result | None = None  # what subscribers hold
        self._published_at, self._silence = 0.0, DetectorSilence()

    @property
    def latest(self) -> Result | None:
        """What subscribers hold, unless the camera has stopped."""
        return self._published if time.monotonic() - self._published_at < QUIET_SECONDS else None

    def explain_no_position(self) -> str | None:
        if self._locator:
            return self._locator.problem
        return "metres need depth, or camera_info and depth.target_frame"

    def activate(self) -> None:
        given = (self._node, self.topics, self._shared.config.node.reliability)
        self._health.start_listening()
        depth_info = self._locator.topics.depth_info if self._locator else ""
        optional = {"depth_info": depth_info}
        if not self._locator:  # it then gives only the target's bearing
            optional = {"camera_info": self.topics.camera_info}
        self._subscriptions = Subscriptions(*given, optional, self._on_message, self._on_tick)
        topics = " and ".join(self._subscriptions.topics)
        self._node.get_logger().info(f"tracking {topics} -> {self._outputs.topic}")

    def deactivate(self) -> None:
        self.unsubscribe()
        self.reset()

    def unsubscribe(self) -> None:
        subscriptions, self._subscriptions = self._subscriptions, None
        if subscriptions:
            subscriptions.close()
        with self._publishing:
            self._epoch += 1

    def adjust(self, config: Config) -> None:
        self._worker.command(partial(setattr, self.engine, "config", config))

    def reset(self) -> None:
        """End every track. Nothing of them is published once this has returned."""
        with self._publishing:
            self._epoch += 1
            if self._published and len(self._published.states):
                self._outputs.end_all(self._published)
            self._published = None
            if self._locator:
                self._outputs.remove_markers()
        self._inputs.restart()
        self._silence = DetectorSilence()
        self._worker.command(self._forget)

    def report(self) -> Report | None:
        """None while not active."""
        inputs, timeline = self._subscriptions, self._inputs.timeline
        if inputs is None:
            return None
        unpaired = inputs.explain_unpaired(self._inputs.pairing.miss)
        problem = self._locator.problem if self._locator else None
        funnel, loss = self.engine.funnel, None
        if funnel.seconds > QUIET_SECONDS:
            loss = funnel.explain_loss(self.engine.config)
        # A detector that has given tracks, or the built-in one, probably sees an empty scene.
        is_fault = bool(self.topics.detections) and not funnel.has_tracked
        warnings = [self._explain_silent_detector(inputs), funnel.explain_range(), unpaired]
        warnings += [loss if is_fault else None, problem and inputs.explain_depth(problem)]
        if cause := timeline.estimated_because:
            advice = "set header.stamp in the publisher"
            warnings.append(f"time is estimated from arrivals, since {cause}; {advice}")
        values = {
            "topic": ", ".join(inputs.topics),
            "reliability": inputs.reliability,
            "time_rewinds": timeline.rewinds,
            "clock_jumps": timeline.jumps,
            **(self._locator.counts if self._locator else {}),
        }
        busy_seconds = max(self._worker.busy_seconds, self._shared.detector_worker.busy_seconds)
        source = self._leading_source(inputs)
        report = self._health.report(*source, inputs.explain_silence, busy_seconds, warnings)
        message = f"tracking; {loss}" if loss and report.level == "OK" else report.message
        return Report(report.level, message, report.values | values)

    def _leading_source(self, subscriptions: Subscriptions) -> tuple[str, str]:
        """The topic whose messages are the frames, and what publishes it."""
        return subscriptions.topics[0], "detector" if self.topics.detections else "camera"

    def _explain_silent_detector(self, subscriptions: Subscriptions) -> str | None:
        if not (seconds := self._health.detector_silence()) or not self.topics.detections:
            return None
        return (
            f"the detector has given nothing for {seconds:.0f} s: {subscriptions.explain_silence()}"
        )

    def _new_geometry(self) -> tuple[Locator | None, Calibration]:
        names = (self.topics.image, self.topics.depth, self.topics.camera_info)
        topics = DepthTopics(*(name and self._node.resolve_topic_name(name) for name in names))
        config, lookup = self._shared.config, self._shared.transforms.lookup
        if not self.topics.has_metres:
            return None, Calibration(config.depth, topics, lookup)
        given = (config.depth, topics, lookup, config.node.queue_size, self.engine.class_names)
        return (locator := Locator(*given)), locator.calibration

    def _on_message(self, kind: str, message: Any) -> None:
        if kind == "camera_info":
            self._calibration.info = message
        elif kind == "depth_info":
            self._calibration.depth_info = message
        elif self._locator and kind == "depth":
            self._locator.add_depth(message)
            self._ask_to_catch_up()
        else:
            image, detections = (message, None) if kind == "image" else (None, message)
            self._on_input(Messages(image, detections, time.monotonic_ns()))

    def _on_input(self, message: Messages) -> None:
        self._join(message)
        if self.topics.image and self.topics.detections:
            for image in self._silence.unanswered(message):
                self._on_frame(image)

    def _join(self, message: Messages) -> None:
        for messages in self._inputs.join(message):
            self._on_joined(messages)

    def _on_tick(self) -> None:
        for messages in self._inputs.release(time.monotonic()):
            self._on_joined(messages)
        self._ask_to_catch_up()

    def _on_joined(self, messages: Messages) -> None:
        self._on_frame(messages)

    def _on_frame(self, messages: Messages) -> None:
        self._health.received()
        is_unanswered = isinstance(messages.detections, Unanswered)
        if self.topics.image and not messages.image and not is_unanswered:
            self._health.count("frames_without_image")
        timeline, rewinds = self._inputs.timeline, self._inputs.timeline.rewinds
        clock = self._now() if self._node.get_clock().ros_time_is_active else time.monotonic()
        try:
            stamp = timeline.advance(stamp_seconds(messages.header), clock)
        except FrameError as error:
            return self._health.skipped(error)
        if timeline.rewinds > rewinds:
            self._shared.transforms.clear()
        job = partial(self._work, partial(self._track, messages, stamp, self._epoch))
        if self._worker.submit(job, self, self._capacity):
            self._health.dropped("busy")

    def _ask_to_catch_up(self) -> None:
        if self._locator and self._locator.is_waiting:
            job = partial(self._work, partial(self._catch_up, self._epoch))
            self._worker.submit(job, lane=self._locator)

    # The rest runs on the worker.

    def _work(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:  # one bad frame must not end tracking
            self._health.skipped(error)

    def _forget(self) -> None:
        self.engine.reset()
        if self._locator:
            self._locator.reset()

    def _track(self, messages: Messages, stamp: float, epoch: int) -> None:
        if epoch != self._epoch:
            return self._health.dropped("reset")
        engine = self.engine
        frame = self._inputs.read(messages, stamp, engine.config.detector)
        engine.observe(engine.models.detect(frame, engine.config))
        result = engine.track(frame)
        if not isinstance(messages.detections, Unanswered):
            self._health.detected(time.monotonic() - frame.arrival * 1e-9)
        return self._publish(result, epoch)

    def _publish(self, result: Result, epoch: int) -> None:
        started, result = time.monotonic(), self._calibration.with_bearing(in_source_pixels(result))
        frame = result.frame
        if not self._send(result, epoch, "tracks"):
            return self._health.dropped("reset")
        latencies = {
            "pipeline": sum(frame.seconds.values()),
            "arrival_to_publish": time.monotonic() - frame.arrival * 1e-9,
            "stamp_to_publish": self._now() - stamp_seconds(frame.header),
        }
        ready, located = [], result
        if locator := self._locator:
            locator.add_result(result, time.monotonic())
            ready = self._ready(locator)
            # The states go out now, with a predicted position if this frame's depth is late.
            located = locator.predict(result) if locator.is_waiting else ready[-1]
        self._send(located, epoch, "events", "track_states")
        for located in ready:
            self._send(located, epoch, *METRIC_TOPICS)
        self._send(result, epoch, "overlay")
        stages = frame.seconds | {"publishing": time.monotonic() - started}
        state = {
            "tracks": len(result.tracks),
            "target": result.target.state.name.lower(),
            **self.engine.tracker.statistics(),
        }
        return self._health.processed(stages, latencies, state)

    def _catch_up(self, epoch: int) -> None:
        assert self._locator is not None
        for located in self._ready(self._locator) if epoch == self._epoch else ():
            self._send(located, epoch, *METRIC_TOPICS)

    def _ready(self, locator: Locator) -> list[Result]:
        started, before = time.monotonic(), locator.counts["frames_with_depth"]
        ready = list(locator.release(started))
        if measured := locator.counts["frames_with_depth"] - before:
            self._health.took("depth", (time.monotonic() - started) / measured)
        return ready

    def _send(self, result: Result, epoch: int, *topics: str) -> bool:
        """Return whether the epoch has lasted."""
        publications = list(self._outputs.publications(result, topics))
        if "track_states" in topics:
            publications += self._shared.target_outputs.publications(self._outputs.messages, result)
        with self._publishing:
            if epoch != self._epoch:
                return False
            for publish in publications:
                publish()
            if "tracks" in topics:
                self._published, self._published_at = result, time.monotonic()
            elif "track_states" in topics:
                self._published = result.without_ended()
        return True

    def _now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds * 1e-9)
