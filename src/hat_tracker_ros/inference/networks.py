"""Hub models as torch modules with plain tensors in and out, for export and for CUDA torch."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import read_text
from hat_tracker_ros.inference.engine import Role

DETECTOR_TYPES = ("detr", "d_fine", "rf_detr", "rt_detr", "rt_detr_v2")
USUAL_SIDE = 640
CROP_SHAPE = (128, 64)
STAGES = 4
STRIPES = 4


class Network(NamedTuple):
    module: nn.Module
    example: Tensor
    free_axes: dict[int, str]
    outputs: list[str]
    metadata: dict[str, str]


class DetrOutputs(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.model(pixel_values=images)
        return outputs.logits, outputs.pred_boxes


class StripedFeatures(nn.Module):
    """Horizontal bands of a backbone's early stages, which keep colour and texture by height."""

    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, images: Tensor) -> tuple[Tensor]:
        stages = [self._stripes(stage) for stage in self.backbone(images)]
        return (functional.normalize(torch.cat(stages, 1)),)

    @staticmethod
    def _stripes(stage: Tensor) -> Tensor:
        height, width, device = int(stage.shape[2]), int(stage.shape[3]), stage.device
        # The sides of a box are mostly background.
        across = torch.sin(torch.pi * (torch.arange(width, device=device) + 0.5) / width) ** 2
        stripe_of_row = torch.arange(height, device=device) // (height // STRIPES)
        in_stripe = stripe_of_row[:, None] == torch.arange(STRIPES, device=device)
        pooling = (in_stripe[:, None].float() * across[None, :, None]).reshape(-1, STRIPES)
        pooled = stage.flatten(2) @ (pooling / pooling.sum(0))
        return functional.normalize(pooled.flatten(1).float())


def load_network(role: Role, folder: Path, for_export: bool = False) -> Network:
    network = _detector(folder, for_export) if role == "detector" else _embedder(folder)
    network.module.eval().requires_grad_(False)
    return network


def load_backbone(folder: Path) -> nn.Module:
    import timm

    backbone: nn.Module = timm.create_model(
        f"local-dir:{folder}", pretrained=True, features_only=True, out_indices=tuple(range(STAGES))
    )
    return backbone


def _embedder(folder: Path) -> Network:
    backbone, example = load_backbone(folder), torch.zeros(2, 3, *CROP_SHAPE)
    return Network(StripedFeatures(backbone), example, {0: "crops"}, ["embeddings"], {})


def _detector(folder: Path, for_export: bool) -> Network:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(folder)
    kind = config.model_type
    if kind not in DETECTOR_TYPES:
        raise InputError(f"its type is {kind}, not one of {', '.join(DETECTOR_TYPES)}")
    if not getattr(config, "use_focal_loss", True):
        raise InputError("it was trained with use_focal_loss off, which is not supported")
    attention = {"attn_implementation": "eager"} if for_export else {}
    model, report = transformers.AutoModelForObjectDetection.from_pretrained(
        folder, use_safetensors=True, output_loading_info=True, dtype=torch.float32, **attention
    )
    if report["missing_keys"]:
        raise InputError(f"its weights lack {min(report['missing_keys'])}")
    # Anchors that are made ahead stay on the host, and would be uploaded on every run.
    model.config.anchor_image_size = None
    module, outputs, names = DetrOutputs(model), ["logits", "boxes"], repr(config.id2label)
    if kind == "detr":
        example, free_axes = torch.zeros(1, 3, 256, 320), {2: "height", 3: "width"}
        return Network(module, example, free_axes, outputs, {"layout": "detr", "names": names})

    # The family goes by the model's type, since RF-DETR's stored processor claims to be DETR's.
    settings = folder / "preprocessor_config.json"
    stored = json.loads(read_text(settings)) if settings.is_file() else {}
    is_rf_detr = kind == "rf_detr"
    side = config.backbone_config.image_size if is_rf_detr else USUAL_SIDE
    size = stored.get("size") or {}
    example = torch.zeros(1, 3, size.get("height") or side, size.get("width") or side)
    _fix_position_embeddings(module, example)
    normalised = str(stored.get("do_normalize", is_rf_detr))
    metadata = {"layout": "sigmoid_detr", "names": names, "normalised": normalised}
    return Network(module, example, {}, outputs, metadata)


def _fix_position_embeddings(module: nn.Module, example: Tensor) -> None:
    """Resize a ViT's position embeddings once: ONNX has no operator for how that is done."""
    part: Any
    for part in module.modules():
        if hasattr(part, "interpolate_pos_encoding"):
            patches = part.patch_embeddings(example)
            tokens = functional.pad(patches, (0, 0, 1, 0))  # and the class token
            fixed = part.interpolate_pos_encoding(tokens, *example.shape[2:]).detach()
            part.register_buffer("fixed_positions", fixed)
            part.interpolate_pos_encoding = lambda *_, part=part: part.fixed_positions
