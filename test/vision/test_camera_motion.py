import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hat_tracker_ros.config import Config
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.vision.camera_motion import CameraMotion

NO_BOXES = np.empty((0, 4))


def moved(image, affine):
    return cv2.warpAffine(
        image, np.float64(affine), image.shape[1::-1], None, 1, cv2.BORDER_REFLECT
    )


def shifted(image, x, y=0):
    return moved(image, [[1, 0, x], [0, 1, y]])


def motion(*images, boxes=NO_BOXES):
    camera = CameraMotion()
    return [camera.estimate(image, boxes) for image in images][-1]


def worst_error(found, true, image):
    height, width = image.shape[:2]
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]]).T
    return np.abs((found - np.array(true)) @ corners).max() / width


@pytest.mark.parametrize("size", [(768, 576), (1920, 1080), (360, 640)])
@settings(max_examples=10)
@given(st.floats(0.005, 0.07), st.floats(-0.03, 0.03), st.floats(-2, 2), st.floats(0.97, 1.03))
def test_pan_roll_and_zoom_are_measured(frames, size, x, y, degrees, zoom):
    affine = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, zoom)
    affine[:, 2] += np.multiply(size, (x, y))
    first, second = (cv2.resize(frame, size) for frame in frames[:2])
    assert worst_error(motion(first, moved(second, affine)), affine, first) < 0.005


@pytest.mark.parametrize("blur", [1, 9, 31, 61, 121])
@pytest.mark.parametrize("shift", [0, 20, 60, 150, 300])
def test_blur_and_jerks_give_the_right_motion_or_none(frames, blur, shift):
    for kernel in ((blur, blur), (blur, 1)):
        found = motion(frames[0], cv2.blur(shifted(frames[1], shift), kernel))
        assert found is None or worst_error(found, [[1, 0, shift], [0, 1, 0]], frames[0]) < 0.015


def test_frames_that_show_no_motion_give_none(frames):
    image, random = frames[0], np.random.default_rng(0)
    noise = random.integers(256, size=(2, *image.shape), dtype=np.uint8)
    for pair in (
        (image, frames[1]),
        (image, np.zeros_like(image)),
        (image, image[::-1, ::-1].copy()),
        (image, image[:400]),
        (image[:1, :1], image[:1, :1]),
        noise,
    ):
        assert motion(*pair) is None


def test_motion_during_a_blank_frame_is_made_up_for(frames):
    found = motion(frames[0], np.zeros_like(frames[0]), shifted(frames[0], 30))
    assert found[0, 2] == pytest.approx(30, abs=2)


def test_a_large_moving_object_is_not_taken_for_the_camera(frames):
    second = frames[0].copy()
    second[:, 50:650] = shifted(second, 20)[:, 50:650]
    assert motion(frames[0], second) is not None
    assert motion(frames[0], second, boxes=np.array([[50, 0, 650, 576]])) is None


@pytest.mark.parametrize("compensate", [True, False])
def test_ids_survive_a_jerk_by_a_boxs_width(frames, compensate):
    config = Config.from_flat({"tracker.camera_motion": compensate})
    pipeline = Pipeline(config, detect=False, embed=False)
    boxes = np.array([[300, 200, 340, 300], [340, 200, 380, 300]])
    for index, shift in enumerate([0] * 8 + [40]):
        found = Detections(boxes + np.array([shift, 0] * 2), [0.9, 0.9])
        tracks = pipeline.process(shifted(frames[index], shift), index / 10, found)
    kept = tracks.ids.tolist() == [1, 2] and tracks.detection_indices.tolist() == [0, 1]
    assert kept == compensate


def test_a_long_pan_is_measured_on_every_frame(frames):
    camera, panorama = CameraMotion(), np.hstack([frames[0], frames[0][:, ::-1]])
    views = [panorama[:, left : left + 640] for left in range(0, 880, 22)]
    found = [camera.estimate(view, NO_BOXES) for view in views][1:]
    assert max(worst_error(each, [[1, 0, -22], [0, 1, 0]], views[0]) for each in found) < 0.005


def test_points_are_given_up_once_an_object_covers_them(frames):
    camera, box = CameraMotion(), np.array([[50, 0, 650, 576]])
    camera.estimate(frames[0], NO_BOXES)
    camera.estimate(frames[0], box)
    second = frames[0].copy()
    second[:, 50:650] = shifted(second, 20)[:, 50:650]
    assert camera.estimate(second, box) is None
