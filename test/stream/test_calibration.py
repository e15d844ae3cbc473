"""A position is right or absent, whatever the frames are called."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from depth_scenes import (
    FOCAL,
    SIZE,
    Figure,
    jittered,
    locate,
    new_locator,
    plain_depth,
    plain_info,
    render,
    tracked_frame,
)
from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.messages.tracks_3d import box_sizes
from hat_tracker_ros.spatial.axes import OPTICAL_IN_BODY, rotation_matrix
from hat_tracker_ros.stream.rotation import turned_boxes

AHEAD = Figure(0, 2.5, height=2)  # its centre is on the optical axis
OPTICAL = Rotation.from_matrix(OPTICAL_IN_BODY)


def transform(turn, shift=(0, 0, 0)):
    return SimpleNamespace(
        rotation=SimpleNamespace(**dict(zip("xyzw", turn.as_quat(), strict=True))),
        translation=SimpleNamespace(**dict(zip("xyz", shift, strict=True))),
    )


def seen_from(frame_id, turn, **settings):
    locator = new_locator(plain_info(frame_id), lambda *_: transform(turn, (0, 0, 0.5)), **settings)
    result = tracked_frame([AHEAD.box])
    result.frame.header.frame_id = frame_id
    locator.add_depth(plain_depth(render([AHEAD]), frame_id=frame_id))
    locator.add_result(result, 0)
    return next(locator.release(np.inf)).located


def pitched(degrees, yaw=0):
    return Rotation.from_euler("yz", [degrees, yaw], degrees=True)


@pytest.mark.parametrize(("pitch", "yaw"), [(0, 0), (40, 90), (-20, -135)])
@pytest.mark.parametrize(
    ("name", "is_optical"),
    [("camera_link", False), ("eye", False), ("camera_link", True), ("rgb_optical", True)],
)
def test_tf_tells_a_body_frame_from_an_optical_one_and_boxes_stand_upright(
    name, is_optical, pitch, yaw
):
    body = pitched(pitch, yaw)
    located = seen_from(name, body * OPTICAL if is_optical else body, target_frame="base_link")
    assert located.positions.means[0, :3] == pytest.approx(
        body.apply([2.5, 0, 0]) + np.array([0, 0, 0.5]), abs=0.01
    )
    assert rotation_matrix(located.axes.orientation) == pytest.approx(pitched(0, yaw).as_matrix())
    assert box_sizes(located)[0] == pytest.approx([0.6, 0.6, 2], abs=0.01)


@pytest.mark.parametrize(
    ("name", "settings", "place"),
    [
        ("camera", {}, [0, 0, 2.5]),
        ("camera_link", {}, [2.5, 0, 0]),
        ("camera_link_optical", {}, [0, 0, 2.5]),
        ("camera", {"camera_axes": "body"}, [2.5, 0, 0]),
        ("up", {"camera_axes": "optical", "target_frame": "base_link"}, [0, 0, 3]),
    ],
)
def test_without_tf_the_name_tells_and_the_setting_overrides(name, settings, place):
    located = seen_from(name, pitched(0), **settings)
    assert located.positions.means[0, :3] == pytest.approx(place, abs=0.01)


def test_a_camera_on_its_side_gives_the_same_upright_box():
    box, size = turned_boxes(AHEAD.box[None], 90, SIZE)
    matrix = np.array([FOCAL, 0, 240, 0, FOCAL, 320, 0, 0, 1])
    turn = OPTICAL * Rotation.from_euler("z", -90, degrees=True)
    info = plain_info(width=480, height=640, k=matrix)
    locator = new_locator(info, lambda *_: transform(turn), target_frame="base_link")
    result = tracked_frame(box, size=size)
    result.frame.rotation = 270
    locator.add_depth(plain_depth(np.rot90(render([AHEAD]), -1).copy()))
    locator.add_result(result, 0)
    located = next(locator.release(np.inf)).located
    assert located.positions.means[0, :3] == pytest.approx([2.5, 0, 0], abs=0.01)
    assert box_sizes(located)[0] == pytest.approx([0.6, 0.6, 2], abs=0.01)
    assert located.axes.orientation == pytest.approx((0, 0, 0, 1))


def lens(focal=FOCAL, centre=(320, 240), **more):
    matrix = np.array([[focal, 0, centre[0], 0], [0, focal, centre[1], 0], [0, 0, 1, 0]])
    return plain_info(k=matrix[:, :3].ravel(), p=matrix.ravel(), **more)


def unlinked(*_):
    raise FrameError("transform", "no such frame")


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"info": lens(230, (160, 120))}, "centre (160, 120) and focal length 230 do not fit"),
        ({"info": lens(centre=(0, 240))}, "do not fit its 640 x 480 images"),
        ({"info": lens(1)}, "focal length 1 do not fit"),
        ({"info": lens(centre=(300, 255))}, None),
        ({"depth_info": lens(320)}, "has other intrinsics than /camera/camera_info"),
        ({"depth_info": lens(230, (160, 120), width=320, height=240)}, None),
        ({"depth_info": lens(0)}, None),
        ({"frame_id": "infrared", "lookup": lambda *_: transform(pitched(0))}, None),
        (
            {"frame_id": "infrared", "lookup": lambda *_: transform(pitched(0), (0.015, 0, 0))},
            "tf places apart",
        ),
        ({"frame_id": "infrared", "lookup": lambda *_: transform(pitched(3))}, "tf places apart"),
        ({"frame_id": "infrared", "lookup": unlinked}, "tf does not link them"),
    ],
)
def test_calibration_and_alignment_are_checked_by_geometry(given, problem):
    locator = new_locator(given.get("info"), given.get("lookup"))
    locator.calibration.depth_info = given.get("depth_info")
    depth = plain_depth(render([AHEAD]), frame_id=given.get("frame_id", "camera"))
    assert locate(locator, depth, [AHEAD.box]).positions.known[0] == (not problem)
    assert problem in locator.problem if problem else not locator.problem


def test_integer_depth_has_a_unit():
    located = locate(new_locator(unit=1e-4), plain_depth(10 * render([AHEAD], wall=6)), [AHEAD.box])
    assert located.positions.means[0, 2] == pytest.approx(2.5, abs=0.01)


def test_a_new_track_that_is_mostly_hidden_does_not_take_the_depth_of_what_hides_it():
    random, wrong, hidden = np.random.default_rng(7), 0, 0
    while hidden < 60:
        person = Figure(0, random.uniform(3, 8))
        both = [person, Figure(random.uniform(-0.25, 0.25), person.z * random.uniform(0.5, 0.85))]
        shown, whole = ((render(one) == np.float32(person.z)).sum() for one in (both, both[:1]))
        if 0.05 < shown / whole < 0.4:
            depth, box = plain_depth(render(both, random)), jittered(person.box, random)
            found = locate(new_locator(), depth, [box]).positions
            hidden, wrong = (
                hidden + 1,
                wrong + (found.known[0] and found.means[0, 2] < 0.9 * person.z),
            )
    assert wrong <= 1
