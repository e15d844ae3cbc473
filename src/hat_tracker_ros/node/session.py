"""The node from configure to cleanup: frames in, tracks out."""

import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from rclpy.node import Node

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import FrameError, InputError, last_line
from hat_tracker_ros.messages.processor import Processor
from hat_tracker_ros.messages.stamps import Timeline, stamp_seconds
from hat_tracker_ros.node.health import Health, Report
from hat_tracker_ros.node.inputs import Inputs, chosen_inputs
from hat_tracker_ros.node.outputs import Outputs
from hat_tracker_ros.node.worker import NewestFirstWorker

_STOP_SECONDS = 4.0  # ros2 launch waits 5 after Ctrl-C


class Frame(NamedTuple):
    header: Any
    image: Any | None
    detections: Any | None
    time: float
    arrival: float  # on the monotonic clock
    epoch: int


class Session:
    """Frames belong to an epoch, which reset and deactivate end without waiting for the worker."""

    def __init__(
        self, node: Node, config: Config, outputs: Outputs, id_source: Iterator[int]
    ) -> None:
        self._node = node
        self._outputs = outputs
        self._processor = Processor(config, *chosen_inputs(node, config.node), id_source)
        self._inputs: Inputs | None = None
        self._health, self._timeline = Health(), Timeline()
        self._publishing = threading.Lock()
        self._epoch = self._tracked_epoch = 0
        self._worker = NewestFirstWorker(self._work, config.node.queue_size)

    def activate(self) -> None:
        self._health.start_listening()
        self._inputs = Inputs(self._node, self._processor.config.node, self._on_frame)
        topics = " and ".join(self._inputs.topics)
        self._node.get_logger().info(f"tracking {topics} -> {self._outputs.topic}")

    def deactivate(self) -> None:
        inputs, self._inputs = self._inputs, None
        if inputs:
            inputs.close()
        self.reset()

    def reset(self) -> None:
        """Nothing of the old tracks is published once this has returned."""
        with self._publishing:
            self._epoch += 1
        self._timeline = Timeline()

    def close(self) -> bool:
        """Return whether the worker has ended, which it cannot while an engine hangs."""
        self.deactivate()
        return self._worker.stop(_STOP_SECONDS)

    def adjust(self, config: Config) -> None:
        """Use these settings from the next frame on, or refuse them."""
        self._processor.pipeline.check_classes(config.detector.classes)
        self._processor.config = config

    def report(self) -> Report | None:
        """None while not active."""
        inputs, timeline = self._inputs, self._timeline
        if inputs is None:
            return None
        warnings = [inputs.explain_unpaired()]
        if cause := timeline.estimated_because:
            advice = "set header.stamp in the publisher"
            warnings.append(f"time is estimated from arrivals, since {cause}; {advice}")
        engines = self._processor.pipeline.engines
        values = {
            "topic": ", ".join(inputs.topics),
            "reliability": inputs.reliability,
            "time_rewinds": timeline.rewinds,
            "clock_jumps": timeline.jumps,
            **{f"{role}_engine": engines.get(role, "none") for role in ("detector", "embedder")},
        }
        report = self._health.report(inputs.topics[0], inputs.explain_silence, warnings)
        return report._replace(values=report.values | values)

    def _on_frame(self, image: Any | None, detections: Any | None) -> None:
        header, arrival = (detections or image).header, time.monotonic()  # type: ignore[union-attr]
        self._health.received(is_unpaired=image is None and self._processor.takes_images)
        is_simulated = self._node.get_clock().ros_time_is_active
        try:
            clock = self._now() if is_simulated else arrival
            moment = self._timeline.advance(stamp_seconds(header), clock)
        except FrameError as error:
            self._health.rejected(error.cause, str(error))
            return
        frame = Frame(header, image, detections, moment, arrival, self._epoch)
        if self._worker.submit(frame):
            self._health.dropped("busy")

    def _work(self, frame: Frame) -> None:
        try:
            with self._health.working():
                self._track(frame)
        except FrameError as error:
            self._health.rejected(error.cause, str(error))
        except Exception as error:  # one bad frame must not end tracking
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            self._health.failed(kind + last_line(error))

    def _track(self, frame: Frame) -> None:
        pipeline = self._processor.pipeline
        if frame.epoch != self._epoch:
            return self._health.dropped("reset")
        if frame.epoch != self._tracked_epoch:
            pipeline.reset()
            self._tracked_epoch = frame.epoch
        result = self._processor.process(frame.image, frame.detections, frame.time)
        started, latencies = time.monotonic(), dict[str, float]()
        for publish in self._outputs.prepare(frame.header, result, pipeline):
            with self._publishing:
                if frame.epoch != self._epoch:
                    break
                publish()
            latencies = latencies or {
                "pipeline": sum(result.stage_seconds.values()),
                "arrival_to_publish": time.monotonic() - frame.arrival,
                "stamp_to_publish": self._now() - stamp_seconds(frame.header),
            }
        if not latencies:
            return self._health.dropped("reset")
        stages = result.stage_seconds | {"publishing": time.monotonic() - started}
        state = {"tracks": len(result.tracks), **pipeline.tracker.statistics()}
        return self._health.processed(stages, latencies, state)

    def _now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds * 1e-9)
