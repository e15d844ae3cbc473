"""One node, with real models, behind three cameras."""

import subprocess

import numpy as np
import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import CameraInfo, Image

from local_ros import (
    confine_to_loopback,
    depth_message,
    image_message,
    info_message,
    node_command,
    running_node,
)
from node_helpers import EVERY_FRAME, ids
from vision_msgs.msg import Detection2DArray, Detection3DArray

pytestmark = pytest.mark.slow


def test_cameras_have_their_own_tracks_and_a_dead_or_flooding_one_harms_no_other(yolox, frames):
    settings = [
        f"detector.model={yolox}",
        "embedder.model=none",
        *EVERY_FRAME,
        "cameras.names=[front, rear, dead]",
        "cameras.image=[/f/image_raw, '', '']",
        "cameras.depth=[/f/depth, '', '']",
    ]
    with running_node(settings, remapped=[]) as rig:
        front, rear = (rig.listen(Detection2DArray, f"{name}/tracks") for name in ("front", "rear"))
        boxes = rig.listen(Detection3DArray, "front/tracks_3d")
        slow, flood, depth = (
            rig.publisher(Image, t) for t in ("/f/image_raw", "/rear/image", "/f/depth")
        )
        rig.publisher(CameraInfo, "/f/camera_info").publish(info_message())
        for index, image in enumerate(frames[:6]):
            for burst in range(8):  # the same people, on another clock
                flood.publish(image_message(image, 500 + index / 10 + burst / 100))
            depth.publish(depth_message(np.full((48, 64), 6.0), 1 + index / 10))
            slow.publish(image_message(image, 1 + index / 10))
            rig.wait_until(lambda index=index: len(front) == len(boxes) == index + 1)
        assert len(ids(front[0]) & ids(front[-1])) >= 2 and ids(boxes[-1]) == ids(front[-1])
        assert ids(rear[-1]) and not set.union(*map(ids, front)) & set.union(*map(ids, rear))

        assert rig.says("no images on /dead/image", camera=2)[0] == DiagnosticStatus.WARN
        statuses = rig.diagnostics[-1].status
        assert [status.name for status in statuses] == [
            f"hat_tracker: {name}" for name in ("front", "rear", "dead")
        ]
        dropped = [int(rig.values(camera)["frames_dropped_busy"]) for camera in (0, 1)]
        assert dropped[0] == 0 < dropped[1]
        assert not rig.node.count_publishers("/hat_tracker/tracks")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("cameras.names=[front, rear]", "image is remapped, but the cameras have names"),
        ("cameras.depth=[no spaces]", "cameras.depth holds 'no spaces'"),
    ],
)
def test_topics_that_cannot_work_stop_the_node(setting, message):
    confine_to_loopback()
    result = subprocess.run(node_command([setting]), capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and message in result.stderr
