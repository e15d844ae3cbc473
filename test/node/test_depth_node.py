"""Tracks in metres and their markers, from a node behind another detector."""

import array
import importlib.util
import itertools

import numpy as np
import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from depth_scenes import Figure, compressed_depth, render
from hat_tracker_ros.vision.drawing import track_colour
from local_ros import (
    DEPTH_TOPIC,
    DETECTIONS_TOPIC,
    INFO_TOPIC,
    depth_message,
    detections_message,
    header,
    info_message,
    running_node,
)
from node_helpers import ids
from vision_msgs.msg import Detection2DArray, Detection3DArray

HAS_TF2 = importlib.util.find_spec("tf2_ros") is not None
pytestmark = pytest.mark.slow


def detected(stamp, *figures):
    return detections_message([(figure.box, "person", 0.9) for figure in figures], stamp)


def xyz(point):
    return [point.x, point.y, point.z]


def publish_info_once(rig):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.node.create_publisher(CameraInfo, INFO_TOPIC, latched).publish(info_message())


@pytest.fixture(scope="module")
def rig():
    with running_node(remapped=["detections", "depth"]) as rig:
        rig.boxes = rig.listen(Detection3DArray, "tracks_3d")
        rig.markers = rig.listen(MarkerArray, "markers")
        rig.camera = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        person = Figure(0, 4)
        rig.complaints = []

        stamps = itertools.count(1, 0.1)

        def complain(text, depth_frame=None):
            def feed():
                stamp = next(stamps)
                if depth_frame:
                    depth = depth_message(render([person])[::4, ::4].copy(), stamp)
                    depth.header.frame_id = depth_frame
                    rig.depth.publish(depth)
                assert ids(rig.ask(detected(stamp, person))) == {"1"}

            rig.complaints.append(rig.says(text, feed=feed)[1])

        # The inputs come one after the other, as a user finds out what is missing.
        other = rig.node.create_publisher(Image, "/camera/aligned", 1)
        complain("image topics now: /camera/aligned")
        rig.node.destroy_publisher(other)
        rig.depth = rig.publisher(Image, DEPTH_TOPIC, ReliabilityPolicy.BEST_EFFORT)
        complain("no camera_info has come on /camera/camera_info", "camera")
        publish_info_once(rig)
        complain("align_depth.enable", "depth_optical")
        rig.early = (list(rig.boxes), [states.tracks[0] for states in rig.states])
        yield rig


def play(rig, stamp, *figures):
    """One frame, whose depth is only sent once its 2D results are out."""
    boxes, markers = len(rig.boxes), len(rig.markers)
    rig.ask(detected(stamp, *figures))
    rig.depth.publish(depth_message(render(figures)[::2, ::2].copy(), stamp))
    rig.wait_until(lambda: len(rig.boxes) > boxes and len(rig.markers) > markers)
    return rig.boxes[-1], rig.markers[-1].markers


def reset(rig):
    assert rig.call(Trigger, "reset").success
    rig.wait_until(lambda: [m.action for m in rig.markers[-1].markers] == [Marker.DELETEALL])


def test_2d_goes_on_and_no_position_is_made_up_while_an_input_is_wrong(rig):
    boxes, tracks = rig.early
    assert tracks and not boxes and not any(track.has_position for track in tracks)
    assert "no depth has come on /camera/depth" in rig.complaints[0]


def test_position_and_velocity_with_depth_that_is_always_late(rig):
    reset(rig)
    for step in range(15):
        walker, stander = Figure(-1.5 + step / 10, 5 - step / 20), Figure(1.5, 3)
        boxes, _ = play(rig, 10 + step / 10, walker, stander)
    assert boxes.header == rig.tracks[-1].header and ids(boxes) == ids(rig.tracks[-1])
    box, track = boxes.detections[0], rig.states[-1].tracks[0]
    assert xyz(box.bbox.center.position) == pytest.approx(walker.centre, abs=0.02)
    assert xyz(box.bbox.size) == pytest.approx([0.6, 1.75, 0.6], abs=0.02)
    (result,) = box.results
    assert (result.hypothesis.class_id, result.pose.pose) == ("person", box.bbox.center)
    assert 0 < result.pose.covariance[14] < track.position_covariance[8] < 0.1
    assert (str(track.id), rig.states[-1].position_frame_id) == (box.id, "camera")
    assert xyz(track.position) == pytest.approx(walker.centre, abs=0.02)
    assert xyz(track.velocity) == pytest.approx([1, 0, -0.5], abs=0.05)
    assert track.has_position and track.time_since_depth == pytest.approx(0.1)
    assert 0 < track.velocity_covariance[0] < 1
    assert float(rig.values()["depth_ms"]) > 0


def test_markers_at_1_hz_do_not_blink_and_go_with_their_track(rig):
    reset(rig)
    shown, stays = {}, Figure(1.5, 3)
    for second in range(10):
        leaves = [Figure(-1, 5 + second / 5)] * (second < 4)
        boxes, markers = play(rig, 100 + second, stays, *leaves)
        for marker in markers:
            if marker.action == Marker.DELETE:
                del shown[marker.ns, marker.id]
            else:
                assert marker.action == Marker.ADD and marker.lifetime.sec >= 3
                shown[marker.ns, marker.id] = marker
        first = int(boxes.detections[0].id)
        assert {part for part, owner in shown if owner == first} == {
            "box",
            "label",
            "velocity",
            "trail",
        }
        if second == 3:
            start, end = (xyz(point) for point in shown["velocity", first + 1].points)
            assert np.subtract(end, start) == pytest.approx([0, 0, 0.2], abs=0.03)
            assert len(shown["trail", first + 1].points) == 3
    assert {owner for _, owner in shown} == {first}
    label, colour = shown["label", first], shown["box", first].color
    assert label.text == f"{first} person" and label.pose.position.y < 1 - 1.75
    assert np.multiply([colour.b, colour.g, colour.r], 255) == pytest.approx(track_colour(first))


def test_tf_and_the_depths_own_calibration_decide_on_alignment(tf2_ros):
    settings = ["cameras.depth=[/ir/depth]", f"cameras.camera_info=[{INFO_TOPIC}]"]
    with running_node(settings, ["detections"]) as rig:
        boxes, tf = (
            rig.listen(Detection3DArray, "tracks_3d"),
            tf2_ros.TransformBroadcaster(rig.node),
        )
        publish_info_once(rig)
        rig.camera = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        depth, info = (
            rig.publisher(Image, "/ir/depth"),
            rig.publisher(CameraInfo, "/ir/camera_info"),
        )
        person, stamps = Figure(0, 4), itertools.count(1, 0.6)

        def see(is_linked):
            message = depth_message(render([person])[::2, ::2].copy(), stamp := next(stamps))
            message.header.frame_id = "infrared"
            if is_linked:
                tf.sendTransform(TransformStamped(header=message.header, child_frame_id="camera"))
                rig.spin_for(0.2)
            depth.publish(message)
            rig.ask(detected(stamp, person))

        rig.says("tf does not link them", feed=lambda: see(False))
        rig.wait_until(lambda: see(True) or boxes)
        wide = info_message()
        wide.k[[0, 4]] = wide.p[[0, 5]] = 300.0
        info.publish(wide)
        rig.says("/ir/camera_info has other intrinsics", feed=lambda: see(True))


def test_a_target_frame_with_compressed_depth(tf2_ros):
    topic = f"{DEPTH_TOPIC}/compressedDepth"
    with running_node(
        [f"cameras.depth=[{topic}]", "depth.target_frame=odom"], ["detections"]
    ) as rig:
        boxes, tf = (
            rig.listen(Detection3DArray, "tracks_3d"),
            tf2_ros.TransformBroadcaster(rig.node),
        )
        publish_info_once(rig)
        rig.camera = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        depth = rig.publisher(CompressedImage, topic)

        def see(turned, stamp):
            person = Figure(-4 * np.sin(turned), 4 * np.cos(turned))
            data = array.array("B", compressed_depth(render([person]), "32FC1"))
            depth.publish(
                CompressedImage(header=header(stamp), format="32FC1; compressedDepth", data=data)
            )
            assert ids(rig.ask(detected(stamp, person))) == {"1"}

        stamps = itertools.count(1, 0.1)
        rig.says("no transform from 'camera' to 'odom'", feed=lambda: see(0, next(stamps)))
        for step in range(1, 8):
            see(turned := step / 40, stamp := next(stamps))
            pose = TransformStamped(header=header(stamp), child_frame_id="camera")
            pose.header.frame_id, turn = "odom", pose.transform.rotation
            turn.z, turn.w = float(np.sin(-turned / 2)), float(np.cos(turned / 2))  # a body frame
            tf.sendTransform(pose)
            rig.wait_until(lambda step=step: len(boxes) == step)
        centre = boxes[-1].detections[0].bbox.center
        assert boxes[-1].header.frame_id == rig.states[-1].position_frame_id == "odom"
        assert xyz(centre.position) == pytest.approx([4, 0, -Figure(0, 4).centre[1]], abs=0.02)
        assert centre.orientation.z == pytest.approx(turn.z)
        assert xyz(rig.states[-1].tracks[0].velocity) == pytest.approx([0, 0, 0], abs=0.03)


@pytest.mark.skipif(HAS_TF2, reason="needs a ROS without tf2_ros")
def test_without_tf2_a_target_frame_is_refused(tmp_path):
    settings, log = ["depth.target_frame=odom"], tmp_path / "log"
    with log.open("w") as file, running_node(settings, ["detections", "depth"], stderr=file) as rig:
        assert rig.process.wait(60) == 1
    assert "depth.target_frame needs tf2_ros" in log.read_text()
