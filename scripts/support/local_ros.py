"""The installed node in a process of its own and a camera to feed it, with DDS on loopback.

Shared by the demo, the tests and the benchmarks.
"""

import array
import itertools
import os
import secrets
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from hat_tracker_ros.msg import TrackArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from depth_scenes import depth_fields, info_fields
from hat_tracker_ros.tracking.boxes import from_centres
from vision_msgs.msg import (
    Detection2D,
    Detection2DArray,
    ObjectHypothesis,
    ObjectHypothesisWithPose,
)

CAMERA_TOPIC = "/camera/image_raw"
DETECTIONS_TOPIC = "/detector/detections"
DEPTH_TOPIC, INFO_TOPIC = "/camera/depth", "/camera/camera_info"
TOPICS = {"image": CAMERA_TOPIC, "detections": DETECTIONS_TOPIC, "depth": DEPTH_TOPIC}
# In turn, so that two nodes that one process runs at once never share a domain.
# Each of pytest's four workers has every fourth domain.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_DOMAINS = itertools.cycle(secrets.SystemRandom().sample(range(1 + _WORKER % 4, 101, 4), 25))


def confine_to_loopback() -> None:
    """Set this process's environment, and so its children's, to a private ROS domain."""
    for name in ("ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS", "ROS_SUPER_CLIENT"):
        os.environ.pop(name, None)
    profile = str(Path(__file__).with_name("loopback.xml"))
    os.environ.update(
        RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
        FASTRTPS_DEFAULT_PROFILES_FILE=profile,
        FASTDDS_DEFAULT_PROFILES_FILE=profile,
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        ROS_DOMAIN_ID=str(next(_DOMAINS)),
    )
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def node_command(settings: Iterable[str] = (), remapped: Iterable[str] = ("image",)) -> list[str]:
    prefix = Path(shutil.which("hat-tracker")).parents[1]
    command = [str(prefix / "lib/hat_tracker_ros/hat_tracker"), "--ros-args"]
    for name in remapped:
        command += ["--remap", f"{name}:={TOPICS[name]}"]
    for setting in settings:
        command += ["--param", setting.replace("=", ":=", 1)]
    return command


class Rig:
    """A camera and listeners for the node's topics. What they hear collects in lists."""

    def __init__(self, node: Node, process: subprocess.Popen) -> None:
        self.node = node
        self.process = process
        self.executor = SingleThreadedExecutor(context=node.context)
        self.executor.add_node(node)
        self.tracks, self.states, self.diagnostics = [], [], []
        self._subscriptions = [
            node.create_subscription(kind, topic, heard.append, 100)
            for kind, topic, heard in (
                (Detection2DArray, "/hat_tracker/tracks", self.tracks),
                (TrackArray, "/hat_tracker/track_states", self.states),
                (DiagnosticArray, "/diagnostics", self.diagnostics),
            )
        ]
        self.camera, self._clients = None, {}

    def start_camera(self, reliability=ReliabilityPolicy.RELIABLE, timeout: float = 900) -> None:
        """Start or restart the camera, and wait until the node listens to it."""
        if self.camera:
            self.node.destroy_publisher(self.camera)
        self.camera = self.publisher(Image, CAMERA_TOPIC, reliability, timeout)

    def publisher(self, kind, topic, reliability=ReliabilityPolicy.RELIABLE, timeout: float = 60):
        """Return a publisher that the node listens to."""
        profile = QoSProfile(depth=100, reliability=reliability)
        publisher = self.node.create_publisher(kind, topic, profile)

        def node_listens() -> bool:
            listeners = self.node.get_subscriptions_info_by_topic(topic)
            fits = [listener.qos_profile.reliability for listener in listeners] == [reliability]
            return fits and publisher.get_subscription_count() > 0

        self.wait_until(node_listens, timeout)
        self.spin_for(0.5)  # the node's end of the match can lag
        return publisher

    def ask(self, message, publisher=None) -> Detection2DArray:
        """Publish one input, by default on the camera, and return its tracks."""
        heard = len(self.tracks)
        (publisher or self.camera).publish(message)
        self.wait_until(lambda: len(self.states) == len(self.tracks) > heard)
        return self.tracks[-1]

    def call(self, service, name: str, **request):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service, f"/hat_tracker/{name}")
            self.wait_until(self._clients[name].service_is_ready)
            self.spin_for(0.2)  # the node's end of the match can lag
        future = self._clients[name].call_async(service.Request(**request))
        self.wait_until(future.done)
        return future.result()

    def resident_megabytes(self) -> float:
        """The node's own memory, without the files and shared segments that it maps."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0]) / 1024

    def listen(self, kind, name: str) -> list:
        """Return the list in which one of the node's topics collects."""
        heard, topic = [], f"/hat_tracker/{name}"
        self._subscriptions.append(self.node.create_subscription(kind, topic, heard.append, 100))
        return heard

    def stop_listening(self, heard: list) -> None:
        for subscription in self._subscriptions:
            if subscription.callback.__self__ is heard:
                self.node.destroy_subscription(subscription)

    def says(
        self, text: str, camera: int = 0, feed: Callable[[], object] = lambda: None
    ) -> tuple[bytes, str, dict[str, str]]:
        """Wait for diagnostics whose message holds the text.

        Most states pass once the input stops. `feed` sends that input again, which holds them.
        """
        for _ in range(40):
            feed()
            if text in (status := self.status(camera))[1]:
                return status
        raise TimeoutError(f"the node says {status[1]!r}, not {text!r}")

    def values(self, camera: int = 0) -> dict[str, str]:
        """The values of diagnostics that were made after this call."""
        self.status(camera)  # this one may have been on its way already
        return self.status(camera)[2]

    def frame_counts(self) -> dict[str, int]:
        values = self.values()
        return {key[7:]: int(values[key]) for key in values if key.startswith("frames_")}

    def status(self, camera: int = 0) -> tuple[bytes, str, dict[str, str]]:
        """Wait for the next diagnostics; return their level, message and values."""
        heard = len(self.diagnostics)
        self.wait_until(
            lambda: any(len(one.status) > camera for one in self.diagnostics[heard:][-1:])
        )
        status = self.diagnostics[-1].status[camera]
        return status.level, status.message, {pair.key: pair.value for pair in status.values}

    def wait_until(self, condition: Callable[[], object], timeout: float = 60) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            if self.process.poll() is not None:
                raise ChildProcessError(f"the node exited with status {self.process.returncode}")
            if time.monotonic() > deadline:
                raise TimeoutError(f"the node did not answer within {timeout} s")
            self.executor.spin_once(timeout_sec=0.01)

    def spin_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.wait_until(lambda: time.monotonic() >= end, seconds + 1)


@contextmanager
def running_node(
    settings: Iterable[str] = (),
    remapped: Iterable[str] = ("image",),
    program: Iterable[str] = (),
    **popen_options,
) -> Iterator[Rig]:
    """`program` stands in for the installed executable."""
    confine_to_loopback()
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("camera", context=context)
    installed, *arguments = node_command(settings, remapped)
    process = subprocess.Popen([*(program or [installed]), *arguments], **popen_options)
    try:
        yield Rig(node, process)
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(30)
        finally:
            process.kill()
            node.destroy_node()
            context.shutdown()


def header(stamp: float) -> Header:
    return Header(stamp=Time(nanoseconds=round(stamp * 1e9)).to_msg(), frame_id="camera")


def detections_message(found: Iterable[tuple[Iterable[float], str, float]], stamp: float):
    """From each detection's xyxy box, class name and score."""
    message = Detection2DArray(header=header(stamp))
    for box, name, score in found:
        (x1, y1, x2, y2), detection = map(float, box), Detection2D()
        centre = detection.bbox.center.position
        centre.x, centre.y = (x1 + x2) / 2, (y1 + y2) / 2
        detection.bbox.size_x, detection.bbox.size_y = x2 - x1, y2 - y1
        hypothesis = ObjectHypothesis(class_id=name, score=float(score))
        detection.results = [ObjectHypothesisWithPose(hypothesis=hypothesis)]
        message.detections.append(detection)
    return message


def boxes_of(message: Detection2DArray) -> np.ndarray:
    """N x 4, as xyxy."""
    boxes = (detection.bbox for detection in message.detections)
    rows = [(box.center.position.x, box.center.position.y, box.size_x, box.size_y) for box in boxes]
    return from_centres(*np.hsplit(np.reshape(rows, (-1, 4)), 2))


def depth_message(metres: np.ndarray, stamp: float) -> Image:
    fields = depth_fields(metres)
    return Image(header=header(stamp), **fields | {"data": array.array("B", fields["data"])})


def info_message() -> CameraInfo:
    return CameraInfo(header=header(0), **info_fields())


def image_message(bgr: np.ndarray, stamp: float) -> Image:
    height, width = bgr.shape[:2]
    message = Image(height=height, width=width, encoding="bgr8", step=3 * width)
    message.header = header(stamp)
    message.data = array.array("B", bgr.tobytes())  # plain bytes would be checked one by one
    return message
