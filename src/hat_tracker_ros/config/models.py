"""The settings of the vision models and their engine."""

from typing import Literal

from pydantic import Field

from hat_tracker_ros.config.section import Section, Texts

ALL_CLASSES = "*"


class DetectorConfig(Section):
    model: str = Field(
        default="facebook/detr-resnet-50",
        min_length=1,
        description="A preset (`yolox-nano`, `yolox-tiny`, `detr`, `dfine-nano`, `dfine-small`, "
        "`rtdetr-v2`, `rf-detr-nano`), the hub name or folder of a model of the last five's types, "
        "or an ONNX file (YOLOX, Ultralytics or RT-DETR).",
    )
    classes: Texts = Field(
        default=(ALL_CLASSES,),
        min_length=1,
        description='Names of the classes to track; ["*"] is all that the model knows.',
    )
    input_size: int = Field(
        default=640,
        ge=128,
        le=2048,
        description="Pixels on the image's longer side, for models that take any size. "
        "Larger finds smaller objects; time grows with its square.",
    )
    max_rate: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        description="The most detections a second, over all cameras, to leave the CPU to other "
        "nodes. Images in between still get tracks. 0 is no limit. Where every frame is detected, "
        "it has no effect.",
    )
    top_score: float = Field(
        default=0.0,
        ge=0,
        le=1e9,
        description="With another detector's boxes: the score that means certainty, such "
        "as 1 or 100. 0 finds the scale from the scores that arrive.",
    )


class EmbedderConfig(Section):
    model: str = Field(
        default="default",
        min_length=1,
        description="`default`, which is shipped (non-commercial data); the preset `person-reid`, "
        "for people; a timm model's hub name or folder; a ReID ONNX file; or `none` to track on "
        "motion alone.",
    )


class InferenceConfig(Section):
    backend: Literal["auto", "tensorrt", "torch", "openvino", "onnxruntime"] = Field(
        default="auto",
        description="The engine. `auto` takes the first of these that works here; the first two "
        "need an NVIDIA GPU. One that is named and missing is an error.",
    )
    precision: Literal["auto", "f32"] = Field(
        default="auto",
        description="`auto` takes the fastest of int8, bf16 and f16 that the model, engine and "
        "hardware allow and that agrees with f32.",
    )
    threads: int = Field(
        default=0, ge=0, le=256, description="CPU threads for each model; 0 lets the engine choose."
    )
    cache_dir: str = Field(
        default="",
        description="Where exported models are kept. Empty means hat_tracker_ros in "
        "$XDG_CACHE_HOME or ~/.cache.",
    )
