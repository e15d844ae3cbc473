"""The node while it is active: images in, tracks out."""

from dataclasses import replace

from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import Image

import hat_tracker_ros.msg
import vision_msgs.msg
from hat_tracker_ros.errors import InputError, last_line
from hat_tracker_ros.messages.images import image_to_bgr
from hat_tracker_ros.messages.tracks import TrackMessages, stamp_seconds
from hat_tracker_ros.node.health import Health, Report
from hat_tracker_ros.node.image_input import ImageInput
from hat_tracker_ros.node.worker import NewestFirstWorker
from hat_tracker_ros.pipeline import Pipeline


class Session:
    def __init__(
        self, node: Node, pipeline: Pipeline, tracks: Publisher, states: Publisher
    ) -> None:
        self._node = node
        self._pipeline = pipeline
        self._tracks = tracks
        self._states = states
        self._messages = TrackMessages(vision_msgs.msg, hat_tracker_ros.msg, pipeline.class_names)
        self._health = Health()
        self._worker = NewestFirstWorker(self._process, self._on_error)
        self._input = ImageInput(node, self._on_image)
        node.get_logger().info(f"tracking {self._input.topic} -> {tracks.topic_name}")

    def close(self) -> None:
        """Nothing is published once this has returned."""
        self._input.close()
        self._worker.stop()
        self._pipeline.tracker.reset()

    def report(self) -> Report:
        report = self._health.report(self._input.topic, self._input.published_image_topics)
        engines = {f"{role}_engine": engine for role, engine in self._pipeline.engines.items()}
        return replace(report, values=report.values | engines)

    def _on_image(self, image: Image) -> None:
        stamp = stamp_seconds(image.header)
        time = stamp or self._node.get_clock().now().nanoseconds * 1e-9
        self._health.received(self._worker.submit((image, time)), has_stamp=bool(stamp))

    def _process(self, frame: tuple[Image, float]) -> None:
        image, time = frame
        self._health.began()
        tracks = self._pipeline.process(image_to_bgr(image), time)
        self._tracks.publish(self._messages.detection_array(image.header, tracks))
        states = self._pipeline.tracker.states()
        self._states.publish(self._messages.track_array(image.header, states))
        self._health.processed(len(tracks), self._pipeline.stage_seconds)

    def _on_error(self, error: Exception) -> None:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        cause = kind + last_line(error)
        self._health.failed(cause)
        self._node.get_logger().error(f"skipped a frame: {cause}", throttle_duration_sec=10.0)
