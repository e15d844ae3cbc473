"""The node with the cameras that people have."""

import array
import itertools
from functools import partial

import cv2
import numpy as np
import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from hat_tracker_ros.messages.images import image_to_bgr
from hat_tracker_ros.vision.drawing import track_colour
from local_ros import CAMERA_TOPIC, header, image_message, running_node
from node_helpers import EVERY_FRAME, QUICK, ids, repeating

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("default_pipeline")]
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)


@pytest.fixture
def rig():
    with running_node([*QUICK, *EVERY_FRAME]) as rig:
        yield rig


def encoded(pixels, encoding, stamp):
    message = image_message(pixels, stamp)
    message.encoding, message.step = encoding, pixels[0].nbytes
    return message


def boxes(answer):
    return sorted((d.bbox.center.position.x, d.bbox.center.position.y) for d in answer.detections)


def test_a_silent_node_says_why_and_follows_any_camera(rig, frames):
    rig.node.create_publisher(Image, "/front/image", 1)
    assert "/front/image" in rig.says(f"no images on {CAMERA_TOPIC}")[1]
    rig.node.create_publisher(CompressedImage, f"{CAMERA_TOPIC}/compressed", 1)
    rig.says("set compressed:=true")

    for stamp, policy in enumerate((ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE), 1):
        rig.start_camera(policy)
        assert ids(rig.ask(image_message(frames[0], stamp)))
    level, message, _ = rig.says("check the camera")
    assert level == DiagnosticStatus.STALE and " s;" in message and len(rig.tracks) == 2

    second = rig.publisher(Image, CAMERA_TOPIC, ReliabilityPolicy.BEST_EFFORT)
    for stamp, camera in enumerate([rig.camera, second] * 2, 3):
        assert (
            rig.ask(image_message(frames[0][:120, :160], stamp), camera).header.stamp.sec == stamp
        )
    assert rig.frame_counts()["received"] == len(rig.tracks) == 6
    rig.says("tracking", feed=repeating(rig, partial(image_message, frames[0][:120, :160]), 7))


def test_a_forced_reliability_that_shuts_the_camera_out_is_named():
    with running_node([*QUICK, "node.reliability=reliable"]) as rig:
        rig.node.create_publisher(Image, CAMERA_TOPIC, BEST_EFFORT)
        assert rig.says("its publisher is best effort")[2]["reliability"] == "reliable"


def test_encodings_sizes_and_bad_images(rig, frames):
    rig.start_camera()
    bgr, stamps = frames[0], itertools.count(100, 100)  # far apart: each frame starts afresh
    expected = boxes(rig.ask(image_message(bgr, next(stamps))))
    for encoding, order in (("rgb8", [2, 1, 0]), ("rgba8", [2, 1, 0, 0]), ("8UC3", [0, 1, 2])):
        stamp = next(stamps)
        rig.ask(encoded(bgr[..., order], encoding, stamp))
        assert boxes(rig.ask(encoded(bgr[..., order], encoding, stamp + 0.1))) == expected

    short, huge = image_message(bgr, next(stamps)), image_message(bgr[:2, :2], next(stamps))
    short.data = short.data[:-1]
    huge.width = huge.height = 100_000
    sent = []

    def send(message):
        message.header = header(next(stamps))
        rig.camera.publish(message)
        sent.append(message)

    bad = (short, huge, encoded(bgr, "32FC1", 0))
    for message, text in zip(
        bad, ("bytes of data", "over the limit", "'32FC1' is not supported"), strict=True
    ):
        rig.says(text, feed=partial(send, message))

    stamp = next(stamps)
    for step, image in enumerate((bgr[:1, :1], np.zeros_like(bgr), bgr[:, :300], bgr[:2])):
        rig.ask(image_message(image, stamp + step / 10))
    doubled = cv2.resize(bgr, None, fx=2, fy=2)
    rig.ask(image_message(doubled, stamp + 60))
    found = np.array(boxes(rig.ask(image_message(doubled, stamp + 60.1)))) / 2
    assert np.median(np.abs(found[:, None] - expected).max(axis=2).min(axis=0)) < 3
    counts = rig.frame_counts()
    rejected = [counts[f"rejected_{cause}"] for cause in ("corrupt", "too_large", "encoding")]
    assert rejected == [sum(one is message for one in sent) for message in bad]
    assert counts["received"] == counts["processed"] + len(sent)


def test_compressed_images_and_the_overlay(frames):
    def jpeg(index, length=None):
        data = array.array("B", cv2.imencode(".jpg", frames[index])[1].tobytes()[:length])
        return CompressedImage(header=header(1 + index / 10), format="jpeg", data=data)

    with running_node([*QUICK, *EVERY_FRAME, "node.compressed=true"]) as rig:
        camera, overlays = rig.publisher(CompressedImage, f"{CAMERA_TOPIC}/compressed"), []
        assert ids(rig.ask(jpeg(0), camera))
        camera.publish(jpeg(1, length=20_000))
        assert rig.frame_counts()["rejected_corrupt"] == 1
        rig.says("damaged", feed=lambda: camera.publish(jpeg(1, length=20_000)))

        rig.node.create_subscription(Image, "/hat_tracker/overlay", overlays.append, 1)
        rig.spin_for(1)
        answer = rig.ask(jpeg(2), camera)
        rig.wait_until(lambda: overlays)
    picture = image_to_bgr(overlays[0])
    assert overlays[0].header == answer.header and picture.shape == frames[2].shape
    assert all((picture == track_colour(int(i))).all(axis=2).sum() > 100 for i in ids(answer))
