from types import SimpleNamespace

import numpy as np
import pytest

from depth_scenes import FOCAL, SIZE, TOPICS, locate, new_locator, plain_depth, plain_info
from hat_tracker_ros.messages.camera_info import camera_info_beside

WALL = plain_depth(np.full((3, 4), 3.0))
POINT = np.array([1.9, -1.1, 3.0])  # near a corner, where lenses bend most
X, Y = POINT[:2] / POINT[2]
R2 = X**2 + Y**2
ANGLE = np.arctan(R2**0.5)
# Each model's ray for POINT, from its published formula.
RADIAL = 1 - 0.35 * R2 + 0.12 * R2**2
BENT = {
    "plumb_bob": (
        [-0.35, 0.12, 0.01, 0, 0],
        np.array([X * RADIAL + 0.02 * X * Y, Y * RADIAL + 0.01 * (R2 + 2 * Y**2)]),
    ),
    "rational_polynomial": (
        [0.1, 0, 0, 0, 0, 0.5, 0, 0],
        np.array([X, Y]) * (1 + 0.1 * R2) / (1 + 0.5 * R2),
    ),
    "equidistant": ([0.05, 0, 0, 0], np.array([X, Y]) * (ANGLE + 0.05 * ANGLE**3) / R2**0.5),
}


def position(locator, pixel, size=SIZE):
    found = locate(locator, WALL, [np.r_[pixel - 4, pixel + 4]], size=size).positions
    return found.means[0, :3] if found.known[0] else None


def pixel_of(ray, focal=FOCAL):
    return np.multiply(ray, focal) + np.divide(SIZE, 2)


@pytest.mark.parametrize("model", BENT)
def test_distortion_is_undone(model):
    terms, ray = BENT[model]
    locator = new_locator(plain_info(distortion_model=model, d=terms))
    assert position(locator, pixel_of(ray)) == pytest.approx(POINT, abs=0.005)
    assert position(new_locator(), pixel_of(ray)) != pytest.approx(POINT, abs=0.1)


@pytest.mark.parametrize(
    ("topic", "images", "is_rectified"),
    [
        ("/left/image_rect_color/compressed", "auto", True),
        ("/direct/image_raw", "auto", False),
        ("/left/image", "rectified", True),
        ("/left/image_rect", "raw", False),
    ],
)
def test_rectified_images_take_the_projection_and_no_distortion(topic, images, is_rectified):
    terms, bent = BENT["plumb_bob"]
    info = plain_info(d=terms, p=[400, 0, 320, 0, 0, 400, 240, 0, 0, 0, 1, 0])
    locator = new_locator(info, topics=TOPICS._replace(image=topic), images=images)
    pixel = pixel_of((X, Y), 400) if is_rectified else pixel_of(bent)
    assert position(locator, pixel) == pytest.approx(POINT, abs=0.005)


def test_resized_binned_and_cropped_images():
    pixel = pixel_of((X, Y))
    roi = SimpleNamespace(x_offset=320, y_offset=30, width=320, height=240)
    for info, seen, size in (
        (plain_info(), 2 * pixel, (1280, 960)),
        (plain_info(binning_x=2, binning_y=2), pixel / 2, None),
        (plain_info(roi=roi, binning_x=2, binning_y=2), (pixel - (320, 30)) / 2, (160, 120)),
    ):
        assert position(new_locator(info), seen, size) == pytest.approx(POINT, abs=0.005)


def test_a_pixel_that_the_lens_model_cannot_reach_has_no_position():
    locator = new_locator(plain_info(d=[-0.6, 0, 0, 0, 0]))
    assert position(locator, np.array([630, 470])) is None


@pytest.mark.parametrize(
    ("changes", "explanation"),
    [
        ({"k": np.zeros(9)}, "calibrate the camera"),
        ({"d": [np.nan] * 5}, "calibrate the camera"),
        ({"width": 1280, "height": 720}, "is for 1280 x 720 images, not 640 x 480"),
        ({"distortion_model": "double_sphere", "d": [0.1, 0.5]}, "'double_sphere'"),
        ({"frame_id": "depth_optical"}, "/camera/camera_info is in the frame 'depth_optical'"),
    ],
)
def test_a_calibration_that_does_not_fit_is_refused(changes, explanation):
    locator = new_locator(plain_info(**changes))
    assert position(locator, pixel_of((0, 0))) is None
    assert explanation in locator.problem


@pytest.mark.parametrize("topic", ["image_raw", "image/compressed", "depth/compressedDepth"])
def test_camera_info_is_beside_the_image(topic):
    assert camera_info_beside(f"/front/{topic}") == "/front/camera_info"
