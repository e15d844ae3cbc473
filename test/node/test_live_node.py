"""The node at its defaults: every image gets tracks, whatever the detector does."""

import itertools
import time
from functools import partial

import numpy as np
import pytest

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from diagnostic_msgs.msg import DiagnosticStatus
from hat_tracker_ros.msg import Track
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from hat_tracker_ros.tracking.boxes import centres
from local_ros import (
    DEPTH_TOPIC,
    DETECTIONS_TOPIC,
    INFO_TOPIC,
    boxes_of,
    depth_message,
    detections_message,
    image_message,
    info_message,
    running_node,
)
from moving_scenes import picture, swerving
from node_helpers import FAULTY_NODE, ids, repeating, set_parameter
from vision_msgs.msg import Detection2DArray, Detection3DArray

pytestmark = pytest.mark.slow


@pytest.fixture
def nano(yolox):
    return [f"detector.model={yolox}", "embedder.model=none", "detector.classes=[person]"]


def ask_until(rig, image, stamps, condition):
    """Send the image again and again, each time once the last is answered."""
    rig.wait_until(lambda: condition(rig.ask(image_message(image, next(stamps)))))
    return rig.tracks[-1]


def test_boxes_follow_while_the_detector_hangs_and_go_after_a_second(nano, fault, frames):
    with running_node(nano, program=FAULTY_NODE) as rig:
        rig.start_camera()
        first = ask_until(rig, frames[0], itertools.repeat(1), ids)
        assert len(rig.tracks) == 1, "the first image waits for the detector"
        fault.write_text("hang")
        for step in range(1, 25):
            image = image_message(np.roll(frames[0], 2 * step, axis=1), 1 + step * 0.06)
            answer, tracks = rig.ask(image), rig.states[-1].tracks
            assert answer.header == rig.states[-1].header == image.header
            assert [t.time_since_seen for t in tracks] == pytest.approx(
                [step * 0.06] * len(ids(first))
            )
            if step * 0.06 < 1:
                moved = centres(boxes_of(answer) - boxes_of(first))
                assert ids(answer) == ids(first) and np.abs(moved - (2 * step, 0)).max() < 3
            else:
                assert not ids(answer) and {track.state for track in tracks} == {Track.LOST}
        assert rig.says("one frame has taken")[0] == DiagnosticStatus.ERROR

        assert rig.call(Trigger, "reset").success
        fault.write_text("")
        again = ask_until(rig, frames[0], itertools.count(2.5, 0.001), ids)
        assert not ids(again) & ids(first)
        assert {str(track.id) for track in rig.states[-1].tracks} == ids(again)

        fault.write_text("fail")
        feed = repeating(rig, partial(image_message, frames[0]), 10)
        level, *_ = rig.says("detections are failing: RuntimeError: out of memory", feed=feed)
        counts = rig.frame_counts()
        assert level == DiagnosticStatus.ERROR and counts["processed"] == counts["received"]
    assert rig.process.returncode == 0


def test_max_rate_holds_the_detector_back_and_no_image(nano, frames):
    with running_node([*nano, "detector.max_rate=2"]) as rig:
        rig.start_camera()
        stamps, started = itertools.count(1, 0.002), time.monotonic()
        ask_until(rig, frames[0], stamps, lambda _: len(rig.tracks) >= 100 and ids(rig.tracks[-1]))
        values = rig.values()
        assert int(values["detections"]) <= 1 + 2 * (time.monotonic() - started)
        assert (
            int(values["detections"]) < len(rig.tracks) / 2 and float(values["detector_hz"]) < 2.5
        )
        assert int(values["frames_processed"]) == len(rig.tracks) and "detector_lag_ms" in values
        assert set_parameter(rig, "detector.max_rate", 0.0).successful
        for _ in range(10):
            rig.ask(image_message(frames[0], next(stamps)))
            rig.spin_for(0.1)
        assert int(rig.values()["detections"]) >= int(values["detections"]) + 6


def test_cameras_share_a_slow_detector_and_each_image_of_each_is_answered(nano, fault, frames):
    fault.write_text("dawdle")
    with running_node([*nano, "cameras.names=[a, b]"], [], program=FAULTY_NODE) as rig:
        heard = [rig.listen(Detection2DArray, f"{name}/tracks") for name in "ab"]
        cameras, sent = [rig.publisher(Image, f"/{name}/image") for name in "ab"], []
        while not all(len(one) > 20 and ids(one[-20]) for one in heard):
            sent.append(image_message(frames[0], 1 + len(sent) / 1000))
            for camera in cameras:
                camera.publish(sent[-1])
            rig.wait_until(lambda: all(len(one) == len(sent) for one in heard))
            assert len(sent) < 900
        for camera, answers in enumerate(heard):
            assert [one.header for one in answers] == [one.header for one in sent]
            assert all(map(ids, answers[-20:]))
            assert int(rig.values(camera)["detections"]) < len(sent) / 2
        assert not ids(heard[0][-1]) & ids(heard[1][-1])


class Outside:
    """A camera with depth, and a detector that is six images behind."""

    def __init__(self, rig):
        self.rig, self.step = rig, 0
        rig.start_camera()
        self.detector = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        self.depth = rig.publisher(Image, DEPTH_TOPIC)
        rig.publisher(CameraInfo, INFO_TOPIC).publish(info_message())
        rig.values()  # by now the node has it

    def show(self):
        self.step += 1
        self.depth.publish(depth_message(np.full((48, 64), 3.0), self.step / 20))
        return self.rig.ask(image_message(picture(swerving(self.step / 20)), self.step / 20))

    def detect(self, step, stamp_error=0.0):
        done = int(self.rig.values()["detections"])
        found = [(swerving(step / 20)[0], "person", 0.9)]
        self.detector.publish(detections_message(found, step / 20 + stamp_error))
        self.rig.wait_until(lambda: int(self.rig.status()[2]["detections"]) > done)


def test_behind_a_slow_outside_detector_every_image_gets_all_topics():
    with running_node(["embedder.model=none"], ["image", "detections", "depth"]) as rig:
        kinds = {"tracks_3d": Detection3DArray, "markers": MarkerArray, "overlay": Image}
        heard, scene = {name: rig.listen(kind, name) for name, kind in kinds.items()}, Outside(rig)
        assert not any(ids(scene.show()) for _ in range(7))
        for stamp_error in (0, 0, 0.01):
            scene.detect(scene.step - 6, stamp_error)
            for _ in range(6):
                answer = scene.show()
                rig.wait_until(lambda: all(len(one) == scene.step for one in heard.values()))
                assert boxes_of(answer) == pytest.approx(np.array(swerving(scene.step / 20)), abs=5)
                assert ids(answer) == ids(heard["tracks_3d"][-1]) == {"1"}
                assert heard["tracks_3d"][-1].header == heard["overlay"][-1].header == answer.header
                assert heard["markers"][-1].markers[0].header == answer.header
        assert heard["tracks_3d"][-1].detections[0].bbox.center.position.z == pytest.approx(3, 0.02)
        assert rig.frame_counts()["without_image"] == 1

        rig.says(f"no detections on {DETECTIONS_TOPIC}", feed=scene.show)
        assert not [scene.show() for _ in range(20)][-1].detections


def test_detections_whose_images_never_come_are_tracked_alone():
    with running_node(["embedder.model=none"], ["image", "detections"]) as rig:
        detector, stamps = (
            rig.publisher(Detection2DArray, DETECTIONS_TOPIC),
            itertools.count(1, 0.1),
        )

        def feed():
            message = detections_message([(swerving(0)[0], "person", 0.9)], next(stamps))
            answer = rig.ask(message, detector)
            assert answer.header == message.header and ids(answer) == {"1"}

        rig.says("no image on /camera/image_raw has come", feed=feed)
