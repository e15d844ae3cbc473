"""Rounds of tracking fresh clips with the network so far, and learning from what happened."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch
from tqdm import tqdm

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.tracking.association.network import ExportedNetwork
from hat_tracker_ros.training.clips import draw_clip
from hat_tracker_ros.training.footage import Footage
from hat_tracker_ros.training.model import TrackerNetwork
from hat_tracker_ros.training.rollout import Example, collect_examples, join

CLIPS_PER_ROUND = 200
PASSES_PER_ROUND = 2
FRAMES_PER_BATCH = 20
LEARNING_RATE = 3e-3
LOSS_WEIGHTS = {"motion": 0.1, "error": 0.02, "link": 1.0, "early": 0.3, "birth": 0.1}


def train(
    model: TrackerNetwork,
    footage: list[Footage],
    rounds: int,
    seed: int,
    checkpoint: Path,
    clips_per_round: int = CLIPS_PER_ROUND,
) -> None:
    """Train in place. A run that finds its own checkpoint goes on exactly as if never stopped."""
    torch.set_num_threads(1)  # more do not help a model this small, and change the rounding
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.02, fused=True)
    boxes = sum(len(part.rows) for part in footage)
    run = f"{rounds} rounds of {clips_per_round} clips, seed {seed}, {boxes} boxes"
    done = _resume(checkpoint, run, model, optimiser) if checkpoint.exists() else 0
    progress = tqdm(range(done, rounds), "training", rounds, initial=done, unit="round")
    for index in progress:
        random = np.random.default_rng([seed, index])
        clips = [draw_clip(footage, random) for _ in range(clips_per_round)]
        network = _exported(model) if index else None
        examples = collect_examples(clips, network, model.motion.size.history_length, random)
        history = []
        for part_done, batch in _batches(examples, random):
            history.append(_step(model, optimiser, batch, (index + part_done) / rounds))
        # The first tenth, which the network has not seen before.
        means = np.mean(history[: len(history) // 10 + 1], axis=0)
        progress.set_postfix(dict(zip(LOSS_WEIGHTS, means, strict=True)), refresh=False)
        _save(checkpoint, {"run": run, "done": str(index + 1)}, model, optimiser)


def _exported(model: TrackerNetwork) -> ExportedNetwork:
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        model.export(Path(file.name))
        return ExportedNetwork(file.name)


def _batches(
    examples: list[Example], random: np.random.Generator
) -> Iterator[tuple[float, Example]]:
    if not examples:
        raise InputError("no track could be started on this data: check its detections' scores")
    order = np.concatenate([random.permutation(len(examples)) for _ in range(PASSES_PER_ROUND)])
    for start in range(0, len(order), FRAMES_PER_BATCH):
        chosen = order[start : start + FRAMES_PER_BATCH]
        yield start / len(order), join([examples[index] for index in chosen])


def _step(
    model: TrackerNetwork, optimiser: torch.optim.Optimizer, batch: Example, part_done: float
) -> list[float]:
    warmth = min(1, 0.01 + part_done / 0.01)
    optimiser.param_groups[0]["lr"] = (
        LEARNING_RATE * warmth * (1 + math.cos(math.pi * part_done)) / 2
    )
    scene, *targets = batch
    losses = model.losses(list(map(torch.from_numpy, scene)), *map(torch.from_numpy, targets))
    # A batch with no target of one kind has NaN for that loss, and no gradient from it.
    terms = torch.stack([losses[name] for name in LOSS_WEIGHTS]).nan_to_num()
    optimiser.zero_grad()
    (terms @ torch.tensor(list(LOSS_WEIGHTS.values()))).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 0.3, error_if_nonfinite=True)
    optimiser.step()
    return terms.tolist()


def _save(
    path: Path, metadata: dict[str, str], model: TrackerNetwork, optimiser: torch.optim.Optimizer
) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    with atomic_path(path) as partial:
        safetensors.torch.save_file(tensors, partial, metadata)


def _resume(path: Path, run: str, model: TrackerNetwork, optimiser: torch.optim.Optimizer) -> int:
    """Load the state, and return the number of rounds done."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is no checkpoint ({error}); delete it to start anew") from error
    if metadata.get("run") != run:
        raise InputError(
            f"{path} is from another run ({metadata.get('run')}), not {run}; "
            "repeat that command, or delete the file to start anew"
        )
    groups: dict[str, dict[str, torch.Tensor]] = {}
    for key, value in safetensors.torch.load_file(path).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = value.clone()
    model.load_state_dict(groups.pop("model"))
    state = {int(index): values for index, values in groups.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(metadata["done"])
