"""Models with random weights, for tests and benchmarks that can download none."""

import json
from pathlib import Path

import numpy as np
import torch
from torch import nn

from hat_tracker_ros.vision.class_names import COCO
from hat_tracker_ros.vision.sample import sample_scene

_TINY_CNN = {"embedding_size": 8, "hidden_sizes": [8, 16, 24, 32], "depths": [1] * 4}
_TINY_HYBRID = {
    "encoder_hidden_dim": 32,
    "d_model": 32,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "decoder_in_channels": [32] * 3,
    "decoder_layers": 2,
    "num_queries": 20,
}
_SMALL_SIDE = 128


def save_detector(kind: str, folder: Path, small: bool = False) -> Path:
    """Write a folder as transformers does. At full size, `detr` is DETR-R50."""
    import transformers

    torch.manual_seed(0)
    names = {"id2label": dict(enumerate(COCO)), "num_labels": len(COCO)}
    config = transformers.AutoConfig.for_model(kind, **names, **_settings(kind, small))
    model = transformers.AutoModelForObjectDetection.from_config(config).eval()
    side = _SMALL_SIDE if small else 384 if kind == "rf_detr" else 640
    _enliven(model, _pictures(side, side))
    model.save_pretrained(folder)
    if kind != "detr":
        family = transformers.RfDetrImageProcessor if kind == "rf_detr" else None
        family = family or transformers.RTDetrImageProcessor
        family(size={"height": side, "width": side}).save_pretrained(folder)
    return folder


def save_embedder(folder: Path) -> Path:
    import timm
    from safetensors.torch import save_file

    torch.manual_seed(0)
    architecture = "mobilenetv3_small_100"
    model = timm.create_model(architecture).eval()
    _enliven(model, 4 * _pictures(128, 64) - 2)
    folder.mkdir(parents=True)
    save_file(model.state_dict(), folder / "model.safetensors")
    settings = {"architecture": architecture, "pretrained_cfg": model.pretrained_cfg}
    (folder / "config.json").write_text(json.dumps(settings))
    return folder


def _settings(kind: str, small: bool) -> dict:
    last_stages = {"out_indices": [2, 3, 4]}
    if kind == "rf_detr":
        vit = {"model_type": "rf_detr_dinov2", "patch_size": 16, "num_windows": 2}
        vit |= {"image_size": 384, "hidden_size": 384, "num_attention_heads": 6}
        if not small:
            return {"backbone_config": vit | {"out_indices": [3, 6, 9, 12]}, "decoder_layers": 2}
        vit |= {"image_size": 64, "hidden_size": 48, "num_hidden_layers": 2, "out_indices": [1, 2]}
        sizes = {"d_model": 32, "decoder_ffn_dim": 32, "decoder_layers": 1, "num_queries": 20}
        return {"backbone_config": vit, "group_detr": 1, "c2f_num_blocks": 1, **sizes}
    if kind == "detr":
        resnet = {"model_type": "resnet", "out_indices": [4], **(_TINY_CNN if small else {})}
        sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 20}
        return {"backbone_config": resnet, **(sizes if small else {})}
    if not small:
        return {}
    resnet = {"model_type": "rt_detr_resnet", **_TINY_CNN, **last_stages}
    anchors = {"anchor_image_size": [_SMALL_SIDE] * 2} if kind == "rt_detr" else {}
    sizes = {"encoder_in_channels": [16, 24, 32], **_TINY_HYBRID}
    return {"backbone_config": resnet, **sizes, **anchors}


def _pictures(height: int, width: int) -> torch.Tensor:
    scenes = [sample_scene(width, height, people)[0] for people in (1, 4)]
    return torch.from_numpy(np.stack(scenes)).permute(0, 3, 1, 2) / 255


def _enliven(model: nn.Module, images: torch.Tensor) -> None:
    """As initialised, these models give nearly one answer to every image and every query."""
    with torch.no_grad():
        for layer in model.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d):
                nn.init.normal_(layer.weight, std=0.7 / layer.weight[0].numel() ** 0.5)
            elif isinstance(layer, nn.Embedding):
                nn.init.normal_(layer.weight)
            elif isinstance(layer, nn.BatchNorm2d):
                layer.train().momentum = 1.0
        model(images)
    model.eval()
