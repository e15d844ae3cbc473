import array
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.messages.images import image_to_bgr
from hat_tracker_ros.vision.gain import Gain

BLUE, GREEN, RED = 40, 120, 200


def message(pixels, encoding, padding=0):
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    return SimpleNamespace(
        height=pixels.shape[0],
        width=pixels.shape[1],
        step=rows.shape[1],
        encoding=encoding,
        is_bigendian=pixels.dtype.byteorder == ">",
        data=array.array("B", rows.tobytes()),
    )


@pytest.mark.parametrize(
    ("encoding", "order"),
    [
        ("bgr8", [0, 1, 2]),
        ("8UC3", [0, 1, 2]),
        ("rgb8", [2, 1, 0]),
        ("bgra8", [0, 1, 2, 0]),
        ("rgba8", [2, 1, 0, 0]),
    ],
)
# Ubuntu 22.04's OpenCV refuses a 1 x 1 colour image.
@given(height=st.integers(1, 9), width=st.integers(2, 9), padding=st.integers(0, 5))
def test_colour_encodings_give_the_same_image(encoding, order, height, width, padding):
    bgr = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    assert np.array_equal(image_to_bgr(message(bgr[..., order], encoding, padding)), bgr)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns(pattern):
    cell = np.array([{"r": RED, "g": GREEN, "b": BLUE}[site] for site in pattern], np.uint8)
    mosaic = np.tile(cell.reshape(2, 2), (4, 4))
    assert image_to_bgr(message(mosaic, f"bayer_{pattern}8"))[4, 4].tolist() == [BLUE, GREEN, RED]


@pytest.mark.parametrize(
    ("encoding", "pair"),
    [("yuv422", [[90, 81], [240, 81]]), ("yuv422_yuy2", [[81, 90], [81, 240]])],
)
def test_yuv_red(encoding, pair):
    pixels = np.tile(np.array(pair, np.uint8), (2, 2, 1))
    assert image_to_bgr(message(pixels, encoding))[0, 0] == pytest.approx([0, 0, 255], abs=2)


@pytest.mark.parametrize(("dtype", "shift"), [("u1", 0), ("<u2", 8), (">u2", 8), ("<u2", 4)])
def test_mono_of_any_depth_and_byte_order(dtype, shift):
    grey = np.array([[0, 100], [200, 255]])
    encoding = "mono8" if dtype == "u1" else "mono16"
    bgr = Gain().to_bytes(image_to_bgr(message((grey << shift).astype(dtype), encoding, padding=2)))
    assert np.array_equal(bgr, np.dstack([grey] * 3))


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"encoding": "32FC1"}, "'32FC1' is not supported"),
        ({"data": bytes(47)}, "47 bytes"),
        ({"step": 11}, "step 11"),
        ({"height": 0}, "4 x 0"),
    ],
)
def test_bad_images_are_refused_with_the_cause(change, text):
    image = message(np.zeros((4, 4, 3), np.uint8), "bgr8")
    with pytest.raises(InputError, match=text):
        image_to_bgr(SimpleNamespace(**vars(image) | change))


@pytest.mark.parametrize(("encoding", "colour"), [("nv12", [90, 240]), ("nv21", [240, 90])])
def test_two_plane_yuv_red(encoding, colour):
    planes = np.vstack([np.full((4, 4), 81), np.tile(colour, (2, 2))]).astype(np.uint8)
    image = SimpleNamespace(**vars(message(planes, encoding, padding=4)) | {"height": 4})
    assert image_to_bgr(image) == pytest.approx(np.tile([0, 0, 255], (4, 4, 1)), abs=2)


def compressed(pixels, ending, description):
    return SimpleNamespace(format=description, data=cv2.imencode(ending, pixels)[1].tobytes())


@pytest.mark.parametrize(
    ("stored", "ending", "description"),
    [
        ([[[BLUE, GREEN, RED]]], ".jpg", "rgb8; jpeg compressed bgr8"),
        ([[[BLUE, GREEN, RED]]], ".jpg", "jpeg"),
        ([[[BLUE, GREEN, RED]]], ".png", ""),
        ([[[BLUE, GREEN, RED, 255]]], ".png", "bgra8; png compressed bgra8"),
        ([[[RED, GREEN, BLUE]]], ".png", "rgb8; png compressed rgb8"),
        ([[[RED], [GREEN]], [[GREEN], [BLUE]]], ".png", "bayer_rggb8; png compressed "),
    ],
)
def test_compressed_colour(stored, ending, description):
    image = compressed(np.tile(np.uint8(stored), (16, 16, 1)), ending, description)
    assert image_to_bgr(image)[8, 8].tolist() == pytest.approx([BLUE, GREEN, RED], abs=2)


def test_compressed_mono_of_16_bits():
    image = compressed(np.uint16([[0, 1600], [3200, 4095]]), ".png", "mono16; png compressed")
    assert Gain().to_bytes(image_to_bgr(image))[..., 1].tolist() == [[0, 100], [200, 255]]


@pytest.mark.parametrize("ending", [".jpg", ".png"])
@given(share=st.floats(0, 0.95))
def test_a_compressed_image_that_is_cut_short_is_refused(ending, share):
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    image = compressed(noise, ending, "")
    image.data = image.data[: int(share * len(image.data))]
    with pytest.raises(InputError, match=r"damaged|neither JPEG nor PNG"):
        image_to_bgr(image)


def test_compressed_colour_keeps_its_16_bits():
    pixels = np.full((4, 4, 3), (100, 2000, 4000), np.uint16)
    assert np.array_equal(image_to_bgr(compressed(pixels, ".png", "bgr16; png")), pixels)
