"""Rendered depth of known geometry, for the tests and the benchmarks. Needs no ROS.

A level camera 1 m above a floor looks at a far wall, and at flat figures that face it.
"""

import struct
from collections.abc import Iterable
from types import SimpleNamespace
from typing import NamedTuple

import cv2
import numpy as np

from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.frame import Frame, Result
from hat_tracker_ros.spatial.positions import Located
from hat_tracker_ros.stream.calibration import DepthTopics
from hat_tracker_ros.stream.locator import Locator
from hat_tracker_ros.tracking import Tracks, TrackState, TrackStates

SIZE, FOCAL, CAMERA_HEIGHT, WALL = (640, 480), 460.0, 1.0, 12.0
TOPICS = DepthTopics("/camera/image_raw", "/camera/depth", "/camera/camera_info")
# Left, top, right and bottom as shares of the figure's box. Its centre lies between the legs.
PERSON = (
    (0.36, 0.0, 0.64, 0.14),
    (0.17, 0.14, 0.83, 0.47),
    (0.0, 0.17, 0.12, 0.52),
    (0.88, 0.17, 1.0, 0.52),
    (0.14, 0.47, 0.4, 1.0),
    (0.6, 0.47, 0.86, 1.0),
)
SLAB = ((0.0, 0.0, 1.0, 1.0),)


class Figure(NamedTuple):
    x: float
    z: float
    width: float = 0.6
    height: float = 1.75
    parts: tuple = PERSON
    has_depth: bool = True  # black cloth and glass have none

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.x, CAMERA_HEIGHT - self.height / 2, self.z])

    @property
    def box(self) -> np.ndarray:
        half = np.array([self.width, self.height]) / 2
        return (
            np.r_[self.centre[:2] - half, self.centre[:2] + half] * FOCAL / self.z
            + np.tile(SIZE, 2) / 2
        )


def jittered(box: np.ndarray, rng) -> np.ndarray:
    """As a detector might find it: each side off by 2% of the size."""
    return box + rng.normal(0, 0.02, 4) * np.tile(box[2:] - box[:2], 2)


def render(figures: Iterable[Figure], rng=None, noise=0.02, holes=0.2, wall=WALL) -> np.ndarray:
    """Metres, NaN in holes. With `rng`: noise in each pixel, and holes in 4 x 4 patches."""
    below = np.maximum(np.arange(SIZE[1]) + 0.5 - SIZE[1] / 2, 1e-6)
    depth = (
        np.minimum(FOCAL * CAMERA_HEIGHT / below, wall)
        .astype(np.float32)[:, None]
        .repeat(SIZE[0], 1)
    )
    for figure in sorted(figures, key=lambda figure: -figure.z):
        corner, size = np.tile(figure.box[:2], 2), np.tile(figure.box[2:] - figure.box[:2], 2)
        for x1, y1, x2, y2 in (corner + size * figure.parts).round().clip(0).astype(int):
            depth[y1:y2, x1:x2] = figure.z if figure.has_depth else np.nan
    if rng:
        depth *= 1 + noise * rng.standard_normal(depth.shape, np.float32)
        depth[(rng.random((SIZE[1] // 4, SIZE[0] // 4)) < holes).repeat(4, 0).repeat(4, 1)] = np.nan
    return depth


def plain_header(stamp: float, frame_id: str = "camera") -> SimpleNamespace:
    seconds, nanoseconds = divmod(round(stamp * 1e9), 10**9)
    return SimpleNamespace(
        stamp=SimpleNamespace(sec=seconds, nanosec=nanoseconds), frame_id=frame_id
    )


def depth_fields(metres: np.ndarray, encoding: str = "16UC1") -> dict:
    """A sensor_msgs/Image's, without the header."""
    values = metres.astype("<f4")
    if encoding != "32FC1":
        values = (1000 * np.nan_to_num(metres)).round().astype("<u2")
    height, width = values.shape
    layout = {"height": height, "width": width, "step": values.strides[0], "is_bigendian": 0}
    return layout | {"encoding": encoding, "data": values.tobytes()}


def compressed_depth(metres: np.ndarray, encoding: str) -> bytes:
    """As compressed_depth_image_transport writes it, at its default range and quantisation."""
    scale = 100.0 * 101
    offset = 1 - scale / 10
    values = scale / metres + offset if encoding == "32FC1" else 1000 * metres
    png = cv2.imencode(".png", np.where(metres < 10, values, 0).astype(np.uint16))[1]
    return struct.pack("<iff", 0, scale, offset) + png.tobytes()


def info_fields() -> dict:
    """A sensor_msgs/CameraInfo's, without the header."""
    matrix = np.array([[FOCAL, 0, SIZE[0] / 2, 0], [0, FOCAL, SIZE[1] / 2, 0], [0, 0, 1, 0]])
    size = {"width": SIZE[0], "height": SIZE[1], "binning_x": 0, "binning_y": 0}
    lens = {"k": matrix[:, :3].ravel(), "p": matrix.ravel(), "d": [0.0] * 5}
    return size | lens | {"distortion_model": "plumb_bob"}


def plain_depth(metres, stamp=1.0, encoding="16UC1", frame_id="camera") -> SimpleNamespace:
    return SimpleNamespace(header=plain_header(stamp, frame_id), **depth_fields(metres, encoding))


def plain_info(frame_id="camera", **changes) -> SimpleNamespace:
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    return SimpleNamespace(
        header=plain_header(0, frame_id), **{"roi": roi, **info_fields(), **changes}
    )


def tracked_frame(boxes, stamp=1.0, size=SIZE) -> Result:
    """As if a tracker saw these boxes, with IDs from 1."""
    boxes = np.array(boxes, float).reshape(-1, 4)
    ids, zeros = np.arange(1, len(boxes) + 1), np.zeros(len(boxes))
    seen, still = np.full(len(boxes), TrackState.TRACKED.value), np.zeros((len(boxes), 2))
    states = TrackStates(ids, seen, 0 * ids, zeros + 0.9, boxes, boxes, still, zeros, zeros)
    frame = Frame(1, stamp, None, header=plain_header(stamp), image_size=size)
    return Result(frame, Tracks(ids, boxes, states.scores, states.class_ids, ids - 1), states)


def new_locator(info=None, lookup=None, topics=TOPICS, **settings) -> Locator:
    locator = Locator(DepthConfig(**settings), topics, lookup)
    locator.calibration.info = info or plain_info()
    return locator


def locate(locator: Locator, depth, boxes, stamp=1.0, size=SIZE) -> Located:
    """One frame, with no waiting."""
    if depth is not None:
        locator.add_depth(depth)
    locator.add_result(tracked_frame(boxes, stamp, size), 0)
    (result,) = locator.release(np.inf)
    return result.located


def _walker(x, z, vx=0.0, vz=0.0, **looks):
    return lambda seconds: Figure(x + vx * seconds, z + vz * seconds, **looks)


# Three seconds each. The first figure is the one that is tracked and measured.
SCENES = {
    "standing, 2 m": [_walker(0.3, 2.3)],
    "standing, 9 m": [_walker(-1, 9)],
    "walking across": [_walker(-2, 5, vx=1.4)],
    "walking closer": [_walker(1.5, 7.5, vx=-0.4, vz=-1.4)],
    "running away": [_walker(0, 2.5, vz=2.8)],
    "a passer-by in front": [_walker(0, 5), _walker(-2, 3, vx=1.3)],
    "a passer-by close in front": [_walker(0, 4.5, vz=0.3), _walker(-1.5, 3.8, vx=0.8)],
    "behind a counter": [_walker(-1, 5, vx=0.7), _walker(0, 3, width=4, height=1.1, parts=SLAB)],
    "behind a pillar": [_walker(-1.5, 6, vx=1), _walker(0, 3, width=0.2, height=3, parts=SLAB)],
    "shoulder to shoulder": [_walker(x, 7, vz=-1.2) for x in (0, -0.62, 0.62)],
    "along the wall": [_walker(-2, WALL - 0.3, vx=1.4)],
}


def scene_errors(scene: list, rate: float, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Position errors as shares of the range, and velocity errors in m/s after the first second.

    A frame without a position gives NaN.
    """
    rng, locator, positions, velocities = np.random.default_rng(seed), new_locator(), [], []
    velocity = scene[0](1).centre - scene[0](0).centre
    for seconds in np.arange(0, 3, 1 / rate):
        figures = [walker(seconds) for walker in scene]
        box, centre = jittered(figures[0].box, rng), figures[0].centre
        depth = plain_depth(render(figures, rng), 1 + seconds)
        found = locate(locator, depth, [box], 1 + seconds).positions
        mean = found.means[0] if found.known[0] else np.full(6, np.nan)
        positions.append(np.linalg.norm(mean[:3] - centre) / np.linalg.norm(centre))
        if seconds >= 1:
            velocities.append(np.linalg.norm(mean[3:] - velocity))
    return np.array(positions), np.array(velocities)
