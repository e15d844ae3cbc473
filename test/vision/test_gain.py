import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hat_tracker_ros.vision.gain import Gain

SCENE = np.random.default_rng(0).integers(0, 256, (120, 160)).astype(np.uint16)


@pytest.mark.parametrize(("offset", "factor"), [(29300, 5), (0, 4), (0, 257), (0, 1), (60000, 2)])
def test_any_range_comes_back_whatever_a_stuck_pixel_reads(offset, factor):
    pixels = offset + factor * SCENE
    pixels[0, 0], pixels[0, 1] = 65535, 0
    assert np.abs(Gain().to_bytes(pixels)[1:] - SCENE[1:].astype(int)).max() <= 3


def test_something_hot_that_comes_and_goes_makes_no_flicker():
    gain, means = Gain(), []
    for index in range(40):
        pixels = 29300 + 5 * SCENE
        pixels[:4] = 65535 if index % 2 else pixels[:4]
        means.append(gain.to_bytes(pixels)[4:].mean())
    assert np.abs(np.diff(means)).max() < 2 and min(means) > 100


def test_a_change_of_mode_is_followed_at_once():
    gain = Gain()
    gain.to_bytes(29300 + 5 * SCENE)
    assert gain.to_bytes(3000 + SCENE).std() == pytest.approx(SCENE.std(), rel=0.05)


@given(st.lists(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=20)), max_size=4))
def test_brighter_pixels_never_come_out_darker(images):
    gain = Gain()
    for pixels in images:
        ordered = gain.to_bytes(pixels).ravel()[pixels.argsort(axis=None)]
        assert (np.diff(ordered.astype(int)) >= 0).all()
