"""Every setting, declared once. ROS parameters, `--set` and the reference page derive from here."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

from hat_tracker_ros.config.depth import DepthConfig
from hat_tracker_ros.config.models import (
    ALL_CLASSES,
    DetectorConfig,
    EmbedderConfig,
    InferenceConfig,
)
from hat_tracker_ros.config.node import CamerasConfig, NodeConfig
from hat_tracker_ros.config.section import allowed_range, explain_unknown
from hat_tracker_ros.config.tracker import TrackerConfig
from hat_tracker_ros.errors import InputError

__all__ = [
    "ALL_CLASSES",
    "LIVE_SETTINGS",
    "CamerasConfig",
    "Config",
    "DepthConfig",
    "DetectorConfig",
    "EmbedderConfig",
    "InferenceConfig",
    "NodeConfig",
    "TrackerConfig",
    "allowed_range",
    "settings",
]


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    detector: DetectorConfig = DetectorConfig()
    embedder: EmbedderConfig = EmbedderConfig()
    inference: InferenceConfig = InferenceConfig()
    tracker: TrackerConfig = TrackerConfig()
    depth: DepthConfig = DepthConfig()
    node: NodeConfig = NodeConfig()
    cameras: CamerasConfig = CamerasConfig()

    @classmethod
    def from_flat(cls, values: Mapping[str, Any]) -> "Config":
        """Build from dotted names, such as {"detector.classes": ["person"]}."""
        known = [name for name, _ in settings()]
        grouped: dict[str, dict[str, Any]] = {}
        for name, value in values.items():
            if name not in known:
                raise InputError(explain_unknown(name, known))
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
LIVE_SETTINGS = {"detector.classes", "detector.max_rate", "detector.top_score"} | {
    f"tracker.{key}"
    for key in TrackerConfig.model_fields
    if key not in ("weights", "association") and not key.startswith("hat_")
}
