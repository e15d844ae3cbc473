"""A drawn street scene, for checking and timing engines where there is no camera."""

import cv2
import numpy as np

from hat_tracker_ros.tracking.boxes import Array

# A figure in units of its height: strokes from x, y to x, y, with a thickness and a colour's index.
_SKIN, _SHIRT, _TROUSERS, _DARK = range(4)
_FIGURE = (
    (-0.04, 0.52, -0.08, 0.95, 0.085, _TROUSERS),
    (0.04, 0.52, 0.09, 0.95, 0.085, _TROUSERS),
    (-0.08, 0.97, -0.12, 0.98, 0.045, _DARK),
    (0.09, 0.97, 0.13, 0.98, 0.045, _DARK),
    (0, 0.25, 0, 0.44, 0.2, _SHIRT),
    (-0.1, 0.21, -0.15, 0.47, 0.06, _SHIRT),
    (0.1, 0.21, 0.15, 0.47, 0.06, _SHIRT),
    (-0.15, 0.5, -0.15, 0.52, 0.045, _SKIN),
    (0.15, 0.5, 0.15, 0.52, 0.045, _SKIN),
    (0, 0.05, 0, 0.06, 0.11, _DARK),
    (0, 0.08, 0, 0.11, 0.09, _SKIN),
)
_HALF_WIDTH = 0.19


def sample_scene(width: int = 640, height: int = 480, people: int = 5) -> tuple[Array, Array]:
    """Return a BGR image with the grain and contrast of a photograph, and its people's boxes."""
    random = np.random.default_rng(0)
    ground = np.zeros((height, width, 3), np.float32)
    for cells in (3, 12, 48, 192):
        noise = random.normal(0, 14, (cells, cells, 1)) + random.normal(0, 3, (cells, cells, 3))
        ground += cv2.resize(noise.astype(np.float32), (width, height))
    ground[: height // 4] += (70, 40, 10)
    image = (ground + 140).clip(0, 255).astype(np.uint8)

    boxes = []
    for index in range(people):
        tall = min(0.55 * height, 3 * width / people) * random.uniform(0.7, 1)
        x, top = width * (index + 1) / (people + 1), random.uniform(0.15 * height, height - tall)
        clothes = random.uniform(10, 200, (2, 3)) * [[1], [0.5]]
        colours = [(120, 150, 200), *clothes.tolist(), (25, 25, 30)]
        for x1, y1, x2, y2, thickness, colour in _FIGURE:
            ends = (np.array([[x1, y1], [x2, y2]]) * tall + (x, top)).round().astype(int).tolist()
            cv2.line(image, ends[0], ends[1], colours[colour], max(1, round(thickness * tall)))
        boxes.append((x - _HALF_WIDTH * tall, top, x + _HALF_WIDTH * tall, top + tall))
    grain = random.normal(0, 4, (height, width, 1))
    photograph = (cv2.GaussianBlur(image, (0, 0), 1) + grain).clip(0, 255).astype(np.uint8)
    return photograph, np.reshape(boxes, (-1, 4))
