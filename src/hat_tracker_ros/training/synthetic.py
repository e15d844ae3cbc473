"""Invented scenes: walkers, dancers, runners and vehicles on a plane, seen in perspective."""

import numpy as np
from scipy.signal import lfilter

from hat_tracker_ros.offline.motchallenge import Rows
from hat_tracker_ros.tracking.boxes import Array, from_centres, sizes

# speed (m/s), seconds that a heading lasts, width and height (m), change of shape, chance
_KINDS = (
    (0.9, 8.0, 0.6, 1.7, 0.05, 0.45),
    (0.7, 0.6, 0.75, 1.6, 0.22, 0.3),
    (2.0, 1.5, 0.7, 1.8, 0.18, 0.13),
    (4.0, 20.0, 2.8, 1.5, 0.02, 0.12),
)
_RATE = 60  # Hz, of the simulation


def drift(shape: tuple[int, ...], steps: float, random: np.random.Generator) -> Array:
    """Unit-variance noise along axis 0 that forgets itself in about `steps` steps."""
    kept = np.exp(-1 / steps)
    shocks = random.normal(size=shape)
    shocks[1:] *= np.sqrt(1 - kept**2)
    result: Array = lfilter([1], [1, -kept], shocks, axis=0)
    return result


def _smooth_drift(shape: tuple[int, ...], seconds: float, random: np.random.Generator) -> Array:
    kept = np.exp(-2 / (seconds * _RATE))
    rough = drift(shape, seconds * _RATE / 2, random)
    result: Array = 1.4 * lfilter([1 - kept], [1, -kept], rough, axis=0)
    return result


def invent_labels(stamps: Array, random: np.random.Generator) -> Rows:
    """Return labels whose `frames` index `stamps`."""
    kind = random.choice(len(_KINDS), p=[kind[-1] for kind in _KINDS])
    speed, steadiness, width, height, wobble, _ = _KINDS[kind]
    count, ticks = int(random.integers(2, 26)), np.round(stamps * _RATE).astype(int)
    shape = (ticks[-1] + 1, count, 2)

    pace = speed * random.uniform(0.4, 1.5) * random.choice([0.1, 1, 1, 1.4], (count, 1))
    velocity = drift(shape, steadiness * _RATE, random)
    # Companions share most of their motion.
    together = random.uniform(0, 0.9)
    velocity = together * velocity[:, random.integers(count, size=count) // 3] + (
        (1 - together**2) ** 0.5 * velocity
    )
    travel = np.cumsum(velocity * pace, axis=0)[ticks] / _RATE
    depth = random.uniform(3, 12) * width / 0.6
    start = random.uniform([-0.5, 0.7], [0.5, 1 + random.uniform(0.1, 1.5)], (count, 2)) * depth
    robot = random.normal(0, [0.2, 1.0]) * speed * (random.random() < 0.3)
    place = (
        start + travel - travel[len(travel) // 2] + (stamps - stamps.mean())[:, None, None] * robot
    )

    size = np.array([width, height]) * np.exp(random.normal(0, [0.12, 0.06], (count, 2)))
    for seconds in (0.25, 1.0):
        size = size * np.exp(wobble * _smooth_drift(shape, seconds, random)[ticks] * [0.9, 0.4])
    sway = wobble * size * _smooth_drift(shape, 0.25, random)[ticks] * [0.5, 0.1]
    camera_height = random.choice([0.5, 1.2, 1.6, 3.0, 7.0])
    centre = np.stack([place[..., 0], camera_height - size[..., 1] / 2], -1) + sway
    scale = 1000 / np.maximum(place[..., 1:], 0.1)
    boxes = from_centres(centre * scale, size * scale)

    inside = boxes.clip([-700, -np.inf] * 2, [700, np.inf] * 2)
    frames, ids = np.nonzero(
        (sizes(inside)[..., 0] > 0.3 * sizes(boxes)[..., 0]) & (place[..., 1] > 1.5)
    )
    boxes = (inside if random.random() < 0.6 else boxes)[frames, ids]
    return Rows(frames, ids, boxes, np.ones(len(ids)), np.ones_like(ids))
