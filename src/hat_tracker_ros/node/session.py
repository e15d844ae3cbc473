"""The node from configure to cleanup: its cameras, and the models and workers that they share."""

from collections.abc import Iterator

from rclpy.node import Node

from hat_tracker_ros.config import Config
from hat_tracker_ros.node.camera import Camera, Shared
from hat_tracker_ros.node.health import Report
from hat_tracker_ros.node.live_camera import LiveCamera
from hat_tracker_ros.node.outputs import Outputs
from hat_tracker_ros.node.topics import camera_topics
from hat_tracker_ros.node.transforms import Transforms
from hat_tracker_ros.node.worker import Worker
from hat_tracker_ros.stream.models import Models

_STOP_SECONDS = 4.0  # ros2 launch waits 5 after Ctrl-C


class Session:
    def __init__(
        self, node: Node, config: Config, outputs: dict[str, Outputs], id_source: Iterator[int]
    ) -> None:
        cameras = camera_topics(node, config)
        self._transforms = Transforms(node, config.node.queue_size)
        if config.depth.target_frame and any(topics.depth for topics in cameras):
            self._transforms.listen()
        try:
            self._models = Models(config, not cameras[0].detections, bool(cameras[0].image))
        except BaseException:
            self._transforms.close()
            raise
        self._workers = Worker("tracking"), Worker("detector")
        shared = Shared(node, config, self._models, id_source, *self._workers, self._transforms)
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

    def reset(self) -> None:
        for camera in self._cameras:
            camera.reset()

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
