"""A detector's faults, laid over clean labels: noise, misses, doubles and false boxes."""

import numpy as np
from scipy.special import expit

from hat_tracker_ros.offline.motchallenge import Rows
from hat_tracker_ros.tracking.boxes import Array, areas, intersections, sizes
from hat_tracker_ros.training.footage import NOBODY
from hat_tracker_ros.training.synthetic import drift


def simulate_detections(labels: Rows, interval: float, random: np.random.Generator) -> Rows:
    """`labels.frames` count from 0, `interval` seconds apart."""
    _, objects = np.unique(labels.ids, return_inverse=True)
    shape = (labels.frames.max() + 1, objects.max() + 1)

    def lasting_noise(seconds: float, *columns: int) -> Array:
        result: Array = drift((*shape, *columns), seconds / interval, random)[
            labels.frames, objects
        ]
        return result

    hidden, occluders = _occlusion(labels)
    # A partly hidden object's box is noisier, and is drawn towards whoever hides it.
    spread = random.uniform(0.008, 0.045) * (1 + 2.5 * hidden[:, None]) * np.array([1.3, 0.6] * 2)
    noise = 0.7 * lasting_noise(0.3, 4) + random.laplace(0, 0.45, (len(labels), 4))
    size = np.tile(sizes(labels.boxes), 2)
    pull = random.uniform(0, 0.25) * hidden[:, None] * np.abs(lasting_noise(0.2, 1))
    moved = spread * noise + pull * ((occluders - labels.boxes) / size).clip(-1, 1)
    boxes = labels.boxes + size * moved.clip(-0.4, 0.4)

    clarity = random.uniform(1.8, 4) - random.uniform(2.5, 6.5) * hidden**2
    clarity += random.uniform(0.2, 1.1) * lasting_noise(0.7) + random.normal(0, 0.25, len(labels))
    scores = random.uniform(0.9, 1) * expit(clarity)
    found = random.random(len(labels)) > random.choice([0, 0.01, 0.1])
    found &= hidden + 0.1 * lasting_noise(0.3) < random.uniform(0.7, 1.05)
    found &= lasting_noise(1.5) < random.choice([1.3, 2, 9])  # behind something unlabelled

    doubled = lasting_noise(0.1) > random.uniform(1.6, 3) - 0.7 * hidden
    doubles = boxes + size * (0.18 * lasting_noise(0.3, 4)).clip(-0.4, 0.4)
    false = lasting_noise(0.1) > random.uniform(1.8, 3.5)
    elsewhere = boxes + size * np.tile(random.normal(0, [2.5, 0.3], (shape[1], 2))[objects], 2)
    false_scores = random.beta(1.2, 3.5, (2, len(labels)))
    nobody = np.full(len(labels), NOBODY)
    rows = Rows(
        np.tile(labels.frames, 3),
        np.concatenate([labels.ids, nobody, nobody]),
        np.vstack([boxes, doubles, elsewhere]),
        np.concatenate([scores, *false_scores]),
        np.tile(labels.classes, 3),
    )
    return rows[np.concatenate([found, doubled, false])]


def _occlusion(labels: Rows) -> tuple[Array, Array]:
    """Each box's hidden share, and the box that hides most of it. Lower in the image is nearer."""
    hidden, occluders = np.zeros(len(labels)), labels.boxes.copy()
    for frame in np.unique(labels.frames):
        rows = np.flatnonzero(labels.frames == frame)
        boxes = labels.boxes[rows]
        covered = intersections(boxes[:, None], boxes) / areas(boxes)[:, None]
        covered *= boxes[:, 3] > boxes[:, 3, None]
        hidden[rows] = 1 - (1 - covered).prod(axis=1)
        occluders[rows] = boxes[covered.argmax(axis=1)]
    return hidden, occluders
