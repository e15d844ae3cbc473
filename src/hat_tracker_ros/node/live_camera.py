"""A camera whose every image gets tracks at once, while the detector works on another thread."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hat_tracker_ros.frame import Frame
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.node.camera import Camera, Shared
from hat_tracker_ros.node.inputs import Subscriptions
from hat_tracker_ros.node.outputs import Outputs
from hat_tracker_ros.node.topics import CameraTopics
from hat_tracker_ros.stream.inputs import Messages
from hat_tracker_ros.stream.live import LiveEngine
from hat_tracker_ros.stream.waiting import WaitPolicy

_BURST = 3  # images that may come at once without a drop


class LiveCamera(Camera):
    engine_kind = LiveEngine
    engine: LiveEngine

    def __init__(self, shared: Shared, topics: CameraTopics, outputs: Outputs) -> None:
        super().__init__(shared, topics, outputs)
        self._capacity, self._policy = _BURST, WaitPolicy()
        self._waiting: tuple[Frame, int] | None = None  # the unanswered image, and its epoch

    def _leading_source(self, subscriptions: Subscriptions) -> tuple[str, str]:
        return subscriptions.topics[bool(self.topics.detections)], "camera"

    def _explain_silent_detector(self, subscriptions: Subscriptions) -> str | None:
        if not self.topics.detections and (seconds := self._health.detector_silence()):
            cause = "it is busy, or held back by detector.max_rate"
            return f"the detector has given nothing for {seconds:.0f} s: {cause}"
        return super()._explain_silent_detector(subscriptions)

    def _on_input(self, message: Messages) -> None:
        if message.image:
            self._on_frame(message)
        if self.topics.detections:
            self._join(message)

    def _on_joined(self, messages: Messages) -> None:
        """Another detector's boxes, with their image if it was found."""
        pairing, own_stamp = self._inputs.pairing, stamp_seconds(messages.header)
        if not messages.image:
            if not (pairing.has_images(time.monotonic()) or pairing.has_just_passed(own_stamp)):
                return self._on_frame(messages)  # they are all the frames that there are
            self._health.count("frames_without_image")
        stamp = self._inputs.timeline.time_of_earlier(own_stamp)
        messages = messages._replace(nearest_image=None)  # each image is drawn on already
        read = partial(self._inputs.read, messages, stamp, self.engine.config.detector)
        return self._ask_detector(read, self._epoch)

    def _on_tick(self) -> None:
        super()._on_tick()
        if self._waiting and self._policy.has_timed_out(time.monotonic()):
            self._worker.submit(partial(self._work, self._give_up_waiting), lane=self._policy)

    def _ask_detector(self, read: Callable[[], Frame], epoch: int) -> None:
        job = partial(self._detector_step, partial(self._detect, read, epoch), epoch)
        # With several cameras, there is always another's image to get on with.
        is_alone = not self.topics.detections and len(self._shared.config.cameras.names) == 1
        pause = self._policy.next_image_is_better(time.monotonic()) if is_alone else (0, 0)
        self._shared.detector_worker.submit(job, lane=self, pause=pause)

    def _detector_step(self, step: Callable[[], None], epoch: int) -> None:
        """A failure here costs detections, but no image its answer."""
        try:
            if epoch == self._epoch:
                step()
        except Exception as error:
            self._health.detection_failed(error)

    def _detect(self, read: Callable[[], Frame], epoch: int) -> None:
        """On the detector's worker."""
        models, config = self.engine.models, self.engine.config
        frame = models.detect(read(), config)
        self._worker.submit(
            partial(self._detector_step, partial(self._correct, frame), epoch), lane=self.engine
        )

    # The rest runs on the tracking worker.

    def _forget(self) -> None:
        self._answer()  # which counts the image, and publishes nothing of an old epoch
        super()._forget()

    def _track(self, messages: Messages, stamp: float, epoch: int) -> None:
        self._work(self._answer)
        if epoch != self._epoch:
            return self._health.dropped("reset")
        frame = self._inputs.read(messages, stamp, self.engine.config.detector)
        self.engine.add_image(frame)
        self._waiting, waits = (frame, epoch), self._policy.should_wait(frame.arrival * 1e-9)
        if frame.detections is not None:
            self._detector_step(partial(self._correct, frame), epoch)
        if not waits:
            self._answer()
        if not self.topics.detections:
            self._ask_detector(partial(replace, frame, seconds={}), epoch)
        return None

    def _correct(self, frame: Frame) -> None:
        started, arrival = time.monotonic(), self.engine.add_detections(frame)
        self._policy.detected(arrival * 1e-9, now := time.monotonic())
        # Else a fast detector would keep the tracker so busy that the images wait.
        self._shared.detector_worker.caused((now - started) * (not self.topics.detections))
        if self._waiting and self._waiting[0].arrival == arrival:
            self._health.detected(now - arrival * 1e-9)
            self._waiting[0].seconds |= frame.seconds
            self._work(self._answer)
        else:
            self._health.detected(now - arrival * 1e-9, frame.seconds)

    def _give_up_waiting(self) -> None:
        if self._policy.has_timed_out(time.monotonic()):
            self._answer()

    def _answer(self) -> None:
        if self._waiting:
            (frame, epoch), self._waiting = self._waiting, None
            self._publish(self.engine.result(frame), epoch)
