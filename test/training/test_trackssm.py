import numpy as np
import pytest
import torch

from hat_tracker_ros.tracking.boxes import paired_iou
from hat_tracker_ros.tracking.motion import SHIPPED_WEIGHTS, MotionModel
from hat_tracker_ros.training.sampling import draw_samples
from hat_tracker_ros.training.trackssm import PAPER_SIZE, MambaBlock, TrackSSM, TrackSSMSize
from hat_tracker_ros.training.train import export, train
from hat_tracker_ros.training.trajectories import Trajectories

SMALL = TrackSSMSize(width=16, encoder_layers=1, decoder_layers=2, taps=(0, 1, 2, 4))


@pytest.fixture(scope="module")
def walkers():
    count, length = 50, 100
    times = np.arange(length) / 20
    speeds = np.random.default_rng(0).uniform(-100, 100, (count, 1, 1))
    boxes = np.array([0, 0, 50, 150]) + speeds * times[:, None] * [1, 0, 1, 0]
    first = np.repeat(np.arange(count) * length, length)
    ones = np.ones(count * length)
    return Trajectories(
        boxes.reshape(-1, 4), np.tile(times, count), first, first + length - 1, ones == 0, ones
    )


@pytest.fixture(scope="module")
def trained(walkers):
    return train(walkers, SMALL, steps=250, seed=0)


def test_the_papers_size_has_the_papers_parameter_count():
    count = sum(parameter.numel() for parameter in TrackSSM(PAPER_SIZE).parameters())
    assert round(count / 1e6, 2) == 5.13


def test_the_encoder_is_causal():
    block, sequence = MambaBlock(SMALL), torch.randn(4, 3, 16)
    changed = sequence.clone()
    changed[2] += 1
    moved = (block(changed) - block(sequence)).abs().amax((1, 2)) > 0
    assert moved.tolist() == [False, False, True, True]


def test_training_learns_motion_step_by_step(trained, walkers):
    boxes, ages, target = draw_samples(walkers, 500, 5, np.random.default_rng(1))
    with torch.no_grad():
        predicted, _ = trained(torch.tensor(boxes), torch.tensor(ages))
        (halfway, whole), _ = trained.decode(torch.tensor(boxes), torch.tensor(ages))
    standing_still = paired_iou(boxes[:, 0], target).mean()
    assert paired_iou(predicted.numpy(), target).mean() > standing_still + 0.15
    assert float(halfway[:, 0].abs().sum() / whole[:, 0].abs().sum()) == pytest.approx(0.5, abs=0.1)


def test_the_export_equals_torch(trained, walkers, tmp_path):
    export(trained, tmp_path / "weights.onnx")
    boxes, ages, _ = draw_samples(walkers, 7, 5, np.random.default_rng(2))
    exported = MotionModel(tmp_path / "weights.onnx").predict(boxes, ages)
    with torch.no_grad():
        eager = trained(torch.tensor(boxes), torch.tensor(ages))
    for ours, theirs in zip(exported, eager, strict=True):
        assert ours == pytest.approx(theirs.numpy(), abs=1e-2)


def test_shipped_weights_are_small_and_ignore_position_and_scale(walkers):
    assert SHIPPED_WEIGHTS.stat().st_size < 5e6
    model = MotionModel()
    boxes, ages, _ = draw_samples(walkers, 20, model.history_length, np.random.default_rng(3))
    predicted, errors = model.predict(boxes, ages)
    scaled, scaled_errors = model.predict(boxes.astype(float) * 4 + 3000, ages)
    assert scaled == pytest.approx(predicted * 4 + 3000, abs=0.05)
    assert scaled_errors == pytest.approx(errors * 4, rel=1e-2)
