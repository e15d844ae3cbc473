"""The settings of the node and its cameras."""

import re
from typing import Literal

from pydantic import Field, model_validator

from hat_tracker_ros.config.section import Numbers, Section, Texts
from hat_tracker_ros.errors import InputError


class NodeConfig(Section):
    autostart: bool = Field(
        default=True,
        description="Configure and activate at start. Turn off under a lifecycle manager.",
    )
    inputs: Literal["auto", "image", "detections", "both"] = Field(
        default="auto",
        description="The topics to take. `auto` takes those that are remapped or set under "
        "`cameras`, and else `image`.",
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
        description="At 1, every image gets tracks at once, and the detector takes the newest "
        "whenever it is free. Above 1, every frame is detected, and this many of each camera may "
        "wait for that; then the oldest is dropped. Results repeat, but come late.",
    )
    target_tf_frame: str = Field(
        default="followed_target",
        description="The tf frame that is published where the target is. Empty publishes none.",
    )


class CamerasConfig(Section):
    # ROS cannot type an empty list, so [""] stands for none.
    names: Texts = Field(
        default=("",),
        min_length=1,
        max_length=64,
        description="The cameras that share the models. Each has its own tracker, and its name "
        'in its topics: `NAME/image`, `~/NAME/tracks`. [""] is one camera without a name.',
    )
    image: Texts = Field(
        default=("",), description="The image topic of each camera, unless it is remapped."
    )
    detections: Texts = Field(default=("",), description="The same for another detector's topics.")
    depth: Texts = Field(
        default=("",),
        description="The same for depth that is aligned to the image, raw or ending in "
        '`/compressedDepth`. "" is a camera without depth.',
    )
    camera_info: Texts = Field(
        default=("",),
        description='The same for the calibration. "" is `camera_info` beside the image topic.',
    )
    rotation: Numbers = Field(
        default=(0,),
        description="For each camera, or once for all: 0, 90, 180 or 270 degrees clockwise that "
        "make its images upright. Outputs stay in the source's pixels.",
    )
    share_ids: bool = Field(
        default=False,
        description="Whoever walks from one camera's view into another's keeps their ID, if "
        "they are known by their look. A few strangers then get somebody else's.",
    )

    def rotation_of(self, camera: str | None = None) -> int:
        """Without a name: of a recording, which could be any of the cameras'."""
        if len(set(self.rotation)) == 1:
            return self.rotation[0]
        if camera is None:
            raise InputError(f"cameras.rotation is {list(self.rotation)}; set this camera's alone")
        return self.rotation[self.names.index(camera)]

    def topic(self, kind: str, camera: str) -> str:
        topics: tuple[str, ...] = getattr(self, kind)
        return topics[self.names.index(camera)] if any(topics) else ""

    @model_validator(mode="after")
    def _lists_agree(self) -> "CamerasConfig":
        names = list(self.names)
        usable = {name for name in names if re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name)}
        if names != [""] and len(usable) < len(names):
            raise ValueError(
                "names must differ, start with a letter, and hold only letters, digits and "
                f"single underscores, got {names}"
            )
        if set(self.rotation) - {0, 90, 180, 270} or len(self.rotation) not in (1, len(names)):
            raise ValueError(
                "rotation must be 0, 90, 180 or 270, once or for each of cameras.names, "
                f"got {list(self.rotation)}"
            )
        for kind in ("image", "detections", "depth", "camera_info"):
            if any(topics := getattr(self, kind)) and len(topics) != len(names):
                raise ValueError(
                    f'{kind} must hold one topic, or "", for each of cameras.names {names}, '
                    f"got {list(topics)}"
                )
        return self
