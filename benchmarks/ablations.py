"""Train the network with one part of TrackSSM changed, and score it.

Usage: python benchmarks/ablations.py [VARIANT]...
Each takes about five minutes of one core. Weights are kept in build/ablations and used again.
"""

import sys
from pathlib import Path

import torch
from torch.nn import functional

from common import DATA, boxes_only_splits, score
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.training.footage import load_footage
from hat_tracker_ros.training.geometry import to_offsets, typical_step
from hat_tracker_ros.training.loop import train
from hat_tracker_ros.training.model import TrackerNetwork
from hat_tracker_ros.training.trackssm import Prediction, TrackSSM, TrackSSMSize
from tables import print_heading, print_row

ROUNDS = 6
FOLDER = Path(__file__).parents[1] / "build" / "ablations"


class ConstantVelocity(TrackSSM):
    """The centre goes on as over the last five sightings; the scorer gets no flow feature."""

    def forward(self, boxes, ages, box_features):
        gap = ages[0, :, None]
        velocity = -to_offsets(boxes[4], boxes[0]).t() / (ages[4, :, None] - gap).clamp(min=0.01)
        step = velocity * torch.tensor([1, 1, 0, 0]) * gap / typical_step(gap)
        flow = torch.zeros_like(gap).repeat(1, self.size.width)
        return Prediction([step], self.log_error(flow), flow)


class WithoutS2L(TrackSSM):
    """Every decoder layer aims at the whole step."""

    def step_loss(self, steps, true_step):
        steps = torch.stack(steps)
        return functional.smooth_l1_loss(steps, true_step.expand_as(steps), beta=0.1)


VARIANTS = {
    "trackssm": lambda: TrackSSM(TrackSSMSize()),
    "constant-velocity": lambda: ConstantVelocity(TrackSSMSize()),
    "no-s2l": lambda: WithoutS2L(TrackSSMSize()),
    "depth-1": lambda: TrackSSM(TrackSSMSize(decoder_layers=1)),
    "depth-4": lambda: TrackSSM(TrackSSMSize(decoder_layers=4)),
}


def weights_of(variant: str) -> Path:
    path = FOLDER / f"{variant}.onnx"
    if not path.exists():
        torch.manual_seed(0)
        model = TrackerNetwork(VARIANTS[variant]())
        train(model, load_footage(DATA), ROUNDS, 0, path.with_suffix(".checkpoint"))
        model.export(path)
    return path


if __name__ == "__main__":
    splits = boxes_only_splits()
    print_heading("HOTA", *splits, "mean")
    for variant in sys.argv[1:] or VARIANTS:
        config = load_config(None, [f"tracker.weights={weights_of(variant)}"])
        pipeline = Pipeline(config, detect=False, embed=False)
        figures = [score(pipeline, *split)["HOTA"] for split in splits.values()]
        print_row(variant, *figures, sum(figures) / len(figures))
