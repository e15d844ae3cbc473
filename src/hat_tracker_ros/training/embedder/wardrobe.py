"""Many people from few: labelled crops, spliced and given other clothes, and seen in other ways."""

from pathlib import Path

import cv2
import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.networks import CROP_SHAPE
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence, is_sequence
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.tracking.boxes import Array, areas, intersections

Random = np.random.Generator

HEIGHT, WIDTH = CROP_SHAPE
MARGIN = 16  # pixels around a stored crop, which a shifted view shows
CROPS_PER_SECOND = 5
MIN_HEIGHT, MAX_HIDDEN = 50, 0.3  # pixels; of the box
_SIZE = (WIDTH + 2 * MARGIN, HEIGHT + 2 * MARGIN)
# Each pixel's place in the box, from 0 to 1.
_DOWN, _ACROSS = ((np.indices(_SIZE[::-1]) - MARGIN) / [[[HEIGHT]], [[WIDTH]]]).astype(np.float32)
TOP, TROUSERS, HAIR = (0.15, 0.53, 0.46), (0.5, 0.95, 0.46), (0.0, 0.07, 0.2)  # from, to, reach


def filmed_sequences(folder: Path) -> list[Sequence]:
    """Those with images and labels, in this folder or in the sets inside it."""
    found = filter(is_sequence, [folder, *sorted(folder.glob("*")), *sorted(folder.glob("*/*"))])
    filmed = [
        one
        for one in map(Sequence.open, found)
        if one.labels_path.exists() and (one.video_path.exists() or one.image_folder.is_dir())
    ]
    if not filmed:
        raise InputError(f"{folder} has no MOTChallenge sequence with both images and gt/gt.txt")
    return filmed


def collect_crops(sequence: Sequence, random: Random) -> tuple[list[list[Array]], list[Array]]:
    """Each labelled object's clear crops, and patches of anything else."""
    labels, by_id, patches = sequence.labels().by_frame(), dict[int, list[Array]](), []
    stride = max(round(sequence.frame_rate / CROPS_PER_SECOND), 1)
    for frame in open_sequence(sequence, Selection(stride=stride)).frames:
        rows, image = labels[frame.number].scored_labels(), frame.image
        assert image is not None and frame.image_size
        boxes, size = rows.boxes, np.array(frame.image_size)
        covered = intersections(boxes[:, None], boxes) * (boxes[:, 3] > boxes[:, 3, None])
        shown = areas(boxes.clip(0, np.tile(size, 2))) - covered.sum(axis=1)
        is_clear = (shown > (1 - MAX_HIDDEN) * areas(boxes)) & (
            boxes[:, 3] - boxes[:, 1] > MIN_HEIGHT
        )
        for key, box in zip(rows.ids[is_clear].tolist(), boxes[is_clear], strict=True):
            by_id.setdefault(key, []).append(cut_with_margin(image, box))
        for sides in random.uniform(0.05, 0.3, (4, 2)) * size:
            corner = random.uniform(0, size - sides)
            patches.append(cut_with_margin(image, np.r_[corner, corner + sides]))
    if not by_id:
        raise InputError(f"{sequence.labels_path} has no clear box over {MIN_HEIGHT} pixels high")
    return list(by_id.values()), patches


def cut_with_margin(image: Array, box: Array) -> Array:
    sides = ((box[2:] - box[:2]) * _SIZE / (WIDTH, HEIGHT)).round().astype(int).clip(1).tolist()
    patch = cv2.getRectSubPix(image, sides, ((box[:2] + box[2:]) / 2).tolist())
    shrinks = sides[1] > _SIZE[1]
    return cv2.resize(patch, _SIZE, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def invent_person(people: list[list[Array]], patches: list[Array], random: Random) -> Array:
    """A crop with its margin, in floats."""

    def anybody() -> Array:
        crops = people[random.integers(len(people))]
        return crops[random.integers(len(crops))].astype(np.float32)

    pixels = anybody()
    if random.random() < 0.4:
        pixels = _blend(pixels, anybody(), _ramp(_DOWN - random.uniform(0.45, 0.58), 0.03))
    for garment, chance in ((TOP, 0.5), (TROUSERS, 0.4), (HAIR, 0.15)):
        if random.random() < chance:
            pixels = repaint(pixels, garment, _cloth(garment, random), random.uniform(0.4, 1.2))
    if random.random() < 0.45:
        behind = patches[random.integers(len(patches))].astype(np.float32)
        if random.random() < 0.5:  # a floor or a wall
            behind = 0.2 * (behind - behind.mean()) + _cloth(TROUSERS, random) + 40
        reach = np.where(_DOWN < 0.14, 0.22, 0.44)
        pixels = _blend(pixels, behind, _ramp(np.abs(_ACROSS - 0.5) - reach, 0.06))
    return pixels


def repaint(pixels: Array, garment: tuple[float, ...], cloth: Array, folds: float) -> Array:
    """Paint what has the colour of the garment's middle. `folds` is how much shading is kept."""
    top, bottom, reach = garment
    inside = _ramp(_DOWN - top, 0.02) * _ramp(bottom - _DOWN, 0.03)
    core = (inside > 0.9) & (np.abs(_ACROSS - 0.5) < reach / 2.5)
    usual = np.median(pixels[core][::7], axis=0)
    distance = np.sqrt(np.square(pixels - usual) @ np.ones(3, np.float32))
    tolerance = 25 + 1.5 * float(np.median(distance[core][::7]))
    share = inside * _ramp(reach - np.abs(_ACROSS - 0.5), 0.05) * _ramp(tolerance - distance, 15)
    shade = ((pixels - usual) @ np.full(3, 1 / 3, np.float32))[..., None]
    return _blend(pixels, cloth + folds * shade, cv2.blur(share, (3, 3)))


def _cloth(garment: tuple[float, ...], random: Random) -> Array:
    def colour() -> Array:
        """Most clothes are dull, and many are dark."""
        grey = 15 + 215 * random.beta(0.9, 1.5)
        tint = random.normal(0, random.choice([0.05, 0.2, 0.55], p=[0.35, 0.35, 0.3]), 3)
        return np.clip(grey * np.exp(tint), 0, 255).astype(np.float32)

    if garment != TOP or random.random() < 0.6:
        return colour()
    place, width = random.uniform(0.2, 0.45), random.uniform(0.04, 0.2)
    stripes, checks = (np.sin(axis * random.uniform(20, 110)) for axis in (_DOWN, _ACROSS / 2))
    patterns = (
        stripes > 0,
        stripes * checks > 0,
        place < _DOWN,
        np.abs(_ACROSS - random.uniform(0.35, 0.65)) < width,  # an open jacket
        np.hypot(_ACROSS - random.uniform(0.2, 0.8), 2 * (_DOWN - place)) < 1.3 * width,  # a bag
    )
    return np.where(patterns[random.integers(len(patterns))][..., None], colour(), colour())


def plain_view(person: Array) -> Array:
    return person[MARGIN:-MARGIN, MARGIN:-MARGIN].clip(0, 255).astype(np.uint8)


def detected_view(person: Array, other: Array, random: Random) -> Array:
    """As a detector's box might show it: off centre, in other light, blurred or partly hidden."""
    if random.random() < 0.15:
        side = np.abs(_ACROSS - random.integers(2)) < random.uniform(0.1, 0.35)
        hidden = side if random.random() < 0.6 else random.uniform(0.7, 0.9) < _DOWN
        person = np.where(hidden[..., None], other, person)
    edges = random.normal(0, [5, 4, 5, 5]).clip(-MARGIN, MARGIN).round().astype(int) + MARGIN
    if random.random() < 0.1:  # the legs are out of the image
        edges[3] -= random.integers(HEIGHT // 3)
    left, top, right, bottom = edges + np.array([0, 0, WIDTH, HEIGHT])
    pixels = person[top:bottom, left:right][:, :: -1 if random.random() < 0.3 else 1]
    if random.random() < 0.4:
        scale = random.uniform(0.3, 0.8)
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    pixels = cv2.resize(pixels, (WIDTH, HEIGHT))
    gain = np.exp(random.normal(0, 0.22) + random.normal(0, 0.04, 3)).astype(np.float32)
    grey = pixels.mean(axis=2, keepdims=True, dtype=np.float32)
    pixels = grey + (pixels - grey) * np.float32(random.uniform(0.6, 1.3))
    result: Array = (pixels * gain + np.float32(random.normal(2, 10))).clip(0, 255).astype(np.uint8)
    return result


def _ramp(values: Array, width: float) -> Array:
    result: Array = np.clip(0.5 + values / (2 * width), 0, 1).astype(np.float32)
    return result


def _blend(pixels: Array, other: Array, share: Array) -> Array:
    result: Array = pixels + share[..., None] * (other - pixels)
    return result
