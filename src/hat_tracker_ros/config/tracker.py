"""The tracker's settings."""

from typing import Literal

from pydantic import Field, model_validator

from hat_tracker_ros.config.section import Section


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
    crops_per_second: float = Field(
        default=240.0,
        ge=1,
        le=100_000,
        description="`learned`: the most crops that are embedded, for each camera. Newcomers and "
        "unsure matches go first. Raise it for a crowd, and lower it for a slow embedder.",
    )
    steady_boxes: bool = Field(
        default=True,
        description="Filter each box by its track's past. Off gives the detections' own.",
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
