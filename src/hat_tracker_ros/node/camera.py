"""One camera from configure to cleanup: frames in, tracks out."""

import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node

from hat_tracker_ros.errors import FrameError, InputError, last_line
from hat_tracker_ros.messages.locator import DepthTopics, Located, Locator, TrackedFrame
from hat_tracker_ros.messages.processor import Processor, Result
from hat_tracker_ros.messages.stamps import Timeline, stamp_seconds
from hat_tracker_ros.node.depth_inputs import DepthInputs
from hat_tracker_ros.node.health import Health, Report
from hat_tracker_ros.node.inputs import Inputs
from hat_tracker_ros.node.outputs import Outputs, Publications
from hat_tracker_ros.node.topics import CameraTopics
from hat_tracker_ros.node.transforms import Transforms
from hat_tracker_ros.node.worker import NewestFirstWorker


class Frame(NamedTuple):
    header: Any
    image: Any | None
    detections: Any | None
    time: float
    arrival: float  # on the monotonic clock
    epoch: int


class Camera:
    """Frames belong to an epoch, which reset and deactivate end without waiting for the worker."""

    def __init__(
        self,
        node: Node,
        topics: CameraTopics,
        processor: Processor,
        outputs: Outputs,
        worker: NewestFirstWorker[Callable[[], None]],
        transforms: Transforms | None,
    ) -> None:
        self._node, self._worker, self._transforms = node, worker, transforms
        self.topics, self.processor, self._outputs = topics, processor, outputs
        outputs.start(processor.pipeline.class_names)
        self._inputs: Inputs | None = None
        self._depth_inputs: DepthInputs | None = None
        self._locator = self._new_locator() if topics.depth else None
        self._health, self._timeline = Health(), Timeline()
        self._publishing = threading.Lock()
        self._epoch = self._tracked_epoch = 0

    def activate(self) -> None:
        reliability = self.processor.config.node.reliability
        self._health.start_listening()
        self._inputs = Inputs(self._node, self.topics, reliability, self._on_frame)
        topics = self._inputs.topics
        if self._locator:
            self._depth_inputs = DepthInputs(
                self._node, self.topics, reliability, self._locator, self._ask_to_catch_up
            )
            topics = topics + self._depth_inputs.topics
        self._node.get_logger().info(f"tracking {' and '.join(topics)} -> {self._outputs.topic}")

    def deactivate(self) -> None:
        subscribed = (self._inputs, self._depth_inputs)
        self._inputs = self._depth_inputs = None
        for inputs in filter(None, subscribed):
            inputs.close()
        self.reset()

    def reset(self) -> None:
        """Nothing of the old tracks is published once this has returned."""
        with self._publishing:
            self._epoch += 1
            if self._locator:
                self._outputs.remove_markers()
        self._timeline = Timeline()

    def report(self, warnings: Iterable[str | None]) -> Report | None:
        """None while not active."""
        inputs, depth, timeline = self._inputs, self._depth_inputs, self._timeline
        if inputs is None:
            return None
        warnings = [inputs.explain_unpaired(), depth.explain() if depth else None, *warnings]
        if cause := timeline.estimated_because:
            advice = "set header.stamp in the publisher"
            warnings.append(f"time is estimated from arrivals, since {cause}; {advice}")
        values = {
            "topic": ", ".join(inputs.topics + (depth.topics if depth else [])),
            "reliability": inputs.reliability,
            "time_rewinds": timeline.rewinds,
            "clock_jumps": timeline.jumps,
            **(self._locator.counts if self._locator else {}),
        }
        report = self._health.report(
            inputs.topics[0], inputs.explain_silence, self._worker.busy_seconds, warnings
        )
        return report._replace(values=report.values | values)

    def _new_locator(self) -> Locator:
        names = (self.topics.image, self.topics.depth, self.topics.camera_info)
        topics = DepthTopics(*(name and self._node.resolve_topic_name(name) for name in names))
        config, lookup = (
            self.processor.config,
            self._transforms.lookup if self._transforms else None,
        )
        return Locator(config.depth, topics, lookup, backlog=config.node.queue_size)

    def _on_frame(self, image: Any | None, detections: Any | None) -> None:
        header, arrival = (detections or image).header, time.monotonic()  # type: ignore[union-attr]
        self._health.received(is_unpaired=image is None and self.processor.takes_images)
        is_simulated, rewinds = self._node.get_clock().ros_time_is_active, self._timeline.rewinds
        try:
            clock = self._now() if is_simulated else arrival
            moment = self._timeline.advance(stamp_seconds(header), clock)
        except FrameError as error:
            self._health.rejected(error.cause, str(error))
            return
        if self._transforms and self._timeline.rewinds > rewinds:
            self._transforms.clear()
        frame = Frame(header, image, detections, moment, arrival, self._epoch)
        if self._worker.submit(partial(self._work, partial(self._track, frame)), lane=self):
            self._health.dropped("busy")

    def _ask_to_catch_up(self) -> None:
        if self._locator and self._locator.is_waiting:
            self._worker.submit(partial(self._work, self._catch_up), lane=self._locator)

    # The rest runs on the worker.

    def _work(self, job: Callable[[], None]) -> None:
        try:
            job()
        except FrameError as error:
            self._health.rejected(error.cause, str(error))
        except Exception as error:  # one bad frame must not end tracking
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            self._health.failed(kind + last_line(error))

    def _join_epoch(self) -> int:
        epoch = self._epoch
        if epoch != self._tracked_epoch:
            self._tracked_epoch = epoch
            self.processor.pipeline.reset()
            if self._locator:
                self._locator.reset()
        return epoch

    def _track(self, frame: Frame) -> None:
        if frame.epoch != self._join_epoch():
            return self._health.dropped("reset")
        result = self.processor.process(frame.image, frame.detections, frame.time)
        started = time.monotonic()
        if not self._publish(self._outputs.tracks(frame.header, result.tracks), frame.epoch):
            return self._health.dropped("reset")
        latencies = {
            "pipeline": sum(result.stage_seconds.values()),
            "arrival_to_publish": time.monotonic() - frame.arrival,
            "stamp_to_publish": self._now() - stamp_seconds(frame.header),
        }
        self._publish(self._less_urgent(frame, result), frame.epoch)
        stages = result.stage_seconds | {"publishing": time.monotonic() - started}
        state = {"tracks": len(result.tracks), **self.processor.pipeline.tracker.statistics()}
        return self._health.processed(stages, latencies, state)

    def _less_urgent(self, frame: Frame, result: Result) -> Publications:
        states = self.processor.pipeline.tracker.states
        if self._locator:
            size = None if result.image is None else (result.image.shape[1], result.image.shape[0])
            tracked = TrackedFrame(frame.header, frame.time, states(), size)
            self._locator.add_frame(tracked, time.monotonic())
            ready = self._ready(self._locator)
            # The states go out now, with a predicted position if this frame's depth is late.
            located = self._locator.predict(tracked) if self._locator.is_waiting else ready[-1]
            yield from self._outputs.states(frame.header, lambda: tracked.states, located)
            for located in ready:
                yield from self._outputs.in_metres(located)
        else:
            yield from self._outputs.states(frame.header, states)
        yield from self._outputs.overlay(frame.header, result)

    def _catch_up(self) -> None:
        assert self._locator is not None
        epoch = self._join_epoch()
        for located in self._ready(self._locator):
            self._publish(self._outputs.in_metres(located), epoch)

    def _ready(self, locator: Locator) -> list[Located]:
        started = time.monotonic()
        ready = list(locator.release(started))
        if measured := sum(located.measured is not None for located in ready):
            self._health.took("depth", (time.monotonic() - started) / measured)
        return ready

    def _publish(self, publications: Publications, epoch: int) -> bool:
        """Return whether the epoch has lasted."""
        for publish in publications:
            with self._publishing:
                if epoch != self._epoch:
                    return False
                publish()
        return True

    def _now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds * 1e-9)
