"""The network that steadies a track's box, and its training on detections with their labels."""

import base64
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from tqdm import trange

from hat_tracker_ros.inference.onnx_export import save_onnx
from hat_tracker_ros.tracking.association.network import BOX_FILTER
from hat_tracker_ros.tracking.boxes import Array, sizes
from hat_tracker_ros.tracking.candidates import DETECTION_FEATURES, detection_features
from hat_tracker_ros.tracking.neighbours import find_overlaps
from hat_tracker_ros.tracking.steady import SIGHTINGS
from hat_tracker_ros.training.clips import Clip, draw_clip
from hat_tracker_ros.training.footage import Footage

WIDTH, BATCH, LEARNING_RATE = 96, 512, 3e-3
CLIPS_PER_ROUND, STEPS_PER_ROUND = 60, 700
# Beside the error: of its change from one sighting to the next, and of the same for the height.
SHAKE_WEIGHT, HEIGHT_WEIGHT = 0.05, 1.2
SMALL = 140  # pixels; in a taller box, more of a change of height is real
_TAPS, _CHANNELS = len(SIGHTINGS), 6  # four edges, width and height


class BoxFilter(nn.Module):
    """Weighs how the latest sightings stray from a steady course.

    A box that keeps its size and speed has nothing to weigh, so it comes out as it went in.
    """

    to_sizes: Tensor
    to_edges: Tensor

    def __init__(self) -> None:
        super().__init__()
        inputs = _TAPS * (_CHANNELS + 2) + 6 + DETECTION_FEATURES
        hidden = (nn.Linear(inputs, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
        self.weigh = nn.Sequential(*hidden, nn.Linear(WIDTH, _TAPS * _CHANNELS))
        to_sizes = torch.tensor([[-1.0, 0], [0, -1], [1, 0], [0, 1]])
        self.register_buffer("to_sizes", to_sizes)
        self.register_buffer("to_edges", torch.cat([torch.eye(4), to_sizes.T / 2]) / 4)

    def forward(self, offsets: Tensor, ages: Tensor, features: Tensor, size: Tensor) -> Tensor:
        """From the sightings' edges to the true ones, both from the latest's and in its sizes."""
        times = (ages - ages.mean(1, keepdim=True))[:, :, None]
        slope = (times * offsets).sum(1, keepdim=True) / (
            times.square().sum(1, keepdim=True) + 1e-9
        )
        off_course = offsets - offsets.mean(1, keepdim=True) - times * slope
        strays = torch.cat([off_course, offsets @ self.to_sizes], 2)
        seen = [
            (12 * strays).tanh().flatten(1),
            slope[:, 0].tanh(),
            (ages + 0.03).log() / 2,
            (size.clamp(10, 500) / 100).log(),
        ]
        weights = self.weigh(torch.cat([*seen, features[:, :, 0], features[:, 0]], 1))
        shift: Tensor = (weights.unflatten(1, (_TAPS, _CHANNELS)).tanh() * strays).sum(
            1
        ) @ self.to_edges
        return shift.clamp(-0.3, 0.3)


def add_to_weights(model: BoxFilter, path: Path) -> None:
    """As metadata, so that the file stays one that earlier releases can read."""
    weights, shapes = (
        onnx.load(path),
        {"offsets": (4,), "ages": (), "features": (DETECTION_FEATURES,)},
    )
    example = {name: torch.ones(2, _TAPS, *shape) for name, shape in shapes.items()}
    example["size"] = torch.ones(2, 2)
    with tempfile.NamedTemporaryFile() as file:
        save_onnx(model, example, ["shift"], [{0: "tracks"}] * 4, {}, Path(file.name))
        graph = base64.b64encode(file.read()).decode()
    metadata = {entry.key: entry.value for entry in weights.metadata_props}
    onnx.helper.set_model_props(weights, metadata | {BOX_FILTER: graph})
    onnx.save(weights, path)


def train_box_filter(footage: list[Footage], rounds: int, seed: int) -> BoxFilter:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random, model = np.random.default_rng(seed), BoxFilter()
    clips = (draw_clip(footage, random) for _ in range(rounds * CLIPS_PER_ROUND))
    examples = [one for clip in clips for one in _examples(_roughened(clip, random))]
    *given, targets, units, is_first = (
        torch.from_numpy(np.concatenate(column)) for column in zip(*examples, strict=True)
    )
    later = (~is_first).nonzero()[:, 0]
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.01, fused=True)
    steps = rounds * STEPS_PER_ROUND
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    for _ in trange(steps, desc="training the box filter"):
        rows = later[torch.randint(len(later), (BATCH // 2,))]
        rows = torch.cat([rows, rows - 1])
        # In the label's sizes, or a box would gain by growing.
        now, before = ((model(*(one[rows] for one in given)) - targets[rows]) * units[rows]).chunk(
            2
        )
        loss = (now.abs() + before.abs()).mean() / 2 + SHAKE_WEIGHT * (now - before).abs().mean()
        smallness = (SMALL / given[3][rows[: len(now)], 1]).clamp(max=1) ** 2
        loss += HEIGHT_WEIGHT * (smallness * ((now - before) @ model.to_sizes)[:, 1].abs()).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return model


def _roughened(clip: Clip, random: np.random.Generator) -> Clip:
    """Some clips become small, so that a detector's error of a pixel or two makes boxes shake."""
    if random.random() > 0.35:
        return clip
    rows, labels = clip.detections, clip.labels
    scale = random.uniform(40, 160) / np.median(sizes(rows.boxes)[:, 1])
    most = 0.2 * scale * np.tile(sizes(rows.boxes), 2)
    noise = random.laplace(0, random.uniform(0.3, 2.5), rows.boxes.shape).clip(-most, most)
    rows = replace(rows, boxes=scale * rows.boxes + noise)
    return Clip(clip.stamps, rows, replace(labels, boxes=scale * labels.boxes))


def _examples(clip: Clip) -> list[tuple[Array, ...]]:
    """For each identity, a row for each of its sightings."""
    rows, labels = clip.detections, clip.labels
    features = np.zeros((len(rows), DETECTION_FEATURES), np.float32)
    for frame, interval in enumerate(np.diff(clip.stamps, prepend=clip.stamps[0])):
        boxes = rows.boxes[at := rows.frames == frame]
        features[at] = detection_features(boxes, rows.scores[at], find_overlaps(boxes), interval)
    examples = []
    for key in np.intersect1d(rows.ids, labels.ids):
        own, true = np.flatnonzero(rows.ids == key), labels[labels.ids == key]
        _, seen, labelled = np.intersect1d(rows.frames[own], true.frames, return_indices=True)
        own, truth = own[seen], true.boxes[labelled]
        history = own[(np.arange(len(own))[:, None] - SIGHTINGS).clip(0)]
        boxes, stamps = rows.boxes[history], clip.stamps[rows.frames[history]]
        size = np.tile(sizes(boxes[:, 0]), 2)
        columns = (
            (boxes - boxes[:, :1]) / size[:, None],
            stamps[:, :1] - stamps,
            features[history],
            size[:, :2],
            (truth - boxes[:, 0]) / size,
            size / np.tile(sizes(truth), 2),
        )
        examples.append((*(one.astype(np.float32) for one in columns), np.arange(len(own)) == 0))
    return examples
