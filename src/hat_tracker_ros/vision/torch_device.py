"""Arrays as torch tensors, on a GPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hat_tracker_ros.tracking.boxes import Array


class TorchDevice:
    xp: Any = torch

    def __init__(self, name: str) -> None:
        self._name = name

    def upload(self, values: Array | Tensor) -> Tensor:
        if isinstance(values, Tensor):
            return values
        # torch hands a pinned block out again only once its transfer is over.
        kind = getattr(torch, values.dtype.name)
        staged = torch.empty(values.shape, dtype=kind, pin_memory=self._name != "cpu")
        np.copyto(staged.numpy(), values)
        return staged.to(self._name, non_blocking=True)

    def download(self, values: Tensor) -> Array:
        return values.cpu().numpy()

    def bilinear(self, image: Tensor, width: int, height: int) -> Tensor:
        batch = image[None].permute(0, 3, 1, 2).float()
        return functional.interpolate(batch, (height, width), mode="bilinear")[0].permute(1, 2, 0)

    def planar(self, images: list[Tensor], rgb: bool) -> Tensor:
        batch = torch.stack(images).permute(0, 3, 1, 2).float()
        return (batch.flip(1) if rgb else batch).contiguous()

    def full(self, shape: tuple[int, ...], value: float) -> Tensor:
        return torch.full(shape, value, dtype=torch.float32, device=self._name)
