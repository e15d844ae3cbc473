"""A camera that runs as another user, as beside a container whose node is root."""

import os
import signal
import subprocess
import sys

import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from local_ros import CAMERA_TOPIC, running_node

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="needs root")]

# It may read the venv wherever that is.
AS_USER_1000 = ["setpriv", "--reuid=1000", "--regid=1000", "--clear-groups"]
AS_USER_1000 += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
CAMERA = f"""
import rclpy
from sensor_msgs.msg import Image
rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
node = rclpy.create_node("other_camera")
publisher = node.create_publisher(Image, "{CAMERA_TOPIC}", 10)
image = Image(height=8, width=8, step=8, encoding="mono8", data=bytes(64))
node.create_timer(0.1, lambda: publisher.publish(image))
try:
    rclpy.spin(node)
except BaseException:
    node.destroy_node()
"""


def test_the_silence_is_put_down_to_the_other_user(yolox):
    with running_node([f"detector.model={yolox}", "embedder.model=none"]) as rig:
        assert "user" not in rig.says("no images on")[1]
        with subprocess.Popen([*AS_USER_1000, sys.executable, "-c", CAMERA]) as camera:
            try:
                rig.says("it has a publisher")
                _, message, values = rig.says("passes nothing between users")
            finally:
                camera.send_signal(signal.SIGINT)
    assert "docker run --user 1000" in message and values["frames_received"] == "0"
