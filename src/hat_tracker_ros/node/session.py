"""The node from configure to cleanup: its cameras, and the models and workers that they share."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from rclpy.node import Node

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.messages.detections import DetectionReader
from hat_tracker_ros.node.camera import Camera, Shared
from hat_tracker_ros.node.following import follow_point, follow_request
from hat_tracker_ros.node.health import Report
from hat_tracker_ros.node.live_camera import LiveCamera
from hat_tracker_ros.node.outputs import Outputs
from hat_tracker_ros.node.target_outputs import TargetOutputs
from hat_tracker_ros.node.topics import camera_topics
from hat_tracker_ros.node.transforms import Transforms
from hat_tracker_ros.node.worker import Worker
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.tracking import Rig

_STOP_SECONDS = 4.0  # ros2 launch waits 5 after Ctrl-C
_REQUEST_SECONDS = 5.0


class Session:
    def __init__(
        self,
        node: Node,
        config: Config,
        outputs: dict[str, Outputs],
        target_outputs: TargetOutputs,
        id_source: Iterator[int],
    ) -> None:
        cameras = camera_topics(node, config)
        self._transforms = Transforms(node, config.node.queue_size)
        if config.depth.target_frame:
            self._transforms.listen()
        try:
            self._models = Models(config, not cameras[0].detections, bool(cameras[0].image))
        except BaseException:
            self._transforms.close()
            raise
        self._workers = Worker("tracking"), Worker("detector")
        self._target_outputs, target_outputs.tf_frame = target_outputs, config.node.target_tf_frame
        identities = Rig(config.cameras.share_ids, id_source), DetectionReader(), target_outputs
        shared = Shared(node, config, self._models, *identities, *self._workers, self._transforms)
        kind = LiveCamera if cameras[0].image and config.node.queue_size == 1 else Camera
        self._cameras = [kind(shared, topics, outputs[topics.name]) for topics in cameras]
        self.adjust(config)

    @property
    def idle_seconds(self) -> float:
        return min(worker.idle_seconds for worker in self._workers)

    def activate(self) -> None:
        for camera in self._cameras:
            camera.activate()

    def deactivate(self) -> None:
        for camera in self._cameras:
            camera.deactivate()
        self._target_outputs.let_go()

    def reset(self) -> None:
        for camera in self._cameras:
            camera.reset()
        self._target_outputs.let_go()

    def follow(self, request: Any) -> tuple[int, str]:
        return self._between_frames(partial(follow_request, self._cameras, request))

    def follow_point(self, clicked: Any) -> tuple[int, str]:
        return self._between_frames(partial(follow_point, self._cameras, clicked, self._transforms))

    def _between_frames(self, job: Callable[[], tuple[int, str]]) -> tuple[int, str]:
        answer: Future[tuple[int, str]] = Future()

        def run() -> None:
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(job())
                except Exception as error:
                    answer.set_exception(error)

        self._workers[0].command(run)
        wait([answer], _REQUEST_SECONDS)
        if answer.cancel():
            raise InputError(f"a frame has held the tracker for {_REQUEST_SECONDS:g} s; ask again")
        return answer.result()

    def close(self) -> bool:
        """Return whether the workers have ended, which they cannot while an engine hangs."""
        for camera in self._cameras:
            camera.unsubscribe()
        ended = [worker.stop(_STOP_SECONDS) for worker in self._workers]
        self._transforms.close()
        return all(ended)

    def adjust(self, config: Config) -> None:
        """Use these settings from the next frame on, or refuse them."""
        if self._models.detector:
            self._models.detector.choose_classes(config.detector.classes)
            self._workers[1].limit_rate(config.detector.max_rate)
        for camera in self._cameras:
            camera.adjust(config)

    def reports(self) -> dict[str, Report]:
        """By camera name; empty while not active."""
        engines = {}
        for role in ("detector", "embedder"):
            engines[f"{role}_engine"] = self._models.engines.get(role, "none")
            model = self._models.loaded.get(role)
            engines[f"{role}_engine_reason"] = model.reason if model else "no model"
        return {
            camera.topics.name: report._replace(values=report.values | engines)
            for camera in self._cameras
            if (report := camera.report())
        }
