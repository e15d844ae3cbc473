"""Teaching the student to give, for any view of a person, the teacher's embedding of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from hat_tracker_ros.config import EmbedderConfig, InferenceConfig
from hat_tracker_ros.inference.networks import CROP_SHAPE, load_backbone
from hat_tracker_ros.inference.onnx_export import save_onnx
from hat_tracker_ros.inference.store import StoredModel
from hat_tracker_ros.offline.motchallenge import Sequence
from hat_tracker_ros.training.embedder import wardrobe
from hat_tracker_ros.training.embedder.student import DIMENSIONS, Head, Student, on_grid
from hat_tracker_ros.vision.devices import Host
from hat_tracker_ros.vision.embedder import Embedder
from hat_tracker_ros.vision.preprocess import IMAGENET, Preprocessor

BACKBONE = "timm/mobilenetv3_small_100.lamb_in1k"
PEOPLE_PER_ROUND, VIEWS = 2_000, 3  # that are invented; of each
PASSES = 24
BATCH, LEARNING_RATE = 128, 4e-3
WHITENING, CONTRAST_WEIGHT, TEMPERATURE = 0.3, 0.3, 0.07
_CHUNK = 32  # people


class Lessons(NamedTuple):
    grids: Tensor  # people x views x the backbone's features
    targets: Tensor  # people x the teacher's embedding


def frozen_backbone() -> nn.Module:
    folder = StoredModel(BACKBONE, "embedder", InferenceConfig()).weights_folder(may_download=True)
    return load_backbone(folder).eval().requires_grad_(False)


def prepare_lessons(
    sequences: list[Sequence], teacher_model: str, backbone: nn.Module, count: int, seed: int
) -> Lessons:
    """The backbone is frozen, so its features are worked out once."""
    random, preprocess = np.random.default_rng(seed), Preprocessor(Host(), IMAGENET)
    teacher = Embedder(EmbedderConfig(model=teacher_model), InferenceConfig(threads=1))
    crops = [wardrobe.collect_crops(sequence, random) for sequence in sequences]
    # Or the one video with the most people would be nearly all that is seen.
    longest = max(len(people) for people, _ in crops)
    people = [one for of, _ in crops for one in of * round((longest / len(of)) ** 0.5)]
    patches = [patch for _, of in crops for patch in of]
    height, width = CROP_SHAPE
    boxes = np.array([[0, k * height, width, (k + 1) * height] for k in range(_CHUNK)])
    grids, targets = torch.empty(0), []
    for start in trange(0, count, _CHUNK, desc="asking the teacher", unit_scale=_CHUNK):
        invented = [wardrobe.invent_person(people, patches, random) for _ in range(_CHUNK)]
        targets.append(teacher.embed(np.vstack(list(map(wardrobe.plain_view, invented))), boxes))
        views = [
            wardrobe.detected_view(person, invented[index - 1], random)
            for index, person in enumerate(invented)
            for _ in range(VIEWS)
        ]
        images = torch.from_numpy(preprocess(views, width, height))
        images = images.contiguous(memory_format=torch.channels_last)
        grid = on_grid(images, backbone(images)).permute(0, 2, 3, 1).unflatten(0, (_CHUNK, VIEWS))
        if not start:
            grids = torch.empty(count + _CHUNK, *grid.shape[1:], dtype=torch.float16)
        grids[start : start + _CHUNK] = grid
    embeddings = torch.from_numpy(np.vstack(targets)[:count]).nan_to_num()
    return Lessons(grids[:count], functional.normalize(embeddings))


def _targets(embeddings: Tensor) -> Tensor:
    """What all people share tells none apart, and the rest fits in fewer values."""
    centred = embeddings - embeddings.mean(0)
    found = centred @ torch.linalg.eigh(centred.T @ centred)[1][:, -DIMENSIONS:]
    found = found / (found.std(0) + 1e-6) ** WHITENING
    return functional.pad(functional.normalize(found), (0, DIMENSIONS - found.shape[1]))


def teach(lessons: Lessons, seed: int) -> Head:
    """A pass shows each person once, in one of their views."""
    torch.manual_seed(seed)
    grids, count = lessons.grids, len(lessons.targets)
    targets = _targets(lessons.targets)
    head = Head(grids.shape[-1]).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05, fused=True)
    steps = max(PASSES * count // BATCH, 10)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.15)
    has_bf16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    for step in (progress := trange(steps, desc="learning")):
        rows, views = torch.randint(count, (BATCH,)), torch.randint(VIEWS, (BATCH,))
        batch = grids[rows, views].permute(0, 3, 1, 2)
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bf16):
            found = head(batch.to(torch.bfloat16 if has_bf16 else torch.float32))
        loss = 1 - (found * targets[rows]).sum(1).mean()
        # Nearer to its own target than to anybody else's, which stresses fine differences.
        rivals = torch.cat([targets[rows], targets[torch.randint(count, (8 * BATCH,))]])
        contrast = functional.cross_entropy(found @ rivals.T / TEMPERATURE, torch.arange(BATCH))
        loss = loss + CONTRAST_WEIGHT * contrast
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if not step % 100:
            progress.set_postfix(loss=loss.item(), refresh=False)
    result: Head = head.eval()
    return result


def distil(sequences: list[Sequence], teacher: str, rounds: int, seed: int, path: Path) -> None:
    """Write the student as an ONNX file."""
    torch.set_num_threads(1)  # more would change the rounding
    backbone = frozen_backbone()
    head = teach(
        prepare_lessons(sequences, teacher, backbone, rounds * PEOPLE_PER_ROUND, seed), seed
    )
    example, about = (
        {"images": torch.zeros(2, 3, *CROP_SHAPE)},
        {"rounds": str(rounds), "seed": str(seed)},
    )
    save_onnx(Student(backbone, head), example, ["embeddings"], [{0: "crops"}], about, path)
