"""Every setting, declared once. ROS parameters, `--set` and the reference page derive from here."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic.fields import FieldInfo

from hat_tracker_ros.errors import InputError

ALL_CLASSES = "*"
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most"}


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(self._explain(error, values)) from None

    @classmethod
    def _explain(cls, error: ValidationError, values: dict[str, Any]) -> str:
        problem = error.errors()[0]
        if not problem["loc"]:
            return str(problem["ctx"]["error"])
        name = str(problem["loc"][0])
        if name not in cls.model_fields:
            return _unknown(name, list(cls.model_fields))
        allowed = allowed_range(cls.model_fields[name])
        reason = f"must be {allowed}" if allowed else f"is invalid ({problem['msg']})"
        return f"{name} {reason}, got {values[name]!r}"


class DetectorConfig(Section):
    model: str = Field(
        default="facebook/detr-resnet-50",
        min_length=1,
        description="A preset (`detr`, `dfine-nano`, `dfine-small`, `rtdetr-v2`, `rf-detr-nano`), "
        "such a model's hub name or folder, or an ONNX file (YOLOX, Ultralytics or RT-DETR).",
    )
    classes: tuple[str, ...] = Field(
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

    top_score: float = Field(
        default=0.0,
        ge=0,
        le=1e9,
        description="With another detector's `detections`: the score that means certainty, such "
        "as 1 or 100. 0 finds the scale from the scores that arrive.",
    )

    @field_validator("classes", mode="before")
    @classmethod
    def _names_as_text(cls, value: Any) -> Any:
        names = value if isinstance(value, list | tuple) else [value]
        return [str(name) for name in names]


class EmbedderConfig(Section):
    model: str = Field(
        default="timm/mobilenetv3_small_100.lamb_in1k",
        min_length=1,
        description="A timm model's hub name or folder, a ReID ONNX file, "
        "or `none` to track on motion alone.",
    )


class InferenceConfig(Section):
    backend: Literal["auto", "tensorrt", "torch", "openvino", "onnxruntime"] = Field(
        default="auto",
        description="The engine. `auto` takes the first of these that works here; the first two "
        "need an NVIDIA GPU. One that is named and missing is an error.",
    )
    precision: Literal["auto", "f32"] = Field(
        default="auto",
        description="`auto` takes f16 on a GPU if it agrees with f32, bf16 where OpenVINO and the "
        "CPU have it, and f32 elsewhere.",
    )
    threads: int = Field(
        default=0, ge=0, le=256, description="CPU threads for each model; 0 lets the engine choose."
    )
    cache_dir: str = Field(
        default="",
        description="Where exported models are kept. Empty means hat_tracker_ros in "
        "$XDG_CACHE_HOME or ~/.cache.",
    )


class TrackerConfig(Section):
    weights: str = Field(
        default="default",
        description="TrackSSM's and the link scorer's weights: `default` (non-commercial data), "
        "`synthetic` (free of those terms), or a file from `hat-tracker train`.",
    )
    association: Literal["learned", "bytessm", "appearance"] = Field(
        default="learned",
        description="`learned` matches by the link scorer; `bytessm` by overlap, as the TrackSSM "
        "paper does; `appearance` by similarity alone, as the HAT paper does.",
    )
    min_link_chance: float = Field(
        default=0.1,
        ge=0.001,
        le=0.999,
        description="`learned`: the least chance of being the same object that makes a match; weak "
        "detections need more. Higher gives fewer swaps and more broken tracks.",
    )
    instant_id_chance: float = Field(
        default=0.7,
        ge=0,
        le=1,
        description="A newcomer this likely to be a real, new object gets its ID at once, and "
        "others at the second sighting. 1 makes all wait.",
    )
    low_score: float = Field(
        default=0.1, ge=0, le=1, description="Detections below this are ignored."
    )
    high_score: float = Field(
        default=0.6,
        ge=0,
        le=1,
        description="Detections from here up are embedded and compared by appearance. With "
        "`bytessm` they also match first, and only they can bring back a lost track.",
    )
    birth_score: float = Field(
        default=0.6,
        ge=0,
        le=1,
        description="The score that starts a track. Higher gives fewer false tracks, and "
        "misses faint objects.",
    )
    high_min_iou: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="`bytessm`: overlap with the prediction that a strong detection needs. "
        "Higher breaks the tracks of fast objects.",
    )
    low_min_iou: float = Field(
        default=0.5, ge=0, le=1, description="`bytessm`: the same for a weak detection."
    )
    confirm_min_iou: float = Field(
        default=0.2, ge=0, le=1, description="`bytessm`: the same for a second sighting."
    )
    duplicate_iou: float = Field(
        default=0.6,
        ge=0,
        le=1,
        description="No track starts on a box that overlaps a tracked or better box of its "
        "class by more than this.",
    )
    uncertainty_margin: float = Field(
        default=2.0,
        ge=0,
        le=10,
        description="`bytessm`: boxes are widened by this many of TrackSSM's expected errors "
        "before overlap is measured. Higher follows faster objects, and confuses neighbours more.",
    )
    max_lost_seconds: float = Field(
        default=2.5,
        ge=0,
        le=600,
        description="How long an unseen track is followed by its motion. Longer bridges more "
        "occlusions, and hands more IDs to strangers.",
    )
    memory_seconds: float = Field(
        default=30.0,
        ge=0,
        le=3600,
        description="`learned`: how long an unseen track can be known again by its appearance, "
        "anywhere in the image. Longer gives a stranger more chances to resemble someone.",
    )
    min_similarity: float = Field(
        default=0.4, ge=-1, le=1, description="`appearance`: the similarity that makes a match."
    )
    appearance_weight: float = Field(
        default=1.0,
        ge=0,
        le=10,
        description="Weight of appearance. Higher trusts looks over motion, and merges more "
        "look-alikes; 0 ignores them.",
    )
    hat_history: int = Field(
        default=60, ge=2, le=1000, description="HAT's T: embeddings kept for each track."
    )
    hat_decay: float = Field(
        default=0.9,
        gt=0,
        le=1,
        description="Weight of each embedding in a track's centroid, relative to the next newer.",
    )
    hat_alpha: float = Field(
        default=0.9, ge=0, le=1, description="Share of the transformed cosine; the rest is raw."
    )
    hat_momentum: float = Field(
        default=0.1,
        gt=0,
        le=1,
        description="Share of a new embedding in the track's moving average. Higher adapts "
        "faster, and suffers more from one bad crop.",
    )
    hat_refit: float = Field(
        default=0.15,
        ge=0,
        le=1,
        description="HAT's within-track scatter is fitted again once this share of the stored "
        "embeddings has changed. 0 fits on every frame, as the paper does, and is slower.",
    )

    camera_motion: bool = Field(
        default=True,
        description="Measure the camera's own motion from the images, and move tracks with it.",
    )

    @model_validator(mode="after")
    def _scores_are_ordered(self) -> "TrackerConfig":
        if self.low_score > min(self.high_score, self.birth_score):
            raise ValueError(
                f"low_score must be at most high_score ({self.high_score}) and birth_score "
                f"({self.birth_score}), got {self.low_score}"
            )
        return self


class NodeConfig(Section):
    autostart: bool = Field(
        default=True,
        description="Configure and activate at start. Turn off under a lifecycle manager.",
    )
    inputs: Literal["auto", "image", "detections", "both"] = Field(
        default="auto",
        description="The topics to take. `auto` takes those that are remapped, and else `image`.",
    )
    compressed: bool = Field(
        default=False, description="Take the image topic's `/compressed` form."
    )
    reliability: Literal["auto", "reliable", "best_effort"] = Field(
        default="auto", description="Of the subscriptions. `auto` follows the publishers."
    )
    queue_size: int = Field(
        default=1,
        ge=1,
        le=1000,
        description="Frames that may wait while one is processed; beyond that the oldest is "
        "dropped. More gives fewer drops, at the cost of latency and of memory for each frame.",
    )


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    detector: DetectorConfig = DetectorConfig()
    embedder: EmbedderConfig = EmbedderConfig()
    inference: InferenceConfig = InferenceConfig()
    tracker: TrackerConfig = TrackerConfig()
    node: NodeConfig = NodeConfig()

    @classmethod
    def from_flat(cls, values: Mapping[str, Any]) -> "Config":
        """Build from dotted names, such as {"detector.classes": ["person"]}."""
        known = [name for name, _ in settings()]
        grouped: dict[str, dict[str, Any]] = {}
        for name, value in values.items():
            if name not in known:
                raise InputError(_unknown(name, known))
            section, key = name.split(".")
            grouped.setdefault(section, {})[key] = value
        sections = {}
        for section, given in grouped.items():
            try:
                sections[section] = type(cls.model_fields[section].default)(**given)
            except InputError as error:
                raise InputError(f"{section}.{error}") from None
        return cls(**sections)


def settings() -> Iterator[tuple[str, FieldInfo]]:
    """Every setting's dotted name and declaration."""
    for section, declared in Config.model_fields.items():
        for key, field in type(declared.default).model_fields.items():
            yield f"{section}.{key}", field


# These may change while frames are being tracked.
LIVE_SETTINGS = {"detector.classes", "detector.top_score"} | {
    f"tracker.{key}"
    for key in TrackerConfig.model_fields
    if key not in ("weights", "association") and not key.startswith("hat_")
}


def allowed_range(field: FieldInfo) -> str:
    """A numeric setting's range in words; empty for other settings."""
    bounds = [
        f"{words} {getattr(constraint, bound)}"
        for constraint in field.metadata
        for bound, words in _BOUNDS.items()
        if hasattr(constraint, bound)
    ]
    kind = "a whole number" if field.annotation is int else "a number"
    return f"{kind}, {' and '.join(bounds)}" if bounds else ""


def _unknown(name: str, known: list[str]) -> str:
    guesses = get_close_matches(name, known, n=1)
    return f"{name} is not a setting" + (f"; did you mean {guesses[0]}?" if guesses else "")
