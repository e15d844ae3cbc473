"""Hub models to ONNX. Runs as a process of its own, so that torch never stays in the node."""

import sys
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from hat_tracker_ros.errors import InputError, last_line
from hat_tracker_ros.inference.onnx_export import save_onnx

CROP_SHAPE = (128, 64)
STAGES = 4
STRIPES = 4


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

    def forward(self, images: Tensor) -> Tensor:
        stages = [self._stripes(stage) for stage in self.backbone(images)]
        return functional.normalize(torch.cat(stages, 1))

    @staticmethod
    def _stripes(stage: Tensor) -> Tensor:
        height, width = int(stage.shape[2]), int(stage.shape[3])
        # The sides of a box are mostly background.
        across = torch.sin(torch.pi * (torch.arange(width) + 0.5) / width) ** 2
        in_stripe = torch.eye(STRIPES).repeat_interleave(height // STRIPES, 0)
        pooling = (in_stripe[:, None] * across[None, :, None]).reshape(-1, STRIPES)
        return functional.normalize((stage.flatten(2) @ (pooling / pooling.sum(0))).flatten(1))


def export_detector(folder: Path, path: Path, metadata: dict[str, str]) -> None:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(folder)
    if config.model_type != "detr":
        raise InputError(f"its type is {config.model_type}, and only detr is supported")
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        folder, attn_implementation="eager", use_safetensors=True, output_loading_info=True
    )
    if report["missing_keys"]:
        raise InputError(f"its weights lack {min(report['missing_keys'])}")
    save_onnx(
        DetrOutputs(model),
        {"images": torch.zeros(1, 3, 256, 320)},
        ["logits", "boxes"],
        free_axes=[{2: "height", 3: "width"}],
        metadata={**metadata, "layout": "detr", "names": repr(config.id2label)},
        path=path,
    )


def export_embedder(folder: Path, path: Path, metadata: dict[str, str]) -> None:
    import timm

    backbone = timm.create_model(
        f"local-dir:{folder}", pretrained=True, features_only=True, out_indices=tuple(range(STAGES))
    )
    save_onnx(
        StripedFeatures(backbone),
        {"images": torch.zeros(2, 3, *CROP_SHAPE)},
        ["embeddings"],
        free_axes=[{0: "crops"}],
        metadata=metadata,
        path=path,
    )


def main() -> None:
    role, folder, path, recipe = sys.argv[1:]
    exporter = {"detector": export_detector, "embedder": export_embedder}[role]
    try:
        exporter(Path(folder), Path(path), {"recipe": recipe})
    except Exception as error:
        sys.exit(last_line(str(error).partition("\n")[0] or error))


if __name__ == "__main__":
    main()
