"""`sensor_msgs/CameraInfo` to a lens."""

import re
from typing import Any

import numpy as np

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.spatial.lens import Lens
from hat_tracker_ros.tracking.boxes import Array

_MAX_TERMS = {"plumb_bob": 14, "rational_polynomial": 14, "equidistant": 4, "fisheye": 4}
_CALIBRATE = "calibrate the camera"
_MAX_OFF_CENTRE = 0.12  # of the image, along both axes; real lenses are within about 0.05
_MIN_FOCAL = 0.05  # of the width, which is a view of 169 degrees
_SAME_VIEW = 0.03  # of the image


def camera_info_beside(topic: str) -> str:
    """Where image_transport puts the calibration of an image topic."""
    return re.sub(r"[^/]*(/compressed(Depth)?)?$", "camera_info", topic, count=1)


def is_rectified_topic(topic: str) -> bool:
    return bool({"rect", "rectified"} & set(re.split("[/_]", topic)))


def have_one_shape(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether two sizes can be one view at two resolutions."""
    return abs(first[0] * second[1] - first[1] * second[0]) < 0.02 * first[0] * second[1]


def read_lens(info: Any, image_size: tuple[int, int] | None, is_rectified: bool) -> Lens:
    """The lens for images of this size, by default the one that `info` describes."""
    # ROS 1 bags spell these in capitals.
    k, p, d = (
        np.array(getattr(info, name if hasattr(info, "k") else name.upper()), float)
        for name in "kpd"
    )
    matrix = p.reshape(3, 4)[:, :3].copy() if is_rectified and p[0] else k.reshape(3, 3)
    roi = info.roi
    window = (roi.width or info.width, roi.height or info.height)
    if not (np.isfinite([*matrix.flat, *d]).all() and min(*matrix.diagonal()[:2], *window) > 0):
        raise FrameError("calibration", f"camera_info has no focal length or size; {_CALIBRATE}")
    binned = (window[0] // max(info.binning_x, 1), window[1] // max(info.binning_y, 1))
    size = image_size or binned
    if not have_one_shape(size, binned):
        raise FrameError(
            "calibration",
            f"camera_info is for {binned[0]} x {binned[1]} images, not {size[0]} x {size[1]}; "
            f"{_CALIBRATE} at this resolution",
        )
    _check_geometry(matrix, (info.width or window[0], info.height or window[1]))
    matrix[:2, 2] -= (roi.x_offset, roi.y_offset)
    matrix[:2] *= np.divide(size, window)[:, None]
    model = info.distortion_model
    is_fisheye = _MAX_TERMS.get(model) == 4
    if is_rectified or not (d.any() or is_fisheye):
        return Lens(matrix, np.zeros(4), False, size)
    if model not in _MAX_TERMS or d[_MAX_TERMS[model] :].any():
        raise FrameError(
            "calibration",
            f"camera_info's distortion model {model!r} with {len(d)} terms is not supported; "
            "use rectified images, and set depth.images to rectified",
        )
    return Lens(matrix, np.r_[d, np.zeros(14)][: _MAX_TERMS[model]], is_fisheye, size)


def _check_geometry(matrix: Array, size: tuple[int, int]) -> None:
    """Numbers of another resolution would put every object in the wrong place."""
    off = np.abs(matrix[:2, 2] / size - 0.5)
    if off.min() > _MAX_OFF_CENTRE or off.max() >= 0.5 or matrix[0, 0] < _MIN_FOCAL * size[0]:
        lens = "centre ({:g}, {:g}) and focal length {:g}".format(*matrix[:2, 2], matrix[0, 0])
        raise FrameError(
            "calibration",
            f"camera_info's {lens} do not fit its {size[0]} x {size[1]} images; "
            f"{_CALIBRATE} at this resolution, or give a crop as its `roi`",
        )


def have_one_view(first: Any, second: Any) -> bool:
    """Whether two calibrations, at any resolutions, show the same rays. One that is unset may."""
    try:
        views = [
            [read_lens(info, None, is_rectified) for is_rectified in (False, True)]
            for info in (first, second)
        ]
    except FrameError:
        return True
    own, other = ([lens.matrix[:2].T / lens.image_size for lens in of] for of in views)
    return any(np.allclose(a, b, _SAME_VIEW, _SAME_VIEW / 2) for a in own for b in other)
