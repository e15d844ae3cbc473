"""Training samples as a robot would meet them: uneven rates, gaps, noise and a moving camera."""

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, centres, from_centres, sizes
from hat_tracker_ros.training.trajectories import Trajectories

STRIDES = (1, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 12)
LONGEST_GAP = 3.0  # seconds


def draw_samples(
    data: Trajectories, count: int, history_length: int, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return histories (newest first), their ages at the target's time, and the target boxes."""
    indices = _draw_indices(data, 2 * count, history_length, random)
    ages = np.abs(data.stamps[indices] - data.stamps[indices[:, :1]])
    ages *= np.exp(random.normal(0, 0.25, (len(ages), 1)))
    usable = np.flatnonzero((ages[:, 1] > 0) & (ages[:, 1] <= LONGEST_GAP))[:count]
    indices, ages = indices[usable], ages[usable]

    boxes = data.boxes[indices]
    centre, size = centres(boxes), sizes(boxes)
    noise = random.uniform(0.005, 0.05, (len(boxes), 1, 1)) * np.where(
        data.is_label[indices[:, :1, None]], 1.0, random.random((len(boxes), 1, 1)) < 0.15
    )
    centre = centre + size * noise * random.laplace(0, 0.5, centre.shape)
    centre = centre + _camera_motion(ages, size[:, 1].prod(axis=1) ** 0.5, random)
    centre[..., 0] *= random.choice([-1, 1], (len(boxes), 1))
    boxes = from_centres(centre, size * np.exp(noise * random.laplace(0, 1, size.shape)))

    # The filling of a short history must repeat its oldest observation, noise and all.
    is_new = np.diff(indices, axis=1, prepend=-1) != 0
    source = np.maximum.accumulate(is_new * np.arange(indices.shape[1]), axis=1)
    boxes = np.take_along_axis(boxes, source[..., None], axis=1).astype(np.float32)
    return boxes[:, 1:], ages[:, 1:].astype(np.float32), boxes[:, 0]


def _draw_indices(
    data: Trajectories, count: int, history_length: int, random: np.random.Generator
) -> Array:
    """Per sample: the target's index, then its history's, forwards or backwards in time."""
    target = random.choice(len(data.weights), count, p=data.weights / data.weights.sum())
    shape = (count, history_length)
    kept_share = random.choice([1.0, 0.95, 0.7, 0.4], (count, 1), p=[0.4, 0.3, 0.15, 0.15])
    steps = random.choice(STRIDES, (count, 1)) * random.geometric(kept_share, shape)
    hidden = np.exp(random.uniform(0, np.log(70), shape)).astype(int)
    chance_of_hiding = np.r_[0.3, np.full(history_length - 1, 0.015)]
    steps += hidden * (random.random(shape) < chance_of_hiding)

    known = np.where(random.random(count) < 0.25, random.geometric(0.3, count), history_length)
    steps *= np.arange(history_length) < known[:, None]
    direction = random.choice([-1, 1], (count, 1), p=[0.7, 0.3])
    history = target[:, None] + direction * steps.cumsum(axis=1)
    history = np.clip(history, data.first[target, None], data.last[target, None])
    return np.hstack([target[:, None], history])


def _camera_motion(ages: Array, box_size: Array, random: np.random.Generator) -> Array:
    """A steady pan plus a sway, for a part of the samples."""
    shape = (len(ages), 1, 2)
    time = ages[..., None]
    pan = random.laplace(0, 0.6, shape) * time
    phase = random.uniform(0.3, 6, shape) * time + random.uniform(0, 2 * np.pi, shape)
    sway = random.laplace(0, 0.1, shape) * np.sin(phase)
    moves = random.random((len(ages), 1, 1)) < 0.25
    result: Array = (pan + sway) * moves * box_size[:, None, None] * np.array([1, 0.3])
    return result
