"""Depth images in every form give one position, and unusable ones give none."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth_scenes import (
    Figure,
    compressed_depth,
    locate,
    new_locator,
    plain_depth,
    plain_header,
    render,
)

PERSON = Figure(0.4, 2.0, height=1.6)
METRES = render([PERSON], np.random.default_rng(0), noise=0)


def compressed(encoding, suffix="; compressedDepth"):
    data = compressed_depth(METRES, encoding)
    return SimpleNamespace(header=plain_header(1), format=encoding + suffix, data=data)


def changed(message, **fields):
    return SimpleNamespace(**vars(message) | fields)


def padded_big_endian():
    rows = np.pad(METRES, ((0, 0), (0, 3))).astype(">f4")
    message = plain_depth(METRES, encoding="32FC1")
    return changed(message, data=rows.tobytes(), step=rows.strides[0], is_bigendian=1)


FORMS = {
    "millimetres": plain_depth(METRES),
    "mono16": plain_depth(METRES, encoding="mono16"),
    "metres": plain_depth(METRES, encoding="32FC1"),
    "infinite holes": plain_depth(np.where(METRES > 0, METRES, np.inf), encoding="32FC1"),
    "saturated holes": plain_depth(np.where(METRES > 0, METRES, 65.535)),
    "half resolution": plain_depth(METRES[::2, ::2].copy()),
    "padded, big-endian": padded_big_endian(),
    "a bag's array": changed(
        plain_depth(METRES), data=np.frombuffer(plain_depth(METRES).data, "B")
    ),
    "compressed millimetres": compressed("16UC1"),
    "compressed metres": compressed("32FC1"),
    "compressed, png named": compressed("32FC1", "; compressedDepth png"),
}


@pytest.mark.parametrize("form", FORMS)
def test_two_metres_are_two_metres(form):
    located = locate(new_locator(), FORMS[form], [PERSON.box])
    assert located.measured.tolist() == [True] and located.frame_id == "camera"
    assert located.positions.means[0, :3] == pytest.approx(PERSON.centre, abs=0.005)
    assert located.positions.sizes[0] == pytest.approx([0.6, 1.6], abs=0.005)


UNUSABLE = {
    "encoding 'rgb8' is not supported": changed(plain_depth(METRES), encoding="rgb8"),
    "cannot have step": changed(plain_depth(METRES), data=b"short"),
    "over the limit": changed(plain_depth(METRES), width=10_000, height=10_000),
    "damaged": changed(compressed("16UC1"), data=compressed("16UC1").data[:-2000]),
    "neither JPEG nor PNG": changed(compressed("32FC1"), data=b"tiny"),
    "as png": compressed("16UC1", "; compressedDepth rvl"),
    "16 bits": changed(
        compressed("16UC1"),
        data=bytes(12) + cv2.imencode(".png", np.ones((3, 4), "B"))[1].tobytes(),
    ),
    "align_depth.enable": plain_depth(METRES, frame_id="depth_optical"),
    "it is 640 x 360 and the image 640 x 480": plain_depth(METRES[:360]),
    "no track has usable depth": plain_depth(0 * METRES),
    "32FC1 is in metres": plain_depth(1000 * METRES, encoding="32FC1"),
}


@pytest.mark.parametrize("explanation", UNUSABLE)
def test_unusable_depth_gives_no_position_and_says_why(explanation):
    locator = new_locator()
    located = locate(locator, UNUSABLE[explanation], [PERSON.box])
    assert not located.positions.known.any() and not located.positions.means.any()
    assert explanation in locator.problem
    assert locate(locator, plain_depth(METRES, 1.1), [PERSON.box], 1.1).measured.all()
    assert locator.problem is None


@pytest.mark.filterwarnings("error")
@given(
    st.integers(0, 2**32),
    st.lists(st.tuples(*[st.floats(-900, 900)] * 2, *[st.floats(0.1, 900)] * 2)),
)
def test_any_bits_and_boxes_give_finite_positions_or_none(seed, corners_and_sizes):
    rng, locator = np.random.default_rng(seed), new_locator()
    boxes = [(x, y, x + width, y + height) for x, y, width, height in corners_and_sizes]
    for stamp in 1 + np.arange(5) / 10:
        patches = rng.choice([0, -1, np.nan, np.inf, 1e-40, 3e38, 0.06, 2, 2.1, 199], (3, 4))
        located = locate(locator, plain_depth(patches, stamp, "32FC1"), boxes, stamp)
        found, covariances = located.positions, located.positions.covariances
        assert located.measured is not None, locator.problem
        assert np.isfinite(found.means).all() and np.isfinite(covariances).all()
        assert (np.linalg.eigvalsh(covariances[found.known]) > 0).all()
