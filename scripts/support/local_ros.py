"""The installed node in a process of its own and a camera to feed it, with DDS on loopback.

Shared by the demo, the tests and the benchmarks.
"""

import array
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
from sensor_msgs.msg import Image

from vision_msgs.msg import Detection2DArray

CAMERA_TOPIC = "/camera/image_raw"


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
        ROS_DOMAIN_ID=str(1 + secrets.randbelow(100)),
    )
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def node_command(settings: Iterable[str] = ()) -> list[str]:
    prefix = Path(shutil.which("hat-tracker")).parents[1]
    command = [str(prefix / "lib/hat_tracker_ros/hat_tracker"), "--ros-args"]
    command += ["--remap", f"image:={CAMERA_TOPIC}"]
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
        self.camera = None

    def start_camera(self, reliability=ReliabilityPolicy.RELIABLE, timeout: float = 900) -> None:
        """Start or restart the camera, and wait until the node listens to it."""
        if self.camera:
            self.node.destroy_publisher(self.camera)
        profile = QoSProfile(depth=5, reliability=reliability)
        self.camera = self.node.create_publisher(Image, CAMERA_TOPIC, profile)

        def node_listens() -> bool:
            listeners = self.node.get_subscriptions_info_by_topic(CAMERA_TOPIC)
            fits = [listener.qos_profile.reliability for listener in listeners] == [reliability]
            return fits and self.camera.get_subscription_count() > 0

        self.wait_until(node_listens, timeout)
        self.spin_for(0.5)  # the node's end of the match can lag

    def status(self) -> tuple[bytes, str, dict[str, str]]:
        """Wait for the next diagnostics; return their level, message and values."""
        heard = len(self.diagnostics)
        self.wait_until(lambda: len(self.diagnostics) > heard)
        status = self.diagnostics[-1].status[0]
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
def running_node(settings: Iterable[str] = (), **popen_options) -> Iterator[Rig]:
    confine_to_loopback()
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("camera", context=context)
    process = subprocess.Popen(node_command(settings), **popen_options)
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


def image_message(bgr: np.ndarray, stamp: float) -> Image:
    height, width = bgr.shape[:2]
    message = Image(height=height, width=width, encoding="bgr8", step=3 * width)
    message.header.stamp = Time(nanoseconds=round(stamp * 1e9)).to_msg()
    message.header.frame_id = "camera"
    message.data = array.array("B", bgr.tobytes())  # plain bytes would be checked one by one
    return message
