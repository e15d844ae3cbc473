"""Train TrackSSM and export it: `python -m hat_tracker_ros.training.train DATA OUT.onnx`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.inference.onnx_export import save_onnx
from hat_tracker_ros.tracking.motion import WEIGHTS_FORMAT
from hat_tracker_ros.training.sampling import draw_samples
from hat_tracker_ros.training.trackssm import TrackSSM, TrackSSMSize
from hat_tracker_ros.training.trajectories import Trajectories, load_fit_splits

BATCH_SIZE = 256
BATCHES_PER_DRAW = 100
LEARNING_RATE = 4e-3


def train(data: Trajectories, size: TrackSSMSize, steps: int, seed: int) -> TrackSSM:
    torch.manual_seed(seed)
    model = TrackSSM(size)
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.05)
    batches = _batches(data, size.history_length, np.random.default_rng(seed))
    progress = tqdm(range(steps), desc="training", unit="step", mininterval=2)
    smoothed_loss = 0.0
    for step in progress:
        loss = model.loss(*next(batches))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        smoothed_loss += (loss.item() - smoothed_loss) / min(step + 1, 200)
        progress.set_postfix(loss=smoothed_loss, refresh=False)
    return model.eval()


def _batches(
    data: Trajectories, history_length: int, random: np.random.Generator
) -> Iterator[tuple[torch.Tensor, ...]]:
    while True:
        samples = draw_samples(data, BATCH_SIZE * BATCHES_PER_DRAW, history_length, random)
        yield from zip(*(torch.from_numpy(part).split(BATCH_SIZE) for part in samples), strict=True)


def export(model: TrackSSM, path: Path) -> None:
    length = model.size.history_length
    boxes = torch.tensor([0.0, 0.0, 1.0, 1.0]).repeat(2, length, 1)
    save_onnx(
        model,
        {"boxes": boxes, "ages": torch.ones(2, length)},
        ["predicted_boxes", "expected_errors"],
        free_axes={0: "tracks"},
        metadata={"format": WEIGHTS_FORMAT},
        path=path,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets (docs/model-card.md)")
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # more do not help a model this small, and change the rounding
    with atomic_path(arguments.out) as partial:
        data = load_fit_splits(arguments.data)
        export(train(data, TrackSSMSize(), arguments.steps, arguments.seed), partial)


if __name__ == "__main__":
    main()
