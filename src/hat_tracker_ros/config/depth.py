"""The settings of tracks in metres."""

from typing import Literal

from pydantic import Field

from hat_tracker_ros.config.section import Section, Texts


class DepthConfig(Section):
    target_frame: str = Field(
        default="",
        description="The tf frame in which positions are filtered and published. In a fixed one, "
        "such as `odom`, a turning robot does not see standing people move. Empty is the "
        "images' own frame. With one, objects that have no depth are placed on the floor.",
    )
    floor_height: float = Field(
        default=0.0,
        ge=-1000,
        le=1000,
        description="The floor's z in the target frame, in metres.",
    )
    floor_classes: Texts = Field(
        default=("person", "bicycle", "car", "motorcycle", "bus", "truck", "dog", "chair"),
        min_length=1,
        description="The classes that stand on the floor, and so get a position without depth. "
        'A class that has no name counts as a person. [""] is none.',
    )
    images: Literal["auto", "raw", "rectified"] = Field(
        default="auto",
        description="Whether the images still have the lens distortion that `camera_info` "
        "describes. `auto` takes them as rectified if the topic's name has the word `rect`.",
    )
    camera_axes: Literal["auto", "optical", "body"] = Field(
        default="auto",
        description="The axes of the images' `frame_id`: `optical` has z ahead and y down; `body`, "
        "as many simulators stamp it, x ahead and z up. `auto` goes by tf, and else by the name.",
    )
    unit: float = Field(
        default=0.001,
        gt=0,
        le=1,
        description="Metres in one count of an integer depth image.",
    )
    max_stamp_gap: float = Field(
        default=0.04,
        ge=0.005,
        le=1,
        description="Seconds by which the stamps of an image and its depth may differ. More "
        "admits unsynchronised cameras, and finds fast objects where they no longer are.",
    )
    speed_change: float = Field(
        default=0.7,
        gt=0,
        le=100,
        description="By how many m/s an object's velocity typically changes in a second. Higher "
        "follows turns sooner, and gives noisier velocities.",
    )
