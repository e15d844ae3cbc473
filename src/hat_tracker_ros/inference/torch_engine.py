"""A hub model in torch on the GPU, replayed as CUDA graphs."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from hat_tracker_ros.errors import first_line, require_extra
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.cuda_graph import Forward, capture
from hat_tracker_ros.inference.engine import Role, Shape
from hat_tracker_ros.inference.networks import load_network

MAX_GRAPHS = 8  # each holds memory; further shapes run without one
BOX_HEADS = ("bbox_predictor", "bbox_embed")

_log = logging.getLogger(__name__)


class TorchEngine:
    def __init__(self, role: Role, folder: Path, precision: str) -> None:
        require_extra("export", "the torch engine", "timm", "transformers")
        # Its shape checks read values back from the GPU, which no CUDA graph can hold.
        os.environ["TRANSFORMERS_DISABLE_TORCH_CHECK"] = "1"
        self.description, self.device = f"torch {precision}", backends.GPU
        self._module = load_network(role, folder).module.to(self.device)
        self._is_half = precision == "f16"
        if self._is_half:
            _halve(self._module)
        self._captures = self.device != "cpu"
        self._graphs: dict[Shape, Forward] = {}

    def run(self, *inputs: Tensor) -> list[Tensor]:
        (images,) = inputs
        shape = tuple(images.shape)
        if self._captures and shape not in self._graphs and len(self._graphs) < MAX_GRAPHS:
            try:
                self._graphs[shape] = capture(self._forward, images)
            except RuntimeError as error:
                self._captures = False
                _log.warning("running without CUDA graphs, which is slower: %s", first_line(error))
        return self._graphs.get(shape, self._forward)(images)

    def _forward(self, images: Tensor) -> list[Tensor]:
        halves = torch.autocast(self.device, torch.float16, self._is_half, cache_enabled=False)
        with torch.no_grad(), halves:
            outputs = self._module(images.half() if self._is_half else images)
        return [output.float() for output in outputs]


def _halve(module: nn.Module) -> None:
    """Store the weights as FP16, but for the box heads: FP16 is a pixel coarse on a wide image."""
    heads = {
        layer
        for name, layer in module.named_modules(remove_duplicate=False)
        if isinstance(layer, nn.Linear) and any(head in name for head in BOX_HEADS)
    }
    for layer in module.modules():
        if layer in heads:
            layer.forward = _in_full_precision(layer.forward)  # type: ignore[assignment]
        elif not isinstance(layer, nn.LayerNorm | nn.GroupNorm):  # autocast runs these in FP32
            for tensor in (*layer.parameters(recurse=False), *layer.buffers(recurse=False)):
                if tensor.is_floating_point():
                    tensor.data = tensor.data.half()


def _in_full_precision(forward: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    def wrapped(values: Tensor) -> Tensor:
        with torch.autocast(values.device.type, enabled=False):
            return forward(values.float())

    return wrapped
