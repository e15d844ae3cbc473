"""From boxes and their depths to metres, through a calibrated lens."""

from typing import NamedTuple

import cv2
import numpy as np

from hat_tracker_ros.tracking.boxes import Array

# The middles of a box's left, top, right and bottom sides, from its xyxy.
_SIDES = np.array(
    [
        [[1, 0, 0, 0], [0, 0.5, 0, 0.5]],
        [[0.5, 0, 0.5, 0], [0, 1, 0, 0]],
        [[0, 0, 1, 0], [0, 0.5, 0, 0.5]],
        [[0.5, 0, 0.5, 0], [0, 0, 0, 1]],
    ]
).reshape(8, 4)
_MAX_RAY = 12.0  # 85 degrees off the axis; further out, depth says little of range
_MAX_PIXELS_OFF = 2.0
_UNTIL_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.05)


class Lens(NamedTuple):
    matrix: Array  # 3 x 3, in the pixels of the image that the boxes are in
    distortion: Array  # in OpenCV's order
    is_fisheye: bool
    image_size: tuple[int, int]

    def place(self, boxes: Array, depths: Array) -> tuple[Array, Array]:
        """Each box's centre (N x 3, optical frame) and its width and height; NaN where unknown."""
        sides = self.sides(boxes)
        first, last = sides[:, [0, 1], [0, 1]], sides[:, [2, 3], [0, 1]]
        depths = depths[:, None]
        return np.hstack([(first + last) / 2 * depths, depths]), np.abs(last - first) * depths

    def sides(self, boxes: Array) -> Array:
        """N x 4 x 2: the rays through the middles of the left, top, right and bottom sides."""
        return self._rays((boxes @ _SIDES.T).reshape(-1, 2)).reshape(-1, 4, 2)

    def _rays(self, pixels: Array) -> Array:
        """Where each pixel's ray crosses the plane one metre ahead."""
        rays: Array = (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        if len(pixels) and (self.is_fisheye or self.distortion.any()):
            rays = self._undistorted(pixels[:, None])
        return np.where(np.abs(rays) < _MAX_RAY, rays, np.nan)

    def _undistorted(self, pixels: Array) -> Array:
        calibration, still = (self.matrix, self.distortion), np.zeros(3)
        if self.is_fisheye:
            rays = cv2.fisheye.undistortPoints(pixels, *calibration)
            again = cv2.fisheye.distortPoints(rays, *calibration)
        else:
            # The default of five rounds leaves wide lenses far off. OpenCV 5 renamed this.
            solve = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
            rays = solve(pixels, *calibration, R=None, P=None, criteria=_UNTIL_SETTLED)
            again = cv2.projectPoints(
                cv2.convertPointsToHomogeneous(rays), still, still, *calibration
            )[0]
        # Past the calibrated field the model has no inverse, and OpenCV answers all the same.
        return np.where(np.abs(again - pixels) < _MAX_PIXELS_OFF, rays, np.nan)[:, 0]
