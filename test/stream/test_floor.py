"""Metres from one ordinary camera."""

from types import SimpleNamespace

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from depth_scenes import (
    FOCAL,
    SIZE,
    TOPICS,
    Figure,
    locate,
    plain_depth,
    plain_info,
    render,
)
from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.spatial.axes import OPTICAL_IN_BODY
from hat_tracker_ros.spatial.floor import ADULT
from hat_tracker_ros.stream.locator import Locator


class Camera:
    """It looks along x from above the origin."""

    def __init__(self, height, pitch=0, roll=0, depth="", name="person", **settings):
        body = Rotation.from_euler("YX", [pitch, roll], degrees=True)
        self.turn, self.place = body * Rotation.from_matrix(OPTICAL_IN_BODY), [0, 0, height]
        transform = SimpleNamespace(
            rotation=SimpleNamespace(**dict(zip("xyzw", self.turn.as_quat(), strict=True))),
            translation=SimpleNamespace(x=0, y=0, z=height),
        )
        config = DepthConfig(target_frame="odom", camera_axes="optical", **settings)
        topics = TOPICS._replace(depth=depth)
        self.locator = Locator(config, topics, lambda *_: transform, class_names=[name])
        self.locator.calibration.info = plain_info()
        self.stamp = 1.0

    def box(self, x, y=0, top=1.8, bottom=0):
        corners = [(x, y + side, z) for side in (-0.28, 0.28) for z in (bottom, top)]
        optical = self.turn.inv().apply(np.subtract(corners, self.place))
        pixels = optical[:, :2] / optical[:, 2:] * FOCAL + np.divide(SIZE, 2)
        return np.r_[pixels.min(axis=0), pixels.max(axis=0)].clip(0, SIZE * 2)

    def see(self, box, depth=None):
        """The position on the floor or None, and its covariance."""
        self.stamp += 0.1
        depth = None if depth is None else plain_depth(depth, self.stamp)
        found = locate(self.locator, depth, [box], self.stamp).positions
        return found.means[0, :2] if found.known[0] else None, found.covariances[0, :2, :2]

    def walk(self, start, end, **shape):
        return [self.see(self.box(x, **shape))[0] for x in np.linspace(start, end, 40)][-1]


@hypothesis.given(
    st.floats(0.3, 3), st.floats(-5, 12), st.sampled_from([0, 90, 180, 270]), st.floats(5, 9),
    st.floats(-1, 1), st.floats(1.0, 2.0),
)  # fmt: skip
def test_anyone_is_placed_from_any_height_tilt_and_roll(height, pitch, roll, x, y, tall):
    box = Camera(height, pitch, roll).box(x, y, tall)
    hypothesis.assume(min(*box[:2], *(SIZE - box[2:])) > 10)
    assert Camera(height, pitch, roll, name="car").see(box)[0] == pytest.approx(
        (x, y), abs=0.02 * x
    )
    # A person is taken to be of about average height, for as long as the foot says little.
    place, covariance = Camera(height, pitch, roll).see(box)
    assert (place - (x, y)) @ np.linalg.solve(covariance, place - (x, y)) < 6


@pytest.mark.parametrize("tall", [1.45, 2.0])
def test_near_a_low_robot_the_learned_height_stands_in_for_the_feet(tall):
    camera = Camera(0.5, pitch=-20)
    assert camera.box(2.0)[3] == SIZE[1] > camera.box(4.5)[3] + 10
    camera.walk(5.5, 4.5, top=tall)
    as_an_adult = 2.0 * (ADULT[0] - 0.5) / (tall - 0.5)
    assert abs(camera.walk(4.5, 2.0, top=tall)[0] - 2.0) < abs(as_an_adult - 2.0) / 2


def test_feet_behind_a_counter_and_someone_who_sits_down_stay_in_place():
    for change in ({"bottom": 0.5}, {"top": 1.2}):
        camera = Camera(1.0)
        camera.walk(4, 4)
        assert camera.walk(4, 4, **change) == pytest.approx([4, 0], abs=0.15)


def test_the_covariance_grows_with_range_and_does_not_average_away():
    def spread(x):
        (camera := Camera(1.0)).walk(x, x)
        return camera.see(camera.box(x))[1][0, 0] ** 0.5 / x

    assert 0.02 < spread(4) < spread(15) < 0.15


@pytest.mark.parametrize(
    ("camera", "box", "cause"),
    [
        (Camera(1.0), [300, 100, 340, 240], "no track stands on the floor"),  # on the horizon
        (Camera(1.0), [300, 50, 340, 200], "no track stands on the floor"),
        (Camera(0.0), [300, 100, 340, 300], "0.00 m above the floor of 'odom'"),
        (Camera(1.0, name="cup"), [300, 260, 340, 300], None),
    ],
)
def test_there_is_no_position_off_the_floor(camera, box, cause):
    assert camera.see(np.array(box, float))[0] is None
    assert cause in camera.locator.problem if cause else camera.locator.problem is None


def test_the_floor_may_lie_anywhere_in_its_frame():
    camera = Camera(0.2, name="dog", floor_height=-0.8)
    assert camera.see(camera.box(4, top=-0.3, bottom=-0.8))[0] == pytest.approx([4, 0], abs=0.05)


@pytest.mark.parametrize(("height", "is_placed"), [(1.0, True), (0.7, False)])
def test_it_covers_what_depth_does_not_reach_unless_depth_has_shown_it_wrong(height, is_placed):
    camera = Camera(height, depth=TOPICS.depth)
    for x in np.linspace(4, 8, 41):
        metres = render([figure := Figure(0, x)])[::4, ::4]
        place, _ = camera.see(figure.box, np.where(metres < 6, metres, 0))
    assert place == pytest.approx([8, 0], abs=0.2) if is_placed else place is None
