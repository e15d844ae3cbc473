"""Depth that is late, slow, missing or off in time, and a camera that turns."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from depth_scenes import TOPICS, Figure, locate, new_locator, plain_depth, render, tracked_frame
from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.messages.stamps import stamp_seconds
from hat_tracker_ros.spatial.axes import rotation_matrix
from hat_tracker_ros.stream.locator import PATIENCE, Locator
from hat_tracker_ros.stream.pairing import KEPT_IMAGES

PERSON = Figure(0, 4)
METRES = render([PERSON])[::4, ::4].copy()


def see(locator, stamp, depth_stamp=None):
    depth = None if depth_stamp is None else plain_depth(METRES, depth_stamp)
    return locate(locator, depth, [PERSON.box], stamp)


def test_a_frame_waits_for_late_depth_and_is_predicted_meanwhile():
    locator, frame = new_locator(), tracked_frame([PERSON.box], 1.03)
    see(locator, 1, 1)
    locator.add_result(frame, now=0)
    assert not list(locator.release(0.01))
    early = locator.predict(frame).located.positions
    assert (early.means[0, 2], early.seconds_since_depth[0]) == pytest.approx((4, 0.03), abs=0.001)
    locator.add_depth(plain_depth(METRES, 1.03))
    (late,) = (result.located for result in locator.release(0.02))
    assert late.measured.all() and late.positions.seconds_since_depth[0] == 0


def test_the_nearest_of_unsynchronised_depth_is_taken():
    locator = new_locator()
    locator.add_result(tracked_frame([PERSON.box], 1), now=0)
    locator.add_depth(plain_depth(2 * METRES, 0.975))
    assert not list(locator.release(0))
    locator.add_depth(plain_depth(METRES, 1.008))
    assert next(locator.release(0)).located.positions.means[0, 2] == pytest.approx(4, abs=0.001)


def test_missing_inputs_and_stamps_far_off_are_named():
    locator = Locator(DepthConfig(), TOPICS)
    locator.add_result(tracked_frame([PERSON.box], 99), now=0)
    assert [one.located.measured for one in locator.release(PATIENCE)] == [None]
    assert "no depth has come on /camera/depth" in locator.problem
    for stamp, depth_stamp, explanation in (
        (100, 97.5, "/camera/depth is 2.500 s older than the image"),
        (101, 101.2, "is 0.200 s newer"),
        (102, 102, "no camera_info has come on /camera/camera_info"),
        (105, None, "is 3.000 s older"),
    ):
        assert not see(locator, stamp, depth_stamp).positions.known.any()
        assert explanation in locator.problem
    assert locator.counts == {"frames_with_depth": 0, "frames_without_depth": 5}


@pytest.mark.parametrize(("step", "bridged"), [(0.15, 6), (1, 2)])
def test_a_position_outlives_its_depth_by_a_second_or_two_frames(step, bridged):
    locator = new_locator()
    for stamp in 1 + step * np.arange(4):
        see(locator, stamp, stamp)
    known = [see(locator, stamp + step * n).positions.known[0] for n in range(1, 9)]
    assert known == [True] * bridged + [False] * (8 - bridged)


def test_depth_at_a_lower_rate_is_no_fault():
    locator = new_locator()
    for index, stamp in enumerate(1 + np.arange(30) / 15):
        assert see(locator, stamp, None if index % 3 else stamp).positions.known.all()
        assert locator.problem is None


def test_depth_that_has_stopped_is_not_reused_when_there_are_no_stamps():
    locator = new_locator()
    assert see(locator, 0, 0).measured.all()
    assert see(locator, 0).measured is None


def test_detections_that_miss_their_image_stay_in_its_pixels():
    locator, aside = new_locator(), Figure(1, 4)
    for stamp, size in ((1, (1280, 960)), (1.1, None)):
        located = locate(locator, plain_depth(render([aside]), stamp), [2 * aside.box], stamp, size)
        assert located.measured.all()
        assert located.positions.means[0, :3] == pytest.approx(aside.centre, abs=0.01)


def test_depth_is_kept_for_a_long_queue():
    locator = Locator(DepthConfig(), TOPICS, backlog=50)
    for stamp in range(1, KEPT_IMAGES + 52):
        locator.add_depth(plain_depth(METRES, stamp))
    see(locator, 1)
    assert "1.000 s newer" in locator.problem


def turn(stamp):
    """Still for a second, then 0.8 rad/s about the optical y axis."""
    return 0.8 * max(stamp - 2, 0)


def in_odom(target_frame, header):
    half = turn(stamp_seconds(header)) / 2
    rotation = SimpleNamespace(x=0, y=np.sin(half), z=0, w=np.cos(half))
    return SimpleNamespace(rotation=rotation, translation=SimpleNamespace(x=10, y=0, z=0))


def test_a_standing_person_stands_still_in_the_target_frame_and_is_followed_without_one():
    fixed = new_locator(lookup=in_odom, target_frame="odom", camera_axes="optical")
    plain = new_locator()
    for stamp in np.arange(1, 3, 0.1):
        bearing = 0.4 - turn(stamp)
        seen = Figure(5 * np.sin(bearing), 5 * np.cos(bearing))
        frame = (plain_depth(render([seen]), stamp), [seen.box], stamp)
        in_target, in_camera = locate(fixed, *frame), locate(plain, *frame)
        place = [10 + 5 * np.sin(0.4), seen.centre[1], 5 * np.cos(0.4)]
        assert in_target.positions.means[0] == pytest.approx([*place, 0, 0, 0], abs=0.02)
        assert in_camera.positions.means[0, :3] == pytest.approx(seen.centre, abs=0.2)
    assert (in_target.frame_id, in_camera.frame_id) == ("odom", "camera")
    assert np.linalg.norm(in_camera.positions.means[0, 3:]) == pytest.approx(4, abs=0.3)


def test_a_late_transform_is_waited_for_and_a_missing_one_reported():
    def lookup(target_frame, header):
        if stamp_seconds(header) > known_until:
            raise FrameError("transform", "odom is unknown")
        return in_odom(target_frame, header)

    locator, known_until = new_locator(lookup=lookup, target_frame="odom"), 0
    assert see(locator, 1, 1).measured is None and "odom is unknown" in locator.problem
    locator.add_depth(plain_depth(METRES, 2))
    locator.add_result(tracked_frame([PERSON.box], 2), now=0)
    assert not list(locator.release(0.1))
    known_until = 2
    assert next(locator.release(0.2)).located.measured.all() and locator.problem is None


def test_rotations_agree_with_scipy():
    for quaternion in np.random.default_rng(0).normal(size=(20, 4)):
        turn = Rotation.from_quat(quaternion)
        assert rotation_matrix(turn.as_quat()) == pytest.approx(turn.as_matrix())
